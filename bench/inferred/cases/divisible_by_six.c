// Two remainder tests could be one.
#include <stdbool.h>

bool src(unsigned x) { return x % 2 == 0 && x % 3 == 0; }

bool tgt(unsigned x) { return x % 6 == 0; }
