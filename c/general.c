/* Code that is not one flat loop: calls, records, branches, recursion and searches. */
#include "kernels.h"

static uint64_t step_add(uint64_t acc, uint64_t i) { return acc + i; }
static uint64_t step_xor(uint64_t acc, uint64_t i) { return acc ^ i; }
static uint64_t step_scale(uint64_t acc, uint64_t i) { return acc * 3 + i; }
static uint64_t step_negate(uint64_t acc, uint64_t i) { return i - acc; }

static uint64_t (*const STEPS[4])(uint64_t, uint64_t) = {step_add, step_xor, step_scale,
                                                         step_negate};

uint64_t call_indirect(const uint8_t *ops, size_t n) {
    uint64_t acc = 1;
    for (size_t i = 0; i < n; i++)
        acc = STEPS[ops[i] & 3](acc, i);
    return acc;
}

static NOINLINE uint64_t absorb(uint64_t acc, uint32_t word) { return acc * 5 + word; }

uint64_t call_direct(const uint32_t *words, size_t n) {
    uint64_t acc = 1;
    for (size_t i = 0; i < n; i++)
        acc = absorb(acc, words[i]);
    return acc;
}

struct particle {
    float x, y, z, vx, vy, vz;
};

double rec_particle(const float *flat, size_t len) {
    const struct particle *particles = (const struct particle *)flat;
    size_t n = RECORD_COUNT(particles, flat, len);
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        const struct particle *p = &particles[i];
        sum += p->x * p->vx + p->y * p->vy + p->z * p->vz;
    }
    return sum;
}

struct order {
    int32_t quantity, price, discount, net, tax;
};

void rec_update(int32_t *flat, size_t len, int32_t percent) {
    struct order *orders = (struct order *)flat;
    size_t n = RECORD_COUNT(orders, flat, len);
    for (size_t i = 0; i < n; i++) {
        struct order *order = &orders[i];
        order->net = order->quantity * order->price - order->discount;
        order->tax = order->net * percent / 100;
    }
}

struct summary {
    uint64_t count, sum, squares, parity, hash;
};

static NOINLINE struct summary summarise(struct summary old, uint64_t value) {
    return (struct summary){
        .count = old.count + 1,
        .sum = old.sum + value,
        .squares = old.squares + value * value,
        .parity = old.parity ^ value,
        .hash = old.hash * 5 + value,
    };
}

uint64_t rec_return(const uint32_t *words, size_t n) {
    struct summary all = {0, 0, 0, 0, 0};
    for (size_t i = 0; i < n; i++)
        all = summarise(all, words[i]);
    return all.count ^ all.sum ^ all.squares ^ all.parity ^ all.hash;
}

/* A plain sum of the nodes would be the same in any order of visits. */
uint64_t list_walk(const uint32_t *next, size_t n) {
    uint64_t sum = 0;
    uint32_t at = 0;
    for (size_t step = 0; step < n; step++) {
        at = next[at];
        sum += at ^ step;
    }
    return sum;
}

/* In both dispatch kernels every arm is invertible, so one wrong step changes the answer. */
uint64_t branch_dispatch(const uint8_t *ops, size_t n) {
    uint64_t acc = 1;
    for (uint64_t i = 0; i < n; i++) {
        uint8_t op = ops[i];
        if (op == 0)
            acc += i;
        else if (op == 1)
            acc ^= i;
        else if (op == 2)
            acc *= 3;
        else
            acc ^= acc >> 7;
    }
    return acc;
}

uint64_t op_dispatch(const uint8_t *ops, size_t n) {
    uint64_t acc = 1;
    for (uint64_t i = 0; i < n; i++) {
        uint8_t op = ops[i];
        if (op == 0)
            acc += i;
        else if (op == 1)
            acc ^= i;
        else if (op == 2)
            acc *= 3;
        else if (op == 3)
            acc -= i;
        else if (op == 4)
            acc ^= acc >> 7;
        else if (op == 5)
            acc ^= acc << 9;
        else if (op == 6)
            acc = ~acc;
        else if (op == 7)
            acc += 0x9e37;
        else if (op == 8)
            acc = acc * 5 + i;
        else if (op == 9)
            acc ^= 0x5bd1;
        else if (op == 10)
            acc = (acc << 13) | (acc >> 51);
        else if (op == 11)
            acc += i << 3;
        else if (op == 12)
            acc = i - acc;
        else if (op == 13)
            acc ^= acc >> 17;
        else if (op == 14)
            acc += i * i;
        else
            acc = acc * 9 + 1;
    }
    return acc;
}

void sort_blocks(int32_t *x, size_t n, size_t block) {
    for (size_t start = 0; start + block <= n; start += block) {
        for (size_t i = start + 1; i < start + block; i++) {
            int32_t value = x[i];
            size_t j = i;
            while (j > start && x[j - 1] > value) {
                x[j] = x[j - 1];
                j--;
            }
            x[j] = value;
        }
    }
}

/* Private, since an exported function may have to call itself through the dynamic linker. */
static uint64_t fib(uint32_t n) {
    if (n < 2)
        return n;
    return fib(n - 1) + fib(n - 2);
}

uint64_t recurse_fib(uint32_t n) { return fib(n); }

static uint64_t subtree_sum(const struct node *nodes, uint32_t at) {
    if (at == NO_CHILD)
        return 0;
    const struct node *node = &nodes[at];
    return node->value + subtree_sum(nodes, node->left) + subtree_sum(nodes, node->right);
}

uint64_t tree_sum(const uint32_t *flat, size_t len) {
    const struct node *nodes = (const struct node *)flat;
    if (RECORD_COUNT(nodes, flat, len) == 0)
        return 0;
    return subtree_sum(nodes, 0);
}

/* Counts matches, overlapping ones included. */
uint64_t str_search(const uint8_t *text, size_t n, const uint8_t *needle, size_t needle_len) {
    uint64_t count = 0;
    for (size_t i = 0; i + needle_len <= n; i++) {
        size_t j = 0;
        while (j < needle_len && text[i + j] == needle[j])
            j++;
        if (j == needle_len)
            count++;
    }
    return count;
}

/* Sums, over the keys, the index of the first element that is not less than the key. */
uint64_t binsearch(const uint32_t *sorted, size_t n, const uint32_t *keys, size_t key_count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < key_count; i++) {
        uint32_t key = keys[i];
        size_t low = 0, high = n;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (sorted[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
        sum += low;
    }
    return sum;
}

/* Sums signed decimal numbers, each ended by one separator. */
int64_t parse_ints(const uint8_t *text, size_t n) {
    int64_t sum = 0;
    size_t i = 0;
    while (i < n) {
        int64_t sign = 1, value = 0;
        if (text[i] == '-') {
            sign = -1;
            i++;
        }
        while (i < n && text[i] >= '0' && text[i] <= '9') {
            value = value * 10 + (text[i] - '0');
            i++;
        }
        sum += sign * value;
        i++;
    }
    return sum;
}
