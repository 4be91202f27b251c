/* Sampled functions. */
#include "core/report/tables/tables.h"

static const struct function_list *list_of(const struct row *row) {
    return row->context;
}

static const struct profile_row *function(const struct row *row) {
    return &list_of(row)->rows.items[row->id];
}

static struct profile_label label(const struct row *row) {
    return profile_label_of(run_profile(row->run), &list_of(row)->view, function(row)->key);
}

static struct value share_of(const struct row *row, int64_t weight) {
    return value_ratio(weight, run_profile(row->run)->totals[list_of(row)->view.weight]);
}

static struct value get_place(const struct row *row) {
    profile_add_place(row->scratch, label(row).file, 0);
    return value_text_of(buffer_text(row->scratch));
}

static bool is_traced(const struct run *run) {
    return profile_is_traced(run_profile(run));
}

static bool is_sampled(const struct run *run) {
    return !is_traced(run);
}

/* clang-format off */
GETTER(get_name, value_text_of(label(row).name))
GETTER(get_file, value_text_of(*label(row).file ? label(row).file : NULL))
GETTER(get_self, value_of(function(row)->self_count))
GETTER(get_total, value_of(function(row)->total_count))
GETTER(get_self_share, share_of(row, function(row)->self))
GETTER(get_total_share, share_of(row, function(row)->total))
GETTER(get_self_call, value_if(list_of(row)->view.weight == WEIGHT_CALL_TIME, function(row)->self))
GETTER(get_total_call, value_if(list_of(row)->view.weight == WEIGHT_CALL_TIME, function(row)->total))

static const struct column_def FUNCTION_COLUMNS[] = {
    {"function", VALUE_NAME, get_name, 5, .title = "Function"},
    {"file", VALUE_NAME, .get = get_file},
    {NULL, VALUE_NAME, get_place, 6, .title = "File"},
    {"self", VALUE_COUNT, .get = get_self},
    {"total", VALUE_COUNT, .get = get_total},
    {NULL, VALUE_COUNT, get_total, 3, .title = "Samples", .recorded = is_sampled},
    {NULL, VALUE_TIME, get_total_call, 4, .title = "In calls", .recorded = is_traced},
    {NULL, VALUE_SHARE, get_self_share, 1, .title = "Self"},
    {NULL, VALUE_SHARE, get_total_share, 2, .title = "Total"},
    {"self_call", VALUE_TIME, .get = get_self_call},
    {"total_call", VALUE_TIME, .get = get_total_call},
};
/* clang-format on */

struct table function_table(const struct run *run, const struct function_list *list) {
    return TABLE_OF(FUNCTION_COLUMNS, .run = run, .context = list);
}
