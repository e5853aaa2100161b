/* Kernels that keep their data in globals and thread-locals. */
#include "../../kernel.h"

enum { BODIES = 32000, BANDS = 256 };
float position[BODIES], origin[BODIES], velocity[BODIES], age[BODIES];

__attribute__((constructor)) static void place_bodies(void) {
    for (int i = 0; i < BODIES; i++) origin[i] = i, velocity[i] = i % 7, age[i] = i % 5;
}

/* Only the flags differ between the builds. */
uint64_t global_arrays(void) {
    for (int i = 0; i < BODIES; i++) position[i] = origin[i] + velocity[i] * age[i];
    return position[BODIES - 1];
}

/* In silence the levels decay into denormals, after about 87,000 calls, and stay there. The new
 * build flushes them to zero. */
uint64_t level_meter(const float *input, size_t n) {
    static float levels[BANDS];
    static int started;
    for (int band = 0; !started && band < BANDS; band++) levels[band] = 1;
    started = 1;
    for (size_t band = 0; band < n; band++) {
        float level = levels[band] * 0.999f + input[band];
        levels[band] = NEW ? (level + 1e-18f) - 1e-18f : level;
    }
    keep(levels);
    return n;
}

/* A thread-local costs a call to __tls_get_addr in a shared object, but not in an executable. */
#if NEW
static _Thread_local uint64_t generator;
#else
static uint64_t generator;
#endif

__attribute__((noinline)) static uint32_t next_random(void) {
    return (generator += 0x9E3779B97F4A7C15u) >> 33;
}

uint64_t thread_local_dither(const uint32_t *pixels, size_t n) {
    uint64_t total = 0;
    generator = 0;
    for (size_t i = 0; i < n; i++) total += pixels[i] + next_random() % 4;
    return total;
}
