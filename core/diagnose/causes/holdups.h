/* What holds the lead thread up all the time: in an ordinary frame, or without frames in the whole scope. */
#pragma once

#include "core/analysis/run.h"
#include "core/diagnose/causes/culprit.h"

/* A wait is examined if it takes one part in so many. */
enum { HOLDUP_ONE_IN = 25 };

struct holdups {
    int64_t whole_ns;              /* of an ordinary frame, or of the scope */
    struct culprit chief;          /* the largest part of that, of any kind */
    ARRAY(struct culprit) waits;   /* largest first, each cause once; none for the GPU */
    int64_t collector_ns;          /* in Python's garbage collector */
    const struct culprit *limiter; /* the one of those that fills each frame up to a set length, or NULL */
};

RUN_RESULT(struct holdups, holdups, HOLDUPS)
