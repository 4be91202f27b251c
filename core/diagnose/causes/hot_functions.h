/* The functions that the samples hold responsible for some stretches of a thread's time. */
#pragma once

#include "core/diagnose/causes/span_set.h"

enum { MOST_HOT_FUNCTIONS = 3 };

/* Zeroed: the samples do not tell. The strings belong to the trace. */
struct hot_function {
    const char *functions[MOST_HOT_FUNCTIONS]; /* each calls the next */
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
struct hot_function hot_function_at_work(const struct span_set *these, const struct span_set *usual,
                                         uint32_t zone);
/* Who makes the calls in which these stretches wait. */
struct hot_function hot_function_of_waits(const struct span_set *these, uint32_t zone);
/* The time that goes to Python's garbage collector on one of these occasions. */
int64_t collector_ns(const struct span_set *these);
