/* The kinds of CUDA streams, and the streams, events and devices that calls synchronise. */
#include "core/read/nsys/export.h"
#include "core/read/nsys/scan.h"

#define SYNC_COLUMNS "eventId,globalPid,correlationId,streamId,contextId,deviceId"
enum { EVENT, PROCESS, CORRELATION, STREAM, CONTEXT, DEVICE };

struct stream_reading {
    struct export *export;
    struct map devices; /* CUDA's id, by pid and context */
};

/* The exporter writes "none" as the largest 32-bit number, or as NULL. */
static uint32_t id_of(sqlite3_value *value) {
    return (uint32_t)MIN((uint64_t)value_or(value, -1), (uint64_t)NO_ID);
}

static void take_context(void *context, sqlite3_value **values) {
    struct stream_reading *reading = context;
    const uint32_t pid = id_of(values[0]), device = id_of(values[3]);
    ARRAY_PUSH(reading->export->draft->streams, (struct stream_fact){pid, id_of(values[1]), STREAM_DEFAULT});
    if (device != NO_ID) map_find_or_add(&reading->devices, map_pair(pid, id_of(values[2])), device);
}

static void take_stream(void *context, sqlite3_value **values) {
    /* By the exporter's flag. */
    static const enum stream_kind kinds[] = {STREAM_UNKNOWN, STREAM_BLOCKING, STREAM_NON_BLOCKING,
                                             STREAM_DEFAULT};
    const struct export *export = context;
    const uint32_t flag = id_of(values[2]);
    if (flag < COUNT_OF(kinds))
        ARRAY_PUSH(export->draft->streams,
                   (struct stream_fact){id_of(values[0]), id_of(values[1]), kinds[flag]});
}

static enum scan_verdict convert_sync(const void *context, size_t worker, sqlite3_value **values,
                                      void *item) {
    (void)worker;
    const struct stream_reading *reading = context;
    const uint32_t pid = export_pid(values[PROCESS]);
    /* Some versions write device 0 in every row, so the context is the better witness. */
    const uint32_t device = reading->devices.count
                                ? map_find(&reading->devices, map_pair(pid, id_of(values[CONTEXT])))
                                : id_of(values[DEVICE]);
    *(struct sync_record *)item =
        (struct sync_record){.pid = pid,
                             .correlation = id_of(values[CORRELATION]),
                             .device = export_cuda_device(reading->export, pid, device),
                             .stream = id_of(values[STREAM]),
                             .event = id_of(values[EVENT])};
    return SCAN_KEEP;
}

static bool read_syncs(const struct stream_reading *reading, const char *table) {
    struct sync_records *syncs = &reading->export->draft->syncs;
    struct scan_items rows = {.table = table,
                              .columns = SYNC_COLUMNS,
                              .size = sizeof(struct sync_record),
                              .convert = convert_sync,
                              .context = reading};
    const bool ok = scan_collect(&reading->export->db, &rows);
    for (size_t i = 0; i < rows.count; i++) ARRAY_PUSH(*syncs, ((const struct sync_record *)rows.items)[i]);
    free(rows.items);
    return ok;
}

bool read_streams(struct export *export) {
    struct stream_reading reading = {.export = export};
    const struct database *db = &export->db;
    const bool ok =
        database_rows(db, "TARGET_INFO_CUDA_CONTEXT_INFO", "processId,nullStreamId,contextId,deviceId", NULL,
                      take_context, &reading) &&
        database_rows(db, "TARGET_INFO_CUDA_NULL_STREAM", "processId,streamId,contextId,deviceId", NULL,
                      take_context, &reading) &&
        database_rows(db, "TARGET_INFO_CUDA_STREAM", "processId,streamId,flag", NULL, take_stream, export) &&
        read_syncs(&reading, "CUPTI_ACTIVITY_KIND_CUDA_EVENT") &&
        read_syncs(&reading, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION");
    map_free(&reading.devices);
    return ok;
}
