/* Adds up events that have one thing in common: a name, a zone, a thread or a stack. */
#pragma once

#include "core/base/map.h"
#include "core/model/trace.h"

struct tally {
    uint32_t id;         /* what they have in common; may be NO_ID, as for events outside any zone */
    enum lane_kind kind; /* of events: the calls of two APIs stay apart even if they share a name */
    int64_t count, total_ns, longest_ns;
    struct range_ref longest; /* of events: the first of that length */
};

/* A zeroed list is empty. Once it is sorted, the owner frees `items`. */
struct tallies {
    struct tally *items;
    size_t count, capacity;
    struct map places;
};

/* Counts an event, or only a length of time, for `id`. O(1). */
void tallies_add_event(struct tallies *tallies, uint32_t id, const struct trace *trace,
                       struct range_ref event);
void tallies_add(struct tallies *tallies, uint32_t id, int64_t ns);
/* Puts the most time first, and returns the list. Nothing may be added afterwards. */
struct tallies tallies_sort(struct tallies *tallies);
