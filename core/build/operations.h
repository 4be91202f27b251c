/* What can be said of a trace's GPU work once it is tied to its calls. */
#pragma once

#include "core/model/trace.h"

/* Gives each operation its variant and its family, and names the ranges of streams by their variants. */
void operations_name(struct trace *trace);
/* Counts the launches whose kernels the file lacks, if they are too many to be the edges of the capture. */
void operations_count_lost(struct trace *trace);
