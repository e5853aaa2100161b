/* Records the native stack at each SIGPROF. Python's own handler runs only once compiled code has
   returned, which is too late to see whose code it was. */

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>

enum { KEPT = 256, DEPTH = 128 };

struct stack {
    int depth, is_main_thread;
    void *addresses[DEPTH];
};

/* The latest stacks, in a ring, and how many there have been. */
struct stack stacks[KEPT];
unsigned taken;
/* Signals are ignored while this is 0. */
volatile int is_wanted;

static struct sigaction pythons;
static pthread_t main_thread;

static void on_signal(int number) {
    if (!is_wanted) return;
    int error = errno;
    struct stack *stack = &stacks[__sync_fetch_and_add(&taken, 1) % KEPT];
    stack->depth = backtrace(stack->addresses, DEPTH);
    stack->is_main_thread = pthread_equal(pthread_self(), main_thread);
    pythons.sa_handler(number);
    errno = error;
}

/* Puts this handler in front of Python's, which must be set already. */
int install(void) {
    /* The first call loads the unwinder, which a signal handler must not do. */
    backtrace(stacks[0].addresses, DEPTH);
    main_thread = pthread_self();
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    return sigaction(SIGPROF, &action, &pythons);
}
