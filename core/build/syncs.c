#include "core/build/syncs.h"

#include "core/base/sort.h"
#include "core/model/launches.h"

/* A stream that waits for more streams than this, with no work in between, keeps those that end last. */
enum { MOST_AWAITED = 8 };

/* Whether work that ends then can have been waited for. The clocks of a host and its GPUs differ by some
 * microseconds. */
static bool in_order(int64_t end_ns, int64_t next_ns) {
    enum { CLOCK_SKEW_NS = 20000 };
    return end_ns <= next_ns + CLOCK_SKEW_NS;
}

static enum sync_action action_of(const char *name) {
    const struct known_name *known = known_name_find(ORDERING_CALLS, name);
    return known ? known->action : SYNC_NONE;
}

void syncs_find_calls(struct sync_records *syncs, const struct call_records *calls,
                      const struct pool *symbols) {
    if (!syncs->count) return;
    uint8_t *actions_plus_one = memory_zeroed(pool_count(symbols), sizeof *actions_plus_one);
    struct map places = {0}, repeated = {0};
    for (uint32_t i = 0; i < calls->count; i++) {
        const struct call_record *call = &calls->items[i];
        uint8_t *known = &actions_plus_one[call->name];
        if (!*known) *known = (uint8_t)(action_of(pool_text(symbols, call->name)) + 1);
        if (*known - 1 == SYNC_NONE || !call->correlation) continue;
        /* Ids start again when a process execs. */
        const uint64_t key = map_pair(key_pid(call->thread), call->correlation);
        if (map_find_or_add(&places, key, i) != i) map_find_or_add(&repeated, key, i);
    }
    size_t kept = 0;
    for (size_t i = 0; i < syncs->count; i++) {
        struct sync_record sync = syncs->items[i];
        const uint64_t key = map_pair(sync.pid, sync.correlation);
        sync.call = map_find(&places, key);
        if (sync.call == NO_ID || map_find(&repeated, key) != NO_ID) continue;
        sync.action = actions_plus_one[calls->items[sync.call].name] - 1;
        sync.time_ns = calls->items[sync.call].start_ns;
        syncs->items[kept++] = sync;
    }
    syncs->count = kept;
    sort_by_leading_time(syncs->items, kept, sizeof *syncs->items);
    map_free(&places);
    map_free(&repeated);
    free(actions_plus_one);
}

/* A piece of work, with the time at which it starts or ends. */
struct timed_work {
    int64_t time_ns;
    uint32_t event, track;
};

/* The work launched on one stream between two records. */
struct burst {
    int64_t next_sync;
    struct timed_work first, last; /* to start, and to end */
};

/* The work after which a stream is empty, or an event complete: at most one piece of each stream. */
struct awaited {
    struct timed_work ends[MOST_AWAITED];
    size_t count;
};

struct stream_state {
    struct awaited awaited;
    bool is_listed;    /* in `unsynced` */
    int64_t synced_ns; /* when a sync of its device first returned after its last launch */
};

NAMED_ARRAY(bursts, struct burst);

struct sweep {
    const struct trace *trace;
    ARRAY(struct stream_state) streams; /* by track, and then those that ran no work */
    ARRAY(struct awaited) events;
    struct map stream_places, event_places; /* by pid and id */
    ARRAY(uint32_t) unsynced;               /* the tracks that a sync of their device could wait for */
    ARRAY(struct edge) to_calls, to_work;
};

static void add_burst(struct bursts *bursts, struct burst burst) {
    struct burst *open = bursts->count ? &ARRAY_LAST(*bursts) : NULL;
    if (!open || open->next_sync != burst.next_sync || open->first.track != burst.first.track) {
        ARRAY_PUSH(*bursts, burst);
        return;
    }
    if (burst.first.time_ns < open->first.time_ns) open->first = burst.first;
    if (burst.last.time_ns >= open->last.time_ns) open->last = burst.last;
}

/* In time order. A launch that starts in the same tick as a record's call counts as before it. */
static struct bursts find_bursts(const struct trace *trace, const struct sync_records *syncs) {
    int64_t *times_ns = memory_alloc(syncs->count, sizeof *times_ns), last_ns = INT64_MIN;
    for (size_t i = 0; i < syncs->count; i++) times_ns[i] = syncs->items[i].time_ns;
    struct bursts by_lane = {0}, bursts = {0};
    size_t next = 0;
    for (struct launch_walk walk = {.trace = trace}; launch_walk_next(&walk); last_ns = walk.call_ns) {
        const uint32_t event = walk.lane->first_event + (uint32_t)walk.index, track = walk.lane->track;

        next = search_ahead(times_ns, walk.call_ns < last_ns ? 0 : next, syncs->count, walk.call_ns);
        add_burst(&by_lane, (struct burst){(int64_t)next,
                                           {walk.work.start_ns, event, track},
                                           {walk.work.end_ns, event, track}});
    }
    sort_by_leading_time(by_lane.items, by_lane.count, sizeof *by_lane.items);
    for (size_t i = 0; i < by_lane.count; i++) add_burst(&bursts, by_lane.items[i]);
    free(by_lane.items);
    free(times_ns);
    return bursts;
}

/* Files can name the wrong device for a call, so a stream goes by its id alone. An id that two devices of one
 * process share leads to no work. */
static void index_streams(struct sweep *sweep) {
    const struct trace *trace = sweep->trace;
    struct map firsts = {0}, shared = {0};
    ARRAY_EXTEND(sweep->streams, trace->tracks.count);
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        const uint64_t key = map_pair(track->process->pid, track->stream.id);
        if (track->is_stream && map_find_or_add(&firsts, key, id) != id) map_find_or_add(&shared, key, id);
    }
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        const uint64_t key = map_pair(track->process->pid, track->stream.id);
        if (track->is_stream && map_find(&shared, key) == NO_ID)
            map_find_or_add(&sweep->stream_places, key, id);
    }
    map_free(&firsts);
    map_free(&shared);
}

static struct awaited *stream_of(struct sweep *sweep, const struct sync_record *sync) {
    const uint32_t place = map_find_or_add(&sweep->stream_places, map_pair(sync->pid, sync->stream),
                                           (uint32_t)sweep->streams.count);
    ARRAY_EXTEND(sweep->streams, (size_t)place + 1);
    return &sweep->streams.items[place].awaited;
}

static struct awaited *event_of(struct sweep *sweep, const struct sync_record *sync) {
    const uint32_t place = map_find_or_add(&sweep->event_places, map_pair(sync->pid, sync->event),
                                           (uint32_t)sweep->events.count);
    ARRAY_EXTEND(sweep->events, (size_t)place + 1);
    return &sweep->events.items[place];
}

static void await_work(struct awaited *awaited, struct timed_work end) {
    size_t at = 0, earliest = 1; /* the first, a stream's own, is never dropped */
    for (; at < awaited->count && awaited->ends[at].track != end.track; at++)
        if (at && awaited->ends[at].time_ns < awaited->ends[earliest].time_ns) earliest = at;
    if (at == MOST_AWAITED) at = earliest;
    if (at == awaited->count)
        awaited->ends[awaited->count++] = end;
    else if (end.time_ns >= awaited->ends[at].time_ns)
        awaited->ends[at] = end;
}

static void take_burst(struct sweep *sweep, const struct burst *burst) {
    struct stream_state *stream = &sweep->streams.items[burst->first.track];
    struct timed_work last = burst->last;
    for (size_t i = 0; i < stream->awaited.count; i++) {
        const struct timed_work end = stream->awaited.ends[i];
        if (end.track == last.track)
            last = end.time_ns > last.time_ns ? end : last;
        else if (in_order(end.time_ns, burst->first.time_ns))
            ARRAY_PUSH(sweep->to_work, (struct edge){end.event, burst->first.event});
    }
    if (!stream->is_listed) ARRAY_PUSH(sweep->unsynced, last.track);
    *stream = (struct stream_state){.awaited = {{last}, 1}, .is_listed = true, .synced_ns = INT64_MAX};
}

static void tie_to_call(struct sweep *sweep, struct timed_work end, uint32_t call) {
    const struct trace *trace = sweep->trace;
    const struct range_ref range = launch_range_of_call(trace, call);
    if (range.lane != NO_ID && in_order(end.time_ns, trace->gpu.calls.items[call].end_ns))
        ARRAY_PUSH(sweep->to_calls, (struct edge){end.event, trace_event_of(trace, range)});
}

static void tie_all_to_call(struct sweep *sweep, const struct awaited *awaited, uint32_t call) {
    for (size_t i = 0; i < awaited->count; i++) tie_to_call(sweep, awaited->ends[i], call);
}

static void sync_device(struct sweep *sweep, const struct sync_record *sync) {
    size_t kept = 0;
    for (size_t i = 0; i < sweep->unsynced.count; i++) {
        const uint32_t id = sweep->unsynced.items[i];
        const struct track *track = &sweep->trace->tracks.items[id];
        struct stream_state *stream = &sweep->streams.items[id];
        stream->is_listed = stream->synced_ns > sync->time_ns;
        if (!stream->is_listed) continue;
        sweep->unsynced.items[kept++] = id;
        if (track->process->pid != sync->pid || track->stream.device->id != sync->device) continue;
        /* A stream's own work comes first in its list. */
        tie_to_call(sweep, stream->awaited.ends[0], sync->call);
        stream->synced_ns = MIN(stream->synced_ns, sweep->trace->gpu.calls.items[sync->call].end_ns);
    }
    sweep->unsynced.count = kept;
}

/* Of a loop of queries that was seen to wait, only the last found the work done. */
static bool ends_poll(const struct gpu *gpu, uint32_t call) {
    return gpu->effects[call].role == CALL_POLL &&
           (call + 1 == gpu->calls.count || !gpu_poll_continues(gpu, call + 1));
}

static void take_sync(struct sweep *sweep, const struct sync_record *sync) {
    const enum sync_action action = sync->action;
    const bool has_stream = sync->stream != NO_ID;
    if (action == SYNC_DEVICE) sync_device(sweep, sync);
    if (action == SYNC_STREAM && has_stream) tie_all_to_call(sweep, stream_of(sweep, sync), sync->call);
    if (sync->event == NO_ID) return;
    struct awaited *event = event_of(sweep, sync);
    if (action == SYNC_RECORD_EVENT) *event = has_stream ? *stream_of(sweep, sync) : (struct awaited){0};
    if (action == SYNC_EVENT || (action == SYNC_QUERY_EVENT && ends_poll(&sweep->trace->gpu, sync->call)))
        tie_all_to_call(sweep, event, sync->call);
    for (size_t i = 0; action == SYNC_STREAM_TO_EVENT && has_stream && i < event->count; i++)
        await_work(stream_of(sweep, sync), event->ends[i]);
}

void syncs_make_edges(struct trace *trace, const struct sync_records *syncs) {
    if (!syncs->count) return;
    struct sweep sweep = {.trace = trace};
    const struct bursts bursts = find_bursts(trace, syncs);
    index_streams(&sweep);
    for (size_t i = 0, next = 0; i <= syncs->count; i++) {
        while (next < bursts.count && bursts.items[next].next_sync == (int64_t)i)
            take_burst(&sweep, &bursts.items[next++]);
        if (i < syncs->count) take_sync(&sweep, &syncs->items[i]);
    }
    trace->edges[EDGE_SYNC] = edges_make(sweep.to_calls.items, sweep.to_calls.count);
    trace->edges[EDGE_EVENT] = edges_make(sweep.to_work.items, sweep.to_work.count);
    free(bursts.items);
    free(sweep.streams.items);
    free(sweep.events.items);
    free(sweep.unsynced.items);
    map_free(&sweep.stream_places);
    map_free(&sweep.event_places);
}
