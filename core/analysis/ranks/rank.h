/* One process's part in a distributed job, reduced to what setting it beside the others needs. It is small,
 * points into no trace, and owns all that it points to. Times are on its own capture's clock. */
#pragma once

#include "core/analysis/frames/frames.h"
#include "core/analysis/run.h"
#include "core/analysis/waits/states.h"

enum { NS_PER_US = 1000 };

/* A loop's figures, with what is needed to read them. */
struct loop_facts {
    char *marker; /* NULL if there is no loop */
    enum marker_source source;
    enum frame_model frame_model;
    bool has_single_frames;
    bool are_estimated; /* see run_frames_are_estimated() */
    struct frame_stats stats;
};

/* A call, range or kernel that should end on all ranks at once. */
struct collective {
    int64_t start_ns, end_ns;
    int64_t waited_ns; /* all the rank's time in communication, from its first step to this end */
    uint32_t kind;
    uint32_t step; /* in which it was called, or NO_ID */
};

/* All the communication of one name in the steps. */
struct collective_kind {
    char *name;
    int64_t count, total_ns, max_ns;
};

enum cost_kind { COST_ZONE, COST_KERNEL, COST_GPU };

/* What a zone, a kernel or all the GPU's computing took in each step, without the communication in it. */
struct step_cost {
    enum cost_kind kind;
    char *name;
    int64_t *us;
    int64_t mean_ns;
};

struct step {
    int64_t start_ns, length_ns;
    int64_t waited_ns; /* in communication */
    /* By how much the GPU fell further behind the host in it. 0 in every step of a loop that the GPU keeps up
     * with. */
    int64_t queued_ns;
    int64_t renumbered; /* from its place among the frames, counted from 1, to the program's own number */
};

struct rank {
    uint32_t pid, tid;                    /* of the thread that its steps are on */
    uint32_t claims[RANK_EVIDENCE_COUNT]; /* its number by each; NO_ID where that says nothing */
    struct loop_facts loop;
    char *thread;               /* NULL if it has none, and so no breakdown */
    struct breakdown breakdown; /* of the scope; -1 in the parts that the capture cannot show */
    size_t breakdown_frames;    /* to share that out over; 0 for a total */
    /* The frames in scope, after the warm-up. Without any, one step stands for the whole scope. */
    ARRAY(struct step) steps;
    bool has_steps;
    size_t first_frame;
    /* How long ranges and GPU work go on after the last step; without steps, how long unfinished ranges do
     * after all else. */
    int64_t after_loop_ns;
    int64_t exposed_ns; /* the part of their communication that no work of its own ran beside */
    ARRAY(struct collective) collectives; /* by end; of very many, the last of each step */
    ARRAY(struct collective_kind) kinds;
    ARRAY(struct step_cost) costs; /* the largest, and those that vary most */
    bool has_all_zones;            /* so that one that is not among those took no time */
};

/* By pid. A capture of one process has one, whether or not it is part of a job. */
NAMED_ARRAY(ranks, struct rank);

struct ranks ranks_copy(const struct ranks *ranks);
void ranks_free(struct ranks *ranks);
/* NULL if it is not among the rank's. */
const struct step_cost *rank_find_cost(const struct rank *rank, enum cost_kind kind, const char *name);
/* Sets the costs' means. */
void rank_average_costs(struct rank *rank);
/* The step in which a time lies, or NO_ID. `*cursor` starts at 0, and is left at the nearest step; times that
 * rise then cost O(1) each. */
uint32_t rank_step_at(const struct rank *rank, size_t *cursor, int64_t time_ns);
/* The sums over all its steps. */
struct step rank_total(const struct rank *rank);

static inline int64_t step_own_ns(struct step step) {
    return step.length_ns - step.waited_ns;
}

RUN_RESULT(struct ranks, ranks, RANKS)
