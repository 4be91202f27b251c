/* Shortening the names of one list, so that different names stay different. */
#pragma once

#include "core/base/buffer.h"

struct fitting {
    const char *name;
    int cells;
    char *fitted; /* the result, which the caller frees */
};

/* Fits each name as text_add_fitted() does. Where two would then read alike, they show where they differ
 * instead; and if that is not enough, they end in "~1", "~2". O(n log n). */
void fit_distinctly(struct fitting *items, size_t count);
