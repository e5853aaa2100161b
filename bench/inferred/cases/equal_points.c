// Comparisons of adjacent fields are not merged.
#include <stdbool.h>
#include <string.h>

struct point {
    short x, y, z, w;
};

bool src(const struct point *a, const struct point *b) {
    return a->x == b->x && a->y == b->y && a->z == b->z && a->w == b->w;
}

bool tgt(const struct point *a, const struct point *b) { return memcmp(a, b, sizeof *a) == 0; }
