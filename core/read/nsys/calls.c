/* Calls into the OS, MPI, Vulkan and OpenGL. Their tables are alike, so each is one row here. And context
 * switches. */
#include "core/base/sort.h"
#include "core/read/nsys/callchains.h"
#include "core/read/nsys/export.h"
#include "core/read/nsys/scan.h"

struct call_table {
    const char *name, *columns;
    enum lane_kind kind;
    int32_t call_class; /* the eventClass of calls, where other rows only mark the start and end of tracing */
    bool repeats;       /* a call has one row for each of its requests */
};

#define CALL_COLUMNS(name, chain) chain "," name ",!start,!end,globalTid,eventClass"
enum { CHAIN, NAME, START, END, THREAD, CLASS };
enum { ANY_CLASS = -1, OS_CLASS = 27, VULKAN_CLASS = 53, OPENGL_CLASS = 2 };

static const struct call_table TABLES[] = {
    {"OSRT_API", CALL_COLUMNS("nameId", "callchainId"), LANE_OS, OS_CLASS, false},
    {"MPI_P2P_EVENTS", CALL_COLUMNS("textId", "none"), LANE_MPI, ANY_CLASS, true},
    {"MPI_COLLECTIVES_EVENTS", CALL_COLUMNS("textId", "none"), LANE_MPI, ANY_CLASS, false},
    {"MPI_START_WAIT_EVENTS", CALL_COLUMNS("textId", "none"), LANE_MPI, ANY_CLASS, true},
    {"MPI_OTHER_EVENTS", CALL_COLUMNS("textId", "none"), LANE_MPI, ANY_CLASS, false},
    {"VULKAN_API", CALL_COLUMNS("nameId", "none"), LANE_VULKAN, VULKAN_CLASS, false},
    {"OPENGL_API", CALL_COLUMNS("nameId", "none"), LANE_OPENGL, OPENGL_CLASS, false},
};

/* Its name and row are the file's ids at first, and then a symbol and a stack. */
struct call_row {
    struct record record;
    uint64_t thread;
};

struct call_reading {
    struct export *export;
    const struct call_table *table;
    struct call_row *rows;
    size_t first_order;
    struct map stacks; /* by the id of a call chain */
};

static uint32_t small_id(sqlite3_value *value) {
    const uint64_t id = (uint64_t)value_or(value, -1);
    return (uint32_t)MIN(id, (uint64_t)NO_ID);
}

static enum scan_verdict convert_call(const void *context, size_t worker, sqlite3_value **values,
                                      void *item) {
    (void)worker;
    const struct call_reading *reading = context;
    const struct export_clock *clock = &reading->export->clock;
    const int64_t wanted = reading->table->call_class;
    if (wanted != ANY_CLASS && value_or(values[CLASS], wanted) != wanted) return SCAN_SKIP;
    struct call_row *row = item;
    *row = (struct call_row){{.name = small_id(values[NAME]), .row = small_id(values[CHAIN])},
                             export_thread(values[THREAD])};
    if (!export_time(clock, values[START], &row->record.start_ns)) return SCAN_DAMAGED;
    /* Some exporters leave a call that never returned in raw clock time, at both ends. */
    const int64_t since_origin_ns = row->record.start_ns - clock->origin_ns;
    if (row->record.start_ns > clock->duration_ns && clock->origin_ns > 0 && since_origin_ns >= 0 &&
        since_origin_ns <= clock->duration_ns + NS_PER_S) {
        row->record.start_ns = MIN(since_origin_ns, clock->duration_ns);
        row->record.end_ns = clock->duration_ns;
        return SCAN_KEEP;
    }
    if (export_time(clock, values[END], &row->record.end_ns))
        return row->record.end_ns >= row->record.start_ns ? SCAN_KEEP : SCAN_DAMAGED;
    if (sqlite3_value_type(values[END]) != SQLITE_NULL) return SCAN_DAMAGED;
    /* It had not returned when the capture ended. */
    row->record.end_ns = clock->duration_ns == INT64_MAX ? row->record.start_ns
                                                         : MAX(row->record.start_ns, clock->duration_ns);
    return SCAN_KEEP;
}

static size_t drop_repeats(struct call_row *rows, size_t count) {
    sort_by_leading_time(rows, count, sizeof *rows);
    SORT_BY(rows, count, item, item->thread);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct call_row *last = kept ? &rows[kept - 1] : NULL;
        if (!last || last->thread != rows[i].thread || last->record.start_ns != rows[i].record.start_ns ||
            last->record.end_ns != rows[i].record.end_ns || last->record.name != rows[i].record.name)
            rows[kept++] = rows[i];
    }
    return kept;
}

static void name_calls(struct export *export, struct call_row *rows, size_t count) {
    struct map symbols = {0};
    for (size_t i = 0; i < count; i++) {
        const uint32_t id = rows[i].record.name;
        rows[i].record.name = map_find(&symbols, id);
        if (rows[i].record.name != NO_ID) continue;
        const char *name = string_table_find(&export->strings, id);
        export->trace->capture.losses.unknown_names += !name;
        rows[i].record.name = map_find_or_add(
            &symbols, id, pool_add_text(&export->trace->symbols, name ? name : "(unnamed call)"));
    }
    map_free(&symbols);
}

static void add_slice(void *context, size_t from, size_t to) {
    const struct call_reading *reading = context;
    struct batch batch = {0};
    for (size_t i = from; i < to; i++) {
        struct record record = reading->rows[i].record;
        if (record.row != NO_ID) record.row = map_find(&reading->stacks, record.row);
        batch_add(&batch, reading->rows[i].thread, reading->table->kind, record);
    }
    memory_discard(reading->rows + from, (to - from) * sizeof *reading->rows);
    builder_take(&reading->export->draft->builder, &batch, reading->first_order + from);
    batch_free(&batch);
}

bool read_api_calls(struct export *export) {
    struct call_reading reading = {.export = export};
    bool ok = callchains_read(export, "OSRT_CALLCHAINS", &reading.stacks);
    for (reading.table = TABLES; ok && reading.table < TABLES + COUNT_OF(TABLES); reading.table++) {
        struct scan_items found = {.table = reading.table->name,
                                   .columns = reading.table->columns,
                                   .size = sizeof(struct call_row),
                                   .convert = convert_call,
                                   .context = &reading};
        ok = scan_collect(&export->db, &found);
        reading.rows = found.items;
        export->trace->capture.losses.damaged_rows += found.damaged;
        if (reading.table->repeats) found.count = drop_repeats(reading.rows, found.count);
        name_calls(export, reading.rows, found.count);
        ok = ok && task_run_slices(export->db.task, found.count, add_slice, &reading);
        reading.first_order += found.count;
        free(found.items);
    }
    map_free(&reading.stacks);
    return ok;
}

static enum scan_verdict convert_switch(const void *clock, size_t worker, sqlite3_value **values,
                                        void *item) {
    (void)worker;
    int64_t time_ns = 0, is_in = 0;
    if (!export_time(clock, values[1], &time_ns) || !value_integer(values[2], &is_in)) return SCAN_DAMAGED;
    *(struct keyed *)item = switch_at(time_ns, export_thread(values[0]), is_in != 0);
    return SCAN_KEEP;
}

bool read_switches(struct export *export) {
    struct scan_items found = {.table = "SCHED_EVENTS",
                               .columns = "!globalTid,!start,!isSchedIn",
                               .size = sizeof(struct keyed),
                               .convert = convert_switch,
                               .context = &export->clock};
    const bool ok = scan_collect(&export->db, &found);
    export->draft->switches = (struct switches){found.items, found.count, found.count};
    export->trace->capture.losses.damaged_rows += found.damaged;
    return ok;
}
