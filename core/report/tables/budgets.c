#include "core/report/tables/budgets.h"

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

/* clang-format off */
struct row budget_row(const struct run *run, const struct budget_check *check) {
    const struct zone_budget *budget = check->budget;
    struct buffer text = {0};
    budget_check_describe(run, check, &text);
    return ROW(SHOWN("Within budget", 0, AS_NAME(name_of(check)), .key = "name"),
               KEYED("status", AS_WORD(STATUS_NAMES[check->status])),
               KEYED("measure", AS_WORD(budget_measure_name(budget->measure))),
               SHOWN("Takes", 0, dash_unless(is_judged(check), AS_TIME(check->figure_ns)), .key = "measured"),
               SHOWN("Budget", 0, AS_TIME(budget->most_ns), .key = "budget"),
               SHOWN("Used", 1, AS_SHARE(check->figure_ns, budget->most_ns)),
               SHOWN("", 0, AS_WORD(measure_phrase(run, budget->measure))),
               KEYED("rank", known_if(check->rank != NO_ID, AS_ID(check->rank))),
               KEYED("file", AS_NAME(budget->path)),
               KEYED("line", AS_ID(budget->line)),
               KEYED("text", value_taking(VALUE_NAME, text.text)));
}
/* clang-format on */
