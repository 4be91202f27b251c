/* Everything the user has chosen about what to look at. A query owns its strings. */
#pragma once

#include "core/base/pool.h"
#include "core/model/stacks.h"

enum phase {
    PHASE_ALL,
    PHASE_STARTUP,
    PHASE_LOADING,
    PHASE_RUNTIME,
    PHASE_SHUTDOWN,
    PHASE_COUNT,
    PHASE_DEFAULT
};

enum noise_group {
    NOISE_IDLE,
    NOISE_FRAMEWORK,
    NOISE_SCHEDULER,
    NOISE_GIL,
    NOISE_YOURS,
    NOISE_GROUP_COUNT,
    NOISE_NONE
};

/* A stretch of the run that narrows the scope. */
struct limit {
    enum { LIMIT_NONE, LIMIT_FRAMES, LIMIT_TIME } kind;
    size_t first_frame, last_frame; /* from 0, both included */
    struct span span;
};

enum { MAX_RUNS = 2 };

struct query {
    char *marker; /* NULL: choose one */
    double spike_factor;
    uint32_t pid;        /* NO_ID: choose one where several have frames */
    struct pool threads; /* names, globs and tids; empty for all */
    enum phase phase;
    struct limit limits[MAX_RUNS];
    bool shown[NOISE_GROUP_COUNT];
    struct pool hide, only;   /* patterns */
    struct pool dropped;      /* whole names, hidden by key */
    enum stack_source source; /* STACK_SOURCE_COUNT: the first that was recorded */
};

#define QUERY_DEFAULT                                                                                        \
    ((struct query){.spike_factor = 5, .pid = NO_ID, .phase = PHASE_DEFAULT, .source = STACK_SOURCE_COUNT})

/* How much has to be worked out again. Each includes those after it. */
enum change { CHANGE_FRAMES, CHANGE_SCOPE, CHANGE_NOISE };

enum change query_change(const struct query *from, const struct query *to);
struct query query_copy(const struct query *query);
/* Whether the group "yours" has any rule. */
bool query_hides_own(const struct query *query);
void query_set_marker(struct query *query, const char *marker);
void query_free(struct query *query);

const char *phase_name(enum phase phase);
