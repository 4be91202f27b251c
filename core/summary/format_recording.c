/* "recording": the facts of the capture, and who took part in it. */
#include <float.h>
#include <math.h>

#include "core/analysis/thread_use.h"
#include "core/analysis/zones/python.h"
#include "core/summary/format.h"

static void code_recipe(struct codec codec, const char *key, struct recipe *recipe) {
    if (!codec_object_if(codec, key, recipe->text || recipe->code, &codec)) return;
    codec_text(codec, "text", &recipe->text, NULLABLE);
    codec_text(codec, "code", &recipe->code, NULLABLE);
}

static void code_contents(struct codec codec, unsigned *contents) {
    static const struct {
        const char *key;
        enum content content;
    } keys[] = {{"events", HAS_EVENTS}, {"main_thread", HAS_MAIN_THREAD}, {"nvtx", HAS_NVTX},
                {"stacks", HAS_STACKS}, {"gpu_work", HAS_GPU_WORK},       {"recording", HAS_RECORDING}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        bool has = (*contents & keys[i].content) != 0;
        codec_flag(codec, keys[i].key, &has);
        if (codec_has_read(codec) && has) *contents |= keys[i].content;
    }
}

static void code_format(struct codec codec, struct format *format) {
    codec_text(codec, "kind", &format->key, REQUIRED);
    codec_text(codec, "title", &format->title, REQUIRED);
    codec_text(codec, "file", &format->file, REQUIRED);
    codec_text(codec, "profiler", &format->profiler, REQUIRED);
    codec_text(codec, "exporter", &format->exporter, REQUIRED);
    code_contents(codec_object(codec, "can_hold"), &format->contents);
    const enum presence way_to_events = format->contents & HAS_EVENTS ? NULLABLE : REQUIRED;
    codec_text(codec, "events_tool", &format->events_tool, way_to_events);
    codec_text(codec, "events_command", &format->events_command, way_to_events);
    code_recipe(codec, "to_record_stacks", &format->stacks);
    code_recipe(codec, "to_record_gpu", &format->gpu);
}

static void code_host(struct codec codec, struct host *host) {
    codec_string(codec, "name", &host->name, NULLABLE);
    codec_string(codec, "cpu", &host->cpu, NULLABLE);
    codec_string(codec, "cores", &host->cores, NULLABLE);
    codec_string(codec, "os", &host->os, NULLABLE);
    codec_string(codec, "driver", &host->driver, NULLABLE);
}

static void code_facts(struct codec codec, struct capture *capture) {
    codec_string(codec, "exporter_version", &capture->exporter, NULLABLE);
    codec_string(codec, "command", &capture->command, NULLABLE);
    codec_string(codec, "started", &capture->started, NULLABLE);
    codec_integer(codec, "started_ns", &capture->started_ns, 0, INT64_MAX);
    codec_flag(codec, "has_duration", &capture->has_duration);
    codec_length(codec, "duration_ns", &capture->duration_ns);

    codec_number(codec, "world_size", &capture->world_size);
    codec_flag(codec, "has_kit_threads", &capture->has_kit_threads);
    if (codec_is_present(codec, "flags_used", capture->flags_used != 0))
        codec_number(codec, "flags_used", &capture->flags_used);
    codec_string(codec, "unread_tables", &capture->unread_tables, NULLABLE);
    codec = codec_object(codec, "lost");
    codec_count(codec, "unfinished_ranges", &capture->losses.unfinished);
    codec_count(codec, "python_stacks", &capture->losses.stackless_samples);
    codec_count(codec, "python_stacks_on_cuda", &capture->losses.stackless_on_cuda);
    codec_count(codec, "kernels", &capture->losses.lost_kernels);
}

/* A kind of which there are none is left out. */
static void code_event_counts(struct codec codec, struct trace *trace) {
    for (enum lane_kind kind = 0; kind < LANE_KIND_COUNT; kind++) {
        size_t count = trace_count_events(trace, kind);
        if (codec_is_present(codec, EVENT_WORDS[kind], count > 0))
            codec_count(codec, EVENT_WORDS[kind], &count);
        if (codec_has_read(codec)) trace->events_left_out[kind] = count;
    }
}

static void code_sampling(struct codec codec, struct stacks *stacks) {
    for (enum stack_source source = 0; source < STACK_SOURCE_COUNT; source++)
        codec_count(codec, SOURCE_WORDS[source], &stacks->sample_counts[source]);
    codec_count(codec, "leaf_only", &stacks->leaf_only_samples);
    codec_length(codec, "python_interval_ns", &stacks->python_interval_ns);
    codec_flag(codec, "python_is_traced", &stacks->python_is_traced);
}

static void code_process(struct codec codec, void *item) {
    struct process *process = item;
    codec_number(codec, "pid", &process->pid);
    codec_string(codec, "name", &process->name, NULLABLE);
    codec_check(codec, "pid",
                process == codec.coding->trace->processes.items || process[-1].pid < process->pid);
    if (!codec_has_read(codec)) return;
    process->main_track = NO_ID;
    process->first_row_ns = INT64_MAX;
}

static void code_device(struct codec codec, void *item) {
    struct device *device = item;
    codec_number(codec, "id", &device->id);
    codec_string(codec, "name", &device->name, NULLABLE);
    codec_integer(codec, "memory_bytes", &device->memory_bytes, INT64_MIN, INT64_MAX);
}

void code_device_of(struct codec codec, const struct device **device) {
    const struct trace *trace = codec.coding->trace;
    size_t place = *device ? (size_t)(*device - trace->devices.items) : 0;
    codec_index(codec, "device", &place, trace->devices.count, 0);
    if (codec_has_read(codec)) *device = &trace->devices.items[place];
}

/* An item of a result that is an array of `count`. While reading, the first call allocates it. */
static void *item_of(struct codec codec, void **result, size_t index, size_t count, size_t size) {
    if (!*result) *result = codec_allocate(codec, count, size);
    return (char *)*result + index * size;
}

static void code_thread(struct codec codec, struct thread *thread, size_t track) {
    const size_t count = codec.coding->trace->tracks.count;
    struct thread_use *use = item_of(codec, &CODED(codec, THREAD_USE), track, count, sizeof *use);
    struct gil_use *gil = item_of(codec, &CODED(codec, GIL_USE), track, count, sizeof *gil);
    codec_number(codec, "tid", &thread->tid);
    codec_flag(codec, "is_main", &thread->is_main);
    if (codec.coding->version > 1) codec_flag(codec, "stands_for_main", &thread->stands_for_main);
    codec_flag(codec, "is_profilers", &thread->is_profilers);
    codec_count(codec, "ranges", &use->ranges);
    codec_count(codec, "samples", &use->samples);
    codec_count(codec, "cuda_calls", &use->calls);
    codec_total(codec, "in_ranges_ns", &use->covered_ns);
    if (!codec_object_if(codec, "gil", gil->holding_ns || gil->waiting_ns, &codec)) return;
    codec_length(codec, "holding_ns", &gil->holding_ns);
    codec_length(codec, "waiting_ns", &gil->waiting_ns);
}

static void code_track(struct codec codec, void *item) {
    const struct trace *trace = codec.coding->trace;
    struct track *track = item;
    const size_t id = (size_t)(track - trace->tracks.items);
    uint32_t pid = track->process ? track->process->pid : 0;
    codec_string(codec, "name", &track->name, REQUIRED);
    codec_number(codec, "pid", &pid);
    struct codec stream;
    const bool is_stream = codec_object_if(codec, "stream", track->is_stream, &stream);
    if (is_stream) {
        codec_number(stream, "id", &track->stream.id);
        code_device_of(stream, &track->stream.device);
    } else {
        code_thread(codec, &track->thread, id);
    }
    struct process *process = trace_find_process(trace, pid);
    /* Threads come before streams. */
    codec_check(codec, "stream", is_stream || !id || !track[-1].is_stream);
    if (!codec_check(codec, "pid", process != NULL) || codec_writes(codec) || !process) return;
    track->is_stream = is_stream;
    track->process = process;
    if (track->thread.is_main) process->main_track = (uint32_t)id;
}

static void code_counter(struct codec codec, void *item) {
    static const char *const kinds[] = {
        [COUNTER_SAMPLED] = "sampled", [COUNTER_LEVEL] = "level", [COUNTER_EVENTS] = "events"};
    const struct gpu *gpu = &codec.coding->trace->gpu;
    struct counter *counter = item;
    struct counter_total *total =
        item_of(codec, &CODED(codec, COUNTER_TOTALS), (size_t)(counter - gpu->counters.items),
                gpu->counters.count, sizeof *total);
    bool is_key = counter->rank >= 0;
    codec_string(codec, "name", &counter->name, REQUIRED);
    codec_text(codec, "unit", &counter->unit, REQUIRED);
    CODEC_WORD(codec, "kind", counter->kind, kinds);
    codec_number(codec, "device_id", &counter->device);
    codec_flag(codec, "is_key", &is_key);
    codec_real(codec, "sum", &total->sum, -DBL_MAX, DBL_MAX, REQUIRED);
    codec_real(codec, "weight", &total->weight, 0, DBL_MAX, REQUIRED);
    codec_real(codec, "max", &total->max, -FLT_MAX, FLT_MAX, REQUIRED);
    codec_check(codec, "sum", fabs(counter_mean(total)) <= (double)FLT_MAX);
    if (codec_has_read(codec)) counter->rank = is_key ? 0 : -1;
}

static void code_inferred_zone(struct codec codec, void *item) {
    struct inferred_zone *zone = item;
    codec_flag(codec, "is_step", &zone->is_step);
    codec_string(codec, "file", &zone->file, REQUIRED);
    codec_number(codec, "line", &zone->line);
    if (codec_is_present(codec, "estimated", zone->estimated > 0))
        codec_count(codec, "estimated", &zone->estimated);
}

static void code_inferred(struct codec recording, struct trace *trace) {
    struct inferred *inferred = &trace->inferred;
    struct codec codec;
    if (!codec_object_if(recording, "inferred", inferred->range_count > 0, &codec)) return;
    codec_count(codec, "ranges", &inferred->range_count);
    codec_check(codec, "ranges", inferred->range_count <= trace->range_count);
    codec_texts(codec, "names", &inferred->names);
    CODEC_LIST(codec, "zones", inferred->zones, code_inferred_zone, LIST_NOT_KEPT);
    codec_check(codec, "zones", inferred->zones.count == pool_count(&inferred->names));
}

void code_recording(struct codec file) {
    struct trace *trace = file.coding->trace;
    const struct codec codec = codec_object(file, "recording");
    const bool is_of_capture = codec_writes(codec) && !trace->capture.summary_of;
    codec_string(codec, "file", is_of_capture ? &trace->capture.file : &trace->capture.summary_of, REQUIRED);
    code_format(codec_object(codec, "format"), &file.coding->summary->format);
    code_host(codec_object(codec, "host"), trace->host);
    code_facts(codec, &trace->capture);
    codec_count(codec, "ranges", &trace->range_count);
    code_inferred(codec, trace);
    codec_span(codec, "ranges_span", &trace->ranges_span);
    codec_span(codec, "events_span", &trace->events_span);
    codec_span(codec, "work_span", &trace->work_span);
    code_event_counts(codec_object(codec, "events"), trace);
    code_sampling(codec_object(codec, "samples"), &trace->stacks);
    codec_texts(codec, "folded_names", &trace->counters);
    CODEC_LIST(codec, "processes", trace->processes, code_process, LIST_NOT_KEPT);
    CODEC_LIST(codec, "devices", trace->devices, code_device, LIST_NOT_KEPT);
    CODEC_LIST(codec, "tracks", trace->tracks, code_track, LIST_NOT_KEPT);
    CODEC_LIST(codec, "counters", trace->gpu.counters, code_counter, LIST_NOT_KEPT);
}
