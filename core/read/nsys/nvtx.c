#include "core/read/nsys/nvtx.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/read/nsys/python_reader.h"
#include "core/read/nsys/scan.h"
#include "core/read/nsys/zone_namer.h"

enum {
    MARK = 34,
    PUSH_POP = 59,
    START_END = 60,
    IMPORTED_MARK = 65,
    IMPORTED_PUSH_POP = 70,
    IMPORTED_START_END = 71
};

/* Every row's columns, and those read only for a new name or a row that is no range. */
#define COLUMNS "textId,!start,!end,!eventType,text,globalTid"
enum { TEXT_ID, START, END, TYPE, TEXT, THREAD, ROWID };
#define MORE_COLUMNS "binaryData,category,color,domainId,jsonTextId,jsonText"
enum { BLOB, CATEGORY, COLOR, DOMAIN, JSON_ID, JSON };

/* A mark that may be a Python sample. Its domain's name settles that, once all rows are read. */
struct pending_mark {
    int64_t rowid, time_ns;
    uint64_t thread;
    uint32_t domain;
    struct python_sample sample;
};

struct worker {
    struct batch batch;
    struct name_cache names;
    struct python_cache python;
    struct losses losses;
    ARRAY(struct nvtx_note) notes;
    ARRAY(struct pending_mark) marks;
    /* Left by take_row() for take_more(). */
    enum { WANTS_COLOR, WANTS_PAYLOAD, WANTS_IDS } wants;
    struct nvtx_note row;
    uint32_t zone;
};

struct reading {
    struct export *export;
    struct export_clock clock;
    struct scan scan;
    struct zone_namer namer;
    struct python_reader python;
    struct worker *workers;
};

static uint32_t row_of(const struct reading *reading, int64_t rowid) {
    return (uint32_t)MIN((uint64_t)rowid - (uint64_t)reading->scan.first_rowid, (uint64_t)NO_ID);
}

static bool has_name(sqlite3_value **values) {
    return sqlite3_value_type(values[TEXT]) != SQLITE_NULL ||
           sqlite3_value_type(values[TEXT_ID]) != SQLITE_NULL;
}

static struct named_zone name_row(struct reading *reading, struct worker *worker, sqlite3_value **values) {
    int64_t id = 0;
    const struct named_zone named =
        sqlite3_value_type(values[TEXT]) == SQLITE_NULL && value_integer(values[TEXT_ID], &id)
            ? zone_namer_by_id(&reading->namer, &worker->names, id)
            : zone_namer_by_text(&reading->namer, &worker->names, value_text(values[TEXT]));
    if (named.is_cut) worker->losses.long_names++;
    if (named.is_unknown) worker->losses.unknown_names++;
    return named;
}

/* Some exporters leave an unfinished push/pop range in raw clock time, at both ends. */
static struct span unfinished_span(const struct export_clock *clock, struct span span, bool nests) {
    const bool raw = nests && span.end_ns > clock->duration_ns && span.end_ns != INT64_MAX &&
                     span.start_ns >= clock->origin_ns &&
                     span.end_ns - clock->origin_ns <= clock->duration_ns + NS_PER_S;
    const int64_t start_ns =
        MIN(raw ? span.start_ns - clock->origin_ns : span.start_ns, clock->duration_ns - 1);
    return (struct span){start_ns, clock->duration_ns == INT64_MAX ? LIMIT_TIME_NS : clock->duration_ns};
}

/* Decides the lane of a range that is not an ordinary one. False if its end is damaged. */
static bool place_odd_range(const struct reading *reading, struct worker *worker, sqlite3_value *end,
                            struct span *span, enum lane_kind *kind) {
    if (!export_time(&reading->clock, end, &span->end_ns)) {
        int64_t stamp = 0;
        const bool far_ahead = value_integer(end, &stamp) && stamp > reading->clock.shift_ns &&
                               reading->clock.duration_ns != INT64_MAX;
        if (!far_ahead && sqlite3_value_type(end) != SQLITE_NULL) return false;
        span->end_ns = INT64_MAX;
    }
    if (span->end_ns >= reading->clock.duration_ns) {
        *span = unfinished_span(&reading->clock, *span, *kind == LANE_NESTED);
        *kind = LANE_UNFINISHED;
        worker->losses.unfinished++;
    } else {
        span->end_ns = span->start_ns;
        *kind = LANE_MARKS;
        worker->losses.not_positive++;
    }
    return true;
}

static bool add_to_lane(struct reading *reading, struct worker *worker, sqlite3_value **values,
                        struct span span, enum lane_kind kind) {
    const struct named_zone named = name_row(reading, worker, values);
    const int64_t rowid = sqlite3_value_int64(values[ROWID]);
    if (named.is_gil && (kind == LANE_NESTED || kind == LANE_FREE)) kind = LANE_GIL;
    batch_add(&worker->batch, export_thread(values[THREAD]), kind,
              (struct record){span.start_ns, span.end_ns, named.zone, row_of(reading, rowid)});
    if (!named.is_new) return false;
    worker->wants = WANTS_COLOR;
    worker->zone = named.zone;
    worker->row.rowid = rowid;
    return true;
}

static bool take_other_row(struct reading *reading, struct worker *worker, sqlite3_value **values,
                           int64_t type, int64_t time_ns) {
    const bool is_mark = type == MARK || type == IMPORTED_MARK;
    if (is_mark && has_name(values))
        return add_to_lane(reading, worker, values, (struct span){time_ns, time_ns}, LANE_MARKS);
    worker->wants = is_mark ? WANTS_PAYLOAD : WANTS_IDS;
    worker->row = (struct nvtx_note){.rowid = sqlite3_value_int64(values[ROWID]),
                                     .time_ns = time_ns,
                                     .thread = export_thread(values[THREAD]),
                                     .type = type};
    if (is_mark) return true;
    const char *name = sqlite3_value_type(values[TEXT]) == SQLITE_NULL
                           ? string_table_find(&reading->export->strings, value_or(values[TEXT_ID], -1))
                           : value_text(values[TEXT]);
    worker->row.name = string_printf("%.*s", LIMIT_NAME_BYTES, name ? name : "");
    return true;
}

static bool take_row(void *context, size_t index, sqlite3_value **values) {
    struct reading *reading = context;
    struct worker *worker = &reading->workers[index];
    struct span span = {0, 0};
    int64_t type = 0;
    if (!value_integer(values[TYPE], &type) || !export_time(&reading->clock, values[START], &span.start_ns)) {
        worker->losses.damaged_rows++;
        return false;
    }
    enum lane_kind kind = LANE_NESTED;
    if (type == START_END || type == IMPORTED_START_END)
        kind = LANE_FREE;
    else if (type != PUSH_POP && type != IMPORTED_PUSH_POP)
        return take_other_row(reading, worker, values, type, span.start_ns);
    const bool ordinary = export_time(&reading->clock, values[END], &span.end_ns) &&
                          span.end_ns > span.start_ns && span.end_ns < reading->clock.duration_ns;
    if (ordinary || place_odd_range(reading, worker, values[END], &span, &kind))
        return add_to_lane(reading, worker, values, span, kind);
    worker->losses.damaged_rows++;
    return false;
}

static struct python_sample read_payload(struct reading *reading, struct worker *worker,
                                         sqlite3_value **values) {
    const char *json = value_text(values[JSON]);
    size_t length = (size_t)sqlite3_value_bytes(values[JSON]);
    const char *registered =
        length ? NULL : string_table_find(&reading->export->strings, value_or(values[JSON_ID], -1));
    if (registered) length = strlen(json = registered);
    if (length) return python_read_json(&reading->python, &worker->python, json, length);
    const void *blob = sqlite3_value_blob(values[BLOB]);
    if (blob)
        return python_read_blob(&reading->python, &worker->python, blob,
                                (size_t)sqlite3_value_bytes(values[BLOB]));
    return (struct python_sample){.outcome = PYTHON_ABSENT, .source = STACK_SOURCE_COUNT};
}

static void take_more(void *context, size_t index, sqlite3_value **values) {
    struct reading *reading = context;
    struct worker *worker = &reading->workers[index];
    struct nvtx_note *row = &worker->row;
    if (worker->wants == WANTS_COLOR) {
        zone_namer_note_use(&reading->namer, worker->zone, row->rowid, (uint32_t)value_or(values[COLOR], 0));
        return;
    }
    row->domain = value_or(values[DOMAIN], 0);
    row->category = value_or(values[CATEGORY], 0);
    if (worker->wants == WANTS_IDS)
        ARRAY_PUSH(worker->notes, *row);
    else
        ARRAY_PUSH(worker->marks,
                   (struct pending_mark){row->rowid, row->time_ns, row->thread, (uint32_t)row->domain,
                                         read_payload(reading, worker, values)});
}

static void finish_chunk(void *context, size_t index, size_t chunk) {
    struct reading *reading = context;
    builder_take(&reading->export->draft->builder, &reading->workers[index].batch, chunk);
}

static void settle_mark(struct reading *reading, const struct pending_mark *mark,
                        enum stack_source domain_source) {
    struct export *export = reading->export;
    const enum stack_source source =
        mark->sample.source != STACK_SOURCE_COUNT ? mark->sample.source : domain_source;
    if (source == STACK_SOURCE_COUNT) {
        struct worker *worker = &reading->workers[0];
        const struct named_zone named = zone_namer_by_text(&reading->namer, &worker->names, "");
        zone_namer_note_use(&reading->namer, named.zone, mark->rowid, 0);
        batch_add(&worker->batch, mark->thread, LANE_MARKS,
                  (struct record){mark->time_ns, mark->time_ns, named.zone, row_of(reading, mark->rowid)});
    } else if (mark->sample.outcome == PYTHON_READ) {
        ARRAY_PUSH(export->draft->samples,
                   (struct sample_record){mark->time_ns, mark->thread, mark->sample.stack, (uint8_t)source,
                                          mark->sample.state});
    } else {
        struct losses *losses = &export->trace->capture.losses;
        ++*(mark->sample.outcome == PYTHON_ABSENT ? &losses->stackless_samples : &losses->broken_samples);
        losses->stackless_on_cuda += mark->sample.outcome == PYTHON_ABSENT && source == STACKS_CUDA;
        builder_note_track(&export->draft->builder, mark->thread, mark->time_ns);
    }
}

/* An export cut with --times lacks the rows that name domains. The payload schemas still name Python's, where
 * the exporter writes them; failing that, the options of the recording tell whose bare marks these are. */
static enum stack_source source_without_domain(const struct reading *reading,
                                               const struct pending_mark *mark) {
    const struct capture *capture = &reading->export->trace->capture;
    if (!capture->some_times || !mark->domain || mark->sample.outcome != PYTHON_ABSENT)
        return STACK_SOURCE_COUNT;
    for (size_t i = 0; i < reading->python.layouts.count; i++)
        if (reading->python.layouts.items[i].domain == mark->domain)
            return reading->python.layouts.items[i].source;
    return capture->flags_used & RECORD_PYTHON_SAMPLES ? STACKS_PYTHON : STACK_SOURCE_COUNT;
}

static void settle_marks(struct reading *reading, size_t worker_count, const struct nvtx_result *result) {
    struct map domains = {0};
    for (size_t i = 0; i < result->notes.count; i++) {
        const struct nvtx_note *note = &result->notes.items[i];
        const enum stack_source source = python_source_named(note->name);
        if (note->type == NVTX_DOMAIN)
            map_find_or_add(&domains, map_pair(key_pid(note->thread), (uint32_t)note->domain), source);
    }
    /* In rowid order, so that ties fall the same way however the rows were shared out. */
    ARRAY(struct keyed) order = {0};
    size_t count = 0;
    for (size_t worker = 0; worker < worker_count; worker++) count += reading->workers[worker].marks.count;
    ARRAY_RESERVE(order, count);
    ARRAY_RESERVE(reading->export->draft->samples, count);
    MEMORY_PREPARE(order.items, 0, count);
    MEMORY_PREPARE(reading->export->draft->samples.items, 0, count);
    for (uint32_t worker = 0; worker < worker_count; worker++)
        for (uint32_t i = 0; i < reading->workers[worker].marks.count; i++)
            ARRAY_PUSH(order, (struct keyed){key_rising(reading->workers[worker].marks.items[i].rowid),
                                             map_pair(worker, i)});
    sort_keyed(order.items, order.count);
    for (size_t i = 0; i < order.count; i++) {
        const struct pending_mark *mark =
            &reading->workers[order.items[i].value >> 32].marks.items[(uint32_t)order.items[i].value];
        const uint32_t source = map_find(&domains, map_pair(key_pid(mark->thread), mark->domain));
        settle_mark(reading, mark,
                    source == NO_ID ? source_without_domain(reading, mark) : (enum stack_source)source);
    }
    free(order.items);
    builder_take(&reading->export->draft->builder, &reading->workers[0].batch, UINT64_MAX);
    map_free(&domains);
}

/* From the last row back, since a thread that is named twice keeps its later name. */
static void note_entities(struct draft *draft, const struct nvtx_result *result) {
    for (size_t i = result->notes.count; i-- > 0;) {
        const struct nvtx_note *note = &result->notes.items[i];
        ARRAY_PUSH(draft->facts, (struct entity_fact){FACT_PROCESS_ALIVE, note->thread, NULL, note->time_ns});
        if (note->type == NVTX_THREAD_NAME)
            ARRAY_PUSH(draft->facts,
                       (struct entity_fact){FACT_THREAD_NAME, note->thread, memory_string(note->name), 0});
    }
}

bool read_nvtx(struct export *export, struct nvtx_result *result) {
    const size_t worker_count = task_workers(export->db.task);
    struct reading reading = {
        .export = export,
        .clock = export->clock,
        .scan = {.table = "NVTX_EVENTS",
                 .columns = COLUMNS,
                 .more_columns = MORE_COLUMNS,
                 .row = take_row,
                 .more = take_more,
                 .chunk_done = finish_chunk,
                 .context = &reading},
        /* It is held too briefly to be worth sleeping for. */
        .namer = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                  .trace = export->trace,
                  .strings = &export->strings,
                  .raw_names = export->draft->raw_names},
        .python = PYTHON_READER_INIT(&export->trace->stacks, &export->strings),
        .workers = memory_zeroed(worker_count, sizeof(struct worker)),
    };
    const bool ok = python_read_layouts(&reading.python, &export->db) && scan_run(&export->db, &reading.scan);
    for (struct worker *worker = reading.workers; worker < reading.workers + worker_count; worker++) {
        losses_add(&export->trace->capture.losses, &worker->losses);
        for (size_t i = 0; i < worker->notes.count; i++) ARRAY_PUSH(result->notes, worker->notes.items[i]);
    }
    sort_by_leading_time(result->notes.items, result->notes.count, sizeof(struct nvtx_note));
    if (ok) settle_marks(&reading, worker_count, result);
    note_entities(export->draft, result);
    export->draft->zone_ids.items = zone_namer_finish(&reading.namer);
    export->draft->zone_ids.count = export->draft->zone_ids.capacity = pool_count(&export->trace->zones);
    result->first_rowid = reading.scan.first_rowid;
    for (struct worker *worker = reading.workers; worker < reading.workers + worker_count; worker++) {
        batch_free(&worker->batch);
        python_cache_free(&worker->python);
        free(worker->notes.items);
        free(worker->marks.items);
    }
    python_reader_free(&reading.python);
    free(reading.workers);
    return ok;
}

void nvtx_result_free(struct nvtx_result *result) {
    for (size_t i = 0; i < result->notes.count; i++) free(result->notes.items[i].name);
    free(result->notes.items);

    *result = (struct nvtx_result){0};
}
