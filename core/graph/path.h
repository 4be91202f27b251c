/* The critical path: back from the end of each stretch, through whatever let each node go last. */
#pragma once

#include "core/analysis/waits/ledger.h"
#include "core/graph/replay.h"

enum place_kind {
    PLACE_ZONE,
    PLACE_FUNCTION,
    PLACE_CALL,
    PLACE_KERNEL,
    PLACE_COPY,
    PLACE_WAIT,
    PLACE_KIND_COUNT
};

/* How the loop comes to depend on a place. */
enum place_tie {
    TIE_OWN,
    TIE_WAITS_FOR,
    TIE_LOCK,
    TIE_GIL,
    TIE_ALONGSIDE, /* the loop is still at work, and will wait for it later */
    PLACE_TIE_COUNT
};

/* What a stretch of the path is spent on. */
enum path_role {
    PATH_PROGRAM, /* its own work on the CPU, and any other wait */
    PATH_KERNELS,
    PATH_COPIES,
    PATH_PAUSES, /* between pieces of GPU work */
    PATH_CALLS,  /* CUDA calls, and the short times between them */
    PATH_INPUT,
    PATH_CAP,
    PATH_SETUP, /* in a run without steps: on the CPU, before or after the GPU's work */

    PATH_ROLE_COUNT
};

/* A zone, function, call, kernel or copy, in one state. Its strings belong to the trace. */
struct path_place {
    enum place_kind kind;
    enum place_tie tie;
    enum thread_state state;
    const char *name;   /* NULL for a zone's own work, for time off the CPU, and for the GPU's pauses */
    uint32_t zone;      /* in which it lies, on its own thread; or NO_ID */
    uint32_t loop_zone; /* the loop's zone that waits for it, runs alongside or launched it; or NO_ID */
    const char *loop_function; /* that runs alongside it, where no zone does; or NULL */
    uint32_t track;            /* the first on which it was met */
    size_t track_count;
    unsigned traits; /* of its nodes */

    int64_t ns;
    struct piece_of_time example; /* its track is NO_ID if there is none */
    uint32_t event;               /* of that example, or NO_ID */
    enum path_role role;          /* of that example */
};

/* The places add up to the whole, the largest first. */
struct path {
    ARRAY(struct path_place) places;
    int64_t whole_ns;
    int64_t role_ns[PATH_ROLE_COUNT];
    int64_t one_time_ns; /* of the places with NODE_ONE_TIME */
    bool is_by_step;
    size_t sampled_steps; /* how many steps stand for all; 0 if none are left out */
};

RUN_RESULT(struct path, path, PATH)

/* Of a replay as it was last run, whose result was `whole_ns`. The caller frees the places. */
struct path path_of_replay(const struct run *run, const struct replay *replay, int64_t whole_ns);
/* Puts the largest first, and joins the smallest of very many into one place, on no track. */
void path_sort(struct path *path);
#define SMALLER_PLACES "(smaller places)"
/* A place's own name, or its zone's; else what it is, such as "pauses between GPU work". */
const char *path_place_name(const struct run *run, const struct path_place *place);
/* "zone", "function", "call", "kernel", "copy" or "wait". */
extern const char *const PLACE_KINDS[PLACE_KIND_COUNT];

/* The stretches of threads and streams on which the end of this span of a thread depends, in order. It is
 * empty if the span has too many events. The caller frees them. */
struct pieces path_through(const struct run *run, uint32_t track, struct span span);
