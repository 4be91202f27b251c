/* Runs nsys export, which uses one core. A large report is exported as slices of its time, side by side. */
#pragma once

#include "core/read/nsys/database.h"

struct exporter {
    const char *nsys, *report; /* absolute paths */
    const char *folder;        /* where it runs and writes, since nsys expands % in an output's path */
    bool has_json;
};

/* Exports the events at `times`, or all for NULL, to a plain name in the folder. */
bool exporter_run(const struct exporter *exporter, const char *times, const char *name, struct task *task,
                  struct buffer *said);
/* Exports slices into the folder, hands an early one to the task's `preview`, and opens all as `db`, which
 * the caller closes in any case. False if the report is too small to gain by slices or anything fails: one
 * plain export must then do, and can say what is wrong. */
bool slices_export(const struct exporter *exporter, struct database *db, struct task *task,
                   struct error *error);
