/* Summary files (--format summary), which docs/summaries.md describes. One loads as a trace with names,
 * tracks and facts but no lanes, whose reader lends the stored results of its analyses. */
#pragma once

#include "core/analysis/run.h"

#define SUMMARY_KIND "nvtop-report-summary"
/* Raise it for any change that an older reader would misread. A key may be added without that. */
enum { SUMMARY_VERSION = 2 };

/* The summary of a run, which may be a summary's, for the caller to free. NULL if it could not be read
 * again. */
char *summary_text(const struct run *run, struct error *error);
/* Makes a trace of that text, which ends in a NUL after `length` bytes. The trace is zeroed but for its host,
 * and is to be freed in any case. The caller names its file. */
bool summary_parse(const char *text, size_t length, struct trace *trace, struct error *error);
