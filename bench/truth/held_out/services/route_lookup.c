/* Finds the range that holds each address. The new build's search has no branch on the data. */
#include "../../kernel.h"

static size_t find_range(const uint32_t *starts, size_t n, uint32_t address) {
    size_t low = 0;
    if (NEW) {
        for (; n > 1; n -= n / 2) low += starts[low + n / 2] <= address ? n / 2 : 0;
        return low;
    }
    for (size_t high = n; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (starts[middle] == address) return middle;
        if (starts[middle] < address)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void make_ranges(uint32_t *starts, size_t n, uint64_t (*next)(void)) {
    uint32_t stride = UINT32_MAX / n;
    for (size_t i = 1; i < n; i++) starts[i] = i * stride + next() % stride;
}

uint64_t route_lookup(const uint32_t *starts, size_t ranges, const uint32_t *addresses, size_t n) {
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++) sum += find_range(starts, ranges, addresses[i]);
    return sum;
}
