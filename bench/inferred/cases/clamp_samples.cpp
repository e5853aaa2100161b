// std::clamp returns a reference, which hides the minimum and the maximum.
#include <algorithm>
#include <cstddef>

void src(float *__restrict out, const float *__restrict in, std::size_t count, float lo, float hi) {
    for (std::size_t i = 0; i < count; ++i)
        out[i] = std::clamp(in[i], lo, hi);
}

void tgt(float *__restrict out, const float *__restrict in, std::size_t count, float lo, float hi) {
    for (std::size_t i = 0; i < count; ++i) {
        float x = in[i] < lo ? lo : in[i];
        out[i] = hi < x ? hi : x;
    }
}
