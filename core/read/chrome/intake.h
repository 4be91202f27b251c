/* Decides what each event of a Chrome trace is, and puts it into the draft. */
#pragma once

#include "core/read/chrome/counters.h"
#include "core/read/chrome/gpu_events.h"
#include "core/read/chrome/owners.h"
#include "core/read/chrome/pairs.h"
#include "core/read/chrome/producers.h"
#include "core/read/chrome/sites.h"

/* Times are the file's own until intake_finish(), since any event may be the earliest. */
struct intake {
    struct draft *draft;
    struct owners owners;
    struct sources sources;
    struct sites sites;
    struct gpu_events gpu;
    struct counter_events counters;
    struct half_ranges halves;
    struct pool series; /* what pairs the halves */
    struct buffer key;
    struct batch batch;
    uint64_t batches;
    struct span span;       /* of all events that were kept; backwards if none was */
    struct span timed_span; /* of those that do not begin at 0 */
    int64_t zero_end_ns;    /* the last end of those that do; -1 if there is none */
    bool drops_time_zero;
    enum producer producer; /* of several signs, the last in the enum counts */
};

void intake_begin(struct intake *intake, struct draft *draft, bool drops_time_zero);
void intake_event(struct intake *intake, const struct fields *event);
/* Whether some events have the time 0 because they were not timed, while the others are on a real clock. */
bool intake_has_false_zero(const struct intake *intake);
/* Counts all times from the start of `span`, which must be shorter than LIMIT_TIME_NS. */
void intake_finish(struct intake *intake);
void intake_free(struct intake *intake);
