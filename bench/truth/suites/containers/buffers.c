/* Output that is collected, and dealt with once there is enough of it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../kernel.h"

enum { RECORDS_PER_BLOCK = 100, WINDOW = 100000 };

static uint32_t checksum(const uint32_t *words, size_t n) {
    uint32_t sum = 0;
    for (size_t i = 0; i < n; i++) sum = (sum << 5 | sum >> 27) + words[i];
    return sum;
}

/* The new build ends each block with a checksum. */
uint64_t journal_flush(const uint32_t *record, size_t n) {
    static uint32_t block[RECORDS_PER_BLOCK * 64 + 1];
    static size_t used;
    static int file = -1;
    if (file < 0) file = open("/dev/null", O_WRONLY);
    memcpy(block + used, record, n * sizeof *record);
    if ((used += n) == RECORDS_PER_BLOCK * n) {
        block[used] = NEW ? checksum(block, used) : 0;
        if (write(file, block, (used + 1) * sizeof *block) < 0) abort();
        used = 0;
    }
    return hash_words(record, n);
}

static int ascending(const void *left, const void *right) {
    return *(const uint16_t *)left - *(const uint16_t *)right;
}

static uint16_t median_by_sorting(uint16_t *samples) {
    qsort(samples, WINDOW, sizeof *samples, ascending);
    return samples[WINDOW / 2];
}

static uint16_t median_by_counting(const uint16_t *samples) {
    uint32_t counts[1024] = {0}, seen = 0;
    for (size_t i = 0; i < WINDOW; i++) counts[samples[i]]++;
    uint16_t value = 0;
    while ((seen += counts[value]) <= WINDOW / 2) value++;
    return value;
}

/* Each request leaves a sample, and the median of every full window is published. */
uint64_t latency_window(const uint32_t *request, size_t n) {
    static uint16_t samples[WINDOW], median;
    static size_t count;
    uint64_t hash = hash_words(request, n);
    samples[count] = mix(hash + count) % 1024;
    if (++count == WINDOW) {
        median = NEW ? median_by_counting(samples) : median_by_sorting(samples);
        keep(&median);
        count = 0;
    }
    return hash;
}
