#include "core/report/zone_budgets.h"

#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/findings.h"

static const char *const STATUS_NAMES[] = {[BUDGET_WITHIN] = "within",
                                           [BUDGET_NO_ZONE] = "no-zone",
                                           [BUDGET_NOT_MEASURED] = "not-measured",
                                           [BUDGET_OVER] = "over"};

static struct budget_check check_zone(const struct run *run, const struct zone_budget *budget,
                                      uint32_t zone) {
    struct budget_check check = {budget, zone, BUDGET_NOT_MEASURED, 0};
    if (!zone_column_exists(run, budget->measure)) return check;
    const struct table table = zone_table(run, NULL);
    /* A zone that does not run in this scope takes none of it. */
    const struct value value = run_zones(run)[zone].count
                                   ? table_value(&table, &ZONE_COLUMNS[budget->measure], zone, NULL)
                                   : value_of(0);
    if (!value.known) return check;
    check.figure_ns = value.integer;
    check.status = value.integer > budget->most_ns ? BUDGET_OVER : BUDGET_WITHIN;
    return check;
}

struct budget_checks budget_checks_make(const struct study *study, const struct config *config) {
    const struct run *run = &study->runs[study->pair[1]];
    ARRAY(struct budget_check) all = {0};
    for (size_t i = 0; i < config->budgets.count; i++) {
        const struct zone_budget *budget = &config->budgets.items[i];
        const size_t before = all.count;
        /* Case counts only where it tells two zones apart. */
        const bool is_exact = pool_find_text(&run->trace->zones, budget->zone) != NO_ID;
        for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
            if (is_exact ? !strcmp(run_zone_name(run, zone), budget->zone)
                         : text_matches_any_case(run_zone_name(run, zone), budget->zone))
                ARRAY_PUSH(all, check_zone(run, budget, zone));
        if (all.count == before) ARRAY_PUSH(all, (struct budget_check){budget, NO_ID, BUDGET_NO_ZONE, 0});
    }
    struct budget_checks checks = {.run = run};
    for (size_t status = COUNT_OF(STATUS_NAMES); status-- > 0;)
        for (size_t i = 0; i < all.count; i++)
            if (all.items[i].status == status) ARRAY_PUSH(checks.rows, all.items[i]);
    free(all.items);
    return checks;
}

static const char *measure_phrase(const struct run *run, enum zone_column measure) {
    return measure == ZONE_PER_FRAME ? in_words(run, "per frame")
           : measure == ZONE_TOTAL   ? "in total"
           : measure == ZONE_MEAN    ? "per call"
           : measure == ZONE_MEDIAN  ? "in its median call"
                                     : "in its longest call";
}

static const char *name_of(const struct run *run, const struct budget_check *check) {
    return check->zone == NO_ID ? check->budget->zone : run_zone_name(run, check->zone);
}

static bool is_judged(const struct budget_check *check) {
    return check->status == BUDGET_WITHIN || check->status == BUDGET_OVER;
}

void budget_check_describe(const struct run *run, const struct budget_check *check, struct buffer *out) {
    const struct zone_budget *budget = check->budget;
    const struct short_name name = short_name(name_of(run, check));
    const char *measure = measure_phrase(run, budget->measure);
    if (is_judged(check))
        buffer_printf(out, "%s takes %s %s, %s%sits budget of %s", name.text,
                      units_time(check->figure_ns).text, measure,
                      units_time(llabs(check->figure_ns - budget->most_ns)).text,
                      check->status == BUDGET_OVER ? " over " : " under ", units_time(budget->most_ns).text);
    else
        buffer_printf(out, "%s has a budget of %s %s, but %s", name.text, units_time(budget->most_ns).text,
                      measure,
                      check->status == BUDGET_NO_ZONE     ? "the capture has no such zone"
                      : budget->measure == ZONE_PER_FRAME ? in_words(run, "there is no frame in scope")
                                                          : "the capture does not record that");
}

static const struct budget_check *check(const struct row *row) {
    return &((const struct budget_checks *)row->context)->rows.items[row->id];
}

static struct value get_text(const struct row *row) {
    budget_check_describe(row->run, check(row), row->scratch);
    return value_text_of(buffer_text(row->scratch));
}

/* clang-format off */
GETTER(get_zone, value_text_of(name_of(row->run, check(row))))
GETTER(get_status, value_text_of(STATUS_NAMES[check(row)->status]))
GETTER(get_measure, value_text_of(ZONE_COLUMNS[check(row)->budget->measure].key))
GETTER(get_phrase, value_text_of(measure_phrase(row->run, check(row)->budget->measure)))
GETTER(get_figure, value_or_dash(is_judged(check(row)), check(row)->figure_ns))
GETTER(get_budget, value_of(check(row)->budget->most_ns))
GETTER(get_share, value_ratio(check(row)->figure_ns, check(row)->budget->most_ns))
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
    {"file", VALUE_NAME, get_file, .place = 0},
    {"line", VALUE_ID, get_line, .place = 0},
    {"text", VALUE_NAME, get_text, .place = 0},
};
/* clang-format on */

struct table budget_table(const struct budget_checks *checks) {
    return TABLE_OF(COLUMNS, .run = checks->run, .context = checks);
}
