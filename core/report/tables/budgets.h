/* The checks of the zones' budgets, as a table and as sentences. */
#pragma once

#include "core/analysis/zones/zone_budgets.h"
#include "core/base/buffer.h"
#include "core/report/tables/row.h"

/* `run` gives the word for a frame. */
struct row budget_row(const struct run *run, const struct budget_check *check);
/* "Physics takes 5.20 ms per frame, 1.20 ms over its budget of 4.00 ms". */
void budget_check_describe(const struct run *run, const struct budget_check *check, struct buffer *out);
