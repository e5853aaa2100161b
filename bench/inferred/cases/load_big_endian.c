// The loop over bytes is not merged into one load and a byte swap.
#include <stdint.h>
#include <string.h>

uint64_t src(const unsigned char *p) {
    uint64_t value = 0;
    for (int i = 0; i < 8; i++)
        value = value << 8 | p[i];
    return value;
}

uint64_t tgt(const unsigned char *p) {
    uint64_t value;
    memcpy(&value, p, sizeof value);
    return __builtin_bswap64(value);
}
