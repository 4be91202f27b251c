#include "core/build/blocking.h"

#include "core/base/sort.h"
#include "core/model/launches.h"

/* The driver queues an upload of up to so many bytes, and returns. */
enum { QUEUED_UPLOAD_BYTES = 64000 };
/* A call that only queues work, or asks about it, returns well within this time. */
enum { LONG_CALL_NS = 100000 };
/* A call that waited for work returns soon after it: within one part in so many of the call's length, and
 * within this time, which leaves cudaFree room to unmap its memory. */
enum { RETURN_ONE_IN = 5, SLOWEST_RETURN_NS = 500000 };

enum name_meaning {
    NAME_UNSEEN,
    NAME_PLAIN,
    NAME_SYNCS,
    NAME_COPIES,
    NAME_COPIES_ASYNC,
    NAME_ALLOCATES,
    NAME_QUERIES
};

/* A long call, or a loop of queries, whose name does not say whether it waited. */
struct candidate {
    int64_t end_ns, start_ns;
    uint32_t first_call, call_count;
    bool polls, waited;
};

NAMED_ARRAY(candidates, struct candidate);

static enum name_meaning meaning_of(const char *name) {
    const bool is_async = known_name_find(ASYNC_CALLS, name) != NULL;
    if (known_name_find(SYNC_CALLS, name)) return NAME_SYNCS;
    if (known_name_find(QUERY_CALLS, name)) return NAME_QUERIES;
    if (known_name_find(COPY_CALLS, name)) return is_async ? NAME_COPIES_ASYNC : NAME_COPIES;
    return !is_async && known_name_find(ALLOCATION_CALLS, name) ? NAME_ALLOCATES : NAME_PLAIN;
}

static enum call_role role_of_copy(const struct trace *trace, uint32_t call, bool is_async) {
    const struct range_ref work = launch_first_work(trace, call);
    if (work.lane == NO_ID) return is_async ? CALL_OTHER : CALL_SYNC;
    const struct lane *lane = trace_lane(trace, work.lane);
    const unsigned traits = trace_operation_at(trace, lane, work.index)->traits;
    if (is_async) return traits & COPY_PAGEABLE ? CALL_PAGEABLE_COPY : CALL_LAUNCH;
    const bool is_queued =
        traits & COPY_WITHIN_DEVICE ||
        (traits & COPY_UPLOAD && trace->gpu.work.bytes[lane->row[work.index]] <= QUEUED_UPLOAD_BYTES);
    return is_queued ? CALL_LAUNCH : CALL_SYNCHRONOUS_COPY;
}

static enum call_role role_by_name(const struct trace *trace, uint32_t call, enum name_meaning meaning) {
    switch (meaning) {
    case NAME_SYNCS: return CALL_SYNC;
    case NAME_ALLOCATES: return CALL_ALLOCATION;
    case NAME_COPIES:
    case NAME_COPIES_ASYNC: return role_of_copy(trace, call, meaning == NAME_COPIES_ASYNC);
    default: return trace->gpu.calls.items[call].work_count ? CALL_LAUNCH : CALL_OTHER;
    }
}

/* A long launch whose work starts later than it ended, by more than its own length, stood in a full queue. */
static bool stood_in_queue(const struct trace *trace, uint32_t call) {
    const struct span span = call_span(&trace->gpu.calls.items[call]);
    if (span_length(span) < LONG_CALL_NS) return false;
    const struct range_ref work = launch_first_work(trace, call);
    return work.lane != NO_ID && trace_span_of(trace, work).start_ns > span.end_ns + span_length(span);
}

static void keep_if_long(struct candidates *candidates, struct candidate candidate) {
    if (candidate.call_count && candidate.end_ns - candidate.start_ns >= LONG_CALL_NS)
        ARRAY_PUSH(*candidates, candidate);
}

/* Gives every call its effect by name, and returns those that need evidence, by their ends. */
static struct candidates classify_by_name(const struct trace *trace) {
    const struct gpu *gpu = &trace->gpu;
    uint8_t *meanings = memory_zeroed(pool_count(&trace->symbols), sizeof *meanings);
    struct candidates candidates = {0};
    struct candidate open = {0};
    for (uint32_t id = 0; id < gpu->calls.count; id++) {
        const struct cuda_call *call = &gpu->calls.items[id];
        uint8_t *meaning = &meanings[call->name];
        if (*meaning == NAME_UNSEEN) *meaning = (uint8_t)meaning_of(trace_symbol(trace, call->name));
        const enum call_role role = role_by_name(trace, id, *meaning);
        const bool blocks = role_always_blocks(role) || stood_in_queue(trace, id);
        gpu->effects[id] = (struct call_effect){(uint8_t)role, blocks};
        const bool polls = *meaning == NAME_QUERIES;
        if (!polls || !open.polls || !call_follows_closely(call - 1, call)) {
            keep_if_long(&candidates, open);
            open = (struct candidate){.start_ns = call->start_ns, .first_call = id, .polls = polls};
        }
        open.end_ns = call->end_ns;
        open.call_count += !blocks;
    }
    keep_if_long(&candidates, open);
    free(meanings);
    sort_by_leading_time(candidates.items, candidates.count, sizeof *candidates.items);
    return candidates;
}

/* Whether nothing that was launched before this time is left behind the work in its lane. */
static bool drains_queue(const struct trace *trace, struct range_ref work, int64_t time_ns) {
    if (++work.index == trace_lane(trace, work.lane)->count) return true;
    const uint32_t next = launch_call_of(trace, work);
    return next != NO_ID && trace->gpu.calls.items[next].start_ns >= time_ns;
}

/* The work ended during the call. A busy GPU ends some work near the end of any call, so it must also be
 * the last in its queue, except for a loop of queries, which may be about any event. */
static bool waited_for(const struct trace *trace, const struct candidate *candidate, struct range_ref work) {
    const struct span span = trace_span_of(trace, work);
    const int64_t length_ns = candidate->end_ns - candidate->start_ns;
    if (candidate->end_ns - span.end_ns > length_ns / RETURN_ONE_IN) return false;
    const uint32_t launch = launch_call_of(trace, work);
    if (launch == NO_ID) return false;
    if (launch == candidate->first_call) return 2 * span_length(span) > length_ns;
    const struct cuda_call *calls = trace->gpu.calls.items;
    const struct track *tracks = trace->tracks.items;
    return calls[launch].start_ns < candidate->start_ns &&
           tracks[calls[launch].track].process == tracks[calls[candidate->first_call].track].process &&
           (candidate->polls || drains_queue(trace, work, candidate->start_ns));
}

static void seek_evidence(const struct trace *trace, uint32_t id, const struct candidates *candidates,
                          const int64_t *ends_ns) {
    const struct lane *lane = trace_lane(trace, id);
    for (size_t i = 0, first = 0; i < lane->count; i++) {
        first = search_ahead(ends_ns, first, candidates->count, lane->end_ns[i]);
        for (size_t at = first; at < candidates->count && ends_ns[at] - lane->end_ns[i] <= SLOWEST_RETURN_NS;
             at++) {
            struct candidate *candidate = &candidates->items[at];
            candidate->waited = candidate->waited || waited_for(trace, candidate, (struct range_ref){id, i});
        }
    }
}

static void mark_blocking(const struct gpu *gpu, const struct candidate *candidate) {
    for (uint32_t id = candidate->first_call; id < candidate->first_call + candidate->call_count; id++) {
        struct call_effect *effect = &gpu->effects[id];
        effect->blocks = true;
        if (effect->role != CALL_ALLOCATION) effect->role = candidate->polls ? CALL_POLL : CALL_IMPLICIT_SYNC;
    }
}

void blocking_classify(struct trace *trace) {
    trace->gpu.effects = memory_alloc(trace->gpu.calls.count, sizeof *trace->gpu.effects);
    const struct candidates candidates = classify_by_name(trace);
    int64_t *ends_ns = memory_alloc(candidates.count, sizeof *ends_ns);
    for (size_t i = 0; i < candidates.count; i++) ends_ns[i] = candidates.items[i].end_ns;
    for (uint32_t id = 0; candidates.count && id < trace->lanes.count; id++)
        if (trace_lane(trace, id)->kind == LANE_GPU) seek_evidence(trace, id, &candidates, ends_ns);
    for (size_t i = 0; i < candidates.count; i++)
        if (candidates.items[i].waited) mark_blocking(&trace->gpu, &candidates.items[i]);
    free(ends_ns);
    free(candidates.items);
}
