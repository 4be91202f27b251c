/* Gets an SQLite export for a .nsys-rep, whose own format is private to Nsight Systems. */
#pragma once

#include "core/base/error.h"
#include "core/base/task.h"

struct report_export {
    char *path;    /* the export to read */
    char *note;    /* why it is temporary, or NULL */
    char *scratch; /* a folder that report_export_free() removes, or NULL */
};

/* What NVTOP_REPORT_NSYS says, or NULL. */
const char *nsys_chosen(void);
/* The absolute path, to be freed, of that nsys, or else of the one on PATH or in a usual folder. NULL if
 * there is none. */
char *nsys_find(void);

/* Runs nsys export. No file is overwritten, and an export appears under its real name only when it is
 * complete. */
bool report_export_make(const char *report, struct report_export *export, struct task *task,
                        struct error *error);
void report_export_free(struct report_export *export);
