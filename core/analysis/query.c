#include "core/analysis/query.h"

#include <string.h>

static bool same_names(const struct pool *a, const struct pool *b) {
    for (uint32_t id = 0; id < pool_count(a); id++)
        if (pool_find_text(b, pool_text(a, id)) == NO_ID) return false;
    return pool_count(a) == pool_count(b);
}

static bool same_limit(const struct limit *a, const struct limit *b) {
    return a->kind == b->kind && a->first_frame == b->first_frame && a->last_frame == b->last_frame &&
           a->span.start_ns == b->span.start_ns && a->span.end_ns == b->span.end_ns;
}

enum change query_change(const struct query *from, const struct query *to) {
    const bool same_marker =
        from->marker && to->marker ? !strcmp(from->marker, to->marker) : from->marker == to->marker;
    if (!same_marker || from->spike_factor != to->spike_factor || from->pid != to->pid ||
        !same_names(&from->threads, &to->threads))
        return CHANGE_FRAMES;
    if (from->phase != to->phase || !same_limit(&from->limits[0], &to->limits[0]) ||
        !same_limit(&from->limits[1], &to->limits[1]))
        return CHANGE_SCOPE;
    return CHANGE_NOISE;
}

static struct pool copy_names(const struct pool *names) {
    struct pool copy = {0};
    for (uint32_t id = 0; id < pool_count(names); id++) pool_add_text(&copy, pool_text(names, id));
    return copy;
}

struct query query_copy(const struct query *query) {
    struct query copy = *query;
    copy.marker = query->marker ? memory_string(query->marker) : NULL;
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
    query->marker = marker ? memory_string(marker) : NULL;
}

void query_free(struct query *query) {
    query_set_marker(query, NULL);
    pool_free(&query->threads);
    pool_free(&query->hide);
    pool_free(&query->only);
    pool_free(&query->dropped);
}

const char *phase_name(enum phase phase) {
    static const char *const names[] = {"all", "startup", "loading", "runtime", "shutdown"};
    return names[phase];
}
