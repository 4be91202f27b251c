/* What holds the lead thread up all the time: in an ordinary frame, or without frames in the whole scope. */
#pragma once

#include "core/analysis/run.h"
#include "core/diagnose/causes/cause.h"

/* A wait is examined if it takes one part in so many. */
enum { STEADY_WAIT_ONE_IN = 25, MOST_WAITS = 5 };

struct steady_wait {
    struct cause cause;
    struct place places[MOST_WAITS]; /* in which the thread waits for that */
    size_t place_count;
};

struct steady_waits {
    int64_t whole_ns;                /* of an ordinary frame, or of the scope */
    struct cause chief;              /* the largest part of that, of any kind */
    ARRAY(struct steady_wait) waits; /* largest first, each cause once; none for the GPU */
    int64_t collector_ns;            /* in Python's garbage collector */
    /* Without frames. Imports are in the whole, but in none of its parts. */
    int64_t imports_ns;
    struct hot_function imports;
    size_t serving_threads; /* if not 0, the whole is these threads' work, for which the lead thread waits */
};

RUN_RESULT(struct steady_waits, steady_waits, STEADY_WAITS)
