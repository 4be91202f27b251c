/* Why some frames took as long as they did, or longer than others: the place, what the thread did there, and
 * whom it waited for, as deep as the capture goes. The others may be of another run. */
#pragma once

#include "core/analysis/waits/chain.h"
#include "core/diagnose/causes/hot_functions.h"
#include "core/diagnose/causes/step_table.h"
#include "core/graph/changes.h"

enum { MOST_PLACES_KEPT = 16 };

struct cause {

    bool is_found; /* false if nothing took longer */
    struct place place;
    const char *calls[2];             /* in which it waits, the chief one first; or NULL */
    struct hot_function hot_function; /* at work there, or making those calls */
    /* Of a thread that is off the CPU while others of the capture keep the cores busy: how many they are with
     * it, and the cores. */
    size_t crowd, cores;
    struct chain chain;
    struct hot_function far_hot_function;  /* the same at the chain's end */
    struct place others[MOST_PLACES_KEPT]; /* of any subject, by extra time; the place may be among them */
    size_t other_count;
};

/* `usual` may be zeroed. */
struct cause cause_find(const struct span_set *these, const struct span_set *usual, struct subject subject);
/* What the last thread of its chain does; without a chain, its own thread. */
static inline const struct hot_function *cause_last_function(const struct cause *cause) {
    return cause->chain.count ? &cause->far_hot_function : &cause->hot_function;
}

void cause_free(struct cause *cause);

/* Whether it lies in an evaluation that the samples show between a few of the steps, and so is meant. */
bool cause_is_evaluation(const struct run *run, const struct cause *cause);
/* Whether two are the same thing, though it may have struck in different zones. */
bool causes_are_one(const struct cause *a, const struct cause *b);

/* Whether the time went elsewhere than to the zone's own work: to a wait, or to the garbage collector. */
bool cause_is_beyond_zone(const struct cause *cause);
/* Whether it ends in communication, on the CPU or on the GPU. */
bool cause_waits_for_ranks(const struct cause *cause);
/* Whether it is the marker, or a zone around many frames: its own time is outside the zones of a frame. */
bool zone_holds_frames(const struct run *run, uint32_t zone);

/* The name of the zone or the wait in it that has a remedy, the far end of its chain first; or NULL. */
const char *cause_remedied_name(const struct run *run, const struct cause *cause);

/* Whether its place, or one on its chain, is in the zone of this name. */
bool cause_has_zone(const struct run *run, const struct cause *cause, const char *name);
