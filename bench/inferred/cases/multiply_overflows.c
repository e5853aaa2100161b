// The overflow check keeps its division.
#include <stddef.h>
#include <stdint.h>

int src(size_t count, size_t size, size_t *total) {
    *total = count * size;
    return size != 0 && count > SIZE_MAX / size;
}

int tgt(size_t count, size_t size, size_t *total) {
    return __builtin_mul_overflow(count, size, total);
}
