/* What changed between two runs: zones, kernels and functions. */
#include <math.h>

#include "core/report/tables/tables.h"

enum {
    OF_FUNCTIONS = COLUMN_OWN_FLAGS,
    NOT_OF_FUNCTIONS = COLUMN_OWN_FLAGS << 1,
    OF_ZONES = COLUMN_OWN_FLAGS << 2
};
/* A value is of one side, or is their difference. */
enum part { BEFORE, AFTER, DELTA };

static const struct change_list *list_of(const struct row *row) {
    return row->context;
}

static const struct comparison *whole(const struct row *row) {
    return list_of(row)->comparison;
}

static const struct change_row *change(const struct row *row) {
    return &list_of(row)->rows->items[row->id];
}

static struct value part_of(bool known, const double values_ns[SIDES], enum part part) {
    return value_if(known, llround(part == DELTA ? change_of(values_ns) : values_ns[part]));
}

static struct value time_of(const struct row *row, enum part part) {
    return part_of(true, change(row)->time_ns, part);
}

static struct value time_if_there(const struct row *row, enum part side) {
    return value_or_dash(change(row)->ids[side] != NO_ID, time_of(row, side).integer);
}

static struct value total_of(const struct row *row, enum part part) {
    const struct stats *totals = change(row)->totals;
    return value_of(part == DELTA ? totals[AFTER].total_ns - totals[BEFORE].total_ns : totals[part].total_ns);
}

static struct value self_of(const struct row *row, enum part part) {
    return part_of(whole(row)->has_self, change(row)->self_ns, part);
}

static struct value each_of(const struct row *row, enum part part) {
    const struct stats *totals = change(row)->totals;
    return part_of(totals[BEFORE].count && totals[AFTER].count,
                   (const double[]){ratio(totals[BEFORE].total_ns, totals[BEFORE].count),
                                    ratio(totals[AFTER].total_ns, totals[AFTER].count)},
                   part);
}

static struct value gpu_of(const struct row *row, enum part part) {
    return part_of(run_has_gpu_work(&whole(row)->runs[BEFORE]) && run_has_gpu_work(&whole(row)->runs[AFTER]),
                   change(row)->gpu_ns, part);
}

static struct value only_if(bool wanted, struct value value) {
    value.known &= wanted;
    return value;
}

static struct value get_label(const struct row *row) {
    buffer_add(row->scratch, change(row)->name);
    if (change(row)->file || change(row)->between_frames)
        buffer_printf(row->scratch, " (%s)", change(row)->file ? change(row)->file : "between frames");
    return value_text_of(row->scratch->text);
}

static struct value get_growth(const struct row *row) {
    const double *time_ns = change(row)->time_ns;
    return time_ns[BEFORE] > 0 && time_ns[AFTER] > 0
               ? value_real_if(true, 100 * change_of(time_ns) / time_ns[BEFORE])
               : (struct value){0};
}

static struct value get_how(const struct row *row) {
    const struct row_list *order = list_of(row)->order;
    return value_text_of(change_how(change(row), whole(row)->has_self && (order == &whole(row)->causes ||
                                                                          order == &whole(row)->offsets)));
}

static struct value from_to(const struct row *row, struct figure before, struct figure after) {
    buffer_printf(row->scratch, "%s → %s", before.text, after.text);
    return value_text_of(row->scratch->text);
}

static struct value get_counts(const struct row *row) {
    const struct stats *totals = change(row)->totals;
    return from_to(row, units_count((uint64_t)totals[BEFORE].count),
                   units_count((uint64_t)totals[AFTER].count));
}

static struct value get_totals(const struct row *row) {
    const struct stats *totals = change(row)->totals;
    return whole(row)->per_frame
               ? from_to(row, units_time(totals[BEFORE].total_ns), units_time(totals[AFTER].total_ns))
               : value_text_of(NULL);
}

/* clang-format off */
/* The getters of a figure before, after, and of its change. */
#define GETTERS(name, figure) \
    GETTER(name##_before, figure(row, BEFORE)) \
    GETTER(name##_after, figure(row, AFTER)) \
    GETTER(name##_delta, figure(row, DELTA))

GETTERS(get_time, time_of)
GETTERS(get_total, total_of)
GETTERS(get_self, self_of)
GETTERS(get_each, each_of)
GETTERS(get_gpu, gpu_of)
GETTER(get_name, value_text_of(change(row)->name))
GETTER(get_file, value_text_of(change(row)->file))
GETTER(get_kind, value_text_of(list_of(row)->csv_kind))
GETTER(get_basis, value_text_of(whole(row)->per_frame ? "per-frame" : "total"))
GETTER(get_count_before, value_of(change(row)->totals[BEFORE].count))
GETTER(get_count_after, value_of(change(row)->totals[AFTER].count))
GETTER(show_before, time_if_there(row, BEFORE))
GETTER(show_after, time_if_there(row, AFTER))
GETTER(show_self, only_if(list_of(row)->rows != &whole(row)->kernels, self_of(row, DELTA)))
GETTER(show_each, only_if(!whole(row)->per_frame, each_of(row, DELTA)))
GETTER(show_gpu, part_of(change(row)->gpu_ns[BEFORE] > 0 && change(row)->gpu_ns[AFTER] > 0,
                         change(row)->gpu_ns, DELTA))

static const struct column_def CHANGE_COLUMNS[] = {
    {"name", VALUE_NAME, get_name, .csv_place = 1},
    {"file", VALUE_NAME, get_file, .flags = OF_FUNCTIONS},
    {"before", VALUE_TIME, get_time_before, .csv_place = 4},
    {"after", VALUE_TIME, get_time_after, .csv_place = 5},
    {"delta", VALUE_TIME_CHANGE, get_time_delta, 4, "Change", .csv_place = 6},
    {"before_total", VALUE_TIME, get_total_before, .csv_place = 8},
    {"after_total", VALUE_TIME, get_total_after, .csv_place = 9},
    {"delta_total", VALUE_TIME_CHANGE, .get = get_total_delta},
    {"before_self", VALUE_TIME, .get = get_self_before},
    {"after_self", VALUE_TIME, .get = get_self_after},
    {"delta_self", VALUE_TIME_CHANGE, get_self_delta, .csv_place = 7, .csv_key = "self_delta"},
    {"before_per_call", VALUE_TIME, get_each_before, .flags = NOT_OF_FUNCTIONS},
    {"after_per_call", VALUE_TIME, get_each_after, .flags = NOT_OF_FUNCTIONS},
    {"delta_per_call", VALUE_TIME_CHANGE, get_each_delta, .flags = NOT_OF_FUNCTIONS},
    {"before_gpu", VALUE_TIME, get_gpu_before, .flags = OF_ZONES},
    {"after_gpu", VALUE_TIME, get_gpu_after, .flags = OF_ZONES},
    {"delta_gpu", VALUE_TIME_CHANGE, get_gpu_delta, .flags = OF_ZONES},
    {"before_count", VALUE_COUNT, get_count_before, .csv_place = 10, .flags = NOT_OF_FUNCTIONS},
    {"after_count", VALUE_COUNT, get_count_after, .csv_place = 11, .flags = NOT_OF_FUNCTIONS},
    {"how", VALUE_WORD, get_how, .flags = NOT_OF_FUNCTIONS},
    {NULL, VALUE_WORD, get_kind, .csv_place = 2, .csv_key = "change"},
    {NULL, VALUE_WORD, get_basis, .csv_place = 3, .csv_key = "basis"},
    {NULL, VALUE_NAME, get_label, .place = 1},
    {NULL, VALUE_TIME, show_before, 2, "Before", .drop = 1},
    {NULL, VALUE_TIME, show_after, 3, "After", .drop = 1},
    {NULL, VALUE_GROWTH, get_growth, 5, .drop = 4},
    {NULL, VALUE_TIME_CHANGE, show_self, 6, "Self", .drop = 2},
    {NULL, VALUE_TIME_CHANGE, show_each, 7, "Per call", 3, .flags = NOT_OF_FUNCTIONS},
    {NULL, VALUE_TIME_CHANGE, show_gpu, 8, "GPU", 5, .flags = OF_ZONES},
    {NULL, VALUE_PAIR, get_counts, 9, "Calls", 6, .flags = NOT_OF_FUNCTIONS},
    {NULL, VALUE_PAIR, get_totals, 10, "Totals", 7, .flags = NOT_OF_FUNCTIONS},
};
/* clang-format on */

struct change_list change_list_at(const struct comparison *comparison, size_t index) {
    const struct change_rows *zones = &comparison->zones;
    const struct change_list lists[CHANGE_LISTS] = {
        {comparison, zones, &comparison->regressions, "regressions", "regression", "Regressions"},
        {comparison, zones, &comparison->improvements, "improvements", "improvement", "Improvements"},
        {comparison, zones, &comparison->added, "new", "new", "New zones"},
        {comparison, zones, &comparison->removed, "removed", "removed", "Removed zones"},
        {comparison, zones, &comparison->causes, "contributors", NULL, NULL},
        {comparison, zones, &comparison->offsets, "offsets", NULL, NULL},
        {comparison, &comparison->kernels, &comparison->kernel_changes, "kernels", "kernel", "GPU work"},
        {comparison, &comparison->functions, &comparison->grown_functions, "functions", NULL,
         "Python functions that grew"},
    };
    return lists[index];
}

struct table change_table(const struct change_list *list) {
    const bool of_zones = list->rows == &list->comparison->zones,
               of_functions = list->rows == &list->comparison->functions;
    return TABLE_OF(CHANGE_COLUMNS, .context = list,
                    .without = (of_functions ? NOT_OF_FUNCTIONS : OF_FUNCTIONS) | (of_zones ? 0U : OF_ZONES),
                    .name_title = of_zones       ? "Zone"
                                  : of_functions ? "Function"
                                                 : "Kernel");
}
