/* Waits on the timeline and in the stacks: what a user does, and what they then see. */
#include <inttypes.h>

#include "tests/support/check.h"
#include "tests/support/rule_cases.h"

enum { PID = 100, WORKER = 101, POLLER = 102, PROFILER = 103, TURNS = 40, NO_CHAIN = 0, GATHER_CHAIN = 1 };

static struct export_file create_with_calls(const char *name) {
    struct export_file file = loop_create(name);
    export_sql(&file,
               "CREATE TABLE OSRT_API (start, end, eventClass DEFAULT 27, globalTid, nameId, callchainId);"
               "CREATE TABLE OSRT_CALLCHAINS (id, stackDepth, symbol, module)");
    return file;
}

static void add_os_call(struct export_file *file, const char *name, struct span span, int chain) {
    export_sql(file,
               "INSERT INTO OSRT_API (start, end, globalTid, nameId, callchainId) VALUES (%" PRId64
               ", %" PRId64 ", %" PRId64 ", %" PRId64 ", NULLIF(%d, 0))",
               span.start_ns, span.end_ns, file->thread, export_string(file, name), chain);
}

static void begin_thread(struct export_file *file, int tid, const char *name) {
    export_on_thread(file, PID, tid);
    export_sql(file, "INSERT INTO ThreadNames VALUES (%" PRId64 ", %" PRId64 ")", export_string(file, name),
               file->thread);
}

/* In each frame the main thread waits 4 to 6 ms in Gather for the worker's Skin. A poller idles meanwhile. */
static struct program *start_game(const char *option) {
    struct export_file file = create_with_calls("game.sqlite");
    const int64_t module = export_string(&file, "game");
    export_sql(&file,
               "INSERT INTO OSRT_CALLCHAINS VALUES (1, 0, %" PRId64 ", %" PRId64 "), (1, 1, %" PRId64
               ", %" PRId64 ")",
               export_string(&file, "gather_meshes"), module, export_string(&file, "main"), module);
    loop_add_frames(&file, KIT_MARKER, TURNS);
    begin_thread(&file, WORKER, "animator");
    for (int64_t turn = 0; turn < TURNS; turn++) {
        const int64_t at_ns = turn * FRAME_NS, woken_ns = at_ns + (7 + turn % 3) * MS;
        export_on_thread(&file, PID, PID);
        export_range(&file, "Gather", at_ns + 3 * MS, woken_ns);
        add_os_call(&file, "pthread_cond_wait", (struct span){at_ns + 3 * MS, woken_ns}, GATHER_CHAIN);
        export_on_thread(&file, PID, WORKER);
        export_range(&file, "Skin", at_ns + MS, woken_ns - MS / 50);
        add_os_call(&file, "sem_wait", (struct span){woken_ns, at_ns + FRAME_NS + MS}, NO_CHAIN);
    }
    const struct span whole = {0, TURNS * FRAME_NS};
    begin_thread(&file, POLLER, "lobby");
    export_range(&file, "ServePeers", whole.start_ns, whole.end_ns);
    add_os_call(&file, "poll", whole, NO_CHAIN);
    begin_thread(&file, PROFILER, "[NSys]");
    add_os_call(&file, "epoll_wait", whole, NO_CHAIN);
    struct program *program = START(export_finish(&file), option);
    REQUIRE(program->loaded);
    program_view(program, 120, 40);
    return program;
}

/* The style of the first cell of some ASCII text on the screen. */
static struct style style_of(const struct program *program, const char *text) {
    const struct grid *grid = &program->grid;
    const size_t length = strlen(text), count = (size_t)grid->width * (size_t)grid->height;
    for (size_t at = 0; at + length <= count; at++) {
        size_t same = 0;
        while (same < length && grid->cells[at + same].code_point == (uint32_t)text[same]) same++;
        if (same == length) return grid->cells[at].style;
    }
    requirement_failed(text, __FILE__, __LINE__);
}

TEST(threads_show_their_states_and_calls) {
    struct program *program = start_game(NULL);
    assert_contains(program_press(program, "4"), "█▒▒▒");
    assert_contains(program->text, "█ running  ▒ waiting for a thread  = in I/O");
    assert_contains(program->text, "% waiting for a thread");
    assert_true(strstr(program->text, "animator") < strstr(program->text, "lobby"));
    assert_contains(program_press(program, "/cond<Enter>"), "ms   ▒ waiting for a thread");
    assert_contains(program->text, "OS call in Gather, from gather_meshes < main");
    program_end(program);
    program = start_game("--ascii");
    assert_contains(program_press(program, "4"), "# running  : waiting for a thread  = in I/O");
    program_end(program);
}

TEST(one_key_goes_to_what_ended_a_wait_and_back) {
    struct program *program = start_game(NULL);
    assert_contains(program_press(program, "4e"), "▶Skin");
    assert_contains(program->text, "This kept Main waiting");
    assert_contains(program_press(program, "e"), "▶App Update");
    assert_contains(program_press(program, "/cond<Enter>e"), "▶Skin");
    assert_contains(program_press(program, "<Esc>"), "▶pthread_cond_wait");
    assert_contains(program_press(program, "/Skin<Enter>"), "▶Skin");
    assert_contains(program_press(program, "le"), "▶pthread_cond_wait");
    assert_contains(program->text, "This waited for that");
    assert_contains(program_press(program, "/Serve<Enter>e"), "That is I/O");
    program_end(program);
}

TEST(the_critical_path_is_lit_and_the_rest_dims) {
    struct program *program = start_game(NULL);
    assert_contains(program_press(program, "4L"), "critical path of 10.00 ms lit");
    assert_int_equal(style_of(program, "ServePeers").ink, INK_QUIET);
    assert_int_equal(style_of(program, "Gather").ink, INK_QUIET);
    assert_true(style_of(program, "App Update").filled);
    assert_contains(program_press(program, "]"), "critical path");
    assert_lacks(program_press(program, "L"), "critical path");
    assert_true(style_of(program, "ServePeers").filled);
    program_end(program);
}

TEST(the_profilers_threads_are_noise) {
    struct program *program = start_game(NULL);
    const char *const places[] = {"4", "7G", "t"};
    for (size_t i = 0; i < COUNT_OF(places); i++) assert_lacks(program_press(program, places[i]), "[NSys]");
    assert_contains(program_press(program, "<Esc>x4"), "[NSys]");
    assert_contains(program_press(program, "t"), "[x] [NSys]");
    program_end(program);
}

TEST(a_link_to_a_stretch_opens_its_thread_even_if_hidden) {
    struct program *program = start_game(NULL);
    assert_lacks(program_press(program, "4JD"), "animator");
    app_follow(&program->app,
               (struct link){.kind = LINK_TIME, .id = WORKER - PID, .span = {51 * MS, 58 * MS}});
    assert_contains(program_press(program, "4"), "▶Skin");
    assert_contains(program->text, "7.00 ms marked on the ruler");
    app_follow(&program->app, (struct link){.kind = LINK_TIME, .id = PROFILER - PID, .span = {MS, 2 * MS}});
    assert_contains(program_press(program, "4"), "▶epoll_wait");
    program_end(program);
}

TEST(a_call_leads_to_its_stack_or_else_its_zone) {
    struct program *program = start_game(NULL);
    assert_contains(program_press(program, "4/cond<Enter><Enter>"), "in 1 OS call");
    assert_contains(program->text, "▶ gather_meshes");
    assert_contains(program_press(program, "<Esc>/poll<Enter><Enter>"), "[3 Zones]");
    assert_contains(program->text, "ServePeers");
    program_end(program);
}

TEST(waits_are_weighed_by_their_time_in_scope) {
    struct program *program = start_game("--range=0ms:15ms");
    assert_string_equal(program_report(program, REPORT_FOLDED),
                        "main (game);gather_meshes (game);pthread_cond_wait 6000000\n");
    assert_text(program, "stacks.source", "waits");
    assert_contains(program_press(program, "5"), "Waits: 6.00 ms in 2 OS calls");
    assert_contains(program_press(program, "xaa"), "15.00 ms  poll");
    assert_contains(program_press(program, "e"), "Samples");
    program_end(program);
}

TEST(a_gpu_that_mostly_idles_looks_idle) {
    enum { KERNELS = 4000, EVERY_NS = 100000 };
    struct export_file file = export_create(scratch_path("idle.sqlite"));
    for (int64_t i = 0; i < KERNELS; i++)
        export_kernel(&file, "add", i + 1, 0, i * EVERY_NS,
                      i * EVERY_NS + (i < KERNELS / 2 ? EVERY_NS / 50 : EVERY_NS - 1));
    struct program *program = START(export_finish(&file));
    const char *row = strstr(program_press(program, "40"), "GPU 0 s");
    assert_contains(row, "▁▁▁▁▁▁▁▁▁▁");
    assert_contains(row, "██████████");
    assert_lacks(row, "▒▒");
    program_end(program);
}

TEST(a_sleeping_thread_is_never_the_headline) {
    for (int tid = PID; tid <= WORKER; tid++) {
        struct export_file file = create_with_calls("sleeper.sqlite");
        loop_add_samples(&file, "compute", 0, 20 * MS);
        export_on_thread(&file, PID, tid);
        loop_add_samples(&file, "heartbeat", 20 * MS, 200 * MS);
        add_os_call(&file, "clock_nanosleep", (struct span){20 * MS, 200 * MS}, NO_CHAIN);
        struct program *program = START(export_finish(&file));
        assert_lacks(program_report(program, REPORT_TEXT), "heartbeat is running");
        assert_text(program, "findings.=heaviest-function.function", "compute");
        if (tid == PID)
            assert_contains(program_press(program, "5/heart<Enter><Enter>"), "Main, blocked");
        else
            assert_lacks(program_press(program, "5"), "heartbeat");
        program_end(program);
    }
}

RUN_TESTS(CASE(threads_show_their_states_and_calls), CASE(one_key_goes_to_what_ended_a_wait_and_back),
          CASE(the_critical_path_is_lit_and_the_rest_dims), CASE(the_profilers_threads_are_noise),
          CASE(a_link_to_a_stretch_opens_its_thread_even_if_hidden),
          CASE(a_call_leads_to_its_stack_or_else_its_zone), CASE(waits_are_weighed_by_their_time_in_scope),
          CASE(a_gpu_that_mostly_idles_looks_idle), CASE(a_sleeping_thread_is_never_the_headline))
