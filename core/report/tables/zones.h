/* The columns of the zone table, and its rows in order. The pane and every report format use these. */
#pragma once

#include "core/analysis/run.h"
#include "core/report/tables/row.h"

enum zone_column {
    ZONE_NAME,
    ZONE_COUNT,
    ZONE_TOTAL,
    ZONE_SELF,
    ZONE_MEAN,
    ZONE_MEDIAN,
    ZONE_MIN,
    ZONE_MAX,
    ZONE_STDDEV,
    ZONE_PER_FRAME,
    ZONE_GPU,
    ZONE_WAITING,
    ZONE_RUNNING,
    ZONE_BAR,
    ZONE_COLUMN_COUNT
};

/* Without values, which are worked out one at a time, since there may be a million zones to sort. */
extern const struct row_cell ZONE_COLUMNS[ZONE_COLUMN_COUNT];

struct value zone_value(const struct run *run, uint32_t zone, enum zone_column column);
/* Every figure, for JSON and CSV. Zone NO_ID gives a row to take the head from. */
struct row zone_row(const struct run *run, uint32_t zone);
/* Whether the run records this column at all. */
bool zone_column_exists(const struct run *run, enum zone_column column);
/* "-" if it is not recorded. */
struct figure zone_figure(const struct run *run, uint32_t zone, enum zone_column column);

struct zone_order {
    enum zone_column column; /* largest first; names from A */
    bool reversed;
    const char *filter; /* optional: a part of the name, or a glob */
    int64_t above_total_ns;
};

NAMED_ARRAY(zone_list, uint32_t);

/* The zones that are shown. The caller frees the array. O(n), or O(n log n) by name. */
struct zone_list zone_list_make(const struct run *run, const struct zone_order *order);

/* How people see a list of zones. */
struct zone_look {
    int64_t frames;                /* over which every sum is shared out; 0 for totals */
    bool empty[ZONE_COLUMN_COUNT]; /* not recorded, or it tells nothing of these zones */
    bool waits_little;
    enum zone_column barred; /* the bar stands beside this column */
    int64_t fills_bar;
};

/* O(n). */
struct zone_look zone_look_of(const struct run *run, const struct zone_list *zones, int64_t frames,
                              enum zone_column sort);
struct row zone_shown_row(const struct run *run, uint32_t zone, const struct zone_look *look);
/* The next column that people see, round and round. */
enum zone_column zone_column_after(const struct zone_look *look, enum zone_column column);
/* A time or a count, shared out over the frames if there are any. */
struct value zone_value_per(struct value sum, int64_t frames);
/* "per step" or "in total". */
const char *zone_basis(const struct run *run, int64_t frames);

/* The total and the time per frame are one column for people. */
static inline enum zone_column zone_column_shown(enum zone_column column) {
    return column == ZONE_PER_FRAME ? ZONE_TOTAL : column;
}
