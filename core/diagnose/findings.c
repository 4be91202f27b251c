#include "core/diagnose/findings.h"

#include "core/diagnose/causes/stragglers.h"
#include "core/diagnose/rules.h"

const char *const BOUND_NAMES[BOUND_COUNT] = {
    [BOUND_COMPUTE] = "compute", [BOUND_COMMUNICATION] = "communication",
    [BOUND_COPY] = "copy",       [BOUND_GRAPHICS] = "graphics",
    [BOUND_LAUNCH] = "launch",   [BOUND_SYNC] = "sync",
    [BOUND_INPUT] = "input",     [BOUND_HOST] = "host"};

static const struct rule *rule_of(const char *code) {
    const struct rule *rule = RULES;
    while (strcmp(rule->code, code) != 0) rule++;
    return rule;
}

static void add_finding(const struct inquiry *inquiry, struct finding finding) {
    const struct rule *rule = finding.code ? rule_of(finding.code) : inquiry->rule;
    finding.code = rule->code;
    finding.about = rule->subject;
    if (finding.tone == TONE_PLAIN) finding.tone = rule->tone;
    ARRAY_PUSH(*inquiry->findings, finding);
}

struct finding *inquiry_find(const struct inquiry *inquiry, struct finding finding, struct grounds grounds) {
    finding.grounds = memory_copy(&grounds, 1, sizeof grounds);
    if (grounds.found.is_found) finding.grounds->cause = &finding.grounds->found;
    finding.precedence = STANDS_AS_NOTE;
    const struct cause *cause = finding.grounds->cause;
    if (cause && cause->is_found) {
        const struct run *run = grounds.kept_run ? grounds.kept_run : inquiry->run;
        const struct hop *end = chain_end(&cause->chain);
        const struct hot_function *function = cause_last_function(cause);
        const uint32_t zone = end ? end->zone : function->is_collector ? NO_ID : cause->place.zone;
        finding.zone = zone == NO_ID ? NULL : run_zone_name(run, zone);
        finding.thread = run->trace->tracks.items[end ? end->track : cause->place.example.track].name;
        finding.function = function->count ? function->functions[function->count - 1] : NULL;
        finding.state = cause->place.state;
        finding.waits_for_ranks |= cause_waits_for_ranks(cause);
    }
    add_finding(inquiry, finding);
    return &ARRAY_LAST(*inquiry->findings);
}

struct finding *inquiry_notice(const struct inquiry *inquiry, const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    add_finding(inquiry, (struct finding){
                             .link = {.kind = inquiry->rule->subject < ABOUT_JOB ? LINK_CAPTURE : LINK_NONE},
                             .text = text.text,
                             .advice = inquiry->rule->advice});
    return &ARRAY_LAST(*inquiry->findings);
}

void inquiry_add_fix(const struct inquiry *inquiry, char *fix) {
    struct finding *notice = &ARRAY_LAST(*inquiry->findings);
    notice->fix = fix;
    if (!notice->advice) notice->advice = fix;
}

/* Those that follow the ranking say what is left to say, once the others have their savings. */
static void check_rules(struct inquiry inquiry, enum rule_subject subject, bool follows_ranking) {
    for (inquiry.rule = RULES; inquiry.rule->code; inquiry.rule++)
        if (inquiry.rule->subject == subject && inquiry.rule->check &&
            inquiry.rule->follows_ranking == follows_ranking)
            inquiry.rule->check(&inquiry);
}

static void weigh_from(struct findings *findings, size_t first, int64_t basis_ns) {
    for (size_t i = first; i < findings->count; i++) ranking_weigh(&findings->items[i], basis_ns);
}

void findings_inquire(const struct inquiry *inquiry, enum rule_subject subject) {
    struct findings *findings = inquiry->findings;
    const size_t first = findings->count;
    check_rules(*inquiry, subject, false);
    if (subject >= ABOUT_CAPTURE) return;
    if (subject == ABOUT_PROGRAM) ranking_price(inquiry->run, findings);
    const int64_t basis_ns = subject == ABOUT_PROGRAM ? ranking_basis_ns(inquiry->run)
                             : inquiry->job           ? inquiry->job->step_ns
                                                      : 0;
    weigh_from(findings, first, basis_ns);
    const size_t ranked = findings->count;
    check_rules(*inquiry, subject, true);
    weigh_from(findings, ranked, basis_ns);
    for (size_t i = first; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        const struct rule *rule = rule_of(finding->code);
        struct buffer text = {0};
        rule->tell(&text, inquiry, finding);
        finding_finish_words(finding, text.text);
        if (rule->advice) finding->advice = rule->advice;
        const char *remedy = subject == ABOUT_PROGRAM ? remedy_for(inquiry->run, finding) : NULL;
        if (remedy) finding->advice = remedy;
    }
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

static bool are_equal(const char *a, const char *b) {
    return a && b && !strcmp(a, b);
}

bool finding_is_explained(const struct finding *finding, const struct findings *on_ranks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct finding *other = &on_ranks->items[i];
        const bool is_same =
            finding->zone ? are_equal(finding->zone, other->zone)
                          : are_equal(finding->thread, other->thread) && finding->state == other->state;
        if (other->about == ABOUT_RANKS && other->severity == SEVERITY_PROBLEM &&
            (finding->waits_for_ranks || is_same))
            return true;
    }
    return false;
}

bool finding_adds_nothing(const struct findings *findings, size_t index) {
    const struct finding *note = &findings->items[index];
    if (!index || note->precedence < STANDS_AS_NOTE || note->saving_ns || note->advice ||
        note->evidence.count)
        return false;
    bool is_bound_by_kernels = false;
    for (size_t i = 0; i < index; i++) is_bound_by_kernels |= findings->items[i].bound == BOUND_COMPUTE;
    return note->link.kind == LINK_FRAME || note->link.kind == LINK_ZONE ||
           (note->link.kind == LINK_KERNEL && is_bound_by_kernels);
}

static void *make_findings(const struct run *run, struct task *task) {
    (void)task;
    struct findings *findings = inquire_of_run(run, ABOUT_PROGRAM, ABOUT_RANKS);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        if (finding->about != ABOUT_PROGRAM || !finding_is_explained(finding, findings, i)) continue;
        finding->weighing = AS_ASIDE;
        ranking_weigh(finding, 0);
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

const struct finding *run_gpu_verdict(const struct run *run) {
    for (size_t i = 0; i < run_findings(run)->count; i++)
        if (run_findings(run)->items[i].bound) return &run_findings(run)->items[i];
    return NULL;
}

void finding_drop_grounds(struct finding *finding) {
    if (finding->grounds) cause_free(&finding->grounds->found);
    free(finding->grounds);
    finding->grounds = NULL;
    change_free(&finding->change);
}

void finding_free(struct finding *finding) {
    finding_drop_grounds(finding);
    free(finding->text);
    free(finding->headline);
    free(finding->figures);
    free(finding->clause);
    free(finding->fix);
    for (size_t i = 0; i < finding->evidence.count; i++) free(finding->evidence.items[i].what);
    free(finding->evidence.items);
}

void findings_free(struct findings *findings) {
    for (size_t i = 0; i < findings->count; i++) finding_free(&findings->items[i]);
    ARRAY_FREE(*findings);
}
