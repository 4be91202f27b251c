/* Loads many captures, a few at a time, and keeps of each only its reduced run. */
#pragma once

#include "core/collection/listing.h"
#include "core/diagnose/compare/reduced_run.h"

struct bulk_load {
    const struct listing *listing;
    const struct query *query;
    struct key_names keys;
    bool raw_names;
    struct task *task;
    const struct zone_budgets *budgets;
};

/* Adds a member for each capture, in order, and an omission for each file that should be one and cannot be
 * read. Other files in a folder are passed over. False if the task was cancelled. */
bool bulk_load_run(const struct bulk_load *bulk_load, struct reduced_runs *members,
                   struct omissions *omissions);
/* Reduces again, under the marker that most have, those that found another. */
void bulk_load_share_marker(const struct bulk_load *bulk_load, struct reduced_runs *members);
