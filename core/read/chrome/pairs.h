/* Joins events that begin a range to those that end it. They can come in any order. */
#pragma once

#include "core/build/builder.h"

struct half_range {
    int64_t time_ns;
    uint64_t thread;    /* a track key */
    uint32_t series;    /* an end closes the latest open beginning of its series */
    uint32_t name, row; /* of a beginning; an end has NO_ID */
    enum lane_kind kind;
};

NAMED_ARRAY(half_ranges, struct half_range);

/* Calls `take` for each beginning, with its end, or with NULL if it has none. Returns how many ends had no
 * beginning. Reorders the halves. O(n). */
size_t pairs_join(struct half_ranges *halves,
                  void (*take)(void *context, const struct half_range *begin, const struct half_range *end),
                  void *context);
