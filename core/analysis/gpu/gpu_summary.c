#include "core/analysis/gpu/gpu_summary.h"

#include <string.h>

#include "core/analysis/run.h"
#include "core/model/launches.h"

static struct scope_walk walk_lane(const struct run *run, const struct lane *lane) {
    return (struct scope_walk){.scope = run_scope(run),
                               .times_ns = lane->start_ns,
                               .end = run_tracks(run)[lane->track] ? lane->count : 0};
}

static size_t device_place(const struct run *run, const struct device *device) {
    size_t place = 0;
    while (place + 1 < run_activity(run)->devices.count &&
           run_activity(run)->devices.items[place].device != device)
        place++;
    return place;
}

/* The statistics of the work in scope, by operation or by short name. NULL if the job was cancelled. */
static struct stats *collect_work(const struct run *run, bool by_operation, struct job *job) {
    const struct gpu *gpu = &run->trace->gpu;
    const uint32_t count = by_operation ? (uint32_t)gpu->operations.count : pool_count(&run->trace->symbols);
    const bool *in_scope = run_work(run);
    uint32_t *row_of = memory_alloc_bulk(gpu->work.count, sizeof *row_of);
    for (size_t i = 0; i < gpu->work.count; i++)
        row_of[i] = !in_scope[i]   ? count
                    : by_operation ? gpu->work.operation[i]
                                   : gpu->operations.items[gpu->work.operation[i]].name;
    struct scope always = {.tracks = run_tracks(run)};
    scope_add(&always, ALL_TIME);
    struct stats *rows = stats_collect(
        &(struct stats_request){run->trace, &always, true, row_of, (size_t)count + 1, NO_ID}, job);
    scope_free(&always);
    free(row_of);
    return rows;
}

/* Splits each device's time by kind of work, and adds up the bytes of each name. */
static void add_up_work(struct gpu_summary *summary, const struct run *run, double *bytes) {
    const struct gpu *gpu = &run->trace->gpu;
    const bool *in_scope = run_work(run);
    bool *communicates = memory_alloc(gpu->operations.count, sizeof *communicates);
    for (size_t i = 0; i < gpu->operations.count; i++)
        communicates[i] = gpu_is_communication(trace_symbol(run->trace, gpu->operations.items[i].name));
    for (const struct lane *lane = run->trace->lanes.items;
         lane < run->trace->lanes.items + run->trace->lanes.count; lane++) {
        if (lane->kind != LANE_GPU) continue;
        struct device_summary *device =
            &summary->devices.items[device_place(run, trace_track_of(run->trace, lane)->stream.device)];
        for (size_t i = 0; i < lane->count; i++) {
            if (!in_scope[lane->row[i]]) continue;
            const struct gpu_operation *operation = trace_operation_at(run->trace, lane, i);
            const bool copies = work_moves_bytes(operation->kind);
            *(copies                                            ? &device->copy_ns
              : communicates[operation - gpu->operations.items] ? &device->communication_ns
                                                                : &device->compute_ns) +=
                span_length(lane_span(lane, i));
            if (copies) bytes[operation->name] += (double)gpu->work.bytes[lane->row[i]];
        }
    }
    free(communicates);
}

static int compare_work(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct work_summary *a = left, *b = right;
    return a->stats.total_ns != b->stats.total_ns ? ORDER(b->stats.total_ns, a->stats.total_ns)
                                                  : ORDER(a->name, b->name);
}

static bool list_work(struct gpu_summary *summary, const struct run *run, struct job *job) {
    const struct gpu *gpu = &run->trace->gpu;

    struct stats *rows = collect_work(run, false, job);

    if (!rows) return false;
    double *bytes = memory_zeroed(pool_count(&run->trace->symbols), sizeof *bytes);
    add_up_work(summary, run, bytes);
    for (size_t i = 0; i < gpu->operations.count; i++) {
        const struct gpu_operation *operation = &gpu->operations.items[i];
        const struct work_summary work = {operation->name, operation->kind, rows[operation->name],
                                          bytes[operation->name]};
        if (!work.stats.count) continue;
        rows[operation->name].count = 0;
        if (work_moves_bytes(work.kind)) {
            ARRAY_PUSH(summary->copies, work);
        } else {
            ARRAY_PUSH(summary->kernels, work);
            summary->kernels_ns += work.stats.total_ns;
        }
    }
    sort_with(summary->kernels.items, summary->kernels.count, sizeof(struct work_summary), compare_work,
              NULL);
    sort_with(summary->copies.items, summary->copies.count, sizeof(struct work_summary), compare_work, NULL);
    free(bytes);
    free(rows);
    return true;
}

static void consider_gap(struct gpu_summary *summary, struct idle_gap gap) {
    if (span_length(gap.span) <= 0) return;
    size_t at = summary->gap_count;
    for (; at && span_length(summary->gaps[at - 1].span) < span_length(gap.span); at--)
        if (at < IDLE_GAPS) summary->gaps[at] = summary->gaps[at - 1];
    if (at < IDLE_GAPS) summary->gaps[at] = gap;
    summary->gap_count += summary->gap_count < IDLE_GAPS;
}

static uint32_t driving_track(const struct run *run, const struct device_activity *device) {
    const uint32_t lead = run_lead_track(run);
    const struct process *process = trace_find_process(run->trace, device->pid);
    return !process || process->main_track == NO_ID ||
                   (lead != NO_ID && run->trace->tracks.items[lead].process->pid == device->pid)
               ? lead
               : process->main_track;
}

static void measure_device(struct gpu_summary *summary, const struct run *run, size_t place) {
    const struct device_activity *device = &run_activity(run)->devices.items[place];
    const uint32_t track = driving_track(run, device);
    size_t at = 0;
    for (size_t i = 0; i < scope_count(run_scope(run)); i++) {
        const struct span stretch = span_clip(scope_span(run_scope(run), i), run->trace->events_span);
        int64_t idle_from_ns = stretch.start_ns;
        at = search_ahead(device->busy.end_ns.items, at, scope_count(&device->busy), stretch.start_ns + 1);
        for (size_t next = at;
             next < scope_count(&device->busy) && device->busy.start_ns.items[next] < stretch.end_ns;
             next++) {
            const struct span busy = span_clip(scope_span(&device->busy, next), stretch);
            consider_gap(summary, (struct idle_gap){{idle_from_ns, busy.start_ns}, place, track});
            summary->devices.items[place].busy_ns += span_length(busy);
            idle_from_ns = busy.end_ns;
        }
        consider_gap(summary, (struct idle_gap){{idle_from_ns, stretch.end_ns}, place, track});
    }
}

struct idle_totals {
    const struct run *run;
    const struct device_activity *device;
    uint32_t first_lane;
    int64_t *in_zone_ns[JOB_MAX_THREADS]; /* by worker, then zone */
    int64_t in_lane_ns[JOB_MAX_THREADS];  /* the most in any one lane, which is the outermost in scope */
};

static void add_idle_time(void *context, size_t index, size_t worker) {
    struct idle_totals *idle_totals = context;
    const struct run *run = idle_totals->run;
    const struct lane *lane = trace_lane(run->trace, idle_totals->first_lane + (uint32_t)index);
    if (lane->kind != LANE_NESTED) return;
    if (!idle_totals->in_zone_ns[worker])
        idle_totals->in_zone_ns[worker] = memory_zeroed(run_zone_count(run), sizeof(int64_t));
    size_t cursor = 0;
    int64_t lane_ns = 0;
    for (struct scope_walk walk = walk_lane(run, lane); scope_walk_next(&walk);) {
        for (size_t i = walk.from; i < walk.to; i++) {
            const struct span range = span_clip(lane_span(lane, i), scope_span(run_scope(run), walk.stretch));
            const int64_t before_ns = device_busy_before_ns(idle_totals->device, &cursor, range.start_ns);
            const int64_t idle_ns =
                span_length(range) -
                (device_busy_before_ns(idle_totals->device, &cursor, range.end_ns) - before_ns);
            idle_totals->in_zone_ns[worker][lane->name[i]] += idle_ns;
            lane_ns += idle_ns;
        }
    }
    idle_totals->in_lane_ns[worker] = MAX(idle_totals->in_lane_ns[worker], lane_ns);
}

static void find_idle_zones(struct gpu_summary *summary, const struct run *run, struct job *job) {
    const uint32_t lead = run_lead_track(run);
    summary->idle_in_zone_ns = memory_zeroed(run_zone_count(run), sizeof *summary->idle_in_zone_ns);
    if (lead == NO_ID) return;
    const struct track *track = &run->trace->tracks.items[lead];
    for (size_t place = 0; place < summary->devices.count; place++) {
        const int own = (run_activity(run)->devices.items[place].pid == track->process->pid) -
                        (run_activity(run)->devices.items[summary->lead_device].pid == track->process->pid);
        if (own > 0 || (!own && summary->devices.items[place].busy_ns >
                                    summary->devices.items[summary->lead_device].busy_ns))
            summary->lead_device = place;
    }
    struct idle_totals idle_totals = {.run = run,
                                      .device = &run_activity(run)->devices.items[summary->lead_device],
                                      .first_lane = track->first_lane};
    job_run(job, track->lane_count, add_idle_time, &idle_totals);
    int64_t inside_ns = 0;
    for (size_t worker = 0; worker < JOB_MAX_THREADS; worker++) {
        inside_ns = MAX(inside_ns, idle_totals.in_lane_ns[worker]);
        for (uint32_t zone = 0; idle_totals.in_zone_ns[worker] && zone < run_zone_count(run); zone++)
            summary->idle_in_zone_ns[zone] += idle_totals.in_zone_ns[worker][zone];
        free(idle_totals.in_zone_ns[worker]);
    }
    summary->idle_outside_ns =
        run_scope_ns(run) - summary->devices.items[summary->lead_device].busy_ns - inside_ns;
}

static int compare_calls(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct call_summary *a = left, *b = right;
    return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns) : ORDER(a->name, b->name);
}

static int compare_waits(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct zone_wait *a = left, *b = right;
    return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns)
                                      : ORDER(map_pair(a->zone, a->name), map_pair(b->zone, b->name));
}

static void add_wait(struct gpu_summary *summary, struct map *places, const struct cuda_call *call) {
    const uint32_t place =
        map_find_or_add(places, map_pair(call->zone, call->name), (uint32_t)summary->waits.count);
    if (place >= summary->waits.count)
        ARRAY_PUSH(summary->waits, (struct zone_wait){.zone = call->zone, .name = call->name});
    summary->waits.items[place].total_ns += call->end_ns - call->start_ns;
}

static void list_calls(struct gpu_summary *summary, const struct run *run) {
    const struct gpu *gpu = &run->trace->gpu;
    struct call_summary *by_name = memory_zeroed(pool_count(&run->trace->symbols), sizeof *by_name);
    bool *waits = memory_alloc(pool_count(&run->trace->symbols), sizeof *waits);
    for (uint32_t name = 0; name < pool_count(&run->trace->symbols); name++)
        waits[name] = known_name_find(WAITING_CALLS, trace_symbol(run->trace, name)) != NULL;
    struct map wait_places = {0};
    for (size_t id = 0, stretch = 0; id < gpu->calls.count; id++) {
        const struct cuda_call *call = &gpu->calls.items[id];
        if (id && call->track != call[-1].track) stretch = 0;
        stretch = search_ahead(run_scope(run)->end_ns.items, stretch, scope_count(run_scope(run)),
                               call->start_ns + 1);
        if (!run_tracks(run)[call->track] || stretch == scope_count(run_scope(run)) ||
            call->start_ns < run_scope(run)->start_ns.items[stretch])
            continue;
        struct call_summary *row = &by_name[call->name];
        const struct cuda_call *longest = &gpu->calls.items[row->longest];
        if (!row->count++ || call->end_ns - call->start_ns > longest->end_ns - longest->start_ns)
            row->longest = (uint32_t)id;
        row->name = call->name;
        row->total_ns += call->end_ns - call->start_ns;
        if (waits[call->name] && call->zone != NO_ID) add_wait(summary, &wait_places, call);
    }
    for (uint32_t name = 0; name < pool_count(&run->trace->symbols); name++)
        if (by_name[name].count) ARRAY_PUSH(summary->calls, by_name[name]);
    sort_with(summary->calls.items, summary->calls.count, sizeof(struct call_summary), compare_calls, NULL);
    sort_with(summary->waits.items, summary->waits.count, sizeof(struct zone_wait), compare_waits, NULL);
    map_free(&wait_places);
    free(waits);
    free(by_name);
}

static bool gpu_summary_build(struct gpu_summary *summary, const struct run *run, struct job *job) {
    *summary = (struct gpu_summary){0};
    list_calls(summary, run);
    if (!run_activity(run)->devices.count) return true;
    ARRAY_EXTEND(summary->devices, run_activity(run)->devices.count);
    for (size_t place = 0; place < summary->devices.count; place++) measure_device(summary, run, place);
    find_idle_zones(summary, run, job);
    return list_work(summary, run, job);
}

static void gpu_summary_free(struct gpu_summary *summary) {
    free(summary->devices.items);
    free(summary->kernels.items);
    free(summary->copies.items);
    free(summary->calls.items);
    free(summary->waits.items);
    free(summary->idle_in_zone_ns);
    *summary = (struct gpu_summary){0};
}

uint32_t gpu_gap_zone(const struct run *run, const struct idle_gap *gap) {
    if (gap->track == NO_ID) return NO_ID;
    const int64_t half_ns = span_length(gap->span) / 2;
    for (struct range_ref range =
             trace_innermost_at(run->trace, gap->track, gap->span.start_ns + half_ns, run_hidden(run));
         range.lane != NO_ID; range = trace_parent(run->trace, range)) {
        const struct lane *lane = trace_lane(run->trace, range.lane);
        if (!run_hidden(run)[lane->name[range.index]] &&
            span_length(span_clip(lane_span(lane, range.index), gap->span)) >= half_ns)
            return lane->name[range.index];
    }
    return NO_ID;
}

bool kernel_detail_build(struct kernel_detail *detail, const struct run *run, uint32_t name,
                         struct job *job) {
    const struct gpu *gpu = &run->trace->gpu;
    const uint32_t outside = run_zone_count(run);
    *detail = (struct kernel_detail){
        .by_operation = collect_work(run, true, job),
        .by_zone_ns = memory_zeroed((size_t)outside + 1, sizeof(int64_t)),
        .by_zone_count = memory_zeroed((size_t)outside + 1, sizeof(int64_t)),
        .slowest = NO_RANGE,
    };
    int64_t slowest_ns = -1;
    for (uint32_t id = 0; id < run->trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(run->trace, id);
        for (size_t i = 0; lane->kind == LANE_GPU && i < lane->count; i++) {
            if (lane->name[i] != name || !run_work(run)[lane->row[i]]) continue;
            const uint32_t call = launch_call_of(run->trace, (struct range_ref){id, i});
            const uint32_t zone = call == NO_ID ? outside : MIN(gpu->calls.items[call].zone, outside);
            const int64_t length_ns = span_length(lane_span(lane, i));
            detail->by_zone_ns[zone] += length_ns;
            detail->by_zone_count[zone]++;
            if (length_ns > slowest_ns) detail->slowest = (struct range_ref){id, i};
            slowest_ns = MAX(slowest_ns, length_ns);
        }
    }
    return detail->by_operation != NULL;
}

void kernel_detail_free(struct kernel_detail *detail) {
    free(detail->by_operation);
    free(detail->by_zone_ns);
    free(detail->by_zone_count);
    *detail = (struct kernel_detail){0};
}

static void *make_gpu(const struct run *run, struct job *job) {
    struct gpu_summary *gpu = memory_alloc(1, sizeof *gpu);
    gpu_summary_build(gpu, run, job);
    return gpu;
}

static void release_gpu(void *gpu) {
    gpu_summary_free(gpu);
}

const struct analysis gpu_analysis = {.stage = "Adding up GPU work",
                                      .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                               NEEDS(ACTIVITY) | NEEDS(WORK),
                                      .make = make_gpu,
                                      .release = release_gpu};
