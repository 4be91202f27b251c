/* A study of several traces: what it compares, what it keeps, and what it must forget. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/collection/load.h"
#include "tests/support/check.h"
#include "tests/support/rule_cases.h"
#include "tui/app/keymap.h"

enum { MOST_TRACES = 4 };

/* The command line takes two files, so these are loaded without it. */
struct loaded {
    struct task task;
    struct trace traces[MOST_TRACES];
    size_t count;
    struct study study;
};

static void apply(struct study *study, const struct query *query) {
    struct error error = {0};
    if (!study_apply(study, query, &error)) fail_msg("%s", error.text);
}

static void open_study(struct study *study, struct loaded *loaded, const struct query *query) {
    study_init(study, loaded->traces, loaded->count, &loaded->task, keymap_names());
    apply(study, query);
}

static struct loaded *load(const char *const *paths) {
    struct loaded *loaded = memory_zeroed(1, sizeof *loaded);
    struct error error = {0};
    loaded->task.threads = 2;
    for (; paths[loaded->count]; loaded->count++)
        if (!load_file(paths[loaded->count], false, &loaded->traces[loaded->count], &loaded->task, &error))
            fail_msg("%s", error.text);
    open_study(&loaded->study, loaded, &QUERY_DEFAULT);
    return loaded;
}

#define LOAD(...) load((const char *const[]){__VA_ARGS__, NULL})

static void unload(struct loaded *loaded) {
    study_free(&loaded->study);
    for (size_t i = 0; i < loaded->count; i++) trace_free(&loaded->traces[i]);
    free(loaded);
}

static char *json_of(const struct study *study) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    report_write_json(
        out, study, &(struct report_options){.format = REPORT_JSON, .sort = ZONE_TOTAL, .top = TOP_DEFAULT});
    fclose(out);
    return text;
}

/* Two processes of two threads, with a load, a hitch, noise, samples and kernels: something for every part of
 * a query to change. An ordinary frame takes `frame_ms`, and all but 2 ms of it is physics. */
static const char *write_run(const char *name, int64_t frame_ms) {
    struct export_file file = loop_create(name);
    for (int pid = 100; pid <= 200; pid += 100) {
        int64_t at_ns = 5 * MS;
        export_on_thread(&file, pid, pid);
        export_range(&file, "boot", 0, at_ns);
        for (int i = 0; i < LOOP_FRAMES; i++) {
            const int64_t end_ns = at_ns + frame_ms * MS * (i == 0 ? 8 : i == pid / 20 ? 3 : 1);
            export_range(&file, KIT_MARKER, at_ns, end_ns);
            export_range(&file, "physics", at_ns + MS, end_ns - MS);
            export_range(&file, GIL_WAITING, at_ns, at_ns + MS);
            export_call(&file, "cudaLaunchKernel", i + 1, at_ns + MS, at_ns + 2 * MS);
            export_kernel(&file, "gemm", i + 1, 0, at_ns + 2 * MS, at_ns + 5 * MS);
            loop_add_samples(&file, i % 3 ? "update" : "rebuild", at_ns, at_ns + MS);
            export_on_thread(&file, pid, pid + 1);
            export_range(&file, "Thread waiting", at_ns, at_ns + 3 * MS);
            export_range(&file, "render", at_ns + 3 * MS, at_ns + 6 * MS);
            export_on_thread(&file, pid, pid);
            at_ns = end_ns;
        }
        export_range(&file, "exit", at_ns, at_ns + 5 * MS);
    }
    /* Samples of a blocked thread are noise, and backtraces on CUDA are a second source of stacks. */
    export_sql(&file, "UPDATE NVTX_EVENTS SET jsonText = replace(jsonText, 'Running', 'Blocking Wait'), "
                      "globalTid = globalTid + 1 WHERE jsonText NOT NULL AND rowid %% 3 = 0;"
                      "UPDATE NVTX_EVENTS SET jsonText = replace(jsonText, 'Periodic Sampling', "
                      "'Backtrace on CUDA') WHERE rowid %% 5 = 0");
    return export_finish(&file);
}

TEST(any_two_of_four_runs_are_compared) {
    static const int64_t frame_ms[] = {10, 20, 15, 40};
    const char *const paths[] = {write_run("a.sqlite", frame_ms[0]), write_run("b.sqlite", frame_ms[1]),
                                 write_run("c.sqlite", frame_ms[2]), write_run("d.sqlite", frame_ms[3]),
                                 NULL};
    struct loaded *all = load(paths);
    assert_int_equal(all->study.pair[0], 2);
    assert_int_equal(all->study.pair[1], 3);
    for (size_t at = 0; at < (size_t)MOST_TRACES * MOST_TRACES; at++) {
        const size_t before = all->study.pair[0] = at / MOST_TRACES,
                     after = all->study.pair[1] = at % MOST_TRACES;
        const struct comparison *comparison = study_comparison(&all->study);
        assert_near(comparison->change_percent, 100 * (ratio(frame_ms[after], frame_ms[before]) - 1), 1e-3);
        assert_int_equal(comparison->verdict, before == after                      ? VERDICT_SAME
                                              : frame_ms[after] > frame_ms[before] ? VERDICT_SLOWER
                                                                                   : VERDICT_FASTER);
        struct loaded *two = LOAD(paths[before], paths[after]);
        char *among_four = json_of(&all->study), *alone = json_of(&two->study);
        assert_string_equal(among_four, alone);
        free(among_four);
        free(alone);
        unload(two);
    }
    unload(all);
}

/* "step 1" and so on, then "tail": folding moves that zone's id. Each launches a kernel of 1 ms. */
static const char *write_steps(const char *name, int steps) {
    struct export_file file = loop_create(name);
    for (int i = 0; i <= steps; i++) {
        char *zone = i < steps ? string_printf("step %d", i + 1) : memory_string("tail");
        export_range(&file, zone, i * FRAME_NS, (i + 1) * FRAME_NS);
        export_call(&file, "cudaLaunchKernel", i + 1, i * FRAME_NS + MS, i * FRAME_NS + 2 * MS);
        export_kernel(&file, "gemm", i + 1, 0, i * FRAME_NS + 2 * MS, i * FRAME_NS + 3 * MS);
        free(zone);
    }
    return export_finish(&file);
}

/* The names of the zones, of the ranges, and of the zones in which the calls were made. */
static void check_names(const struct trace *trace, const char *zones, const char *ranges) {
    struct buffer listed = {0}, of_ranges = {0}, of_calls = {0};
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        buffer_printf(&listed, "%s;", trace_zone_name(trace, zone));
    for (const struct lane *lane = trace->lanes.items; lane < trace->lanes.items + trace->lanes.count; lane++)
        for (size_t i = 0; lane_names_zones(lane) && i < lane->count; i++)
            buffer_printf(&of_ranges, "%s;", trace_label(trace, lane, i));
    for (size_t i = 0; i < trace->gpu.calls.count; i++)
        buffer_printf(&of_calls, "%s;", trace_zone_name(trace, trace->gpu.calls.items[i].zone));
    assert_string_equal(buffer_text(&listed), zones);
    assert_string_equal(buffer_text(&of_ranges), ranges);
    assert_string_equal(buffer_text(&of_calls), ranges);
    free(listed.text);
    free(of_ranges.text);
    free(of_calls.text);
}

TEST(a_counter_folds_in_every_run_and_no_trace_is_renamed) {
    static const char own[] = "step 1;step 2;tail;";
    struct loaded *loaded =
        LOAD(write_steps("two.sqlite", 2), write_steps("three.sqlite", 3), write_steps("none.sqlite", 0));
    const struct run *runs = loaded->study.runs;
    check_names(runs[0].trace, "step #;tail;", "step #;step #;tail;");
    check_names(runs[1].trace, "step #;tail;", "step #;step #;step #;tail;");
    check_names(&loaded->traces[0], own, own);
    assert_ptr_equal(runs[1].trace, &loaded->traces[1]);
    assert_ptr_equal(runs[2].trace, &loaded->traces[2]);

    const struct stats *steps = &run_zones(&runs[0])[pool_find_text(&runs[0].trace->zones, "step #")];
    assert_int_equal(steps->count, 2);
    assert_int_equal(steps->gpu_ns, 2 * MS);
    loaded->study.pair[0] = 0;
    loaded->study.pair[1] = 1;
    assert_int_equal(study_comparison(&loaded->study)->added.count, 0);
    assert_int_equal(study_comparison(&loaded->study)->removed.count, 0);

    study_free(&loaded->study);
    study_init(&loaded->study, loaded->traces, 1, &loaded->task, keymap_names());
    apply(&loaded->study, &QUERY_DEFAULT);
    check_names(loaded->study.runs[0].trace, own, own);
    unload(loaded);
}

/* Results are made before the old ones are freed, so an equal pointer is no accident of the allocator. */
TEST(a_query_keeps_the_results_that_it_leaves_true) {
    struct loaded *loaded = LOAD(write_run("a.sqlite", 10));
    struct study *study = &loaded->study;
    const struct frames *frames = run_frames(study->runs);
    const struct stats *zones = run_zones(study->runs);
    const uint32_t physics = pool_find_text(&loaded->traces[0].zones, "physics");
    struct query query = QUERY_DEFAULT;
    assert_true(run_shows_zone(study->runs, physics));

    pool_add_text(&query.hide, "physics");
    apply(study, &query);
    assert_ptr_equal(run_zones(study->runs), zones);
    assert_ptr_equal(run_frames(study->runs), frames);
    assert_false(run_shows_zone(study->runs, physics));
    assert_int_equal(zones[physics].count, LOOP_FRAMES - 1);

    query.phase = PHASE_LOADING;
    apply(study, &query);
    assert_ptr_equal(run_frames(study->runs), frames);
    assert_int_equal(run_zones(study->runs)[physics].count, 1);

    query.spike_factor = 2.5;
    apply(study, &query);
    assert_int_equal(run_frames(study->runs)->whole.loading, 2);
    query_free(&query);
    unload(loaded);
}

static bool is_made(const struct run *run, enum analysis_id id) {
    return run->analyses->kept[id] != NULL;
}

TEST(results_are_made_on_demand_and_once) {
    static const enum analysis_id unasked[] = {ANALYSIS_USUAL,   ANALYSIS_GAP_ZONES, ANALYSIS_GPU,
                                               ANALYSIS_PROFILE, ANALYSIS_FINDINGS,  ANALYSIS_NOTICES};
    struct loaded *loaded =
        LOAD(write_run("a.sqlite", 10), write_run("b.sqlite", 20), write_run("c.sqlite", 30));
    const struct run *runs = loaded->study.runs;
    for (size_t run = 0; run < loaded->count; run++)
        for (size_t i = 0; i < COUNT_OF(unasked); i++) assert_false(is_made(&runs[run], unasked[i]));
    const struct gpu_figures *gpu = run_gpu(&runs[1]);
    assert_true(is_made(&runs[1], ANALYSIS_GPU));
    assert_false(is_made(&runs[1], ANALYSIS_PROFILE));
    assert_false(is_made(&runs[2], ANALYSIS_GPU));
    free(json_of(&loaded->study));
    assert_ptr_equal(run_gpu(&runs[1]), gpu);
    assert_true(is_made(&runs[2], ANALYSIS_FINDINGS));
    for (size_t i = 0; i < COUNT_OF(unasked); i++) assert_false(is_made(&runs[0], unasked[i]));
    unload(loaded);
}

/* Half of the time, leaves the list empty. */
static void choose_name(struct pool *names, const struct pool *from, uint64_t *seed) {
    pool_free(names);
    if (random_below(seed, 2))
        pool_add_text(names, pool_text(from, (uint32_t)random_below(seed, pool_count(from))));
}

static struct limit random_limit(const struct trace *trace, uint64_t *seed) {
    const size_t frame = (size_t)random_below(seed, LOOP_FRAMES);
    const int64_t end_ns = trace->events_span.end_ns, from_ns = random_below(seed, end_ns);
    switch (random_below(seed, 4)) {
    case 0: return (struct limit){.kind = LIMIT_FRAMES, .first_frame = frame, .last_frame = frame + 6};
    case 1: return (struct limit){.kind = LIMIT_TIME, .span = {from_ns, from_ns + end_ns / 3}};
    default: return (struct limit){0};
    }
}

/* Changes one part, since that is what shows a dependency that an analysis has not named. */
static void change_query(struct query *query, const struct loaded *loaded, uint64_t *seed) {
    const size_t run = (size_t)random_below(seed, (int64_t)loaded->count);
    const struct trace *trace = &loaded->traces[run];
    const struct track *track = &trace->tracks.items[random_below(seed, (int64_t)trace->tracks.count)];
    const char *zone = trace_zone_name(trace, (uint32_t)random_below(seed, pool_count(&trace->zones)));
    const bool clears = random_below(seed, 2);
    const int64_t phase = random_below(seed, PHASE_COUNT);
    switch (random_below(seed, 12)) {
    case 0: query_set_marker(query, clears ? NULL : zone); break;
    case 1: query->spike_factor = 1 + (double)random_below(seed, 10); break;
    case 2: query->pid = clears ? NO_ID : track->process->pid; break;
    case 3:
        pool_free(&query->threads);
        if (!clears) pool_add_text(&query->threads, track->name);
        break;
    case 4: query->phase = clears ? PHASE_DEFAULT : (enum phase)phase; break;
    case 5: query_limit_all(query, random_limit(trace, seed)); break;
    case 6: query_limit_one(query, run, random_limit(trace, seed)); break;
    case 7: query->shown[random_below(seed, NOISE_GROUP_COUNT)] = !clears; break;
    case 8: choose_name(&query->hide, &trace->zones, seed); break;
    case 9: choose_name(&query->only, &trace->zones, seed); break;
    case 10: choose_name(&query->dropped, &trace->zones, seed); break;
    default: query->source = (enum stack_source)random_below(seed, STACK_SOURCE_COUNT + 1); break;
    }
}

static void check_as_fresh(struct loaded *loaded) {
    struct study fresh;
    open_study(&fresh, loaded, loaded->study.query);
    memcpy(fresh.pair, loaded->study.pair, sizeof fresh.pair);
    char *kept = json_of(&loaded->study), *made = json_of(&fresh);
    assert_string_equal(kept, made);
    free(kept);
    free(made);
    study_free(&fresh);
}

/* Some of the queries are refused, and those must leave the study as it was. Takes `loaded`. */
static void check_random_queries(struct loaded *loaded, uint64_t seed, int count) {
    struct study *study = &loaded->study;
    int applied = 0;
    for (int i = 0; i < count; i++) {
        struct query query = query_copy(study->query);
        struct error error;
        change_query(&query, loaded, &seed);
        if (study_apply(study, &query, &error)) {
            assert_int_equal(query_changes(study->query, &query), 0);
            applied++;
        }
        query_free(&query);
        if (!random_below(&seed, 4))
            study->pair[i % SIDES] = (size_t)random_below(&seed, (int64_t)loaded->count);
        if (random_below(&seed, 4) || i + 1 == count) check_as_fresh(loaded);
    }
    assert_true(applied > count / 2);
    unload(loaded);
}

TEST(after_any_queries_a_study_reports_as_a_fresh_one) {
    check_random_queries(LOAD(write_run("a.sqlite", 10)), 1000, 500);
    check_random_queries(
        LOAD(write_run("a.sqlite", 10), write_run("b.sqlite", 12), write_run("c.sqlite", 20)), 20000, 80);
    check_random_queries(LOAD(CAPTURE("sim")), 300000, 30);
    check_random_queries(LOAD(CAPTURE("train")), 4000000, 30);
}

/* Gives up when the count in its context reaches 0. */
static bool count_down(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return --*(int *)context != 0;
}

/* A job asks thousands of times, so later points are tried more thinly. */
static int later(int at) {
    return at + 1 + at / 6;
}

static void cancel_after(struct task *task, int *countdown) {
    task->threads = 1; /* so that the job asks equally often each time */
    task->watch = count_down;
    task->context = countdown;
}

TEST(a_cancelled_result_is_marked_and_made_again) {
    struct loaded *loaded = LOAD(write_run("a.sqlite", 10), write_run("b.sqlite", 20));
    struct study *study = &loaded->study;
    char *whole = json_of(study);
    int at = 1, countdown = 0;
    for (;; at = later(at)) {
        countdown = 0;
        cancel_after(&loaded->task, &countdown);
        study_free(study);
        open_study(study, loaded, &QUERY_DEFAULT);
        countdown = at;
        free(json_of(study));
        loaded->task.watch = NULL;
        if (!loaded->task.cancelled) break;
        assert_true(study_is_partial(study));
        loaded->task.cancelled = false;
        /* A new query does not inherit it either. */
        if (at % 2)
            study_drop_partial(study);
        else
            apply(study, &QUERY_DEFAULT);
        assert_false(study_is_partial(study));
        char *again = json_of(study);
        assert_string_equal(again, whole);
        free(again);
    }
    assert_true(at > 2);
    free(whole);
    unload(loaded);
}

TEST(a_cancelled_query_changes_nothing) {
    struct loaded *loaded = LOAD(write_run("a.sqlite", 10), write_run("b.sqlite", 20));
    char *before = json_of(&loaded->study);
    struct query query = QUERY_DEFAULT;
    struct error error;
    query_set_marker(&query, "physics");
    int at = 1, countdown = at;
    cancel_after(&loaded->task, &countdown);
    for (; !study_apply(&loaded->study, &query, &error); countdown = at = later(at)) {
        assert_true(loaded->task.cancelled);
        loaded->task.cancelled = false;
        char *after = json_of(&loaded->study);
        assert_string_equal(after, before);
        free(after);
    }
    assert_true(at > 2);
    assert_false(loaded->task.cancelled);
    loaded->task.watch = NULL;
    check_as_fresh(loaded);
    query_free(&query);
    free(before);
    unload(loaded);
}

RUN_TESTS(CASE(any_two_of_four_runs_are_compared), CASE(a_counter_folds_in_every_run_and_no_trace_is_renamed),
          CASE(a_query_keeps_the_results_that_it_leaves_true), CASE(results_are_made_on_demand_and_once),
          CASE(after_any_queries_a_study_reports_as_a_fresh_one),
          CASE(a_cancelled_result_is_marked_and_made_again), CASE(a_cancelled_query_changes_nothing))
