/* Runs nsys export, which uses one core. A large report is exported as slices of its time, side by side. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/task.h"

#define WHOLE_EXPORT "export.sqlite"

struct exporter {
    const char *nsys, *report; /* absolute paths */
    const char *folder;        /* where it runs and writes, since nsys expands % in an output's path */
    bool has_json;
};

/* Exports the events at `times`, or all for NULL, to a plain name in the folder. */
bool exporter_run(const struct exporter *exporter, const char *times, const char *name, struct task *task,
                  struct buffer *said);
/* Writes WHOLE_EXPORT, and hands an early slice to the task's `preview`. False, leaving the folder as it was,
 * if the report is too small to gain by slices or anything fails: one plain export must then do, and can say
 * what is wrong. */
bool slices_export(const struct exporter *exporter, struct task *task);
