#include "core/collection/group.h"

#include "core/diagnose/causes/stragglers.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/words/rank_words.h"

static bool study_members(struct member_study *member_study, const struct reduced_run *a,
                          const struct reduced_run *b, struct error *error) {
    return trace_cache_open(member_study->trace_cache, (const char *const[]){a->file, b->file},
                            a == b ? 1 : SIDES, member_study->query, &member_study->study,
                            &member_study->held_traces, error);
}

void group_make_job(struct group *group, struct task *task) {
    for (size_t i = 0; i < group->members.count; i++)
        reduced_run_add_peers(&group->members.items[i], i, &group->job);
    task_stage(task, "Matching the ranks", 0, 1);
    job_diagnose(&group->job, task);
}

/* A finding's strings and links point into a trace that will be freed. So the strings are copied, and a link
 * leads to the rank instead. */
static void detach(struct group *group, struct finding *finding) {
    const struct link to_lead =
        finding->link.kind == LINK_RANK
            ? finding->link
            : (struct link){.kind = LINK_RANK, .id = (uint32_t)group->job.lead, .index = SIZE_MAX};
    finding_drop_grounds(finding);
    finding->code = pool_keep(&group->strings, finding->code);
    finding->zone = pool_keep(&group->strings, finding->zone);
    finding->thread = pool_keep(&group->strings, finding->thread);
    finding->function = pool_keep(&group->strings, finding->function);
    if (finding->advice != finding->fix) finding->advice = pool_keep(&group->strings, finding->advice);
    if (finding->link.kind != LINK_RANKS) finding->link = to_lead;
    for (size_t i = 0; i < finding->evidence.count; i++) {
        struct link *link = &finding->evidence.items[i].link;
        if (link->kind != LINK_RANK && link->kind != LINK_NONE) *link = to_lead;
    }
}

static void add_copy(struct group *group, struct findings *list, struct finding copy) {
    const struct job *job = &group->job;
    const struct peer *lead = &job->peers.items[job->lead];
    const bool advice_is_fix = copy.advice == copy.fix;
    copy.has_rank = job->balance != BALANCED || list == &group->notices;
    copy.text = copy.has_rank ? string_printf("On rank %s: %s", peer_name(job, lead).text, copy.text)
                              : memory_string(copy.text);
    if (list == &group->findings) copy.text = statement_of(copy.text);
    if (copy.headline) {
        copy.headline = memory_string(copy.headline);
        copy.figures = copy.has_rank ? string_printf("On rank %s%s%s", peer_name(job, lead).text,
                                                     *copy.figures ? ": " : "", copy.figures)
                                     : memory_string(copy.figures);
    }
    copy.fix = copy.fix ? memory_string(copy.fix) : NULL;
    if (advice_is_fix) copy.advice = copy.fix;
    copy.evidence = (struct evidence){0};
    copy.change = (struct change){0};
    copy.grounds = NULL;
    copy.clause = NULL;
    copy.link = (struct link){0};
    copy.rank = lead->number;
    detach(group, &copy);
    ARRAY_PUSH(*list, copy);
}

/* What is wrong on the rank that the others wait for, or on any of them if they are level, is wrong with the
 * job. */
static void add_lead_findings(struct group *group, const struct run *run) {
    const size_t on_ranks = group->findings.count;
    const struct findings *own = run_findings(run);
    bool has_problem = false;
    for (size_t i = 0; i < on_ranks; i++)
        has_problem |= group->findings.items[i].severity == SEVERITY_PROBLEM;
    for (size_t i = 0; i < own->count; i++) {
        const struct finding *finding = &own->items[i];
        if (finding->about != ABOUT_PROGRAM || finding_is_explained(finding, &group->findings, on_ranks) ||
            (finding->waits_for_ranks && job_is_judged(&group->job)))
            continue;
        if (finding->severity == SEVERITY_PROBLEM ||
            (!has_problem && finding->precedence != STANDS_ASIDE && group->findings.count == on_ranks))
            add_copy(group, &group->findings, *finding);
    }
    for (size_t i = 0; i < run_notices(run)->count; i++)
        if (run_notices(run)->items[i].about == ABOUT_CAPTURE && tone_alarms(run_notices(run)->items[i].tone))
            add_copy(group, &group->notices, run_notices(run)->items[i]);
}

bool group_diagnose_job(struct group *group, struct member_study *member_study, struct error *error) {
    const struct job *job = &group->job;
    const struct reduced_run *lead = group_member_of(group, job->lead);
    if (!study_members(member_study, job->stragglers.count ? group_member_of(group, job->usual) : lead, lead,
                       error))
        return false;
    struct inquiry inquiry = {.run = &member_study->study.runs[member_study->study.run_count - 1],
                              .usual_run = member_study->study.runs,
                              .job = job,
                              .omissions = &group->omissions,
                              .findings = &group->findings};
    findings_inquire(&inquiry, ABOUT_RANKS);
    for (size_t i = 0; i < group->findings.count; i++) detach(group, &group->findings.items[i]);
    inquiry.findings = &group->notices;
    findings_inquire(&inquiry, ABOUT_FILES);
    findings_inquire(&inquiry, ABOUT_JOB);
    add_lead_findings(group, inquiry.run);
    findings_sort(&group->findings);
    return !member_study->trace_cache->task->cancelled;
}

static const struct comparison *compare(void *context, const char *before, const char *after,
                                        struct error *error) {
    struct member_study *member_study = context;
    return !member_study->trace_cache->task->cancelled &&
                   trace_cache_open(member_study->trace_cache, (const char *const[]){before, after}, SIDES,
                                    member_study->query, &member_study->study, &member_study->held_traces,
                                    error)
               ? study_comparison(&member_study->study)
               : NULL;
}

bool group_diagnose_series(struct group *group, struct member_study *member_study, struct error *error) {
    const struct reduced_run *last = &ARRAY_LAST(group->members);
    group->trend = trend_make(&group->members, &group->fellows,
                              criteria_of(member_study->query, member_study->trace_cache->threshold_percent),
                              compare, member_study);
    group->trend.is_unordered = group->is_unordered;
    if (member_study->trace_cache->task->cancelled ||
        (!member_study->study.run_count && !study_members(member_study, last, last, error)))
        return false;
    struct inquiry inquiry = {.run = &member_study->study.runs[member_study->study.run_count - 1],
                              .trend = &group->trend,
                              .omissions = &group->omissions,
                              .findings = &group->findings};
    findings_inquire(&inquiry, ABOUT_SERIES);
    findings_sort(&group->findings);
    inquiry.findings = &group->notices;
    findings_inquire(&inquiry, ABOUT_FILES);
    return true;
}

void group_free(struct group *group) {
    findings_free(&group->findings);
    findings_free(&group->notices);
    job_free(&group->job);
    trend_free(&group->trend);
    for (size_t i = 0; i < group->members.count; i++) reduced_run_free(&group->members.items[i]);
    for (size_t i = 0; i < group->omissions.count; i++) {
        free(group->omissions.items[i].file);
        free(group->omissions.items[i].detail);
    }
    for (size_t i = 0; i < group->fellows.count; i++) reduced_run_free(&group->fellows.items[i]);
    free(group->members.items);
    free(group->fellows.items);
    free(group->omissions.items);
    pool_free(&group->strings);
    free(group->name);
    *group = (struct group){0};
}
