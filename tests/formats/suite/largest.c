#include <stddef.h>
#include <stdint.h>

uint32_t largest(const uint32_t *x, size_t n) {
    uint32_t most = FLOOR;
    for (size_t i = 0; i < n; i++) most = x[i] > most ? x[i] : most;
    return most;
}
