/* Reads a .nsys-rep, whose own format is private to Nsight Systems, through an SQLite export. */
#pragma once

#include "core/read/reader.h"

/* What NVTOP_REPORT_NSYS says, or NULL. */
const char *nsys_chosen(void);
/* The absolute path, to be freed, of that nsys, or else of the one on PATH or in a usual folder. NULL if
 * there is none. */
char *nsys_find(void);

/* Runs nsys export, and leaves the export at `beside` if it can. No file is overwritten, and the export
 * appears under that name only when it is complete. For a task with a `preview`, that may be after this
 * returns. */
bool nsys_report_read(const char *report, const char *beside, struct draft *draft, struct task *task,
                      struct error *error);
