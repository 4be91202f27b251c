#include "core/diagnose/causes/sampled_steps.h"

#include "core/analysis/run.h"

enum { STRETCHES = 12, HITCH_ONE_IN = 4, MOST_PLACES = 256 };
/* Frames over this many times the median are sampled on their own if they are rare, as a sample of all would
 * miss their rhythm. */
static const double LONG_FACTOR = 1.4;
enum { RARE_ONE_IN = 16 };

enum stratum { ORDINARY, LONG, HITCH, STRATA, LEFT_OUT = STRATA };

bool state_strikes_anywhere(const struct run *run, enum thread_state state) {
    /* Without OS calls, being switched out is most often a wait of the zone's own. */
    return state == STATE_GIL_WAIT || (state == STATE_PREEMPTED && run_states(run)->sees_thread_waits);
}

/* Whether an item is in one of STRETCHES runs that hold `most` of `count`, the first and the last among them.
 */
static bool is_sampled(size_t index, size_t count, size_t most) {
    if (count <= most) return true;
    const size_t length = MAX(most / STRETCHES, 1), stride = MAX((count - length) / (STRETCHES - 1), 1);
    return index + length >= count || (index % stride < length && index / stride < STRETCHES - 1);
}

static enum stratum stratum_of(const struct frames *frames, size_t frame, int64_t long_ns) {
    if (frames_is_loading(frames, frame) || frames_kind(frames, frame) != frames->main_kind) return LEFT_OUT;
    if (frames_is_hitch(frames, frame)) return HITCH;
    /* The last step lacks the gap that the others have. */
    if (frames->frame_model == FRAME_MODEL_LOOP && !frames_has_successor(frames, frame)) return LEFT_OUT;
    return frames_length_ns(frames, frame) > long_ns ? LONG : ORDINARY;
}

static void choose_frames(struct sampled_steps *steps, const struct run *run) {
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
        ARRAY_PUSH(steps->frames, i);
        taken[stratum]++;
    }
    for (size_t i = 0; i < steps->frames.count; i++) {
        const enum stratum stratum = stratum_of(frames, steps->frames.items[i], long_ns);
        ARRAY_PUSH(steps->weights, ratio((int64_t)counts[stratum], (int64_t)taken[stratum]));
    }
}

struct place place_of_entry(const struct run *run, const struct ledger_entry *entry) {
    const bool anywhere = state_strikes_anywhere(run, entry->state);
    const uint32_t zone = anywhere ? NO_ID : entry->zone;
    return (struct place){.name = zone == NO_ID ? NULL : run_zone_name(run, zone),
                          .state = entry->state,
                          .zone = zone,
                          .is_anywhere = anywhere,
                          .example = pieces_longest(&entry->pieces)};
}

static size_t add_row(struct sampled_steps *steps, struct place place, size_t parent) {
    const size_t row = step_table_row(&steps->table, place);
    if (row == steps->parents.count) ARRAY_PUSH(steps->parents, parent);
    return row;
}

/* A zone has one place, under the zone around the range in which it was first met. Ranges nested deeper
 * than there are places count as the one around them. */
static size_t row_of_range(struct sampled_steps *steps, const struct run *run, struct map *known,
                           struct range_ref range) {
    ARRAY(uint32_t) missing = {0};
    uint32_t place = NO_ID;
    range = trace_ancestor(run->trace, range, MOST_PLACES);
    for (; range.lane != NO_ID && place == NO_ID; range = trace_parent(run->trace, range)) {
        const uint32_t zone = trace_name_of(run->trace, range);
        place = map_find(known, zone);
        if (place == NO_ID && !run_hidden(run)[zone]) ARRAY_PUSH(missing, zone);
    }
    place = place == NO_ID ? 0 : place;
    while (missing.count && steps->parents.count < MOST_PLACES) {
        const uint32_t zone = missing.items[--missing.count];
        const struct place whole_zone = {
            .name = run_zone_name(run, zone), .state = STATE_COUNT, .zone = zone};
        place = map_find_or_add(known, zone, (uint32_t)add_row(steps, whole_zone, place));
    }
    free(missing.items);
    return place;
}

static size_t row_of_entry(struct sampled_steps *steps, const struct run *run, struct map *known,
                           const struct ledger_entry *entry) {
    struct place place = place_of_entry(run, entry);
    const struct range_ref range =
        trace_innermost_at(run->trace, place.example.track, place.example.span.start_ns, run_hidden(run));
    if (!place.is_anywhere && range.lane != NO_ID) return row_of_range(steps, run, known, range);
    if (!place.is_anywhere) place.state = STATE_COUNT;
    return add_row(steps, place, 0);
}

struct sampled_steps sampled_steps_make(const struct run *run) {
    struct sampled_steps steps = {0};
    choose_frames(&steps, run);
    const size_t count = steps.frames.count;
    struct span_set all = {.run = run};
    int64_t *starts_ns = memory_alloc(count, sizeof *starts_ns);
    for (size_t i = 0; i < count; i++) {
        struct piece_of_time piece = frame_piece(run, steps.frames.items[i]);
        if (i + 1 < count)
            piece.span.end_ns = MIN(piece.span.end_ns, run_frames(run)->start_ns[steps.frames.items[i + 1]]);
        starts_ns[i] = piece.span.start_ns;
        ARRAY_PUSH(all.pieces, piece);
    }
    struct ledger ledger = span_set_ledger(&all, NO_ID);
    ledger_sort(&ledger);
    struct map known = {0};
    add_row(&steps, (struct place){.zone = NO_ID, .state = STATE_COUNT, .id = 1}, SIZE_MAX);
    for (size_t i = 0; i < ledger.entries.count && ledger.entries.items[i].ns; i++) {
        const struct pieces *pieces = &ledger.entries.items[i].pieces;
        const size_t row = row_of_entry(&steps, run, &known, &ledger.entries.items[i]);
        for (size_t j = 0, next = 0; j < pieces->count; j++) {
            next = search_ahead(starts_ns, next, count, pieces->items[j].span.start_ns + 1);
            step_table_add(&steps.table, row,
                           (struct step_time){.step = next - 1, .ns = span_length(pieces->items[j].span)});
        }
    }
    map_free(&known);
    ledger_free(&ledger);
    span_set_free(&all);
    free(starts_ns);
    return steps;
}

void sampled_steps_free(struct sampled_steps *steps) {
    step_table_free(&steps->table);
    ARRAY_FREE(steps->parents);
    ARRAY_FREE(steps->frames);
    ARRAY_FREE(steps->weights);
}
