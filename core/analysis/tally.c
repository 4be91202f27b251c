#include "core/analysis/tally.h"
#include "core/base/sort.h"

static void add(struct tallies *tallies, uint32_t id, enum lane_kind kind, struct range_ref event,
                int64_t ns) {
    const uint32_t place = map_find_or_add(&tallies->places, map_pair(kind, id), (uint32_t)tallies->count);
    if (place == tallies->count)
        ARRAY_PUSH(*tallies, (struct tally){.id = id, .kind = kind, .longest = event});
    struct tally *tally = &tallies->items[place];
    if (ns > tally->longest_ns) tally->longest = event;
    tally->longest_ns = MAX(tally->longest_ns, ns);
    tally->total_ns += ns;
    tally->count++;
}

void tallies_add_event(struct tallies *tallies, uint32_t id, const struct trace *trace,
                       struct range_ref event) {
    const struct lane *lane = trace_lane(trace, event.lane);
    add(tallies, id, lane->kind, event, span_length(lane_span(lane, event.index)));
}

void tallies_add(struct tallies *tallies, uint32_t id, int64_t ns) {
    add(tallies, id, LANE_NESTED, NO_RANGE, ns);
}

struct tallies tallies_sort(struct tallies *tallies) {
    map_free(&tallies->places);
    ARRAY_SORT(*tallies, item, key_falling(item->total_ns));
    return *tallies;
}
