/* A table of events is shared out among the slices. Any other, such as that of the strings, is whole in each.
 * Its first row tells which it is, since no event is in two slices. */
#include "core/read/nsys/joining.h"

#include <string.h>
#include <unistd.h>

#include "core/read/nsys/database.h"

enum { STEPS_BETWEEN_WATCHES = 100000 };

struct joining {
    sqlite3 *whole;
    struct pool tables; /* those that it has so far */
};

/* The format, which is SQLite's, may use the name twice. NULL on an error. */
static sqlite3_stmt *prepare(sqlite3 *connection, const char *format, const char *name) {
    char *sql = sqlite3_mprintf(format, name, name);
    sqlite3_stmt *statement = NULL;
    if (!sql) memory_exhausted();
    sqlite3_prepare_v2(connection, sql, -1, &statement, NULL);
    sqlite3_free(sql);
    return statement;
}

static bool execute(sqlite3 *connection, const char *format, const char *name) {
    sqlite3_stmt *statement = prepare(connection, format, name);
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

static enum likeness compare_table(sqlite3 *whole, const char *table) {
    sqlite3_stmt *known = prepare(whole, "SELECT * FROM main.\"%w\"", table),
                 *fresh = prepare(whole, "SELECT * FROM slice.\"%w\"", table);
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

static bool create_table(sqlite3 *whole, const char *table) {
    sqlite3_stmt *schema = prepare(whole, "SELECT sql FROM slice.sqlite_master WHERE name = %Q", table);
    char *sql = sqlite3_step(schema) == SQLITE_ROW
                    ? memory_string(value_text(sqlite3_column_value(schema, 0)))
                    : NULL;
    sqlite3_finalize(schema);
    const bool ok = sql && execute(whole, "%s", sql);
    free(sql);
    return ok;
}

static bool describes_export(const char *table) {
    return !strcmp(table, "META_DATA_EXPORT") || !strcmp(table, "EXPORT_META_DATA");
}

static bool join_table(struct joining *joining, const char *table) {
    static const char append[] = "INSERT INTO main.\"%w\" SELECT * FROM slice.\"%w\"";
    if (pool_find_text(&joining->tables, table) == NO_ID) {
        pool_add_text(&joining->tables, table);
        return create_table(joining->whole, table) && execute(joining->whole, append, table) &&
               (!describes_export(table) ||
                execute(joining->whole,
                        "UPDATE main.\"%w\" SET value = '' WHERE name = 'EXPORT_PARAM_TIMES_TO_EXPORT'",
                        table));
    }
    const enum likeness likeness = describes_export(table) ? SAME_ROWS : compare_table(joining->whole, table);
    return likeness == SAME_ROWS || (likeness == OTHER_ROWS && execute(joining->whole, append, table));
}

/* Copying reads every page of the slice, so a hole that a full disk left in it shows. */
static bool join_slice(struct joining *joining, const char *path, struct task *task) {
    struct database slice;
    struct error unused;
    bool ok = database_open(&slice, path, task, &unused) && database_check_export(&slice) &&
              !pool_count(&slice.not_tables) && execute(joining->whole, "ATTACH %Q AS slice", slice.uri);
    for (uint32_t id = 0; ok && id < pool_count(&slice.tables); id++)
        ok = join_table(joining, pool_text(&slice.tables, id));
    database_close(&slice);
    return ok && execute(joining->whole, "DETACH %s", "slice") && unlink(path) == 0;
}

static int watch(void *task) {
    return !task_continues(task);
}

bool join_slices(const char *const *slices, size_t count, const char *whole, struct task *task) {
    struct joining joining = {0};
    /* So that no path can pass for a URI. */
    char *path = string_printf("%s%s", *whole == '/' ? "" : "./", whole);
    bool ok =
        sqlite3_open_v2(path, &joining.whole,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                        "unix-none") == SQLITE_OK &&
        sqlite3_exec(joining.whole, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL,
                     NULL) == SQLITE_OK;
    if (ok) sqlite3_progress_handler(joining.whole, STEPS_BETWEEN_WATCHES, watch, task);
    for (size_t i = 0; ok && i < count; i++)
        ok = join_slice(&joining, slices[i], task) && task_advance(task, (double)(i + 1) / (double)count);
    ok &= sqlite3_close(joining.whole) == SQLITE_OK;
    pool_free(&joining.tables);
    free(path);
    return ok;
}
