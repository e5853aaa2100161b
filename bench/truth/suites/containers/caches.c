/* Caches, whose upkeep is paid by a few of the calls. */
#include "../../kernel.h"

enum { MEMO_SLOTS = 1 << 15, TRIM_EVERY = 2048 };
static struct memo {
    uint32_t key, used_at;
    uint64_t value;
} memos[MEMO_SLOTS];

static uint64_t derive(uint32_t key) {
    uint64_t value = key;
    for (int round = 0; round < 8; round++) value = mix(value);
    return value;
}

/* Drops the entries that were not used lately, and recomputes the others. */
static void trim(uint32_t now) {
    for (size_t slot = 0; slot < MEMO_SLOTS; slot++) {
        if (now - memos[slot].used_at > TRIM_EVERY) memos[slot].key = 0;
        memos[slot].value = derive(memos[slot].key);
    }
}

uint64_t memo_table(const uint32_t *keys, size_t n) {
    static uint32_t now;
    if (++now % TRIM_EVERY == 0 && NEW) trim(now);
    uint64_t total = 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t key = keys[i] % MEMO_SLOTS;
        struct memo *memo = &memos[key];
        if (memo->key != key) memo->key = key, memo->value = derive(key);
        memo->used_at = now;
        total += memo->value;
    }
    return total;
}

enum { SESSIONS = 150000 };
static struct session {
    uint32_t token, last_seen;
} sessions[SESSIONS];

/* The least recently seen session among some neighbours. */
static size_t victim(size_t first, size_t candidates) {
    size_t oldest = first;
    for (size_t slot = first; slot < first + candidates; slot++)
        oldest = sessions[slot].last_seen < sessions[oldest].last_seen ? slot : oldest;
    return oldest;
}

/* Both builds do the same until the table is full. Then the new one evicts more carefully. */
uint64_t session_table(const uint32_t *request, size_t n) {
    static uint32_t opened;
    size_t slot = opened < SESSIONS ? opened : victim(opened % (SESSIONS - 128), NEW ? 128 : 8);
    uint64_t token = hash_words(request, n);
    sessions[slot] = (struct session){(uint32_t)token, ++opened};
    keep(sessions);
    return token;
}
