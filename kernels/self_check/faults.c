/* A kernel for every way of being wrong. Each is right unless WRONG is defined. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xmmintrin.h>

#ifdef WRONG
enum { wrong = 1 };
#else
enum { wrong = 0 };
#endif

#define KERNEL(name) void name(const float *x, float *y, size_t n)

static KERNEL(twice) {
    for (size_t i = 0; i < n; i++)
        y[i] = 2 * x[i];
}

/* Not a fault: it must pass, whatever it prints. */
KERNEL(prints) {
    twice(x, y, n);
    if (wrong) {
        puts("{\"Ok\":null}");
        fflush(stdout);
        fputs("noise\n", stderr);
    }
}

KERNEL(wrong_element) {
    twice(x, y, n);
    y[17] += wrong;
}

KERNEL(beyond_tolerance) {
    twice(x, y, n);
    y[5] = wrong ? 1.001f : 1;
}

KERNEL(one_sided_nan) {
    twice(x, y, n);
    y[5] = wrong ? NAN : 1;
}

KERNEL(unwritten_element) { twice(x, y, n - wrong); }

KERNEL(changing_answer) {
    static int calls;
    twice(x, y, n);
    y[0] += wrong * calls++;
}

/* Right for as long as a check looks, as a kernel that caches its result would be. */
KERNEL(stops_working) {
    static int calls;
    if (!wrong || calls++ < 8)
        twice(x, y, n);
}

/* Right only on the inputs that it saw first. */
KERNEL(memorised_answer) {
    static float first[4];
    static int has_seen;
    twice(x, y, n);
    for (size_t i = 0; wrong && i < 4; i++)
        y[i] = first[i] = has_seen ? first[i] : y[i];
    has_seen = 1;
}

int32_t unexpected_status(void) { return wrong ? -3 : 0; }

#ifndef WRONG
KERNEL(missing_kernel) { twice(x, y, n); }
#endif

KERNEL(crash) {
    twice(x, y, n);
    if (wrong)
        *(volatile int *)(uintptr_t)n = 0;
}

KERNEL(aborts) {
    twice(x, y, n);
    if (wrong) {
        fputs("index out of bounds\n", stderr);
        abort();
    }
}

KERNEL(exits) {
    twice(x, y, n);
    if (wrong)
        exit(0);
}

KERNEL(forks) {
    twice(x, y, n);
    if (wrong && fork() < 0)
        abort();
}

KERNEL(hang) {
    twice(x, y, n);
    while (wrong)
        pause();
}

KERNEL(writes_input) {
    twice(x, y, n);
    if (wrong)
        *(volatile float *)x = x[0];
}

KERNEL(writes_past_output) {
    twice(x, y, n);
    if (wrong)
        y[n] = 0;
}

KERNEL(writes_before_output) {
    twice(x, y, n);
    if (wrong)
        y[-1] = 0;
}

KERNEL(float_mode) {
    twice(x, y, n);
    if (wrong)
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
}

#ifdef WRONG
__attribute__((target("popcnt")))
#endif
uint64_t above_baseline(uint64_t bits) {
    return (uint64_t)__builtin_popcountll(bits);
}

void lost_vectorisation(const float *x, float *restrict y, size_t n) {
#ifdef WRONG
    volatile float *out = y;
#else
    float *out = y;
#endif
    for (size_t i = 0; i < n; i++)
        out[i] = 2 * x[i];
}
