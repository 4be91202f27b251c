#include "core/analysis/lender.h"

static void impose(struct query *query, const struct fixed_choices *made) {
    const struct query *asked = &made->asked;
    if (!query->between) query_set_between(query, asked->between);
    if (!query->marker && !query->no_marker) {
        query_set_marker(query, asked->marker);
        query->no_marker = asked->no_marker;
    }
    if (query->frame_model == FRAME_MODEL_DEFAULT) query->frame_model = asked->frame_model;
    if (!query->spikes_load && asked->spikes_load) {
        query->spikes_load = true;
        query->spike_factor = asked->spike_factor;
    }
    if (query->pid == NO_ID) query->pid = made->pid;
    if (query->phase == PHASE_DEFAULT) query->phase = asked->phase;
    if (pool_count(&query->threads)) return;
    pool_add_all(&query->threads, &asked->threads);
}

static struct limit fixed_limit_or(const struct run *run, struct limit other) {
    return fixed_choices_of(run) ? query_limit(&fixed_choices_of(run)->asked, 0) : other;
}

/* A run with a fixed limit keeps it, and the free runs get the first such limit. */
static void impose_limits(struct query *query, const struct run *runs, size_t count) {
    struct limit first = {0};
    for (size_t i = 0; i < count && first.kind == LIMIT_NONE; i++) first = fixed_limit_or(&runs[i], first);
    for (size_t i = 0; i < count && first.kind != LIMIT_NONE; i++)
        ARRAY_PUSH(query->limits, fixed_limit_or(&runs[i], first));
}

bool lenders_impose_choices(struct query *query, const struct run *runs, size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++)
        if (fixed_choices_of(&runs[i])) impose(query, fixed_choices_of(&runs[i]));
    if (!query->limits.count) impose_limits(query, runs, count);
    for (size_t i = 0; i < count; i++) {
        const struct trace *trace = runs[i].trace;
        if (trace->lender && !trace->lender->accepts(trace, query, i, error)) return false;
    }
    return true;
}
