/* Edges and launches, against plain loops over what was put in. */
#include <stdio.h>

#include "core/model/launches.h"
#include "tests/support/check.h"

/* The list holds just the edges with `event` at that end, each as often as it was given. */
static void check_list(struct edge_list list, const struct edge *all, size_t count, bool is_from,
                       uint32_t event) {
    bool *matched = memory_zeroed(list.count, sizeof *matched);
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        if ((is_from ? all[i].from : all[i].to) != event) continue;
        size_t at = 0;
        while (at < list.count &&
               (matched[at] || list.items[at].from != all[i].from || list.items[at].to != all[i].to))
            at++;
        assert_true(at < list.count);
        matched[at] = true;
        wanted++;
    }
    assert_int_equal(list.count, wanted);
    free(matched);
}

TEST(edges_are_found_from_either_end) {
    static const size_t counts[] = {0, 1, 2, 3, 7, 8, 9, 64, 255, 3000};
    uint64_t seed = 1;
    for (size_t round = 0; round < 6 * COUNT_OF(counts); round++) {
        const size_t count = counts[round / 6];
        const uint32_t events = 1 + (uint32_t)random_below(&seed, 200);
        /* Half of the rounds reach the highest number that an event can have. */
        const uint32_t lowest = round % 2 ? UINT32_MAX - events + 1 : 0;
        struct edge *all = memory_alloc(count, sizeof *all);
        for (size_t i = 0; i < count; i++) {
            all[i].from = lowest + (uint32_t)random_below(&seed, events);
            all[i].to = lowest + (uint32_t)random_below(&seed, events);
        }
        struct edges edges = edges_make(memory_copy(all, count, sizeof *all), count);
        for (uint32_t i = 0; i < events + 2; i++) {
            const uint32_t event = lowest + i - 1;
            check_list(edges_from(&edges, event), all, count, true, event);
            check_list(edges_to(&edges, event), all, count, false, event);
        }
        edges_free(&edges);
        free(all);
    }
}

TEST(zeroed_edges_are_none) {
    assert_int_equal(edges_from(&(struct edges){0}, 0).count, 0);
    assert_int_equal(edges_to(&(struct edges){0}, 0).count, 0);
}

enum { LAUNCHES = 150, MOST_KERNELS = 12, PROCESSES = 2, SEEDS = 12 };

/* A call and its kernels, which all have its place in the list as their name. */
struct planted_launch {
    bool has_call;
    struct span call;
    size_t kernels;
    int64_t first_kernel_ns;
};

/* Times are coarse, so that many tie. Both processes use the same correlation ids. */
static struct program *start_launches(uint64_t seed, struct planted_launch planted[LAUNCHES]) {
    struct export_file file = export_create(scratch_path("launches.sqlite"));
    for (int i = 0; i < LAUNCHES; i++) {
        struct planted_launch *launch = &planted[i];
        const int pid = 100 * (1 + i % PROCESSES), correlation = 1 + i / PROCESSES;
        const int64_t start_ns = random_below(&seed, 60) * MS;
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        *launch = (struct planted_launch){.call = {start_ns, start_ns + random_below(&seed, 3) * MS},
                                          .first_kernel_ns = INT64_MAX};
        launch->has_call = random_below(&seed, 5) > 0;
        launch->kernels = (size_t)random_below(&seed, i % 5 ? 2 : MOST_KERNELS);
        export_on_thread(&file, pid, pid + random_below(&seed, 3));
        if (launch->has_call) export_call(&file, name, correlation, start_ns, launch->call.end_ns);
        if (i % 4 == 0) export_range(&file, "zone", start_ns, start_ns + 5 * MS);
        for (size_t k = 0; k < launch->kernels; k++) {
            const int64_t kernel_ns = start_ns + random_below(&seed, 20) * MS;
            const int device = (int)random_below(&seed, 2);
            export_kernel(&file, name, correlation, device, kernel_ns,
                          kernel_ns + random_below(&seed, 3) * MS);
            launch->first_kernel_ns = MIN(launch->first_kernel_ns, kernel_ns);
        }
    }
    struct program *program = START(export_finish(&file));
    assert_true(program->loaded);
    return program;
}

static size_t launch_named(const char *name) {
    const size_t index = strtoul(name, NULL, 10);
    assert_true(index < LAUNCHES);
    return index;
}

static size_t launch_at(const struct trace *trace, struct range_ref range, enum lane_kind kind) {
    assert_true(range.lane < trace->lanes.count);
    const struct lane *lane = trace_lane(trace, range.lane);
    assert_int_equal(lane->kind, kind);
    assert_true(range.index < lane->count);
    return launch_named(trace_label(trace, lane, range.index));
}

static void for_each_seed(void (*check)(const struct trace *trace, const struct planted_launch *planted)) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct planted_launch planted[LAUNCHES];
        struct program *program = start_launches(seed << 32, planted);
        check(program->collection.held_traces.traces, planted);
        program_end(program);
    }
}

static void check_numbers(const struct trace *trace, const struct planted_launch *planted) {
    (void)planted;
    uint32_t event = 0;
    for (uint32_t lane = 0; lane < trace->lanes.count; lane++) {
        for (size_t i = 0; i < trace_lane(trace, lane)->count; i++, event++) {
            assert_int_equal(trace_event_of(trace, (struct range_ref){lane, i}), event);
            assert_int_equal(trace_range_of(trace, event).lane, lane);
            assert_int_equal(trace_range_of(trace, event).index, i);
        }
    }
    assert_true(event > LAUNCHES);
}

TEST(events_are_numbered_through_the_lanes) {
    for_each_seed(check_numbers);
}

static void check_work(const struct trace *trace, const struct planted_launch *planted) {
    size_t seen[LAUNCHES] = {0}, unlaunched = 0;
    for (uint32_t lane = 0; lane < trace->lanes.count; lane++) {
        for (size_t i = 0; trace_lane(trace, lane)->kind == LANE_GPU && i < trace_lane(trace, lane)->count;
             i++) {
            const struct range_ref work = {lane, i};
            const size_t launch = launch_at(trace, work, LANE_GPU);
            const uint32_t call = launch_call_of(trace, work);
            seen[launch]++;
            unlaunched += !planted[launch].has_call;
            assert_int_equal(call != NO_ID, planted[launch].has_call);
            if (call != NO_ID)
                assert_int_equal(launch_named(trace_symbol(trace, trace->gpu.calls.items[call].name)),
                                 launch);
        }
    }
    for (size_t i = 0; i < LAUNCHES; i++) assert_int_equal(seen[i], planted[i].kernels);
    assert_true(unlaunched > 0);
    assert_int_equal(trace->capture.losses.unlaunched_work, unlaunched);
    assert_int_equal(trace->edges[EDGE_LAUNCH].count, trace->gpu.work.count - unlaunched);
}

TEST(work_leads_to_its_call_if_that_was_recorded) {
    for_each_seed(check_work);
}

static void check_call(const struct trace *trace, const struct planted_launch *planted, uint32_t call) {
    const size_t launch = launch_named(trace_symbol(trace, trace->gpu.calls.items[call].name));
    const struct range_ref own = launch_range_of_call(trace, call);
    assert_int_equal(launch_at(trace, own, LANE_CALLS), launch);
    assert_int_equal(trace_lane(trace, own.lane)->start_ns[own.index], planted[launch].call.start_ns);
    const struct edge_list edges = edges_from(&trace->edges[EDGE_LAUNCH], trace_event_of(trace, own));
    assert_int_equal(edges.count, planted[launch].kernels);
    for (size_t i = 0; i < edges.count; i++)
        assert_int_equal(launch_at(trace, trace_range_of(trace, edges.items[i].to), LANE_GPU), launch);
    const struct range_ref first = launch_first_work(trace, call);
    assert_int_equal(first.lane != NO_ID, planted[launch].kernels > 0);
    if (first.lane == NO_ID) return;
    assert_int_equal(launch_at(trace, first, LANE_GPU), launch);
    assert_int_equal(trace_lane(trace, first.lane)->start_ns[first.index], planted[launch].first_kernel_ns);
}

static void check_calls(const struct trace *trace, const struct planted_launch *planted) {
    size_t calls = 0, graphs = 0, instants = 0;
    for (const struct planted_launch *launch = planted; launch < planted + LAUNCHES; launch++) {
        calls += launch->has_call;
        graphs += launch->has_call && launch->kernels > 1;
        instants += launch->has_call && launch->kernels && !span_length(launch->call);
    }
    assert_true(graphs > 0 && instants > 0);
    assert_int_equal(trace->gpu.calls.count, calls);
    for (uint32_t call = 0; call < calls; call++) check_call(trace, planted, call);
}

TEST(a_call_leads_to_all_its_work_and_to_the_earliest) {
    for_each_seed(check_calls);
}

RUN_TESTS(CASE(edges_are_found_from_either_end), CASE(zeroed_edges_are_none),
          CASE(events_are_numbered_through_the_lanes), CASE(work_leads_to_its_call_if_that_was_recorded),
          CASE(a_call_leads_to_all_its_work_and_to_the_earliest))
