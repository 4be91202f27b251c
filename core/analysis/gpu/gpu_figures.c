#include "core/analysis/gpu/gpu_figures.h"

#include "core/analysis/run.h"
#include "core/analysis/waits/states.h"

static struct span stretch_at(const struct run *run, size_t index) {
    return span_clip(scope_span(run_scope(run), index), run_extent(run)->gpu_bounds);
}

static int64_t covered_in_scope_ns(const struct run *run, const struct coverage *coverage) {
    int64_t sum_ns = 0;
    for (size_t i = 0, cursor = 0; i < scope_count(run_scope(run)); i++)
        sum_ns += coverage_ahead_ns(coverage, &cursor, stretch_at(run, i));
    return sum_ns;
}

static struct device_figures measure_device(const struct run *run, const struct device_activity *activity) {
    struct device_figures device = {.busy_ns = covered_in_scope_ns(run, &activity->busy)};
    device.idle_ns = run_gpu_scope_ns(run) - device.busy_ns;
    device.budget_ns[BUSY_COMPUTE] = device.busy_ns;
    for (enum busy_part part = BUSY_COMPUTE + 1; part < BUSY_PART_COUNT; part++) {
        device.budget_ns[part] = covered_in_scope_ns(run, &activity->exposed[part]);
        device.budget_ns[BUSY_COMPUTE] -= device.budget_ns[part];
    }
    return device;
}

/* The busiest of the lead thread's process, or else of all. */
static size_t choose_lead_device(const struct gpu_figures *figures, const struct run *run) {
    const struct device_activity *devices = run_activity(run)->devices.items;
    const uint32_t lead = run_lead_track(run),
                   pid = lead == NO_ID ? NO_ID : run->trace->tracks.items[lead].process->pid;
    size_t best = 0;
    for (size_t place = 0; place < figures->devices.count; place++) {
        const int own = (devices[place].pid == pid) - (devices[best].pid == pid);
        if (own > 0 || (!own && figures->devices.items[place].busy_ns > figures->devices.items[best].busy_ns))
            best = place;
    }
    return best;
}

static void consider_gap(struct gpu_figures *figures, struct idle_gap gap) {
    if (span_length(gap.span) <= 0) return;
    size_t at = figures->gap_count;
    for (; at && span_length(figures->gaps[at - 1].span) < span_length(gap.span); at--)
        if (at < IDLE_GAPS) figures->gaps[at] = figures->gaps[at - 1];
    if (at < IDLE_GAPS) figures->gaps[at] = gap;
    figures->gap_count += figures->gap_count < IDLE_GAPS;
}

/* `sweep` is optional. */
static void find_gaps(struct gpu_figures *figures, const struct run *run, size_t place,
                      struct idle_sweep *sweep, struct task *task) {
    const struct device_activity *device = &run_activity(run)->devices.items[place];
    const struct scope *busy = &device->busy.stretches;
    const size_t count = scope_count(busy);
    struct span *longest = &figures->devices.items[place].longest_gap;
    struct idle_gap gap = {.device = place, .track = gpu_feeding_track(run, device)};
    for (size_t i = 0, next = 0, asked_at = 0; i < scope_count(run_scope(run)); i++) {
        const struct span stretch = stretch_at(run, i);
        next = search_ahead(busy->end_ns.items, next, count, stretch.start_ns + 1);
        for (gap.span.start_ns = stretch.start_ns;; gap.span.start_ns = busy->end_ns.items[next++]) {
            gap.span.end_ns = next < count ? MIN(busy->start_ns.items[next], stretch.end_ns) : stretch.end_ns;
            if (!task_continues_at(task, next, &asked_at)) return;
            consider_gap(figures, gap);
            if (next && next < count && span_length(gap.span) > span_length(*longest)) *longest = gap.span;
            if (sweep && span_length(gap.span) > 0) idle_sweep_add(sweep, gap.span);
            if (next == count || busy->end_ns.items[next] >= stretch.end_ns) break;
        }
    }
}

RUN_RESULT(struct known_idle, loop_idle, LOOP_IDLE)

static void *make_loop_idle(const struct run *run, struct task *task) {
    const struct gpu_activity *activity = run_activity(run);
    const struct span middle = frames_middle(run_frames(run));
    struct gpu_figures figures = {0};
    for (const struct device_activity *device = activity->devices.items;
         device < ARRAY_END(activity->devices); device++)
        ARRAY_PUSH(figures.devices, (struct device_figures){.busy_ns = device_busy_ns(device, middle)});
    (void)run_states(run);
    (void)run_tracks(run);
    const struct known_idle known =
        known_idle_make(run, &activity->devices.items[choose_lead_device(&figures, run)], middle, task);
    free(figures.devices.items);
    return memory_copy(&known, 1, sizeof known);
}

static void release_loop_idle(void *known) {
    known_idle_free(known);
}

/* Explaining the gaps is slow, and this part of it is kept through changes of phase. */
const struct analysis loop_idle_analysis = {.needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(ACTIVITY) |
                                                     NEEDS(STATES),
                                            .make = make_loop_idle,
                                            .release = release_loop_idle};

/* NULL unless the scope holds it all. */
static const struct known_idle *known_in_scope(const struct run *run, const struct device_activity *device) {
    if (!run_frames(run)->count) return NULL;
    const struct span middle = frames_middle(run_frames(run));
    if (scope_length_ns(run_scope(run), span_clip(middle, run_extent(run)->gpu_bounds)) <
        MAX(span_length(middle), 1))
        return NULL;
    return run_loop_idle(run)->device == device ? run_loop_idle(run) : NULL;
}

struct summing {
    struct gpu_figures *figures;
    const struct run *run;
    const struct known_idle *known;
    struct task *task;
};

/* These write to different members, so they run side by side. The longest come first. */
enum sweep { SWEEP_WORK, SWEEP_GAPS, SWEEP_QUEUES, SWEEP_CALLS, SWEEP_COUNT };

static void run_sweep(void *context, size_t which, size_t worker) {
    const struct summing *summing = context;
    struct gpu_figures *figures = summing->figures;
    const struct run *run = summing->run;
    struct inner_task inner;
    struct task *task = task_begin_inner(&inner, summing->task, worker);
    if (which == SWEEP_WORK) gpu_list_work(figures, run, task);
    if (which == SWEEP_QUEUES) gpu_measure_queues(figures, run);
    if (which == SWEEP_CALLS) gpu_calls_build(&figures->calls, run, task);
    if (which != SWEEP_GAPS) return;
    struct idle_sweep *sweep = idle_sweep_begin(
        &figures->idle, run, &run_activity(run)->devices.items[figures->lead_device], summing->known);
    for (size_t place = 0; place < figures->devices.count; place++)
        find_gaps(figures, run, place, place == figures->lead_device ? sweep : NULL, task);
    idle_sweep_end(sweep);
}

static void describe_devices(struct gpu_figures *figures, const struct run *run, struct task *task) {
    const struct gpu_activity *activity = run_activity(run);
    for (size_t place = 0; place < activity->devices.count; place++)
        ARRAY_PUSH(figures->devices, measure_device(run, &activity->devices.items[place]));
    figures->lead_device = choose_lead_device(figures, run);
    const struct device_activity *lead = &activity->devices.items[figures->lead_device];
    figures->idle = gpu_idle_make(run, gpu_feeding_track(run, lead));
    /* Only this thread may be the first to ask for an analysis. */
    (void)run_states(run);
    (void)run_tracks(run);
    (void)run_work(run);
    task_run(task, SWEEP_COUNT, run_sweep, &(struct summing){figures, run, known_in_scope(run, lead), task});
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

static void *make_idle_zones(const struct run *run, struct task *task) {
    (void)task;
    uint32_t *zones = memory_zeroed(IDLE_GAPS, sizeof *zones);
    for (size_t i = 0; i < run_gpu(run)->gap_count; i++) zones[i] = gpu_gap_zone(run, &run_gpu(run)->gaps[i]);
    return zones;
}

const struct analysis idle_zones_analysis = {.needs = NEEDS(GPU) | NEEDS(NOISE), .make = make_idle_zones};

static void *make_counter_totals(const struct run *run, struct task *task) {
    (void)task;
    const struct gpu *gpu = &run->trace->gpu;
    struct counter_total *totals = memory_zeroed(gpu->counters.count, sizeof *totals);
    for (size_t id = 0; id < gpu->counters.count; id++) {
        const struct counter *counter = &gpu->counters.items[id];
        for (size_t i = 0; i < scope_count(run_scope(run)); i++)
            counter_add_span(&totals[id], counter,
                             counter->kind == COUNTER_LEVEL ? stretch_at(run, i)
                                                            : scope_span(run_scope(run), i));
    }
    return totals;
}

const struct analysis counter_totals_analysis = {.needs = NEEDS(EXTENT), .make = make_counter_totals};

/* Kit renders through Vulkan, whether or not that was recorded. */
static bool gpu_shows_all_work(const struct trace *trace) {
    bool draws = false, shows_drawing = false;
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        draws |= lane->kind == LANE_VULKAN || lane->kind == LANE_OPENGL;
        shows_drawing |= lane->kind == LANE_GPU && trace_track_of(trace, lane)->stream.id == GRAPHICS_STREAM;
    }
    return !trace_is_kit(trace) && !trace->capture.losses.lost_kernels && (shows_drawing || !draws);
}

static void *make_gpu(const struct run *run, struct task *task) {
    struct gpu_figures figures = {.idle = {.track = NO_ID}, .load_is_known = gpu_shows_all_work(run->trace)};
    if (run_activity(run)->devices.count)
        describe_devices(&figures, run, task);
    else
        gpu_calls_build(&figures.calls, run, task);
    return memory_copy(&figures, 1, sizeof figures);
}

static void release_gpu(void *result) {
    struct gpu_figures *figures = result;
    free(figures->devices.items);
    free(figures->kernels.items);
    free(figures->copies.items);
    free(figures->families.items);
    gpu_idle_free(&figures->idle);
    gpu_calls_free(&figures->calls);
}

const struct analysis gpu_analysis = {.stage = "Adding up GPU work",
                                      .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                               NEEDS(ACTIVITY) | NEEDS(WORK) | NEEDS(STATES) |
                                               NEEDS(LOOP_IDLE),
                                      .make = make_gpu,
                                      .release = release_gpu};
