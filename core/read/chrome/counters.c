#include "core/read/chrome/counters.h"

#include <float.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/sort.h"
#include "core/read/chrome/sources.h"
#include "core/read/secrets.h"

/* The values of c10::DeviceType. AMD's builds say CUDA too. */
enum { MEMORY_OF_CPU = 0, MOST_RANKED = 6 };

/* Adds to the series that `counters->name` names, which is made like `fresh` if it is new. */
static bool add_reading(struct counter_events *counters, struct counter_series fresh,
                        struct reading_at reading) {
    const struct buffer *name = &counters->name;
    if (counters->series.count == LIMIT_COUNTERS &&
        pool_find(&counters->names, name->text, name->length) == NO_ID)
        return false;
    const uint32_t id = pool_add(&counters->names, name->text, name->length);
    if (id == counters->series.count) ARRAY_PUSH(counters->series, fresh);
    ARRAY_PUSH(counters->series.items[id].readings, reading);
    return true;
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
        added |= units_parse_number(number, &value) &&
                 add_reading(counters, (struct counter_series){.unit = "", .device = NO_ID},
                             (struct reading_at){time_ns, value});
    }
    return added;
}

static bool add_bytes(struct counter_events *counters, const struct fields *event, enum field field,
                      const char *what, int64_t time_ns) {
    const int64_t bytes = fields_integer(event, field, INT64_MIN);
    if (bytes == INT64_MIN) return false;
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
    return add_reading(counters,
                       (struct counter_series){
                           .unit = "bytes", .device = device, .of_changes = field == FIELD_MEMORY_CHANGE},
                       (struct reading_at){time_ns, (double)bytes});
}

bool counter_events_add_memory(struct counter_events *counters, const struct fields *event, int64_t time_ns) {
    if (!fields_have(event, FIELD_ALLOCATED))
        return add_bytes(counters, event, FIELD_MEMORY_CHANGE, "Memory gained", time_ns);
    if (fields_integer(event, FIELD_RESERVED, 0))
        add_bytes(counters, event, FIELD_RESERVED, "Memory reserved", time_ns);
    return add_bytes(counters, event, FIELD_ALLOCATED, "Memory allocated", time_ns);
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
        /* What was allocated before the recording was there from its start, and not 0 until the first event.
         */
        if (!series->of_changes) series->readings.items[0].time_ns = origin_ns;
        double level = 0;
        for (size_t i = 0; i < series->readings.count; i++) {
            level = (series->of_changes ? level : 0) + series->readings.items[i].value;
            ARRAY_PUSH(counter.time_ns, series->readings.items[i].time_ns - origin_ns);
            ARRAY_PUSH(counter.values, (float)CLAMP(level, (double)-FLT_MAX, (double)FLT_MAX));
        }
        ARRAY_FREE(series->readings);
        ARRAY_PUSH(trace->gpu.counters, counter);
    }
}

void counter_events_free(struct counter_events *counters) {
    for (size_t i = 0; i < counters->series.count; i++) free(counters->series.items[i].readings.items);
    free(counters->series.items);
    pool_free(&counters->names);
    free(counters->name.text);
}
