/* Native call chains, which an export keeps as one row for each level. */
#pragma once

#include "core/read/nsys/export.h"
#include "core/read/nsys/scan.h"

struct native_level {
    int64_t id, depth, symbol, module;
};

/* The rows of such a table, sorted by id. The caller frees `items`. */
bool callchains_collect(struct export *export, const char *table, struct scan_items *levels);
/* Adds one chain's rows to the trace's stacks; `known` remembers functions between calls. False if it is too
 * deep, or names an unknown string. */
bool callchain_add(struct export *export, struct map *known, struct native_level *levels, size_t depth,
                   uint32_t *stack);
/* Adds every chain of a table, and maps its id to its stack. */
bool callchains_read(struct export *export, const char *table, struct map *stacks);
