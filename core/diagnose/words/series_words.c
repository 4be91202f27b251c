/* The words for a series of runs. */
#include <math.h>

#include "core/diagnose/rules.h"

enum { FILE_CELLS = 48 };

static struct short_name name_of(const struct trend *trend, size_t point) {
    return name_within(trend_name(trend, point), FILE_CELLS);
}

static const char *each_frame(const struct inquiry *inquiry, const struct trend_point *point) {
    return point->is_per_frame ? in_words(inquiry->run, " a frame") : "";
}

void tell_spell(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct trend *trend = inquiry->trend;
    const struct trend_point *point = finding->grounds->point;
    const size_t from = finding->grounds->indices[0], next = finding->grounds->indices[1];
    const bool is_again = point != &trend->points.items[from], is_slower = point->verdict == VERDICT_SLOWER,
               lasts = next == trend->points.count;
    headline_add(finding, "%s is %s%s", NAMED(trend_name(trend, from)), verdict_name(point->verdict),
                 is_again ? " again" : "");
    buffer_printf(text, "%s is %s%s%s", name_of(trend, from).text,
                  from == trend->first_slower ? "the first run that is clearly " : "",
                  verdict_name(point->verdict), is_again ? " again" : "");
    if (fabs(point->change_percent) > trend->criteria.threshold_percent)
        buffer_printf(text, ", by %.1f %% (%s to %s%s)", fabs(point->change_percent),
                      units_time(llround(point->compared_ns[0])).text,
                      units_time(llround(point->compared_ns[1])).text, each_frame(inquiry, point));
    if (point->cause) buffer_printf(text, ": %s", point->cause);
    /* A further step may have been taken back while the first remains. */
    if (is_slower && !lasts && !is_again && trend->points.items[next].verdict != VERDICT_SLOWER)
        buffer_printf(text, "; it passed with %s", name_of(trend, next).text);
    else if (is_slower && lasts && finding->grounds->count > 1)
        buffer_add(text, "; it has stayed slower");
    finding->link = (struct link){.kind = LINK_RUN, .index = from, .id = is_again ? (uint32_t)from : 0};
    finding->advice = point->caveat;
}

void tell_steady_series(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct grounds *grounds = finding->grounds;
    headline_add(finding, "No run is clearly slower than those before it");
    buffer_add(text, "No run is clearly slower than those before it: ");
    figures_start(finding, text);
    buffer_printf(text, "the %s take from %s to %s%s", units_counted(grounds->count, "run").text,
                  units_time(grounds->usual_ns).text, units_time(grounds->ns).text,
                  each_frame(inquiry, &ARRAY_LAST(inquiry->trend->points)));
    finding->link = (struct link){.kind = LINK_RUN, .index = inquiry->trend->points.count - 1};
}
