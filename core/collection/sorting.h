/* Tells what many captures are to each other, and sorts them into groups. */
#pragma once

#include "core/collection/bulk_load.h"
#include "core/collection/group.h"

enum grouping {
    GROUPING_UNSAID,
    GROUPING_RUNS, /* one run, or a before and an after */
    GROUPING_JOB,
    GROUPING_JOBS, /* a before and an after of several ranks each */
    GROUPING_SERIES,
};

/* Loads and reduces the files, and fills one group, or two for GROUPING_JOBS. The ranks of each job are
 * matched, but nothing is diagnosed yet.
 * `*grouping` is what the user said, and becomes what they are. The groups are to be freed even if this
 * fails. */
bool sorting_make_groups(const struct bulk_load *bulk_load, const char *const *arguments,
                         size_t argument_count, enum grouping *grouping, struct group groups[SIDES],
                         struct error *error);
