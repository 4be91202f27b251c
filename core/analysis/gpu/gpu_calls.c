#include "core/analysis/gpu/gpu_calls.h"

#include "core/analysis/run.h"

bool gpu_call_is_in_scope(const struct run *run, const struct cuda_call *call) {
    return run_scope(run)->tracks[call->track] && scope_holds(run_scope(run), call->start_ns);
}

/* A walk along one thread's calls. */
struct call_walk {
    struct gpu_calls *calls;
    const struct run *run;
    struct map places[CALL_ROLE_COUNT];
    size_t asked_at;
};

static void add_call(struct call_walk *walk, uint32_t id) {
    const struct cuda_call *all = walk->run->trace->gpu.calls.items, *call = &all[id];
    const enum call_role role = walk->run->trace->gpu.effects[id].role;
    struct gpu_calls *calls = walk->calls;
    const uint32_t place =
        map_find_or_add(&walk->places[role], map_pair(call->zone, call->name), (uint32_t)calls->sites.count);
    if (place == calls->sites.count)
        ARRAY_PUSH(calls->sites,
                   (struct call_site){.zone = call->zone, .name = call->name, .role = role, .longest = id});
    struct call_site *site = &calls->sites.items[place];
    calls->counts[role]++;
    site->count++;
    site->total_ns += span_length(call_span(call));

    if (span_length(call_span(call)) > span_length(call_span(&all[site->longest]))) site->longest = id;
}

static void walk_track(struct call_walk *walk, const struct track *track, struct task *task) {
    const struct scope *scope = run_scope(walk->run);
    const struct trace *trace = walk->run->trace;

    for (size_t id = track->first_call, stretch = 0;
         id < track->first_call + track->call_count && task_continues_at(task, id, &walk->asked_at); id++) {
        const int64_t start_ns = trace->gpu.calls.items[id].start_ns;
        stretch = search_ahead(scope->end_ns.items, stretch, scope_count(scope), start_ns + 1);
        if (stretch == scope_count(scope)) break;
        if (start_ns >= scope->start_ns.items[stretch]) add_call(walk, (uint32_t)id);
    }
}

static void add_up_names(struct gpu_calls *calls, const struct cuda_call *all) {
    struct map places = {0};
    for (uint32_t id = 0; id < calls->sites.count; id++) {
        const struct call_site *site = &calls->sites.items[id];
        const uint32_t place = map_find_or_add(&places, site->name, (uint32_t)calls->names.count);
        if (place == calls->names.count)
            ARRAY_PUSH(calls->names, (struct call_figures){.name = site->name, .site = id});
        struct call_figures *row = &calls->names.items[place];
        row->count += site->count;
        row->total_ns += site->total_ns;
        row->longest_ns = MAX(row->longest_ns, span_length(call_span(&all[site->longest])));
    }
    map_free(&places);
    ARRAY_SORT(calls->names, item, key_falling(item->total_ns));
}

void gpu_calls_build(struct gpu_calls *calls, const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    struct call_walk walk = {.calls = calls, .run = run};
    *calls = (struct gpu_calls){0};
    for (size_t id = 0; id < trace->tracks.count; id++)
        if (run_tracks(run)[id]) walk_track(&walk, &trace->tracks.items[id], task);
    ARRAY_SORT(calls->sites, item, key_falling(item->total_ns));
    add_up_names(calls, trace->gpu.calls.items);
    for (enum call_role role = 0; role < CALL_ROLE_COUNT; role++) map_free(&walk.places[role]);
}

void gpu_calls_free(struct gpu_calls *calls) {
    ARRAY_FREE(calls->names);
    ARRAY_FREE(calls->sites);
}
