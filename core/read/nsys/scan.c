#include "core/read/nsys/scan.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "core/base/sort.h"
#include "core/build/builder.h"
#include "core/read/nsys/machines.h"

enum {
    FEWEST_CHUNK_ROWS = 1024,
    MOST_CHUNKS = 16384,
    CHUNKS_PER_WORKER = 4,
    STEPS_BETWEEN_WATCHES = 4000000
};

/* Where a row says whose it is. GPU work has a process, and all else a thread. */
struct owner_column {
    int index; /* -1 for none */
    bool is_gpu_work;
};

struct scanner {
    _Alignas(64) const struct scan *scan;
    struct task *task;
    size_t worker;
    sqlite3 *connection;
    int64_t next_rowid; /* no row of this chunk may come before it */
    bool out_of_order;
    struct owner_column owner;
    int64_t last_process; /* with its machine; most rows follow one of the same process */
    struct machines machines;
};

struct table_scan {
    const struct database *db;
    const struct scan *scan;
    struct buffer select, columns; /* the parts of the query that all chunks share */
    struct segments chunks;
    atomic_int status;
    struct scanner scanners[TASK_MAX_THREADS];
};

static struct owner_column find_owner_column(const char *columns) {
    const char *process = strstr(columns, "globalPid"),
               *name = process ? process : strstr(columns, "globalTid");
    struct owner_column owner = {name ? 0 : -1, process != NULL};
    for (const char *at = columns; name && at < name; at++) owner.index += *at == ',';
    return owner;
}

static void note_owner(struct scanner *scanner, int64_t global_id) {
    if (global_id >> 24 == scanner->last_process) return;
    scanner->last_process = global_id >> 24;
    machines_note(&scanner->machines, global_id, scanner->owner.is_gpu_work);
}

static void take_row(sqlite3_context *sql_context, int count, sqlite3_value **values) {
    struct scanner *scanner = sqlite3_user_data(sql_context);
    /* A page that was overwritten by another parses well, but its rowids give it away. */
    const int64_t rowid = sqlite3_value_int64(values[count - 1]);
    scanner->out_of_order |= rowid < scanner->next_rowid;
    scanner->next_rowid = rowid + (rowid < INT64_MAX);
    if (scanner->owner.index >= 0) note_owner(scanner, sqlite3_value_int64(values[scanner->owner.index]));
    if (scanner->scan->row(scanner->scan->context, scanner->worker, values))
        sqlite3_result_int(sql_context, 1);
}

static void take_more(sqlite3_context *sql_context, int count, sqlite3_value **values) {
    (void)count;
    const struct scanner *scanner = sqlite3_user_data(sql_context);
    scanner->scan->more(scanner->scan->context, scanner->worker, values);
}

static int watch(void *context) {
    const struct scanner *scanner = context;
    return !task_continues_on(scanner->task, scanner->worker);
}

static int connect_scanner(const struct database *db, struct scanner *scanner) {
    int status = database_connect(db, &scanner->connection);
    if (status == SQLITE_OK)
        status = sqlite3_create_function(scanner->connection, "take_row", -1, SQLITE_UTF8, scanner, take_row,
                                         NULL, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_create_function(scanner->connection, "take_more", -1, SQLITE_UTF8, scanner,
                                         take_more, NULL, NULL);
    if (status == SQLITE_OK)
        sqlite3_progress_handler(scanner->connection, STEPS_BETWEEN_WATCHES, watch, scanner);
    return status;
}

static int read_chunk(const struct table_scan *table_scan, const struct segment *chunk,
                      struct scanner *scanner) {
    struct buffer sql = {0};
    buffer_printf(&sql,
                  "%s FROM %s.%s NOT INDEXED WHERE _rowid_ BETWEEN %" PRId64 " AND %" PRId64
                  " AND take_row(%s,_rowid_",
                  table_scan->select.text, chunk->schema, table_scan->scan->table, chunk->first, chunk->last,
                  table_scan->columns.text);
    buffer_printf(&sql, chunk->shift ? "+%" PRId64 ")" : ")", chunk->shift);
    scanner->next_rowid = chunk->first + chunk->shift;
    const int status = sqlite3_exec(scanner->connection, sql.text, NULL, NULL, NULL);
    free(sql.text);
    return scanner->out_of_order ? SQLITE_CORRUPT : status;
}

static void scan_chunk(void *context, size_t chunk, size_t worker) {
    struct table_scan *table_scan = context;
    struct scanner *scanner = &table_scan->scanners[worker];
    if (table_scan->status != SQLITE_OK) return;
    int status = scanner->connection ? SQLITE_OK : connect_scanner(table_scan->db, scanner);
    if (status == SQLITE_OK) {
        status = read_chunk(table_scan, &table_scan->chunks.items[chunk], scanner);
        table_scan->scan->chunk_done(table_scan->scan->context, worker, chunk);
    }
    if (status != SQLITE_OK) table_scan->status = status;
}

static void cut_chunks(const struct segments *segments, size_t workers, struct segments *chunks) {
    const uint64_t spread = (uint64_t)(ARRAY_LAST(*segments).last + ARRAY_LAST(*segments).shift) -
                            (uint64_t)(segments->items[0].first + segments->items[0].shift);
    const uint64_t usual_rows =
        CLAMP(spread / (workers * CHUNKS_PER_WORKER), (uint64_t)FEWEST_CHUNK_ROWS, (uint64_t)BATCH_RECORDS);
    const uint64_t rows = MAX(usual_rows, spread / MOST_CHUNKS);
    for (size_t i = 0; i < segments->count; i++) {
        struct segment rest = segments->items[i];
        for (; (uint64_t)rest.last - (uint64_t)rest.first >= rows; rest.first += (int64_t)rows) {
            ARRAY_PUSH(*chunks, rest);
            ARRAY_LAST(*chunks).last = rest.first + (int64_t)rows - 1;
        }
        ARRAY_PUSH(*chunks, rest);
    }
}

/* The count keeps SQLite from handing back each row that it takes more of. */
static bool write_query(const struct database *db, const struct scan *scan, struct table_scan *table_scan) {
    buffer_add(&table_scan->select, scan->more ? "SELECT count(take_more(" : "SELECT count((1");
    if (scan->more && !database_columns(db, scan->table, scan->more_columns, &table_scan->select))
        return false;
    buffer_add(&table_scan->select, "))");
    return database_columns(db, scan->table, scan->columns, &table_scan->columns);
}

bool scan_run(const struct database *db, struct scan *scan) {
    if (!database_has(db, scan->table)) return true;
    struct segments segments = {0};
    struct table_scan table_scan = {.db = db, .scan = scan, .status = SQLITE_OK};
    bool ok = write_query(db, scan, &table_scan) && database_segments(db, scan->table, &segments);
    if (ok && segments.count) {
        const size_t workers = task_workers(db->task);
        scan->first_rowid = segments.items[0].first + segments.items[0].shift;
        cut_chunks(&segments, workers, &table_scan.chunks);
        for (size_t i = 0; i < workers; i++)
            table_scan.scanners[i] = (struct scanner){
                .scan = scan, .task = db->task, .worker = i, .owner = find_owner_column(scan->columns)};
        ok = task_run(db->task, table_scan.chunks.count, scan_chunk, &table_scan);
        for (size_t i = 0; i < workers; i++) {
            sqlite3_close(table_scan.scanners[i].connection);
            machines_join(db->machines, &table_scan.scanners[i].machines);
        }
        ok = ok && (table_scan.status == SQLITE_OK || database_fail(db, table_scan.status, scan->table));
    }
    free(segments.items);
    free(table_scan.chunks.items);
    free(table_scan.select.text);
    free(table_scan.columns.text);
    return ok;
}

struct chunk_items {
    int64_t chunk;
    char *items;
    size_t count, first;
};

struct collector {
    struct scan_items *collection;
    pthread_mutex_t lock;
    ARRAY(struct chunk_items) chunks;
    struct worker_items {
        _Alignas(64) char *items;
        size_t count, capacity, damaged;
    } workers[TASK_MAX_THREADS];
};

static bool collect_row(void *context, size_t worker, sqlite3_value **values) {
    struct collector *collector = context;
    struct worker_items *own = &collector->workers[worker];
    const struct scan_items *collection = collector->collection;
    if (own->count == own->capacity)
        own->items = memory_grow(own->items, &own->capacity, own->count + 1, collection->size);
    const enum scan_verdict verdict =
        collection->convert(collection->context, worker, values, own->items + own->count * collection->size);
    own->count += verdict == SCAN_KEEP;
    own->damaged += verdict == SCAN_DAMAGED;
    return false;
}

static void collect_chunk(void *context, size_t worker, size_t chunk) {
    struct collector *collector = context;
    struct worker_items *own = &collector->workers[worker];
    if (!own->count) return;
    const struct chunk_items done = {
        (int64_t)chunk, memory_alloc_bulk(own->count, collector->collection->size), own->count, 0};
    memcpy(done.items, own->items, own->count * collector->collection->size);
    own->count = 0;
    pthread_mutex_lock(&collector->lock);
    ARRAY_PUSH(collector->chunks, done);
    pthread_mutex_unlock(&collector->lock);
}

static void place_chunk(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct collector *collector = context;
    const size_t size = collector->collection->size;
    struct chunk_items *chunk = &collector->chunks.items[index];
    char *place = (char *)collector->collection->items + chunk->first * size;
    memory_prepare(place, chunk->count * size);
    memcpy(place, chunk->items, chunk->count * size);
    memory_discard(chunk->items, chunk->count * size);
}

static bool join_chunks(struct collector *collector, struct task *task) {
    struct scan_items *collection = collector->collection;
    size_t count = 0;
    sort_by_leading_time(collector->chunks.items, collector->chunks.count, sizeof(struct chunk_items));
    for (size_t i = 0; i < collector->chunks.count; count += collector->chunks.items[i++].count)
        collector->chunks.items[i].first = count;
    collection->items = memory_alloc(count, collection->size);
    const bool ok = task_run(task, collector->chunks.count, place_chunk, collector);
    collection->count = ok ? count : 0;
    return ok;
}

bool scan_collect(const struct database *db, struct scan_items *collection) {
    struct collector collector = {.collection = collection, .lock = PTHREAD_MUTEX_INITIALIZER};
    const bool ok = scan_run(db, &(struct scan){.table = collection->table,
                                                .columns = collection->columns,
                                                .row = collect_row,
                                                .chunk_done = collect_chunk,
                                                .context = &collector}) &&
                    join_chunks(&collector, db->task);
    for (size_t i = 0; i < collector.chunks.count; i++) free(collector.chunks.items[i].items);
    for (size_t i = 0; i < TASK_MAX_THREADS; i++) {
        collection->damaged += collector.workers[i].damaged;
        free(collector.workers[i].items);
    }
    free(collector.chunks.items);
    return ok;
}
