/* What the numbers support. Findings are about the program; notices are about the capture. A rule makes a
 * finding as data, replay prices it, and core/diagnose/words puts it into words, last. The rules are listed
 * in rules.c. */
#pragma once

#include "core/analysis/run.h"
#include "core/base/units.h"
#include "core/diagnose/link.h"
#include "core/diagnose/words/names.h"
#include "core/graph/replay.h"

enum severity { SEVERITY_NOTE, SEVERITY_PROBLEM };

enum rule_subject {
    ABOUT_PROGRAM, /* this and the next two make findings, and the rest notices */
    ABOUT_RANKS,
    ABOUT_SERIES,
    ABOUT_CAPTURE,
    ABOUT_COMPARISON,
    ABOUT_JOB,
    ABOUT_FILES,
};

/* How much a rule makes of its finding. */
enum weighing {
    AS_NOTE,
    IF_COSTLY, /* a problem if it saves PROBLEM_SHARE */
    AS_PROBLEM,
    AS_RECURRING, /* a problem that leads, whatever it saves */
    AS_ASIDE,
};

/* Findings are listed in this order. */
enum precedence {
    STANDS_FIRST,   /* nothing else counts until it is mended */
    STANDS_LEADING, /* it gains LEADING_SHARE, or is a hitch that recurs */
    STANDS_AS_STARTUP,
    STANDS_AS_BOUND, /* the largest part of the path. Only one stands here, and only if no problem leads. */
    STANDS_AS_PROBLEM,
    STANDS_AS_NOTE,
    STANDS_ASIDE,
};

/* When a finding's change is tried. What happens in some steps is more telling than what happens in all, and
 * work that has to be done is priced only once the waste around it is gone. */
enum pricing_turn { NOT_PRICED, PRICED_FIRST, PRICED_AS_PATTERN, PRICED_BY_GAIN, PRICED_LAST };

struct pricing {
    enum pricing_turn turn;
    /* Where the graph holds only a sample of a cost: the size of that sample, and the whole cost. */
    int64_t size_ns, cost_ns;
    bool needs_saving; /* it is dropped if it saves less than TOLD_SHARE */
};

/* What the GPU's verdict says bounds it. */
enum gpu_bound {
    BOUND_UNKNOWN,
    BOUND_COMPUTE,
    BOUND_COMMUNICATION,
    BOUND_COPY,
    BOUND_GRAPHICS,
    BOUND_LAUNCH,
    BOUND_SYNC,
    BOUND_INPUT,
    BOUND_HOST,
    BOUND_COUNT
};

/* "compute", "launch" and so on; NULL for BOUND_UNKNOWN. */
extern const char *const BOUND_NAMES[BOUND_COUNT];

/* One line of evidence: a heading, which titles the figures below it; or a thing, its figures, and where it
 * leads. */
struct clue {
    bool is_heading;
    char *what;
    struct figure figures[2];
    struct link link;
};

NAMED_ARRAY(evidence, struct clue);

/* It owns its grounds, its change, its evidence and each string that is not const. The other strings are
 * static, or belong to the trace. All but `code` and `text` may be NULL. */
struct finding {
    const char *code; /* stable, for programs */
    enum rule_subject about;

    /* What was found. One that was read from a summary has no grounds and no change. */
    struct grounds *grounds;
    const char *zone, *thread, *function;
    enum thread_state state;
    enum gpu_bound bound; /* of the GPU's verdict alone */
    bool waits_for_ranks; /* it may be only a symptom of another rank's fault */
    bool has_rank;
    uint32_t rank;
    struct change change; /* that would mend it, in the run's graph */

    /* How much it matters. */
    struct pricing pricing;
    int64_t
        saving_ns; /* the most that mending it could give a step, or the scope without steps; 0 if unknown */
    enum weighing weighing;
    enum severity severity;
    enum precedence precedence;
    enum tone tone;

    /* Its words. */
    char *text;         /* all of it in one sentence */
    char *headline;     /* NULL for a notice */
    char *figures;      /* the part of the text that the headline does not say; it may be empty */
    size_t figures_at;  /* where that starts, while the text is written */
    char *clause;       /* the same as a part of another sentence, for a finding on the ranks */
    const char *advice; /* what to try, in a line */
    char *fix;          /* lines to type */
    struct link link;
    struct evidence evidence;
};

NAMED_ARRAY(findings, struct finding); /* the most pressing first */

/* clang-format off */
RUN_RESULT(struct findings, findings, FINDINGS)
RUN_RESULT(struct findings, notices, NOTICES)
/* clang-format on */

/* The finding that says what bounds the GPU, or NULL. */
const struct finding *run_gpu_verdict(const struct run *run);

struct comparison;
/* Reasons to doubt a comparison. */
void findings_doubt_comparison(struct findings *notices, const struct comparison *comparison);
struct inquiry;
/* Adds what the rules of one subject find, priced and in words. */
void findings_inquire(const struct inquiry *inquiry, enum rule_subject subject);
/* Whether a finding on one process says nothing beyond the first so many on the ranks. */
bool finding_is_explained(const struct finding *finding, const struct findings *on_ranks, size_t count);
/* Whether it is a note that tells a reader nothing beyond the findings before it, the loop's figures and the
 * top of a table of zones. */
bool finding_adds_nothing(const struct findings *findings, size_t index);
/* Frees what points into a run's analyses, so that the finding can outlast them. */
void finding_drop_grounds(struct finding *finding);
void finding_free(struct finding *finding);
void findings_free(struct findings *findings);
