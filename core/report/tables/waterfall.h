/* From the first run's time to the second's, by the places of their critical paths. */
#pragma once

#include "core/diagnose/compare/compare.h"
#include "core/report/tables/row.h"

struct waterfall_step {
    const char *name;
    enum place_kind kind;
    const char *zone; /* that it lies in, or NULL */

    int64_t ns[SIDES];
    int64_t reached_ns; /* the first run's time, with this change and those before it */
};

/* Each side's times add up to its end. There are no steps if either run has no path. */
struct waterfall {
    ARRAY(struct waterfall_step) steps; /* the largest change first; the last holds all that is left */
    int64_t ends_ns[SIDES], highest_ns;
    struct pool names;
};

/* Rows without --top. */
enum { USUAL_WATERFALL_STEPS = 8 };

struct waterfall waterfall_make(const struct comparison *comparison, size_t most_steps);
void waterfall_free(struct waterfall *waterfall);
struct row waterfall_row(const struct waterfall *waterfall, const struct waterfall_step *step);
