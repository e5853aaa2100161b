/* Kernels that keep nothing between calls and treat all inputs alike. */
#include "../../kernel.h"

/* The new build takes its remainders once for each block. */
uint64_t adler_checksum(const uint8_t *bytes, size_t n) {
    const size_t block = NEW ? 4096 : 1;
    uint32_t low = 1, high = 0;
    for (size_t start = 0; start < n; start += block) {
        for (size_t i = start; i < start + block && i < n; i++) high += low += bytes[i];
        low %= 65521, high %= 65521;
    }
    return high << 16 | low;
}

/* Counts the fields of a CSV text outside quotes. The new build does so without branches. */
uint64_t csv_fields(const uint8_t *text, size_t n) {
    uint64_t fields = 1, is_quoted = 0;
    for (size_t i = 0; i < n; i++) {
        if (NEW) {
            is_quoted ^= text[i] == '"';
            fields += (text[i] == ',') & !is_quoted;
        } else if (text[i] == '"') {
            while (++i < n && text[i] != '"') {}
        } else if (text[i] == ',') {
            fields++;
        }
    }
    return fields;
}

/* One call takes tens of milliseconds. The new build tries only odd divisors. */
uint64_t count_primes(uint32_t limit) {
    uint64_t primes = 1;
    for (uint32_t number = 3; number < limit; number += 2) {
        uint32_t divisor = 3;
        while (divisor * divisor <= number && number % divisor) divisor += NEW ? 2 : 1;
        primes += divisor * divisor > number;
    }
    return primes;
}
