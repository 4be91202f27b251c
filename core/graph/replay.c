#include "core/graph/replay.h"

#include "core/base/sort.h"
#include <math.h>

/* Factors may be large, and may stack. */
static int64_t scaled_ns(int64_t ns, double factor) {
    const double most_ns = (double)LIMIT_TIME_NS;
    return factor == 1 ? ns : (int64_t)MIN((double)ns * factor + 0.5, most_ns);
}

int64_t replay_met_ns(const struct replay *replay, const struct dependency *dependency) {
    if (replay->dropped >> dependency->kind & 1) return INT64_MIN;
    if (dependency->from == NO_ID) return dependency->at_ns;
    const struct node *from = &replay->graph->nodes.items[dependency->from];
    const struct timing timing = replay->timings[dependency->from];
    const int64_t lag_ns = dependency->at_ns - from->end_ns, into_ns = dependency->at_ns - from->release_ns;
    if (lag_ns >= 0)
        return timing.end_ns + (dependency->kind == BY_STAGING
                                    ? scaled_ns(lag_ns, replay->factors[dependency->to].own)
                                    : lag_ns);
    return timing.release_ns +
           (into_ns > 0 ? scaled_ns(into_ns, replay->factors[dependency->from].own) : into_ns);
}

static void time_node(struct replay *replay, uint32_t id) {
    const struct graph *graph = replay->graph;
    const struct node *node = &graph->nodes.items[id];
    const struct node_factors factors = replay->factors[id];
    const int64_t ready_ns = replay_ready_ns(replay, id);
    int64_t met_ns = ready_ns;
    for (uint32_t i = node->first_dependency, end = graph_dependencies_end(graph, id); i < end; i++) {
        const int64_t one_ns = replay_met_ns(replay, &graph->dependencies.items[i]);
        met_ns = MAX(met_ns, one_ns);
    }
    const int64_t release_ns = ready_ns + scaled_ns(met_ns - ready_ns, factors.wait),
                  end_ns = release_ns + scaled_ns(span_length(node_own_span(node)), factors.own) +
                           factors.fixed_ns;
    replay->timings[id] = (struct timing){MIN(release_ns, 2 * LIMIT_TIME_NS), MIN(end_ns, 2 * LIMIT_TIME_NS)};
}

static uint32_t last_of(const struct replay *replay, const uint32_t *nodes, size_t count, uint32_t last) {
    for (size_t i = 0; i < count; i++)
        if (last == NO_ID || replay->timings[nodes[i]].end_ns > replay->timings[last].end_ns) last = nodes[i];
    return last;
}

uint32_t replay_last_node(const struct replay *replay, const struct stretch *stretch) {
    return last_of(replay, stretch->last_work.items, stretch->last_work.count,
                   stretch_lead(replay->graph, stretch)->end - 1);
}

uint32_t replay_last_backlog(const struct replay *replay, const struct stretch *stretch) {
    return last_of(replay, stretch->backlog.items, stretch->backlog.count, NO_ID);
}

/* A step is done when its work is, so a stretch lasts from the end of the work that was queued before it to
 * the end of its own. It cannot be shorter than the lead thread's own time. */
static int64_t replay_stretch_ns(const struct replay *replay, const struct stretch *stretch) {
    const struct strand *lead = stretch_lead(replay->graph, stretch);
    const uint32_t backlog = replay_last_backlog(replay, stretch);
    int64_t own_ns = 0;
    for (uint32_t id = lead->first; backlog != NO_ID && id < lead->end; id++)
        own_ns += replay->timings[id].end_ns - replay->timings[id].release_ns;
    const int64_t length_ns = replay->timings[replay_last_node(replay, stretch)].end_ns -
                              (backlog == NO_ID ? stretch->span.start_ns : replay->timings[backlog].end_ns);
    return MAX(length_ns, own_ns);
}

static double weighted_length_ns(struct replay *replay) {
    const struct graph *graph = replay->graph;
    double sum_ns = 0;
    for (size_t i = 0; i < graph->nodes.count; i++) time_node(replay, graph->order[i]);
    for (size_t i = 0; i < graph->stretches.count; i++)
        sum_ns +=
            graph->stretches.items[i].weight * (double)replay_stretch_ns(replay, &graph->stretches.items[i]);
    return sum_ns;
}

static int64_t on_scale_of_whole(const struct replay *replay, double ns) {
    return replay->recorded_ns > 0 ? scaled_ns(replay->graph->whole_ns, ns / replay->recorded_ns) : 0;
}

int64_t replay_run(struct replay *replay) {
    return on_scale_of_whole(replay, weighted_length_ns(replay));
}

struct replay replay_make(const struct graph *graph) {
    struct replay replay = {.graph = graph,
                            .factors = memory_alloc(graph->nodes.count, sizeof(struct node_factors)),
                            .timings = memory_alloc(graph->nodes.count, sizeof(struct timing))};
    for (size_t i = 0; i < graph->nodes.count; i++) replay.factors[i] = (struct node_factors){1, 1, 0};
    replay.recorded_ns = weighted_length_ns(&replay);
    return replay;
}

static const double LARGEST_FACTOR = 1e12;

static void scale_stacks(struct replay *replay, const struct change *change, double factor) {
    const size_t count = replay->graph->trace->stacks.levels.count;
    if (!replay->stack_factors) {
        replay->stack_factors = memory_alloc(count, sizeof *replay->stack_factors);
        for (size_t i = 0; i < count; i++) replay->stack_factors[i] = 1;
    }
    for (const uint32_t *stack = change->stacks.items; stack < ARRAY_END(change->stacks); stack++)
        replay->stack_factors[*stack] = (float)MIN(replay->stack_factors[*stack] * factor, LARGEST_FACTOR);
}

void replay_apply(struct replay *replay, const struct change *change, double factor) {
    if (change->stacks.count) scale_stacks(replay, change, factor);
    if (factor < 1) replay->dropped |= change->dropped;
    for (const struct edit *edit = change->edits.items; edit < ARRAY_END(change->edits); edit++) {
        struct node_factors *factors = &replay->factors[edit->node];
        const double own = 1 - (1 - factor) * edit->own, wait = 1 - (1 - factor) * edit->wait;
        *factors = (struct node_factors){
            (float)MIN(factors->own * own, LARGEST_FACTOR), (float)MIN(factors->wait * wait, LARGEST_FACTOR),
            scaled_ns(factors->fixed_ns, own) + scaled_ns(edit->fixed_ns, MAX(1 - factor, 0))};
    }
}

int64_t replay_try(struct replay *replay, const struct change *change) {
    const size_t count = change->edits.count;
    const unsigned dropped = replay->dropped;
    struct node_factors *saved = memory_alloc(count, sizeof *saved);
    for (size_t i = 0; i < count; i++) saved[i] = replay->factors[change->edits.items[i].node];
    replay_apply(replay, change, 0);
    const int64_t whole_ns = replay_run(replay);
    for (size_t i = 0; i < count; i++) replay->factors[change->edits.items[i].node] = saved[i];
    replay->dropped = dropped;
    free(saved);
    return whole_ns;
}

double replay_weight(const struct replay *replay, uint32_t node) {
    const struct graph *graph = replay->graph;
    size_t at = 0;
    SEARCH_FIRST(at, graph->stretches.count - 1,
                 stretch_lead(graph, &graph->stretches.items[at + 1])->first > node);
    return replay->recorded_ns > 0
               ? graph->stretches.items[at].weight * (double)graph->whole_ns / replay->recorded_ns
               : 0;
}

int64_t replay_size_ns(const struct replay *replay, const struct change *change) {
    double sum_ns = 0;
    for (const struct edit *edit = change->edits.items; edit < ARRAY_END(change->edits); edit++)
        sum_ns += replay_weight(replay, edit->node) * edit_size_ns(replay->graph, edit);
    return llround(CLAMP(sum_ns, 0, (double)LIMIT_TIME_NS));
}

void replay_free(struct replay *replay) {
    free(replay->factors);
    free(replay->stack_factors);
    free(replay->timings);
}
