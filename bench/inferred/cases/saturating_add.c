// The sum is widened to int where bytes would do.
#include <stddef.h>
#include <stdint.h>

void src(uint8_t *restrict dst, const uint8_t *a, const uint8_t *b, size_t n) {
    for (size_t i = 0; i < n; i++) {
        int sum = a[i] + b[i];
        dst[i] = sum > 255 ? 255 : sum;
    }
}

void tgt(uint8_t *restrict dst, const uint8_t *a, const uint8_t *b, size_t n) {
    for (size_t i = 0; i < n; i++) {
        uint8_t room = ~a[i];
        dst[i] = a[i] + (b[i] < room ? b[i] : room);
    }
}
