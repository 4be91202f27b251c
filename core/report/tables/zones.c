#include "core/report/tables/zones.h"

#include <math.h>
#include <string.h>

#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"

/* clang-format off */
const struct row_cell ZONE_COLUMNS[ZONE_COLUMN_COUNT] = {
    [ZONE_NAME]      = {"Zone", "name", .width = 12, .csv_place = 1},
    [ZONE_COUNT]     = {"Calls", "count", .drop = 3, .width = 5, .csv_place = 2},
    [ZONE_TOTAL]     = {"Total", "total", .width = 8, .csv_place = 3},
    [ZONE_SELF]      = {"Self", "self", .drop = 1, .width = 8, .csv_place = 4},
    [ZONE_MEAN]      = {"Mean call", "mean", .drop = 6, .width = 9, .csv_place = 5},
    [ZONE_MEDIAN]    = {"Median call", "median", .drop = 8, .width = 11, .csv_place = 6},
    [ZONE_MIN]       = {"Min call", "min", .drop = 10, .width = 8, .csv_place = 7},
    [ZONE_MAX]       = {"Max call", "max", .drop = 5, .width = 8, .csv_place = 8},
    [ZONE_STDDEV]    = {"Std dev", "stddev", .drop = 9, .width = 8, .csv_place = 9},
    [ZONE_PER_FRAME] = {"Per frame", "per_frame", .width = 9, .csv_place = 10},
    [ZONE_GPU]       = {"GPU", "gpu", .width = 8, .csv_place = 11},
    [ZONE_WAITING]   = {"Waiting", "waiting", .drop = 2, .width = 8, .csv_place = 12},
    [ZONE_RUNNING]   = {"Running", "running", .drop = 7, .width = 8, .csv_place = 13},
    [ZONE_BAR]       = {"", NULL, .drop = 4, .width = 1, .accented = true},
};
/* clang-format on */

/* People see the time per frame in the place of the total. */
static const enum zone_column SHOWN_ORDER[] = {ZONE_NAME,    ZONE_TOTAL,   ZONE_GPU,   ZONE_SELF,
                                               ZONE_WAITING, ZONE_RUNNING, ZONE_COUNT, ZONE_MEAN,
                                               ZONE_MEDIAN,  ZONE_MIN,     ZONE_MAX,   ZONE_STDDEV};

bool zone_column_exists(const struct run *run, enum zone_column column) {
    if (column == ZONE_SELF || column == ZONE_MEDIAN) return trace_has(run->trace, HAS_EVENTS);
    if (column == ZONE_WAITING || column == ZONE_RUNNING) return run_states(run)->shows_any_wait;
    if (column == ZONE_PER_FRAME) return run_frames_in_scope(run) > 0;
    return column != ZONE_GPU || run_has_gpu_work(run);
}

enum zone_column zone_column_after(const struct zone_look *look, enum zone_column column) {
    size_t at = 0;
    while (SHOWN_ORDER[at] != zone_column_shown(column)) at++;
    do column = SHOWN_ORDER[++at % COUNT_OF(SHOWN_ORDER)];
    while (look->empty[column]);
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

struct row zone_row(const struct run *run, uint32_t zone) {
    struct row row = {0};
    for (enum zone_column column = ZONE_NAME; column < ZONE_BAR; column++) {
        struct row_cell cell = ZONE_COLUMNS[column];
        cell.value = zone_value(run, zone, column);
        ARRAY_PUSH(row, cell);
    }
    return row;
}

struct value zone_value_per(struct value sum, int64_t frames) {
    if (!frames || !sum.known) return sum;
    if (sum.type == VALUE_TIME) return AS_TIME(mean_of(sum.integer, frames));
    if (sum.integer % frames == 0 || sum.integer / frames >= 100)
        return AS_COUNT(mean_of(sum.integer, frames));
    const double each = ratio(sum.integer, frames);
    return value_taking(VALUE_PAIR, each < 0.01 ? memory_string("<0.01")
                                                : string_printf(each < 10 ? "%.2f" : "%.1f", each));
}

static bool is_sum(enum zone_column column) {
    return column != ZONE_NAME && (column < ZONE_MEAN || column > ZONE_STDDEV);
}

struct zone_look zone_look_of(const struct run *run, const struct zone_list *zones, int64_t frames,
                              enum zone_column sort) {
    /* Waits of less than one part in so many of the longest zone give way to other columns. */
    enum { SLIGHT_ONE_IN = 50 };
    struct zone_look look = {.frames = frames, .barred = is_sum(sort) ? zone_column_shown(sort) : ZONE_TOTAL};
    struct stats most = {0};
    int64_t most_waiting_ns = 0;
    bool any_nests = false;
    for (size_t i = 0; i < zones->count; i++) {
        const struct stats *stats = &run_zones(run)[zones->items[i]];
        most.count = MAX(most.count, stats->count);
        most.total_ns = MAX(most.total_ns, stats->total_ns);
        most.gpu_ns = MAX(most.gpu_ns, stats->gpu_ns);
        most_waiting_ns = MAX(most_waiting_ns, zone_value(run, zones->items[i], ZONE_WAITING).integer);
        any_nests |= stats->self_ns != stats->total_ns;
        look.fills_bar = MAX(look.fills_bar, zone_value(run, zones->items[i], look.barred).integer);
    }
    look.waits_little = most_waiting_ns < most.total_ns / SLIGHT_ONE_IN;
    for (enum zone_column column = ZONE_COUNT; column < ZONE_BAR; column++) {
        const bool says_nothing = column == ZONE_GPU    ? !most.gpu_ns
                                  : column == ZONE_SELF ? !any_nests
                                  : column == ZONE_WAITING || column == ZONE_RUNNING
                                      ? !most_waiting_ns
                                      : !is_sum(column) && most.count < 2;
        look.empty[column] = !zone_column_exists(run, column) || (says_nothing && column != sort);
    }
    return look;
}

struct row zone_shown_row(const struct run *run, uint32_t zone, const struct zone_look *look) {
    struct row row = {0};
    for (size_t at = 0; at < COUNT_OF(SHOWN_ORDER); at++) {
        const enum zone_column column = SHOWN_ORDER[at];
        struct row_cell cell = ZONE_COLUMNS[column];
        if (look->empty[column]) continue;
        cell.value = zone_value_per(zone_value(run, zone, column), is_sum(column) ? look->frames : 0);
        if (column == ZONE_TOTAL && look->frames) {
            cell.title = in_words(run, ZONE_COLUMNS[ZONE_PER_FRAME].title);
            cell.width = MAX(cell.width, text_cells(cell.title));
        }
        if (column == ZONE_WAITING && look->waits_little) cell.drop = ZONE_COLUMNS[ZONE_RUNNING].drop;
        ARRAY_PUSH(row, cell);
        if (column == look->barred) {
            cell = ZONE_COLUMNS[ZONE_BAR];
            cell.value = AS_BAR(zone_value(run, zone, column).integer, look->fills_bar);
            ARRAY_PUSH(row, cell);
        }
    }
    return row;
}

const char *zone_basis(const struct run *run, int64_t frames) {
    return frames ? in_words(run, "per frame") : "in total";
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
