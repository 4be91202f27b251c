/* Which physical device a row means. CUDA numbers the devices that each process sees, so two ranks may both
 * call theirs 0. Where processes disagree like that, devices go by the hardware's numbers. */
#include "core/read/nsys/export.h"

struct sighting {
    uint32_t hardware_id, cuda_id, pid;
};

NAMED_ARRAY(sightings, struct sighting);

static void take_sighting(void *context, sqlite3_value **values) {
    const int64_t hardware_id = value_or(values[0], -1), cuda_id = value_or(values[1], -1);
    if (hardware_id < 0 || hardware_id > KEY_DEVICE_MASK || cuda_id < 0 || cuda_id > KEY_DEVICE_MASK) return;
    ARRAY_PUSH(*(struct sightings *)context,
               (struct sighting){(uint32_t)hardware_id, (uint32_t)cuda_id, (uint32_t)value_or(values[2], 0)});
}

bool read_device_ids(struct export *export) {
    struct sightings seen = {0};
    struct map hardware_ids = {0}, cuda_ids = {0};
    const bool ok =
        database_rows(&export->db, "TARGET_INFO_CUDA_DEVICE", "gpuId,cudaId,pid", NULL, take_sighting, &seen);
    bool disagree = false;
    for (size_t i = 0; i < seen.count; i++) {
        const struct sighting one = seen.items[i];
        disagree |= map_find_or_add(&hardware_ids, one.cuda_id, one.hardware_id) != one.hardware_id;
        disagree |= map_find_or_add(&cuda_ids, one.hardware_id, one.cuda_id) != one.cuda_id;
    }
    for (size_t i = 0; disagree && i < seen.count; i++)
        map_find_or_add(&export->cuda_devices, map_pair(seen.items[i].pid, seen.items[i].cuda_id),
                        seen.items[i].hardware_id);
    for (size_t i = 0; i < export->trace->devices.count; i++) {
        struct device *device = &export->trace->devices.items[i];
        const uint32_t cuda_id = map_find(&cuda_ids, device->hardware_id);
        if (disagree)
            device->id = device->hardware_id;
        else if (cuda_id != NO_ID || map_find(&hardware_ids, device->id) != NO_ID)
            device->id = cuda_id;
    }
    map_free(&hardware_ids);
    map_free(&cuda_ids);
    free(seen.items);
    return ok;
}

uint32_t export_cuda_device(const struct export *export, uint32_t pid, uint32_t cuda_id) {
    const uint32_t id =
        export->cuda_devices.count ? map_find(&export->cuda_devices, map_pair(pid, cuda_id)) : NO_ID;
    return id == NO_ID ? cuda_id : id;
}

/* An adapter that CUDA does not see is numbered after all that it could. */
uint32_t export_hardware_device(const struct export *export, uint32_t hardware_id) {
    const struct trace *trace = export->trace;
    for (size_t i = 0; i < trace->devices.count; i++)
        if (trace->devices.items[i].hardware_id == hardware_id)
            return trace->devices.items[i].id != NO_ID ? trace->devices.items[i].id
                                                       : (uint32_t)trace->devices.count + hardware_id;
    return hardware_id;
}
