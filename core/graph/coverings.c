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

struct coverage covering_of_stacks(const struct trace *trace, uint32_t track, enum stack_source source,
                                   const bool *chosen, struct span span) {
    enum { SAMPLES_AROUND = 8 };
    const struct stacks *stacks = &trace->stacks;
    const struct samples *samples = &trace->tracks.items[track].samples[source];
    const bool has_callers = stacks->leaf_only_samples < stacks->sample_counts[STACKS_NATIVE];
    const int64_t *times_ns = samples->time_ns;
    const size_t first = search_at_least(times_ns, 0, samples->count, span.start_ns),
                 end = MIN(search_at_least(times_ns, 0, samples->count, span.end_ns) + SAMPLES_AROUND,
                           samples->count);
    struct spans spans = {0};
    bool was_chosen = false;
    for (size_t i = first - MIN(first, (size_t)SAMPLES_AROUND), last = SIZE_MAX; i < end; i++) {
        const uint32_t stack = samples->items[i].stack;
        if (has_callers && stacks_is_leaf_only(stacks, source, stack)) continue;
        const int64_t edge_ns =
            last == SIZE_MAX ? times_ns[i] : times_ns[last] + (times_ns[i] - times_ns[last]) / 2;
        if (was_chosen) ARRAY_LAST(spans).end_ns = edge_ns;
        was_chosen = stack != NO_ID && chosen[stack];
        if (was_chosen) ARRAY_PUSH(spans, (struct span){edge_ns, times_ns[i]});
        last = i;
    }
    return coverage_of_spans(spans);
}
