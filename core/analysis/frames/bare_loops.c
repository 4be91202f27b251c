/* Loops with no range around them. */
#include <string.h>

#include "core/analysis/frames/candidates.h"
#include "core/analysis/frames/sequence.h"
#include "core/analysis/stats.h"
#include "core/base/text.h"
#include "core/knowledge/knowledge.h"
#include "core/model/launches.h"

enum { FEWEST_PRESENTS = 4, NAMES_TOLD = 3, NAME_CELLS = 32 };
/* Hundreds of ranges in a row are a layer's operators, not the phases of a step. */
enum { MOST_SIBLINGS = 64 };
/* The share of all ranges or launches that a loop must hold. A graph stands for many launches, so less will
 * do; and launches that never wait for the GPU are steps only if they are nearly all. */
static const double LEAST_SHARE = 0.4, LEAST_GRAPH_SHARE = 0.1, UNBROKEN_SHARE = 0.8;
/* Turns that are all over this soon, in a much longer run, only set something up. */
enum { SHORTEST_LOOP_NS = 1000000 };
/* With fewer launches than this a turn is only a kernel that was started again. A graph is a turn by itself.
 */
enum { FEWEST_LAUNCHES_A_TURN = 2 };
/* A turn this many times the usual one is the program doing something else. */
enum { PAUSE_FACTOR = 1000 };

static bool is_wanted(const struct marker_request *request, const struct track *track) {
    return request->pid == NO_ID || track->process->pid == request->pid;
}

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
            !is_wanted(request, trace_track_of(trace, lane)))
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

/* The last of a turn's items: the one before the next turn, or as many as a regular turn has. */
static size_t last_of_turn(const struct period *period, size_t turn) {
    const size_t next = turn + 1 < period->starts.count ? period->starts.items[turn + 1] : period->end;
    return MIN(next, period->starts.items[turn] + period->length) - 1;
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
        &(struct sequence){lane->name, lane->count, pool_count(&trace->zones), NULL, LEAST_SHARE});
    struct marker marker = {.source = MARKER_SEQUENCE};
    for (size_t turn = 0; turn < period.starts.count; turn++) {
        const struct range_ref range = {candidate->lane, period.starts.items[turn]};
        ARRAY_PUSH(marker.turns,
                   (struct turn){span_of_siblings(trace, range, last_of_turn(&period, turn)), range});
    }
    bool has_own = false;
    size_t eligible = 0;
    for (size_t i = 0; i < period.length; i++) {
        has_own |= !strcmp(trace_label(trace, lane, period.example + i), candidate->name);
        eligible += marker_is_eligible(trace_label(trace, lane, period.example + i));
    }
    if (marker.turns.count && has_own && 2 * eligible > period.length && period.length <= MOST_SIBLINGS &&
        period.length > 1 && account_for_turns(trace, lane, &marker)) {
        marker.name = memory_string(trace_label(trace, lane, period.example));
        marker.reason = describe_siblings(trace, lane->name + period.example, period.length);
    } else {
        marker_free(&marker);
    }
    free(period.starts.items);
    return marker;
}

/* A thread's launches and waits in order, as symbols: the operation that a call launched, or past those the
 * call's name. */
struct call_stream {
    ARRAY(uint32_t) symbols;
    ARRAY(uint32_t) calls;
    bool *ends_turns;
};

static struct call_stream stream_of(const struct trace *trace, const struct track *track) {
    const struct gpu *gpu = &trace->gpu;
    const uint32_t operations = (uint32_t)gpu->operations.count;
    struct call_stream stream = {
        .ends_turns = memory_zeroed((size_t)operations + pool_count(&trace->symbols), sizeof(bool))};
    uint32_t *launched = memory_alloc(track->call_count, sizeof *launched);
    const struct edges *edges = &trace->edges[EDGE_LAUNCH];
    for (size_t i = edges->count; i-- > 0;) {
        const struct range_ref call = trace_range_of(trace, edges->by_from[i].from),
                               work = trace_range_of(trace, edges->by_from[i].to);
        const size_t own = trace_lane(trace, call.lane)->row[call.index] - track->first_call;
        if (own < track->call_count)
            launched[own] = gpu->work.operation[trace_lane(trace, work.lane)->row[work.index]];
    }
    for (size_t i = 0; i < track->call_count; i++) {
        const struct cuda_call *call = &gpu->calls.items[track->first_call + i];
        if (!call->work_count && gpu->effects[track->first_call + i].role != CALL_SYNC) continue;
        const uint32_t symbol = call->work_count ? launched[i] : operations + call->name;
        ARRAY_PUSH(stream.symbols, symbol);
        ARRAY_PUSH(stream.calls, (uint32_t)(track->first_call + i));
        stream.ends_turns[symbol] = !call->work_count || gpu->operations.items[symbol].kind == WORK_GRAPH;
    }
    free(launched);
    return stream;
}

static const struct track *busiest_launcher(const struct marker_request *request) {
    const struct track *best = NULL;
    for (const struct track *track = request->trace->tracks.items; track < ARRAY_END(request->trace->tracks);
         track++)
        if (is_wanted(request, track) && track->call_count &&
            track->launched.count > (best ? best->launched.count : 0))
            best = track;
    return best;
}

static bool is_one_layer(const struct trace *trace, const struct track *track, struct span turn) {
    const size_t launches = launched_within(&track->launched, turn);
    const size_t first = search_at_least(track->launched.time_ns, 0, track->launched.count, turn.start_ns);
    struct range_ref range = launches
                                 ? trace_innermost_at(trace, (uint32_t)(track - trace->tracks.items),
                                                      track->launched.time_ns[first + launches / 2], NULL)
                                 : NO_RANGE;
    for (; range.lane != NO_ID; range = trace_parent(trace, range)) {
        const struct lane *lane = trace_lane(trace, range.lane);
        const size_t own = launched_within(&track->launched, lane_span(lane, range.index));
        if (known_name_find(LAYER_WORDS, trace_label(trace, lane, range.index)) && 2 * own >= launches &&
            own <= 2 * launches)
            return true;
    }
    return false;
}

/* The stretch that the turns would take without their pauses. A burst of launches at start-up, and one more
 * at exit, span the run and yet are a corner of it. */
static struct span span_without_pauses(const struct marker *marker) {
    const struct turn *turns = marker->turns.items;
    const size_t count = marker->turns.count - 1;
    int64_t *periods_ns = memory_alloc(count, sizeof *periods_ns);
    for (size_t i = 0; i < count; i++) periods_ns[i] = turns[i + 1].span.start_ns - turns[i].span.start_ns;
    const int64_t usual_ns = select_median(periods_ns, count);
    struct span span = {turns[0].span.start_ns, turns[0].span.start_ns + usual_ns};
    for (size_t i = 0; i < count; i++)
        span.end_ns += periods_ns[i] / PAUSE_FACTOR > usual_ns ? usual_ns : periods_ns[i];
    free(periods_ns);
    return span;
}

struct marker loop_of_launches(const struct marker_request *request) {
    const struct trace *trace = request->trace;
    const struct track *track = busiest_launcher(request);
    struct marker marker = {0};
    if (!track) return marker;
    const struct gpu *gpu = &trace->gpu;
    struct call_stream stream = stream_of(trace, track);
    if (!stream.symbols.count) {
        free(stream.ends_turns);
        return marker;
    }
    struct period period = sequence_find_period(&(struct sequence){
        stream.symbols.items, stream.symbols.count, gpu->operations.count + pool_count(&trace->symbols),
        stream.ends_turns, LEAST_GRAPH_SHARE});
    bool waits = false;
    size_t launches = 0, kernels = 0, graphs = 0;
    for (size_t i = 0; i < period.length; i++) {
        const uint32_t symbol = stream.symbols.items[period.example + i];
        waits |= stream.ends_turns[symbol];
        if (symbol >= gpu->operations.count) continue;
        launches++;
        kernels += gpu->operations.items[symbol].kind == WORK_KERNEL;
        graphs += gpu->operations.items[symbol].kind == WORK_GRAPH;
    }
    const double share = ratio((int64_t)(period.regular * period.length), (int64_t)stream.symbols.count);
    if (graphs ||
        (kernels && launches >= FEWEST_LAUNCHES_A_TURN && share >= (waits ? LEAST_SHARE : UNBROKEN_SHARE))) {
        marker = (struct marker){
            .name = memory_string("GPU launches"),
            .source = MARKER_LAUNCHES,
            .reason = string_printf("the same %s in %zu of %zu steps",
                                    launches > 1 ? units_counted(launches, "launch").text : "graph",
                                    period.regular, period.starts.count)};
        for (size_t turn = 0; turn < period.starts.count; turn++) {
            const uint32_t first = stream.calls.items[period.starts.items[turn]],
                           last = stream.calls.items[last_of_turn(&period, turn)];
            const int64_t start_ns = gpu->calls.items[first].start_ns;
            ARRAY_PUSH(marker.turns,
                       (struct turn){{start_ns, MAX(gpu->calls.items[last].end_ns, start_ns + 1)},
                                     launch_range_of_call(trace, first)});
        }
    }
    if (marker.turns.count && (is_one_layer(trace, track, marker.turns.items[marker.turns.count / 2].span) ||
                               is_a_corner(trace, span_without_pauses(&marker))))
        marker_free(&marker);
    free(period.starts.items);
    free(stream.symbols.items);
    free(stream.calls.items);
    free(stream.ends_turns);
    return marker;
}
