/* Notices: what is wrong with the capture or missing from it, and what to type to mend that. */
#include <string.h>

#include "core/analysis/noise.h"
#include "core/analysis/python.h"
#include "core/base/text.h"
#include "core/base/units.h"

enum { FLOOD_CALLS_PER_S = 20000, MODULES_NAMED = 3 };

static const struct link CAPTURE_LINK = {.kind = LINK_CAPTURE};

static void notify(struct findings *notices, const char *code, enum tone tone, char *text, char *fix) {
    findings_add(notices, code, tone, CAPTURE_LINK, text)->fix = fix;
}

static char *export_command(const struct capture *capture) {
    const char *name = text_base_name(capture->file), *dot = strrchr(name, '.');
    char *report = string_printf("%s%.*s.nsys-rep", *name == '-' ? "./" : "",
                                 (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    struct buffer command = {0}, clean = {0};
    text_add_clean(&clean, report);
    buffer_add(&command, "nsys export --type sqlite --include-json true --force-overwrite true ");
    buffer_add_shell_word(&command, buffer_text(&clean));
    free(report);
    free(clean.text);
    return command.text;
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
    notify(notices, "python-json-missing", TONE_WARNING, text.text, export_command(capture));
}

/* When and how much Python was traced. */
struct tracing {
    int64_t *calls; /* by zone */
    size_t total;
    struct span span;
    bool left_open;
    int64_t others_end_ns;
};

static struct tracing measure_tracing(const struct trace *trace, const bool *is_call) {
    struct tracing tracing = {.calls = memory_zeroed(pool_count(&trace->zones), sizeof(int64_t)),
                              .span = {INT64_MAX, INT64_MIN},
                              .others_end_ns = INT64_MIN};
    for (size_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = &trace->lanes.items[id];
        for (size_t i = 0; lane->kind <= LANE_FREE && i < lane->count; i++) {
            const bool is_open = lane->kind == LANE_UNFINISHED;
            const int64_t end_ns = is_open ? lane->start_ns[i] : lane->end_ns[i];
            if (!is_call[lane->name[i]]) {
                tracing.others_end_ns = MAX(tracing.others_end_ns, end_ns);
                continue;
            }
            tracing.calls[lane->name[i]]++;
            tracing.total++;
            tracing.left_open |= is_open;
            tracing.span = (struct span){MIN(tracing.span.start_ns, lane->start_ns[i]),
                                         MAX(tracing.span.end_ns, end_ns)};
        }
    }
    return tracing;
}

static void notice_lost_hook(struct findings *notices, const struct run *run, const struct tracing *tracing) {
    const int64_t end_ns = run_duration_ns(run), silent_ns = end_ns - tracing->span.end_ns;
    /* The profiler itself takes a moment to stop, so a short tail proves nothing. */
    const bool ran_on =
        tracing->left_open || tracing->others_end_ns > end_ns - silent_ns / 2 || silent_ns > 5 * NS_PER_S;
    if (silent_ns < NS_PER_S / 2 || silent_ns < span_length(tracing->span) || !ran_on) return;
    notify(
        notices, "python-hook-lost", TONE_WARNING,
        string_printf("Python ranges stop at %s, but the capture runs on to %s. Importing Kit (AppLauncher, "
                      "carb, isaacsim) replaces the tracing hook. Install it again after that import.",
                      units_time(tracing->span.end_ns).text, units_time(end_ns).text),
        memory_string("import sitecustomize; sitecustomize.install()"));
}

static void notice_flood(struct findings *notices, const struct trace *trace, const struct tracing *tracing) {
    const double per_second = ratio((int64_t)tracing->total, span_length(tracing->span)) * (double)NS_PER_S;
    /* A burst of a few milliseconds costs nothing, however dense. */
    if (tracing->total * 2 <= trace->range_count || per_second <= FLOOD_CALLS_PER_S ||
        tracing->total < FLOOD_CALLS_PER_S / 10)
        return;
    struct pool packages = {0};
    ARRAY(struct keyed) order = {0};
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        if (!tracing->calls[zone]) continue;
        const uint32_t id =
            pool_add(&packages, trace_zone_name(trace, zone), strcspn(trace_zone_name(trace, zone), "."));
        if (id >= order.count) ARRAY_PUSH(order, (struct keyed){UINT64_MAX, id});
        order.items[id].key -= (uint64_t)tracing->calls[zone];
    }
    sort_keyed(order.items, order.count);
    struct buffer text = {0}, fix = {0};
    buffer_printf(&text,
                  "Traced Python calls flood the capture, %s a second, and slow the program. Most come from",
                  units_count((uint64_t)per_second).text);
    buffer_add(&fix, "NVTX_PROFILE_INCLUDE=your_package   # or: NVTX_PROFILE_EXCLUDE=");
    for (size_t i = 0; i < MIN(order.count, (size_t)MODULES_NAMED); i++) {
        const struct short_name name = short_name(pool_text(&packages, (uint32_t)order.items[i].value));
        buffer_printf(&text, "%s %s (%s)", i ? "," : "", name.text,
                      units_share(ratio((int64_t)~order.items[i].key, (int64_t)tracing->total)).text);
        buffer_printf(&fix, "%s%s", i ? "," : "", name.text);
    }
    buffer_add(&text, ". Record again with a filter.");
    notify(notices, "python-flood", TONE_WARNING, text.text, fix.text);
    free(order.items);
    pool_free(&packages);
}

static void notice_tracing(struct findings *notices, const struct run *run) {
    enum { MANY_FUNCTIONS = 5 };
    if (run->trace->capture.format != FORMAT_NSYS) return;
    struct traced_python traced;
    traced_python_find(&traced, run->trace);
    if (traced.certain || traced.zone_count >= MANY_FUNCTIONS) {
        const struct tracing tracing = measure_tracing(run->trace, traced.is_call);
        if (tracing.total && traced.certain) notice_lost_hook(notices, run, &tracing);
        if (tracing.total) notice_flood(notices, run->trace, &tracing);
        free(tracing.calls);
    }
    free(traced.is_call);
}

static void notice_structure(struct findings *notices, const struct run *run) {
    const struct trace *trace = run->trace;
    const struct capture *capture = &trace->capture;
    const bool has_ranges = trace->range_count || capture->losses.unfinished || trace->summary.count;
    if (!has_ranges && capture->format == FORMAT_NSYS)
        notify(
            notices, "no-nvtx", TONE_WARNING,
            memory_string("There are no NVTX ranges, so no frames or zones. Mark the steps of your program "
                          "(pip install nvtx), and record again."),
            memory_string("import nvtx\nfor step in range(100):\n    with nvtx.annotate(\"step\"):\n        "
                          "with nvtx.annotate(\"forward\"):\n            forward()\n"
                          "\nnsys profile --trace=cuda,nvtx --python-sampling=true python app.py"));
    else if (!has_ranges)
        notify(notices, "no-zones", TONE_WARNING,
               memory_string("The file has a header but no zones. Check that the program was built with "
                             "TRACY_ENABLE, and export again."),
               NULL);
    else if (!run_has_frame_stats(run))
        findings_add(notices, "no-frames", TONE_PLAIN, (struct link){.kind = LINK_MARKER},
                     memory_string("No frames: no zone repeats through the run. If one zone is a frame or a "
                                   "step, choose it as the marker, with m or --marker NAME."));
    if (trace_is_summary(trace))
        notify(notices, "tracy-summary", TONE_PLAIN,
               memory_string("A Tracy summary does not record phases, a timeline, self time or percentiles. "
                             "The list of events has them all."),
               memory_string("tracy-csvexport -u run.tracy > run.csv"));
    if (capture->threads_unknown)
        notify(notices, "no-threads", TONE_WARNING,
               memory_string("The file has no thread column, so all zones are nested as if on one thread, "
                             "and self times may be too small. Export with Tracy 0.10 or later."),
               memory_string("tracy-csvexport -u run.tracy > run.csv"));
    if (capture->format == FORMAT_NSYS && !run_has_gpu_work(run) && trace_is_kit(trace))
        notify(notices, "kit-no-kernels", TONE_QUIET,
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
            notify(notices, kinds[i].code, kinds[i].tone,
                   string_printf("%s %s", units_counted(kinds[i].count, kinds[i].noun).text, kinds[i].what),
                   NULL);
}

void notices_build(struct findings *notices, const struct run *run) {
    const struct capture *capture = &run->trace->capture;
    if (capture->newer_report)
        notify(notices, "stale-export", TONE_WARNING,
               string_printf("This export is older than %s, so it may show an earlier run. Open that report, "
                             "or export it again.",
                             short_name(text_base_name(capture->newer_report)).text),
               export_command(capture));
    if (capture->export_note)
        notify(notices, "temporary-export", TONE_PLAIN, memory_string(capture->export_note), NULL);
    notice_missing_stacks(notices, capture);
    notice_tracing(notices, run);
    notice_structure(notices, run);
    notice_losses(notices, &capture->losses);
}
