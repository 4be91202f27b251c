#include "core/analysis/causes/series.h"

#include "core/analysis/run.h"

enum { STRETCHES = 12, HITCH_ONE_IN = 4, MOST_PLACES = 256 };

bool part_strikes_anywhere(const struct run *run, enum budget_part part) {
    /* Without OS calls, being switched out is most often a wait of the zone's own. */
    return part == PART_GIL_WAIT || (part == PART_PREEMPTED && run_states(run)->sees_thread_waits);
}

/* Whether an item is in one of STRETCHES runs that hold `most` of `count`, the first and the last among them.
 */
static bool is_sampled(size_t index, size_t count, size_t most) {
    if (count <= most) return true;
    const size_t length = MAX(most / STRETCHES, 1), stride = (count - length) / (STRETCHES - 1);
    return index + length >= count || (index % stride < length && index / stride < STRETCHES - 1);
}

static void choose_frames(struct series *series, const struct run *run) {
    const struct frames *frames = run_frames(run);
    const struct frame_stats *stats = run_frame_stats(run);
    const size_t counts[] = {stats->runtime - stats->hitch_count, stats->hitch_count},
                 most[] = {frames_affordable(run), frames_affordable(run) / HITCH_ONE_IN};
    size_t seen[2] = {0, 0}, taken[2] = {0, 0};
    for (size_t i = stats->first; i < stats->end; i++) {
        if (frames_is_loading(frames, i)) continue;
        const bool is_hitch = frames_is_hitch(frames, i);
        /* The last step lacks the gap that the others have. */
        if (!is_hitch && frames->rules == RULES_LOOP && i + 1 == frames->count) continue;
        if (!is_sampled(seen[is_hitch]++, counts[is_hitch], most[is_hitch]) &&
            !(is_hitch && frames_length_ns(frames, i) == stats->lengths.max_ns && taken[1] <= most[1]))
            continue;
        ARRAY_PUSH(series->frames, i);
        taken[is_hitch]++;
    }
    for (size_t kind = 0; kind < 2; kind++)
        series->weights[kind] = ratio((int64_t)seen[kind], (int64_t)taken[kind]);
}

static size_t add_place(struct series *series, struct place place) {
    place.ns = memory_zeroed(series->frames.count, sizeof *place.ns);
    return ARRAY_PUSH(series->places, place);
}

/* A zone has one place, under the zone around the range in which it was first met. */
static size_t place_of_range(struct series *series, const struct run *run, struct map *known,
                             struct range_ref range) {
    ARRAY(uint32_t) missing = {0};
    uint32_t place = NO_ID;
    for (; range.lane != NO_ID && place == NO_ID; range = trace_parent(run->trace, range)) {
        const uint32_t zone = trace_lane(run->trace, range.lane)->name[range.index];
        place = map_find(known, zone);
        if (place == NO_ID && !run_hidden(run)[zone]) ARRAY_PUSH(missing, zone);
    }
    place = place == NO_ID ? 0 : place;
    while (missing.count && series->places.count < MOST_PLACES) {
        const uint32_t zone = missing.items[--missing.count], fresh = (uint32_t)series->places.count;
        const uint32_t found = map_find_or_add(known, zone, fresh);
        if (found == fresh)
            add_place(series, (struct place){.zone = zone, .part = PART_COUNT, .parent = place});
        place = found;
    }
    free(missing.items);
    return place;
}

static size_t place_of_entry(struct series *series, const struct run *run, struct map *known,
                             const struct ledger_entry *entry) {
    const bool anywhere = part_strikes_anywhere(run, entry->part);
    const struct piece_of_time example = pieces_longest(&entry->pieces);
    const struct range_ref range =
        trace_innermost_at(run->trace, example.track, example.span.start_ns, run_hidden(run));
    if (!anywhere && range.lane != NO_ID) return place_of_range(series, run, known, range);
    const uint32_t fresh = (uint32_t)series->places.count;
    const uint32_t place = map_find_or_add(known, anywhere ? map_pair(1, entry->part) : entry->zone, fresh);
    if (place == fresh)
        add_place(series, (struct place){.zone = anywhere ? NO_ID : entry->zone,
                                         .part = anywhere ? entry->part : PART_COUNT});
    return place;
}

struct series series_make(const struct run *run) {
    struct series series = {0};
    choose_frames(&series, run);
    const size_t count = series.frames.count;
    struct occasions all = {.run = run};
    int64_t *starts_ns = memory_alloc(count, sizeof *starts_ns);
    for (size_t i = 0; i < count; i++) {
        struct piece_of_time piece = frame_piece(run, series.frames.items[i]);
        if (i + 1 < count)
            piece.span.end_ns = MIN(piece.span.end_ns, run_frames(run)->start_ns[series.frames.items[i + 1]]);
        starts_ns[i] = piece.span.start_ns;
        ARRAY_PUSH(all.pieces, piece);
    }
    struct ledger ledger = occasions_ledger(&all, NO_ID);
    ledger_sort(&ledger);
    struct map known = {0};
    add_place(&series, (struct place){.zone = NO_ID, .part = PART_COUNT, .parent = SIZE_MAX});
    for (size_t i = 0; i < ledger.entries.count && ledger.entries.items[i].ns; i++) {
        const struct pieces *pieces = &ledger.entries.items[i].pieces;
        const size_t place = place_of_entry(&series, run, &known, &ledger.entries.items[i]);
        for (size_t j = 0, next = 0; j < pieces->count; j++) {
            next = search_ahead(starts_ns, next, count, pieces->items[j].span.start_ns + 1);
            series.places.items[place].ns[next - 1] += span_length(pieces->items[j].span);
        }
    }
    map_free(&known);
    ledger_free(&ledger);
    occasions_free(&all);
    free(starts_ns);
    return series;
}

void series_free(struct series *series) {
    for (size_t i = 0; i < series->places.count; i++) free(series->places.items[i].ns);
    ARRAY_FREE(series->places);
    ARRAY_FREE(series->frames);
}
