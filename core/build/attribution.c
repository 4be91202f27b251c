#include "core/build/attribution.h"

#include "core/base/sort.h"
#include "core/knowledge/knowledge.h"

/* Finds one range around each of some rising times. A time that has its range is stepped over from then on,
 * so the work does not grow with the number of ranges that are open at once. */
struct search {
    const int64_t *times_ns;
    size_t count;
    const bool *wanted; /* by zone; NULL: all */
    struct enclosure {
        uint32_t zone; /* NO_ID: in no range */
        bool is_nested;
    } * found;
    size_t *next; /* by time, and one more: itself until it has its range, and then a later one */
};

static size_t first_without_range(const struct search *search, size_t at) {
    size_t *next = search->next;
    /* Halving the path keeps later searches short. */
    for (; next[at] != at; at = next[at]) next[at] = next[next[at]];
    return at;
}

static void search_lane(const struct search *search, const struct lane *lane) {
    const int64_t *times_ns = search->times_ns;
    for (size_t at = first_without_range(search, 0), range = 0; at < search->count; range++) {
        range = search_ahead(lane->end_ns, range, lane->count, times_ns[at] + 1);
        if (range == lane->count) break;
        if (search->wanted && !search->wanted[lane->name[range]]) continue;
        at = first_without_range(search, search_ahead(times_ns, at, search->count, lane->start_ns[range]));
        for (; at < search->count && times_ns[at] < lane->end_ns[range];
             at = first_without_range(search, at + 1)) {
            search->found[at] = (struct enclosure){lane->name[range], lane->kind == LANE_NESTED};
            search->next[at] = at + 1;
        }
    }
}

/* For each time, the innermost push/pop range that is open on the track, or else the range of its first lane
 * that has one. The caller frees the array. O((times + ranges) log n). */
static struct enclosure *find_enclosures(const struct trace *trace, const struct track *track,
                                         const int64_t *times_ns, size_t count, const bool *wanted) {
    const struct search search = {times_ns, count, wanted, memory_alloc(count, sizeof *search.found),
                                  memory_alloc(count + 1, sizeof *search.next)};
    for (size_t i = 0; i < count; i++) search.found[i] = (struct enclosure){.zone = NO_ID};
    for (size_t i = 0; i <= count; i++) search.next[i] = i;
    for (uint32_t i = track->lane_count; i > 0; i--) {
        const struct lane *lane = trace_lane(trace, track->first_lane + i - 1);
        if (lane->kind == LANE_NESTED) search_lane(&search, lane);
    }
    for (uint32_t i = 0; i < track->lane_count; i++) {
        const struct lane *lane = trace_lane(trace, track->first_lane + i);
        if (lane->kind != LANE_NESTED && kind_is(lane->kind, KIND_ANNOTATION)) search_lane(&search, lane);
    }
    free(search.next);
    return search.found;
}

static int64_t *call_starts(const struct cuda_call *calls, size_t count) {
    int64_t *starts_ns = memory_alloc_bulk(count, sizeof *starts_ns);
    for (size_t i = 0; i < count; i++) starts_ns[i] = calls[i].start_ns;
    return starts_ns;
}

struct delegation {
    const struct trace *trace;
    const struct track *track;
    const bool *is_autograd; /* by zone */
    bool *is_for_main;       /* by call of the track */
};

static void find_delegated(void *context, size_t from, size_t to) {
    const struct delegation *delegation = context;
    const struct trace *trace = delegation->trace;
    const struct track *track = delegation->track;
    const size_t count = to - from;
    int64_t *starts_ns = call_starts(trace->gpu.calls.items + track->first_call + from, count);
    struct enclosure *any = find_enclosures(trace, track, starts_ns, count, NULL),
                     *autograd = find_enclosures(trace, track, starts_ns, count, delegation->is_autograd);
    for (size_t i = 0; i < count; i++)
        delegation->is_for_main[from + i] = any[i].zone == NO_ID || autograd[i].zone != NO_ID;
    free(autograd);
    free(any);
    free(starts_ns);
}

struct timed_call {
    int64_t time_ns;
    uint32_t call;
};

NAMED_ARRAY(launch_list, struct timed_call);

/* A launch counts for its own thread. It also counts for the main thread if it was made outside any range,
 * or by the autograd engine, which runs the main thread's backward pass on a thread of its own. */
static void list_launches(const struct trace *trace, uint32_t id, const bool *is_autograd,
                          struct launch_list *lists, struct task *task) {
    const struct track *track = &trace->tracks.items[id];
    bool *is_for_main = memory_zeroed(track->call_count, sizeof *is_for_main);
    if (!track->thread.is_main)
        task_run_slices(task, track->call_count, find_delegated,
                        &(struct delegation){trace, track, is_autograd, is_for_main});
    struct launch_list *of_main = &lists[track->process->main_track];
    for (size_t i = 0; i < track->call_count; i++) {
        const struct cuda_call *call = &trace->gpu.calls.items[track->first_call + i];
        const struct timed_call launch = {call->start_ns, (uint32_t)(track->first_call + i)};
        if (!call->work_count) continue;
        ARRAY_PUSH(lists[id], launch);
        if (is_for_main[i]) ARRAY_PUSH(*of_main, launch);
    }
    free(is_for_main);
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
                           struct task *task) {
    const size_t count = launched->count = list->count;
    if (!count) return;
    sort_by_leading_time(list->items, count, sizeof *list->items);
    launched->time_ns = memory_alloc(count, sizeof *launched->time_ns);
    launched->sum_ns = memory_zeroed(count + 1, sizeof *launched->sum_ns);
    launched->call = memory_alloc(count, sizeof *launched->call);
    task_run_slices(task, count, fill_launched, &(struct launch_totals){gpu, list->items, launched});
    for (size_t i = 0; i < count; i++) launched->sum_ns[i + 1] += launched->sum_ns[i];
    ARRAY_FREE(*list);
}

bool attribution_build(struct trace *trace, struct task *task) {
    if (!trace->gpu.calls.count) return true;
    bool *is_autograd = memory_alloc(pool_count(&trace->zones), sizeof *is_autograd);
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        is_autograd[zone] = known_name_find(DELEGATED_RANGES, trace_zone_name(trace, zone)) != NULL;
    struct launch_list *lists = memory_zeroed(trace->tracks.count, sizeof *lists);
    for (uint32_t id = 0; id < trace->tracks.count && !task->cancelled; id++)
        if (trace->tracks.items[id].call_count) list_launches(trace, id, is_autograd, lists, task);
    for (size_t id = 0; id < trace->tracks.count; id++)
        total_launches(&trace->gpu, &lists[id], &trace->tracks.items[id].launched, task);
    free(lists);
    free(is_autograd);
    return !task->cancelled;
}

/* Only a push/pop range replaces a zone that the call has already. */
static void name_call(struct cuda_call *call, struct enclosure enclosure) {
    if (enclosure.is_nested || call->zone == NO_ID) call->zone = enclosure.zone;
}

struct thread_calls {
    const struct trace *trace;
    uint32_t id;
};

static void name_answered_calls(void *context, size_t from, size_t to) {
    const struct thread_calls *thread = context;
    const struct track *track = &thread->trace->tracks.items[thread->id];
    struct enclosure *found =
        find_enclosures(thread->trace, track, track->launched.time_ns + from, to - from, NULL);
    for (size_t i = from; i < to; i++) {
        struct cuda_call *call = &thread->trace->gpu.calls.items[track->launched.call[i]];
        if (call->track != thread->id) name_call(call, found[i - from]);
    }
    free(found);
}

static void name_own_calls(void *context, size_t from, size_t to) {
    const struct thread_calls *thread = context;
    const struct track *track = &thread->trace->tracks.items[thread->id];
    struct cuda_call *calls = thread->trace->gpu.calls.items + track->first_call + from;
    int64_t *starts_ns = call_starts(calls, to - from);
    struct enclosure *found = find_enclosures(thread->trace, track, starts_ns, to - from, NULL);
    for (size_t i = 0; i < to - from; i++) name_call(&calls[i], found[i]);
    free(found);
    free(starts_ns);
}

void attribution_name_zones(struct trace *trace, struct task *task) {
    /* The main threads' ranges come first, so that a range on the call's own thread replaces them. */
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        if (track->thread.is_main && track->call_count < trace->gpu.calls.count)
            task_run_slices(task, track->launched.count, name_answered_calls,
                            &(struct thread_calls){trace, id});
    }
    for (uint32_t id = 0; id < trace->tracks.count; id++)
        if (trace->tracks.items[id].call_count)
            task_run_slices(task, trace->tracks.items[id].call_count, name_own_calls,
                            &(struct thread_calls){trace, id});
}
