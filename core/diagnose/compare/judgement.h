/* The verdict on all of two runs or jobs, rank by rank, and whatever keeps it from being the whole truth. A
 * judgement is plain data. */
#pragma once

#include "core/analysis/ranks/job.h"
#include "core/diagnose/compare/pace.h"

/* The gravest first. */
enum doubt_kind {
    DOUBT_NONE,
    DOUBT_FLAWED, /* figures[0]: the enum flaw of a capture */
    DOUBT_RANK_DOUBLED,
    DOUBT_RANK_MISSING, /* figures: the number of ranks */
    DOUBT_RANK_APART,   /* its collectives match no other rank's */
    DOUBT_CUT_SHORT,    /* figures: the number of steps */
    DOUBT_OTHER_LOOP,   /* the two have different markers, or only one has any */
    DOUBT_OTHER_WORK,   /* they have no loop; figures: the calls of a large zone, or 0 if they share none */
    /* From here on, a run that is clearly slower in what was seen is still called slower. */
    DOUBT_WORK_AFTER_GREW, /* figures: the time of the work that follows the loop */
    DOUBT_LOOP_ENDS_EARLY, /* figures: the time of the loop, and of the work that follows it */
    DOUBT_FEW_STEPS,       /* figures: the number of steps */
    DOUBT_UNCOUNTED,       /* they have no loop, and nothing else whose count shows how much work they did */
    DOUBT_NOISE,           /* figures: the change and its standard error, in thousandths of a percent */
};

struct doubt {
    enum doubt_kind kind;
    size_t side;     /* the run that is at fault */
    uint32_t number; /* of the rank; NO_ID if the runs have one each */
    uint32_t pid;    /* where nothing but their order numbers the ranks; else NO_ID */
    int64_t figures[2];
};

struct judgement {
    size_t peers[SIDES];       /* the pair of ranks that fared worst */
    struct pace_change change; /* of that pair */
    struct doubt doubt;        /* the gravest */
};

/* The jobs need only their peers and those peers' numbers. O(steps of all ranks). */
struct judgement judgement_make(const struct job *before, const struct job *after,
                                const struct criteria *criteria);

/* What shows, without a baseline, that a capture or a job is not whole. */
struct doubt doubt_of_flaws(unsigned flaws);
struct doubt doubt_of_job(const struct job *job);

static inline struct doubt doubt_graver(struct doubt a, struct doubt b) {
    return b.kind != DOUBT_NONE && (a.kind == DOUBT_NONE || b.kind < a.kind) ? b : a;
}

/* Whether even `slower` would be a guess. */
static inline bool doubt_is_grave(const struct doubt *doubt) {
    return doubt->kind != DOUBT_NONE && doubt->kind < DOUBT_WORK_AFTER_GREW;
}

/* Whether it takes the place of this verdict under a gate. */
static inline bool doubt_overrules(const struct doubt *doubt, enum verdict verdict) {
    return verdict == VERDICT_SLOWER ? doubt_is_grave(doubt) : doubt->kind != DOUBT_NONE;
}

struct criteria criteria_of(const struct query *query, double threshold_percent);

struct named_loop {
    const char *marker;
    enum marker_source source;
    size_t steps;
};

/* Whether the steps of two runs can be set against each other. */
bool loops_are_one(struct named_loop before, struct named_loop after);
