/* What a rank's chief zones and kernels took in each step. */
#include "core/analysis/ranks/reduction.h"
#include "core/analysis/stats.h"

/* So many figures keep a rank small enough to store. A long run has fewer zones in it. */
enum { MOST_FIGURES = 60000, FEWEST_ZONES = 4, MOST_ZONES = 24, ZONES_A_KERNEL = 4 };
/* One in so many places goes by the longest call, so that a rare stall is there. */
enum { BY_LONGEST_ONE_IN = 3 };

NAMED_ARRAY(lane_list, const struct lane *);

struct costing {
    const struct reduction *reduction;
    enum cost_kind kind;
    const struct pool *names;
    struct lane_list lanes;
};

struct name_total {
    int64_t total_ns, longest_ns;
};

static struct span all_steps(const struct rank *rank) {
    return (struct span){rank->steps.items[0].start_ns,
                         ARRAY_LAST(rank->steps).start_ns + ARRAY_LAST(rank->steps).length_ns};
}

static size_t first_from(const struct lane *lane, int64_t time_ns) {
    return search_at_least(lane->start_ns, 0, lane->count, time_ns);
}

static bool counts(const struct costing *costing, uint32_t name) {
    const struct run *run = costing->reduction->run;
    return costing->kind == COST_KERNEL
               ? family_of(pool_text(costing->names, name)) != FAMILY_COMMUNICATION
               : !run_hidden(run)[name] &&
                     !(run_is_marker(run, name) && run->marker.source != MARKER_SEQUENCE) &&
                     !known_name_find(COLLECTIVE_RANGES, pool_text(costing->names, name));
}

static struct name_total *total_by_name(const struct costing *costing) {
    const struct span span = all_steps(costing->reduction->rank);
    struct name_total *totals = memory_zeroed(pool_count(costing->names), sizeof *totals);
    for (size_t at = 0; at < costing->lanes.count; at++) {
        const struct lane *lane = costing->lanes.items[at];
        for (size_t i = first_from(lane, span.start_ns), end = first_from(lane, span.end_ns); i < end; i++) {
            struct name_total *total = &totals[lane->name[i]];
            total->total_ns += span_length(lane_span(lane, i));
            total->longest_ns = MAX(total->longest_ns, span_length(lane_span(lane, i)));
        }
    }
    return totals;
}

/* Adds empty costs for the names with the most of either figure, and notes where they are. */
static void choose_names(const struct costing *costing, const struct name_total *totals, bool by_longest,
                         size_t most, int64_t **figures) {
    struct rank *rank = costing->reduction->rank;
    ARRAY(uint32_t) order = {0};
    for (uint32_t name = 0; name < pool_count(costing->names); name++)
        if (totals[name].total_ns && !figures[name]) ARRAY_PUSH(order, name);
    ARRAY_SORT(order, name, key_falling(by_longest ? totals[*name].longest_ns : totals[*name].total_ns));
    for (size_t i = 0; i < order.count && most; i++) {
        const uint32_t name = order.items[i];
        if (!counts(costing, name)) continue;
        figures[name] = memory_zeroed(rank->steps.count, sizeof(int64_t));
        ARRAY_PUSH(rank->costs,
                   (struct step_cost){costing->kind, memory_string(pool_text(costing->names, name)),
                                      figures[name], 0});
        most--;
    }
    free(order.items);
}

/* A range that outlasts its step, such as an epoch, is no part of one. */
static void add_lane(const struct costing *costing, const struct lane *lane, int64_t *const *figures) {
    const struct rank *rank = costing->reduction->rank;
    const struct coverage *waits = &costing->reduction->on_cpu;
    const bool is_net = costing->kind == COST_ZONE && scope_count(&waits->stretches);
    size_t step_cursor = 0, wait_cursor = 0;
    for (size_t i = 0; i < lane->count; i++) {
        if (!figures[lane->name[i]]) continue;
        const struct span span = lane_span(lane, i);
        const uint32_t step = rank_step_at(rank, &step_cursor, span.start_ns);
        if (step != NO_ID &&
            (costing->kind == COST_KERNEL || span_length(span) <= rank->steps.items[step].length_ns))
            figures[lane->name[i]][step] +=
                span_length(span) - (is_net ? coverage_ahead_ns(waits, &wait_cursor, span) : 0);
    }
}

static void add_costs(const struct costing *costing, size_t most) {
    if (!costing->lanes.count) return;
    struct name_total *totals = total_by_name(costing);
    int64_t **figures = memory_zeroed(pool_count(costing->names), sizeof *figures);
    choose_names(costing, totals, false, most - most / BY_LONGEST_ONE_IN, figures);
    choose_names(costing, totals, true, most / BY_LONGEST_ONE_IN, figures);
    for (size_t at = 0; at < costing->lanes.count; at++) add_lane(costing, costing->lanes.items[at], figures);
    free(figures);
    free(totals);
}

/* When the rank's streams did anything but communicate. */
static struct coverage cover_computing(const struct costing *kernels) {
    const struct trace *trace = kernels->reduction->run->trace;
    struct spans spans = {0};
    for (size_t at = 0; at < kernels->lanes.count; at++)
        for (size_t i = 0; i < kernels->lanes.items[at]->count; i++)
            if (busy_part_of(trace_operation_at(trace, kernels->lanes.items[at], i)) == BUSY_COMPUTE)
                ARRAY_PUSH(spans, lane_span(kernels->lanes.items[at], i));
    return coverage_of_spans(spans);
}

static void add_gpu(const struct costing *kernels) {
    struct rank *rank = kernels->reduction->rank;
    const struct scope *collectives = &kernels->reduction->on_gpu.stretches;
    struct coverage computing = cover_computing(kernels);
    int64_t *figures = memory_alloc(rank->steps.count, sizeof *figures);
    size_t cursor = 0;
    for (size_t i = 0; i < rank->steps.count; i++) {
        const struct step step = rank->steps.items[i];
        figures[i] = coverage_ahead_ns(&computing, &cursor,
                                       (struct span){step.start_ns, step.start_ns + step.length_ns});
    }
    ARRAY_PUSH(rank->costs, (struct step_cost){COST_GPU, memory_string("GPU compute"), figures, 0});
    if (scope_count(collectives)) rank->exposed_ns = 0;
    for (size_t i = 0; i < scope_count(collectives); i++) {
        const struct span span = span_clip(scope_span(collectives, i), all_steps(rank));
        rank->exposed_ns += span_length(span) - coverage_ns(&computing, span);
    }
    coverage_free(&computing);
}

void reduction_add_costs(const struct reduction *reduction) {
    const struct trace *trace = reduction->run->trace;
    struct rank *rank = reduction->rank;
    if (!rank->steps.count) return;
    struct costing zones = {reduction, COST_ZONE, &trace->zones, {0}},
                   kernels = {reduction, COST_KERNEL, &trace->symbols, {0}};
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        if (lane->track == reduction->track && lane_is_measured(lane)) ARRAY_PUSH(zones.lanes, lane);
        if (lane->kind == LANE_GPU && reduction_has_track(reduction, trace_track_of(trace, lane)))
            ARRAY_PUSH(kernels.lanes, lane);
    }
    const size_t most = CLAMP(MOST_FIGURES / rank->steps.count, (size_t)FEWEST_ZONES, (size_t)MOST_ZONES);
    add_costs(&zones, most);
    rank->has_all_zones = rank->costs.count < most;
    add_costs(&kernels, most / ZONES_A_KERNEL);
    if (kernels.lanes.count) add_gpu(&kernels);
    for (size_t at = 0; at < rank->costs.count; at++)
        for (size_t i = 0; i < rank->steps.count; i++)
            rank->costs.items[at].us[i] = mean_of(rank->costs.items[at].us[i], NS_PER_US);
    rank_average_costs(rank);
    free(zones.lanes.items);
    free(kernels.lanes.items);
}
