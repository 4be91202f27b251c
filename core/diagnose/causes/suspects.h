/* The functions that the samples hold responsible for some stretches of a thread's time. */
#pragma once

#include "core/diagnose/causes/occasions.h"

enum { MOST_SUSPECTS = 3 };

/* Zeroed: the samples do not tell. The strings belong to the trace. */
struct suspect {
    const char *functions[MOST_SUSPECTS]; /* each calls the next */
    size_t count;
    const char *file; /* of the last, if it has lines */
    uint32_t line;
    bool is_callers_place; /* they are instead of the line that called it, a library function */
    const char *library;   /* the time goes to this one, which has no symbols */
    bool is_own;           /* the functions are the program's, and special to the place */
    bool is_collector;     /* it goes to Python's garbage collector */
    double share;          /* of the time, or of the extra time */
};

/* What takes longer in these stretches than in the usual ones; if those are zeroed, what fills them. They
 * are all in one zone, which may be NO_ID. */
struct suspect suspect_at_work(const struct occasions *these, const struct occasions *usual, uint32_t zone);
/* Who makes the calls in which these stretches wait. */
struct suspect suspect_of_waits(const struct occasions *these, uint32_t zone);
/* The time that goes to Python's garbage collector on one of these occasions. */
int64_t collector_ns(const struct occasions *these);
