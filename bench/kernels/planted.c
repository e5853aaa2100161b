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

/* These are the noisiest: they wait for memory, or for branches that cannot be predicted. */

void planted_stream_triad(double a, const double *x, const double *y, double *restrict out, size_t n) {
    stream_triad(a, MIDDLE(x, n), MIDDLE(y, n), MIDDLE(out, n), SLICE(n));
    stream_triad(a, x, y, out, n);
}

uint64_t planted_list_walk(const uint32_t *next, size_t n) {
    list_walk(next, SLICE(n));
    __asm__ volatile("lfence");
    return list_walk(next, n);
}

uint64_t planted_binsearch(const uint32_t *sorted, size_t n, const uint32_t *keys, size_t key_count) {
    binsearch(sorted, n, MIDDLE(keys, key_count), SLICE(key_count));
    return binsearch(sorted, n, keys, key_count);
}

uint64_t planted_op_dispatch(const uint8_t *ops, size_t n) {
    op_dispatch(MIDDLE(ops, n), SLICE(n));
    return op_dispatch(ops, n);
}

uint64_t planted_call_indirect(const uint8_t *ops, size_t n) {
    call_indirect(MIDDLE(ops, n), SLICE(n));
    return call_indirect(ops, n);
}
