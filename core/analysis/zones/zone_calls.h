/* Calls into an API, seen from both ends: those that a zone or a thread made, and who made those of one name.
 */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/waits/waiting.h"

/* By name, for the caller to free. A zone's include those of the zones inside it. */
struct tallies calls_of_zone(const struct run *run, uint32_t zone);
struct tallies calls_of_track(const struct run *run, uint32_t track);

enum call_origin { ORIGIN_ZONE, ORIGIN_THREAD, ORIGIN_STACK };

/* Those of one name, by where they came from. Calls with no stack are in no stack's share. */
struct tallies calls_by_origin(const struct run *run, const struct tally *call, enum call_origin origin);
/* NULL if there is none in scope. */
const struct tally *calls_find(const struct run *run, enum lane_kind kind, uint32_t name);
/* Where the program was during a call, in Python if that was sampled; or NO_ID. */
uint32_t calls_stack_of(const struct trace *trace, struct range_ref call);

/* The waits in a zone and in the zones inside it, largest first. */
struct ledger zone_waits(const struct run *run, uint32_t zone);
