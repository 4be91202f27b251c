/* Files that are foreign, damaged, hostile or awkwardly placed. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "tests/support/check.h"

/* Two good ranges of 10 ms, and then whatever `sql` does. */
static const char *write_export(const char *name, const char *sql) {
    struct export_file file = export_create(scratch_path(name));
    export_range(&file, "good", 0, 10 * MS);
    export_range(&file, "good", 20 * MS, 30 * MS);
    export_sql(&file, "%s", sql);
    return export_finish(&file);
}

TEST(foreign_files_are_named_for_what_they_are) {
    static const char *const cases[][3] = {
        {"empty", "", "is empty"},
        {"run.tracy", "tr\xfdP...", "cut short"},
        {"zstd", "tZst...", "cut short"},
        {"a.gz", "\x1f\x8b...", "gzip stream is damaged"},
        {"a.zip", "PK\x03\x04...", "unzip"},
        {"a.qdstrm", "...", "QdstrmImporter"},
        {"a.ncu-rep", "...", "Nsight Compute"},
        {"a.json", "{\"traceEvents\":[]}", "JSON"},
        {"stats.csv", "Time (%),Total Time (ns),Instances,Range\n", "nsys stats"},
        {"notes.txt", "hello\n", "nsys export"},
        {"cut.sqlite", "SQLite format 3", "truncated"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(START(scratch_write_text(cases[i][0], cases[i][1])), cases[i][2]);
    assert_refused(START(scratch_path("absent")), "no such file");
    assert_refused(START("tests"), "folder");
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
    char *pipe = string_printf("%s/pipe", scratch_path("."));
    assert_refused(START(pipe), "pipe");
    free(pipe);
    assert_refused(
        START(write_export("other.sqlite", "DROP TABLE NVTX_EVENTS; DROP TABLE StringIds; DROP TABLE "
                                           "ANALYSIS_DETAILS; DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL")),
        "not an Nsight Systems export");
}

TEST(a_partial_file_is_never_a_shorter_run) {
    struct buffer whole = file_contents(CAPTURE("kit-v1"));
    for (size_t length = 100; length < whole.length; length += whole.length / 7)
        assert_refused(START(scratch_write("cut.sqlite", whole.text, length)), "truncated");
    assert_refused(START(scratch_write("cut.sqlite", whole.text, whole.length / 8192 * 4096)), "truncated");
    scratch_write_text("open.sqlite-journal", "pending");
    assert_refused(START(scratch_write("open.sqlite", whole.text, whole.length)), "still being written");
    memset(whole.text + whole.length / 8192 * 4096, 0xff, 4096);
    assert_refused(START(scratch_write("holed.sqlite", whole.text, whole.length)), "damaged");
    memset(whole.text, 0, 4096);
    assert_refused(START(scratch_write("killed.sqlite", whole.text, whole.length)), "interrupted");
    free(whole.text);
}

TEST(a_lost_page_is_refused_or_harmless) {
    struct program *clean = START(CAPTURE("kit-nsys2023"));
    const struct buffer whole = file_contents(CAPTURE("kit-nsys2023"));
    size_t refusals = 0;
    for (size_t at = 4096; at < whole.length; at += 4096) {
        char *holed = memory_copy(whole.text, whole.length, 1);
        memset(holed + at, 0, 4096);
        struct program *program = START(scratch_write("holed.sqlite", holed, whole.length));
        if (program->loaded)
            assert_true(cJSON_Compare(program_json(program, "zones"), program_json(clean, "zones"), true));
        refusals += !program->loaded;
        program_end(program);
        free(holed);
    }
    assert_true(refusals > 5);
    free(whole.text);
    program_end(clean);
}

TEST(odd_rows_are_counted_and_spoil_nothing) {
    static const char *const cases[][2] = {
        {"'soon', 5, 59, 200", "notices.=damaged-rows"},
        {"1.5, 9, 59, 200", "notices.=damaged-rows"},
        {"-9223372036854775807, 5, 59, 200", "notices.=damaged-rows"},
        {"1, x'00', 59, 200", "notices.=damaged-rows"},
        {"50000000, 40000000, 59, 200", "notices.=empty-ranges"},
        {"50000000, NULL, 59, 200", "notices.=unfinished-ranges"},
        {"50000000, 3600000000000, 59, 200", "notices.=unfinished-ranges"},
        {"50000000, 60000000, 59, -4", "notices.=unknown-names"},
        {"50000000, 60000000, 59, 9223372036854775807", "notices.=unknown-names"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *sql = string_printf(
            "INSERT INTO NVTX_EVENTS (globalTid, start, end, eventType, textId) VALUES (1677721700, %s)",
            cases[i][0]);
        struct program *program = START(write_export("odd.sqlite", sql));
        assert_number(program, "zones.=good.total_ms", 20);
        if (!program_json(program, cases[i][1])) fail_msg("%s gave no %s", cases[i][0], cases[i][1]);
        program_end(program);
        free(sql);
    }
}

TEST(edited_exports_keep_their_numbers) {
    static const char *const edits[] = {
        "UPDATE NVTX_EVENTS SET rowid = 9223372036854775807 WHERE start > 0",
        "UPDATE NVTX_EVENTS SET rowid = -9223372036854775807 WHERE start = 0",
        "UPDATE NVTX_EVENTS SET textId = 1 << 60; UPDATE StringIds SET id = 1 << 60",
        "ALTER TABLE NVTX_EVENTS DROP COLUMN jsonText; ALTER TABLE NVTX_EVENTS DROP COLUMN text; DROP TABLE "
        "ANALYSIS_DETAILS",
        "CREATE VIEW mine AS SELECT * FROM NVTX_EVENTS; CREATE INDEX by_end ON NVTX_EVENTS (end)",
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        struct program *program = START(write_export("edited.sqlite", edits[i]));
        assert_number(program, "zones.=good.total_ms", 20);
        program_end(program);
    }
}

TEST(tables_that_are_not_the_exporters_are_refused) {
    assert_refused(
        START(write_export("view.sqlite",
                           "DROP TABLE NVTX_EVENTS; CREATE VIEW NVTX_EVENTS AS WITH RECURSIVE r(start) AS "
                           "(SELECT 1 UNION ALL SELECT start + 1 FROM r) SELECT * FROM r")),
        "is a view");
    assert_refused(START(write_export("column.sqlite", "ALTER TABLE NVTX_EVENTS DROP COLUMN start")),
                   "no column \"start\"");
}

TEST(awkward_file_names_open) {
    static const char *const names[] = {
        "a b.sqlite", "what?mode=rw.sqlite", "#1.sqlite", "100%41.sqlite", "-x", "file:x", "é\xff"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct program *program = START(write_export(names[i], ""));
        assert_number(program, "zones.=good.count", 2);
        program_end(program);
    }
}

TEST(rows_in_a_write_ahead_log_are_read_and_nothing_is_left) {
    const char *path = write_export("wal.sqlite", ""), *log = scratch_path("wal.sqlite-wal"),
               *index = scratch_path("copy.sqlite-shm");
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(
        sqlite3_exec(db, "PRAGMA journal_mode = WAL; INSERT INTO NVTX_EVENTS SELECT * FROM NVTX_EVENTS", NULL,
                     NULL, NULL),
        SQLITE_OK);
    const struct buffer main_part = file_contents(path), log_part = file_contents(log);
    sqlite3_close(db);
    const char *log_copy = scratch_write("copy.sqlite-wal", log_part.text, log_part.length);
    const char *const paths[] = {scratch_write("copy.sqlite", main_part.text, main_part.length), path};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct program *program = START(paths[i]);
        assert_number(program, "zones.=good.count", 4);
        program_end(program);
    }
    const struct buffer log_after = file_contents(log_copy);
    assert_int_equal(log_after.length, log_part.length);
    assert_true(access(index, F_OK) != 0 && access(log, F_OK) != 0);
    free(main_part.text);
    free(log_part.text);
    free(log_after.text);
}

TEST(limits_truncate_with_a_count_or_refuse) {
    struct program *program =
        START(write_export("name.sqlite", "UPDATE StringIds SET value = printf('%.100000c', 'x')"));
    assert_in_range(strlen(text_at(program, "zones.0.name")), LIMIT_NAME_BYTES - 4, LIMIT_NAME_BYTES + 4);
    assert_non_null(program_json(program, "notices.=long-names"));
    program_end(program);
    struct export_file file = export_create(scratch_path("deep.sqlite"));
    for (int64_t depth = 0; depth <= LIMIT_LANES; depth++) export_range(&file, "deep", depth, MS - depth);
    assert_refused(START(export_finish(&file)), "100,000");
}

TEST(a_partial_export_says_so) {
    struct program *program = START(write_export(
        "part.sqlite",
        "DELETE FROM NVTX_EVENTS; CREATE TABLE META_DATA_EXPORT (name, value);"
        "INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PARAM_TIMES_TO_EXPORT', '[500000000,900000000]')"));
    assert_contains(text_at(program, "notices.=partial-export.text"), "--times");
    assert_null(program_json(program, "notices.=no-nvtx"));
    assert_contains(program_press(program, "3"), "only part of the recording");
    program_end(program);
}

RUN_TESTS(CASE(foreign_files_are_named_for_what_they_are), CASE(a_partial_file_is_never_a_shorter_run),
          CASE(a_lost_page_is_refused_or_harmless), CASE(odd_rows_are_counted_and_spoil_nothing),
          CASE(edited_exports_keep_their_numbers), CASE(tables_that_are_not_the_exporters_are_refused),
          CASE(awkward_file_names_open), CASE(rows_in_a_write_ahead_log_are_read_and_nothing_is_left),
          CASE(limits_truncate_with_a_count_or_refuse), CASE(a_partial_export_says_so))
