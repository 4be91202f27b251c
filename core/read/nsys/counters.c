/* GPU metrics, the device memory in use, and page faults. */
#include <string.h>

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/read/nsys/export.h"

/* Memory and faults are shown after the key metrics. */
enum { MEMORY_RANK = 100, FAULTS_RANK };
/* The exporter's numbers. */
enum { HARDWARE_ID_MASK = 0xff, PINNED_MEMORY = 1, FREES = 1 };
static const double HZ_PER_MHZ = 1e6, CLOCK_WRAP_HZ = 4294967296.0;

struct reading_row {
    int64_t time_ns;
    float value;
};

struct counter_reading {
    struct export *export;
    struct map places; /* of the counters, by what their table knows them by */
};

static struct counter *counter_at(const struct counter_reading *reading, uint32_t place) {
    return &reading->export->trace->gpu.counters.items[place];
}

/* Takes ownership of the name. */
static uint32_t add_counter(struct counter_reading *reading, uint64_t key, struct counter counter) {
    struct gpu *gpu = &reading->export->trace->gpu;
    return map_find_or_add(&reading->places, key, (uint32_t)ARRAY_PUSH(gpu->counters, counter));
}

static void append(struct counter *counter, int64_t time_ns, float value) {
    ARRAY_PUSH(counter->time_ns, time_ns);
    ARRAY_PUSH(counter->values, value);
}

static void put_in_order(struct counter *counter) {
    const size_t count = counter->time_ns.count;
    size_t rising = 1;
    while (rising < count && counter->time_ns.items[rising - 1] <= counter->time_ns.items[rising]) rising++;
    if (rising >= count) return;
    struct reading_row *rows = memory_alloc(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] =
            (struct reading_row){.time_ns = counter->time_ns.items[i], .value = counter->values.items[i]};
    sort_by_leading_time(rows, count, sizeof *rows);
    counter->time_ns.count = counter->values.count = 0;
    for (size_t i = 0; i < count; i++) append(counter, rows[i].time_ns, rows[i].value);
    free(rows);
}

static uint64_t metric_key(sqlite3_value *type, sqlite3_value *metric) {
    return map_pair((uint32_t)value_or(type, 0), (uint32_t)value_or(metric, 0));
}

/* Newer files put the unit in the name, as in "SMs Active [Throughput %]". */
static void take_metric(void *context, sqlite3_value **values) {
    struct counter_reading *reading = context;
    char *name = memory_string(value_text(values[2])), *bracket = strstr(name, " [");
    const bool is_clock = text_contains(name, "Clock Frequency"),
               is_share = !is_clock && (!bracket || strchr(bracket, '%'));
    if (bracket && (is_clock || is_share)) *bracket = '\0';
    const struct known_name *key = is_share ? known_name_find(KEY_METRICS, name) : NULL;
    const uint32_t hardware_id = (uint32_t)value_or(values[0], 0) & HARDWARE_ID_MASK;
    add_counter(reading, metric_key(values[0], values[1]),
                (struct counter){.name = name,
                                 .unit = is_clock   ? "MHz"
                                         : is_share ? "%"
                                                    : "",
                                 .device = export_hardware_device(reading->export, hardware_id),
                                 .rank = key ? (int)(key - known_names(KEY_METRICS)) : -1});
}

static void take_sample(void *context, sqlite3_value **values) {
    const struct counter_reading *reading = context;
    const uint32_t place = map_find(&reading->places, metric_key(values[1], values[2]));
    int64_t time_ns = 0, whole = 0;
    if (place == NO_ID) return;
    if (!export_time(&reading->export->clock, values[0], &time_ns) || !value_integer(values[3], &whole)) {
        reading->export->trace->capture.losses.damaged_rows++;
        return;
    }
    struct counter *counter = counter_at(reading, place);
    double value = (double)whole;
    /* A clock is in Hz whatever its name says, and is kept in 32 bits with a sign. */
    if (!strcmp(counter->unit, "MHz")) value = (value < 0 ? value + CLOCK_WRAP_HZ : value) / HZ_PER_MHZ;
    append(counter, time_ns, (float)value);
}

/* Rows of memory and of faults begin alike. */
#define EVENT_COLUMNS "start,globalPid,deviceId,"
enum { TIME, PROCESS, DEVICE, AMOUNT, MEMORY_KIND, OPERATION, ADDRESS };

/* `model` describes a new counter. Returns the counter, or NULL for a row without a time. */
static const struct counter *add_event(struct counter_reading *reading, sqlite3_value **values,
                                       struct counter model, int64_t amount) {
    int64_t time_ns = 0;
    if (!export_time(&reading->export->clock, values[TIME], &time_ns)) return NULL;
    const int64_t cuda_id = value_or(values[DEVICE], -1);
    model.device = cuda_id < 0
                       ? NO_ID
                       : export_cuda_device(reading->export, export_pid(values[PROCESS]), (uint32_t)cuda_id);
    uint32_t place = map_find(&reading->places, model.device);
    if (place == NO_ID) {
        model.name = memory_string(model.kind == COUNTER_LEVEL ? "Device memory"
                                   : model.device == NO_ID     ? "CPU page faults"
                                                               : "GPU page faults");
        place = add_counter(reading, model.device, model);
    }
    append(counter_at(reading, place), time_ns, (float)amount);
    return counter_at(reading, place);
}

static struct memory_pool *pool_of(struct memory_pools *pools, uint32_t device) {
    for (struct memory_pool *pool = pools->items; pool < ARRAY_END(*pools); pool++)
        if (pool->device == device) return pool;
    ARRAY_PUSH(*pools, (struct memory_pool){.device = device, .is_drivers = true});
    return &ARRAY_LAST(*pools);
}

static void take_allocation(void *context, sqlite3_value **values) {
    struct counter_reading *reading = context;
    /* Pageable and pinned memory are the host's. */
    if (value_or(values[MEMORY_KIND], 0) <= PINNED_MEMORY) return;
    const int64_t size = memory_bounded(MAX(value_or(values[AMOUNT], 0), 0)),
                  bytes = value_or(values[OPERATION], 0) == FREES ? -size : size;
    const struct counter *counter =
        add_event(reading, values,
                  (struct counter){.unit = "bytes", .kind = COUNTER_LEVEL, .rank = MEMORY_RANK}, bytes);
    if (!counter || counter->device == NO_ID) return;
    struct memory_pool *pool = pool_of(&reading->export->trace->memory, counter->device);
    ARRAY_PUSH(pool->events, (struct allocation){.time_ns = ARRAY_LAST(counter->time_ns),
                                                 .bytes = bytes,
                                                 .address = (uint64_t)value_or(values[ADDRESS], 0),
                                                 .track = NO_ID});
}

static void add_up_pool(const struct memory_pool *pool) {
    sort_by_leading_time(pool->events.items, pool->events.count, sizeof *pool->events.items);
    int64_t total_bytes = 0;
    for (struct allocation *event = pool->events.items; event < ARRAY_END(pool->events); event++)
        event->total_bytes = total_bytes = memory_bounded(MAX(total_bytes + event->bytes, 0));
}

static void take_faults(void *context, sqlite3_value **values) {
    add_event(context, values,
              (struct counter){.unit = "faults", .kind = COUNTER_EVENTS, .rank = FAULTS_RANK},
              MAX(value_or(values[AMOUNT], 1), 0));
}

/* What was allocated before the capture began may be freed in it. */
static void add_up_changes(struct counter *counter) {
    double level = 0;
    for (size_t i = 0; i < counter->values.count; i++) {
        level = MAX(level + counter->values.items[i], 0);
        counter->values.items[i] = (float)level;
    }
}

static bool read_events(struct export *export, const char *table, const char *columns, database_row *take) {
    struct counter_reading reading = {.export = export};
    const bool ok = database_rows(&export->db, table, columns, NULL, take, &reading);
    map_free(&reading.places);
    return ok;
}

bool read_counters(struct export *export) {
    struct gpu *gpu = &export->trace->gpu;
    struct counter_reading metrics = {.export = export};
    const bool ok =
        database_rows(&export->db, "TARGET_INFO_GPU_METRICS", "typeId,metricId,metricName", NULL, take_metric,
                      &metrics) &&
        database_rows(&export->db, "GPU_METRICS", "timestamp,typeId,metricId,value", NULL, take_sample,
                      &metrics) &&
        read_events(export, "CUDA_GPU_MEMORY_USAGE_EVENTS",
                    EVENT_COLUMNS "bytes,memKind,memoryOperationType,address", take_allocation) &&
        read_events(export, "CUDA_UM_GPU_PAGE_FAULT_EVENTS", EVENT_COLUMNS "numberOfPageFaults",
                    take_faults) &&
        read_events(export, "CUDA_UM_CPU_PAGE_FAULT_EVENTS", "start,globalPid,none,none", take_faults);
    map_free(&metrics.places);
    size_t kept = 0;
    for (size_t i = 0; i < gpu->counters.count; i++) {
        struct counter *counter = &gpu->counters.items[i];
        put_in_order(counter);
        if (counter->kind == COUNTER_LEVEL) add_up_changes(counter);
        if (counter->time_ns.count)
            gpu->counters.items[kept++] = *counter;
        else
            counter_free(counter);
    }
    gpu->counters.count = kept;
    for (size_t i = 0; i < export->trace->memory.count; i++) add_up_pool(&export->trace->memory.items[i]);
    ARRAY_SORT(gpu->counters, item, map_pair(item->device, (uint32_t)item->rank));
    return ok;
}
