/* The text and Markdown report of one run. */
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/python.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/causes/stragglers.h"
#include "core/report/sheets/sheets.h"
#include "core/report/sheets/torch_sheet.h"

enum {
    USUAL_HITCHES = 5,
    USUAL_FUNCTIONS = 15,
    USUAL_CALLS = 10,
    USUAL_KERNELS = 15,
    USUAL_SHORT_LIST = 5,
    HISTOGRAM_BINS = 10
};

void sheet_add_more(struct sheet *sheet, size_t count, size_t most, const char *noun) {
    if (count > most) sheet_text(sheet, TONE_QUIET, "%s not listed.", units_counted(count - most, noun).text);
}

static void add_title(struct sheet *sheet, const struct run *run) {
    const struct capture *capture = &run->trace->capture;
    struct buffer facts = {0};
    if (trace_has(run->trace, HAS_EVENTS))
        buffer_printf(&facts, "%s, %s; ", units_time(run_duration_ns(run)).text,
                      units_counted(trace_recorded_ranges(run->trace), "range").text);
    buffer_add(&facts, capture->format->title);
    if (capture->exporter) buffer_printf(&facts, " %s", capture->exporter);
    if (trace_listed_devices(run->trace)) buffer_printf(&facts, "; %s", run->trace->devices.items[0].name);
    buffer_add(&facts, ". Scope: ");
    run_describe_scope(run, &facts);
    sheet_heading(sheet, "%s", capture->file);
    if (capture->command) sheet_text(sheet, TONE_PLAIN, "Command: %s", capture->command);
    sheet_text(sheet, TONE_PLAIN, "%s.", facts.text);
    free(facts.text);
}

static void add_frame_times(struct sheet *sheet, const struct run *run) {
    const struct frame_stats *stats = run_frame_stats(run);
    struct buffer line = {0};
    buffer_printf(&line, in_words(run, "%s fps"),
                  units_rate(frame_stats_headline(stats, run->frame_model)).text);
    if (run->frame_model == FRAME_MODEL_KIT && frame_stats_has_gaps(stats))
        buffer_printf(&line, " (true rate %s a second, one every %s)",
                      units_rate(ratio(NS_PER_S, stats->period_ns)).text, units_time(stats->period_ns).text);
    if (stats->most_in_flight)
        buffer_printf(&line, ", %.1f in flight (at most %zu)", frame_stats_in_flight(stats),
                      stats->most_in_flight);
    buffer_printf(&line, ": mean %s", units_time(stats->lengths.mean_ns).text);
    for (enum statistic p = STATISTIC_P50;
         frame_percentile_ns(run, STATISTIC_P50) >= 0 && p < STATISTIC_COUNT; p++)
        buffer_printf(&line, ", %s %s", statistic_name(p), units_time(frame_percentile_ns(run, p)).text);
    if (stats->lengths.max_ns >= 0 && !run_frames_are_estimated(run))
        buffer_printf(&line, ", min %s, max %s", units_time(stats->lengths.min_ns).text,
                      units_time(stats->lengths.max_ns).text);
    sheet_text(sheet, TONE_STRONG, "%s", line.text);
    free(line.text);
}

static void add_histogram(struct sheet *sheet, const struct run *run, enum step_kind kind) {
    struct histogram histogram;
    run_frame_histogram(run, kind, HISTOGRAM_BINS, false, &histogram);
    for (size_t bin = 0; bin < histogram.bin_count; bin++) {
        if (!histogram.counts[bin]) continue;
        SHEET_ROW(sheet, TONE_PLAIN, NO_LINK, SHOWN("From", 0, AS_TIME(histogram.edges_ns[bin])),
                  SHOWN(kind == STEP_ANY ? in_words(run, "Frames") : step_kind_name(kind), 0,
                        AS_COUNT(histogram.counts[bin])),
                  SHOWN("", 0, AS_BAR(histogram.counts[bin], histogram.tallest)));
    }
}

void sheet_add_step_kinds(struct sheet *sheet, const struct run *run) {

    for (enum step_kind kind = STEP_ANY; kind < STEP_KIND_COUNT; kind++) {
        const struct kind_stats *stats = &run_frame_stats(run)->kinds[kind];
        if (stats->count)
            sheet_add_row(sheet, TONE_PLAIN,
                          (struct link){.kind = LINK_FRAME_LENGTHS,
                                        .id = kind,
                                        .span = {stats->lengths.min_ns, stats->lengths.max_ns + 1}},
                          step_kind_row(run, kind));
    }
}

void sheet_add_process_frames(struct sheet *sheet, const struct run *run) {
    for (size_t i = 0; i < run_frames(run)->processes.count; i++)
        sheet_add_row(sheet, TONE_PLAIN,
                      (struct link){.kind = LINK_PROCESS, .id = run_frames(run)->processes.items[i].pid},
                      process_row(run, &run_ranks(run)->items[i]));
}

void sheet_add_marker(struct sheet *sheet, const struct run *run) {
    const struct marker *marker = &run->marker;
    const struct frame_stats *stats = run_frame_stats(run);
    struct buffer text = {0};
    buffer_add(&text, units_counted(stats->end - stats->first, in_words(run, "frame")).text);
    if (marker->source == MARKER_SEQUENCE || marker->source == MARKER_LAUNCHES)
        buffer_add(&text, ", with no range around them");
    else
        buffer_printf(&text, " of the marker %s", short_name(marker->name).text);
    if (marker->reason) buffer_printf(&text, ": %s", marker->reason);
    if (marker->runner_up) buffer_printf(&text, ". %s came close", short_name(marker->runner_up).text);
    if (run_frames_are_estimated(run))
        buffer_add(&text, ". Most of their ends are estimated, so only the mean holds");
    buffer_add(&text, ".");
    sheet_bullet(sheet, TONE_PLAIN, (struct link){.kind = LINK_MARKER}, text.text);
    free(text.text);
}

static void add_frames(struct sheet *sheet, const struct run *run) {
    const struct frame_stats *stats = run_frame_stats(run), *whole = &run_frames(run)->whole;
    sheet_heading(sheet, "%s", in_words(run, "Frames"));
    if (stats->runtime) add_frame_times(sheet, run);
    sheet_add_marker(sheet, run);
    if (!run_frames(run)->count) return;
    const int64_t after_ns = span_length(run_frames(run)->epilogue);
    sheet_text(sheet, TONE_PLAIN,
               in_words(run, "Phases: startup %s, loading %s in %s, runtime %s in %s, %s%sshutdown %s."),
               units_time(span_length(run_frames(run)->startup)).text, units_time(whole->loading_ns).text,
               units_counted(whole->loading, in_words(run, "frame")).text,
               units_time(frame_stats_runtime_ns(whole)).text,
               units_counted(whole->runtime, in_words(run, "frame")).text,
               after_ns ? units_time(after_ns).text : "", after_ns ? " of work after the loop, " : "",
               units_time(span_length(run_frames(run)->shutdown)).text);
    if (run_splits_kinds(run)) sheet_add_step_kinds(sheet, run);
    for (enum step_kind kind = STEP_ANY; run_splits_kinds(run) && kind < STEP_KIND_COUNT; kind++)
        if (stats->kinds[kind].count > 1) add_histogram(sheet, run, kind);
    if (!run_splits_kinds(run) && stats->runtime > 1 && !run_frames_are_estimated(run))
        add_histogram(sheet, run, STEP_ANY);
    if (run_frames(run)->processes.count) sheet_add_process_frames(sheet, run);
}

static void add_hitches(struct sheet *sheet, const struct run *run, const struct report_options *options) {
    size_t count = 0,
           *hitches =
               frames_hitches(run_frames(run), run_frame_stats(run),
                              report_rows(options, run_frame_stats(run)->hitch_count, USUAL_HITCHES), &count);
    sheet_heading(sheet,
                  frame_stats_is_uneven(run_frame_stats(run)) ? in_words(run, "Slowest frames") : "Hitches");
    for (size_t i = 0; i < count; i++) {
        struct frame_causes causes;
        causes_of_frame(run, hitches[i], &causes);
        sheet_add_row(sheet, TONE_PLAIN, NO_LINK, hitch_row(run, hitches[i], &causes));
    }
    sheet_add_more(sheet, run_frame_stats(run)->hitch_count, count, "other");
    free(hitches);
}

static void add_zones(struct sheet *sheet, const struct run *run, const struct report_options *options) {
    size_t left_out = 0;
    struct zone_list zones = report_zones(run, options, &left_out);
    struct zone_look look = zone_look_of(run, &zones, (int64_t)run_frames_to_average(run), options->sort);
    look.fills_bar = 0;
    sheet_heading(sheet, "Zones, %s", zone_basis(run, look.frames));
    for (size_t i = 0; i < zones.count; i++)
        sheet_add_row(sheet, TONE_PLAIN, NO_LINK, zone_shown_row(run, zones.items[i], &look));
    if (left_out)
        sheet_text(sheet, TONE_QUIET, "%s not listed; --top 0 lists all.",
                   units_counted(left_out, "zone").text);
    if (run_hidden_in_scope(run))
        sheet_text(sheet, TONE_QUIET, "%s hidden as noise, or by --hide or --only; see --show-noise.",
                   units_counted(run_hidden_in_scope(run), "zone").text);
    if (!zones.count && !left_out && !run_hidden_in_scope(run))
        sheet_text(sheet, TONE_QUIET, "No range starts in this scope.");
    free(zones.items);
    struct traced_python traced;
    traced_python_find(&traced, run->trace);
    if (traced.certain) sheet_add_modules(sheet, run, report_rows(options, SIZE_MAX, USUAL_FUNCTIONS));
    free(traced.is_traced);
}

static void add_stacks(struct sheet *sheet, const struct run *run, const struct report_options *options) {
    const struct function_list list = function_list_make(run);
    const size_t count = report_rows(options, list.rows.count, USUAL_FUNCTIONS);
    sheet_heading(sheet, "Stacks");
    const struct profile *profile = run_profile(run);
    const struct figure samples = profile_size_text(profile);
    if (profile->leaf_only && profile->leaf_only < profile->samples.count)
        sheet_text(sheet, TONE_PLAIN, "%s; totals are scaled from the %s with callers.", samples.text,
                   units_count(profile->samples.count - profile->leaf_only).text);
    else if (run->source == STACKS_WAITS)
        sheet_text(sheet, TONE_PLAIN, "%s, weighed by their time%s.", samples.text,
                   profile->idle_hidden ? "; --show-noise adds those of other threads" : "");
    else
        sheet_text(sheet, TONE_PLAIN, "%s%s.", samples.text,
                   run->source == STACKS_CUDA && list.view.weight == WEIGHT_CALL_TIME
                       ? ", weighed by the time of their calls"
                       : "");
    for (size_t i = 0; i < count; i++) sheet_add_row(sheet, TONE_PLAIN, NO_LINK, function_row(run, &list, i));
    sheet_add_more(sheet, list.rows.count, count, "function");
    free(list.rows.items);
}

/* CUDA's have a table of their own, with the GPU's work. */
static bool has_calls_beyond_cuda(const struct run *run) {
    for (size_t i = 0; i < run_calls(run)->count; i++)
        if (run_calls(run)->items[i].kind != LANE_CALLS || !run_has_gpu_work(run)) return true;
    return false;
}

void sheet_add_run(struct sheet *sheet, const struct run *run, const struct report_options *options) {
    add_title(sheet, run);
    if (options->prediction) sheet_add_prediction(sheet, run, options->prediction);
    if (run_has_frame_stats(run)) add_frames(sheet, run);
    if (run_findings(run)->count) sheet_add_findings_heading(sheet, run_findings(run));
    sheet_add_findings(sheet, run, run_findings(run), options);
    if (job_is_judged(run_job(run))) sheet_add_peers(sheet, run, run_job(run), options);
    if (sheet_has_breakdown(run)) {
        sheet_heading(sheet, "What the time is spent on%s",
                      run_frames_to_average(run) && !run->has_requests ? in_words(run, ", for each frame")
                                                                       : "");
        sheet_add_breakdowns(sheet, run, false);
        sheet_add_hidden_states(sheet, run);
    }
    if (sheet_shows_path(run)) sheet_add_path(sheet, run, report_rows(options, SIZE_MAX, USUAL_CALLS));
    if (run_frame_stats(run)->hitch_count && (run->phase == PHASE_ALL || run->phase == PHASE_RUNTIME))
        add_hitches(sheet, run, options);
    if (run->trace->range_count || run->trace->totals.count) add_zones(sheet, run, options);
    sheet_add_inferred_lines(sheet, run, report_rows(options, SIZE_MAX, USUAL_SHORT_LIST));
    if (run->source != STACK_SOURCE_COUNT) add_stacks(sheet, run, options);
    if (has_calls_beyond_cuda(run)) sheet_add_calls(sheet, run, report_rows(options, SIZE_MAX, USUAL_CALLS));
    sheet_add_gil(sheet, run);
    if (run_has_gpu_work(run)) {
        sheet_add_devices(sheet, run);
        sheet_add_kernels(sheet, run, report_rows(options, SIZE_MAX, USUAL_KERNELS), ZONE_TOTAL, NULL);
        sheet_add_copies(sheet, run);
        sheet_add_idle(sheet, run, report_rows(options, SIZE_MAX, USUAL_SHORT_LIST));
        sheet_add_cuda_calls(sheet, run, report_rows(options, SIZE_MAX, USUAL_SHORT_LIST));
    }
    sheet_add_torch_tables(sheet, run, options);
    sheet_add_counters(sheet, run, NO_ID, false);
    if (run_notices(run)->count) sheet_heading(sheet, "Notices");
    sheet_add_findings(sheet, run, run_notices(run), options);
}
