/* Where the viewer is, beyond the query: what --pane, --at, --select and --filter say. Core only carries it,
 * and the panes give it meaning. */
#pragma once

#include "core/base/base.h"

/* Each string is NULL if it is not chosen, and is not owned. */
struct bookmark {
    const char *pane; /* its name, then perhaps a colon and words that are parted by commas */
    const char *select, *filter;
    bool has_time;
    int64_t at_ns;
};
