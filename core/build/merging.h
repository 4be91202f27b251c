/* Puts processes of several traces into one, on a common clock, so that a timeline can show them together.
 * Ranges, calls, scheduling and GPU work go along; stacks, counters and the details of ranges do not. */
#pragma once

#include "core/build/draft.h"

struct merging {
    struct draft draft;
    struct map pids; /* those taken */
    uint32_t device_count;
};

/* `trace` is zeroed, and is to be freed whatever comes of it. */
void merging_begin(struct merging *merging, struct trace *trace);
/* Adds one process, or with NO_ID all, under a name. Nothing points into `from` afterwards. */
void merging_add(struct merging *merging, const struct trace *from, uint32_t pid, int64_t offset_ns,
                 const char *name);
bool merging_finish(struct merging *merging, struct task *task, struct error *error);
void merging_free(struct merging *merging);
