/* The zones that were inferred from Python samples. Their ranges are push/pop ranges like any other, but
 * their times are only as exact as the sampling, and a count is of runs of samples and not of calls. */
#pragma once

#include "core/base/pool.h"

/* A step is named by this and its function. */
#define INFERRED_LOOP_PREFIX "loop in "

struct inferred_zone {
    bool is_step; /* one turn of a loop; else a part of one */
    /* The line that a part stands for or is called from, or the first line of a loop. */
    char *file;
    uint32_t line;
    size_t estimated; /* of a loop's steps, those whose start or end was not seen, but put evenly between two
                         that were */
};

/* Zones are known here by name, which folding leaves alone while it renumbers them. Zeroed, there are none.
 */
struct inferred {
    struct pool names;
    ARRAY(struct inferred_zone) zones; /* by name */
    size_t range_count;
    char *too_quick; /* a function whose lines fill a thread and repeat faster than the samples; or NULL */
};

/* NULL for a zone that the program recorded. */
const struct inferred_zone *inferred_find(const struct inferred *inferred, const char *name);
/* Copies the name, and takes the zone's file. A name that is known already keeps what it has. */
void inferred_add(struct inferred *inferred, const char *name, struct inferred_zone zone);
void inferred_free(struct inferred *inferred);
