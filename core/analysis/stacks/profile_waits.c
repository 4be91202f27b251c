#include "core/analysis/stacks/profile_waits.h"

#include "core/base/sort.h"

/* The outermost calls: any in a further lane lie inside them, and would count twice. NO_ID if there are none.
 */
static uint32_t lane_of_calls(const struct trace *trace, const struct track *track) {
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++)
        if (trace_lane(trace, id)->kind == LANE_OS) return id;
    return NO_ID;
}

void profile_add_waits(struct profile *profile, uint32_t track, const struct scope *scope, bool is_hidden) {
    const struct trace *trace = profile->trace;
    const uint32_t id = lane_of_calls(trace, &trace->tracks.items[track]);
    if (id == NO_ID) return;
    const struct lane *lane = trace_lane(trace, id);
    size_t next = 0;
    for (size_t stretch = 0; stretch < scope_count(scope); stretch++) {
        const struct span bounds = scope_span(scope, stretch);
        for (next = search_at_least(lane->end_ns, next, lane->count, bounds.start_ns + 1);
             next < lane->count && lane->start_ns[next] < bounds.end_ns; next++) {
            const struct span span = lane_span(lane, next);
            if (is_hidden) {
                profile->idle_hidden++;
                continue;
            }
            ARRAY_PUSH(profile->samples,
                       (struct sample_ref){span.start_ns, track, (uint32_t)profile->waits.count});
            ARRAY_PUSH(profile->waits,
                       (struct profile_wait){.sample = {lane_call_chain(lane, next), NO_ID, SAMPLE_BLOCKED},
                                             .event = trace_event_of(trace, (struct range_ref){id, next}),
                                             .in_scope_ns = scope_length_ns(scope, span)});
        }
    }
}
