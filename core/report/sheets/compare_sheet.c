/* The comparison: the verdict and its cause, then the evidence. */
#include <math.h>
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_detail.h"
#include "core/analysis/zones/zone_place.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"

enum { USUAL_CAUSES = 5, MOST_PATHS = 20, HISTOGRAM_BINS = 12 };

static const struct column PAIR_COLUMNS[] = {{"", COLUMN_NAME, 0},
                                             {"Before", COLUMN_NUMBER, 0},
                                             {"After", COLUMN_NUMBER, 0},
                                             {"Change", COLUMN_NUMBER, 0},
                                             {"", COLUMN_NUMBER, 1}};

static void add_percent(struct sheet *sheet, double before, double after) {
    if (before > 0 && after > 0)
        sheet_cellf(sheet, "%+.1f %%", 100 * (after - before) / before);
    else
        sheet_cell(sheet, "");
}

/* A negative value stands for "not recorded". */
static void add_pair(struct sheet *sheet, const char *name, int64_t before, int64_t after, bool is_time) {
    if (before < 0 && after < 0) return;
    const int64_t values[] = {before, after};
    sheet_row(sheet, TONE_PLAIN, NO_LINK);
    sheet_cell(sheet, name);
    for (size_t side = 0; side < SIDES; side++)
        sheet_cell(sheet, values[side] < 0 ? "-"
                          : is_time        ? units_time(values[side]).text
                                           : units_count((uint64_t)values[side]).text);
    if (before < 0 || after < 0) return;
    if (is_time)
        sheet_cell(sheet, units_time_change(after - before).text);
    else
        sheet_cellf(sheet, after == before ? "%lld" : "%+lld", (long long)(after - before));
    add_percent(sheet, (double)before, (double)after);
}

static int64_t recorded_value(const struct table *table, const struct column_def *column, size_t id) {
    const struct value value = table_value(table, column, id, NULL);
    return value.known ? value.integer : -1;
}

/* The figures of one run that the first tables set side by side; -1 where it has none. */
struct figures {
    int64_t duration, frames, startup, loading_frames, loading, shutdown, mean, period, gpu_busy;
};

static struct figures figures_of(const struct run *run, bool per_frame) {
    const struct frame_stats *stats = run_frame_stats(run);
    const bool phased = run_frames(run)->count > 0;
    return (struct figures){
        .duration = !trace_has(run->trace, HAS_EVENTS) ? -1 : run_duration_ns(run),
        .frames = run_has_frame_stats(run) ? (int64_t)(stats->end - stats->first) : -1,
        .startup = phased ? span_length(run_frames(run)->startup) : -1,
        .loading_frames = phased ? (int64_t)stats->loading : -1,
        .loading = phased ? stats->loading_ns : -1,
        .shutdown = phased ? span_length(run_frames(run)->shutdown) : -1,
        .mean = stats->runtime ? stats->lengths.mean_ns : -1,

        .period = stats->periods ? stats->period_ns : -1,
        .gpu_busy = run_gpu(run)->devices.count
                        ? mean_of(run_gpu(run)->devices.items[run_gpu(run)->lead_device].busy_ns,
                                  per_frame ? (int64_t)run_frames_in_scope(run) : 1)
                        : -1,
    };
}

static void add_histograms(struct sheet *sheet, const struct histogram both[SIDES]) {
    static const struct column columns[] = {{"From", COLUMN_NUMBER, 0},
                                            {"Before", COLUMN_NUMBER, 0},
                                            {"", COLUMN_BAR, 0},
                                            {"After", COLUMN_NUMBER, 0},
                                            {"", COLUMN_BAR, 0}};
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t bin = 0; bin < both[0].bin_count; bin++) {
        if (!both[0].counts[bin] && !both[1].counts[bin]) continue;
        sheet_row(sheet, TONE_PLAIN, NO_LINK);
        sheet_time(sheet, both[0].edges_ns[bin]);
        for (size_t side = 0; side < SIDES; side++) {
            sheet_count(sheet, (uint64_t)both[side].counts[bin]);
            sheet_bar(sheet, ratio(both[side].counts[bin], both[side].tallest));
        }
    }
}

static void add_frames(struct sheet *sheet, const struct comparison *comparison, const struct figures *a,
                       const struct figures *b) {
    const struct frame_stats *before = run_frame_stats(&comparison->runs[0]),
                             *after = run_frame_stats(&comparison->runs[1]);
    sheet_heading(sheet, comparison->has_self ? in_words(&comparison->runs[1], "Runtime frames")
                                              : in_words(&comparison->runs[1], "Frames"));
    sheet_table(sheet, PAIR_COLUMNS, COUNT_OF(PAIR_COLUMNS));
    if (before->runtime && after->runtime) {
        sheet_row(sheet, TONE_PLAIN, NO_LINK);
        sheet_cell(sheet, in_words(&comparison->runs[1], "FPS"));
        sheet_cell(sheet, units_rate(frame_stats_headline(before, comparison->runs[1].frame_model)).text);
        sheet_cell(sheet, units_rate(frame_stats_headline(after, comparison->runs[1].frame_model)).text);
        sheet_cellf(sheet, "%+.1f",
                    frame_stats_headline(after, comparison->runs[1].frame_model) -
                        frame_stats_headline(before, comparison->runs[1].frame_model));
        add_percent(sheet, frame_stats_headline(before, comparison->runs[1].frame_model),
                    frame_stats_headline(after, comparison->runs[1].frame_model));
    }
    add_pair(sheet, "Mean", a->mean, b->mean, true);
    const struct table tables[SIDES] = {frame_stats_table(&comparison->runs[0]),
                                        frame_stats_table(&comparison->runs[1])};
    for (const struct column_def *column = NULL; (column = next_percentile(column));)
        add_pair(sheet, column->title, recorded_value(&tables[0], column, 0),
                 recorded_value(&tables[1], column, 0), true);
    if (comparison->measure == MEASURE_PERIOD && comparison->runs[1].frame_model == FRAME_MODEL_KIT)
        add_pair(sheet, "Period", a->period, b->period, true);
    if (!comparison->has_self || !before->runtime || !after->runtime ||
        comparison->runs[0].phase == PHASE_LOADING)
        return;
    struct histogram both[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        histogram_init(&both[side], MIN(before->lengths.min_ns, after->lengths.min_ns),
                       MAX(before->lengths.max_ns, after->lengths.max_ns), 2 * (size_t)HISTOGRAM_BINS, false);
        run_count_frames(&comparison->runs[side], &both[side]);
    }
    add_histograms(sheet, both);
}

static void add_figures(struct sheet *sheet, const struct comparison *comparison) {
    const bool per_frame = comparison->per_frame;
    const struct figures a = figures_of(&comparison->runs[0], per_frame),
                         b = figures_of(&comparison->runs[1], per_frame);
    if (a.mean >= 0 || b.mean >= 0) add_frames(sheet, comparison, &a, &b);
    sheet_heading(sheet, "Overall");
    sheet_table(sheet, PAIR_COLUMNS, COUNT_OF(PAIR_COLUMNS));
    add_pair(sheet, "Duration", a.duration, b.duration, true);
    if (comparison->measure == MEASURE_SPAN && comparison->has_self)
        add_pair(sheet, "Span of the work", llround(comparison->measured_ns[0]),
                 llround(comparison->measured_ns[1]), true);
    add_pair(sheet, in_words(&comparison->runs[1], "Frames"), a.frames, b.frames, false);
    char *busy = string_printf("GPU busy%s%s", per_frame ? in_words(&comparison->runs[1], " a frame") : "",
                               run_gpu(&comparison->runs[0])->devices.count > 1 ? ", lead GPU" : "");
    add_pair(sheet, busy, a.gpu_busy, b.gpu_busy, true);
    free(busy);
    if (a.startup >= 0 || b.startup >= 0) {
        sheet_heading(sheet, "Phases");
        sheet_table(sheet, PAIR_COLUMNS, COUNT_OF(PAIR_COLUMNS));
        add_pair(sheet, "Startup", a.startup, b.startup, true);
        add_pair(sheet, in_words(&comparison->runs[1], "Loading frames"), a.loading_frames, b.loading_frames,
                 false);
        add_pair(sheet, in_words(&comparison->runs[1], "Loading"), a.loading, b.loading, true);
        add_pair(sheet, "Shutdown", a.shutdown, b.shutdown, true);
    }
}

static struct link link_to(const struct comparison *comparison, const struct change_row *row) {
    return (struct link){.kind = LINK_CHANGE, .index = (size_t)(row - comparison->zones.items)};
}

static void add_changes(struct sheet *sheet, struct change_list list, const struct report_options *options) {
    const struct comparison *comparison = list.comparison;
    const struct table table = change_table(&list);
    const size_t count = report_rows(options, list.order->count, USUAL_CHANGES);
    if (!count || !list.title) return;
    sheet_heading(sheet, "%s, %s", list.title,
                  comparison->per_frame ? in_words(&comparison->runs[1], "per frame") : "in total");
    sheet_add_head(sheet, &table);
    for (size_t i = 0; i < count; i++) {
        const size_t id = list.order->items[i];
        sheet_add_row(sheet, &table, id, TONE_PLAIN,
                      list.rows == &comparison->zones ? link_to(comparison, &list.rows->items[id]) : NO_LINK);
    }
    sheet_add_more(sheet, list.order->count - count, "other");
    if (list.rows == &comparison->kernels)
        sheet_add_kernel_change(sheet, comparison, &list.rows->items[list.order->items[0]]);
}

static void add_path(struct buffer *path, const struct comparison *comparison, const struct change_row *row) {
    const size_t side = row->ids[1] != NO_ID;
    const struct run *run = &comparison->runs[side];
    const struct zone_place place = zone_place_of(run, row->ids[side]);
    if (row->between_frames) buffer_add(path, "between frames");
    if (row->between_frames || place.track == NO_ID) return;
    if (zone_place_parent(run, &place) != NO_ID)
        zone_place_describe(run, &place, path);
    else
        buffer_add(path, run->trace->tracks.items[place.track].name);
}

static void add_cause_rows(struct sheet *sheet, const struct comparison *comparison,
                           const struct row_list *list, bool offsets, const struct report_options *options) {
    for (size_t i = 0; i < report_rows(options, list->count, USUAL_CAUSES); i++) {
        const struct change_row *row = &comparison->zones.items[list->items[i]];
        const double change_ns = comparison_own_change_ns(comparison, row);
        struct buffer path = {0};
        if (i < MOST_PATHS) add_path(&path, comparison, row);
        sheet_row(sheet,
                  row == comparison->cause_zone ? TONE_STRONG
                  : offsets                     ? TONE_QUIET
                                                : TONE_PLAIN,
                  link_to(comparison, row));
        sheet_cell(sheet, row->name);
        sheet_cell(sheet, units_time_change(llround(change_ns)).text);
        sheet_cellf(sheet, "%s%s", offsets ? "offsets " : "",
                    units_share(fabs(change_ns / comparison_shared_change_ns(comparison))).text);
        sheet_cell(sheet, change_how(row, comparison->has_self));
        sheet_cell(sheet, buffer_text(&path));
        free(path.text);
    }
}

static void add_cause(struct sheet *sheet, const struct comparison *comparison,
                      const struct report_options *options) {
    static const struct column columns[][5] = {
        {{"Zone", COLUMN_NAME, 0},
         {"Total", COLUMN_NUMBER, 0},
         {"Of the change", COLUMN_NUMBER, 1},
         {"How", COLUMN_WORD, 2},
         {"Inside", COLUMN_NAME, 3}},
        {{"Zone", COLUMN_NAME, 0},
         {"Self", COLUMN_NUMBER, 0},
         {"Of the change", COLUMN_NUMBER, 1},
         {"How", COLUMN_WORD, 2},
         {"Inside", COLUMN_NAME, 3}},
    };
    if (!comparison->causes.count && !comparison->offsets.count) return;
    /* The GIL, a lack of CPUs and the garbage collector strike in zones that are not to blame. */
    const bool are_victims = comparison->cause_text && !comparison->cause_zone && !comparison->cause_kernel;
    sheet_heading(sheet, "%s, %s",
                  are_victims            ? "Where it shows"
                  : comparison->has_self ? "Root cause"
                                         : "Likely root cause",
                  comparison->per_frame ? in_words(&comparison->runs[1], "per frame") : "in total");
    sheet_table(sheet, columns[comparison->has_self], COUNT_OF(columns[0]));
    add_cause_rows(sheet, comparison, &comparison->causes, false, options);
    add_cause_rows(sheet, comparison, &comparison->offsets, true, options);
    if (comparison->has_self && comparison->cause_zone) {
        /* A narrow screen drops the table's last column, and this is the path that matters. */
        struct buffer path = {0};
        add_path(&path, comparison, comparison->cause_zone);
        if (path.text)
            sheet_text(sheet, TONE_QUIET, "Path: %s > %s", path.text, comparison->cause_zone->name);
        free(path.text);
    }
    if (comparison->has_self) return;
    const struct format *format =
        comparison->runs[trace_has(comparison->runs[0].trace, HAS_EVENTS)].trace->capture.format;
    sheet_text(
        sheet, TONE_QUIET,
        "A %s has no self time, so a parent moves with its child. For a firm answer, export the events:",
        format->title);
    sheet_code(sheet, format->events_command);
}

static void add_run_notices(struct sheet *sheet, const struct comparison *comparison) {
    for (size_t side = 0; side < SIDES; side++) {
        const struct run *run = &comparison->runs[side];
        bool started = false;
        for (size_t i = 0; i < run_notices(run)->count; i++) {
            const struct finding *notice = &run_notices(run)->items[i];
            if (notice->tone == TONE_QUIET) continue;
            if (!started) sheet_heading(sheet, "Notices on %s", text_base_name(run->trace->capture.file));
            started = true;
            sheet_bullet(sheet, notice->tone, NO_LINK, notice->text);
            if (notice->fix) sheet_code(sheet, notice->fix);
        }
    }
}

enum tone sheet_tone_of_verdict(enum verdict verdict) {
    static const enum tone tones[] = {[VERDICT_SAME] = TONE_STRONG,
                                      [VERDICT_SLOWER] = TONE_BAD,
                                      [VERDICT_FASTER] = TONE_GOOD,
                                      [VERDICT_NOT_COMPARABLE] = TONE_WARNING};
    return tones[verdict];
}

void sheet_add_comparison(struct sheet *sheet, const struct comparison *comparison,
                          const struct report_options *options) {
    struct buffer scope = {0};
    run_describe_scope(&comparison->runs[1], &scope);
    if (!comparison->by_loading &&
        (comparison->verdict == VERDICT_SLOWER || comparison->verdict == VERDICT_FASTER))
        sheet_heading(sheet, "Verdict: %s by %.1f %%", verdict_name(comparison->verdict),
                      fabs(comparison->change_percent));
    else
        sheet_heading(sheet, "Verdict: %s", verdict_name(comparison->verdict));
    sheet_text(sheet, sheet_tone_of_verdict(comparison->verdict), "%s", comparison->sentence);
    if (comparison->verdict == VERDICT_NOT_COMPARABLE && !comparison->has_change &&
        comparison->regressions.count + comparison->improvements.count)
        sheet_text(sheet, TONE_PLAIN,
                   "If a zone is one step in both, choose it with %c or --marker NAME to compare them step "
                   "for step.",
                   comparison->runs[0].keys->marker);
    const char *before = comparison->runs[0].trace->capture.file,
               *after = comparison->runs[1].trace->capture.file;
    const bool named_apart = strcmp(text_base_name(before), text_base_name(after)) != 0;
    sheet_text(sheet, TONE_QUIET, "Before: %s. After: %s. Scope: %s.",
               named_apart ? text_base_name(before) : before, named_apart ? text_base_name(after) : after,
               scope.text);
    free(scope.text);
    if (report_grouping(options) == GROUPING_JOBS) sheet_add_shown_rank(sheet, options->collection);
    for (size_t i = 0; i < comparison->notices.count; i++)
        sheet_bullet(sheet, TONE_WARNING, NO_LINK, comparison->notices.items[i].text);
    if (comparison->verdict == VERDICT_SLOWER)
        sheet_add_command(sheet, options,
                          comparison->cause_zone ? link_to(comparison, comparison->cause_zone) : NO_LINK);
    add_cause(sheet, comparison, options);
    add_figures(sheet, comparison);
    for (size_t at = 0; at < CHANGE_LISTS; at++) add_changes(sheet, change_list_at(comparison, at), options);
    add_run_notices(sheet, comparison);
}

static void add_distributions(struct sheet *sheet, const struct comparison *comparison,
                              const struct change_row *row) {
    struct span lengths = {INT64_MAX, 0};
    for (size_t side = 0; side < SIDES; side++) {
        const struct stats *stats =
            row->ids[side] == NO_ID ? NULL : &run_zones(&comparison->runs[side])[row->ids[side]];
        if (stats && stats->count)
            lengths = (struct span){MIN(lengths.start_ns, stats->min_ns), MAX(lengths.end_ns, stats->max_ns)};
    }
    if (!lengths.end_ns) return;
    struct histogram both[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        histogram_init(&both[side], lengths.start_ns, lengths.end_ns, HISTOGRAM_BINS,
                       lengths.end_ns / 2 > lengths.start_ns);
        if (row->ids[side] != NO_ID) zone_count_lengths(&comparison->runs[side], row->ids[side], &both[side]);
    }
    sheet_heading(sheet, "Length of a call");
    add_histograms(sheet, both);
}

static void add_children(struct sheet *sheet, const struct comparison *comparison,
                         const struct change_row *parent) {
    static const struct column columns[] = {{"Zone", COLUMN_NAME, 0},
                                            {"Before", COLUMN_NUMBER, 0},
                                            {"After", COLUMN_NUMBER, 0},
                                            {"Change", COLUMN_NUMBER, 0},
                                            {"", COLUMN_NUMBER, 1}};
    enum { MOST_CHILDREN = 100 };
    struct change_rows children = {0};
    struct row_list order = {0};
    comparison_list_children(comparison, comparison->runs, parent, &children, &order);
    if (order.count)
        sheet_heading(sheet, "Its children, %s",
                      comparison->per_frame ? in_words(&comparison->runs[1], "per frame") : "in total");
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(order.count, (size_t)MOST_CHILDREN); i++) {
        const struct change_row *child = &children.items[order.items[i]],
                                *whole = comparison_find_zone(comparison, child->name);
        sheet_row(sheet, TONE_PLAIN, whole ? link_to(comparison, whole) : NO_LINK);
        sheet_cell(sheet, child->name);
        for (size_t side = 0; side < SIDES; side++)
            sheet_cell(sheet,
                       child->ids[side] == NO_ID ? "-" : units_time(llround(child->time_ns[side])).text);
        sheet_cell(sheet, units_time_change(llround(change_of(child->time_ns))).text);
        add_percent(sheet, child->time_ns[0], child->time_ns[1]);
    }
    free(children.items);
    free(order.items);
}

void sheet_add_zone_change(struct sheet *sheet, const struct comparison *comparison,
                           const struct change_row *row) {
    sheet_heading(sheet, "%s: %s", row->name, change_how(row, false));
    sheet_table(sheet, PAIR_COLUMNS, COUNT_OF(PAIR_COLUMNS));
    add_pair(sheet, comparison->per_frame ? in_words(&comparison->runs[1], "Per frame") : "Total",
             llround(row->time_ns[0]), llround(row->time_ns[1]), true);
    if (comparison->has_self)
        add_pair(sheet, comparison->per_frame ? in_words(&comparison->runs[1], "Self per frame") : "Self",
                 llround(row->self_ns[0]), llround(row->self_ns[1]), true);
    add_pair(sheet, "Calls", row->totals[0].count, row->totals[1].count, false);
    static const enum zone_column columns[] = {ZONE_MEAN, ZONE_MEDIAN, ZONE_MAX, ZONE_GPU};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        int64_t values[SIDES];
        for (size_t side = 0; side < SIDES; side++) {
            const struct run *run = &comparison->runs[side];
            const struct table table = zone_table(run, NULL);
            const bool is_there = row->ids[side] != NO_ID && run_zones(run)[row->ids[side]].count;
            values[side] = is_there ? recorded_value(&table, &ZONE_COLUMNS[columns[i]], row->ids[side]) : -1;
        }
        add_pair(sheet, ZONE_COLUMNS[columns[i]].title, values[0], values[1], true);
    }
    if (!comparison->has_self) return;
    for (size_t side = 0; side < SIDES; side++)
        if (sheet_add_needs_capture(sheet, &comparison->runs[side], "a zone's children or its single calls"))
            return;
    add_children(sheet, comparison, row);
    sheet_add_zone_work_change(sheet, comparison, row);
    add_distributions(sheet, comparison, row);
}
