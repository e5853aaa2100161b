/* Kernels for which a few inputs cost far more than the rest.
 *
 * The generators count their calls, so the share of costly inputs is the same under every seed. */
#include <stdio.h>
#include <string.h>

#include "../../kernel.h"

/* One text in 16 is full of control characters. */
void make_texts(uint8_t *text, size_t n, uint64_t (*next)(void)) {
    static unsigned made;
    int is_binary = ++made % 16 == 0;
    for (size_t i = 0; i < n; i++) text[i] = (is_binary ? 1 : 'a') + (next() >> 32) % 26;
}

/* The new build writes its escapes with snprintf. */
uint64_t json_escape(const uint8_t *text, size_t n) {
    char escaped[6 * 16384 + 1], *end = escaped;
    for (size_t i = 0; i < n; i++) {
        if (text[i] >= ' ') {
            *end++ = text[i];
        } else if (NEW) {
            end += snprintf(end, 7, "\\u%04x", text[i]);
        } else {
            memcpy(end, "\\u00", 4);
            end[4] = '0' + text[i] / 16;
            end[5] = "0123456789abcdef"[text[i] % 16];
            end += 6;
        }
    }
    keep(escaped);
    return (uint64_t)(end - escaped) << 8 | (uint8_t)end[-1];
}

/* Timestamps that are in order, but for one list in 64, which is reversed. */
void make_timestamps(uint32_t *times, size_t n, uint64_t (*next)(void)) {
    static unsigned made;
    int is_reversed = ++made % 64 == 0;
    for (size_t i = 0; i < n; i++) times[is_reversed ? n - 1 - i : i] = 16 * i + (next() >> 60);
}

/* An insertion sort. The new build first turns a descending list round. */
uint64_t sort_timestamps(const uint32_t *times, size_t n) {
    uint32_t sorted[512];
    int turn = NEW && times[0] > times[n - 1];
    for (size_t i = 0; i < n; i++) {
        uint32_t time = times[turn ? n - 1 - i : i];
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > time; at--) sorted[at] = sorted[at - 1];
        sorted[at] = time;
    }
    return hash_words(sorted, n);
}
