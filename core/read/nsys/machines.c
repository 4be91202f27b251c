#include "core/read/nsys/machines.h"

#include <inttypes.h>

#include "core/base/buffer.h"
#include "core/build/track_key.h"

static void add(struct machines *machines, struct machine_process process) {
    const uint32_t place = map_find_or_add(&machines->places, map_pair(process.machine, process.pid),
                                           (uint32_t)machines->processes.count);
    if (place == machines->processes.count) ARRAY_PUSH(machines->processes, process);
    machines->processes.items[place].has_gpu_work |= process.has_gpu_work;
}

/* The top 16 bits hold the ids of the hardware and of the virtual machine. They are negative in nsys's
 * own rows, and 0 names no machine. */
void machines_note(struct machines *machines, int64_t global_id, bool is_gpu_work) {
    if (global_id >> 48 > 0)
        add(machines, (struct machine_process){(uint32_t)(global_id >> 48), global_id >> 24 & KEY_ID_MASK,
                                               is_gpu_work});
}

void machines_join(struct machines *machines, struct machines *part) {
    for (size_t i = 0; i < part->processes.count; i++) add(machines, part->processes.items[i]);
    machines_free(part);
}

bool machines_check(const struct machines *machines, struct error *error) {
    struct map owners = {0};
    uint32_t shared_pid = NO_ID, gpu_machine = NO_ID;
    bool share_gpus = false;
    for (size_t i = 0; i < machines->processes.count; i++) {
        const struct machine_process *process = &machines->processes.items[i];
        if (map_find_or_add(&owners, process->pid, process->machine) != process->machine)
            shared_pid = MIN(shared_pid, process->pid);
        if (!process->has_gpu_work) continue;
        share_gpus |= gpu_machine != NO_ID && gpu_machine != process->machine;
        gpu_machine = process->machine;
    }
    map_free(&owners);
    if (shared_pid == NO_ID && !share_gpus) return true;
    char *shared = shared_pid == NO_ID ? memory_string("GPUs")
                                       : string_printf("processes with pid %" PRIu32, shared_pid);
    error_set(error,
              "it joins the recordings of several machines, whose %s cannot be told apart here. Put each "
              "machine's own report or export in one folder, and open that",
              shared);
    free(shared);
    return false;
}

void machines_free(struct machines *machines) {
    ARRAY_FREE(machines->processes);
    map_free(&machines->places);
}
