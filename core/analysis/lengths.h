/* Many lengths of time side by side, in 4 bytes each while they are under 4.3 s, and their statistics. */
#pragma once

#include "core/base/base.h"

/* The two halves of each length. `high` starts zeroed, and the system gives it memory only where a long one
 * is written. It may be NULL in a slice that holds none. */
struct lengths {
    uint32_t *low, *high;
    size_t count;
};

struct length_figures {
    int64_t total_ns, min_ns, max_ns, median_ns;
    double stddev_ns;
};

struct lengths lengths_make(size_t count);
void lengths_free(struct lengths *lengths);

/* Each place is set once, and not to a negative length. Returns whether it is a long one. */
static inline bool lengths_set(struct lengths lengths, size_t index, int64_t length_ns) {
    lengths.low[index] = (uint32_t)length_ns;
    if (length_ns <= UINT32_MAX) return false;
    lengths.high[index] = (uint32_t)(length_ns >> 32);
    return true;
}

/* Borrows some of them. */
static inline struct lengths lengths_slice(struct lengths lengths, size_t from, size_t count, bool has_long) {
    return (struct lengths){lengths.low + from, has_long ? lengths.high + from : NULL, count};
}

/* Of at least one. O(n), in little more memory. */
struct length_figures lengths_describe(struct lengths lengths);
