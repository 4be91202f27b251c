#include "core/diagnose/study.h"

#include <string.h>

#include "core/analysis/choices.h"
#include "core/analysis/lender.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/build/folding.h"

struct kept_comparison {
    bool made, partial;
    size_t pair[SIDES];
    struct comparison comparison;
};

/* A pattern that folds in one trace folds in all, or their zones could not be paired. */
static void share_counters(struct study *study, const struct trace *traces) {
    struct pool counters = {0};
    for (size_t i = 0; i < study->run_count; i++) pool_add_all(&counters, &traces[i].counters);
    for (size_t i = 0; i < study->run_count; i++) {
        study->views[i] = traces[i].lender ? traces[i].lender->make_view(&traces[i], &counters)
                                           : folding_make_view(&traces[i], &counters, study->task);
        study->runs[i].trace = study->views[i] ? study->views[i] : &traces[i];
    }
    pool_free(&counters);
}

void study_init(struct study *study, const struct trace *traces, size_t count, struct task *task,
                struct key_names keys) {
    *study = (struct study){.runs = memory_zeroed(count, sizeof(struct run)),
                            .run_count = count,
                            .pair = {MAX(count, SIDES) - SIDES, count - 1},
                            .threshold_percent = USUAL_THRESHOLD_PERCENT,
                            .task = task,
                            .keys = keys,
                            .views = memory_zeroed(count, sizeof(struct trace *)),
                            .comparison = memory_zeroed(1, sizeof(struct kept_comparison))};
    share_counters(study, traces);
}

static void free_runs(struct run *runs, size_t count, struct query *query) {
    for (size_t i = 0; i < count; i++) {
        analyses_free(runs[i].analyses);
        marker_free(&runs[i].marker);
    }
    if (query) query_free(query);
    free(query);
    free(runs);
}

static void drop_comparison(struct kept_comparison *kept) {
    comparison_free(&kept->comparison);
    *kept = (struct kept_comparison){0};
}

bool study_apply(struct study *study, const struct query *query, struct error *error) {
    struct query *copy = memory_alloc(1, sizeof *copy);
    *copy = query_copy(query);
    if (!lenders_impose_choices(copy, study->runs, study->run_count, error)) {
        free_runs(NULL, 0, copy);
        return false;
    }
    const unsigned changed = study->query ? query_changes(study->query, copy) : ~0U;
    struct run *runs = memory_alloc(study->run_count, sizeof *runs);
    for (size_t i = 0; i < study->run_count; i++)
        runs[i] = (struct run){.trace = study->runs[i].trace,
                               .query = copy,
                               .keys = &study->keys,
                               .phrases = &study->phrases,
                               .analyses = analyses_make(study->runs[i].analyses, changed, study->task)};
    const bool ok = choices_make(&(struct new_runs){runs, study->run_count, copy, study->task, error},
                                 changed & (QUERY_MARKER | QUERY_PROCESS) ? NULL : study->runs);
    /* Nearly every view needs these, and this is the last moment at which giving up undoes the query. */
    for (size_t i = 0; ok && i < study->run_count; i++) run_zones(&runs[i]);
    if (!ok || !task_continues(study->task)) {
        free_runs(runs, study->run_count, copy);
        return false;
    }
    drop_comparison(study->comparison);
    free_runs(study->runs, study->run_count, study->query);
    study->runs = runs;
    study->query = copy;
    study->generation++;
    return true;
}

const struct comparison *study_comparison(const struct study *study) {
    struct kept_comparison *kept = study->comparison;
    if (kept->made && !memcmp(kept->pair, study->pair, sizeof kept->pair)) return &kept->comparison;
    drop_comparison(kept);
    comparison_build(&kept->comparison,
                     (const struct run[]){study->runs[study->pair[0]], study->runs[study->pair[1]]},
                     study->threshold_percent);
    comparison_blame_ranks(&kept->comparison, study->job_findings);
    memcpy(kept->pair, study->pair, sizeof kept->pair);
    kept->made = true;
    kept->partial = study->task->cancelled || study_is_partial(study);
    return &kept->comparison;
}

void study_withhold_verdict(struct study *study, const char *reason) {
    study_comparison(study);
    comparison_withhold(&study->comparison->comparison, reason);
}

bool study_is_partial(const struct study *study) {
    for (size_t i = 0; i < study->run_count; i++)
        if (analyses_are_partial(study->runs[i].analyses)) return true;
    return study->comparison->partial;
}

void study_drop_partial(struct study *study) {
    if (study->comparison->partial) drop_comparison(study->comparison);
    for (size_t i = 0; i < study->run_count; i++) analyses_drop_partial(study->runs[i].analyses);
}

void study_move(struct study *to, struct study *from) {
    from->generation += to->generation;
    study_free(to);
    drop_comparison(from->comparison);
    *to = *from;
    *from = (struct study){0};
    for (size_t i = 0; i < to->run_count; i++) {
        to->runs[i].keys = &to->keys;
        to->runs[i].phrases = &to->phrases;
    }
}

void study_free(struct study *study) {
    if (study->comparison) drop_comparison(study->comparison);
    free_runs(study->runs, study->run_count, study->query);
    for (size_t i = 0; i < study->run_count; i++)
        (study->views[i] && study->views[i]->lender ? study->views[i]->lender->free_view
                                                    : folding_free_view)(study->views[i]);
    pool_free(&study->phrases);
    free(study->views);
    free(study->comparison);
    *study = (struct study){0};
}
