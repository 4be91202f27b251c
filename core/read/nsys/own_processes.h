/* Which processes belong to the recorded program, when nsys sampled the whole machine. An export has no
 * process tree, so they are known by what they left in it. */
#pragma once

#include "core/read/nsys/export.h"

/* A row of COMPOSITE_EVENTS. */
struct native_event {
    int64_t id, time_ns;
    uint64_t thread;
};

/* After the other events are read. `events` are sorted by id. Adds the pids to `own`, which stays empty if
 * every sample counts: only the program was sampled, or nsys launched none. */
bool own_processes_find(const struct export *export, const struct native_event *events, size_t count,
                        struct map *own);
