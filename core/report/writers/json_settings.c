/* What the settings files did to the JSON report. */
#include "core/report/tables/budgets.h"
#include "core/report/writers/json_values.h"

static void add_texts(cJSON *object, const char *key, const char *member, const struct pool *texts) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (uint32_t id = 0; texts && id < pool_count(texts); id++)
        json_text(json_item(array), member, pool_text(texts, id));
}

void json_add_settings(cJSON *root, const struct study *study, const struct report_options *options) {

    cJSON *settings = cJSON_AddObjectToObject(root, "settings");
    add_texts(settings, "files", "path", options->settings_files);
    add_texts(settings, "notices", "text", options->settings_notices);
    struct budget_checks checks =
        options->collection ? collection_check_budgets(options->collection) : (struct budget_checks){0};
    json_rows(root, "zone_budgets", budget_table(&study->runs[study->pair[1]], &checks), checks.count);
    budget_checks_free(&checks);
}
