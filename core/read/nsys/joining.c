/* A table of events is shared out among the slices. Any other, such as that of the strings, is whole in each.
 * Its first row tells which it is, since no event is in two slices. */
#include "core/read/nsys/joining.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/base/sort.h"

enum { STEPS_BETWEEN_WATCHES = 100000, PROBES_OF_TABLE = 4096, MOST_SEGMENTS = 16384 };
static const int64_t HIGHEST_ROWID = INT64_MAX / MOST_SEGMENTS / 2;

/* The format is SQLite's. NULL on an error. */
static sqlite3_stmt *prepare(sqlite3 *connection, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *sql = sqlite3_vmprintf(format, values);
    va_end(values);
    sqlite3_stmt *statement = NULL;
    if (!sql) memory_exhausted();
    sqlite3_prepare_v2(connection, sql, -1, &statement, NULL);
    sqlite3_free(sql);
    return statement;
}

static bool execute(sqlite3_stmt *statement) {
    const bool ok = statement && sqlite3_step(statement) == SQLITE_DONE;
    sqlite3_finalize(statement);
    return ok;
}

static bool same_value(sqlite3_stmt *a, sqlite3_stmt *b, int column) {
    const int type = sqlite3_column_type(a, column);
    if (type != sqlite3_column_type(b, column)) return false;
    if (type == SQLITE_INTEGER) return sqlite3_column_int64(a, column) == sqlite3_column_int64(b, column);
    const void *own = sqlite3_column_blob(a, column), *other = sqlite3_column_blob(b, column);
    const int length = sqlite3_column_bytes(a, column);
    return length == sqlite3_column_bytes(b, column) && (!length || !memcmp(own, other, (size_t)length));
}

static bool same_row(sqlite3_stmt *a, sqlite3_stmt *b) {
    for (int column = 0; column < sqlite3_column_count(a); column++)
        if (!same_value(a, b, column)) return false;
    return true;
}

enum likeness { OTHER_ROWS, SAME_ROWS, SOME_ROWS_SAME };

static enum likeness compare_table(sqlite3 *connection, const char *table, const char *schema,
                                   const char *fresh_schema) {
    sqlite3_stmt *known = prepare(connection, "SELECT * FROM %s.\"%w\"", schema, table),
                 *fresh = prepare(connection, "SELECT * FROM %s.\"%w\"", fresh_schema, table);
    size_t same = 0;
    int known_status = sqlite3_step(known), fresh_status = sqlite3_step(fresh);
    for (; known_status == SQLITE_ROW && fresh_status == SQLITE_ROW && same_row(known, fresh); same++) {
        known_status = sqlite3_step(known);
        fresh_status = sqlite3_step(fresh);
    }
    sqlite3_finalize(known);
    sqlite3_finalize(fresh);
    return known_status == SQLITE_DONE && fresh_status == SQLITE_DONE ? SAME_ROWS
           : same                                                     ? SOME_ROWS_SAME
                                                                      : OTHER_ROWS;
}

static bool describes_export(const char *table) {
    return !strcmp(table, "META_DATA_EXPORT") || !strcmp(table, "EXPORT_META_DATA");
}

/* `probe` gives the time of the first row from a rowid on. A table without times counts as in the first
 * stripe. */
static int64_t stripe_at(const struct slice_set *set, sqlite3_stmt *probe, int64_t rowid) {
    if (!probe) return 0;
    sqlite3_bind_int64(probe, 1, rowid);
    const int64_t time_ns = sqlite3_step(probe) == SQLITE_ROW ? sqlite3_column_int64(probe, 0) : 0;
    sqlite3_reset(probe);
    return (int64_t)search_at_least(set->stripe_starts_ns, 0, set->stripes - 1,
                                    MIN(time_ns, INT64_MAX - 1) + 1);
}

/* Rows come in long runs of rising time, so a few probes find where a stripe ends. A stray row between two
 * probes keeps its place. */
static void cut_by_stripe(const struct database *db, const struct slice_set *set, const char *table,
                          struct segment all, struct segments *segments) {
    static const char *const time_columns[] = {"start", "timestamp"};
    sqlite3_stmt *probe = NULL;
    for (size_t i = 0; !probe && i < COUNT_OF(time_columns); i++)
        probe = prepare(db->connection, "SELECT %s FROM %s.\"%w\" WHERE _rowid_ >= ?", time_columns[i],
                        all.schema, table);
    for (struct segment part = all; part.first <= all.last && segments->count <= MOST_SEGMENTS;
         part.first = part.last + 1) {
        part.stripe = stripe_at(set, probe, part.first);
        part.last = part.first;
        for (int64_t step = (all.last - all.first) / PROBES_OF_TABLE + 1; step;) {
            if (step <= all.last - part.last && stripe_at(set, probe, part.last + step) == part.stripe)
                part.last += step;
            else
                step /= 2;
        }
        ARRAY_PUSH(*segments, part);
    }
    sqlite3_finalize(probe);
}

/* Turns a segment for each slice into one for each stripe. */
static bool order_segments(const struct database *db, const struct slice_set *set, const char *table,
                           struct segments *segments) {
    struct segments ordered = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < segments->count; i++) {
        ok = segments->items[i].first >= 0 && segments->items[i].last <= HIGHEST_ROWID;
        if (ok) cut_by_stripe(db, set, table, segments->items[i], &ordered);
    }
    free(segments->items);
    *segments = ordered;
    if (!ok || ordered.count > MOST_SEGMENTS) return false;
    sort_by_leading_time(ordered.items, ordered.count, sizeof *ordered.items);
    int64_t rowid = 1;
    for (size_t i = 0; i < ordered.count; i++) {
        ordered.items[i].shift = rowid - ordered.items[i].first;
        rowid += ordered.items[i].last - ordered.items[i].first + 1;
    }
    return true;
}

/* Adds the slice's rows as one segment, unless an earlier slice has the same. */
static bool add_table(struct database *db, const struct database *slice, const char *schema,
                      const char *table) {
    const uint32_t id = pool_add_text(&db->tables, table);
    ARRAY_EXTEND(db->segments, (size_t)id + 1);
    struct segments *segments = &db->segments.items[id], own = {0};
    const enum likeness likeness =
        !segments->count          ? OTHER_ROWS
        : describes_export(table) ? SAME_ROWS
                                  : compare_table(db->connection, table, segments->items[0].schema, schema);
    const bool ok =
        likeness == SAME_ROWS || (likeness == OTHER_ROWS && database_segments(slice, table, &own));
    if (ok && own.count) {
        snprintf(own.items[0].schema, sizeof own.items[0].schema, "%s", schema);
        ARRAY_PUSH(*segments, own.items[0]);
    }
    free(own.items);
    return ok;
}

static bool add_slice(struct database *db, const char *path, size_t index) {
    struct database slice;
    const char schema[] = {'s', (char)('0' + index), '\0'};
    const size_t attached = db->attachments.length;
    bool ok = database_open(&slice, path, db->task, db->error) && database_check_export(&slice) &&
              !pool_count(&slice.not_tables);
    if (ok) /* A URI has its quotes escaped. */
        buffer_printf(&db->attachments, "ATTACH '%s' AS %s; PRAGMA %s.cache_size = -128;", slice.uri, schema,
                      schema);
    ok = ok && sqlite3_exec(db->connection, db->attachments.text + attached, NULL, NULL, NULL) == SQLITE_OK;
    for (uint32_t id = 0; ok && id < pool_count(&slice.tables); id++)
        ok = add_table(db, &slice, schema, pool_text(&slice.tables, id));
    database_close(&slice);
    return ok;
}

bool joining_open(struct database *db, const struct slice_set *set, struct task *task, struct error *error) {
    bool ok = database_open(db, set->paths[0], task, error);
    for (size_t i = 0; ok && i < set->count; i++) ok = add_slice(db, set->paths[i], i);
    for (uint32_t id = 0; ok && id < db->segments.count; id++)
        ok = db->segments.items[id].count < 2 ||
             order_segments(db, set, pool_text(&db->tables, id), &db->segments.items[id]);
    return ok;
}

static bool copy_table(sqlite3 *whole, const char *table, const struct segments *segments) {
    const char *schema = segments->count ? segments->items[0].schema : "s0";
    sqlite3_stmt *definition =
        prepare(whole, "SELECT sql FROM %s.sqlite_master WHERE name = %Q", schema, table);
    char *sql = sqlite3_step(definition) == SQLITE_ROW
                    ? memory_string(value_text(sqlite3_column_value(definition, 0)))
                    : NULL;
    sqlite3_finalize(definition);
    bool ok = sql && execute(prepare(whole, "%s", sql));
    free(sql);
    for (const struct segment *part = segments->items; ok && part < ARRAY_END(*segments); part++)
        ok = execute(prepare(
            whole, "INSERT INTO main.\"%w\" SELECT * FROM %s.\"%w\" WHERE _rowid_ BETWEEN %lld AND %lld",
            table, part->schema, table, (long long)part->first, (long long)part->last));
    return ok && (!describes_export(table) ||
                  execute(prepare(
                      whole, "UPDATE main.\"%w\" SET value = '' WHERE name = 'EXPORT_PARAM_TIMES_TO_EXPORT'",
                      table)));
}

static int watch(void *task) {
    return !task_continues(task);
}

bool joining_write(const struct database *db, const char *path, struct task *task) {
    sqlite3 *whole = NULL;
    /* So that no path can pass for a URI. */
    char *file = string_printf("%s%s", *path == '/' ? "" : "./", path);
    bool ok =
        sqlite3_open_v2(file, &whole,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                        "unix-none") == SQLITE_OK &&
        sqlite3_exec(whole, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL) ==
            SQLITE_OK &&
        sqlite3_exec(whole, db->attachments.text, NULL, NULL, NULL) == SQLITE_OK;
    free(file);
    if (ok) sqlite3_progress_handler(whole, STEPS_BETWEEN_WATCHES, watch, task);
    for (uint32_t id = 0; ok && id < db->segments.count; id++)
        ok = copy_table(whole, pool_text(&db->tables, id), &db->segments.items[id]);
    return sqlite3_close(whole) == SQLITE_OK && ok;
}
