/* The CUPTI tables: kernels, graph launches, copies and memsets, and the calls that launched them. */
#include <stdio.h>
#include <string.h>

#include "core/read/nsys/export.h"
#include "core/read/nsys/scan.h"

#define WORK_COLUMNS "!start,!end,deviceId,streamId,correlationId,globalPid,"
enum { START, END, DEVICE, STREAM, CORRELATION, PROCESS, WHAT, DETAIL };
/* A kernel has these before the rest. */
#define SHAPE_COLUMNS "blockZ,blockY,blockX,gridZ,gridY,gridX,"
enum { SHAPE_VALUES = 6 };

/* The bytes that decide a piece of work's operation. It has no padding, so it can be a pool's key. */
struct operation_key {
    int64_t what, detail; /* a kernel's two names; else the graph's id or the copy's direction, and nothing */
    uint32_t shape[SHAPE_VALUES];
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

struct work_reading {
    const struct export_clock *clock;
    enum work_kind kind;
    struct work_worker *workers;
};

static bool read_span(const struct export_clock *clock, sqlite3_value **values, struct span *span) {
    return export_time(clock, values[START], &span->start_ns) &&
           export_time(clock, values[END], &span->end_ns) && span->end_ns >= span->start_ns;
}

static enum scan_verdict convert_work(const void *context, size_t worker, sqlite3_value **values,
                                      void *item) {
    const struct work_reading *reading = context;
    const bool is_kernel = reading->kind == WORK_KERNEL;
    struct span span = {0, 0};
    if (is_kernel) values += SHAPE_VALUES;
    if (!read_span(reading->clock, values, &span)) return SCAN_DAMAGED;
    const bool has_pid = sqlite3_value_type(values[PROCESS]) != SQLITE_NULL;
    const uint32_t pid = export_pid(values[PROCESS]);
    struct operation_key key = {.what = value_or(values[WHAT], -1),
                                .detail = is_kernel ? value_or(values[DETAIL], -1) : 0};
    for (int i = 0; is_kernel && i < SHAPE_VALUES; i++)
        key.shape[i] = (uint32_t)sqlite3_value_int(values[-1 - i]);
    const int64_t bytes = is_kernel ? 0 : value_or(values[DETAIL], 0);
    *(struct work_row *)item = (struct work_row){
        .work = {span.start_ns, span_length(span), has_pid ? pid : NO_ID,
                 (uint32_t)sqlite3_value_int(values[CORRELATION])},
        .stream = stream_key(pid, (uint32_t)sqlite3_value_int(values[DEVICE]),
                             (uint32_t)sqlite3_value_int(values[STREAM])),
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

static uint32_t add_operation(struct export *export, enum work_kind kind, const struct operation_key *key) {
    struct gpu *gpu = &export->trace->gpu;
    char graph[48];
    snprintf(graph, sizeof graph, key->what < 0 ? "graph" : "graph %lld", (long long)key->what);
    const char *full_name = kind == WORK_KERNEL ? string_table_find(&export->strings, key->detail) : NULL;
    const char *name = kind == WORK_KERNEL  ? string_table_find(&export->strings, key->what)
                       : kind == WORK_GRAPH ? graph
                       : kind == WORK_COPY  ? copy_name(key->what)
                                            : "memset";
    if (!name) name = full_name;
    export->trace->capture.losses.unknown_names += !name;
    struct gpu_operation operation = {
        .kind = kind, .name = pool_add_text(&export->trace->symbols, name ? name : "(unnamed kernel)")};
    operation.full_name = full_name ? pool_add_text(&export->trace->symbols, full_name) : operation.name;
    memcpy(operation.grid, key->shape, sizeof operation.grid);
    memcpy(operation.block, key->shape + 3, sizeof operation.block);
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
        if (*id_plus_one > export->trace->gpu.operations.count) add_operation(export, reading->kind, &key);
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
    return job_run_slices(export->db.job, count, add_slice, &(struct new_work){export, rows, first});
}

static bool read_work(struct export *export, enum work_kind kind, const char *table, const char *columns) {
    struct work_worker workers[JOB_MAX_THREADS] = {0};
    const struct work_reading reading = {&export->clock, kind, workers};
    struct scan_items rows = {.table = table,
                              .columns = columns,
                              .size = sizeof(struct work_row),
                              .convert = convert_work,
                              .context = &reading};
    const bool ok = scan_collect(&export->db, &rows) && add_work(export, &reading, rows.items, rows.count);
    export->trace->capture.losses.damaged_rows += rows.damaged;
    for (size_t i = 0; i < JOB_MAX_THREADS; i++) {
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
    return read_work(export, WORK_KERNEL, "CUPTI_ACTIVITY_KIND_KERNEL",
                     SHAPE_COLUMNS WORK_COLUMNS "shortName,demangledName") &&
           read_work(export, WORK_GRAPH, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", WORK_COLUMNS "graphId,none") &&
           read_work(export, WORK_COPY, "CUPTI_ACTIVITY_KIND_MEMCPY", WORK_COLUMNS "copyKind,bytes") &&
           read_work(export, WORK_MEMSET, "CUPTI_ACTIVITY_KIND_MEMSET", WORK_COLUMNS "none,bytes") &&
           read_calls(export);
}
