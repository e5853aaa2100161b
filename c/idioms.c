/* Work that each language writes in its own way. These are C's ways. */
#include "kernels.h"

enum status { OK, BAD_MARKER, TOO_LARGE, TOO_SMALL };

static enum status strip_marker(uint32_t word, uint32_t *payload) {
    if ((word & 0xff) == 0)
        return BAD_MARKER;
    *payload = word >> 8;
    return OK;
}

static enum status triple(uint32_t value, uint32_t *tripled) {
    if (value >= 0xff0000)
        return TOO_LARGE;
    *tripled = value * 3;
    return OK;
}

static enum status deduct(uint32_t value, uint32_t *rest) {
    if (value < 0x30000)
        return TOO_SMALL;
    *rest = value - 0x30000;
    return OK;
}

static enum status decode(uint32_t word, uint32_t *value) {
    uint32_t payload, tripled;
    enum status status = strip_marker(word, &payload);
    if (status != OK)
        return status;
    status = triple(payload, &tripled);
    if (status != OK)
        return status;
    return deduct(tripled, value);
}

uint64_t result_chain(const uint32_t *words, size_t n) {
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t value;
        enum status status = decode(words[i], &value);
        if (status == OK)
            sum += value;
        else
            sum ^= (uint64_t)status;
    }
    return sum;
}

struct range_error {
    uint64_t position, found, limit;
};

static NOINLINE enum status headroom(uint64_t position, uint64_t found, uint64_t limit,
                                     uint64_t *room, struct range_error *error) {
    if (found > limit) {
        *error = (struct range_error){position, found, limit};
        return TOO_LARGE;
    }
    *room = limit - found;
    return OK;
}

static enum status both_halves(uint64_t position, uint32_t word, uint64_t *room,
                               struct range_error *error) {
    uint64_t low, high;
    enum status status = headroom(position, word & 0xffff, 0xfeff, &low, error);
    if (status != OK)
        return status;
    status = headroom(position, word >> 16, 0xfdff, &high, error);
    if (status != OK)
        return status;
    *room = low + high;
    return OK;
}

uint64_t result_wide(const uint32_t *words, size_t n) {
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++) {
        uint64_t room;
        struct range_error error;
        if (both_halves(i, words[i], &room, &error) == OK)
            sum += room;
        else
            sum ^= error.position + error.found * error.limit;
    }
    return sum;
}

/* One shape for each value of a byte, so that any pick is in range. */
#define SHAPE_COUNT 256

struct shape {
    enum { POINT, LINE, RECTANGLE, CUBOID } tag;
    union {
        struct { uint32_t length; } line;
        struct { uint16_t width, height; } rectangle;
        struct { uint8_t width, height, depth; } cuboid;
    } as;
};

/* The kinds take turns, so that the mix of branches is the same for every seed. */
static struct shape make_shape(size_t index, uint32_t word) {
    switch (index % 4) {
    case 0:
        return (struct shape){.tag = POINT};
    case 1:
        return (struct shape){LINE, {.line = {word}}};
    case 2:
        return (struct shape){RECTANGLE, {.rectangle = {(uint16_t)word, (uint16_t)(word >> 16)}}};
    default:
        return (struct shape){
            CUBOID, {.cuboid = {(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16)}}};
    }
}

static uint64_t extent(const struct shape *shape) {
    switch (shape->tag) {
    case POINT:
        return 1;
    case LINE:
        return shape->as.line.length;
    case RECTANGLE:
        return (uint64_t)shape->as.rectangle.width * shape->as.rectangle.height;
    default:
        return (uint64_t)shape->as.cuboid.width * shape->as.cuboid.height * shape->as.cuboid.depth;
    }
}

/* The unions are built here, since their layout is each language's own. */
uint64_t tag_dispatch(const uint32_t *words, size_t word_count, const uint8_t *picks, size_t n) {
    struct shape shapes[SHAPE_COUNT] = {{.tag = POINT}};
    for (size_t i = 0; i < SHAPE_COUNT && i < word_count; i++)
        shapes[i] = make_shape(i, words[i]);
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += extent(&shapes[picks[i]]);
    return sum;
}

/* tcc has no vector types, and a scalar loop here would pass for them. */
#ifndef __TINYC__
typedef float f32x4 __attribute__((vector_size(16), aligned(4), may_alias));

void vec_saxpy(float a, const float *x, const float *y, float *restrict out, size_t n) {
    f32x4 factor = {a, a, a, a};
    size_t i = 0;
    for (; i + 4 <= n; i += 4)
        *(f32x4 *)&out[i] = factor * *(const f32x4 *)&x[i] + *(const f32x4 *)&y[i];
    for (; i < n; i++)
        out[i] = a * x[i] + y[i];
}
#endif
