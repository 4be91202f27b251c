/* What the numbers support, in plain words. Findings are about the program; notices are about the capture.
 * The rules that make both are in rules.c. */
#pragma once

#include "core/analysis/run.h"
#include "core/base/units.h"
#include "core/diagnose/link.h"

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

/* How much is made of a finding. Problems come first, by saving; then notes and asides, in their rules'
 * order. */
enum weighing { BY_RULE, AS_PROBLEM, AS_NOTE, AS_ASIDE };

/* One line of evidence: a heading, which titles the figures below it; or a thing, its figures, and where it
 * leads. */
struct clue {
    bool is_heading;
    char *what;
    struct figure figures[2];
    struct link link;
};

NAMED_ARRAY(evidence, struct clue);

/* The titles and figures may be NULL. */
void evidence_heading(struct evidence *evidence, const char *heading, const char *title,
                      const char *second_title);
void evidence_add(struct evidence *evidence, struct link link, const char *what, const char *figure,
                  const char *second_figure);

/* It owns `text`, `fix` and `evidence`; the other strings are static, or belong to the trace. All but `code`
 * and `text` may be NULL. */
struct finding {
    const char *code; /* stable, for programs */
    enum rule_subject about;
    enum severity severity;
    enum weighing weighing;
    enum tone tone;
    struct link link;
    char *text;
    const char *advice; /* what to try, in a line */
    char *fix;          /* lines to type */
    int64_t
        saving_ns; /* the most that mending it could give a frame, or in all without frames; 0 if unknown */
    const char *zone, *thread, *function;
    bool waits_for_ranks; /* it may be only a symptom of another rank's fault */
    bool has_rank;
    uint32_t rank;
    struct evidence evidence;
};

NAMED_ARRAY(findings, struct finding); /* the most pressing first */

/* clang-format off */
RUN_RESULT(struct findings, findings, FINDINGS)
RUN_RESULT(struct findings, notices, NOTICES)
/* clang-format on */

struct comparison;
/* Reasons to doubt a comparison. */
void findings_doubt_comparison(struct findings *notices, const struct comparison *comparison);
struct inquiry;
/* Adds what the rules of one subject find. */
void findings_inquire(const struct inquiry *inquiry, enum rule_subject subject);
/* Whether a finding on one process says nothing beyond those on the ranks. */
bool finding_is_explained(const struct finding *finding, const struct findings *on_ranks, size_t count);
/* Puts the most pressing first. */
void findings_sort(struct findings *findings);
void findings_free(struct findings *findings);

/* A name cut to a length that leaves room for a sentence, and cleaned. */
struct short_name {
    char text[320];
};

struct short_name short_name(const char *name);
struct short_name name_within(const char *name, int cells);

enum { STATEMENT_CELLS = 240 };

/* Takes a sentence, and returns it cut to what a finding or a verdict may hold. */
char *statement_of(char *text);
