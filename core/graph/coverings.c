#include "core/graph/coverings.h"

struct coverage covering_of_zones(const struct trace *trace, uint32_t track, const bool *chosen,
                                  struct span span) {
    const struct track *thread = &trace->tracks.items[track];
    struct spans spans = {0};
    for (uint32_t id = thread->first_lane; id < thread->first_lane + thread->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (!lane_names_zones(lane) || !lane_is_measured(lane)) continue;
        for (size_t i = search_at_least(lane->end_ns, 0, lane->count, span.start_ns + 1);
             i < lane->count && lane->start_ns[i] < span.end_ns; i++)
            if (chosen[lane->name[i]]) ARRAY_PUSH(spans, lane_span(lane, i));
    }
    return coverage_of_spans(spans);
}

struct coverage covering_of_stacks(const struct samples *samples, const bool *chosen, struct span span) {
    const int64_t *times_ns = samples->time_ns;
    const size_t first = search_at_least(times_ns, 0, samples->count, span.start_ns),
                 end = MIN(search_at_least(times_ns, 0, samples->count, span.end_ns) + 1, samples->count);
    struct spans spans = {0};
    for (size_t i = first - (first > 0); i < end; i++) {
        if (samples->items[i].stack == NO_ID || !chosen[samples->items[i].stack]) continue;
        ARRAY_PUSH(spans,
                   (struct span){i ? times_ns[i] - (times_ns[i] - times_ns[i - 1] + 1) / 2 : times_ns[i],
                                 i + 1 < samples->count ? times_ns[i] + (times_ns[i + 1] - times_ns[i]) / 2
                                                        : times_ns[i]});
    }
    return coverage_of_spans(spans);
}
