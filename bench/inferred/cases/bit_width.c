// The loop is not recognised as a count of leading zeros.
#include <stdint.h>

int src(uint64_t x) {
    int bits = 0;
    while (x) {
        x >>= 1;
        bits++;
    }
    return bits;
}

int tgt(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }
