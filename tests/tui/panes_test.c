/* What the Zones, Stacks and Ranks panes show, and how names are shortened. */
#include "core/base/fitting.h"
#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"
#include "tests/support/summaries.h"

/* A line of the last screen, with single spaces and without bars. It lasts until the next call. */
static const char *line_with(const struct program *program, const char *part) {
    static char line[1024];
    const char *at = strstr(program->text, part);
    size_t length = 0;
    assert_contains(program->text, part);
    while (at > program->text && at[-1] != '\n') at--;
    for (; *at != '\n'; at++)
        if (*at >= ' ' && *at <= '~' && (*at != ' ' || (length && line[length - 1] != ' ')))
            line[length++] = *at;
    line[length] = '\0';
    return line;
}

/* A hundred steps of 200 ms, in each of which "work" takes 1 ms longer, and "pair" runs twice. */
static const char *write_growing_loop(void) {
    struct export_file file = export_create(scratch_path("growing.sqlite"));
    for (int64_t step = 0, at = 0; step < 100; step++, at += 200 * MS) {
        export_range(&file, "step", at, at + 200 * MS);
        export_range(&file, "work", at + MS, at + (2 + step) * MS);
        export_range(&file, "pair", at + 110 * MS, at + 120 * MS);
        export_range(&file, "pair", at + 130 * MS, at + 140 * MS);
        export_call(&file, "cudaLaunchKernel", step + 1, at + 131 * MS, at + 132 * MS);
        export_kernel(&file, "gemm", step + 1, 0, at + 132 * MS, at + 137 * MS);
    }
    return export_finish(&file);
}

TEST(a_row_of_zones_is_all_per_step_or_all_totals) {
    struct program *program = START(write_growing_loop());
    assert_contains(program_press(program, "3"), "3 zones, per step");
    assert_true(text_starts_with(line_with(program, "Zone  "), "Zone Per step GPU Self Calls"));
    assert_true(text_starts_with(line_with(program, "pair"), "pair 20.00 ms 5.00 ms 20.00 ms 2"));
    assert_lacks(program->text, "Waiting");
    assert_contains(program_press(program, "T"), "3 zones, in total");
    assert_true(text_starts_with(line_with(program, "pair"), "pair 2.00 s 500.0 ms 2.00 s 200"));
    program_press(program, "Ta");
    assert_string_equal(line_with(program, "pair"), "pair 20.00 ms 5.00 ms 20.00 ms 2");
    assert_contains(program_report(program, REPORT_TEXT), "Zones, per step");
    program_end(program);
}

TEST(sorting_zones_shows_the_top) {
    struct program *program = START(write_growing_loop());
    assert_contains(program_press(program, "3G"), "▶ pair");
    assert_contains(program_press(program, "s"), "GPU▼");
    assert_contains(program->text, "▶ step");
    assert_contains(program_press(program, "S"), "▶ work");
    program_end(program);
}

TEST(the_page_of_a_zone_has_percentiles) {
    struct program *program = START("--pane=zones:page", "--select=work", write_growing_loop());
    program_press(program, "");
    assert_true(text_starts_with(line_with(program, "p95"), "Min Mean Median p95 p99 Max"));
    assert_contains(line_with(program, "One call"), "96.00 ms 100.0 ms 100.0 ms");
    assert_string_equal(line_with(program, "Per step"), "Per step 50.50 ms 1");
    assert_string_equal(line_with(program, "In total"), "In total 5.05 s 100");
    program_end(program);
}

TEST(the_phase_key_skips_empty_phases) {
    struct program *program = START(CAPTURE("train"));
    assert_int_equal(run_frames(program->study.runs)->whole.loading, 0);
    assert_contains(program_press(program, "P"), "[startup");
    assert_contains(program_press(program, "p"), "[runtime");
    program_end(program);
}

static size_t samples_in(const struct track *track, struct span span) {
    const struct samples *samples = &track->samples[STACKS_PYTHON];
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++)
        count += samples->time_ns[i] >= span.start_ns && samples->time_ns[i] < span.end_ns;
    return count;
}

TEST(stacks_follow_the_span_and_thread_of_a_link) {
    struct program *program = START(CAPTURE("train"));
    const struct run *run = program->study.runs;
    const uint32_t lead = run_lead_track(run);
    const struct span span = {500 * MS, 700 * MS};
    char *title = string_printf(" %zu Python samples in 200.0 ms at ",
                                samples_in(&run->trace->tracks.items[lead], span));
    program_view(program, 120, 30);
    app_follow(&program->app, (struct link){.kind = LINK_STACKS, .id = lead, .span = span});
    program_view(program, 120, 30);
    assert_contains(program_press(program, ""), title);
    assert_contains(program_press(program, "c"), "1,278 Python samples");
    /* All time is no more than the scope. */
    app_follow(&program->app, (struct link){.kind = LINK_STACKS, .id = NO_ID, .span = ALL_TIME});
    program_view(program, 120, 30);
    assert_contains(program_press(program, ""), "1,278 Python samples");
    free(title);
    program_end(program);
}

/* Three ranks, whose steps are numbered from 50. The last rank is late in step 56. */
static const char *write_numbered_job(void) {
    const char *folder = scratch_folder("numbered");
    for (int rank = 0; rank < 3; rank++) {
        struct buffer text = {0};
        buffer_printf(&text, "{'distributedInfo':{'rank':%d,'world_size':3},'traceEvents':[", rank);
        for (int step = 0, at = 0; step < 12; step++) {
            const int length = step == 6 ? 60000 : 10000, work = step == 6 && rank == 2 ? 58000 : 8000;
            const char *event = "{'ph':'X','cat':'user_annotation','pid':1,'tid':1,'ts':";
            buffer_printf(&text, "%s%s%d,'dur':%d,'name':'ProfilerStep#%d'},", step ? "," : "", event, at,
                          length, 50 + step);
            buffer_printf(&text, "%s%d,'dur':%d,'name':'work'},", event, at + 10, work);
            buffer_printf(&text, "%s%d,'dur':%d,'name':'gloo:all_reduce'}", event, at + work + 20,
                          length - work - 30);
            at += length;
        }
        buffer_add(&text, "]}");
        char *name = string_printf("numbered/rank%d.json", rank);
        chrome_write(name, text.text);
        free(name);
        free(text.text);
    }
    return folder;
}

TEST(ranks_open_on_the_named_rank_in_the_programs_own_step) {
    struct program *captures = START(write_numbered_job()),
                   *summaries = START(summaries_of(captures, "kept"));
    struct program *programs[] = {captures, summaries};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        assert_contains(program_press(programs[i], ""), "Rank 2, step 56: ");
        assert_contains(programs[i]->text, "step 50");
        assert_contains(text_at(programs[i], "findings.0.text"), "in step 56");
        program_end(programs[i]);
    }
}

TEST(a_folded_name_is_shown_whole_and_keeps_its_key) {
    char *file = string_printf("%s/rank2.json", write_numbered_job());
    struct program *program = START("--marker=ProfilerStep#N", "--what-if=ProfilerStep#N=0.5", file);
    assert_text(program, "frames.marker", "ProfilerStep##");

    assert_lacks(program_report(program, REPORT_TEXT), "Step##");
    assert_lacks(program_report(program, REPORT_MARKDOWN), "Step## ");
    program_view(program, 160, 50);
    for (const char *key = "\0331\n\0332\n3\n\033aaaaaaa4m\0337"; *key; key++)
        assert_lacks(program_press(program, (const char[]){*key, '\0'}), "Step##");
    assert_contains(program_press(program, "3"), "ProfilerStep#N");
    program_end(program);
    free(file);
    static const char *const unchanged[] = {"## forward ##", "in ## forward ##", "OK##button", "a###",
                                            "## load"};
    for (size_t i = 0; i < COUNT_OF(unchanged); i++) {
        char *shown = text_shown_name(unchanged[i]);
        assert_string_equal(shown, unchanged[i]);
        free(shown);
    }
}

TEST(shortened_names_show_where_they_differ) {
    struct fitting threads[] = {{"thread 2910249 (pt_main_thread)", 13, NULL},
                                {"thread 2919752 (pt_main_thread)", 13, NULL}};
    fit_distinctly(threads, COUNT_OF(threads));
    assert_contains(threads[0].fitted, "2910249");
    assert_contains(threads[1].fitted, "2919752");
    for (size_t i = 0; i < COUNT_OF(threads); i++) free(threads[i].fitted);
}

TEST(shortened_names_stay_distinct_and_fit) {
    static const char *const parts[] = {"layer", "_", "1", "2", "::", "é", "名", " ", "attention", "\xff"};
    enum { NAMES = 12 };
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        struct fitting items[NAMES];
        const int cells = 6 + (int)random_below(&seed, 30);
        for (size_t i = 0; i < NAMES; i++) {
            struct buffer name = {0};
            uint64_t common = (uint64_t)round << 20;
            for (int part = 0; part < 12; part++) {
                const int64_t usual = random_below(&common, COUNT_OF(parts));
                buffer_add(&name,
                           parts[random_below(&seed, 8) ? usual : random_below(&seed, COUNT_OF(parts))]);
            }
            items[i] = (struct fitting){name.text, cells, NULL};
        }
        fit_distinctly(items, NAMES);
        for (size_t i = 0; i < NAMES; i++) {
            assert_true(text_is_utf8(items[i].fitted) && text_cells(items[i].fitted) <= cells);
            for (size_t other = 0; other < i; other++)
                assert_int_equal(!strcmp(items[i].name, items[other].name),
                                 !strcmp(items[i].fitted, items[other].fitted));
        }
        for (size_t i = 0; i < NAMES; i++) {
            free((char *)items[i].name);
            free(items[i].fitted);
        }
    }
}

TEST(panes_and_reports_tell_long_names_apart) {
    static const char format[] = "{'ph':'X','pid':1,'tid':1,'ts':%d,'dur':5000,'name':'%s_%s_%s'}";
    static const char padding[] = "a_rather_long_name_that_goes_on_and_on_and_on_for_a_while";
    char *first = string_printf(format, 0, padding, "encoder", padding),
         *second = string_printf(format, 6000, padding, "decoder", padding),
         *both = string_printf("[%s,%s]", first, second);
    struct program *program = START(chrome_write("long.json", both));
    assert_contains(program_press(program, "3"), "…encoder");
    assert_contains(program->text, "…decoder");
    assert_contains(strstr(program_report(program, REPORT_TEXT), "Zones, in total"), "…decoder");
    program_end(program);
    free(first);
    free(second);
    free(both);
}

RUN_TESTS(CASE(a_row_of_zones_is_all_per_step_or_all_totals), CASE(sorting_zones_shows_the_top),
          CASE(the_page_of_a_zone_has_percentiles), CASE(the_phase_key_skips_empty_phases),
          CASE(stacks_follow_the_span_and_thread_of_a_link),
          CASE(ranks_open_on_the_named_rank_in_the_programs_own_step),
          CASE(a_folded_name_is_shown_whole_and_keeps_its_key), CASE(shortened_names_show_where_they_differ),
          CASE(shortened_names_stay_distinct_and_fit), CASE(panes_and_reports_tell_long_names_apart))
