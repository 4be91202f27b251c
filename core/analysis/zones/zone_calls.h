/* Calls into an API, seen from both ends: those that a zone or a thread made, and who made those of one name.
 */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/waits/waiting.h"

/* Some calls that have one thing in common. */
struct call_share {
    uint32_t id; /* their name, zone, track or stack; NO_ID for calls outside any zone */
    enum lane_kind kind;
    int64_t count, total_ns;
    struct range_ref longest;
};

NAMED_ARRAY(call_shares, struct call_share); /* the most time first; the caller frees the array */

/* By name. A zone's include those of the zones inside it. */
struct call_shares calls_of_zone(const struct run *run, uint32_t zone);
struct call_shares calls_of_track(const struct run *run, uint32_t track);

enum call_origin { ORIGIN_ZONE, ORIGIN_THREAD, ORIGIN_STACK };

/* Those of one name, by where they came from. Calls with no stack are in no stack's share. */
struct call_shares calls_by_origin(const struct run *run, const struct api_call *call,
                                   enum call_origin origin);
/* NULL if there is none in scope. */
const struct api_call *calls_find(const struct run *run, enum lane_kind kind, uint32_t name);
/* Where the program was during a call, in Python if that was sampled; or NO_ID. */
uint32_t calls_stack_of(const struct trace *trace, struct range_ref call);

/* The waits in a zone and in the zones inside it, largest first. */
struct ledger zone_waits(const struct run *run, uint32_t zone);
