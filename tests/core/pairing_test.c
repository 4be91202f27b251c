/* Which export belongs to which report, and exports that join several machines. */
#include <fcntl.h>
#include <sys/stat.h>

#include "core/collection/listing.h"
#include "core/read/nsys/pairing.h"
#include "tests/support/check.h"

#define HEAD "NVIDIA Tegra Profiler Report\n"
#define SESSION "11111111-2222-3333-4444-555555555555"
#define OTHER_SESSION "99999999-2222-3333-4444-555555555555"
/* That of export_create(), and a later one. */
#define START_MARK "-90000000000002\006Offset"
#define LATER_MARK "-90000000000702\006Offset"
#define WITH_SESSION(id)                                                                                     \
    "CREATE TABLE META_DATA_CAPTURE (name, value); INSERT INTO META_DATA_CAPTURE VALUES "                    \
    "('PROFILING_SESSION_UUID', '" id "');"

static const char *write_export(const char *name, const char *sql) {
    struct export_file file = export_create(scratch_path(name));
    export_range(&file, "work", 0, 10 * MS);
    export_sql(&file, "%s", sql);
    return export_finish(&file);
}

TEST(the_session_and_the_start_must_both_agree) {
    static const struct {
        const char *report, *sql;
        enum pairing pairing;
    } cases[] = {
        {HEAD SESSION START_MARK, WITH_SESSION(SESSION), PAIRING_SAME},
        {HEAD OTHER_SESSION START_MARK, WITH_SESSION(SESSION), PAIRING_OTHER},
        {HEAD SESSION LATER_MARK, WITH_SESSION(SESSION), PAIRING_OTHER},
        {HEAD SESSION, WITH_SESSION(SESSION), PAIRING_SAME},
        {HEAD START_MARK, WITH_SESSION(""), PAIRING_SAME},
        {HEAD SESSION LATER_MARK, "", PAIRING_OTHER},
        {HEAD START_MARK,
         "UPDATE ANALYSIS_DETAILS SET startTime = startTime + 70; CREATE TABLE META_DATA_EXPORT (name, "
         "value);"
         "INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_CONFIG_TIME_SHIFT', '70')",
         PAIRING_SAME},
        {HEAD, "", PAIRING_UNKNOWN},
        {HEAD SESSION START_MARK, "DROP TABLE ANALYSIS_DETAILS", PAIRING_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *report = scratch_write_text("a.nsys-rep", cases[i].report),
                   *export = write_export("a.sqlite", cases[i].sql);
        assert_int_equal(pairing_of(report, export), cases[i].pairing);
        struct program *program = START(export);
        assert_int_equal(program_json(program, "notices.=stale-export") != NULL,
                         cases[i].pairing == PAIRING_OTHER);
        program_end(program);
    }
}

TEST(the_marks_are_found_anywhere_in_a_report) {
    const char *export = write_export("far.sqlite", WITH_SESSION(SESSION));
    for (int padding = (1 << 20) - 70; padding < 1 << 20; padding += 10) {
        char *text = string_printf("%*s" SESSION START_MARK, padding, "");
        assert_int_equal(pairing_of(scratch_write_text("far.qdrep", text), export), PAIRING_SAME);
        free(text);
    }
}

TEST(a_folder_keeps_an_export_only_for_its_own_report_whatever_their_times) {
    const char *folder = scratch_folder("runs");
    const struct timespec long_ago[] = {{.tv_sec = 1000}, {.tv_sec = 1000}};
    scratch_write_text("runs/a.nsys-rep", HEAD SESSION START_MARK);
    REQUIRE(utimensat(AT_FDCWD, write_export("runs/a.sqlite", WITH_SESSION(SESSION)), long_ago, 0) == 0);
    REQUIRE(utimensat(AT_FDCWD, scratch_write_text("runs/b.nsys-rep", HEAD SESSION LATER_MARK), long_ago,
                      0) == 0);
    write_export("runs/b.sqlite", WITH_SESSION(SESSION));
    struct listing listing = {0};
    assert_true(listing_make(&listing, &folder, 1, &(struct error){0}));
    assert_int_equal(listing.files.count, 2);
    assert_contains(listing.files.items[0].path, "a.sqlite");
    assert_contains(listing.files.items[1].path, "b.nsys-rep");
    listing_free(&listing);
}

/* Process 100 and one more each have a range, and perhaps a kernel. `machine` is added to the second's ids.
 */
static struct program *start_joined(int64_t machine, int64_t pid, bool have_kernels) {
    struct export_file file = export_create(scratch_path("joined.sqlite"));
    for (int64_t part = 0; part < 2; part++) {
        for (int64_t i = 0; i < 3000; i++) export_range(&file, "work", i * MS, (i + 1) * MS);
        if (have_kernels) export_kernel(&file, "add", 1, 0, MS, 2 * MS);
        export_on_thread(&file, pid, 101);
        file.thread += machine;
    }
    return START(export_finish(&file));
}

TEST(machines_that_would_be_merged_are_refused) {
    const int64_t other_host = INT64_C(1) << 56, other_vm = INT64_C(1) << 48;
    assert_refused(start_joined(other_host, 100, false), "several machines, whose processes with pid 100");
    assert_refused(start_joined(other_vm, 100, false), "several machines");
    assert_refused(start_joined(other_host, 200, true), "several machines, whose GPUs");
    struct program *apart[] = {start_joined(other_host, 200, false), start_joined(0, 100, true)};
    for (size_t i = 0; i < COUNT_OF(apart); i++) {
        assert_true(apart[i]->loaded);
        assert_int_equal(apart[i]->study.runs->trace->range_count, 6000);
        program_end(apart[i]);
    }
}

RUN_TESTS(CASE(the_session_and_the_start_must_both_agree), CASE(the_marks_are_found_anywhere_in_a_report),
          CASE(a_folder_keeps_an_export_only_for_its_own_report_whatever_their_times),
          CASE(machines_that_would_be_merged_are_refused))
