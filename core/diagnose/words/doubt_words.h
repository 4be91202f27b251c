/* Why two runs or jobs could not be judged in full, in words. */
#pragma once

#include "core/diagnose/compare/trend.h"

/* A sentence or two, with what to do. `run` gives the word for a step. The caller frees them. */
char *doubt_text(const struct run *run, const struct doubt *doubt, const char *before, const char *after,
                 double threshold_percent);
/* The same for a run of a series that has no verdict, or one in doubt. */
char *doubt_text_of_point(const struct run *run, const struct trend *trend, size_t point);

#define UNORDERED_RUNS                                                                                       \
    "Neither these files nor their names say in which order they were recorded, and copying changes a "      \
    "file's time. Give them in order, or number them."
