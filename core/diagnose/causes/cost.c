#include "core/diagnose/causes/cost.h"

#include <math.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/causes/cause.h"

/* The zones are those that are open at so many moments, spread evenly over the cost. */
enum { MOMENTS = 256, DEPTHS_EXAMINED = 64 };
/* A zone with less of the cost than this is not named for it. */
static const double NAMED_SHARE = 0.2;
/* A zone that is open for more of the scope than the first, and has less than the second to itself, only
 * wraps others. */
static const double ALWAYS_OPEN_SHARE = 0.85, WRAPPER_SELF_SHARE = 0.5;

struct name_total {
    const char *name;
    double count, ns, longest_ns;
    uint32_t longest;
};

struct name_totals {
    ARRAY(struct name_total) names;
    struct map places;
};

static void add_name(struct name_totals *totals, const char *name, uint32_t node, double weight, double ns) {
    const uint32_t place = map_find_or_add(&totals->places, (uintptr_t)name, (uint32_t)totals->names.count);
    if (place == totals->names.count)
        ARRAY_PUSH(totals->names, (struct name_total){.name = name, .longest = node});
    struct name_total *total = &totals->names.items[place];
    total->count += weight;
    total->ns += ns;
    if (ns > total->longest_ns) total->longest = node;
    total->longest_ns = MAX(total->longest_ns, ns);
}

/* Frees the totals. */
static struct cost_part part_of(struct name_totals *totals) {
    struct cost_part part = {.longest = NO_ID};
    for (const struct name_total *total = totals->names.items; total < ARRAY_END(totals->names); total++) {
        part.count += total->count;
        part.ns += llround(total->ns);
        if (part.name && llround(total->ns) <= part.name_ns) continue;
        part.name = total->name;
        part.name_count = total->count;
        part.name_ns = llround(total->ns);
        part.longest = total->longest;
    }
    free(totals->names.items);
    map_free(&totals->places);
    return part;
}

/* Counts each zone that is open at a share of the way through a node, or as its work is launched. False if
 * none is. */
static bool count_zones(const struct run *run, const struct graph *graph, const struct node *node,
                        double share, uint32_t *counts, uint32_t *marks, uint32_t moment) {
    const struct trace *trace = run->trace;
    const struct cuda_call *call = node->call == NO_ID ? NULL : &trace->gpu.calls.items[node->call];
    if (node_is(node, NODE_ON_GPU) && !call) return false;
    const int64_t time_ns =
        call ? call->start_ns : node->start_ns + (int64_t)(share * (double)span_length(node_span(node)));
    struct range_ref range = trace_innermost_at(trace, call ? call->track : node->track, time_ns, NULL);
    if (range.lane == NO_ID) range = trace_innermost_at(trace, graph->lead, time_ns, NULL);
    bool is_inside = false;
    for (int depth = 0; range.lane != NO_ID && depth < DEPTHS_EXAMINED;
         depth++, range = trace_parent(trace, range)) {
        const uint32_t zone = trace_name_of(trace, range);
        counts[zone] += marks[zone] != moment;
        marks[zone] = moment;
        is_inside = true;
    }
    return is_inside;
}

static bool can_be_named(const struct run *run, uint32_t zone) {
    const struct stats *stats = &run_zones(run)[zone];
    return run_shows_zone(run, zone) && !zone_holds_frames(run, zone) &&
           (ratio(stats->total_ns, run_scope_ns(run)) <= ALWAYS_OPEN_SHARE ||
            ratio(stats->self_ns, run_scope_ns(run)) >= WRAPPER_SELF_SHARE);
}

static void choose_zone(struct cost *cost, const struct run *run, const uint32_t *counts) {
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        const double share = ratio(counts[zone], MOMENTS);
        if (share <= MAX(NAMED_SHARE, cost->unzoned_share) || !can_be_named(run, zone)) continue;
        const bool both_hold_half = 2 * cost->zone_share >= 1 && 2 * share >= 1;
        if (both_hold_half ? run_zones(run)[zone].total_ns >= run_zones(run)[cost->zone].total_ns
                           : share <= cost->zone_share)
            continue;
        cost->zone = zone;
        cost->zone_share = share;
    }
}

struct cost cost_of_change(const struct run *run, const struct replay *replay, const struct change *change) {
    const struct graph *graph = replay->graph;
    struct cost cost = {.ns = replay_size_ns(replay, change), .zone = NO_ID, .longest = NO_ID};
    struct name_totals totals[2] = {0};
    uint32_t *counts = memory_zeroed(run_zone_count(run), sizeof *counts),
             *marks = memory_zeroed(run_zone_count(run), sizeof *marks);
    double passed_ns = 0, longest_ns = 0;
    uint32_t moment = 0;
    for (const struct edit *edit = change->edits.items; edit < ARRAY_END(change->edits); edit++) {
        const struct node *node = &graph->nodes.items[edit->node];
        const double weight = replay_weight(replay, edit->node), ns = weight * edit_size_ns(graph, edit);
        if (ns <= 0) continue;
        if (node->name) add_name(&totals[node_is(node, NODE_ON_GPU)], node->name, edit->node, weight, ns);
        if (ns > longest_ns) cost.longest = edit->node;
        longest_ns = MAX(longest_ns, ns);
        for (; moment < MOMENTS && (moment + 0.5) / MOMENTS * (double)cost.ns < passed_ns + ns; moment++)
            if (!count_zones(run, graph, node, ((moment + 0.5) / MOMENTS * (double)cost.ns - passed_ns) / ns,
                             counts, marks, moment + 1))
                cost.unzoned_share += 1.0 / MOMENTS;
        passed_ns += ns;
    }
    cost.calls = part_of(&totals[0]);
    cost.work = part_of(&totals[1]);
    choose_zone(&cost, run, counts);
    free(counts);
    free(marks);
    return cost;
}

bool copies_through_host(const struct run *run, const struct cost *cost) {
    const struct node *node = cost->work.name ? &run_graph(run)->nodes.items[cost->work.longest] : NULL;
    return node && node_is(node, NODE_COPY) && node->call != NO_ID &&
           run->trace->gpu.calls.items[node->call].work_count == 2 && run_gpu(run)->devices.count > 1;
}
