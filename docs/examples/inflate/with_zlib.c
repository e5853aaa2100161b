#include <stdint.h>
#include <stdlib.h>
#include <zlib.h>

/* Compresses 64 KB of a lopsided alphabet. The rest of the array stays zero. */
void make_stream(uint8_t *stream, size_t len, uint64_t (*next)(void)) {
    static uint8_t text[65536];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = "eeeetttaaoin shr"[next() >> 60];
    uLongf room = len;
    if (compress(stream, &room, text, sizeof text) != Z_OK)
        abort();
}

z_stream *open_stream(void) {
    z_stream *state = calloc(1, sizeof *state);
    if (!state || inflateInit(state) != Z_OK)
        abort();
    return state;
}

void rewind_stream(z_stream *state) { inflateReset(state); }

void close_stream(z_stream *state) {
    inflateEnd(state);
    free(state);
}

int64_t inflate_text(z_stream *state, uint8_t *stream, size_t n, uint8_t *text, size_t room) {
    state->next_in = stream, state->avail_in = n;
    state->next_out = text, state->avail_out = room;
    return inflate(state, Z_FINISH) == Z_STREAM_END ? (int64_t)state->total_out : -1;
}
