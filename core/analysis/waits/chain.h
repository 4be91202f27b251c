/* What a wait waited for, hop by hop across threads, processes and the GPU. */
#pragma once

#include "core/analysis/waits/wakers.h"

struct run;

/* What another thread, or the GPU, did while it was waited for. */
struct hop {
    uint32_t track;          /* the one that did most of it */
    size_t thread_count;     /* more than 1 for a pool */
    uint32_t zone;           /* where it spent most of that time; NO_ID outside any, and on the GPU */
    enum thread_state state; /* running, or what it waited for in its turn */
    const char *call;        /* that wait's call; on the GPU, the kernel; else NULL */
    double share;            /* of the time for which it was waited for */
    size_t ranges;           /* how many of the zone's began in that time */
    struct range_ref range;  /* the best example, or NO_RANGE */
    struct pieces pieces;    /* when; of a sample of the waits */
};

enum { MOST_HOPS = 4 };

/* Zeroed: the capture does not tell. */
struct chain {
    struct hop hops[MOST_HOPS];
    size_t count;
    bool is_lock;       /* the first wait is for a lock */
    struct waker waker; /* that ends the first wait, if that is how its hop was found */
};

/* Chooses, from a sorted ledger of what another thread did, the entry to follow. Zeroed: the largest. */
struct chain_guide {
    struct ledger_entry *(*choose)(void *context, struct ledger *ledger);
    void *context;
};

/* For an entry of a ledger. One that is running is taken for a wait only where OS calls were not recorded,
 * and another thread's work begins and ends with it. */
struct chain chain_follow(const struct run *run, const struct ledger_entry *entry, struct chain_guide guide,
                          size_t most_hops);
/* Whether a thread that waits in this zone, which may be NO_ID, waits for an executor's workers. */
bool waits_for_pool(const struct run *run, uint32_t zone);
void chain_free(struct chain *chain);

static inline const struct hop *chain_end(const struct chain *chain) {
    return chain->count ? &chain->hops[chain->count - 1] : NULL;
}

/* The range, call or kernel that ended the wait in which a thread is at this time. NO_RANGE if it is in none,
 * or the capture does not tell. */
struct range_ref chain_what_ended(const struct run *run, uint32_t track, int64_t time_ns);
