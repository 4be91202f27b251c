#include "core/read/chrome/gpu_events.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/model/kernel_names.h"

enum { LARGEST_ELEMENT_BYTES = 16 };

static const char *copy_name(const char *name) {
    static const char *const names[][2] = {
        {"HtoD", "copy host to device"}, {"DtoH", "copy device to host"}, {"DtoD", "copy device to device"},
        {"HtoH", "copy host to host"},   {"PtoP", "copy peer to peer"},   {"HtoA", "copy host to array"},
        {"AtoH", "copy array to host"},  {"AtoA", "copy array to array"}, {"AtoD", "copy array to device"},
        {"DtoA", "copy device to array"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(name, names[i][0])) return names[i][1];
    return "copy";
}

/* "Memcpy HtoD (Pageable -> Device)" */
static unsigned copy_traits(const char *name) {
    return (strstr(name, "Pageable") ? COPY_PAGEABLE : 0) | (strstr(name, "HtoD") ? COPY_UPLOAD : 0) |
           (strstr(name, "DtoD") ? COPY_WITHIN_DEVICE : 0);
}

static void parse_shape(const char *list, uint32_t shape[3]) {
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
    parse_shape(fields_text(event, FIELD_GRID), operation.grid);
    parse_shape(fields_text(event, FIELD_BLOCK), operation.block);
    return operation;
}

static uint32_t operation_of(struct gpu_events *gpu, const struct fields *event, enum work_kind kind) {
    static const enum field parts[] = {FIELD_NAME, FIELD_GRID, FIELD_BLOCK};
    struct trace *trace = gpu->draft->trace;
    gpu->key.length = 0;
    buffer_add_bytes(&gpu->key, (const char *)&kind, sizeof kind);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *text = fields_text(event, parts[i]);
        buffer_add_bytes(&gpu->key, text, strlen(text) + 1);
    }
    const uint32_t id = pool_add(&gpu->operation_keys, gpu->key.text, gpu->key.length);
    if (id == trace->gpu.operations.count)
        ARRAY_PUSH(trace->gpu.operations, make_operation(trace, event, kind));
    return id;
}

/* A collective's size is in elements, of one of PyTorch's scalar types. */
static int64_t bytes_of(const struct fields *event) {
    static const struct {
        const char *type;
        int64_t bytes;
    } sizes[] = {{"Float", 4}, {"BFloat16", 2}, {"Half", 2}, {"Double", 8}, {"Long", 8},
                 {"Int", 4},   {"Short", 2},    {"Byte", 1}, {"Char", 1},   {"Bool", 1}};
    int64_t bytes = fields_integer(event, FIELD_BYTES, 0);
    for (size_t i = 0; fields_have(event, FIELD_ELEMENT_TYPE) && i < COUNT_OF(sizes); i++) {
        const int64_t elements = fields_integer(event, FIELD_ELEMENTS_IN, 0);
        if (!strcmp(sizes[i].type, fields_text(event, FIELD_ELEMENT_TYPE)))
            bytes = CLAMP(elements, 0, INT64_MAX / LARGEST_ELEMENT_BYTES) * sizes[i].bytes;
    }
    return MAX(bytes, 0);
}

void gpu_events_add_work(struct gpu_events *gpu, const struct fields *event, enum work_kind kind,
                         struct span span) {
    const int64_t device = fields_integer(event, FIELD_DEVICE, fields_integer(event, FIELD_PID, 0)),
                  stream = fields_integer(event, FIELD_STREAM, fields_integer(event, FIELD_TID, 0));
    ARRAY_PUSH(gpu->operations, operation_of(gpu, event, kind));
    ARRAY_PUSH(gpu->bytes, bytes_of(event));
    ARRAY_PUSH(gpu->streams, stream_key(0, (uint32_t)device, (uint32_t)stream));
    ARRAY_PUSH(gpu->draft->work, (struct work_record){span.start_ns, span_length(span), NO_ID,
                                                      (uint32_t)fields_integer(event, FIELD_CORRELATION, 0)});
}

void gpu_events_add_call(const struct gpu_events *gpu, const struct fields *event, uint64_t thread,
                         struct span span) {
    const char *name = fields_text(event, FIELD_NAME);
    ARRAY_PUSH(gpu->draft->calls,
               (struct call_record){
                   span.start_ns, span.end_ns, thread, (uint32_t)fields_integer(event, FIELD_CORRELATION, 0),
                   pool_add_text(&gpu->draft->trace->symbols, *name ? name : "(unnamed call)")});
}

static int compare_devices(const void *a, const void *b, void *unused) {
    (void)unused;
    return ORDER(((const struct device *)a)->id, ((const struct device *)b)->id);
}

void gpu_events_add_device(const struct gpu_events *gpu, const struct fields *device) {
    struct trace *trace = gpu->draft->trace;
    const int64_t id = fields_integer(device, FIELD_ID, -1);
    if (id < 0 || id > KEY_DEVICE_MASK || !*fields_text(device, FIELD_NAME)) return;
    for (size_t i = 0; i < trace->devices.count; i++)
        if (trace->devices.items[i].id == id) return;
    ARRAY_PUSH(trace->devices,
               (struct device){.host = trace->host,
                               .id = (uint32_t)id,
                               .name = string_printf("%.200s", fields_text(device, FIELD_NAME)),
                               .memory_bytes = fields_integer(device, FIELD_BYTES, 0)});
}

void gpu_events_finish(struct gpu_events *gpu, uint32_t pid) {
    struct draft *draft = gpu->draft;
    struct trace *trace = draft->trace;
    struct batch batch = {0};
    for (size_t i = 0; i < draft->work.count; i++) {
        const struct work_record *work = &draft->work.items[i];
        const uint64_t stream = gpu->streams.items[i];
        batch_add(&batch, stream_key(pid, key_device(stream), key_number(stream)), LANE_GPU,
                  (struct record){work->start_ns, work->start_ns + work->length_ns,
                                  trace->gpu.operations.items[gpu->operations.items[i]].name, (uint32_t)i});
        if (batch.records.count == BATCH_RECORDS) builder_take(&draft->builder, &batch, i);
    }
    builder_take(&draft->builder, &batch, draft->work.count);
    batch_free(&batch);
    trace->gpu.work = (struct gpu_work){
        .operation = gpu->operations.items, .bytes = gpu->bytes.items, .count = draft->work.count};
    gpu->operations.items = NULL;
    gpu->bytes.items = NULL;
    sort_with(trace->devices.items, trace->devices.count, sizeof(struct device), compare_devices, NULL);
}

void gpu_events_free(struct gpu_events *gpu) {
    pool_free(&gpu->operation_keys);
    free(gpu->key.text);
    free(gpu->operations.items);
    free(gpu->bytes.items);
    free(gpu->streams.items);
}
