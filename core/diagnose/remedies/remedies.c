/* Remedies for waits and copies, which say more than the advice of their codes. */
#include "core/diagnose/remedies/remedies.h"

#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/model/names.h"

static const char *remedy_of_zone(enum name_role role, const char *zone) {
    const struct known_name *row = zone ? known_name_find(role, zone) : NULL;
    return row ? row->remedy : NULL;
}

/* Only where the loader is slow all the time: a stall may be the start of an epoch. */
static const char *loader_remedy(const struct run *run, const struct finding *finding) {
    const struct cause *cause = finding->grounds->cause;
    const bool has_place = cause && cause->is_found && cause->place.zone != NO_ID;
    if (finding->grounds->pattern || !finding->saving_ns) return NULL;
    const char *remedy = remedy_of_zone(LOADER_REMEDIES, finding->zone);
    return remedy || !has_place ? remedy
                                : remedy_of_zone(LOADER_REMEDIES, run_zone_name(run, cause->place.zone));
}

static const char *bound_remedy(const struct run *run, const struct finding *finding) {
    (void)run;
    return finding->precedence == STANDS_AS_BOUND ? remedy_of_zone(BOUND_REMEDIES, finding->zone) : NULL;
}

/* A wait that costs nothing has no advice, and needs no remedy. */
static const char *sync_remedy(const struct run *run, const struct finding *finding) {
    (void)run;
    return finding->grounds->waste == WASTE_SYNCS && finding->advice
               ? remedy_of_zone(SYNC_REMEDIES, finding->zone)
               : NULL;
}

static bool is_broadcast(const char *name) {
    const struct known_name *kind = name ? known_name_find(COLLECTIVE_KINDS, name) : NULL;
    return kind && !strcmp(kind->short_name, "broadcast");
}

/* A broadcast's kernel that was launched in DDP's forward pass, or a wait there for a broadcast. */
static const char *buffer_remedy(const struct run *run, const struct finding *finding) {
    const struct grounds *grounds = finding->grounds;
    const struct cost_part *work = &grounds->cost.work;
    struct piece_of_time where = {.track = NO_ID};
    if (grounds->waste == WASTE_COMMUNICATION && is_broadcast(work->name) && 2 * work->name_ns > work->ns) {
        const uint32_t id = run_graph(run)->nodes.items[work->longest].call;
        const struct cuda_call *call = id == NO_ID ? NULL : &run->trace->gpu.calls.items[id];
        if (call) where = (struct piece_of_time){.track = call->track, .span = call_span(call)};
    } else if (grounds->cause && grounds->cause->is_found && !grounds->pattern &&
               is_broadcast(finding->zone)) {
        where = grounds->cause->place.example;
    }
    return where.track != NO_ID &&
                   is_within_known_zone(run->trace, where.track, where.span.start_ns, DDP_FORWARDS)
               ? "DDP sends the model's buffers before each forward pass: try broadcast_buffers=False."
               : NULL;
}

/* Whether most of what a change copies goes up in sizes that also come down. */
static bool makes_round_trips(const struct run *run, const struct change *change) {
    static const double MOST = 0.4; /* of all bytes; a half if every upload comes down again */
    const struct trace *trace = run->trace;
    struct map uploads = {0};
    double all_bytes = 0, returned_bytes = 0;
    for (int pass = 0; pass < 2; pass++)
        for (const struct edit *edit = change->edits.items; edit < ARRAY_END(change->edits); edit++) {
            const struct node *node = &run_graph(run)->nodes.items[edit->node];
            if (!node_is(node, NODE_ON_GPU) || node->event == NO_ID) continue;
            const struct range_ref work = trace_range_of(trace, node->event);
            const struct lane *lane = trace_lane(trace, work.lane);
            const unsigned traits = trace_operation_at(trace, lane, work.index)->traits;
            const int64_t bytes = trace->gpu.work.bytes[lane->row[work.index]];
            if (!pass && traits & COPY_UPLOAD) map_find_or_add(&uploads, (uint64_t)bytes, 0);
            if (pass && traits & (COPY_UPLOAD | COPY_DOWNLOAD)) all_bytes += (double)bytes;
            if (pass && traits & COPY_DOWNLOAD && map_find(&uploads, (uint64_t)bytes) != NO_ID)
                returned_bytes += (double)bytes;
        }
    map_free(&uploads);
    return returned_bytes > MOST * all_bytes && returned_bytes < (1 - MOST) * all_bytes;
}

static const char *round_trip_remedy(const struct run *run, const struct finding *finding) {
    const struct grounds *grounds = finding->grounds;
    const bool copies = grounds->waste >= WASTE_PAGEABLE_COPIES && grounds->waste <= WASTE_OTHER_COPIES;
    return copies && run_graph(run)->is_by_step && !copies_through_host(run, &grounds->cost) &&
                   makes_round_trips(run, &finding->change)
               ? "Each step downloads as much as it uploads. If it is the same data, keep it on the GPU and "
                 "copy it once; else pin it."
               : NULL;
}

const char *remedy_for(const struct run *run, const struct finding *finding) {
    static const char *(*const remedies[])(const struct run *, const struct finding *) = {
        compile_remedy, loader_remedy, sync_remedy, buffer_remedy, round_trip_remedy, bound_remedy};
    const char *remedy = NULL;
    for (size_t i = 0; i < COUNT_OF(remedies) && !remedy; i++) remedy = remedies[i](run, finding);
    return remedy;
}
