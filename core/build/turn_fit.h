/* Counts the turns of a loop from sightings of a line that the samples hit in only some of them.
 *
 * The time between two sightings is a whole number of turns. The length of a turn is a hidden state that
 * drifts as the run goes on; the forward algorithm gives the odds of each length, against those of sightings
 * that come at random. */
#pragma once

#include "core/base/memory.h"

/* The time from one sighting to the next, in sampling intervals. */
struct gap {
    double length;
    double period; /* of a turn, about then */
    size_t turns;  /* 0 if both sightings are of one turn */
};

NAMED_ARRAY(gaps, struct gap);

/* Sets each gap's period and turns, and returns the natural logarithm of the odds against chance. Returns 0
 * if some other period fits nearly as well. O(gaps). */
double turns_fit(struct gap *gaps, size_t count);
/* Shares a known number of turns out over the gaps, by their lengths and periods. Only the ratios of the
 * periods matter. O(gaps). */
void turns_share(struct gap *gaps, size_t count, size_t turns);
