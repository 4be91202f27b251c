/* Exports of seeded loops with known faults. Names, nesting and sizes come from the seed. */
#pragma once

#include "tests/support/program.h"

enum plant_when {
    NEVER_PLANTED,
    ALWAYS,
    IN_HITCHES, /* `number` steps, unevenly spaced */
    EVERY_NTH,  /* every `number` steps */
    AT_RANDOM,  /* one step in `number` */
    GROWING,    /* from nothing in the first step to the full size in the last */
    FROM_STEP,  /* from step `number` on, counted from 1 */
};

enum plant_what {
    SLOWER_CALL,
    MORE_CALLS,
    IN_FUNCTION,
    IN_LIBRARY,
    IN_COLLECTOR, /* in any zone */
    OUTSIDE_RANGES,
    FOR_LOCK,
    FOR_WORKER,
    FOR_FILE,
    IN_SLEEP,
    FOR_RANKS,
    FOR_GIL,
    FOR_CPU, /* in every zone, by its length */
};

struct plant {
    enum plant_when when;
    enum plant_what what;
    double size; /* the extra time, in usual steps */
    int number;
};

enum jitter { JITTER_NORMAL, JITTER_UNIFORM, JITTER_LOG_NORMAL, JITTER_CORRELATED, JITTER_KINDS };
enum { PLANTS = 2, PLANTED_ZONES = 5 };

struct planted_name {
    char text[320];
};

/* Only some of these occur, by what was planted. */
struct plant_truth {
    const char *zone;
    struct planted_name thread, far_zone, function;
    int count;        /* of the steps that it struck */
    double saving_ms; /* a step */
};

struct planted_loop {
    uint64_t seed; /* 0: steps of 10 ms, and names that say what they are */
    int take;      /* another recording of the same program has another number */
    int steps;
    enum jitter jitter_kind;
    double jitter; /* each zone's deviation, as a part of its length */
    struct plant plants[PLANTS];
    double cap;       /* a sleep fills each step up to so many usual ones */
    double delegated; /* each step waits so many usual ones for the first plant's worker, in another zone */
    int64_t startup_ns;
    bool has_decoys; /* a thread that only waits, and one that works by the clock */
    bool has_long_names;
    bool renames; /* the first plant's zone */

    /* What writing it found. */
    struct planted_name marker, zones[PLANTED_ZONES], groups[2], bulk_zone, idle_zone, timer_zone;
    struct plant_truth truths[PLANTS];
};

#define PLANTED_LIBRARY "libplanted.so"

/* Returns the export's path. The loop must not move while its truths are in use. */
const char *planted_write(struct planted_loop *loop);
struct program *planted_start(struct planted_loop *loop);
