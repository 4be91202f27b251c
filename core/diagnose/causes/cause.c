#include "core/diagnose/causes/cause.h"

#include "core/analysis/run.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/shares.h"
#include "core/base/units.h"
#include "core/diagnose/causes/sampled_steps.h"

/* A second call is named if it has one part in so many of the first one's time. */
enum { SECOND_CALL_ONE_IN = 5 };
/* On another thread, the zone that grew is named in place of the largest if it grew by this part of that. */
static const double TELLING_GROWTH = 0.1;
/* Fewer pauses than this can fall in one zone by chance. */
enum { FEWEST_GATHERED = 4 };
/* A scheduler gives a thread that is ready its turn well within this. */
static const int64_t LONGEST_PREEMPTION_NS = 150 * NS_PER_MS;

/* By name, since the other side may be another trace. */
static uint64_t key_of(const struct run *run, uint32_t zone, enum thread_state state) {
    const char *name = zone == NO_ID ? "" : run_zone_name(run, zone);
    return hash_integer(hash_bytes(name, strlen(name)) + state);
}

static uint64_t group_of(const struct run *run, const struct ledger_entry *entry) {
    return key_of(run, state_strikes_anywhere(run, entry->state) ? NO_ID : entry->zone, entry->state);
}

/* The stretches of a ledger's entries of one group. */
static struct span_set gather(const struct span_set *whole, const struct ledger *ledger, uint64_t group) {
    struct span_set part = {.run = whole->run, .count = whole->count};
    for (size_t i = 0; i < ledger->entries.count; i++) {
        const struct ledger_entry *entry = &ledger->entries.items[i];
        for (size_t j = 0; j < entry->pieces.count && (j || group_of(whole->run, entry) == group); j++)
            ARRAY_PUSH(part.pieces, entry->pieces.items[j]);
    }
    sort_by_leading_time(part.pieces.items, part.pieces.count, sizeof *part.pieces.items);
    return part;
}

/* A table of one step, which stands for all the ledger's stretches. */
static struct step_table table_of(const struct run *run, const struct ledger *ledger) {
    struct step_table table = {0};
    for (size_t i = 0; i < ledger->entries.count; i++) {
        const struct ledger_entry *entry = &ledger->entries.items[i];
        const size_t times = entry->state != STATE_RUNNING                 ? entry->pieces.count
                             : trace_counts_calls(run->trace, entry->zone) ? entry->ranges
                                                                           : 0;
        step_table_add(&table, step_table_row(&table, place_of_entry(run, entry)),
                       (struct step_time){.ns = entry->ns, .times = (double)times});
    }
    return table;
}

/* The thread that has the same place among those of its name. */
static uint32_t counterpart(const struct trace *from, uint32_t track, const struct trace *to) {
    const char *name = from->tracks.items[track].name;
    size_t earlier = 0;
    if (from == to) return track;
    for (uint32_t id = 0; id < track; id++) earlier += !strcmp(from->tracks.items[id].name, name);
    for (uint32_t id = 0; id < to->tracks.count; id++)
        if (!strcmp(to->tracks.items[id].name, name) && !earlier--) return id;
    return NO_ID;
}

/* What the thread that was last waited for does in the usual frames. */
struct far_side {
    const struct run *run;
    const struct span_set *usual;
    struct ledger ledger;
};

/* The stretches of a zone there, shared out over its ranges. Zeroed if it has none. */
static struct span_set usual_ranges(const struct far_side *side, uint32_t zone, enum thread_state state) {
    struct span_set per_range = {.run = side->usual->run};
    for (size_t i = 0; zone != NO_ID && i < side->ledger.entries.count; i++)
        if (group_of(per_range.run, &side->ledger.entries.items[i]) == key_of(side->run, zone, STATE_RUNNING))
            per_range.count += (double)side->ledger.entries.items[i].ranges;
    return per_range.count > 0 ? gather(&per_range, &side->ledger, key_of(side->run, zone, state))
                               : (struct span_set){0};
}

/* Of what another thread did while it was waited for, the part that is not as it usually is. */
static struct ledger_entry *choose_grown(void *context, struct ledger *ledger) {
    enum { ENTRIES_WEIGHED = 12 };
    struct far_side *side = context;
    struct ledger_entry *best = ledger->entries.items;
    const uint32_t track = counterpart(side->run->trace, ledger->last_track, side->usual->run->trace);
    ledger_free(&side->ledger);
    if (track == NO_ID) return best;
    side->ledger = span_set_ledger(side->usual, track);
    double most_ns = TELLING_GROWTH * (double)best->ns;
    for (size_t i = 0; i < MIN(ledger->entries.count, (size_t)ENTRIES_WEIGHED); i++) {
        struct ledger_entry *entry = &ledger->entries.items[i];
        const struct ledger_entry *running = ledger_find(ledger, &(struct ledger_entry){.zone = entry->zone});
        struct span_set usual = usual_ranges(side, entry->zone, entry->state);
        const double extra_ns =
            (double)entry->ns -
            (usual.run && running
                 ? (double)running->ranges * (double)pieces_length_ns(&usual.pieces) / usual.count
                 : 0);
        if (extra_ns > most_ns) best = entry;
        most_ns = MAX(most_ns, extra_ns);
        span_set_free(&usual);
    }
    return best;
}

static void follow(struct cause *cause, const struct span_set *place, const struct span_set *usual) {
    struct far_side side = {.run = place->run, .usual = usual};
    const struct ledger_entry entry = {.zone = cause->place.zone,
                                       .state = cause->place.state,
                                       .call = cause->calls[0],
                                       .pieces = place->pieces};
    cause->chain =
        chain_follow(place->run, &entry,
                     (struct chain_guide){usual->pieces.count ? choose_grown : NULL, &side}, MOST_HOPS);
    const struct hop *end = chain_end(&cause->chain);
    if (end && end->pieces.count) {
        const struct span_set far = {place->run, end->pieces, (double)MAX(end->ranges, 1)};
        struct span_set far_usual =
            end->ranges ? usual_ranges(&side, end->zone, end->state) : (struct span_set){0};
        cause->far_hot_function = end->state == STATE_RUNNING
                                      ? hot_function_at_work(&far, &far_usual, end->zone)
                                      : hot_function_of_waits(&far, end->zone);
        span_set_free(&far_usual);
    }
    ledger_free(&side.ledger);
}

/* The ledger is sorted. */
static void name_calls(struct cause *cause, const struct run *run, const struct ledger *ledger,
                       uint64_t group) {
    int64_t first_ns = 0;
    for (size_t i = 0, named = 0; i < ledger->entries.count && named < COUNT_OF(cause->calls); i++) {
        const struct ledger_entry *entry = &ledger->entries.items[i];
        if (!entry->call || group_of(run, entry) != group || entry->call == cause->calls[0] ||
            entry->ns * SECOND_CALL_ONE_IN < first_ns)
            continue;
        first_ns = MAX(first_ns, entry->ns);
        cause->calls[named++] = entry->call;
    }
}

/* Whether the pauses lie at the starts and ends of ranges. Preemption falls anywhere, so such pauses are the
 * program's own waits. */
static bool keeps_to_edges(const struct run *run, const struct pieces *pieces) {
    static const int64_t EDGE_NS = 100000;
    int64_t all_ns = 0, at_edges_ns = 0;
    for (const struct piece_of_time *piece = pieces->items; piece < ARRAY_END(*pieces); piece++) {
        const struct range_ref range =
            trace_innermost_at(run->trace, piece->track, piece->span.start_ns, run_hidden(run));
        all_ns += span_length(piece->span);
        if (range.lane == NO_ID) continue;
        const struct span around = trace_span_of(run->trace, range);
        if (MIN(piece->span.start_ns - around.start_ns, around.end_ns - piece->span.end_ns) < EDGE_NS)
            at_edges_ns += span_length(piece->span);
    }
    return ratio(at_edges_ns, all_ns) >= NEARLY_ALL;
}

/* Some waits make no call that is traced. They look like preemption, but are too long for it or gather in one
 * zone; a lack of CPUs would strike each zone in proportion to its work. */
static void find_untraced_wait(const struct run *run, struct place *place, const struct ledger *ledger) {
    const struct piece_of_time longest = place->example;
    if (span_length(longest.span) >= LONGEST_PREEMPTION_NS) {
        const struct range_ref range =
            trace_innermost_at(run->trace, longest.track, longest.span.start_ns, run_hidden(run));
        place->zone = trace_name_of(run->trace, range);
        place->is_anywhere = false;
        return;
    }
    for (size_t i = 0; i < ledger->entries.count; i++) {
        const struct ledger_entry *entry = &ledger->entries.items[i];
        if (entry->state != STATE_PREEMPTED ||
            ratio(entry->ns, ledger->breakdown.ns[STATE_PREEMPTED]) < NEARLY_ALL)
            continue;
        const struct ledger_entry *running = ledger_find(ledger, &(struct ledger_entry){.zone = entry->zone});
        if (entry->pieces.count < FEWEST_GATHERED ||
            (running && ratio(running->ns, ledger->breakdown.ns[STATE_RUNNING]) > 1 - NEARLY_ALL &&
             !keeps_to_edges(run, &entry->pieces)))
            return;
        place->zone = entry->zone;
        place->is_anywhere = false;
    }
}

/* Finds whether the program's other threads filled the cores during these pauses. Only threads whose context
 * switches were recorded count. */
static void find_crowd(struct cause *cause, const struct span_set *place) {
    enum { PAUSES_EXAMINED = 256 };
    const struct trace *trace = place->run->trace;
    int64_t cores = 0, running_ns = 0;
    if (!trace->host->cores || !units_parse_count(trace->host->cores, &cores)) return;
    const struct pieces pauses = pieces_sample(&place->pieces, PAUSES_EXAMINED);
    size_t threads = 1;
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *off = trace_lane(trace, id);
        if (off->kind != LANE_OFF_CPU || !off->count || off->track == cause->place.example.track ||
            trace_track_of(trace, off)->thread.is_profilers)
            continue;
        int64_t own_ns = 0;
        for (size_t i = 0; i < pauses.count; i++) {
            const struct span known =
                span_clip(pauses.items[i].span, (struct span){off->start_ns[0], off->end_ns[off->count - 1]});
            own_ns += waits_breakdown(&run_states(place->run)->tracks[off->track], known).ns[STATE_RUNNING];
        }
        threads += own_ns > 0;
        running_ns += own_ns;
    }
    if (threads > (size_t)cores &&
        ratio(running_ns, pieces_length_ns(&pauses)) >= CHIEF_SHARE * (double)cores) {
        cause->crowd = threads;
        cause->cores = (size_t)cores;
    }
    free(pauses.items);
}

static bool is_subject(const struct place *place, struct subject subject) {
    return (subject.state == STATE_COUNT || subject.state == place->state) &&
           (!subject.has_zone || (subject.zone == place->zone && !place->is_anywhere));
}

struct cause cause_find(const struct span_set *these, const struct span_set *usual, struct subject subject) {
    const struct run *run = these->run;
    struct ledger ledger = span_set_ledger(these, NO_ID), usual_ledger = span_set_ledger(usual, NO_ID);
    ledger_sort(&ledger);
    struct step_table table = table_of(run, &ledger), usual_table = table_of(usual->run, &usual_ledger);
    const struct contrast rows =
        contrast_make((struct step_set){&table, .end = 1, .count = these->count},
                      (struct step_set){&usual_table, .end = 1, .count = usual->count});
    step_table_free(&table);
    step_table_free(&usual_table);
    struct cause cause = {0};
    for (size_t i = 0; i < rows.count && place_extra_ns(&rows.items[i]) > 0; i++) {
        if (cause.other_count < MOST_PLACES_KEPT) cause.others[cause.other_count++] = rows.items[i];
        if (cause.is_found || !is_subject(&rows.items[i], subject)) continue;
        cause.is_found = true;
        cause.place = rows.items[i];
    }
    if (cause.is_found) {
        const uint64_t group = key_of(run, cause.place.zone, cause.place.state);
        struct span_set place = gather(these, &ledger, group),
                        usual_place = gather(usual, &usual_ledger, group);
        name_calls(&cause, run, &ledger, group);
        if (cause.place.state == STATE_PREEMPTED) find_crowd(&cause, &place);
        if (cause.place.is_anywhere && cause.place.state == STATE_PREEMPTED && !cause.crowd)
            find_untraced_wait(run, &cause.place, &ledger);
        if (!cause.place.is_anywhere ||
            (cause.place.state == STATE_PREEMPTED && !run_states(run)->sees_thread_waits))
            cause.hot_function = cause.place.state == STATE_RUNNING
                                     ? hot_function_at_work(&place, &usual_place, cause.place.zone)
                                     : hot_function_of_waits(&place, cause.place.zone);
        /* An exchange with another thread may take several calls, each woken by something else. Only the
         * longest call is followed. */
        const struct ledger_entry *chief_call =
            cause.calls[0] && !cause.place.is_anywhere
                ? ledger_find(&ledger, &(struct ledger_entry){.zone = cause.place.zone,
                                                              .state = cause.place.state,
                                                              .call = cause.calls[0]})
                : NULL;
        follow(&cause, chief_call ? &(struct span_set){run, chief_call->pieces, place.count} : &place, usual);
        span_set_free(&place);
        span_set_free(&usual_place);
    }
    free(rows.items);
    ledger_free(&ledger);
    ledger_free(&usual_ledger);
    return cause;
}

void cause_free(struct cause *cause) {
    chain_free(&cause->chain);
}

bool causes_are_one(const struct cause *a, const struct cause *b) {
    const struct hop *a_end = chain_end(&a->chain), *b_end = chain_end(&b->chain);
    if (!a->is_found || !b->is_found || a->place.state != b->place.state) return false;
    if (a->hot_function.is_collector || b->hot_function.is_collector)
        return a->hot_function.is_collector == b->hot_function.is_collector;
    if (a->place.is_anywhere || b->place.is_anywhere) return a->place.is_anywhere == b->place.is_anywhere;
    if (a_end && b_end)
        return a_end->zone == b_end->zone && (a_end->zone != NO_ID || a_end->track == b_end->track);
    return a->place.zone == b->place.zone;
}

bool zone_holds_frames(const struct run *run, uint32_t zone) {
    const struct frames *frames = run_frames(run);
    const bool has_range = run->marker.source != MARKER_SEQUENCE;
    if (!frames->count || frames->track == NO_ID) return false;
    const struct span frame = frames_span(frames, frames->count / 2);
    for (struct range_ref range = trace_innermost_at(run->trace, frames->track, frame.start_ns, NULL);
         range.lane != NO_ID; range = trace_parent(run->trace, range))
        if (trace_name_of(run->trace, range) == zone &&
            trace_span_of(run->trace, range).end_ns > frame.end_ns)
            return true;
    return has_range && run_is_marker(run, zone);
}

bool cause_is_beyond_zone(const struct cause *cause) {
    return cause->place.state != STATE_RUNNING || cause->chain.count || cause->hot_function.is_collector;
}

bool cause_waits_for_ranks(const struct cause *cause) {
    const struct hop *end = chain_end(&cause->chain);
    return end ? end->state == STATE_COMMUNICATION ||
                     (end->call && family_of(end->call) == FAMILY_COMMUNICATION)
               : cause->place.state == STATE_COMMUNICATION;
}

bool cause_has_zone(const struct run *run, const struct cause *cause, const char *name) {
    const uint32_t zone = cause->is_found ? pool_find_text(&run->trace->zones, name) : NO_ID;
    for (size_t i = 0; zone != NO_ID && i < cause->chain.count; i++)
        if (cause->chain.hops[i].zone == zone) return true;
    return zone != NO_ID && cause->place.zone == zone;
}

bool cause_is_evaluation(const struct run *run, const struct cause *cause) {
    const struct piece_of_time example = cause->place.example;
    if (!cause->is_found || example.track == NO_ID) return false;
    for (struct range_ref range = trace_innermost_at(run->trace, example.track, example.span.start_ns, NULL);
         range.lane != NO_ID; range = trace_parent(run->trace, range)) {
        const uint32_t zone = trace_name_of(run->trace, range);
        const char *name = run_zone_name(run, zone);
        if (trace_inferred(run->trace, zone) &&
            (known_name_find(EVALUATION_WORDS, name) || known_name_find(PREDICTION_WORDS, name)) &&
            2 * (size_t)run_zones(run)[zone].count <= run_frames(run)->count)
            return true;
    }
    return false;
}

const char *cause_remedied_name(const struct run *run, const struct cause *cause) {
    if (!cause->is_found || cause->place.is_anywhere || cause->place.state == STATE_GIL_WAIT ||
        cause->hot_function.is_collector)
        return NULL;
    const struct hop *end = chain_end(&cause->chain);
    const char *const names[] = {
        end ? end->call : NULL, end && end->zone != NO_ID ? run_zone_name(run, end->zone) : NULL,
        cause->calls[0], cause->place.zone == NO_ID ? NULL : run_zone_name(run, cause->place.zone)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && known_name_among(ZONE_REMEDIES, names[i], &run->trace->zones)) return names[i];
    return NULL;
}
