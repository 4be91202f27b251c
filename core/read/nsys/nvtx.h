/* The NVTX_EVENTS table: ranges and marks into the builder, Python backtraces into the samples. */
#pragma once

#include "core/read/nsys/export.h"

/* A row that names a thread, a domain or a category, or that only tells how early its process began. */
struct nvtx_note {
    int64_t rowid, time_ns;
    uint64_t thread;
    int64_t type, domain, category;
    char *name;
};

struct nvtx_result {
    int64_t first_rowid;           /* a lane's row counts from it */
    ARRAY(struct nvtx_note) notes; /* in rowid order */
};

enum { NVTX_CATEGORY = 33, NVTX_THREAD_NAME = 39, NVTX_DOMAIN = 75 };

bool read_nvtx(struct export *export, struct nvtx_result *result);

void nvtx_result_free(struct nvtx_result *result);
