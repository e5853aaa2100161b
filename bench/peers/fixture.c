#include "fixture.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INTEGERS = 6, FLOATS = 2, LONGEST_PATH = 4096 };

typedef uint64_t (*kernel)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, double,
                           double);

struct fixture {
    kernel function;
    uint64_t integers[INTEGERS];
    double floats[FLOATS];
    /* The one argument, if any, that changes with the set or is restored before each call. */
    int moving;
    char *contents, *copy;
    size_t bytes, sets, stride, set;
};

static void *must(void *found, const char *what) {
    if (!found) {
        fprintf(stderr, "cannot get %s\n", what);
        exit(1);
    }
    return found;
}

static char *zeros(size_t bytes) {
    return memset(must(aligned_alloc(64, (bytes + 63) / 64 * 64), "memory"), 0, bytes);
}

static FILE *open_fixture(const char *name) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%s", (char *)must(getenv("PEER_FIXTURES"), "PEER_FIXTURES"), name);
    return must(fopen(path, "rb"), path);
}

static char *contents_of(size_t array, size_t bytes) {
    char name[32], *contents = zeros(bytes);
    snprintf(name, sizeof name, "array%zu", array);
    FILE *file = open_fixture(name);
    must(fread(contents, 1, bytes, file) == bytes ? contents : NULL, name);
    fclose(file);
    return contents;
}

/* A kernel's file has a line for each argument: its kind, its bits or array, bytes, sets, stride. */
struct fixture *fixture_open(const char *row) {
    const char *name = (char *)must(strchr(row, '/'), "BUILD/KERNEL") + 1;
    FILE *arguments = open_fixture(name);
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%.*s.so", getenv("PEER_FIXTURES"), (int)(name - row - 1), row);
    struct fixture *fixture = must(calloc(1, sizeof *fixture), "memory");
    fixture->function = (kernel)must(dlsym(must(dlopen(path, RTLD_NOW), path), name), name);

    char kind;
    size_t value, bytes, sets, stride;
    int integers = 0, floats = 0;
    while (fscanf(arguments, " %c %zu %zu %zu %zu", &kind, &value, &bytes, &sets, &stride) == 5) {
        must(integers + (kind != 'f') <= INTEGERS && floats + (kind == 'f') <= FLOATS ? fixture : NULL,
             "a register for every argument");
        if (kind == 'f') {
            memcpy(&fixture->floats[floats++], &value, sizeof value);
            continue;
        }
        if (kind != 'i')
            value = (size_t)(kind == 'w' ? zeros(bytes) : contents_of(value, (sets - 1) * stride + bytes));
        if (kind == 'm' || (kind == 'r' && sets > 1)) {
            must(fixture->contents ? NULL : fixture, "two moving arguments");
            fixture->moving = integers;
            fixture->contents = (char *)value;
            fixture->copy = kind == 'm' ? zeros(bytes) : NULL;
            fixture->bytes = bytes, fixture->sets = sets, fixture->stride = stride;
        }
        fixture->integers[integers++] = value;
    }
    fclose(arguments);
    return fixture;
}

uint64_t fixture_call(struct fixture *fixture) {
    uint64_t *words = fixture->integers;
    if (fixture->contents) {
        char *set = fixture->contents + fixture->set * fixture->stride;
        fixture->set = fixture->set + 1 == fixture->sets ? 0 : fixture->set + 1;
        words[fixture->moving] = (uint64_t)(fixture->copy ? memcpy(fixture->copy, set, fixture->bytes) : set);
    }
    return fixture->function(words[0], words[1], words[2], words[3], words[4], words[5],
                             fixture->floats[0], fixture->floats[1]);
}
