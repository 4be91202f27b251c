#include "core/analysis/gpu/gpu_calls.h"

#include "core/analysis/run.h"
#include "core/model/launches.h"

bool gpu_call_is_in_scope(const struct run *run, const struct cuda_call *call) {
    return run_scope(run)->tracks[call->track] && scope_holds(run_scope(run), call->start_ns);
}

/* A walk along one thread's calls. */
struct call_walk {
    struct gpu_calls *calls;
    const struct run *run;
    const struct device_activity *device; /* NULL if this thread does not feed it */
    struct map places[CALL_ROLE_COUNT];
    size_t busy_cursor, asked_at;
    uint32_t unpriced_site; /* of the last blocking call, or NO_ID */
    struct span unpriced;
    struct span working; /* when there is anything to gain by being ahead */
    int64_t limit_ns;    /* the end of that call's stretch of the scope */
    bool after_copy;
};

static void price_last(struct call_walk *walk, int64_t next_ns) {
    if (walk->unpriced_site == NO_ID) return;
    struct call_site *site = &walk->calls->sites.items[walk->unpriced_site];
    const struct coverage *busy = &walk->device->busy;
    struct span call = walk->unpriced, after = {call.start_ns, MIN(next_ns, walk->limit_ns)};
    int64_t lost_ns = span_length(call);
    if (site->role != CALL_ALLOCATION) {
        /* Gaps between the work that it waits for are not its doing, nor is time in which it waits for
         * nothing. */
        lost_ns = MIN(lost_ns, coverage_ahead_ns(busy, &walk->busy_cursor, call) + LAUNCH_GAP_NS);
        after.start_ns = MAX(call.start_ns, call.end_ns - LAUNCH_GAP_NS);
    }
    after = span_clip(after, walk->working);
    size_t cursor = walk->busy_cursor;
    site->cost_ns += MIN(span_length(after) - coverage_ahead_ns(busy, &cursor, after), lost_ns);
    walk->unpriced_site = NO_ID;
}

static int64_t exposed_copy_ns(const struct call_walk *walk, uint32_t call) {
    const struct range_ref work = launch_first_work(walk->run->trace, call);
    return coverage_ns(&walk->device->exposed[BUSY_COPY], trace_span_of(walk->run->trace, work));
}

static void add_call(struct call_walk *walk, uint32_t id, int64_t limit_ns) {
    const struct cuda_call *all = walk->run->trace->gpu.calls.items, *call = &all[id];
    const struct call_effect effect = walk->run->trace->gpu.effects[id];
    const enum call_role role = effect.role;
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
    if (effect.blocks) site->blocked_ns += span_length(call_span(call));
    if (span_length(call_span(call)) > span_length(call_span(&all[site->longest]))) site->longest = id;
    site->after_copies += role == CALL_SYNC && walk->after_copy;
    if (role != CALL_OTHER) walk->after_copy = role == CALL_PAGEABLE_COPY;
    if (role == CALL_ALLOCATION && run_frames(walk->run)->count) {
        const size_t frame = frames_nearest(run_frames(walk->run), call->start_ns);
        site->frames += !site->frames || frame != site->last_frame;
        site->last_frame = frame;
    }
    if (role <= CALL_OTHER || !walk->device) return;
    if (role == CALL_PAGEABLE_COPY || role == CALL_SYNCHRONOUS_COPY)
        site->exposed_ns += exposed_copy_ns(walk, id);
    if (walk->unpriced_site == place && gpu_poll_continues(&walk->run->trace->gpu, id)) {
        walk->unpriced.end_ns = call->end_ns;
        return;
    }
    price_last(walk, call->start_ns);
    walk->unpriced_site = place;
    walk->unpriced = call_span(call);
    walk->limit_ns = limit_ns;
}

static void walk_track(struct call_walk *walk, const struct track *track, struct task *task) {
    const struct scope *scope = run_scope(walk->run);
    const struct trace *trace = walk->run->trace;
    walk->busy_cursor = 0;
    walk->after_copy = false;
    for (size_t id = track->first_call, stretch = 0;
         id < track->first_call + track->call_count && task_continues_at(task, id, &walk->asked_at); id++) {
        const int64_t start_ns = trace->gpu.calls.items[id].start_ns;
        stretch = search_ahead(scope->end_ns.items, stretch, scope_count(scope), start_ns + 1);
        if (stretch == scope_count(scope)) break;
        if (start_ns >= scope->start_ns.items[stretch])
            add_call(walk, (uint32_t)id, MIN(scope->end_ns.items[stretch], trace->work_span.end_ns));
    }
    price_last(walk, INT64_MAX);
}

static uint64_t site_size(const void *site) {
    return key_falling(((const struct call_site *)site)->total_ns);
}

static uint64_t name_size(const void *name) {
    return key_falling(((const struct call_figures *)name)->total_ns);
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
    sort_by_key(calls->names.items, calls->names.count, sizeof *calls->names.items, name_size);
}

void gpu_calls_build(struct gpu_calls *calls, const struct run *run, const struct device_activity *device,
                     struct task *task) {
    const struct trace *trace = run->trace;
    struct call_walk walk = {.calls = calls, .run = run, .unpriced_site = NO_ID};
    *calls = (struct gpu_calls){0};
    walk.working = device && !run_frames(run)->count ? device_working_span(device) : ALL_TIME;
    for (size_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        walk.device = device && (!device->pid || device->pid == track->process->pid) ? device : NULL;
        if (run_tracks(run)[id]) walk_track(&walk, track, task);
    }
    sort_by_key(calls->sites.items, calls->sites.count, sizeof *calls->sites.items, site_size);
    add_up_names(calls, trace->gpu.calls.items);
    for (enum call_role role = 0; role < CALL_ROLE_COUNT; role++) map_free(&walk.places[role]);
}

void gpu_calls_free(struct gpu_calls *calls) {
    ARRAY_FREE(calls->names);
    ARRAY_FREE(calls->sites);
}
