/* Native samples: which of them count, what they stand for, and the trees made of them. */
#include <inttypes.h>

#include "tests/support/check.h"

#define LEAF_ONLY CAPTURE("faults/leaf-only-samples")

static struct export_file sampled_export(const char *mode, int samples_per_backtrace) {
    struct export_file file = export_create(scratch_path("native.sqlite"));
    export_sql(&file,
               "CREATE TABLE COMPOSITE_EVENTS (id INTEGER PRIMARY KEY, start, globalTid, cpuCycles);"
               "CREATE TABLE SAMPLING_CALLCHAINS (id, symbol, module, originalIP, stackDepth);"
               "CREATE TABLE META_DATA_CAPTURE (name TEXT, value TEXT);"
               "INSERT INTO META_DATA_CAPTURE VALUES ('LINUX_PERF_OPTIONS:COLLECTION_MODE', '%s')",
               mode);
    if (samples_per_backtrace)
        export_sql(&file,
                   "INSERT INTO META_DATA_CAPTURE VALUES ('LINUX_PERF_OPTIONS:SAMPLES_PER_BACKTRACE', '%d')",
                   samples_per_backtrace);
    return file;
}

/* `functions` are letters, innermost first; capitals are in a library. */
static void add_at(struct export_file *file, int count, const char *functions, int64_t address) {
    for (int i = 0; i < count; i++) {
        export_sql(file,
                   "INSERT INTO COMPOSITE_EVENTS SELECT NULL, 1000 * (count(*) + 1), %" PRId64
                   ", 1 FROM COMPOSITE_EVENTS",
                   file->thread);
        for (const char *at = functions; *at; at++) {
            const int64_t symbol = export_string(file, (const char[]){*at, '\0'}),
                          module = export_string(file, *at < 'a' ? "/usr/lib/lib" : "app");
            export_sql(file,
                       "INSERT INTO SAMPLING_CALLCHAINS SELECT max(id), %" PRId64 ", %" PRId64 ", %" PRId64
                       ", %td FROM COMPOSITE_EVENTS",
                       symbol, module, address, at - functions);
        }
    }
}

static void add(struct export_file *file, int count, const char *functions) {
    add_at(file, count, functions, 0);
}

TEST(main_is_in_every_sample_of_a_dwarf_capture) {
    struct program *program = START("--top=0", "--phase=all", LEAF_ONLY);
    assert_number(program, "stacks.samples", 1079);
    /* The other two are of the profiler's own thread, which has no whole stack. */
    assert_number(program, "stacks.functions.=main.total", 1077);
    assert_number(program, "stacks.functions.=leaf.self", 1073);
    assert_number(program, "stacks.functions.=leaf.total", 1073);
    assert_contains(text_at(program, "notices.=leaf-only-samples.text"), "810 of 1,079 native samples");
    assert_lacks(program_report(program, REPORT_FOLDED), "\nleaf ");
    program_view(program, 120, 40);
    assert_contains(program_press(program, "5"), "269 with callers");
    assert_contains(program_press(program, "aaa"), "main 99.8 %");
    program_end(program);
    program = START(LEAF_ONLY);
    assert_number(program, "stacks.functions.=main.total", number_at(program, "stacks.samples"));
    program_end(program);
}

TEST(whole_stacks_stand_for_their_own_thread) {
    /* Whether the export states the ratio or not. */
    for (int stated = 0; stated <= 4; stated += 4) {
        struct export_file file = sampled_export("ProcessTree", stated);
        add(&file, 3, "fm");
        add(&file, 1, "gm");
        add(&file, 5, "f");
        add(&file, 6, "g");
        add(&file, 1, "r");
        export_on_thread(&file, 100, 101);
        add(&file, 1, "ht");
        add(&file, 1, "h");
        export_on_thread(&file, 100, 102);
        add(&file, 3, "w");
        struct program *program = START(export_finish(&file));
        assert_string_equal(program_report(program, REPORT_FOLDED),
                            "m (app);f (app) 12\nm (app);g (app) 4\nw (app) 3\nt (app);h (app) 2\n");
        assert_number(program, "stacks.functions.=m.total", 16);
        assert_number(program, "stacks.functions.=f.self", 8);
        assert_number(program, "stacks.functions.=f.total", 12);
        assert_number(program, "stacks.functions.=g.self", 7);
        assert_number(program, "stacks.functions.=g.total", 7);
        assert_number(program, "stacks.functions.=r.total", 1);
        assert_number(program, "stacks.functions.=w.total", 3);
        program_end(program);
    }
}

TEST(a_failure_to_unwind_stays_in_the_tree) {
    struct export_file file = sampled_export("ProcessTree", 1);
    add(&file, 1, "fm");
    add(&file, 3, "c");
    struct program *program = START(export_finish(&file));
    assert_string_equal(program_report(program, REPORT_FOLDED), "c (app) 3\nm (app);f (app) 1\n");
    assert_null(program_json(program, "notices.=leaf-only-samples"));
    program_end(program);
}

TEST(a_capture_without_backtraces_keeps_its_samples) {
    struct export_file file = sampled_export("ProcessTree", 1);
    add(&file, 2, "f");
    struct program *program = START(export_finish(&file));
    assert_string_equal(program_report(program, REPORT_FOLDED), "f (app) 2\n");
    assert_contains(text_at(program, "notices.=leaf-only-samples.text"), "No native sample has its callers");
    program_end(program);
}

/* 100 is launched, 101 is its fork, 102 and 103 are programs that it starts, and 200 and 201 are strangers.
 */
static struct program *start_on_busy_machine(const char *mode, bool launched) {
    const int64_t fixed = 0x400000, random = INT64_C(0x7f1200000000), apart = INT64_C(1) << 30;
    struct export_file file = sampled_export(mode, 1);
    add_at(&file, 1, "am", random);
    add_at(&file, 1, "am", fixed);
    export_on_thread(&file, 101, 101);
    add_at(&file, 1, "bm", random + 64);
    export_on_thread(&file, 102, 102);
    add_at(&file, 1, "cm", random + apart);
    export_on_thread(&file, 103, 103);
    add_at(&file, 1, "dm", random + 2 * apart);
    if (launched) {
        export_range(&file, "work", 0, MS);
        export_sql(&file,
                   "CREATE TABLE ProcessStreams AS SELECT 100 << 24 globalPid, 0 filenameId, 0 contentId;"
                   "CREATE TABLE DIAGNOSTIC_EVENT (globalPid, source, severity, text);"
                   "INSERT INTO DIAGNOSTIC_EVENT VALUES (102 << 24, 1, 1, 'Injection initialized.'),"
                   "(200 << 24, 3, 1, 'No symbols.')");
    }
    export_on_thread(&file, 200, 200);
    add_at(&file, 9, "xm", random + 3 * apart);
    export_on_thread(&file, 201, 201);
    add_at(&file, 2, "ym", fixed);
    return START(export_finish(&file));
}

TEST(other_programs_are_left_out_and_children_are_not) {
    struct program *program = start_on_busy_machine("SystemWide", true);
    assert_string_equal(program_report(program, REPORT_FOLDED),
                        "m (app);a (app) 2\nm (app);b (app) 1\nm (app);c (app) 1\nm (app);d (app) 1\n");
    assert_contains(text_at(program, "notices.=other-programs.text"),
                    "11 native samples of 2 other processes");
    assert_int_equal(program->study.runs[0].trace->processes.count, 4);
    assert_int_equal(program->study.runs[0].trace->tracks.count, 4);
    program_end(program);
}

TEST(all_count_in_a_process_tree_and_where_nothing_was_launched) {
    for (int launched = 0; launched < 2; launched++) {
        struct program *program = start_on_busy_machine(launched ? "ProcessTree" : "SystemWide", launched);
        assert_number(program, "stacks.samples", 16);
        assert_null(program_json(program, "notices.=other-programs"));
        program_end(program);
    }
}

/* Rows walk each stack by itself, so they check the tree, which places shared callers once. */
static void check_tree_against_rows(const struct profile *profile, const struct profile_view *view) {
    struct tree tree = {0};
    struct profile_rows rows = profile_rows_make(profile, view, false);
    assert_true(profile_tree_build(&tree, profile, view, &(struct task){0}));
    const struct tree_node *nodes = tree.nodes.items;
    int64_t all = 0;
    for (const struct profile_row *row = rows.items; row < rows.items + rows.count; row++) {
        int64_t self = 0, total = 0;
        for (uint32_t id = tree_next(&tree, 0, true); id; id = tree_next(&tree, id, true)) {
            if (nodes[id].key != row->key) continue;
            uint32_t above = nodes[id].parent;
            while (above && nodes[above].key != row->key) above = nodes[above].parent;
            self += nodes[id].self;
            total += above ? 0 : nodes[id].total;
            assert_true(!nodes[id].next_sibling || nodes[nodes[id].next_sibling].total <= nodes[id].total);
        }
        assert_int_equal(self, row->self);
        assert_int_equal(total, row->total);
        all += self;
    }
    assert_true(all > 0);
    assert_int_equal(nodes[0].total, all);
    free(rows.items);
    tree_free(&tree);
}

TEST(trees_agree_with_rows_under_any_focus_and_folding) {
    struct export_file file = sampled_export("ProcessTree", 1);
    uint64_t seed = 0;
    for (int i = 0; i < 300; i++) {
        char functions[8] = "";
        for (int64_t depth = random_below(&seed, 7); depth >= 0; depth--)
            functions[depth] = "abcXYZ"[random_below(&seed, 6)];
        add(&file, 1, functions);
    }
    struct program *program = START(export_finish(&file));
    const struct profile *profile = run_profile(&program->study.runs[0]);
    for (uint32_t focus_plus_one = 0; focus_plus_one <= 6; focus_plus_one++)
        for (int folds = 0; folds < 2; folds++)
            check_tree_against_rows(
                profile, &(struct profile_view){.fold_library = folds, .focus = focus_plus_one - 1});
    program_end(program);
}

static bool cancel_at_zero(void *checks_left, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return (*(int *)checks_left)-- != 0;
}

TEST(a_cancelled_view_shows_nothing_and_the_next_key_shows_it_whole) {
    static const char *const ways[][2] = {{"1", "5"}, {"5", "a"}, {"5a", "a"}, {"5aa", "a"}, {"3", "y"}};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        char *whole = NULL;
        int cancelled = 0;
        /* Never at first, and then at each check in turn. */
        for (int at = -1; at <= cancelled; at++) {
            int checks_left = at;
            struct program *program = START(LEAF_ONLY);
            program_view(program, 140, 40);
            program_press(program, ways[way][0]);
            program->task.watch = cancel_at_zero;
            program->task.context = &checks_left;
            const char *screen = program_press(program, ways[way][1]);
            if (at < 0) whole = memory_string(screen);
            if (program->task.cancelled) {
                cancelled++;
                assert_contains(screen, "Cancelled.");
                assert_lacks(screen, "%");
                screen = program_press(program, "5");
            }
            assert_contains(screen, "native samples");
            assert_string_equal(screen, whole);
            program_end(program);
        }
        assert_true(cancelled > 0);
        free(whole);
    }
}

TEST(a_stack_that_reaches_its_threads_start_is_not_called_broken) {
    struct program *program = START(CAPTURE("diagnosis/c-mutex"));
    const char *folded = program_report(program, REPORT_FOLDED);
    assert_contains(folded, "\n__libc_start_call_main (libc.so.6);main (game);");
    assert_lacks(folded, "]);__libc_start");
    program_end(program);
}

TEST(a_what_if_without_ranges_shrinks_only_the_function_that_it_names) {
    struct export_file file = export_create(scratch_path("solver.sqlite"));
    export_os_call(&file, "read", 0, MS / 10);
    for (int64_t at_ms = 1; at_ms < 1000; at_ms++)
        export_native_sample(&file, at_ms * MS, at_ms % 50 < 40 ? "__la_MOD_factor" : "source_", "/app/heat",
                             "MAIN__");
    export_os_call(&file, "write", 1000 * MS, 1000 * MS + MS / 10);
    const char *path = export_finish(&file);
    struct program *program = START("--what-if=factor=0.1", path);
    assert_near(number_at(program, "what_if.after_ms"), 280, 10);
    assert_text(program, "what_if.bound", "source_");
    program_end(program);
    program = START("--what-if=source=0", path);
    assert_near(number_at(program, "what_if.after_ms"), 800, 10);
    program_end(program);
}

TEST(a_worker_with_only_samples_and_states_is_on_the_timeline) {
    struct export_file file = export_create(scratch_path("team.sqlite"));
    export_os_call(&file, "read", 0, MS / 10);
    for (int64_t at_ns = MS; at_ns < 400 * MS; at_ns += 20 * MS) {
        export_on_thread(&file, 100, 100);
        export_range(&file, "step", at_ns, at_ns + 19 * MS);
        export_on_thread(&file, 100, 107);
        export_native_sample(&file, at_ns + MS, "forces", "/app/md", "main");
        export_off_cpu(&file, at_ns + 8 * MS, at_ns + 20 * MS);
    }
    struct program *program = START(export_finish(&file));
    program_view(program, 100, 30);
    assert_contains(program_press(program, "4"), "107");
    for (uint64_t seed = 1, i = 0; i < 500; i++)
        program_press_key(program, program_key_for((uint64_t)random_below(&seed, 100000)));
    program_end(program);
}

RUN_TESTS(CASE(main_is_in_every_sample_of_a_dwarf_capture), CASE(whole_stacks_stand_for_their_own_thread),
          CASE(a_failure_to_unwind_stays_in_the_tree), CASE(a_capture_without_backtraces_keeps_its_samples),
          CASE(other_programs_are_left_out_and_children_are_not),
          CASE(all_count_in_a_process_tree_and_where_nothing_was_launched),
          CASE(trees_agree_with_rows_under_any_focus_and_folding),
          CASE(a_cancelled_view_shows_nothing_and_the_next_key_shows_it_whole),
          CASE(a_stack_that_reaches_its_threads_start_is_not_called_broken),
          CASE(a_what_if_without_ranges_shrinks_only_the_function_that_it_names),
          CASE(a_worker_with_only_samples_and_states_is_on_the_timeline))
