#include "core/build/attribution.h"

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/settings/knowledge.h"

/* Calls `visit` for each of the track's lanes of ranges that is open at each of the times, outer lanes first.
 */
static void sweep(const struct trace *trace, const struct track *track, const int64_t *times_ns, size_t count,
                  void (*visit)(void *context, size_t index, const struct lane *lane, uint32_t zone),
                  void *context) {
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (!kind_is(lane->kind, KIND_ANNOTATION)) continue;
        for (size_t at = 0, range = 0; at < count;) {
            range = search_ahead(lane->end_ns, range, lane->count, times_ns[at] + 1);
            if (range == lane->count) break;
            at = search_ahead(times_ns, at, count, lane->start_ns[range]);
            for (; at < count && times_ns[at] < lane->end_ns[range]; at++)
                visit(context, at, lane, lane->name[range]);
        }
    }
}

static int64_t *call_starts(const struct cuda_call *calls, size_t count) {
    int64_t *starts_ns = memory_alloc_bulk(count, sizeof *starts_ns);
    for (size_t i = 0; i < count; i++) starts_ns[i] = calls[i].start_ns;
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
    if (!track->thread.is_main) {
        int64_t *starts_ns = call_starts(trace->gpu.calls.items + track->first_call, track->call_count);
        sweep(trace, track, starts_ns, track->call_count, note_surroundings, &around);
        free(starts_ns);
    }
    struct launch_list *of_main = &lists[track->process->main_track];
    for (size_t i = 0; i < track->call_count; i++) {
        const struct cuda_call *call = &trace->gpu.calls.items[track->first_call + i];
        const struct timed_call launch = {call->start_ns, (uint32_t)(track->first_call + i)};
        if (!call->work_count) continue;
        ARRAY_PUSH(lists[id], launch);
        if (!track->thread.is_main && around.flags[i] != IN_A_RANGE) ARRAY_PUSH(*of_main, launch);
    }
    free(around.flags);
}

struct launch_totals {
    const struct gpu *gpu;
    struct timed_call *list;
    const struct launched *launched;
};

static void fill_launched(void *context, size_t from, size_t to) {
    const struct launch_totals *launch_totals = context;
    const struct launched *launched = launch_totals->launched;
    MEMORY_PREPARE(launched->time_ns, from, to);
    MEMORY_PREPARE(launched->sum_ns, from, to);
    MEMORY_PREPARE(launched->call, from, to);
    for (size_t i = from; i < to; i++) {
        launched->time_ns[i] = launch_totals->list[i].time_ns;
        launched->call[i] = launch_totals->list[i].call;
        launched->sum_ns[i + 1] = launch_totals->gpu->calls.items[launched->call[i]].gpu_ns;
    }
}

static void total_launches(const struct gpu *gpu, struct launch_list *list, struct launched *launched,
                           struct job *job) {
    const size_t count = launched->count = list->count;
    if (!count) return;
    sort_by_leading_time(list->items, count, sizeof *list->items);
    launched->time_ns = memory_alloc(count, sizeof *launched->time_ns);
    launched->sum_ns = memory_zeroed(count + 1, sizeof *launched->sum_ns);
    launched->call = memory_alloc(count, sizeof *launched->call);
    job_run_slices(job, count, fill_launched, &(struct launch_totals){gpu, list->items, launched});
    for (size_t i = 0; i < count; i++) launched->sum_ns[i + 1] += launched->sum_ns[i];
    ARRAY_FREE(*list);
}

bool attribution_build(struct trace *trace, struct job *job) {
    if (!trace->gpu.calls.count) return true;
    bool *is_autograd = memory_alloc(pool_count(&trace->zones), sizeof *is_autograd);
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        is_autograd[zone] = known_name_find(DELEGATED_RANGES, trace_zone_name(trace, zone)) != NULL;
    struct launch_list *lists = memory_zeroed(trace->tracks.count, sizeof *lists);
    for (uint32_t id = 0; id < trace->tracks.count; id++)
        if (trace->tracks.items[id].call_count) list_launches(trace, id, is_autograd, lists);
    for (size_t id = 0; id < trace->tracks.count; id++)
        total_launches(&trace->gpu, &lists[id], &trace->tracks.items[id].launched, job);
    free(lists);
    free(is_autograd);
    return !job->cancelled;
}

struct named_calls {
    struct cuda_call *calls;
    const uint32_t *call_ids; /* NULL: the index is the call */
    uint32_t skipped_track;
};

static void name_call(void *context, size_t index, const struct lane *lane, uint32_t zone) {
    const struct named_calls *named_calls = context;
    struct cuda_call *call =
        &named_calls->calls[named_calls->call_ids ? named_calls->call_ids[index] : index];
    if (call->track != named_calls->skipped_track && (lane->kind == LANE_NESTED || call->zone == NO_ID))
        call->zone = zone;
}

struct thread_calls {
    const struct trace *trace;
    uint32_t id;
};

static void name_answered_calls(void *context, size_t from, size_t to) {
    const struct thread_calls *named_calls = context;
    const struct track *track = &named_calls->trace->tracks.items[named_calls->id];
    sweep(named_calls->trace, track, track->launched.time_ns + from, to - from, name_call,
          &(struct named_calls){named_calls->trace->gpu.calls.items, track->launched.call + from,
                                named_calls->id});
}

static void name_own_calls(void *context, size_t from, size_t to) {
    const struct thread_calls *named_calls = context;
    const struct track *track = &named_calls->trace->tracks.items[named_calls->id];
    struct cuda_call *calls = named_calls->trace->gpu.calls.items + track->first_call + from;
    int64_t *starts_ns = call_starts(calls, to - from);
    sweep(named_calls->trace, track, starts_ns, to - from, name_call,
          &(struct named_calls){calls, NULL, NO_ID});
    free(starts_ns);
}

void attribution_name_zones(struct trace *trace, struct job *job) {
    /* The main threads' ranges come first, so that a range on the call's own thread replaces them. */
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        if (track->thread.is_main && track->call_count < trace->gpu.calls.count)
            job_run_slices(job, track->launched.count, name_answered_calls,
                           &(struct thread_calls){trace, id});
    }
    for (uint32_t id = 0; id < trace->tracks.count; id++)
        if (trace->tracks.items[id].call_count)
            job_run_slices(job, trace->tracks.items[id].call_count, name_own_calls,
                           &(struct thread_calls){trace, id});
}
