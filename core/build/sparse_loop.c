#include "core/build/sparse_loop.h"

#include <math.h>

#include "core/base/units.h"
#include "core/build/turn_fit.h"

/* A core has this share of the samples from its first to its last, and two in three of the sightings between
 * are this brief. Longer ones cannot be missed, and make a gate. */
static const double CORE_SHARE = 0.7;
enum { BRIEF_SAMPLES = 2 };
/* So many cores are tried, in so many of the program's own calls. In each, up to so many lines on either side
 * of the busiest are left out of the core. */
enum { MOST_CORES = 12, MOST_CALLS = 5, MOST_LEFT_OUT = 4 };
enum { FEWEST_TURNS = 6, SHORTEST_TURN_SAMPLES = 4 };
/* With fewer sightings than this, the loop was not seen to come round. */
enum { FEWEST_SIGHTINGS = 2 };
static const double NEARLY_ALL = 0.9;
/* The logarithm of the odds that a period needs; less where the script or a gate shows that the sightings are
 * of a loop. */
static const double CLEAR_EVIDENCE = 5, FAIR_EVIDENCE = 2;
/* Counts within this factor are of one loop. */
static const double SAME_LOOP_FACTOR = 1.3;

/* The samples from `first` up to `end`. */
struct stretch {
    size_t first, end;
};

/* A call that has most of the work. */
struct level {
    const struct tree_line *busiest;
    uint32_t *numbers;      /* by line of the tree: the line that the call is at, or NO_ID outside it */
    struct stretch stretch; /* from the first sample in the busiest line to the last */
};

struct search {
    const struct call_tree *tree;
    const struct tick_lists *ticks;
    const struct source_loop *source;
    const struct sample_indexes *inner;
    size_t most_sightings;
    ARRAY(struct span) sightings; /* of the core that is being tried */
    size_t brief;                 /* of those */
    struct span span;             /* of that core */
    struct gaps gaps;             /* before each sighting, and after the last */
    struct map tried;             /* the cores, by their numbers of sightings and of samples */
    uint32_t holder;              /* the innermost call so far that has all of its stretch */
    struct sample_loop best;
    double best_evidence;
};

static uint32_t number_at(const struct search *search, const struct level *level, size_t sample) {
    return level->numbers[search->tree->line_of[sample]];
}

/* A jump can have the line number 0. That, and a sample in no function, say nothing. */
static bool is_sighting(const struct search *search, const struct level *level, struct line_range core,
                        size_t sample) {
    const uint32_t number = number_at(search, level, sample);
    return (number < core.first || number > core.last) && number &&
           search->tree->line_of[sample] != TREE_NOWHERE;
}

static struct span span_of(const struct call_tree *tree, struct stretch stretch) {
    return (struct span){call_tree_edge_ns(tree, stretch.first), call_tree_edge_ns(tree, stretch.end)};
}

/* False if the lines are no core. */
static bool list_sightings(struct search *search, const struct level *level, struct line_range core,
                           double core_share) {
    size_t outside = 0;
    search->brief = 0;
    const size_t samples = level->stretch.end - level->stretch.first;
    search->sightings.count = 0;
    search->span = span_of(search->tree, level->stretch);
    for (size_t i = level->stretch.first; i < level->stretch.end; i++) {
        const size_t first = i;
        while (i < level->stretch.end && is_sighting(search, level, core, i)) i++;
        if (i == first) continue;
        outside += i - first;
        search->brief += i - first <= BRIEF_SAMPLES;
        if (search->sightings.count == search->most_sightings ||
            (double)outside > (1 - core_share) * (double)samples)
            return false;
        ARRAY_PUSH(search->sightings, span_of(search->tree, (struct stretch){first, i}));
    }
    return true;
}

/* A gap leaves out what its sighting takes beyond one sample, which may be an evaluation or a checkpoint. */
static void list_gaps(struct search *search) {
    const struct span *sightings = search->sightings.items;
    const size_t count = search->sightings.count;
    search->gaps.count = 0;
    for (size_t i = 0; i <= count; i++) {
        const struct span span = {i ? sightings[i - 1].end_ns : search->span.start_ns,
                                  i < count ? sightings[i].start_ns : search->span.end_ns};
        ARRAY_PUSH(
            search->gaps,
            (struct gap){.length = ratio(span_length(span), search->tree->interval_ns) + 1, .period = 1});
    }
}

/* Adds the first sample from a time on, unless that begins a turn already. */
static void add_edge(const struct call_tree *tree, struct sample_indexes *edges, int64_t time_ns) {
    size_t sample = ARRAY_LAST(*edges);
    while (sample < tree->count && tree->samples[sample].time_ns < time_ns) sample++;
    if (sample > ARRAY_LAST(*edges)) ARRAY_PUSH(*edges, sample);
}

/* Adds turns of one length that fill a span. The last ends at the sample `end`. */
static void add_turns(const struct call_tree *tree, struct sample_loop *loop, struct span span, size_t end,
                      size_t turns) {
    turns = MIN(turns, end - MIN(end, ARRAY_LAST(loop->edges)));
    for (size_t turn = 1; turn < turns; turn++)
        add_edge(tree, &loop->edges, span.start_ns + span_length(span) / (int64_t)turns * (int64_t)turn);
    if (turns && end > ARRAY_LAST(loop->edges)) ARRAY_PUSH(loop->edges, end);
    loop->estimated += turns > 1 ? turns : 0;
}

/* Lines above the busiest begin a turn, and those below it end one. */
static size_t edge_at_sighting(const struct search *search, const struct level *level, size_t from,
                               struct span sighting) {
    for (; from < level->stretch.end; from++) {
        const int64_t time_ns = search->tree->samples[from].time_ns;
        if (time_ns >= sighting.end_ns ||
            (time_ns >= sighting.start_ns && number_at(search, level, from) <= level->busiest->number))
            break;
    }
    return from;
}

static struct sample_loop loop_of_gaps(const struct search *search, const struct level *level) {
    struct sample_loop loop = {0};
    int64_t from_ns = search->span.start_ns;
    ARRAY_PUSH(loop.edges, level->stretch.first);
    for (size_t i = 0; i < search->sightings.count; i++) {
        const struct span sighting = search->sightings.items[i];
        if (!search->gaps.items[i].turns) continue;
        add_turns(search->tree, &loop, (struct span){from_ns, sighting.start_ns},
                  edge_at_sighting(search, level, ARRAY_LAST(loop.edges), sighting),
                  search->gaps.items[i].turns);
        from_ns = sighting.end_ns;
    }
    add_turns(search->tree, &loop, (struct span){from_ns, search->span.end_ns}, level->stretch.end,
              ARRAY_LAST(search->gaps).turns);
    return loop;
}

static struct sample_loop loop_of_ticks(const struct search *search, const struct level *level,
                                        size_t turns) {
    const struct call_tree *tree = search->tree;
    /* A turn's calls can come before its first sample, or after its last. */
    const struct tick_question question = {
        .span = {search->span.start_ns - tree->interval_ns / 2, search->span.end_ns + tree->interval_ns / 2},
        .sightings = search->sightings.items,
        .sighting_count = search->sightings.count,
        .interval_ns = tree->interval_ns,
        .is_flat = search->source->is_flat,
        .turns = turns};
    const struct times starts = ticks_find_turns(search->ticks, &question);
    struct sample_loop loop = {0};
    if (!starts.count) return loop;
    ARRAY_PUSH(loop.edges, level->stretch.first);
    for (size_t i = 0; i < starts.count; i++) add_edge(tree, &loop.edges, starts.items[i]);
    add_edge(tree, &loop.edges, search->span.end_ns);
    free(starts.items);
    return loop;
}

/* Each turn gets as many of the inner loop's. */
static struct sample_loop loop_of_inner(const struct sample_indexes *inner, size_t turns) {
    struct sample_loop loop = {.estimated = (inner->count - 1) % turns ? turns : 0};
    for (size_t turn = 0; turn <= turns; turn++)
        ARRAY_PUSH(loop.edges, inner->items[((inner->count - 1) * turn + turns / 2) / turns]);
    return loop;
}

static size_t count_turns(const struct gaps *gaps) {
    size_t turns = 0;
    for (size_t i = 0; i < gaps->count; i++) turns += gaps->items[i].turns;
    return turns;
}

static bool are_one_loop(size_t a, size_t b) {
    return (double)MAX(a, b) <= SAME_LOOP_FACTOR * (double)MIN(a, b);
}

/* Takes the loop. The outermost is kept, as the best evidence shows it. */
static void offer(struct search *search, struct sample_loop loop, double evidence) {
    const size_t count = loop.edges.count, best = search->best.edges.count;
    const bool is_better =
        count > FEWEST_TURNS &&
        (!best || (are_one_loop(count, best) || search->source->is_flat ? evidence > search->best_evidence
                                                                        : count < best));
    free(is_better ? search->best.edges.items : loop.edges.items);
    if (!is_better) return;
    search->best = loop;
    search->best.call = search->holder;
    search->best_evidence = evidence;
}

static void try_core(struct search *search, const struct level *level, struct line_range core) {
    if (!list_sightings(search, level, core, CORE_SHARE) || !search->sightings.count ||
        3 * search->brief < 2 * search->sightings.count)
        return;
    const uint64_t key =
        map_pair((uint32_t)search->sightings.count, (uint32_t)(level->stretch.end - level->stretch.first));
    const uint32_t id = (uint32_t)search->tried.count;
    if (id == MOST_CORES || map_find_or_add(&search->tried, key, id) != id) return;

    const size_t stated = search->source->turns;
    const struct sample_loop ticked = stated ? (struct sample_loop){0} : loop_of_ticks(search, level, 0);
    if (ticked.edges.count) offer(search, ticked, INFINITY);
    list_gaps(search);
    const double evidence = turns_fit(search->gaps.items, search->gaps.count);
    if (evidence <
            (stated || level->busiest->call == search->source->call ? FAIR_EVIDENCE : CLEAR_EVIDENCE) ||
        (stated && !are_one_loop(count_turns(&search->gaps), stated)))
        return;
    if (stated) turns_share(search->gaps.items, search->gaps.count, stated);
    offer(search, loop_of_gaps(search, level), evidence);
}

/* The numbers of a call's lines that were sampled in the stretch, from one end towards the busiest. */
static size_t list_bounds(const uint32_t *seen, size_t count, uint32_t busiest, bool from_top,
                          uint32_t *bounds) {
    size_t found = 0;
    for (uint32_t last = from_top ? 0 : NO_ID; found <= MOST_LEFT_OUT && last != busiest;) {
        uint32_t next = busiest;
        for (size_t i = 0; i < count; i++)
            if (from_top ? last < seen[i] && seen[i] < next : next < seen[i] && seen[i] < last)
                next = seen[i];
        bounds[found++] = last = next;
    }
    return found;
}

static void try_cores(struct search *search, const struct level *level) {
    const struct call_tree *tree = search->tree;
    ARRAY(uint32_t) seen = {0};
    bool *is_seen = memory_zeroed(tree->lines.count, sizeof *is_seen);
    for (size_t i = level->stretch.first; i < level->stretch.end; i++) is_seen[tree->line_of[i]] = true;
    bool holds_all = !(call_tree_traits(tree, level->busiest->call) & CODE_WRAPPER);
    for (size_t id = TREE_NOWHERE + 1; id < tree->lines.count; id++) {
        if (is_seen[id]) ARRAY_PUSH(seen, level->numbers[id]);
        holds_all &= !is_seen[id] || level->numbers[id] != NO_ID;
    }
    if (holds_all || search->holder == NO_ID) search->holder = level->busiest->call;
    uint32_t firsts[MOST_LEFT_OUT + 1], lasts[MOST_LEFT_OUT + 1];
    const size_t first_count = list_bounds(seen.items, seen.count, level->busiest->number, true, firsts),
                 last_count = list_bounds(seen.items, seen.count, level->busiest->number, false, lasts);
    const bool is_in_script = level->busiest->call == search->source->call;
    if (is_in_script) try_core(search, level, search->source->inner);
    for (size_t first = 0; !is_in_script && first < first_count; first++)
        for (size_t last = 0; last < last_count; last++)
            try_core(search, level, (struct line_range){firsts[first], lasts[last]});
    free(is_seen);
    free(seen.items);
}

static struct level level_at(const struct search *search, const struct tree_line *busiest,
                             struct line_range lines) {
    struct level level = {busiest, call_tree_numbers(search->tree, busiest->call), {0, search->tree->count}};
    const struct stretch *stretch = &level.stretch;
    while (number_at(search, &level, stretch->first) < lines.first ||
           number_at(search, &level, stretch->first) > lines.last)
        level.stretch.first++;
    while (number_at(search, &level, stretch->end - 1) < lines.first ||
           number_at(search, &level, stretch->end - 1) > lines.last)
        level.stretch.end--;
    return level;
}

static bool recurses(const struct call_tree *tree, size_t depth) {
    const struct tree_call *calls = tree->calls.items;
    const struct tree_line *lines = tree->lines.items;
    for (size_t above = 0; above < depth; above++)
        if (calls[lines[tree->busiest[above]].call].function ==
            calls[lines[tree->busiest[depth]].call].function)
            return true;
    return false;
}

static void try_levels(struct search *search) {
    const struct call_tree *tree = search->tree;
    for (size_t depth = search->source->call == NO_ID ? 0 : search->source->depth, calls = 0;
         depth < tree->busiest_count && calls < MOST_CALLS && !recurses(tree, depth); depth++) {
        const struct tree_line *busiest = &tree->lines.items[tree->busiest[depth]];
        if (call_tree_traits(tree, busiest->call) & CODE_LIBRARY) continue;
        const struct level level =
            level_at(search, busiest, (struct line_range){busiest->number, busiest->number});
        const size_t samples = level.stretch.end - level.stretch.first;
        search->most_sightings =
            search->inner->count ? 2 * search->inner->count / 3 : samples / SHORTEST_TURN_SAMPLES;
        try_cores(search, &level);
        free(level.numbers);
        calls++;
    }
}

/* The sightings of the script's core are of separate turns. So there cannot be more of them than turns, and
 * any clear period in them is the turn's: or a multiple, of a line under an `if`; or an inner loop's. */
static bool agrees_with_script(struct search *search, const struct level *core) {
    const struct source_loop *source = search->source;
    search->most_sightings = (size_t)(SAME_LOOP_FACTOR * (double)source->turns);
    if (!list_sightings(search, core, source->core, 0)) return false;
    list_gaps(search);
    if (turns_fit(search->gaps.items, search->gaps.count) < CLEAR_EVIDENCE) return true;
    const size_t fitted = count_turns(&search->gaps);
    return are_one_loop(fitted, source->turns) ||
           (fitted > source->turns ? source->has_inner_loop : source->has_branch);
}

static void share_out(struct search *search, const struct level *core) {
    const struct source_loop *source = search->source;
    search->most_sightings = SIZE_MAX;
    list_sightings(search, core, source->core, 0);
    list_gaps(search);
    const bool is_sighted = search->sightings.count >= FEWEST_SIGHTINGS;
    if (!is_sighted && search->inner->count > 2 * source->turns) {
        search->best = loop_of_inner(search->inner, source->turns);
        return;
    }
    if (!is_sighted && source->is_guarded) return;
    /* If nearly every turn was sighted, a long gap is a slow turn. */
    if ((double)search->gaps.count >= NEARLY_ALL * (double)source->turns)
        for (size_t i = 0; i < search->gaps.count; i++) search->gaps.items[i].turns = 1;
    else
        turns_share(search->gaps.items, search->gaps.count, source->turns);
    search->best = loop_of_gaps(search, core);
}

/* With the number of turns known, all that is left is to place them, by the best clock that there is. */
static void place_stated_turns(struct search *search, const struct level *level, const struct level *core) {
    const size_t turns = search->source->turns, inner_edges = search->inner->count;
    search->sightings.count = 0;
    search->best = loop_of_ticks(search, level, turns);
    if (!search->best.edges.count && inner_edges > turns && (inner_edges - 1) % turns == 0)
        search->best = loop_of_inner(search->inner, turns);
    if (!search->best.edges.count) try_levels(search);
    if (!search->best.edges.count) share_out(search, core);
    search->best.call = search->source->call;
}

/* The samples of the script's loop, without a long start in which its header makes the items. */
static struct level level_of_source(const struct search *search) {
    const struct source_loop *source = search->source;
    struct level level =
        level_at(search, &search->tree->lines.items[search->tree->busiest[source->depth]], source->lines);
    size_t body = level.stretch.first;
    while (body + 1 < level.stretch.end && number_at(search, &level, body) <= source->header_end) body++;
    if ((body - level.stretch.first) * source->turns > level.stretch.end - body) level.stretch.first = body;
    return level;
}

/* The loop that the script shows. False if the samples contradict its count. */
static bool try_source(struct search *search) {
    const struct source_loop *source = search->source;
    const struct call_tree *tree = search->tree;
    const struct level level = level_of_source(search);
    bool agrees = true;
    search->span = span_of(tree, level.stretch);
    search->sightings.count = 0;
    search->holder = source->call;
    if (source->turns && source->turns * SHORTEST_TURN_SAMPLES <= level.stretch.end - level.stretch.first) {
        const struct tree_line *busiest = &tree->lines.items[tree->busiest[source->core_depth]];
        const struct level core = {busiest, call_tree_numbers(tree, busiest->call), level.stretch};
        if ((agrees = agrees_with_script(search, &core))) place_stated_turns(search, &level, &core);
        free(core.numbers);
    } else if (!source->turns && source->has_inner_loop) {
        offer(search, loop_of_ticks(search, &level, 0), CLEAR_EVIDENCE);
    }
    free(level.numbers);
    return agrees;
}

struct sample_loop sparse_loop_find(const struct loop_evidence *evidence, struct source_loop *source,
                                    const struct sample_indexes *inner) {
    struct search search = {
        .tree = evidence->tree, .ticks = evidence->ticks, .source = source, .inner = inner, .holder = NO_ID};
    if (source->turns && !try_source(&search)) source->turns = 0;
    if (!source->turns) try_levels(&search);
    if (!source->turns && source->call != NO_ID) try_source(&search);
    free(search.sightings.items);
    free(search.gaps.items);
    map_free(&search.tried);
    return search.best;
}

/* Whether a fair part of the time is in turns that are about twice as long as both neighbours, or more. */
static bool may_hide_turns(const struct gaps *gaps) {
    static const double ABOUT_TWICE = 1.7, FAIR_PART = 0.2;
    double total = 0, doubtful = 0;
    for (const struct gap *gap = gaps->items + 1; gap + 1 < ARRAY_END(*gaps); gap++) {
        total += gap->length;
        doubtful += gap->length > ABOUT_TWICE * MAX(gap[-1].length, gap[1].length) ? gap->length : 0;
    }
    return doubtful > FAIR_PART * total;
}

void sparse_loop_repair(const struct call_tree *tree, struct sample_loop *loop, size_t most_missed) {
    const struct sample_indexes seen = loop->edges;
    struct gaps gaps = {0};
    for (size_t i = 0; i + 1 < seen.count; i++) {
        const struct span turn = span_of(tree, (struct stretch){seen.items[i], seen.items[i + 1]});
        ARRAY_PUSH(gaps, (struct gap){.length = ratio(span_length(turn), tree->interval_ns)});
    }
    const bool fits = turns_fit(gaps.items, gaps.count) >= FAIR_EVIDENCE;
    if (fits && MAX(count_turns(&gaps), gaps.count) - gaps.count <= most_missed) {
        loop->edges = (struct sample_indexes){0};
        ARRAY_PUSH(loop->edges, seen.items[0]);
        for (size_t i = 0; i < gaps.count; i++)
            add_turns(tree, loop, span_of(tree, (struct stretch){ARRAY_LAST(loop->edges), seen.items[i + 1]}),
                      seen.items[i + 1], gaps.items[i].turns);
        free(seen.items);
    } else if (most_missed > gaps.count && may_hide_turns(&gaps)) {
        loop->edges.count = 0;
    }
    free(gaps.items);
}
