#include <string.h>

#include "loops.c"

void run(void) { accumulate(); }
void refill(void) { init(); }
void copy_out(float *result) { memcpy(result, a, sizeof a); }
