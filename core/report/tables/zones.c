#include "core/report/tables/zones.h"

#include <math.h>
#include <string.h>

#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"

enum { IS_BAR = COLUMN_OWN_FLAGS };

static const struct stats *stats(const struct row *row) {
    return &run_zones(row->run)[row->id];
}

static bool has_events(const struct run *run) {
    return trace_has(run->trace, HAS_EVENTS);
}

static bool has_waits(const struct run *run) {
    return run_states(run)->shows_any_wait;
}

static bool has_frames(const struct run *run) {
    return run_frames_in_scope(run) > 0;
}

/* clang-format off */
GETTER(get_name, value_text_of(run_zone_name(row->run, (uint32_t)row->id)))
GETTER(get_count, value_of(stats(row)->count))
GETTER(get_total, value_of(stats(row)->total_ns))
GETTER(get_self, value_of(stats(row)->self_ns))
GETTER(get_mean, value_of(mean_of(stats(row)->total_ns, stats(row)->count)))
GETTER(get_median, value_or_dash(stats(row)->median_ns >= 0, stats(row)->median_ns))
GETTER(get_min, value_or_dash(stats(row)->min_ns >= 0, stats(row)->min_ns))
GETTER(get_max, value_or_dash(stats(row)->max_ns >= 0, stats(row)->max_ns))
GETTER(get_stddev, isnan(stats(row)->stddev_ns) ? value_or_dash(false, -1)
                                                : value_of(llround(stats(row)->stddev_ns)))
GETTER(get_per_frame, value_of(mean_of(stats(row)->total_ns, (int64_t)run_frames_in_scope(row->run))))
GETTER(get_gpu, value_of(stats(row)->gpu_ns))
GETTER(get_waiting, value_of(run_zone_waiting(row->run)[row->id].ns))
GETTER(get_running, value_of(stats(row)->self_ns - run_zone_waiting(row->run)[row->id].ns))
GETTER(get_bar, value_ratio(stats(row)->total_ns, *(const int64_t *)row->context))

const struct column_def ZONE_COLUMNS[ZONE_COLUMN_COUNT] = {
    
    [ZONE_NAME]      = {"name", VALUE_NAME, get_name, 1, "Zone", .csv_place = 1},
    [ZONE_COUNT]     = {"count", VALUE_COUNT, get_count, 9, "Count", 3, 5, .csv_place = 2},
    [ZONE_TOTAL]     = {"total", VALUE_TIME, get_total, 4, "Total", 0, 8, .csv_place = 3},
    [ZONE_SELF]      = {"self", VALUE_TIME, get_self, 5, "Self", 1, 8, 4, .recorded = has_events},
    [ZONE_MEAN]      = {"mean", VALUE_TIME, get_mean, 10, "Mean", 5, 8, .csv_place = 5},
    [ZONE_MEDIAN]    = {"median", VALUE_TIME, get_median, 11, "Median", 7, 8, 6, .recorded = has_events},
    [ZONE_MIN]       = {"min", VALUE_TIME, get_min, 12, "Min", 9, 8, .csv_place = 7},
    [ZONE_MAX]       = {"max", VALUE_TIME, get_max, 13, "Max", 4, 8, .csv_place = 8},
    [ZONE_STDDEV]    = {"stddev", VALUE_TIME, get_stddev, 14, "Std dev", 8, 8, .csv_place = 9},
    [ZONE_PER_FRAME] = {"per_frame", VALUE_TIME, get_per_frame, 2, "Per frame", 1, 9, 10, .recorded = has_frames},
    [ZONE_GPU]       = {"gpu", VALUE_TIME, get_gpu, 8, "GPU", 2, 8, 11, .recorded = run_has_gpu_work},
    [ZONE_WAITING]   = {"waiting", VALUE_TIME, get_waiting, 7, "Waiting", 1, 8, 12, .recorded = has_waits},
    [ZONE_RUNNING]   = {"running", VALUE_TIME, get_running, 6, "Running", 3, 8, 13, .recorded = has_waits},
    [ZONE_BAR]       = {NULL, VALUE_BAR, get_bar, 3, "", 6, 1, .flags = IS_BAR | COLUMN_ACCENTED},
};
/* clang-format on */

struct table zone_table(const struct run *run, const int64_t *longest_ns) {
    return TABLE_OF(ZONE_COLUMNS, .run = run, .context = longest_ns, .without = longest_ns ? 0 : IS_BAR);
}

bool zone_column_exists(const struct run *run, enum zone_column column) {
    return table_records(&(struct table){.run = run}, &ZONE_COLUMNS[column]);
}

struct figure zone_figure(const struct run *run, uint32_t zone, enum zone_column column) {
    const struct table table = zone_table(run, NULL);
    return zone_column_exists(run, column) ? table_figure(&table, &ZONE_COLUMNS[column], zone)
                                           : (struct figure){"-"};
}

static int compare_names(const void *a, const void *b, void *run) {
    const char *left = run_zone_name(run, (uint32_t)((const struct keyed *)a)->value),
               *right = run_zone_name(run, (uint32_t)((const struct keyed *)b)->value);
    const int order = strcasecmp(left, right);
    return order ? order : strcmp(left, right);
}

struct zone_list zone_list_make(const struct run *run, const struct zone_order *order) {
    const enum zone_column column = zone_column_exists(run, order->column) ? order->column : ZONE_TOTAL;
    ARRAY(struct keyed) rows = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (!run_shows_zone(run, zone) ||
            (order->above_total_ns && run_zones(run)[zone].total_ns <= order->above_total_ns))
            continue;
        const int64_t value = ZONE_COLUMNS[column].get(&(struct row){.run = run, .id = zone}).integer;
        if (filter_accepts(order->filter, run_zone_name(run, zone)))
            ARRAY_PUSH(rows, (struct keyed){key_falling(value), zone});
    }
    if (column == ZONE_NAME)
        sort_with(rows.items, rows.count, sizeof *rows.items, compare_names, run);
    else
        sort_keyed(rows.items, rows.count);
    struct zone_list list = {0};
    for (size_t i = 0; i < rows.count; i++)
        ARRAY_PUSH(list, (uint32_t)rows.items[order->reversed ? rows.count - 1 - i : i].value);
    free(rows.items);
    return list;
}
