// A particle system and a market, written with the standard containers.
#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <type_traits>
#include <vector>

#include "../../kernel.h"

namespace {

struct Particle {
    float x, y, dx, dy;
    int frames_left;

    void advance() {
        dy -= 0.01f;
        x += dx;
        y += dy;
        frames_left--;
    }
};

#if NEW
using Slot = Particle;
Slot make_slot(Particle particle) { return particle; }
Particle &particle_in(Slot &slot) { return slot; }
#else
using Slot = std::unique_ptr<Particle>;
Slot make_slot(Particle particle) { return std::make_unique<Particle>(particle); }
Particle &particle_in(Slot &slot) { return *slot; }
#endif

}  // namespace

// Advances one frame, with a burst every 15. The new build holds its particles by value.
extern "C" uint64_t fireworks(const uint32_t *seeds, size_t n) {
    static std::vector<Slot> particles;
    static uint64_t frame;
    if (frame++ % 15 == 0)
        for (size_t i = 0; i < 4000; i++) {
            uint64_t bits = mix(seeds[i % n] + frame * 4000 + i);
            float dx = (bits & 255) / 128.0f - 1, dy = (bits >> 8 & 255) / 128.0f;
            particles.push_back(make_slot({0, 0, dx, dy, int(20 + (bits >> 16) % 70)}));
        }
    for (Slot &slot : particles) particle_in(slot).advance();
    std::erase_if(particles, [](Slot &slot) { return particle_in(slot).frames_left == 0; });
    keep(particles.data());
    return hash_words(seeds, n);
}

namespace {

struct Order {
    uint64_t id;
    uint32_t quantity;
};

constexpr size_t PRICES = 512;
using Level = std::deque<Order>;
using Book = std::conditional_t<NEW, std::vector<Level>, std::map<size_t, Level>>;

Book empty_book() {
#if NEW
    return Book(PRICES);
#else
    return {};
#endif
}

void trade(Level &level, uint32_t wanted) {
    while (wanted > 0 && !level.empty()) {
        uint32_t filled = std::min(wanted, level.front().quantity);
        wanted -= filled;
        if ((level.front().quantity -= filled) == 0) level.pop_front();
    }
}

}  // namespace

// Orders rest at their price until they trade, or until the market closes after 12,000 calls.
// The old build keeps the prices in a map, and the new one in a vector.
extern "C" uint64_t order_book(const uint32_t *orders, size_t n) {
    static Book book = empty_book();
    static uint64_t calls;
    calls++;
    for (size_t i = 0; i < n; i++) {
        uint64_t bits = mix(orders[i] + (calls << 32));
        Level &level = book[bits % PRICES];
        uint32_t quantity = 1 + (bits >> 16) % 100;
        if ((bits >> 40) % 3 == 0)
            trade(level, quantity);
        else
            level.push_back({calls * n + i, quantity});
    }
    if (calls % 12000 == 0) book = empty_book();
    return hash_words(orders, n);
}
