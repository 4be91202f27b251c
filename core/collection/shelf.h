/* The captures that are whole just now. Each is loaded once, however many studies look at it. */
#pragma once

#include "core/diagnose/study.h"

struct shelf {
    bool raw_names;
    double threshold_percent;
    struct key_names keys;
    struct job *job;
    /* Optional: told of each file before it is loaded. */
    void (*opening)(void *context, const char *file);
    void *context;
    /* Optional: gives a new study its query, in place of study_apply(). */
    bool (*fit)(void *fitter, struct study *study, struct error *error);
    void *fitter;
    ARRAY(struct shelved *) items;
};

/* The traces that one study looks at. Zeroed: none. */
struct loan {
    struct shelved **items;
    struct trace *traces;
    size_t count;
};

/* Replaces a study and its loan, which may be zeroed, by those of these files. If that fails they stay as
 * they were, and the error starts with the file's name. */
bool shelf_open(struct shelf *shelf, const char *const *files, size_t count, const struct query *query,
                struct study *study, struct loan *loan, struct error *error);
/* The same with one trace, which the shelf takes, under a name that is no file's. */
bool shelf_open_trace(struct shelf *shelf, struct trace *trace, const struct query *query,
                      struct study *study, struct loan *loan, struct error *error);
/* Frees the study, and whatever no other loan holds. */
void shelf_close(struct shelf *shelf, struct study *study, struct loan *loan);
