#include "core/collection/group.h"

#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/causes/stragglers.h"
#include "core/diagnose/rank_words.h"
#include "core/diagnose/rules.h"

static bool put_on_bench(struct bench *bench, const struct member *a, const struct member *b,
                         struct error *error) {
    return shelf_open(bench->shelf, (const char *const[]){a->file, b->file}, a == b ? 1 : SIDES, bench->query,
                      &bench->study, &bench->loan, error);
}

void group_make_world(struct group *group, struct job *job) {
    for (size_t i = 0; i < group->members.count; i++)
        member_add_peers(&group->members.items[i], i, &group->world);
    job_stage(job, "Matching the ranks", 0, 1);
    world_diagnose(&group->world, job);
}

static const char *keep(struct group *group, const char *text) {
    return text ? pool_text(&group->strings, pool_add_text(&group->strings, text)) : NULL;
}

/* Its strings and links are a trace's, which will not stay. A link into one leads to its rank instead. */
static void detach(struct group *group, struct finding *finding) {
    const struct link to_lead =
        finding->link.kind == LINK_RANK
            ? finding->link
            : (struct link){.kind = LINK_RANK, .id = (uint32_t)group->world.lead, .index = SIZE_MAX};
    finding->code = keep(group, finding->code);
    finding->zone = keep(group, finding->zone);
    finding->thread = keep(group, finding->thread);
    finding->function = keep(group, finding->function);
    if (finding->advice != finding->fix) finding->advice = keep(group, finding->advice);
    if (finding->link.kind != LINK_RANKS) finding->link = to_lead;
    for (size_t i = 0; i < finding->evidence.count; i++) {
        struct link *link = &finding->evidence.items[i].link;
        if (link->kind != LINK_RANK && link->kind != LINK_NONE) *link = to_lead;
    }
}

static void add_copy(struct group *group, struct findings *list, struct finding copy) {
    const struct world *world = &group->world;
    const struct peer *lead = &world->peers.items[world->lead];
    const bool advice_is_fix = copy.advice == copy.fix;
    copy.has_rank = world->balance != BALANCED || list == &group->notices;
    copy.text = copy.has_rank ? string_printf("On rank %s: %s", peer_name(world, lead).text, copy.text)
                              : memory_string(copy.text);
    if (list == &group->findings) copy.text = statement_of(copy.text);
    copy.fix = copy.fix ? memory_string(copy.fix) : NULL;
    if (advice_is_fix) copy.advice = copy.fix;
    copy.evidence = (struct evidence){0};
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
            (finding->waits_for_ranks && world_is_judged(&group->world)))
            continue;
        if (finding->severity == SEVERITY_PROBLEM ||
            (!has_problem && finding->weighing != AS_ASIDE && group->findings.count == on_ranks))
            add_copy(group, &group->findings, *finding);
    }
    for (size_t i = 0; i < run_notices(run)->count; i++)
        if (run_notices(run)->items[i].about == ABOUT_CAPTURE && tone_alarms(run_notices(run)->items[i].tone))
            add_copy(group, &group->notices, run_notices(run)->items[i]);
}

bool group_diagnose_job(struct group *group, struct bench *bench, struct error *error) {
    const struct world *world = &group->world;
    const struct member *lead = group_member_of(group, world->lead);
    if (!put_on_bench(bench, world->stragglers.count ? group_member_of(group, world->usual) : lead, lead,
                      error))
        return false;
    struct inquiry inquiry = {.run = &bench->study.runs[bench->study.run_count - 1],
                              .usual_run = bench->study.runs,
                              .world = world,
                              .omissions = &group->omissions,
                              .findings = &group->findings};
    findings_inquire(&inquiry, ABOUT_RANKS);
    for (size_t i = 0; i < group->findings.count; i++) detach(group, &group->findings.items[i]);
    inquiry.findings = &group->notices;
    findings_inquire(&inquiry, ABOUT_FILES);
    findings_inquire(&inquiry, ABOUT_JOB);
    add_lead_findings(group, inquiry.run);
    findings_sort(&group->findings);
    return !bench->shelf->job->cancelled;
}

static const struct comparison *compare(void *context, const char *before, const char *after,
                                        struct error *error) {
    struct bench *bench = context;
    return !bench->shelf->job->cancelled &&
                   shelf_open(bench->shelf, (const char *const[]){before, after}, SIDES, bench->query,
                              &bench->study, &bench->loan, error)
               ? study_comparison(&bench->study)
               : NULL;
}

bool group_diagnose_series(struct group *group, struct bench *bench, struct error *error) {
    const struct member *last = &ARRAY_LAST(group->members);
    group->trend = trend_make(&group->members, &group->fellows,
                              criteria_of(bench->query, bench->shelf->threshold_percent), compare, bench);
    group->trend.is_unordered = group->is_unordered;
    if (bench->shelf->job->cancelled || (!bench->study.run_count && !put_on_bench(bench, last, last, error)))
        return false;
    struct inquiry inquiry = {.run = &bench->study.runs[bench->study.run_count - 1],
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
    world_free(&group->world);
    trend_free(&group->trend);
    for (size_t i = 0; i < group->members.count; i++) member_free(&group->members.items[i]);
    for (size_t i = 0; i < group->omissions.count; i++) {
        free(group->omissions.items[i].file);
        free(group->omissions.items[i].detail);
    }
    for (size_t i = 0; i < group->fellows.count; i++) member_free(&group->fellows.items[i]);
    free(group->members.items);
    free(group->fellows.items);
    free(group->omissions.items);
    pool_free(&group->strings);
    free(group->name);
    *group = (struct group){0};
}
