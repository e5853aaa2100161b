/* Kernels whose cost depends on the state of the allocator. */
#include <stdlib.h>
#include <string.h>

#include "../../kernel.h"

/* Freeing a block this large raises glibc's thresholds for the rest of the process. */
uint64_t large_canvas(const uint32_t *pixels, size_t n) {
    enum { WIDTH = 1024, HEIGHT = 1024, BAND = 64 };
    uint32_t *canvas = malloc(WIDTH * HEIGHT * sizeof *canvas);
    memset(canvas, 0, WIDTH * (NEW ? BAND : 2 * BAND) * sizeof *canvas);
    for (size_t i = 0; i < n; i++) canvas[pixels[i] % (WIDTH * BAND)] += i;
    keep(canvas);
    uint64_t hash = hash_words(canvas, 4 * WIDTH);
    free(canvas);
    return hash;
}

/* The new build allocates its planes in each call. glibc then returns their pages to the system,
 * and faults them in again, unless something else has raised its thresholds. */
uint64_t scratch_planes(const uint32_t *pixels, size_t n) {
    enum { PLANES = 4, PLANE_BYTES = 100000 };
    static uint8_t reused[PLANES][PLANE_BYTES];
    uint8_t *planes[PLANES];
    uint64_t total = 0;
    for (size_t p = 0; p < PLANES; p++) {
        planes[p] = NEW ? malloc(PLANE_BYTES) : reused[p];
        memset(planes[p], (uint8_t)pixels[p % n], PLANE_BYTES);
        keep(planes[p]);
        total += planes[p][PLANE_BYTES - 1];
    }
    for (size_t p = 0; NEW && p < PLANES; p++) free(planes[p]);
    return total;
}
