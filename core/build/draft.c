#include "core/build/draft.h"

#include "core/base/buffer.h"
#include "core/build/attribution.h"
#include "core/build/blocking.h"
#include "core/build/folding.h"
#include "core/build/inferring.h"
#include "core/build/joins.h"
#include "core/build/operations.h"
#include "core/build/overlong.h"
#include "core/build/releases.h"

void draft_begin(struct draft *draft, struct trace *trace, bool raw_names) {
    *draft = (struct draft){.trace = trace, .raw_names = raw_names, .builder = BUILDER_INIT};
    trace->host = memory_zeroed(1, sizeof *trace->host);
}

void draft_restart(struct draft *draft) {
    draft_free(draft);
    trace_free(draft->trace);
    draft_begin(draft, draft->trace, draft->raw_names);
}

static void apply_fact(const struct draft *draft, const struct entity_fact *fact) {
    struct process *process = trace_find_process(draft->trace, key_pid(fact->thread));
    const uint32_t track = builder_track_of(&draft->builder, fact->thread);
    const bool names_track = fact->what == FACT_THREAD_NAME || fact->what == FACT_GPU_QUEUE;
    char **name = names_track && track != NO_ID                ? &draft->trace->tracks.items[track].name
                  : fact->what == FACT_PROCESS_NAME && process ? &process->name
                                                               : NULL;
    if (name && !*name && *fact->name) *name = memory_string(fact->name);
    if (process && fact->what == FACT_PROCESS_ALIVE)
        process->first_row_ns = MIN(process->first_row_ns, fact->time_ns);
}

/* Before each process is given its main thread. */
static void mark_gpu_queues(const struct draft *draft) {
    for (const struct entity_fact *fact = draft->facts.items; fact < ARRAY_END(draft->facts); fact++) {
        const uint32_t track =
            fact->what == FACT_GPU_QUEUE ? builder_track_of(&draft->builder, fact->thread) : NO_ID;
        if (track != NO_ID) draft->trace->tracks.items[track].thread.is_gpu_queue = true;
    }
}

static void name_entities(const struct draft *draft) {
    const struct trace *trace = draft->trace;
    for (size_t i = 0; i < draft->facts.count; i++) apply_fact(draft, &draft->facts.items[i]);
    for (size_t i = 0; i < trace->tracks.count; i++) {
        struct track *track = &trace->tracks.items[i];
        if (track->name) track->thread.is_profilers = known_name_find(PROFILER_THREADS, track->name) != NULL;
        if (track->name) continue;
        track->name = track->thread.is_main && trace_has(trace, HAS_MAIN_THREAD)
                          ? memory_string("main thread")
                          : string_printf("thread %u", track->thread.tid);
    }
}

static void set_stream_kinds(const struct draft *draft) {
    struct map kinds = {0};
    for (const struct stream_fact *fact = draft->streams.items; fact < ARRAY_END(draft->streams); fact++)
        map_find_or_add(&kinds, map_pair(fact->pid, fact->stream), fact->kind);
    for (struct track *track = draft->trace->tracks.items; track < ARRAY_END(draft->trace->tracks); track++) {
        const uint32_t kind = map_find(&kinds, map_pair(track->process->pid, track->stream.id));
        if (track->is_stream && kind != NO_ID) track->stream.kind = (enum stream_kind)kind;
    }
    map_free(&kinds);
}

static void find_tracks_of_tensors(const struct draft *draft) {
    const struct trace *trace = draft->trace;
    for (const struct memory_pool *pool = trace->memory.items; pool < ARRAY_END(trace->memory); pool++)
        for (struct allocation *event = pool->events.items; event < ARRAY_END(pool->events); event++)
            event->track = builder_track_of(&draft->builder, event->track);
    for (struct autograd_mark *mark = trace->autograd.items; mark < ARRAY_END(trace->autograd); mark++)
        mark->track = builder_track_of(&draft->builder, mark->track);
}

/* In a capture of unknown length, what never ended is drawn to the last event. */
static void end_open_ranges(const struct trace *trace) {
    for (size_t i = 0; !trace->capture.has_duration && i < trace->lanes.count; i++) {
        const struct lane *lane = &trace->lanes.items[i];
        if (kind_is(lane->kind, KIND_OPEN_ENDED)) lane->end_ns[0] = trace->events_span.end_ns + 1;
    }
}

bool draft_finish(struct draft *draft, struct task *task, struct error *error) {
    struct trace *trace = draft->trace;
    task_stage(task, "Nesting ranges", task->stage_to, 1);
    sampling_add_lanes(&draft->samples, trace, &draft->builder);
    inferring_add_ranges(draft, task);
    if (!correlation_add_lanes(&draft->calls, &draft->builder, task) ||
        !scheduling_add_lanes(&draft->switches, trace, &draft->builder, task) ||
        !builder_finish(&draft->builder, trace, draft->zone_ids.items, task, error))
        return false;
    overlong_cut(trace, &draft->work);
    mark_gpu_queues(draft);
    builder_measure(trace);
    releases_make_edges(trace);
    syncs_find_calls(&draft->syncs, &draft->calls, &trace->symbols);

    if (!tracing_add_stacks(trace, &draft->traced_calls, task) ||
        !correlation_match(trace, &draft->builder, &draft->calls, &draft->work, task) ||
        !attribution_build(trace, task))
        return false;
    operations_name(trace);
    operations_count_lost(trace);
    blocking_classify(trace);
    set_stream_kinds(draft);
    syncs_make_edges(trace, &draft->syncs);

    sampling_attach(&draft->samples, &draft->builder, trace);
    end_open_ranges(trace);
    find_tracks_of_tensors(draft);
    name_entities(draft);
    joins_find_stand_ins(trace);
    if (!draft->raw_names) folding_apply(trace, task);
    if (!task->cancelled) attribution_name_zones(trace, task);
    return !task->cancelled;
}

void draft_free(struct draft *draft) {
    for (size_t i = 0; i < draft->facts.count; i++) free(draft->facts.items[i].name);
    builder_free(&draft->builder);
    free(draft->zone_ids.items);
    free(draft->samples.items);
    free(draft->traced_calls.items);
    free(draft->calls.items);
    free(draft->work.items);
    free(draft->syncs.items);
    free(draft->streams.items);

    free(draft->switches.items);
    free(draft->facts.items);
}
