#include "core/analysis/waits/states.h"

#include "core/analysis/waits/collective_threads.h"
#include "core/model/launches.h"

/* clang-format off */
const struct state_names STATE_NAMES[STATE_COUNT] = {
    [STATE_RUNNING]       = {"running", "running", 0, "running"},
    [STATE_GPU_WAIT]      = {"gpu_wait", "GPU wait", RECORD_CUDA, "waiting for the GPU"},
    [STATE_THREAD_WAIT]   = {"thread_wait", "thread wait", RECORD_OS_CALLS, "waiting for a thread"},
    [STATE_GIL_WAIT]      = {"gil_wait", "GIL wait", RECORD_GIL, "waiting for the GIL"},
    [STATE_COMMUNICATION] = {"communication", "communication", RECORD_MPI, "communicating"},
    [STATE_IO]            = {"io", "I/O", RECORD_OS_CALLS, "in I/O"},
    [STATE_SLEEP]         = {"sleep", "sleep", RECORD_OS_CALLS, "asleep"},
    [STATE_PREEMPTED]     = {"preempted", "off CPU", RECORD_SWITCHES, "off the CPU"},
};
/* clang-format on */

struct state_build {
    const struct trace *trace;
    struct states *states;
    uint8_t *parts[LANE_KIND_COUNT]; /* by name; NULL for a kind in which nothing waits */
    bool communicates_on_gpu, has_collective_threads;
};

struct found_wait {
    int64_t start_ns, end_ns;
    uint32_t event, state;
};

NAMED_ARRAY(found_waits, struct found_wait);

static const struct known_name *wait_named(const struct trace *trace, enum lane_kind kind, const char *name) {
    const struct known_name *known = KINDS[kind].waits ? known_name_find(KINDS[kind].waits, name) : NULL;
    return known || !kind_is(kind, KIND_ANNOTATION) || !KINDS[kind].waits
               ? known
               : known_name_among(ZONE_WAITS, name, &trace->zones);
}

const struct known_name *wait_meaning(const struct trace *trace, uint32_t event) {
    const struct range_ref range = trace_range_of(trace, event);
    const struct lane *lane = trace_lane(trace, range.lane);
    return wait_named(trace, lane->kind, trace_label(trace, lane, range.index));
}

static uint8_t *states_by_name(const struct trace *trace, const struct lane *lane) {
    const struct pool *names = trace_names_of(trace, lane);
    uint8_t *parts = memory_alloc(pool_count(names), sizeof *parts);
    bool any = false;
    for (uint32_t id = 0; id < pool_count(names); id++) {
        const struct known_name *known = wait_named(trace, lane->kind, pool_text(names, id));
        parts[id] = (uint8_t)(known ? known->state : STATE_RUNNING);
        any |= known != NULL;
    }
    if (any) return parts;
    free(parts);
    return NULL;
}

/* Finds which states the capture can show. A traced API shows all that its calls can stand for, even if none
 * was made; ranges show states only if one of them has a wait's name. */
static void learn_kinds(struct state_build *build) {
    const struct trace *trace = build->trace;
    bool seen[LANE_KIND_COUNT] = {0}, *shows = build->states->shows;
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        const enum name_role list = KINDS[lane->kind].waits;
        shows[STATE_PREEMPTED] |= lane->kind == LANE_OFF_CPU;
        shows[STATE_GPU_WAIT] |= lane->kind == LANE_CALLS;
        if (seen[lane->kind] || !list) continue;
        seen[lane->kind] = true;
        build->parts[lane->kind] = states_by_name(trace, lane);
        if (kind_is(lane->kind, KIND_ANNOTATION)) {
            for (uint32_t zone = 0; build->parts[lane->kind] && zone < pool_count(&trace->zones); zone++)
                shows[build->parts[lane->kind][zone]] = true;
            continue;
        }
        for (const struct known_name *row = known_names(list); row->text; row++) {
            shows[row->state] = true;
            build->states->sees_thread_waits |=
                row->state == STATE_THREAD_WAIT && lane->kind != LANE_TRACED && lane->kind != LANE_LOCK_WAITS;
        }
    }
    build->has_collective_threads = build->states->sees_thread_waits && trace_has_collective_threads(trace);
    shows[STATE_COMMUNICATION] |= build->has_collective_threads;
    for (enum thread_state state = STATE_RUNNING + 1; state < STATE_COUNT; state++)
        build->states->shows_any_wait |= shows[state];
    shows[STATE_RUNNING] = true;
    build->communicates_on_gpu = gpu_communicates(&trace->gpu);
}

static bool launches_collective(const struct trace *trace, uint32_t call) {
    const struct range_ref work = launch_first_work(trace, call);
    return work.lane != NO_ID &&
           trace_operation_at(trace, trace_lane(trace, work.lane), work.index)->family ==
               FAMILY_COMMUNICATION;
}

/* Whether a collective's range leaves the waiting to a kernel, and does not block on it. `*call` is a call of
 * the thread at or before the range's first. */
static bool only_queues(const struct trace *trace, const struct lane *lane, size_t index, size_t *call) {
    const struct track *track = trace_track_of(trace, lane);
    const size_t end = track->first_call + track->call_count;
    const struct cuda_call *calls = trace->gpu.calls.items;
    bool has_launched = false;
    while (*call < end && calls[*call].start_ns < lane->start_ns[index]) ++*call;
    for (; *call < end && calls[*call].start_ns < lane->end_ns[index]; ++*call) {
        if (has_launched && role_always_blocks(trace->gpu.effects[*call].role)) return false;
        has_launched = has_launched || launches_collective(trace, (uint32_t)*call);
    }
    return has_launched || wait_named(trace, lane->kind, trace_label(trace, lane, index))->only_queues;
}

/* `*call` is kept as in only_queues(). */
static bool makes_calls(const struct trace *trace, const struct lane *lane, size_t index, size_t *call) {
    const struct track *track = trace_track_of(trace, lane);
    const size_t end = track->first_call + track->call_count;
    while (*call < end && trace->gpu.calls.items[*call].start_ns < lane->start_ns[index]) ++*call;
    return *call < end && trace->gpu.calls.items[*call].start_ns < lane->end_ns[index];
}

/* A zone that makes CUDA calls is not one wait: the calls tell where it waits, and for which work. */
static bool zone_waits(const struct state_build *build, const struct lane *lane, size_t index, size_t *call) {
    if (build->parts[lane->kind][lane->name[index]] != STATE_COMMUNICATION)
        return !makes_calls(build->trace, lane, index, call);
    return !build->communicates_on_gpu || !only_queues(build->trace, lane, index, call);
}

static bool is_only_sampled_thread(const struct trace *trace, const struct track *track) {
    for (const struct track *other = trace->tracks.items; other < ARRAY_END(trace->tracks); other++)
        if (other->process == track->process && (other == track) != (other->samples[STACKS_PYTHON].count > 0))
            return false;
    return true;
}

static bool passes_gil(const struct stacks *stacks, uint32_t chain) {
    enum { DEEPEST = 3 };
    for (int depth = 0; depth < DEEPEST && chain != NO_ID;
         depth++, chain = stacks->levels.items[chain].caller)
        if (known_name_find(GIL_FUNCTIONS,
                            stacks_function_name(stacks, stacks_site_of(stacks, chain)->function)))
            return true;
    return false;
}

/* A process's only Python thread yields the GIL to the profiler's sampler alone. Such a wait gets a call
 * chain if it is long, which it is only when one of the two lacks a CPU. So it is left to the context
 * switches. */
static void add_named_waits(struct found_waits *found, const struct state_build *build,
                            const struct lane *lane) {
    const uint8_t *parts = build->parts[lane->kind];
    const bool is_zone = kind_is(lane->kind, KIND_ANNOTATION);
    const struct track *track = trace_track_of(build->trace, lane);
    const bool yields_to_sampler = lane->kind == LANE_OS && track->samples[STACKS_PYTHON].count &&
                                   is_only_sampled_thread(build->trace, track);
    size_t call = track->first_call;
    for (size_t i = 0; parts && i < lane->count; i++) {
        const enum thread_state state = parts[lane->name[i]];
        if (yields_to_sampler && state == STATE_THREAD_WAIT &&
            passes_gil(&build->trace->stacks, lane_call_chain(lane, i)))
            continue;
        if (state != STATE_RUNNING && (!is_zone || zone_waits(build, lane, i, &call)))
            ARRAY_PUSH(*found, (struct found_wait){lane->start_ns[i], lane->end_ns[i],
                                                   lane->first_event + (uint32_t)i, state});
    }
}

static void add_blocking_calls(struct found_waits *found, const struct gpu *gpu, const struct lane *lane) {
    for (size_t i = 0; i < lane->count; i++) {
        if (!gpu->effects[lane->row[i]].blocks) continue;
        if (i && lane->row[i - 1] + 1 == lane->row[i] && gpu_poll_continues(gpu, lane->row[i]) &&
            found->count)
            ARRAY_LAST(*found).end_ns = lane->end_ns[i];
        else
            ARRAY_PUSH(*found, (struct found_wait){lane->start_ns[i], lane->end_ns[i],
                                                   lane->first_event + (uint32_t)i, STATE_GPU_WAIT});
    }
}

static void mark_collectives(const struct found_waits *found, const struct trace *trace,
                             const struct track *track) {
    const struct wake_times wakes = collective_wakes_of(trace, track);
    for (struct found_wait *wait = found->items; wait < ARRAY_END(*found); wait++)
        if (wait->state == STATE_THREAD_WAIT &&
            collective_ends_wait(&wakes, (struct span){wait->start_ns, wait->end_ns}))
            wait->state = STATE_COMMUNICATION;
    free(wakes.items);
}

static struct found_waits find_waits(const struct state_build *build, const struct track *track) {
    struct found_waits found = {0};
    size_t sources = 0;
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(build->trace, id);
        const size_t before = found.count;
        if (lane->kind == LANE_CALLS)
            add_blocking_calls(&found, &build->trace->gpu, lane);
        else
            add_named_waits(&found, build, lane);
        sources += found.count > before;
    }
    if (build->has_collective_threads) mark_collectives(&found, build->trace, track);
    if (sources < 2) return found;
    /* Of those that begin together, the outermost comes first. */
    sort_by_leading_time(found.items, found.count, sizeof *found.items);
    for (size_t from = 0, to = 0; from < found.count; from = to) {
        while (to < found.count && found.items[to].start_ns == found.items[from].start_ns) to++;
        SORT_BY(found.items + from, to - from, wait, key_falling(wait->end_ns));
    }
    return found;
}

/* Takes what is left of a wait after those before it. */
static void append(struct waits *waits, struct found_wait wait) {
    if (waits->count) wait.start_ns = MAX(wait.start_ns, waits->end_ns[waits->count - 1]);
    if (wait.start_ns >= wait.end_ns) return;
    waits->start_ns[waits->count] = wait.start_ns;
    waits->end_ns[waits->count] = wait.end_ns;
    waits->event[waits->count] = wait.event;
    waits->state[waits->count++] = (uint8_t)wait.state;
}

static void size_waits(struct waits *waits, size_t count) {
    waits->start_ns = memory_resize(waits->start_ns, count, sizeof *waits->start_ns);
    waits->end_ns = memory_resize(waits->end_ns, count, sizeof *waits->end_ns);
    waits->event = memory_resize(waits->event, count, sizeof *waits->event);
    waits->state = memory_resize(waits->state, count, sizeof *waits->state);
}

/* The Python sampler borrows the thread's CPU a few times for each sample, very briefly. Such stretches are
 * no preemption, unless they come to more than the sampler explains. */
static int64_t shortest_preemption_ns(const struct track *track, const struct lane *off) {
    enum { BRIEF_NS = 100000, A_SAMPLE_NS = 120000 };
    const int64_t samplers_ns = (int64_t)track->samples[STACKS_PYTHON].count * A_SAMPLE_NS;
    int64_t brief_ns = 0;
    for (size_t i = 0; samplers_ns && i < off->count; i++)
        brief_ns += span_length(lane_span(off, i)) < BRIEF_NS ? span_length(lane_span(off, i)) : 0;
    return brief_ns < samplers_ns ? BRIEF_NS : 0;
}

static void build_track(void *context, size_t id, size_t worker) {
    (void)worker;
    const struct state_build *build = context;
    const struct track *track = &build->trace->tracks.items[id];
    struct lane off = {0};
    for (uint32_t lane = track->first_lane; lane < track->first_lane + track->lane_count; lane++)
        if (trace_lane(build->trace, lane)->kind == LANE_OFF_CPU) off = *trace_lane(build->trace, lane);
    const struct found_waits found = find_waits(build, track);
    const int64_t shortest_off_ns = shortest_preemption_ns(track, &off);
    struct waits waits = {0};
    /* Each wait can cut a stretch off the CPU in two. */
    size_waits(&waits, found.count + (off.count ? found.count + off.count : 0));
    for (size_t i = 0, out = 0; i <= found.count; i++) {
        const int64_t until_ns = i < found.count ? found.items[i].start_ns : INT64_MAX;
        for (; out < off.count && off.start_ns[out] < until_ns; out++) {
            if (span_length(lane_span(&off, out)) >= shortest_off_ns)
                append(&waits, (struct found_wait){off.start_ns[out], MIN(off.end_ns[out], until_ns),
                                                   off.first_event + (uint32_t)out, STATE_PREEMPTED});
            if (off.end_ns[out] > until_ns) break;
        }
        if (i < found.count) append(&waits, found.items[i]);
    }
    free(found.items);
    size_waits(&waits, waits.count);
    waits_mark(&waits);
    build->states->tracks[id] = waits;
}

void waits_mark(struct waits *waits) {
    struct breakdown sum = {0};
    waits->marks = memory_resize(waits->marks, waits->count / WAITS_A_MARK + 1, sizeof *waits->marks);
    for (size_t i = 0; i <= waits->count; i++) {
        if (i % WAITS_A_MARK == 0) waits->marks[i / WAITS_A_MARK] = sum;
        if (i < waits->count) sum.ns[waits->state[i]] += span_length(waits_span(waits, i));
    }
}

void states_build(struct states *states, const struct trace *trace, struct task *task) {
    *states = (struct states){.tracks = memory_zeroed(trace->tracks.count, sizeof(struct waits)),
                              .track_count = trace->tracks.count};
    struct state_build build = {.trace = trace, .states = states};
    learn_kinds(&build);
    if (states->shows_any_wait) task_run(task, trace->tracks.count, build_track, &build);
    for (size_t kind = 0; kind < LANE_KIND_COUNT; kind++) free(build.parts[kind]);
}

struct breakdown states_mark_unseen(const struct states *states, struct breakdown breakdown) {
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (!states->shows[state]) breakdown.ns[state] = -1;
    return breakdown;
}

void states_free(struct states *states) {
    for (struct waits *waits = states->tracks; waits < states->tracks + states->track_count; waits++) {
        free(waits->start_ns);
        free(waits->end_ns);
        free(waits->event);
        free(waits->state);
        free(waits->marks);
    }
    free(states->tracks);
}
