#include "core/analysis/zones/zone_table.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"

static const char *const NAMES[ZONE_COLUMN_COUNT][2] = {
    {"name", "Zone"},      {"count", "Count"},         {"total", "Total"}, {"self", "Self"},
    {"mean", "Mean"},      {"median", "Median"},       {"min", "Min"},     {"max", "Max"},
    {"stddev", "Std dev"}, {"per_frame", "Per frame"}, {"gpu", "GPU"},
};

const char *zone_column_key(enum zone_column column) {
    return NAMES[column][0];
}

const char *zone_column_title(enum zone_column column) {
    return NAMES[column][1];
}

bool zone_column_exists(const struct run *run, enum zone_column column) {
    if (column == ZONE_PER_FRAME) return run_frames_in_scope(run) > 0;
    if (column == ZONE_GPU) return run_has_gpu_work(run);
    return trace_has(run->trace, HAS_EVENTS) || (column != ZONE_SELF && column != ZONE_MEDIAN);
}

bool zone_value(const struct run *run, uint32_t zone, enum zone_column column, int64_t *value) {
    const struct stats *stats = &run_zones(run)[zone];
    switch (column) {
    case ZONE_COUNT: *value = stats->count; break;
    case ZONE_TOTAL: *value = stats->total_ns; break;
    case ZONE_SELF: *value = stats->self_ns; break;
    case ZONE_MEAN: *value = mean_of(stats->total_ns, stats->count); break;
    case ZONE_MEDIAN: *value = stats->median_ns; break;
    case ZONE_MIN: *value = stats->min_ns; break;
    case ZONE_MAX: *value = stats->max_ns; break;
    case ZONE_STDDEV: *value = isnan(stats->stddev_ns) ? -1 : llround(stats->stddev_ns); break;
    case ZONE_PER_FRAME: *value = mean_of(stats->total_ns, (int64_t)run_frames_in_scope(run)); break;
    case ZONE_GPU: *value = stats->gpu_ns; break;
    default: *value = -1; break;
    }
    return *value >= 0 && zone_column_exists(run, column);
}

struct figure zone_figure(const struct run *run, uint32_t zone, enum zone_column column) {
    int64_t value = 0;
    if (!zone_value(run, zone, column, &value)) return (struct figure){"-"};
    return column == ZONE_COUNT ? units_count((uint64_t)value) : units_time(value);
}

bool filter_accepts(const char *filter, const char *name) {
    return !filter || !*filter || text_contains(name, filter) || text_matches(name, filter);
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
        int64_t value = 0;
        zone_value(run, zone, column, &value);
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
