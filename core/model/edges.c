#include "core/model/edges.h"

#include "core/base/memory.h"
#include "core/base/sort.h"

typedef uint64_t edge_end(const void *edge);

static uint64_t source_of(const void *edge) {
    return ((const struct edge *)edge)->from;
}

static uint64_t target_of(const void *edge) {
    return ((const struct edge *)edge)->to;
}

struct edges edges_make(struct edge *items, size_t count) {
    SORT_BY(items, count, item, target_of(item));
    struct edge *by_from = memory_copy(items, count, sizeof *items);
    SORT_BY(by_from, count, item, source_of(item));
    return (struct edges){.by_from = by_from, .by_to = items, .count = count};
}

static size_t first_at_least(const struct edge *sorted, size_t count, edge_end *end_of, uint64_t event) {
    size_t at = 0;
    for (size_t left = count + 1; left > 1; left -= left / 2)
        at += end_of(&sorted[at + left / 2 - 1]) < event ? left / 2 : 0;
    return at;
}

static struct edge_list find(const struct edge *sorted, size_t count, edge_end *end_of, uint32_t event) {
    if (!count) return (struct edge_list){0};
    const size_t first = first_at_least(sorted, count, end_of, event);
    return (struct edge_list){sorted + first,
                              first_at_least(sorted, count, end_of, (uint64_t)event + 1) - first};
}

struct edge_list edges_from(const struct edges *edges, uint32_t event) {
    return find(edges->by_from, edges->count, source_of, event);
}

struct edge_list edges_to(const struct edges *edges, uint32_t event) {
    return find(edges->by_to, edges->count, target_of, event);
}

void edges_free(struct edges *edges) {
    free(edges->by_from);
    free(edges->by_to);
    *edges = (struct edges){0};
}
