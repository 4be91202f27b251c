#include "core/analysis/frames/windows.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/base/text.h"

/* At one moment a window closes before the next opens. */
enum edge_role { EDGE_CLOSES, EDGE_OPENS };

struct window_edge {
    int64_t time_ns;
    enum edge_role role;
};

NAMED_ARRAY(window_edges, struct window_edge);

/* The user's glob, or without one a benchmark's mark. */
static bool is_edge(const char *name, const char *glob, enum edge_role role) {
    return glob ? text_matches(name, glob)
                : known_name_find(role == EDGE_OPENS ? MEASUREMENT_STARTS : MEASUREMENT_ENDS, name) != NULL;
}

/* A range opens a window at its start, and closes one at its end. */
static void add_edges(struct window_edges *edges, const struct trace *trace, const char *glob,
                      enum edge_role role) {
    bool *named = memory_alloc(pool_count(&trace->zones), sizeof *named);
    /* A name with a number may be that of one range of a folded zone. */
    const bool by_range = glob && strpbrk(glob, "0123456789") != NULL;
    bool any = by_range;
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        any |= named[zone] = is_edge(trace_zone_name(trace, zone), glob, role);
    for (uint32_t id = 0; any && id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (!lane_names_zones(lane) || trace_track_of(trace, lane)->is_stream) continue;
        for (size_t i = 0; i < lane->count; i++)
            if (named[lane->name[i]] ||
                (by_range && is_edge(trace_unfolded_name(trace, (struct range_ref){id, i}), glob, role)))
                ARRAY_PUSH(*edges,
                           (struct window_edge){role == EDGE_OPENS || kind_is(lane->kind, KIND_INSTANT)
                                                    ? lane->start_ns[i]
                                                    : lane->end_ns[i],
                                                role});
    }
    free(named);
}

static void add_named_edges(struct window_edges *edges, const struct trace *trace, const char *glob,
                            enum edge_role role) {
    if (*glob)
        add_edges(edges, trace, glob, role);
    else
        ARRAY_PUSH(*edges, (struct window_edge){role == EDGE_OPENS ? trace->events_span.start_ns
                                                                   : trace->events_span.end_ns + 1,
                                                role});
}

/* A window that is never closed lasts to `end_ns`. */
static struct scope join_edges(struct window_edges *edges, int64_t end_ns) {
    struct scope windows = {0};
    sort_by_leading_time(edges->items, edges->count, sizeof *edges->items);
    const struct window_edge *open = NULL;
    for (const struct window_edge *edge = edges->items; edge < ARRAY_END(*edges); edge++) {
        if (edge->role == EDGE_OPENS && !open) open = edge;
        if (edge->role == EDGE_OPENS || !open) continue;
        scope_add(&windows, (struct span){open->time_ns, edge->time_ns});
        open = NULL;
    }
    if (open) scope_add(&windows, (struct span){open->time_ns, end_ns});
    return windows;
}

bool windows_are_named(const struct query *query) {
    return query->between && strcmp(query->between, "all") != 0;
}

struct scope windows_find(const struct trace *trace, const struct query *query) {
    struct window_edges edges = {0};
    bool is_whole = true;
    if (windows_are_named(query)) {
        const char *dots = strstr(query->between, "..");
        char *from = string_printf("%.*s", dots ? (int)(dots - query->between) : INT32_MAX, query->between);
        add_named_edges(&edges, trace, dots ? dots + 2 : from, EDGE_CLOSES);
        is_whole = edges.count > 0;
        add_named_edges(&edges, trace, from, EDGE_OPENS);
        free(from);
    } else if (!query->between && query->frame_model != FRAME_MODEL_KIT) {
        add_edges(&edges, trace, NULL, EDGE_CLOSES);
        add_edges(&edges, trace, NULL, EDGE_OPENS);
    }
    const struct scope windows =
        is_whole ? join_edges(&edges, trace->events_span.end_ns + 1) : (struct scope){0};
    free(edges.items);
    return windows;
}
