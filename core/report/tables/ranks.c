/* The ranks of a job, and the runs of a series. */
#include <math.h>

#include "core/base/text.h"
#include "core/report/tables/tables.h"

enum {
    OF_HOSTS = COLUMN_OWN_FLAGS,
    OF_LATENESS = COLUMN_OWN_FLAGS << 1,
    OF_STEPS = COLUMN_OWN_FLAGS << 2,
    OF_FILES = COLUMN_OWN_FLAGS << 3,
    OF_WAITS = COLUMN_OWN_FLAGS << 4
};

static const struct job *job(const struct row *row) {
    return row->context;
}

static const struct peer *peer(const struct row *row) {
    return &job(row)->peers.items[row->id];
}

static struct value per_step(const struct row *row, int64_t total_ns) {
    return value_if(peer(row)->rank->steps.count > 0,
                    mean_of(total_ns, (int64_t)peer(row)->rank->steps.count));
}

static struct value if_judged(const struct row *row, int64_t figure) {
    return value_or_dash(peer(row)->late_ns != NULL, figure);
}

static struct value get_last_share(const struct row *row) {
    return value_real_if(peer(row)->late_ns != NULL,
                         ratio((int64_t)peer(row)->last_steps, (int64_t)job(row)->step_count));
}

/* clang-format off */
GETTER(get_rank, value_of(peer(row)->number))
GETTER(get_file, value_text_of(peer(row)->file))
GETTER(get_file_name, value_text_of(text_base_name(peer(row)->file)))
GETTER(get_host, value_text_of(peer(row)->host))
GETTER(get_pid, value_of(peer(row)->rank->pid))
GETTER(get_offset, value_of(peer(row)->offset_ns))
GETTER(get_step, per_step(row, peer(row)->total.length_ns))
GETTER(get_waits, per_step(row, peer(row)->total.waited_ns))
GETTER(get_collective, value_if(job(row)->matching != NOTHING_TO_MATCH, peer(row)->total.waited_ns))
GETTER(get_late_steps, if_judged(row, (int64_t)peer(row)->late_steps))
GETTER(get_last_steps, if_judged(row, (int64_t)peer(row)->last_steps))
GETTER(get_late, if_judged(row, peer(row)->late_total_ns))

static const struct column_def PEER_COLUMNS[] = {
    {"rank", VALUE_ID, get_rank, 1, "Rank", 0, 4, .csv_place = 1},
    {"file", VALUE_NAME, get_file, .csv_place = 2},
    {NULL, VALUE_NAME, get_file_name, 8, "File", 5, .flags = COLUMN_QUIET | OF_FILES},
    {"host", VALUE_NAME, get_host, .csv_place = 3},
    {NULL, VALUE_NAME, get_host, 2, "Host", 3, 10, .flags = COLUMN_QUIET | OF_HOSTS},
    {"pid", VALUE_ID, get_pid, .csv_place = 4},
    {"offset", VALUE_TIME, get_offset, .csv_place = 5},
    {"step", VALUE_TIME, get_step, 3, "Frame", 2, 8, .csv_place = 6},
    {NULL, VALUE_TIME, get_waits, 4, "Waits", 0, 8, .flags = OF_WAITS},
    {"collective", VALUE_TIME, get_collective, .csv_place = 7},
    {NULL, VALUE_SHARE, get_last_share, 5, "Last", 1, 5, .flags = OF_LATENESS | OF_STEPS},
    {"last_steps", VALUE_COUNT, get_last_steps, .csv_place = 8},
    {"late_steps", VALUE_COUNT, get_late_steps, .csv_place = 9},
    {NULL, VALUE_COUNT, get_late_steps, 6, "Late frames", 4, .flags = OF_LATENESS | OF_STEPS},
    {"late", VALUE_TIME, get_late, .csv_place = 10},
    {NULL, VALUE_TIME, get_late, 7, "Late in all", 4, .flags = OF_LATENESS},
};
/* clang-format on */

struct table peer_table(const struct run *run, const struct job *ranks) {
    const bool is_one_file =
        !ranks->peers.count || ranks->peers.items[0].source == ARRAY_LAST(ranks->peers).source;
    return TABLE_OF(PEER_COLUMNS, .run = run, .context = ranks,
                    .without = (ranks->host_count > 1 ? 0U : OF_HOSTS) |
                               (job_is_judged(ranks) ? 0U : OF_LATENESS) |
                               (ranks->step_count > 1 ? 0U : OF_STEPS) | (is_one_file ? OF_FILES : 0U) |
                               (ranks->matching == NOTHING_TO_MATCH ? OF_WAITS : 0U));
}

static const struct spread *spread(const struct row *row) {
    return &((const struct spreads *)row->context)->items[row->id];
}

/* clang-format off */
GETTER(get_spread_name, value_text_of(spread(row)->name))
GETTER(get_spread_kind, value_text_of(spread(row)->is_kernel ? "GPU" : NULL))
GETTER(get_count, value_if(spread(row)->count > 0, spread(row)->count))
GETTER(get_least, value_of(spread(row)->least_ns))
GETTER(get_median, value_of(spread(row)->median_ns))
GETTER(get_most, value_of(spread(row)->most_ns))
GETTER(get_least_rank, value_of(spread(row)->least_on->number))
GETTER(get_most_rank, value_of(spread(row)->most_on->number))

static const struct column_def SPREAD_COLUMNS[] = {
    {"name", VALUE_NAME, get_spread_name, 1, .title = "Name"},
    {"on", VALUE_NAME, get_spread_kind, 8, "On", .drop = 2},
    {"count", VALUE_COUNT, get_count, 2, "All calls", .drop = 2},
    {"least", VALUE_TIME, get_least, 3, .title = "Least"},
    {"least_rank", VALUE_ID, get_least_rank, 4, "on rank", .drop = 3},
    {"median", VALUE_TIME, get_median, 5, .title = "Median"},
    {"most", VALUE_TIME, get_most, 6, .title = "Most"},
    {"most_rank", VALUE_ID, get_most_rank, 7, "on rank", .drop = 1},
};
/* clang-format on */

struct table spread_table(const struct spreads *spreads, const char *title) {
    return TABLE_OF(SPREAD_COLUMNS, .context = spreads, .name_title = title);
}

static const struct trend *trend(const struct row *row) {
    return row->context;
}

static const struct trend_point *point(const struct row *row) {
    return &trend(row)->points.items[row->id];
}

static bool has_baseline(const struct row *row) {
    return point(row)->baseline != SIZE_MAX;
}

static struct value get_baseline(const struct row *row) {
    return value_text_of(has_baseline(row) ? trend(row)->points.items[point(row)->baseline].member->file
                                           : NULL);
}

static struct value get_odd_verdict(const struct row *row) {
    return value_text_of(point(row)->verdict == VERDICT_SAME             ? NULL
                         : point(row)->verdict == VERDICT_NOT_COMPARABLE ? "no verdict"
                                                                         : verdict_name(point(row)->verdict));
}

/* clang-format off */
GETTER(get_run_file, value_text_of(point(row)->member->file))
GETTER(get_run_name, value_text_of(trend_name(trend(row), row->id)))
GETTER(get_measured, value_if(point(row)->measured_ns > 0, llround(point(row)->measured_ns)))
GETTER(get_measured_bar, value_real_if(true, point(row)->measured_ns / MAX(trend(row)->most_ns, 1)))
GETTER(get_verdict, value_text_of(has_baseline(row) ? verdict_name(point(row)->verdict) : NULL))
GETTER(get_change, value_real_if(point(row)->has_change, point(row)->change_percent))
GETTER(get_cause, value_text_of(point(row)->cause))
GETTER(get_cause_zone, value_text_of(point(row)->zone ? point(row)->zone : point(row)->kernel))

static const struct column_def RUN_COLUMNS[] = {
    {"file", VALUE_NAME, get_run_file, .csv_place = 1},
    {NULL, VALUE_NAME, get_run_name, 1, .title = "Run"},
    {"measured", VALUE_TIME, get_measured, 2, "Time", .csv_place = 2},
    {NULL, VALUE_BAR, get_measured_bar, 3, "", .drop = 2},
    {"baseline", VALUE_NAME, get_baseline, .csv_place = 3},
    {"verdict", VALUE_WORD, get_verdict, .csv_place = 4},
    {"change_percent", VALUE_GROWTH, get_change, 4, "Change", .csv_place = 5},
    {NULL, VALUE_WORD, get_odd_verdict, 5, .title = "Verdict"},
    {NULL, VALUE_NAME, get_cause_zone, 6, "In", .drop = 1},
    {NULL, VALUE_NAME, get_cause, .csv_place = 6, .csv_key = "cause"},
};
/* clang-format on */

struct table trend_table(const struct trend *runs) {
    return TABLE_OF(RUN_COLUMNS, .context = runs);
}
