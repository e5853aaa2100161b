/* Stock kernels that do 3% more work: each first runs on a slice from the middle of its data, which
 * is no warmer in the cache than the rest. */
#include "../../c/kernels.h"

#define SLICE(n) ((n) * 3 / 100)
#define MIDDLE(array, n) ((array) + (n) / 2)

uint64_t planted_u64_fnv1a(const uint8_t *bytes, size_t n) {
    u64_fnv1a(MIDDLE(bytes, n), SLICE(n));
    /* Otherwise the two serial chains would run side by side. */
    __asm__ volatile("lfence");
    return u64_fnv1a(bytes, n);
}

uint64_t planted_u8_sum(const uint8_t *bytes, size_t n) {
    u8_sum(MIDDLE(bytes, n), SLICE(n));
    return u8_sum(bytes, n);
}

int32_t planted_i32_madd(const int32_t *x, const int32_t *y, size_t n) {
    i32_madd(MIDDLE(x, n), MIDDLE(y, n), SLICE(n));
    return i32_madd(x, y, n);
}

void planted_f32_saxpy(float a, const float *x, const float *y, float *restrict out, size_t n) {
    f32_saxpy(a, MIDDLE(x, n), MIDDLE(y, n), MIDDLE(out, n), SLICE(n));
    f32_saxpy(a, x, y, out, n);
}

void planted_hash_mix(const uint64_t *keys, uint64_t *restrict out, size_t n) {
    hash_mix(MIDDLE(keys, n), MIDDLE(out, n), SLICE(n));
    hash_mix(keys, out, n);
}
