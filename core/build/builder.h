/* Collects ranges from any number of threads, in any order, and turns them into a trace's tracks,
 * lanes and processes. Each reading thread fills its own batch and hands it over from time to time. */
#pragma once

#include <pthread.h>

#include "core/base/error.h"
#include "core/base/task.h"
#include "core/build/records.h"
#include "core/build/track_key.h"
#include "core/model/trace.h"

/* A batch should be handed over at about this size (2 MB), while it is still in the cache. */
enum { BATCH_RECORDS = 87040, KIND_BITS = 64 - TRACK_KEY_BITS };
_Static_assert(LANE_KIND_COUNT <= 1 << KIND_BITS, "a group holds a track key and a kind");

/* Records of one track and one lane kind, in the order in which they were read. */
struct piece {
    uint64_t group; /* track key << KIND_BITS | lane kind */
    uint64_t order; /* of the batch that it came from */
    struct record *records;
    size_t count;
    bool sorted;
};

static inline enum lane_kind group_kind(uint64_t group) {
    return (enum lane_kind)(group % (1 << KIND_BITS));
}

struct known_track {
    uint64_t key;
    int64_t time_ns;
};

struct builder {
    pthread_mutex_t lock;
    ARRAY(struct piece) pieces;
    ARRAY(struct known_track) known_tracks;
    struct map known_track_ids;
};

struct row_stretch {
    uint64_t group;
    size_t from;
};

/* A zeroed batch is empty. */
struct batch {
    ARRAY(struct record) records;
    ARRAY(struct row_stretch) stretches;
    uint64_t group;
};

#define BUILDER_INIT ((struct builder){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Ends must not precede starts, and both lie within LIMIT_TIME_NS. Only marks have no length.
 * LANE_CROSSING is not for readers: add such ranges as LANE_NESTED. */
static inline void batch_add(struct batch *batch, uint64_t track_key, enum lane_kind kind,
                             struct record record) {
    const uint64_t group = track_key << KIND_BITS | kind;
    if (group != batch->group || !batch->records.count) {
        ARRAY_PUSH(batch->stretches, (struct row_stretch){group, batch->records.count});
        batch->group = group;
    }
    ARRAY_PUSH(batch->records, record);
}

void batch_free(struct batch *batch);

/* Empties the batch into the builder. Thread-safe. Ranges that tie keep the order of `order`. */
void builder_take(struct builder *builder, struct batch *batch, uint64_t order);
/* Says that a track recorded something at this time, so it exists even with no range. Not thread-safe. */
void builder_note_track(struct builder *builder, uint64_t track_key, int64_t time_ns);
/* Makes the track of every range taken so far a known one. Not thread-safe. */
void builder_note_pieces(struct builder *builder);
/* Fills the trace. `zone_ids`, if given, renumbers the names in lanes that name zones. Fails past
 * LIMIT_LANES or LIMIT_TOTAL_NS, or when cancelled. O(n) for sorted input. */
bool builder_finish(struct builder *builder, struct trace *trace, const uint32_t *zone_ids, struct task *task,
                    struct error *error);
/* After that, once: numbers the events, and finds the spans of the trace and the lanes of each track. */
void builder_measure(struct trace *trace);
/* After builder_finish(): the track with this key, or NO_ID. O(log tracks). */
uint32_t builder_track_of(const struct builder *builder, uint64_t track_key);
void builder_free(struct builder *builder);
