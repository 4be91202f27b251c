#include "tests/support/export_file.h"

#include <stdio.h>

#include "tests/support/basics.h"

enum { PYTHON_DOMAIN = 9 };

static const char SCHEMA[] =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
    "CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);"
    "CREATE TABLE ANALYSIS_DETAILS (globalVid INTEGER, duration INTEGER, startTime INTEGER, stopTime "
    "INTEGER);"
    "INSERT INTO ANALYSIS_DETAILS VALUES (0, 3600000000000, 9000000000000, 12600000000000);"
    "CREATE TABLE NVTX_EVENTS (start INTEGER, end INTEGER, eventType INTEGER, rangeId INTEGER, category "
    "INTEGER, color INTEGER, text TEXT,"
    " globalTid INTEGER, endGlobalTid INTEGER, textId INTEGER, domainId INTEGER, uint64Value INTEGER, "
    "int64Value INTEGER, doubleValue REAL,"
    " uint32Value INTEGER, int32Value INTEGER, floatValue REAL, jsonTextId INTEGER, jsonText TEXT, "
    "binaryData TEXT);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start INTEGER, end INTEGER, eventClass INTEGER DEFAULT 0, "
    "globalTid INTEGER, correlationId INTEGER,"
    " nameId INTEGER, returnValue INTEGER DEFAULT 0, callchainId INTEGER);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start INTEGER, end INTEGER, deviceId INTEGER, contextId "
    "INTEGER DEFAULT 1, greenContextId INTEGER,"
    " streamId INTEGER DEFAULT 7, correlationId INTEGER, globalPid INTEGER, demangledName INTEGER, shortName "
    "INTEGER, mangledName INTEGER,"
    " launchType INTEGER DEFAULT 1, cacheConfig INTEGER DEFAULT 1, registersPerThread INTEGER DEFAULT 32, "
    "gridX INTEGER DEFAULT 64,"
    " gridY INTEGER DEFAULT 2, gridZ INTEGER DEFAULT 1, blockX INTEGER DEFAULT 128, blockY INTEGER DEFAULT "
    "1, blockZ INTEGER DEFAULT 1,"
    " staticSharedMemory INTEGER DEFAULT 0, dynamicSharedMemory INTEGER DEFAULT 0, localMemoryPerThread "
    "INTEGER DEFAULT 0,"
    " localMemoryTotal INTEGER DEFAULT 254803968, gridId INTEGER DEFAULT 70000);";

static sqlite3_stmt *prepare(const struct export_file *file, const char *sql) {
    sqlite3_stmt *statement = NULL;
    REQUIRE(sqlite3_prepare_v2(file->db, sql, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

static void insert(sqlite3_stmt *statement, const int64_t *values, int count) {
    for (int i = 0; i < count; i++) sqlite3_bind_int64(statement, i + 1, values[i]);
    REQUIRE(sqlite3_step(statement) == SQLITE_DONE);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
}

struct export_file export_create(const char *path) {
    struct export_file file = {.path = path};
    REQUIRE(sqlite3_open(path, &file.db) == SQLITE_OK);
    export_sql(&file, "%s", SCHEMA);
    file.event = prepare(&file, "INSERT INTO NVTX_EVENTS (start, eventType, globalTid, domainId, end, "
                                "textId, text, jsonText) VALUES (?,?,?,?,?,?,?,?)");
    file.string = prepare(&file, "INSERT INTO StringIds VALUES (?,?)");
    file.call = prepare(&file, "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, "
                               "correlationId, nameId) VALUES (?,?,?,?,?)");
    file.kernel =
        prepare(&file, "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, correlationId, "
                       "globalPid, shortName, demangledName) VALUES (?,?,?,?,?,?6,?6)");
    export_on_thread(&file, 100, 100);
    return file;
}

const char *export_finish(struct export_file *file) {
    sqlite3_stmt *const statements[] = {file->event,   file->string,         file->call,   file->kernel,
                                        file->os_call, file->context_switch, file->sample, file->level};
    for (size_t i = 0; i < COUNT_OF(statements); i++) sqlite3_finalize(statements[i]);
    export_sql(file, "COMMIT");
    REQUIRE(sqlite3_close(file->db) == SQLITE_OK);
    pool_free(&file->strings);
    return file->path;
}

void export_on_thread(struct export_file *file, int64_t pid, int64_t tid) {
    file->thread = INT64_C(1) << 48 | pid << 24 | tid;
}

void export_sql(const struct export_file *file, const char *format, ...) {
    struct buffer sql = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&sql, format, arguments);
    va_end(arguments);
    const int status = sqlite3_exec(file->db, sql.text, NULL, NULL, NULL);
    if (status != SQLITE_OK) fprintf(stderr, "%s: %s\n", sql.text, sqlite3_errmsg(file->db));
    free(sql.text);
    REQUIRE(status == SQLITE_OK);
}

int64_t export_string(struct export_file *file, const char *text) {
    const uint32_t fresh = pool_count(&file->strings), id = pool_add_text(&file->strings, text);
    const int64_t number = 200 + (int64_t)id;
    if (id != fresh) return number;
    sqlite3_bind_text(file->string, 2, text, -1, SQLITE_STATIC);
    insert(file->string, &number, 1);
    return number;
}

static void add_event(struct export_file *file, int type, int domain, const char *name, int64_t start_ns) {
    if (name && file->inline_names)
        sqlite3_bind_text(file->event, 7, name, -1, SQLITE_STATIC);
    else if (name)
        sqlite3_bind_int64(file->event, 6, export_string(file, name));
    insert(file->event, (const int64_t[]){start_ns, type, file->thread, domain}, 4);
}

void export_event(struct export_file *file, int type, const char *name, int64_t start_ns, int64_t end_ns) {
    if (end_ns >= 0) sqlite3_bind_int64(file->event, 5, end_ns);
    add_event(file, type, 1, name, start_ns);
}

void export_range(struct export_file *file, const char *name, int64_t start_ns, int64_t end_ns) {
    export_event(file, 59, name, start_ns, end_ns);
}

void export_sample(struct export_file *file, int64_t time_ns, const char *json) {
    static const char domain[] = "Python Periodic Sampling";
    if (pool_find_text(&file->strings, domain) == NO_ID) {
        export_string(file, domain);
        add_event(file, 75, PYTHON_DOMAIN, domain, time_ns);
    }
    if (json) sqlite3_bind_text(file->event, 8, json, -1, SQLITE_STATIC);
    add_event(file, 34, PYTHON_DOMAIN, NULL, time_ns);
}

void export_call(struct export_file *file, const char *name, int64_t correlation, int64_t start_ns,
                 int64_t end_ns) {
    insert(file->call,
           (const int64_t[]){start_ns, end_ns, file->thread, correlation, export_string(file, name)}, 5);
}

void export_kernel(struct export_file *file, const char *name, int64_t correlation, int device,
                   int64_t start_ns, int64_t end_ns) {
    insert(file->kernel,
           (const int64_t[]){start_ns, end_ns, device, correlation, file->thread >> 24 << 24,
                             export_string(file, name)},
           6);
}

void export_os_call(struct export_file *file, const char *name, int64_t start_ns, int64_t end_ns) {
    if (!file->os_call) {
        export_sql(file,
                   "CREATE TABLE OSRT_API (start INTEGER, end INTEGER, eventClass INTEGER DEFAULT 27, "
                   "globalTid INTEGER, correlationId INTEGER, nameId INTEGER, returnValue INTEGER DEFAULT 0, "
                   "nestingLevel INTEGER DEFAULT 0, callchainId INTEGER)");
        file->os_call =
            prepare(file, "INSERT INTO OSRT_API (start, globalTid, nameId, end) VALUES (?,?,?,?)");
    }
    insert(file->os_call, (const int64_t[]){start_ns, file->thread, export_string(file, name), end_ns},
           end_ns < 0 ? 3 : 4);
}

void export_off_cpu(struct export_file *file, int64_t start_ns, int64_t end_ns) {
    if (!file->context_switch) {
        export_sql(file,
                   "CREATE TABLE SCHED_EVENTS (start INTEGER, cpu INTEGER DEFAULT 0, isSchedIn INTEGER, "
                   "globalTid INTEGER, threadState INTEGER DEFAULT 0, threadBlock INTEGER)");
        file->context_switch =
            prepare(file, "INSERT INTO SCHED_EVENTS (start, isSchedIn, globalTid) VALUES (?,?,?)");
    }
    insert(file->context_switch, (const int64_t[]){start_ns, false, file->thread}, 3);
    if (end_ns >= 0) insert(file->context_switch, (const int64_t[]){end_ns, true, file->thread}, 3);
}

void export_native_sample(struct export_file *file, int64_t time_ns, const char *function, const char *module,
                          const char *caller) {
    if (!file->sample) {
        export_sql(
            file,
            "CREATE TABLE COMPOSITE_EVENTS (id INTEGER PRIMARY KEY, start, globalTid, cpuCycles DEFAULT 1);"
            "CREATE TABLE SAMPLING_CALLCHAINS (id, symbol, module, stackDepth, originalIP DEFAULT 1)");
        file->sample = prepare(file, "INSERT INTO COMPOSITE_EVENTS (start, globalTid) VALUES (?,?)");
        file->level = prepare(
            file, "INSERT INTO SAMPLING_CALLCHAINS (id, symbol, module, stackDepth) VALUES (?,?,?,?)");
    }
    insert(file->sample, (const int64_t[]){time_ns, file->thread}, 2);
    const int64_t id = sqlite3_last_insert_rowid(file->db);
    insert(file->level, (const int64_t[]){id, export_string(file, function), export_string(file, module), 0},
           4);
    insert(file->level, (const int64_t[]){id, export_string(file, caller), export_string(file, "app"), 1}, 4);
}
