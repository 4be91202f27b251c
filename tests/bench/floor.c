#include "tests/bench/floor.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/cores.h"
#include "core/base/task.h"
#include "tests/support/basics.h"

struct reading {
    const char *path, *sql;
    int64_t last_rowid, parts;
    int text_column;
};

struct sink {
    int text_column;
    int64_t sum;
};

static void swallow(sqlite3_context *call, int count, sqlite3_value **values) {
    struct sink *sink = sqlite3_user_data(call);
    for (int i = 0; i < count; i++)
        sink->sum ^= i == sink->text_column ? sqlite3_value_bytes(values[i]) : sqlite3_value_int64(values[i]);
}

static void finish(sqlite3_context *call) {
    sqlite3_result_null(call);
}

static int64_t ask(const char *path, const char *sql, int text_column, int64_t first, int64_t last) {
    struct sink sink = {.text_column = text_column};
    sqlite3 *db = NULL;
    sqlite3_stmt *statement = NULL;
    REQUIRE(sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK);
    sqlite3_create_function(db, "swallow", -1, SQLITE_UTF8, &sink, NULL, swallow, finish);
    REQUIRE(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK);
    sqlite3_bind_int64(statement, 1, first);
    sqlite3_bind_int64(statement, 2, last);
    REQUIRE(sqlite3_step(statement) == SQLITE_ROW);
    const int64_t answer = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return answer;
}

static void read_part(void *context, size_t part, size_t worker) {
    (void)worker;
    const struct reading *reading = context;
    ask(reading->path, reading->sql, reading->text_column,
        reading->last_rowid * (int64_t)part / reading->parts + 1,
        reading->last_rowid * (int64_t)(part + 1) / reading->parts);
}

double floor_seconds(const char *path, const char *table, const char *columns) {
    struct task task = {.threads = cores_available()};
    char *count = string_printf("SELECT max(rowid) FROM %s", table),
         *sql = string_printf("SELECT swallow(%s) FROM %s WHERE rowid BETWEEN ? AND ?", columns, table);
    const char *text = strcasestr(columns, "text");
    int text_column = text ? 0 : -1;
    for (const char *at = columns; text && at < text; at++) text_column += *at == ',';
    const int64_t began_ns = clock_now_ns();
    struct reading reading = {path, sql, ask(path, count, -1, 0, 0), (int64_t)task_workers(&task),
                              text_column};
    task_run(&task, task_workers(&task), read_part, &reading);
    free(count);
    free(sql);
    return ratio(clock_now_ns() - began_ns, NS_PER_S);
}
