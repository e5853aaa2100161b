// A conditional swap is left as a branch.
#include <utility>

void src(int &a, int &b) noexcept {
    if (b < a)
        std::swap(a, b);
}

void tgt(int &a, int &b) noexcept {
    int x = a, y = b;
    a = y < x ? y : x;
    b = y < x ? x : y;
}
