/* What the table of names makes of a Kit app's zones, and of a team's own. */
#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/kit_cases.h"

#define WITH(text, ...) START("--config", scratch_write_text("team.ini", text), __VA_ARGS__)
#define PHYSX_WAIT "fetchResults::waitForCompletion"

TEST(each_known_zone_has_its_state_its_remedy_and_its_price) {
    static const struct {
        const char *zone, *state, *severity, *advice;
    } cases[] = {{"Present Frame", "budget.gpu_wait_ms", "note", "headless"},
                 {"CommandList::waitForLastSubmission (list)", "budget.gpu_wait_ms", "note", "execMode=0"},
                 {"/app/hydraEngine/waitIdle", "budget.gpu_wait_ms", "problem", "waitIdle=false"},
                 {"resolveSamplerFeedback", NULL, "problem", "enableTextureStreaming=false"},
                 {"t_viewport_ViewportTexture_1_1280x720_0", NULL, "note", "--no-window"},
                 {PHYSX_WAIT, "budget.thread_wait_ms", "note", "substeps"},
                 {"FabricManager::update", NULL, "problem", "updateToUsd=false"},
                 {"FlushBatchedContactReport", NULL, "problem", "disableContactProcessing=true"},
                 {"Lock USD", "budget.thread_wait_ms", "problem", "useFabricSceneDelegate=true"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct export_file file = kit_create();
        loop_add_zone(&file, cases[i].zone, MS, 6 * MS);
        struct program *program = START(export_finish(&file));
        assert_text(program, "findings.0.code", "known-zone");
        assert_text(program, "findings.0.zone", cases[i].zone);
        assert_text(program, "findings.0.severity", cases[i].severity);
        assert_contains(text_at(program, "findings.0.advice"), cases[i].advice);
        assert_number(program, "findings.0.saving_ms", 6);
        if (cases[i].state) assert_number(program, cases[i].state, 6);
        assert_null(program_json(program, "findings.=thread-wait"));
        program_end(program);
    }
}

TEST(a_zone_off_the_path_or_in_another_program_gets_no_remedy) {
    struct export_file file = kit_create();
    loop_add_zone(&file, "waitUntilDone", MS, 6 * MS);
    export_on_thread(&file, 100, 101);
    loop_add_zone(&file, "resolveSamplerFeedback", 0, 9 * MS);
    struct program *program = START(export_finish(&file));
    assert_null(program_json(program, "findings.=known-zone"));
    program_end(program);

    file = loop_create("game.sqlite");
    loop_add_frames(&file, "Frame", LOOP_FRAMES);
    loop_add_zone(&file, "Present Frame", MS, 6 * MS);
    program = START(export_finish(&file));
    assert_null(program_json(program, "findings.=known-zone"));
    program_end(program);
}

TEST(substeps_are_counted_and_traced_to_their_worker) {
    struct export_file file = kit_create();
    for (int64_t i = 0; i < 3; i++) loop_add_zone(&file, PHYSX_WAIT, MS + i * 3 * MS, 2 * MS);
    export_on_thread(&file, 100, 101);
    for (int64_t i = 0; i < 3; i++) loop_add_zone(&file, "solve", MS + i * 3 * MS + 10000, 2 * MS - 20000);
    struct program *program = START(export_finish(&file));
    assert_contains(text_at(program, "findings.0.text"),
                    "in 3 substeps: waiting for PhysX. It waits for solve");
    assert_null(program_json(program, "findings.=thread-wait"));
    program_end(program);
}

TEST(a_zone_with_cuda_calls_keeps_their_waits) {
    struct export_file file = kit_create();
    loop_add_zone(&file, PHYSX_WAIT, MS, 6 * MS);
    for (int64_t i = 0; i < LOOP_FRAMES; i++) {
        export_call(&file, "cudaLaunchKernel", 2 * i + 1, i * FRAME_NS + 2 * MS,
                    i * FRAME_NS + 2 * MS + 10000);
        export_kernel(&file, "solve", 2 * i + 1, 0, i * FRAME_NS + 3 * MS, i * FRAME_NS + 6 * MS);
        export_call(&file, "cudaDeviceSynchronize", 2 * i + 2, i * FRAME_NS + 3 * MS, i * FRAME_NS + 6 * MS);
    }
    struct program *program = START(export_finish(&file));
    assert_number(program, "budget.gpu_wait_ms", 3);
    program_end(program);
}

TEST(under_a_cap_no_remedy_gains_anything) {
    for (int is_inside = 0; is_inside < 2; is_inside++) {
        struct export_file file = loop_create("capped.sqlite");
        loop_add_frames(&file, "App Main loop", LOOP_FRAMES);
        loop_add_zone(&file, KIT_MARKER, 1, is_inside ? FRAME_NS - 2 : 4 * MS - 2);
        loop_add_zone(&file, "resolveSamplerFeedback", MS, MS);
        loop_add_zone(&file, PHYSX_WAIT, 2 * MS, 3 * MS / 2);
        loop_add_zone(&file, "Rate limit sleep", 4 * MS, 6 * MS - 2);
        struct program *program = START(export_finish(&file));
        assert_contains(text_at(program, "findings.0.advice"), "rateLimitEnabled=false");
        assert_text(program, "findings.0.code", "rate-capped");
        assert_text(program, "findings.0.severity", "note");
        assert_contains(text_at(program, "findings.0.text"), "capped at 100.0 fps");
        assert_contains(text_at(program, "findings.0.text"), "enough for 250.0 fps");
        assert_null(program_json(program, "findings.=known-zone"));
        program_end(program);
    }
}

TEST(a_ring_index_does_not_split_a_zone) {
    static const char *const names[] = {"wait (frame submission index 0)", "wait (frame submission index 1)"};
    struct export_file file = kit_create();
    for (int64_t i = 0; i < LOOP_FRAMES; i++)
        export_range(&file, names[i % 2], i * FRAME_NS + MS, i * FRAME_NS + 2 * MS);
    struct program *program = START(export_finish(&file), "--phase=all");
    assert_number(program, "zones.=wait (frame submission index #).count", LOOP_FRAMES);
    program_end(program);
}

TEST(a_wrapper_is_no_cause) {
    struct export_file file = kit_create();
    loop_add_zone(&file, "Dispatch Event: update", MS, 8 * MS);
    loop_add_zone(&file, "work", 2 * MS, 3 * MS);
    struct program *program = START(export_finish(&file));
    assert_contains(text_at(program, "findings.0.text"), "unmarked code under Dispatch Event: update");
    assert_text(program, "findings.=heaviest-zone.zone", "work");
    program_end(program);
}

TEST(render_products_are_counted_by_size) {
    static const char *const names[] = {"extrt/rtx/rtaTexturesMC_0_RP_1920x1080_color",
                                        "extrt/rtx/rtaTexturesMC_0_RP_1920x1080_depth",
                                        "extrt/rtx/rtaTexturesMC_1_RP_1920x1080_color",
                                        "t_viewport_ViewportTexture_1_1280x720_0", "blur_64x64"};
    struct export_file file = kit_create();
    export_on_thread(&file, 100, 101);
    for (size_t i = 0; i < COUNT_OF(names); i++) loop_add_zone(&file, names[i], (int64_t)i * MS, MS / 2);
    struct program *program = START(export_finish(&file));
    assert_text(program, "findings.=render-products.text",
                "The GPU draws 3 render products, of 5.1 megapixels in all: 2 cameras at 1920x1080, 1 "
                "viewport at 1280x720");
    assert_contains(text_at(program, "findings.=render-products.advice"), "tiled camera");
    program_end(program);
}

TEST(brackets_stand_for_themselves_where_a_zone_has_them) {
    struct export_file file = kit_create();
    loop_add_zone(&file, "[GPU] copy", MS, MS);
    loop_add_zone(&file, "Physics", 3 * MS, 2 * MS);
    const char *path = export_finish(&file);
    struct program *program = START(path, "--only", "[GPU]*", "--what-if", "[GPU]*=0");
    assert_non_null(program_json(program, "zones.=[GPU] copy"));
    assert_null(program_json(program, "zones.=Physics"));
    assert_number(program, "what_if.saving_ms", 1);
    program_end(program);
    program = START(path, "--only", "[PQ]*");
    assert_non_null(program_json(program, "zones.=Physics"));
    program_end(program);
    assert_true(text_matches("[IsaacSim] publish", "[IsaacSim]*"));
    assert_false(text_matches("addViewport", "[IsaacSim]*"));
    assert_true(text_matches("addViewport", "[a-z]*"));
}

TEST(a_team_adds_rows_of_every_sort) {
    struct export_file file = loop_create("team.sqlite");
    loop_add_frames(&file, "outer", LOOP_FRAMES);
    loop_add_zone(&file, "turn", 1, FRAME_NS - 2);
    loop_add_zone(&file, "Fence (queue 1)", MS, 5 * MS);
    loop_add_zone(&file, "Lock USD", 7 * MS, MS);
    struct program *program =
        WITH("[roles]\nstep = turn\ngpu_wait = fence*\nrunning = Lock USD\nneeded = Fence*\n"
             "[remedies]\nFence* = Set frames_in_flight = 3, or more.\nLock USD = Ask the stage team.\n"
             "[meanings]\nFence* = the last frame's fence\n[short-names]\nFence* = The fence\n",
             export_finish(&file));
    assert_text(program, "frames.marker", "turn");
    assert_number(program, "budget.gpu_wait_ms", 5);
    assert_not_recorded(program, "budget.thread_wait_ms");
    assert_text(program, "findings.0.advice", "Ask the stage team.");
    assert_text(program, "findings.1.text",
                "The fence costs 5.00 ms a step, 50 % of the loop: the last frame's fence");
    assert_text(program, "findings.1.advice", "Set frames_in_flight = 3, or more.");
    assert_text(program, "findings.1.severity", "note");
    program_end(program);
    assert_refused(WITH("[roles]\nwraper = a\n", file.path), "The nearest is \"wrapper\"");
}

TEST(a_team_adds_signs_in_the_output) {
    const char *path = kit_write_printing("ready\nWaiting for RtPso\n");
    struct program *program = WITH("[output-signs]\nfor rtpso = shaders were late\n", path);
    assert_text(program, "notices.=known-output.text", "The program's output shows that shaders were late.");
    program_end(program);
}

RUN_TESTS(CASE(each_known_zone_has_its_state_its_remedy_and_its_price),
          CASE(a_zone_off_the_path_or_in_another_program_gets_no_remedy),
          CASE(substeps_are_counted_and_traced_to_their_worker),
          CASE(a_zone_with_cuda_calls_keeps_their_waits), CASE(under_a_cap_no_remedy_gains_anything),
          CASE(a_ring_index_does_not_split_a_zone), CASE(a_wrapper_is_no_cause),
          CASE(render_products_are_counted_by_size),
          CASE(brackets_stand_for_themselves_where_a_zone_has_them), CASE(a_team_adds_rows_of_every_sort),
          CASE(a_team_adds_signs_in_the_output))
