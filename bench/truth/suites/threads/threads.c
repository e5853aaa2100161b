/* The old build works on one thread, and the new one on several. */
#include <pthread.h>
#include <stdlib.h>

#include "../../kernel.h"

static uint64_t stretch(uint64_t key) {
    for (int round = 0; round < 64; round++) key = mix(key);
    return key;
}

uint64_t openmp_keys(const uint32_t *keys, size_t n) {
    uint64_t total = 0;
#pragma omp parallel for reduction(+ : total) if (NEW)
    for (size_t i = 0; i < n; i++) total += stretch(keys[i]);
    return total;
}

struct share {
    const uint32_t *keys;
    size_t n;
    uint64_t total;
};

static void *work_on(void *argument) {
    struct share *share = argument;
    uint64_t total = 0;
    for (size_t i = 0; i < share->n; i++) total += stretch(share->keys[i]);
    share->total = total;
    return NULL;
}

/* The new build starts a thread for the second half in each call. */
uint64_t pthread_halves(const uint32_t *keys, size_t n) {
    struct share first = {keys, n / 2, 0}, second = {keys + n / 2, n - n / 2, 0};
    pthread_t helper;
    if (NEW && pthread_create(&helper, NULL, work_on, &second)) abort();
    work_on(&first);
    if (NEW)
        pthread_join(helper, NULL);
    else
        work_on(&second);
    return first.total + second.total;
}
