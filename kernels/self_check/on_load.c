/* What linking with -ffast-math does to every kernel in a library. */
#include <stdint.h>
#include <xmmintrin.h>

#ifdef WRONG
__attribute__((constructor)) static void flush_denormals(void) {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
}
#endif

int32_t float_mode_on_load(void) { return 0; }
