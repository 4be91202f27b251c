/* The gates of sample_loop.h: which are worth trying, and whether the turns that one gives can be believed.
 */
#pragma once

#include "core/build/call_tree.h"

enum { MOST_GATES = 64 };

/* The lines of a call, up to some line. */
struct gate {
    uint32_t call;
    size_t entries;
    ARRAY(uint32_t) crossings; /* the runs that enter it and leave it, in turn */
    bool is_loop;
    /* The rest is set only if it is a loop. */
    struct span span;    /* from the first entry to the last */
    int64_t covered_ns;  /* by its turns, without what interrupts them */
    int64_t quickest_ns; /* the median turn, where the loop is at its quickest */
    double evenness;     /* steady turns less the others */
};

/* Consecutive samples that are inside the same gates. */
struct gate_run {
    uint64_t inside; /* a bit for each gate */
    size_t first;
};

struct gates {
    const struct call_tree *tree;
    struct gate items[MOST_GATES]; /* a caller's come before its callees' */
    size_t count;
    ARRAY(struct gate_run) runs; /* the last is empty, and inside no gate */
};

/* The samples from an entry into a gate up to its exit. */
struct visit {
    size_t entry, exit;
    size_t run; /* of the entry */
};

NAMED_ARRAY(visits, struct visit);

/* Chooses the gates, and judges each. O(gates * samples). */
void gates_find(struct gates *gates, const struct call_tree *tree);
/* Replaces the list's contents. */
void gates_list_visits(const struct gates *gates, const struct gate *gate, struct visits *visits);
/* Whether it is entered so often that single turns cannot be told apart. */
bool gate_flickers(const struct gates *gates, const struct gate *gate);
void gates_free(struct gates *gates);
