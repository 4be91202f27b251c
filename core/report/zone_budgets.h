/* The zones of a run against their budgets in the settings. Of two runs the later is judged. */
#pragma once

#include "core/report/tables/table.h"
#include "core/settings/config.h"

/* From best to worst. A budget that cannot be judged is not met either, or renaming a zone would end it. */
enum budget_status { BUDGET_WITHIN, BUDGET_NO_ZONE, BUDGET_NOT_MEASURED, BUDGET_OVER };

struct budget_check {
    const struct zone_budget *budget;
    uint32_t zone; /* NO_ID if none matches */
    enum budget_status status;
    int64_t figure_ns;
};

/* One for each zone that a budget matches, and for each budget that matches none; the worst first. */
struct budget_checks {
    const struct run *run;
    ARRAY(struct budget_check) rows;
};

/* The caller frees the rows. */
struct budget_checks budget_checks_make(const struct study *study, const struct config *config);
/* Row ids are places among the rows. */
struct table budget_table(const struct budget_checks *checks);
/* "Physics takes 5.20 ms per frame, over its budget of 4.00 ms". */
void budget_check_describe(const struct run *run, const struct budget_check *check, struct buffer *out);
