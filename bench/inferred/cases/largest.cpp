// The value of max_element is not reduced to a vectorised maximum.
#include <algorithm>

int src(const int *first, const int *last) {
    return first == last ? 0 : *std::max_element(first, last);
}

int tgt(const int *first, const int *last) {
    if (first == last)
        return 0;
    int best = *first;
    for (; first != last; ++first)
        best = std::max(best, *first);
    return best;
}
