#include "core/graph/path.h"

#include <math.h>

#include "core/analysis/stacks/profile.h"
#include "core/base/hash.h"

const char *const PLACE_KINDS[PLACE_KIND_COUNT] = {"zone", "function", "call", "kernel", "copy", "wait"};

/* Some time of one node on the path, in a replay's times. */
struct segment {
    struct span span;
    uint32_t node;
    uint32_t waiter; /* if the loop's thread waits for it, now or later: its node at that time; or NO_ID */
    bool is_pause;   /* it is the time before GPU work, and not the work */
};

NAMED_ARRAY(segments, struct segment);

/* The dependency that let a node go, or NULL. A clock leads nowhere, and nor does a wait that was scaled. */
static const struct dependency *binding_of(const struct replay *replay, uint32_t id) {
    const struct graph *graph = replay->graph;
    const struct dependency *best = NULL;
    if (replay->factors[id].wait != 1) return NULL;
    for (uint32_t i = graph->nodes.items[id].first_dependency; i < graph_dependencies_end(graph, id); i++) {
        const struct dependency *one = &graph->dependencies.items[i];
        if (one->kind == BY_CAP || one->kind == BY_PRODUCER ||
            replay_met_ns(replay, one) != replay->timings[id].release_ns)
            continue;
        if (!best || best->from == NO_ID ||
            (one->from != NO_ID && replay->timings[one->from].end_ns > replay->timings[best->from].end_ns))
            best = one;
    }
    return best;
}

struct walk {
    struct segments *segments;
    const struct replay *replay;
    int64_t until_ns; /* how far back it has come */
    uint32_t waiter;
};

/* Another thread's time is cut wherever the loop's thread goes on to something else. */
static void add_segments(struct walk *walk, uint32_t node, bool is_pause, int64_t from_ns) {
    while (from_ns < walk->until_ns) {
        const bool is_cut = walk->waiter != NO_ID && node_before(walk->replay->graph, walk->waiter) != NO_ID;
        const int64_t start_ns = is_cut ? MAX(from_ns, replay_ready_ns(walk->replay, walk->waiter)) : from_ns;
        if (start_ns < walk->until_ns)
            ARRAY_PUSH(*walk->segments,
                       (struct segment){{start_ns, walk->until_ns}, node, walk->waiter, is_pause});
        walk->until_ns = MIN(walk->until_ns, start_ns);
        if (start_ns > from_ns) walk->waiter = node_before(walk->replay->graph, walk->waiter);
    }
}

/* From a node's end back to the start of its stretch, the latest first. */
static void walk_back(struct segments *segments, const struct replay *replay, const struct stretch *stretch,
                      uint32_t id) {
    const struct graph *graph = replay->graph;
    const int64_t origin_ns = stretch->span.start_ns;
    struct walk walk = {segments, replay, replay->timings[id].end_ns, NO_ID};
    segments->count = 0;
    while (id != NO_ID && walk.until_ns > origin_ns) {
        const struct node *node = &graph->nodes.items[id];
        const int64_t release_ns = replay->timings[id].release_ns, ready_ns = replay_ready_ns(replay, id);
        if (node->track == graph->lead) walk.waiter = NO_ID;
        add_segments(&walk, id, false, MAX(release_ns, origin_ns));
        const struct dependency *binding = release_ns > ready_ns ? binding_of(replay, id) : NULL;
        const uint32_t next = binding ? binding->from : node_before(graph, id);
        const bool is_pause = node_is(node, NODE_ON_GPU) && !(binding && binding->kind == BY_STAGING);
        add_segments(&walk, id, is_pause,
                     next == NO_ID ? origin_ns : MAX(replay->timings[next].end_ns, origin_ns));
        if (node->track == graph->lead && binding && binding->kind != BY_SYNC && binding->kind != BY_QUEUE &&
            !node_is(node, NODE_DELEGATED))
            walk.waiter = id;
        id = next;
    }
}

struct tallied_path {
    const struct run *run;
    const float *stack_factors; /* optional */
    struct path path;
    ARRAY(double) sums_ns;
    double role_ns[PATH_ROLE_COUNT], one_time_ns;
    struct map places, tracks;
};

static void add_place(struct tallied_path *tally, struct path_place place, double ns) {
    const uint64_t key =
        hash_integer(hash_integer((uintptr_t)place.name ^ hash_integer((uintptr_t)place.loop_function)) ^
                     map_pair(place.zone, place.loop_zone)) ^
        (place.kind | place.tie << 4 | place.state << 8);
    const uint32_t at = map_find_or_add(&tally->places, key, (uint32_t)tally->path.places.count);
    if (at == tally->path.places.count) {
        ARRAY_PUSH(tally->path.places, place);
        ARRAY_PUSH(tally->sums_ns, 0);
    }
    struct path_place *known = &tally->path.places.items[at];
    const size_t pairs = tally->tracks.count;
    map_find_or_add(&tally->tracks, map_pair(at, place.track), 0);
    known->track_count += tally->tracks.count - pairs;
    known->traits |= place.traits;
    if (span_length(place.example.span) > span_length(known->example.span)) {
        known->example = place.example;
        known->event = place.event;
        known->role = place.role;
    }
    tally->sums_ns.items[at] += ns;
    tally->role_ns[place.role] += ns;

    if (place.traits & NODE_ONE_TIME) tally->one_time_ns += ns;
}

static const struct samples *samples_of(const struct trace *trace, uint32_t track) {
    const struct samples *both = trace->tracks.items[track].samples;
    return both[STACKS_PYTHON].count ? &both[STACKS_PYTHON] : &both[STACKS_NATIVE];
}

/* The program's own function in a sample, or NULL. */
static const char *own_function_of(const struct stacks *stacks, uint32_t stack) {
    if (stack == NO_ID) return NULL;
    const char *name =
        stacks_function_name(stacks, stacks_site_of(stacks, profile_own_level(stacks, stack))->function);
    return strcmp(name, NO_SYMBOL) ? name : NULL;
}

/* The samples from `*first` on that speak for a span. One between two waits may be too short to hold any, and
 * then takes the next. */
static size_t count_samples(const struct samples *samples, struct span span, size_t *first) {
    enum { NEAR_SAMPLE_NS = 10 * NS_PER_MS };
    *first = search_at_least(samples->time_ns, 0, samples->count, span.start_ns);
    const size_t within = search_at_least(samples->time_ns, *first, samples->count, span.end_ns) - *first;
    return within ? within
                  : *first < samples->count && samples->time_ns[*first] - span.end_ns <= NEAR_SAMPLE_NS;
}

/* What a what-if has left of a sample. */
static double weight_of(const struct tallied_path *tally, uint32_t stack) {
    return tally->stack_factors && stack != NO_ID ? tally->stack_factors[stack] : 1;
}

/* Running time outside any zone goes to the program's own functions, by the samples in it. */
static void add_running(struct tallied_path *tally, struct path_place place, double ns) {
    enum { MOST_SAMPLES = 512 };
    const struct trace *trace = tally->run->trace;
    const struct samples *samples = samples_of(trace, place.track);
    size_t first = 0;
    const size_t count = count_samples(samples, place.example.span, &first),
                 taken = place.zone == NO_ID ? MIN(count, (size_t)MOST_SAMPLES) : 0;
    double whole = 0;
    for (size_t i = 0; i < taken; i++)
        whole += weight_of(tally, samples->items[first + i * count / taken].stack);
    if (whole <= 0) add_place(tally, place, ns);
    for (size_t i = 0; whole > 0 && i < taken; i++) {
        const uint32_t stack = samples->items[first + i * count / taken].stack;
        place.name = own_function_of(&trace->stacks, stack);
        place.kind = place.name ? PLACE_FUNCTION : PLACE_ZONE;
        add_place(tally, place, ns * weight_of(tally, stack) / whole);
    }
}

/* That of the sample in its middle, or NO_ID. */
static uint32_t stack_of(const struct trace *trace, struct piece_of_time piece) {
    const struct samples *samples = samples_of(trace, piece.track);
    size_t first = 0;
    const size_t count = count_samples(samples, piece.span, &first);
    return count ? samples->items[first + count / 2].stack : NO_ID;
}

/* In no zone, its functions are weighed one by one later. */
static double weigh_entry(const struct tallied_path *tally, const struct ledger_entry *entry) {
    return !tally->stack_factors || !entry->ns || entry->zone == NO_ID
               ? (double)entry->ns
               : (double)entry->ns *
                     weight_of(tally, stack_of(tally->run->trace, pieces_longest(&entry->pieces)));
}

/* The time goes to what the holder did meanwhile. */
static void add_held(struct tallied_path *tally, const struct node *node, struct path_place place,
                     double ns) {
    const struct run *run = tally->run;
    const struct known_name *meaning = node->event == NO_ID ? NULL : wait_meaning(run->trace, node->event);
    struct ledger ledger = run_ledger(run, false);
    ledger_add(&ledger, node->holder, node_span(node));
    place.tie = place.tie == TIE_ALONGSIDE      ? TIE_ALONGSIDE
                : node->state == STATE_GIL_WAIT ? TIE_GIL
                : meaning && meaning->is_lock   ? TIE_LOCK
                                                : TIE_WAITS_FOR;
    place.track = node->holder;
    place.event = NO_ID;
    double whole = 0;
    for (size_t i = 0; i < ledger.entries.count; i++) whole += weigh_entry(tally, &ledger.entries.items[i]);
    for (const struct ledger_entry *entry = ledger.entries.items; entry < ARRAY_END(ledger.entries);
         entry++) {
        if (!entry->ns || whole <= 0) continue;
        place.kind = entry->state == STATE_RUNNING ? PLACE_ZONE : PLACE_WAIT;
        place.state = entry->state;
        place.name = entry->call;
        place.zone = entry->zone;
        place.example = pieces_longest(&entry->pieces);
        (place.kind == PLACE_ZONE ? add_running : add_place)(tally, place,
                                                             ns * weigh_entry(tally, entry) / whole);
    }
    ledger_free(&ledger);
}

static enum place_kind kind_of(const struct node *node) {
    if (node_is(node, NODE_ON_GPU)) return node_is(node, NODE_COPY) ? PLACE_COPY : PLACE_KERNEL;
    return node->call != NO_ID ? PLACE_CALL : node->state == STATE_RUNNING ? PLACE_ZONE : PLACE_WAIT;
}

static enum path_role role_of(const struct node *node, const struct node *waiter, bool is_pause) {
    if (is_pause) return PATH_PAUSES;
    if (node_is(node, NODE_ON_GPU)) return node_is(node, NODE_COPY) ? PATH_COPIES : PATH_KERNELS;
    if (node_is(waiter ? waiter : node, NODE_INPUT)) return PATH_INPUT;
    if (node_is(node, NODE_CAPPED)) return PATH_CAP;
    if (node_is(node, NODE_ONE_TIME)) return PATH_SETUP;
    return node_is(node, NODE_AMONG_CALLS | NODE_SYNC) ? PATH_CALLS : PATH_PROGRAM;
}

/* Without OS calls a wait passes for running, but it still depends on something. */
static enum place_tie tie_of(const struct graph *graph, uint32_t id) {
    if (id == NO_ID) return TIE_OWN;
    const struct node *waiter = &graph->nodes.items[id];
    const struct known_name *meaning =
        waiter->event != NO_ID ? wait_meaning(graph->trace, waiter->event) : NULL;
    if (waiter->first_dependency == graph_dependencies_end(graph, id) && waiter->state != STATE_THREAD_WAIT)
        return TIE_ALONGSIDE;
    return meaning && meaning->is_lock ? TIE_LOCK : TIE_WAITS_FOR;
}

/* The recorded time that a segment stands for. A worker that never pauses is one long node, of which each
 * wait for it takes a little. */
static struct span recorded_part(const struct replay *replay, const struct segment *segment) {
    const struct span own = node_own_span(&replay->graph->nodes.items[segment->node]);
    const struct timing timing = replay->timings[segment->node];
    const double scale = ratio(span_length(own), timing.end_ns - timing.release_ns);
    return span_clip(
        (struct span){own.start_ns + llround(scale * (double)(segment->span.start_ns - timing.release_ns)),
                      own.start_ns + llround(scale * (double)(segment->span.end_ns - timing.release_ns))},
        own);
}

static void add_to_places(struct tallied_path *tally, const struct replay *replay,
                          const struct segment *segment, double weight) {
    const struct graph *graph = replay->graph;
    const struct node *node = &graph->nodes.items[segment->node],
                      *waiter = segment->waiter == NO_ID ? NULL : &graph->nodes.items[segment->waiter];
    const double ns = weight * (double)span_length(segment->span);
    struct path_place place = {
        .kind = kind_of(node),
        .tie = tie_of(graph, segment->waiter),
        .state = node->state,
        .name = node->name,
        .zone = node->zone,
        .loop_zone = waiter ? waiter->zone : node->zone,
        .track = node->track,
        .traits = node->traits,
        .role = role_of(node, waiter, segment->is_pause),

        .example = {node_is(node, NODE_ON_GPU) ? node_own_span(node) : node_span(node), node->track},
        .event = node->event};
    if (waiter && place.tie == TIE_ALONGSIDE && waiter->zone == NO_ID)
        place.loop_function =
            own_function_of(&graph->trace->stacks,
                            stack_of(graph->trace, (struct piece_of_time){node_span(waiter), waiter->track}));
    if (waiter && place.kind == PLACE_ZONE && node->zone == NO_ID)
        place.example.span = recorded_part(replay, segment);
    if (segment->is_pause) {
        place.kind = PLACE_WAIT;
        place.name = NULL;
        place.traits &= NODE_ON_GPU | NODE_ONE_TIME;
        place.example.span = (struct span){node->start_ns, node->release_ns};
        place.event = NO_ID;
    }
    if (node->holder != NO_ID)
        add_held(tally, node, place, ns);
    else
        (place.kind == PLACE_ZONE ? add_running : add_place)(tally, place, ns);
}

void path_sort(struct path *path) {
    enum { MOST_PLACES = 300 };
    ARRAY_SORT(path->places, item, key_falling(item->ns));
    while (path->places.count && ARRAY_LAST(path->places).ns <= 0) path->places.count--;
    for (; path->places.count > MOST_PLACES; path->places.count--) {
        struct path_place *rest = &path->places.items[MOST_PLACES - 1];
        *rest = (struct path_place){.name = SMALLER_PLACES,
                                    .zone = NO_ID,
                                    .loop_zone = NO_ID,
                                    .track = NO_ID,
                                    .ns = rest->ns + ARRAY_LAST(path->places).ns,
                                    .example.track = NO_ID,
                                    .event = NO_ID};
    }
}

/* What rounding leaves over goes to the largest. */
static void share_out(struct tallied_path *tally) {
    struct path *path = &tally->path;
    double sum_ns = 0;
    int64_t rest_ns = path->whole_ns;
    for (size_t i = 0; i < path->places.count; i++) sum_ns += MAX(tally->sums_ns.items[i], 0);
    for (size_t i = 0; sum_ns > 0 && i < path->places.count; i++) {
        struct path_place *place = &path->places.items[i];
        rest_ns -= place->ns = (int64_t)(MAX(tally->sums_ns.items[i], 0) / sum_ns * (double)path->whole_ns);
    }
    if (sum_ns > 0) {
        for (enum path_role role = 0; role < PATH_ROLE_COUNT; role++)
            path->role_ns[role] =
                llround(CLAMP(tally->role_ns[role] / sum_ns, 0, 1) * (double)path->whole_ns);

        path->one_time_ns = llround(CLAMP(tally->one_time_ns / sum_ns, 0, 1) * (double)path->whole_ns);
    }
    path_sort(path);
    if (path->places.count) path->places.items[0].ns += rest_ns;
}

/* A stretch lasts from the end of the work that was queued before it, so the path to that is taken off. */
struct path path_of_replay(const struct run *run, const struct replay *replay, int64_t whole_ns) {
    const struct graph *graph = replay->graph;
    struct tallied_path tally = {.run = run,
                                 .stack_factors = replay->stack_factors,
                                 .path = {.whole_ns = whole_ns, .is_by_step = graph->is_by_step}};
    struct segments segments = {0};
    for (const struct stretch *stretch = graph->stretches.items; stretch < ARRAY_END(graph->stretches);
         stretch++) {
        const uint32_t ends[] = {replay_last_node(replay, stretch), replay_last_backlog(replay, stretch)};
        for (size_t end = 0; end < COUNT_OF(ends) && ends[end] != NO_ID; end++) {
            walk_back(&segments, replay, stretch, ends[end]);
            for (size_t i = 0; i < segments.count; i++)
                add_to_places(&tally, replay, &segments.items[i], end ? -stretch->weight : stretch->weight);
        }
        if (graph->is_sampled &&
            (stretch == graph->stretches.items || stretch->first_frame != stretch[-1].first_frame))
            tally.path.sampled_steps += stretch->frame_count;
    }
    share_out(&tally);
    free(segments.items);
    free(tally.sums_ns.items);
    map_free(&tally.places);
    map_free(&tally.tracks);
    return tally.path;
}

const char *path_place_name(const struct run *run, const struct path_place *place) {
    if (place->name) return place->name;
    if (run->trace->tracks.items[place->track].is_stream) return "pauses between GPU work";
    if (place->kind == PLACE_WAIT) return "off the CPU";
    return place->zone == NO_ID ? "(outside any zone)" : run_zone_name(run, place->zone);
}

static void *make_path(const struct run *run, struct task *task) {
    (void)task;
    struct replay replay = replay_make(run_graph(run));
    const struct path path = path_of_replay(run, &replay, run_graph(run)->whole_ns);
    replay_free(&replay);
    return memory_copy(&path, 1, sizeof path);
}

const struct analysis path_analysis = {.needs = NEEDS(FRAMES) | NEEDS(EXTENT) | NEEDS(GRAPH) | NEEDS(STATES) |
                                                NEEDS(NOISE),
                                       .make = make_path,
                                       .release = release_array,
                                       .ignores_phase = run_is_by_frame};

struct pieces path_through(const struct run *run, uint32_t track, struct span span) {
    struct pieces pieces = {0};
    if (run->trace->tracks.items[track].is_stream) ARRAY_PUSH(pieces, (struct piece_of_time){span, track});
    if (pieces.count) return pieces;
    struct graph graph = graph_of_span(run, track, (struct stretch){.span = span});
    struct replay replay = replay_make(&graph);
    struct segments segments = {0};
    if (graph.stretches.count)
        walk_back(&segments, &replay, graph.stretches.items,
                  replay_last_node(&replay, graph.stretches.items));
    for (size_t i = segments.count; i-- > 0;) {
        const struct node *node = &graph.nodes.items[segments.items[i].node];
        const struct piece_of_time piece = {segments.items[i].span,
                                            node->holder == NO_ID ? node->track : node->holder};
        if (pieces.count && ARRAY_LAST(pieces).track == piece.track)
            ARRAY_LAST(pieces).span.end_ns = piece.span.end_ns;
        else
            ARRAY_PUSH(pieces, piece);
    }
    free(segments.items);
    replay_free(&replay);
    graph_free(&graph);
    return pieces;
}
