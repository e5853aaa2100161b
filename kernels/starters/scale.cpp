#include <algorithm>
#include <cstddef>

extern "C" void scale(float a, const float *x, float *y, std::size_t n) {
    std::transform(x, x + n, y, [a](float value) { return a * value; });
}
