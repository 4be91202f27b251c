/* The way into a .tracy file that our own reader cannot follow: Tracy's exporter, and the reader of its CSV.
 */
#pragma once

#include "core/read/reader.h"

/* Starts the draft anew. `misfit` says why the file needs it, for the notice or the error. */
bool tracy_read_exported(const struct input *input, const char *misfit, struct draft *draft,
                         struct task *task, struct error *error);
