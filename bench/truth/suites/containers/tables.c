/* Structures that fill up over many calls and are then emptied. */
#include <stdlib.h>
#include <string.h>

#include "../../kernel.h"

enum { IDS_PER_BATCH = 10000 };
struct id_set {
    uint64_t *slots, next_id;
    size_t capacity, count;
};

static void insert(struct id_set *set, uint64_t id) {
    size_t slot = mix(id) & (set->capacity - 1);
    while (set->slots[slot]) slot = (slot + 1) & (set->capacity - 1);
    set->slots[slot] = id;
    set->count++;
}

static void rehash(struct id_set *set, size_t capacity) {
    struct id_set grown = {calloc(capacity, sizeof(uint64_t)), set->next_id, capacity, 0};
    for (size_t slot = 0; set->count && slot < set->capacity; slot++)
        if (set->slots[slot]) insert(&grown, set->slots[slot]);
    free(set->slots);
    *set = grown;
}

/* The old build reserves room for a whole batch, and the new one grows into it. */
static void start_batch(struct id_set *set) {
    set->count = 0;
    rehash(set, NEW ? 16 : 1 << 16);
}

void *open_id_set(void) {
    struct id_set *set = calloc(1, sizeof *set);
    start_batch(set);
    return set;
}

void close_id_set(struct id_set *set) {
    free(set->slots);
    free(set);
}

uint64_t growing_set(struct id_set *set, const uint32_t *record, size_t n) {
    if (set->count == IDS_PER_BATCH) start_batch(set);
    if (4 * set->count >= set->capacity) rehash(set, 2 * set->capacity);
    insert(set, ++set->next_id);
    return hash_words(record, n);
}

enum { REQUESTS_PER_FRAME = 10 };
struct node {
    struct node *next;
    uint64_t value;
};

/* Nodes live until the end of a frame. The old build frees each, and the new one has an arena. */
uint64_t frame_arena(const uint32_t *values, size_t n) {
    static struct node arena[REQUESTS_PER_FRAME * 64], *live;
    static size_t used, requests;
    uint64_t total = 0;
    for (size_t i = 0; i < n; i++) {
        struct node *node = NEW ? &arena[used++] : malloc(sizeof *node);
        *node = (struct node){live, mix(values[i])};
        live = node;
        total += node->value;
    }
    keep(live);
    if (++requests % REQUESTS_PER_FRAME == 0) {
        for (struct node *next; !NEW && live; live = next) next = live->next, free(live);
        live = NULL, used = 0;
    }
    return total;
}

/* Counts distinct values with a table of stamps, whose first byte is the current stamp. The old
 * build clears it in every call, and the new one when the stamps run out. */
uint64_t stamped_marks(const uint32_t *values, size_t n, uint8_t *marks, size_t size) {
    if (!NEW || marks[0] == UINT8_MAX) memset(marks, 0, size);
    uint8_t stamp = ++marks[0];
    uint64_t distinct = 0;
    for (size_t i = 0; i < n; i++) {
        uint8_t *mark = &marks[1 + values[i] % (size - 1)];
        distinct += *mark != stamp;
        *mark = stamp;
    }
    return distinct;
}
