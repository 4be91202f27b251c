/* Operators, modules and memory in a run's JSON report. Keys may be added here, but never removed or changed.
 */
#include "core/report/tables/torch.h"
#include "core/report/writers/json_values.h"

void json_add_torch(cJSON *root, const struct run *run, const struct report_options *options) {
    const struct operators *operators = run_operators(run);
    const struct module_rows *modules = &run_modules(run)->rows;
    JSON_ROWS(root, "operators", i, report_rows(options, operators->rows.count, USUAL_ROWS),
              operator_row(run, &operators->rows.items[i]));
    const int64_t least_ns = modules_least_listed_ns(modules, run_has_gpu_work(run),
                                                     report_rows(options, modules->count, USUAL_ROWS));
    cJSON *array = cJSON_AddArrayToObject(root, "modules");
    for (const struct module_figures *row = modules->items; row < ARRAY_END(*modules); row++)
        if (module_time_ns(row, run_has_gpu_work(run)) >= least_ns)
            json_row(json_item(array), module_row(run, row, false));
    array = cJSON_AddArrayToObject(root, "memory");
    for (const struct memory_use *use = run_memory(run)->pools.items; use < ARRAY_END(run_memory(run)->pools);
         use++) {
        cJSON *item = json_row(json_item(array), memory_row(use));
        JSON_ROWS(item, "owners", i, report_rows(options, use->owners.count, USUAL_ROWS),
                  memory_owner_row(use, &use->owners.items[i]));
    }
}

void json_add_torch_changes(cJSON *object, const struct comparison *comparison,
                            const struct report_options *options) {
    static const char *const keys[TORCH_LIST_COUNT] = {"operators", "modules", "collectives", "memory"};
    for (enum torch_list list = 0; list < TORCH_LIST_COUNT; list++) {
        struct torch_changes changes = torch_changes_make(comparison, list);
        JSON_ROWS(object, keys[list], i, report_rows(options, changes.rows.count, USUAL_ROWS),
                  torch_change_row(&changes.rows.items[i], list));
        torch_changes_free(&changes);
    }
}
