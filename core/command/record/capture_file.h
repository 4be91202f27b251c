/* Where a recording goes: a report, or a folder of them for a job. A capture holds the environment, so only
 * its owner may read it. nsys ignores the umask, but keeps the mode of a file that it overwrites. */
#pragma once

#include "core/base/error.h"

/* The name that was wanted, or for NULL a new one after the program, such as "train-2.nsys-rep". To be freed.
 * NULL if it is taken. */
char *capture_name(const char *wanted, const char *program, bool is_job, struct error *error);
/* Makes it, empty. Fails if it exists. */
bool capture_create(const char *capture, bool is_job, struct error *error);
/* After recording: makes its reports private, and removes what is still empty. Returns how many reports are
 * left. */
size_t capture_settle(const char *capture, bool is_job);
