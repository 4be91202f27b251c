/* Notices: what is wrong with the capture or missing from it, and what to type to mend that. */
#include <string.h>

#include "core/analysis/run.h"
#include "core/analysis/zones/noise.h"
#include "core/base/text.h"
#include "core/base/units.h"

void notices_add(struct findings *notices, const char *code, enum tone tone, char *text, char *fix) {
    findings_add(notices, code, tone, (struct link){.kind = LINK_CAPTURE}, text)->fix = fix;
}

static void notice_missing_stacks(struct findings *notices, const struct capture *capture) {
    if (!capture->losses.stackless_samples) return;
    /* Versions are year.number, and 2024.5 was the first with --include-json. */
    const bool is_old = capture->exporter && strverscmp(capture->exporter, "2024.5") < 0;
    struct buffer text = {0};
    buffer_printf(&text, "%s were recorded, but their stacks were not exported. ",
                  units_counted(capture->losses.stackless_samples, "Python sample").text);
    if (is_old)
        buffer_printf(
            &text, "nsys %s cannot export them: export the same report with a newer nsys (2024.5 or later).",
            short_name(capture->exporter).text);
    else
        buffer_add(&text, "Export again with --include-json true.");
    notices_add(notices, "python-json-missing", TONE_WARNING, text.text,
                capture_export_command(capture->file));
}

/* The GIL's ranges are the profiler's own. */
static bool has_own_ranges(const struct trace *trace) {
    for (size_t i = 0; i < trace->lanes.count; i++)
        if (kind_is(trace->lanes.items[i].kind, KIND_ANNOTATION)) return true;
    return trace->summary.count > 0;
}

static void notice_part(struct findings *notices, const struct capture *capture) {
    if (capture->some_times || capture->some_tables)
        notices_add(notices, "partial-export", TONE_WARNING,
                    string_printf("This is only part of the recording: it was exported with %s, so totals "
                                  "and phases are not the run's. Export it whole to see those.",
                                  capture->some_times ? "--times" : "--tables"),
                    capture_export_command(capture->file));
}

static void notice_overlap(struct findings *notices, const struct run *run) {
    const struct frames *frames = &run->frames;
    size_t count = 0;
    for (size_t i = 1; i < frames->count; i++) count += frames->start_ns[i] < frames->end_ns[i - 1];
    if (count * 10 > frames->count)
        findings_add(notices, "overlapping-frames", TONE_WARNING, (struct link){.kind = LINK_MARKER},
                     string_printf("Frames overlap: %s of %s begin before the last one ends, so %s runs on "
                                   "several threads at once, or inside itself. FPS is then not the rate at "
                                   "which frames begin, which is %s a second.",
                                   units_count(count).text, units_count(frames->count).text,
                                   short_name(run->marker.name).text,
                                   units_rate(ratio(NS_PER_S, frames->whole.period_ns)).text));
}

static void notice_structure(struct findings *notices, const struct run *run) {
    const struct trace *trace = run->trace;
    const struct capture *capture = &trace->capture;
    const bool has_ranges = has_own_ranges(trace);
    /* What a partial export lacks may well have been recorded. */
    if (!has_ranges && (capture->some_times || capture->some_tables)) return;
    if (!has_ranges && trace_has(trace, HAS_NVTX))
        notices_add(
            notices, "no-nvtx", TONE_WARNING,
            memory_string("There are no NVTX ranges, so no frames or zones. Mark the steps of your program "
                          "(pip install nvtx), and record again."),
            memory_string("import nvtx\nfor step in range(100):\n    with nvtx.annotate(\"step\"):\n        "
                          "with nvtx.annotate(\"forward\"):\n            forward()\n"
                          "\nnsys profile --trace=cuda,nvtx --python-sampling=true python app.py"));
    else if (!has_ranges)
        notices_add(notices, "no-zones", TONE_WARNING,
                    memory_string("The file has a header but no zones. Check that the program was built with "
                                  "TRACY_ENABLE, and export again."),
                    NULL);
    else if (!run_has_frame_stats(run))
        findings_add(
            notices, "no-frames", TONE_PLAIN, (struct link){.kind = LINK_MARKER},
            memory_string("No frames: no repeating zone fills enough of the run. If one zone is a frame or a "
                          "step, choose it as the marker, with m or --marker NAME."));
    if (!trace_has(trace, HAS_EVENTS))
        notices_add(
            notices, "tracy-summary", TONE_PLAIN,
            memory_string("A Tracy summary does not record phases, a timeline, self time or percentiles. "
                          "The list of events has them all."),
            memory_string(capture->format->events_command));
    if (capture->threads_unknown)
        notices_add(
            notices, "no-threads", TONE_WARNING,
            memory_string("The file has no thread column, so all zones are nested as if on one thread, "
                          "and self times may be too small. Export with Tracy 0.10 or later."),
            memory_string(capture->format->events_command));
    if (trace_has(trace, HAS_GPU_WORK) && !run_has_gpu_work(run) && trace_is_kit(trace))
        notices_add(
            notices, "kit-no-kernels", TONE_QUIET,
            memory_string(
                "There are no CUDA kernels. That is normal for a Kit app, which renders through Vulkan."),
            NULL);
}

static void notice_losses(struct findings *notices, const struct losses *losses) {
    const struct {
        size_t count;
        const char *code, *noun, *what;
        enum tone tone;
    } kinds[] = {
        {losses->damaged_rows, "damaged-rows", "row",
         "left out for a time or type that is no usable number, so figures may be too low. Export the report "
         "again.",
         TONE_BAD},
        {losses->unknown_names, "unknown-names", "name",
         "missing from the string table, and shown by id. Export the report again.", TONE_WARNING},
        {losses->broken_samples, "bad-samples", "stack sample",
         "left out as malformed, too deep, or naming an unknown string. The rest are unaffected.",
         TONE_WARNING},
        {losses->unfinished, "unfinished-ranges", "range",
         "unfinished when the capture ended: drawn on the timeline, and in no statistic. Pop every range "
         "that is pushed, or record for longer.",
         TONE_PLAIN},
        {losses->not_positive, "empty-ranges", "range",
         "of zero or negative length: drawn as marks, and in no statistic.", TONE_QUIET},
        {losses->long_names, "long-names", "name",
         "cut at the limit of 16,384 bytes; names that are equal up to there share a zone.", TONE_PLAIN},
        {losses->unlaunched_work, "missing-launches", "GPU operation",
         "without a recorded launching call: in the GPU's figures, but in no zone's GPU time.", TONE_PLAIN},
        {losses->plot_rows, "plot-rows", "plot row", "skipped: plots are not zones.", TONE_QUIET},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].count)
            notices_add(
                notices, kinds[i].code, kinds[i].tone,
                string_printf("%s %s", units_counted(kinds[i].count, kinds[i].noun).text, kinds[i].what),
                NULL);
}

void notices_build(struct findings *notices, const struct run *run) {
    const struct capture *capture = &run->trace->capture;
    if (capture->newer_report)
        notices_add(
            notices, "stale-export", TONE_WARNING,
            string_printf("This export is older than %s, so it may show an earlier run. Open that report, "
                          "or export it again.",
                          short_name(text_base_name(capture->newer_report)).text),
            capture_export_command(capture->file));
    if (capture->export_note)
        notices_add(notices, "temporary-export", TONE_PLAIN, memory_string(capture->export_note), NULL);
    notice_part(notices, capture);
    notice_missing_stacks(notices, capture);
    notices_add_tracing(notices, run);
    notice_structure(notices, run);
    notice_overlap(notices, run);
    notice_losses(notices, &capture->losses);
}
