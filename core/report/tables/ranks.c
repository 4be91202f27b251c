/* The ranks of a job, and the runs of a series. */
#include <math.h>

#include "core/base/text.h"
#include "core/report/tables/tables.h"

static struct value per_step(const struct peer *peer, int64_t total_ns) {
    return known_if(peer->rank->steps.count > 0,
                    AS_TIME(mean_of(total_ns, (int64_t)peer->rank->steps.count)));
}

/* clang-format off */
struct row peer_row(const struct run *run, const struct job *job, size_t index) {
    const struct peer *peer = &job->peers.items[index];
    const bool is_one_file = job->peers.items[0].source == ARRAY_LAST(job->peers).source,
               is_matched = job->matching != NOTHING_TO_MATCH, is_judged = peer->late_ns != NULL,
               by_step = job_is_judged(job) && job->step_count > 1;
    return ROW(
        SHOWN("Rank", 0, AS_ID(peer->number), .key = "rank", .csv_place = 1),
        KEYED("file", AS_NAME(peer->file), .csv_place = 2),
        SHOWN(job->host_count > 1 ? "Host" : NULL, 3, AS_NAME(peer->host), .key = "host", .csv_place = 3),
        KEYED("pid", AS_ID(peer->rank->pid), .csv_place = 4),
        KEYED("offset", AS_TIME(peer->offset_ns), .csv_place = 5),
        SHOWN(in_words(run, "Frame"), 2, per_step(peer, peer->total.length_ns), .key = "step", .csv_place = 6),
        SHOWN("Waits", 0, known_if(is_matched, per_step(peer, peer->total.waited_ns))),
        KEYED("collective", known_if(is_matched, AS_TIME(peer->total.waited_ns)), .csv_place = 7),
        SHOWN("Last", 1, known_if(by_step && is_judged, AS_SHARE((int64_t)peer->last_steps, (int64_t)job->step_count))),
        KEYED("last_steps", known_if(is_judged, AS_COUNT(peer->last_steps)), .csv_place = 8),
        SHOWN(by_step ? in_words(run, "Late frames") : NULL, 4, dash_unless(is_judged, AS_COUNT(peer->late_steps)),
              .key = "late_steps", .csv_place = 9),
        SHOWN(job_is_judged(job) ? "Late in all" : NULL, 4, dash_unless(is_judged, AS_TIME(peer->late_total_ns)),
              .key = "late", .csv_place = 10),
        SHOWN("File", 5, AS_NAME(is_one_file ? NULL : text_base_name(peer->file))));
}

struct row spread_row(const struct spread *spread, const char *title) {
    return ROW(SHOWN(title, 0, AS_NAME(spread->name), .key = "name"),
               SHOWN("All calls", 2, known_if(spread->count > 0, AS_COUNT(spread->count)), .key = "count"),
               SHOWN("Least", 0, AS_TIME(spread->least_ns), .key = "least"),
               SHOWN("on rank", 3, AS_ID(spread->least_on->number), .key = "least_rank"),
               SHOWN("Median", 0, AS_TIME(spread->median_ns), .key = "median"),
               SHOWN("Most", 0, AS_TIME(spread->most_ns), .key = "most"),
               SHOWN("on rank", 1, AS_ID(spread->most_on->number), .key = "most_rank"),
               SHOWN("On", 2, AS_NAME(spread->is_kernel ? "GPU" : NULL), .key = "on"));
}

struct row trend_row(const struct trend *trend, size_t index) {
    const struct trend_point *point = &trend->points.items[index];
    const char *baseline = point->baseline == SIZE_MAX ? NULL : trend->points.items[point->baseline].member->file,
               *verdict = point->verdict == VERDICT_NOT_COMPARABLE ? "no verdict" : verdict_name(point->verdict);
    return ROW(
        KEYED("file", AS_NAME(point->member->file), .csv_place = 1),
        SHOWN("Run", 0, AS_NAME(trend_name(trend, index))),
        SHOWN("Time", 0, known_if(point->measured_ns > 0, AS_TIME(llround(point->measured_ns))), .key = "measured",
              .csv_place = 2),
        SHOWN("", 2, AS_REAL(VALUE_BAR, point->measured_ns / MAX(trend->most_ns, 1))),
        KEYED("baseline", AS_NAME(baseline), .csv_place = 3),
        KEYED("verdict", AS_WORD(baseline ? verdict_name(point->verdict) : NULL), .csv_place = 4),
        SHOWN("Change", 0, known_if(point->has_change, AS_REAL(VALUE_GROWTH, point->change_percent)),
              .key = "change_percent", .csv_place = 5),
        SHOWN("Verdict", 0, known_if(point->verdict != VERDICT_SAME, AS_WORD(verdict))),
        SHOWN("In", 1, AS_NAME(point->zone ? point->zone : point->kernel)),
        KEYED(NULL, AS_NAME(point->cause), .csv_key = "cause", .csv_place = 6));
}
/* clang-format on */
