/* One pass of best-of-21 over the rows named: a warm-up, then the least of 7 repetitions of about
 * 2.5 ms. Prints each row and its nanoseconds a call. */
#include <stdio.h>
#include <time.h>

#include "fixture.h"

enum { REPETITIONS = 7 };
static const double REPETITION_NS = 2.5e6;

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **rows) {
    for (int row = 1; row < count; row++) {
        struct fixture *fixture = fixture_open(rows[row]);
        /* The warm-up also finds how many calls make a repetition. */
        long calls = 0;
        for (double start = now_ns(); now_ns() - start < REPETITION_NS; calls++)
            fixture_call(fixture);
        double best = 1e300;
        for (int repetition = 0; repetition < REPETITIONS; repetition++) {
            double start = now_ns();
            for (long call = 0; call < calls; call++)
                fixture_call(fixture);
            double each = (now_ns() - start) / calls;
            best = each < best ? each : best;
        }
        printf("%s %f\n", rows[row], best);
    }
}
