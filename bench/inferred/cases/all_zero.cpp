// A short search with an early exit could have no branches.
#include <algorithm>
#include <cstdint>

bool src(const std::uint32_t (&words)[8]) {
    return std::all_of(words, words + 8, [](std::uint32_t word) { return word == 0; });
}

bool tgt(const std::uint32_t (&words)[8]) {
    std::uint32_t any = 0;
    for (std::uint32_t word : words)
        any |= word;
    return any == 0;
}
