/* Which SQLite files are whole exports. */
#include "core/read/nsys/database.h"
#include "tests/support/check.h"

/* The order in which exporter 2025.6 creates its tables, as far as the events. One that fails keeps a prefix.
 */
static const char *const EXPORT_ORDER[] = {"StringIds",
                                           "ANALYSIS_FILE",
                                           "ProcessStreams",
                                           "TARGET_INFO_SYSTEM_ENV",
                                           "TARGET_INFO_SESSION_START_TIME",
                                           "ANALYSIS_DETAILS",
                                           "DIAGNOSTIC_EVENT",
                                           "PROCESSES",
                                           "NVTX_EVENTS"};

static void run_sql(sqlite3 *db, const char *sql) {
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static sqlite3 *open_for_writing(const char *path) {
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    run_sql(db, "PRAGMA synchronous = OFF");
    return db;
}

static const char *copy_file(const char *from, const char *name) {
    const struct buffer whole = file_contents(from);
    const char *path = scratch_write(name, whole.text, whole.length);
    free(whole.text);
    return path;
}

/* These tables of a real export, and then whatever `sql` does. */
static const char *write_tables(const char *const *tables, size_t count, const char *sql) {
    const char *path = scratch_path("tables.sqlite");
    sqlite3 *db = open_for_writing(path);
    run_sql(db, "ATTACH '" CAPTURE("kit-v1") "' AS whole");
    for (size_t i = 0; i < count; i++) {
        char *copy = string_printf("CREATE TABLE %s AS SELECT * FROM whole.%s", tables[i], tables[i]);
        run_sql(db, copy);
        free(copy);
    }
    run_sql(db, "DETACH whole");
    run_sql(db, sql);
    sqlite3_close(db);
    return path;
}

static void assert_whole_run(const char *path) {
    struct program *program = START(path);
    assert_contains(program_report(program, REPORT_TEXT), "82.1 fps");
    program_end(program);
}

TEST(a_failed_export_is_refused_wherever_it_stopped) {
    assert_refused(START(CAPTURE("faults/failed-export")), "the export is incomplete");
    assert_refused(START(CAPTURE("faults/failed-export")), "--force-overwrite true");
    for (size_t count = 1; count <= COUNT_OF(EXPORT_ORDER); count++)
        assert_refused(START(write_tables(EXPORT_ORDER, count, "")), "the export is incomplete");
}

TEST(a_failed_export_with_all_its_tables_is_refused) {
    assert_refused(START(write_tables(EXPORT_ORDER, COUNT_OF(EXPORT_ORDER),
                                      "CREATE TABLE META_DATA_EXPORT (name, value)")),
                   "the export is incomplete");
}

TEST(chosen_tables_open) {
    static const char *const chosen[] = {"StringIds",
                                         "NVTX_EVENTS",
                                         "ANALYSIS_DETAILS",
                                         "PROCESSES",
                                         "TARGET_INFO_SYSTEM_ENV",
                                         "TARGET_INFO_SESSION_START_TIME",
                                         "ProcessStreams",
                                         "ThreadNames",
                                         "DIAGNOSTIC_EVENT",
                                         "ANALYSIS_FILE"};
    for (size_t count = 2; count <= COUNT_OF(chosen); count++)
        assert_whole_run(write_tables(chosen, count, ""));
    /* What the refusal advises. */
    assert_whole_run(
        write_tables(EXPORT_ORDER, COUNT_OF(EXPORT_ORDER),
                     "CREATE TABLE META_DATA_EXPORT AS SELECT 'EXPORT_PARAM_LAZY' AS name, 'true' AS value"));
}

TEST(only_a_journal_with_an_open_transaction_is_refused) {
    const char *journal = scratch_path("kept.sqlite-journal"),
               *path = copy_file(CAPTURE("kit-v1"), "kept.sqlite");
    sqlite3 *db = open_for_writing(path);
    run_sql(db, "PRAGMA journal_mode = PERSIST; CREATE TABLE mine (note)");
    const struct buffer finished = file_contents(journal);
    assert_true(finished.length > 0);
    free(finished.text);
    assert_whole_run(path);

    /* A copy taken now is what a crash would leave: no lock, and half of the change. */
    run_sql(db, "BEGIN; UPDATE NVTX_EVENTS SET start = start + 1");
    assert_int_equal(sqlite3_db_cacheflush(db), SQLITE_OK);
    copy_file(journal, "crashed.sqlite-journal");
    assert_refused(START(copy_file(path, "crashed.sqlite")), "still being written");
    sqlite3_close(db);
}

TEST(an_empty_table_has_no_rows) {
    const char *path = write_tables(EXPORT_ORDER, 1,
                                    "CREATE TABLE OSRT_API (start); CREATE TABLE \"odd \"\"name\" (start);"
                                    "CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL "
                                    "SELECT n + 1 FROM r) SELECT n FROM r WHERE n < 0");
    struct task task = {0};
    struct error error = {0};
    struct database db;
    assert_true(database_open(&db, path, &task, &error));
    assert_true(database_has_rows(&db, "StringIds"));
    assert_true(database_has(&db, "OSRT_API"));
    assert_false(database_has_rows(&db, "OSRT_API"));
    assert_false(database_has_rows(&db, "odd \"name"));
    assert_false(database_has_rows(&db, "NVTX_EVENTS"));
    assert_true(database_has_rows(&db, "endless"));
    assert_string_equal(error.text, "");
    database_close(&db);
}

RUN_TESTS(CASE(a_failed_export_is_refused_wherever_it_stopped),
          CASE(a_failed_export_with_all_its_tables_is_refused), CASE(chosen_tables_open),
          CASE(only_a_journal_with_an_open_transaction_is_refused), CASE(an_empty_table_has_no_rows))
