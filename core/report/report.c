#include "core/report/report.h"

#include "core/analysis/zones/zone_stats.h"
#include "core/report/sheets/sheets.h"
#include "core/report/writers/sheet_writer.h"
#include "core/summary/summary.h"

const char *report_format_name(enum report_format format) {
    static const char *const names[] = {"text", "markdown", "json", "csv", "folded", "summary", "svg"};
    return names[format];
}

size_t report_rows(const struct report_options *options, size_t count, size_t usual) {
    const size_t most = options->top == TOP_DEFAULT ? usual : options->top;
    return most ? MIN(count, most) : count;
}

struct zone_list report_zones(const struct run *run, const struct report_options *options, size_t *left_out) {
    enum { USUAL_ZONES = 30 };
    struct zone_list list = zone_list_make(
        run, &(struct zone_order){.column = options->sort,
                                  .above_total_ns = options->top == TOP_DEFAULT ? NS_PER_MS : 0});
    list.count = report_rows(options, list.count, USUAL_ZONES);
    *left_out = 0;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) *left_out += run_shows_zone(run, zone);
    *left_out -= list.count;
    return list;
}

static void write_sheet(FILE *out, const struct study *study, const struct report_options *options) {
    const enum grouping grouping = report_grouping(options);
    struct sheet sheet = {0};
    if (options->unjudged && !options->verdict_is_withheld) {
        sheet_heading(&sheet, "Not judged");
        sheet_text(&sheet, TONE_WARNING, "%s", options->unjudged);
    }
    if (options->prediction && (grouping != GROUPING_RUNS || study->run_count > 1)) {
        const struct run *last = &study->runs[study->run_count - 1];
        sheet_add_prediction(&sheet, last, options->prediction);
        sheet_text(&sheet, TONE_QUIET, "This replays %s alone.", last->trace->capture.file);
    }
    if (grouping == GROUPING_JOB)
        sheet_add_job(&sheet, study->runs, options->collection->groups, options);
    else if (grouping == GROUPING_SERIES)
        sheet_add_series(&sheet, &study->runs[study->run_count - 1], options->collection->groups, options);
    else if (study->run_count > 1)
        sheet_add_comparison(&sheet, study_comparison(study), options);
    else
        sheet_add_run(&sheet, &study->runs[0], options);
    for (size_t side = 0; grouping == GROUPING_JOBS && side < SIDES; side++)
        sheet_add_job(&sheet, &study->runs[side], &options->collection->groups[side],
                      side ? options : &(struct report_options){.top = options->top});
    sheet_add_settings(&sheet, study, options);
    if (options->format == REPORT_MARKDOWN)
        sheet_write_markdown(out, &sheet, options->ascii);
    else
        sheet_write_text(out, &sheet, options->ascii);
    sheet_free(&sheet);
}

static bool holds_whole_stacks(const struct run *run, struct error *error) {
    const struct capture *capture = &run->trace->capture;
    return !capture->summary_of ||
           error_set(error, "%.400s: a summary does not hold whole stacks. Use its capture, %.1000s",
                     capture->file, capture->summary_of);
}

static bool has_stacks_to_fold(const struct run *run, struct error *error) {
    const char *file = run->trace->capture.file;
    if (!trace_has(run->trace, HAS_STACKS))
        return error_set(
            error,
            "%s: a %s has no stacks to fold. For its zones, open the call tree (%c, then %c) and press %c",
            file, run->trace->capture.format->file, run->keys->zones_pane, run->keys->next_view,
            run->keys->write);
    if (run->source == STACK_SOURCE_COUNT && run->trace->capture.losses.stackless_samples)
        return capture_fail_without_stacks(&run->trace->capture, error);
    const struct recipe recipe = run->trace->capture.format->stacks;
    if (run->source == STACK_SOURCE_COUNT)
        return error_set(error, "%s: it has no stacks to fold. To record them:\n  %s", file,
                         recipe.code ? recipe.code
                                     : profile_recording_command(run->trace, STACKS_PYTHON).text);
    return holds_whole_stacks(run, error);
}

static bool write_folded(FILE *out, const struct study *study, enum grouping grouping, struct error *error) {
    if (grouping != GROUPING_RUNS)
        return error_set(error, "--format folded takes one file, or two to compare. Name the files of the "
                                "ranks or runs that you want");
    for (size_t i = 0; i < study->run_count; i++)
        if (!has_stacks_to_fold(&study->runs[i], error)) return false;
    if (study->run_count > 1) return report_write_folded_diff(out, study_comparison(study), false, error);
    const struct run *run = &study->runs[0];
    report_write_folded_profile(out, run_profile(run),
                                &(struct profile_view){.weight = profile_natural_weight(run_profile(run)),
                                                       .with_calls = true,
                                                       .focus = NO_ID});
    return true;
}

static bool write_samples(FILE *out, const struct run *run, bool are_many, const char *unjudged,
                          struct error *error) {
    if (are_many)
        return error_set(error, "--format csv with --stacks lists the samples of one file. Run it once for "
                                "each, or leave out --stacks");
    if (!holds_whole_stacks(run, error)) return false;
    report_write_samples_csv(out, run, unjudged);
    return true;
}

static bool write_summary(FILE *out, const struct study *study, bool are_many, struct error *error) {
    if (are_many)
        return error_set(
            error, "--format summary takes one file. Run it once for each, and open the summaries together");
    char *text = summary_text(&study->runs[0], error);
    if (!text) return false;
    fputs(text, out);
    free(text);
    return true;
}

static bool write_report(FILE *out, const struct study *study, const struct report_options *options,
                         struct error *error) {
    const enum grouping grouping = report_grouping(options);
    const struct group *group = options->collection ? options->collection->groups : NULL;
    const bool are_many = study->run_count > 1 || grouping != GROUPING_RUNS;
    const struct run *last = &study->runs[study->run_count - 1];
    if (options->prediction && options->format == REPORT_FOLDED) {
        report_write_folded_path(out, last, &options->prediction->after);
        return true;
    }
    if (options->format == REPORT_FOLDED) return write_folded(out, study, grouping, error);
    if (options->format == REPORT_SUMMARY) return write_summary(out, study, are_many, error);
    if (options->format == REPORT_CSV && options->lists_samples)
        return write_samples(out, last, are_many, options->unjudged, error);
    if (options->format == REPORT_JSON) {
        report_write_json(out, study, options);
    } else if (options->format != REPORT_CSV) {
        write_sheet(out, study, options);
    } else if (options->prediction && !options->unjudged) {
        report_write_prediction_csv(out, last, options->prediction);
    } else if (group && grouping == GROUPING_JOB) {
        report_write_peers_csv(out, study->runs, &group->job, options->unjudged);
    } else if (group && grouping == GROUPING_SERIES) {
        report_write_series_csv(out, &group->trend, options->unjudged);
    } else if (study->run_count > 1) {
        report_write_comparison_csv(out, study_comparison(study), options);
    } else {
        size_t left_out = 0;
        struct zone_list zones = report_zones(&study->runs[0], options, &left_out);
        report_write_zones_csv(out, &study->runs[0], &zones, options->unjudged);
        free(zones.items);
    }
    return true;
}

bool report_write(FILE *out, const struct study *study, const struct report_options *options,
                  struct error *error) {
    if (!options->what_ifs || !options->what_ifs->count) return write_report(out, study, options, error);
    if (options->format == REPORT_SUMMARY)
        return error_set(
            error,
            "a summary holds what was recorded, so it takes no --what-if. Use --format json for the answer");
    struct prediction prediction = {0};
    struct report_options with_answer = *options;
    with_answer.prediction = &prediction;
    const bool is_written =
        what_ifs_predict(&study->runs[study->run_count - 1], options->what_ifs, &prediction, error) &&
        write_report(out, study, &with_answer, error);
    free(prediction.after.places.items);
    return is_written;
}
