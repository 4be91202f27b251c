/* Unpacks kept events: once when they are read from a file, only to check them, and again into a trace when a
 * cause is sought. The builder nests the ranges, so the lanes are sound whatever the file held. */
#include <string.h>

#include "core/base/packed.h"
#include "core/build/builder.h"
#include "core/diagnose/kept/kept_events.h"

struct unpacked_wait {
    struct span span;
    uint32_t track, label;
};

struct unpacking {
    const struct kept_events *kept_events;
    const struct trace *whole;
    struct open_kept_events *open; /* NULL when only checking */
    ARRAY(uint32_t) stacks;        /* by number: the id in the open trace */
    uint32_t *names;               /* by label */
    struct batch batch;
    ARRAY(struct unpacked_wait) waits;
};

/* The tracks of the open trace are those of the whole one, in order, whatever they are. */
static uint64_t key_of(uint32_t track) {
    return thread_key(0, track);
}

static uint32_t take_index(struct unpacker *text, size_t count) {
    return (uint32_t)packed_take(text, 0, (int64_t)count - 1);
}

static bool unpack_kept_steps(const struct unpacking *unpacking, size_t frame_count) {
    struct unpacker text = {.at = unpacking->kept_events->kept_steps};
    for (int64_t number = 0; packed_has_more(&text);) {
        number += packed_take(&text, 1, (int64_t)frame_count - number);
        const uint32_t track = take_index(&text, unpacking->whole->tracks.count);
        const bool is_spread = packed_take(&text, 0, 1);
        if (unpacking->open)
            ARRAY_PUSH(unpacking->open->kept_steps, (struct kept_step){(size_t)number - 1, track, is_spread});
    }
    return !text.damaged;
}

static bool unpack_stretches(const struct unpacking *unpacking) {
    struct unpacker text = {.at = unpacking->kept_events->stretches};
    while (packed_has_more(&text)) {
        const struct span span = packed_take_span(&text, false);

        if (unpacking->open) scope_add(&unpacking->open->recorded, span);
    }
    return !text.damaged;
}

static uint32_t add_level(const struct unpacking *unpacking, size_t caller, uint32_t function,
                          uint32_t line) {
    if (!unpacking->open) return NO_ID;
    struct stacks *stacks = &unpacking->open->built.stacks;
    const struct kept_events_function *named = &unpacking->kept_events->functions.items[function];
    return stacks_add_level(stacks, unpacking->stacks.items[caller],
                            stacks_add_function(stacks, named->name, named->file), line);
}

static bool unpack_stacks(struct unpacking *unpacking) {
    struct unpacker text = {.at = unpacking->kept_events->stacks};
    ARRAY(uint32_t) depths = {0};
    ARRAY_PUSH(depths, 0);
    ARRAY_PUSH(unpacking->stacks, NO_ID);
    while (packed_has_more(&text)) {
        const size_t caller = depths.count - (size_t)packed_take(&text, 1, (int64_t)depths.count);
        const uint32_t function = take_index(&text, unpacking->kept_events->functions.count),
                       line = (uint32_t)packed_take(&text, 0, UINT32_MAX), depth = depths.items[caller] + 1;
        text.damaged |= depth > LIMIT_STACK_DEPTH;
        if (text.damaged) break;
        const uint32_t level = add_level(unpacking, caller, function, line);
        ARRAY_PUSH(depths, depth);
        ARRAY_PUSH(unpacking->stacks, level);
    }
    free(depths.items);
    return !text.damaged;
}

static bool name_labels(struct unpacking *unpacking) {
    unpacking->names = memory_zeroed(unpacking->kept_events->labels.count, sizeof *unpacking->names);
    for (size_t i = 0; i < unpacking->kept_events->labels.count; i++) {
        const struct kept_events_label *label = &unpacking->kept_events->labels.items[i];
        if (kind_is(label->kind, KIND_ZONE))
            unpacking->names[i] = pool_find_text(&unpacking->whole->zones, label->name);
        else if (unpacking->open)
            unpacking->names[i] = pool_add_text(&unpacking->open->built.symbols, label->name);
        if (unpacking->names[i] == NO_ID) return false;
    }
    return true;
}

static void add_record(struct unpacking *unpacking, uint32_t track, struct span span, uint32_t label,
                       uint32_t row) {
    batch_add(&unpacking->batch, key_of(track), unpacking->kept_events->labels.items[label].kind,
              (struct record){span.start_ns, span.end_ns, unpacking->names[label], row});
}

static bool unpack_ranges(struct unpacking *unpacking, const struct kept_events_track *track) {
    const bool is_stream = unpacking->whole->tracks.items[track->track].is_stream;
    struct unpacker text = {.at = track->ranges};
    while (packed_has_more(&text)) {
        const struct span span = packed_take_span(&text, true);
        const uint32_t label = take_index(&text, unpacking->kept_events->labels.count);
        if (text.damaged || !kind_is(unpacking->kept_events->labels.items[label].kind,
                                     is_stream ? KIND_GPU_WORK : KIND_MEASURED))
            return false;
        if (unpacking->open) add_record(unpacking, track->track, span, label, NO_ID);
    }
    return true;
}

/* A wait that is a zone's range is among the ranges. Any other becomes an event here. */
static bool unpack_waits(struct unpacking *unpacking, const struct kept_events_track *track) {
    struct unpacker text = {.at = track->waits};
    while (packed_has_more(&text)) {
        const struct span span = packed_take_span(&text, false);
        const uint32_t label = take_index(&text, unpacking->kept_events->labels.count),
                       stack = take_index(&text, unpacking->stacks.count);

        if (text.damaged || unpacking->whole->tracks.items[track->track].is_stream) return false;
        const struct kept_events_label *named = &unpacking->kept_events->labels.items[label];
        if (named->state == STATE_RUNNING || kind_is(named->kind, KIND_GPU_WORK)) return false;
        if (!unpacking->open) continue;
        ARRAY_PUSH(unpacking->waits, (struct unpacked_wait){span, track->track, label});
        if (!kind_is(named->kind, KIND_ZONE))
            add_record(unpacking, track->track, span, label, unpacking->stacks.items[stack]);
    }
    return true;
}

/* `samples` is optional. */
static bool unpack_samples(const struct unpacking *unpacking, const char *packed, struct samples *samples) {
    struct unpacker text = {.at = packed};
    ARRAY(int64_t) times_ns = {0};
    ARRAY(struct sample) items = {0};
    while (packed_has_more(&text)) {
        const int64_t time_ns = packed_take_time(&text, false);
        const uint32_t stack = unpacking->stacks.items[take_index(&text, unpacking->stacks.count)];
        if (!samples) continue;
        ARRAY_PUSH(times_ns, time_ns);
        ARRAY_PUSH(items, (struct sample){stack, NO_ID, SAMPLE_UNKNOWN});
    }
    if (samples) *samples = (struct samples){times_ns.items, items.items, items.count};
    return !text.damaged;
}

static bool unpack_events(struct unpacking *unpacking, size_t frame_count) {
    const struct kept_events *kept_events = unpacking->kept_events;
    bool sound = unpack_kept_steps(unpacking, frame_count) && unpack_stretches(unpacking) &&
                 unpack_stacks(unpacking) && name_labels(unpacking);
    for (size_t i = 0; sound && i < kept_events->tracks.count; i++) {
        const struct kept_events_track *track = &kept_events->tracks.items[i];
        sound = (!i || track->track > track[-1].track) && unpack_ranges(unpacking, track) &&
                unpack_waits(unpacking, track);
    }
    return sound;
}

static bool unpack_all_samples(const struct unpacking *unpacking) {
    bool sound = true;
    for (size_t i = 0; i < unpacking->kept_events->tracks.count; i++) {
        const struct kept_events_track *track = &unpacking->kept_events->tracks.items[i];
        struct track *owner = unpacking->open ? &unpacking->open->built.tracks.items[track->track] : NULL;
        for (size_t at = 0; at < KEPT_EVENTS_SOURCES; at++)
            sound &= unpack_samples(unpacking, track->samples[at],
                                    owner ? &owner->samples[KEPT_EVENTS_SOURCE_OF[at]] : NULL);
    }
    return sound;
}

static void unpacking_free(struct unpacking *unpacking) {
    free(unpacking->stacks.items);
    free(unpacking->names);
    free(unpacking->waits.items);
    batch_free(&unpacking->batch);
}

bool kept_events_is_sound(const struct kept_events *kept_events, const struct trace *whole,
                          size_t frame_count) {
    struct unpacking unpacking = {.kept_events = kept_events, .whole = whole};
    const bool sound = unpack_events(&unpacking, frame_count) && unpack_all_samples(&unpacking);
    unpacking_free(&unpacking);
    return sound;
}

static bool build_lanes(struct unpacking *unpacking) {
    struct builder builder = BUILDER_INIT;
    for (uint32_t id = 0; id < unpacking->whole->tracks.count; id++)
        builder_note_track(&builder, key_of(id), INT64_MAX);
    builder_take(&builder, &unpacking->batch, 0);
    const bool built =
        builder_finish(&builder, &unpacking->open->built, NULL, &(struct task){0}, &(struct error){0});
    if (built) builder_measure(&unpacking->open->built);
    builder_free(&builder);
    return built;
}

/* The event in which a wait begins, or NO_ID. */
static uint32_t find_event(const struct unpacking *unpacking, const struct unpacked_wait *wait) {
    const struct trace *built = &unpacking->open->built;
    const struct track *track = &built->tracks.items[wait->track];
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(built, id);
        if (lane->kind != unpacking->kept_events->labels.items[wait->label].kind) continue;
        const size_t index = search_at_least(lane->end_ns, 0, lane->count, wait->span.start_ns + 1);
        if (index < lane->count && lane->start_ns[index] <= wait->span.start_ns &&
            lane->name[index] == unpacking->names[wait->label])
            return trace_event_of(built, (struct range_ref){id, index});
    }
    return NO_ID;
}

static struct waits waits_of(const struct unpacking *unpacking, size_t from, size_t to) {
    struct waits waits = {.start_ns = memory_alloc(to - from, sizeof *waits.start_ns),
                          .end_ns = memory_alloc(to - from, sizeof *waits.end_ns),
                          .event = memory_alloc(to - from, sizeof *waits.event),
                          .state = memory_alloc(to - from, sizeof *waits.state)};
    for (size_t i = from; i < to; i++) {
        const struct unpacked_wait *wait = &unpacking->waits.items[i];
        waits.start_ns[waits.count] = wait->span.start_ns;
        waits.end_ns[waits.count] = wait->span.end_ns;
        waits.state[waits.count] = (uint8_t)unpacking->kept_events->labels.items[wait->label].state;
        waits.event[waits.count] = find_event(unpacking, wait);
        waits.count += waits.event[waits.count] != NO_ID;
    }
    waits_mark(&waits);
    return waits;
}

/* What the capture could show is a fact of the whole, as is which of its reads were waits for a thread. */
static void make_states(const struct unpacking *unpacking, const struct states *whole) {
    struct states *states = &unpacking->open->states;
    *states = *whole;
    states->tracks = memory_zeroed(states->track_count, sizeof *states->tracks);
    states->recorded = &unpacking->open->recorded;
    const struct unpacked_wait *waits = unpacking->waits.items;
    for (size_t from = 0, to = 0; from < unpacking->waits.count; from = to) {
        while (to < unpacking->waits.count && waits[to].track == waits[from].track) to++;
        states->tracks[waits[from].track] = waits_of(unpacking, from, to);
    }
}

static void make_view(struct open_kept_events *open, const struct trace *whole) {
    struct trace *view = &open->trace;
    *view = (struct trace){.zones = whole->zones,
                           .symbols = open->built.symbols,
                           .lanes = open->built.lanes,
                           .processes = whole->processes,
                           .devices = whole->devices,
                           .host = whole->host,
                           .range_count = whole->range_count,
                           .events_span = whole->events_span,
                           .stacks = open->built.stacks,
                           .inferred = whole->inferred,
                           .capture = whole->capture};
    memcpy(view->stacks.sample_counts, whole->stacks.sample_counts, sizeof view->stacks.sample_counts);
    view->stacks.leaf_only_samples = whole->stacks.leaf_only_samples;
    for (size_t id = 0; id < whole->tracks.count; id++) {
        const struct track *named = &whole->tracks.items[id];
        struct track track = open->built.tracks.items[id];
        track.process = named->process;
        track.is_stream = named->is_stream;
        track.thread = named->thread;
        track.stream = named->stream;
        track.name = named->name;
        ARRAY_PUSH(view->tracks, track);
    }
}

void kept_events_open(struct open_kept_events *open, const struct kept_events *kept_events,
                      const struct run *run) {
    *open = (struct open_kept_events){0};
    struct unpacking unpacking = {.kept_events = kept_events, .whole = run->trace, .open = open};
    if (*kept_events->kept_steps && unpack_events(&unpacking, run_frames(run)->count) &&
        build_lanes(&unpacking) && unpack_all_samples(&unpacking)) {
        make_states(&unpacking, run_states(run));
        make_view(open, run->trace);
    } else {
        ARRAY_FREE(open->kept_steps);
    }
    unpacking_free(&unpacking);
}

void kept_events_close(struct open_kept_events *open) {
    free(open->kept_steps.items);
    free(open->trace.tracks.items);
    if (open->states.tracks) states_free(&open->states);
    scope_free(&open->recorded);
    trace_free(&open->built);
}
