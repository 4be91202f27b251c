/* Summary files for tests. */
#pragma once

#include "tests/support/program.h"

/* The committed file of version 1, made from diagnosis/c-mutex.sqlite. It is never made again. */
#define SUMMARY_V1 "tests/captures/summaries/c-mutex.v1.json"

/* Writes the program's summary to a scratch file of this name, ends the program, and returns the path. */
const char *summary_of(struct program *program, const char *name);
/* Writes one for each file of a job or a series, alone in a scratch folder of this name. Returns its path. */
const char *summaries_of(const struct program *program, const char *folder);
