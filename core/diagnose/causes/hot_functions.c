#include "core/diagnose/causes/hot_functions.h"

#include <math.h>

#include "core/analysis/run.h"
#include "core/analysis/stacks/profile.h"
#include "core/base/text.h"
#include "core/diagnose/causes/sampled_steps.h"

/* Fewer samples than the first may be chance, and more than the last tell nothing new. */
enum { FEWEST_SAMPLES = 3, ENOUGH_WHOLE_STACKS = 8, MOST_SAMPLES = 1000 };
/* A hot function holds this part of the extra time, or of all the time; and stands clear by so many errors.
 */
static const double OF_EXTRA = 0.55, OF_ALL = 0.35, CLEAR_ERRORS = 2;
/* A function in this share of what the thread does in other places is the main loop, or a common helper. */
static const double EVERYWHERE_SHARE = 0.25;
static const uint64_t COLLECTOR_KEY = 1;
static const int64_t HANDOVER_NS = NS_PER_MS;

NAMED_ARRAY(stack_list, uint32_t);

/* In how many stacks each function, and each of its lines, occurs. Keys are made of names, so that two traces
 * can be set against each other. */
struct tally {
    const struct stacks *stacks;
    struct stack_list list;
    struct map places;
    ARRAY(struct keyed) counts; /* and the last stack that was counted, plus one */
    double ns;                  /* what all the stacks stand for, on one occasion */
};

static uint64_t key_of(const struct stacks *stacks, uint32_t function, uint32_t line) {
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
        for (uint32_t level = list.items[at]; level != NO_ID; level = stacks->levels.items[level].caller) {
            const struct stack_site *site = stacks_site_of(stacks, level);
            count_key(&tally, key_of(stacks, site->function, 0), at);
            if (site->line) count_key(&tally, key_of(stacks, site->function, site->line), at);
            if (source == STACKS_NATIVE &&
                known_name_find(COLLECTOR_FUNCTIONS, stacks_function_name(stacks, site->function)))
                count_key(&tally, COLLECTOR_KEY, at);
        }
    }
    return tally;
}

static void tally_free(struct tally *tally) {
    free(tally->list.items);
    free(tally->counts.items);
    map_free(&tally->places);
}

static double share_in(const struct tally *tally, uint64_t key) {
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
         (state_strikes_anywhere(run, waits->part[at]) ||
          (waits->part[at] == STATE_THREAD_WAIT && span_length(waits_span(waits, at)) < HANDOVER_NS));
         at++)
        end_ns = waits->end_ns[at];
    return end_ns;
}

static struct tally tally_samples(const struct span_set *span_set, enum stack_source source) {
    struct stack_list list = {0};
    size_t total = 0, seen = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < span_set->pieces.count; i++) {
            const struct piece_of_time *piece = &span_set->pieces.items[i];
            const struct samples *samples = &span_set->run->trace->tracks.items[piece->track].samples[source];
            const size_t from = search_at_least(samples->time_ns, 0, samples->count, piece->span.start_ns),
                         to = search_ahead(samples->time_ns, from, samples->count,
                                           end_for_samples(span_set->run, piece));
            if (!pass) total += to - from;
            for (size_t at = from; pass && at < to; at++)
                if (total <= MOST_SAMPLES || hash_integer(seen++) % total < MOST_SAMPLES)
                    ARRAY_PUSH(list, samples->items[at].stack);
        }
    }
    return tally_of(span_set, list, source);
}

/* The call chains of the waits, the longer ones more often. */
static struct tally tally_chains(const struct span_set *span_set) {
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
        if (range.lane != NO_ID && trace_lane(run->trace, range.lane)->name[range.index] != zone)
            ARRAY_PUSH(*list, samples->items[i].stack);
    }
}

/* What the thread does in other zones; if it has none, what the loop's thread does. */
static struct tally tally_elsewhere(const struct span_set *these, uint32_t zone, enum stack_source source) {
    const uint32_t track = pieces_longest(&these->pieces).track, lead = run_lead_track(these->run);
    struct stack_list list = {0};
    list_elsewhere(&list, these->run, track, zone, source);
    if (list.count < ENOUGH_WHOLE_STACKS && lead != NO_ID && lead != track)
        list_elsewhere(&list, these->run, lead, zone, source);
    return tally_of(these, list, source);
}

struct sample_contrast {
    struct tally these, usual, elsewhere;
    size_t fewest;
    const char *thread;
};

/* The key's part of the extra time; 0 if that is too small, or could be chance. */
static double part_of(const struct sample_contrast *sample_contrast, uint64_t key) {
    const struct tally *these = &sample_contrast->these, *usual = &sample_contrast->usual;
    const double share = share_in(these, key), usual_share = share_in(usual, key),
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

/* The sites of the stack that holds the most blame, innermost first; only those whose functions hold some. */
static struct stack_list blamed_path(const struct sample_contrast *sample_contrast) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    struct stack_list best = {0}, path = {0};
    if (!sample_contrast->these.list.count) return best;
    double best_blame = 0;
    /* By function: the last stack that it was counted in, plus one. */
    size_t *last_stacks = memory_zeroed(stacks->functions.count, sizeof *last_stacks);
    for (size_t i = 0; i < sample_contrast->these.list.count; i++) {
        double blame = 0;
        path.count = 0;
        for (uint32_t level = sample_contrast->these.list.items[i]; level != NO_ID;
             level = stacks->levels.items[level].caller) {
            const struct stack_site *site = stacks_site_of(stacks, level);
            const double part = part_of(sample_contrast, key_of(stacks, site->function, 0));
            if (part <= 0 || last_stacks[site->function] == i + 1) continue;
            last_stacks[site->function] = i + 1;
            blame += part + share_in(&sample_contrast->these, key_of(stacks, site->function, site->line)) /
                                LIMIT_STACK_DEPTH;
            ARRAY_PUSH(path, stacks->levels.items[level].site);
        }
        if (blame <= best_blame) continue;
        const struct stack_list worse = best;
        best = path;
        path = worse;
        best_blame = blame;
    }
    free(last_stacks);
    free(path.items);
    return best;
}

/* Callers are put before those that are named already. With no room, the outermost takes the first place. */
static void name_caller(struct hot_function *hot_function, const struct sample_contrast *sample_contrast,
                        const struct stack_site *site) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    if (!hot_function->count)
        hot_function->share = part_of(sample_contrast, key_of(stacks, site->function, 0));
    if (!hot_function->count && site->line) {
        hot_function->file = stacks_function_file(stacks, site->function);
        hot_function->line = site->line;
    }
    if (hot_function->count < MOST_HOT_FUNCTIONS)
        memmove(hot_function->functions + 1, hot_function->functions,
                hot_function->count++ * sizeof *hot_function->functions);
    hot_function->functions[0] = stacks_function_name(stacks, site->function);
}

/* The program's own functions that are special to the place; failing those, its innermost one and the library
 * function that this calls. */
static struct hot_function hear(struct sample_contrast sample_contrast) {
    const struct stacks *stacks = sample_contrast.these.stacks;
    const bool knows_elsewhere = sample_contrast.elsewhere.list.count >= ENOUGH_WHOLE_STACKS;
    struct hot_function hot_function = {.is_collector = part_of(&sample_contrast, COLLECTOR_KEY) >= OF_EXTRA};
    struct stack_list path = blamed_path(&sample_contrast);
    const struct stack_site *own = NULL, *called = NULL;
    for (size_t i = 0; stacks && i < path.count; i++) {
        const struct stack_site *site = &stacks->sites.items[path.items[i]];
        const char *name = stacks_function_name(stacks, site->function),
                   *file = stacks_function_file(stacks, site->function);
        const bool everywhere =
            knows_elsewhere &&
            share_in(&sample_contrast.elsewhere, key_of(stacks, site->function, 0)) >= EVERYWHERE_SHARE;
        if (!strcmp(name, NO_SYMBOL)) {
            if (!own && !hot_function.library && !known_name_find(RUNTIME_LIBRARIES, text_base_name(file)))
                hot_function.library = text_base_name(file);
        } else if (profile_is_library(file) || known_name_find(RUNTIME_LIBRARIES, text_base_name(file))) {
            if (!own && !everywhere && !known_name_find(ENTRY_FUNCTIONS, name) &&
                !known_name_find(INTERPRETERS, text_base_name(file)))
                called = site;
        } else {
            own = own ? own : site;
            const bool names_thread = !strcmp(name, sample_contrast.thread);
            if (!everywhere && !names_thread && !known_name_find(ENTRY_FUNCTIONS, name) &&
                (knows_elsewhere || hot_function.count < MOST_HOT_FUNCTIONS))
                name_caller(&hot_function, &sample_contrast, site);
        }
    }
    hot_function.is_own = hot_function.count > 0;
    if (!hot_function.count && (called || (own && own->line))) {
        if (called) name_caller(&hot_function, &sample_contrast, called);
        if (own && own->line) {
            if (!called || !known_name_find(ENTRY_FUNCTIONS, stacks_function_name(stacks, own->function)))
                name_caller(&hot_function, &sample_contrast, own);
            hot_function.file = stacks_function_file(stacks, own->function);
            hot_function.line = own->line;
            hot_function.is_callers_place = called != NULL;
        }
    }
    free(path.items);
    tally_free(&sample_contrast.these);
    tally_free(&sample_contrast.usual);
    tally_free(&sample_contrast.elsewhere);
    return hot_function;
}

static const char *thread_of(const struct span_set *these) {
    return these->run->trace->tracks.items[pieces_longest(&these->pieces).track].name;
}

static struct hot_function hear_samples(const struct span_set *these, const struct span_set *usual,
                                        uint32_t zone, enum stack_source source) {
    if (!pieces_length_ns(&these->pieces) || !these->run->trace->stacks.sample_counts[source])
        return (struct hot_function){0};
    /* Where the other run was not sampled, nothing says what is new. */
    if (usual->pieces.count && !usual->run->trace->stacks.sample_counts[source])
        return (struct hot_function){0};
    return hear((struct sample_contrast){tally_samples(these, source), tally_samples(usual, source),
                                         tally_elsewhere(these, zone, source), FEWEST_SAMPLES,
                                         thread_of(these)});
}

struct hot_function hot_function_at_work(const struct span_set *these, const struct span_set *usual,
                                         uint32_t zone) {
    const struct hot_function native = hear_samples(these, usual, zone, STACKS_NATIVE);
    /* The collector runs wherever something was allocated, and that line is not to blame. */
    if (native.is_collector) return (struct hot_function){.is_collector = true};
    struct hot_function python = hear_samples(these, usual, zone, STACKS_PYTHON);
    python.library = native.library;
    return python.count ? python : native;
}

struct hot_function hot_function_of_waits(const struct span_set *these, uint32_t zone) {
    const struct hot_function python = hear_samples(these, &(struct span_set){0}, zone, STACKS_PYTHON);
    if (python.count || !pieces_length_ns(&these->pieces)) return python;
    struct hot_function native =
        hear((struct sample_contrast){.these = tally_chains(these),
                                      .elsewhere = tally_elsewhere(these, zone, STACKS_NATIVE),
                                      .fewest = 1,
                                      .thread = thread_of(these)});
    /* The C library's wrapper of a call says no more than the call does. */
    native.library = NULL;
    return native.is_own ? native : (struct hot_function){0};
}

int64_t collector_ns(const struct span_set *these) {
    struct tally tally = tally_samples(these, STACKS_NATIVE);
    const double share = share_in(&tally, COLLECTOR_KEY);
    const bool enough = share * (double)tally.list.count >= ENOUGH_WHOLE_STACKS;
    tally_free(&tally);
    if (!enough) return 0;
    int64_t running_ns = 0;
    for (const struct piece_of_time *piece = these->pieces.items; piece < ARRAY_END(these->pieces); piece++)
        running_ns +=
            waits_breakdown(&run_states(these->run)->tracks[piece->track], piece->span).ns[STATE_RUNNING];
    return llround(share * (double)running_ns / these->count);
}
