/* The JSON report of one run. Keys may be added here, but never removed or changed. */
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/causes/frame_causes.h"
#include "core/diagnose/causes/stragglers.h"
#include "core/report/tables/path.h"
#include "core/report/writers/json_values.h"

enum { CAUSES_LISTED = 5 };

static void add_capture(cJSON *root, const struct run *run) {
    const struct host *host = run->trace->host;
    const size_t listed = trace_listed_devices(run->trace);
    const struct capture *capture = &run->trace->capture;
    cJSON *object = cJSON_AddObjectToObject(root, "capture");
    JSON_ROW(object, KEYED("file", AS_NAME(capture->file)),
             KEYED(capture->summary_of ? "summary_of" : NULL, AS_NAME(capture->summary_of)),
             KEYED("kind", AS_NAME(capture->format->key)),
             KEYED("duration", known_if(capture->has_duration || (trace_has(run->trace, HAS_EVENTS) &&
                                                                  !trace_has(run->trace, HAS_RECORDING)),
                                        AS_TIME(run_duration_ns(run)))),
             KEYED("exporter", AS_NAME(capture->exporter)), KEYED("command", AS_NAME(capture->command)),
             KEYED("host", AS_NAME(host->name)), KEYED("cpu", AS_NAME(host->cpu)),
             KEYED("os", AS_NAME(host->os)), KEYED("driver", AS_NAME(host->driver)));
    cJSON *gpus = json_array_if(object, "gpus", listed > 0);
    for (size_t i = 0; i < listed; i++)
        JSON_ROW(json_item(gpus), KEYED("name", AS_NAME(run->trace->devices.items[i].name)));
    JSON_ROW(object,
             KEYED("ranges",
                   known_if(trace_has(run->trace, HAS_EVENTS), AS_COUNT(trace_recorded_ranges(run->trace)))),
             KEYED("processes",
                   known_if(trace_has(run->trace, HAS_EVENTS), AS_COUNT(run->trace->processes.count))));
}

static void add_scope(cJSON *root, const struct run *run) {
    cJSON *scope = cJSON_AddObjectToObject(root, "scope");
    struct buffer text = {0};
    run_describe_scope(run, &text);
    JSON_ROW(
        scope, KEYED("phase", AS_NAME(phase_name(run->phase))), KEYED("text", AS_NAME(text.text)),
        KEYED("first_frame",
              known_if(run->limit.kind == LIMIT_FRAMES, AS_COUNT(run_frame_stats(run)->first + 1))),
        KEYED("last_frame", known_if(run->limit.kind == LIMIT_FRAMES, AS_COUNT(run_frame_stats(run)->end))),
        KEYED("start", known_if(run->limit.kind == LIMIT_TIME, AS_TIME(run->limit.span.start_ns))),
        KEYED("end", known_if(run->limit.kind == LIMIT_TIME, AS_TIME(run->limit.span.end_ns))),
        KEYED("pid", known_if(run_frames(run)->pid != NO_ID, AS_COUNT(run_frames(run)->pid))),
        KEYED("frames", known_if(run_has_frame_stats(run), AS_COUNT(run_frames_in_scope(run)))),
        KEYED("length", known_if(trace_has(run->trace, HAS_EVENTS), AS_TIME(run_scope_ns(run)))),
        KEYED("hidden_zones", AS_COUNT(run_hidden_in_scope(run))));
    free(text.text);
}

static void add_phases(cJSON *root, const struct run *run) {
    cJSON *phases = json_object_if(root, "phases", run_frames(run)->count > 0);
    if (!phases) return;
    JSON_ROW(phases, KEYED("startup", AS_TIME(span_length(run_frames(run)->startup))),
             KEYED("loading", AS_TIME(run_frames(run)->whole.loading_ns)),
             KEYED("runtime", AS_TIME(frame_stats_runtime_ns(&run_frames(run)->whole))),
             KEYED("after_loop", AS_TIME(span_length(run_frames(run)->epilogue))),
             KEYED("shutdown", AS_TIME(span_length(run_frames(run)->shutdown))));
}

static struct row cause_row(const struct run *run, const struct frame_cause *cause) {
    return ROW(KEYED("zone", AS_NAME(run_zone_name(run, cause->zone))),
               KEYED("extra", AS_TIME(cause->extra_ns)), KEYED("self", AS_TIME(cause->self_ns)));
}

static void add_hitches(cJSON *frames, const struct run *run, const struct report_options *options) {
    JSON_ROW(frames, KEYED("hitch_count", known_if(run_frames(run)->count > 0,
                                                   AS_COUNT(run_frame_stats(run)->hitch_count))));
    cJSON *array = json_array_if(frames, "hitches", run_frames(run)->count > 0);
    size_t count = 0,
           *hitches =
               frames_hitches(run_frames(run), run_frame_stats(run),
                              report_rows(options, run_frame_stats(run)->hitch_count, USUAL_ROWS), &count);
    for (size_t i = 0; i < count; i++) {
        struct frame_causes causes;
        causes_of_frame(run, hitches[i], &causes);
        cJSON *hitch = json_row(json_item(array), hitch_row(run, hitches[i], &causes));
        if (causes.are_unknown)
            cJSON_AddNullToObject(hitch, "causes");
        else
            JSON_ROWS(hitch, "causes", at, MIN(causes.count, (size_t)CAUSES_LISTED),
                      cause_row(run, &causes.items[at]));
    }
    free(hitches);
}

static void add_frames(cJSON *root, const struct run *run, const struct report_options *options) {
    cJSON *frames = json_object_if(root, "frames", run_has_frame_stats(run));
    if (!frames) return;
    JSON_ROW(frames, KEYED("marker", AS_NAME(run->marker.name)),
             KEYED("rules", AS_NAME(frame_model_name(run->frame_model))),
             KEYED("source", AS_NAME(marker_source_name(run->marker.source))),
             KEYED("reason", AS_NAME(run->marker.reason)),
             KEYED("runner_up", AS_NAME(run->marker.runner_up)));
    json_row(frames, frame_stats_row(run_frame_stats(run), run->frame_model,
                                     trace_has(run->trace, HAS_EVENTS), run_frames_are_estimated(run)));
    cJSON *kinds = cJSON_AddArrayToObject(frames, "kinds");
    for (enum step_kind kind = STEP_ANY; kind < STEP_KIND_COUNT; kind++)
        if (run_frame_stats(run)->kinds[kind].count) json_row(json_item(kinds), step_kind_row(run, kind));
    add_hitches(frames, run, options);
    cJSON *processes = json_array_if(frames, "processes", run_frames(run)->processes.count > 0);
    for (size_t i = 0; i < run_frames(run)->processes.count; i++) {
        const struct loop_facts *loop = &run_ranks(run)->items[i].loop;
        cJSON *item = json_row(json_item(processes), process_row(run, &run_ranks(run)->items[i]));
        json_row(item, frame_stats_row(&loop->stats, loop->frame_model, loop->has_single_frames,
                                       loop->are_estimated));
    }
}

void json_add_breakdown(cJSON *root, const char *thread, const struct breakdown *breakdown, size_t frames) {
    cJSON *object = json_object_if(root, "budget", thread != NULL);
    if (!object) return;
    JSON_ROW(object, KEYED("basis", AS_NAME(frames ? "per-frame" : "total")),
             KEYED("thread", AS_NAME(thread)));
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        JSON_ROW(object, KEYED(STATE_NAMES[state].key,
                               known_if(breakdown->ns[state] >= 0,
                                        AS_TIME(mean_of(breakdown->ns[state], (int64_t)MAX(frames, 1))))));
}

static void add_breakdown(cJSON *root, const struct run *run) {
    const struct loop_breakdown *loop = run_breakdown(run);
    const struct breakdown breakdown = states_mark_unseen(run_states(run), loop->breakdown);
    json_add_breakdown(root, loop->track == NO_ID ? NULL : run->trace->tracks.items[loop->track].name,
                       &breakdown, run_frames_to_average(run));
}

static void add_zones(cJSON *root, const struct run *run, const struct report_options *options) {
    size_t left_out = 0;
    struct zone_list zones = report_zones(run, options, &left_out);
    JSON_ROWS(root, "zones", i, zones.count, zone_row(run, zones.items[i]));
    free(zones.items);
}

static void add_stacks(cJSON *root, const struct run *run, const struct report_options *options) {
    cJSON *stacks = json_object_if(root, "stacks", run->source != STACK_SOURCE_COUNT);
    if (!stacks) return;
    const struct function_list list = function_list_make(run);
    JSON_ROW(stacks, KEYED("source", AS_NAME(stack_source_name(run->source))),
             KEYED("samples", AS_COUNT(run_profile(run)->samples.count)));
    JSON_ROWS(stacks, "functions", i, report_rows(options, list.rows.count, USUAL_ROWS),
              function_row(run, &list, i));
    free(list.rows.items);
}

static void add_gil(cJSON *root, const struct run *run) {
    cJSON *array = NULL;
    for (uint32_t id = 0; id < run->trace->tracks.count; id++) {
        if (!has_gil_row(run, id)) continue;
        if (!array) array = cJSON_AddArrayToObject(root, "gil");
        json_row(json_item(array), gil_row(run, id));
    }
    if (!array) cJSON_AddNullToObject(root, "gil");
}

void json_add_run(cJSON *root, const struct run *run, const struct report_options *options) {
    JSON_ROW(root, KEYED("format", AS_COUNT(1)));
    add_capture(root, run);
    add_scope(root, run);
    add_phases(root, run);
    add_frames(root, run, options);
    add_breakdown(root, run);
    const size_t places = report_rows(options, run_path(run)->places.count, USUAL_ROWS);
    JSON_ROWS(root, "path", i, places, path_row(run, run_path(run), i, places));
    json_add_ranks(root, run, run_job(run));
    add_zones(root, run, options);
    JSON_ROWS(root, "calls", i, report_rows(options, run_calls(run)->count, USUAL_ROWS),
              api_call_row(run, &run_calls(run)->items[i]));
    add_stacks(root, run, options);
    add_gil(root, run);
    json_add_gpu(root, run, options);
    json_add_torch(root, run, options);
    json_findings(root, "findings", run_findings(run));
    json_findings(root, "notices", run_notices(run));
}
