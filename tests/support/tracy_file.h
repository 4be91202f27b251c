/* Made-up .tracy files, in the layout of Tracy 0.14. */
#pragma once

#include "core/base/buffer.h"

enum planned_lock_action { ASKS, GETS, FREES, ASKS_TO_SHARE, SHARES, STOPS_SHARING };

struct planned_lock_event {
    int64_t time_ns;
    uint8_t thread; /* 0 is the main thread; up to 2 */
    enum planned_lock_action action;
};

/* The main thread has a zone "Update" in each frame, around zones "Work" of random lengths. */
struct tracy_plan {
    int64_t frames, zones_a_frame;
    int64_t wrappers; /* zones "Run", one inside the other, around all that */
    const struct planned_lock_event *lock_events;
    size_t lock_event_count;
    int64_t miscount; /* added to the number of zones that the file states */
    uint64_t padding; /* the length of a string of spaces */
    int64_t work_ns;  /* a result: the sum of the zones "Work" */
};

/* Where the minor version is in the contents. */
enum { TRACY_MINOR_AT = 6 };

struct tracy_packing {
    bool is_zstd;
    uint8_t streams;
};

/* The unpacked contents. The caller frees their text. */
struct buffer tracy_contents(struct tracy_plan *plan);
/* Writes any contents as Tracy packs them, and returns `path`. */
const char *tracy_pack(const char *path, const void *contents, size_t length, struct tracy_packing packing);
