/* Exports of seeded random ranges, and the list of what was put in them. */
#pragma once

#include "core/base/memory.h"

enum { RANDOM_ZONES = 7, RANDOM_THREADS = 3 };

struct plain_range {
    struct span span;
    int zone, thread;
    bool is_free; /* start/end, not push/pop */
};

NAMED_ARRAY(plain_ranges, struct plain_range);

/* "a", "b" and so on. */
const char *random_zone_name(int zone);
/* Ranges that nest, cross, touch and tie, in shuffled rows. No two on a thread are equal in both ends.
 * Returns the export's path; the caller frees the list. */
const char *random_trace_write(uint64_t seed, size_t count, struct plain_ranges *ranges);
