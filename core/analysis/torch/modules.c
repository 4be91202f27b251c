#include "core/analysis/torch/modules.h"

#include <string.h>

#include "core/analysis/stacks/source_site.h"
#include "core/analysis/torch/module_calls.h"
#include "core/analysis/torch/own_launches.h"
#include "core/base/sort.h"

/* So many of PyTorch's own calls, at most, lie between a module and its forward(). */
enum { MOST_WRAPPERS = 4 };

struct growth {
    const struct run *run;
    struct module_tree *modules;
    struct map places;          /* of the rows, by parent and name */
    struct module_calls *calls; /* by track */
    struct launched *launched;  /* by track */
};

/* "Linear_3" is the fourth Linear that was called. */
static const char *class_of(struct pool *texts, const char *name) {
    const char *number = strrchr(name, '_');
    const uint32_t id = pool_add(texts, name, number ? (size_t)(number - name) : strlen(name));
    return pool_text(texts, id);
}

static uint32_t forward_site(const struct trace *trace, const struct module_call *call) {
    const struct lane *lane = trace_lane(trace, call->range.lane);
    for (int i = 0; i <= MOST_WRAPPERS && (lane = trace_inner_calls(trace, lane)); i++)
        for (size_t at = search_at_least(lane->start_ns, 0, lane->count, call->span.start_ns);
             at < lane->count && lane->start_ns[at] < call->span.end_ns; at++)
            if (lane->stack[at] != NO_ID && known_name_find(MODEL_FUNCTIONS, trace_label(trace, lane, at)))
                return trace->stacks.levels.items[lane->stack[at]].site;
    return NO_ID;
}

static uint32_t row_of(struct growth *growth, const struct module_call *call, uint32_t parent) {
    const struct trace *trace = growth->run->trace;
    struct module_tree *modules = growth->modules;
    const struct lane *lane = trace_lane(trace, call->range.lane);
    const char *name = lane->kind == LANE_TRACED ? trace_label(trace, lane, call->range.index)
                                                 : trace_unfolded_name(trace, call->range);
    const uint32_t name_id = pool_add_text(&modules->texts, name);
    const uint32_t id =
        map_find_or_add(&growth->places, map_pair(parent, name_id), (uint32_t)modules->rows.count);
    if (id < modules->rows.count) return id;
    struct module_figures row = {.name = name,
                                 .parent = parent,
                                 .depth = parent == NO_ID ? 0 : modules->rows.items[parent].depth + 1,
                                 .slowest = call->range};
    if (lane->kind == LANE_TRACED) {
        row.class_name = class_of(&modules->texts, row.name);
        row.source = source_site_text(&modules->texts, trace, forward_site(trace, call));
    }
    return (uint32_t)ARRAY_PUSH(modules->rows, row);
}

/* A call is in scope with the outermost one around it. */
static void count_calls(struct growth *growth, uint32_t track) {
    const struct module_calls *calls = &growth->calls[track];
    for (struct module_call *call = calls->items; call < ARRAY_END(*calls); call++) {
        const uint32_t parent = call->parent == NO_ID ? NO_ID : calls->items[call->parent].row;
        if (call->parent == NO_ID ? !scope_holds(run_scope(growth->run), call->span.start_ns)
                                  : parent == NO_ID)
            continue;
        call->row = row_of(growth, call, parent);
        struct module_figures *row = &growth->modules->rows.items[call->row];
        row->count++;
        row->cpu_ns += span_length(call->span);
        row->gpu_ns += launched_within_ns(&growth->launched[track], call->span);
        if (span_length(call->span) > span_length(trace_span_of(growth->run->trace, row->slowest)))
            row->slowest = call->range;
    }
}

/* Operators that make no node carry the number of the next that does, so the last to have a number made it. A
 * node has several ranges, one inside the other, of which the first counts. */
static void count_backward(const struct growth *growth, struct task *task) {
    const struct trace *trace = growth->run->trace;
    const struct autograd_marks marks = autograd_marks_find(trace, task);
    ARRAY(struct maker {
        uint32_t row;
        int64_t counted_until_ns;
    }) makers = {0};
    struct map numbers = {0};
    for (const struct autograd_mark *mark = marks.items; mark < ARRAY_END(marks); mark++) {
        const uint32_t id =
            map_find_or_add(&numbers, map_pair(trace->tracks.items[mark->track].process->pid, mark->number),
                            (uint32_t)makers.count);
        if (id >= makers.count) ARRAY_PUSH(makers, (struct maker){NO_ID, INT64_MIN});
        struct maker *maker = &makers.items[id];
        if (mark->span.start_ns < maker->counted_until_ns) continue;
        if (!mark->is_backward) {
            const struct module_call *call = module_call_at(&growth->calls[mark->track], mark->span.start_ns);
            maker->row = call ? call->row : NO_ID;
            continue;
        }
        maker->counted_until_ns = mark->span.end_ns;
        if (maker->row == NO_ID) continue;
        growth->modules->rows.items[maker->row].backward_cpu_ns += span_length(mark->span);
        growth->modules->rows.items[maker->row].backward_gpu_ns +=
            launched_within_ns(&growth->launched[mark->track], mark->span);
    }
    free(marks.items);
    free(makers.items);
    map_free(&numbers);
}

/* Adds each row's backward times to its parent's, and puts each subtree right after its root. */
static void finish_tree(struct module_rows *rows) {
    uint32_t *sizes = memory_zeroed(rows->count + 1, sizeof *sizes),
             *next = memory_zeroed(rows->count + 1, sizeof *next),
             *places = memory_alloc(rows->count + 1, sizeof *places), next_root = 0;
    for (size_t id = rows->count; id-- > 0;) {
        const struct module_figures *row = &rows->items[id];
        sizes[id]++;
        if (row->parent == NO_ID) continue;
        sizes[row->parent] += sizes[id];
        rows->items[row->parent].backward_cpu_ns += row->backward_cpu_ns;
        rows->items[row->parent].backward_gpu_ns += row->backward_gpu_ns;
    }
    struct module_figures *ordered = memory_alloc(rows->count + 1, sizeof *ordered);
    for (size_t id = 0; id < rows->count; id++) {
        const uint32_t parent = rows->items[id].parent;
        uint32_t *free_place = parent == NO_ID ? &next_root : &next[parent];
        places[id] = *free_place;
        *free_place += sizes[id];
        next[id] = places[id] + 1;
        ordered[places[id]] = rows->items[id];
        if (parent != NO_ID) ordered[places[id]].parent = places[parent];
    }
    free(rows->items);
    *rows = (struct module_rows){ordered, rows->count, rows->count};
    free(sizes);
    free(next);
    free(places);
}

static void *make_modules(const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    struct growth growth = {.run = run,
                            .modules = memory_zeroed(1, sizeof(struct module_tree)),
                            .calls = module_calls_find(trace, task)};
    if (!growth.calls) return growth.modules;
    growth.launched = memory_alloc(trace->tracks.count, sizeof *growth.launched);
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        growth.launched[id] = own_launches_of(trace, &trace->tracks.items[id]);
        if (run_tracks(run)[id]) count_calls(&growth, id);
    }
    count_backward(&growth, task);
    finish_tree(&growth.modules->rows);
    for (uint32_t id = 0; id < trace->tracks.count; id++) launched_free(&growth.launched[id]);
    free(growth.launched);
    module_calls_free(growth.calls, trace->tracks.count);
    map_free(&growth.places);
    return growth.modules;
}

static void release_modules(void *modules) {
    free(((struct module_tree *)modules)->rows.items);
    pool_free(&((struct module_tree *)modules)->texts);
}

const struct analysis modules_analysis = {.stage = "Listing modules",
                                          .needs = NEEDS(TRACKS) | NEEDS(EXTENT),
                                          .make = make_modules,
                                          .release = release_modules};

static bool is_inside_its_class(const struct module_rows *rows, const struct module_figures *row) {
    for (uint32_t id = row->parent; id != NO_ID; id = rows->items[id].parent)
        if (rows->items[id].class_name && !strcmp(rows->items[id].class_name, row->class_name)) return true;
    return false;
}

static int compare_classes(const void *a, const void *b, void *on_gpu) {
    const int order = ORDER(module_time_ns(b, *(bool *)on_gpu), module_time_ns(a, *(bool *)on_gpu));
    return order ? order
                 : strcmp(((const struct module_figures *)a)->name, ((const struct module_figures *)b)->name);
}

struct module_rows modules_by_class(const struct module_tree *modules, bool on_gpu) {
    struct module_rows classes = {0};
    struct pool names = {0};
    for (const struct module_figures *row = modules->rows.items; row < ARRAY_END(modules->rows); row++) {
        if (!row->class_name) continue;
        const uint32_t id = pool_add_text(&names, row->class_name);
        if (id >= classes.count)
            ARRAY_PUSH(classes, (struct module_figures){.name = row->class_name,
                                                        .source = row->source,
                                                        .parent = NO_ID,
                                                        .slowest = row->slowest});
        struct module_figures *sum = &classes.items[id];
        sum->count += row->count;
        if (is_inside_its_class(&modules->rows, row)) continue;
        sum->cpu_ns += row->cpu_ns;
        sum->gpu_ns += row->gpu_ns;
        sum->backward_cpu_ns += row->backward_cpu_ns;
        sum->backward_gpu_ns += row->backward_gpu_ns;
    }
    pool_free(&names);
    sort_with(classes.items, classes.count, sizeof *classes.items, compare_classes, &on_gpu);
    return classes;
}

int64_t modules_least_listed_ns(const struct module_rows *modules, bool on_gpu, size_t most) {
    if (modules->count <= most) return 0;
    struct keyed *order = memory_alloc(modules->count, sizeof *order);
    for (size_t i = 0; i < modules->count; i++)
        order[i] = (struct keyed){key_falling(module_time_ns(&modules->items[i], on_gpu)), i};
    sort_keyed(order, modules->count);
    const int64_t least_ns = module_time_ns(&modules->items[order[most].value], on_gpu) + 1;
    free(order);
    return least_ns;
}
