/* Records the native stack at each SIGPROF. Python's own handler runs only once compiled code has
   returned, which is too late to see whose code it was. */

#define _GNU_SOURCE
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>

enum { KEPT = 256, DEPTH = 128 };

struct stack {
    int depth;
    pthread_t thread;
    void *addresses[DEPTH];
};

/* The latest stacks, in a ring, and how many there have been. */
struct stack stacks[KEPT];
unsigned taken;
/* Signals are ignored while this is 0. */
volatile char is_wanted;

static struct sigaction pythons;
static pthread_t main_thread;

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    if (!is_wanted || info->si_code == SI_TKILL) return;
    int error = errno;
    /* A race between two threads only loses a sample. */
    struct stack *stack = &stacks[taken++ % KEPT];
    stack->depth = backtrace(stack->addresses, DEPTH);
    stack->thread = pthread_self();
    pythons.sa_handler(number);
    /* Python runs its handler on the main thread, which may be waiting for this one. */
    if (!pthread_equal(stack->thread, main_thread)) pthread_kill(main_thread, number);
    errno = error;
}

/* Puts this handler in front of Python's, which must be set already. */
int install(void) {
    /* The first call loads the unwinder, which a signal handler must not do. */
    backtrace(stacks[0].addresses, DEPTH);
    main_thread = pthread_self();
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    return sigaction(SIGPROF, &action, &pythons);
}
