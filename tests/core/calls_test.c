/* Reading calls into the OS, MPI and graphics, context switches and debug ranges: whole, unfinished and
 * damaged. */
#include <inttypes.h>

#include "tests/support/check.h"
#include "tests/support/rule_cases.h"

static const struct call_table {
    const char *name, *name_column, *call, *api, *part;
    int event_class;
} TABLES[] = {
    {"OSRT_API", "nameId", "nanosleep", "os", "budget.sleep_ms", 27},
    {"MPI_P2P_EVENTS", "textId", "MPI_Recv", "mpi", "budget.communication_ms", 0},
    {"MPI_COLLECTIVES_EVENTS", "textId", "MPI_Bcast", "mpi", "budget.communication_ms", 0},
    {"MPI_START_WAIT_EVENTS", "textId", "MPI_Waitall", "mpi", "budget.communication_ms", 0},
    {"MPI_OTHER_EVENTS", "textId", "MPI_Init", "mpi", "budget.communication_ms", 0},
    {"VULKAN_API", "nameId", "vkWaitForFences", "vulkan", "budget.gpu_wait_ms", 53},
    {"OPENGL_API", "nameId", "glFinish", "opengl", "budget.gpu_wait_ms", 2},
};

/* A capture of 100 ms, which one range all but fills. */
static struct export_file short_capture(void) {
    struct export_file file = loop_create("calls.sqlite");
    export_range(&file, "main", 0, 99 * MS);
    export_sql(&file, "UPDATE ANALYSIS_DETAILS SET duration = %" PRId64, 100 * MS);
    return file;
}

/* `times` are rows of a start and an end, in SQL; NULL for none. */
static struct program *start_with_calls(const struct call_table *table, const char *times) {
    struct export_file file = short_capture();
    export_sql(&file, "CREATE TABLE %s (start, end, globalTid, eventClass, %s)", table->name,
               table->name_column);
    if (times)
        export_sql(&file, "INSERT INTO %s SELECT *, %" PRId64 ", %d, %" PRId64 " FROM (VALUES %s)",
                   table->name, file.thread, table->event_class, export_string(&file, table->call), times);
    return START(export_finish(&file));
}

static size_t damaged_rows(const struct program *program) {
    return program->collection.held_traces.traces->capture.losses.damaged_rows;
}

TEST(an_absent_or_empty_table_shows_nothing) {
    for (const struct call_table *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++) {
        struct program *program = start_with_calls(table, NULL);
        assert_rows(program, "calls", 0);
        assert_not_recorded(program, table->part);
        assert_not_recorded(program, "budget.preempted_ms");
        assert_number(program, "budget.running_ms", 99);
        program_end(program);
    }
}

TEST(an_unfinished_call_lasts_to_the_end) {
    for (const struct call_table *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++) {
        struct program *program = start_with_calls(table, "(1000000, 3000000), (90000000, NULL)");
        assert_text(program, "calls.0.api", table->api);
        assert_text(program, "calls.0.name", table->call);
        assert_number(program, "calls.0.count", 2);
        assert_number(program, table->part, 12);
        assert_int_equal(damaged_rows(program), 0);
        program_end(program);
    }
}

TEST(a_damaged_call_costs_only_itself) {
    for (const struct call_table *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++) {
        struct program *program =
            start_with_calls(table, "('soon', 5), (1000000, 3000000), (NULL, 7), (9, 8), "
                                    "(5, 'late'), (6, 9223372036854775807), (4000000, 5000000)");
        assert_number(program, "calls.0.count", 2);
        assert_number(program, table->part, 3);
        assert_int_equal(damaged_rows(program), 5);
        assert_non_null(program_json(program, "notices.=damaged-rows"));
        program_end(program);
    }
}

TEST(a_wait_for_several_requests_is_one_call) {
    struct program *program =
        start_with_calls(&TABLES[3], "(1000000, 3000000), (4000000, 5000000), (1000000, 3000000)");
    assert_number(program, "calls.=MPI_Waitall.count", 2);
    assert_number(program, "calls.=MPI_Waitall.total_ms", 3);
    program_end(program);
}

TEST(a_lost_or_damaged_switch_costs_only_its_stretch) {
    struct export_file file = short_capture();
    export_off_cpu(&file, 10 * MS, 12 * MS);
    export_off_cpu(&file, 20 * MS, 25 * MS);
    export_off_cpu(&file, 30 * MS, 31 * MS);
    export_off_cpu(&file, 40 * MS, 44 * MS);
    export_off_cpu(&file, 90 * MS, -1);
    export_sql(&file, "UPDATE SCHED_EVENTS SET start = 'soon' WHERE rowid = 4;"
                      "UPDATE SCHED_EVENTS SET isSchedIn = NULL WHERE rowid = 7");
    struct program *program = START(export_finish(&file));
    assert_number(program, "budget.preempted_ms", 3);
    assert_int_equal(damaged_rows(program), 2);
    program_end(program);
}

TEST(a_damaged_call_chain_leaves_its_call) {
    struct export_file file = short_capture();
    export_os_call(&file, "fsync", MS, 3 * MS);
    export_os_call(&file, "fsync", 4 * MS, 5 * MS);
    export_sql(&file, "UPDATE OSRT_API SET callchainId = rowid; CREATE TABLE OSRT_CALLCHAINS (id, "
                      "stackDepth, symbol, module);"
                      "INSERT INTO OSRT_CALLCHAINS VALUES (1, 0, 9999, NULL), ('x', 0, 200, NULL)");
    struct program *program = START(export_finish(&file));
    assert_number(program, "calls.=fsync.total_ms", 3);
    assert_int_equal(damaged_rows(program), 1);
    program_end(program);
}

TEST(debug_groups_and_labels_are_zones) {
    struct export_file file = short_capture();
    const int64_t shadows = export_string(&file, "shadows"), bloom = export_string(&file, "bloom");
    export_sql(&file,
               "CREATE TABLE KHR_DEBUG_EVENTS (start, end, globalTid DEFAULT %" PRId64
               ", textId DEFAULT %" PRId64 ");"
               "INSERT INTO KHR_DEBUG_EVENTS (start, end) VALUES (1000000, 3000000), ('soon', 5), (6, NULL), "
               "(9, 8), (5, 'late')",
               file.thread, shadows);
    export_sql(&file,
               "CREATE TABLE VULKAN_DEBUG_API (start, end, correlationId, textId, globalTid DEFAULT %" PRId64
               ");"
               "INSERT INTO VULKAN_DEBUG_API (start, end, correlationId, textId) VALUES (9000000, 10000000, "
               "1, %" PRId64 "),"
               " (14000000, 15000000, 1, NULL), (NULL, 5, 2, NULL), (20000000, 21000000, 3, %" PRId64 ")",
               file.thread, bloom, bloom);
    struct program *program = START(export_finish(&file));
    assert_number(program, "zones.=shadows.total_ms", 2);
    assert_number(program, "zones.=bloom.total_ms", 4);
    assert_int_equal(damaged_rows(program), 4);
    program_end(program);
}

/* The figures are those of nsys stats -r osrt_sum. */
TEST(a_real_captures_calls_add_up) {
    struct program *program = START("--no-marker", CAPTURE("kit-native-samples"));
    assert_number(program, "calls.=usleep.count", 390);
    assert_number(program, "calls.=usleep.total_ms", 3679.905926);
    assert_number(program, "calls.=usleep.max_ms", 14.240429);
    assert_number(program, "calls.=pthread_join.total_ms", 8.115143);
    program_end(program);
}

RUN_TESTS(CASE(a_real_captures_calls_add_up), CASE(an_absent_or_empty_table_shows_nothing),
          CASE(an_unfinished_call_lasts_to_the_end), CASE(a_damaged_call_costs_only_itself),
          CASE(a_wait_for_several_requests_is_one_call),
          CASE(a_lost_or_damaged_switch_costs_only_its_stretch), CASE(a_damaged_call_chain_leaves_its_call),
          CASE(debug_groups_and_labels_are_zones))
