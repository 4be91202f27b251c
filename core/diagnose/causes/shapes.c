#include "core/diagnose/causes/shapes.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/base/shares.h"
#include "core/base/sort.h"

/* Standard errors by which the mean rank order of two sets of frames must differ. Many splits and periods are
 * tried, so it is a high bar. */
static const double CLEAR_Z = 5;
/* Spikes must be slower than the usual frames by this many times their spread, which is a standard deviation
 * estimated from the quartiles. Merely cutting one broad distribution in half gives under 4. */
static const double CLEAR_SPREADS = 6;
/* A spread that is taken from few frames is often too small, so the bar is doubled where there are this few.
 */
static const double FEW_USUAL = 6;
/* Where frames are too few for ranks to be clear, a trend must be this many times the usual move from one to
 * the next. */
static const double CLEAR_MOVES = 4;
static const double MAD_TO_DEVIATION = 1.48;
/* A trend is a drift if it rises on the two sides of its split by this part of what it rises across it. */
static const double DRIFT_WITHIN = 0.45;
enum { FEWEST_FOR_SPIKES = 4, FEWEST_FOR_TREND = 16, SHORTEST_LEVEL = 5, LONGEST_FOLD = 64 };

static int64_t median_of(const int64_t *ns, size_t from, size_t to) {
    int64_t *copy = memory_copy(ns + from, to - from, sizeof *ns);
    const int64_t median_ns = select_median(copy, to - from);
    free(copy);
    return median_ns;
}

int64_t median_in_role(const int64_t *ns, const uint8_t *roles, size_t count, enum role role) {
    int64_t *chosen = memory_alloc(count, sizeof *chosen);
    size_t taken = 0;
    for (size_t i = 0; i < count; i++)
        if (roles[i] == role) chosen[taken++] = ns[i];
    const int64_t median_ns = taken ? select_median(chosen, taken) : 0;
    free(chosen);
    return median_ns;
}

int64_t level_at_edge(const int64_t *ns, size_t count, bool at_end) {
    enum { EDGE_ONE_IN = 20 };
    const size_t edge = MIN(MAX(count / EDGE_ONE_IN, (size_t)SHORTEST_LEVEL), count);
    return median_of(ns, at_end ? count - edge : 0, at_end ? count : edge);
}

/* The times in rising order, and each one's rank less the mean rank, with a variance of at most 1. */
struct ranking {
    struct keyed *order;
    double *scores;
};

static struct ranking rank(const struct sequence_of_times *times) {
    const size_t count = times->count;
    struct ranking ranking = {memory_alloc(count, sizeof(struct keyed)), memory_alloc(count, sizeof(double))};
    for (size_t i = 0; i < count; i++) ranking.order[i] = (struct keyed){key_rising(times->ns[i]), i};
    sort_keyed(ranking.order, count);
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && ranking.order[to].key == ranking.order[from].key) to++;
        for (size_t i = from; i < to; i++)
            ranking.scores[ranking.order[i].value] = sqrt(3) * ((double)(from + to) / (double)count - 1);
    }
    return ranking;
}

/* By how many standard errors some frames rank above the rest. */
static double z_of(double score_sum, size_t members, size_t count) {
    return score_sum / sqrt((double)members * (double)(count - members) / (double)count);
}

static void make_step(const struct sequence_of_times *times, struct shape *shape, size_t at,
                      int64_t rise_ns) {
    shape->kind = SHAPE_STEP;
    shape->is_falling = rise_ns < 0;
    shape->at = at;
    for (size_t i = 0; i < times->count; i++) {
        shape->roles[i] = (i >= at) == (rise_ns > 0) ? ROLE_SLOW : ROLE_USUAL;
        shape->excess_ns[i] = shape->roles[i] == ROLE_SLOW ? llabs(rise_ns) : 0;
    }
}

/* Its course is a running median, whose window narrows at the ends so as to stay centred. */
static void make_drift(const struct sequence_of_times *times, struct shape *shape, bool is_falling) {
    enum { REACH_ONE_IN = 32, MOST_REACH = 24, END_ONE_IN = 4 };
    const size_t count = times->count,
                 most = CLAMP(count / REACH_ONE_IN, (size_t)SHORTEST_LEVEL, (size_t)MOST_REACH);
    const int64_t low_ns = level_at_edge(times->ns, count, is_falling);
    shape->kind = SHAPE_DRIFT;
    shape->is_falling = is_falling;
    for (size_t i = 0; i < count; i++) {
        const size_t reach = MIN(most, MIN(i, count - 1 - i)), place = is_falling ? count - 1 - i : i;
        shape->excess_ns[i] = median_of(times->ns, i - reach, i + reach + 1) - low_ns;
        shape->roles[i] = place < count / END_ONE_IN            ? ROLE_USUAL
                          : place >= count - count / END_ONE_IN ? ROLE_SLOW
                                                                : ROLE_NEITHER;
    }
}

/* Ranks find a split roughly. Near it, the best is where the fewest frames are on the wrong side of the
 * middle. */
static size_t sharpen(const struct sequence_of_times *times, size_t at, int64_t before_ns, int64_t after_ns) {
    int64_t wrong = 0, fewest = INT64_MAX;
    size_t best = at;
    for (size_t i = at - MIN(at - 1, (size_t)SHORTEST_LEVEL); i < MIN(at + SHORTEST_LEVEL, times->count);
         i++) {
        if (wrong < fewest) best = i;
        fewest = MIN(fewest, wrong);
        wrong += llabs(times->ns[i] - after_ns) < llabs(times->ns[i] - before_ns) ? 1 : -1;
    }
    return best;
}

static int64_t usual_move_ns(const struct sequence_of_times *times) {
    int64_t *moves_ns = memory_alloc(times->count - 1, sizeof *moves_ns);
    for (size_t i = 1; i < times->count; i++) moves_ns[i - 1] = llabs(times->ns[i] - times->ns[i - 1]);
    const int64_t median_ns = select_median(moves_ns, times->count - 1);
    free(moves_ns);
    return median_ns;
}

static bool find_trend(const struct sequence_of_times *times, const struct ranking *ranking,
                       struct shape *shape) {
    static const double OF_PERFECT = 0.85;
    const size_t count = times->count;
    const int64_t *ns = times->ns;
    size_t at = 0;
    double sum = 0, best_z = MIN(CLEAR_Z, OF_PERFECT * sqrt(3 * (double)count) / 2);
    for (size_t i = 1; count >= FEWEST_FOR_TREND && i + SHORTEST_LEVEL <= count; i++) {
        sum += ranking->scores[i - 1];
        if (i < SHORTEST_LEVEL || fabs(z_of(sum, i, count)) <= best_z) continue;
        best_z = fabs(z_of(sum, i, count));
        at = i;
    }
    if (!at) return false;
    const size_t late = (at + count) / 2;
    const int64_t before_ns = median_of(ns, 0, at), after_ns = median_of(ns, at, count),
                  across_ns = after_ns - before_ns,
                  rise_ns = level_at_edge(ns, count, true) - level_at_edge(ns, count, false),
                  within_ns = median_of(ns, at / 2, at) - median_of(ns, 0, at / 2) +
                              median_of(ns, late, count) - median_of(ns, at, late);
    /* A slow stretch in the middle is no trend: the run ends as it began. */
    if (!across_ns || (double)rise_ns / (double)across_ns < CHIEF_SHARE) return false;
    if (best_z < CLEAR_Z && (double)llabs(across_ns) < CLEAR_MOVES * (double)usual_move_ns(times))
        return false;
    const bool drifts = (double)within_ns / (double)across_ns >= DRIFT_WITHIN;
    if ((double)llabs(drifts ? rise_ns : across_ns) < PROBLEM_SHARE * (double)times->frame_ns) return false;
    if (drifts)
        make_drift(times, shape, rise_ns < 0);
    else
        make_step(times, shape, sharpen(times, at, before_ns, after_ns), across_ns);
    return true;
}

static int64_t at_rank(const struct sequence_of_times *times, const struct ranking *ranking, size_t place) {
    return times->ns[ranking->order[place].value];
}

/* How many of the quickest are the lower class, if the two classes are to lie as far apart as can be. */
static size_t best_cut(const struct sequence_of_times *times, const struct ranking *ranking) {
    const size_t count = times->count;
    double total = 0, below = 0, best = 0;
    size_t cut = 0;
    for (size_t i = 0; i < count; i++) total += (double)times->ns[i];
    for (size_t i = 1; i < count; i++) {
        below += (double)at_rank(times, ranking, i - 1);
        const double apart = z_of(total * (double)i / (double)count - below, i, count);
        if (apart > best) cut = i;
        best = MAX(best, apart);
    }
    return cut;
}

/* A run of spikes that begins or ends the series is a step, too near the edge for ranks to tell. */
static void step_if_at_edge(const struct sequence_of_times *times, struct shape *shape, size_t slow,
                            int64_t rise_ns) {
    size_t leading = 0, trailing = 0;
    while (shape->roles[leading] == ROLE_SLOW) leading++;
    while (shape->roles[times->count - 1 - trailing] == ROLE_SLOW) trailing++;
    if (slow >= SHORTEST_LEVEL && trailing == slow) make_step(times, shape, times->count - slow, rise_ns);
    if (slow >= 2 && leading == slow) make_step(times, shape, slow, -rise_ns);
}

/* A sampled time can be off by a sample at each end, and so can the usual time that it is set against. */
static double least_spike_ns(const struct sequence_of_times *times) {
    enum { UNCERTAIN_SAMPLES = 4 };
    return MAX(LEADING_SHARE * (double)times->frame_ns, UNCERTAIN_SAMPLES * (double)times->resolution_ns);
}

static bool find_spikes(const struct sequence_of_times *times, const struct ranking *ranking,
                        struct shape *shape) {
    enum { SMALLEST_ONE_IN = 3 };
    const size_t count = times->count;
    size_t cut = best_cut(times, ranking);
    /* If most frames are slow, the slow ones are the usual ones. */
    if (!cut || (double)(count - cut) > CHIEF_SHARE * (double)count) return false;
    const int64_t usual_ns = at_rank(times, ranking, cut / 2),
                  rise_ns = at_rank(times, ranking, (cut + count) / 2) - usual_ns;
    const double spread_ns =
                     MAD_TO_DEVIATION *
                     (double)(at_rank(times, ranking, cut * 3 / 4) - at_rank(times, ranking, cut / 4)) / 2,
                 least_ns =
                     MAX(CLEAR_SPREADS * (1 + FEW_USUAL / (double)cut) * spread_ns, least_spike_ns(times));
    if ((double)rise_ns < least_ns || (double)(at_rank(times, ranking, cut) - usual_ns) < least_ns * 2 / 3)
        return false;
    /* Spikes of one cause differ in size. */
    while ((double)(at_rank(times, ranking, cut - 1) - usual_ns) >=
           MAX(least_ns, (double)rise_ns / SMALLEST_ONE_IN))
        cut--;
    shape->kind = SHAPE_SPIKES;
    for (size_t place = 0; place < count; place++) {
        const size_t i = ranking->order[place].value;
        shape->roles[i] = place >= cut ? ROLE_SLOW : ROLE_USUAL;
        shape->excess_ns[i] = place >= cut ? times->ns[i] - usual_ns : 0;
    }
    step_if_at_edge(times, shape, count - cut, rise_ns);
    return true;
}

/* Spikes too small to tell one by one still show when every so many frames are laid over each other. */
static bool find_fold(const struct sequence_of_times *times, const struct ranking *ranking,
                      struct shape *shape) {
    const size_t count = times->count;
    size_t period = 0, phase = 0;
    double best_z = CLEAR_Z;
    for (size_t tried = 2; tried <= MIN(count / (size_t)CLEAR_Z, (size_t)LONGEST_FOLD); tried++) {
        double sums[LONGEST_FOLD] = {0};
        size_t members[LONGEST_FOLD] = {0};
        for (size_t i = 0; i < count; i++) {
            const uint32_t at = (uint32_t)times->frames[i] % (uint32_t)tried;
            sums[at] += ranking->scores[i];
            members[at]++;
        }
        for (size_t at = 0; at < tried; at++) {
            if (!members[at] || members[at] == count || z_of(sums[at], members[at], count) <= best_z)
                continue;
            best_z = z_of(sums[at], members[at], count);
            period = tried;
            phase = at;
        }
    }
    if (!period) return false;
    shape->kind = SHAPE_SPIKES;
    for (size_t i = 0; i < count; i++)
        shape->roles[i] = times->frames[i] % period == phase ? ROLE_SLOW : ROLE_USUAL;
    const int64_t rise_ns = median_in_role(times->ns, shape->roles, count, ROLE_SLOW) -
                            median_in_role(times->ns, shape->roles, count, ROLE_USUAL);
    for (size_t i = 0; i < count; i++) shape->excess_ns[i] = shape->roles[i] == ROLE_SLOW ? rise_ns : 0;
    return (double)rise_ns >= least_spike_ns(times);
}

static bool varies(const struct sequence_of_times *times) {
    int64_t least_ns = INT64_MAX, most_ns = INT64_MIN;
    for (size_t i = 0; i < times->count; i++) {
        least_ns = MIN(least_ns, times->ns[i]);
        most_ns = MAX(most_ns, times->ns[i]);
    }
    return most_ns > least_ns && (double)(most_ns - least_ns) >= PROBLEM_SHARE * (double)times->frame_ns;
}

bool shape_take(struct sequence_of_times *times, struct shape *shape) {
    if (times->count < FEWEST_FOR_SPIKES || !varies(times)) return false;
    const struct ranking ranking = rank(times);
    *shape = (struct shape){.roles = memory_zeroed(times->count, sizeof *shape->roles),
                            .excess_ns = memory_zeroed(times->count, sizeof *shape->excess_ns)};
    const bool found = find_trend(times, &ranking, shape) || find_spikes(times, &ranking, shape) ||
                       find_fold(times, &ranking, shape);
    for (size_t i = 0; found && i < times->count; i++) times->ns[i] -= shape->excess_ns[i];
    if (!found) shape_free(shape);
    free(ranking.order);
    free(ranking.scores);
    return found;
}

void shape_free(struct shape *shape) {
    free(shape->roles);
    free(shape->excess_ns);
    *shape = (struct shape){0};
}

/* Whether the slow frames are, as a rule, those whose number leaves the remainder `phase`, and the other way
 * round. */
static bool keeps_beat(const struct shape *shape, const size_t *frames, size_t count, size_t period,
                       size_t phase) {
    size_t slow = 0, on_beat = 0, both = 0;
    for (size_t i = 0; i < count; i++) {
        slow += shape->roles[i] == ROLE_SLOW;
        on_beat += frames[i] % period == phase;
        both += shape->roles[i] == ROLE_SLOW && frames[i] % period == phase;
    }
    return both >= 3 && (double)both >= REGULAR_SHARE * (double)MAX(slow, on_beat);
}

struct rhythm shape_rhythm(const struct shape *shape, const size_t *frames, size_t count) {
    enum { SHORTEST_BURST = 3, FEWEST_GAPS = 3, SLACK_ONE_IN = 6 };
    ARRAY(int64_t) gaps = {0};
    size_t bursts = 1, alike = 0;
    for (size_t i = 0, last = SIZE_MAX; i < count; i++) {
        if (shape->roles[i] != ROLE_SLOW) continue;
        if (last != SIZE_MAX) ARRAY_PUSH(gaps, (int64_t)(frames[i] - frames[last]));
        bursts += last != SIZE_MAX && i - last > 2;
        last = i;
    }
    const size_t period = gaps.count ? (size_t)median_of(gaps.items, 0, gaps.count) : 0;
    struct rhythm rhythm = {0};
    for (size_t i = 0, seen = 0, tried = 0; period > 1 && i < count && seen < gaps.count; i++) {
        if (shape->roles[i] != ROLE_SLOW) continue;
        const size_t gap = (size_t)gaps.items[seen++];
        alike += (MAX(gap, period) - MIN(gap, period)) * SLACK_ONE_IN <= period;
        if (gap == period && tried++ < FEWEST_GAPS)
            rhythm.is_exact |= keeps_beat(shape, frames, count, period, frames[i] % period);
    }
    if (rhythm.is_exact || (period >= SLACK_ONE_IN && gaps.count >= FEWEST_GAPS &&
                            (double)alike > REGULAR_SHARE * (double)gaps.count))
        rhythm.period = period;
    else if (period == 1 && gaps.count + 1 >= SHORTEST_BURST * bursts)
        rhythm.bursts = bursts;
    free(gaps.items);
    return rhythm;
}
