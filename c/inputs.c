/* Inputs with more structure than a manifest's fills can give. Nothing here is timed. */
#include "kernels.h"

/* Takes the high bits, which are xorshift64*'s best. */
static uint32_t below(uint64_t bound, uint64_t (*next)(void)) {
    return (uint32_t)(((next() >> 32) * bound) >> 32);
}

/* Random limbs never sum to all ones, the only case where a carry passes through a limb.
 * Some limbs of zeros and of ones make it happen, so that a port which drops that carry fails. */
void make_limbs(uint64_t *limbs, size_t len, uint64_t (*next)(void)) {
    for (size_t i = 0; i < len; i++) {
        uint32_t kind = below(16, next);
        limbs[i] = kind == 0 ? 0 : kind == 1 ? UINT64_MAX : next();
    }
}

/* A complete binary tree with its root in slot 0 and the other nodes shuffled. */
void make_tree(uint32_t *flat, size_t len, uint64_t (*next)(void)) {
    struct node *nodes = (struct node *)flat;
    size_t n = RECORD_COUNT(nodes, flat, len);

    /* Until the last loop, nodes[k].value is the slot of the k-th node in level order. */
    for (size_t k = 0; k < n; k++) {
        size_t other = k == 0 ? 0 : 1 + below(k, next);
        nodes[k].value = other == k ? 0 : nodes[other].value;
        nodes[other].value = (uint32_t)k;
    }
    for (size_t k = 0; k < n; k++) {
        struct node *node = &nodes[nodes[k].value];
        node->left = 2 * k + 1 < n ? nodes[2 * k + 1].value : NO_CHILD;
        node->right = 2 * k + 2 < n ? nodes[2 * k + 2].value : NO_CHILD;
    }
    for (size_t k = 0; k < n; k++)
        nodes[k].value = (uint32_t)(next() >> 32);
}

/* Strictly increasing: one value from each run of four. */
void make_sorted(uint32_t *sorted, size_t len, uint64_t (*next)(void)) {
    for (size_t i = 0; i < len; i++)
        sorted[i] = (uint32_t)(4 * i) + below(4, next);
}

/* Numbers of one to nine digits, half of them negative, each followed by a space. */
void make_decimals(uint8_t *text, size_t len, uint64_t (*next)(void)) {
    const size_t longest = sizeof "-123456789 " - 1;
    size_t at = 0;
    while (at + longest <= len) {
        if (below(2, next))
            text[at++] = '-';
        text[at++] = (uint8_t)('1' + below(9, next));
        for (uint32_t more = below(9, next); more > 0; more--)
            text[at++] = (uint8_t)('0' + below(10, next));
        text[at++] = ' ';
    }
    while (at < len)
        text[at++] = ' ';
}
