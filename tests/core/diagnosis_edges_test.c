/* Loops that are barely loops, under every scope. The diagnosis must come through them with whole sentences.
 */
#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/planted_loop.h"
#include "tests/support/rule_cases.h"

static const char *const OPTIONS[] = {
    "--rules=loop",       "--rules=kit",  "--phase=all",   "--phase=startup", "--phase=loading",
    "--phase=shutdown",   "--frames=1",   "--frames=2:3",  "--frames=3:25",   "--range=0ms:1ms",
    "--range=15ms:170ms", "--hide=*",     "--hide=zone_*", "--only=step_a",   "--spike-factor=1.1",
    "--statistic=p99",    "--thread=Main"};

static void check_sentence(const char *text) {
    assert_in_range(text_cells(text), 1, 240);
    assert_lacks(text, "(null)");
    assert_lacks(text, "nan ");
    assert_lacks(text, "inf ");
}

/* An option that does not fit the files is refused, which is right too. */
static void check_pair(const char *before, const char *after, const char *marker) {
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        struct program *program = START(before, after, marker, OPTIONS[i]);
        for (size_t side = 0; program->loaded && side < SIDES; side++) {
            const struct findings *findings = run_findings(&program->study.runs[side]);
            for (size_t j = 0; j < findings->count; j++) {
                check_sentence(findings->items[j].text);
                assert_true(findings->items[j].saving_ns >= 0);
            }
        }
        if (program->loaded) check_sentence(study_comparison(&program->study)->sentence);
        if (!program->loaded && !i) fail_msg("%s", program->error.text);
        program_end(program);
    }
}

TEST(few_steps_have_findings) {
    static const int steps[] = {1, 2, 3, 5, 30};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct planted_loop before = {.steps = steps[i], .plants = {{ALWAYS, IN_COLLECTOR, 0.5, 0}}},
                            after = {.take = 1,
                                     .steps = steps[i],
                                     .plants = {{EVERY_NTH, FOR_LOCK, 7, 2}, {FROM_STEP, FOR_CPU, 1, 3}}};
        check_pair(planted_write(&before), planted_write(&after), "--marker=step_a");
    }
}

/* They overlap, tie, have no length, and lie on any of three threads. */
static const char *write_ragged_steps(const char *name, uint64_t seed) {
    static const int64_t lengths_ns[] = {0, 1, 1, MS, FRAME_NS, FRAME_NS, 9 * FRAME_NS};
    struct export_file file = loop_create(name);
    seed <<= 32;
    const int64_t threads = 1 + random_below(&seed, 3),
                  kinds = 3 + random_below(&seed, COUNT_OF(lengths_ns) - 2);
    export_range(&file, "step_a", 0, 1);
    for (int64_t left = 2 + random_below(&seed, 50), at_ns = 1; left > 0; left--) {
        const int64_t length_ns = lengths_ns[random_below(&seed, kinds)];
        export_on_thread(&file, 100, 100 + random_below(&seed, threads));
        export_range(&file, "step_a", at_ns, at_ns + length_ns);
        export_range(&file, "zone_a", at_ns, at_ns + length_ns / 2);
        export_os_call(&file, left % 2 ? "sem_wait" : "nanosleep", at_ns + length_ns / 3, at_ns + length_ns);
        export_native_sample(&file, at_ns, "gc_collect_main", "app", "main");
        at_ns += length_ns * random_below(&seed, 4) / 2;
    }
    return export_finish(&file);
}

TEST(ragged_steps_have_findings) {
    for (uint64_t seed = 0; seed < 16; seed += 2)
        check_pair(write_ragged_steps("a.sqlite", seed), write_ragged_steps("b.sqlite", seed + 1),
                   "--marker=step_a");
}

TEST(a_summary_has_findings) {
    check_pair(TRACY("v1"), TRACY("v2"), "--marker=App Update");
    check_pair(TRACY("v1"), TRACY("v2-events"), "--marker=App Update");
}

static struct program *start_switched_out(int64_t offset_ns) {
    struct export_file file = loop_create("switched.sqlite");
    export_os_call(&file, "read", 1, 2);
    for (int64_t step = 0, at_ns = MS; step < 60; step++) {
        const int64_t off_ns = step % 10 == 5 ? 30 * MS : 0, end_ns = at_ns + FRAME_NS + off_ns;
        export_range(&file, "step", at_ns, end_ns + MS / 2);
        export_range(&file, "work", at_ns, end_ns);
        if (off_ns) export_off_cpu(&file, at_ns + offset_ns, at_ns + offset_ns + off_ns);
        at_ns = end_ns + MS / 2;
    }
    return START(export_finish(&file));
}

TEST(a_pause_at_the_edge_of_a_range_is_no_lack_of_cpus) {
    struct program *amid = start_switched_out(FRAME_NS / 2);
    assert_contains(text_at(amid, "findings.0.text"), "something else has its CPU");
    program_end(amid);
    struct program *at_edge = start_switched_out(FRAME_NS - 9000);
    assert_lacks(text_at(at_edge, "findings.0.text"), "something else has its CPU");
    assert_text(at_edge, "findings.0.zone", "work");
    program_end(at_edge);
}

RUN_TESTS(CASE(a_pause_at_the_edge_of_a_range_is_no_lack_of_cpus), CASE(few_steps_have_findings),
          CASE(ragged_steps_have_findings), CASE(a_summary_has_findings))
