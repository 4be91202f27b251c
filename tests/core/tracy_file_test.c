/* .tracy files: those that six versions of Tracy recorded of one program, and made-up ones. */
#include <sys/stat.h>

#include "core/analysis/waits/wakers.h"
#include "core/base/limits.h"
#include "core/collection/load.h"
#include "tests/support/check.h"
#include "tests/support/summaries.h"
#include "tests/support/tracy_file.h"

#define GAME(version) "tests/captures/tracy/game-" version ".tracy"
#define WHOLE "--phase=all", "--top=0"

static const struct tracy_packing USUAL = {.is_zstd = true, .streams = 2};

static const char *write_plan(struct tracy_plan *plan, struct tracy_packing packing, int minor_version) {
    const struct buffer contents = tracy_contents(plan);
    contents.text[TRACY_MINOR_AT] = (char)minor_version;
    const char *path = tracy_pack(scratch_path("made.tracy"), contents.text, contents.length, packing);
    free(contents.text);
    return path;
}

static void use_csvexport(const char *script) {
    const char *path = script ? scratch_write_text("csvexport", script) : scratch_path("csvexport");
    REQUIRE((!script || chmod(path, S_IRWXU) == 0) && setenv("NVTOP_REPORT_CSVEXPORT", path, true) == 0);
}

/* The counts and sums are those that each version's own csvexport gives. */
static const struct {
    const char *path, *version;
    int64_t zones, total_ns;
} GAMES[] = {{GAME("0.8.2"), "0.8.2", 572, 780312156},   {GAME("0.10"), "0.10.0", 572, 784949981},
             {GAME("0.11.1"), "0.11.1", 572, 785904225}, {GAME("0.12.2"), "0.12.2", 572, 784415700},
             {GAME("0.13.1"), "0.13.1", 573, 787771711}, {GAME("0.14.0"), "0.14.0", 573, 790163931}};

TEST(counts_and_totals_are_those_of_csvexport) {
    for (size_t i = 0; i < COUNT_OF(GAMES); i++) {
        struct trace trace = {0};
        struct error error;
        assert_true(load_file(GAMES[i].path, false, &trace, &(struct task){0}, &error));
        int64_t counts[2] = {0}, totals_ns[2] = {0};
        for (const struct lane *lane = trace.lanes.items; lane < ARRAY_END(trace.lanes); lane++) {
            const bool on_gpu = trace_track_of(&trace, lane)->thread.is_gpu_queue;
            for (size_t at = 0; lane_is_measured(lane) && at < lane->count; at++) {
                counts[on_gpu]++;
                totals_ns[on_gpu] += span_length(lane_span(lane, at));
            }
        }
        assert_string_equal(trace.capture.exporter, GAMES[i].version);
        assert_int_equal(counts[0], GAMES[i].zones);
        assert_int_equal(totals_ns[0], GAMES[i].total_ns);
        assert_int_equal(counts[1], 200);
        assert_int_equal(totals_ns[1], 200 * NS_PER_MS);
        trace_free(&trace);
    }
}

TEST(every_version_gives_the_frames_the_lock_and_the_rest) {
    for (size_t i = 0; i < COUNT_OF(GAMES); i++) {
        struct program *program = START(WHOLE, GAMES[i].path);
        assert_text(program, "frames.source", "frame_marks");
        assert_number(program, "frames.count", 100);
        assert_number(program, "zones.=Odd.count", 50);
        assert_number(program, "zones.=Script.count", 100);
        assert_number(program, "zones.=Draw.count", 100);
        assert_number(program, "zones.=Draw (GPU).self_ms", 100);
        assert_number(program, "counters.=sprites.max", 199);
        assert_number(program, "calls.=cache.count", 5);
        const char *text = program_report(program, REPORT_TEXT);
        assert_contains(text, "Loader holds in Evict");
        assert_lacks(text, "waits for Draw (GPU)");
        program_end(program);
    }
}

TEST(a_named_frame_set_is_a_loop_of_the_thread_that_marks_it) {
    struct program *program = START("--marker=Audio", GAME("0.14.0"));
    const struct run *run = &program->study.runs[0];
    assert_number(program, "frames.count", 67);
    assert_string_equal(run->trace->tracks.items[run_lead_track(run)].name, "Mixer");
    program_view(program, 100, 40);
    assert_contains(program_press(program, "m"), "FrameMark");
    program_end(program);
}

TEST(secrets_and_the_user_are_not_shown) {
    struct program *program = START(GAME("0.13.1"));
    program_view(program, 120, 60);
    const char *screen = program_press(program, "7");
    assert_contains(screen, "connecting with password=***");
    assert_contains(screen, "level loaded");
    assert_lacks(screen, "hunter2");
    assert_int_not_equal(pool_find_text(&program->study.runs[0].trace->zones, "connecting with password=***"),
                         NO_ID);
    program_end(program);
    program = START(write_plan(&(struct tracy_plan){.frames = 1}, USUAL, 14));
    assert_text(program, "capture.host", "node7");
    assert_lacks(program_report(program, REPORT_SUMMARY), "ada");
    program_end(program);
}

TEST(a_summary_keeps_the_loop_and_the_cause) {
    struct program *program = START(summary_of(START(GAME("0.14.0")), "game.json"));
    assert_text(program, "frames.source", "frame_marks");
    assert_contains(program_report(program, REPORT_TEXT), "Loader holds in Evict");
    program_end(program);
}

TEST(many_blocks_give_the_same_in_every_packing) {
    static const struct tracy_packing packings[] = {{false, 1}, {false, 3}, {true, 1}, {true, 4}};
    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        struct tracy_plan plan = {.frames = 200, .zones_a_frame = 999, .wrappers = (int64_t)i % 2};
        struct program *program = START(WHOLE, write_plan(&plan, packings[i], 14));
        assert_number(program, "zones.=Work.count", 199800);
        assert_number(program, "zones.=Work.total_ms", (double)plan.work_ns / 1e6);
        assert_number(program, "frames.count", 200);
        program_end(program);
    }
}

/* `wanted` has "waiter<holder@release " for each wait, with threads from 0 and times in ns. */
static void check_holders(const struct planned_lock_event *events, size_t count, const char *wanted) {
    struct tracy_plan plan = {.frames = 1, .lock_events = events, .lock_event_count = count};
    struct program *program = START(write_plan(&plan, USUAL, 14));
    const struct run *run = &program->study.runs[0];
    const struct track *tracks = run->trace->tracks.items;
    struct buffer found = {0};
    for (uint32_t track = 0; track < run->trace->tracks.count; track++) {
        const struct waits *waits = &run_states(run)->tracks[track];
        for (size_t i = 0; i < waits->count; i++) {
            struct piece_of_time wait = {waits_span(waits, i), track};
            const struct waker waker = waker_find(run->trace, run_states(run), &(struct pieces){&wait, 1, 1});
            const struct waking waking = waker_ending(run->trace, run_states(run), waker, wait);
            buffer_printf(&found, "%u<%u@%d ", tracks[track].thread.tid - tracks->thread.tid,
                          tracks[waking.track].thread.tid - tracks->thread.tid, (int)waking.time_ns);
        }
    }
    assert_string_equal(buffer_text(&found), wanted);
    free(found.text);
    program_end(program);
}

#define CHECK_HOLDERS(wanted, ...)                                                                           \
    check_holders((struct planned_lock_event[]){__VA_ARGS__},                                                \
                  COUNT_OF(((struct planned_lock_event[]){__VA_ARGS__})), wanted)

TEST(a_wait_is_ended_by_the_thread_that_had_the_lock) {
    /* Nobody waits for a lock that is free. */
    CHECK_HOLDERS("", {10, 1, GETS}, {20, 1, FREES}, {30, 0, ASKS}, {31, 0, GETS});
    CHECK_HOLDERS("0<2@60 2<1@40 ", {10, 1, GETS}, {20, 0, ASKS}, {30, 2, ASKS}, {40, 1, FREES},
                  {41, 2, GETS}, {60, 2, FREES}, {61, 0, GETS});
    /* Taken twice by its owner. */
    CHECK_HOLDERS("0<1@50 ", {10, 1, GETS}, {11, 1, ASKS}, {12, 1, GETS}, {20, 1, FREES}, {30, 0, ASKS},
                  {50, 1, FREES}, {51, 0, GETS});
    /* The first release is recorded late, and put down to the next owner. */
    CHECK_HOLDERS("0<1@30 2<0@70 ", {10, 1, GETS}, {20, 0, ASKS}, {30, 0, GETS}, {31, 0, FREES},
                  {40, 2, ASKS}, {70, 0, FREES}, {71, 2, GETS});
    /* Readers wait for a writer, and not for each other; a writer waits for the last reader. */
    CHECK_HOLDERS("0<2@80 1<0@30 2<0@30 ", {10, 0, GETS}, {20, 1, ASKS_TO_SHARE}, {21, 2, ASKS_TO_SHARE},
                  {30, 0, FREES}, {31, 1, SHARES}, {32, 2, SHARES}, {40, 0, ASKS}, {50, 1, STOPS_SHARING},
                  {80, 2, STOPS_SHARING}, {81, 0, GETS});
}

TEST(a_cut_or_damaged_file_is_refused_with_the_place) {
    use_csvexport("#!/bin/sh\necho must not run >&2; exit 1\n");
    const struct buffer whole = file_contents(GAME("0.14.0"));
    for (size_t length = 4; length < whole.length; length += 1 + length / 8)
        assert_refused(START(scratch_write("cut.tracy", whole.text, length)), "is cut short after");
    memset(whole.text + 10, 0, 4);
    assert_refused(START(scratch_write("bad.tracy", whole.text, whole.length)),
                   "cannot be unpacked (in the header, in the block at byte 6)");
    free(whole.text);
}

TEST(contents_that_end_early_never_open) {
    use_csvexport(NULL);
    const struct buffer contents = tracy_contents(&(struct tracy_plan){.frames = 3, .zones_a_frame = 2});
    for (size_t length = 1; length < contents.length; length += 3)
        assert_refused(START(tracy_pack(scratch_path("short.tracy"), contents.text, length, USUAL)),
                       "at byte");
    free(contents.text);
}

TEST(depth_expansion_and_counts_have_limits) {
    use_csvexport(NULL);
    assert_refused(START(write_plan(&(struct tracy_plan){.frames = 1, .wrappers = LIMIT_LANES}, USUAL, 14)),
                   "deep");
    assert_refused(START(write_plan(&(struct tracy_plan){.frames = 200,
                                                         .zones_a_frame = 999,
                                                         .padding = 2 * (uint64_t)LIMIT_TRACY_FREE_BYTES},
                                    USUAL, 14)),
                   "times its size");
    assert_refused(START(write_plan(&(struct tracy_plan){.miscount = INT64_C(1) << 40}, USUAL, 14)),
                   "more than it can hold");
}

TEST(what_does_not_fit_goes_through_csvexport) {
    struct tracy_plan plan = {.frames = 5, .zones_a_frame = 1, .miscount = 1};
    const char *path = write_plan(&plan, USUAL, 14);
    use_csvexport(NULL);
    assert_refused(START(path),
                   "Tracy 0.14.0 does not fit the known layout: it counts 11 zones, but holds 10");
    assert_refused(START(path), "tracy-csvexport -u ");
    use_csvexport("#!/bin/sh\necho name,src_file,src_line,ns_since_start,exec_time_ns,thread\n"
                  "echo too new >&2; exit 1\n");
    assert_refused(START(path), "failed too: too new");
    use_csvexport(
        "#!/bin/sh\ntest \"$1\" = -u && test -f \"$2\" || exit 1\necho a warning >&2\n"
        "cat <<END\nname,src_file,src_line,ns_since_start,exec_time_ns,thread\nExported,a.c,1,0,5,1\nEND\n");
    struct program *program = START(WHOLE, path);
    assert_rows(program, "zones", 1);
    assert_number(program, "zones.=Exported.count", 1);
    assert_contains(text_at(program, "notices.=unknown-layout.text"), "lacks its frame marks");
    program_end(program);
}

TEST(a_file_in_another_versions_layout_is_not_misread) {
    use_csvexport(NULL);
    struct tracy_plan plan = {.frames = 5, .zones_a_frame = 1};
    for (int minor = 6; minor < 14; minor++)
        assert_refused(START(write_plan(&plan, USUAL, minor)), "does not fit");
    struct program *program = START(WHOLE, write_plan(&plan, USUAL, 15));
    assert_number(program, "zones.=Work.count", 5);
    assert_contains(text_at(program, "notices.=unknown-layout.text"), "0.15.0 is newer");
    program_end(program);
}

TEST(a_csv_of_gpu_zones_has_no_main_thread) {
    struct buffer csv = {0};
    buffer_add(&csv, "name,src_file,Time from start of program,GPU execution time\n");
    for (int i = 0; i < 40; i++)
        buffer_printf(&csv, "frame,a.c,%d000000,9000000\npass,a.c,%d000000,5000000\n", 10 * i + 1,
                      10 * i + 2);
    struct program *program = START(scratch_write_text("gpu.csv", csv.text));
    assert_contains(text_at(program, "frames.reason"), "on the GPU");
    assert_lacks(program_report(program, REPORT_TEXT), "ain thread");
    program_end(program);
    free(csv.text);
}

RUN_TESTS(CASE(counts_and_totals_are_those_of_csvexport),
          CASE(every_version_gives_the_frames_the_lock_and_the_rest),
          CASE(a_named_frame_set_is_a_loop_of_the_thread_that_marks_it),
          CASE(secrets_and_the_user_are_not_shown), CASE(a_summary_keeps_the_loop_and_the_cause),
          CASE(many_blocks_give_the_same_in_every_packing),
          CASE(a_wait_is_ended_by_the_thread_that_had_the_lock),
          CASE(a_cut_or_damaged_file_is_refused_with_the_place), CASE(contents_that_end_early_never_open),
          CASE(depth_expansion_and_counts_have_limits), CASE(what_does_not_fit_goes_through_csvexport),
          CASE(a_file_in_another_versions_layout_is_not_misread), CASE(a_csv_of_gpu_zones_has_no_main_thread))
