/* The captures whose events are in memory just now. Each is loaded once, however many studies look at it. */
#pragma once

#include "core/diagnose/study.h"

struct trace_cache {
    bool raw_names;
    double threshold_percent;
    struct key_names keys;
    struct task *task;
    /* Optional: told of each file before it is loaded. */
    void (*opening)(void *context, const char *file);
    void *context;
    /* Optional: gives a new study its query, in place of study_apply(). */
    bool (*fit)(void *fitter, struct study *study, struct error *error);
    void *fitter;
    ARRAY(struct cached_trace *) items;
};

/* The traces that one study looks at. Zeroed: none. */
struct held_traces {
    struct cached_trace **items;
    struct trace *traces;
    size_t count;
};

/* Replaces a study and its held traces, which may be zeroed, by those of these files. If that fails they stay
 * as they were, and the error starts with the file's name. */
bool trace_cache_open(struct trace_cache *trace_cache, const char *const *files, size_t count,
                      const struct query *query, struct study *study, struct held_traces *held_traces,
                      struct error *error);
/* The same with one trace, which the trace cache takes, under a name that is no file's. */
bool trace_cache_open_trace(struct trace_cache *trace_cache, struct trace *trace, const struct query *query,
                            struct study *study, struct held_traces *held_traces, struct error *error);
/* Frees the study, and the traces that no other study holds. */
void trace_cache_close(struct trace_cache *trace_cache, struct study *study, struct held_traces *held_traces);
