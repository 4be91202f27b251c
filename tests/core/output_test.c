/* The program's output and the profiler's warnings, and all else that is read after loading. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/analysis/output.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/read/nsys/replay.h"
#include "tests/support/check.h"
#include "tui/widgets/sheet_view.h"

static struct export_file export_named(const char *name, const char *zone) {
    struct export_file file = export_create(scratch_path(name));
    export_sql(&file,
               "CREATE TABLE ProcessStreams (globalPid, filenameId, contentId);"
               "CREATE TABLE DIAGNOSTIC_EVENT (severity, text); CREATE TABLE PROCESSES (globalPid, name);"
               "CREATE TABLE META_DATA_CAPTURE (name, value)");
    export_range(&file, zone, 0, 10 * MS);
    return file;
}

static void add_stream(struct export_file *file, int pid, const char *text) {
    const long long name = export_string(file, "/tmp/stderr.log"), content = export_string(file, text);
    export_sql(file, "INSERT INTO ProcessStreams VALUES (%d << 24, %lld, %lld)", pid, name, content);
}

static struct program *start_printing(const char *text) {
    struct export_file file = export_named("output.sqlite", "work");
    add_stream(&file, 100, text);
    return START(export_finish(&file));
}

static const struct output_stream *first_stream(const struct program *program) {
    return run_output(program->study.runs)->streams;
}

TEST(text_is_left_as_a_terminal_would_leave_it) {
    static const char *const cases[][2] = {
        {" 10%\r 50%\r100%\ndone\n", "100%\ndone\n"},
        {"one\r\ntwo\r", "one\ntwo"},
        {"abcdef\rXY", "XYcdef"},
        {"███░\rab", "ab█░"},
        {"abcdef\r\033[KXY", "XY"},
        {"abcdef\033[2K\033[1GXY", "XY"},
        {"abcdef\033[3D\033[1K", "    ef"},
        {"1/9\b\b\b2/9", "2/9"},
        {"\033[1;31mred\033[0m\033(B\033[?25l\rb", "bed"},
        {"\033]8;;http://a\033\\link\033]8;;\a!", "link!"},
        {"outer 1\ninner 1\033[A\router 2\n\rinner 2\n", "outer 2\ninner 2\n"},
        {"a\nb\nc\033[2F\033[Jd", "d"},
        {"kept\n\033[2J\033[Hmore", "kept\nmore"},
        {"\033[99999999999999999999Aa\033[\nb\033", "a\nb"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *shown = replay_text(cases[i][0], &(struct task){0});
        assert_string_equal(shown, cases[i][1]);
        free(shown);
    }
}

TEST(a_long_progress_bar_costs_no_other_output) {
    struct buffer text = {0}, wanted = {0};
    for (int i = 0; i < 300; i++) buffer_printf(&wanted, "epoch %d\n", i);
    buffer_add(&text, wanted.text);
    while (text.length <= LIMIT_OUTPUT_BYTES + wanted.length)
        buffer_add(&text, "\r\033[32m 50%|#####     |\033[0m");
    buffer_add(&text, "\r\033[KError: out of memory");
    buffer_add(&wanted, "Error: out of memory");
    struct program *program = start_printing(text.text);
    assert_string_equal(first_stream(program)->text, wanted.text);
    assert_contains(program_press(program, "7G"), "Error: out of memory");
    program_end(program);
    free(text.text);
    free(wanted.text);
}

TEST(the_end_of_one_endless_line_is_kept) {
    struct buffer text = {0};
    while (text.length <= LIMIT_OUTPUT_BYTES) buffer_add(&text, "██████████");
    buffer_add(&text, "Error\n");
    struct program *program = start_printing(text.text);
    const struct output_stream *stream = first_stream(program);
    assert_true(text_ends_with(stream->text, "█Error\n") && text_is_utf8(stream->text));
    assert_in_range(strlen(stream->text), LIMIT_OUTPUT_BYTES - 2, LIMIT_OUTPUT_BYTES);
    assert_int_equal(stream->skipped_bytes + strlen(stream->text), text.length);
    program_end(program);
    free(text.text);
}

TEST(a_nul_byte_does_not_end_the_output) {
    struct export_file file = export_named("output.sqlite", "work");
    add_stream(&file, 100, "x");
    export_sql(&file, "UPDATE StringIds SET value = 'a' || char(0) || 'b' WHERE value = 'x'");
    struct program *program = START(export_finish(&file));
    assert_string_equal(first_stream(program)->text, "ab");
    program_end(program);
}

TEST(overwriting_uncovers_no_secret) {
    struct program *program = start_printing("password=LEAKLEAK\rdone\npassworX\bd=LEAKLEAK\n");
    assert_string_equal(first_stream(program)->text, "doneword=***\npassword=***\n");
    program_end(program);
}

TEST(no_stream_and_no_error_is_lost_for_coming_late) {
    struct export_file file = export_named("output.sqlite", "work");
    for (int pid = 1; pid < 300; pid++) add_stream(&file, pid, "fine\n");
    add_stream(&file, 300, "rank 300 failed\n");
    for (int i = 0; i < 1005; i++) export_sql(&file, "INSERT INTO DIAGNOSTIC_EVENT VALUES (2, 'slow')");
    export_sql(&file, "INSERT INTO DIAGNOSTIC_EVENT VALUES (3, 'events were lost')");
    struct program *program = START(export_finish(&file));
    const char *screen = program_press(program, "7G");
    assert_contains(screen, "events were lost");
    assert_contains(screen, "Left out: 5 later warnings");
    screen = program_press(program, "/300 failed<Enter>");
    assert_contains(screen, "rank 300 failed");
    assert_contains(screen, "The same as the stderr of process 1.");
    program_end(program);
}

/* The reference is a sheet with an entry for each line, which is wrapped whole. */
TEST(a_listing_scrolls_and_is_searched_like_its_lines) {
    enum { LINES = 3000, ACTIONS = 600, WIDTH = 40, HEIGHT = 12 };
    static const enum action actions[] = {
        ACT_UP,       ACT_DOWN,       ACT_PAGE_UP,    ACT_PAGE_DOWN,      ACT_FIRST,         ACT_LAST,
        ACT_FILTERED, ACT_NEXT_MATCH, ACT_NEXT_MATCH, ACT_PREVIOUS_MATCH, ACT_PREVIOUS_MATCH};
    uint64_t seed = 1;
    struct buffer text = {0};
    for (int i = 0; i < LINES; i++) {
        for (int64_t words = random_below(&seed, 12); words; words--)
            buffer_printf(&text, random_below(&seed, 9) ? "%d " : "é\t%d", i);
        buffer_add(&text, i % 997 ? "\n" : "needle\n");
    }
    struct sheet_view views[2] = {0};
    struct sheet_place places[2] = {0};
    struct grid grid = {0};
    sheet_listing(&views[0].sheet, text.text);
    sheet_code(&views[1].sheet, text.text);
    for (int i = 0; i < ACTIONS; i++) {
        const enum action action = actions[random_below(&seed, COUNT_OF(actions))];
        struct buffer screens[2] = {0};
        for (size_t side = 0; side < 2; side++) {
            sheet_view_draw(&views[side], &places[side], grid_begin(&grid, WIDTH, HEIGHT), "needle");
            for (int y = 0; y < HEIGHT; y++) grid_add_line(&grid, y, &screens[side]);
            assert_true(sheet_view_act(&views[side], &places[side], action, "needle"));
        }
        assert_string_equal(screens[0].text, screens[1].text);
        free(screens[0].text);
        free(screens[1].text);
    }
    assert_true(views[0].lines.count < LINES / 100);
    sheet_view_free(&views[0]);
    sheet_view_free(&views[1]);
    grid_free(&grid);
    free(text.text);
}

static const char *export_of_run(const char *name, const char *word) {
    struct export_file file = export_named(name, word);
    export_sql(&file, "UPDATE NVTX_EVENTS SET jsonText = '%s-load'", word);
    char *said = string_printf("%s-said", word);
    add_stream(&file, 100, said);
    free(said);
    export_finish(&file);
    /* Long ago, so that a later write shows however coarse the file system's clock is. */
    assert_int_equal(utimensat(AT_FDCWD, file.path, (const struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    return file.path;
}

TEST(an_overwritten_file_gives_no_details_and_says_so) {
    const char *path = export_of_run("open.sqlite", "first");
    const struct buffer other = file_contents(export_of_run("other.sqlite", "other"));
    struct program *program = START(path);
    assert_contains(program_press(program, "4"), "payload first-load");
    assert_contains(program_report(program, REPORT_TEXT), "first");
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    assert_int_equal(write(file, other.text, other.length), other.length);
    close(file);
    const char *screen = program_press(program, "14");
    assert_contains(screen, "The file has changed");
    assert_lacks(screen, "other");
    /* This also shows that neither loading nor the report read the output. */
    screen = program_press(program, "7a");
    assert_contains(screen, "The file has changed");
    assert_lacks(screen, "-said");
    program_end(program);
    free(other.text);
}

TEST(a_replaced_file_still_gives_its_own_details) {
    const char *path = export_of_run("open.sqlite", "first");
    struct program *program = START(path);
    assert_int_equal(rename(export_of_run("other.sqlite", "other"), path), 0);
    assert_contains(program_press(program, "4"), "payload first-load");
    assert_contains(program_press(program, "7a"), "first-said");
    program_end(program);
}

TEST(secrets_of_the_command_and_the_environment_are_masked_everywhere) {
    struct export_file file = export_named("output.sqlite", "work");
    export_sql(&file, "%s",
               "INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:COMMAND', 'run'), ('PROCESS_0:ARGUMENT_0', "
               "'LEAK-one'),"
               "('PROCESS_0:ARGUMENT_1', '--password'), ('PROCESS_0:ARGUMENT_2', 'LEAK-one'),"
               "('PROCESS_0:ARGUMENT_3', '--api-key=LEAK two'), ('PROCESS_0:ARGUMENT_4', "
               "'db://u:LEAK%40three@host'),"
               "('PROCESS_0:ARGUMENT_5', '--model'), ('PROCESS_0:ARGUMENT_6', 'resnet50'),"
               "('PROCESS_0:ENVIRONMENT_VARIABLE', 'HF_TOKEN=\"LEAK-four\"');"
               "INSERT INTO PROCESSES VALUES (100 << 24, 'run LEAK-four LEAK-one');"
               "INSERT INTO DIAGNOSTIC_EVENT VALUES (3, 'refused LEAK-one')");
    add_stream(&file, 100, "LEAK-one, LEAK two, LEAK@three, resnet50\n");
    struct program *program = START(export_finish(&file));
    program_view(program, 120, 60);
    const char *screen = program_press(program, "7");
    assert_lacks(screen, "LEAK");
    assert_contains(screen, "***, ***, ***, resnet50");
    assert_contains(screen, "run *** ***");
    assert_contains(screen, "refused ***");
    program_end(program);
}

RUN_TESTS(CASE(text_is_left_as_a_terminal_would_leave_it), CASE(a_long_progress_bar_costs_no_other_output),
          CASE(the_end_of_one_endless_line_is_kept), CASE(a_nul_byte_does_not_end_the_output),
          CASE(overwriting_uncovers_no_secret), CASE(no_stream_and_no_error_is_lost_for_coming_late),
          CASE(a_listing_scrolls_and_is_searched_like_its_lines),
          CASE(an_overwritten_file_gives_no_details_and_says_so),
          CASE(a_replaced_file_still_gives_its_own_details),
          CASE(secrets_of_the_command_and_the_environment_are_masked_everywhere))
