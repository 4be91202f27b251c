/* The loop of a program without ranges: a sequence of launches and waits that one thread repeats. */
#include <string.h>

#include "core/analysis/frames/candidates.h"
#include "core/analysis/frames/sequence.h"
#include "core/analysis/stats.h"
#include "core/base/shares.h"
#include "core/knowledge/knowledge.h"
#include "core/model/launches.h"

/* A graph launch stands for many kernels, so a loop of them need hold only this share of a thread's launches.
 */
static const double LEAST_GRAPH_SHARE = 0.1;
/* A turn this many times the usual one is the program doing something else. */
enum { PAUSE_FACTOR = 1000 };

/* What makes two launches the same. Sizes tell a program's kernels apart best, but change from step to step
 * in some loops. */
enum likeness { SAME_SHAPE, SAME_NAME };

/* A launch, or a wait for the GPU. */
struct item {
    uint32_t call;
    uint32_t work, device; /* the first that it launched; work is NO_ID in a wait */
};

NAMED_ARRAY(items, struct item);

struct search {
    const struct trace *trace;
    const struct track *track;
    struct items items;
};

/* What a regular turn is made of. */
struct contents {
    size_t launches, kernels, graphs, waits;
};

static const struct track *busiest_launcher(const struct marker_request *request) {
    const struct track *best = NULL;
    for (const struct track *track = request->trace->tracks.items; track < ARRAY_END(request->trace->tracks);
         track++)
        if (request_wants(request, track) && track->call_count &&
            track->launched.count > (best ? best->launched.count : 0))
            best = track;
    return best;
}

static struct items list_items(const struct marker_request *request, const struct track *track) {
    const struct trace *trace = request->trace;
    struct items items = {memory_alloc(track->call_count, sizeof(struct item)), 0, track->call_count};
    for (size_t i = 0; i < track->call_count; i++)
        items.items[i] = (struct item){.call = (uint32_t)(track->first_call + i), .work = NO_ID};
    const struct edges *edges = &trace->edges[EDGE_LAUNCH];
    for (size_t i = edges->count; i-- > 0;) {
        const struct range_ref call = trace_range_of(trace, edges->by_from[i].from),
                               work = trace_range_of(trace, edges->by_from[i].to);
        const size_t own = trace_lane(trace, call.lane)->row[call.index] - track->first_call;
        if (own >= track->call_count) continue;
        const struct lane *lane = trace_lane(trace, work.lane);
        items.items[own].work = lane->row[work.index];
        items.items[own].device = trace_track_of(trace, lane)->stream.device->id;
    }
    for (size_t i = 0; i < track->call_count; i++)
        if ((items.items[i].work != NO_ID || trace->gpu.effects[track->first_call + i].role == CALL_SYNC) &&
            windows_hold(request->windows, trace->gpu.calls.items[track->first_call + i].start_ns))
            items.items[items.count++] = items.items[i];
    return items;
}

static const struct cuda_call *call_at(const struct search *search, size_t at) {
    return &search->trace->gpu.calls.items[search->items.items[at].call];
}

/* NULL for a wait. */
static const struct gpu_operation *operation_at(const struct search *search, size_t at) {
    const struct gpu *gpu = &search->trace->gpu;
    const uint32_t work = search->items.items[at].work;
    return work == NO_ID ? NULL : &gpu->operations.items[gpu->work.operation[work]];
}

/* By operation, an id that like ones share. A wrapper counts as what it wraps: PyTorch picks one by how the
 * data is aligned. */
static uint32_t *classify_operations(const struct trace *trace, enum likeness likeness) {
    uint32_t *classes = memory_alloc(trace->gpu.operations.count, sizeof *classes);
    struct pool keys = {0};
    struct buffer key = {0};
    for (size_t i = 0; i < trace->gpu.operations.count; i++) {
        const struct gpu_operation *operation = &trace->gpu.operations.items[i];
        const char *wrapped = trace_symbol(trace, operation->variant);
        buffer_clear(&key);
        buffer_printf(&key, "%d %u ", (int)operation->kind, operation->traits);
        if (operation->variant != operation->name)
            buffer_add_bytes(&key, wrapped, strcspn(wrapped, "["));
        else
            buffer_printf(&key, "%u %u", operation->name, likeness == SAME_SHAPE ? operation->full_name : 0);
        for (size_t axis = 0; likeness == SAME_SHAPE && axis < COUNT_OF(operation->grid); axis++)
            buffer_printf(&key, " %u %u", operation->grid[axis], operation->block[axis]);
        classes[i] = pool_add_text(&keys, key.text);
    }
    pool_free(&keys);
    free(key.text);
    return classes;
}

/* A launch on another device is another symbol, so a turn goes round all the devices. Streams are not told
 * apart, as programs hand out work to them in any order. */
static struct period find_period(const struct search *search, enum likeness likeness) {
    const struct gpu *gpu = &search->trace->gpu;
    const size_t count = search->items.count;
    uint32_t *classes = classify_operations(search->trace, likeness),
             *symbols = memory_alloc(count, sizeof *symbols);
    bool *ends_turns = memory_alloc(count, sizeof *ends_turns);
    struct map ids = {0};
    for (size_t i = 0; i < count; i++) {
        const struct item item = search->items.items[i];
        const uint64_t key = item.work == NO_ID
                                 ? map_pair(NO_ID, call_at(search, i)->name)
                                 : map_pair(classes[gpu->work.operation[item.work]], item.device);
        symbols[i] = map_find_or_add(&ids, key, (uint32_t)ids.count);
        ends_turns[symbols[i]] = item.work == NO_ID || operation_at(search, i)->kind == WORK_GRAPH;
    }
    const struct period period =
        sequence_find_period(&(struct sequence){symbols, count, ids.count, ends_turns, LEAST_GRAPH_SHARE});
    map_free(&ids);
    free(classes);
    free(symbols);
    free(ends_turns);
    return period;
}

static struct contents contents_of(const struct search *search, const struct period *period) {
    struct contents contents = {0};
    for (size_t i = 0; i < period->length; i++) {
        const struct gpu_operation *operation = operation_at(search, period->example + i);
        ++*(operation ? &contents.launches : &contents.waits);
        contents.kernels += operation && operation->kind == WORK_KERNEL;
        contents.graphs += operation && operation->kind == WORK_GRAPH;
    }
    return contents;
}

/* The GPU time of the kernels and graphs among these items. */
static int64_t computing_ns(const struct search *search, size_t from, size_t to) {
    int64_t sum_ns = 0;
    for (size_t i = from; i < to; i++)
        if (operation_at(search, i) && work_computes(operation_at(search, i)->kind))
            sum_ns += call_at(search, i)->gpu_ns;
    return sum_ns;
}

static int64_t bytes_of_turn(const struct search *search, size_t start, size_t length) {
    int64_t bytes = 0;
    for (size_t i = start; i < MIN(start + length, search->items.count); i++)
        if (operation_at(search, i)) bytes += search->trace->gpu.work.bytes[search->items.items[i].work];
    return bytes;
}

/* Loading a model's weights is copy after copy too, but those differ in size. */
static bool copies_alike(const struct search *search, const struct period *period) {
    const int64_t usual =
        bytes_of_turn(search, period->starts.items[period->starts.count / 2], period->length);
    int64_t alike = 0;
    for (size_t turn = 0; turn < period->starts.count; turn++)
        alike += bytes_of_turn(search, period->starts.items[turn], period->length) == usual;
    return ratio(alike, (int64_t)period->starts.count) >= NEARLY_ALL;
}

/* How long the turns take, on the host or on the GPU, without their pauses. A burst of launches at start-up,
 * and one more at exit, span the run and yet fill little of it. */
static int64_t working_time_ns(const struct search *search, const struct period *period) {
    const size_t *starts = period->starts.items, count = period->starts.count - 1;
    int64_t *periods_ns = memory_alloc(count, sizeof *periods_ns);
    for (size_t i = 0; i < count; i++)
        periods_ns[i] = call_at(search, starts[i + 1])->start_ns - call_at(search, starts[i])->start_ns;
    int64_t *copy_ns = memory_copy(periods_ns, count, sizeof *copy_ns);
    const int64_t usual_ns = select_median(copy_ns, count);
    int64_t sum_ns = usual_ns;
    for (size_t i = 0; i < count; i++)
        sum_ns += periods_ns[i] / PAUSE_FACTOR > usual_ns ? usual_ns : periods_ns[i];
    free(periods_ns);
    free(copy_ns);
    return MAX(sum_ns, computing_ns(search, starts[0], period->end));
}

/* Whether many launches after the turns hold a third of the GPU's time. They are then only one
 * phase. */
static bool leaves_out_much(const struct search *search, const struct period *period) {
    enum { MANY_LAUNCHES = 32 };
    int64_t balance_ns = 0;
    size_t later = 0;
    for (size_t i = period->starts.items[0]; i < search->items.count; i++) {
        later += i >= period->end && operation_at(search, i);
        balance_ns += i < period->end ? -call_at(search, i)->gpu_ns : 2 * call_at(search, i)->gpu_ns;
    }
    return later >= MANY_LAUNCHES && balance_ns > 0;
}

/* The less a turn holds, the more of the program's work its repeats must be: any program fills a few buffers
 * in a row. */
static bool is_loop(const struct search *search, const struct period *period, enum likeness likeness) {
    const struct contents turn = contents_of(search, period);
    const size_t count = search->items.count;
    if (!turn.launches || (likeness == SAME_NAME && !turn.waits)) return false;
    const int64_t working_ns = working_time_ns(search, period), first_ns = call_at(search, 0)->start_ns;
    if (is_a_corner(search->trace, working_ns, first_ns)) return false;
    if (turn.graphs) return true;
    if (leaves_out_much(search, period)) return false;
    const double share = ratio((int64_t)(period->regular * period->length), (int64_t)count);
    if (share < (turn.waits && turn.kernels ? SEQUENCE_LEAST_SHARE : NEARLY_ALL)) return false;
    if (!turn.kernels)
        return copies_alike(search, period) && 2 * working_ns >= search->trace->work_span.end_ns - first_ns;
    return turn.launches > 1 ||
           2 * computing_ns(search, period->starts.items[0], period->end) >= computing_ns(search, 0, count);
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

static struct marker marker_of(const struct search *search, const struct period *period) {
    const struct contents contents = contents_of(search, period);
    const char *one = contents.graphs ? "graph" : contents.kernels ? "kernel" : "copy";
    struct marker marker = {
        .name = memory_string("GPU launches"),
        .source = MARKER_LAUNCHES,
        .reason = string_printf("the same %s in %zu of %zu steps",
                                contents.launches > 1 ? units_counted(contents.launches, "launch").text : one,
                                period->regular, period->starts.count)};
    for (size_t turn = 0; turn < period->starts.count; turn++) {
        const size_t first = period->starts.items[turn];
        const int64_t start_ns = call_at(search, first)->start_ns,
                      end_ns = call_at(search, period_last_of_turn(period, turn))->end_ns;
        ARRAY_PUSH(marker.turns,
                   (struct turn){{start_ns, MAX(end_ns, start_ns + 1)},
                                 launch_range_of_call(search->trace, search->items.items[first].call)});
    }
    return marker;
}

struct marker loop_of_launches(const struct marker_request *request) {
    struct search search = {.trace = request->trace, .track = busiest_launcher(request)};
    struct marker marker = {0};
    if (search.track) search.items = list_items(request, search.track);
    for (enum likeness likeness = SAME_SHAPE; likeness <= SAME_NAME && search.items.count && !marker.name;
         likeness++) {
        const struct period period = find_period(&search, likeness);
        if (period.starts.count > 1 && is_loop(&search, &period, likeness))
            marker = marker_of(&search, &period);
        free(period.starts.items);
    }
    if (marker.name &&
        is_one_layer(search.trace, search.track, marker.turns.items[marker.turns.count / 2].span))
        marker_free(&marker);
    free(search.items.items);
    return marker;
}
