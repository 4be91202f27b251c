/* What a thread has in scope. */
#pragma once

#include "core/analysis/run.h"

struct thread_use {
    size_t ranges, samples, calls;
    int64_t covered_ns; /* by its outermost ranges */
};

RUN_RESULT(struct thread_use, thread_use, THREAD_USE) /* by track */
