/* States and breakdowns against a naive loop; and who is, and is not, named as the cause of a wait. */
#include <inttypes.h>

#include "core/analysis/waits/waiting.h"
#include "tests/support/check.h"
#include "tests/support/gpu_cases.h"
#include "tests/support/rule_cases.h"

enum { TICKS = 1500, TICK_NS = 1000, SEEDS = 10, ZONES = 4 };

struct plain_wait {
    struct span ticks;
    enum thread_state state;
};

struct plain_thread {
    enum thread_state parts[TICKS];
    int zones[TICKS]; /* the innermost, or -1 */
};

static const char *const ZONE_NAMES[ZONES] = {"outer", "middle", "inner", "leaf"};

static void write_wait(struct export_file *file, enum thread_state state, struct span span) {
    static const char *const os_calls[STATE_COUNT] = {[STATE_RUNNING] = "pthread_create",
                                                      [STATE_THREAD_WAIT] = "sem_wait",
                                                      [STATE_IO] = "fsync",
                                                      [STATE_SLEEP] = "nanosleep"};
    if (os_calls[state])
        export_os_call(file, os_calls[state], span.start_ns, span.end_ns);
    else if (state == STATE_GPU_WAIT)
        export_call(file, "cudaStreamSynchronize_v3020", span.start_ns, span.start_ns, span.end_ns);
    else if (state == STATE_GIL_WAIT)
        export_range(file, GIL_WAITING, span.start_ns, span.end_ns);
    else
        export_sql(file,
                   "INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (%" PRId64 ", %" PRId64 ", %" PRId64
                   ", %" PRId64 ")",
                   span.start_ns, span.end_ns, file->thread, export_string(file, "MPI_Barrier"));
}

/* Calls nest and overlap at random, and no two start together. Of those open at a tick the first to have
 * begun is the outermost. */
static void write_random_waits(struct export_file *file, uint64_t *seed, struct plain_thread *thread) {
    ARRAY(struct plain_wait) waits = {0};
    for (int64_t at = 1; at < TICKS - 60; at += 1 + random_below(seed, 14)) {
        const struct plain_wait wait = {{at, at + 1 + random_below(seed, random_below(seed, 5) ? 6 : 50)},
                                        (enum thread_state)random_below(seed, STATE_PREEMPTED)};
        write_wait(file, wait.state, (struct span){at * TICK_NS, wait.ticks.end_ns * TICK_NS});
        ARRAY_PUSH(waits, wait);
    }
    for (int64_t at = 1, end = 0; at < TICKS - 60; at = end + 1 + random_below(seed, 30)) {
        end = at + 1 + random_below(seed, 30);
        export_off_cpu(file, at * TICK_NS, end * TICK_NS);
        ARRAY_PUSH(waits, (struct plain_wait){{at, end}, STATE_PREEMPTED});
    }
    for (int64_t tick = 0; tick < TICKS; tick++) {
        thread->parts[tick] = STATE_RUNNING;
        for (size_t i = 0; i < waits.count && thread->parts[tick] == STATE_RUNNING; i++)
            if (waits.items[i].ticks.start_ns <= tick && tick < waits.items[i].ticks.end_ns)
                thread->parts[tick] = waits.items[i].state;
    }
    free(waits.items);
}

/* Each zone lies within ranges of the one before. */
static void write_random_zones(struct export_file *file, uint64_t *seed, struct plain_thread *thread) {
    export_range(file, ZONE_NAMES[0], 0, TICKS * (int64_t)TICK_NS);
    memset(thread->zones, 0, sizeof thread->zones);
    for (int zone = 1; zone < ZONES; zone++) {
        for (int64_t at = 1, end = 0; at < TICKS; at = end + 1 + random_below(seed, 9)) {
            const int64_t length = 1 + random_below(seed, 400 >> (2 * zone - 2)),
                          limit = MIN(at + length, (int64_t)TICKS);
            for (end = at;
                 end < limit && thread->zones[at - 1] == zone - 1 && thread->zones[end] == zone - 1;)
                thread->zones[end++] = zone;
            if (end > at) export_range(file, ZONE_NAMES[zone], at * TICK_NS, end * TICK_NS);
        }
    }
}

static const char *write_random_threads(uint64_t seed, struct plain_thread *threads, int count) {
    struct export_file file = loop_create("random.sqlite");
    export_sql(&file, "CREATE TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId)");
    seed <<= 32;
    for (int i = 0; i < count; i++) {
        export_on_thread(&file, 100, 100 + i);
        write_random_waits(&file, &seed, &threads[i]);
        write_random_zones(&file, &seed, &threads[i]);
    }
    return export_finish(&file);
}

static void check_breakdown(struct breakdown breakdown, const struct plain_thread *thread,
                            struct span ticks) {
    struct breakdown wanted = {0};
    for (int64_t tick = ticks.start_ns; tick < ticks.end_ns; tick++)
        wanted.ns[thread->parts[tick]] += TICK_NS;
    for (size_t state = 0; state < STATE_COUNT; state++)
        assert_int_equal(breakdown.ns[state], wanted.ns[state]);
}

TEST(breakdowns_equal_a_naive_loop) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct plain_thread threads[2];
        struct program *program =
            START("--no-marker", write_random_threads(seed, threads, COUNT_OF(threads)));
        const struct run *run = program->study.runs;
        for (int64_t tick = 0; tick < TICKS; tick++) {
            const enum thread_state part = waits_state_at(run_states(run)->tracks, tick * TICK_NS);
            if (part != threads->parts[tick])
                fail_msg("seed %d, tick %d: %s, not %s", (int)seed, (int)tick, STATE_NAMES[part].key,
                         STATE_NAMES[threads->parts[tick]].key);
        }
        check_breakdown(run_breakdown(run)->breakdown, threads, (struct span){0, TICKS});
        uint64_t dice = seed;
        for (size_t i = 0; i < 200; i++) {
            const struct waits *waits = &run_states(run)->tracks[i % 2];
            const int64_t from = random_below(&dice, TICKS),
                          to = from + random_below(&dice, TICKS - from + 1);
            check_breakdown(waits_breakdown(waits, (struct span){from * TICK_NS, to * TICK_NS}),
                            &threads[i % 2], (struct span){from, to});
        }
        program_end(program);
    }
}

TEST(a_zones_waiting_equals_a_naive_loop) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct plain_thread threads[2];
        struct program *program =
            START("--no-marker", write_random_threads(seed, threads, COUNT_OF(threads)));
        for (int zone = 0; zone < ZONES; zone++) {
            int64_t waited_ns[2] = {0};
            for (size_t i = 0; i < COUNT_OF(threads); i++)
                for (size_t tick = 0; tick < TICKS; tick++)
                    waited_ns[i] += threads[i].zones[tick] == zone && threads[i].parts[tick] != STATE_RUNNING
                                        ? TICK_NS
                                        : 0;
            const struct zone_waiting *waiting = &run_zone_waiting(program->study.runs)[pool_find_text(
                &program->collection.held_traces.traces->zones, ZONE_NAMES[zone])];
            assert_int_equal(waiting->lead_ns, waited_ns[0]);
            assert_int_equal(waiting->ns, waited_ns[0] + waited_ns[1]);
        }
        program_end(program);
    }
}

TEST(one_thread_and_many_give_the_same_report) {
    struct plain_thread threads[8];
    const char *const arguments[] = {"--top=0", write_random_threads(1, threads, COUNT_OF(threads)), NULL};
    struct program *one = program_start(1, arguments), *many = program_start(7, arguments);
    assert_string_equal(program_report(one, REPORT_JSON), program_report(many, REPORT_JSON));
    program_end(one);
    program_end(many);
}

enum { STEPS = 60, WAKING_NS = 100000, WORKER = 1 };

/* An idle poller, a timer's task and a busy thread, none of which anybody waits for. */
static void write_decoys(struct export_file *file, uint64_t *seed, int64_t end_ns) {
    static const struct {
        const char *zone, *call_inside, *call_after;
        int64_t least_ns, spread_ns, pause_ns;
    } decoys[] = {{"serve", "poll", NULL, 20 * MS, MS, 1000},
                  {"tick", NULL, "nanosleep", MS, MS / 10, 7 * MS},
                  {"crunch", NULL, NULL, MS / 2, 3 * MS, 1000}};
    for (size_t i = 0; i < COUNT_OF(decoys); i++) {
        export_on_thread(file, 100, 110 + (int64_t)i);
        for (int64_t at_ns = random_below(seed, 5 * MS); at_ns < end_ns;) {
            const int64_t until_ns = at_ns + decoys[i].least_ns + random_below(seed, decoys[i].spread_ns);
            export_range(file, decoys[i].zone, at_ns, until_ns);
            if (decoys[i].call_inside)
                export_os_call(file, decoys[i].call_inside, at_ns + 100, until_ns - 100);
            at_ns = until_ns + decoys[i].pause_ns;
            if (decoys[i].call_after) export_os_call(file, decoys[i].call_after, until_ns + 100, at_ns - 100);
        }
    }
}

/* Every step waits in "collect" for a worker, which may have recorded nothing. */
static struct program *start_waiting_loop(uint64_t seed, bool has_worker) {
    struct export_file file = loop_create("waiting.sqlite");
    int64_t now_ns = 0;
    seed <<= 32;
    for (int step = 0; step < STEPS; step++) {
        const int64_t wait_ns = now_ns + 3 * MS, woken_ns = wait_ns + 4 * MS + random_below(&seed, 6 * MS),
                      end_ns = woken_ns + 2 * MS;
        export_on_thread(&file, 100, 100);
        export_range(&file, "step", now_ns, end_ns);
        export_range(&file, "collect", wait_ns - 1000, woken_ns + 1000);
        export_os_call(&file, "pthread_cond_wait", wait_ns, woken_ns);
        export_on_thread(&file, 100, 100 + WORKER);
        if (has_worker) {
            export_range(&file, "decode", wait_ns,
                         woken_ns - WAKING_NS - random_below(&seed, 2 * (int64_t)WAKING_NS));
            export_os_call(&file, "sem_wait", woken_ns - WAKING_NS / 2, end_ns + 3 * MS);
        }
        now_ns = end_ns;
    }
    write_decoys(&file, &seed, now_ns);
    return START("--marker=step", export_finish(&file));
}

TEST(the_waker_is_named_and_no_decoy_is) {
    for (uint64_t seed = 0; seed < 4 * (uint64_t)SEEDS; seed++) {
        const bool has_worker = seed % 4 == 0;
        struct program *program = start_waiting_loop(seed, has_worker);
        const struct run *run = program->study.runs;
        const struct path_place *largest = run_path(run)->places.items;
        assert_string_equal(path_place_name(run, largest), has_worker ? "decode" : "pthread_cond_wait");
        assert_string_equal(run_zone_name(run, largest->loop_zone), "collect");
        program_end(program);
    }
}

TEST(the_critical_path_goes_through_the_waker_and_covers_the_step) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const bool has_worker = seed % 2;
        struct program *program = start_waiting_loop(seed, has_worker);
        const struct run *run = program->study.runs;
        const struct span step = frames_span(run_frames(run), 5 * seed % STEPS);
        const struct pieces path = path_through(run, 0, step);
        assert_int_equal(path.count, has_worker ? 3 : 1);
        int64_t reached_ns = step.start_ns;
        for (size_t i = 0; i < path.count; reached_ns = path.items[i++].span.end_ns) {
            assert_int_equal(path.items[i].track, i == 1 ? WORKER : 0);
            assert_int_equal(path.items[i].span.start_ns, reached_ns);
        }
        assert_int_equal(reached_ns, step.end_ns);
        assert_int_equal(chain_what_ended(run, 0, step.start_ns + 4 * MS).lane != NO_ID, has_worker);
        free(path.items);
        program_end(program);
    }
}

/* A poll in a loader's zone, and one in another zone, from the same function or from another. */
TEST(a_function_that_polls_a_pipe_does_so_in_every_zone) {
    for (int same = 0; same < 2; same++) {
        struct export_file file = loop_create("polls.sqlite");
        export_range(&file, "DataLoader.__next__", 0, 10 * MS);
        export_os_call(&file, "poll", MS, 9 * MS);
        export_range(&file, "validate", 10 * MS, 20 * MS);
        export_os_call(&file, "poll", 11 * MS, 16 * MS);
        const int64_t poll = export_string(&file, "poll"), queue = export_string(&file, "wait_for_queue"),
                      other = same ? queue : export_string(&file, "download");
        export_sql(&file,
                   "UPDATE OSRT_API SET callchainId = rowid; CREATE TABLE OSRT_CALLCHAINS (id, stackDepth, "
                   "symbol, module);"
                   "INSERT INTO OSRT_CALLCHAINS VALUES (1, 0, %" PRId64 ", NULL), (1, 1, %" PRId64 ", NULL),"
                   " (2, 0, %" PRId64 ", NULL), (2, 1, %" PRId64 ", NULL)",
                   poll, queue, poll, other);
        struct program *program = START(export_finish(&file));
        assert_number(program, "budget.thread_wait_ms", same ? 13 : 8);
        assert_number(program, "budget.io_ms", same ? 0 : 5);
        program_end(program);
    }
}

/* The worker's ranges end long before the results arrive, as they do when other threads pass them on. */
TEST(a_wait_on_a_loaders_queue_leads_to_the_process_at_work) {
    struct export_file file = loop_create("loader.sqlite");
    for (int64_t at = 100 * MS; at < 3100 * MS; at += 100 * MS) {
        export_on_thread(&file, 100, 100);
        export_range(&file, "step", at, at + 99 * MS);
        export_range(&file, "DataLoader", at + MS, at + 80 * MS);
        export_os_call(&file, "sem_wait", at + 2 * MS, at + 79 * MS);
        export_on_thread(&file, 200, 200);
        export_range(&file, "decode", at - 38 * MS, at + 60 * MS);
    }
    struct program *program = START("--marker=step", export_finish(&file));
    assert_text(program, "findings.0.code", "thread-wait");
    assert_text(program, "findings.0.zone", "decode");
    program_end(program);
}

/* Each step waits for 6 ms, and a worker wakes it; or wakes something else, long before the wait ends. */
TEST(a_wait_that_a_collectives_thread_ends_is_communication) {
    static const struct {
        const char *worker;
        int64_t wake_ns;
        bool communicates;
    } cases[] = {{"pt_gloo_runloop", 7900 * US, true},
                 {"pt_gloo_runloop", 2500 * US, false},
                 {"decoder", 7900 * US, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct export_file file = loop_create("gloo.sqlite");
        loop_add_frames(&file, "step", LOOP_FRAMES);
        for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS)
            export_os_call(&file, "pthread_cond_wait", at_ns + 2 * MS, at_ns + 8 * MS);
        export_on_thread(&file, 100, 101);
        export_sql(&file, "INSERT INTO ThreadNames VALUES (%" PRId64 ", %" PRId64 ")",
                   export_string(&file, cases[i].worker), file.thread);
        for (int64_t at_ns = cases[i].wake_ns; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS)
            export_os_call(&file, "pthread_cond_broadcast", at_ns, at_ns + 4 * US);
        struct program *program = START(export_finish(&file));
        const struct breakdown *breakdown = &run_breakdown(&program->study.runs[0])->breakdown;
        assert_int_equal(breakdown->ns[cases[i].communicates ? STATE_COMMUNICATION : STATE_THREAD_WAIT],
                         LOOP_FRAMES * 6 * MS);
        program_end(program);
    }
}

/* With no ranges, a thread parses batches without a pause, and signals each. The main thread sums them. */
static const char *write_signalled(bool is_in_time) {
    struct export_file file = export_create(scratch_path("signalled.sqlite"));
    uint64_t seed = 1;
    int64_t free_ns = MS, ready_ns = MS;
    for (int batch = 0; batch < 100; batch++) {
        const int64_t from_ns = ready_ns;
        ready_ns += 16 * MS + random_below(&seed, 8 * MS);
        export_on_thread(&file, 100, 101);
        for (int64_t at_ns = from_ns; at_ns < ready_ns; at_ns += MS)
            export_native_sample(&file, at_ns, "parse_line", "/app/ingest", "reader");
        const int64_t signal_ns = is_in_time ? ready_ns : from_ns + random_below(&seed, 16 * MS);
        export_os_call(&file, "pthread_cond_signal", signal_ns, signal_ns + 5000);
        export_on_thread(&file, 100, 100);
        export_os_call(&file, "pthread_cond_wait", free_ns, ready_ns + 30000);
        free_ns = ready_ns + 5 * MS;
        for (int64_t at_ns = ready_ns + MS / 2; at_ns < free_ns; at_ns += MS)
            export_native_sample(&file, at_ns, "aggregate", "/app/ingest", "main");
    }
    export_sql(&file, "UPDATE ANALYSIS_DETAILS SET duration = %lld", (long long)free_ns);
    return export_finish(&file);
}

TEST(a_wait_is_followed_to_the_thread_that_signals_its_end) {
    const char *path = write_signalled(true);
    struct program *program = START("--what-if=parse_line=0.1", path);
    assert_text(program, "findings.0.function", "parse_line");
    assert_contains(text_at(program, "findings.0.headline"), "parse_line");
    assert_near(number_at(program, "what_if.after_ms"), 100 * 5, 40);
    program_end(program);
    program = START("--what-if=aggregate=0", path);
    assert_near(number_at(program, "what_if.saving_ms"), 5, 5);
    program_end(program);
}

TEST(signals_at_other_times_end_nothing_and_a_function_does_not_hold_the_waits_beside_it) {
    struct program *program = START("--what-if=aggregate=0", write_signalled(false));
    assert_lacks(text_at(program, "findings.0.text"), "parse_line");
    assert_true(number_at(program, "what_if.saving_ms") <= 100 * 5);
    program_end(program);
}

TEST(a_worker_that_is_started_for_each_epoch_is_one_worker) {
    struct export_file file = export_create(scratch_path("epochs.sqlite"));
    uint64_t seed = 1;
    for (int64_t step = 0, at_ns = MS; step < 120; step++) {
        const int64_t ready_ns = at_ns + (step % 30 ? 10 : 60) * MS + random_below(&seed, 3 * MS),
                      end_ns = ready_ns + 10 * MS;
        export_on_thread(&file, 200 + step / 30, 200 + step / 30);
        export_range(&file, step % 30 ? "decode" : "open", at_ns, ready_ns - MS / 20);
        export_on_thread(&file, 100, 100);
        export_range(&file, "step", at_ns, end_ns);
        export_range(&file, "next_batch", at_ns, ready_ns + 1000);
        export_os_call(&file, "sem_wait", at_ns + 1000, ready_ns);
        at_ns = end_ns;
    }
    struct program *program = START("--marker=step", export_finish(&file));
    assert_contains(text_at(program, "findings.=thread-wait.text"), "a worker process");
    assert_lacks(text_at(program, "findings.=thread-wait.advice"), "persistent_workers");
    assert_contains(program_report(program, REPORT_TEXT), "persistent_workers=True");
    program_end(program);
}

RUN_TESTS(CASE(a_wait_that_a_collectives_thread_ends_is_communication),
          CASE(a_wait_on_a_loaders_queue_leads_to_the_process_at_work), CASE(breakdowns_equal_a_naive_loop),
          CASE(a_zones_waiting_equals_a_naive_loop), CASE(one_thread_and_many_give_the_same_report),
          CASE(the_waker_is_named_and_no_decoy_is),
          CASE(the_critical_path_goes_through_the_waker_and_covers_the_step),
          CASE(a_function_that_polls_a_pipe_does_so_in_every_zone),
          CASE(a_wait_is_followed_to_the_thread_that_signals_its_end),
          CASE(signals_at_other_times_end_nothing_and_a_function_does_not_hold_the_waits_beside_it),
          CASE(a_worker_that_is_started_for_each_epoch_is_one_worker))
