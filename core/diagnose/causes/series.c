#include "core/diagnose/causes/series.h"

#include "core/analysis/run.h"

enum { STRETCHES = 12, HITCH_ONE_IN = 4, MOST_PLACES = 256 };
/* Frames over this many times the median are sampled on their own if they are rare, as a sample of all would
 * miss their rhythm. */
static const double LONG_FACTOR = 1.4;
enum { RARE_ONE_IN = 16 };

enum stratum { ORDINARY, LONG, HITCH, STRATA, LEFT_OUT = STRATA };

bool state_strikes_anywhere(const struct run *run, enum thread_state part) {
    /* Without OS calls, being switched out is most often a wait of the zone's own. */
    return part == STATE_GIL_WAIT || (part == STATE_PREEMPTED && run_states(run)->sees_thread_waits);
}

/* Whether an item is in one of STRETCHES runs that hold `most` of `count`, the first and the last among them.
 */
static bool is_sampled(size_t index, size_t count, size_t most) {
    if (count <= most) return true;
    const size_t length = MAX(most / STRETCHES, 1), stride = MAX((count - length) / (STRETCHES - 1), 1);
    return index + length >= count || (index % stride < length && index / stride < STRETCHES - 1);
}

static enum stratum stratum_of(const struct frames *frames, size_t frame, int64_t long_ns) {
    if (frames_is_loading(frames, frame)) return LEFT_OUT;
    if (frames_is_hitch(frames, frame)) return HITCH;
    /* The last step lacks the gap that the others have. */
    if (frames->frame_model == FRAME_MODEL_LOOP && frame + 1 == frames->count) return LEFT_OUT;
    return frames_length_ns(frames, frame) > long_ns ? LONG : ORDINARY;
}

static void choose_frames(struct series *series, const struct run *run) {
    const struct frames *frames = run_frames(run);
    const struct frame_stats *stats = run_frame_stats(run);
    const size_t ordinary = frames_affordable(run),
                 most[STRATA] = {ordinary, ordinary / HITCH_ONE_IN, ordinary / HITCH_ONE_IN};
    size_t counts[STRATA + 1] = {0}, seen[STRATA] = {0}, taken[STRATA] = {0};
    int64_t long_ns = (int64_t)(LONG_FACTOR * (double)stats->lengths.p50_ns);
    for (size_t i = stats->first; i < stats->end; i++) counts[stratum_of(frames, i, long_ns)]++;
    if (counts[LONG] * RARE_ONE_IN > counts[ORDINARY]) {
        counts[ORDINARY] += counts[LONG];
        long_ns = INT64_MAX;
    }
    for (size_t i = stats->first; i < stats->end; i++) {
        const enum stratum stratum = stratum_of(frames, i, long_ns);
        if (stratum == LEFT_OUT) continue;
        const bool is_worst = stratum == HITCH && frames_length_ns(frames, i) == stats->lengths.max_ns &&
                              taken[HITCH] <= most[HITCH];
        if (!is_sampled(seen[stratum]++, counts[stratum], most[stratum]) && !is_worst) continue;
        ARRAY_PUSH(series->frames, i);
        taken[stratum]++;
    }
    for (size_t i = 0; i < series->frames.count; i++) {
        const enum stratum stratum = stratum_of(frames, series->frames.items[i], long_ns);
        ARRAY_PUSH(series->weights, ratio((int64_t)counts[stratum], (int64_t)taken[stratum]));
    }
}

static size_t add_place(struct series *series, struct place place) {
    place.ns = memory_zeroed(series->frames.count, sizeof *place.ns);
    return ARRAY_PUSH(series->places, place);
}

/* A zone has one place, under the zone around the range in which it was first met. Ranges nested deeper
 * than there are places count as the one around them. */
static size_t place_of_range(struct series *series, const struct run *run, struct map *known,
                             struct range_ref range) {
    ARRAY(uint32_t) missing = {0};
    uint32_t place = NO_ID;
    range = trace_ancestor(run->trace, range, MOST_PLACES);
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
            add_place(series, (struct place){.zone = zone, .part = STATE_COUNT, .parent = place});
        place = found;
    }
    free(missing.items);
    return place;
}

static size_t place_of_entry(struct series *series, const struct run *run, struct map *known,
                             const struct ledger_entry *entry) {
    const bool anywhere = state_strikes_anywhere(run, entry->part);
    const struct piece_of_time example = pieces_longest(&entry->pieces);
    const struct range_ref range =
        trace_innermost_at(run->trace, example.track, example.span.start_ns, run_hidden(run));
    if (!anywhere && range.lane != NO_ID) return place_of_range(series, run, known, range);
    const uint32_t fresh = (uint32_t)series->places.count;
    const uint32_t place = map_find_or_add(known, anywhere ? map_pair(1, entry->part) : entry->zone, fresh);
    if (place == fresh)
        add_place(series, (struct place){.zone = anywhere ? NO_ID : entry->zone,
                                         .part = anywhere ? entry->part : STATE_COUNT});
    return place;
}

struct series series_make(const struct run *run) {
    struct series series = {0};
    choose_frames(&series, run);
    const size_t count = series.frames.count;
    struct span_set all = {.run = run};
    int64_t *starts_ns = memory_alloc(count, sizeof *starts_ns);
    for (size_t i = 0; i < count; i++) {
        struct piece_of_time piece = frame_piece(run, series.frames.items[i]);
        if (i + 1 < count)
            piece.span.end_ns = MIN(piece.span.end_ns, run_frames(run)->start_ns[series.frames.items[i + 1]]);
        starts_ns[i] = piece.span.start_ns;
        ARRAY_PUSH(all.pieces, piece);
    }
    struct ledger ledger = span_set_ledger(&all, NO_ID);
    ledger_sort(&ledger);
    struct map known = {0};
    add_place(&series, (struct place){.zone = NO_ID, .part = STATE_COUNT, .parent = SIZE_MAX});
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
    span_set_free(&all);
    free(starts_ns);
    return series;
}

void series_free(struct series *series) {
    for (size_t i = 0; i < series->places.count; i++) free(series->places.items[i].ns);
    ARRAY_FREE(series->places);
    ARRAY_FREE(series->frames);
    ARRAY_FREE(series->weights);
}
