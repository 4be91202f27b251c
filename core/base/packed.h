/* Many integers in one string, as the Base64 VLQ of source maps has them. That is half the size of a JSON
 * array, far quicker to parse, and exact beyond 2^53. A digit holds five bits, the lowest first, and has 32
 * added if another follows. The sign is the number's lowest bit. "ACDgB" is 0, 1, -1, 16. */
#pragma once

#include "core/base/buffer.h"

/* Any number within 2^62 of zero. */
void packed_add(struct buffer *text, int64_t number);

/* Two numbers: the start, from `*last_end_ns`, and the length. Leaves its end in `*last_end_ns`. */
void packed_add_span(struct buffer *text, int64_t *last_end_ns, struct span span);

/* How many numbers a text holds. */
size_t packed_count(const char *text);

/* Set `at`. */
struct unpacker {
    const char *at;
    int64_t last_ns; /* the last moment taken */
    bool has_time;
    bool damaged;
};

/* The next number. If there is none, or it is not in [low, high], sets `damaged` and returns `low`. */
int64_t packed_take(struct unpacker *unpacker, int64_t low, int64_t high);

/* A moment, given from the last. It is not before that one, unless `may_go_back`. */
int64_t packed_take_time(struct unpacker *unpacker, bool may_go_back);
/* The same for the start of a span, which is not empty. */
struct span packed_take_span(struct unpacker *unpacker, bool may_go_back);

static inline bool packed_has_more(const struct unpacker *unpacker) {
    return !unpacker->damaged && *unpacker->at;
}
