/* The debug groups of OpenGL and the debug labels of Vulkan, which are ranges like NVTX's. */
#include <string.h>

#include "core/model/names.h"
#include "core/read/nsys/export.h"

#define COLUMNS "!start,end,globalTid,textId,correlationId"
enum { START, END, THREAD, TEXT, CORRELATION };

struct open_label {
    int64_t start_ns, text;
};

struct debug_reading {
    struct export *export;
    struct batch batch;
    struct map names;
    struct map places; /* of open labels, by thread and correlation id */
    ARRAY(struct open_label) labels;
};

static void add_range(struct debug_reading *reading, sqlite3_value *thread, int64_t text, struct span span) {
    struct export *export = reading->export;
    const char *name = string_table_find(&export->strings, text);
    if (span_length(span) <= 0) return;
    if (!name || !*name) name = UNNAMED_ZONE;
    const uint32_t zone = pool_add(&export->trace->zones, name, strnlen(name, LIMIT_NAME_BYTES));
    /* The builder's names are places in the draft's zone_ids, so each zone gets one. */
    const uint32_t place = map_find_or_add(&reading->names, zone, (uint32_t) export->draft->zone_ids.count);
    if (place == export->draft->zone_ids.count) ARRAY_PUSH(export->draft->zone_ids, zone);
    batch_add(&reading->batch, export_thread(thread), LANE_NESTED,
              (struct record){span.start_ns, span.end_ns, place, NO_ID});
}

/* A row without an end is a message, and no group. */
static void take_group(void *context, sqlite3_value **values) {
    struct debug_reading *reading = context;
    struct span span = {0, 0};
    const struct export_clock *clock = &reading->export->clock;
    if (sqlite3_value_type(values[END]) == SQLITE_NULL) return;
    if (export_time(clock, values[START], &span.start_ns) && export_time(clock, values[END], &span.end_ns) &&
        span.start_ns <= span.end_ns)
        add_range(reading, values[THREAD], value_or(values[TEXT], -1), span);
    else
        reading->export->trace->capture.losses.damaged_rows++;
}

/* A label runs from the end of the call that has its text to the start of the one that has none. */
static void take_label(void *context, sqlite3_value **values) {
    struct debug_reading *reading = context;
    const bool opens = sqlite3_value_type(values[TEXT]) != SQLITE_NULL;
    int64_t time_ns = 0;
    if (!export_time(&reading->export->clock, values[opens ? END : START], &time_ns)) {
        reading->export->trace->capture.losses.damaged_rows++;
        return;
    }
    const uint64_t key = export_thread(values[THREAD]) ^ (uint64_t)value_or(values[CORRELATION], 0) << 40;
    const uint32_t place = map_find_or_add(&reading->places, key, (uint32_t)reading->labels.count);
    if (place == reading->labels.count)
        ARRAY_PUSH(reading->labels, (struct open_label){.start_ns = INT64_MAX});
    struct open_label *label = &reading->labels.items[place];
    if (!opens && label->start_ns < time_ns)
        add_range(reading, values[THREAD], label->text, (struct span){label->start_ns, time_ns});
    *label = (struct open_label){opens ? time_ns : INT64_MAX, value_or(values[TEXT], -1)};
}

bool read_debug_ranges(struct export *export) {
    struct debug_reading reading = {.export = export};
    const bool ok = database_rows(&export->db, "KHR_DEBUG_EVENTS", COLUMNS, NULL, take_group, &reading) &&
                    database_rows(&export->db, "VULKAN_DEBUG_API", COLUMNS, NULL, take_label, &reading);
    builder_take(&export->draft->builder, &reading.batch, UINT64_MAX - 1);
    batch_free(&reading.batch);
    map_free(&reading.places);
    map_free(&reading.names);
    free(reading.labels.items);
    return ok;
}
