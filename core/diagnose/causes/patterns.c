#include "core/diagnose/causes/patterns.h"

#include <math.h>

#include "core/analysis/run.h"
#include "core/analysis/stats.h"
#include "core/base/shares.h"
#include "core/diagnose/causes/sampled_steps.h"

enum { SHAPES_A_PLACE = 3, MOST_EXPLAINED = 10 };
/* Noise moves the frame at which a step is found by up to so many. */
enum { STEP_SLACK = 3 };

/* A lead is a pattern in the making: a shape, and the place in whose times it was found. */
struct lead {
    struct shape shape;
    size_t place;
    bool is_spread, is_clear;
    bool is_joined;            /* of one cause's spikes in several places */
    int64_t cost_ns, chief_ns; /* a frame: in all, and in its place */
    int64_t from_ns, to_ns;
    struct cause cause;
};

struct search {
    const struct run *run;
    struct sampled_steps steps;
    size_t count;
    int64_t frame_ns, resolution_ns;
    int64_t *lengths_ns;
    int64_t **own_ns;  /* by place, then by step */
    int64_t **rest_ns; /* by place: its time and its descendants', less the shapes that were found in them */
    ARRAY(struct lead) leads;
};

static bool is_hitch(const struct search *search, size_t at) {
    return frames_is_hitch(run_frames(search->run), search->steps.frames.items[at]);
}

static double weight_of(const struct search *search, size_t at) {
    return search->steps.weights.items[at];
}

static int64_t cost_of(const struct search *search, const struct shape *shape) {
    double total_ns = 0, frames = 0;
    for (size_t i = 0; i < search->count; i++) {
        total_ns += weight_of(search, i) * (double)shape->excess_ns[i];
        frames += weight_of(search, i);
    }
    return llround(total_ns / frames);
}

static int64_t rise_of(const struct search *search, const struct shape *shape, const int64_t *ns) {
    return median_in_role(ns, shape->roles, search->count, ROLE_SLOW) -
           median_in_role(ns, shape->roles, search->count, ROLE_USUAL);
}

/* A shape that showed only in a zone's total may still be mostly one descendant's. */
static void find_chief(const struct search *search, struct lead *lead) {
    const int64_t least_ns =
        (int64_t)(CHIEF_SHARE * (double)rise_of(search, &lead->shape, lead->shape.excess_ns));
    for (size_t at = lead->place + 1; at < search->steps.parents.count; at++)
        if (search->steps.parents.items[at] == lead->place &&
            rise_of(search, &lead->shape, search->rest_ns[at]) >= least_ns)
            lead->place = at;
    lead->is_spread = !lead->place || rise_of(search, &lead->shape, search->own_ns[lead->place]) < least_ns;
}

/* Spikes must cost a little of the loop, or add a fair part to each frame that they strike. */
static bool is_worth_telling(const struct search *search, const struct lead *lead) {
    return lead->shape.kind != SHAPE_SPIKES || ratio(lead->cost_ns, search->frame_ns) >= TOLD_SHARE ||
           ratio(rise_of(search, &lead->shape, lead->shape.excess_ns), search->frame_ns) >= TELLING_SHARE;
}

static void add_lead(struct search *search, struct lead lead) {
    lead.cost_ns = lead.chief_ns = cost_of(search, &lead.shape);
    const int64_t *ns = search->rest_ns[lead.place];
    int64_t *whole_ns = memory_copy(ns, search->count, sizeof *ns);
    for (size_t i = 0; i < search->count; i++) whole_ns[i] += lead.shape.excess_ns[i];
    find_chief(search, &lead);
    const int64_t *shown_ns = lead.is_spread ? whole_ns : search->own_ns[lead.place];
    lead.from_ns = level_at_edge(shown_ns, search->count, false);
    lead.to_ns = level_at_edge(shown_ns, search->count, true);
    free(whole_ns);
    ARRAY_PUSH(search->leads, lead);
}

static void search_place(struct search *search, size_t place) {
    struct sequence_of_times times = {search->steps.frames.items, search->rest_ns[place], search->count,
                                      search->frame_ns, search->resolution_ns};
    struct lead lead = {.place = place, .is_clear = true};
    for (int found = 0; found < SHAPES_A_PLACE && shape_take(&times, &lead.shape); found++) {
        lead.cost_ns = cost_of(search, &lead.shape);
        if (!is_worth_telling(search, &lead)) {
            /* Put back: added to those of the other zones in its parent, it may be large enough. */
            for (size_t i = 0; i < search->count; i++) times.ns[i] += lead.shape.excess_ns[i];
            shape_free(&lead.shape);
            return;
        }
        add_lead(search, lead);
    }
}

/* Hitches that no shape accounts for. */
static void add_other_hitches(struct search *search) {
    struct shape shape = {.roles = memory_zeroed(search->count, sizeof *shape.roles),
                          .excess_ns = memory_zeroed(search->count, sizeof *shape.excess_ns)};
    bool any = false;
    for (size_t i = 0; i < search->count; i++) {
        int64_t explained_ns = 0;
        for (size_t j = 0; j < search->leads.count; j++)
            explained_ns += search->leads.items[j].shape.excess_ns[i];
        const int64_t extra_ns = search->lengths_ns[i] - search->frame_ns;
        const bool is_left = is_hitch(search, i) && 2 * explained_ns < extra_ns;
        shape.roles[i] = is_left ? ROLE_SLOW : is_hitch(search, i) ? ROLE_NEITHER : ROLE_USUAL;
        shape.excess_ns[i] = is_left ? extra_ns - explained_ns : 0;
        any |= is_left;
    }
    if (any)
        add_lead(search, (struct lead){.shape = shape});
    else
        shape_free(&shape);
}

static bool share_frames(const struct search *search, const struct lead *a, const struct lead *b) {
    if (a->shape.kind != b->shape.kind || a->shape.is_falling != b->shape.is_falling) return false;
    if (a->shape.kind == SHAPE_STEP)
        return MAX(a->shape.at, b->shape.at) - MIN(a->shape.at, b->shape.at) <= STEP_SLACK;
    if (a->shape.kind == SHAPE_DRIFT)
        return ratio(MIN(a->cost_ns, b->cost_ns), search->frame_ns) < PROBLEM_SHARE;
    size_t both = 0, either = 0;
    for (size_t i = 0; i < search->count; i++) {
        both += a->shape.roles[i] == ROLE_SLOW && b->shape.roles[i] == ROLE_SLOW;
        either += a->shape.roles[i] == ROLE_SLOW || b->shape.roles[i] == ROLE_SLOW;
    }
    return (double)both >= REGULAR_SHARE * (double)either;
}

/* All drifts have the same frames, so only what the thread does in them can tell two causes apart. */
static bool share_drift(const struct search *search, const struct lead *a, const struct lead *b) {
    (void)search;
    return a->shape.kind == SHAPE_DRIFT && b->shape.kind == SHAPE_DRIFT &&
           a->shape.is_falling == b->shape.is_falling && a->cause.place.state == b->cause.place.state &&
           (causes_are_one(&a->cause, &b->cause) || (!a->cause.chain.count && !b->cause.chain.count));
}

static bool share_cause(const struct search *search, const struct lead *a, const struct lead *b) {
    (void)search;
    return a->shape.kind == SHAPE_SPIKES && b->shape.kind == SHAPE_SPIKES && !a->is_spread && !b->is_spread &&
           causes_are_one(&a->cause, &b->cause);
}

static size_t common_ancestor(const struct search *search, size_t a, size_t b) {
    while (a != b) {
        size_t *later = a > b ? &a : &b;
        *later = search->steps.parents.items[*later];
    }
    return a;
}

/* Adds each lead to the first, more costly one that is the same thing. */
static void merge_leads(struct search *search,
                        bool (*same)(const struct search *, const struct lead *, const struct lead *)) {
    size_t kept = 0;
    ARRAY_SORT(search->leads, item, key_falling(item->cost_ns));
    for (size_t i = 0; i < search->leads.count; i++) {
        struct lead *lead = &search->leads.items[i], *into = search->leads.items;
        while (into < search->leads.items + kept && !same(search, into, lead)) into++;
        if (into == search->leads.items + kept) {
            search->leads.items[kept++] = *lead;
            continue;
        }
        for (size_t at = 0; at < search->count; at++) {
            into->shape.excess_ns[at] += lead->shape.excess_ns[at];
            if (same == share_cause && lead->shape.roles[at] == ROLE_SLOW) into->shape.roles[at] = ROLE_SLOW;
        }
        into->is_joined |= same == share_cause;
        into->cost_ns += lead->cost_ns;
        into->is_clear |= lead->is_clear;
        if (same != share_cause &&
            (into->is_spread || (double)into->chief_ns < CHIEF_SHARE * (double)into->cost_ns)) {
            into->is_spread = true;
            into->place = common_ancestor(search, into->place, lead->place);
            into->from_ns += lead->from_ns;
            into->to_ns += lead->to_ns;
        }
        shape_free(&lead->shape);
        cause_free(&lead->cause);
    }
    search->leads.count = kept;
    ARRAY_SORT(search->leads, item, key_falling(item->cost_ns));
}

/* Frames that are slow for another reason too are left out, if there are enough others. */
static struct span_set span_set_in_role(const struct search *search, const struct lead *lead,
                                        enum role role) {
    ARRAY(size_t) all = {0}, clean = {0};
    for (size_t i = 0; i < search->count; i++) {
        if (lead->shape.roles[i] != role) continue;
        bool is_clean = true;
        for (const struct lead *other = search->leads.items; other < ARRAY_END(search->leads); other++)
            is_clean &=
                other == lead || other->shape.kind != SHAPE_SPIKES || other->shape.roles[i] != ROLE_SLOW;
        ARRAY_PUSH(all, search->steps.frames.items[i]);
        if (is_clean) ARRAY_PUSH(clean, search->steps.frames.items[i]);
    }
    const struct span_set span_set = 3 * clean.count >= all.count
                                         ? span_set_of_frames(search->run, clean.items, clean.count)
                                         : span_set_of_frames(search->run, all.items, all.count);
    free(all.items);
    free(clean.items);
    return span_set;
}

static void explain(const struct search *search, struct lead *lead) {
    const struct place *place = &search->steps.table.rows.items[lead->place].place;
    struct span_set slow = span_set_in_role(search, lead, ROLE_SLOW),
                    usual = span_set_in_role(search, lead, ROLE_USUAL);
    lead->cause = cause_find(&slow, &usual,
                             lead->is_spread
                                 ? ANY_SUBJECT
                                 : (struct subject){place->state == STATE_COUNT, place->zone, place->state});
    span_set_free(&slow);
    span_set_free(&usual);
}

/* The part of a lead's extra time by which its frames are longer. A limiter's sleep, or a wait for a worker,
 * may make up for it. */
static double shown_part(const struct search *search, const struct lead *lead) {
    int64_t *lengths_ns = memory_copy(search->lengths_ns, search->count, sizeof *lengths_ns);
    /* The other leads are taken out first, or they would lengthen this one's usual frames. */
    for (const struct lead *other = search->leads.items; other < ARRAY_END(search->leads); other++)
        if (other != lead && 2 * rise_of(search, &other->shape, search->lengths_ns) >
                                 rise_of(search, &other->shape, other->shape.excess_ns))
            for (size_t i = 0; i < search->count; i++) lengths_ns[i] -= other->shape.excess_ns[i];
    const double part = ratio(
        MAX(rise_of(search, &lead->shape, lengths_ns), rise_of(search, &lead->shape, search->lengths_ns)),
        rise_of(search, &lead->shape, lead->shape.excess_ns));
    free(lengths_ns);
    return part < CHIEF_SHARE ? part : 1;
}

/* What strikes one zone after another looks like spikes in each, though in all it may be a drift or a step.
 */
static void reshape_joined(const struct search *search, struct lead *lead) {
    struct sequence_of_times times = {search->steps.frames.items,
                                      memory_copy(lead->shape.excess_ns, search->count, sizeof(int64_t)),
                                      search->count, search->frame_ns, search->resolution_ns};
    struct shape shape = {0};
    if (shape_take(&times, &shape) && shape.kind != SHAPE_SPIKES) {
        lead->place = 0;
        lead->from_ns = level_at_edge(lead->shape.excess_ns, search->count, false);
        lead->to_ns = level_at_edge(lead->shape.excess_ns, search->count, true);
        shape_free(&lead->shape);
        lead->shape = shape;
    } else {
        shape_free(&shape);
    }
    free(times.ns);
}

/* The first frame of a step's later level. It may lie between two sampled ones, where only the frames'
 * lengths tell. */
static size_t frame_of_step(const struct search *search, const struct shape *step) {
    const struct frames *frames = run_frames(search->run);
    const size_t from = search->steps.frames.items[step->at - 1] + 1,
                 to = search->steps.frames.items[step->at];
    const int64_t middle_ns = (median_in_role(search->lengths_ns, step->roles, search->count, ROLE_SLOW) +
                               median_in_role(search->lengths_ns, step->roles, search->count, ROLE_USUAL)) /
                              2;
    int64_t wrong = 0, fewest = 0;
    size_t best = from;
    for (size_t i = from; i < to; i++) {
        const bool is_late = (frames_length_ns(frames, i) > middle_ns) != step->is_falling;
        wrong += is_late && !frames_is_loading(frames, i) ? 1 : -1;
        if (wrong < fewest) best = i + 1;
        fewest = MIN(fewest, wrong);
    }
    return best;
}

/* Of the slow frames. It is the mean, as the cause's times are. */
static int64_t mean_excess_ns(const struct search *search, const struct shape *shape) {
    int64_t total_ns = 0, count = 0;
    for (size_t i = 0; i < search->count; i++) {
        if (shape->roles[i] != ROLE_SLOW) continue;
        total_ns += shape->excess_ns[i];
        count++;
    }
    return mean_of(total_ns, MAX(count, 1));
}

static struct pattern pattern_of(const struct search *search, const struct lead *lead, double shown) {
    const size_t *frames = search->steps.frames.items;
    struct pattern pattern = {.kind = lead->shape.kind,
                              .is_falling = lead->shape.is_falling,
                              .is_clear = lead->is_clear,
                              .first_frame = SIZE_MAX,
                              .extra_ns = (int64_t)(shown * (double)mean_excess_ns(search, &lead->shape)),
                              .from_ns = lead->from_ns,
                              .to_ns = lead->to_ns,
                              .cost_ns = (int64_t)(shown * (double)lead->cost_ns),
                              .is_spread = lead->is_spread,
                              .around = search->steps.table.rows.items[lead->place].place.zone,
                              .cause = lead->cause};
    const int64_t usual_ns = median_in_role(search->lengths_ns, lead->shape.roles, search->count, ROLE_USUAL);
    double slow = 0, hitches = 0;
    int64_t worst_ns = INT64_MIN;
    for (size_t i = 0; i < search->count; i++) {
        if (lead->shape.roles[i] == ROLE_USUAL && search->lengths_ns[i] == usual_ns)
            pattern.usual_frame = frames[i];
        ARRAY_PUSH(pattern.excess,
                   (struct excess){frames[i], (int64_t)(shown * (double)lead->shape.excess_ns[i])});
        if (lead->shape.roles[i] != ROLE_SLOW) continue;
        slow += weight_of(search, i);
        pattern.is_estimate |= weight_of(search, i) > 1;
        /* It is this cause's hitch only if it would be none without it. */
        if (is_hitch(search, i) && 3 * lead->shape.excess_ns[i] >= search->lengths_ns[i] - search->frame_ns)
            hitches += weight_of(search, i);
        pattern.first_frame = MIN(pattern.first_frame, frames[i]);
        pattern.last_frame = frames[i];
        if (lead->shape.excess_ns[i] > worst_ns) pattern.worst_frame = frames[i];
        worst_ns = MAX(worst_ns, lead->shape.excess_ns[i]);
    }
    pattern.slow_count = (size_t)llround(slow);
    pattern.hitch_count = (size_t)llround(hitches);
    if (pattern.kind == SHAPE_SPIKES) pattern.rhythm = shape_rhythm(&lead->shape, frames, search->count);
    if (pattern.kind == SHAPE_STEP && pattern.is_falling)
        pattern.last_frame = frame_of_step(search, &lead->shape) - 1;
    if (pattern.kind == SHAPE_STEP && !pattern.is_falling)
        pattern.first_frame = frame_of_step(search, &lead->shape);
    return pattern;
}

static void find_leads(struct search *search, struct task *task) {
    const size_t places = search->steps.parents.count;
    search->rest_ns = memory_alloc(places, sizeof *search->rest_ns);
    search->own_ns = memory_alloc(places, sizeof *search->own_ns);
    for (size_t at = 0; at < places; at++) {
        search->own_ns[at] = step_table_times(&search->steps.table, at, search->count);
        search->rest_ns[at] = memory_copy(search->own_ns[at], search->count, sizeof(int64_t));
    }
    for (size_t at = places; at-- > 0 && task_continues(task);) {
        search_place(search, at);
        for (size_t i = 0; at && i < search->count; i++)
            search->rest_ns[search->steps.parents.items[at]][i] += search->rest_ns[at][i];
    }
    add_other_hitches(search);
    for (size_t at = 0; at < places; at++) {
        free(search->own_ns[at]);
        free(search->rest_ns[at]);
    }
    free((void *)search->own_ns);
    free((void *)search->rest_ns);
    merge_leads(search, share_frames);
    for (; search->leads.count > MOST_EXPLAINED; search->leads.count--)
        shape_free(&ARRAY_LAST(search->leads).shape);
    for (size_t i = 0; i < search->leads.count && task_continues(task); i++)
        explain(search, &search->leads.items[i]);
    merge_leads(search, share_drift);
    merge_leads(search, share_cause);
    for (size_t i = 0; i < search->leads.count; i++)
        if (search->leads.items[i].is_joined) reshape_joined(search, &search->leads.items[i]);
}

static void pattern_free(struct pattern *pattern) {
    cause_free(&pattern->cause);
    free(pattern->excess.items);
}

static void *make_patterns(const struct run *run, struct task *task) {
    static const double LEAST_SHOWN = 0.04;
    struct patterns *patterns = memory_zeroed(1, sizeof *patterns);
    if (!run_covers_runtime(run) || run_frame_stats(run)->runtime < 2 || run_frames(run)->track == NO_ID)
        return patterns;
    struct search search = {
        .run = run, .steps = sampled_steps_make(run), .frame_ns = run_frame_stats(run)->lengths.p50_ns};
    search.count = search.steps.frames.count;
    if (run->trace->inferred.range_count) search.resolution_ns = run->trace->stacks.python_interval_ns;
    search.lengths_ns = memory_alloc(search.count, sizeof *search.lengths_ns);
    for (size_t i = 0; i < search.count; i++)
        search.lengths_ns[i] = frames_length_ns(run_frames(run), search.steps.frames.items[i]);
    find_leads(&search, task);
    for (size_t i = 0; i < search.leads.count; i++) {
        struct lead *lead = &search.leads.items[i];
        struct pattern pattern = pattern_of(&search, lead, shown_part(&search, lead));
        if (lead->cause.is_found &&
            ratio(pattern.kind == SHAPE_DRIFT ? 2 * pattern.cost_ns : pattern.extra_ns, search.frame_ns) >=
                LEAST_SHOWN)
            ARRAY_PUSH(*patterns, pattern);
        else
            pattern_free(&pattern);
    }
    for (size_t i = 0; i < search.leads.count; i++) shape_free(&search.leads.items[i].shape);
    free(search.leads.items);
    free(search.lengths_ns);
    sampled_steps_free(&search.steps);
    return patterns;
}

static void release_patterns(void *result) {
    struct patterns *patterns = result;
    for (size_t i = 0; i < patterns->count; i++) pattern_free(&patterns->items[i]);
    free(patterns->items);
}

const struct analysis patterns_analysis = {.stage = "Comparing frames",
                                           .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                    NEEDS(STATES) | NEEDS(NOISE),
                                           .make = make_patterns,
                                           .release = release_patterns,
                                           .ignores_phase = run_is_by_frame};
