/* The columns of the zone table, and its rows in order. The pane and every report format use these. */
#pragma once

#include "core/base/units.h"
#include "core/report/tables/table.h"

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

extern const struct column_def ZONE_COLUMNS[ZONE_COLUMN_COUNT];

/* Row ids are zones. With `longest_ns`, the total that fills it, there is a bar. */
struct table zone_table(const struct run *run, const int64_t *longest_ns);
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
