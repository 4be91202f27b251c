/* Reads what Tracy's csvexport writes: a summary, or one row for each event. */
#pragma once

#include <stdio.h>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/model/trace.h"

enum tracy_result { TRACY_LOADED, TRACY_FAILED, TRACY_NOT_TRACY };

/* `size` is the file's, for the progress bar. The trace is to be freed whatever the result. */
enum tracy_result read_tracy(FILE *file, uint64_t size, bool raw_names, struct trace *trace, struct job *job,
                             struct error *error);
