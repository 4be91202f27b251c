/* The JSON document: one run, or two and their comparison. Keys may be added, but never removed or changed.
 */
#include <math.h>

#include "core/report/writers/json_values.h"

static void add_pair(cJSON *item, const char *suffix, bool known, const double values_ns[SIDES]) {
    static const char *const sides[] = {"before", "after", "delta"};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        char key[48];
        snprintf(key, sizeof key, "%s_%s", sides[i], suffix);
        json_ms_if(item, key, known, llround(i < SIDES ? values_ns[i] : change_of(values_ns)));
    }
}

static void add_changes(cJSON *object, const char *key, const struct comparison *comparison,
                        const struct change_rows *rows, const struct row_list *list,
                        const struct report_options *options) {
    const bool of_zones = rows == &comparison->zones;
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < report_rows(options, list->count, USUAL_CHANGES); i++) {
        const struct change_row *row = &rows->items[list->items[i]];
        const struct stats *totals = row->totals;
        cJSON *item = json_item(array);
        json_text(item, "name", row->name);
        if (row->file) json_text(item, "file", row->file);
        add_pair(item, "ms", true, row->time_ns);
        add_pair(item, "total_ms", true,
                 (const double[]){(double)totals[0].total_ns, (double)totals[1].total_ns});
        add_pair(item, "self_ms", comparison->has_self, row->self_ns);
        if (row->file) continue;
        add_pair(item, "per_call_ms", totals[0].count && totals[1].count,
                 (const double[]){ratio(totals[0].total_ns, totals[0].count),
                                  ratio(totals[1].total_ns, totals[1].count)});
        if (of_zones)
            add_pair(item, "gpu_ms",
                     run_has_gpu_work(&comparison->runs[0]) && run_has_gpu_work(&comparison->runs[1]),
                     row->gpu_ns);
        json_count(item, "before_count", totals[0].count);
        json_count(item, "after_count", totals[1].count);
        json_text(item, "how",
                  change_how(row, comparison->has_self &&
                                      (list == &comparison->causes || list == &comparison->offsets)));
    }
}

static void add_comparison(cJSON *root, const struct comparison *comparison,
                           const struct report_options *options) {
    static const char *const measures[] = {"frame", "period", "span", "phase"};
    cJSON *object = cJSON_AddObjectToObject(root, "comparison");
    json_text(object, "verdict", verdict_name(comparison->verdict));
    json_text(object, "text", comparison->sentence);
    json_real_if(object, "change_percent", comparison->has_change, comparison->change_percent);
    json_text(object, "basis", comparison->per_frame ? "per-frame" : "total");
    json_text(object, "measure", measures[comparison->measure]);
    add_pair(object, "ms", comparison->has_change, comparison->measured_ns);
    cJSON *cause = json_object_if(object, "cause", comparison->cause_text != NULL);
    if (cause) {
        char *text = string_printf("%s%s", comparison->has_self ? "" : "likely: ", comparison->cause_text);
        json_text(cause, "zone", comparison->cause_zone ? comparison->cause_zone->name : NULL);
        json_text(cause, "kernel", comparison->cause_kernel ? comparison->cause_kernel->name : NULL);
        json_text(cause, "text", text);
        free(text);
    }
    add_changes(object, "regressions", comparison, &comparison->zones, &comparison->regressions, options);
    add_changes(object, "improvements", comparison, &comparison->zones, &comparison->improvements, options);
    add_changes(object, "new", comparison, &comparison->zones, &comparison->added, options);
    add_changes(object, "removed", comparison, &comparison->zones, &comparison->removed, options);
    add_changes(object, "contributors", comparison, &comparison->zones, &comparison->causes, options);
    add_changes(object, "offsets", comparison, &comparison->zones, &comparison->offsets, options);
    add_changes(object, "kernels", comparison, &comparison->kernels, &comparison->kernel_changes, options);
    add_changes(object, "functions", comparison, &comparison->functions, &comparison->grown_functions,
                options);
    json_findings(object, "notices", &comparison->notices);
}

void report_write_json(FILE *out, const struct study *study, const struct report_options *options) {
    cJSON *root = cJSON_CreateObject();
    if (study->run_count == 1) {
        json_add_run(root, &study->runs[0], options);
    } else {
        const struct comparison *comparison = study_comparison(study);
        json_count(root, "format", 1);
        json_add_run(cJSON_AddObjectToObject(root, "before"), &comparison->runs[0], options);
        json_add_run(cJSON_AddObjectToObject(root, "after"), &comparison->runs[1], options);
        add_comparison(root, comparison, options);
    }
    char *text = cJSON_Print(root);
    if (!text) memory_exhausted();
    fputs(text, out);
    fputc('\n', out);
    cJSON_free(text);
    cJSON_Delete(root);
}
