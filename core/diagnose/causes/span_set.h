/* Some frames of a run, or some stretches within them, to be set against others of the same run or another.
 */
#pragma once

#include "core/analysis/waits/ledger.h"
#include "core/base/hash.h"

struct run;

/* Zeroed: none. */
struct span_set {
    const struct run *run;
    struct pieces pieces; /* owned */
    double count;         /* how many steps they make; dividing by it gives times for one */
};

NAMED_ARRAY(frame_list, size_t);

#define ANY_LENGTH ((struct span){0, INT64_MAX})

/* The runtime frames in scope with lengths in this range, of the commonest kind. The caller frees them. */
struct frame_list frames_of_lengths(const struct run *run, struct span lengths_ns);
/* The frame, on the thread that ran it. */
struct piece_of_time frame_piece(const struct run *run, size_t frame);
/* How many frames can be walked event by event, in a small part of the time that loading took. */
size_t frames_affordable(const struct run *run);
/* An even choice of these frames, which rise: as many as can be afforded. Without lanes, its kept steps
 * among them. */
struct span_set span_set_of_frames(const struct run *run, const size_t *frames, size_t count);
/* The same of the runtime frames in scope with lengths in this range. */
struct span_set span_set_of_lengths(const struct run *run, struct span lengths_ns);
/* The lead thread's time in this scope, as one step. A long scope is sampled in evenly spread slices. */
struct span_set span_set_of_scope(const struct run *run, const struct scope *scope);
void span_set_free(struct span_set *span_set);

/* Where their time went; on this track, or with NO_ID on their own. The caller frees it. */
struct ledger span_set_ledger(const struct span_set *span_set, uint32_t track);
