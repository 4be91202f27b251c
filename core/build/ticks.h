/* Turns from a thread's calls of the OS, whose times are exact. A loop may write a line in each turn, or open
 * twenty files. The sightings of its own lines then fall beside each write, or after each twentieth open.
 * With no sightings, those lines still show as a longer pause before each twentieth open. */
#pragma once

#include "core/build/builder.h"

NAMED_ARRAY(times, int64_t);

struct tick_lists {
    ARRAY(struct times) starts; /* for each kind of call */
    struct times ends;          /* of all kinds */
    struct map kinds;           /* by symbol */
    int64_t exit_ns;            /* when the last of the calls that Python makes at its exit began */
};

/* Adds a thread's piece of the builder, if it has calls that do I/O or sleep.  */
void ticks_add(struct tick_lists *lists, const struct piece *piece, const struct pool *symbols);
void ticks_sort(const struct tick_lists *lists);
void ticks_free(struct tick_lists *lists);

struct tick_question {
    struct span span; /* of the loop */
    const struct span *sightings;
    size_t sighting_count;
    int64_t interval_ns;
    bool is_flat; /* the script shows no loop inside this one */
    size_t turns; /* if it is known; else 0 */
};

/* When each turn but the first begins; nothing if no kind of call keeps step with the loop. The caller frees
 * the times. O(calls). */
struct times ticks_find_turns(const struct tick_lists *lists, const struct tick_question *question);
