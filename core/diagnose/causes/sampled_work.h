/* Where a program without a loop does its work, by its Python samples. Imports are start-up, and a thread
 * that only waits for the others does no work. */
#pragma once

#include "core/diagnose/causes/span_set.h"

struct sampled_work {
    struct span_set work;    /* without Python samples, all of the lead thread's time in scope */
    struct span_set imports; /* of the lead thread */
    size_t serving_threads;  /* if the lead thread waits for them: how many others the work is on */
};

/* The caller frees both sets. */
struct sampled_work sampled_work_find(const struct run *run);
