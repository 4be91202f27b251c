#include "core/build/releases.h"

#include "core/base/map.h"

void releases_make_edges(struct trace *trace) {
    struct map holds = {0};
    ARRAY(struct edge) edges = {0};
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++)
        for (uint32_t i = 0; lane->kind == LANE_LOCK_HOLDS && i < lane->count; i++)
            if (lane->row[i] != NO_ID) map_find_or_add(&holds, lane->row[i], lane->first_event + i);
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        for (uint32_t i = 0; lane->kind == LANE_LOCK_WAITS && i < lane->count; i++) {
            const uint32_t hold = map_find(&holds, lane->row[i]);
            if (hold != NO_ID) ARRAY_PUSH(edges, (struct edge){hold, lane->first_event + i});
        }
    }
    if (edges.count) trace->edges[EDGE_RELEASE] = edges_make(edges.items, edges.count);
    map_free(&holds);
}
