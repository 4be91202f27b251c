/* Which zone asked for GPU work, and how busy the devices were. */
#include "core/analysis/stats.h"
#include "core/analysis/zones/zone_stats.h"
#include "tests/support/check.h"
#include "tests/support/random_trace.h"

static void launch(struct export_file *file, const char *kernel, int64_t correlation, int64_t at_ms,
                   int device, int64_t start_ms, int64_t length_ms) {
    export_call(file, "cudaLaunchKernel_v7000", correlation, at_ms * MS, at_ms * MS + 1000);
    export_kernel(file, kernel, correlation, device, start_ms * MS, (start_ms + length_ms) * MS);
}

/* Two processes use the same correlation ids, for kernels of 3 and of 5 ms. */
static struct export_file two_processes(void) {
    struct export_file file = export_create(scratch_path("gpu.sqlite"));
    export_range(&file, "first", 0, 10 * MS);
    launch(&file, "gemm", 1, 1, 0, 20, 3);
    export_on_thread(&file, 200, 200);
    export_range(&file, "second", 0, 10 * MS);
    launch(&file, "ncclAllReduce", 1, 2, 1, 20, 5);
    return file;
}

TEST(correlation_ids_are_per_process) {
    struct export_file file = two_processes();
    /* With backtraces on, the exporter writes each call twice. */
    export_sql(&file, "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT * FROM CUPTI_ACTIVITY_KIND_RUNTIME");
    struct program *program = START(export_finish(&file));
    assert_number(program, "zones.=first.gpu_ms", 3);
    assert_number(program, "zones.=second.gpu_ms", 5);
    assert_number(program, "gpu.calls.=cudaLaunchKernel.count", 2);
    assert_number(program, "gpu.devices.1.communication_ms", 5);
    assert_number(program, "gpu.devices.1.compute_ms", 0);
    program_end(program);
}

TEST(work_without_its_call_counts_for_no_zone) {
    struct export_file file = two_processes();
    export_sql(&file, "DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE start = 2000000");
    struct program *program = START(export_finish(&file));
    assert_number(program, "zones.=first.gpu_ms", 3);
    assert_number(program, "zones.=second.gpu_ms", 0);
    assert_number(program, "gpu.kernels.=ncclAllReduce.total_ms", 5);
    assert_contains(text_at(program, "notices.=missing-launches.text"), "1 GPU operation");
    program_end(program);
}

TEST(without_a_process_column_nothing_is_guessed) {
    for (int callers = 1; callers <= 2; callers++) {
        struct export_file file = two_processes();
        if (callers == 1)
            export_sql(&file, "DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE start = 2000000; DELETE FROM "
                              "CUPTI_ACTIVITY_KIND_KERNEL WHERE deviceId = 1");
        export_sql(&file, "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN globalPid; ALTER TABLE "
                          "CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN gridX;"
                          "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN shortName");
        struct program *program = START(export_finish(&file));
        assert_number(program, "zones.=first.gpu_ms", callers == 1 ? 3 : 0);
        assert_number(program, "gpu.kernels.=gemm.total_ms", 3);
        assert_int_equal(program_json(program, "notices.=missing-launches") != NULL, callers == 2);
        program_end(program);
    }
}

TEST(the_backward_pass_gets_another_threads_kernels) {
    struct export_file file = export_create(scratch_path("backward.sqlite"));
    export_range(&file, "backward", 0, 100 * MS);
    export_on_thread(&file, 100, 101);
    launch(&file, "bare", 1, 5, 0, 10, 1);
    export_range(&file, "autograd::engine::evaluate_function", 10 * MS, 20 * MS);
    export_range(&file, "aten::mm", 11 * MS, 19 * MS);
    launch(&file, "gemm", 2, 12, 0, 20, 2);
    export_range(&file, "loader", 30 * MS, 40 * MS);
    launch(&file, "decode", 3, 31, 0, 40, 4);
    struct program *program = START(export_finish(&file));
    assert_number(program, "zones.=backward.gpu_ms", 3);
    assert_number(program, "zones.=aten::mm.gpu_ms", 2);
    assert_number(program, "zones.=loader.gpu_ms", 4);
    program_end(program);
}

TEST(busy_time_is_a_union_and_idling_names_its_zone) {
    struct export_file file = export_create(scratch_path("idle.sqlite"));
    export_sql(&file, "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, "
                      "correlationId, globalPid, bytes, copyKind);"
                      "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (65000000, 75000000, 0, 8, 99, "
                      "1677721600, 1000000, 1)");
    for (int64_t step = 0; step < 5; step++) {
        export_range(&file, "step", step * 100 * MS, (step + 1) * 100 * MS);
        export_range(&file, "load", step * 100 * MS, (step * 100 + 69) * MS);
        export_range(&file, "loss", (step * 100 + 71) * MS, (step * 100 + 99) * MS);
        launch(&file, "gemm", step * 2 + 1, step * 100 + 69, 0, step * 100 + 70, 28);
        export_call(&file, "cudaStreamSynchronize_v3020", step * 2 + 2, (step * 100 + 72) * MS,
                    (step * 100 + 98) * MS);
    }
    struct program *program = START(export_finish(&file));
    assert_number(program, "gpu.devices.0.busy_ms", 145);
    assert_number(program, "gpu.devices.0.busy_percent", 29);
    assert_number(program, "gpu.copies.=copy host to device.bytes", 1e6);
    assert_number(program, "gpu.idle_gaps.0.ms", 72);
    assert_text(program, "gpu.idle_gaps.0.zone", "load");
    assert_contains(text_at(program, "findings.=gpu-idle.text"),
                    "93 % of it in load; the GPU is busy for 29 % of a step");
    assert_contains(text_at(program, "findings.=sync-wait.text"),
                    "1 call a step to cudaStreamSynchronize in loss: 26.00 ms of waiting");
    assert_contains(program_press(program, "6a<Enter>"), "64×2  128");
    assert_contains(program_press(program, "4"), "GPU 0 s7");
    assert_contains(program_press(program, "u"), "▶gemm");
    assert_contains(program_press(program, "u"), "cudaLaunchKernel");
    program_end(program);
}

TEST(idle_time_outside_any_zone_is_listed_and_leads_to_its_gap) {
    struct export_file file = export_create(scratch_path("outside.sqlite"));
    export_range(&file, "warm up", 0, 20 * MS);
    launch(&file, "gemm", 1, 1, 0, 10, 10);
    launch(&file, "gemm", 2, 99, 0, 110, 10);
    struct program *program = START(export_finish(&file));
    assert_contains(text_at(program, "findings.=gpu-idle.text"), "outside any zone");
    assert_contains(program_press(program, "6aa<Down><Down>"), "▶ (no zone)");
    assert_contains(program_press(program, "<Enter>"), "90.00 ms marked on the ruler");
    program_end(program);
}

TEST(a_call_keeps_all_its_kernels_when_they_are_shared_out) {
    enum { CALLS = 3, KERNELS_A_CALL = TASK_SLICE_ITEMS * 3 / 4 };
    struct export_file file = export_create(scratch_path("graphs.sqlite"));
    for (int64_t call = 0; call < CALLS; call++) {
        export_range(&file, random_zone_name((int)call), call * 10, call * 10 + 9);
        export_call(&file, "cudaGraphLaunch", call + 1, call * 10 + 1, call * 10 + 2);
    }
    for (int64_t i = 0; i < (int64_t)CALLS * KERNELS_A_CALL; i++)
        export_kernel(&file, "node", i % CALLS + 1, 0, 100 + i * 10, 101 + i * 10 + i % CALLS);
    struct program *program = START("--top=0", export_finish(&file));
    assert_number(program, "zones.=a.gpu_ms", KERNELS_A_CALL * 1e-6);
    assert_number(program, "zones.=b.gpu_ms", KERNELS_A_CALL * 2e-6);
    assert_number(program, "zones.=c.gpu_ms", KERNELS_A_CALL * 3e-6);
    program_end(program);
}

/* What a push/pop range launches inside another of its zone is counted by that one. */
static void take_off_repeats(const struct trace *trace, int zone, int64_t *gpu_ns) {
    const uint32_t name = pool_find_text(&trace->zones, random_zone_name(zone));
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane->kind == LANE_NESTED && i < lane->count; i++) {
            struct range_ref outer = trace_parent(trace, (struct range_ref){id, i});
            while (outer.lane != NO_ID && trace_lane(trace, outer.lane)->name[outer.index] != name)
                outer = trace_parent(trace, outer);
            const struct launched *launched = &trace_track_of(trace, lane)->launched;
            if (lane->name[i] == name && outer.lane != NO_ID && launched->count)
                *gpu_ns -= launched_ahead_ns(launched, &(size_t){0}, lane_span(lane, i));
        }
    }
}

/* Returns whether the span's sums could be reused. */
static bool check_known_span(const struct run *run, struct span span) {
    struct task task = {.threads = 1};
    struct scope scope = {.tracks = run_tracks(run)};
    struct stats_request request = {.trace = run->trace,
                                    .scope = &scope,
                                    .row_count = run_zone_count(run),
                                    .lead_track = run_frames(run)->track};
    scope_add(&scope, span);
    struct span_sums known = stats_sum_span(&request, &task);
    request.scope = run_scope(run);
    struct stats *around = stats_collect_around(&request, &known, &task),
                 *afresh = stats_collect(&request, &task);
    assert_memory_equal(around, afresh, request.row_count * sizeof *around);
    const bool is_reused = known.tallies != NULL;
    free(around);
    free(afresh);
    span_sums_free(&known);
    scope_free(&scope);
    return is_reused;
}

TEST(gpu_time_equals_a_plain_loop) {
    enum { LAUNCHES = 200 };
    for (uint64_t round = 0, seed = 0; round < 10; round++) {
        struct plain_ranges ranges;
        struct export_file source = export_create(scratch_path("launches.sqlite"));
        export_sql(
            &source,
            "COMMIT; ATTACH '%s' AS random; BEGIN; INSERT INTO NVTX_EVENTS SELECT * FROM random.NVTX_EVENTS;"
            "UPDATE NVTX_EVENTS SET text = (SELECT value FROM random.StringIds WHERE id = textId), textId = "
            "NULL WHERE text IS NULL",
            random_trace_write(round, 150, &ranges));
        int64_t wanted_ns[RANDOM_ZONES] = {0};
        for (int64_t id = 1; id <= LAUNCHES; id++) {
            const int64_t at_ns = random_below(&seed, 700), length_ns = 1 + random_below(&seed, 1000);
            const int thread = (int)random_below(&seed, RANDOM_THREADS);
            export_on_thread(&source, 100, 100 + thread);
            export_call(&source, "cudaLaunchKernel", id, at_ns, at_ns + 1);
            export_kernel(&source, "k", id, 0, 1000 * id, 1000 * id + length_ns);
            bool inside_own = false;
            for (int pass = 0; pass < 2 && !inside_own; pass++) {
                for (const struct plain_range *range = ranges.items; range < ranges.items + ranges.count;
                     range++) {
                    if (range->thread != (pass ? 0 : thread) || at_ns < range->span.start_ns ||
                        at_ns >= range->span.end_ns)
                        continue;
                    wanted_ns[range->zone] += length_ns;
                    inside_own = true;
                }
            }
        }
        struct program *program = START("--phase=all", export_finish(&source));
        const struct run *run = &program->study.runs[0];
        assert_true(program->loaded);
        for (int zone = 0; zone < RANDOM_ZONES; zone++) take_off_repeats(run->trace, zone, &wanted_ns[zone]);
        for (int zone = 0; zone < RANDOM_ZONES; zone++)
            assert_int_equal(
                run_zones(run)[pool_find_text(&run->trace->zones, random_zone_name(zone))].gpu_ns,
                wanted_ns[zone]);
        size_t reused = 0;
        for (int64_t from_ns = 0; from_ns < 700; from_ns += 20)
            reused += check_known_span(run, (struct span){from_ns, from_ns + 1 + random_below(&seed, 300)});
        assert_true(reused > 0);
        program_end(program);
        free(ranges.items);
    }
}

/* Tries every range of the track. A push/pop range replaces `zone`, and any other only fills it. */
static uint32_t plain_zone_at(const struct trace *trace, uint32_t track, int64_t time_ns, uint32_t zone,
                              bool *in_autograd) {
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane->track == track && kind_is(lane->kind, KIND_ANNOTATION) && i < lane->count;
             i++) {
            if (time_ns < lane->start_ns[i] || time_ns >= lane->end_ns[i]) continue;
            if (lane->kind == LANE_NESTED || zone == NO_ID) zone = lane->name[i];
            *in_autograd |= strstr(trace_label(trace, lane, i), "autograd") != NULL;
        }
    }
    return zone;
}

static const char *write_overlaps(uint64_t *seed, int64_t ranges, int64_t launches) {
    enum { SPAN_NS = 2000, PUSH_POP = 59, START_END = 60 };
    static const char *const names[] = {
        "a", "b", "c", "d", "e", "f", "autograd::engine::evaluate_function: G"};
    struct export_file file = export_create(scratch_path("overlaps.sqlite"));
    export_range(&file, "setup", 0, 1);
    for (int64_t i = 0; i < ranges + launches; i++) {
        const int64_t at_ns = random_below(seed, SPAN_NS);
        export_on_thread(&file, 100, 100 + random_below(seed, 3));
        if (i < ranges) {
            const bool nests = random_below(seed, 4) == 0;
            const char *name = names[random_below(seed, COUNT_OF(names))];
            export_event(&file, nests ? PUSH_POP : START_END, name, at_ns,
                         at_ns + 1 + random_below(seed, nests ? SPAN_NS / 10 : SPAN_NS / 3));
        } else {
            export_call(&file, "cudaLaunchKernel", i, at_ns, at_ns + 1);
            export_kernel(&file, "k", i, 0, SPAN_NS + 10 * i, SPAN_NS + 10 * i + 5);
        }
    }
    return export_finish(&file);
}

TEST(zones_of_calls_among_overlapping_ranges_equal_a_plain_loop) {
    enum { LAUNCHES = 400 };
    for (uint64_t round = 0, seed = 0; round < 20; round++) {
        struct program *program = START(write_overlaps(&seed, 5 + 15 * (int64_t)round, LAUNCHES));
        assert_true(program->loaded);
        const struct trace *trace = program->study.runs[0].trace;
        const uint32_t main_track = trace->processes.items[0].main_track;
        size_t for_main = 0;
        assert_int_equal(trace->gpu.calls.count, LAUNCHES);
        for (size_t i = 0; i < LAUNCHES; i++) {
            const struct cuda_call *call = &trace->gpu.calls.items[i];
            bool in_autograd = false, unused = false;
            const bool counts_for_main =
                plain_zone_at(trace, call->track, call->start_ns, NO_ID, &in_autograd) == NO_ID ||
                in_autograd || call->track == main_track;
            const uint32_t inherited =
                counts_for_main ? plain_zone_at(trace, main_track, call->start_ns, NO_ID, &unused) : NO_ID;
            assert_int_equal(call->zone,
                             plain_zone_at(trace, call->track, call->start_ns, inherited, &unused));
            for_main += counts_for_main;
        }
        assert_int_equal(trace->tracks.items[main_track].launched.count, for_main);
        program_end(program);
    }
}

RUN_TESTS(CASE(zones_of_calls_among_overlapping_ranges_equal_a_plain_loop),
          CASE(correlation_ids_are_per_process), CASE(work_without_its_call_counts_for_no_zone),
          CASE(without_a_process_column_nothing_is_guessed),
          CASE(the_backward_pass_gets_another_threads_kernels),
          CASE(busy_time_is_a_union_and_idling_names_its_zone),
          CASE(idle_time_outside_any_zone_is_listed_and_leads_to_its_gap),
          CASE(a_call_keeps_all_its_kernels_when_they_are_shared_out), CASE(gpu_time_equals_a_plain_loop))
