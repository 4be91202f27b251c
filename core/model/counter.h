/* A quantity of one device over time: a GPU metric, the memory in use, or page faults. It owns its name and
 * its samples, which take 12 bytes each. */
#pragma once

#include "core/base/memory.h"
#include "core/base/units.h"

enum counter_kind {
    COUNTER_SAMPLED, /* read at a steady rate */
    COUNTER_LEVEL,   /* each value holds until the next */
    COUNTER_EVENTS,  /* each value is how many happened at that moment */
};

struct counter {
    char *name;
    const char *unit; /* "%", "MHz", "bytes", "faults" or "" */
    enum counter_kind kind;
    uint32_t device;        /* its id, or NO_ID for the host's */
    int rank;               /* among those that are worth a lane, from 0; -1 for the rest */
    ARRAY(int64_t) time_ns; /* rising */
    ARRAY(float) values;
};

/* What a counter comes to over some stretches of time. Zeroed: nothing yet. */
struct counter_total {
    double sum, weight, max; /* a sample weighs 1, and a level its nanoseconds */
};

/* O(log samples + samples in the span). */
void counter_add_span(struct counter_total *total, const struct counter *counter, struct span span);
/* "79.9 %", "1.2 GB". */
struct figure counter_figure(const struct counter *counter, double value);
void counter_free(struct counter *counter);

static inline double counter_mean(const struct counter_total *total) {
    return total->weight > 0 ? total->sum / total->weight : 0;
}
