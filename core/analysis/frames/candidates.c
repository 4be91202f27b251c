#include "core/analysis/frames/candidates.h"

#include <string.h>

#include "core/analysis/scope.h"
#include "core/analysis/stats.h"
#include "core/analysis/zones/noise.h"
#include "core/base/shares.h"
#include "core/base/sort.h"
#include "core/model/names.h"

/* With fewer than FEW_REPEATS ranges, a zone is a loop only if they are of like lengths: a model's few layers
 * repeat too. */
enum { FEWEST_REPEATS = 3, FEW_REPEATS = 8, STEPS_PER_EPOCH = 10 };
/* Once a loop fills a thread, only so many depths below it are searched, for the steps of an epoch. */
enum { DEPTHS_BELOW = 2, MOST_EXAMINED = 24, RANGES_SAMPLED = 32 };
/* A loop's starts spread over at least this share of the run; less if its name says that it is one. */
static const double LEAST_SPREAD = 0.25, LEAST_NAMED_SPREAD = 0.05;
/* A zone that fills this share of its own stretch is a turn, whatever is beside it. Less will do if it is
 * named like a step. */
static const double FILLING_SHARE = 0.75, NAMED_FILLING_SHARE = 0.4;
/* What a score is multiplied by. */
static const double HELPER_THREAD = 0.45, WORKER_PROCESS = 0.4, LEAF = 0.7, ONLY_WAITS = 0.1,
                    NAMED_AS_TURN = 1.3, OF_NUMBERS = 0.9, INSIDE_ANOTHER = 0.05;
static const double CORNER_SHARE = 0.015;
/* A capture that went on for longer than this after its last event was only left running. */
#define MOST_SILENCE_NS NS_PER_S

/* One group of zones on one thread. A group is a zone, or past the zones a pattern of several. */
struct usage {
    size_t count, in_lane;
    int64_t total_ns;
    struct span span;
    uint32_t lane, member; /* the first zone seen of it */
    bool is_mixed;         /* it has several zones */
    uint32_t parent;       /* the zone that is around most of its ranges, by majority vote; or NO_ID */
    size_t lead;
    bool is_enclosed; /* in a loop, of which it is only a part */
    bool is_epoch, is_in_layer;
};

struct detection {
    const struct marker_request *request;
    const struct trace *trace;
    struct pool patterns;
    uint32_t *group_of; /* by zone: its pattern's group, or NO_ID */
    struct usage *usage;
    ARRAY(uint32_t) used;
    int64_t run_ns;
    const struct process *started;
    bool *sets_up;       /* by zone */
    struct scope set_up; /* of the thread in hand: its imports and the like */
    bool pools;          /* the usage is of all the helper threads of a process */
    struct candidates found;
};

bool marker_is_eligible(const char *name) {
    return noise_group_of(name) == NOISE_NONE && !known_name_find(NEVER_MARKERS, name);
}

bool is_a_corner(const struct trace *trace, int64_t length_ns, int64_t from_ns) {
    const int64_t end_ns = MIN(trace->capture.duration_ns, trace->events_span.end_ns + MOST_SILENCE_NS);
    return trace->capture.has_duration && (double)length_ns < CORNER_SHARE * (double)(end_ns - from_ns);
}

static const char *name_of(const struct detection *detection, uint32_t group) {
    const uint32_t zones = pool_count(&detection->trace->zones);
    return group < zones ? trace_zone_name(detection->trace, group)
                         : pool_text(&detection->patterns, group - zones);
}

/* Imports and set-up leave no ranges or kernels, and are no part of what a loop should fill. */
static void measure_run(struct detection *detection) {
    const struct trace *trace = detection->trace;
    struct span run = {INT64_MAX, INT64_MIN};
    int64_t started_ns = INT64_MAX;
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        const bool is_range = lane_is_measured(lane) && kind_is(lane->kind, KIND_ANNOTATION);
        if (!is_range && !kind_is(lane->kind, KIND_GPU_WORK)) continue;
        const struct process *process = trace_track_of(trace, lane)->process;
        if (detection->request->pid != NO_ID && process->pid != detection->request->pid) continue;
        run = (struct span){MIN(run.start_ns, lane->start_ns[0]),
                            MAX(run.end_ns, lane->end_ns[lane->count - 1])};
        if (!is_range || process->first_row_ns >= started_ns) continue;
        started_ns = process->first_row_ns;
        detection->started = process;
    }
    const struct scope *windows = detection->request->windows;
    if (windows && scope_count(windows)) run = scope_hull(windows, run);
    detection->run_ns = run.start_ns < run.end_ns ? span_length(run) : 0;
}

static void note_range(struct detection *detection, uint32_t group, uint32_t zone, struct span range,
                       uint32_t parent, uint32_t lane) {
    struct usage *usage = &detection->usage[group];
    if (!usage->count++) {
        ARRAY_PUSH(detection->used, group);
        usage->span = range;
        usage->member = zone;
    }
    usage->total_ns += span_length(range);
    usage->span =
        (struct span){MIN(usage->span.start_ns, range.start_ns), MAX(usage->span.end_ns, range.end_ns)};
    usage->is_mixed |= usage->member != zone;
    if (!usage->lead) usage->parent = parent;
    usage->lead = usage->parent == parent ? usage->lead + 1 : usage->lead - 1;
    /* The lane is found by majority vote too. */
    if (!usage->in_lane) usage->lane = lane;
    usage->in_lane = usage->lane == lane ? usage->in_lane + 1 : usage->in_lane - 1;
}

static void note_lane(struct detection *detection, uint32_t id) {
    const struct lane *lane = trace_lane(detection->trace, id),
                      *above = lane->kind == LANE_NESTED && lane->depth ? lane - 1 : NULL;
    for (size_t i = 0, at = 0; i < lane->count; i++) {
        if (!windows_hold(detection->request->windows, lane->start_ns[i]) ||
            (scope_count(&detection->set_up) && scope_holds(&detection->set_up, lane->start_ns[i])))
            continue;
        while (above && above->end_ns[at] <= lane->start_ns[i]) at++;
        const uint32_t zone = lane->name[i], parent = above ? above->name[at] : NO_ID;
        note_range(detection, zone, zone, lane_span(lane, i), parent, id);
        if (detection->group_of[zone] != NO_ID)
            note_range(detection, detection->group_of[zone], zone, lane_span(lane, i), parent, id);
    }
}

/* Start-up may be of any length, but what is over long before the capture is did not keep the program busy.
 */
static bool ends_early(const struct trace *trace, struct span span) {
    return ratio(span_length(span), trace->work_span.end_ns - span.start_ns) < LEAST_NAMED_SPREAD;
}

static bool repeats(const struct detection *detection, uint32_t group) {
    const struct usage *usage = &detection->usage[group];
    if (usage->count < FEWEST_REPEATS || usage->is_in_layer ||
        (group >= pool_count(&detection->trace->zones) && !usage->is_mixed))
        return false;
    const double spread = ratio(span_length(usage->span), detection->run_ns);
    /* Push/pop ranges of one thread can only overlap by recursion. */
    const bool may_overlap = detection->pools || trace_lane(detection->trace, usage->lane)->kind == LANE_FREE;
    if (spread < LEAST_NAMED_SPREAD || (usage->total_ns > span_length(usage->span) && !may_overlap))
        return false;
    const char *name = name_of(detection, group);
    const bool fills_run = spread >= LEAST_SPREAD &&
                           !is_a_corner(detection->trace, span_length(usage->span), 0) &&
                           !ends_early(detection->trace, usage->span);
    const bool says_so =
        known_name_find(TURN_WORDS, name) && (usage->count >= FEW_REPEATS || spread >= LEAST_SPREAD);
    return (fills_run || says_so) && !trace_inferred(detection->trace, usage->member) &&
           marker_is_eligible(name) && !known_name_find(LAYER_WORDS, name);
}

/* The loop that a zone's ranges are, by itself or with those that differ in their numbers; or NO_ID. */
static uint32_t loop_of(const struct detection *detection, uint32_t zone) {
    if (zone == NO_ID || repeats(detection, zone)) return zone;
    const uint32_t group = detection->group_of[zone];
    return group != NO_ID && repeats(detection, group) ? group : NO_ID;
}

static bool is_epoch_of(const struct detection *detection, uint32_t outer, uint32_t inner) {
    const struct usage *epochs = &detection->usage[outer], *steps = &detection->usage[inner];
    if (steps->count < 2 * epochs->count || known_name_find(TURN_WORDS, name_of(detection, outer)))
        return false;
    if (known_name_find(EPOCH_WORDS, name_of(detection, outer))) return true;
    const bool fills = ratio(steps->total_ns, epochs->total_ns) >= NAMED_FILLING_SHARE;
    return fills && steps->count >= STEPS_PER_EPOCH * epochs->count &&
           (known_name_find(TURN_WORDS, name_of(detection, inner)) || epochs->count < STEPS_PER_EPOCH);
}

/* Groups were first seen from the outside in, so a parent is settled before its children. */
static void settle_nesting(struct detection *detection) {
    for (size_t i = 0; i < detection->used.count; i++) {
        const uint32_t group = detection->used.items[i];
        struct usage *usage = &detection->usage[group];

        if (usage->parent == NO_ID || usage->parent == group) continue;
        uint32_t outer = loop_of(detection, usage->parent);
        const struct usage *parent = &detection->usage[usage->parent];
        usage->is_in_layer =
            parent->is_in_layer || (parent->count >= FEWEST_REPEATS &&
                                    known_name_find(LAYER_WORDS, name_of(detection, usage->parent)));
        if (outer != NO_ID && !parent->is_enclosed && repeats(detection, group) &&
            is_epoch_of(detection, outer, group)) {
            /* "epoch > train > step": what is around the epoch's parts is as much an epoch. */
            for (int depth = 0; outer != NO_ID && depth <= DEPTHS_BELOW; depth++) {
                detection->usage[outer].is_epoch = true;
                outer = loop_of(detection, detection->usage[outer].parent);
            }
        } else {
            const bool is_part_of_epoch =
                outer != NO_ID && known_name_find(EPOCH_WORDS, name_of(detection, outer));
            usage->is_enclosed = parent->is_enclosed || (outer != NO_ID && !is_part_of_epoch);
        }
    }
}

/* Moves `*index` along the lane until it is past `most` ranges of the group. Returns how many it passed. */
static size_t pass_members(const struct detection *detection, uint32_t group, const struct lane *lane,
                           size_t *index, size_t most) {
    size_t passed = 0, at = *index;
    if (group < pool_count(&detection->trace->zones))
        for (; at < lane->count && passed < most; at++) passed += lane->name[at] == group;
    else
        for (; at < lane->count && passed < most; at++)
            passed += detection->group_of[lane->name[at]] == group;
    *index = at;
    return passed;
}

/* The ranges of other groups from the first of the lane's `members` until `end_ns`. */
static size_t count_others(const struct detection *detection, uint32_t group, const struct lane *lane,
                           size_t members, int64_t end_ns) {
    size_t from = 0;
    if (!pass_members(detection, group, lane, &from, 1)) return 0;
    size_t to = search_at_least(lane->start_ns, from, lane->count, end_ns);
    const size_t between = to - from;
    return between - (members - 1 - pass_members(detection, group, lane, &to, members));
}

/* What its ranges are like, and what lies between them. Returns false if they are no loop after all. */
static bool examine(const struct detection *detection, uint32_t group, struct candidate *candidate) {
    const struct lane *lane = trace_lane(detection->trace, candidate->lane),
                      *children = trace_child_lane(detection->trace, lane);
    const struct track *track = trace_track_of(detection->trace, lane);
    const size_t stride = candidate->count / RANGES_SAMPLED + 1;
    ARRAY(int64_t) lengths_ns = {0};
    int64_t sampled_ns = 0;
    size_t seen = 0, launches = 0, child = 0;
    for (size_t after = 0, wanted = 1;
         (seen += pass_members(detection, group, lane, &after, wanted - seen)) == wanted; wanted += stride) {
        const struct span range = lane_span(lane, after - 1);
        ARRAY_PUSH(lengths_ns, span_length(range));
        sampled_ns += span_length(range);
        candidate->has_children |= children && children_length_ns(children, &child, range);
        launches += launched_within(&track->launched, range);
    }
    const size_t others = count_others(detection, group, lane, seen, candidate->span.end_ns);
    const double even_share =
        ratio(select_median(lengths_ns.items, lengths_ns.count) * (int64_t)lengths_ns.count, sampled_ns);
    const bool named = known_name_find(TURN_WORDS, candidate->name);
    const double filled = ratio(candidate->total_ns, span_length(candidate->span));
    /* A short range that hands the GPU all its work is a turn; one that launches a small part of it is inside
     * a turn. */
    const bool drives_gpu = 2 * launches * stride >= launched_within(&track->launched, candidate->span);
    candidate->launches = launches > 0;
    candidate->stands_alone =
        filled >= (named ? NAMED_FILLING_SHARE : FILLING_SHARE) ||
        (others * FEWEST_REPEATS <= seen && (named || (drives_gpu && seen >= FEW_REPEATS)));
    const bool is_leaf = !candidate->has_children && !candidate->launches && !candidate->overlaps;
    if (is_leaf && known_name_find(IDLE_WORDS, candidate->name)) candidate->stands_alone = false;
    if (is_leaf) candidate->score *= known_name_find(IDLE_WORDS, candidate->name) ? ONLY_WAITS : LEAF;
    free(lengths_ns.items);
    return seen >= FEW_REPEATS || named || even_share >= NAMED_FILLING_SHARE;
}

static double first_score(const struct detection *detection, const struct track *track, uint32_t group) {
    const struct usage *usage = &detection->usage[group];
    /* Among zones that all span the run, the one that fills most of it comes first. */
    double score = ratio(span_length(usage->span), detection->run_ns) *
                   (1 + MIN(ratio(usage->total_ns, span_length(usage->span)), 1.0)) / 2;
    if (!track->thread.is_main) score *= HELPER_THREAD;
    if (track->process != detection->started) score *= WORKER_PROCESS;
    if (known_name_find(TURN_WORDS, name_of(detection, group))) score *= NAMED_AS_TURN;
    if (group >= pool_count(&detection->trace->zones)) score *= OF_NUMBERS;
    return usage->is_enclosed || usage->is_epoch ? score * INSIDE_ANOTHER : score;
}

static bool is_filled(const struct detection *detection, size_t from) {
    for (size_t i = from; i < detection->used.count; i++)
        if (2 * detection->usage[detection->used.items[i]].total_ns >= detection->run_ns &&
            repeats(detection, detection->used.items[i]))
            return true;
    return false;
}

static struct candidate candidate_of(const struct detection *detection, uint32_t group) {
    const struct usage *usage = &detection->usage[group];
    const struct lane *lane = trace_lane(detection->trace, usage->lane);
    return (struct candidate){.name = memory_string(name_of(detection, group)),
                              .track = lane->track,
                              .lane = usage->lane,
                              .count = usage->count,
                              .total_ns = usage->total_ns,
                              .span = usage->span,
                              .score = first_score(detection, trace_track_of(detection->trace, lane), group),
                              .overlaps = usage->total_ns > span_length(usage->span),
                              .is_part = usage->is_enclosed};
}

static void forget_usage(struct detection *detection) {
    for (size_t i = 0; i < detection->used.count; i++)
        detection->usage[detection->used.items[i]] = (struct usage){0};
    detection->used.count = 0;
    scope_free(&detection->set_up);
}

/* A server may start a thread for each request. Workers that all last as long as the run are not that. */
static void search_pool(struct detection *detection, const struct process *process) {
    const struct trace *trace = detection->trace;
    detection->pools = true;
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        const struct track *track = trace_track_of(trace, lane);
        if (track->process == process && !track->is_stream && !track->thread.is_main &&
            (lane->kind == LANE_FREE || (lane->kind == LANE_NESTED && !lane->depth)))
            note_lane(detection, id);
    }
    for (size_t i = 0; i < detection->used.count; i++) {
        const struct usage *usage = &detection->usage[detection->used.items[i]];
        if (usage->count < FEW_REPEATS || !repeats(detection, detection->used.items[i]) ||
            usage->total_ns / (int64_t)usage->count > span_length(usage->span) / FEWEST_REPEATS)
            continue;
        struct candidate candidate = candidate_of(detection, detection->used.items[i]);
        candidate.is_pooled = candidate.stands_alone = true;
        if (known_name_find(IDLE_WORDS, candidate.name)) candidate.score *= ONLY_WAITS;
        ARRAY_PUSH(detection->found, candidate);
    }
    forget_usage(detection);
}

/* The main script is a module too, but takes most of the run. */
static struct scope find_set_up(const struct detection *detection, const struct track *track) {
    const struct trace *trace = detection->trace;
    struct spans spans = {0};
    for (uint32_t id = track->first_lane; detection->sets_up && id < track->first_lane + track->lane_count;
         id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane_is_measured(lane) && i < lane->count; i++)
            if (detection->sets_up[lane->name[i]] &&
                2 * span_length(lane_span(lane, i)) < span_length(trace->events_span))
                ARRAY_PUSH(spans, lane_span(lane, i));
    }
    sort_by_leading_time(spans.items, spans.count, sizeof *spans.items);
    struct scope scope = {0};
    for (size_t i = 0; i < spans.count; i++) scope_add(&scope, spans.items[i]);
    free(spans.items);
    return scope;
}

static void search_track(struct detection *detection, uint32_t id) {
    const struct track *track = &detection->trace->tracks.items[id];
    uint32_t deepest = NO_ID;
    detection->set_up = find_set_up(detection, track);
    for (uint32_t at = track->first_lane; at < track->first_lane + track->lane_count; at++) {
        const struct lane *lane = trace_lane(detection->trace, at);
        const size_t known = detection->used.count;
        if (!lane_is_measured(lane) || !kind_is(lane->kind, KIND_ANNOTATION) ||
            (lane->kind == LANE_NESTED && lane->depth > deepest))
            continue;
        note_lane(detection, at);
        if (deepest == NO_ID && is_filled(detection, known)) deepest = lane->depth + DEPTHS_BELOW;
    }
    settle_nesting(detection);
    ARRAY(struct keyed) order = {0};
    for (size_t i = 0; i < detection->used.count; i++) {
        const uint32_t group = detection->used.items[i];
        if (repeats(detection, group))
            ARRAY_PUSH(
                order,
                (struct keyed){key_falling((int64_t)(first_score(detection, track, group) * 1e12)), group});
    }
    sort_keyed(order.items, order.count);
    for (size_t i = 0; i < MIN(order.count, (size_t)MOST_EXAMINED); i++) {
        const uint32_t group = (uint32_t)order.items[i].value;
        struct candidate candidate = candidate_of(detection, group);
        if (examine(detection, group, &candidate))
            ARRAY_PUSH(detection->found, candidate);
        else
            free(candidate.name);
    }
    forget_usage(detection);
    free(order.items);
}

static int compare_scores(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct candidate *a = left, *b = right;
    return a->score != b->score ? ORDER(b->score, a->score)
           : a->lane != b->lane ? ORDER(a->lane, b->lane)
                                : strcmp(a->name, b->name);
}

struct candidates candidates_find(const struct marker_request *request) {
    const struct trace *trace = request->trace;
    const uint32_t zones = pool_count(&trace->zones);
    struct detection detection = {
        .request = request, .trace = trace, .group_of = memory_alloc(zones, sizeof(uint32_t))};
    struct buffer pattern = {0};
    for (uint32_t zone = 0; zone < zones; zone++)
        detection.group_of[zone] = name_pattern(trace_zone_name(trace, zone), &pattern)
                                       ? zones + pool_add_text(&detection.patterns, pattern.text)
                                       : NO_ID;
    detection.usage = memory_zeroed((size_t)zones + pool_count(&detection.patterns), sizeof *detection.usage);
    detection.sets_up = mark_known_zones(trace, SET_UP_RANGES);
    measure_run(&detection);
    for (uint32_t id = 0; id < trace->tracks.count && task_continues(request->task); id++)
        if (request->pid == NO_ID || trace->tracks.items[id].process->pid == request->pid)
            search_track(&detection, id);
    if (!detection.found.count && detection.started) search_pool(&detection, detection.started);
    sort_with(detection.found.items, detection.found.count, sizeof(struct candidate), compare_scores, NULL);
    pool_free(&detection.patterns);
    free(pattern.text);
    free(detection.group_of);
    free(detection.sets_up);
    free(detection.usage);
    free(detection.used.items);
    return detection.found;
}

void candidates_free(struct candidates *candidates) {
    for (size_t i = 0; i < candidates->count; i++) free(candidates->items[i].name);
    ARRAY_FREE(*candidates);
}
