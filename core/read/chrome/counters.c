#include "core/read/chrome/counters.h"

#include <float.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/sort.h"
#include "core/read/chrome/sources.h"
#include "core/read/secrets.h"

/* The values of c10::DeviceType. AMD's builds say CUDA too. */
enum { MEMORY_OF_CPU = 0, MOST_RANKED = 6 };

/* The series that `counters->name` names, which is made like `fresh` if it is new. NULL past the limit. */
static struct counter_series *find_series(struct counter_events *counters, struct counter_series fresh) {
    const struct buffer *name = &counters->name;
    if (counters->series.count == LIMIT_COUNTERS &&
        pool_find(&counters->names, name->text, name->length) == NO_ID)
        return NULL;
    const uint32_t id = pool_add(&counters->names, name->text, name->length);
    if (id == counters->series.count) ARRAY_PUSH(counters->series, fresh);
    return &counters->series.items[id];
}

bool counter_events_add(struct counter_events *counters, const struct fields *event, int64_t time_ns) {
    bool added = false;
    for (size_t at = 0; at < event->series.length;) {
        const char *key = event->series.text + at, *number = key + strlen(key) + 1,
                   *name = fields_text(event, FIELD_NAME), *id = fields_text(event, FIELD_ID);
        at += strlen(key) + strlen(number) + 2;
        buffer_clear(&counters->name);
        buffer_printf(&counters->name, "%s%s%s", name, *id ? " " : "", id);
        if (strcmp(key, name) != 0 && strcmp(key, "value") != 0) buffer_printf(&counters->name, " %s", key);
        /* Readings of several processes are not one quantity. */
        buffer_add_bytes(&counters->name, "", 1);
        buffer_add(&counters->name, fields_text(event, FIELD_PID));
        double value = 0;
        struct counter_series *series =
            units_parse_number(number, &value)
                ? find_series(counters, (struct counter_series){.unit = "", .device = NO_ID})
                : NULL;
        if (series) ARRAY_PUSH(series->readings, (struct reading_at){time_ns, value});
        added |= series != NULL;
    }
    return added;
}

static struct counter_series *find_memory(struct counter_events *counters, const struct fields *event,
                                          const char *what) {
    const bool of_cpu = fields_integer(event, FIELD_MEMORY_KIND, MEMORY_OF_CPU) == MEMORY_OF_CPU;
    const uint32_t device = of_cpu ? NO_ID : (uint32_t)fields_integer(event, FIELD_MEMORY_DEVICE, 0);
    buffer_clear(&counters->name);
    buffer_add(&counters->name, what);
    buffer_add(&counters->name, of_cpu ? " on the CPU" : "");
    const char *pid = fields_text(event, FIELD_PID);
    const int label = (int)source_label_length(pid);
    if (label) buffer_printf(&counters->name, " %.*s", label - 1, pid);
    /* After a NUL, so that it tells series apart and is no part of their name. */
    buffer_add_bytes(&counters->name, "", 1);
    buffer_add_bytes(&counters->name, (const char *)&device, sizeof device);
    return find_series(counters, (struct counter_series){.unit = "bytes",
                                                         .device = device,
                                                         .of_changes = !fields_have(event, FIELD_ALLOCATED)});
}

bool counter_events_add_memory(struct counter_events *counters, const struct fields *event, uint64_t thread,
                               int64_t time_ns) {
    const bool has_total = fields_have(event, FIELD_ALLOCATED);
    if (fields_integer(event, has_total ? FIELD_ALLOCATED : FIELD_MEMORY_CHANGE, INT64_MIN) == INT64_MIN)
        return false;
    const int64_t reserved = has_total ? fields_integer(event, FIELD_RESERVED, 0) : 0;
    struct counter_series *series = reserved ? find_memory(counters, event, "Memory reserved") : NULL;
    if (series) ARRAY_PUSH(series->readings, (struct reading_at){time_ns, (double)reserved});
    series = find_memory(counters, event, has_total ? "Memory allocated" : "Memory gained");
    if (series)
        ARRAY_PUSH(series->pool.events,
                   (struct allocation){time_ns, memory_bounded(fields_integer(event, FIELD_MEMORY_CHANGE, 0)),
                                       memory_bounded(fields_integer(event, FIELD_ALLOCATED, 0)),
                                       (uint64_t)fields_integer(event, FIELD_ADDRESS, 0), thread});
    return series != NULL;
}

static void add_level(struct counter *counter, int64_t time_ns, double level) {
    ARRAY_PUSH(counter->time_ns, time_ns);
    ARRAY_PUSH(counter->values, (float)CLAMP(level, (double)-FLT_MAX, (double)FLT_MAX));
}

static void move_pool(struct counter_series *series, struct counter *counter, struct trace *trace,
                      int64_t origin_ns) {
    struct memory_pool pool = series->pool;
    sort_by_leading_time(pool.events.items, pool.events.count, sizeof(struct allocation));
    int64_t sum_bytes = 0;
    for (struct allocation *event = pool.events.items; event < ARRAY_END(pool.events); event++) {
        sum_bytes = memory_bounded(sum_bytes + event->bytes);
        if (series->of_changes) event->total_bytes = sum_bytes;
        event->time_ns -= origin_ns;
        add_level(counter, event->time_ns, (double)event->total_bytes);
    }
    pool.device = series->device;
    series->pool = (struct memory_pool){0};
    ARRAY_PUSH(trace->memory, pool);
}

void counter_events_finish(struct counter_events *counters, struct trace *trace, int64_t origin_ns) {
    for (uint32_t id = 0; id < counters->series.count; id++) {
        struct counter_series *series = &counters->series.items[id];
        char *name = secrets_mask_text(&(struct secrets){0}, pool_text(&counters->names, id));
        struct counter counter = {.name = name,
                                  .unit = series->unit,
                                  .kind = COUNTER_LEVEL,
                                  .device = series->device,
                                  .rank = id < MOST_RANKED ? (int)id : -1};
        sort_by_leading_time(series->readings.items, series->readings.count, sizeof(struct reading_at));
        for (const struct reading_at *reading = series->readings.items; reading < ARRAY_END(series->readings);
             reading++)
            add_level(&counter, reading->time_ns - origin_ns, reading->value);
        if (series->pool.events.count) move_pool(series, &counter, trace, origin_ns);
        /* What was allocated before the recording was there from its start, and not 0 until the first event.
         */
        if (!series->of_changes && counter.time_ns.count) counter.time_ns.items[0] = 0;
        ARRAY_FREE(series->readings);
        ARRAY_PUSH(trace->gpu.counters, counter);
    }
}

void counter_events_free(struct counter_events *counters) {
    for (size_t i = 0; i < counters->series.count; i++) {
        free(counters->series.items[i].readings.items);
        free(counters->series.items[i].pool.events.items);
    }
    free(counters->series.items);
    pool_free(&counters->names);
    free(counters->name.text);
}
