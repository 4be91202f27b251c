/* The JSON report of one run. Keys may be added here, but never removed or changed. */
#include <math.h>

#include "core/analysis/frames/causes.h"
#include "core/analysis/zones/noise.h"
#include "core/analysis/zones/python.h"
#include "core/report/writers/json_values.h"

enum { USUAL_ROWS = 30, CAUSES_LISTED = 5 };

static void add_capture(cJSON *root, const struct run *run) {
    const struct host *host = run->trace->host;
    const size_t listed = trace_listed_devices(run->trace);
    const struct capture *capture = &run->trace->capture;
    cJSON *object = cJSON_AddObjectToObject(root, "capture");
    json_text(object, "file", capture->file);
    json_text(object, "kind", capture->format->key);
    json_ms_if(object, "duration_ms",
               capture->has_duration ||
                   (trace_has(run->trace, HAS_EVENTS) && !trace_has(run->trace, HAS_RECORDING)),
               run_duration_ns(run));
    json_text(object, "exporter", capture->exporter);
    json_text(object, "command", capture->command);
    json_text(object, "host", host->name);
    json_text(object, "cpu", host->cpu);
    json_text(object, "os", host->os);
    json_text(object, "driver", host->driver);
    cJSON *gpus = listed ? cJSON_AddArrayToObject(object, "gpus") : cJSON_AddNullToObject(object, "gpus");
    for (size_t i = 0; i < listed; i++) json_text(json_item(gpus), "name", run->trace->devices.items[i].name);
    json_count_if(object, "ranges", trace_has(run->trace, HAS_EVENTS), (int64_t)run->trace->range_count);
    json_count_if(object, "processes", trace_has(run->trace, HAS_EVENTS),
                  (int64_t)run->trace->processes.count);
}

static void add_scope(cJSON *root, const struct run *run) {
    cJSON *scope = cJSON_AddObjectToObject(root, "scope");
    struct buffer text = {0};
    run_describe_scope(run, &text);
    json_text(scope, "phase", phase_name(run->phase));
    json_text(scope, "text", text.text);
    json_count_if(scope, "first_frame", run->limit.kind == LIMIT_FRAMES,
                  (int64_t)run_frame_stats(run)->first + 1);
    json_count_if(scope, "last_frame", run->limit.kind == LIMIT_FRAMES, (int64_t)run_frame_stats(run)->end);
    json_ms_if(scope, "start_ms", run->limit.kind == LIMIT_TIME, run->limit.span.start_ns);
    json_ms_if(scope, "end_ms", run->limit.kind == LIMIT_TIME, run->limit.span.end_ns);
    json_count_if(scope, "pid", run_frames(run)->pid != NO_ID, run_frames(run)->pid);
    json_count_if(scope, "frames", run_has_frame_stats(run), (int64_t)run_frames_in_scope(run));
    json_ms_if(scope, "length_ms", trace_has(run->trace, HAS_EVENTS), run_scope_ns(run));
    json_count(scope, "hidden_zones", (int64_t)run_hidden_in_scope(run));
    free(text.text);
}

static void add_phases(cJSON *root, const struct run *run) {
    cJSON *phases = json_object_if(root, "phases", run_frames(run)->count > 0);
    if (!phases) return;
    json_ms(phases, "startup_ms", span_length(run_frames(run)->startup));
    json_ms(phases, "loading_ms", run_frames(run)->whole.loading_ns);
    json_ms(phases, "runtime_ms", run_frames(run)->whole.runtime_ns);
    json_ms(phases, "shutdown_ms", span_length(run_frames(run)->shutdown));
}

static void add_frame_stats(cJSON *object, const struct frame_stats *stats, bool has_ranges) {
    const bool any = stats->runtime > 0;
    json_count(object, "count", (int64_t)(stats->end - stats->first));
    json_count_if(object, "loading", has_ranges, (int64_t)stats->loading);
    json_count_if(object, "runtime", has_ranges, (int64_t)stats->runtime);
    json_ms_if(object, "span_ms", has_ranges && stats->end > stats->first, stats->span_ns);
    json_ms_if(object, "mean_ms", any, stats->mean_ns);
    json_ms_if(object, "p50_ms", any && has_ranges, stats->p50_ns);
    json_ms_if(object, "p95_ms", any && has_ranges, stats->p95_ns);
    json_ms_if(object, "p99_ms", any && has_ranges, stats->p99_ns);
    json_ms_if(object, "min_ms", any && stats->min_ns >= 0, stats->min_ns);
    json_ms_if(object, "max_ms", any && stats->max_ns >= 0, stats->max_ns);
    json_ms_if(object, "stddev_ms", any && !isnan(stats->stddev_ns),
               isnan(stats->stddev_ns) ? 0 : llround(stats->stddev_ns));
    json_real_if(object, "fps", stats->runtime_ns > 0, frame_stats_fps(stats));
    json_ms_if(object, "period_ms", stats->periods > 0, stats->period_ns);
}

static void add_hitches(cJSON *frames, const struct run *run, const struct report_options *options) {
    json_count_if(frames, "hitch_count", run_frames(run)->count > 0,
                  (int64_t)run_frame_stats(run)->hitch_count);
    cJSON *array = run_frames(run)->count ? cJSON_AddArrayToObject(frames, "hitches")
                                          : cJSON_AddNullToObject(frames, "hitches");
    size_t count = 0,
           *hitches =
               frames_hitches(run_frames(run), run_frame_stats(run),
                              report_rows(options, run_frame_stats(run)->hitch_count, USUAL_ROWS), &count);
    for (size_t i = 0; i < count; i++) {
        cJSON *hitch = json_item(array);
        json_count(hitch, "frame", (int64_t)hitches[i] + 1);
        json_ms(hitch, "ms", frames_length_ns(run_frames(run), hitches[i]));
        json_ms(hitch, "start_ms", run_frames(run)->start_ns[hitches[i]]);
        struct causes causes;
        causes_of_frame(run, hitches[i], &causes);
        cJSON *list = cJSON_AddArrayToObject(hitch, "causes");
        for (size_t at = 0; at < MIN(causes.count, (size_t)CAUSES_LISTED); at++) {
            cJSON *cause = json_item(list);
            json_text(cause, "zone", run_zone_name(run, causes.items[at].zone));
            json_ms(cause, "extra_ms", causes.items[at].extra_ns);
            json_ms(cause, "self_ms", causes.items[at].self_ns);
        }
    }
    free(hitches);
}

static void add_frames(cJSON *root, const struct run *run, const struct report_options *options) {
    cJSON *frames = json_object_if(root, "frames", run_has_frame_stats(run));
    if (!frames) return;
    json_text(frames, "marker", run->marker.name);
    add_frame_stats(frames, run_frame_stats(run), run_frames(run)->count > 0);
    add_hitches(frames, run, options);
    cJSON *processes = run_frames(run)->processes.count ? cJSON_AddArrayToObject(frames, "processes")
                                                        : cJSON_AddNullToObject(frames, "processes");
    for (size_t i = 0; i < run_frames(run)->processes.count; i++) {
        cJSON *process = json_item(processes);
        json_count(process, "pid", run_frames(run)->processes.items[i].pid);
        add_frame_stats(process, &run_frames(run)->processes.items[i].stats, true);
    }
}

static void add_zones(cJSON *root, const struct run *run, const struct report_options *options) {
    size_t left_out = 0;
    struct zone_list zones = report_zones(run, options, &left_out);
    cJSON *array = cJSON_AddArrayToObject(root, "zones");
    for (size_t i = 0; i < zones.count; i++) {
        cJSON *zone = json_item(array);
        json_text(zone, "name", run_zone_name(run, zones.items[i]));
        json_count(zone, "count", run_zones(run)[zones.items[i]].count);
        for (enum zone_column column = ZONE_TOTAL; column < ZONE_COLUMN_COUNT; column++) {
            char key[32];
            int64_t value = 0;
            snprintf(key, sizeof key, "%s_ms", zone_column_key(column));
            const bool known = zone_value(run, zones.items[i], column, &value);
            json_ms_if(zone, key, known, value);
        }
    }
    free(zones.items);
}

static void add_stacks(cJSON *root, const struct run *run, const struct report_options *options) {
    cJSON *stacks = json_object_if(root, "stacks", run->source != STACK_SOURCE_COUNT);
    if (!stacks) return;
    const struct profile_view view = {.weight = profile_natural_weight(run_profile(run)), .focus = NO_ID};
    struct profile_rows table = profile_rows_make(run_profile(run), &view, false);
    json_text(stacks, "source", stack_source_name(run->source));
    json_count(stacks, "samples", (int64_t)run_profile(run)->samples.count);
    cJSON *array = cJSON_AddArrayToObject(stacks, "functions");
    for (size_t i = 0; i < report_rows(options, table.count, USUAL_ROWS); i++) {
        const struct profile_label label = profile_label_of(run_profile(run), &view, table.items[i].key);
        cJSON *function = json_item(array);
        json_text(function, "function", label.name);
        json_text(function, "file", *label.file ? label.file : NULL);
        json_count(function, "self", table.items[i].self_count);
        json_count(function, "total", table.items[i].total_count);
        json_ms_if(function, "self_call_ms", view.weight == WEIGHT_CALL_TIME, table.items[i].self);
        json_ms_if(function, "total_call_ms", view.weight == WEIGHT_CALL_TIME, table.items[i].total);
    }
    free(table.items);
}

static void add_gil(cJSON *root, const struct run *run) {
    cJSON *array = NULL;
    for (uint32_t id = 0; id < run->trace->tracks.count; id++) {
        const struct gil_use use = gil_use_of(run, id);
        if (!run_tracks(run)[id] || (!use.holding_ns && !use.waiting_ns)) continue;
        if (!array) array = cJSON_AddArrayToObject(root, "gil");
        cJSON *thread = json_item(array);
        json_text(thread, "thread", run->trace->tracks.items[id].name);
        json_count(thread, "tid", run->trace->tracks.items[id].thread.tid);
        json_ms(thread, "holding_ms", use.holding_ns);
        json_ms(thread, "waiting_ms", use.waiting_ns);
    }
    if (!array) cJSON_AddNullToObject(root, "gil");
}

static void add_work(cJSON *array, const struct run *run, const struct work_summary *work) {
    cJSON *item = json_item(array);
    const char *name = trace_symbol(run->trace, work->name);
    json_text(item, "name", name);
    json_text(item, "kind", work_kind_name(work->kind, name));
    json_count(item, "count", work->stats.count);
    json_ms(item, "total_ms", work->stats.total_ns);
    json_ms(item, "mean_ms", mean_of(work->stats.total_ns, work->stats.count));
    json_ms(item, "median_ms", work->stats.median_ns);
    json_ms(item, "min_ms", work->stats.min_ns);
    json_ms(item, "max_ms", work->stats.max_ns);
    if (work_moves_bytes(work->kind)) cJSON_AddNumberToObject(item, "bytes", work->bytes);
}

static void add_devices(cJSON *gpu, const struct run *run) {
    cJSON *array = cJSON_AddArrayToObject(gpu, "devices");
    for (size_t i = 0; i < run_gpu(run)->devices.count; i++) {
        const struct device_summary *summary = &run_gpu(run)->devices.items[i];
        cJSON *device = json_item(array);
        json_count(device, "id", run_activity(run)->devices.items[i].device->id);
        json_text(device, "name", run_activity(run)->devices.items[i].device->name);
        json_ms(device, "busy_ms", summary->busy_ns);
        json_real_if(device, "busy_percent", run_scope_ns(run) > 0,
                     100 * ratio(summary->busy_ns, run_scope_ns(run)));
        json_ms(device, "compute_ms", summary->compute_ns);
        json_ms(device, "communication_ms", summary->communication_ns);
        json_ms(device, "copy_ms", summary->copy_ns);
    }
}

static void add_gpu(cJSON *root, const struct run *run, const struct report_options *options) {
    const struct gpu_summary *summary = run_gpu(run);
    cJSON *gpu = json_object_if(root, "gpu", run_has_gpu_work(run));
    if (!gpu) return;
    add_devices(gpu, run);
    /* "kernels" holds kernels alone, so that its totals equal the kernel table's in nsys stats. */
    cJSON *kernels = cJSON_AddArrayToObject(gpu, "kernels"), *graphs = cJSON_AddArrayToObject(gpu, "graphs"),
          *copies = cJSON_AddArrayToObject(gpu, "copies");
    size_t listed[2] = {0, 0};
    for (size_t i = 0; i < summary->kernels.count; i++) {
        const bool is_graph = summary->kernels.items[i].kind == WORK_GRAPH;
        if (listed[is_graph]++ < report_rows(options, SIZE_MAX, USUAL_ROWS))
            add_work(is_graph ? graphs : kernels, run, &summary->kernels.items[i]);
    }
    for (size_t i = 0; i < summary->copies.count; i++) add_work(copies, run, &summary->copies.items[i]);
    cJSON *gaps = cJSON_AddArrayToObject(gpu, "idle_gaps"), *calls = cJSON_AddArrayToObject(gpu, "calls");
    for (size_t i = 0; !trace_is_kit(run->trace) && i < report_rows(options, summary->gap_count, 10); i++) {
        const struct idle_gap *gap = &summary->gaps[i];
        const uint32_t zone = gpu_gap_zone(run, gap);
        cJSON *item = json_item(gaps);
        json_count(item, "device", run_activity(run)->devices.items[gap->device].device->id);
        json_ms(item, "start_ms", gap->span.start_ns);
        json_ms(item, "ms", span_length(gap->span));
        json_text(item, "zone", zone == NO_ID ? NULL : run_zone_name(run, zone));
    }
    for (size_t i = 0; i < report_rows(options, summary->calls.count, USUAL_ROWS); i++) {
        const struct call_summary *call = &summary->calls.items[i];
        const struct cuda_call *longest = &run->trace->gpu.calls.items[call->longest];
        cJSON *item = json_item(calls);
        json_text(item, "name", trace_symbol(run->trace, call->name));
        json_count(item, "count", call->count);
        json_ms(item, "total_ms", call->total_ns);
        json_ms(item, "max_ms", longest->end_ns - longest->start_ns);
    }
}

void json_add_run(cJSON *root, const struct run *run, const struct report_options *options) {
    json_count(root, "format", 1);
    add_capture(root, run);
    add_scope(root, run);
    add_phases(root, run);
    add_frames(root, run, options);
    add_zones(root, run, options);
    add_stacks(root, run, options);
    add_gil(root, run);
    add_gpu(root, run, options);
    json_findings(root, "findings", run_findings(run));
    json_findings(root, "notices", run_notices(run));
}
