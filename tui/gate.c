#include "tui/gate.h"

#include "core/base/text.h"
#include "core/report/zone_budgets.h"

static void tell(FILE *out, const char *text) {
    struct buffer clean = {0};
    text_add_clean(&clean, text);
    fprintf(out, "nvtop-report: %s\n", buffer_text(&clean));
    free(clean.text);
}

static enum budget_status enforce_budgets(FILE *out, const struct study *study, const struct config *config) {
    const struct budget_checks checks = budget_checks_make(study, config);
    enum budget_status worst = BUDGET_WITHIN;
    for (size_t i = 0; i < checks.rows.count && checks.rows.items[i].status != BUDGET_WITHIN; i++) {
        const struct budget_check *check = &checks.rows.items[i];
        struct buffer text = {0};
        buffer_printf(&text, "%s:%zu: ", check->budget->path, check->budget->line);
        budget_check_describe(checks.run, check, &text);
        if (check->status != BUDGET_OVER) buffer_add(&text, ". Change that budget, or take it out");
        tell(out, text.text);
        free(text.text);
        worst = MAX(worst, check->status);
    }
    free(checks.rows.items);
    return worst;
}

enum status gate_conclude(FILE *out, const struct study *study, const struct options *options,
                          enum status of_report) {
    if (of_report == STATUS_ERROR) return of_report;
    const enum report_format format = options->report.format;
    const bool has_notices = format == REPORT_TEXT || format == REPORT_MARKDOWN || format == REPORT_JSON;
    for (uint32_t id = 0; !has_notices && id < pool_count(&options->config.notices); id++)
        tell(out, pool_text(&options->config.notices, id));
    if (!options->has_gate && !options->checks_budgets) return of_report;
    const enum budget_status worst = enforce_budgets(out, study, &options->config);
    if (worst == BUDGET_OVER || of_report == STATUS_SLOWER) return STATUS_SLOWER;
    return worst == BUDGET_WITHIN ? STATUS_DONE : STATUS_ERROR;
}
