#include "core/model/trace.h"

#include "core/base/sort.h"
#include "core/base/text.h"

struct range_ref trace_range_of(const struct trace *trace, uint32_t event) {
    size_t lane = 0;
    for (size_t left = trace->lanes.count; left > 1; left -= left / 2)
        lane += trace->lanes.items[lane + left / 2].first_event <= event ? left / 2 : 0;
    return (struct range_ref){(uint32_t)lane, event - trace->lanes.items[lane].first_event};
}

size_t trace_count_events(const struct trace *trace, enum lane_kind kind) {
    size_t count = trace->events_left_out[kind];
    for (size_t id = 0; id < trace->lanes.count; id++)
        if (trace->lanes.items[id].kind == kind) count += trace->lanes.items[id].count;
    return count;
}

bool trace_has_events_like(const struct trace *trace, unsigned flags) {
    for (size_t id = 0; id < trace->lanes.count; id++)
        if (kind_is(trace->lanes.items[id].kind, flags)) return true;
    for (enum lane_kind kind = 0; kind < LANE_KIND_COUNT; kind++)
        if (trace->events_left_out[kind] && kind_is(kind, flags)) return true;
    return false;
}

unsigned trace_recordable(const struct trace *trace, unsigned things) {
    const bool on_windows = trace->host->os && text_contains(trace->host->os, "Windows");
    for (const struct recording_recipe *recipe = RECIPES; on_windows && recipe->name; recipe++)
        if (recipe->is_linux_only) things &= ~(unsigned)recipe->thing;
    return things;
}

static unsigned recorded_things(const struct trace *trace) {
    const size_t *samples = trace->stacks.sample_counts;
    return trace->capture.flags_used | (trace_count_events(trace, LANE_OS) ? RECORD_OS_CALLS : 0) |
           (trace_count_events(trace, LANE_MPI) ? RECORD_MPI : 0) |
           (samples[STACKS_PYTHON] ||
                    trace->capture.losses.stackless_samples > trace->capture.losses.stackless_on_cuda
                ? RECORD_PYTHON_SAMPLES
                : 0) |
           (samples[STACKS_NATIVE] ? RECORD_NATIVE_SAMPLES : 0);
}

bool trace_can_record(const struct trace *trace, unsigned things) {
    return trace_has(trace, HAS_RECORDING) && trace_recordable(trace, things) == things &&
           things & ~recorded_things(trace);
}

bool trace_is_kit(const struct trace *trace) {
    for (const struct known_name *marker = known_names(KIT_MARKERS); marker->text; marker++)
        if (pool_find_text(&trace->zones, marker->text) != NO_ID) return true;
    return trace->capture.has_kit_threads;
}

bool trace_runs_python(const struct trace *trace) {
    const size_t *samples = trace->stacks.sample_counts;
    if (trace_is_kit(trace) || samples[STACKS_PYTHON] || samples[STACKS_CUDA] ||
        trace->capture.losses.stackless_samples ||
        (trace->capture.command && known_name_find(PYTHON_PROGRAMS, trace->capture.command)))
        return true;
    for (const struct process *process = trace->processes.items; process < ARRAY_END(trace->processes);
         process++)
        if (process->name && known_name_find(PYTHON_PROGRAMS, process->name)) return true;
    return false;
}

bool trace_runs_pytorch(const struct trace *trace) {
    return known_name_in(PYTORCH_SIGNS, &trace->zones) || known_name_in(PYTORCH_SIGNS, &trace->symbols);
}

size_t trace_listed_devices(const struct trace *trace) {
    size_t count = 0;
    while (count < trace->devices.count && trace->devices.items[count].name) count++;
    return count;
}

struct process *trace_find_process(const struct trace *trace, uint32_t pid) {
    struct process *processes = trace->processes.items;
    size_t at = 0;
    SEARCH_FIRST(at, trace->processes.count, processes[at].pid >= pid);
    return at < trace->processes.count && processes[at].pid == pid ? &processes[at] : NULL;
}

const struct lane *trace_inner_calls(const struct trace *trace, const struct lane *lane) {
    const struct lane *next = lane + 1;
    const bool exists = next < ARRAY_END(trace->lanes);
    return exists && next->kind == lane->kind && next->depth ? next : NULL;
}

const struct lane *trace_child_lane(const struct trace *trace, const struct lane *lane) {
    return lane->kind == LANE_NESTED ? trace_inner_calls(trace, lane) : NULL;
}

/* The range that is open at `time_ns`, or lane->count. O(log n). */
static size_t lane_range_at(const struct lane *lane, int64_t time_ns) {
    const size_t index = search_at_least(lane->end_ns, 0, lane->count, time_ns + 1);
    return index < lane->count && lane->start_ns[index] <= time_ns ? index : lane->count;
}

struct range_ref trace_ancestor(const struct trace *trace, struct range_ref range, uint32_t depth) {
    const struct lane *lane = trace_lane(trace, range.lane);
    if (lane->depth <= depth) return range;
    const uint32_t id = range.lane - (lane->depth - depth);
    return (struct range_ref){id, lane_range_at(trace_lane(trace, id), lane->start_ns[range.index])};
}

struct range_ref trace_parent(const struct trace *trace, struct range_ref range) {
    const struct lane *lane = trace_lane(trace, range.lane);
    return lane->kind == LANE_NESTED && lane->depth ? trace_ancestor(trace, range, lane->depth - 1)
                                                    : NO_RANGE;
}

/* A range is open only inside one of each lesser depth, so the depths can be bisected. */
struct range_ref trace_deepest_at(const struct trace *trace, const struct lane *outermost, int64_t time_ns) {
    const struct track *owner = &trace->tracks.items[outermost->track];
    const uint32_t first = (uint32_t)(outermost - trace->lanes.items);
    struct range_ref found = NO_RANGE;
    for (uint32_t low = first, high = owner->first_lane + owner->lane_count; low < high;) {
        const uint32_t id = low + (high - low) / 2;
        const struct lane *lane = trace_lane(trace, id);
        const bool is_inside = lane->kind == outermost->kind && lane->depth == id - first;
        const size_t index = is_inside ? lane_range_at(lane, time_ns) : lane->count;
        if (index == lane->count) {
            high = id;
        } else {
            found = (struct range_ref){id, index};
            low = id + 1;
        }
    }
    return found;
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
    uint32_t id = owner->first_lane;
    while (id < owner->first_lane + owner->lane_count && trace_lane(trace, id)->kind != LANE_NESTED) id++;
    if (id == owner->first_lane + owner->lane_count) return NO_RANGE;
    struct range_ref found = trace_deepest_at(trace, trace_lane(trace, id), time_ns);
    while (skipped && found.lane != NO_ID && skipped[trace_lane(trace, found.lane)->name[found.index]])
        found = trace_parent(trace, found);
    return found;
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
    free(detail->shapes);
    free(detail->input_sizes);
    free(detail->input_types);
    free(detail->input_values);
    *detail = (struct range_detail){0};
}

static void host_free(struct host *host) {
    if (!host) return;
    char *const facts[] = {host->name, host->cpu, host->cores, host->os, host->driver};
    for (size_t i = 0; i < COUNT_OF(facts); i++) free(facts[i]);
    free(host);
}

const char *trace_unfolded_name(const struct trace *trace, struct range_ref range) {
    if (trace->folded_from) trace = trace->folded_from;
    const struct lane *lane = trace_lane(trace, range.lane);
    return lane->unfolded ? pool_text(&trace->unfolded_zones, lane->unfolded[range.index])
                          : trace_label(trace, lane, range.index);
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
    for (size_t i = 0; i < trace->devices.count; i++) free(trace->devices.items[i].name);
    for (size_t type = 0; type < EDGE_TYPE_COUNT; type++) edges_free(&trace->edges[type]);
    host_free(trace->host);
    free(trace->devices.items);
    for (size_t i = 0; i < trace->lanes.count; i++) free(trace->lanes.items[i].unfolded);
    pool_free(&trace->zones);
    pool_free(&trace->unfolded_zones);
    pool_free(&trace->symbols);
    pool_free(&trace->counters);
    free(trace->zone_colors.items);
    free(trace->lanes.items);
    free(trace->tracks.items);
    free(trace->processes.items);
    free(trace->columns.items);
    free(trace->totals.items);
    stacks_free(&trace->stacks);
    inferred_free(&trace->inferred);
    gpu_free(&trace->gpu);
    for (size_t i = 0; i < trace->memory.count; i++) free(trace->memory.items[i].events.items);
    free(trace->memory.items);
    free(trace->autograd.items);
    capture_free(&trace->capture);
    *trace = (struct trace){0};
}
