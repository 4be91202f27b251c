/* Rules about a series of runs. */
#include <math.h>

#include "core/diagnose/compare/trend.h"
#include "core/diagnose/doubt_words.h"
#include "core/diagnose/rules.h"

/* A series that went up and down more often is told from its end. */
enum { MOST_SPELLS = 5, FILE_CELLS = 48 };

static struct short_name name_of(const struct trend *trend, size_t point) {
    return name_within(trend_name(trend, point), FILE_CELLS);
}

static const char *each_frame(const struct inquiry *inquiry, const struct trend_point *point) {
    return point->is_per_frame ? in_words(inquiry->run, " a frame") : "";
}

/* Runs [from, to) all have one verdict. */
static void report_spell(const struct inquiry *inquiry, const struct trend_point *point, size_t from,
                         size_t to) {
    const struct trend *trend = inquiry->trend;
    const bool is_again = point != &trend->points.items[from];
    size_t next = to;
    while (next < trend->points.count && trend_point_is_in_doubt(&trend->points.items[next])) next++;
    const bool is_slower = point->verdict == VERDICT_SLOWER, lasts = next == trend->points.count;
    struct buffer text = {0};
    buffer_printf(&text, "%s is %s%s%s", name_of(trend, from).text,
                  from == trend->first_slower ? "the first run that is clearly " : "",
                  verdict_name(point->verdict), is_again ? " again" : "");
    if (fabs(point->change_percent) > trend->criteria.threshold_percent)
        buffer_printf(&text, ", by %.1f %% (%s to %s%s)", fabs(point->change_percent),
                      units_time(llround(point->compared_ns[0])).text,
                      units_time(llround(point->compared_ns[1])).text, each_frame(inquiry, point));
    if (point->cause) buffer_printf(&text, ": %s", point->cause);
    /* A further step may have been taken back while the first remains. */
    if (is_slower && !lasts && !is_again && trend->points.items[next].verdict != VERDICT_SLOWER)
        buffer_printf(&text, "; it passed with %s", name_of(trend, next).text);
    else if (is_slower && lasts && to - from > 1)
        buffer_add(&text, "; it has stayed slower");
    inquiry_report(
        inquiry,
        (struct finding){.weighing = is_slower && lasts ? AS_PROBLEM : AS_NOTE,
                         .link = {.kind = LINK_RUN, .index = from, .id = is_again ? (uint32_t)from : 0},
                         .text = text.text,
                         .advice = point->caveat,
                         .saving_ns = is_slower && lasts ? llround(MAX(change_of(point->compared_ns), 0)) : 0,
                         .zone = point->zone,
                         .function = point->function});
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
    char *text =
        string_printf("No run is clearly slower than those before it: the %s take from %s to %s%s",
                      units_counted(judged, "run").text, units_time(llround(least_ns)).text,
                      units_time(llround(most_ns)).text, each_frame(inquiry, &ARRAY_LAST(trend->points)));
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_RUN, .index = trend->points.count - 1},
                                             .text = text});
}

void notice_odd_runs(const struct inquiry *inquiry) {
    const struct trend *trend = inquiry->trend;
    for (size_t i = trend ? trend->points.count : 0, told = 0; i-- > 0 && told < MOST_SPELLS;) {
        const struct trend_point *point = &trend->points.items[i];
        if (point->verdict != VERDICT_NOT_COMPARABLE &&
            !(i + 1 == trend->points.count && trend_point_is_in_doubt(point)))
            continue;
        inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_RUN, .index = i},
                                                 .text = doubt_text_of_point(inquiry->run, trend, i)});
        told++;
    }
}

void notice_unordered_runs(const struct inquiry *inquiry) {
    if (inquiry->trend && inquiry->trend->is_unordered)
        inquiry_report(inquiry, (struct finding){.text = memory_string(UNORDERED_RUNS)});
}
