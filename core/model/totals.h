/* Arithmetic on the rows of a Tracy summary. */
#pragma once

#include "core/model/trace.h"

/* Makes `sum` describe the calls of both. Deviations divide by n - 1, as ours do. */
void zone_totals_merge(struct zone_totals *sum, const struct zone_totals *part);
