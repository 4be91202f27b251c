#include "core/analysis/analyses.h"

#include <assert.h>

#include "core/analysis/lender.h"
#include "core/analysis/query.h"
#include "core/base/memory.h"

_Static_assert(ANALYSIS_COUNT <= 64, "a set of analyses is one word");

struct kept_result {
    const struct analysis *analysis; /* NULL for a result that is only lent */
    unsigned inputs;                 /* its own, and those of all that it rests on */
    bool partial;
    size_t owners;
    void *result;
};

static struct kept_result *share(struct kept_result *kept) {
    kept->owners++;
    return kept;
}

static void give_up(struct kept_result *kept) {
    if (!kept || --kept->owners) return;
    if (kept->analysis && kept->analysis->release) kept->analysis->release(kept->result);
    if (kept->analysis) free(kept->result);
    free(kept);
}

static void take(struct analyses *analyses, size_t id, struct kept_result *kept) {
    analyses->kept[id] = share(kept);
    analyses->results[id] = kept->result;
}

struct analyses *analyses_make(const struct analyses *before, unsigned changed, struct task *task) {
    struct analyses *analyses = memory_zeroed(1, sizeof *analyses);
    analyses->allowed = NEEDS_ANY;
    analyses->task = task;
    for (size_t id = 0; before && id < ANALYSIS_COUNT; id++) {
        struct kept_result *kept = before->of_phases[id];
        if (kept && !(kept->inputs & changed & ~QUERY_PHASE)) analyses->of_phases[id] = share(kept);
        kept = before->kept[id];
        if (!kept || kept->partial || kept->inputs & changed) continue;
        take(analyses, id, kept);
    }
    return analyses;
}

static void make(struct analyses *analyses, enum analysis_id id, const struct analysis *analysis,
                 const struct run *run) {
    if (analysis->stage) task_stage(analyses->task, analysis->stage, 0, 1);
    analyses->results[id] = analysis->make(run, analyses->task);
    struct kept_result kept = {analysis, analysis->inputs, analyses->task->cancelled, 1,
                               analyses->results[id]};
    for (size_t other = 0; other < ANALYSIS_COUNT; other++) {
        if (!(analyses->readable >> other & 1)) continue;
        kept.inputs |= analyses->kept[other]->inputs;
        kept.partial |= analyses->kept[other]->partial;
    }
    analyses->kept[id] = memory_copy(&kept, 1, sizeof kept);
}

static void make_or_reuse(struct analyses *analyses, enum analysis_id id, const struct analysis *analysis,
                          const struct run *run) {
    const uint64_t readable = analyses->readable, allowed = analyses->allowed;
    analyses->allowed = analysis->needs & ~(UINT64_C(1) << id);
    analyses->readable &= analyses->allowed;
    const bool is_shared = analysis->ignores_phase && analysis->ignores_phase(run);
    if (is_shared && analyses->of_phases[id]) {
        take(analyses, id, analyses->of_phases[id]);
    } else {
        make(analyses, id, analysis, run);
        if (is_shared && !analyses->kept[id]->partial) analyses->of_phases[id] = share(analyses->kept[id]);
    }
    analyses->readable = readable;
    analyses->allowed = allowed;
}

void analyses_lend(struct analyses *analyses, enum analysis_id id, const void *result) {
    analyses->results[id] = (void *)result;
    analyses->kept[id] = memory_copy(&(struct kept_result){.owners = 1, .result = (void *)result}, 1,
                                     sizeof(struct kept_result));
}

const void *analyses_fetch(struct analyses *analyses, enum analysis_id id, const struct analysis *analysis,
                           const struct run *run) {
    assert(analyses->allowed >> id & 1);
    if (!analyses->kept[id] && lent_result(run, id)) analyses_lend(analyses, id, lent_result(run, id));
    if (!analyses->kept[id]) make_or_reuse(analyses, id, analysis, run);
    analyses->readable |= UINT64_C(1) << id;
    return analyses->results[id];
}

static void drop(struct analyses *analyses, size_t id) {
    give_up(analyses->kept[id]);
    analyses->kept[id] = NULL;
    analyses->readable &= ~(UINT64_C(1) << id);
}

bool analyses_are_partial(const struct analyses *analyses) {
    for (size_t id = 0; id < ANALYSIS_COUNT; id++)
        if (analyses->kept[id] && analyses->kept[id]->partial) return true;
    return false;
}

void analyses_drop_partial(struct analyses *analyses) {
    for (size_t id = 0; id < ANALYSIS_COUNT; id++)
        if (analyses->kept[id] && analyses->kept[id]->partial) drop(analyses, id);
}

void analyses_free(struct analyses *analyses) {
    for (size_t id = 0; analyses && id < ANALYSIS_COUNT; id++) {
        drop(analyses, id);
        give_up(analyses->of_phases[id]);
    }
    free(analyses);
}

void release_array(void *result) {
    free(*(void **)result);
}
