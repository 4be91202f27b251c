/* Rules about the time around the runtime frames, and about a loop in which nothing is wrong. */
#include "core/base/shares.h"
#include "core/diagnose/causes/frame_causes.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"
#include "core/graph/path.h"

/* Start-up is told of from the first share of the run, and comes before the bound from the second; if it is
 * long at all. */
static const double TOLD_STARTUP = 0.25, LEADING_STARTUP = 0.5;
/* Imports take the same time however long the real run is, and people record short ones. */
static const double LEADING_IMPORTS = 0.85;
static const int64_t LONG_STARTUP_NS = NS_PER_S / 2;
enum { FEWEST_LOOPED = 200 };

/* What filled some stretches, or made them longer than the usual ones. Frees both. */
static struct cause cause_of(struct span_set these, struct span_set usual) {
    const struct cause cause = cause_find(&these, &usual, ANY_SUBJECT);
    span_set_free(&these);
    span_set_free(&usual);
    return cause;
}

void find_loading_frames(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!run_covers_runtime(run) && run->phase != PHASE_LOADING) return;
    const struct frames *frames = run_frames(run);
    const struct frame_stats *stats = run_frame_stats(run);
    size_t worst = SIZE_MAX, seen = 0;
    for (size_t i = stats->first; i < stats->end; i++) {
        if (!frames_is_loading(frames, i)) continue;
        /* One that interrupts the run matters more than those at its start. */
        const bool eligible = ++seen > stats->loading - stats->mid_run_loading || !stats->mid_run_loading;
        if (eligible && (worst == SIZE_MAX || frames_length_ns(frames, i) > frames_length_ns(frames, worst)))
            worst = i;
    }
    if (worst == SIZE_MAX) return;
    const struct span_set usual =
        span_set_of_lengths(run, (struct span){0, HITCH_FACTOR * frames->median_ns});
    struct finding *finding =
        inquiry_find(inquiry, (struct finding){.weighing = stats->mid_run_loading ? IF_COSTLY : AS_ASIDE},
                     (struct grounds){.count = usual.pieces.count,
                                      .indices = {worst},
                                      .found = cause_of(span_set_of_frames(run, &worst, 1), usual)});
    const int64_t cost_ns =
        mean_of(stats->mid_run_loading_ns - (int64_t)stats->mid_run_loading * frames->median_ns,
                (int64_t)MAX(run_frames_in_scope(run), 1));
    if (cost_ns > 0)
        finding->saving_ns =
            price_apart_ns(run, (struct excess){worst, frames_length_ns(frames, worst) - frames->median_ns},
                           ANY_SUBJECT, cost_ns);
}

/* The gaps after some ordinary frames. */
static struct span_set ordinary_gaps(const struct run *run) {
    const struct frames *frames = run_frames(run);
    struct span_set gaps = span_set_of_lengths(
        run,
        (struct span){0, run->frame_model == FRAME_MODEL_KIT ? INT64_MAX : HITCH_FACTOR * frames->median_ns});
    /* No gap follows the last frame. */
    if (gaps.pieces.count > 1 && ARRAY_LAST(gaps.pieces).span.start_ns == frames->start_ns[frames->count - 1])
        gaps.count = (double)--gaps.pieces.count;
    for (size_t i = 0; i < gaps.pieces.count; i++) {
        const size_t frame = frames_nearest(frames, gaps.pieces.items[i].span.start_ns);
        const int64_t end_ns = frames->own_end_ns[frame];
        gaps.pieces.items[i].span = (struct span){
            end_ns, frames_has_successor(frames, frame) ? MAX(frames->start_ns[frame + 1], end_ns) : end_ns};
    }
    return gaps;
}

struct gap_choice {
    const struct run *run;
    bool *is_around; /* by zone: it holds frames */
};

/* In the loop's frame model a gap is a part of its step, and only work in it that no zone accounts for is a
 * fault. */
static bool choose_gap(const void *context, const struct node *node, struct edit *edit) {
    const struct gap_choice *choice = context;
    const struct frames *frames = run_frames(choice->run);
    if (node->track != frames->track || node_is(node, NODE_CAPPED) || node->state == STATE_GPU_WAIT)
        return false;
    const size_t frame = frames_nearest(frames, node->end_ns - 1);
    const bool counts = choice->run->frame_model == FRAME_MODEL_KIT ||
                        (node->state == STATE_RUNNING && !node_is(node, NODE_AMONG_CALLS) &&
                         (node->zone == NO_ID || choice->is_around[node->zone]));
    const struct span gap = {frames->own_end_ns[frame], frames_turn_end_ns(frames, frame)};
    edit->own = edit->wait =
        (float)ratio(span_length(span_clip(node_span(node), gap)), span_length(node_span(node)));
    return counts && edit->own > 0;
}

/* Under Kit's rules a limiter may sleep between the frames, where no steady wait is looked for. */
static void find_cap_in_gaps(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (run->frame_model != FRAME_MODEL_KIT || !run_graph(run)->cap_ns) return;
    struct cause cause = cause_of(ordinary_gaps(run), (struct span_set){0});
    if (!cause.is_found || cause.place.state != STATE_SLEEP) {
        cause_free(&cause);
        return;
    }
    inquiry_find(
        inquiry,
        (struct finding){.code = "rate-capped", .change.dropped = 1U << BY_CAP, .pricing.turn = PRICED_LAST},
        (struct grounds){.found = cause, .ns = cause.place.ns, .usual_ns = run_frame_stats(run)->period_ns})
        ->precedence = STANDS_AS_BOUND;
}

void find_frame_gaps(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    const enum marker_source source = run->marker.source;
    const bool has_range = source != MARKER_PRESENT && source != MARKER_FRAME_MARKS &&
                           source != MARKER_SEQUENCE && source != MARKER_LAUNCHES;
    /* A learner's update lies between the steps by design. */
    if (!run_covers_runtime(run) || !has_range || !frame_stats_has_gaps(stats) ||
        stats->kinds[STEP_UPDATE].count)
        return;
    const struct gap_choice choice = {run, memory_alloc(run_zone_count(run), sizeof(bool))};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        choice.is_around[zone] = zone_holds_frames(run, zone);
    const int64_t gap_ns = stats->period_ns - stats->own.mean_ns;
    inquiry_find(inquiry,
                 (struct finding){.weighing = IF_COSTLY,
                                  .change = change_of_choice(run_graph(run), choose_gap, &choice),
                                  .pricing = {.turn = PRICED_LAST, .cost_ns = gap_ns}},
                 (struct grounds){.ns = gap_ns, .found = cause_of(ordinary_gaps(run), (struct span_set){0})});
    free(choice.is_around);
    find_cap_in_gaps(inquiry);
}

static bool choose_preparing(const void *context, const struct node *node, struct edit *edit) {
    const struct graph *graph = context;
    edit->own = edit->wait = 1;
    return node->track == graph->lead && node_is(node, NODE_ONE_TIME) &&
           (node->call != NO_ID || node->start_ns < graph->kernels.start_ns) &&
           node->start_ns < graph->kernels.end_ns;
}

/* Without steps, start-up is what comes before the first kernel, and the calls that are slow only the first
 * time. */
static struct grounds startup_of_gpu(const struct run *run) {
    const struct graph *graph = run_graph(run);
    struct replay replay = replay_make(graph);
    struct change change = change_of_choice(graph, choose_preparing, graph);
    struct grounds grounds = {.cost = cost_of_change(run, &replay, &change), .call = NO_ID};
    grounds.ns = grounds.cost.ns;
    grounds.share = ratio(grounds.ns, graph->whole_ns);
    for (const struct path_place *place = run_path(run)->places.items;
         place < ARRAY_END(run_path(run)->places); place++)
        if (place->kind == PLACE_COPY && place->traits & NODE_ONE_TIME) grounds.copies_ns += place->ns;
    grounds.span =
        scope_hull(run_scope(run), (struct span){run->trace->events_span.start_ns, graph->kernels.start_ns});
    if (2 * grounds.cost.calls.name_ns > grounds.ns &&
        !node_is(&graph->nodes.items[grounds.cost.calls.longest], NODE_COPY))
        grounds.call = graph->nodes.items[grounds.cost.calls.longest].call;
    change_free(&change);
    replay_free(&replay);
    return grounds;
}

/* Without a loop, the imports are the start-up. */
static bool find_imports(const struct inquiry *inquiry) {
    const struct steady_waits *steady_waits = run_steady_waits(inquiry->run);
    const double share = ratio(steady_waits->imports_ns, run_duration_ns(inquiry->run));
    if (share < TOLD_STARTUP || !steady_waits->imports.is_import) return false;
    const bool leads = !steady_waits->serving_threads &&
                       ratio(steady_waits->imports_ns, steady_waits->whole_ns) >= LEADING_IMPORTS;
    inquiry_find(
        inquiry, (struct finding){.weighing = leads ? AS_NOTE : AS_ASIDE},
        (struct grounds){.ns = steady_waits->imports_ns, .share = share, .imports = &steady_waits->imports})
        ->precedence = STANDS_AS_STARTUP;
    return true;
}

void find_long_startup(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct frames *frames = run_frames(run);
    if (!frames->count && trace_has(run->trace, HAS_LANES) && find_imports(inquiry)) return;
    if (run->limit.kind != LIMIT_NONE ||
        (frames->count ? !run_covers_runtime(run) && run->phase != PHASE_STARTUP
                       : !run_path(run)->one_time_ns))
        return;
    struct grounds grounds =
        frames->count ? (struct grounds){.ns = span_length(frames->startup),
                                         .share = ratio(span_length(frames->startup), run_duration_ns(run)),
                                         .span = frames->startup,
                                         .call = NO_ID}
                      : startup_of_gpu(run);
    if (grounds.share < TOLD_STARTUP || grounds.ns < LONG_STARTUP_NS) return;
    struct scope scope = {0};
    scope_add(&scope, grounds.span);
    if (grounds.call == NO_ID) grounds.found = cause_of(span_set_of_scope(run, &scope), (struct span_set){0});
    scope_free(&scope);
    const bool leads =
        grounds.share >= (grounds.found.hot_function.is_import ? LEADING_IMPORTS : LEADING_STARTUP);
    /* A few kernels are no loop, whose problems would matter more in a longer run. */
    const bool is_all =
        !frames->count && run->trace->gpu.work.count < FEWEST_LOOPED && grounds.share >= 1 - LEADING_SHARE;
    inquiry_find(inquiry, (struct finding){.weighing = leads ? AS_NOTE : AS_ASIDE}, grounds)->precedence =
        is_all ? STANDS_FIRST : STANDS_AS_STARTUP;
}

void find_work_after_loop(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct frames *frames = run_frames(run);
    struct grounds grounds = {.ns = span_length(frames->epilogue), .span = frames->epilogue};
    grounds.share = ratio(grounds.ns, run_duration_ns(run));
    if (!run_covers_runtime(run) || run->limit.kind != LIMIT_NONE || grounds.share < LEADING_SHARE ||
        scope_count(&frames->windows))
        return;
    struct scope scope = {0};
    scope_add(&scope, grounds.span);
    grounds.found = cause_of(span_set_of_scope(run, &scope), (struct span_set){0});
    scope_free(&scope);
    inquiry_find(inquiry, (struct finding){.weighing = AS_ASIDE}, grounds);
}

/* A request that waits in a queue shows only the wait. So this looks for another zone that grew by at least
 * half as much while the slowest request was open. */
static void find_grown_zone(const struct run *run, struct grounds *grounds) {
    size_t count = 0, *slowest = frames_hitches(run_frames(run), run_frame_stats(run), 1, &count);
    struct frame_causes causes = {0};
    if (count) causes_of_frame(run, grounds->indices[0] = *slowest, &causes);
    for (const struct frame_cause *cause = causes.items;
         cause < causes.items + causes.count && grounds->zone == NO_ID; cause++) {
        if (run_is_marker(run, cause->zone) ||
            2 * cause->extra_ns < frames_length_ns(run_frames(run), *slowest) - run_frames(run)->median_ns)
            continue;
        grounds->zone = cause->zone;
        grounds->ns = cause->extra_ns;
    }
    free(slowest);
}

/* The mean number in flight as the requests of these lengths began. */
static double mean_in_flight(const struct run *run, struct span lengths_ns) {
    const struct frame_list requests = frames_of_lengths(run, lengths_ns);
    size_t sum = 0;
    for (size_t i = 0; i < requests.count; i++)
        sum += frames_in_flight(run_frames(run), run_frames(run)->start_ns[requests.items[i]]);
    free(requests.items);
    return ratio((int64_t)sum, (int64_t)requests.count);
}

void find_slow_requests(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct length_stats *latency = &run_frame_stats(run)->lengths;
    if (!run->has_requests || !run_covers_runtime(run) || latency->p95_ns <= HITCH_FACTOR * latency->p50_ns)
        return;
    const struct span slow = {latency->p95_ns, INT64_MAX}, usual = {0, latency->p50_ns + 1};
    struct grounds grounds = {.zone = NO_ID,
                              .in_flight = {mean_in_flight(run, slow), mean_in_flight(run, usual)}};
    find_grown_zone(run, &grounds);
    if (grounds.zone == NO_ID)
        grounds.found = cause_of(span_set_of_lengths(run, slow), span_set_of_lengths(run, usual));
    inquiry_find(inquiry, (struct finding){.weighing = AS_NOTE}, grounds);
}

/* Nothing ties the processes together, so the saving is that of the slower one's own frames. */
void find_laggard(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    const struct peer *slowest = NULL, *fastest = NULL;
    const bool of_ranks = inquiry->rule->subject == ABOUT_RANKS;
    if ((of_ranks ? job->matching != NOTHING_TO_MATCH : !run_frames(inquiry->run)->processes.count) ||
        !job_find_laggard(job, &slowest, &fastest))
        return;
    const struct grounds grounds = {
        .ns = slowest->rank->loop.stats.lengths.mean_ns,
        .usual_ns = fastest->rank->loop.stats.lengths.mean_ns,
        .indices = {(size_t)(slowest - job->peers.items), (size_t)(fastest - job->peers.items)}};
    inquiry_find(inquiry,
                 (struct finding){.weighing = AS_PROBLEM,
                                  .saving_ns = grounds.ns - grounds.usual_ns,
                                  .has_rank = of_ranks,
                                  .rank = slowest->number},
                 grounds);
}

/* It names what bounds the loop, unless a problem is about that place already. */
void find_calm(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!run_covers_runtime(run) || !run_frame_stats(run)->runtime) return;
    const struct cause *chief = &run_steady_waits(run)->chief;
    bool is_told = !chief->is_found;
    for (const struct finding *other = inquiry->findings->items; other < ARRAY_END(*inquiry->findings);
         other++) {
        if (other->about != ABOUT_PROGRAM || other->weighing == AS_ASIDE) continue;
        if (other->grounds->pattern) return;
        is_told |= other->bound || other->grounds->waste;
        is_told |= other->grounds->known && other->precedence <= STANDS_AS_BOUND;
        is_told |= other->precedence <= STANDS_AS_BOUND && other->grounds->cause &&
                   cause_is_beyond_zone(chief) && causes_are_one(other->grounds->cause, chief);
    }
    inquiry_find(inquiry,
                 (struct finding){.code = frame_stats_is_steady(run_frame_stats(run)) ? "steady-frames"
                                                                                      : "varying-frames"},
                 (struct grounds){.cause = is_told ? NULL : chief})
        ->precedence = STANDS_AS_BOUND;
}
