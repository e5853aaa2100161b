/* Kernels whose time is known by construction: each does one unit of work UNITS times over. */
#include <stddef.h>
#include <stdint.h>

/* Hidden from the optimiser, so that every build has the same instructions. */
static inline unsigned units(void) {
    unsigned count = UNITS;
    __asm__ volatile("" : "+r"(count));
    return count;
}

/* Every step waits for the last, across units too, so no two overlap. */
__attribute__((noinline)) static void take_steps(uint64_t steps) {
    uint64_t state = 1;
    for (uint64_t left = steps; left > 0; left--) {
        state = state * 6364136223846793005u + 1;
        /* The empty statement keeps the loop from being solved in closed form. */
        __asm__ volatile("" : "+r"(state));
    }
    /* Nor may the next call begin under the tail of this one. */
    __asm__ volatile("lfence");
}

uint64_t chain(uint64_t steps) {
    take_steps(steps * units());
    return steps;
}

/* Every call does one unit. The further units of 1,000 calls are done together, by the last. */
uint64_t periodic_cost(uint64_t steps) {
    static unsigned calls;
    take_steps(++calls % 1000 ? steps : steps * (1 + 1000 * (uint64_t)(units() - 1)));
    return steps;
}

/* The further units of 16 inputs are all done for one of them. */
uint64_t costly_input(const uint32_t *number, uint64_t steps) {
    take_steps(*number % 16 ? steps : steps * (1 + 16 * (uint64_t)(units() - 1)));
    return steps;
}

void number_sets(uint32_t *number, size_t n, uint64_t (*next)(void)) {
    static uint32_t sets;
    (void)n, (void)next;
    *number = ++sets;
}

__attribute__((noinline)) static void saxpy_once(const float *x, float *restrict y, size_t n) {
    for (size_t i = 0; i < n; i++)
        y[i] = 2.5f * x[i] + 1;
    __asm__ volatile("" ::: "memory");
}

void saxpy(const float *x, float *y, size_t n) {
    for (unsigned left = units(); left > 0; left--)
        saxpy_once(x, y, n);
}
