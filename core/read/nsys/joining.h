/* Treats as one export those that nsys export --times made of a report. The capture's time is cut into
 * stripes, and each slice holds some of them. */
#pragma once

#include "core/read/nsys/database.h"

struct slice_set {
    const char *const *paths; /* SQLite attaches at most ten */
    size_t count;
    const int64_t *stripe_starts_ns; /* of all stripes but the first */
    size_t stripes;
};

/* Opens the slices as one database, in which a table's rows come stripe by stripe. False if a slice is cut
 * short, or a table is neither shared out among the slices nor the same in all. Close `db` in any case. */
bool joining_open(struct database *db, const struct slice_set *set, struct task *task, struct error *error);
/* Copies such a database into one new file. False if a
 * slice is damaged, the disk is full, or the task is cancelled. */
bool joining_write(const struct database *db, const char *path, struct task *task);
