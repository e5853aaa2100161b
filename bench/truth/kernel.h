/* What the C and C++ kernels share. The new build of each suite defines NEW. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifndef NEW
#define NEW 0
#endif

/* Makes the compiler assume that the memory is read, so that the work which filled it stays. */
static inline void keep(const void *memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

static inline uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * 0x9E3779B97F4A7C15u;
    return value ^ value >> 29;
}

static inline uint64_t hash_words(const uint32_t *words, size_t n) {
    uint64_t hash = 0;
    for (size_t i = 0; i < n; i++) hash = (hash ^ words[i]) * 0x100000001B3u;
    return hash;
}
