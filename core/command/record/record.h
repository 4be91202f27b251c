/* nvtop-report record: from a command to the files that are then opened. */
#pragma once

#include "core/command/options.h"
#include "core/command/record/plan.h"

/* A zeroed recording may be freed. */
struct recording {
    struct plan plan;
    int signal; /* one other than Ctrl-C's that ended it, of which the caller should die; or 0 */
};

/* Unless it is a dry run, which only makes the plan: records, and gives the options their files, which last
 * as long as the recording. `say` gets what the user should know meanwhile. False if there is nothing to
 * open, or the program failed. */
bool recording_make(struct recording *recording, struct options *options, void (*say)(const char *text),
                    struct error *error);
void recording_free(struct recording *recording);
