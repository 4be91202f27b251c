#include "core/build/builder.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/build/lanes.h"
#include "core/build/tracks.h"

void batch_free(struct batch *batch) {
    ARRAY_FREE(batch->records);
    ARRAY_FREE(batch->stretches);
}

static size_t stretch_length(const struct batch *batch, size_t index) {
    const size_t end =
        index + 1 < batch->stretches.count ? batch->stretches.items[index + 1].from : batch->records.count;
    return end - batch->stretches.items[index].from;
}

void builder_take(struct builder *builder, struct batch *batch, uint64_t order) {
    ARRAY(struct piece) pieces = {0};
    struct map piece_ids = {0};
    uint32_t *piece_of = memory_alloc(batch->stretches.count, sizeof *piece_of);
    for (size_t i = 0; i < batch->stretches.count; i++) {
        const uint64_t group = batch->stretches.items[i].group;
        piece_of[i] = map_find_or_add(&piece_ids, group, (uint32_t)pieces.count);
        if (piece_of[i] >= pieces.count) ARRAY_PUSH(pieces, (struct piece){.group = group, .order = order});
        pieces.items[piece_of[i]].count += stretch_length(batch, i);
    }
    for (size_t i = 0; i < pieces.count; i++) {
        pieces.items[i].records = memory_alloc_bulk(pieces.items[i].count, sizeof(struct record));
        pieces.items[i].count = 0;
    }
    for (size_t i = 0; pieces.count && i < batch->stretches.count; i++) {
        struct piece *piece = &pieces.items[piece_of[i]];
        const size_t length = stretch_length(batch, i);
        memcpy(piece->records + piece->count, batch->records.items + batch->stretches.items[i].from,
               length * sizeof(struct record));
        piece->count += length;
    }
    for (size_t i = 0; i < pieces.count; i++)
        pieces.items[i].sorted = records_sorted(pieces.items[i].records, pieces.items[i].count);

    pthread_mutex_lock(&builder->lock);
    for (size_t i = 0; i < pieces.count; i++) ARRAY_PUSH(builder->pieces, pieces.items[i]);
    pthread_mutex_unlock(&builder->lock);
    batch->records.count = batch->stretches.count = 0;
    free(piece_of);
    free(pieces.items);
    map_free(&piece_ids);
}

void builder_note_track(struct builder *builder, uint64_t track_key, int64_t time_ns) {
    const uint32_t id =
        map_find_or_add(&builder->known_track_ids, track_key, (uint32_t)builder->known_tracks.count);
    if (id == builder->known_tracks.count)
        ARRAY_PUSH(builder->known_tracks, (struct known_track){track_key, time_ns});
    builder->known_tracks.items[id].time_ns = MIN(builder->known_tracks.items[id].time_ns, time_ns);
}

void builder_note_pieces(struct builder *builder) {
    for (size_t i = 0; i < builder->pieces.count; i++)
        builder_note_track(builder, builder->pieces.items[i].group >> KIND_BITS, INT64_MAX);
}

static int compare_pieces(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct piece *a = left, *b = right;
    if (a->group == b->group) return ORDER(a->order, b->order);
    if (a->group >> KIND_BITS != b->group >> KIND_BITS) return ORDER(a->group, b->group);
    return ORDER(KINDS[group_kind(a->group)].place, KINDS[group_kind(b->group)].place);
}

uint32_t builder_track_of(const struct builder *builder, uint64_t track_key) {
    const struct known_track *known = builder->known_tracks.items;
    uint32_t id = 0;
    SEARCH_FIRST(id, builder->known_tracks.count, known[id].key >= track_key);
    return id < builder->known_tracks.count && known[id].key == track_key ? id : NO_ID;
}

static void widen(struct span *span, struct span part) {
    span->start_ns = MIN(span->start_ns, part.start_ns);
    span->end_ns = MAX(span->end_ns, part.end_ns);
}

/* A helper thread's wait can begin before the capture, and end long after it. */
static struct span part_of_run(const struct trace *trace, const struct lane *lane, struct span span) {
    if (kind_is(lane->kind, KIND_OPEN_ENDED)) return (struct span){span.start_ns, span.start_ns};
    if (lane->kind != LANE_OS || !trace->capture.has_duration) return span;
    return (struct span){CLAMP(span.start_ns, 0, trace->capture.duration_ns),
                         CLAMP(span.end_ns, 0, trace->capture.duration_ns)};
}

void builder_measure(struct trace *trace) {
    const struct span nothing = {INT64_MAX, INT64_MIN};
    trace->ranges_span = trace->events_span = trace->work_span = nothing;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const int64_t first_ns = trace->tracks.items[i].first_ns;
        if (first_ns != INT64_MAX) widen(&trace->work_span, (struct span){first_ns, first_ns});
    }
    for (size_t id = 0; id < trace->lanes.count; id++) {
        struct lane *lane = &trace->lanes.items[id];
        lane->first_event = id ? lane[-1].first_event + (uint32_t)lane[-1].count : 0;
        struct track *track = &trace->tracks.items[lane->track];
        const struct span span = {lane->start_ns[0], lane->end_ns[lane->count - 1]};
        if (!track->lane_count++) track->first_lane = (uint32_t)id;
        if (kind_is(lane->kind, KIND_UNDRAWN)) continue;
        track->first_ns = MIN(track->first_ns, part_of_run(trace, lane, span).start_ns);
        widen(&trace->events_span, part_of_run(trace, lane, span));
        if (lane->kind == LANE_CALLS || !kind_is(lane->kind, KIND_API_CALL))
            widen(&trace->work_span, part_of_run(trace, lane, span));
        if (!lane_is_measured(lane)) continue;
        widen(&trace->ranges_span, span);
        trace->range_count += lane->count;
    }
    widen(&trace->events_span, trace->work_span);
    if (!trace->range_count) trace->ranges_span = (struct span){0, 0};
    if (trace->events_span.start_ns > trace->events_span.end_ns) trace->events_span = (struct span){0, 0};
    if (trace->work_span.start_ns > trace->work_span.end_ns) trace->work_span = trace->events_span;
    tracks_describe_processes(trace);
}

bool builder_finish(struct builder *builder, struct trace *trace, const uint32_t *zone_ids, struct task *task,
                    struct error *error) {
    sort_with(builder->pieces.items, builder->pieces.count, sizeof(struct piece), compare_pieces, NULL);
    builder_note_pieces(builder);
    /* Keys are below 2^63, so they sort like the times that this function expects. */
    sort_by_leading_time(builder->known_tracks.items, builder->known_tracks.count,
                         sizeof(struct known_track));
    tracks_make(trace, builder->known_tracks.items, builder->known_tracks.count);
    return lanes_build(builder, trace, zone_ids, task, error);
}

void builder_free(struct builder *builder) {
    for (size_t i = 0; i < builder->pieces.count; i++) free(builder->pieces.items[i].records);
    ARRAY_FREE(builder->pieces);
    ARRAY_FREE(builder->known_tracks);
    map_free(&builder->known_track_ids);
}
