#include "core/report/tables/budgets.h"

#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/findings.h"

static const char *const STATUS_NAMES[] = {[BUDGET_WITHIN] = "within",
                                           [BUDGET_NO_ZONE] = "no-zone",
                                           [BUDGET_OUTSIDE_FRAMES] = "not-measured",
                                           [BUDGET_NOT_MEASURED] = "not-measured",
                                           [BUDGET_OVER] = "over"};

static const char *measure_phrase(const struct run *run, enum budget_measure measure) {
    return measure == BUDGET_PER_FRAME ? in_words(run, "per frame")
           : measure == BUDGET_TOTAL   ? "in total"
           : measure == BUDGET_MEAN    ? "per call"
           : measure == BUDGET_MEDIAN  ? "in its median call"
                                       : "in its longest call";
}

static const char *name_of(const struct budget_check *check) {
    return check->zone ? check->zone : check->budget->zone;
}

static const char *why_unmeasured(const struct run *run, const struct budget_check *check) {
    if (check->status == BUDGET_NO_ZONE)
        return run->trace->capture.summary_of ? "the summary has no such zone"
                                              : "the capture has no such zone";
    if (check->status == BUDGET_OUTSIDE_FRAMES) return in_words(run, "it runs only outside the frames");
    if (check->figure_ns >= 0) return "a summary holds the zones of one phase and one process, and no others";
    return check->budget->measure == BUDGET_PER_FRAME ? in_words(run, "there is no frame in scope")
                                                      : "the capture does not record that";
}

static bool is_judged(const struct budget_check *check) {
    return check->status == BUDGET_WITHIN || check->status == BUDGET_OVER;
}

void budget_check_describe(const struct run *run, const struct budget_check *check, struct buffer *out) {
    const struct zone_budget *budget = check->budget;
    const struct short_name name = short_name(name_of(check));
    const char *measure = measure_phrase(run, budget->measure);
    if (is_judged(check))
        buffer_printf(out, "%s takes %s %s, %s%sits budget of %s", name.text,
                      units_time(check->figure_ns).text, measure,
                      units_time(llabs(check->figure_ns - budget->most_ns)).text,
                      check->status == BUDGET_OVER ? " over " : " under ", units_time(budget->most_ns).text);
    else
        buffer_printf(out, "%s has a budget of %s %s, but %s", name.text, units_time(budget->most_ns).text,
                      measure, why_unmeasured(run, check));
    if (is_judged(check) && check->rank != NO_ID)
        buffer_printf(out, ", on rank %u", check->rank);
    else if (is_judged(check) && check->pid != NO_ID)
        buffer_printf(out, ", in process %u", check->pid);
}

static const struct budget_check *check(const struct row *row) {
    return &((const struct budget_checks *)row->context)->items[row->id];
}

static struct value get_text(const struct row *row) {
    budget_check_describe(row->run, check(row), row->scratch);
    return value_text_of(buffer_text(row->scratch));
}

/* clang-format off */
GETTER(get_zone, value_text_of(name_of(check(row))))
GETTER(get_status, value_text_of(STATUS_NAMES[check(row)->status]))
GETTER(get_measure, value_text_of(budget_measure_name(check(row)->budget->measure)))
GETTER(get_phrase, value_text_of(measure_phrase(row->run, check(row)->budget->measure)))
GETTER(get_figure, value_or_dash(is_judged(check(row)), check(row)->figure_ns))
GETTER(get_budget, value_of(check(row)->budget->most_ns))
GETTER(get_share, value_ratio(check(row)->figure_ns, check(row)->budget->most_ns))
GETTER(get_rank, value_if(check(row)->rank != NO_ID, check(row)->rank))
GETTER(get_file, value_text_of(check(row)->budget->path))
GETTER(get_line, value_of((int64_t)check(row)->budget->line))

static const struct column_def COLUMNS[] = {
    {"name", VALUE_NAME, get_zone, 1, .title = "Within budget"},
    {"status", VALUE_WORD, get_status, .place = 0},
    {"measure", VALUE_WORD, get_measure, .place = 0},
    {"measured", VALUE_TIME, get_figure, 2, .title = "Takes"},
    {"budget", VALUE_TIME, get_budget, 3, .title = "Budget"},
    {NULL, VALUE_SHARE, get_share, 4, "Used", .drop = 1},
    {NULL, VALUE_WORD, get_phrase, 5, .title = ""},
    {"rank", VALUE_ID, get_rank, .place = 0},
    {"file", VALUE_NAME, get_file, .place = 0},
    {"line", VALUE_ID, get_line, .place = 0},
    {"text", VALUE_NAME, get_text, .place = 0},
};
/* clang-format on */

struct table budget_table(const struct run *run, const struct budget_checks *checks) {
    return TABLE_OF(COLUMNS, .run = run, .context = checks);
}
