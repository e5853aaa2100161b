/* The scripted processor's tallies, in a file that every process maps. Code "retires" events by
   adding to its thread's tallies, and pmu.c reads them as a PMU would. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 1024, EVENTS = 8 };

static inline volatile uint64_t *tallies(pid_t thread) {
    static uint64_t (*all)[EVENTS];
    if (!all)
        all = mmap(0, THREADS * sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED, open(TALLIES, O_RDWR), 0);
    return all[thread % THREADS];
}

static inline void retire(pid_t thread, uint64_t cycles, uint64_t instructions) {
    tallies(thread)[PERF_COUNT_HW_CPU_CYCLES] += cycles;
    tallies(thread)[PERF_COUNT_HW_INSTRUCTIONS] += instructions;
}
