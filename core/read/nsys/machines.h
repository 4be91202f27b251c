/* Notices an export that joins the reports of several machines. The model has one host, and tells processes
 * apart by pid and GPUs by number, so those of two machines would be merged. */
#pragma once

#include "core/base/error.h"
#include "core/base/map.h"
#include "core/base/memory.h"

struct machine_process {
    uint32_t machine, pid;
    bool has_gpu_work;
};

/* The processes that events belong to. A zeroed list is empty. */
struct machines {
    ARRAY(struct machine_process) processes;
    struct map places;
};

/* `global_id` is an event's globalTid or globalPid. */
void machines_note(struct machines *machines, int64_t global_id, bool is_gpu_work);
/* Adds the processes of `part`, and frees it. */
void machines_join(struct machines *machines, struct machines *part);
/* Fails if two machines share a pid, or both have GPU work. */
bool machines_check(const struct machines *machines, struct error *error);
void machines_free(struct machines *machines);
