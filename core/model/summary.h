/* Arithmetic on the rows of a Tracy summary. */
#pragma once

#include "core/model/trace.h"

/* Makes `sum` describe the calls of both. Deviations divide by n - 1, as ours do. */
void zone_summary_merge(struct zone_summary *sum, const struct zone_summary *part);
