/* Rules about a series of runs. */
#include <math.h>

#include "core/diagnose/compare/trend.h"

#include "core/diagnose/rules.h"

/* A spell is consecutive runs with one verdict. Of more spells than this, only the latest are reported. */
enum { MOST_SPELLS = 5 };

/* Runs [from, to) all have one verdict. */
static void report_spell(const struct inquiry *inquiry, const struct trend_point *point, size_t from,
                         size_t to) {
    const struct trend *trend = inquiry->trend;
    size_t next = to;
    while (next < trend->points.count && trend_point_is_in_doubt(&trend->points.items[next])) next++;
    const bool is_slower = point->verdict == VERDICT_SLOWER,
               stays_slower = is_slower && next == trend->points.count;
    inquiry_find(
        inquiry,
        (struct finding){.code = is_slower ? "run-slower" : "run-faster",
                         .weighing = stays_slower ? AS_PROBLEM : AS_NOTE,
                         .saving_ns = stays_slower ? llround(MAX(change_of(point->compared_ns), 0)) : 0,
                         .zone = point->zone,
                         .function = point->function},
        (struct grounds){.point = point, .indices = {from, next}, .count = to - from});
}

/* The first run after `at` that is nearer to the one before that than to it; at most `to`. */
static size_t end_of_step(const struct trend *trend, size_t at, size_t to) {
    const struct trend_point *points = trend->points.items;
    const double middle_ns = (points[at - 1].measured_ns + points[at].measured_ns) / 2;
    while (at < to && points[at].measured_ns >= middle_ns) at++;
    return at;
}

static void report_spells(const struct inquiry *inquiry, enum verdict verdict) {
    const struct trend *trend = inquiry->trend;
    for (size_t to = trend->points.count, told = 0; to > 1;) {
        size_t from = to;
        while (from > 1 && trend->points.items[from - 1].verdict == verdict) from--;
        if (from < to && (told++ < MOST_SPELLS || from == trend->first_slower))
            report_spell(inquiry, &trend->points.items[from], from, to);
        for (size_t at = to; at-- > from;)
            if (trend->points.items[at].again && told++ < MOST_SPELLS)
                report_spell(inquiry, trend->points.items[at].again, at, end_of_step(trend, at, to));
        to = from - 1;
    }
}

void find_slower_runs(const struct inquiry *inquiry) {
    report_spells(inquiry, VERDICT_SLOWER);
}

void find_faster_runs(const struct inquiry *inquiry) {
    report_spells(inquiry, VERDICT_FASTER);
}

void find_steady_series(const struct inquiry *inquiry) {
    const struct trend *trend = inquiry->trend;
    double least_ns = INFINITY, most_ns = 0;
    size_t judged = 0;
    for (size_t i = 0; i < trend->points.count; i++) {
        const struct trend_point *point = &trend->points.items[i];
        if (point->verdict == VERDICT_NOT_COMPARABLE || point->measured_ns <= 0) continue;
        least_ns = MIN(least_ns, point->measured_ns);
        most_ns = MAX(most_ns, point->measured_ns);
        judged++;
    }
    if (trend->first_slower != SIZE_MAX || judged < 2) return;
    inquiry_find(inquiry, (struct finding){0},
                 (struct grounds){.count = judged, .ns = llround(most_ns), .usual_ns = llround(least_ns)});
}
