// The loop is not unswitched on its invariant flag.
#include <stdbool.h>

void src(float *x, int n, float k, bool scale) {
    for (int i = 0; i < n; i++)
        x[i] = scale ? x[i] * k : x[i] + k;
}

void tgt(float *x, int n, float k, bool scale) {
    if (scale)
        for (int i = 0; i < n; i++)
            x[i] *= k;
    else
        for (int i = 0; i < n; i++)
            x[i] += k;
}
