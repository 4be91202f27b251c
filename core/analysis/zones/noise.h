/* Which zones are hidden, and what the well-known ones mean. Hiding changes no zone's numbers. */
#pragma once

#include "core/model/trace.h"

struct noise {
    uint8_t *groups; /* by zone: its enum noise_group, which is NOISE_YOURS for what the query leaves out */
    bool *hidden;
};

/* The group of a name, built in or the team's, or NOISE_NONE. */
enum noise_group noise_group_of(const char *name);

/* What a zone stands for, to the team or in Omniverse Kit; or NULL. */
const char *zone_meaning(const char *name);
