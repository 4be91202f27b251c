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
    struct sites sites;
    struct gpu_events gpu;
    struct counter_events counters;
    struct half_ranges halves;
    struct pool series; /* what pairs the halves */
    struct buffer key;
    struct batch batch;
    uint64_t batches;
    struct span span;       /* of all events that were kept; backwards if none was */
    uint32_t host_pid;      /* of the first operator or call, or NO_ID */
    enum producer producer; /* of several signs, the last in the enum counts */
};

void intake_begin(struct intake *intake, struct draft *draft);
void intake_event(struct intake *intake, const struct fields *event);
/* Counts all times from the start of `span`, which must be shorter than LIMIT_TIME_NS. */
void intake_finish(struct intake *intake);
void intake_free(struct intake *intake);
