/* Who ended some waits. Only a profiler that follows locks records that. But a wait ends just after the work
 * that it waited for; so look for something on another thread that ends there time after time, and would not
 * by chance. */
#pragma once

#include "core/analysis/waits/ledger.h"

/* The end of a zone's range, a thread going idle in some call, or its signalling a condition. */
struct waker {
    bool found, is_zone;
    bool is_recorded;  /* by an edge to each wait, which leaves nothing to guess */
    uint32_t name;     /* a zone or a symbol */
    int64_t window_ns; /* how long before a wait's end it may come */
    bool is_signal;
};

/* `waits` are of one place in one thread. */
struct waker waker_find(const struct trace *trace, const struct states *states, const struct pieces *waits);

struct waking {
    uint32_t track; /* NO_ID if this wait was not ended by the waker */
    int64_t time_ns;
    struct range_ref range;
};

struct waking waker_ending(const struct trace *trace, const struct states *states, struct waker waker,
                           struct piece_of_time wait);
