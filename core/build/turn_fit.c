#include "core/build/turn_fit.h"

#include <math.h>
#include <string.h>

#include "core/base/sort.h"

/* The periods that are tried: each is this much longer than the last, up to a multiple of the mean gap. */
enum { PERIODS = 190 };
static const double PERIOD_STEP = 0.025, LONGEST_IN_GAPS = 3;
/* In sampling intervals. A shorter turn cannot be told from chance. */
static const double SHORTEST_PERIOD = 3.3;
/* The likeliest period, with those up to so many steps from it, must have this share of the odds. With this
 * much evidence the only doubt is of where it has just drifted to. */
enum { NEAR_STEPS = 11 };
static const double SURE_SHARE = 0.85, SURE_EVIDENCE = 15;
/* This share of the gaps fits no period: a slow turn, or two sightings in one. */
static const double STRAY_SHARE = 0.03;
/* The share of turns that are sighted is at most this. From MOSTLY_SIGHTED on, a stray gap is one turn, while
 * very long ones have at most DOUBTFUL_SHARE of the time. */
static const double MOST_SIGHTED = 0.97, MOSTLY_SIGHTED = 0.75, DOUBTFUL_SHARE = 0.2;
/* The rate of sightings is taken from so many gaps on each side, none of which counts as more than so many
 * medians. */
enum { NEIGHBOURS = 10, LONGEST_IN_MEDIANS = 4 };
/* A pace is chosen by so many gaps from the middle, and its drift is spread over no more. */
enum { FEWEST_GAPS = 5, TRIED_GAPS = 64 };
/* What the sampling adds to the variance of a gap. */
static const double SAMPLING_VARIANCE = 0.5;

/* Standard deviations, as shares of the period: from turn to turn, and of the drift over the run. */
static const struct pace {
    double jitter, drift;
} PACES[] = {{0.03, 0.08}, {0.08, 0.25}, {0.08, 0.9}, {0.22, 0.4}};

struct fit {
    struct gap *gaps;
    double periods[PERIODS];
    double *usual;          /* by gap: the mean of those around it */
    float (*odds)[PERIODS]; /* by gap: the share of each period, given the gaps up to it */
    double drift_length;
};

static double usual_gap(const struct gap *gaps, size_t count, size_t at) {
    enum { FRACTIONS = 16 };
    int64_t lengths[2 * NEIGHBOURS + 1];
    const size_t size = MIN(count, COUNT_OF(lengths)),
                 first = MIN(at - MIN(at, (size_t)NEIGHBOURS), count - size);
    for (size_t i = 0; i < size; i++)
        lengths[i] = (int64_t)(FRACTIONS * MIN(gaps[first + i].length, (double)INT32_MAX));
    const double longest = LONGEST_IN_MEDIANS * (double)select_median(lengths, size) / FRACTIONS;
    double total = 0;
    for (size_t i = 0; i < size; i++) total += MIN(gaps[first + i].length, longest);
    return MAX(total / (double)size, 1.0);
}

/* How much likelier a gap is as a whole number of periods than by chance. */
static double gap_odds(const struct fit *fit, size_t at, double period, struct pace pace) {
    static const double BLURRED = 0.45, MOST_EXPONENT = 20;
    const double length = fit->gaps[at].length, usual = fit->usual[at];
    const double sighted = MIN(period / usual, MOST_SIGHTED), missed = log1p(-sighted);
    const double turns = MAX(length / period, 1.0);
    const double variance = pace.jitter * pace.jitter * period * period * turns + SAMPLING_VARIANCE;
    if (variance > BLURRED * BLURRED * period * period)
        return sighted * usual / period * exp(MIN((turns - 1) * missed + length / usual, MOST_EXPONENT));
    double odds = 0;
    for (int more = 0; more < 2; more++) {
        const double whole = floor(turns) + more, off = length - whole * period;
        odds += exp(MIN((whole - 1) * missed + length / usual - off * off / (2 * variance), MOST_EXPONENT));
    }
    return odds * sighted * usual / sqrt(2 * M_PI * variance);
}

/* Over one gap the period moves by n steps with a chance that falls as this to the power of n. */
static double drift_ratio(const struct fit *fit, size_t at, struct pace pace) {
    const double steps = pace.drift / PERIOD_STEP,
                 variance = steps * steps * fit->gaps[at].length / fit->drift_length;
    return variance / (variance + 1 + sqrt(2 * variance + 1));
}

static void drift(double *shares, double ratio) {
    for (size_t i = 1; i < PERIODS; i++) shares[i] += ratio * shares[i - 1];
    for (size_t i = PERIODS - 1; i--;) shares[i] += ratio * shares[i + 1];
    for (size_t i = 0; i < PERIODS; i++) shares[i] *= (1 - ratio) * (1 - ratio);
}

/* Fills the odds of the first gaps, and returns the logarithm of their odds against chance. */
static double run_forward(const struct fit *fit, size_t count, struct pace pace) {
    double shares[PERIODS], evidence = 0;
    for (size_t i = 0; i < PERIODS; i++) shares[i] = 1.0 / PERIODS;
    for (size_t at = 0; at < count; at++) {
        double total = 0;
        drift(shares, drift_ratio(fit, at, pace));
        for (size_t i = 0; i < PERIODS; i++)
            total += shares[i] *= STRAY_SHARE + (1 - STRAY_SHARE) * gap_odds(fit, at, fit->periods[i], pace);
        for (size_t i = 0; i < PERIODS; i++) fit->odds[at][i] = (float)(shares[i] /= total);
        evidence += log(total);
    }
    return evidence;
}

/* The likeliest period at a gap, given that of the next one. With a ratio of 1 that plays no part. */
static size_t likeliest(const float *odds, size_t next, double ratio) {
    size_t best = next;
    double most = odds[next], weight = ratio;
    for (size_t away = 1; away < PERIODS && weight > most; away++, weight *= ratio) {
        const size_t below = next - MIN(next, away), above = MIN(next + away, (size_t)PERIODS - 1);
        const size_t better = odds[below] > odds[above] ? below : above;
        if (weight * odds[better] <= most) continue;
        most = weight * odds[better];
        best = better;
    }
    return best;
}

/* The first turn often is. */
static bool is_slow_turn(const struct fit *fit, size_t at, struct pace pace) {
    const struct gap *gap = &fit->gaps[at];
    return gap->length > gap->period && gap->period >= MOSTLY_SIGHTED * fit->usual[at] &&
           (!at || gap_odds(fit, at, gap->period, pace) < STRAY_SHARE);
}

/* False if so much time is in very slow turns that they may as well be runs of missed ones. */
static bool trace_back(const struct fit *fit, size_t count, struct pace pace) {
    double total = 0, doubtful = 0;
    for (size_t at = count, period = 0; at--;) {
        struct gap *gap = &fit->gaps[at];
        period = likeliest(fit->odds[at], period, at + 1 < count ? drift_ratio(fit, at + 1, pace) : 1);
        gap->period = fit->periods[period];
        total += gap->length;
        if (is_slow_turn(fit, at, pace)) {
            doubtful += gap->length > LONGEST_IN_MEDIANS * gap->period ? gap->length : 0;
            gap->period = gap->length;
        }
        gap->turns = (size_t)round(gap->length / gap->period);
    }
    return doubtful <= DOUBTFUL_SHARE * total;
}

/* Whether the paces together leave one period in no doubt. */
static bool is_sure(const struct fit *fit, float (*shares)[PERIODS], const double *evidence, size_t best) {
    const size_t period = likeliest(shares[best], 0, 1);
    double near = 0, total = 0;
    for (size_t pace = 0; pace < COUNT_OF(PACES); pace++) {
        const double weight = exp(evidence[pace] - evidence[best]);
        total += weight;
        for (size_t i = period - MIN(period, (size_t)NEAR_STEPS); i <= period + NEAR_STEPS && i < PERIODS;
             i++)
            near += weight * shares[pace][i];
    }
    return (near >= SURE_SHARE * total || evidence[best] >= SURE_EVIDENCE) &&
           fit->periods[period] >= SHORTEST_PERIOD;
}

static double choose_pace(const struct fit *fit, size_t count) {
    const size_t tried = MIN(count, (size_t)TRIED_GAPS);
    const size_t first = (count - tried) / 2;
    struct fit middle = *fit;
    middle.gaps += first;
    middle.usual += first;
    float shares[COUNT_OF(PACES)][PERIODS];
    double evidence[COUNT_OF(PACES)];
    size_t best = 0;
    for (size_t pace = 0; pace < COUNT_OF(PACES); pace++) {
        evidence[pace] = run_forward(&middle, tried, PACES[pace]);
        memcpy(shares[pace], fit->odds[tried - 1], sizeof *shares);
        if (evidence[pace] > evidence[best]) best = pace;
    }
    if (!is_sure(fit, shares, evidence, best)) return 0;
    const size_t paces = COUNT_OF(PACES);
    const double whole = run_forward(fit, count, PACES[best]);
    return trace_back(fit, count, PACES[best]) ? whole - log((double)paces) : 0;
}

double turns_fit(struct gap *gaps, size_t count) {
    if (count < FEWEST_GAPS) return 0;
    struct fit fit = {.gaps = gaps,
                      .usual = memory_alloc(count, sizeof *fit.usual),
                      .odds = memory_alloc(count, sizeof *fit.odds)};
    double mean = 0;
    for (size_t at = 0; at < count; at++) {
        fit.usual[at] = usual_gap(gaps, count, at);
        mean += fit.usual[at] / (double)count;
    }
    fit.drift_length = mean * (double)MIN(count, (size_t)TRIED_GAPS);
    for (size_t i = 0; i < PERIODS; i++)
        fit.periods[i] = LONGEST_IN_GAPS * mean * exp(-PERIOD_STEP * (double)(PERIODS - 1 - i));
    const double evidence = choose_pace(&fit, count);
    free(fit.usual);
    free(fit.odds);
    return evidence;
}

static size_t round_turns(struct gap *gaps, size_t count, double scale) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += gaps[i].turns = (size_t)round(scale * gaps[i].length / gaps[i].period);
    return total;
}

void turns_share(struct gap *gaps, size_t count, size_t turns) {
    enum { HALVINGS = 40 };
    double all = 0;
    for (size_t i = 0; i < count; i++) all += gaps[i].length / gaps[i].period;
    double low = 0, high = (double)(turns + count) / all;
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (low + high) / 2;
        *(round_turns(gaps, count, middle) < turns ? &low : &high) = middle;
    }
    round_turns(gaps, count, high);
}
