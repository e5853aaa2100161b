/* Once in each period, the new build does a tenth of that period's work again. */
#include "../kernel.h"

/* Each step waits for the last, so its time does not depend on where the code lies. The chain runs
 * on from call to call, so that calls cannot overlap either. */
__attribute__((noinline)) static uint64_t work(const uint32_t *words, size_t n) {
    static uint64_t chain;
    uint64_t hash = chain;
    for (size_t i = 0; i < n; i++) hash = (hash ^ words[i]) * 0x100000001B3u;
    chain = hash;
    keep(&chain);
    return words[0];
}

#define PLANTED(period)                                              \
    uint64_t every_##period(const uint32_t *words, size_t n) {       \
        static unsigned calls;                                       \
        if (NEW && ++calls % period == 0)                            \
            for (int i = 0; i < period / 10; i++) work(words, n);    \
        return work(words, n);                                       \
    }

PLANTED(10)
PLANTED(100)
PLANTED(1000)
PLANTED(10000)
PLANTED(100000)
