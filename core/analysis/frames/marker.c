#include "core/analysis/frames/marker.h"

#include <string.h>

#include "core/analysis/zones/noise.h"
#include "core/analysis/zones/zone_ranges.h"
#include "core/base/sort.h"
#include "core/base/text.h"

enum { FEWEST_REPEATS = 3, STEPS_PER_EPOCH = 10 };

bool marker_is_eligible(const char *name) {
    return noise_group_of(name) == NOISE_NONE && !known_name_find(NEVER_MARKERS, name);
}

static bool lane_counts(const struct trace *trace, const struct lane *lane, uint32_t pid) {
    return lane_is_measured(lane) && (pid == NO_ID || trace_track_of(trace, lane)->process->pid == pid);
}

static bool has_range(const struct trace *trace, uint32_t zone, uint32_t pid) {
    if (zone == NO_ID) return false;
    if (zone < trace->summary.count) return trace->summary.items[zone].count > 0;
    for (const struct lane *lane = trace->lanes.items; lane < trace->lanes.items + trace->lanes.count; lane++)
        if (lane_counts(trace, lane, pid) && lane_find_name(lane, 0, lane->count, zone) < lane->count)
            return true;
    return false;
}

static bool take_named(struct marker *marker, const struct trace *trace, const char *name, uint32_t pid) {
    const uint32_t zone = pool_find_text(&trace->zones, name);
    if (has_range(trace, zone, pid)) ARRAY_PUSH(marker->zones, zone);
    return marker->zones.count > 0;
}

static bool take_known(struct marker *marker, const struct trace *trace, const struct known_name *list,
                       uint32_t pid) {
    while (list->text && !take_named(marker, trace, list->text, pid)) list++;
    return list->text != NULL;
}

static void take_matching(struct marker *marker, const struct trace *trace, const char *pattern,
                          uint32_t pid) {
    bool *used = memory_zeroed(pool_count(&trace->zones), sizeof *used);
    for (size_t zone = 0; zone < trace->summary.count; zone++)
        used[zone] = trace->summary.items[zone].count > 0;
    for (size_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = &trace->lanes.items[id];
        if (!lane_counts(trace, lane, pid)) continue;
        for (size_t i = 0; i < lane->count; i++) used[lane->name[i]] = true;
    }
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        if (used[zone] && text_matches(trace_zone_name(trace, zone), pattern))
            ARRAY_PUSH(marker->zones, zone);
    free(used);
}

/* A zone that repeats on one thread. */
struct candidate {
    uint32_t zone, track;
    size_t count;
    double score_ns; /* median * count, so that one slow call can't win */
};

struct detection {
    const struct trace *trace;
    ARRAY(struct candidate) candidates;
};

NAMED_ARRAY(span_list, struct span);

static struct span_list ranges_of(const struct trace *trace, const struct candidate *candidate) {
    const struct track *track = &trace->tracks.items[candidate->track];
    struct span_list list = {0};
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane_is_measured(lane) &&
                           (i = lane_find_name(lane, i, lane->count, candidate->zone)) < lane->count;
             i++)
            ARRAY_PUSH(list, lane_span(lane, i));
    }
    sort_by_leading_time(list.items, list.count, sizeof(struct span));
    return list;
}

/* Leaves the score at 0 unless the ranges tile their own span and enough of the run. */
static void score_candidate(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct detection *detection = context;
    struct candidate *candidate = &detection->candidates.items[index];
    struct span_list list = ranges_of(detection->trace, candidate);
    const struct span *spans = list.items;
    int64_t *lengths_ns = memory_alloc(list.count, sizeof *lengths_ns);
    bool apart = list.count >= FEWEST_REPEATS;
    for (size_t i = 0; i < list.count; i++) {
        lengths_ns[i] = span_length(spans[i]);
        apart &= !i || spans[i].start_ns >= spans[i - 1].end_ns;
    }
    if (apart) {
        const double score_ns = (double)select_median(lengths_ns, list.count) * (double)list.count;
        const int64_t own_span_ns = ARRAY_LAST(list).end_ns - spans[0].start_ns;
        if (2 * score_ns >= (double)own_span_ns &&
            4 * score_ns >= (double)span_length(detection->trace->ranges_span))
            candidate->score_ns = score_ns;
    }
    free(lengths_ns);
    free(list.items);
}

struct usage {
    int64_t total_ns;
    size_t count;
};

/* Half of a zone's ranges are at least its median, so its score is at most twice its total. That rules out
 * nearly every zone without a median. */
static void shortlist_track(struct detection *detection, uint32_t id, struct usage *usage) {
    const struct trace *trace = detection->trace;
    const struct track *track = &trace->tracks.items[id];
    ARRAY(uint32_t) used = {0};
    for (uint32_t at = track->first_lane; at < track->first_lane + track->lane_count; at++) {
        const struct lane *lane = trace_lane(trace, at);
        for (size_t i = 0; lane_is_measured(lane) && i < lane->count; i++) {
            if (!usage[lane->name[i]].count++) ARRAY_PUSH(used, lane->name[i]);
            usage[lane->name[i]].total_ns += span_length(lane_span(lane, i));
        }
    }
    for (size_t i = 0; i < used.count; i++) {
        const uint32_t zone = used.items[i];
        if (usage[zone].count >= FEWEST_REPEATS &&
            usage[zone].total_ns >= span_length(trace->ranges_span) / 8 &&
            marker_is_eligible(trace_zone_name(trace, zone)))
            ARRAY_PUSH(detection->candidates,
                       (struct candidate){.zone = zone, .track = id, .count = usage[zone].count});
        usage[zone] = (struct usage){0};
    }
    free(used.items);
}

/* Whether most of `inner`'s ranges lie inside `outer`'s. */
static bool is_nested_in(const struct trace *trace, const struct candidate *inner,
                         const struct candidate *outer) {
    if (inner->track != outer->track) return false;
    struct span_list steps = ranges_of(trace, inner), epochs = ranges_of(trace, outer);
    size_t inside = 0;
    for (size_t i = 0, at = 0; i < steps.count; i++) {
        while (at < epochs.count && epochs.items[at].end_ns < steps.items[i].end_ns) at++;
        inside += at < epochs.count && epochs.items[at].start_ns <= steps.items[i].start_ns;
    }
    free(steps.items);
    free(epochs.items);
    return 2 * inside > inner->count;
}

static int compare_scores(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct candidate *a = left, *b = right;
    return a->score_ns != b->score_ns ? ORDER(b->score_ns, a->score_ns)
                                      : ORDER(map_pair(a->zone, a->track), map_pair(b->zone, b->track));
}

static void detect(struct marker *marker, const struct trace *trace, uint32_t pid, struct job *job) {
    struct detection detection = {.trace = trace};
    struct usage *usage = memory_zeroed(pool_count(&trace->zones), sizeof *usage);
    for (uint32_t id = 0; id < trace->tracks.count; id++)
        if (pid == NO_ID || trace->tracks.items[id].process->pid == pid)
            shortlist_track(&detection, id, usage);
    free(usage);
    job_run(job, detection.candidates.count, score_candidate, &detection);
    sort_with(detection.candidates.items, detection.candidates.count, sizeof(struct candidate),
              compare_scores, NULL);
    const struct candidate *best = detection.candidates.items;
    if (detection.candidates.count && best->score_ns > 0) {
        const struct candidate *chosen = best;
        for (const struct candidate *other = best + 1;
             chosen == best && other < best + detection.candidates.count &&
             other->score_ns >= 0.8 * best->score_ns;
             other++)
            if (other->count >= STEPS_PER_EPOCH * best->count && is_nested_in(trace, other, best))
                chosen = other;
        ARRAY_PUSH(marker->zones, chosen->zone);
    }
    free(detection.candidates.items);
}

void marker_choose(struct marker *marker, const struct trace *trace, const char *pattern, uint32_t pid,
                   struct job *job) {
    *marker = (struct marker){.origin = pattern ? MARKER_CHOSEN : MARKER_KIT};
    if (pattern) {
        if (!take_named(marker, trace, pattern, pid)) take_matching(marker, trace, pattern, pid);
    } else if (!take_known(marker, trace, KIT_MARKERS, pid)) {
        marker->origin = MARKER_DETECTED;
        detect(marker, trace, pid, job);
    }
    if (marker->zones.count)
        marker->name = memory_string(
            pattern && marker->zones.count > 1 ? pattern : trace_zone_name(trace, marker->zones.items[0]));
}

struct marker marker_copy(const struct marker *marker) {
    struct marker copy = {.origin = marker->origin,
                          .name = marker->name ? memory_string(marker->name) : NULL};
    for (size_t i = 0; i < marker->zones.count; i++) ARRAY_PUSH(copy.zones, marker->zones.items[i]);
    return copy;
}

void marker_free(struct marker *marker) {
    free(marker->zones.items);
    free(marker->name);
    *marker = (struct marker){0};
}

void marker_list_nearest(const struct trace *trace, const char *pattern, struct buffer *lines) {
    enum { SHOWN = 5, CELLS = 100 };
    const uint32_t count = pool_count(&trace->zones);
    struct keyed *order = memory_alloc(count, sizeof *order);
    for (uint32_t zone = 0; zone < count; zone++) {
        const char *name = trace_zone_name(trace, zone);
        order[zone] = (struct keyed){
            map_pair(!text_contains(name, pattern), (uint32_t)text_distance(name, pattern)), zone};
    }
    sort_keyed(order, count);
    for (uint32_t i = 0, shown = 0; i < MIN(count, 10U * SHOWN) && shown < SHOWN; i++) {
        if (!has_range(trace, (uint32_t)order[i].value, NO_ID)) continue;
        buffer_add(lines, "\n  ");
        text_add_fitted(lines, trace_zone_name(trace, (uint32_t)order[i].value), CELLS);
        shown++;
    }
    free(order);
}
