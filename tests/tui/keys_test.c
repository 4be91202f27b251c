/* Key scripts against the cell grid: what a user does, and what they then see. */
#include <stdio.h>

#include "tests/support/check.h"

/* Keys, and then what the screen must and (optionally) must not show. */
struct scene {
    const char *keys, *shown, *gone;
};

#define PLAY(program, ...) play(program, (const struct scene[]){__VA_ARGS__, {NULL, NULL, NULL}})

static void play(struct program *program, const struct scene *scenes) {
    for (; scenes->keys; scenes++) {
        const char *screen = program_press(program, scenes->keys);
        assert_contains(screen, scenes->shown);
        if (scenes->gone) assert_lacks(screen, scenes->gone);
    }
    program_end(program);
}

TEST(three_keys_reach_the_slow_range_and_escape_retraces_them) {
    enum { STEPS = 2 };
    struct program *program = START(CAPTURE("sim"));
    char *screens[STEPS];
    assert_contains(program_press(program, ""), "70.7 fps");
    assert_contains(program->text, "+26.36 ms: ScriptComponent::onUpdate");
    for (size_t i = 0; i < STEPS; i++) {
        screens[i] = memory_string(program->text);
        program_press(program, "<Enter>");
    }
    assert_contains(program->text, "[4 Timeline]");
    assert_contains(program->text, "▶ScriptComponent::onUpdate");
    assert_contains(program->text, "29.55 ms");
    assert_contains(program_press(program, "y"), "log_episode");
    program_press(program, "<Esc>++.");
    for (size_t i = STEPS; i > 0; i--) {
        assert_string_equal(program_press(program, "<Esc>"), screens[i - 1]);
        free(screens[i - 1]);
    }
    program_press(program, "<Esc><Esc>");
    assert_false(program->app.quit);
    program_end(program);
}

TEST(phases_noise_and_pickers_drive_every_pane) {
    PLAY(START(CAPTURE("sim")), {"3", "13 zones, 5 hidden", "Thread waiting"},
         {"x", "Thread waiting", "hidden"}, {"xX <Esc>", "Thread waiting", "Carbonite::"},
         {"X <Esc>PP", "[startup", "App Update"}, {"p", "UsdFileOp::open", NULL},
         {"pt/tasking1<Enter>", "Fabric::syncPrims", "PhysX"},
         {"tg<Enter>m/PhysX<Enter>1", "marker: PhysX simulate", NULL});
}

TEST(zones_sort_filter_hide_and_open) {
    PLAY(START(CAPTURE("sim")), {"3sg", "▶ RtxHydraEngine::render", NULL},
         {"/z<Esc>", "▶ RtxHydraEngine::render", NULL}, {"/qphy", "0 zones", NULL},
         {"<Esc>/phy", "1 zone with \"phy\"", "Rtx"}, {"<Enter><Enter>", "Called by", NULL},
         {"<Esc>cd", "12 zones, 6 hidden", NULL}, {"agH", "▾ Hydra render views", NULL},
         {"g ", "▸ App Update", "Hydra render views"}, {"a", "[flame]", NULL});
}

TEST(a_selection_becomes_the_scope) {
    PLAY(START(CAPTURE("sim")), {"2vjj<Enter>", "[frames 31-33]", NULL}, {"3T", "69.38 ms", "3.35 s"},
         {"c", "3.35 s", "[frames"}, {"4:121<Enter>v<Right><Enter>", "[2.637 s to 2.907 s]", NULL},
         {"<Esc>", "[runtime 237", NULL});
}

TEST(a_bin_lists_its_frames) {
    PLAY(START(CAPTURE("sim")), {"2aG<Enter>", "3 frames of loading", NULL}, {"L", "Frame time (log)", NULL},
         {":240<Enter>[", "Frame 239", NULL});
}

TEST(the_timeline_searches_moves_and_folds) {
    PLAY(START(CAPTURE("sim")), {"4", "▶App Update", NULL},
         {"/populate<Enter>", "GeoTreeNode::populate ─", NULL}, {"k", "UsdFileOp::open ─", NULL},
         {":1.36s<Enter>", "▏31 ─", NULL}, {" ", "carb.tasking0", "innermost"},
         {" D", "carb.tasking0", "Main Thread  "}, {"c", "Main Thread  ", NULL},
         {"/nothing<Enter>", "Nothing matches", NULL},
         {"/log_ep<Enter>", "log_episode is in the stacks", NULL}, {"cp", " shutdown ░", "frame 3"});
}

TEST(a_kernel_found_by_its_full_name_is_a_match) {
    PLAY(START(CAPTURE("faults/wrapper-kernels")), {"6a/Kernel2<Enter>", "▶ demo_gemm_nn", "Nothing matches"},
         {"n", "▶ demo_conv_fprop", "Nothing matches"}, {"N", "▶ demo_gemm_nn", "Nothing matches"},
         {"/absent<Enter>", "No kernel matches the filter", "demo_gemm_nn"});
}

TEST(stacks_have_their_views) {
    PLAY(START(CAPTURE("sim")), {"5", "3,119 Python samples", NULL}, {"jjfr", "focus on_update", NULL},
         {"c", "<module>", "focus on_update"}, {"z", "dumps", "_iterencode"}, {"L", "sim.py:33", NULL},
         {"Lza", "callers", NULL}, {"a/log_ep<Enter>", "log_episode", "compute_rewards"},
         {"caa", "Sample 1 at", NULL}, {"<Right>", "Sample 2 at", NULL});
}

TEST(an_empty_pane_says_why_and_what_to_run) {
    PLAY(START(CAPTURE("no-nvtx")), {"", "NVTX ranges", NULL}, {"5", "--python-sampling=true", NULL},
         {"6", "--trace=cuda", NULL}, {"8", "before.sqlite after.sqlite", NULL});
    PLAY(START(TRACY("v1")), {"3", "App Update", NULL}, {"4", "tracy-csvexport -u", NULL});
}

TEST(two_runs_open_on_the_verdict) {
    PLAY(START(CAPTURE("kit-v1"), CAPTURE("kit-v2")), {"", "because rtUpdatePipeline", NULL},
         {"<Enter>", "Length of a call", NULL}, {"<Enter>", "Called by", NULL},
         {"<Esc><Esc>3", "rtUpdatePipeline", "Gizmo"}, {"b", "Gizmo", "rtUpdatePipeline"});
}

TEST(help_lists_the_panes_own_keys) {
    PLAY(START(CAPTURE("sim")), {"4?", "pan left and right", NULL},
         {"<Esc>3?", "sort by the next column", "pan left"});
}

TEST(five_thousand_nested_ranges_scroll) {
    struct export_file file = export_create(scratch_path("deep.sqlite"));
    for (int64_t depth = 0; depth < 5000; depth++)
        export_range(&file, depth < 4999 ? "recurse" : "bottom", depth, MS - depth);
    PLAY(START(export_finish(&file)), {"4", "recurse", "bottom"}, {"/bottom<Enter>", "▶bottom", NULL},
         {"3aH", "bottom", NULL}, {"a", "bottom", NULL});
}

TEST(one_slow_frame_among_many_stays_visible) {
    struct export_file file = export_create(scratch_path("many.sqlite"));
    for (int64_t frame = 0; frame < 50000; frame++)
        export_range(&file, "App Update", frame * 5000, frame * 5000 + (frame == 31234 ? 4000 : 1000));
    struct program *program = START("--rules=kit", export_finish(&file));
    const char *top = strstr(program_press(program, "2"), "\n  4.00 µs ");
    assert_non_null(top);
    /* The chart has 41 columns, and the frame is five eighths along it. */
    const char *bars = strchr(top, 's') + 2;
    assert_int_equal(strspn(bars, " "), 25);
    assert_ptr_equal(strstr(bars, "█ "), bars + 25);
    program_end(program);
}

TEST(writing_a_pane_never_overwrites) {
    struct program *program = START(CAPTURE("sim"));

    const char *first = scratch_write_text("sim-zones.csv", "mine"),
               *second = scratch_path("sim-zones-2.csv");
    program_press(program, "3/physx<Enter>E");
    assert_contains(program->app.message, "sim-zones-2.csv");
    const struct buffer kept = file_contents(first), written = file_contents(second);
    assert_string_equal(kept.text, "mine");
    assert_contains(written.text, "\nPhysX simulate,237,");
    assert_lacks(written.text, "App Update");
    free(kept.text);
    free(written.text);

    program_end(program);
}

RUN_TESTS(CASE(three_keys_reach_the_slow_range_and_escape_retraces_them),
          CASE(phases_noise_and_pickers_drive_every_pane), CASE(zones_sort_filter_hide_and_open),
          CASE(a_selection_becomes_the_scope), CASE(a_bin_lists_its_frames),
          CASE(the_timeline_searches_moves_and_folds), CASE(a_kernel_found_by_its_full_name_is_a_match),
          CASE(stacks_have_their_views), CASE(an_empty_pane_says_why_and_what_to_run),
          CASE(two_runs_open_on_the_verdict), CASE(help_lists_the_panes_own_keys),
          CASE(five_thousand_nested_ranges_scroll), CASE(one_slow_frame_among_many_stays_visible),
          CASE(writing_a_pane_never_overwrites))
