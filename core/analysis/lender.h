/* What a reader gives with a trace whose file stores results in place of events. The results hold for one
 * choice of loop and scope, so the reader also fixes that choice. The trace owns all of it. */
#pragma once

#include "core/analysis/run.h"

/* The query under which the results were made, and what it came to in that run. */
struct fixed_choices {
    struct query asked;
    struct marker marker;
    uint32_t pid;
    enum frame_model frame_model;
    enum phase phase;
    enum stack_source source;
};

struct lender {
    void *results[ANALYSIS_COUNT]; /* NULL for an analysis that is made as usual */
    struct fixed_choices choices;
    /* False, with the error set, if the query contradicts the choices. `run` is the trace's place in it. */
    bool (*accepts)(const struct trace *trace, const struct query *query, size_t run, struct error *error);
    /* These take the place of folding_make_view() and folding_free_view(). */
    struct trace *(*make_view)(const struct trace *trace, const struct pool *counters);
    void (*free_view)(struct trace *view);
};

/* NULL if the result would have to be made. */
static inline const void *lent_result(const struct run *run, enum analysis_id id) {
    return run->trace->lender ? run->trace->lender->results[id] : NULL;
}

/* NULL if the run is free to follow any query. */
static inline const struct fixed_choices *fixed_choices_of(const struct run *run) {
    return run->trace->lender ? &run->trace->lender->choices : NULL;
}

/* Gives the query the fixed choices of these runs, wherever it has made none. False if it contradicts one. */
bool lenders_impose_choices(struct query *query, const struct run *runs, size_t count, struct error *error);
