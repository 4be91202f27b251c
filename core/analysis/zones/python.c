#include "core/analysis/zones/python.h"

#include <ctype.h>
#include <string.h>

#include "core/analysis/zones/zone_stats.h"

size_t python_module_length(const char *name) {
    const char *last_dot = strrchr(name, '.');
    if (!last_dot || !last_dot[1] || !(islower((unsigned char)*name) || *name == '_')) return 0;
    for (const char *at = name; *at; at++) {
        const bool starts_part = at == name || at[-1] == '.';
        const bool bracket = at > last_dot && (*at == '<' || *at == '>');
        if (starts_part ? !isalpha((unsigned char)*at) && *at != '_' && !bracket
                        : !isalnum((unsigned char)*at) && !strchr("_.#", *at) && !bracket)
            return 0;
    }
    return (size_t)(last_dot - name);
}

static bool only_a_hook_writes(const char *name, size_t module_length) {
    const char *function = name + module_length + 1;
    return known_name_find(HOOKED_ZONES, name) || *function == '<' || !strcmp(function, "__init__");
}

void traced_python_find(struct traced_python *traced, const struct trace *trace) {
    *traced = (struct traced_python){.is_traced = memory_zeroed(pool_count(&trace->zones), sizeof(bool))};
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        const char *name = trace_zone_name(trace, zone);
        const size_t length = python_module_length(name);
        /* A layer's range is named after the layer that holds it, which has a range too. A module has none.
         */
        if (!length || pool_find(&trace->zones, name, length) != NO_ID) continue;
        traced->is_traced[zone] = true;
        traced->zone_count++;
        traced->certain |= only_a_hook_writes(name, length);
    }
}

static int compare_modules(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct module_stats *a = left, *b = right;
    const int others_last = !strcmp(a->name, NOT_A_MODULE) - !strcmp(b->name, NOT_A_MODULE);
    return others_last                ? others_last
           : a->self_ns != b->self_ns ? ORDER(b->self_ns, a->self_ns)
                                      : strcmp(a->name, b->name);
}

void modules_build(struct modules *modules, const struct run *run) {
    struct pool names = {0};
    *modules = (struct modules){0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (!run_shows_zone(run, zone)) continue;
        const size_t length = python_module_length(run_zone_name(run, zone));
        const uint32_t id =
            length ? pool_add(&names, run_zone_name(run, zone), length) : pool_add_text(&names, NOT_A_MODULE);
        if (id >= modules->count)
            ARRAY_PUSH(*modules, (struct module_stats){.name = memory_string(pool_text(&names, id)),
                                                       .first_zone = zone});
        modules->items[id].functions++;
        modules->items[id].count += run_zones(run)[zone].count;
        modules->items[id].self_ns += run_zones(run)[zone].self_ns;
    }
    sort_with(modules->items, modules->count, sizeof(struct module_stats), compare_modules, NULL);
    pool_free(&names);
}

void modules_free(struct modules *modules) {
    for (size_t i = 0; i < modules->count; i++) free(modules->items[i].name);
    ARRAY_FREE(*modules);
}

static void *make_gil_use(const struct run *run, struct task *task) {
    (void)task;
    const uint32_t holding = pool_find_text(&run->trace->zones, GIL_HOLDING);
    struct gil_use *uses = memory_zeroed(run->trace->tracks.count, sizeof *uses);
    for (const struct lane *lane = run->trace->lanes.items; lane < ARRAY_END(run->trace->lanes); lane++) {
        struct gil_use *use = &uses[lane->track];
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane);
             lane->kind == LANE_GIL && scope_walk_next(&walk);)
            for (size_t i = walk.from; i < walk.to; i++)
                *(lane->name[i] == holding ? &use->holding_ns : &use->waiting_ns) +=
                    span_length(lane_span(lane, i));
    }
    return uses;
}

const struct analysis gil_use_analysis = {.needs = NEEDS(EXTENT), .make = make_gil_use};
