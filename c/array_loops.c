/* Loops over arrays: vectorisation, reductions and loop idioms. */
#include "kernels.h"

void f32_saxpy(float a, const float *x, const float *y, float *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = a * x[i] + y[i];
}

double f64_dot(const double *x, const double *y, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

float f32_norm(const float *x, size_t n) {
    float sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * x[i];
    return sum;
}

int32_t i32_madd(const int32_t *x, const int32_t *y, size_t n) {
    int32_t sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

uint32_t u8_count(const uint8_t *bytes, size_t n, uint8_t threshold) {
    uint32_t count = 0;
    for (size_t i = 0; i < n; i++)
        if (bytes[i] > threshold)
            count++;
    return count;
}

uint64_t u64_fnv1a(const uint8_t *bytes, size_t n) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < n; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return hash;
}

int64_t i32_filter_sum(const int32_t *x, size_t n, int32_t threshold) {
    int64_t sum = 0;
    for (size_t i = 0; i < n; i++)
        if (x[i] > threshold)
            sum += x[i];
    return sum;
}

void i64_prefix_sum(const int64_t *x, int64_t *restrict out, size_t n) {
    int64_t sum = 0;
    for (size_t i = 0; i < n; i++) {
        sum += x[i];
        out[i] = sum;
    }
}

void f32_matmul(const float *a, const float *b, float *restrict out, size_t side) {
    for (size_t i = 0; i < side; i++) {
        for (size_t j = 0; j < side; j++)
            out[i * side + j] = 0;
        for (size_t k = 0; k < side; k++) {
            float factor = a[i * side + k];
            for (size_t j = 0; j < side; j++)
                out[i * side + j] += factor * b[k * side + j];
        }
    }
}

void stream_triad(double a, const double *x, const double *y, double *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = x[i] + a * y[i];
}

/* `x` is two elements longer than `out`. */
void f32_stencil(const float *x, float *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = x[i] + x[i + 1] + x[i + 2];
}

void u8_to_f32(float scale, const uint8_t *bytes, float *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = (float)bytes[i] * scale;
}

uint64_t u8_sum(const uint8_t *bytes, size_t n) {
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += bytes[i];
    return sum;
}

void bulk_copy(const uint8_t *bytes, uint8_t *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = bytes[i];
}

void bulk_fill(uint8_t value, uint8_t *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = value;
}

/* Both buffers are reused from the start when a copy would not fit, so they stay in cache. */
void copy_short(const uint8_t *lengths, size_t n, const uint8_t *source, size_t source_len,
                uint8_t *restrict out, size_t out_len) {
    size_t from = 0, to = 0;
    for (size_t i = 0; i < n; i++) {
        size_t length = lengths[i];
        if (from + length > source_len)
            from = 0;
        if (to + length > out_len)
            to = 0;
        for (size_t j = 0; j < length; j++)
            out[to + j] = source[from + j];
        from += length;
        to += length;
    }
}

uint64_t limb_add(const uint64_t *x, const uint64_t *y, uint64_t *restrict out, size_t n) {
    uint64_t carry = 0;
    for (size_t i = 0; i < n; i++) {
        uint64_t partial = x[i] + y[i];
        uint64_t sum = partial + carry;
        carry = (uint64_t)(partial < x[i]) + (uint64_t)(sum < partial);
        out[i] = sum;
    }
    return carry;
}

void hash_mix(const uint64_t *keys, uint64_t *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++) {
        uint64_t hash = keys[i] * 0x9e3779b97f4a7c15;
        hash = (hash << 31) | (hash >> 33);
        hash *= 0xd6e8feb86659fd93;
        hash = (hash << 27) | (hash >> 37);
        out[i] = hash ^ keys[i];
    }
}
