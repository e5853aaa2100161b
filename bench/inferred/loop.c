/* The plain loop for a case. It prints the nanoseconds of one call.
 *
 * Usage: loop SETTLING_NS TIMED_NS SEED */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* An array that the function may write. Only the first `changed` bytes of a set need restoring. */
static struct written {
    char *array, *original;
    size_t sets, set_bytes, changed;
} written[8], *written_end = written;

/* Reads an array to a random cache line, so that no one distance between arrays is favoured. */
static char *load(const char *path, size_t bytes) {
    char *array = aligned_alloc(4096, (bytes / 4096 + 2) * 4096);
    FILE *file = fopen(path, "rb");
    if (!array || !file) abort();
    array += rand() % 64 * 64;
    if (fread(array, 1, bytes, file) != bytes) abort();
    fclose(file);
    return array;
}

static char *load_written(const char *path, size_t sets, size_t set_bytes) {
    if (written_end == written + sizeof written / sizeof *written) abort();
    char *array = load(path, sets * set_bytes);
    *written_end++ = (struct written){array, load(path, sets * set_bytes), sets, set_bytes, 0};
    return array;
}

/* This is written for each case. It defines prepare(), call(turn), TURNS, after which the inputs
 * repeat, and BATCH_BYTES, the most that is restored at once for several calls. */
#include "call.h"

static int64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static __attribute__((noinline)) int64_t time_calls(uint64_t turn, uint64_t end) {
    int64_t start = now_ns();
    while (turn < end) call(turn++);
    return now_ns() - start;
}

static void restore(uint64_t turn) {
    for (struct written *w = written; w < written_end; w++) {
        size_t offset = turn % w->sets * w->set_bytes;
        memcpy(w->array + offset, w->original + offset, w->changed);
    }
}

/* Finds what the calls change, and returns how many of them can run between two restorations. */
static uint64_t choose_batch(void) {
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        restore(turn);
        call(turn);
        for (struct written *w = written; w < written_end; w++) {
            size_t offset = turn % w->sets * w->set_bytes;
            for (size_t byte = w->changed; byte < w->set_bytes; byte++)
                if (w->array[offset + byte] != w->original[offset + byte])
                    w->changed = (byte / 64 + 1) * 64;
        }
    }
    uint64_t batch = 4096, bytes = 0;
    for (struct written *w = written; w < written_end; w++) {
        bytes += w->changed;
        if (w->changed && w->sets < batch) batch = w->sets;
    }
    while (batch > 1 && batch * bytes > BATCH_BYTES) batch /= 2;
    return batch;
}

/* Returns the mean time of a call, less the cost of reading the clock. */
static double run(uint64_t batch, int64_t least_ns) {
    uint64_t calls = 0;
    int64_t start = now_ns(), total = 0, clock = INT64_MAX;
    /* The clock's cost is its least mean over 100 readings, which no interrupt has stretched. */
    for (int attempt = 0; attempt < 20; attempt++) {
        int64_t sum = 0;
        for (int reading = 0; reading < 100; reading++) sum += time_calls(0, 0);
        if (sum < clock) clock = sum;
    }
    for (; calls % TURNS || now_ns() - start < least_ns || !calls; calls += batch) {
        if (written_end > written)
            for (uint64_t turn = calls; turn < calls + batch; turn++) restore(turn);
        total += time_calls(calls, calls + batch);
    }
    return (double)total / calls - clock / 100.0 / batch;
}

int main(int count, char **arguments) {
    if (count != 4) return 2;
    srand(1 + atoi(arguments[3]));
    prepare();
    uint64_t batch = choose_batch();
    run(batch, atoll(arguments[1]));
    printf("%f\n", run(batch, atoll(arguments[2])));
}
