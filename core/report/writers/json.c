/* The JSON document: one run, two and their comparison, a job or a series. Keys may be added, but never
 * removed or changed.
 */
#include <math.h>

#include "core/report/tables/budgets.h"
#include "core/report/tables/waterfall.h"
#include "core/report/writers/json_values.h"

void json_add_cause(cJSON *object, const char *text, const char *zone, const char *kernel,
                    const char *function) {
    cJSON *cause = json_object_if(object, "cause", text != NULL);
    if (!cause) return;
    JSON_ROW(cause, KEYED("zone", AS_NAME(zone)), KEYED("kernel", AS_NAME(kernel)),
             KEYED("function", AS_NAME(function)), KEYED("text", AS_NAME(text)));
}

static void add_comparison(cJSON *root, const struct comparison *comparison,
                           const struct report_options *options) {
    static const char *const measures[] = {"frame", "period", "span", "phase", "work"};
    cJSON *object = cJSON_AddObjectToObject(root, "comparison");
    JSON_ROW(
        object, KEYED("verdict", AS_NAME(verdict_name(comparison->verdict))),
        KEYED("text", AS_NAME(comparison->sentence)),
        KEYED("change_percent",
              known_if(comparison->has_change, AS_REAL(VALUE_REAL, comparison->change_percent))),
        KEYED("basis", AS_NAME(comparison->per_frame ? "per-frame" : "total")),
        KEYED("measure", AS_NAME(measures[comparison->measure])),
        KEYED("statistic", AS_NAME(comparison->per_frame ? statistic_name(comparison->statistic) : NULL)),
        KEYED("tail", AS_NAME(comparison->tail_text)),
        KEYED("before", known_if(comparison->has_change, AS_TIME(llround(comparison->measured_ns[0])))),
        KEYED("after", known_if(comparison->has_change, AS_TIME(llround(comparison->measured_ns[1])))),
        KEYED("delta",
              known_if(comparison->has_change, AS_TIME(llround(change_of(comparison->measured_ns))))));
    char *cause = comparison->cause_text
                      ? string_printf("%s%s", comparison->has_self ? "" : "likely: ", comparison->cause_text)
                      : NULL;
    json_add_cause(object, cause, comparison->cause_zone ? comparison->cause_zone->name : NULL,
                   comparison->cause_kernel ? comparison->cause_kernel->name : NULL,
                   comparison->cause_function);
    free(cause);
    for (size_t at = 0; at < CHANGE_LISTS; at++) {
        const struct change_list list = change_list_at(comparison, at);
        JSON_ROWS(object, list.key, i, report_rows(options, list.order->count, USUAL_CHANGES),
                  change_list_row(&list, &list.rows->items[list.order->items[i]]));
    }
    struct waterfall waterfall =
        waterfall_make(comparison, report_rows(options, SIZE_MAX, USUAL_WATERFALL_STEPS));
    JSON_ROWS(object, "waterfall", i, waterfall.steps.count,
              waterfall_row(&waterfall, &waterfall.steps.items[i]));
    waterfall_free(&waterfall);
    json_add_torch_changes(object, comparison, options);
    json_findings(object, "notices", &comparison->notices);
}

static void add_texts(cJSON *object, const char *key, const char *member, const struct pool *texts) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (uint32_t id = 0; texts && id < pool_count(texts); id++)
        JSON_ROW(json_item(array), KEYED(member, AS_NAME(pool_text(texts, id))));
}

/* What the settings files did to the report. */
static void add_settings(cJSON *root, const struct study *study, const struct report_options *options) {
    cJSON *settings = cJSON_AddObjectToObject(root, "settings");
    add_texts(settings, "files", "path", options->settings_files);
    add_texts(settings, "notices", "text", options->settings_notices);
    struct budget_checks checks =
        options->collection ? collection_check_budgets(options->collection) : (struct budget_checks){0};
    JSON_ROWS(root, "zone_budgets", i, checks.count,
              budget_row(&study->runs[study->pair[1]], &checks.items[i]));
    budget_checks_free(&checks);
}

static void add_prediction(cJSON *root, const struct run *run, const struct report_options *options) {
    const struct prediction *prediction = options->prediction;
    const struct what_if *changes = prediction->what_ifs->items;
    const size_t places = report_rows(options, prediction->after.places.count, USUAL_ROWS);
    cJSON *object = cJSON_AddObjectToObject(root, "what_if");
    JSON_ROWS(object, "changes", i, prediction->what_ifs->count,
              ROW(KEYED("name", AS_NAME(changes[i].name)),
                  KEYED("factor", AS_REAL(VALUE_REAL, changes[i].factor))));
    json_row(object, prediction_row(run, prediction));
    JSON_ROWS(object, "path", i, places, path_row(run, &prediction->after, i, places));
}

void report_write_json(FILE *out, const struct study *study, const struct report_options *options) {
    cJSON *root = cJSON_CreateObject();
    const enum grouping grouping = report_grouping(options);
    if (options->unjudged) JSON_ROW(root, KEYED("not_judged", AS_NAME(options->unjudged)));
    if (grouping == GROUPING_JOB) {
        json_add_job(root, study->runs, options->collection->groups);
    } else if (grouping == GROUPING_SERIES) {
        json_add_series(root, options->collection->groups);
    } else if (study->run_count == 1) {
        json_add_run(root, &study->runs[0], options);
    } else {
        const struct comparison *comparison = study_comparison(study);
        JSON_ROW(root, KEYED("format", AS_COUNT(1)));
        json_add_run(cJSON_AddObjectToObject(root, "before"), &comparison->runs[0], options);
        json_add_run(cJSON_AddObjectToObject(root, "after"), &comparison->runs[1], options);
        add_comparison(root, comparison, options);
    }
    cJSON *jobs = grouping == GROUPING_JOBS ? cJSON_AddArrayToObject(root, "jobs") : NULL;
    for (size_t side = 0; jobs && side < SIDES; side++)
        json_add_job(json_item(jobs), &study->runs[side], &options->collection->groups[side]);
    if (options->prediction) add_prediction(root, &study->runs[study->run_count - 1], options);
    add_settings(root, study, options);
    char *text = cJSON_Print(root);
    if (!text) memory_exhausted();
    fputs(text, out);
    fputc('\n', out);
    cJSON_free(text);
    cJSON_Delete(root);
}
