#include "core/build/operations.h"

#include "core/base/buffer.h"
#include "core/model/kernel_names.h"

/* A capture that stops while work is queued lacks its last kernels, so only more than one launch in so many
 * is a loss. A missing kernel that was launched before a recorded one is always a loss, but under 5 % of
 * those change no verdict. */
enum { LOST_ONE_IN = 4, LOST_EARLY_ONE_IN = 20 };

/* `owners` holds the short name of each variant. */
static uint32_t variant_of(struct pool *symbols, struct map *owners, const struct gpu_operation *operation) {
    const char *short_name = pool_text(symbols, operation->name);
    char *wrapped = kernel_wrapped_name(short_name, pool_text(symbols, operation->full_name));
    if (!wrapped) return operation->name;
    uint32_t variant = pool_add_text(symbols, wrapped);
    if (map_find_or_add(owners, variant, operation->name) != operation->name) {
        char *longer = string_printf("%s [%s]", wrapped, short_name);
        variant = pool_add_text(symbols, longer);
        free(longer);
    }
    free(wrapped);
    return variant;
}

static void name_operation(struct pool *symbols, struct map *owners, struct gpu_operation *operation) {
    operation->variant = operation->name;
    operation->family = FAMILY_OTHER;
    if (operation->kind != WORK_KERNEL) return;
    operation->variant = variant_of(symbols, owners, operation);
    operation->family = family_of(pool_text(symbols, operation->name));
    if (operation->family == FAMILY_OTHER)
        operation->family = family_of(pool_text(symbols, operation->variant));
}

void operations_name(struct trace *trace) {
    struct gpu_operation *operations = trace->gpu.operations.items;
    struct map owners = {0}, firsts = {0};
    bool any_wraps = false;
    for (uint32_t id = 0; id < trace->gpu.operations.count; id++)
        map_find_or_add(&owners, operations[id].name, operations[id].name);
    for (uint32_t id = 0; id < trace->gpu.operations.count; id++) {
        struct gpu_operation *operation = &operations[id];
        const uint32_t first = map_find_or_add(&firsts, map_pair(operation->name, operation->full_name), id);
        if (first == id) name_operation(&trace->symbols, &owners, operation);
        operation->variant = operations[first].variant;
        operation->family = operations[first].family;
        any_wraps |= operation->variant != operation->name;
    }
    for (size_t id = 0; any_wraps && id < trace->lanes.count; id++) {
        const struct lane *lane = &trace->lanes.items[id];
        for (size_t i = 0; kind_is(lane->kind, KIND_GPU_WORK) && i < lane->count; i++)
            lane->name[i] = trace_operation_at(trace, lane, i)->variant;
    }
    map_free(&owners);
    map_free(&firsts);
}

enum launch_meaning { UNSEEN, NO_LAUNCH, LAUNCHES, BEGINS_GRAPH, ENDS_GRAPH };

static enum launch_meaning meaning_of(const char *name) {
    return known_name_find(KERNEL_LAUNCH_CALLS, name) ? LAUNCHES
           : known_name_find(GRAPH_BEGIN_CALLS, name) ? BEGINS_GRAPH
           : known_name_find(GRAPH_END_CALLS, name)   ? ENDS_GRAPH
                                                      : NO_LAUNCH;
}

void operations_count_lost(struct trace *trace) {
    const struct cuda_call *calls = trace->gpu.calls.items;
    uint8_t *meanings = memory_zeroed(pool_count(&trace->symbols), sizeof *meanings);
    size_t launches = 0, lost = 0, lost_early = 0, lost_lately = 0;
    bool in_graph = false;
    for (size_t id = 0; id < trace->gpu.calls.count; id++) {
        uint8_t *meaning = &meanings[calls[id].name];
        if (*meaning == UNSEEN) *meaning = (uint8_t)meaning_of(trace_symbol(trace, calls[id].name));
        if (id && calls[id].track != calls[id - 1].track) {
            in_graph = false;
            lost_lately = 0;
        }
        in_graph = *meaning == BEGINS_GRAPH || (in_graph && *meaning != ENDS_GRAPH);
        if (*meaning != LAUNCHES || in_graph) continue;
        launches++;
        lost += !calls[id].work_count;
        if (calls[id].work_count) lost_early += lost_lately;
        lost_lately = calls[id].work_count ? 0 : lost_lately + 1;
    }
    /* Work that could not be tied to its call may be theirs. */
    lost -= MIN(lost, trace->capture.losses.unlaunched_work);
    lost_early -= MIN(lost_early, trace->capture.losses.unlaunched_work);
    trace->capture.losses.lost_kernels =
        lost * LOST_ONE_IN > launches || lost_early * LOST_EARLY_ONE_IN > launches ? lost : 0;
    free(meanings);
}
