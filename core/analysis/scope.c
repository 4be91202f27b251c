#include "core/analysis/scope.h"

#include "core/base/sort.h"

void scope_add(struct scope *scope, struct span span) {
    if (span.end_ns <= span.start_ns) return;
    if (scope_count(scope) && span.start_ns <= ARRAY_LAST(scope->end_ns)) {
        ARRAY_LAST(scope->end_ns) = MAX(ARRAY_LAST(scope->end_ns), span.end_ns);
        return;
    }
    ARRAY_PUSH(scope->start_ns, span.start_ns);
    ARRAY_PUSH(scope->end_ns, span.end_ns);
}

bool scope_holds(const struct scope *scope, int64_t time_ns) {
    const size_t at = search_at_least(scope->end_ns.items, 0, scope_count(scope), time_ns + 1);
    return at < scope_count(scope) && scope->start_ns.items[at] <= time_ns;
}

void scope_free(struct scope *scope) {
    ARRAY_FREE(scope->start_ns);
    ARRAY_FREE(scope->end_ns);
}

int64_t scope_length_ns(const struct scope *scope, struct span bounds) {
    int64_t length_ns = 0;
    for (size_t i = search_at_least(scope->end_ns.items, 0, scope_count(scope), bounds.start_ns);
         i < scope_count(scope) && scope->start_ns.items[i] < bounds.end_ns; i++)
        length_ns += span_length(span_clip(scope_span(scope, i), bounds));
    return length_ns;
}

struct span scope_hull(const struct scope *scope, struct span bounds) {
    if (!scope_count(scope)) return (struct span){bounds.start_ns, bounds.start_ns};
    return span_clip((struct span){scope->start_ns.items[0], ARRAY_LAST(scope->end_ns)}, bounds);
}

bool scope_walk_next(struct scope_walk *walk) {
    const struct scope *scope = walk->scope;
    for (walk->from = walk->to; walk->from < walk->end;) {
        walk->stretch = search_ahead(scope->end_ns.items, walk->stretch, scope_count(scope),
                                     walk->times_ns[walk->from] + 1);
        if (walk->stretch == scope_count(scope)) break;
        walk->from =
            search_ahead(walk->times_ns, walk->from, walk->end, scope->start_ns.items[walk->stretch]);
        walk->to = search_ahead(walk->times_ns, walk->from, walk->end, scope->end_ns.items[walk->stretch]);
        if (walk->to > walk->from) return true;
    }
    walk->from = walk->to = walk->end;
    return false;
}

size_t scope_count_times(const struct scope *scope, const int64_t *times_ns, size_t count) {
    size_t found = 0;
    for (struct scope_walk walk = {.scope = scope, .times_ns = times_ns, .end = count};
         scope_walk_next(&walk);)
        found += walk.to - walk.from;
    return found;
}

struct scope scope_of_spans(struct spans spans) {
    struct scope scope = {0};
    sort_by_leading_time(spans.items, spans.count, sizeof *spans.items);
    for (size_t i = 0; i < spans.count; i++) scope_add(&scope, spans.items[i]);
    free(spans.items);
    return scope;
}
