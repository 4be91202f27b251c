/* The columns of the zone table, and its rows in order. The pane and every report format use these. */
#pragma once

#include "core/analysis/run.h"
#include "core/base/units.h"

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
    ZONE_COLUMN_COUNT
};

/* For --sort: "total". With "_ms" added to those that are times, it is the JSON key and the CSV title. */
const char *zone_column_key(enum zone_column column);
const char *zone_column_title(enum zone_column column);
/* Whether the run records this column at all. */
bool zone_column_exists(const struct run *run, enum zone_column column);
/* A count, or nanoseconds. False if it is not recorded. */
bool zone_value(const struct run *run, uint32_t zone, enum zone_column column, int64_t *value);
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
/* Whether a name passes a filter that the user typed. */
bool filter_accepts(const char *filter, const char *name);
