/* The checks of the zones' budgets, as a table and as sentences. */
#pragma once

#include "core/analysis/zones/zone_budgets.h"
#include "core/report/tables/table.h"

/* Row ids are places among the checks. `run` gives the word for a frame. */
struct table budget_table(const struct run *run, const struct budget_checks *checks);
/* "Physics takes 5.20 ms per frame, 1.20 ms over its budget of 4.00 ms". */
void budget_check_describe(const struct run *run, const struct budget_check *check, struct buffer *out);
