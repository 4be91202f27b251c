/* Everything the user has chosen about what to look at. A query owns its strings. */
#pragma once

#include "core/base/pool.h"
#include "core/knowledge/team.h"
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

/* A stretch of the run that narrows the scope. */
struct limit {
    enum { LIMIT_NONE, LIMIT_FRAMES, LIMIT_TIME } kind;
    size_t first_frame, last_frame; /* from 0, both included */
    struct span span;
};

/* By run. The last stands for any further runs; with none, nothing is limited. */
NAMED_ARRAY(limits, struct limit);

/* How frames are measured. Kit's model is NVIDIA's recipe; the loop's counts every moment from one step's
 * start to the next. */
enum frame_model { FRAME_MODEL_KIT, FRAME_MODEL_LOOP, FRAME_MODEL_COUNT, FRAME_MODEL_DEFAULT };
/* What a verdict judges. */
enum statistic { STATISTIC_MEAN, STATISTIC_P50, STATISTIC_P95, STATISTIC_P99, STATISTIC_COUNT };

struct query {
    char *marker; /* NULL: choose one */
    bool no_marker;
    char *between; /* the marks that bound the run, as "FROM..TO"; NULL: a benchmark's, if it has any */
    enum frame_model frame_model;
    double spike_factor;
    bool spikes_load; /* the factor was given, so slow frames are loading in any model */
    enum statistic statistic;
    uint32_t pid;        /* NO_ID: choose one where several have frames */
    struct pool threads; /* names, globs and tids; empty for all */
    enum phase phase;
    struct limits limits;
    bool shown[NOISE_GROUP_COUNT];
    struct pool hide, only;   /* patterns */
    struct pool dropped;      /* whole names, hidden by key */
    enum stack_source source; /* STACK_SOURCE_COUNT: the first that was recorded */
};

#define QUERY_DEFAULT                                                                                        \
    ((struct query){.frame_model = FRAME_MODEL_DEFAULT,                                                      \
                    .spike_factor = 5,                                                                       \
                    .pid = NO_ID,                                                                            \
                    .phase = PHASE_DEFAULT,                                                                  \
                    .source = STACK_SOURCE_COUNT})

/* What an analysis can depend on. */
enum query_part {
    QUERY_MARKER = 1 << 0,      /* and all else that decides which ranges are frames */
    QUERY_FRAME_MODEL = 1 << 1, /* how frames are measured, and which are loading */
    QUERY_PROCESS = 1 << 2,
    QUERY_THREADS = 1 << 3,
    QUERY_LIMITS = 1 << 4,
    QUERY_NOISE = 1 << 5,
    QUERY_SOURCE = 1 << 6,
    QUERY_PHASE = 1 << 7,
    QUERY_SCOPE = QUERY_LIMITS | QUERY_PHASE,
};

/* The parts that differ. */
unsigned query_changes(const struct query *from, const struct query *to);
bool limits_are_same(const struct limit *a, const struct limit *b);
struct limit query_limit(const struct query *query, size_t run);
void query_limit_all(struct query *query, struct limit limit);
/* Leaves the limits of the other runs as they are. */
void query_limit_one(struct query *query, size_t run, struct limit limit);
struct limits limits_copy(const struct limits *limits);
struct query query_copy(const struct query *query);
/* Whether the group "yours" has any rule. */
bool query_hides_own(const struct query *query);
void query_set_marker(struct query *query, const char *marker);
void query_set_between(struct query *query, const char *between);
void query_free(struct query *query);

const char *phase_name(enum phase phase);

const char *frame_model_name(enum frame_model frame_model);
const char *statistic_name(enum statistic statistic);
