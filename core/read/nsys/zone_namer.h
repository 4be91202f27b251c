/* Turns the names in NVTX rows into zone ids, for many threads at once. They share one pool under a lock,
 * and each has a cache in front of it, so that the lock is taken about once for each name. */
#pragma once

#include <pthread.h>

#include "core/model/trace.h"
#include "core/read/nsys/string_table.h"

struct first_use {
    int64_t rowid;
    uint32_t zone, color;
};

struct zone_namer {
    pthread_mutex_t lock;
    struct trace *trace;
    const struct string_table *strings;
    bool raw_names;
    ARRAY(struct first_use) first_uses;
};

struct named_zone {
    uint32_t zone;
    bool is_gil, is_cut, is_unknown;
    bool is_new; /* to this thread, which should then call zone_namer_note_use() */
};

enum { NAME_CACHE_SLOTS = 4096 };

/* A zeroed cache is empty. */
struct name_cache {
    struct {
        int64_t id;
        bool filled;
        struct named_zone named;
    } by_id[NAME_CACHE_SLOTS];
    struct cached_name {
        const char *text;
        uint32_t hash, length;
        struct named_zone named;
    } by_text[NAME_CACHE_SLOTS];
};

struct named_zone zone_namer_by_text(struct zone_namer *namer, struct name_cache *cache, const char *text);
struct named_zone zone_namer_look_up(struct zone_namer *namer, struct name_cache *cache, int64_t id);

static inline struct named_zone zone_namer_by_id(struct zone_namer *namer, struct name_cache *cache,
                                                 int64_t id) {
    const size_t slot = (uint64_t)id % NAME_CACHE_SLOTS;
    return cache->by_id[slot].filled && cache->by_id[slot].id == id ? cache->by_id[slot].named
                                                                    : zone_namer_look_up(namer, cache, id);
}

void zone_namer_note_use(struct zone_namer *namer, uint32_t zone, int64_t rowid, uint32_t color);
/* Renumbers the trace's zones by their first row, so that ids do not depend on the threads' timing, and sets
 * their colours. Returns the new id of each old one, for the caller to free. */
uint32_t *zone_namer_finish(struct zone_namer *namer);
