/* Which zones are hidden, and what the well-known ones mean. Hiding changes no zone's numbers. */
#pragma once

#include "core/analysis/query.h"
#include "core/model/trace.h"

/* The built-in group of a name, or NOISE_NONE. */
enum noise_group noise_group_of(const char *name);
/* By zone: its group, with NOISE_YOURS for what the query's patterns leave out. The caller frees it. */
uint8_t *noise_classify(const struct trace *trace, const struct query *query);
const char *noise_group_name(enum noise_group group);
/* What the group matches, in words. */
const char *noise_group_members(enum noise_group group);

/* Whether the capture is of an Omniverse Kit app. */
bool trace_is_kit(const struct trace *trace);
/* What a zone of Omniverse Kit stands for, or NULL. */
const char *kit_zone_meaning(const char *name);
