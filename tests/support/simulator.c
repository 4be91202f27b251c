#include "tests/support/simulator.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "tests/support/gpu_cases.h"

enum {
    LAUNCH_NS = 4000,
    LAUNCH_LAG_NS = 5000,
    ORDER_LAG_NS = 1000,
    RETURN_NS = 3000,
    WAKING_NS = 40000,
    FIRST_PID = 100
};

struct running_thread {
    int64_t now_ns, step_start_ns, zone_start_ns, capped_ns;
    int64_t waiting_since_ns; /* -1 unless it is blocked */
    const char *zone;
    int step, at;
    bool has_met; /* in this step */
};

struct stream_state {
    ARRAY(int64_t) ends_ns;
};

struct scheduler {
    const struct simulation *simulation;
    struct export_file *file;
    struct running_thread threads[MOST_THREADS];
    struct stream_state streams[MOST_THREADS][MOST_STREAMS]; /* by rank */
    int64_t queued[MOST_THREADS], correlation;
    int lock_holder; /* -1: none */
    int64_t last_done_ns;
};

static const struct instruction *instruction_of(const struct scheduler *scheduler, int id) {
    return &scheduler->simulation->threads[id].script[scheduler->threads[id].at];
}

static bool leads_rank(const struct simulation *simulation, int id) {
    return simulation->threads[id].script->operation &&
           (!id || simulation->threads[id - 1].rank != simulation->threads[id].rank);
}

static bool is_changed(const struct simulation *simulation, const char *name) {
    return simulation->changed && name && !strcmp(simulation->changed, name);
}

static int64_t length_ns(const struct scheduler *scheduler, int id, const char *keyword) {
    const struct simulation *simulation = scheduler->simulation;
    const struct running_thread *thread = &scheduler->threads[id];
    const struct instruction *instruction = instruction_of(scheduler, id);
    const uint64_t dice =
        hash_integer(simulation->seed << 40 | (uint64_t)(id << 28 | thread->step << 8 | thread->at));
    const bool changes = is_changed(simulation, keyword) || is_changed(simulation, instruction->name) ||
                         is_changed(simulation, thread->zone);
    return llround((double)instruction->ns * (1 + simulation->jitter * ((double)(dice % 2001) / 1000 - 1)) *
                   (changes ? simulation->factor : 1));
}

static void add_os_call(const struct scheduler *scheduler, const char *name, int64_t start_ns,
                        int64_t end_ns) {
    if (scheduler->file && end_ns > start_ns) export_os_call(scheduler->file, name, start_ns, end_ns);
}

static void add_cuda_call(struct scheduler *scheduler, int id, const char *name, int64_t end_ns) {
    if (scheduler->file)
        export_call(scheduler->file, name, ++scheduler->correlation, scheduler->threads[id].now_ns, end_ns);
    scheduler->threads[id].now_ns = end_ns;
}

/* When all that a rank has launched is done. */
static int64_t drained_ns(const struct scheduler *scheduler, int rank) {
    int64_t end_ns = 0;
    for (const struct stream_state *stream = scheduler->streams[rank];
         stream < scheduler->streams[rank] + MOST_STREAMS; stream++)
        if (stream->ends_ns.count) end_ns = MAX(end_ns, ARRAY_LAST(stream->ends_ns));
    return end_ns;
}

static void launch(struct scheduler *scheduler, int id) {
    const struct simulation *simulation = scheduler->simulation;
    const struct instruction *instruction = instruction_of(scheduler, id);
    const int rank = simulation->threads[id].rank;
    struct stream_state *streams = scheduler->streams[rank], *stream = &streams[instruction->id];
    const size_t depth = (size_t)simulation->launch_queue;
    const bool is_kernel = instruction->operation == DO_LAUNCH;
    int64_t return_ns = scheduler->threads[id].now_ns;
    if (depth && stream->ends_ns.count >= depth)
        return_ns = MAX(return_ns, stream->ends_ns.items[stream->ends_ns.count - depth]);
    return_ns += llround(LAUNCH_NS * (is_changed(simulation, "cpu") ? simulation->factor : 1));
    int64_t start_ns = return_ns + LAUNCH_LAG_NS;
    for (int other = 0; other < MOST_STREAMS; other++)
        if (streams[other].ends_ns.count &&
            (other == instruction->id || (simulation->has_default_stream && (!other || !instruction->id))))
            start_ns = MAX(start_ns, ARRAY_LAST(streams[other].ends_ns) + ORDER_LAG_NS);
    const int64_t end_ns = start_ns + length_ns(scheduler, id, is_kernel ? "gpu" : "copies");
    ARRAY_PUSH(stream->ends_ns, end_ns);
    const bool blocks =
        !is_kernel && (instruction->operation == DO_PAGEABLE_COPY || !strstr(instruction->name, "Async"));
    add_cuda_call(scheduler, id, is_kernel ? "cudaLaunchKernel" : instruction->name,
                  blocks ? end_ns + RETURN_NS : return_ns);
    struct export_file *file = scheduler->file;
    if (file && is_kernel)
        export_kernel(file, instruction->name, scheduler->correlation, rank, start_ns, end_ns);
    if (file && is_kernel && instruction->id)
        export_sql(file,
                   "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET streamId = %d WHERE rowid = last_insert_rowid()",
                   7 + instruction->id);
    if (file && !is_kernel)
        export_sql(file,
                   "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (%" PRId64 ", %" PRId64 ", %d, %d, %" PRId64
                   ", %" PRId64 ", 1000000, %d, %d, %d, NULL)",
                   start_ns, end_ns, rank, 7 + instruction->id, scheduler->correlation,
                   file->thread >> 24 << 24, TO_DEVICE,
                   instruction->operation == DO_PAGEABLE_COPY ? PAGEABLE_MEMORY : PINNED_MEMORY,
                   DEVICE_MEMORY);
}

static bool is_at_meeting(const struct scheduler *scheduler, int id, int step) {
    return scheduler->threads[id].step > step ||
           (scheduler->threads[id].step == step && scheduler->threads[id].waiting_since_ns >= 0) ||
           (scheduler->threads[id].step == step && scheduler->threads[id].has_met);
}

static bool can_go_on(const struct scheduler *scheduler, int id) {
    const struct instruction *instruction = instruction_of(scheduler, id);
    if (instruction->operation == DO_LOCK) return scheduler->lock_holder < 0;
    if (instruction->operation == DO_PUT) return scheduler->queued[instruction->id] < instruction->ns;
    if (instruction->operation == DO_TAKE) return scheduler->queued[instruction->id] > 0;
    for (int other = 0; instruction->operation == DO_MEET && other < MOST_THREADS; other++)
        if (other != id && leads_rank(scheduler->simulation, other) &&
            !is_at_meeting(scheduler, other, scheduler->threads[id].step))
            return false;
    return true;
}

static void execute(struct scheduler *scheduler, int id) {
    enum { MEETING_NS = 50000 };
    struct running_thread *thread = &scheduler->threads[id];
    const struct instruction *instruction = instruction_of(scheduler, id);
    const int64_t from_ns = thread->waiting_since_ns < 0 ? thread->now_ns : thread->waiting_since_ns;
    const char *range = NULL, *call = NULL;
    switch (instruction->operation) {
    case DO_WORK: range = instruction->name, thread->now_ns += length_ns(scheduler, id, "cpu"); break;
    case DO_BEGIN: thread->zone = instruction->name, thread->zone_start_ns = from_ns; break;
    case DO_END:
        if (scheduler->file) export_range(scheduler->file, thread->zone, thread->zone_start_ns, from_ns);
        thread->zone = NULL;
        break;
    case DO_OS_CALL: call = instruction->name, thread->now_ns += length_ns(scheduler, id, NULL); break;
    case DO_CAP:
        call = "nanosleep",
        thread->capped_ns = thread->now_ns = MAX(from_ns, thread->capped_ns + instruction->ns);
        break;
    case DO_LOCK: call = "pthread_mutex_lock", scheduler->lock_holder = id; break;
    case DO_UNLOCK: scheduler->lock_holder = -1; break;
    case DO_PUT: call = "pthread_cond_wait", scheduler->queued[instruction->id]++; break;
    case DO_TAKE: call = "pthread_cond_wait", scheduler->queued[instruction->id]--; break;
    case DO_MEET: range = "gloo:all_reduce", thread->now_ns += MEETING_NS, thread->has_met = true; break;
    case DO_CUDA_CALL:
        add_cuda_call(scheduler, id, instruction->name, from_ns + length_ns(scheduler, id, "cpu"));
        break;
    case DO_SYNC:
        if (!is_changed(scheduler->simulation, "syncs"))
            add_cuda_call(scheduler, id, "cudaDeviceSynchronize",
                          MAX(from_ns, drained_ns(scheduler, scheduler->simulation->threads[id].rank)) +
                              RETURN_NS);
        break;
    default:
        for (int i = 0; i < MAX(instruction->times, 1); i++) launch(scheduler, id);
    }
    if (call) add_os_call(scheduler, call, from_ns, thread->now_ns);
    if (range && scheduler->file) export_range(scheduler->file, range, from_ns, thread->now_ns);
    thread->waiting_since_ns = -1;
}

static void end_step(struct scheduler *scheduler, int id) {
    struct running_thread *thread = &scheduler->threads[id];
    if (scheduler->file && leads_rank(scheduler->simulation, id))
        export_range(scheduler->file, "step", thread->step_start_ns, thread->now_ns);
    if (!id) scheduler->last_done_ns = MAX(thread->now_ns, drained_ns(scheduler, 0));
    thread->step_start_ns = thread->now_ns;
    thread->step++;
    thread->at = 0;
    thread->has_met = false;
}

/* The thread whose clock is earliest among those that can go on, or -1. One that was blocked is woken now. */
static int next_thread(struct scheduler *scheduler, int64_t now_ns) {
    int best = -1;
    for (int id = 0; id < MOST_THREADS; id++) {
        struct running_thread *thread = &scheduler->threads[id];
        const bool is_blocked = thread->waiting_since_ns >= 0 && thread->now_ns == thread->waiting_since_ns;
        if (!scheduler->simulation->threads[id].script->operation ||
            (is_blocked && !can_go_on(scheduler, id)) ||
            (leads_rank(scheduler->simulation, id) && thread->step == scheduler->simulation->steps))
            continue;
        if (is_blocked)
            thread->now_ns = now_ns + (instruction_of(scheduler, id)->operation == DO_MEET ? 1 : WAKING_NS);
        /* A lock passes straight to the thread that it wakes. */
        if (is_blocked && instruction_of(scheduler, id)->operation == DO_LOCK) return id;
        if (best < 0 || thread->now_ns < scheduler->threads[best].now_ns) best = id;
    }
    return best;
}

static bool ranks_are_done(const struct scheduler *scheduler) {
    for (int id = 0; id < MOST_THREADS; id++)
        if (leads_rank(scheduler->simulation, id) &&
            scheduler->threads[id].step < scheduler->simulation->steps)
            return false;
    return true;
}

int64_t simulate(const struct simulation *simulation, struct export_file *file) {
    struct scheduler scheduler = {.simulation = simulation, .file = file, .lock_holder = -1};
    for (int id = 0; id < MOST_THREADS; id++) scheduler.threads[id].waiting_since_ns = -1;
    int64_t now_ns = 0;
    for (int id; !ranks_are_done(&scheduler) && (id = next_thread(&scheduler, now_ns)) >= 0;) {
        struct running_thread *thread = &scheduler.threads[id];
        const int pid = FIRST_PID + 10 * simulation->threads[id].rank;
        if (thread->waiting_since_ns < 0 || instruction_of(&scheduler, id)->operation != DO_LOCK)
            now_ns = thread->now_ns;
        if (file) export_on_thread(file, pid, leads_rank(simulation, id) ? pid : pid + id);
        if (!can_go_on(&scheduler, id)) {
            thread->now_ns = thread->waiting_since_ns =
                thread->waiting_since_ns < 0 ? thread->now_ns : thread->waiting_since_ns;
            continue;
        }
        execute(&scheduler, id);
        if (++thread->at == MOST_INSTRUCTIONS || !instruction_of(&scheduler, id)->operation)
            end_step(&scheduler, id);
    }
    for (int i = 0; i < MOST_THREADS * MOST_STREAMS; i++)
        free(scheduler.streams[i / MOST_STREAMS][i % MOST_STREAMS].ends_ns.items);
    return scheduler.last_done_ns / simulation->steps;
}
