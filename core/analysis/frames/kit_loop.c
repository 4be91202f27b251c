/* The loop of a Kit app. That is Kit's own frame, unless a program such as Isaac Lab drives Kit and renders
 * in only a part of each step, or not at all. */
#include "core/analysis/frames/candidates.h"
#include "core/analysis/stats.h"
#include "core/base/shares.h"
#include "core/base/units.h"

/* Kit's frame is the loop if it takes this share of a turn; beside an environment's step, only if it takes
 * nearly all. */
static const double LEAST_SHARE = 0.5, WHOLE_TURN_SHARE = 0.9;
/* Substeps are in different steps if the gap between them is this many times that of the closest quarter. */
enum { STEP_GAP_FACTOR = 2 };
enum { FEWEST_STEPS = 4 };

/* How much of a turn the frames usually take. */
static double share_of_turn(const struct spans *frames) {
    enum { SCALE = 1000 };
    if (frames->count < FEWEST_STEPS) return 1;
    const size_t count = frames->count - 1;
    int64_t *shares = memory_alloc(count, sizeof *shares);
    for (size_t i = 0; i < count; i++)
        shares[i] = (int64_t)(SCALE * ratio(span_length(frames->items[i]),
                                            frames->items[i + 1].start_ns - frames->items[i].start_ns));
    const double share = (double)select_median(shares, count) / SCALE;
    free(shares);
    return share;
}

/* "App Main loop" also holds the sleep of a frame cap, which "App Update" does not. */
static double kit_share_of_turn(const struct marker_request *request, const struct spans *frames) {
    double share = share_of_turn(frames);
    for (const struct known_name *known = known_names(KIT_MARKERS); known->text && share < WHOLE_TURN_SHARE;
         known++) {
        struct marker marker = marker_named(request, known->text);
        const struct spans spans = marker_spans(request, &marker);
        if (spans.count >= FEWEST_STEPS) share = MAX(share, share_of_turn(&spans));
        free(spans.items);
        marker_free(&marker);
    }
    return share;
}

/* The longest stretch without a frame after the first, if that is most of what remains of the run. Kit may
 * update a few more times as it closes. */
static struct span find_absence(const struct marker_request *request, const struct spans *frames) {
    struct span run = request->trace->work_span, longest = {0, 0};
    if (request->windows && scope_count(request->windows)) run = scope_hull(request->windows, run);
    for (size_t i = 0; i < frames->count; i++) {
        const struct span gap = {frames->items[i].end_ns,
                                 i + 1 < frames->count ? frames->items[i + 1].start_ns : run.end_ns};
        if (span_length(gap) > span_length(longest)) longest = gap;
    }
    return frames->count && 2 * span_length(longest) > run.end_ns - frames->items[0].start_ns
               ? longest
               : (struct span){0, 0};
}

static int64_t gap_before(const struct spans *spans, size_t index) {
    return spans->items[index].start_ns - spans->items[index - 1].end_ns;
}

/* Where each group of substeps begins, and then their count. Without regular groups, each is alone. */
static size_t *group_substeps(const struct spans *substeps, size_t *groups) {
    const size_t count = substeps->count;
    int64_t *values = memory_alloc(count, sizeof *values);
    size_t *firsts = memory_zeroed(count + 1, sizeof *firsts);
    for (size_t i = 1; i < count; i++) values[i - 1] = gap_before(substeps, i);
    const int64_t gaps_ns = ARRAY_LAST(*substeps).start_ns - substeps->items[0].start_ns,
                  close_ns = select_rank(values, count - 1, count / 4, 0, gaps_ns);
    *groups = 0;
    for (size_t i = 1; i <= count; i++) {
        if (i < count && gap_before(substeps, i) <= STEP_GAP_FACTOR * close_ns) continue;
        values[*groups] = (int64_t)(i - firsts[*groups]);
        firsts[++*groups] = i;
    }
    const size_t size = (size_t)select_median(values, *groups);
    int64_t alike = 0;
    for (size_t i = 0; i < *groups; i++) alike += firsts[i + 1] - firsts[i] == size;
    free(values);
    if (*groups >= FEWEST_STEPS && ratio(alike, (int64_t)*groups) >= REGULAR_SHARE) return firsts;
    for (*groups = 0; *groups < count; ++*groups) firsts[*groups + 1] = *groups + 1;
    return firsts;
}

static struct range_ref range_of_substep(const struct marker_request *request, uint32_t zone,
                                         struct span span, uint32_t *lane_id) {
    for (uint32_t tried = 0; tried < request->trace->lanes.count; tried++) {
        const struct lane *lane = trace_lane(request->trace, *lane_id);
        const size_t at = search_at_least(lane->start_ns, 0, lane->count, span.start_ns);
        if (lane_is_measured(lane) && at < lane->count && lane->start_ns[at] == span.start_ns &&
            lane->name[at] == zone)
            return (struct range_ref){*lane_id, at};
        *lane_id = (*lane_id + 1) % (uint32_t)request->trace->lanes.count;
    }
    return NO_RANGE;
}

/* With Kit's zones alone, an environment's step shows only as a group of physics substeps. */
static struct marker loop_of_substeps(const struct marker_request *request) {
    struct marker zone = marker_known(request, PHYSICS_SUBSTEPS, ""), marker = {0};
    const struct spans substeps = marker_spans(request, &zone);
    if (substeps.count >= FEWEST_STEPS) {
        size_t groups = 0, *firsts = group_substeps(&substeps, &groups);
        uint32_t lane = 0;
        marker = (struct marker){
            .name = memory_string(zone.name),
            .source = MARKER_SEQUENCE,
            .reason = string_printf(
                "Kit does not render, and a step has %s",
                units_counted(firsts[groups / 2 + 1] - firsts[groups / 2], "physics substep").text)};
        for (size_t i = 0; i < groups; i++) {
            const struct span first = substeps.items[firsts[i]];
            ARRAY_PUSH(marker.turns,
                       (struct turn){{first.start_ns, substeps.items[firsts[i + 1] - 1].end_ns},
                                     range_of_substep(request, zone.zones.items[0], first, &lane)});
        }
        free(firsts);
    }
    free(substeps.items);
    marker_free(&zone);
    return marker;
}

static bool fills(const struct marker_request *request, const struct marker *marker, struct span span) {
    const struct spans turns = marker_spans(request, marker);
    const bool is_most = turns.count >= FEWEST_STEPS &&
                         2 * (ARRAY_LAST(turns).end_ns - turns.items[0].start_ns) > span_length(span);
    free(turns.items);
    return is_most;
}

/* The loop that runs while Kit does not update. A range around each step says more than the substeps do. */
static struct marker loop_during(const struct marker_request *request, struct span absence) {
    struct scope window = {0};
    scope_add(&window, absence);
    struct marker_request within = *request;
    within.windows = &window;
    struct marker marker = marker_detect_without_kit(&within);
    const bool is_step = marker.source == MARKER_FRAMEWORK ||
                         (marker.source == MARKER_RANGE && known_name_find(TURN_WORDS, marker.name));
    if (!is_step) marker_prefer(&marker, loop_of_substeps(&within));
    if (!fills(&within, &marker, absence)) marker_free(&marker);
    scope_free(&window);
    return marker;
}

/* Kit's frame still marks the steps of which it is a small part, but in the loop's frame model. */
static void weigh_share(const struct marker_request *request, struct marker *marker, double share) {
    if (share < LEAST_SHARE) {
        free(marker->reason);
        marker->source = MARKER_RANGE;
        marker->reason =
            string_printf("it comes once in each step, and takes %s of it", units_share(share).text);
    }
    if (share < WHOLE_TURN_SHARE)
        marker_prefer(marker, marker_known(request, ENVIRONMENT_STEPS, "it is Isaac Lab's own step"));
}

struct marker loop_of_kit_app(const struct marker_request *request) {
    struct marker marker = marker_known(request, KIT_MARKERS, "it is Kit's own frame");
    if (!marker.name || request->wants_kits) return marker;
    const struct spans frames = marker_spans(request, &marker);
    const struct span absence = find_absence(request, &frames);
    if (span_length(absence))
        marker_prefer(&marker, loop_during(request, absence));
    else if (!frames.count && request->windows && scope_count(request->windows))
        marker_prefer(&marker, loop_during(request, scope_hull(request->windows, request->trace->work_span)));
    if (marker_is_kits(&marker)) weigh_share(request, &marker, kit_share_of_turn(request, &frames));
    free(frames.items);
    return marker;
}
