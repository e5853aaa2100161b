/* Kernels that played no part in tuning the scheduler, sized as a first-time user might. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

uint32_t crc32_bitwise(const uint8_t *bytes, size_t n) {
    uint32_t crc = ~0u;
    for (size_t i = 0; i < n; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xEDB88320u & -(crc & 1));
    }
    return ~crc;
}

void histogram(const uint8_t *bytes, size_t n, uint32_t *counts) {
    memset(counts, 0, 256 * sizeof *counts);
    for (size_t i = 0; i < n; i++)
        counts[bytes[i]]++;
}

uint64_t utf8_length(const uint8_t *bytes, size_t n) {
    uint64_t length = 0;
    for (size_t i = 0; i < n; i++)
        length += (bytes[i] & 0xC0) != 0x80;
    return length;
}

void transpose(const float *from, float *to, size_t side) {
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++)
            to[column * side + row] = from[row * side + column];
}

double potential(const float *points, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            sum += 1 / sqrt(1 + (points[i] - points[j]) * (points[i] - points[j]));
    return sum;
}

uint32_t edit_distance(const uint8_t *a, const uint8_t *b, size_t n, uint32_t *row) {
    for (size_t j = 0; j <= n; j++)
        row[j] = (uint32_t)j;
    for (size_t i = 1; i <= n; i++) {
        uint32_t diagonal = row[0]++;
        for (size_t j = 1; j <= n; j++) {
            uint32_t best = diagonal + ((a[i - 1] ^ b[n - j]) & 1);
            diagonal = row[j];
            best = diagonal + 1 < best ? diagonal + 1 : best;
            row[j] = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
        }
    }
    return row[n];
}

uint64_t collatz(uint64_t limit) {
    uint64_t steps = 0;
    for (uint64_t start = 1; start < limit; start++)
        for (uint64_t value = start; value != 1; steps++)
            value = value & 1 ? 3 * value + 1 : value / 2;
    return steps;
}

uint64_t gcd_sum(const uint32_t *words, size_t n) {
    uint64_t sum = 0;
    for (size_t i = 1; i < n; i++) {
        uint32_t a = words[i - 1], b = words[i];
        while (b) {
            uint32_t rest = a % b;
            a = b;
            b = rest;
        }
        sum += a;
    }
    return sum;
}

static int ascending(const void *a, const void *b) {
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

void library_sort(uint32_t *words, size_t n) { qsort(words, n, sizeof *words, ascending); }

uint32_t sieve(uint8_t *is_composite, size_t n) {
    uint32_t primes = 0;
    memset(is_composite, 0, n);
    for (size_t i = 2; i < n; i++) {
        primes += !is_composite[i];
        for (size_t j = i * i; !is_composite[i] && j < n; j += i)
            is_composite[j] = 1;
    }
    return primes;
}

void horner(const float *x, float *y, size_t n) {
    for (size_t i = 0; i < n; i++)
        y[i] = ((x[i] * 0.25f + 0.5f) * x[i] + 1) * x[i] + 1;
}

uint64_t distinct(const uint32_t *words, size_t n, uint32_t *table, size_t slots) {
    uint64_t found = 0;
    memset(table, 0, slots * sizeof *table);
    for (size_t i = 0; i < n; i++) {
        size_t slot = words[i] * 2654435761u % slots;
        while (table[slot] && table[slot] != words[i])
            slot = (slot + 1) % slots;
        found += !table[slot];
        table[slot] = words[i];
    }
    return found;
}
