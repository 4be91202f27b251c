/* The stretches of a run that lie between a pair of marks: those that the user named, or a benchmark's own.
 * The loop is looked for in them alone. */
#pragma once

#include "core/analysis/query.h"
#include "core/analysis/scope.h"
#include "core/model/trace.h"

/* Empty where the whole run counts, or the marks are missing. The caller frees it. */
struct scope windows_find(const struct trace *trace, const struct query *query);
/* Whether the user named marks. */
bool windows_are_named(const struct query *query);

static inline bool windows_hold(const struct scope *windows, int64_t time_ns) {
    return !windows || !scope_count(windows) || scope_holds(windows, time_ns);
}
