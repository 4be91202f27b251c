/* Makes the entities that track keys stand for. */
#pragma once

#include "core/build/builder.h"

/* One track for each key, which are sorted, with their processes and any devices that the file left out. */
void tracks_make(struct trace *trace, const struct known_track *keys, size_t count);
/* Once there are lanes: finds each process's main thread, and when it began. */
void tracks_describe_processes(struct trace *trace);
