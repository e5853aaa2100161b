/* The plain loop for C, C++ and Rust. It prints the nanoseconds of one call.
 *
 * Usage: loop STRIDE SETTLING_CALLS SETTLING_NS TIMED_NS SEED */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

static uint64_t seed;

static uint64_t next(void) {
    uint64_t bits = seed += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

/* Reads an array to a random cache line, so that no one distance between arrays is favoured. */
static char *load(const char *path, size_t bytes) {
    char *array = mmap(0, bytes + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FILE *file = fopen(path, "rb");
    if (array == MAP_FAILED || !file) abort();
    array += next() % 64 * 64;
    if (fread(array, 1, bytes, file) != bytes) abort();
    fclose(file);
    return array;
}

/* This is written for each kernel, and defines prepare() and call(turn). */
#include "call.h"

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

/* Runs whole strides until both limits are passed, and returns the time of a call. */
static double run(uint64_t stride, uint64_t least_calls, double least_ns) {
    uint64_t calls = 0;
    double start = now_ns(), elapsed;
    do {
        /* Batches grow with the run, so that the clock is seldom read. */
        uint64_t end = calls + stride * (1 + calls / stride / 16);
        while (calls < end) call(calls++);
        elapsed = now_ns() - start;
    } while (calls < least_calls || elapsed < least_ns);
    return elapsed / calls;
}

int main(int count, char **arguments) {
    if (count != 6) return 2;
    uint64_t stride = atoll(arguments[1]);
    seed = atoll(arguments[5]);
    prepare();
    run(stride, atoll(arguments[2]), atof(arguments[3]));
    printf("%f\n", run(stride, 0, atof(arguments[4])));
}
