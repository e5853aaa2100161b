/* Token buckets. The old build refills all of them on a tick, and the new one refills on use. */
#include "../../kernel.h"

enum { CLIENTS = 1 << 17, CALLS_PER_TICK = 60000, REFILL = 6, BURST = 20 };

typedef struct {
    uint32_t tokens, tick;
} Bucket;

static Bucket buckets[CLIENTS];
static uint64_t refused;

static void refill(Bucket *bucket, uint32_t tick) {
    uint64_t tokens = bucket->tokens + (uint64_t)(tick - bucket->tick) * REFILL;
    bucket->tokens = tokens < BURST ? tokens : BURST;
    bucket->tick = tick;
}

uint64_t rate_limiter(const uint32_t *clients, size_t n) {
    static uint64_t calls;
    uint32_t tick = ++calls / CALLS_PER_TICK;
    if (!NEW && calls % CALLS_PER_TICK == 0)
        for (size_t i = 0; i < CLIENTS; i++) refill(&buckets[i], tick);
    for (size_t i = 0; i < n; i++) {
        Bucket *bucket = &buckets[mix(clients[i] + calls) % CLIENTS];
        if (NEW) refill(bucket, tick);
        if (bucket->tokens > 0)
            bucket->tokens--;
        else
            refused++;
    }
    keep(&refused);
    return hash_words(clients, n);
}
