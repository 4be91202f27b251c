/* The comparison: the verdict and its cause, then the evidence. */
#include <math.h>
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_detail.h"
#include "core/analysis/zones/zone_place.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"
#include "core/report/sheets/torch_sheet.h"
#include "core/report/tables/waterfall.h"

enum { USUAL_CAUSES = 5, MOST_PATHS = 20, HISTOGRAM_BINS = 12 };

static void add_pair(struct sheet *sheet, const char *name, struct value before, struct value after,
                     struct value change, struct value growth) {
    SHEET_ROW(sheet, TONE_PLAIN, NO_LINK, SHOWN("", 0, AS_NAME(name)), SHOWN("Before", 0, before),
              SHOWN("After", 0, after), SHOWN("Change", 0, change), SHOWN("", 1, growth));
}

/* Of times or counts. A negative value stands for "not recorded". */
static void add_figure(struct sheet *sheet, const char *name, int64_t before, int64_t after,
                       enum value_type type) {
    if (before < 0 && after < 0) return;
    const struct value change =
        type == VALUE_TIME ? AS_CHANGE(after - before)
                           : value_taking(VALUE_PAIR, string_printf(after == before ? "%lld" : "%+lld",
                                                                    (long long)(after - before)));
    add_pair(sheet, name, dash_unless(before >= 0, AS_INTEGER(type, before)),
             dash_unless(after >= 0, AS_INTEGER(type, after)), known_if(before >= 0 && after >= 0, change),
             value_growth((double)before, (double)after));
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
    for (size_t bin = 0; bin < both[0].bin_count; bin++)
        if (both[0].counts[bin] || both[1].counts[bin])
            SHEET_ROW(sheet, TONE_PLAIN, NO_LINK, SHOWN("From", 0, AS_TIME(both[0].edges_ns[bin])),
                      SHOWN("Before", 0, AS_COUNT(both[0].counts[bin])),
                      SHOWN("", 0, AS_BAR(both[0].counts[bin], both[0].tallest)),
                      SHOWN("After", 0, AS_COUNT(both[1].counts[bin])),
                      SHOWN("", 0, AS_BAR(both[1].counts[bin], both[1].tallest)));
}

static void add_frames(struct sheet *sheet, const struct comparison *comparison, const struct figures *a,
                       const struct figures *b) {
    const struct frame_stats *before = run_frame_stats(&comparison->runs[0]),
                             *after = run_frame_stats(&comparison->runs[1]);
    sheet_heading(sheet, comparison->has_self ? in_words(&comparison->runs[1], "Runtime frames")
                                              : in_words(&comparison->runs[1], "Frames"));
    if (before->runtime && after->runtime) {
        const double from = frame_stats_headline(before, comparison->runs[1].frame_model),
                     to = frame_stats_headline(after, comparison->runs[1].frame_model);
        add_pair(sheet, in_words(&comparison->runs[1], "FPS"), AS_REAL(VALUE_RATE, from),
                 AS_REAL(VALUE_RATE, to), value_taking(VALUE_PAIR, string_printf("%+.1f", to - from)),
                 value_growth(from, to));
    }
    add_figure(sheet, "Mean", a->mean, b->mean, VALUE_TIME);
    for (enum statistic p = STATISTIC_P50; p < STATISTIC_COUNT; p++)
        add_figure(sheet, statistic_name(p), frame_percentile_ns(&comparison->runs[0], p),
                   frame_percentile_ns(&comparison->runs[1], p), VALUE_TIME);
    if (comparison->measure == MEASURE_PERIOD && comparison->runs[1].frame_model == FRAME_MODEL_KIT)
        add_figure(sheet, "Period", a->period, b->period, VALUE_TIME);
    if (!comparison->has_self || !before->runtime || !after->runtime ||
        comparison->runs[0].phase == PHASE_LOADING)
        return;
    struct histogram both[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        histogram_init(&both[side], MIN(before->lengths.min_ns, after->lengths.min_ns),
                       MAX(before->lengths.max_ns, after->lengths.max_ns), 2 * (size_t)HISTOGRAM_BINS, false);
        run_count_frames(&comparison->runs[side], STEP_ANY, &both[side]);
    }
    add_histograms(sheet, both);
}

static void add_figures(struct sheet *sheet, const struct comparison *comparison) {
    const bool per_frame = comparison->per_frame;
    const struct figures a = figures_of(&comparison->runs[0], per_frame),
                         b = figures_of(&comparison->runs[1], per_frame);
    if (a.mean >= 0 || b.mean >= 0) add_frames(sheet, comparison, &a, &b);
    sheet_heading(sheet, "Overall");
    add_figure(sheet, "Duration", a.duration, b.duration, VALUE_TIME);
    if (comparison->measure == MEASURE_SPAN && comparison->has_self)
        add_figure(sheet, "Working time", llround(comparison->measured_ns[0]),
                   llround(comparison->measured_ns[1]), VALUE_TIME);
    add_figure(sheet, in_words(&comparison->runs[1], "Frames"), a.frames, b.frames, VALUE_COUNT);
    char *busy = string_printf("GPU busy%s%s", per_frame ? in_words(&comparison->runs[1], " a frame") : "",
                               run_gpu(&comparison->runs[0])->devices.count > 1 ? ", lead GPU" : "");
    add_figure(sheet, busy, a.gpu_busy, b.gpu_busy, VALUE_TIME);
    free(busy);
    if (a.startup >= 0 || b.startup >= 0) {
        sheet_heading(sheet, "Phases");
        add_figure(sheet, "Startup", a.startup, b.startup, VALUE_TIME);
        add_figure(sheet, in_words(&comparison->runs[1], "Loading frames"), a.loading_frames,
                   b.loading_frames, VALUE_COUNT);
        add_figure(sheet, in_words(&comparison->runs[1], "Loading"), a.loading, b.loading, VALUE_TIME);
        add_figure(sheet, "Shutdown", a.shutdown, b.shutdown, VALUE_TIME);
    }
}

static struct link link_to(const struct comparison *comparison, const struct change_row *row) {
    return (struct link){.kind = LINK_CHANGE, .index = (size_t)(row - comparison->zones.items)};
}

static void add_changes(struct sheet *sheet, struct change_list list, const struct report_options *options) {
    const struct comparison *comparison = list.comparison;
    const size_t count = report_rows(options, list.order->count, USUAL_CHANGES);
    if (!count || !list.title) return;
    sheet_heading(sheet, "%s, %s", list.title,
                  comparison->per_frame ? in_words(&comparison->runs[1], "per frame") : "in total");
    for (size_t i = 0; i < count; i++) {
        const struct change_row *row = &list.rows->items[list.order->items[i]];
        sheet_add_row(sheet, TONE_PLAIN, list.rows == &comparison->zones ? link_to(comparison, row) : NO_LINK,
                      change_list_row(&list, row));
    }
    sheet_add_more(sheet, list.order->count, count, "other");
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
        char *share =
            string_printf("%s%s", offsets ? "offsets " : "",
                          units_share(fabs(change_ns / comparison_shared_change_ns(comparison))).text);
        const enum tone tone = row == comparison->cause_zone ? TONE_STRONG
                               : offsets                     ? TONE_QUIET
                                                             : TONE_PLAIN;
        SHEET_ROW(sheet, tone, link_to(comparison, row), SHOWN("Zone", 0, AS_NAME(row->name)),
                  SHOWN(comparison->has_self ? "Self" : "Total", 0, AS_CHANGE(llround(change_ns))),
                  SHOWN("Of the change", 1, value_taking(VALUE_PAIR, share)),
                  SHOWN("How", 2, AS_WORD(change_how(row, comparison->has_self))),
                  SHOWN("Inside", 3, value_taking(VALUE_NAME, path.text)));
    }
}

static void add_cause(struct sheet *sheet, const struct comparison *comparison,
                      const struct report_options *options) {
    if (!comparison->causes.count && !comparison->offsets.count) return;
    /* The GIL, a lack of CPUs and the garbage collector strike in zones that are not to blame. */
    const bool are_victims = comparison->cause_text && !comparison->cause_zone && !comparison->cause_kernel;
    sheet_heading(sheet, "%s, %s",
                  are_victims            ? "Where it shows"
                  : comparison->has_self ? "Root cause"
                                         : "Likely root cause",
                  comparison->per_frame ? in_words(&comparison->runs[1], "per frame") : "in total");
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

static void add_end(struct sheet *sheet, const struct waterfall *waterfall, size_t side) {

    sheet_add_row(sheet, TONE_STRONG, NO_LINK,
                  waterfall_row(waterfall, &(struct waterfall_step){.name = side ? "After" : "Before",
                                                                    .reached_ns = waterfall->ends_ns[side]}));
}

/* What holds the second run back. Start-up is no part of a comparison of steps. */
static void add_next(struct sheet *sheet, const struct comparison *comparison) {
    const struct findings *findings = run_findings(&comparison->runs[1]);
    const struct finding *first = findings->items;
    while (first < ARRAY_END(*findings) && comparison->per_frame && first->precedence == STANDS_AS_STARTUP)
        first++;
    if (first == ARRAY_END(*findings)) return;
    sheet_heading(sheet, "What holds it back now");
    const size_t entry = sheet->entries.count;
    sheet_add_finding(sheet, &comparison->runs[1], findings, (size_t)(first - findings->items), WITH_ADVICE);
    /* A link would lead into whichever run is in view. */
    sheet->entries.items[entry].link = NO_LINK;
}

static void add_waterfall(struct sheet *sheet, const struct comparison *comparison,
                          const struct report_options *options) {
    if (comparison->verdict != VERDICT_SLOWER && comparison->verdict != VERDICT_FASTER) return;
    struct waterfall waterfall =
        waterfall_make(comparison, report_rows(options, SIZE_MAX, USUAL_WATERFALL_STEPS));
    if (!waterfall.steps.count) return;
    sheet_heading(sheet, "What changed on the critical path, %s",
                  comparison->per_frame ? in_words(&comparison->runs[1], "per frame") : "in total");
    add_end(sheet, &waterfall, 0);
    for (const struct waterfall_step *step = waterfall.steps.items; step < ARRAY_END(waterfall.steps);
         step++) {
        const struct change_row *zone = step->zone ? comparison_find_zone(comparison, step->zone) : NULL;
        const enum tone tone = step == &ARRAY_LAST(waterfall.steps) ? TONE_QUIET
                               : step->ns[1] > step->ns[0]          ? TONE_BAD
                                                                    : TONE_GOOD;
        sheet_add_row(sheet, tone, zone ? link_to(comparison, zone) : NO_LINK,
                      waterfall_row(&waterfall, step));
    }
    add_end(sheet, &waterfall, 1);
    waterfall_free(&waterfall);
    add_next(sheet, comparison);
}

static bool has_notice(const struct run *run, const struct finding *like) {
    for (size_t i = 0; i < run_notices(run)->count; i++)
        if (!strcmp(run_notices(run)->items[i].text, like->text)) return true;
    return false;
}

static void add_run_notices(struct sheet *sheet, const struct comparison *comparison) {
    for (size_t side = 0; side < SIDES; side++) {
        const struct run *run = &comparison->runs[side];
        bool started = false;
        for (size_t i = 0; i < run_notices(run)->count; i++) {
            const struct finding *notice = &run_notices(run)->items[i];
            if (notice->tone == TONE_QUIET || (side && has_notice(&comparison->runs[0], notice))) continue;
            if (!started) sheet_heading(sheet, "Notices on %s", text_base_name(run->trace->capture.file));
            started = true;
            char *text = string_printf(
                "%s%s", !side && has_notice(&comparison->runs[1], notice) ? "In both runs: " : "",
                notice->text);
            sheet_bullet(sheet, notice->tone, NO_LINK, text);
            free(text);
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
    if (comparison->measure == MEASURE_SPAN && comparison->verdict != VERDICT_NOT_COMPARABLE)
        sheet_text(sheet, TONE_PLAIN,
                   "The runs share no loop, so this assumes that both did the same work.%s",
                   !comparison->has_self ? "" : " Start-up that both have is left out.");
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
    add_waterfall(sheet, comparison, options);
    add_cause(sheet, comparison, options);
    add_figures(sheet, comparison);
    for (size_t at = 0; at < CHANGE_LISTS; at++) add_changes(sheet, change_list_at(comparison, at), options);
    sheet_add_torch_changes(sheet, comparison, options);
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
    enum { MOST_CHILDREN = 100 };
    struct change_rows children = {0};
    struct row_list order = {0};
    comparison_list_children(comparison, comparison->runs, parent, &children, &order);
    if (order.count)
        sheet_heading(sheet, "Its children, %s",
                      comparison->per_frame ? in_words(&comparison->runs[1], "per frame") : "in total");
    for (size_t i = 0; i < MIN(order.count, (size_t)MOST_CHILDREN); i++) {
        const struct change_row *child = &children.items[order.items[i]],
                                *whole = comparison_find_zone(comparison, child->name);
        SHEET_ROW(
            sheet, TONE_PLAIN, whole ? link_to(comparison, whole) : NO_LINK,
            SHOWN("Zone", 0, AS_NAME(child->name)),
            SHOWN("Before", 0, dash_unless(child->ids[0] != NO_ID, AS_TIME(llround(child->time_ns[0])))),
            SHOWN("After", 0, dash_unless(child->ids[1] != NO_ID, AS_TIME(llround(child->time_ns[1])))),
            SHOWN("Change", 0, AS_CHANGE(llround(change_of(child->time_ns)))),
            SHOWN("", 1, value_growth(child->time_ns[0], child->time_ns[1])));
    }
    free(children.items);
    free(order.items);
}

void sheet_add_zone_change(struct sheet *sheet, const struct comparison *comparison,
                           const struct change_row *row) {
    sheet_heading(sheet, "%s: %s", row->name, change_how(row, false));
    add_figure(sheet, comparison->per_frame ? in_words(&comparison->runs[1], "Per frame") : "Total",
               llround(row->time_ns[0]), llround(row->time_ns[1]), VALUE_TIME);
    if (comparison->has_self)
        add_figure(sheet, comparison->per_frame ? in_words(&comparison->runs[1], "Self per frame") : "Self",
                   llround(row->self_ns[0]), llround(row->self_ns[1]), VALUE_TIME);
    add_figure(sheet, "Calls", row->totals[0].count, row->totals[1].count, VALUE_COUNT);
    static const enum zone_column columns[] = {ZONE_MEAN, ZONE_MEDIAN, ZONE_MAX, ZONE_GPU};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        int64_t values[SIDES];
        for (size_t side = 0; side < SIDES; side++) {
            const struct run *run = &comparison->runs[side];
            const bool is_there = row->ids[side] != NO_ID && run_zones(run)[row->ids[side]].count;
            const struct value value = zone_value(run, is_there ? row->ids[side] : NO_ID, columns[i]);
            values[side] = value.known ? value.integer : -1;
        }
        add_figure(sheet, ZONE_COLUMNS[columns[i]].title, values[0], values[1], VALUE_TIME);
    }
    if (!comparison->has_self) return;
    for (size_t side = 0; side < SIDES; side++)
        if (sheet_add_needs_capture(sheet, &comparison->runs[side], "a zone's children or its single calls"))
            return;
    add_children(sheet, comparison, row);
    sheet_add_zone_work_change(sheet, comparison, row);
    add_distributions(sheet, comparison, row);
}
