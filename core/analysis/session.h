/* One or two traces under one query. Both runs get the same marker, scope and noise. */
#pragma once

#include "core/analysis/compare/compare.h"
#include "core/base/error.h"

struct session {
    struct run runs[MAX_RUNS];
    size_t run_count;
    struct query query;
    struct comparison comparison; /* with two runs */
    double threshold_percent;     /* a change beyond this can be a verdict */
    uint64_t generation;          /* rises with every query, so that caches can tell; 0 before the first */
};

/* The traces stay the caller's. */
void session_init(struct session *session, const struct trace *traces, size_t count);
/* Works out what the query changes, and keeps a copy of it. If the query does not fit the traces, or the job
 * is cancelled, the session stays as it was. The error starts with the file's name. */
bool session_apply(struct session *session, const struct query *query, struct job *job, struct error *error);
void session_free(struct session *session);
