/* Fetches one range's raw name, domain, category and payload from the export, when the user asks. */
#pragma once

#include "core/read/nsys/nvtx.h"

/* Gives the trace a connection of its own, and takes the notes out of `nvtx`. */
bool nvtx_detail_attach(const struct database *db, struct nvtx_result *nvtx, struct trace *trace);
