/* A preloaded library that answers for hardware events as perf_event_open(2) describes. Software
   events go to the real kernel. Cache misses get a counter for half of the time.

   With OFFLINE_PMU defined the CPU is hybrid: that PMU cannot be opened, and ONLINE_PMU counts. */
#include "pmu.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { FILES = 1024, SWITCH_CYCLES = 90000, SWITCH_INSTRUCTIONS = 40000 };

static struct counter {
    int is_open, is_enabled, event;
    pid_t thread;
    uint64_t count, time, count_before, time_before;
} counters[FILES];

static struct counter *counter_of(int file) {
    return file >= 0 && file < FILES && counters[file].is_open ? &counters[file] : 0;
}

static long fail(int error) {
    errno = error;
    return -1;
}

static long open_counter(const struct perf_event_attr *event, pid_t thread) {
    /* This is what perf_event_paranoid=2 asks of an ordinary user. */
    if (!event->exclude_kernel) return fail(EACCES);
    if (!event->disabled || (uint32_t)event->config >= EVENTS) return fail(EINVAL);
    if (event->read_format != (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING))
        return fail(EINVAL);
#ifdef OFFLINE_PMU
    if (event->config >> 32 == OFFLINE_PMU) return fail(ENOMEM);
    if (event->config >> 32 != ONLINE_PMU) return fail(ENOENT);
#else
    if (event->config >> 32) return fail(ENOENT);
#endif
    int file = open("/dev/null", O_RDONLY);
    counters[file] = (struct counter){.is_open = 1, .event = (uint32_t)event->config, .thread = thread ?: gettid()};
    return file;
}

long syscall(long number, ...) {
    long words[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++) words[i] = va_arg(list, long);
    va_end(list);
    const struct perf_event_attr *event = (void *)words[0];
    if (number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE) return open_counter(event, words[1]);
    return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int ioctl(int file, unsigned long request, ...) {
    va_list list;
    va_start(list, request);
    void *argument = va_arg(list, void *);
    va_end(list);
    struct counter *counter = counter_of(file);
    if (!counter) return REAL(ioctl)(file, request, argument);
    volatile uint64_t *now = tallies(counter->thread);
    if (request == PERF_EVENT_IOC_ID) {
        *(uint64_t *)argument = file;
    } else if (request == PERF_EVENT_IOC_ENABLE) {
        counter->count_before = now[counter->event];
        counter->time_before = now[PERF_COUNT_HW_CPU_CYCLES];
        counter->is_enabled = 1;
        /* The way back from the call is counted, by this counter and by those already enabled. */
        retire(counter->thread, SWITCH_CYCLES, SWITCH_INSTRUCTIONS);
    } else if (request != PERF_EVENT_IOC_DISABLE) {
        return fail(ENOTTY);
    } else if (counter->is_enabled) {
        counter->count += now[counter->event] - counter->count_before;
        counter->time += now[PERF_COUNT_HW_CPU_CYCLES] - counter->time_before;
        counter->is_enabled = 0;
    }
    return 0;
}

ssize_t read(int file, void *buffer, size_t size) {
    struct counter *counter = counter_of(file);
    if (!counter) return REAL(read)(file, buffer, size);
    int turns = counter->event == PERF_COUNT_HW_CACHE_MISSES ? 2 : 1;
    uint64_t reading[] = {counter->count / turns, counter->time, counter->time / turns};
    if (size < sizeof reading) return fail(ENOSPC);
    memcpy(buffer, reading, sizeof reading);
    return sizeof reading;
}

int close(int file) {
    if (counter_of(file)) counters[file].is_open = 0;
    return REAL(close)(file);
}
