/* Which zones are hidden, and what the well-known ones mean. Hiding changes no zone's numbers. */
#pragma once

#include "core/analysis/query.h"
#include "core/model/trace.h"

struct noise {
    uint8_t *groups; /* by zone: its enum noise_group, which is NOISE_YOURS for what the query leaves out */
    bool *hidden;
};

/* The built-in group of a name, or NOISE_NONE. */
enum noise_group noise_group_of(const char *name);

/* Whether the capture is of an Omniverse Kit app. */
bool trace_is_kit(const struct trace *trace);
/* What a zone of Omniverse Kit stands for, or NULL. */
const char *kit_zone_meaning(const char *name);
