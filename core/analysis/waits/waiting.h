/* What the states come to within a run's scope: the loop's breakdown, each zone's waiting, and the calls. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/tally.h"
#include "core/analysis/waits/chain.h"

/* Of the lead thread, in all. Zeroed, with no track, if the run has no such thread. */
struct loop_breakdown {
    uint32_t track;
    struct breakdown breakdown;
    int64_t total_ns;
};

/* The part of a zone's self time in which its thread was not running. */
struct zone_waiting {
    int64_t ns;
    int64_t lead_ns; /* the part of that on the lead thread */
};

RUN_RESULT(struct loop_breakdown, breakdown, BREAKDOWN)
RUN_RESULT(struct zone_waiting, zone_waiting, ZONE_WAITING) /* by zone */
RUN_RESULT(struct tallies, calls, CALLS)                    /* into any API, on any thread, by symbol */
