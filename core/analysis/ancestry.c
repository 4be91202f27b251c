#include "core/analysis/ancestry.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/model/launches.h"
#include "core/model/python_code.h"

static struct ancestry_column common_part(const struct ancestry_column *one,
                                          const struct ancestry_column *other) {
    struct ancestry_column common = *one;
    common.depth = 0;
    while (common.depth < MIN(one->depth, other->depth) &&
           one->keys[common.depth] == other->keys[common.depth])
        common.depth++;
    return common;
}

static void add_open_ranges(struct ancestry_column *column, const struct skyline *skyline,
                            const struct track *track, int64_t time_ns) {
    const uint32_t end = track->first_lane + MIN(track->lane_count, (uint32_t)ANCESTRY_LEVELS);
    bool may_nest = true;
    for (uint32_t id = track->first_lane; id < end && column->depth < ANCESTRY_LEVELS; id++) {
        const struct lane *lane = trace_lane(skyline->trace, id);
        if (!lane_is_measured(lane) || !kind_is(lane->kind, KIND_ANNOTATION) ||
            (lane->kind == LANE_NESTED && !may_nest))
            continue;
        const size_t index = search_at_least(lane->end_ns, 0, lane->count, time_ns + 1);
        if (index == lane->count || lane->start_ns[index] > time_ns)
            may_nest = false;
        else if (skyline_rank(skyline, id, index) != RANK_HIDDEN)
            column->keys[column->depth++] = trace_event_of(skyline->trace, (struct range_ref){id, index});
    }
}

/* Empty for an index that is not in the lane. */
static struct ancestry_column launchers_of(const struct skyline *skyline, struct range_ref work) {
    const struct trace *trace = skyline->trace;
    struct ancestry_column column = {0};
    const uint32_t id =
        work.index < trace_lane(trace, work.lane)->count ? launch_call_of(trace, work) : NO_ID;
    if (id == NO_ID) return column;
    const struct cuda_call *call = &trace->gpu.calls.items[id];
    const struct track *own = &trace->tracks.items[call->track],
                       *main_thread = &trace->tracks.items[own->process->main_track];
    if (own != main_thread &&
        launched_holds(&main_thread->launched, 0, main_thread->launched.count, id, call->start_ns))
        add_open_ranges(&column, skyline, main_thread, call->start_ns);
    add_open_ranges(&column, skyline, own, call->start_ns);
    return column;
}

/* An idle column is in the ranges that launched both the work before it and the work after it. */
static struct ancestry_column launchers_around(const struct skyline *skyline, uint32_t id, int64_t time_ns) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    const size_t next = search_at_least(lane->start_ns, 0, lane->count, time_ns);
    const struct ancestry_column before = launchers_of(skyline,
                                                       (struct range_ref){id, next ? next - 1 : lane->count}),
                                 after = launchers_of(skyline, (struct range_ref){id, next});
    return common_part(&before, &after);
}

void ancestry_launchers(struct ancestry *ancestry, const struct skyline *skyline, uint32_t lane) {
    struct skyline_hit *hits = memory_alloc(ancestry->count, sizeof *hits);
    struct ancestry_column *columns = ancestry->columns = memory_alloc(ancestry->count, sizeof *columns);
    skyline_draw(skyline, lane, ancestry->start_ns, ancestry->step_ns, ancestry->count, hits);
    for (size_t x = 0; x < ancestry->count; x++) {
        const int64_t middle_ns = ancestry->start_ns + (int64_t)x * ancestry->step_ns + ancestry->step_ns / 2;
        if (x && hits[x].range == hits[x - 1].range)
            columns[x] = columns[x - 1];
        else if (hits[x].range == trace_lane(skyline->trace, lane)->count)
            columns[x] = launchers_around(skyline, lane, middle_ns);
        else
            columns[x] = launchers_of(skyline, (struct range_ref){lane, hits[x].range});
        columns[x].is_idle = hits[x].range == trace_lane(skyline->trace, lane)->count;
    }
    free(hits);
}

static bool is_told(const struct stacks *stacks, uint32_t level) {
    return !(level_traits(stacks, level) & (CODE_WRAPPER | CODE_IMPORTER | CODE_LAUNCHER));
}

static struct ancestry_column stack_at(const struct trace *trace, const struct lane *lane, int64_t time_ns) {
    const struct stacks *stacks = &trace->stacks;
    const struct samples *samples = &trace_track_of(trace, lane)->samples[STACKS_PYTHON];
    const size_t range = search_at_least(lane->end_ns, 0, lane->count, time_ns + 1);
    struct ancestry_column column = {0};
    if (range == lane->count || lane->start_ns[range] > time_ns) return column;
    const size_t after = search_ahead(samples->time_ns, lane->row[range], samples->count, time_ns + 1);
    const uint32_t stack = after ? samples->items[after - 1].stack : NO_ID;
    uint32_t depth = 0;
    for (uint32_t level = stack; level != NO_ID; level = stacks->levels.items[level].caller)
        depth += is_told(stacks, level);
    column.depth = MIN(depth, (uint32_t)ANCESTRY_LEVELS);
    for (uint32_t level = stack; level != NO_ID; level = stacks->levels.items[level].caller)
        if (is_told(stacks, level) && --depth < ANCESTRY_LEVELS)
            column.keys[depth] = stacks_site_of(stacks, level)->function;
    return column;
}

void ancestry_stacks(struct ancestry *ancestry, const struct trace *trace, uint32_t lane) {
    enum { VOTES = 3 };
    ancestry->columns = memory_zeroed(ancestry->count, sizeof *ancestry->columns);
    for (size_t x = 0; x < ancestry->count; x++) {
        const int64_t start_ns = ancestry->start_ns + (int64_t)x * ancestry->step_ns;
        struct ancestry_column votes[VOTES];
        for (int i = 0; i < VOTES; i++)
            votes[i] = stack_at(trace, trace_lane(trace, lane),
                                start_ns + ancestry->step_ns * (2 * i + 1) / VOTES / 2);
        for (int i = 0; i < VOTES; i++) {
            const struct ancestry_column agreed = common_part(&votes[i], &votes[(i + 1) % VOTES]);
            if (agreed.depth > ancestry->columns[x].depth) ancestry->columns[x] = agreed;
        }
    }
}

size_t ancestry_block_end(const struct ancestry *ancestry, size_t x, uint32_t level) {
    const struct ancestry_column *first = &ancestry->columns[x];
    size_t end = x + 1;
    while (end < ancestry->count && ancestry->columns[end].depth > level &&
           !memcmp(ancestry->columns[end].keys, first->keys, (level + 1) * sizeof *first->keys))
        end++;
    return end;
}
