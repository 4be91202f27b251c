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
/* `longest_ns` is the total that fills the bar, or 0 for no bar. Zone NO_ID gives a row to take the head
 * from. */
struct row zone_row(const struct run *run, uint32_t zone, int64_t longest_ns);
/* The next that people see and can sort by, round and round. */
enum zone_column zone_column_after(const struct run *run, enum zone_column column);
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
