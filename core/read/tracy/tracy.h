/* What Tracy's csvexport writes: a summary, or one row for each event. csv.c has the reader. */
#pragma once

#define TRACY_EVENTS_COMMAND "tracy-csvexport -u run.tracy > run.csv"
