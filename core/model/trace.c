#include "core/model/trace.h"

#include "core/base/sort.h"

/* Keys leave their top five bits to the builder. */
#define STREAM_BIT (UINT64_C(1) << 58)
enum { ID_MASK = 0xffffff, DEVICE_MASK = 0x3ff, STREAM_MASK = 0xffffff };

const char *lane_kind_name(enum lane_kind kind) {
    static const char *const names[] = {"unfinished", "push/pop", "crossing", "start/end", "GIL",
                                        "marks",      "python",   "CUDA",     "GPU"};
    return names[kind];
}

uint64_t thread_key(uint32_t pid, uint32_t tid) {
    return (uint64_t)(pid & ID_MASK) << 24 | (tid & ID_MASK);
}

uint64_t stream_key(uint32_t pid, uint32_t device, uint32_t stream) {
    return STREAM_BIT | (uint64_t)(pid & ID_MASK) << 34 | (uint64_t)(device & DEVICE_MASK) << 24 |
           (stream & STREAM_MASK);
}

struct track track_from_key(uint64_t key) {
    if (key & STREAM_BIT)
        return (struct track){.key = key,
                              .is_stream = true,
                              .pid = key >> 34 & ID_MASK,
                              .device = key >> 24 & DEVICE_MASK,
                              .tid = key & STREAM_MASK};
    return (struct track){.key = key, .pid = key >> 24 & ID_MASK, .tid = key & ID_MASK};
}

static int compare_track(const void *key, const void *track) {
    return ORDER(*(const uint64_t *)key, ((const struct track *)track)->key);
}

uint32_t trace_find_track(const struct trace *trace, uint64_t key) {
    if (!trace->tracks.count) return NO_ID;
    const struct track *found =
        bsearch(&key, trace->tracks.items, trace->tracks.count, sizeof *found, compare_track);
    return found ? (uint32_t)(found - trace->tracks.items) : NO_ID;
}

static int compare_process(const void *pid, const void *process) {
    return ORDER(*(const uint32_t *)pid, ((const struct process *)process)->pid);
}

struct process *trace_find_process(const struct trace *trace, uint32_t pid) {
    if (!trace->processes.count) return NULL;
    return bsearch(&pid, trace->processes.items, trace->processes.count, sizeof(struct process),
                   compare_process);
}

const struct lane *trace_child_lane(const struct trace *trace, const struct lane *lane) {
    const struct lane *next = lane + 1;
    const bool exists = next < trace->lanes.items + trace->lanes.count;
    return lane->kind == LANE_NESTED && exists && next->kind == LANE_NESTED && next->depth ? next : NULL;
}

/* The range that is open at `time_ns`, or lane->count. O(log n). */
static size_t lane_range_at(const struct lane *lane, int64_t time_ns) {
    const size_t index = search_at_least(lane->end_ns, 0, lane->count, time_ns + 1);
    return index < lane->count && lane->start_ns[index] <= time_ns ? index : lane->count;
}

struct range_ref trace_parent(const struct trace *trace, struct range_ref range) {
    const struct lane *lane = trace_lane(trace, range.lane);
    if (lane->kind != LANE_NESTED || !lane->depth) return NO_RANGE;
    return (struct range_ref){range.lane - 1, lane_range_at(lane - 1, lane->start_ns[range.index])};
}

/* Returns the children's total length, and the longest of them. */
static int64_t sum_children(const struct trace *trace, struct range_ref range, struct range_ref *longest) {
    const struct lane *lane = trace_lane(trace, range.lane), *children = trace_child_lane(trace, lane);
    int64_t sum_ns = 0, longest_ns = 0;
    *longest = NO_RANGE;
    if (!children) return 0;
    for (size_t i = search_at_least(children->start_ns, 0, children->count, lane->start_ns[range.index]);
         i < children->count && children->start_ns[i] < lane->end_ns[range.index]; i++) {
        const int64_t length_ns = span_length(lane_span(children, i));
        sum_ns += length_ns;
        if (length_ns <= longest_ns) continue;
        longest_ns = length_ns;
        *longest = (struct range_ref){range.lane + 1, i};
    }
    return sum_ns;
}

struct range_ref trace_longest_child(const struct trace *trace, struct range_ref range) {
    struct range_ref longest;
    sum_children(trace, range, &longest);
    return longest;
}

int64_t trace_self_ns(const struct trace *trace, struct range_ref range) {
    struct range_ref longest;
    return span_length(lane_span(trace_lane(trace, range.lane), range.index)) -
           sum_children(trace, range, &longest);
}

struct range_ref trace_innermost_at(const struct trace *trace, uint32_t track, int64_t time_ns,
                                    const bool *skipped) {
    const struct track *owner = &trace->tracks.items[track];
    struct range_ref found = NO_RANGE;
    for (uint32_t id = owner->first_lane; id < owner->first_lane + owner->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->kind != LANE_NESTED) continue;
        const size_t index = lane_range_at(lane, time_ns);
        if (index == lane->count) break;
        if (!skipped || !skipped[lane->name[index]]) found = (struct range_ref){id, index};
    }
    return found;
}

const char *trace_label(const struct trace *trace, const struct lane *lane, size_t index) {
    const uint32_t name = lane->name[index];
    if (lane->kind == LANE_PYTHON) return stacks_function_name(&trace->stacks, name);
    if (lane->kind == LANE_CALLS) return pool_text(&trace->gpu.strings, name);
    if (lane->kind == LANE_GPU) return pool_text(&trace->gpu.strings, trace->gpu.operations.items[name].name);
    return trace_zone_name(trace, name);
}

void trace_fetch_detail(const struct trace *trace, struct range_ref range, struct range_detail *detail) {
    const struct lane *lane = trace_lane(trace, range.lane);
    *detail = (struct range_detail){0};
    if (lane_names_zones(lane) && trace->details.fetch && lane->row[range.index] != NO_ID)
        trace->details.fetch(trace->details.context, lane->row[range.index], detail);
}

void range_detail_free(struct range_detail *detail) {
    free(detail->raw_name);
    free(detail->domain);
    free(detail->category);
    free(detail->payload);
    free(detail->source);
    *detail = (struct range_detail){0};
}

void trace_free(struct trace *trace) {
    if (trace->details.close) trace->details.close(trace->details.context);
    for (size_t i = 0; i < trace->tracks.count; i++) {
        struct track *track = &trace->tracks.items[i];
        for (size_t source = 0; source < STACK_SOURCE_COUNT; source++) samples_free(&track->samples[source]);
        launched_free(&track->launched);
        free(track->name);
    }
    for (size_t i = 0; i < trace->processes.count; i++) free(trace->processes.items[i].name);
    for (size_t i = 0; i < trace->columns.count; i++) free(trace->columns.items[i]);
    pool_free(&trace->zones);
    free(trace->zone_colors.items);
    free(trace->lanes.items);
    free(trace->tracks.items);
    free(trace->processes.items);
    free(trace->columns.items);
    free(trace->summary.items);
    stacks_free(&trace->stacks);
    gpu_free(&trace->gpu);
    capture_free(&trace->capture);
    *trace = (struct trace){0};
}
