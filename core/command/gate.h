/* What --fail-above and --check-budgets make of all that was opened. The gate fails safe: it passes only what
 * it saw in full. */
#pragma once

#include "core/command/options.h"

/* The program's exit status. */
enum status { STATUS_DONE, STATUS_SLOWER, STATUS_ERROR };

struct gate {
    enum status status;
    char *reason;             /* why it could not judge; NULL unless the status is STATUS_ERROR */
    ARRAY(char *) complaints; /* a line for each budget that is not met */
};

/* The options must be open. Where it cannot judge, the reports of these options then begin with the reason,
 * for as long as the gate lasts. */
struct gate gate_judge(struct options *options);
void gate_free(struct gate *gate);
