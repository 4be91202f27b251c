#include "core/model/attribution.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/base/text.h"

static void sort_calls(struct call_record *calls, size_t count) {
    sort_by_leading_time(calls, count, sizeof *calls);
    size_t sorted = 1;
    while (sorted < count && calls[sorted - 1].thread <= calls[sorted].thread) sorted++;
    if (sorted >= count) return;
    struct keyed *order = memory_alloc_bulk(count, sizeof *order);
    for (size_t i = 0; i < count; i++) order[i] = (struct keyed){calls[i].thread, i};
    sort_keyed(order, count);
    sort_arrange(calls, count, sizeof *calls, order);
    free(order);
}

size_t attribution_announce(struct call_record *calls, size_t count, struct builder *builder) {
    struct batch batch = {0};
    size_t kept = 0;
    sort_calls(calls, count);
    for (size_t i = 0; i < count; i++) {
        const struct call_record call = calls[i], *last = kept ? &calls[kept - 1] : NULL;
        /* With backtraces on, the profiler records a call twice, one row inside the other. */
        if (last && last->thread == call.thread && call.correlation &&
            last->correlation == call.correlation && call.start_ns < last->end_ns)
            continue;
        batch_add(&batch, call.thread, LANE_CALLS,
                  (struct record){call.start_ns, call.end_ns, call.name, (uint32_t)kept});
        calls[kept++] = call;
        if (batch.records.count == BATCH_RECORDS) builder_take(builder, &batch, kept);
    }
    builder_take(builder, &batch, kept + 1);
    batch_free(&batch);
    return kept;
}

/* Copies the calls into the trace, and returns their (pid, correlation) keys. */
static struct keyed *store_calls(struct trace *trace, const struct call_record *calls, size_t count) {
    struct keyed *keys = memory_alloc_bulk(count, sizeof *keys);
    struct gpu *gpu = &trace->gpu;
    gpu->calls.items = memory_alloc_bulk(count, sizeof *gpu->calls.items);
    gpu->calls.count = gpu->calls.capacity = count;
    uint32_t track = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || calls[i].thread != calls[i - 1].thread) track = trace_find_track(trace, calls[i].thread);
        struct track *owner = &trace->tracks.items[track];
        if (!owner->call_count++) owner->first_call = i;
        keys[i] = (struct keyed){map_pair(owner->pid, calls[i].correlation), i};
        gpu->calls.items[i] = (struct cuda_call){.start_ns = calls[i].start_ns,
                                                 .end_ns = calls[i].end_ns,
                                                 .name = calls[i].name,
                                                 .track = track,
                                                 .zone = NO_ID,
                                                 .first_work = NO_ID};
    }
    return keys;
}

/* Work that names no process belongs to the only one that made CUDA calls, if there is only one. */
static uint32_t only_caller(const struct trace *trace) {
    if (!trace->gpu.calls.count) return NO_ID;
    const uint32_t pid = trace->tracks.items[trace->gpu.calls.items[0].track].pid;
    return trace->tracks.items[ARRAY_LAST(trace->gpu.calls).track].pid == pid ? pid : NO_ID;
}

/* Among calls with one key (ids start again when a process execs), the last that began before the work. */
static uint32_t choose_call(const struct gpu *gpu, const struct keyed *keys, size_t count,
                            int64_t work_start_ns) {
    enum { MOST_CONSIDERED = 64 };
    uint64_t best = keys[0].value;
    for (size_t i = 1; i < MIN(count, (size_t)MOST_CONSIDERED) && keys[i].key == keys[0].key; i++) {
        const int64_t start_ns = gpu->calls.items[keys[i].value].start_ns,
                      best_ns = gpu->calls.items[best].start_ns;
        if (start_ns <= work_start_ns && (start_ns > best_ns || best_ns > work_start_ns))
            best = keys[i].value;
    }
    return (uint32_t)best;
}

static void tie_work(struct trace *trace, struct keyed *call_keys, const struct work_record *work) {
    struct gpu *gpu = &trace->gpu;
    const size_t count = gpu->launches.count;
    const uint32_t default_pid = only_caller(trace);
    struct keyed *work_keys = memory_alloc_bulk(count, sizeof *work_keys);
    for (size_t i = 0; i < count; i++)
        work_keys[i] = (struct keyed){
            map_pair(work[i].pid == NO_ID ? default_pid : work[i].pid, work[i].correlation), i};
    sort_keyed(work_keys, count);
    sort_keyed(call_keys, gpu->calls.count);
    for (size_t i = 0, at = 0; i < count; i++) {
        const uint32_t id = (uint32_t)work_keys[i].value;
        while (at < gpu->calls.count && call_keys[at].key < work_keys[i].key) at++;
        if (!work[id].correlation || at == gpu->calls.count || call_keys[at].key != work_keys[i].key) {
            gpu->launches.items[id].call = NO_ID;
            trace->capture.losses.unlaunched_work++;
            continue;
        }
        gpu->launches.items[id].call =
            choose_call(gpu, &call_keys[at], gpu->calls.count - at, work[id].start_ns);
        struct cuda_call *call = &gpu->calls.items[gpu->launches.items[id].call];
        call->gpu_ns += work[id].length_ns;
        if (call->first_work == NO_ID || work[id].start_ns < work[call->first_work].start_ns)
            call->first_work = id;
    }
    free(work_keys);
}

/* Calls `visit` for each of the track's lanes of ranges that is open at each of the times, outer lanes first.
 */
static void sweep(const struct trace *trace, const struct track *track, const int64_t *times_ns, size_t count,
                  void (*visit)(void *context, size_t index, const struct lane *lane, uint32_t zone),
                  void *context) {
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->kind > LANE_FREE) break;
        for (size_t at = 0, range = 0; at < count;) {
            range = search_ahead(lane->end_ns, range, lane->count, times_ns[at] + 1);
            if (range == lane->count) break;
            at = search_ahead(times_ns, at, count, lane->start_ns[range]);
            for (; at < count && times_ns[at] < lane->end_ns[range]; at++)
                visit(context, at, lane, lane->name[range]);
        }
    }
}

static int64_t *call_starts(const struct trace *trace, const struct track *track) {
    int64_t *starts_ns = memory_alloc(track->call_count, sizeof *starts_ns);
    for (size_t i = 0; i < track->call_count; i++)
        starts_ns[i] = trace->gpu.calls.items[track->first_call + i].start_ns;
    return starts_ns;
}

enum { IN_A_RANGE = 1, IN_AUTOGRAD = 2 };

struct surroundings {
    const bool *is_autograd; /* by zone */
    uint8_t *flags;          /* by call of the track */
};

static void note_surroundings(void *context, size_t index, const struct lane *lane, uint32_t zone) {
    (void)lane;
    const struct surroundings *around = context;
    around->flags[index] |= around->is_autograd[zone] ? IN_AUTOGRAD : IN_A_RANGE;
}

struct timed_call {
    int64_t time_ns;
    uint32_t call;
};

NAMED_ARRAY(launch_list, struct timed_call);

/* A launch counts for its own thread. It also counts for the main thread if it was made outside any range,
 * or by the autograd engine, which runs the main thread's backward pass on a thread of its own. */
static void list_launches(const struct trace *trace, uint32_t id, const bool *is_autograd,
                          struct launch_list *lists) {
    const struct track *track = &trace->tracks.items[id];
    struct surroundings around = {is_autograd, memory_zeroed(track->call_count, 1)};
    if (!track->is_main) {
        int64_t *starts_ns = call_starts(trace, track);
        sweep(trace, track, starts_ns, track->call_count, note_surroundings, &around);
        free(starts_ns);
    }
    struct launch_list *of_main = &lists[trace_find_process(trace, track->pid)->main_track];
    for (size_t i = 0; i < track->call_count; i++) {
        const struct cuda_call *call = &trace->gpu.calls.items[track->first_call + i];
        const struct timed_call launch = {call->start_ns, (uint32_t)(track->first_call + i)};
        if (call->first_work == NO_ID) continue;
        ARRAY_PUSH(lists[id], launch);
        if (!track->is_main && around.flags[i] != IN_A_RANGE) ARRAY_PUSH(*of_main, launch);
    }
    free(around.flags);
}

static void total_launches(const struct gpu *gpu, struct launch_list *list, struct launched *launched) {
    const size_t count = launched->count = list->count;
    if (!count) return;
    sort_by_leading_time(list->items, count, sizeof *list->items);
    launched->time_ns = memory_alloc_bulk(count, sizeof *launched->time_ns);
    launched->sum_ns = memory_alloc_bulk(count + 1, sizeof *launched->sum_ns);
    launched->call = memory_alloc_bulk(count, sizeof *launched->call);
    launched->sum_ns[0] = 0;
    for (size_t i = 0; i < count; i++) {
        launched->time_ns[i] = list->items[i].time_ns;
        launched->call[i] = list->items[i].call;
        launched->sum_ns[i + 1] = launched->sum_ns[i] + gpu->calls.items[launched->call[i]].gpu_ns;
    }
    ARRAY_FREE(*list);
}

void attribution_build(struct trace *trace, struct call_records *calls, struct work_records *work) {
    if (!calls->count && !trace->gpu.launches.count) return;
    struct keyed *call_keys = store_calls(trace, calls->items, calls->count);
    ARRAY_FREE(*calls);
    tie_work(trace, call_keys, work->items);
    ARRAY_FREE(*work);
    free(call_keys);

    bool *is_autograd = memory_alloc(pool_count(&trace->zones), sizeof *is_autograd);
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        is_autograd[zone] = text_starts_with(trace_zone_name(trace, zone), "autograd::engine");
    struct launch_list *lists = memory_zeroed(trace->tracks.count, sizeof *lists);
    for (uint32_t id = 0; id < trace->tracks.count; id++)
        if (trace->tracks.items[id].call_count) list_launches(trace, id, is_autograd, lists);
    for (size_t id = 0; id < trace->tracks.count; id++)
        total_launches(&trace->gpu, &lists[id], &trace->tracks.items[id].launched);
    free(lists);
    free(is_autograd);
}

struct naming {
    struct cuda_call *calls;
    const uint32_t *call_ids; /* NULL: the index is the call */
    uint32_t skipped_track;
};

static void name_call(void *context, size_t index, const struct lane *lane, uint32_t zone) {
    const struct naming *naming = context;
    struct cuda_call *call = &naming->calls[naming->call_ids ? naming->call_ids[index] : index];
    if (call->track != naming->skipped_track && (lane->kind == LANE_NESTED || call->zone == NO_ID))
        call->zone = zone;
}

void attribution_name_zones(struct trace *trace) {
    /* The main threads' ranges come first, so that a range on the call's own thread replaces them. */
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        if (track->is_main && track->launched.count && track->call_count < trace->gpu.calls.count)
            sweep(trace, track, track->launched.time_ns, track->launched.count, name_call,
                  &(struct naming){trace->gpu.calls.items, track->launched.call, id});
    }
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        if (!track->call_count) continue;
        int64_t *starts_ns = call_starts(trace, track);
        sweep(trace, track, starts_ns, track->call_count, name_call,
              &(struct naming){trace->gpu.calls.items + track->first_call, NULL, NO_ID});
        free(starts_ns);
    }
}
