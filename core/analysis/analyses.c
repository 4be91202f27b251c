#include "core/analysis/analyses.h"

#include <assert.h>

#include "core/analysis/lender.h"
#include "core/base/memory.h"

_Static_assert(ANALYSIS_COUNT <= 64, "a set of analyses is one word");

struct kept_result {
    const struct analysis *analysis; /* NULL for a result that is only lent */
    unsigned inputs;                 /* its own, and those of all that it rests on */
    bool partial;
    size_t owners;
};

struct analyses *analyses_make(const struct analyses *before, unsigned changed, struct task *task) {
    struct analyses *analyses = memory_zeroed(1, sizeof *analyses);
    analyses->allowed = NEEDS_ANY;
    analyses->task = task;
    for (size_t id = 0; before && id < ANALYSIS_COUNT; id++) {
        struct kept_result *kept = before->kept[id];
        if (!kept || kept->partial || kept->inputs & changed) continue;
        kept->owners++;
        analyses->kept[id] = kept;
        analyses->results[id] = before->results[id];
    }
    return analyses;
}

static void make(struct analyses *analyses, enum analysis_id id, const struct analysis *analysis,
                 const struct run *run) {
    const uint64_t readable = analyses->readable, allowed = analyses->allowed;
    analyses->allowed = analysis->needs & ~(UINT64_C(1) << id);
    analyses->readable &= analyses->allowed;
    if (analysis->stage) task_stage(analyses->task, analysis->stage, 0, 1);
    analyses->results[id] = analysis->make(run, analyses->task);
    struct kept_result kept = {analysis, analysis->inputs, analyses->task->cancelled, 1};
    for (size_t other = 0; other < ANALYSIS_COUNT; other++) {
        if (!(analyses->readable >> other & 1)) continue;
        kept.inputs |= analyses->kept[other]->inputs;
        kept.partial |= analyses->kept[other]->partial;
    }
    analyses->kept[id] = memory_copy(&kept, 1, sizeof kept);
    analyses->readable = readable;
    analyses->allowed = allowed;
}

void analyses_lend(struct analyses *analyses, enum analysis_id id, const void *result) {
    analyses->results[id] = (void *)result;
    analyses->kept[id] = memory_copy(&(struct kept_result){.owners = 1}, 1, sizeof(struct kept_result));
}

const void *analyses_fetch(struct analyses *analyses, enum analysis_id id, const struct analysis *analysis,
                           const struct run *run) {
    assert(analyses->allowed >> id & 1);
    if (!analyses->kept[id] && lent_result(run, id)) analyses_lend(analyses, id, lent_result(run, id));
    if (!analyses->kept[id]) make(analyses, id, analysis, run);
    analyses->readable |= UINT64_C(1) << id;
    return analyses->results[id];
}

static void drop(struct analyses *analyses, size_t id) {
    struct kept_result *kept = analyses->kept[id];
    if (kept && !--kept->owners) {
        if (kept->analysis && kept->analysis->release) kept->analysis->release(analyses->results[id]);
        if (kept->analysis) free(analyses->results[id]);
        free(kept);
    }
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
    for (size_t id = 0; analyses && id < ANALYSIS_COUNT; id++) drop(analyses, id);
    free(analyses);
}

void release_array(void *result) {
    free(*(void **)result);
}
