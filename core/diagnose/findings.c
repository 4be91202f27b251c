#include "core/diagnose/findings.h"

#include <stdio.h>

#include "core/base/text.h"
#include "core/diagnose/causes/stragglers.h"
#include "core/diagnose/rules.h"

int64_t saving_of(const struct run *run, int64_t total_ns) {
    return mean_of(total_ns, (int64_t)MAX(run_frames_in_scope(run), 1));
}

static bool is_costly(const struct run *run, int64_t saving_ns) {
    const struct frame_stats *stats = run_frame_stats(run);
    const int64_t whole_ns =
        run_frames_in_scope(run) && stats->periods ? stats->period_ns : saving_of(run, run_scope_ns(run));
    return ratio(saving_ns, whole_ns) >= PROBLEM_SHARE;
}

void inquiry_report(const struct inquiry *inquiry, struct finding finding) {
    const struct rule *rule = inquiry->rule;
    const bool is_problem = finding.weighing == BY_RULE
                                ? rule->problem == IF_COSTLY && is_costly(inquiry->run, finding.saving_ns)
                                : finding.weighing == AS_PROBLEM;
    const bool is_notice = rule->subject >= ABOUT_CAPTURE;
    finding.about = rule->subject;
    if (!is_notice) finding.text = statement_of(finding.text);
    finding.code = rule->code;
    finding.severity = is_problem ? SEVERITY_PROBLEM : SEVERITY_NOTE;
    if (finding.tone == TONE_PLAIN) finding.tone = rule->tone;
    if (!is_notice && !is_problem && tone_alarms(finding.tone)) finding.tone = TONE_PLAIN;
    if (!finding.advice) finding.advice = rule->advice ? rule->advice : finding.fix;
    ARRAY_PUSH(*inquiry->findings, finding);
}

void evidence_add(struct evidence *evidence, struct link link, const char *what, const char *figure,
                  const char *second_figure) {
    struct clue clue = {.what = memory_string(what), .link = link};
    snprintf(clue.figures[0].text, sizeof clue.figures[0].text, "%s", figure ? figure : "");
    snprintf(clue.figures[1].text, sizeof clue.figures[1].text, "%s", second_figure ? second_figure : "");
    ARRAY_PUSH(*evidence, clue);
}

void evidence_heading(struct evidence *evidence, const char *heading, const char *title,
                      const char *second_title) {
    evidence_add(evidence, (struct link){0}, heading, title, second_title);
    ARRAY_LAST(*evidence).is_heading = true;
}

void inquiry_notice(const struct inquiry *inquiry, char *text, char *fix) {
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_CAPTURE}, .text = text, .fix = fix});
}

void findings_inquire(const struct inquiry *inquiry, enum rule_subject subject) {
    struct inquiry own = *inquiry;
    for (own.rule = RULES; own.rule->code; own.rule++)
        if (own.rule->subject == subject) own.rule->check(&own);
}

void findings_doubt_comparison(struct findings *notices, const struct comparison *comparison) {
    findings_inquire(&(struct inquiry){.comparison = comparison, .findings = notices}, ABOUT_COMPARISON);
}

/* Several ranks in one capture get what ranks in several do. */
static struct findings *inquire_of_run(const struct run *run, enum rule_subject subject,
                                       enum rule_subject of_ranks) {
    struct findings *findings = memory_zeroed(1, sizeof *findings);
    const struct inquiry inquiry = {.run = run, .usual_run = run, .job = run_job(run), .findings = findings};
    if (inquiry.job->peers.count && inquiry.job->matching != NOTHING_TO_MATCH)
        findings_inquire(&inquiry, of_ranks);
    findings_inquire(&inquiry, subject);
    return findings;
}

static uint64_t by_urgency(const void *item) {
    const struct finding *finding = item;
    /* Until the ranks are level, mending anything else on one of them gains nothing. */
    const int64_t head_start_ns = finding->about == ABOUT_RANKS ? LIMIT_TOTAL_NS : 0;
    return key_falling(finding->severity == SEVERITY_PROBLEM ? MAX(finding->saving_ns, 0) + head_start_ns
                       : finding->weighing == AS_ASIDE       ? -2
                                                             : -1);
}

void findings_sort(struct findings *findings) {
    sort_by_key(findings->items, findings->count, sizeof *findings->items, by_urgency);
    /* A calm line is no good news beside a problem. */
    for (size_t i = 1; i < findings->count && findings->items[0].severity == SEVERITY_PROBLEM; i++)
        if (findings->items[i].tone == TONE_GOOD) findings->items[i].tone = TONE_PLAIN;
}

static bool are_equal(const char *a, const char *b) {
    return a && b && !strcmp(a, b);
}

bool finding_is_explained(const struct finding *finding, const struct findings *on_ranks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct finding *other = &on_ranks->items[i];
        const bool is_same = finding->zone ? are_equal(finding->zone, other->zone)
                                           : are_equal(finding->thread, other->thread) &&
                                                 are_equal(finding->advice, other->advice);
        if (other->about == ABOUT_RANKS && other->severity == SEVERITY_PROBLEM &&
            (finding->waits_for_ranks || is_same))
            return true;
    }
    return false;
}

static void *make_findings(const struct run *run, struct task *task) {
    (void)task;
    struct findings *findings = inquire_of_run(run, ABOUT_PROGRAM, ABOUT_RANKS);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        if (finding->about != ABOUT_PROGRAM || !finding_is_explained(finding, findings, i)) continue;
        finding->severity = SEVERITY_NOTE;
        finding->weighing = AS_ASIDE;
        finding->tone = TONE_PLAIN;
    }
    findings_sort(findings);
    return findings;
}

static void *make_notices(const struct run *run, struct task *task) {
    (void)task;
    return inquire_of_run(run, ABOUT_CAPTURE, ABOUT_JOB);
}

static void release_findings(void *findings) {
    findings_free(findings);
}

const struct analysis findings_analysis = {.stage = "Looking for causes",
                                           .inputs = ~0U,
                                           .needs = NEEDS_ANY,
                                           .make = make_findings,
                                           .release = release_findings};
const struct analysis notices_analysis = {
    .inputs = ~0U, .needs = NEEDS_ANY, .make = make_notices, .release = release_findings};

void findings_free(struct findings *findings) {
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].text);
        free(findings->items[i].fix);
        for (size_t j = 0; j < findings->items[i].evidence.count; j++)
            free(findings->items[i].evidence.items[j].what);
        free(findings->items[i].evidence.items);
    }
    ARRAY_FREE(*findings);
}

char *statement_of(char *text) {
    if (text_cells(text) <= STATEMENT_CELLS) return text;
    struct buffer fitted = {0};
    text_add_fitted(&fitted, text, STATEMENT_CELLS);
    free(text);
    return fitted.text;
}

struct short_name short_name(const char *name) {
    enum { CELLS = 64 };
    return name_within(name, CELLS);
}

struct short_name name_within(const char *name, int cells) {
    struct buffer fitted = {0};
    struct short_name result;
    text_add_fitted(&fitted, name, cells);
    snprintf(result.text, sizeof result.text, "%s", buffer_text(&fitted));
    free(fitted.text);
    return result;
}
