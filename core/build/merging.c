#include "core/build/merging.h"

#include "core/base/limits.h"
#include "core/model/launches.h"

static const struct format FORMAT = {.key = "ranks",
                                     .title = "Ranks on one clock",
                                     .file = "view of several ranks",
                                     .profiler = "",
                                     .exporter = "nvtop-report",
                                     .contents = HAS_EVENTS | HAS_MAIN_THREAD | HAS_GPU_WORK};

struct source {
    struct merging *merging;
    const struct trace *from;
    int64_t offset_ns;
    uint32_t *zones, *symbols; /* the new id of each */
    uint32_t first_operation;
    struct batch batch;
};

void merging_begin(struct merging *merging, struct trace *trace) {
    *merging = (struct merging){0};
    draft_begin(&merging->draft, trace, true);
    trace->capture.format = &FORMAT;
}

static uint32_t *copy_names(struct pool *to, const struct pool *from) {
    uint32_t *ids = memory_alloc(pool_count(from), sizeof *ids);
    for (uint32_t id = 0; id < pool_count(from); id++) ids[id] = pool_add_text(to, pool_text(from, id));
    return ids;
}

static void copy_operations(struct source *source) {
    struct gpu *gpu = &source->merging->draft.trace->gpu;
    const size_t most_work = gpu->work.count + source->from->gpu.work.count;
    source->first_operation = (uint32_t)gpu->operations.count;
    for (size_t i = 0; i < source->from->gpu.operations.count; i++) {
        struct gpu_operation operation = source->from->gpu.operations.items[i];
        operation.name = source->symbols[operation.name];
        operation.full_name = operation.full_name == NO_ID ? NO_ID : source->symbols[operation.full_name];
        ARRAY_PUSH(gpu->operations, operation);
    }
    gpu->work.operation = memory_resize(gpu->work.operation, most_work, sizeof *gpu->work.operation);
    gpu->work.bytes = memory_resize(gpu->work.bytes, most_work, sizeof *gpu->work.bytes);
}

/* Returns its row. A call's place, plus one, serves as its correlation id. */
static uint32_t copy_work(const struct source *source, struct range_ref range, struct span span,
                          uint64_t key) {
    struct draft *draft = &source->merging->draft;
    struct gpu_work *work = &draft->trace->gpu.work;
    const uint32_t row = trace_lane(source->from, range.lane)->row[range.index];
    work->operation[work->count] = source->first_operation + source->from->gpu.work.operation[row];
    work->bytes[work->count] = source->from->gpu.work.bytes ? source->from->gpu.work.bytes[row] : 0;
    ARRAY_PUSH(draft->work, (struct work_record){span.start_ns, span_length(span), key_pid(key),
                                                 launch_call_of(source->from, range) + 1});
    return (uint32_t)work->count++;
}

static void copy_lane(struct source *source, uint32_t id, uint64_t key) {
    struct draft *draft = &source->merging->draft;
    const struct lane *lane = trace_lane(source->from, id);
    if (lane->kind == LANE_PYTHON || lane->kind == LANE_TRACED || kind_is(lane->kind, KIND_OPEN_ENDED))
        return;
    for (size_t i = 0; i < lane->count; i++) {
        const struct span span = {lane->start_ns[i] + source->offset_ns, lane->end_ns[i] + source->offset_ns};
        const uint32_t name = (lane_names_zones(lane) ? source->zones : source->symbols)[lane->name[i]];
        if (span.end_ns >= LIMIT_TIME_NS) break;
        if (lane->kind == LANE_CALLS)
            ARRAY_PUSH(draft->calls,
                       (struct call_record){span.start_ns, span.end_ns, key, lane->row[i] + 1, name});
        else
            batch_add(&source->batch, key, lane->kind == LANE_CROSSING ? LANE_NESTED : lane->kind,
                      (struct record){span.start_ns, span.end_ns, name,
                                      lane->kind == LANE_GPU
                                          ? copy_work(source, (struct range_ref){id, i}, span, key)
                                          : NO_ID});
    }
    builder_take(&draft->builder, &source->batch, id);
}

/* Processes on different hosts can have one pid, and their devices one number. */
static void copy_process(struct source *source, const struct process *process, const char *name) {
    struct merging *merging = source->merging;
    uint32_t pid = process->pid;
    while (map_find(&merging->pids, pid & KEY_ID_MASK) != NO_ID) pid++;
    map_find_or_add(&merging->pids, pid & KEY_ID_MASK, 0);
    ARRAY_PUSH(merging->draft.facts,
               (struct entity_fact){FACT_PROCESS_NAME, thread_key(pid, pid), memory_string(name), 0});
    for (const struct track *track = source->from->tracks.items; track < ARRAY_END(source->from->tracks);
         track++) {
        if (track->process != process) continue;
        const uint64_t key =
            track->is_stream ? stream_key(pid,
                                          merging->device_count +
                                              (uint32_t)(track->stream.device - source->from->devices.items),
                                          track->stream.id)
                             : thread_key(pid, track->thread.is_main      ? pid
                                               : track->thread.tid == pid ? process->pid
                                                                          : track->thread.tid);
        if (track->is_stream)
            ARRAY_PUSH(merging->draft.streams,
                       (struct stream_fact){key_pid(key), track->stream.id, track->stream.kind});
        else

            ARRAY_PUSH(merging->draft.facts,
                       (struct entity_fact){FACT_THREAD_NAME, key, memory_string(track->name), 0});
        for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++)
            copy_lane(source, id, key);
    }
}

void merging_add(struct merging *merging, const struct trace *from, uint32_t pid, int64_t offset_ns,
                 const char *name) {
    struct trace *trace = merging->draft.trace;
    struct source source = {merging, from, offset_ns, copy_names(&trace->zones, &from->zones),
                            .symbols = copy_names(&trace->symbols, &from->symbols)};
    copy_operations(&source);
    for (size_t i = 0; i < from->processes.count; i++)
        if (pid == NO_ID || from->processes.items[i].pid == pid)
            copy_process(&source, &from->processes.items[i], name);
    merging->device_count += (uint32_t)from->devices.count;
    batch_free(&source.batch);
    free(source.zones);
    free(source.symbols);
}

bool merging_finish(struct merging *merging, struct task *task, struct error *error) {
    task_stage(task, "Merging the ranks", 0, 0.5);
    return draft_finish(&merging->draft, task, error);
}

void merging_free(struct merging *merging) {
    draft_free(&merging->draft);
    map_free(&merging->pids);
}
