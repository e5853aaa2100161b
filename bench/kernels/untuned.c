/* Kernels sized as a first-time user might. Only collatz played a part in tuning the scheduler. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

uint32_t crc32_bitwise(const uint8_t *bytes, size_t n) {
    uint32_t crc = ~0u;
    for (size_t i = 0; i < n; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xEDB88320u & -(crc & 1));
    }
    return ~crc;
}

void histogram(const uint8_t *bytes, size_t n, uint32_t *counts) {
    memset(counts, 0, 256 * sizeof *counts);
    for (size_t i = 0; i < n; i++)
        counts[bytes[i]]++;
}

uint64_t utf8_length(const uint8_t *bytes, size_t n) {
    uint64_t length = 0;
    for (size_t i = 0; i < n; i++)
        length += (bytes[i] & 0xC0) != 0x80;
    return length;
}

void transpose(const float *from, float *to, size_t side) {
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++)
            to[column * side + row] = from[row * side + column];
}

double potential(const float *points, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            sum += 1 / sqrt(1 + (points[i] - points[j]) * (points[i] - points[j]));
    return sum;
}

uint32_t edit_distance(const uint8_t *a, const uint8_t *b, size_t n, uint32_t *row) {
    for (size_t j = 0; j <= n; j++)
        row[j] = (uint32_t)j;
    for (size_t i = 1; i <= n; i++) {
        uint32_t diagonal = row[0]++;
        for (size_t j = 1; j <= n; j++) {
            uint32_t best = diagonal + ((a[i - 1] ^ b[n - j]) & 1);
            diagonal = row[j];
            best = diagonal + 1 < best ? diagonal + 1 : best;
            row[j] = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
        }
    }
    return row[n];
}

uint64_t collatz(uint64_t limit) {
    uint64_t steps = 0;
    for (uint64_t start = 1; start < limit; start++)
        for (uint64_t value = start; value != 1; steps++)
            value = value & 1 ? 3 * value + 1 : value / 2;
    return steps;
}

uint64_t gcd_sum(const uint32_t *words, size_t n) {
    uint64_t sum = 0;
    for (size_t i = 1; i < n; i++) {
        uint32_t a = words[i - 1], b = words[i];
        while (b) {
            uint32_t rest = a % b;
            a = b;
            b = rest;
        }
        sum += a;
    }
    return sum;
}

static int ascending(const void *a, const void *b) {
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

void library_sort(uint32_t *words, size_t n) { qsort(words, n, sizeof *words, ascending); }

uint32_t sieve(uint8_t *is_composite, size_t n) {
    uint32_t primes = 0;
    memset(is_composite, 0, n);
    for (size_t i = 2; i < n; i++) {
        primes += !is_composite[i];
        for (size_t j = i * i; !is_composite[i] && j < n; j += i)
            is_composite[j] = 1;
    }
    return primes;
}

void horner(const float *x, float *y, size_t n) {
    for (size_t i = 0; i < n; i++)
        y[i] = ((x[i] * 0.25f + 0.5f) * x[i] + 1) * x[i] + 1;
}

uint64_t distinct(const uint32_t *words, size_t n, uint32_t *table, size_t slots) {
    uint64_t found = 0;
    memset(table, 0, slots * sizeof *table);
    for (size_t i = 0; i < n; i++) {
        size_t slot = words[i] * 2654435761u % slots;
        while (table[slot] && table[slot] != words[i])
            slot = (slot + 1) % slots;
        found += !table[slot];
        table[slot] = words[i];
    }
    return found;
}

uint32_t adler32(const uint8_t *bytes, size_t n) {
    uint32_t low = 1, high = 0;
    for (size_t i = 0; i < n; i++) {
        low = (low + bytes[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}

void to_hex(const uint8_t *bytes, size_t n, uint8_t *text) {
    for (size_t i = 0; i < n; i++) {
        text[2 * i] = (uint8_t)"0123456789abcdef"[bytes[i] >> 4];
        text[2 * i + 1] = (uint8_t)"0123456789abcdef"[bytes[i] & 15];
    }
}

uint64_t longest_rise(const uint8_t *bytes, size_t n) {
    uint64_t longest = 0, run = 0;
    for (size_t i = 1; i < n; i++) {
        run = bytes[i] > bytes[i - 1] ? run + 1 : 0;
        if (run > longest)
            longest = run;
    }
    return longest;
}

void make_heap(uint32_t *words, size_t n) {
    for (size_t top = n / 2; top-- > 0;) {
        uint32_t moved = words[top];
        size_t at = top;
        for (size_t child; (child = 2 * at + 1) < n; at = child) {
            child += child + 1 < n && words[child + 1] > words[child];
            if (words[child] <= moved)
                break;
            words[at] = words[child];
        }
        words[at] = moved;
    }
}

void box_blur(const float *from, float *to, size_t side) {
    for (size_t row = 1; row + 1 < side; row++)
        for (size_t column = 1; column + 1 < side; column++) {
            const float *at = from + row * side + column;
            to[row * side + column] = (at[-1] + at[1] + *(at - side) + at[side]) * 0.25f;
        }
}

void matrix_vector(const float *matrix, float *product, size_t side) {
    for (size_t row = 0; row < side; row++) {
        float sum = 0;
        for (size_t column = 0; column < side; column++)
            sum += matrix[row * side + column] * matrix[column];
        product[row] = sum;
    }
}

uint64_t set_bits(const uint32_t *words, size_t n) {
    uint64_t count = 0;
    for (size_t i = 0; i < n; i++)
        for (uint32_t word = words[i]; word; word &= word - 1)
            count++;
    return count;
}

uint32_t knapsack(const uint8_t *items, size_t n, uint32_t *best, size_t room) {
    memset(best, 0, room * sizeof *best);
    for (size_t i = 0; i < n; i++) {
        size_t weight = items[2 * i] + 1u;
        for (size_t left = room - 1; left >= weight; left--) {
            uint32_t taken = best[left - weight] + items[2 * i + 1];
            best[left] = taken > best[left] ? taken : best[left];
        }
    }
    return best[room - 1];
}

uint64_t digit_sum(const uint32_t *words, size_t n) {
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++)
        for (uint32_t word = words[i]; word; word /= 10)
            sum += word % 10;
    return sum;
}

static uint32_t root_of(uint32_t *parents, uint32_t node) {
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

uint64_t components(const uint32_t *edges, size_t n, uint32_t *parents, size_t nodes) {
    uint64_t count = nodes;
    for (uint32_t node = 0; node < nodes; node++)
        parents[node] = node;
    for (size_t i = 0; i < n; i++) {
        uint32_t one = root_of(parents, (edges[i] & 0xFFFF) % nodes);
        uint32_t other = root_of(parents, (edges[i] >> 16) % nodes);
        count -= one != other;
        parents[one] = other;
    }
    return count;
}

double variance(const float *x, size_t n) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < n; i++) {
        double before = x[i] - mean;
        mean += before / (double)(i + 1);
        squares += before * (x[i] - mean);
    }
    return squares / (double)n;
}

void reverse_bits(uint32_t *words, size_t n) {
    for (size_t i = 0; i < n; i++) {
        uint32_t reversed = 0;
        for (int bit = 0; bit < 32; bit++)
            reversed |= (words[i] >> bit & 1) << (31 - bit);
        words[i] = reversed;
    }
}
