#include "core/read/nsys/database.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/model/capture.h"

enum { STEPS_BETWEEN_WATCHES = 200000 };

void database_configure(void) {
    /* The allocator's statistics take a global lock, which would serialise the scanning threads. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static bool has_companion(const char *path, const char *suffix) {
    char *name = string_printf("%s%s", path, suffix);
    struct stat status;
    const bool found = stat(name, &status) == 0 && status.st_size > 0;
    free(name);
    return found;
}

/* SQLite's own rule. A journal in PERSIST mode outlives its transaction, which ends by zeroing the header. */
static bool has_hot_journal(const char *path) {
    if (!has_companion(path, "-journal")) return false;
    char *name = string_printf("%s-journal", path);
    const int file = open(name, O_RDONLY | O_CLOEXEC);
    free(name);
    unsigned char first = 0;
    const bool is_finished = file >= 0 && read(file, &first, 1) == 1 && first == 0;
    if (file >= 0) close(file);
    return !is_finished;
}

/* "immutable" skips locks and side files. A write-ahead log that holds rows must be read, though, and the
 * "unix-none" layer with exclusive locking does that in private memory. */
static char *uri_for(const char *path) {
    struct buffer uri = {0};
    buffer_add(&uri, "file://");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        buffer_printf(&uri, *at == '/' ? "%c" : "%%%02X", *at);
    buffer_add(&uri, has_companion(path, "-wal") ? "?mode=ro&vfs=unix-none" : "?immutable=1");
    return buffer_take(&uri);
}

/* SQLite would call both of these "malformed"; the user needs to know which it is. */
static bool check_whole(const char *path, struct error *error) {
    enum { HEADER_BYTES = 100, RESERVED_LOCK_BYTE = 0x40000001 };
    unsigned char header[HEADER_BYTES] = {0};
    struct stat status = {0};
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = RESERVED_LOCK_BYTE, .l_len = 1};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool has_header =
        file >= 0 && fstat(file, &status) == 0 && read(file, header, sizeof header) == HEADER_BYTES;
    const bool locked = file >= 0 && fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (file >= 0) close(file);
    if (locked || has_hot_journal(path))
        return error_set(error, "it is still being written, or its export was interrupted. Wait for nsys "
                                "export to finish, or run it again");
    const int64_t page_bytes = header[17] == 1 ? 65536 : header[16] << 8;
    const int64_t pages = (int64_t)header[28] << 24 | header[29] << 16 | header[30] << 8 | header[31];
    const bool count_is_valid = !memcmp(header + 24, header + 92, 4) && !has_companion(path, "-wal");
    if (!has_header || (count_is_valid && pages * page_bytes > status.st_size))
        return error_set(error,
                         "it is truncated: it has %" PRId64 " of %" PRId64
                         " bytes. Let the copy or export finish, or make it again",
                         (int64_t)status.st_size, MAX(pages * page_bytes, (int64_t)HEADER_BYTES));
    if (count_is_valid && pages * page_bytes < status.st_size)
        return error_set(error, "it is longer than its header says, so it is still being written, or its "
                                "export was interrupted. Wait for nsys export to finish, or run it again");
    return true;
}

int database_connect(const struct database *db, sqlite3 **connection) {
    int status = sqlite3_open_v2(db->uri, connection,
                                 SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    if (status != SQLITE_OK) return status;
    sqlite3_db_config(*connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(*connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_db_config(*connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    status = sqlite3_exec(*connection, buffer_text(&db->attachments), NULL, NULL, NULL);
    if (status != SQLITE_OK) return status;
    /* Each page is read once, so a cache that fits the processor's own is the fastest. */
    return sqlite3_exec(
        *connection,
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA trusted_schema = OFF; PRAGMA query_only = ON;"
        "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0; PRAGMA cache_size = -128",
        NULL, NULL, NULL);
}

bool database_fail(const struct database *db, int status, const char *table) {
    if (status == SQLITE_NOMEM) memory_exhausted();
    if (status == SQLITE_IOERR || status == SQLITE_CANTOPEN)
        return error_set(db->error, "it cannot be read (%s). Check the disk, or copy it again",
                         sqlite3_errstr(status));
    if (status == SQLITE_ERROR)
        return error_set(db->error, "its table %s is not as nsys writes it. Export the report again", table);
    return error_set(db->error, "it is damaged: reading %s gave \"%s\". Copy or export it again", table,
                     sqlite3_errstr(status));
}

static bool query(const struct database *db, const char *table, const char *sql, database_row *visit,
                  void *context) {
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(db->connection, sql, -1, &statement, NULL);
    const int count = sqlite3_column_count(statement);
    while (statement && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        sqlite3_value *values[DATABASE_MAX_COLUMNS] = {0};
        for (int i = 0; i < MIN(count, DATABASE_MAX_COLUMNS); i++)
            values[i] = sqlite3_column_value(statement, i);
        visit(context, values);
    }
    sqlite3_finalize(statement);
    return status == SQLITE_DONE || database_fail(db, status, table);
}

static void note_table(void *context, sqlite3_value **values) {
    struct database *db = context;
    pool_add_text(value_or(values[1], 0) > 0 ? &db->tables : &db->not_tables, value_text(values[0]));
}

static int watch(void *task) {
    return !task_continues(task);
}

bool database_open(struct database *db, const char *path, struct task *task, struct error *error) {
    *db = (struct database){.task = task, .error = error};
    char *real_path = realpath(path, NULL);
    if (!real_path) return database_fail(db, SQLITE_CANTOPEN, "");
    const bool whole = check_whole(real_path, error);
    db->uri = uri_for(real_path);
    free(real_path);
    if (!whole) return false;
    const int status = database_connect(db, &db->connection);
    if (status != SQLITE_OK) return database_fail(db, status, "the list of tables");
    sqlite3_progress_handler(db->connection, STEPS_BETWEEN_WATCHES, watch, task);
    return query(db, "the list of tables",
                 "SELECT name, rootpage FROM sqlite_master WHERE type IN ('table', 'view')", note_table, db);
}

void database_close(struct database *db) {
    sqlite3_close(db->connection);
    pool_free(&db->tables);
    pool_free(&db->not_tables);
    for (size_t i = 0; i < db->segments.count; i++) free(db->segments.items[i].items);
    free(db->segments.items);
    free(db->attachments.text);
    free(db->uri);
    *db = (struct database){0};
}

bool database_has(const struct database *db, const char *table) {
    return pool_find_text(&db->tables, table) != NO_ID || pool_find_text(&db->not_tables, table) != NO_ID;
}

bool database_has_rows(const struct database *db, const char *table) {
    if (pool_find_text(&db->tables, table) == NO_ID) return database_has(db, table);
    if (db->segments.count) return db->segments.items[pool_find_text(&db->tables, table)].count;
    char *sql = sqlite3_mprintf("SELECT 1 FROM \"%w\" LIMIT 1", table);
    if (!sql) memory_exhausted();
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(db->connection, sql, -1, &statement, NULL);
    if (status == SQLITE_OK) status = sqlite3_step(statement);
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    if (status == SQLITE_NOMEM) memory_exhausted();
    return status != SQLITE_DONE;
}

typedef bool table_test(const struct database *db, const char *table);

static size_t count_tables(const struct database *db, table_test *test, const char *const *tables,
                           size_t count) {
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) passed += test(db, tables[i]);
    return passed;
}

/* An exporter that meets an error commits what it has, so the file is a sound database that only stops
 * early. It describes the session, then writes the events, and then closes with names and metadata. The lack
 * of those proves nothing by itself: --tables leaves them out too, and leaves no other sign. */
static bool stops_early(const struct database *db) {
    static const char *const closing[] = {"ThreadNames", "ENUM_NSYS_EVENT_TYPE", "META_DATA_CAPTURE",
                                          "META_DATA_EXPORT", "EXPORT_META_DATA"};
    static const char *const opening[] = {"StringIds", "TARGET_INFO_SYSTEM_ENV",
                                          "TARGET_INFO_SESSION_START_TIME", "ANALYSIS_DETAILS"};
    static const char *const logs[] = {"ANALYSIS_FILE", "ProcessStreams", "DIAGNOSTIC_EVENT"};
    if (count_tables(db, database_has_rows, closing, COUNT_OF(closing))) return false;
    /* --lazy=false creates every table before it fills any, and this one never stays empty. */
    if (database_has(db, "META_DATA_EXPORT")) return true;
    const size_t opening_count = count_tables(db, database_has, opening, COUNT_OF(opening));
    const size_t log_count = count_tables(db, database_has, logs, COUNT_OF(logs));
    const bool stops_before_events =
        opening_count + log_count == pool_count(&db->tables) + pool_count(&db->not_tables);
    /* Someone who picks tables might take a few of these, but hardly all of them and nothing of the end. */
    const bool begins_as_full_export = opening_count == COUNT_OF(opening) && log_count > 1;
    return stops_before_events || begins_as_full_export;
}

bool database_check_export(const struct database *db) {
    static const char *const signs[] = {"NVTX_EVENTS",      "StringIds",        "ANALYSIS_DETAILS",
                                        "META_DATA_EXPORT", "EXPORT_META_DATA", "CUPTI_ACTIVITY_KIND_KERNEL"};
    if (!count_tables(db, database_has, signs, COUNT_OF(signs)))
        return error_set(db->error,
                         "this is an SQLite database, but not an Nsight Systems export. Make one with:\n"
                         "  " NSYS_EXPORT_ADVICE(" report.nsys-rep"));
    if (stops_early(db))
        return error_set(
            db->error,
            "the export is incomplete: it stops where a failed nsys export does. Export it again, and "
            "read what nsys says: the report may be damaged, or from a newer nsys. If you use --tables, "
            "add META_DATA_EXPORT to them:\n"
            "  " NSYS_EXPORT_ADVICE(" --force-overwrite true report.nsys-rep"));
    return true;
}

static void note_verdict(void *context, sqlite3_value **values) {
    bool *is_sound = context;
    *is_sound = !strcmp(value_text(values[0]), "ok");
}

bool database_check_pages(const struct database *db) {
    bool is_sound = false;
    return query(db, "its pages", "PRAGMA quick_check(1)", note_verdict, &is_sound) &&
           (is_sound || database_fail(db, SQLITE_CORRUPT, "its pages"));
}

static void note_column(void *names, sqlite3_value **values) {
    pool_add_text(names, value_text(values[1]));
}

bool database_columns(const struct database *db, const char *table, const char *columns,
                      struct buffer *list) {
    if (pool_find_text(&db->not_tables, table) != NO_ID)
        return error_set(
            db->error,
            "its %s is a view, not a table. Open the export as nsys wrote it, or copy the view into a table",
            table);
    struct pool present = {0};
    char *sql = string_printf("PRAGMA table_info(%s)", table);
    bool ok = query(db, table, sql, note_column, &present);
    for (const char *name = columns; ok && *name;) {
        const bool required = *name == '!';
        name += required;
        const int length = (int)strcspn(name, ",");
        if (name != columns + required) buffer_add(list, ",");
        if (pool_find(&present, name, (size_t)length) != NO_ID)
            buffer_printf(list, "[%.*s]", length, name);
        else if (required)
            ok = error_set(
                db->error,
                "its table %s has no column \"%.*s\". Export the report again with nsys export --type sqlite",
                table, length, name);
        else
            buffer_add(list, "NULL");
        name += length + (name[length] == ',');
    }
    free(sql);
    pool_free(&present);
    return ok;
}

static void note_rowids(void *context, sqlite3_value **values) {
    struct segments *segments = context;
    if (sqlite3_value_type(values[0]) != SQLITE_NULL)
        ARRAY_PUSH(*segments, (struct segment){.first = sqlite3_value_int64(values[0]),
                                               .last = sqlite3_value_int64(values[1]),
                                               .schema = "main"});
}

bool database_segments(const struct database *db, const char *table, struct segments *segments) {
    if (db->segments.count) {
        const struct segments *own = &db->segments.items[pool_find_text(&db->tables, table)];
        for (size_t i = 0; i < own->count; i++) ARRAY_PUSH(*segments, own->items[i]);
        return true;
    }
    char *sql =
        string_printf("SELECT (SELECT min(_rowid_) FROM %s), (SELECT max(_rowid_) FROM %s)", table, table);
    const bool ok = query(db, table, sql, note_rowids, segments);
    free(sql);
    return ok && (!segments->count || segments->items[0].first <= segments->items[0].last ||
                  database_fail(db, SQLITE_CORRUPT, table));
}

bool database_rows(const struct database *db, const char *table, const char *columns, const char *condition,
                   database_row *visit, void *context) {
    if (!database_has(db, table)) return true;
    struct buffer list = {0};
    struct segments segments = {0};
    const bool is_sliced = db->segments.count;
    bool ok = database_columns(db, table, columns, &list) &&
              (!is_sliced || database_segments(db, table, &segments));
    for (size_t i = 0; ok && i < (is_sliced ? segments.count : 1); i++) {
        struct buffer sql = {0};
        buffer_printf(&sql, "SELECT %s FROM ", list.text);
        if (is_sliced) buffer_printf(&sql, "%s.", segments.items[i].schema);
        buffer_printf(&sql, "%s WHERE (%s)", table, condition ? condition : "1");
        if (is_sliced)
            buffer_printf(&sql, " AND _rowid_ BETWEEN %" PRId64 " AND %" PRId64, segments.items[i].first,
                          segments.items[i].last);
        ok = query(db, table, sql.text, visit, context);
        free(sql.text);
    }
    free(segments.items);
    free(list.text);
    return ok;
}

const char *value_text(sqlite3_value *value) {
    if (sqlite3_value_type(value) == SQLITE_NULL) return "";
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text && sqlite3_value_bytes(value)) memory_exhausted();
    return text ? text : "";
}
