#include "core/read/chrome/gpu_events.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/knowledge/knowledge.h"
#include "core/model/kernel_names.h"
#include "core/read/secrets.h"

static const char *copy_name(const char *name) {
    static const char *const names[][2] = {{"HtoD", "copy host to device"},
                                           {"DtoH", "copy device to host"},
                                           {"DtoD", "copy device to device"},
                                           {"HtoH", "copy host to host"},
                                           {"PtoP", "copy peer to peer"},
                                           {"HtoA", "copy host to array"},
                                           {"AtoH", "copy array to host"},
                                           {"AtoA", "copy array to array"},
                                           {"AtoD", "copy array to device"},
                                           {"DtoA", "copy device to array"},
                                           {"HostToDevice", "copy host to device"},
                                           {"DeviceToHost", "copy device to host"},
                                           {"DeviceToDevice", "copy device to device"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(name, names[i][0])) return names[i][1];
    return "copy";
}

/* "Memcpy HtoD (Pageable -> Device)" */
static unsigned copy_traits(const char *name) {
    return (strstr(name, "Pageable") ? COPY_PAGEABLE : 0) |
           (strstr(name, "HtoD") || strstr(name, "HostToDevice") ? COPY_UPLOAD : 0) |
           (strstr(name, "DtoD") || strstr(name, "DeviceToDevice") ? COPY_WITHIN_DEVICE : 0) |
           (strstr(name, "DtoH") || strstr(name, "DeviceToHost") ? COPY_DOWNLOAD : 0) |
           (strstr(name, "PtoP") ? COPY_BETWEEN_DEVICES : 0);
}

/* PyTorch gives a list, and ONNX Runtime three fields from `x` on. */
static void parse_shape(const struct fields *event, enum field whole, enum field x, uint32_t shape[3]) {
    const char *list = fields_text(event, whole);
    for (unsigned i = 0; i < 3 && fields_integer(event, x, 0) > 0; i++)
        shape[i] = (uint32_t)fields_integer(event, (enum field)(x + i), 1);
    for (size_t i = 0; i < 3 && (*list == '[' || *list == ','); i++) {
        char *end = NULL;
        shape[i] = (uint32_t)strtoul(list + 1, &end, 10);
        list = end;
    }
}

static struct gpu_operation make_operation(struct trace *trace, const struct fields *event,
                                           enum work_kind kind) {
    const char *full_name = fields_text(event, FIELD_NAME);
    if (!*full_name) full_name = "(unnamed kernel)";
    const char *name = kind == WORK_COPY ? copy_name(full_name) : "memset";
    size_t length = strlen(name);
    if (kind == WORK_KERNEL) name = kernel_short_name(full_name, &length);
    struct gpu_operation operation = {.kind = kind, .name = pool_add(&trace->symbols, name, length)};
    operation.full_name = pool_add_text(&trace->symbols, full_name);
    operation.traits = kind == WORK_COPY ? copy_traits(full_name) : 0;
    parse_shape(event, FIELD_GRID, FIELD_GRID_X, operation.grid);
    parse_shape(event, FIELD_BLOCK, FIELD_BLOCK_X, operation.block);
    operation.registers = fields_count(event, FIELD_REGISTERS);
    operation.shared_bytes = fields_count(event, FIELD_SHARED_BYTES);
    operation.collective = fields_collective(event);
    return operation;
}

static uint32_t operation_of(struct gpu_events *gpu, const struct fields *event, enum work_kind kind) {
    static const enum field parts[] = {FIELD_NAME,    FIELD_GRID,      FIELD_BLOCK,       FIELD_GRID_X,
                                       FIELD_GRID_Y,  FIELD_GRID_Z,    FIELD_BLOCK_X,     FIELD_BLOCK_Y,
                                       FIELD_BLOCK_Z, FIELD_REGISTERS, FIELD_SHARED_BYTES};
    const struct collective_size size = fields_collective(event);
    struct trace *trace = gpu->draft->trace;
    gpu->key.length = 0;
    const int64_t head[] = {kind, size.bytes, size.ranks};
    buffer_add_bytes(&gpu->key, (const char *)head, sizeof head);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *text = fields_text(event, parts[i]);
        buffer_add_bytes(&gpu->key, text, strlen(text) + 1);
    }
    const uint32_t id = pool_add(&gpu->operation_keys, gpu->key.text, gpu->key.length);
    if (id == trace->gpu.operations.count)
        ARRAY_PUSH(trace->gpu.operations, make_operation(trace, event, kind));
    return id;
}

static int64_t bytes_of(const struct fields *event) {
    return fields_have(event, FIELD_ELEMENT_TYPE) ? fields_message_bytes(event, FIELD_ELEMENTS_IN)
                                                  : MAX(fields_integer(event, FIELD_BYTES, 0), 0);
}

void gpu_events_add_operator(struct gpu_events *gpu, const struct fields *event, uint64_t thread,
                             int64_t start_ns) {
    const uint32_t id = fields_have(event, FIELD_ONNX_OP)
                            ? (uint32_t)gpu->origins.operators.count + 1
                            : (uint32_t)fields_integer(event, FIELD_EXTERNAL_ID, 0);
    if (id) ARRAY_PUSH(gpu->origins.operators, (struct origin){start_ns, thread, id});
}

void gpu_events_add_work(struct gpu_events *gpu, const struct fields *event, enum work_kind kind,
                         uint32_t source, struct span span) {
    const char *pid = fields_text(event, FIELD_PID);
    int64_t row = 0;
    decimal_parse(pid + source_label_length(pid), 0, &row);
    const int64_t device = fields_integer(event, FIELD_DEVICE, MAX(row, 0)),
                  stream = fields_integer(event, FIELD_STREAM, fields_integer(event, FIELD_TID, 0));
    /* ONNX Runtime writes a node's work right after the node, and files its copies as kernels. */
    const bool of_node = fields_have(event, FIELD_ONNX_OP);
    if (of_node && text_starts_with(fields_text(event, FIELD_NAME), "Memcpy")) kind = WORK_COPY;
    ARRAY_PUSH(gpu->origins.of_work, of_node ? (uint32_t)gpu->origins.operators.count
                                             : (uint32_t)fields_integer(event, FIELD_EXTERNAL_ID, 0));
    ARRAY_PUSH(gpu->operations, operation_of(gpu, event, kind));
    ARRAY_PUSH(gpu->bytes, bytes_of(event));
    ARRAY_PUSH(gpu->streams, stream_key(source, (uint32_t)device, (uint32_t)stream));
    ARRAY_PUSH(gpu->draft->work, (struct work_record){span.start_ns, span_length(span), NO_ID,
                                                      (uint32_t)fields_integer(event, FIELD_CORRELATION, 0)});
}

void gpu_events_add_call(const struct gpu_events *gpu, const struct fields *event, uint64_t thread,
                         struct span span) {
    const char *name = fields_text(event, FIELD_NAME);
    uint32_t correlation = (uint32_t)fields_integer(event, FIELD_CORRELATION, 0);
    if (!correlation && !known_name_find(SYNC_CALLS, name))
        correlation = origin_correlation((uint32_t)fields_integer(event, FIELD_EXTERNAL_ID, 0));
    ARRAY_PUSH(gpu->draft->calls, (struct call_record){span.start_ns, span.end_ns, thread, correlation,
                                                       pool_add_text(&gpu->draft->trace->symbols,
                                                                     *name ? name : "(unnamed call)")});
}

/* Kineto writes -1 for what it does not know, and later versions the largest 32-bit number. */
static uint32_t id_of(const struct fields *event, enum field field) {
    return (uint32_t)MIN((uint64_t)fields_integer(event, field, -1), (uint64_t)NO_ID);
}

/* Event ids are reused, so the correlation id of the call that recorded an event stands for it. */
void gpu_events_add_sync(const struct gpu_events *gpu, const struct fields *event, uint32_t source) {
    const uint32_t record = id_of(event, FIELD_AWAITED_RECORD);
    if (record != NO_ID)
        ARRAY_PUSH(gpu->draft->syncs, (struct sync_record){.pid = source,
                                                           .correlation = record,
                                                           .device = NO_ID,
                                                           .stream = id_of(event, FIELD_AWAITED_STREAM),
                                                           .event = record});
    ARRAY_PUSH(gpu->draft->syncs, (struct sync_record){.pid = source,
                                                       .correlation = id_of(event, FIELD_CORRELATION),
                                                       .device = id_of(event, FIELD_DEVICE),
                                                       .stream = id_of(event, FIELD_STREAM),
                                                       .event = record});
}

/* PyTorch leaves out how many blocks an SM holds, which goes by the compute capability. AMD's devices have
 * such a number too, but other units. */
static struct device_limits limits_of(const struct fields *device) {
    enum { WARP_THREADS = 32 };
    static const struct {
        uint32_t major, minor, blocks;
    } sms[] = {{6, 0, 32}, {6, 1, 32}, {7, 0, 32}, {7, 5, 16},  {8, 0, 32},  {8, 6, 16},
               {8, 7, 16}, {8, 9, 24}, {9, 0, 32}, {10, 0, 32}, {10, 3, 32}, {12, 0, 24}};
    struct device_limits limits = {.sm_count = fields_count(device, FIELD_SM_COUNT)};
    const struct known_name *maker = known_name_find(MAKER_DEVICES, fields_text(device, FIELD_NAME));
    if (!maker || strcmp(maker->short_name, "NVIDIA") != 0) return limits;
    limits.warps = fields_count(device, FIELD_SM_THREADS) / WARP_THREADS;
    limits.registers = fields_count(device, FIELD_REGISTERS);
    limits.shared_bytes = fields_count(device, FIELD_SHARED_BYTES);
    limits.major = fields_count(device, FIELD_MAJOR);
    limits.minor = fields_count(device, FIELD_MINOR);
    for (size_t i = 0; i < COUNT_OF(sms); i++)
        if (sms[i].major == limits.major && sms[i].minor == limits.minor) limits.blocks = sms[i].blocks;
    return limits;
}

void gpu_events_add_device(const struct gpu_events *gpu, const struct fields *device) {
    struct trace *trace = gpu->draft->trace;
    const int64_t id = fields_integer(device, FIELD_ID, -1);
    if (id < 0 || id > KEY_DEVICE_MASK || !*fields_text(device, FIELD_NAME)) return;
    for (size_t i = 0; i < trace->devices.count; i++)
        if (trace->devices.items[i].id == id) return;
    char *name = secrets_mask_text(&(struct secrets){0}, fields_text(device, FIELD_NAME));
    ARRAY_PUSH(trace->devices, (struct device){.id = (uint32_t)id,
                                               .name = string_printf("%.200s", name),
                                               .memory_bytes = fields_integer(device, FIELD_BYTES, 0),
                                               .limits = limits_of(device)});
    free(name);
}

/* Ranks on several hosts, or that each see one GPU, use the same numbers for different devices. The first
 * rank keeps its number, and the others get the lowest that no work names. */
static void part_devices(struct gpu_events *gpu) {
    bool is_named[KEY_DEVICE_MASK + 1] = {0}, is_taken[KEY_DEVICE_MASK + 1] = {0};
    struct map numbers = {0};
    for (size_t i = 0; i < gpu->streams.count; i++) is_named[key_device(gpu->streams.items[i])] = true;
    uint32_t spare = 0;
    for (uint64_t *stream = gpu->streams.items; stream < ARRAY_END(gpu->streams); stream++) {
        const uint32_t source = key_pid(*stream), device = key_device(*stream);
        while (spare < KEY_DEVICE_MASK && (is_named[spare] || is_taken[spare])) spare++;
        const uint32_t number =
            map_find_or_add(&numbers, map_pair(source, device), is_taken[device] ? spare : device);
        is_taken[number] = true;
        *stream = stream_key(source, number, key_number(*stream));
    }
    for (struct sync_record *sync = gpu->draft->syncs.items; sync < ARRAY_END(gpu->draft->syncs); sync++)
        sync->device = map_find(&numbers, map_pair(sync->pid, sync->device));
    map_free(&numbers);
}

void gpu_events_finish(struct gpu_events *gpu, const struct sources *sources, int64_t zero_ns) {
    struct draft *draft = gpu->draft;
    struct trace *trace = draft->trace;
    struct batch batch = {0};
    part_devices(gpu);
    for (struct sync_record *sync = draft->syncs.items; sync < ARRAY_END(draft->syncs); sync++)
        sync->pid =
            sources->list.items[sync->pid].has_several_callers ? NO_ID : sources->list.items[sync->pid].pid;

    for (size_t i = 0; i < draft->work.count; i++) {
        struct work_record *work = &draft->work.items[i];
        const uint64_t stream = gpu->streams.items[i];
        const struct source *source = &sources->list.items[key_pid(stream)];
        const uint32_t pid = source->pid == NO_ID ? 0 : source->pid;
        work->pid = source->has_several_callers ? NO_ID : pid;
        batch_add(&batch, stream_key(pid, key_device(stream), key_number(stream)), LANE_GPU,
                  (struct record){work->start_ns, work->start_ns + work->length_ns,
                                  trace->gpu.operations.items[gpu->operations.items[i]].name, (uint32_t)i});
        if (batch.records.count == BATCH_RECORDS) builder_take(&draft->builder, &batch, i);
    }
    builder_take(&draft->builder, &batch, draft->work.count);
    batch_free(&batch);
    origins_tie(&gpu->origins, draft, zero_ns);
    trace->gpu.work = (struct gpu_work){
        .operation = gpu->operations.items, .bytes = gpu->bytes.items, .count = draft->work.count};
    gpu->operations.items = NULL;
    gpu->bytes.items = NULL;
    ARRAY_SORT(trace->devices, device, device->id);
}

void gpu_events_free(struct gpu_events *gpu) {
    pool_free(&gpu->operation_keys);
    free(gpu->key.text);
    free(gpu->operations.items);
    free(gpu->bytes.items);
    free(gpu->streams.items);
    origins_free(&gpu->origins);
}
