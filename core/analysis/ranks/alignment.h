/* Matches one rank's collectives with another's. A collective ends on all ranks at once, so the right match
 * is the one under which the ends differ by one amount throughout, and that amount is the skew of their
 * clocks. */
#pragma once

#include "core/analysis/ranks/rank.h"

/* The rank that all others are matched with. */
struct yardstick {
    const struct rank *rank;
    int64_t *slack_ns; /* by collective: how far from its end another rank's may be */
};

struct alignment {
    uint32_t *places; /* by collective of the yardstick: the other rank's, or NO_ID; the caller frees them */
    size_t matched, tried; /* of the kind that takes longest, within the other rank's recording */
    double misfit;         /* how far apart their ends are on average, as a part of the slack */
    int64_t ahead_ns;      /* the other rank's times less the yardstick's */
};

struct yardstick yardstick_make(const struct rank *rank);
void yardstick_free(struct yardstick *yardstick);
/* `clock_ahead_ns` is what the recorded clocks make of `ahead_ns`. It is only a hint. */
struct alignment alignment_find(const struct yardstick *yardstick, const struct rank *other,
                                int64_t clock_ahead_ns);
