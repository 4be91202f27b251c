/* The command that records a workload, with the flags that this nsys and this machine allow. */
#pragma once

#include "core/command/record/workload.h"

NAMED_ARRAY(strings, char *);

struct plan {
    char *nsys;           /* its absolute path */
    char *capture;        /* a report; for a job, the folder of its reports */
    struct strings words; /* the command, and then NULL */
    struct strings notes; /* sentences to say before it starts */
    bool is_job;
    bool ends_early;       /* nsys may end the program: at a time, or at the end of a capture range */
    bool leaves_running;   /* the program may outlive nsys */
    int64_t ends_after_ns; /* 0 if no time is set */
};

/* Asks nsys what it can do, and installs the hook if that is wanted. The plan is to be freed even if this
 * fails. */
bool plan_make(struct plan *plan, const struct record_request *request, struct error *error);
/* The command for a shell, to be freed. `with_capture` puts before it one that does what capture_create()
 * does. */
char *plan_text(const struct plan *plan, bool with_capture);
void plan_free(struct plan *plan);
