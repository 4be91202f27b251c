/* Ties each recorded wait for a lock to the hold that it waited for. */
#pragma once

#include "core/model/trace.h"

/* After builder_measure(): an EDGE_RELEASE to each wait from the hold with the same row. O(n). */
void releases_make_edges(struct trace *trace);
