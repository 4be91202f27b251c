/* What both of Tracy's readers make of a zone's name, place and thread. */
#pragma once

#include "core/base/buffer.h"
#include "core/build/draft.h"

struct tracy_site {
    const char *name, *file;
    size_t file_length;
    int64_t line;     /* 0 if not recorded */
    const char *text; /* what the program attached to the zone, or "" */
};

/* Belongs to the draft's trace, whose ranges get their details from it. */
struct tracy_sites {
    struct pool keys;      /* by row: the line, then the name, the text and the file, each ending in a NUL */
    ARRAY(uint32_t) zones; /* by row */
    struct buffer key;
};

struct tracy_sites *tracy_sites_attach(struct trace *trace);
/* The row for the ranges of this site. */
uint32_t tracy_sites_add(struct tracy_sites *sites, const struct draft *draft, const struct tracy_site *site);
uint32_t tracy_zone_named(const struct draft *draft, const char *name);

/* The id itself where it fits a track key, and else one that `large_ids` remembers. */
uint32_t tracy_small_id(struct map *large_ids, uint64_t id);
/* Makes up a thread for the zones of a GPU queue, and returns its key. Takes `name`. */
uint64_t tracy_gpu_track(struct draft *draft, uint32_t pid, uint32_t queue, char *name);
