/* Packets wait for an acknowledgement, which comes every 48 calls. The old build allocates each
   packet, and the new one recycles buffers of the largest size. */
#include <stdlib.h>
#include <string.h>

#include "../../kernel.h"

enum { LARGEST = 1400, SMALLEST = 40, CALLS_PER_ACK = 48, IN_FLIGHT = 200 };

typedef struct Packet {
    struct Packet *next;
    size_t size;
    uint8_t payload[];
} Packet;

static Packet *oldest, *newest, *spare;
static size_t queued;

static Packet *acquire(size_t size) {
    Packet *packet = spare;
    if (packet)
        spare = packet->next;
    else
        packet = malloc(sizeof *packet + (NEW ? LARGEST : size));
    if (!packet) abort();
    packet->next = NULL;
    packet->size = size;
    return packet;
}

static void acknowledge(void) {
    for (; queued > IN_FLIGHT; queued--) {
        Packet *packet = oldest;
        oldest = packet->next;
        if (NEW) {
            packet->next = spare;
            spare = packet;
        } else {
            free(packet);
        }
    }
}

uint64_t packet_queue(const uint8_t *message, size_t n) {
    static uint64_t calls, sequence;
    size_t sent = 0;
    while (sent < n) {
        size_t size = SMALLEST + mix(++sequence) % (LARGEST - SMALLEST);
        Packet *packet = acquire(size < n - sent ? size : n - sent);
        memcpy(packet->payload, message + sent, packet->size);
        keep(packet);
        *(newest ? &newest->next : &oldest) = packet;
        newest = packet;
        queued++;
        sent += packet->size;
    }
    if (++calls % CALLS_PER_ACK == 0) acknowledge();
    return sent;
}
