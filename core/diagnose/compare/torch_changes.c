#include "core/diagnose/compare/torch_changes.h"

#include <string.h>

#include "core/analysis/gpu/gpu_collectives.h"
#include "core/analysis/stats.h"
#include "core/analysis/torch/memory_use.h"
#include "core/analysis/torch/modules.h"
#include "core/analysis/torch/operators.h"
#include "core/base/sort.h"

/* One run's part being added. */
struct side_of_list {
    struct torch_changes *changes;
    const struct run *run;
    size_t side;
};

/* Takes the detail. */
static void add_amount(struct side_of_list own, const char *name, char *detail, int64_t amount) {
    struct torch_changes *changes = own.changes;
    struct buffer key = {0};
    buffer_add_bytes(&key, name, strlen(name) + 1);
    buffer_add(&key, detail ? detail : "");
    const uint32_t id = pool_add(&changes->texts, key.text, key.length);
    const char *text = pool_text(&changes->texts, id);
    if (id == changes->rows.count)
        ARRAY_PUSH(changes->rows, (struct torch_change){.name = text, .detail = text + strlen(name) + 1});
    changes->rows.items[id].amounts[own.side] += amount;
    free(key.text);
    free(detail);
}

/* These four return how many rows the run has. */
static size_t add_operators(struct side_of_list own) {
    const struct operators *operators = run_operators(own.run);
    for (const struct operator_figures *row = operators->rows.items; row < ARRAY_END(operators->rows); row++)
        add_amount(own, row->name,
                   string_printf("%s%s%s", row->shapes, row->type ? " " : "", row->type ? row->type : ""),
                   operator_time_ns(row));
    return operators->rows.count;
}

/* Instances are numbered in the order of their calls, so one more layer renames all the later ones. Classes
 * and paths keep their names. */
static size_t add_modules(struct side_of_list own) {
    const bool on_gpu = run_has_gpu_work(own.run);
    const struct module_rows classes = modules_by_class(run_modules(own.run), on_gpu),
                             *rows = classes.count ? &classes : &run_modules(own.run)->rows;
    for (const struct module_figures *row = rows->items; row < ARRAY_END(*rows); row++)
        add_amount(own, row->name, NULL, module_time_ns(row, on_gpu));
    free(classes.items);
    return rows->count;
}

static size_t add_collectives(struct side_of_list own) {
    const struct collective_list *list = run_collective_list(own.run);
    for (const struct collective_figures *row = list->items; row < ARRAY_END(*list); row++)
        add_amount(own, row->name,
                   row->size.bytes ? memory_string(units_bytes((double)row->size.bytes).text) : NULL,
                   row->total_ns);
    return list->count;
}

static size_t add_memory(struct side_of_list own) {
    const struct memory_uses *uses = run_memory(own.run);
    for (const struct memory_use *use = uses->pools.items; use < ARRAY_END(uses->pools); use++)
        add_amount(own, memory_device_name(use).text, NULL, use->peak_bytes);
    return uses->pools.count;
}

struct torch_changes torch_changes_make(const struct comparison *comparison, enum torch_list list) {
    static size_t (*const adders[TORCH_LIST_COUNT])(struct side_of_list) = {add_operators, add_modules,
                                                                            add_collectives, add_memory};
    struct torch_changes changes = {0};
    bool in_both = true;
    for (size_t side = 0; side < SIDES; side++)
        in_both &= adders[list]((struct side_of_list){&changes, &comparison->runs[side], side}) > 0;
    size_t kept = 0;
    for (struct torch_change *row = changes.rows.items; in_both && row < ARRAY_END(changes.rows); row++) {
        for (size_t side = 0; comparison->per_frame && list != LIST_MEMORY && side < SIDES; side++)
            row->amounts[side] =
                mean_of(row->amounts[side], (int64_t)MAX(run_frames_in_scope(&comparison->runs[side]), 1));
        if (row->amounts[0] != row->amounts[1]) changes.rows.items[kept++] = *row;
    }
    changes.rows.count = kept;
    ARRAY_SORT(changes.rows, item, key_falling(llabs(item->amounts[1] - item->amounts[0])));
    return changes;
}

void torch_changes_free(struct torch_changes *changes) {
    ARRAY_FREE(changes->rows);
    pool_free(&changes->texts);
}
