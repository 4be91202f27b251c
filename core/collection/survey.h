/* Loads many captures, a few at a time, and keeps of each only its member. */
#pragma once

#include "core/collection/listing.h"
#include "core/diagnose/compare/member.h"

struct survey {
    const struct listing *listing;
    const struct query *query;
    struct key_names keys;
    bool raw_names;
    struct job *job;
    const struct zone_budgets *budgets;
};

/* Adds a member for each capture, in order, and an omission for each file that should be one and cannot be
 * read. Other files in a folder are passed over. False if the job was cancelled. */
bool survey_run(const struct survey *survey, struct members *members, struct omissions *omissions);
/* Reduces again, under the marker that most have, those that found another. */
void survey_share_marker(const struct survey *survey, struct members *members);
