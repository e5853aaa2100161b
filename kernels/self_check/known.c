/* Kernels whose time is known by construction: each does one unit of work UNITS times over. */
#include <stddef.h>
#include <stdint.h>

/* Read at run time, so that every build has the same machine code. */
static volatile unsigned units = UNITS;

/* Every step waits for the last, across units too, so no two overlap. */
uint64_t chain(uint64_t steps) {
    uint64_t state = 1;
    for (uint64_t left = steps * units; left > 0; left--) {
        state = state * 6364136223846793005u + 1;
        /* The empty statement keeps the loop from being solved in closed form. */
        __asm__ volatile("" : "+r"(state));
    }
    /* Nor may the next call begin under the tail of this one. */
    __asm__ volatile("lfence");
    return steps;
}

__attribute__((noinline)) static void saxpy_once(const float *x, float *restrict y, size_t n) {
    for (size_t i = 0; i < n; i++)
        y[i] = 2.5f * x[i] + 1;
    __asm__ volatile("" ::: "memory");
}

void saxpy(const float *x, float *y, size_t n) {
    for (unsigned left = units; left > 0; left--)
        saxpy_once(x, y, n);
}
