/* Ranks in words. */
#pragma once

#include "core/analysis/ranks/job.h"
#include "core/diagnose/findings.h"

/* "2"; where the numbers were only counted off, "2 (process 71)" or "2 (a.sqlite)". */
struct short_name peer_name(const struct job *job, const struct peer *peer);
/* "1, 3 and 8 to 11", of numbers that rise. A long list ends in how many more there are. */
void ranks_add_list(struct buffer *text, const uint32_t *numbers, size_t count);
/* "backward takes 26 ms, not 12 ms". The place must have a cost. */
void lag_add_clause(struct buffer *text, const struct lag_place *place);
