// Everyday uses of the standard library.
#include <algorithm>
#include <charconv>
#include <list>
#include <map>
#include <queue>
#include <sstream>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "../../kernel.h"

// Counts visits by page, and starts again after each report.
extern "C" uint64_t visit_counts(const uint32_t *pages, size_t n) {
    using Ordered = std::map<uint32_t, uint32_t>;
    using Hashed = std::unordered_map<uint32_t, uint32_t>;
    static std::conditional_t<NEW, Hashed, Ordered> counts;
    static uint32_t calls;
    calls++;
    for (size_t i = 0; i < n; i++) counts[mix(pages[i] + calls) % 8192]++;
    if (calls % 1000 == 0) counts.clear();
    return hash_words(pages, n);
}

namespace {

constexpr size_t CAPACITY = 4000;

// Evicts the least recently used entry at each insertion.
class ListCache {
    std::list<uint64_t> order;
    std::unordered_map<uint64_t, std::list<uint64_t>::iterator> places;

public:
    void add(uint64_t key) {
        places[key] = order.insert(order.end(), key);
        if (order.size() > CAPACITY) {
            places.erase(order.front());
            order.pop_front();
        }
    }
};

// Evicts the older half of its entries whenever it is full.
class SweptCache {
    std::unordered_map<uint64_t, uint64_t> added_at;
    uint64_t now = 0;

public:
    void add(uint64_t key) {
        added_at[key] = ++now;
        if (added_at.size() < 2 * CAPACITY) return;
        std::erase_if(added_at, [&](const auto &entry) { return entry.second + CAPACITY <= now; });
    }
};

}  // namespace

extern "C" uint64_t evicting_cache(const uint32_t *request, size_t n) {
    static std::conditional_t<NEW, SweptCache, ListCache> cache;
    static uint64_t calls;
    cache.add(mix(++calls));
    return hash_words(request, n);
}

// A batch of deadlines is handed on in order every 500 calls. The old build keeps a heap, and the
// new one sorts at the end.
extern "C" uint64_t deadline_queue(const uint32_t *deadlines, size_t n) {
    static std::priority_queue<uint32_t> heap;
    static std::vector<uint32_t> batch;
    static uint32_t calls;
    calls++;
    for (size_t i = 0; i < n; i++) {
        uint32_t deadline = mix(deadlines[i] + calls);
        NEW ? batch.push_back(deadline) : heap.push(deadline);
    }
    if (calls % 500 == 0) {
        if (NEW) std::sort(batch.rbegin(), batch.rend());
        for (; !heap.empty(); heap.pop()) batch.push_back(heap.top());
        keep(batch.data());
        batch.clear();
    }
    return hash_words(deadlines, n);
}

// The old build formats with a stream, and the new one with to_chars.
extern "C" uint64_t format_numbers(const uint32_t *numbers, size_t n) {
    std::string line;
    if (NEW) {
        for (size_t i = 0; i < n; i++) {
            char digits[10];
            line.append(digits, std::to_chars(digits, std::end(digits), numbers[i]).ptr) += ',';
        }
    } else {
        std::ostringstream stream;
        for (size_t i = 0; i < n; i++) stream << numbers[i] << ',';
        line = stream.str();
    }
    return std::hash<std::string>{}(line);
}
