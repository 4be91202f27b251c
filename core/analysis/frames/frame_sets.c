/* Loops that the program marked itself, as with Tracy's FrameMark. A program can have several such sets of
 * frames, which run at their own rates. */
#include <string.h>

#include "core/analysis/frames/candidates.h"
#include "core/base/sort.h"
#include "core/model/names.h"

enum { FEWEST_FRAMES = 3 };
/* A named set is the loop only if its frames fill this share of the run. */
static const double LEAST_SHARE = 0.25;

static bool has_frames(const struct marker_request *request, const struct lane *lane) {
    return lane->kind == LANE_FRAMES && request_wants(request, trace_track_of(request->trace, lane));
}

struct candidates frame_sets_find(const struct marker_request *request) {
    const struct trace *trace = request->trace;
    struct candidates sets = {0};
    struct map places = {0};
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        for (size_t i = 0; has_frames(request, lane) && i < lane->count; i++) {
            const uint32_t place = map_find_or_add(&places, lane->name[i], (uint32_t)sets.count);
            if (place >= sets.count)
                ARRAY_PUSH(sets, (struct candidate){.name = memory_string(trace_label(trace, lane, i)),
                                                    .track = lane->track});
            sets.items[place].count++;
            sets.items[place].total_ns += span_length(lane_span(lane, i));
        }
    }
    map_free(&places);
    return sets;
}

struct marker loop_of_frame_set(const struct marker_request *request, const char *name) {
    const struct trace *trace = request->trace;
    const uint32_t symbol = pool_find_text(&trace->symbols, name);
    struct marker marker = {0};
    for (uint32_t id = 0; symbol != NO_ID && id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; has_frames(request, lane) && i < lane->count; i++)
            if (lane->name[i] == symbol) ARRAY_PUSH(marker.turns, (struct turn){lane_span(lane, i), {id, i}});
    }
    sort_by_leading_time(marker.turns.items, marker.turns.count, sizeof *marker.turns.items);
    if (marker.turns.count) marker.name = memory_string(name);
    return marker;
}

/* The plain set comes first, then those of the main thread, then the one that fills the most time. */
static double score_of(const struct trace *trace, const struct candidate *set) {
    const double share = MIN(ratio(set->total_ns, span_length(trace->events_span)), 1.0);
    if (set->count < FEWEST_FRAMES) return 0;
    if (!strcmp(set->name, PLAIN_FRAME_SET)) return 3;
    return share < LEAST_SHARE ? 0 : share + trace->tracks.items[set->track].thread.is_main;
}

struct marker loop_of_frame_marks(const struct marker_request *request) {
    struct candidates sets = frame_sets_find(request);
    const struct candidate *best = NULL;
    for (const struct candidate *set = sets.items; set < ARRAY_END(sets); set++)
        if (score_of(request->trace, set) > (best ? score_of(request->trace, best) : 0)) best = set;
    struct marker marker = best ? loop_of_frame_set(request, best->name) : (struct marker){0};
    if (best) {
        marker.source = MARKER_FRAME_MARKS;
        marker.reason = memory_string("the program marks its frames so");
    }
    candidates_free(&sets);
    return marker;
}
