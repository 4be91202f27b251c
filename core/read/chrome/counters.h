/* Counter events, and PyTorch's allocations, as the trace's counters. */
#pragma once

#include "core/model/trace.h"
#include "core/read/chrome/fields.h"

struct reading_at {
    int64_t time_ns;
    double value;
};

struct counter_series {
    ARRAY(struct reading_at) readings;
    struct memory_pool pool; /* of the memory in use, in place of the readings */
    const char *unit;
    uint32_t device;
    bool of_changes; /* the file has no totals, so they are added up from 0 */
};

/* Readings wait here until they can be put in order. A zeroed set is empty. */
struct counter_events {
    struct pool names;
    ARRAY(struct counter_series) series; /* by name */
    struct buffer name;
};

/* These two return false for an event that holds no number, or that is past the limit of counters. */
bool counter_events_add(struct counter_events *counters, const struct fields *event, int64_t time_ns);
bool counter_events_add_memory(struct counter_events *counters, const struct fields *event, uint64_t thread,
                               int64_t time_ns);
/* Moves them to the trace, with their times counted from `origin_ns`. */
void counter_events_finish(struct counter_events *counters, struct trace *trace, int64_t origin_ns);
void counter_events_free(struct counter_events *counters);
