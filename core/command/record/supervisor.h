/* Runs a plan's command to its end: passes its output on, answers Ctrl-C, and frees an nsys that hangs. */
#pragma once

#include "core/command/record/plan.h"
#include "core/command/record/relay.h"

/* Set the first four members. */
struct supervision {
    const struct plan *plan;
    int output; /* where the command's stdout goes */
    int64_t patience_ns;
    void (*say)(const char *text);

    struct relay relay; /* the caller frees it */
    int status;         /* as a shell would give it */
    int64_t took_ns;
    int signal;     /* the last that asked us to stop, or 0 */
    bool was_stuck; /* nsys hung by itself and was ended, so the status is not the program's */
};

/* False if the command cannot be started. It handles the signals that end a program while it runs. No other
 * thread or child may exist. */
bool supervise(struct supervision *supervision, struct error *error);
