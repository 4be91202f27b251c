/* The program's exit status, and what the settings files add to it once a report is printed. */
#pragma once

#include "core/settings/options.h"

enum status { STATUS_DONE, STATUS_SLOWER, STATUS_ERROR };

/* Under --check-budgets or --fail-above, tells of each budget that is not met, and returns the status that
 * this makes of the report's. Also tells the settings' notices if the report's format has no place for them.
 */
enum status gate_conclude(FILE *out, const struct study *study, const struct options *options,
                          enum status of_report);
