#include "core/diagnose/compare/working_time.h"

#include <math.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/causes/sampled_work.h"

struct span working_span(const struct run *run) {
    struct span span = {INT64_MAX, INT64_MIN};
    for (size_t id = 0; id < run->trace->lanes.count; id++) {
        const struct lane *lane = &run->trace->lanes.items[id];
        if (!run_tracks(run)[lane->track] || !(lane_is_measured(lane) || lane->kind == LANE_GPU)) continue;
        const bool can_begin = lane_is_measured(lane) || !run->trace->range_count;
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane); scope_walk_next(&walk);)
            span = (struct span){can_begin ? MIN(span.start_ns, lane->start_ns[walk.from]) : span.start_ns,
                                 MAX(span.end_ns, lane->end_ns[walk.to - 1])};
    }
    return span.start_ns < span.end_ns ? span : (struct span){0};
}

static int64_t scope_ns(const struct run *run) {
    return scope_length_ns(run_scope(run), run->trace->events_span);
}

static void *find_span_of_work(const struct run *run, struct task *task) {
    (void)task;
    const size_t *samples = run->trace->stacks.sample_counts;
    int64_t length_ns = span_length(working_span(run));
    if (!run_has_gpu_work(run) && run->trace->range_count == run->trace->inferred.range_count &&
        (samples[STACKS_PYTHON] || samples[STACKS_NATIVE])) {
        struct sampled_work found = sampled_work_find(run);
        length_ns = scope_ns(run) -
                    (found.imports.count > 0
                         ? llround((double)pieces_length_ns(&found.imports.pieces) / found.imports.count)
                         : 0);
        span_set_free(&found.work);
        span_set_free(&found.imports);
    }
    return memory_copy(&length_ns, 1, sizeof length_ns);
}

const struct analysis span_of_work_ns_analysis = {.needs = NEEDS_ANY, .make = find_span_of_work};

/* A table of totals has no span; its largest zone stands in for one. */
static int64_t largest_total_ns(const struct run *run) {
    int64_t largest_ns = 0;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (!run_hidden(run)[zone]) largest_ns = MAX(largest_ns, run_zones(run)[zone].total_ns);
    return largest_ns;
}

static int64_t phase_length_ns(const struct run *run) {
    const struct span bounds = run->phase == PHASE_STARTUP    ? run_frames(run)->startup
                               : run->phase == PHASE_SHUTDOWN ? run_frames(run)->shutdown
                                                              : run->trace->events_span;
    return scope_length_ns(run_scope(run), bounds);
}

struct working_time working_time_of(const struct run *run, bool by_events) {
    if (!run_is_of_runtime(run)) return (struct working_time){.work_ns = phase_length_ns(run)};
    if (!by_events) return (struct working_time){.work_ns = largest_total_ns(run)};
    const int64_t work_ns = *run_span_of_work_ns(run);
    return (struct working_time){work_ns,
                                 run->limit.kind == LIMIT_NONE ? MAX(scope_ns(run) - work_ns, 0) : 0};
}
