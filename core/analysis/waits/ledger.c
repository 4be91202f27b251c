#include "core/analysis/waits/ledger.h"

#include "core/base/hash.h"

/* Names are interned, so the address of a call's name stands for it. */
static uint64_t key_of(const struct ledger_entry *entry) {
    return hash_integer((uintptr_t)entry->call) ^ map_pair(entry->zone, entry->state);
}

static struct ledger_entry *entry_for(struct ledger *ledger, struct ledger_entry like) {
    const uint32_t place = map_find_or_add(&ledger->places, key_of(&like), (uint32_t)ledger->entries.count);
    if (place == ledger->entries.count) ARRAY_PUSH(ledger->entries, like);
    return &ledger->entries.items[place];
}

static void count_ranges_that_begin(struct ledger *ledger, int64_t time_ns) {
    const struct nesting *nesting = &ledger->nesting;
    for (size_t depth = nesting->kept; depth < nesting->depth; depth++) {
        const struct lane *lane = &nesting->lanes[depth];
        const struct open_range *range = &nesting->levels.items[depth];
        if (lane->start_ns[range->index] == time_ns && lane->name[range->index] == range->zone)
            entry_for(ledger, (struct ledger_entry){.zone = range->zone})->ranges++;
    }
}

static void add_stretch(struct ledger *ledger, uint32_t track, struct span stretch, enum thread_state state,
                        const char *call) {
    while (stretch.start_ns < stretch.end_ns) {
        nesting_move(&ledger->nesting, stretch.start_ns, ledger->hidden);
        if (!ledger->only_waits) count_ranges_that_begin(ledger, stretch.start_ns);
        const struct span span = {stretch.start_ns, MIN(stretch.end_ns, ledger->nesting.until_ns)};
        const uint32_t zone = nesting_zone(&ledger->nesting);
        struct ledger_entry *entry =
            entry_for(ledger, (struct ledger_entry){.zone = zone, .state = state, .call = call});
        entry->ns += span_length(span);
        ledger->breakdown.ns[state] += span_length(span);
        ARRAY_PUSH(entry->pieces, (struct piece_of_time){span, track});
        stretch.start_ns = span.end_ns;
    }
}

void ledger_add(struct ledger *ledger, uint32_t track, struct span span) {
    nesting_follow(&ledger->nesting, ledger->trace, &ledger->trace->tracks.items[track]);
    ledger->last_track = track;
    const struct waits *waits = &ledger->states->tracks[track];
    for (size_t at = waits_first_after(waits, span.start_ns);
         at < waits->count && waits->start_ns[at] < span.end_ns; at++) {
        const struct span wait = span_clip(waits_span(waits, at), span);
        const struct range_ref call = trace_range_of(ledger->trace, waits->event[at]);
        if (!ledger->only_waits)
            add_stretch(ledger, track, (struct span){span.start_ns, wait.start_ns}, STATE_RUNNING, NULL);
        add_stretch(ledger, track, wait, waits->state[at],
                    waits->state[at] == STATE_PREEMPTED
                        ? NULL
                        : trace_label(ledger->trace, trace_lane(ledger->trace, call.lane), call.index));
        span.start_ns = wait.end_ns;
    }
    if (!ledger->only_waits) add_stretch(ledger, track, span, STATE_RUNNING, NULL);
}

const struct ledger_entry *ledger_find(const struct ledger *ledger, const struct ledger_entry *like) {
    const uint32_t place = map_find(&ledger->places, key_of(like));
    return place == NO_ID ? NULL : &ledger->entries.items[place];
}

void ledger_sort(struct ledger *ledger) {
    ARRAY_SORT(ledger->entries, item, key_falling(item->ns));
    map_free(&ledger->places);
    for (uint32_t i = 0; i < ledger->entries.count; i++)
        map_find_or_add(&ledger->places, key_of(&ledger->entries.items[i]), i);
}

void ledger_free(struct ledger *ledger) {
    for (size_t i = 0; i < ledger->entries.count; i++) free(ledger->entries.items[i].pieces.items);
    ARRAY_FREE(ledger->entries);
    nesting_free(&ledger->nesting);
    map_free(&ledger->places);
}

struct piece_of_time pieces_longest(const struct pieces *pieces) {
    struct piece_of_time longest = {.track = NO_ID};
    for (size_t i = 0; i < pieces->count; i++)
        if (span_length(pieces->items[i].span) > span_length(longest.span)) longest = pieces->items[i];
    return longest;
}

struct pieces pieces_sample(const struct pieces *pieces, size_t most) {
    struct pieces sample = {0};
    const int64_t step_ns = pieces_length_ns(pieces) / (int64_t)most + 1;
    int64_t until_next_ns = step_ns / 2;
    for (size_t i = 0; i < pieces->count; i++) {
        until_next_ns -= span_length(pieces->items[i].span);
        if (until_next_ns >= 0) continue;
        ARRAY_PUSH(sample, pieces->items[i]);
        until_next_ns = step_ns - 1 - (-until_next_ns - 1) % step_ns;
    }
    return sample;
}

int64_t pieces_length_ns(const struct pieces *pieces) {
    int64_t total_ns = 0;
    for (size_t i = 0; i < pieces->count; i++) total_ns += span_length(pieces->items[i].span);
    return total_ns;
}
