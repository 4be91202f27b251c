/* Merges zones whose names differ only in a counter: "step 1" and "step 2" become "step #". */
#pragma once

#include "core/base/task.h"
#include "core/model/trace.h"

/* Folds a trace that is still being built, by its own evidence, and notes the patterns in `counters`. */
void folding_apply(struct trace *trace, struct task *task);

/* The same trace seen with more patterns folded, so that it can be compared with the traces that they come
 * from; `counters` include its own. The view borrows all but the names. NULL if the patterns change nothing.
 */
struct trace *folding_make_view(const struct trace *trace, const struct pool *counters, struct task *task);
void folding_free_view(struct trace *view);
