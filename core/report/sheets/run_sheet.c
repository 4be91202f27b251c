/* The text and Markdown report of one run. */
#include <math.h>

#include "core/analysis/frames/causes.h"
#include "core/analysis/zones/python.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"

enum {
    USUAL_HITCHES = 5,
    USUAL_FUNCTIONS = 15,
    USUAL_KERNELS = 15,
    USUAL_SHORT_LIST = 5,
    HISTOGRAM_BINS = 10
};

void sheet_add_more(struct sheet *sheet, size_t left_out, const char *noun) {
    if (left_out) sheet_text(sheet, TONE_QUIET, "%s not listed.", units_counted(left_out, noun).text);
}

void sheet_add_findings(struct sheet *sheet, const struct findings *findings, bool with_fixes) {
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        sheet_bullet(sheet, finding->tone, finding->link, finding->text);
        if (with_fixes && finding->fix) sheet_code(sheet, finding->fix);
    }
}

static void add_title(struct sheet *sheet, const struct run *run) {
    const struct capture *capture = &run->trace->capture;
    struct buffer facts = {0};
    if (trace_has(run->trace, HAS_EVENTS))
        buffer_printf(&facts, "%s, %s; ", units_time(run_duration_ns(run)).text,
                      units_counted(run->trace->range_count, "range").text);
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
    buffer_printf(&line, "%s fps", units_rate(frame_stats_fps(stats)).text);
    if (frame_stats_has_gaps(stats))
        buffer_printf(&line, " (true rate %s a second, one every %s)",
                      units_rate(ratio(NS_PER_S, stats->period_ns)).text, units_time(stats->period_ns).text);
    buffer_printf(&line, ": mean %s", units_time(stats->mean_ns).text);
    if (run_frames(run)->count)
        buffer_printf(&line, ", p50 %s, p95 %s, p99 %s", units_time(stats->p50_ns).text,
                      units_time(stats->p95_ns).text, units_time(stats->p99_ns).text);
    if (stats->max_ns >= 0)
        buffer_printf(&line, ", min %s, max %s", units_time(stats->min_ns).text,
                      units_time(stats->max_ns).text);
    sheet_text(sheet, TONE_STRONG, "%s", line.text);
    free(line.text);
}

static void add_histogram(struct sheet *sheet, const struct run *run) {
    static const struct column columns[] = {
        {"From", COLUMN_NUMBER, 0}, {"Frames", COLUMN_NUMBER, 0}, {"", COLUMN_BAR, 0}};
    struct histogram histogram;
    run_frame_histogram(run, HISTOGRAM_BINS, false, &histogram);
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t bin = 0; bin < histogram.bin_count; bin++) {
        if (!histogram.counts[bin]) continue;
        sheet_row(sheet, TONE_PLAIN, NO_LINK);
        sheet_time(sheet, histogram.edges_ns[bin]);
        sheet_count(sheet, (uint64_t)histogram.counts[bin]);
        sheet_bar(sheet, ratio(histogram.counts[bin], histogram.tallest));
    }
}

void sheet_add_process_frames(struct sheet *sheet, const struct run *run) {
    static const struct column columns[] = {{"Process", COLUMN_WORD, 0}, {"Frames", COLUMN_NUMBER, 2},
                                            {"FPS", COLUMN_NUMBER, 1},   {"Mean", COLUMN_NUMBER, 0},
                                            {"", COLUMN_BAR, 3},         {"p50", COLUMN_NUMBER, 4},
                                            {"p95", COLUMN_NUMBER, 2},   {"Max", COLUMN_NUMBER, 5}};
    int64_t slowest_ns = 0;
    for (size_t i = 0; i < run_frames(run)->processes.count; i++)
        slowest_ns = MAX(slowest_ns, run_frames(run)->processes.items[i].stats.mean_ns);
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < run_frames(run)->processes.count; i++) {
        const struct process_frames *process = &run_frames(run)->processes.items[i];
        sheet_row(sheet, TONE_PLAIN, (struct link){.kind = LINK_PROCESS, .id = process->pid});
        sheet_cellf(sheet, "%u%s", process->pid, process->pid == run_frames(run)->pid ? " (shown)" : "");
        sheet_count(sheet, process->stats.end);
        sheet_cell(sheet, units_rate(frame_stats_fps(&process->stats)).text);
        sheet_time(sheet, process->stats.mean_ns);
        sheet_bar(sheet, ratio(process->stats.mean_ns, slowest_ns));
        sheet_time(sheet, process->stats.p50_ns);
        sheet_time(sheet, process->stats.p95_ns);
        sheet_time(sheet, process->stats.max_ns);
    }
}

static void add_frames(struct sheet *sheet, const struct run *run) {
    const struct frame_stats *stats = run_frame_stats(run), *whole = &run_frames(run)->whole;
    sheet_heading(sheet, "Frames");
    if (stats->runtime) add_frame_times(sheet, run);
    sheet_text(sheet, TONE_PLAIN, "%s of the marker %s%s.",
               units_counted(stats->end - stats->first, "frame").text, run->marker.name,
               run->marker.origin == MARKER_DETECTED ? ", which was detected" : "");
    if (!run_frames(run)->count) return;
    sheet_text(sheet, TONE_PLAIN, "Phases: startup %s, loading %s in %s, runtime %s in %s, shutdown %s.",
               units_time(span_length(run_frames(run)->startup)).text, units_time(whole->loading_ns).text,
               units_counted(whole->loading, "frame").text, units_time(whole->runtime_ns).text,
               units_counted(whole->runtime, "frame").text,
               units_time(span_length(run_frames(run)->shutdown)).text);
    if (stats->runtime > 1) add_histogram(sheet, run);
    if (run_frames(run)->processes.count) sheet_add_process_frames(sheet, run);
}

static void add_hitches(struct sheet *sheet, const struct run *run, const struct report_options *options) {
    static const struct column columns[] = {{"Frame", COLUMN_NUMBER, 0},
                                            {"Time", COLUMN_NUMBER, 0},
                                            {"At", COLUMN_NUMBER, 0},
                                            {"More self time than usual in", COLUMN_NAME, 0}};
    size_t count = 0,
           *hitches =
               frames_hitches(run_frames(run), run_frame_stats(run),
                              report_rows(options, run_frame_stats(run)->hitch_count, USUAL_HITCHES), &count);
    sheet_heading(sheet, frame_stats_is_uneven(run_frame_stats(run)) ? "Slowest frames" : "Hitches");
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        struct causes causes;
        struct buffer text = {0};
        causes_of_frame(run, hitches[i], &causes);
        for (size_t at = 0;
             at < MIN(causes.count, 3) && causes.items[at].extra_ns >= causes.items[0].extra_ns / 10; at++)
            buffer_printf(&text, "%s%s %s", at ? ", " : "",
                          short_name(run_zone_name(run, causes.items[at].zone)).text,
                          units_time_change(causes.items[at].extra_ns).text);
        sheet_row(sheet, TONE_PLAIN, NO_LINK);
        sheet_cellf(sheet, "%zu", hitches[i] + 1);
        sheet_time(sheet, frames_length_ns(run_frames(run), hitches[i]));
        sheet_cell(sheet, units_moment(run_frames(run)->start_ns[hitches[i]], NS_PER_MS).text);
        sheet_cell(sheet, buffer_text(&text));
        free(text.text);
    }
    sheet_add_more(sheet, run_frame_stats(run)->hitch_count - count, "other");
    free(hitches);
}

static void add_zones(struct sheet *sheet, const struct run *run, const struct report_options *options) {
    static const enum zone_column order[] = {ZONE_PER_FRAME, ZONE_TOTAL,  ZONE_SELF, ZONE_GPU, ZONE_COUNT,
                                             ZONE_MEAN,      ZONE_MEDIAN, ZONE_MIN,  ZONE_MAX, ZONE_STDDEV};
    static const struct column columns[] = {
        {"Zone", COLUMN_NAME, 0},   {"Per frame", COLUMN_NUMBER, 0}, {"Total", COLUMN_NUMBER, 0},
        {"Self", COLUMN_NUMBER, 0}, {"GPU", COLUMN_NUMBER, 0},       {"Count", COLUMN_NUMBER, 0},
        {"Mean", COLUMN_NUMBER, 0}, {"Median", COLUMN_NUMBER, 0},    {"Min", COLUMN_NUMBER, 0},
        {"Max", COLUMN_NUMBER, 0},  {"Std dev", COLUMN_NUMBER, 0}};
    size_t left_out = 0;
    struct zone_list zones = report_zones(run, options, &left_out);
    sheet_heading(sheet, "Zones");
    if (zones.count) sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < zones.count; i++) {
        sheet_row(sheet, TONE_PLAIN, NO_LINK);
        sheet_cell(sheet, run_zone_name(run, zones.items[i]));
        for (size_t at = 0; at < COUNT_OF(order); at++)
            sheet_cell(sheet, zone_column_exists(run, order[at])
                                  ? zone_figure(run, zones.items[i], order[at]).text
                                  : "");
    }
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
    static const struct column columns[] = {{"Self", COLUMN_NUMBER, 0},
                                            {"Total", COLUMN_NUMBER, 0},
                                            {"Samples", COLUMN_NUMBER, 0},
                                            {"Function", COLUMN_NAME, 0},
                                            {"File", COLUMN_NAME, 0}};
    const struct profile *profile = run_profile(run);
    const struct profile_view view = {.weight = profile_natural_weight(profile), .focus = NO_ID};
    /* A native stack has dozens of wrappers with the same total; there, self time is what tells. */
    struct profile_rows table = profile_rows_make(profile, &view, run->source != STACKS_PYTHON);
    const size_t count = report_rows(options, table.count, USUAL_FUNCTIONS);
    sheet_heading(sheet, "Stacks");
    sheet_text(sheet, TONE_PLAIN, "%s%s.",
               units_counted(profile->samples.count, profile_noun(run->source)).text,
               view.weight == WEIGHT_CALL_TIME ? ", weighed by the time of their calls" : "");
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        const struct profile_label label = profile_label_of(profile, &view, table.items[i].key);
        struct buffer place = {0};
        profile_add_place(&place, label.file, 0);
        sheet_row(sheet, TONE_PLAIN, NO_LINK);
        sheet_cell(sheet, units_share(ratio(table.items[i].self, profile->totals[view.weight])).text);
        sheet_cell(sheet, units_share(ratio(table.items[i].total, profile->totals[view.weight])).text);
        sheet_count(sheet, (uint64_t)table.items[i].total_count);
        sheet_cell(sheet, label.name);
        sheet_cell(sheet, buffer_text(&place));
        free(place.text);
    }
    sheet_add_more(sheet, table.count - count, "function");
    free(table.items);
}

void sheet_add_run(struct sheet *sheet, const struct run *run, const struct report_options *options) {
    add_title(sheet, run);
    if (run_has_frame_stats(run)) add_frames(sheet, run);
    if (run_findings(run)->count) sheet_heading(sheet, "Findings");
    sheet_add_findings(sheet, run_findings(run), true);
    if (run_frame_stats(run)->hitch_count && (run->phase == PHASE_ALL || run->phase == PHASE_RUNTIME))
        add_hitches(sheet, run, options);
    if (run->trace->range_count || run->trace->summary.count) add_zones(sheet, run, options);
    if (run->source != STACK_SOURCE_COUNT) add_stacks(sheet, run, options);
    sheet_add_gil(sheet, run);
    if (run_has_gpu_work(run)) {
        sheet_add_devices(sheet, run);
        sheet_add_kernels(sheet, run, report_rows(options, SIZE_MAX, USUAL_KERNELS), ZONE_TOTAL, NULL);
        sheet_add_copies(sheet, run);
        sheet_add_idle(sheet, run, report_rows(options, SIZE_MAX, USUAL_SHORT_LIST));
        sheet_add_cuda_calls(sheet, run, report_rows(options, SIZE_MAX, USUAL_SHORT_LIST));
    }
    if (run_notices(run)->count) sheet_heading(sheet, "Notices");
    sheet_add_findings(sheet, run_notices(run), true);
}
