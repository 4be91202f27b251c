/* The line of the user's Python that something on a thread comes from. */
#pragma once

#include "core/base/buffer.h"
#include "core/model/trace.h"

/* A site among the stacks, or NO_ID: that of the traced call that is open at the span's start, or else of the
 * first stack that was taken within it. O(lanes + log n). */
uint32_t source_site_of(const struct trace *trace, uint32_t track, struct span span);
/* "step (train.py:40)". Returns the function's name. */
const char *source_site_add(struct buffer *out, const struct trace *trace, uint32_t site);
/* The same text, kept in `texts`; NULL for NO_ID. */
const char *source_site_text(struct pool *texts, const struct trace *trace, uint32_t site);
