#include "core/build/folding.h"

#include "core/model/names.h"
#include "core/model/totals.h"

enum { FEWEST_TO_FOLD = 3 };

/* The names of one trace that share a pattern. */
struct family {
    uint32_t members;
    bool counts_steps, recurs;
};

struct families {
    struct pool patterns;
    ARRAY(struct family) items;
    uint32_t *of_zone; /* NO_ID for a name without digits */
};

static bool is_in_doubt(const struct family *family) {
    return family->members >= FEWEST_TO_FOLD && !family->counts_steps;
}

static void find_recurrence(const struct trace *trace, struct families *families) {
    struct family *items = families->items.items;
    for (size_t zone = 0; zone < trace->totals.count; zone++)
        if (families->of_zone[zone] != NO_ID && trace->totals.items[zone].count > 1)
            items[families->of_zone[zone]].recurs = true;
    uint32_t *last_track = memory_zeroed(pool_count(&trace->zones), sizeof *last_track);
    for (size_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = &trace->lanes.items[id];
        for (size_t i = 0; lane_names_zones(lane) && !kind_is(lane->kind, KIND_INSTANT) && i < lane->count;
             i++) {
            const uint32_t zone = lane->name[i], family = families->of_zone[zone];
            if (family == NO_ID) continue;
            items[family].recurs |= last_track[zone] == lane->track + 1;
            last_track[zone] = lane->track + 1;
        }
    }
    free(last_track);
}

static void find_families(const struct trace *trace, struct families *families) {
    families->of_zone = memory_alloc(pool_count(&trace->zones), sizeof *families->of_zone);
    struct buffer pattern = {0};
    bool any_in_doubt = false;
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        const char *name = trace_zone_name(trace, zone);
        families->of_zone[zone] = NO_ID;
        if (!name_pattern(name, &pattern) || trace_inferred(trace, zone) ||
            known_name_find(COMPILED_REGIONS, name))
            continue;
        const uint32_t id = families->of_zone[zone] =
            pool_add(&families->patterns, pattern.text, pattern.length);
        if (id >= families->items.count)
            ARRAY_PUSH(families->items, (struct family){.counts_steps = name_counts_steps(name)});
        families->items.items[id].members++;
        any_in_doubt |= is_in_doubt(&families->items.items[id]);
    }
    free(pattern.text);
    if (any_in_doubt) find_recurrence(trace, families);
}

struct renaming {
    const struct trace *trace;
    const uint32_t *new_ids;
    const bool *folds; /* by old id; NULL if the old ids are not kept */
};

static void rename_lane(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct renaming *renaming = context;
    struct lane *lane = &renaming->trace->lanes.items[index];
    for (size_t i = 0; renaming->folds && lane_names_zones(lane) && !lane->unfolded && i < lane->count; i++)
        if (renaming->folds[lane->name[i]])
            lane->unfolded = memory_copy(lane->name, lane->count, sizeof *lane->name);
    for (size_t i = 0; lane_names_zones(lane) && i < lane->count; i++)
        lane->name[i] = renaming->new_ids[lane->name[i]];
}

static void fold(struct trace *trace, const struct families *families, const struct pool *folding,
                 struct task *task) {
    const uint32_t count = pool_count(&trace->zones);
    uint32_t *new_ids = memory_alloc(count, sizeof *new_ids);
    bool *folds = memory_alloc(count, sizeof *folds);
    struct pool zones = {0};
    for (uint32_t zone = 0; zone < count; zone++) {
        const char *pattern =
            families->of_zone[zone] == NO_ID ? NULL : pool_text(&families->patterns, families->of_zone[zone]);
        folds[zone] = pattern && pool_find_text(folding, pattern) != NO_ID;
        const uint32_t fresh = pool_count(&zones);
        const uint32_t id = new_ids[zone] =
            pool_add_text(&zones, folds[zone] ? pattern : trace_zone_name(trace, zone));
        /* New ids never exceed old ones, so the tables by zone can be rewritten in place. */
        if (id == fresh && zone < trace->zone_colors.count)
            trace->zone_colors.items[id] = trace->zone_colors.items[zone];
        if (zone >= trace->totals.count) continue;
        if (id == fresh)
            trace->totals.items[id] = trace->totals.items[zone];
        else
            zone_totals_merge(&trace->totals.items[id], &trace->totals.items[zone]);
    }
    trace->totals.count = MIN(trace->totals.count, pool_count(&zones));
    task_run(task, trace->lanes.count, rename_lane,
             &(struct renaming){trace, new_ids, trace->folded_from ? NULL : folds});
    for (size_t i = 0; i < trace->gpu.calls.count; i++) {
        uint32_t *zone = &trace->gpu.calls.items[i].zone;
        if (*zone != NO_ID) *zone = new_ids[*zone];
    }
    if (trace->folded_from)
        pool_free(&trace->zones);
    else
        trace->unfolded_zones = trace->zones;
    trace->zones = zones;
    free(folds);
    free(new_ids);
}

static void free_families(struct families *families) {
    pool_free(&families->patterns);
    free(families->items.items);
    free(families->of_zone);
}

void folding_apply(struct trace *trace, struct task *task) {
    struct families families = {0};
    find_families(trace, &families);
    for (uint32_t id = 0; id < families.items.count; id++) {
        const struct family *family = &families.items.items[id];
        const char *pattern = pool_text(&families.patterns, id);
        if ((family->members >= FEWEST_TO_FOLD && (family->counts_steps || !family->recurs)) ||
            known_name_find(NUMBERED_ZONES, pattern))
            pool_add_text(&trace->counters, pattern);
    }
    if (pool_count(&trace->counters)) fold(trace, &families, &trace->counters, task);
    free_families(&families);
}

#define ARRAY_UNSHARE(array)                                                                                 \
    ((array).items = memory_copy((array).items, (array).capacity = (array).count, sizeof *(array).items))

/* A copy that owns whatever fold() rewrites. */
static struct trace *copy_names(const struct trace *trace) {
    struct trace *view = memory_copy(trace, 1, sizeof *view);
    view->folded_from = trace;
    view->zones = (struct pool){0};
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        pool_add_text(&view->zones, trace_zone_name(trace, zone));
    ARRAY_UNSHARE(view->zone_colors);
    ARRAY_UNSHARE(view->totals);
    ARRAY_UNSHARE(view->gpu.calls);
    ARRAY_UNSHARE(view->lanes);
    for (struct lane *lane = view->lanes.items; lane < ARRAY_END(view->lanes); lane++)
        if (lane_names_zones(lane)) lane->name = memory_copy(lane->name, lane->count, sizeof *lane->name);
    return view;
}

struct trace *folding_make_view(const struct trace *trace, const struct pool *counters, struct task *task) {
    if (pool_count(counters) == pool_count(&trace->counters)) return NULL;
    struct families families = {0};
    find_families(trace, &families);
    bool changes = false;
    for (uint32_t id = 0; id < pool_count(counters); id++)
        changes |= pool_find_text(&families.patterns, pool_text(counters, id)) != NO_ID;
    struct trace *view = changes ? copy_names(trace) : NULL;
    if (view) fold(view, &families, counters, task);
    free_families(&families);
    return view;
}

void folding_free_view(struct trace *view) {
    if (!view) return;
    for (size_t id = 0; id < view->lanes.count; id++)
        if (lane_names_zones(&view->lanes.items[id])) free(view->lanes.items[id].name);
    pool_free(&view->zones);
    free(view->zone_colors.items);
    free(view->totals.items);
    free(view->gpu.calls.items);
    free(view->lanes.items);
    free(view);
}
