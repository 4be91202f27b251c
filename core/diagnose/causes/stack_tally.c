#include "core/diagnose/causes/stack_tally.h"

#include <math.h>

#include "core/analysis/run.h"
#include "core/base/text.h"
#include "core/diagnose/causes/sampled_steps.h"
#include "core/model/python_code.h"

/* More samples than this tell nothing new. */
enum { MOST_SAMPLES = 1000 };
/* A function's extra time stands clear of chance by so many standard errors. */
static const double CLEAR_ERRORS = 2;
static const int64_t HANDOVER_NS = NS_PER_MS;

uint64_t tally_key(const struct stacks *stacks, uint32_t function, uint32_t line) {
    const char *name = stacks_function_name(stacks, function),
               *file = text_base_name(stacks_function_file(stacks, function));
    return hash_integer(hash_bytes(name, strlen(name)) + line) ^ hash_bytes(file, strlen(file));
}

static void count_key(struct tally *tally, uint64_t key, size_t stack) {
    const uint32_t place = map_find_or_add(&tally->places, key, (uint32_t)tally->counts.count);
    if (place == tally->counts.count) ARRAY_PUSH(tally->counts, (struct keyed){0, 0});
    tally->counts.items[place].key += tally->counts.items[place].value != stack + 1;
    tally->counts.items[place].value = stack + 1;
}

/* Takes the list. Samples that hold only a leaf count only where there are few others. */
static struct tally tally_of(const struct span_set *span_set, struct stack_list list,
                             enum stack_source source) {
    if (!list.count) return (struct tally){0};
    const struct stacks *stacks = &span_set->run->trace->stacks;
    struct tally tally = {
        .stacks = stacks, .list = list, .ns = (double)pieces_length_ns(&span_set->pieces) / span_set->count};
    size_t whole = 0;
    for (size_t i = 0; i < list.count; i++) whole += !stacks_is_leaf_only(stacks, source, list.items[i]);
    tally.list.count = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (whole >= ENOUGH_WHOLE_STACKS && stacks_is_leaf_only(stacks, source, list.items[i])) continue;
        const size_t at = tally.list.count++;
        list.items[at] = list.items[i];
        if (source == STACKS_PYTHON && python_import_of(stacks, list.items[at]).text) {
            /* What a module runs while it is imported is not the program's work. */
            count_key(&tally, IMPORT_KEY, at);
            continue;
        }
        for (uint32_t level = list.items[at]; level != NO_ID; level = stacks->levels.items[level].caller) {
            const struct stack_site *site = stacks_site_of(stacks, level);
            count_key(&tally, tally_key(stacks, site->function, 0), at);
            if (site->line) count_key(&tally, tally_key(stacks, site->function, site->line), at);
            if (source == STACKS_NATIVE &&
                known_name_find(COLLECTOR_FUNCTIONS, stacks_function_name(stacks, site->function)))
                count_key(&tally, COLLECTOR_KEY, at);
            if (source == STACKS_NATIVE &&
                known_name_find(SCAN_FUNCTIONS, stacks_function_name(stacks, site->function)))
                count_key(&tally, SCAN_KEY, at);
        }
    }
    return tally;
}

void tally_free(struct tally *tally) {
    free(tally->list.items);
    free(tally->counts.items);
    map_free(&tally->places);
}

double tally_share(const struct tally *tally, uint64_t key) {
    const uint32_t place = map_find(&tally->places, key);
    return place >= tally->counts.count ? 0
                                        : (double)tally->counts.items[place].key / (double)tally->list.count;
}

/* To sample a Python thread the profiler takes the GIL from it, so the sample lies in the waits that follow:
 * a brief one to hand the GIL over, and one to get it back. */
static int64_t end_for_samples(const struct run *run, const struct piece_of_time *piece) {
    const struct waits *waits = &run_states(run)->tracks[piece->track];
    int64_t end_ns = piece->span.end_ns;
    for (size_t at = waits_first_after(waits, end_ns);
         at < waits->count && waits->start_ns[at] == end_ns &&
         (state_strikes_anywhere(run, waits->state[at]) ||
          (waits->state[at] == STATE_THREAD_WAIT && span_length(waits_span(waits, at)) < HANDOVER_NS));
         at++)
        end_ns = waits->end_ns[at];
    return end_ns;
}

/* How many samples one stands for. A call that holds the GIL delays the next Python sample, which then shows
 * that call's line. */
static size_t sample_weight(const struct stacks *stacks, const struct samples *samples, size_t at,
                            int64_t from_ns) {
    const int64_t interval_ns = stacks->python_interval_ns;
    if (!at || !interval_ns) return 1;
    return (size_t)MAX((samples->time_ns[at] - MAX(samples->time_ns[at - 1], from_ns)) / interval_ns, 1);
}

/* Scales a weight so that all come to about MOST_SAMPLES, and rounds it up or down at random. */
static size_t copies_to_keep(size_t weight, size_t total, uint64_t serial) {
    if (total <= MOST_SAMPLES) return weight;
    const double lot = 1 - (double)(hash_integer(serial) % total + 1) / (double)total;
    return (size_t)((double)weight * MOST_SAMPLES / (double)total + lot);
}

struct tally tally_samples(const struct span_set *span_set, enum stack_source source) {
    struct stack_list list = {0};
    size_t total = 0, seen = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < span_set->pieces.count; i++) {
            const struct trace *trace = span_set->run->trace;
            const struct piece_of_time *piece = &span_set->pieces.items[i];
            const struct samples *samples = &trace->tracks.items[piece->track].samples[source];
            const size_t from = search_at_least(samples->time_ns, 0, samples->count, piece->span.start_ns),
                         to = search_ahead(samples->time_ns, from, samples->count,
                                           end_for_samples(span_set->run, piece));
            for (size_t at = from; at < to; at++) {
                const size_t weight = source == STACKS_PYTHON
                                          ? sample_weight(&trace->stacks, samples, at, piece->span.start_ns)
                                          : 1;
                if (!pass) total += weight;
                for (size_t copies = pass ? copies_to_keep(weight, total, seen++) : 0; copies; copies--)
                    ARRAY_PUSH(list, samples->items[at].stack);
            }
        }
    }
    return tally_of(span_set, list, source);
}

struct tally tally_chains(const struct span_set *span_set) {
    const struct run *run = span_set->run;
    struct pieces sample = pieces_sample(&span_set->pieces, MOST_SAMPLES);
    struct stack_list list = {0};
    for (size_t i = 0; i < sample.count; i++) {
        const struct waits *waits = &run_states(run)->tracks[sample.items[i].track];
        const struct range_ref call =
            trace_range_of(run->trace, waits->event[waits_first_after(waits, sample.items[i].span.start_ns)]);
        const struct lane *lane = trace_lane(run->trace, call.lane);
        if (lane->kind == LANE_OS && lane->row && lane->row[call.index] != NO_ID)
            ARRAY_PUSH(list, lane->row[call.index]);
    }
    free(sample.items);
    return tally_of(span_set, list, STACKS_PYTHON);
}

static void list_elsewhere(struct stack_list *list, const struct run *run, uint32_t track, uint32_t zone,
                           enum stack_source source) {
    const struct samples *samples = &run->trace->tracks.items[track].samples[source];
    for (size_t i = 0; i < samples->count; i += samples->count / MOST_SAMPLES + 1) {
        const struct range_ref range =
            trace_innermost_at(run->trace, track, samples->time_ns[i], run_hidden(run));
        if (range.lane != NO_ID && trace_name_of(run->trace, range) != zone)
            ARRAY_PUSH(*list, samples->items[i].stack);
    }
}

struct tally tally_elsewhere(const struct span_set *these, uint32_t zone, enum stack_source source) {
    const uint32_t track = pieces_longest(&these->pieces).track, lead = run_lead_track(these->run);
    struct stack_list list = {0};
    list_elsewhere(&list, these->run, track, zone, source);
    if (list.count < ENOUGH_WHOLE_STACKS && lead != NO_ID && lead != track)
        list_elsewhere(&list, these->run, lead, zone, source);
    return tally_of(these, list, source);
}

double extra_part(const struct sample_contrast *sample_contrast, uint64_t key) {
    const struct tally *these = &sample_contrast->these, *usual = &sample_contrast->usual;
    const double share = tally_share(these, key), usual_share = tally_share(usual, key),
                 extra_ns = share * these->ns - usual_share * usual->ns;
    if (share * (double)these->list.count < (double)sample_contrast->fewest || these->ns <= usual->ns)
        return 0;
    double variance = share * (1 - share) * these->ns * these->ns / (double)these->list.count;
    if (usual->list.count)
        variance += usual_share * (1 - usual_share) * usual->ns * usual->ns / (double)usual->list.count;
    const double part = extra_ns / (these->ns - usual->ns);
    return part >= (usual->list.count ? OF_EXTRA : OF_ALL) && extra_ns >= CLEAR_ERRORS * sqrt(variance)
               ? MIN(part, 1.0)
               : 0;
}
