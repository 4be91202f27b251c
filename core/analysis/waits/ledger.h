/* Where some stretches of a thread's time went: to which innermost zone, and in it to running or to which
 * wait. */
#pragma once

#include "core/analysis/waits/nesting.h"
#include "core/analysis/waits/states.h"
#include "core/base/map.h"

/* A stretch of one track. */
struct piece_of_time {
    struct span span;
    uint32_t track;
};

NAMED_ARRAY(pieces, struct piece_of_time);

struct ledger_entry {
    uint32_t zone; /* NO_ID outside any */
    enum thread_state state;
    const char *call; /* the name of the call or range in which it waited; NULL while running or preempted */
    int64_t ns;
    size_t ranges; /* of a running entry: how many of the zone's ranges began */
    struct pieces pieces;
};

/* Set the first four members. */
struct ledger {
    const struct trace *trace;
    const struct states *states;
    const bool *hidden; /* optional, by zone: these are looked through */
    bool only_waits;
    ARRAY(struct ledger_entry) entries;
    struct breakdown breakdown; /* of all the entries */
    struct map places;
    struct nesting nesting;
    uint32_t last_track;
};

/* An empty one, which looks through the run's hidden zones. */
static inline struct ledger run_ledger(const struct run *run, bool only_waits) {
    return (struct ledger){
        .trace = run->trace, .states = run_states(run), .hidden = run_hidden(run), .only_waits = only_waits};
}

/* Amortised O(1) for each push/pop range and wait in the span, and for each range that is open at its start
 * and was not at the end of the last one. */
void ledger_add(struct ledger *ledger, uint32_t track, struct span span);
/* The entry for the same place as one of another ledger of the trace, or NULL. */
const struct ledger_entry *ledger_find(const struct ledger *ledger, const struct ledger_entry *like);
/* Puts the largest first. Nothing may be added afterwards. */
void ledger_sort(struct ledger *ledger);
void ledger_free(struct ledger *ledger);
int64_t pieces_length_ns(const struct pieces *pieces);
struct piece_of_time pieces_longest(const struct pieces *pieces);
/* Up to `most`, spread evenly over their total length, so that long ones are more often among them. The
 * caller frees them. */
struct pieces pieces_sample(const struct pieces *pieces, size_t most);
