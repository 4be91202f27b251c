/* A rank's communication: on the GPU if it has any there, else in MPI calls and in ranges named for
 * collectives. */
#include "core/analysis/ranks/reduction.h"
#include "core/model/launches.h"

/* More would make a rank too large to store, and tell no more than the last of each step does. */
enum { MOST_COLLECTIVES = 8192, MOST_KINDS = 64 };

struct exchange {
    struct span span;
    int64_t called_ns;
    const char *name; /* interned */
};

NAMED_ARRAY(exchanges, struct exchange);

static void add_kernels(struct exchanges *found, const struct trace *trace, uint32_t id) {
    const struct lane *lane = trace_lane(trace, id);
    for (size_t i = 0; i < lane->count; i++) {
        if (trace_operation_at(trace, lane, i)->family != FAMILY_COMMUNICATION) continue;
        const uint32_t call = launch_call_of(trace, (struct range_ref){id, i});
        ARRAY_PUSH(*found, (struct exchange){lane_span(lane, i),
                                             call == NO_ID ? lane->start_ns[i]
                                                           : trace->gpu.calls.items[call].start_ns,
                                             trace_label(trace, lane, i)});
    }
}

static struct exchanges find_on_gpu(const struct reduction *reduction) {
    const struct trace *trace = reduction->run->trace;
    struct exchanges found = {0};
    if (!gpu_communicates(&trace->gpu)) return found;
    for (uint32_t id = 0; id < trace->lanes.count; id++)
        if (trace_lane(trace, id)->kind == LANE_GPU &&
            reduction_has_track(reduction, trace_track_of(trace, trace_lane(trace, id))))
            add_kernels(&found, trace, id);
    return found;
}

static void add_waits(struct exchanges *found, const struct trace *trace, const struct waits *waits) {
    for (size_t i = 0; i < waits->count; i++) {
        if (waits->state[i] != STATE_COMMUNICATION) continue;
        const struct range_ref range = trace_range_of(trace, waits->event[i]);
        const struct lane *lane = trace_lane(trace, range.lane);
        ARRAY_PUSH(*found, (struct exchange){waits_span(waits, i), waits->start_ns[i],
                                             trace_label(trace, lane, range.index)});
    }
}

static struct exchanges find_on_cpu(const struct reduction *reduction) {
    const struct trace *trace = reduction->run->trace;
    const struct states *states = run_states(reduction->run);
    struct exchanges found = {0};
    for (size_t id = 0; states->shows[STATE_COMMUNICATION] && id < trace->tracks.count; id++)
        if (reduction_has_track(reduction, &trace->tracks.items[id]))
            add_waits(&found, trace, &states->tracks[id]);
    return found;
}

bool process_communicates(const struct run *run, const struct process *process) {
    const struct reduction reduction = {.run = run, .process = process};
    struct exchanges found = find_on_cpu(&reduction);
    if (!found.count) found = find_on_gpu(&reduction);
    free(found.items);
    return found.count && process->main_track != NO_ID;
}

/* Sorts them by start. */
static struct coverage cover(struct exchanges *exchanges) {
    struct coverage coverage = {0};
    sort_by_leading_time(exchanges->items, exchanges->count, sizeof *exchanges->items);
    for (size_t i = 0; i < exchanges->count; i++) scope_add(&coverage.stretches, exchanges->items[i].span);
    coverage_add_up(&coverage);
    return coverage;
}

/* A message joins only two ranks, as the stages of a pipeline are joined. */
static bool is_meeting(const char *name) {
    return known_name_find(MEETING_CALLS, name) || !known_name_find(NEVER_MEETINGS, name);
}

static void thin_out(struct rank *rank) {
    struct collective *all = rank->collectives.items;
    const size_t count = rank->collectives.count, stride = count / MOST_COLLECTIVES + 1;
    if (stride == 1) return;
    rank->collectives.count = 0;
    for (size_t i = 0; i < count; i++)
        if (rank->has_steps ? all[i].step != NO_ID && (i + 1 == count || all[i + 1].step != all[i].step)
                            : i % stride == 0)
            all[rank->collectives.count++] = all[i];
}

static void take_exchanges(struct rank *rank, const struct exchanges *exchanges,
                           const struct coverage *coverage) {
    struct map kinds = {0};
    bool meets[MOST_KINDS] = {0};
    size_t cursor = 0;
    int64_t covered_ns = INT64_MIN;
    const int64_t before_ns =
        coverage_ns(coverage, (struct span){ALL_TIME.start_ns, rank->steps.items[0].start_ns});
    for (const struct exchange *one = exchanges->items; one < ARRAY_END(*exchanges); one++) {
        const uint32_t step = rank_step_at(rank, &cursor, one->called_ns),
                       kind = map_find_or_add(&kinds, (uintptr_t)one->name, (uint32_t)rank->kinds.count);
        if (step != NO_ID)
            rank->steps.items[step].waited_ns +=
                MAX(one->span.end_ns - MAX(one->span.start_ns, covered_ns), 0);
        covered_ns = MAX(covered_ns, one->span.end_ns);
        if (kind >= MOST_KINDS) continue;
        if (kind == rank->kinds.count) {
            ARRAY_PUSH(rank->kinds, (struct collective_kind){.name = memory_string(one->name)});
            meets[kind] = is_meeting(one->name);
        }
        struct collective_kind *total = &rank->kinds.items[kind];
        if (step != NO_ID)
            *total = (struct collective_kind){total->name, total->count + 1,
                                              total->total_ns + span_length(one->span),
                                              MAX(total->max_ns, span_length(one->span))};
        if (meets[kind])
            ARRAY_PUSH(
                rank->collectives,
                (struct collective){
                    one->span.start_ns, one->span.end_ns,
                    coverage_ns(coverage, (struct span){ALL_TIME.start_ns, one->span.end_ns}) - before_ns,
                    kind, step});
    }
    ARRAY_SORT(rank->collectives, item, key_rising(item->end_ns));
    thin_out(rank);
    map_free(&kinds);
}

void reduction_add_communication(struct reduction *reduction) {
    struct rank *rank = reduction->rank;
    struct exchanges on_cpu = find_on_cpu(reduction), on_gpu = find_on_gpu(reduction);
    struct coverage kernels = cover(&on_gpu);
    reduction->on_cpu = cover(&on_cpu);
    if (rank->steps.count)
        take_exchanges(rank, on_gpu.count ? &on_gpu : &on_cpu, on_gpu.count ? &kernels : &reduction->on_cpu);
    /* A library's own thread may communicate while the loop's computes, and only the loop's waiting is
     * certain. */
    rank->exposed_ns = MAX(rank->breakdown.ns[STATE_COMMUNICATION], 0);
    reduction->on_gpu = kernels;
    free(on_cpu.items);
    free(on_gpu.items);
}
