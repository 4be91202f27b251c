#include "core/analysis/zones/zone_calls.h"

#include "core/analysis/zones/zone_ranges.h"
#include "core/analysis/zones/zone_stats.h"

/* Adds the calls that start within the span, by name. */
static void tally_span(struct tallies *tally, const struct trace *trace, const struct track *track,
                       struct span span) {
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (!kind_is(lane->kind, KIND_API_CALL)) continue;
        for (size_t i = search_at_least(lane->start_ns, 0, lane->count, span.start_ns);
             i < lane->count && lane->start_ns[i] < span.end_ns; i++)
            tallies_add_event(tally, lane->name[i], trace, (struct range_ref){id, i});
    }
}

/* Whether the range lies within another of its zone, which has counted its contents already. */
static bool is_recursive(const struct zone_walk *walk) {
    if (!(walk->lane->depth && kind_is(walk->lane->kind, KIND_NESTS))) return false;
    for (struct range_ref at = trace_parent(walk->trace, walk->range); at.lane != NO_ID;
         at = trace_parent(walk->trace, at))
        if (trace_name_of(walk->trace, at) == walk->zone) return true;
    return false;
}

struct tallies calls_of_zone(const struct run *run, uint32_t zone) {
    struct tallies tally = {0};
    for (struct zone_walk walk = run_walk_zone(run, zone); run_calls(run)->count && zone_walk_next(&walk);)
        if (!is_recursive(&walk))
            tally_span(&tally, run->trace, trace_track_of(run->trace, walk.lane),
                       lane_span(walk.lane, walk.range.index));
    return tallies_sort(&tally);
}

struct tallies calls_of_track(const struct run *run, uint32_t track) {
    struct tallies tally = {0};
    for (size_t i = 0; i < scope_count(run_scope(run)); i++)
        tally_span(&tally, run->trace, &run->trace->tracks.items[track], scope_span(run_scope(run), i));
    return tallies_sort(&tally);
}

uint32_t calls_stack_of(const struct trace *trace, struct range_ref call) {
    static const enum stack_source sources[] = {STACKS_CUDA, STACKS_PYTHON};
    const struct lane *lane = trace_lane(trace, call.lane);
    const struct span span = lane_span(lane, call.index);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const struct samples *samples = &trace_track_of(trace, lane)->samples[sources[i]];
        const size_t at = search_at_least(samples->time_ns, 0, samples->count, span.start_ns);
        if (at < samples->count && samples->time_ns[at] < span.end_ns && samples->items[at].stack != NO_ID)
            return samples->items[at].stack;
    }
    return lane->kind == LANE_OS && lane->row ? lane->row[call.index] : NO_ID;
}

static uint32_t origin_of(const struct run *run, struct range_ref call, enum call_origin origin) {
    const struct lane *lane = trace_lane(run->trace, call.lane);
    if (origin == ORIGIN_THREAD) return lane->track;
    if (origin == ORIGIN_STACK) return calls_stack_of(run->trace, call);
    return trace_name_of(
        run->trace, trace_innermost_at(run->trace, lane->track, lane->start_ns[call.index], run_hidden(run)));
}

struct tallies calls_by_origin(const struct run *run, const struct tally *call, enum call_origin origin) {
    struct tallies tally = {0};
    for (uint32_t id = 0; id < run->trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(run->trace, id);
        if (lane->kind != call->kind || !run_scope(run)->tracks[lane->track]) continue;
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane); scope_walk_next(&walk);) {
            for (size_t i = lane_find_name(lane, walk.from, walk.to, call->id); i < walk.to;
                 i = lane_find_name(lane, i + 1, walk.to, call->id)) {
                const uint32_t from = origin_of(run, (struct range_ref){id, i}, origin);
                if (from != NO_ID || origin == ORIGIN_ZONE)
                    tallies_add_event(&tally, from, run->trace, (struct range_ref){id, i});
            }
        }
    }
    return tallies_sort(&tally);
}

const struct tally *calls_find(const struct run *run, enum lane_kind kind, uint32_t name) {
    const struct tallies *calls = run_calls(run);
    for (size_t i = 0; i < calls->count; i++)
        if (calls->items[i].kind == kind && calls->items[i].id == name) return &calls->items[i];
    return NULL;
}

struct ledger zone_waits(const struct run *run, uint32_t zone) {
    struct ledger ledger = run_ledger(run, true);
    for (struct zone_walk walk = run_walk_zone(run, zone);
         ledger.states->shows_any_wait && zone_walk_next(&walk);)
        if (ledger.states->tracks[walk.lane->track].count && !is_recursive(&walk))
            ledger_add(&ledger, walk.lane->track, lane_span(walk.lane, walk.range.index));
    ledger_sort(&ledger);
    return ledger;
}
