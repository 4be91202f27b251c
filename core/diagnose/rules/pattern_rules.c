/* Rules about when the loop is slower than it usually is. Each pattern makes one finding. */
#include <math.h>

#include "core/diagnose/rules.h"

/* The machine makes a slow frame now and then. A lone one is seen only from this many times the usual length.
 */
static const double LONE_HITCH_FACTOR = 3;
/* Frames that are this much longer are seen as a stutter if they recur. */
static const double STUTTER_SHARE = 0.5;
/* Nobody sees a shorter delay, so it matters only by what it costs. */
#define LEAST_STUTTER_NS NS_PER_MS
enum { RECURRING = 3 };

static const char *code_of(const struct run *run, const struct pattern *pattern) {
    if (pattern->kind != SHAPE_SPIKES) return pattern->kind == SHAPE_DRIFT ? "drift" : "step-change";
    if (pattern->hitch_count)
        return frame_stats_is_uneven(run_frame_stats(run)) ? "uneven-frames" : "hitches";
    return pattern->rhythm.period ? "periodic-frames" : "two-kinds";
}

static bool may_be_machine(const struct pattern *pattern) {
    return !pattern->rhythm.period && (pattern->cause.place.state == STATE_PREEMPTED ||
                                       (pattern->is_spread && pattern->around == NO_ID));
}

/* What the machine may have caused must cost as much as a leading problem, or recur as hitches. */
static enum weighing weighing_of(const struct run *run, const struct pattern *pattern) {
    const struct length_stats *lengths = &run_frame_stats(run)->lengths;
    const double extra = ratio(pattern->extra_ns, lengths->p50_ns),
                 share = ratio(pattern->cost_ns, lengths->mean_ns);
    if (cause_is_evaluation(run, &pattern->cause)) return AS_ASIDE;
    if (!pattern->is_clear) return frame_stats_is_uneven(run_frame_stats(run)) ? AS_NOTE : AS_ASIDE;
    if (pattern->is_falling) return share >= LEADING_SHARE ? AS_NOTE : AS_ASIDE;
    if (pattern->kind != SHAPE_SPIKES)
        return !may_be_machine(pattern) || share >= LEADING_SHARE ? IF_COSTLY : AS_ASIDE;
    if (may_be_machine(pattern))
        return share >= LEADING_SHARE || (pattern->hitch_count >= RECURRING && 2 * share >= PROBLEM_SHARE)
                   ? AS_RECURRING
                   : AS_ASIDE;
    if (pattern->extra_ns < LEAST_STUTTER_NS) return share >= PROBLEM_SHARE ? IF_COSTLY : AS_ASIDE;
    if (pattern->hitch_count > 1 || (pattern->slow_count >= RECURRING && extra >= STUTTER_SHARE &&
                                     (pattern->rhythm.period || 2 * share >= PROBLEM_SHARE)))
        return AS_RECURRING;
    /* A stall that the machine causes lands in long zones more often, so one hitch in a short zone is
     * probably the program's. */
    const bool is_rare_place = ratio(pattern->cause.place.usual_ns, lengths->p50_ns) < PROBLEM_SHARE;
    if ((pattern->hitch_count && is_rare_place) || extra >= LONE_HITCH_FACTOR - 1) return AS_PROBLEM;
    return pattern->rhythm.period || share >= PROBLEM_SHARE ? IF_COSTLY : AS_ASIDE;
}

int64_t price_apart_ns(const struct run *run, struct excess excess, struct subject place, int64_t cost_ns) {
    const struct frames *frames = run_frames(run);
    const size_t first = excess.frame - (excess.frame > 0), end = MIN(excess.frame + 2, frames->count);
    const struct span span = {frames->start_ns[first], frames_turn_end_ns(frames, end - 1)};
    struct graph graph = graph_of_span(
        run, frames->track, (struct stretch){.span = span, .first_frame = first, .frame_count = end - first});
    struct replay replay = replay_make(&graph);
    int64_t size_ns = 0;
    struct change change = change_of_excess(run, &graph, &excess, 1, place, &size_ns);
    const double share = size_ns ? ratio(graph.whole_ns - replay_try(&replay, &change), size_ns) : 1;
    change_free(&change);
    replay_free(&replay);
    graph_free(&graph);
    return llround(CLAMP(share, 0, 1) * (double)cost_ns);
}

/* Of the graph's frames. In a drift or a step, one that was not searched is like the last that was. */
static struct excesses excess_in(const struct graph *graph, const struct pattern *pattern) {
    struct excesses excesses = {0};
    const struct excess *known = pattern->excess.items;
    for (const struct stretch *stretch = graph->stretches.items; stretch < ARRAY_END(graph->stretches);
         stretch++) {
        for (size_t frame = stretch->first_frame; frame < stretch->first_frame + stretch->frame_count;
             frame++) {
            while (known + 1 < ARRAY_END(pattern->excess) && known[1].frame <= frame) known++;
            if (known->ns > 0 && (known->frame == frame || pattern->kind != SHAPE_SPIKES) &&
                (!excesses.count || ARRAY_LAST(excesses).frame < frame))
                ARRAY_PUSH(excesses, (struct excess){frame, known->ns});
        }
    }
    return excesses;
}

static void price(struct finding *finding, const struct run *run, const struct pattern *pattern) {
    const struct place *chief = &pattern->cause.place;
    const struct subject place = {.has_zone = !pattern->is_spread && !chief->is_anywhere &&
                                              !pattern->cause.hot_function.is_collector,
                                  .zone = chief->zone,
                                  .state = pattern->is_spread ? STATE_COUNT : chief->state};
    int64_t size_ns = 0;
    const struct excesses excesses = excess_in(run_graph(run), pattern);
    finding->change = change_of_excess(run, run_graph(run), excesses.items, excesses.count, place, &size_ns);
    free(excesses.items);
    finding->pricing =
        (struct pricing){.turn = PRICED_AS_PATTERN, .size_ns = size_ns, .cost_ns = pattern->cost_ns};
    struct replay replay = replay_make(run_graph(run));
    finding->grounds->cost = cost_of_change(run, &replay, &finding->change);
    replay_free(&replay);
    if (size_ns > 0) return;
    /* The graph has none of its frames. */
    finding->pricing.turn = NOT_PRICED;
    for (size_t i = 0; i < pattern->excess.count; i++)
        if (pattern->excess.items[i].frame == pattern->worst_frame)
            finding->saving_ns = price_apart_ns(run, pattern->excess.items[i], place, pattern->cost_ns);
}

void find_patterns(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    for (const struct pattern *pattern = run_patterns(run)->items; pattern < ARRAY_END(*run_patterns(run));
         pattern++) {
        const enum weighing weighing = weighing_of(run, pattern);
        /* Small slow frames without a rhythm are the jitter of any machine. */
        if (weighing == AS_ASIDE && pattern->kind == SHAPE_SPIKES && !pattern->hitch_count &&
            !pattern->rhythm.period)
            continue;
        struct finding *finding =
            inquiry_find(inquiry, (struct finding){.code = code_of(run, pattern), .weighing = weighing},
                         (struct grounds){.pattern = pattern, .cause = &pattern->cause});
        price(finding, run, pattern);
        if (!pattern->is_spread) continue;
        finding->zone = pattern->around == NO_ID ? NULL : run_zone_name(run, pattern->around);
        finding->function = NULL;
    }
}
