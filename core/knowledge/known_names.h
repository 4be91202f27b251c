/* The built-in knowledge as it is written down. Other folders ask knowledge.h and team.h. */
#pragma once

#include "core/knowledge/knowledge.h"

/* Here a row's text may be several patterns, with | between them. A row without text ends the table. */
extern const struct known_name KNOWN_NAMES[];

struct noise_group_text {
    const char *name, *members;
};

extern const struct noise_group_text NOISE_GROUPS[NOISE_OF_TEAM];
extern const char *const FAMILY_NAMES[FAMILY_OF_TEAM];
