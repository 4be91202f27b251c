#include "core/build/correlation.h"

#include "core/base/sort.h"

struct call_lanes {
    const struct call_record *calls;
    struct builder *builder;
};

static void add_call_slice(void *context, size_t from, size_t to) {
    const struct call_lanes *call_lanes = context;
    struct batch batch = {0};
    for (size_t i = from; i < to; i++) {
        const struct call_record *call = &call_lanes->calls[i];
        batch_add(&batch, call->thread, LANE_CALLS,
                  (struct record){call->start_ns, call->end_ns, call->name, (uint32_t)i});
    }
    builder_take(call_lanes->builder, &batch, from);
    batch_free(&batch);
}

bool correlation_add_lanes(struct call_records *calls, struct builder *builder, struct task *task) {
    size_t kept = 0;
    sort_by_leading_time(calls->items, calls->count, sizeof *calls->items);
    ARRAY_SORT(*calls, item, item->thread);
    for (size_t i = 0; i < calls->count; i++) {
        const struct call_record call = calls->items[i], *last = kept ? &calls->items[kept - 1] : NULL;
        /* With backtraces on, the profiler records a call twice, one row inside the other. */
        if (!last || last->thread != call.thread || !call.correlation ||
            last->correlation != call.correlation || call.start_ns >= last->end_ns)
            calls->items[kept++] = call;
    }
    calls->count = kept;
    return task_run_slices(task, kept, add_call_slice, &(struct call_lanes){calls->items, builder});
}

/* Calls and work are keyed by process and correlation id. */
struct matcher {
    struct trace *trace;
    const struct builder *builder;
    struct call_record *calls;
    const struct work_record *work;
    struct keyed *call_keys, *work_keys;
    uint32_t *call_of_work;
    uint32_t default_pid;
    atomic_size_t unlaunched;
};

static void share_out_calls(struct trace *trace, const struct builder *builder,
                            const struct call_records *calls) {
    for (size_t from = 0, to = 0; from < calls->count; from = to) {
        while (to < calls->count && calls->items[to].thread == calls->items[from].thread) to++;
        struct track *owner = &trace->tracks.items[builder_track_of(builder, calls->items[from].thread)];
        owner->first_call = from;
        owner->call_count = to - from;
    }
}

static void store_calls(void *context, size_t from, size_t to) {
    const struct matcher *matcher = context;
    const struct call_record *calls = matcher->calls;
    struct cuda_call *stored = matcher->trace->gpu.calls.items;
    uint32_t track = 0;
    MEMORY_PREPARE(stored, from, to);
    MEMORY_PREPARE(matcher->call_keys, from, to);
    for (size_t i = from; i < to; i++) {
        if (i == from || calls[i].thread != calls[i - 1].thread)
            track = builder_track_of(matcher->builder, calls[i].thread);
        matcher->call_keys[i] = (struct keyed){map_pair(key_pid(calls[i].thread), calls[i].correlation), i};
        stored[i] = (struct cuda_call){.start_ns = calls[i].start_ns,
                                       .end_ns = calls[i].end_ns,
                                       .name = calls[i].name,
                                       .track = track,
                                       .zone = NO_ID};
    }
    memory_discard(matcher->calls + from, (to - from) * sizeof *calls);
}

/* Work that names no process belongs to the only one that made CUDA calls, if there is only one. */
static uint32_t only_caller(const struct trace *trace) {
    if (!trace->gpu.calls.count) return NO_ID;
    const uint32_t pid = trace->tracks.items[trace->gpu.calls.items[0].track].process->pid;
    return trace->tracks.items[ARRAY_LAST(trace->gpu.calls).track].process->pid == pid ? pid : NO_ID;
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

static void key_work(void *context, size_t from, size_t to) {
    const struct matcher *matcher = context;
    const struct work_record *work = matcher->work;
    MEMORY_PREPARE(matcher->work_keys, from, to);
    for (size_t i = from; i < to; i++)
        matcher->work_keys[i] = (struct keyed){
            map_pair(work[i].pid == NO_ID ? matcher->default_pid : work[i].pid, work[i].correlation), i};
}

static void sort_keys(void *context, size_t of_work, size_t worker) {
    (void)worker;
    const struct matcher *matcher = context;
    const struct gpu *gpu = &matcher->trace->gpu;
    sort_keyed(of_work ? matcher->work_keys : matcher->call_keys,
               of_work ? gpu->work.count : gpu->calls.count);
}

/* The first place whose key is at least `key`. */
static size_t find_key(const struct keyed *sorted, size_t count, uint64_t key) {
    size_t at = 0;
    for (size_t left = count + 1; left > 1; left -= left / 2)
        at += sorted[at + left / 2 - 1].key < key ? left / 2 : 0;
    return at;
}

/* A slice takes all the work of the keys that end in it, so no two slices write to one call. */
static void match_slice(void *context, size_t from, size_t to) {
    struct matcher *matcher = context;
    struct gpu *gpu = &matcher->trace->gpu;
    const struct keyed *work_keys = matcher->work_keys, *call_keys = matcher->call_keys;
    const struct work_record *work = matcher->work;
    const size_t count = gpu->work.count,
                 end = to == count ? count : find_key(work_keys, count, work_keys[to].key);
    size_t at = find_key(call_keys, gpu->calls.count, work_keys[from].key), unlaunched = 0;
    for (size_t i = find_key(work_keys, count, work_keys[from].key); i < end; i++) {
        const uint32_t id = (uint32_t)work_keys[i].value;
        while (at < gpu->calls.count && call_keys[at].key < work_keys[i].key) at++;
        if (!work[id].correlation || at == gpu->calls.count || call_keys[at].key != work_keys[i].key) {
            matcher->call_of_work[id] = NO_ID;
            const struct gpu_operation *operation = &gpu->operations.items[gpu->work.operation[id]];
            unlaunched += operation->kind != WORK_GRAPHICS && !(operation->traits & COPY_MIGRATION);
            continue;
        }
        matcher->call_of_work[id] =
            choose_call(gpu, &call_keys[at], gpu->calls.count - at, work[id].start_ns);
        struct cuda_call *call = &gpu->calls.items[matcher->call_of_work[id]];
        call->gpu_ns += work[id].length_ns;
        call->work_count++;
    }
    matcher->unlaunched += unlaunched;
}

static void make_edges(struct trace *trace, const uint32_t *call_of_work) {
    const struct lane *lanes = trace->lanes.items;
    uint32_t *call_events = memory_alloc_bulk(trace->gpu.calls.count, sizeof *call_events);
    for (size_t id = 0; id < trace->lanes.count; id++)
        for (uint32_t i = 0; lanes[id].kind == LANE_CALLS && i < lanes[id].count; i++)
            call_events[lanes[id].row[i]] = lanes[id].first_event + i;
    struct edge *edges = memory_alloc_bulk(trace->gpu.work.count, sizeof *edges);
    size_t count = 0;
    for (size_t id = 0; id < trace->lanes.count; id++) {
        for (uint32_t i = 0; lanes[id].kind == LANE_GPU && i < lanes[id].count; i++) {
            const uint32_t call = call_of_work[lanes[id].row[i]];
            if (call != NO_ID) edges[count++] = (struct edge){call_events[call], lanes[id].first_event + i};
        }
    }
    free(call_events);
    trace->edges[EDGE_LAUNCH] = edges_make(edges, count);
}

bool correlation_match(struct trace *trace, const struct builder *builder, struct call_records *calls,
                       struct work_records *work, struct task *task) {
    struct gpu *gpu = &trace->gpu;
    struct matcher matcher = {.trace = trace,
                              .builder = builder,
                              .call_of_work = memory_alloc(work->count, sizeof(uint32_t)),
                              .calls = calls->items,
                              .work = work->items,
                              .call_keys = memory_alloc(calls->count, sizeof(struct keyed)),
                              .work_keys = memory_alloc(work->count, sizeof(struct keyed))};
    ARRAY_RESERVE(gpu->calls, calls->count);
    gpu->calls.count = calls->count;
    share_out_calls(trace, builder, calls);
    bool ok = task_run_slices(task, calls->count, store_calls, &matcher);
    ARRAY_FREE(*calls);
    matcher.default_pid = ok ? only_caller(trace) : NO_ID;
    ok = ok && task_run_slices(task, work->count, key_work, &matcher) &&
         task_run(task, work->count ? 2 : 0, sort_keys, &matcher) &&
         task_run_slices(task, work->count, match_slice, &matcher);
    trace->capture.losses.unlaunched_work = matcher.unlaunched;
    ARRAY_FREE(*work);
    free(matcher.call_keys);
    free(matcher.work_keys);
    if (ok) make_edges(trace, matcher.call_of_work);
    free(matcher.call_of_work);
    return ok;
}
