/* The functions that the samples hold responsible for some stretches of a thread's time. */
#pragma once

#include "core/diagnose/causes/span_set.h"
#include "core/model/python_code.h"

enum { MOST_HOT_FUNCTIONS = 3, MOST_HOT_IMPORTS = 3 };

/* A Python function of a library. Zeroed: none. */
struct library_call {
    const char *function, *file;
    double share; /* of the time, or of the extra time, from all its callers */
};

struct hot_import {
    struct path_part module;
    int64_t ns; /* in one step, beyond the usual */
};

/* Zeroed: the samples do not tell. The strings belong to the trace. */
struct hot_function {
    const char *functions[MOST_HOT_FUNCTIONS]; /* each calls the next */
    size_t count;
    const char *file;              /* of the last, if it has lines */
    uint32_t line, last_line;      /* the lines that hold most of its time */
    bool is_callers_place;         /* they are instead of the line that called it, a library function */
    const char *library;           /* the time goes to this one, which has no symbols */
    bool is_own;                   /* the functions are the program's, and special to the place */
    bool is_zone;                  /* the zone has the last one's name, and the others add little */
    bool is_scan;                  /* the time goes to Python's `in` on a list or the like */
    bool is_collector;             /* it goes to Python's garbage collector */
    struct library_call call;      /* if those lines of the program's own function spend their time in one */
    struct library_call deep_call; /* where much of a library call's time goes, if that is another library */
    bool is_import;                /* it goes to imports, and the only function is "import" */
    struct hot_import imports[MOST_HOT_IMPORTS]; /* largest first */
    size_t import_count;
    double share; /* of the time, or of the extra time, that is in just those lines and that call */
};

/* What takes longer in these stretches than in the usual ones; if those are zeroed, what fills them. They
 * are all in one zone, which may be NO_ID. */
struct hot_function hot_function_at_work(const struct span_set *these, const struct span_set *usual,
                                         uint32_t zone);
/* Who makes the calls in which these stretches wait. */
struct hot_function hot_function_of_waits(const struct span_set *these, uint32_t zone);
/* The time that goes to Python's garbage collector in these stretches, divided by their `count`. */
int64_t collector_ns(const struct span_set *these);
