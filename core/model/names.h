/* Tidying range names, so that one piece of code is one zone. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/pool.h"
#include "core/model/trace.h"

#define UNNAMED_ZONE "(unnamed)"
/* The set of the frames that a program marks without a name. */
#define PLAIN_FRAME_SET "FrameMark"

/* The name's length without PyTorch's suffix, which runs from ", seq = N" or ", op_id = N" to the end. */
size_t name_length_without_suffix(const char *name, size_t length);
/* Sets `pattern` to the name with each run of digits as "#". False if the name has no digit. */
bool name_pattern(const char *name, struct buffer *pattern);
/* Whether the name ends in a number after the word step, iter, iteration, batch or frame. */
bool name_counts_steps(const char *name);
bool name_is_gil(const char *name);
/* Whether the name's pattern, which is left in `pattern`, is one of these. */
bool name_folds(const char *name, const struct pool *patterns, struct buffer *pattern);

/* Whether a push/pop range whose name has this role is open on the track. */
bool is_within_known_zone(const struct trace *trace, uint32_t track, int64_t time_ns, enum name_role role);
/* By zone: whether its name has this role. NULL if none has. The caller frees it. */
bool *mark_known_zones(const struct trace *trace, enum name_role role);

/* A user's glob as it is meant for these names: its brackets stand for themselves if it then matches one of
 * them, in any case. The caller frees it. */
char *name_glob_for(const struct pool *names, const char *glob);
