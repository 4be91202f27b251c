#include "core/analysis/torch/module_calls.h"

#include <string.h>

#include "core/base/sort.h"

enum zone_sort { ZONE_UNSEEN, ZONE_PLAIN, ZONE_MARKED };

static bool is_traced_module(const struct trace *trace, const struct lane *lane, size_t index,
                             uint32_t file) {
    if (!lane->stack || lane->stack[index] == NO_ID) return false;
    const struct stack_site *site = stacks_site_of(&trace->stacks, lane->stack[index]);
    return !site->line && trace->stacks.functions.items[site->function].file == file;
}

/* nsys puts modules in a domain of their own, along with a few of PyTorch's functions. */
static bool is_marked_module(const struct trace *trace, struct range_ref range, uint8_t *zone_sorts) {
    const uint32_t zone = trace_lane(trace, range.lane)->name[range.index];
    if (zone_sorts[zone] == ZONE_UNSEEN) {
        struct range_detail detail = {0};
        if (known_name_find(MODULE_ZONES, trace_zone_name(trace, zone)))
            trace_fetch_detail(trace, range, &detail);
        zone_sorts[zone] =
            detail.domain && known_name_find(MODULE_DOMAINS, detail.domain) ? ZONE_MARKED : ZONE_PLAIN;
        range_detail_free(&detail);
    }
    return zone_sorts[zone] == ZONE_MARKED;
}

static void nest(const struct module_calls *calls) {
    sort_by_leading_time(calls->items, calls->count, sizeof *calls->items);
    for (uint32_t id = 1; id < calls->count; id++) {
        uint32_t around = id - 1;
        while (around != NO_ID && calls->items[around].span.end_ns <= calls->items[id].span.start_ns)
            around = calls->items[around].parent;
        calls->items[id].parent = around;
    }
}

struct module_calls *module_calls_find(const struct trace *trace, struct task *task) {
    const uint32_t file = pool_find_text(&trace->stacks.strings, MODULE_CALL_FILE);
    const bool are_traced = trace->stacks.python_is_traced;
    if (are_traced ? file == NO_ID : !trace_has(trace, HAS_NVTX) || !trace_runs_pytorch(trace)) return NULL;
    struct module_calls *by_track = memory_zeroed(trace->tracks.count + 1, sizeof *by_track);
    uint8_t *zone_sorts = memory_zeroed(pool_count(&trace->zones) + 1, sizeof *zone_sorts);
    size_t count = 0;
    for (uint32_t id = 0;
         id < trace->lanes.count && task_advance(task, (double)id / (double)trace->lanes.count); id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane->kind == (are_traced ? LANE_TRACED : LANE_NESTED) && i < lane->count; i++) {
            const struct range_ref range = {id, i};
            if (are_traced ? !is_traced_module(trace, lane, i, file)
                           : !is_marked_module(trace, range, zone_sorts))
                continue;
            ARRAY_PUSH(by_track[lane->track], (struct module_call){lane_span(lane, i), range, NO_ID, NO_ID});
            count++;
        }
    }
    free(zone_sorts);
    for (size_t id = 0; id < trace->tracks.count; id++) nest(&by_track[id]);
    if (count) return by_track;
    free(by_track);
    return NULL;
}

void module_calls_free(struct module_calls *by_track, size_t track_count) {
    for (size_t id = 0; id < track_count; id++) free(by_track[id].items);
    free(by_track);
}

const struct module_call *module_call_at(const struct module_calls *calls, int64_t time_ns) {
    size_t begun = 0;
    SEARCH_FIRST(begun, calls->count, calls->items[begun].span.start_ns > time_ns);
    uint32_t id = begun ? (uint32_t)begun - 1 : NO_ID;
    while (id != NO_ID && calls->items[id].span.end_ns <= time_ns) id = calls->items[id].parent;
    return id == NO_ID ? NULL : &calls->items[id];
}

/* "aten::mm, seq = 7, op_id = 9" */
static void add_named_mark(struct autograd_marks *marks, const struct trace *trace, struct range_ref range) {
    static const char sign[] = ", seq = ";
    const struct lane *lane = trace_lane(trace, range.lane);
    const char *zone = trace_label(trace, lane, range.index);
    struct range_detail detail;
    trace_fetch_detail(trace, range, &detail);
    const char *number = detail.raw_name ? strstr(detail.raw_name, sign) : NULL;
    if (number)
        ARRAY_PUSH(*marks, (struct autograd_mark){lane_span(lane, range.index), lane->track,
                                                  (uint32_t)strtoul(number + strlen(sign), NULL, 10),
                                                  known_name_find(BACKWARD_NODES, zone) != NULL});
    range_detail_free(&detail);
}

struct autograd_marks autograd_marks_find(const struct trace *trace, struct task *task) {
    struct autograd_marks marks = {0};
    for (size_t i = 0; i < trace->autograd.count; i++)
        if (trace->autograd.items[i].track != NO_ID) ARRAY_PUSH(marks, trace->autograd.items[i]);
    const bool reads_names = trace_has(trace, HAS_NVTX) && known_name_in(BACKWARD_NODES, &trace->zones);
    for (uint32_t id = 0; reads_names && id < trace->lanes.count; id++)
        for (size_t i = 0; trace_lane(trace, id)->kind == LANE_NESTED && i < trace_lane(trace, id)->count &&
                           !task->cancelled;
             i++) {
            if (i % TASK_SLICE_ITEMS == 0) task_advance(task, (double)id / (double)trace->lanes.count);
            add_named_mark(&marks, trace, (struct range_ref){id, i});
        }
    sort_by_leading_time(marks.items, marks.count, sizeof *marks.items);
    return marks;
}
