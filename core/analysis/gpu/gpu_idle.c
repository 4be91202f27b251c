#include "core/analysis/gpu/gpu_idle.h"

#include "core/analysis/run.h"
#include "core/analysis/waits/states.h"
#include <string.h>

const struct idle_names IDLE_CAUSES[IDLE_CAUSE_COUNT] = {
    [IDLE_LAUNCHING] = {"launch", "launching"},
    [IDLE_SYNC] = {"sync", "recovering from a sync"},
    [IDLE_INPUT] = {"input", "waiting for input"},
    [IDLE_RANKS] = {"communication", "waiting for other ranks"},
    [IDLE_IN_CALL] = {"cuda_call", "in other CUDA calls"},
    [IDLE_HOST] = {"host", "doing other host work"},
    [IDLE_OUTSIDE] = {"outside", "before or after all GPU work"},
};

struct idle_sweep {
    struct gpu_idle *idle;
    const struct run *run;
    const struct trace *trace;
    const struct track *track; /* NULL if no thread feeds the device */
    struct span working;
    struct map wait_causes;    /* by the symbol of an OS call */
    struct scope input;        /* the thread's ranges that fetch input */
    const struct lane *nested; /* its outermost push/pop lane */
    size_t depth, *lane_cursors;
    size_t *call_cursors; /* by track */
    size_t launch_cursor;
    const struct known_idle *known;
    bool has_added_known;
};

int64_t idle_split_ns(const struct idle_split *split) {
    int64_t sum_ns = 0;
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) sum_ns += split->ns[cause];
    return sum_ns;
}

enum idle_cause idle_split_largest(const struct idle_split *split) {
    enum idle_cause largest = 0;
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        if (split->ns[cause] > split->ns[largest]) largest = cause;
    return largest;
}

uint32_t gpu_feeding_track(const struct run *run, const struct device_activity *device) {
    const struct track *tracks = run->trace->tracks.items;
    const struct process *process = trace_find_process(run->trace, device->pid);
    const uint32_t lead = run_lead_track(run);
    uint32_t best =
        !process || process->main_track == NO_ID || (lead != NO_ID && tracks[lead].process == process)
            ? lead
            : process->main_track;
    for (uint32_t id = 0; best != NO_ID && id < run->trace->tracks.count; id++)
        if (tracks[id].process == process && tracks[id].launched.count > tracks[best].launched.count)
            best = id;
    return best;
}

struct gpu_idle gpu_idle_make(const struct run *run, uint32_t track) {
    return (struct gpu_idle){.track = track,
                             .by_zone = memory_zeroed(run_zone_count(run), sizeof(struct idle_split))};
}

void gpu_idle_free(struct gpu_idle *idle) {
    free(idle->by_zone);
}

static void find_input_ranges(struct idle_sweep *sweep) {
    bool *fetches = memory_alloc(run_zone_count(sweep->run), sizeof *fetches), any = false;
    for (uint32_t zone = 0; zone < run_zone_count(sweep->run); zone++)
        any |= fetches[zone] = known_name_find(INPUT_ZONES, run_zone_name(sweep->run, zone)) != NULL;
    struct spans ranges = {0};
    for (size_t depth = 0; any && depth < sweep->depth; depth++)
        for (size_t i = 0; i < sweep->nested[depth].count; i++)
            if (fetches[sweep->nested[depth].name[i]])
                ARRAY_PUSH(ranges, lane_span(&sweep->nested[depth], i));
    sweep->input = scope_of_spans(ranges);
    free(fetches);
}

struct idle_sweep *idle_sweep_begin(struct gpu_idle *idle, const struct run *run,
                                    const struct device_activity *device, const struct known_idle *known) {
    const struct trace *trace = run->trace;
    struct idle_sweep sweep = {.idle = idle,
                               .known = known,
                               .run = run,
                               .trace = trace,
                               .track = idle->track == NO_ID ? NULL : &trace->tracks.items[idle->track],
                               .working = run_frames(run)->count ? ALL_TIME : device_working_span(device),
                               .call_cursors = memory_zeroed(trace->tracks.count, sizeof(size_t))};
    for (uint32_t i = 0; sweep.track && i < sweep.track->lane_count; i++) {
        const struct lane *lane = trace_lane(trace, sweep.track->first_lane + i);
        if (lane->kind == LANE_NESTED && !sweep.depth++) sweep.nested = lane;
    }
    sweep.lane_cursors = memory_zeroed(sweep.depth, sizeof(size_t));
    find_input_ranges(&sweep);
    return memory_copy(&sweep, 1, sizeof sweep);
}

void idle_sweep_end(struct idle_sweep *sweep) {
    map_free(&sweep->wait_causes);
    scope_free(&sweep->input);
    free(sweep->lane_cursors);
    free(sweep->call_cursors);
    free(sweep);
}

/* Pieces come in order. */
static void charge(struct idle_sweep *sweep, struct span piece, enum idle_cause cause) {
    struct gpu_idle *idle = sweep->idle;
    int64_t outside_ns = span_length(piece);
    if (outside_ns <= 0) return;
    idle->total.ns[cause] += outside_ns;
    if (outside_ns > span_length(idle->longest[cause])) idle->longest[cause] = piece;
    for (size_t depth = 0; depth < sweep->depth; depth++) {
        const struct lane *lane = &sweep->nested[depth];
        const size_t first = sweep->lane_cursors[depth] =
            search_ahead(lane->end_ns, sweep->lane_cursors[depth], lane->count, piece.start_ns + 1);
        size_t at = first;
        for (; at < lane->count && lane->start_ns[at] < piece.end_ns; at++) {
            const int64_t inside_ns = span_length(span_clip(lane_span(lane, at), piece));
            idle->by_zone[lane->name[at]].ns[cause] += inside_ns;
            if (!depth) outside_ns -= inside_ns;
        }
        if (at == first) break;
    }
    idle->outside.ns[cause] += outside_ns;
}

/* Whatever the thread does in a zone that fetches input, the device waits for input. */
static void charge_host(struct idle_sweep *sweep, struct span piece, enum idle_cause cause) {
    const struct scope *input = &sweep->input;
    for (size_t at = search_at_least(input->end_ns.items, 0, scope_count(input), piece.start_ns + 1);
         at < scope_count(input) && input->start_ns.items[at] < piece.end_ns; at++) {
        const struct span fetching = span_clip(scope_span(input, at), piece);
        charge(sweep, (struct span){piece.start_ns, fetching.start_ns}, cause);
        charge(sweep, fetching, IDLE_INPUT);
        piece.start_ns = fetching.end_ns;
    }
    charge(sweep, piece, cause);
}

static enum idle_cause cause_of_wait(struct idle_sweep *sweep, const struct waits *waits, size_t index) {
    if (waits->state[index] == STATE_COMMUNICATION) return IDLE_RANKS;
    const struct range_ref call = trace_range_of(sweep->trace, waits->event[index]);
    const struct lane *lane = trace_lane(sweep->trace, call.lane);
    if (lane->kind != LANE_OS) return IDLE_HOST;
    const uint32_t name = lane->name[call.index], known = map_find(&sweep->wait_causes, name);
    if (known != NO_ID) return known;
    return map_find_or_add(&sweep->wait_causes, name,
                           known_name_find(INPUT_CALLS, trace_symbol(sweep->trace, name)) ? IDLE_INPUT
                                                                                          : IDLE_HOST);
}

/* A piece in which the thread was in no CUDA call. */
static void charge_by_state(struct idle_sweep *sweep, uint32_t track, struct span piece) {
    const struct waits *waits = &run_states(sweep->run)->tracks[track];
    for (size_t at = waits_first_after(waits, piece.start_ns);
         at < waits->count && waits->start_ns[at] < piece.end_ns; at++) {
        const struct span wait = span_clip(waits_span(waits, at), piece);
        const enum idle_cause cause = cause_of_wait(sweep, waits, at);
        if (cause == IDLE_HOST) continue;
        charge_host(sweep, (struct span){piece.start_ns, wait.start_ns}, IDLE_HOST);
        charge_host(sweep, wait, cause);
        piece.start_ns = wait.end_ns;
    }
    charge_host(sweep, piece, IDLE_HOST);
}

/* The helper that launches on both sides of the gap, as PyTorch's autograd thread does while the main thread
 * waits for it; or else the feeding thread itself. */
static uint32_t launcher_of(struct idle_sweep *sweep, struct span gap) {
    const struct launched *launched = &sweep->track->launched;
    const struct cuda_call *calls = sweep->trace->gpu.calls.items;
    const size_t next = sweep->launch_cursor =
        search_ahead(launched->time_ns, sweep->launch_cursor, launched->count, gap.start_ns);
    if (!next || next == launched->count) return sweep->idle->track;
    const uint32_t track = calls[launched->call[next]].track;
    return track == calls[launched->call[next - 1]].track ? track : sweep->idle->track;
}

/* The track's calls that overlap the gap, as [first, *end). */
static uint32_t calls_in(struct idle_sweep *sweep, uint32_t id, struct span gap, uint32_t *end) {
    const struct track *track = &sweep->trace->tracks.items[id];
    const struct cuda_call *calls = sweep->trace->gpu.calls.items + track->first_call;
    size_t first = sweep->call_cursors[id];
    while (first < track->call_count && calls[first].end_ns < gap.start_ns) first++;
    size_t after = sweep->call_cursors[id] = first;
    while (after < track->call_count && calls[after].start_ns < gap.end_ns) after++;
    *end = (uint32_t)(track->first_call + after);
    return (uint32_t)(track->first_call + first);
}

static enum idle_cause cause_of_call(const struct idle_sweep *sweep, uint32_t call) {
    const enum call_role role = sweep->trace->gpu.effects[call].role;
    return role == CALL_LAUNCH ? IDLE_LAUNCHING : role_always_blocks(role) ? IDLE_SYNC : IDLE_IN_CALL;
}

/* Whether the call returned only once the work before it had ended. */
static bool drained_queue(const struct idle_sweep *sweep, uint32_t call) {
    const struct call_effect effect = sweep->trace->gpu.effects[call];
    return effect.blocks && effect.role != CALL_LAUNCH;
}

static void explain(struct idle_sweep *sweep, struct span gap) {
    const uint32_t track = launcher_of(sweep, gap);
    uint32_t end = 0, id = calls_in(sweep, track, gap, &end);
    if (span_length(gap) <= LAUNCH_GAP_NS) {
        while (id < end && !drained_queue(sweep, id)) id++;
        charge(sweep, gap, id < end ? IDLE_SYNC : IDLE_LAUNCHING);
        return;
    }
    for (; id < end; id++) {
        const struct cuda_call *made = &sweep->trace->gpu.calls.items[id];
        const struct span call = span_clip(call_span(made), gap);
        enum idle_cause cause = cause_of_call(sweep, id);
        /* No launch takes this long for its own sake: the driver is loading or compiling the kernel. */
        if (cause == IDLE_LAUNCHING && span_length(call) > LAUNCH_GAP_NS) cause = IDLE_IN_CALL;
        charge_by_state(sweep, track, (struct span){gap.start_ns, call.start_ns});
        charge(sweep, call, cause);
        gap.start_ns = call.end_ns;
    }
    charge_by_state(sweep, track, gap);
}

static void add_split(struct idle_split *sum, const struct idle_split *part) {
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        if (part->ns[cause]) sum->ns[cause] += part->ns[cause];
}

static void add_later_idle(struct gpu_idle *sum, const struct gpu_idle *later, size_t zone_count) {
    add_split(&sum->total, &later->total);
    add_split(&sum->outside, &later->outside);
    for (size_t zone = 0; zone < zone_count; zone++) add_split(&sum->by_zone[zone], &later->by_zone[zone]);
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        if (span_length(later->longest[cause]) > span_length(sum->longest[cause]))
            sum->longest[cause] = later->longest[cause];
}

static void add_known(struct idle_sweep *sweep) {
    if (sweep->has_added_known) return;
    sweep->has_added_known = true;
    add_later_idle(sweep->idle, &sweep->known->idle, run_zone_count(sweep->run));
    memcpy(sweep->call_cursors, sweep->known->call_cursors, sweep->trace->tracks.count * sizeof(size_t));
}

void idle_sweep_add(struct idle_sweep *sweep, struct span gap) {
    if (sweep->known && gap.start_ns > sweep->known->span.start_ns && gap.end_ns < sweep->known->span.end_ns)
        add_known(sweep);
    else if (gap.end_ns <= sweep->working.start_ns || gap.start_ns >= sweep->working.end_ns)
        charge(sweep, gap, IDLE_OUTSIDE);
    else if (sweep->track)
        explain(sweep, gap);
    else
        charge(sweep, gap, IDLE_HOST);
}

enum { HALVES = 2 };

struct halves {
    const struct scope *busy;
    size_t first, end; /* the gaps after these stretches */
    struct idle_sweep *sweeps[HALVES];
    struct task *task;
};

static void sweep_half(void *context, size_t half, size_t worker) {
    const struct halves *halves = context;
    struct inner_task inner;
    struct task *task = task_begin_inner(&inner, halves->task, worker);
    const size_t count = halves->end - halves->first, end = halves->first + count * (half + 1) / HALVES;
    for (size_t i = halves->first + count * half / HALVES, asked_at = i;
         i < end && task_continues_at(task, i, &asked_at); i++)
        idle_sweep_add(halves->sweeps[half],
                       (struct span){halves->busy->end_ns.items[i], halves->busy->start_ns.items[i + 1]});
}

struct known_idle known_idle_make(const struct run *run, const struct device_activity *device,
                                  struct span span, struct task *task) {
    const struct scope *busy = &device->busy.stretches;
    const size_t first = search_at_least(busy->end_ns.items, 0, scope_count(busy), span.start_ns + 1),
                 started = search_at_least(busy->start_ns.items, 0, scope_count(busy), span.end_ns);
    struct known_idle known = {device, span, gpu_idle_make(run, gpu_feeding_track(run, device)), NULL};
    struct gpu_idle later = gpu_idle_make(run, known.idle.track);
    struct halves halves = {
        busy,
        first,
        MAX(started, first + 1) - 1,
        {idle_sweep_begin(&known.idle, run, device, NULL), idle_sweep_begin(&later, run, device, NULL)},
        task};
    task_run(task, HALVES, sweep_half, &halves);
    add_later_idle(&known.idle, &later, run_zone_count(run));
    known.call_cursors =
        memory_copy(halves.sweeps[1]->call_cursors, run->trace->tracks.count, sizeof(size_t));
    for (size_t half = 0; half < HALVES; half++) idle_sweep_end(halves.sweeps[half]);
    gpu_idle_free(&later);
    return known;
}

void known_idle_free(struct known_idle *known) {
    gpu_idle_free(&known->idle);
    free(known->call_cursors);
}
