/* What the settings files did to this view or report. */
#include "core/report/sheets/sheets.h"
#include "core/report/tables/budgets.h"

enum { USUAL_BUDGETS = 30 };

static struct link link_to(const struct study *study, const struct budget_check *check) {
    if (!check->zone) return NO_LINK;
    const uint32_t zone = pool_find_text(&study->runs[0].trace->zones, check->zone);
    if (study->run_count == 1) return link_to_zone(zone);
    const struct comparison *comparison = study_comparison(study);
    const struct change_row *row = comparison_find_zone(comparison, check->zone);
    return row ? (struct link){.kind = LINK_CHANGE, .index = (size_t)(row - comparison->zones.items)}
               : NO_LINK;
}

static void add_budgets(struct sheet *sheet, const struct study *study,
                        const struct report_options *options) {
    const struct run *run = &study->runs[study->pair[1]];
    struct budget_checks checks = collection_check_budgets(options->collection);
    const size_t count = report_rows(options, checks.count, USUAL_BUDGETS);
    size_t at = 0;
    if (count) sheet_heading(sheet, "Zone budgets%s", study->run_count > 1 ? ", after" : "");
    for (; at < count && checks.items[at].status != BUDGET_WITHIN; at++) {
        const struct budget_check *check = &checks.items[at];
        struct buffer text = {0};
        budget_check_describe(run, check, &text);
        buffer_add(&text, ".");
        sheet_bullet(sheet, check->status == BUDGET_OVER ? TONE_BAD : TONE_WARNING, link_to(study, check),
                     text.text);
        if (check->status == BUDGET_OVER) sheet_add_command(sheet, options, link_to(study, check));
        free(text.text);
    }
    for (; at < count; at++)
        sheet_add_row(sheet, TONE_PLAIN, link_to(study, &checks.items[at]),
                      budget_row(run, &checks.items[at]));
    sheet_add_more(sheet, checks.count, count, "other");
    budget_checks_free(&checks);
}

void sheet_add_settings(struct sheet *sheet, const struct study *study,
                        const struct report_options *options) {
    const struct pool *files = options->settings_files, *notices = options->settings_notices;
    if (!files || (!pool_count(files) && !pool_count(notices))) return;
    sheet_heading(sheet, "Settings");
    for (uint32_t id = pool_count(files); id-- > 0;)
        sheet_text(sheet, TONE_PLAIN, "%s %s", id + 1 == pool_count(files) ? "From" : "over",
                   pool_text(files, id));
    for (uint32_t id = 0; id < pool_count(notices); id++)
        sheet_bullet(sheet, TONE_WARNING, NO_LINK, pool_text(notices, id));
    add_budgets(sheet, study, options);
}
