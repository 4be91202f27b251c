/* Notices about the runs of a series. */
#include "core/diagnose/rules.h"
#include "core/diagnose/words/doubt_words.h"

enum { MOST_TOLD = 5 };

void notice_odd_runs(const struct inquiry *inquiry) {
    const struct trend *trend = inquiry->trend;
    for (size_t i = trend ? trend->points.count : 0, told = 0; i-- > 0 && told < MOST_TOLD;) {
        const struct trend_point *point = &trend->points.items[i];
        if (point->verdict != VERDICT_NOT_COMPARABLE &&
            !(i + 1 == trend->points.count && trend_point_is_in_doubt(point)))
            continue;
        char *text = doubt_text_of_point(inquiry->run, trend, i);
        inquiry_notice(inquiry, "%s", text)->link = (struct link){.kind = LINK_RUN, .index = i};
        free(text);
        told++;
    }
}

void notice_unordered_runs(const struct inquiry *inquiry) {
    if (inquiry->trend && inquiry->trend->is_unordered) inquiry_notice(inquiry, UNORDERED_RUNS);
}
