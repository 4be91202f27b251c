#include "core/analysis/query.h"

#include <string.h>

static bool same_names(const struct pool *a, const struct pool *b) {
    for (uint32_t id = 0; id < pool_count(a); id++)
        if (pool_find_text(b, pool_text(a, id)) == NO_ID) return false;
    return pool_count(a) == pool_count(b);
}

bool limits_are_same(const struct limit *a, const struct limit *b) {
    return a->kind == b->kind && a->first_frame == b->first_frame && a->last_frame == b->last_frame &&
           a->span.start_ns == b->span.start_ns && a->span.end_ns == b->span.end_ns;
}

struct limit query_limit(const struct query *query, size_t run) {
    return query->limits.count ? query->limits.items[MIN(run, query->limits.count - 1)] : (struct limit){0};
}

void query_limit_all(struct query *query, struct limit limit) {
    query->limits.count = 0;
    if (limit.kind != LIMIT_NONE) ARRAY_PUSH(query->limits, limit);
}

void query_limit_one(struct query *query, size_t run, struct limit limit) {
    const struct limit of_the_rest = query_limit(query, SIZE_MAX);
    while (query->limits.count < run + 2) ARRAY_PUSH(query->limits, of_the_rest);
    query->limits.items[run] = limit;
}

struct limits limits_copy(const struct limits *limits) {
    return (struct limits){memory_copy(limits->items, limits->count, sizeof *limits->items), limits->count,
                           limits->count};
}

static bool same_limits(const struct query *a, const struct query *b) {
    for (size_t run = 0; run < MAX(a->limits.count, b->limits.count); run++) {
        const struct limit left = query_limit(a, run), right = query_limit(b, run);
        if (!limits_are_same(&left, &right)) return false;
    }
    return true;
}

static bool same_noise(const struct query *a, const struct query *b) {
    return !memcmp(a->shown, b->shown, sizeof a->shown) && same_names(&a->hide, &b->hide) &&
           same_names(&a->only, &b->only) && same_names(&a->dropped, &b->dropped);
}

static bool same_text(const char *a, const char *b) {
    return a && b ? !strcmp(a, b) : a == b;
}

unsigned query_changes(const struct query *from, const struct query *to) {
    unsigned changes = 0;
    if (!same_text(from->marker, to->marker) || from->no_marker != to->no_marker ||
        !same_text(from->between, to->between) ||
        (from->frame_model == FRAME_MODEL_KIT) != (to->frame_model == FRAME_MODEL_KIT))
        changes |= QUERY_MARKER;
    if (from->spike_factor != to->spike_factor || from->spikes_load != to->spikes_load ||
        from->frame_model != to->frame_model)
        changes |= QUERY_FRAME_MODEL;
    if (from->pid != to->pid) changes |= QUERY_PROCESS;
    if (!same_names(&from->threads, &to->threads)) changes |= QUERY_THREADS;
    if (!same_limits(from, to)) changes |= QUERY_LIMITS;
    if (from->phase != to->phase) changes |= QUERY_PHASE;
    if (!same_noise(from, to)) changes |= QUERY_NOISE;
    if (from->source != to->source) changes |= QUERY_SOURCE;
    return changes;
}

static struct pool copy_names(const struct pool *names) {
    struct pool copy = {0};
    pool_add_all(&copy, names);
    return copy;
}

struct query query_copy(const struct query *query) {
    struct query copy = *query;
    copy.marker = memory_string_or_null(query->marker);
    copy.between = memory_string_or_null(query->between);
    copy.limits = limits_copy(&query->limits);
    copy.threads = copy_names(&query->threads);
    copy.hide = copy_names(&query->hide);
    copy.only = copy_names(&query->only);
    copy.dropped = copy_names(&query->dropped);
    return copy;
}

bool query_hides_own(const struct query *query) {
    return pool_count(&query->hide) || pool_count(&query->only) || pool_count(&query->dropped);
}

void query_set_marker(struct query *query, const char *marker) {
    free(query->marker);
    query->marker = memory_string_or_null(marker);
}

void query_set_between(struct query *query, const char *between) {
    free(query->between);
    query->between = memory_string_or_null(between);
}

void query_free(struct query *query) {
    query_set_between(query, NULL);
    query_set_marker(query, NULL);
    ARRAY_FREE(query->limits);
    pool_free(&query->threads);
    pool_free(&query->hide);
    pool_free(&query->only);
    pool_free(&query->dropped);
}

const char *phase_name(enum phase phase) {
    static const char *const names[] = {"all", "startup", "loading", "runtime", "shutdown"};
    return names[phase];
}

const char *frame_model_name(enum frame_model frame_model) {
    return frame_model == FRAME_MODEL_KIT ? "kit" : "loop";
}

const char *statistic_name(enum statistic statistic) {
    static const char *const names[] = {
        [STATISTIC_MEAN] = "mean", [STATISTIC_P50] = "p50", [STATISTIC_P95] = "p95", [STATISTIC_P99] = "p99"};
    return names[statistic];
}
