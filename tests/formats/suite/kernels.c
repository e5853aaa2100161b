#include <stddef.h>
#include <stdint.h>

uint32_t mix(const uint32_t *x, size_t n) {
    uint32_t hash = 0;
    for (size_t i = 0; i < n; i++) hash = hash * 31 + x[i];
    return hash;
}

uint32_t mix_backwards(const uint32_t *x, size_t n) {
    uint32_t hash = 0;
    while (n--) hash = hash * 31 + x[n];
    return hash;
}

uint32_t sum(const uint32_t *x, size_t n) {
    uint32_t total = 0;
    for (size_t i = 0; i < n; i++) total += x[i];
    return total;
}
