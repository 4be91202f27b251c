#include "core/command/gate.h"

#include <string.h>

#include "core/diagnose/words/doubt_words.h"
#include "core/report/tables/budgets.h"

/* These return the reason, or NULL if there is none. */

static char *why_incomplete(const struct group *group) {
    for (const struct omission *omission = group->omissions.items; omission < ARRAY_END(group->omissions);
         omission++) {
        if (omission->why == OMITTED_UNREADABLE)
            return string_printf("%s cannot be used, and the gate needs every file: %.*s", omission->file,
                                 (int)strcspn(omission->detail, "\n"), omission->detail);
        if (omission->why == OMITTED_OTHER_JOB)
            return string_printf(
                "%s is from another job than the files beside it. Keep each job in a folder of its own.",
                omission->file);
    }
    return group->is_unordered ? memory_string(UNORDERED_RUNS) : NULL;
}

static char *why_no_baseline(const struct collection *collection) {
    if (collection->grouping == GROUPING_JOB)
        return string_printf("%s holds the ranks of one job, and --fail-above compares runs. Give two "
                             "folders, BEFORE AFTER, or --series if each file is a run.",
                             collection->groups[0].name);
    return collection_has_verdict(collection)
               ? NULL
               : string_printf("%s holds one run, and --fail-above compares runs. Give an earlier one too.",
                               collection->arguments[0]);
}

static char *judge_series(const struct collection *collection, enum verdict *verdict) {
    const struct trend *trend = &collection->groups[0].trend;
    *verdict = ARRAY_LAST(trend->points).verdict;
    return trend_point_is_in_doubt(&ARRAY_LAST(trend->points))
               ? doubt_text_of_point(collection->study->runs, trend, trend->points.count - 1)
               : NULL;
}

/* Of two jobs only one rank is compared in full. That comparison stands alone where it is all that they have.
 */
static char *judge_pair(const struct collection *collection, enum verdict *verdict) {
    const struct comparison *comparison = study_comparison(collection->study);
    const struct group *groups = collection->groups;
    const bool has_others = groups[0].job.peers.count > 1 || groups[1].job.peers.count > 1;
    const struct judgement *judgement = has_others ? &collection->judgement : &comparison->judgement;
    const enum doubt_kind own = comparison->judgement.doubt.kind;
    struct doubt doubt = judgement->doubt;
    /* Only the full comparison has the counts that tell whether runs without a loop did the same work. */
    if (own == DOUBT_OTHER_WORK || own == DOUBT_UNCOUNTED)
        doubt = doubt_graver(doubt, comparison->judgement.doubt);
    *verdict = judgement->change.verdict;
    if ((comparison->verdict == VERDICT_NOT_COMPARABLE || *verdict == VERDICT_NOT_COMPARABLE) &&
        !doubt_is_grave(&doubt))
        return string_printf("--fail-above has no verdict to go by. %s Record the same work in both, or name "
                             "the frames with --marker.",
                             comparison->sentence);
    if (doubt_overrules(&doubt, *verdict))
        return doubt_text(&comparison->runs[1], &doubt, collection->arguments[0], collection->arguments[1],
                          comparison->threshold_percent);
    return comparison->is_of_other_load
               ? string_printf("%s Record it again on a quiet machine.", comparison->sentence)
               : NULL;
}

/* Budgets alone have no baseline that could show a rank or an end to be missing. */
static char *why_not_whole(const struct collection *collection) {
    const struct group *group = &collection->groups[collection->grouping == GROUPING_JOBS];
    const struct run *run = &collection->study->runs[collection->study->pair[1]];
    const struct job *job = collection_has_jobs(collection)           ? &group->job
                            : collection->grouping == GROUPING_SERIES ? &ARRAY_LAST(group->trend.points).job
                                                                      : NULL;
    const char *name = collection->arguments[collection->argument_count - 1];
    const struct doubt doubt = job ? doubt_of_job(job) : doubt_of_flaws(run_flaws(run));
    return doubt.kind == DOUBT_NONE ? NULL : doubt_text(run, &doubt, name, name, 0);
}

static void check_budgets(struct gate *gate, const struct collection *collection) {
    struct budget_checks checks = collection_check_budgets(collection);
    for (const struct budget_check *check = checks.items;
         check < ARRAY_END(checks) && check->status != BUDGET_WITHIN; check++) {
        struct buffer text = {0};
        buffer_printf(&text, "%s:%zu: ", check->budget->path, check->budget->line);
        budget_check_describe(&collection->study->runs[collection->study->pair[1]], check, &text);
        if (check->status != BUDGET_OVER) buffer_add(&text, ". Change that budget, or take it out");
        if (check->status == BUDGET_OVER) gate->status = STATUS_SLOWER;
        if (gate->status == STATUS_DONE && !gate->reason)
            gate->reason = text.text;
        else
            ARRAY_PUSH(gate->complaints, text.text);
    }
    budget_checks_free(&checks);
}

struct gate gate_judge(struct options *options) {
    const struct collection *collection = options->report.collection;
    struct gate gate = {0};
    enum verdict verdict = VERDICT_SAME;
    if (!options->has_gate && !options->checks_budgets) return gate;
    for (size_t side = options->has_gate ? 0 : collection->grouping == GROUPING_JOBS;
         !gate.reason && side < SIDES; side++)
        gate.reason = why_incomplete(&collection->groups[side]);
    if (!gate.reason)
        gate.reason = options->has_gate ? why_no_baseline(collection) : why_not_whole(collection);
    if (!gate.reason && options->has_gate)
        gate.reason = collection->grouping == GROUPING_SERIES ? judge_series(collection, &verdict)
                                                              : judge_pair(collection, &verdict);
    if (gate.reason && options->has_gate && collection->grouping != GROUPING_SERIES &&
        collection->study->run_count > 1) {
        study_withhold_verdict(collection->study, gate.reason);
        options->report.verdict_is_withheld = true;
    }
    if (verdict == VERDICT_SLOWER) gate.status = STATUS_SLOWER;
    check_budgets(&gate, collection);
    if (gate.reason) gate.status = STATUS_ERROR;
    options->report.unjudged = gate.reason;
    return gate;
}

void gate_free(struct gate *gate) {
    for (size_t i = 0; i < gate->complaints.count; i++) free(gate->complaints.items[i]);
    free(gate->complaints.items);
    free(gate->reason);
}
