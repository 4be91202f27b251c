/* GPU work: kernels, graph launches, copies, memsets and graphics; and the CUDA calls that launched it. */
#include <stdio.h>
#include <string.h>

#include "core/read/nsys/export.h"
#include "core/read/nsys/scan.h"

#define WORK_COLUMNS "!start,!end,deviceId,streamId,correlationId,globalPid,"
enum {
    START,
    END,
    DEVICE,
    STREAM,
    CORRELATION,
    PROCESS,
    WHAT,
    DETAIL,
    SOURCE_MEMORY,
    TARGET_MEMORY,
    MIGRATION_CAUSE
};
/* A batch of graphics commands has no stream, and its correlation ids are not CUDA's. */
#define GRAPHICS_COLUMNS "!start,!end,gpu,none,none,globalTid,none,textId"
/* The exporter's numbers. */
enum { PAGEABLE_MEMORY = 0, USER_PREFETCH = 1 };
enum {
    HOST_TO_DEVICE = 1,
    DEVICE_TO_HOST = 2,
    DEVICE_TO_DEVICE = 8,
    PEER_TO_PEER = 10,
    FIRST_MIGRATION = 11,
    LAST_MIGRATION = 13
};
/* A kernel has these before the rest. */
#define SHAPE_COLUMNS                                                                                        \
    "dynamicSharedMemory,staticSharedMemory,registersPerThread,blockZ,blockY,blockX,gridZ,gridY,gridX,"
enum { SHAPE_REGISTERS = 6, SHAPE_STATIC_BYTES, SHAPE_DYNAMIC_BYTES, SHAPE_VALUES };

/* The bytes that decide a piece of work's operation. It has no padding, so it can be a pool's key. */
struct operation_key {
    int64_t what, detail; /* a kernel's two names; a graph's id; a copy's direction and traits */
    uint32_t shape[SHAPE_VALUES + SHAPE_VALUES % 2];
};

/* What each scanning thread has seen. Operations get their real ids afterwards, in row order. */
struct work_worker {
    _Alignas(64) struct pool keys;
    ARRAY(uint32_t) operations;
};

struct work_row {
    struct work_record work;
    uint64_t stream;
    int64_t bytes;
    uint32_t worker, key;
};

struct work_table {
    enum work_kind kind;
    const char *name, *columns;
    const char *label; /* what its work is called, where the rows do not say */
};

static const struct work_table WORK_TABLES[] = {
    {WORK_KERNEL, "CUPTI_ACTIVITY_KIND_KERNEL", SHAPE_COLUMNS WORK_COLUMNS "shortName,demangledName", NULL},
    {WORK_GRAPH, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", WORK_COLUMNS "graphId,none", NULL},
    {WORK_COPY, "CUPTI_ACTIVITY_KIND_MEMCPY", WORK_COLUMNS "copyKind,bytes,srcKind,dstKind,migrationCause",
     NULL},
    {WORK_MEMSET, "CUPTI_ACTIVITY_KIND_MEMSET", WORK_COLUMNS "none,bytes", "memset"},
    {WORK_GRAPHICS, "OPENGL_WORKLOAD", GRAPHICS_COLUMNS, "OpenGL work"},
    {WORK_GRAPHICS, "VULKAN_WORKLOAD", GRAPHICS_COLUMNS, "Vulkan work"},
    {WORK_GRAPHICS, "DX12_WORKLOAD", GRAPHICS_COLUMNS, "Direct3D work"},
};

struct work_reading {
    const struct export *export;
    const struct work_table *table;
    struct work_worker *workers;
};

static bool read_span(const struct export_clock *clock, sqlite3_value **values, struct span *span) {
    return export_time(clock, values[START], &span->start_ns) &&
           export_time(clock, values[END], &span->end_ns) && span->end_ns >= span->start_ns;
}

static unsigned copy_traits(sqlite3_value **values) {
    const int64_t direction = value_or(values[WHAT], -1);
    if (direction >= FIRST_MIGRATION && direction <= LAST_MIGRATION)
        return COPY_MIGRATION | (direction == FIRST_MIGRATION + 1 ? COPY_DOWNLOAD : 0) |
               (value_or(values[MIGRATION_CAUSE], -1) == USER_PREFETCH ? COPY_PREFETCH : 0);
    const bool is_pageable = value_or(values[SOURCE_MEMORY], -1) == PAGEABLE_MEMORY ||
                             value_or(values[TARGET_MEMORY], -1) == PAGEABLE_MEMORY;
    return (is_pageable ? COPY_PAGEABLE : 0) | (direction == HOST_TO_DEVICE ? COPY_UPLOAD : 0) |
           (direction == DEVICE_TO_HOST ? COPY_DOWNLOAD : 0) |
           (direction == DEVICE_TO_DEVICE ? COPY_WITHIN_DEVICE : 0) |
           (direction == PEER_TO_PEER ? COPY_BETWEEN_DEVICES : 0);
}

static uint64_t stream_of(const struct work_reading *reading, uint32_t pid, sqlite3_value **values) {
    const uint32_t device = (uint32_t)sqlite3_value_int(values[DEVICE]);
    return reading->table->kind == WORK_GRAPHICS
               ? stream_key(pid, export_hardware_device(reading->export, device), GRAPHICS_STREAM)
               : stream_key(pid, export_cuda_device(reading->export, pid, device),
                            (uint32_t)sqlite3_value_int(values[STREAM]));
}

static enum scan_verdict convert_work(const void *context, size_t worker, sqlite3_value **values,
                                      void *item) {
    const struct work_reading *reading = context;
    const enum work_kind kind = reading->table->kind;
    const bool is_kernel = kind == WORK_KERNEL;
    struct span span = {0, 0};
    if (is_kernel) values += SHAPE_VALUES;
    /* A debug label covers the same time as the work that it names. */
    if (kind == WORK_GRAPHICS && sqlite3_value_type(values[DETAIL]) != SQLITE_NULL) return SCAN_SKIP;
    if (!read_span(&reading->export->clock, values, &span)) return SCAN_DAMAGED;
    const bool has_pid = sqlite3_value_type(values[PROCESS]) != SQLITE_NULL;
    const uint32_t pid = export_pid(values[PROCESS]);
    struct operation_key key = {.what = value_or(values[WHAT], -1),
                                .detail = is_kernel           ? value_or(values[DETAIL], -1)
                                          : kind == WORK_COPY ? copy_traits(values)
                                                              : 0};
    for (int i = 0; is_kernel && i < SHAPE_VALUES; i++)
        key.shape[i] = (uint32_t)sqlite3_value_int(values[-1 - i]);
    const int64_t bytes = is_kernel ? 0 : value_or(values[DETAIL], 0);
    *(struct work_row *)item = (struct work_row){
        .work = {span.start_ns, span_length(span), has_pid ? pid : NO_ID,
                 (uint32_t)sqlite3_value_int(values[CORRELATION])},
        .stream = stream_of(reading, pid, values),
        .bytes = MAX(bytes, 0),
        .worker = (uint32_t)worker,
        .key = pool_add(&reading->workers[worker].keys, &key, sizeof key),
    };
    return SCAN_KEEP;
}

static const char *copy_name(int64_t kind) {
    static const char *const names[] = {"copy",
                                        "copy host to device",
                                        "copy device to host",
                                        "copy host to array",
                                        "copy array to host",
                                        "copy array to array",
                                        "copy array to device",
                                        "copy device to array",
                                        "copy device to device",
                                        "copy host to host",
                                        "copy peer to peer",
                                        "migrate host to device",
                                        "migrate device to host",
                                        "migrate device to device"};
    return names[(uint64_t)kind < COUNT_OF(names) ? kind : 0];
}

static uint32_t add_operation(struct export *export, const struct work_table *table,
                              const struct operation_key *key) {
    const enum work_kind kind = table->kind;
    struct gpu *gpu = &export->trace->gpu;
    char graph[48];
    snprintf(graph, sizeof graph, key->what < 0 ? "graph" : "graph %lld", (long long)key->what);
    const char *full_name = kind == WORK_KERNEL ? string_table_find(&export->strings, key->detail) : NULL;
    const char *name = kind == WORK_KERNEL  ? string_table_find(&export->strings, key->what)
                       : kind == WORK_GRAPH ? graph
                       : kind == WORK_COPY  ? copy_name(key->what)
                                            : table->label;
    if (!name) name = full_name;
    export->trace->capture.losses.unknown_names += !name;
    struct gpu_operation operation = {
        .kind = kind, .name = pool_add_text(&export->trace->symbols, name ? name : "(unnamed kernel)")};
    operation.full_name = full_name ? pool_add_text(&export->trace->symbols, full_name) : operation.name;
    operation.traits = kind == WORK_COPY ? (unsigned)key->detail : 0;
    memcpy(operation.grid, key->shape, sizeof operation.grid);
    memcpy(operation.block, key->shape + 3, sizeof operation.block);
    operation.registers = key->shape[SHAPE_REGISTERS];
    operation.shared_bytes = key->shape[SHAPE_STATIC_BYTES] + key->shape[SHAPE_DYNAMIC_BYTES];
    return (uint32_t)ARRAY_PUSH(gpu->operations, operation);
}

static uint32_t operation_of(struct export *export, const struct work_reading *reading, struct pool *keys,
                             uint32_t first_id, const struct work_row *row) {
    struct work_worker *worker = &reading->workers[row->worker];
    ARRAY_EXTEND(worker->operations, (size_t)row->key + 1);
    uint32_t *id_plus_one = &worker->operations.items[row->key];
    if (!*id_plus_one) {
        struct operation_key key;
        memcpy(&key, pool_text(&worker->keys, row->key), sizeof key);
        *id_plus_one = first_id + pool_add(keys, &key, sizeof key) + 1;
        if (*id_plus_one > export->trace->gpu.operations.count) add_operation(export, reading->table, &key);
    }
    return *id_plus_one - 1;
}

struct new_work {
    struct export *export;
    struct work_row *rows; /* their keys are operations by now */
    size_t first_row;
};

static void add_slice(void *context, size_t from, size_t to) {
    const struct new_work *added = context;
    const struct gpu *gpu = &added->export->trace->gpu;
    uint32_t *operations = gpu->work.operation + added->first_row;
    int64_t *bytes = gpu->work.bytes + added->first_row;
    struct work_record *work = added->export->draft->work.items + added->first_row;
    struct batch batch = {0};
    MEMORY_PREPARE(operations, from, to);
    MEMORY_PREPARE(bytes, from, to);
    MEMORY_PREPARE(work, from, to);
    for (size_t i = from; i < to; i++) {
        const struct work_row *row = &added->rows[i];
        operations[i] = row->key;
        bytes[i] = row->bytes;
        work[i] = row->work;
        batch_add(&batch, row->stream, LANE_GPU,
                  (struct record){work[i].start_ns, work[i].start_ns + work[i].length_ns,
                                  gpu->operations.items[row->key].name, (uint32_t)(added->first_row + i)});
    }
    memory_discard(added->rows + from, (to - from) * sizeof *added->rows);
    builder_take(&added->export->draft->builder, &batch, added->first_row + from);
    batch_free(&batch);
}

static bool add_work(struct export *export, const struct work_reading *reading, struct work_row *rows,
                     size_t count) {
    struct gpu *gpu = &export->trace->gpu;
    const uint32_t first_id = (uint32_t)gpu->operations.count;
    struct pool keys = {0};
    for (size_t i = 0; i < count; i++) rows[i].key = operation_of(export, reading, &keys, first_id, &rows[i]);
    pool_free(&keys);
    const size_t first = gpu->work.count;
    gpu->work.operation = memory_resize(gpu->work.operation, first + count, sizeof *gpu->work.operation);
    gpu->work.bytes = memory_resize(gpu->work.bytes, first + count, sizeof *gpu->work.bytes);
    ARRAY_RESERVE(export->draft->work, first + count);
    gpu->work.count = export->draft->work.count = first + count;
    return task_run_slices(export->db.task, count, add_slice, &(struct new_work){export, rows, first});
}

static bool read_work(struct export *export, const struct work_table *table) {
    struct work_worker workers[TASK_MAX_THREADS] = {0};
    const struct work_reading reading = {export, table, workers};
    struct scan_items rows = {.table = table->name,
                              .columns = table->columns,
                              .size = sizeof(struct work_row),
                              .convert = convert_work,
                              .context = &reading};
    const bool ok = scan_collect(&export->db, &rows) && add_work(export, &reading, rows.items, rows.count);
    export->trace->capture.losses.damaged_rows += rows.damaged;
    for (size_t i = 0; i < TASK_MAX_THREADS; i++) {
        pool_free(&workers[i].keys);
        free(workers[i].operations.items);
    }
    free(rows.items);
    return ok;
}

static enum scan_verdict convert_call(const void *clock, size_t worker, sqlite3_value **values, void *item) {
    (void)worker;
    struct span span = {0, 0};
    if (!read_span(clock, values + 1, &span)) return SCAN_DAMAGED;
    const uint64_t name_id = (uint64_t)value_or(values[0], -1);
    *(struct call_record *)item =
        (struct call_record){span.start_ns, span.end_ns, export_thread(values[3]),
                             (uint32_t)sqlite3_value_int(values[4]), (uint32_t)MIN(name_id, (uint64_t)NO_ID)};
    return SCAN_KEEP;
}

/* "cudaMalloc_v3020" is cudaMalloc: the suffix is the version that introduced it. */
static uint32_t call_name(struct export *export, uint32_t string_id) {
    const char *name = string_table_find(&export->strings, string_id);
    if (!name) name = "(unnamed call)";
    const char *version = strrchr(name, '_');
    const bool versioned = version && version[1] == 'v' && strspn(version + 2, "0123456789") >= 4;
    return pool_add(&export->trace->symbols, name, versioned ? (size_t)(version - name) : strlen(name));
}

static bool read_calls(struct export *export) {
    struct scan_items rows = {.table = "CUPTI_ACTIVITY_KIND_RUNTIME",
                              .columns = "nameId,!start,!end,globalTid,correlationId",
                              .size = sizeof(struct call_record),
                              .convert = convert_call,
                              .context = &export->clock};
    const bool ok = scan_collect(&export->db, &rows);
    struct call_record *calls = export->draft->calls.items = rows.items;
    export->draft->calls.count = export->draft->calls.capacity = rows.count;
    export->trace->capture.losses.damaged_rows += rows.damaged;
    struct map names = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t known = map_find(&names, calls[i].name);
        calls[i].name =
            known != NO_ID ? known : map_find_or_add(&names, calls[i].name, call_name(export, calls[i].name));
    }
    map_free(&names);
    return ok;
}

bool read_cuda(struct export *export) {
    for (size_t i = 0; i < COUNT_OF(WORK_TABLES); i++)
        if (!read_work(export, &WORK_TABLES[i])) return false;
    return read_calls(export);
}
