// A store of a byte might change the vector, so its size is loaded in every iteration.
#include <cstdint>
#include <vector>

void src(std::vector<std::uint8_t> &v) {
    for (std::size_t i = 0; i < v.size(); ++i)
        ++v[i];
}

void tgt(std::vector<std::uint8_t> &v) {
    for (auto &byte : v)
        ++byte;
}
