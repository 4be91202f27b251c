/* The zones of a run against the most time that the user allows them, in every process. */
#pragma once

#include "core/base/memory.h"

struct run;

enum budget_measure { BUDGET_PER_FRAME, BUDGET_TOTAL, BUDGET_MEAN, BUDGET_MEDIAN, BUDGET_MAX };

/* The most time that each zone of this name or glob may take. The strings are borrowed. */
struct zone_budget {
    const char *zone;
    enum budget_measure measure;
    int64_t most_ns;
    const char *path;
    size_t line;
};

NAMED_ARRAY(zone_budgets, struct zone_budget);

/* From least to most telling. A budget that cannot be judged is not met, or renaming a zone would end it. */
enum budget_status {
    BUDGET_NO_ZONE,
    BUDGET_OUTSIDE_FRAMES, /* it is per frame, and its zone never runs in one */
    BUDGET_WITHIN,
    BUDGET_NOT_MEASURED,
    BUDGET_OVER
};

struct budget_check {
    const struct zone_budget *budget;
    char *zone; /* owned; NULL if none matches */
    enum budget_status status;
    int64_t figure_ns;
    uint32_t pid, rank; /* where it fared worst; NO_ID where there is only one, or it has no number */
};

NAMED_ARRAY(budget_checks, struct budget_check);

/* One for each zone that a budget matches, in no order. */
struct budget_checks budget_checks_of_run(const struct run *run, const struct zone_budgets *budgets);
/* Keeps the worse of each two that are about one zone and budget. */
void budget_checks_merge(struct budget_checks *checks, const struct budget_checks *more, uint32_t rank);
/* Adds one for each budget that has none, and puts those that are not met first. */
void budget_checks_finish(struct budget_checks *checks, const struct zone_budgets *budgets);
void budget_checks_free(struct budget_checks *checks);
/* For programs: "per_frame". */
const char *budget_measure_name(enum budget_measure measure);
