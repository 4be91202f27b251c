#include "core/report/tables/zones.h"

#include <math.h>
#include <string.h>

#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"

/* clang-format off */
const struct row_cell ZONE_COLUMNS[ZONE_COLUMN_COUNT] = {
    [ZONE_NAME]      = {"Zone", "name", .width = 12, .csv_place = 1},
    [ZONE_COUNT]     = {"Count", "count", .drop = 3, .width = 5, .csv_place = 2},
    [ZONE_TOTAL]     = {"Total", "total", .width = 8, .csv_place = 3},
    [ZONE_SELF]      = {"Self", "self", .drop = 1, .width = 8, .csv_place = 4},
    [ZONE_MEAN]      = {"Mean", "mean", .drop = 5, .width = 8, .csv_place = 5},
    [ZONE_MEDIAN]    = {"Median", "median", .drop = 7, .width = 8, .csv_place = 6},
    [ZONE_MIN]       = {"Min", "min", .drop = 9, .width = 8, .csv_place = 7},
    [ZONE_MAX]       = {"Max", "max", .drop = 4, .width = 8, .csv_place = 8},
    [ZONE_STDDEV]    = {"Std dev", "stddev", .drop = 8, .width = 8, .csv_place = 9},
    [ZONE_PER_FRAME] = {"Per frame", "per_frame", .drop = 1, .width = 9, .csv_place = 10},
    [ZONE_GPU]       = {"GPU", "gpu", .drop = 2, .width = 8, .csv_place = 11},
    [ZONE_WAITING]   = {"Waiting", "waiting", .drop = 1, .width = 8, .csv_place = 12},
    [ZONE_RUNNING]   = {"Running", "running", .drop = 3, .width = 8, .csv_place = 13},
    [ZONE_BAR]       = {"", NULL, .drop = 6, .width = 1, .accented = true},
};
/* clang-format on */

static const enum zone_column SHOWN_ORDER[ZONE_COLUMN_COUNT] = {
    ZONE_NAME, ZONE_PER_FRAME, ZONE_BAR,  ZONE_TOTAL,  ZONE_SELF, ZONE_RUNNING, ZONE_WAITING,
    ZONE_GPU,  ZONE_COUNT,     ZONE_MEAN, ZONE_MEDIAN, ZONE_MIN,  ZONE_MAX,     ZONE_STDDEV};

bool zone_column_exists(const struct run *run, enum zone_column column) {
    if (column == ZONE_SELF || column == ZONE_MEDIAN) return trace_has(run->trace, HAS_EVENTS);
    if (column == ZONE_WAITING || column == ZONE_RUNNING) return run_states(run)->shows_any_wait;
    if (column == ZONE_PER_FRAME) return run_frames_in_scope(run) > 0;
    return column != ZONE_GPU || run_has_gpu_work(run);
}

enum zone_column zone_column_after(const struct run *run, enum zone_column column) {
    size_t at = 0;
    while (SHOWN_ORDER[at] != column) at++;
    do column = SHOWN_ORDER[++at % ZONE_COLUMN_COUNT];
    while (column == ZONE_BAR || !zone_column_exists(run, column));
    return column;
}

struct value zone_value(const struct run *run, uint32_t zone, enum zone_column column) {
    if (zone == NO_ID && column <= ZONE_COUNT) return column == ZONE_NAME ? AS_NAME(NULL) : AS_COUNT(0);
    if (zone == NO_ID || !zone_column_exists(run, column)) return known_if(false, AS_TIME(0));
    const struct stats *stats = &run_zones(run)[zone];
    switch (column) {
    case ZONE_NAME: return AS_NAME(run_zone_name(run, zone));
    case ZONE_COUNT: return AS_COUNT(stats->count);
    case ZONE_SELF: return AS_TIME(stats->self_ns);
    case ZONE_MEAN: return AS_TIME(mean_of(stats->total_ns, stats->count));
    case ZONE_MEDIAN: return dash_unless(stats->median_ns >= 0, AS_TIME(stats->median_ns));
    case ZONE_MIN: return dash_unless(stats->min_ns >= 0, AS_TIME(stats->min_ns));
    case ZONE_MAX: return dash_unless(stats->max_ns >= 0, AS_TIME(stats->max_ns));
    case ZONE_STDDEV:
        return dash_unless(!isnan(stats->stddev_ns), AS_TIME(llround(fmax(stats->stddev_ns, -1))));
    case ZONE_PER_FRAME: return AS_TIME(mean_of(stats->total_ns, (int64_t)run_frames_in_scope(run)));
    case ZONE_GPU: return AS_TIME(stats->gpu_ns);
    case ZONE_WAITING: return AS_TIME(run_zone_waiting(run)[zone].ns);
    case ZONE_RUNNING: return AS_TIME(stats->self_ns - run_zone_waiting(run)[zone].ns);
    default: return AS_TIME(stats->total_ns);
    }
}

struct row zone_row(const struct run *run, uint32_t zone, int64_t longest_ns) {
    struct row row = {0};
    for (size_t at = 0; at < ZONE_COLUMN_COUNT; at++) {
        const enum zone_column column = SHOWN_ORDER[at];
        struct row_cell cell = ZONE_COLUMNS[column];
        if (column == ZONE_PER_FRAME) cell.title = in_words(run, cell.title);
        cell.value = zone_value(run, zone, column);
        if (column == ZONE_BAR) cell.value = AS_BAR(cell.value.integer, longest_ns);
        if (!zone_column_exists(run, column)) cell.width = 0;
        ARRAY_PUSH(row, cell);
    }
    return row;
}

struct figure zone_figure(const struct run *run, uint32_t zone, enum zone_column column) {
    return value_figure(shown_instead(zone_value(run, zone, column), "-"));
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
        const int64_t value = zone_value(run, zone, column).integer;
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
