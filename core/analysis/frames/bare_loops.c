/* Loops of present calls, of MPI calls and of sibling ranges, which have no range around each turn. */
#include <string.h>

#include "core/analysis/frames/candidates.h"
#include "core/analysis/frames/sequence.h"
#include "core/analysis/stats.h"
#include "core/base/text.h"
#include "core/knowledge/knowledge.h"

enum { FEWEST_PRESENTS = 4, FEWEST_MPI_TURNS = 6, NAMES_TOLD = 3, NAME_CELLS = 32 };
/* Hundreds of ranges in a row are a layer's operators, not the phases of a step. */
enum { MOST_SIBLINGS = 64 };

/* Turns that are all over this soon, in a much longer run, only set something up. */
enum { SHORTEST_LOOP_NS = 1000000 };

/* A frame runs from the return of one present to the return of the next. */
struct marker loop_of_presents(const struct marker_request *request) {
    const struct trace *trace = request->trace;
    bool *presents = memory_alloc(pool_count(&trace->symbols), sizeof *presents);
    for (uint32_t symbol = 0; symbol < pool_count(&trace->symbols); symbol++)
        presents[symbol] = known_name_find(PRESENT_CALLS, trace_symbol(trace, symbol)) != NULL;
    struct marker best = {0};
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if ((lane->kind != LANE_VULKAN && lane->kind != LANE_OPENGL) ||
            !request_wants(request, trace_track_of(trace, lane)))
            continue;
        struct marker found = {.source = MARKER_PRESENT};
        for (size_t i = 0, last = SIZE_MAX; i < lane->count; i++) {
            if (!presents[lane->name[i]] || (last != SIZE_MAX && lane->end_ns[i] == lane->end_ns[last]))
                continue;
            if (last != SIZE_MAX)
                ARRAY_PUSH(found.turns, (struct turn){{lane->end_ns[last], lane->end_ns[i]}, {id, i}});
            last = i;
        }
        if (found.turns.count >= FEWEST_PRESENTS && found.turns.count > best.turns.count) {
            marker_free(&best);
            best = found;
            best.name = memory_string(trace_label(trace, lane, found.turns.items[0].range.index));
            best.reason = memory_string("each call presents a frame");
        } else {
            marker_free(&found);
        }
    }
    free(presents);
    return best;
}

/* A step runs from the return of a call to its return in the next turn, so that it holds the work and the
 * wait for the other ranks. */
static struct marker loop_of_mpi_lane(const struct trace *trace, uint32_t id) {
    const struct lane *lane = trace_lane(trace, id);
    struct period period = sequence_find_period(
        &(struct sequence){lane->name, lane->count, pool_count(&trace->symbols), NULL, SEQUENCE_LEAST_SHARE});
    struct marker marker = {.source = MARKER_SEQUENCE};
    for (size_t turn = 1; turn < period.starts.count; turn++) {
        const size_t from = period_last_of_turn(&period, turn - 1), to = period_last_of_turn(&period, turn);
        if (lane->end_ns[to] > lane->end_ns[from])
            ARRAY_PUSH(marker.turns, (struct turn){{lane->end_ns[from], lane->end_ns[to]}, {id, to}});
    }
    /* Calls that repeat for less than half of the time only set something up. */
    if (marker.turns.count >= FEWEST_MPI_TURNS &&
        2 * (ARRAY_LAST(marker.turns).span.end_ns - marker.turns.items[0].span.start_ns) >=
            lane->start_ns[lane->count - 1] - lane->end_ns[0]) {
        marker.name = memory_string(trace_label(trace, lane, marker.turns.items[0].range.index));
        marker.reason = period.length > 1
                            ? string_printf("%zu MPI calls repeat in the same order", period.length)
                            : string_printf("%s repeats", marker.name);
    } else {
        marker_free(&marker);
    }
    free(period.starts.items);
    return marker;
}

struct marker loop_of_mpi_calls(const struct marker_request *request) {
    const struct trace *trace = request->trace;
    uint32_t busiest = NO_ID;
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->kind == LANE_MPI && request_wants(request, trace_track_of(trace, lane)) &&
            (busiest == NO_ID || lane->count > trace_lane(trace, busiest)->count))
            busiest = id;
    }
    return busiest == NO_ID ? (struct marker){0} : loop_of_mpi_lane(trace, busiest);
}

static char *describe_siblings(const struct trace *trace, const uint32_t *zones, size_t count) {
    struct buffer text = {0};
    for (size_t i = 0; i < MIN(count, (size_t)NAMES_TOLD); i++) {
        buffer_add(&text, !i ? "" : i + 1 == count ? " and " : ", ");
        text_add_fitted(&text, trace_zone_name(trace, zones[i]), NAME_CELLS);
    }
    if (count > NAMES_TOLD) buffer_printf(&text, " and %zu more", count - NAMES_TOLD);
    buffer_add(&text, count > 1 ? " repeat in this order" : " repeats");
    return text.text;
}

/* Ranges that fill little of their turns, and launch little of the GPU's work, are inside some larger step.
 */
static bool account_for_turns(const struct trace *trace, const struct lane *lane,
                              const struct marker *marker) {
    const struct launched *launched = &trace_track_of(trace, lane)->launched;
    const struct span whole = {marker->turns.items[0].span.start_ns, ARRAY_LAST(marker->turns).span.end_ns};
    if (span_length(whole) < MIN(SHORTEST_LOOP_NS, span_length(trace->ranges_span) / 2)) return false;
    int64_t filled_ns = 0;
    size_t launches = 0;
    for (size_t i = marker->turns.items[0].range.index; i < lane->count && lane->start_ns[i] < whole.end_ns;
         i++) {
        filled_ns += span_length(lane_span(lane, i));
        launches += launched_within(launched, lane_span(lane, i));
    }
    return 2 * filled_ns >= span_length(whole) || 2 * launches >= launched_within(launched, whole);
}

/* From a range to a later one of its lane, or to the last before that with the same parent. */
static struct span span_of_siblings(const struct trace *trace, struct range_ref first, size_t last) {
    const struct lane *lane = trace_lane(trace, first.lane);
    const struct range_ref parent = trace_parent(trace, first);
    while (parent.lane != NO_ID && last > first.index &&
           lane->end_ns[last] > trace_span_of(trace, parent).end_ns)
        last--;
    return (struct span){lane->start_ns[first.index], lane->end_ns[last]};
}

struct marker loop_of_siblings(const struct trace *trace, const struct candidate *candidate) {
    const struct lane *lane = trace_lane(trace, candidate->lane);
    struct period period = sequence_find_period(
        &(struct sequence){lane->name, lane->count, pool_count(&trace->zones), NULL, SEQUENCE_LEAST_SHARE});
    struct marker marker = {.source = MARKER_SEQUENCE};
    for (size_t turn = 0; turn < period.starts.count; turn++) {
        const struct range_ref range = {candidate->lane, period.starts.items[turn]};
        ARRAY_PUSH(marker.turns,
                   (struct turn){span_of_siblings(trace, range, period_last_of_turn(&period, turn)), range});
    }
    bool has_own = false, recurses = false;
    size_t eligible = 0;
    for (size_t i = 0; i < period.length; i++) {
        has_own |= !strcmp(trace_label(trace, lane, period.example + i), candidate->name);
        const struct range_ref parent =
            trace_parent(trace, (struct range_ref){candidate->lane, period.example + i});
        recurses |= parent.lane != NO_ID && trace_name_of(trace, parent) == lane->name[period.example + i];
        eligible += marker_is_eligible(trace_label(trace, lane, period.example + i));
    }
    if (marker.turns.count && has_own && !recurses && 2 * eligible > period.length &&
        period.length <= MOST_SIBLINGS && period.length > 1 && account_for_turns(trace, lane, &marker)) {
        marker.name = memory_string(trace_label(trace, lane, period.example));
        marker.reason = describe_siblings(trace, lane->name + period.example, period.length);
    } else {
        marker_free(&marker);
    }
    free(period.starts.items);
    return marker;
}
