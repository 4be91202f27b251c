/* Summary files for tests. */
#pragma once

#include "tests/support/program.h"

/* The committed file of version 1, made from diagnosis/c-mutex.sqlite. It is never made again. */
#define SUMMARY_V1 "tests/captures/summaries/c-mutex.v1.json"

/* Writes the program's summary to a scratch file of this name, ends the program, and returns the path. */
const char *summary_of(struct program *program, const char *name);
