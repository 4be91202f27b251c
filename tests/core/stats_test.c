/* Nesting and zone statistics against the definitions, written as plain loops. */
#include <inttypes.h>
#include <stdio.h>

#include "core/analysis/lengths.h"
#include "core/analysis/zones/zone_detail.h"
#include "core/analysis/zones/zone_ranges.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/analysis/zones/zone_tree.h"
#include "tests/support/check.h"
#include "tests/support/random_trace.h"

static int compare_ranges(const void *left, const void *right) {
    const struct span a = ((const struct plain_range *)left)->span,
                      b = ((const struct plain_range *)right)->span;
    return a.start_ns != b.start_ns ? ORDER(a.start_ns, b.start_ns) : ORDER(b.end_ns, a.end_ns);
}

static int compare_lengths(const void *a, const void *b) {
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Sorts the ranges, and returns each one's self time. A range that crosses an earlier one becomes free. */
static int64_t *plain_self_times(const struct plain_ranges *ranges) {
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    int64_t *self_ns = memory_alloc(ranges->count, sizeof *self_ns);
    for (size_t i = 0; i < ranges->count; i++) {
        struct plain_range *range = &ranges->items[i];
        size_t parent = i;
        self_ns[i] = span_length(range->span);
        for (size_t j = 0; j < i; j++) {
            const struct plain_range *other = &ranges->items[j];
            if (other->is_free || other->thread != range->thread ||
                other->span.end_ns <= range->span.start_ns)
                continue;
            range->is_free |= other->span.end_ns < range->span.end_ns;
            parent = j;
        }
        if (!range->is_free && parent != i) self_ns[parent] -= span_length(range->span);
    }
    return self_ns;
}

static void check_zone(const struct run *run, const struct plain_ranges *ranges, const int64_t *self_ns,
                       int zone, struct span scope) {
    int64_t *lengths_ns = memory_alloc(ranges->count, sizeof *lengths_ns), total_ns = 0, own_ns = 0;
    size_t count = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        const struct span span = ranges->items[i].span;
        if (ranges->items[i].zone != zone || span.start_ns < scope.start_ns || span.start_ns >= scope.end_ns)
            continue;
        total_ns += lengths_ns[count++] = span_length(span);
        own_ns += self_ns[i];
    }
    qsort(lengths_ns, count, sizeof *lengths_ns, compare_lengths);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow((double)lengths_ns[i] - ratio(total_ns, (int64_t)count), 2);
    const struct stats *stats = &run_zones(run)[pool_find_text(&run->trace->zones, random_zone_name(zone))];
    assert_int_equal(stats->count, count);
    assert_int_equal(stats->total_ns, total_ns);
    assert_int_equal(stats->self_ns, own_ns);
    if (count) {
        assert_int_equal(stats->min_ns, lengths_ns[0]);
        assert_int_equal(stats->median_ns, lengths_ns[count / 2]);
        assert_int_equal(stats->max_ns, lengths_ns[count - 1]);
        assert_near(stats->stddev_ns, count > 1 ? sqrt(squares / (double)(count - 1)) : 0, 1e-6);
    }
    free(lengths_ns);
}

static void check_tree_adds_up(struct program *program) {
    const struct run *run = &program->study.runs[0];
    struct tree tree = {0};
    assert_true(zone_tree_build(&tree, run, &program->task));
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        struct stats sum = {0};
        for (const struct tree_node *node = tree.nodes.items + 1; node < tree.nodes.items + tree.nodes.count;
             node++) {
            if (node->key != zone) continue;
            sum.count += node->count;
            sum.total_ns += node->total;
            sum.self_ns += node->self;
        }
        assert_int_equal(sum.count, run_zones(run)[zone].count);
        assert_int_equal(sum.total_ns, run_zones(run)[zone].total_ns);
        assert_int_equal(sum.self_ns, run_zones(run)[zone].self_ns);
    }
    tree_free(&tree);
}

TEST(statistics_equal_plain_loops) {
    for (uint64_t round = 0, seed = 0; round < 40; round++) {
        struct plain_ranges ranges;
        const char *path = random_trace_write(round, 100 + round * round, &ranges);
        int64_t *self_ns = plain_self_times(&ranges);
        const int64_t from_ns = round % 2 ? random_below(&seed, 200) : 0;
        const struct span scope = {from_ns, from_ns + 50 + random_below(&seed, (int64_t)ranges.count * 8)};
        char option[64];
        snprintf(option, sizeof option, "--range=%" PRId64 "ns:%" PRId64 "ns", scope.start_ns, scope.end_ns);
        struct program *program = program_start(1 + round % 4, (const char *const[]){option, path, NULL});
        assert_true(program->loaded);
        for (int zone = 0; zone < RANDOM_ZONES; zone++)
            check_zone(&program->study.runs[0], &ranges, self_ns, zone, scope);
        check_tree_adds_up(program);
        program_end(program);
        free(self_ns);
        free(ranges.items);
    }
}

/* Few and many, equal and spread out, short and long, with and without one far above the rest. */
TEST(lengths_of_any_size_have_the_figures_of_a_sorted_copy) {
    for (uint64_t round = 0, seed = 0; round < 200; round++) {
        const size_t count = 1 + (size_t)random_below(&seed, round % 2 ? 9000 : 60);
        const int64_t least_ns = random_below(&seed, INT64_C(1) << random_below(&seed, 35)),
                      spread_ns = INT64_C(1) << random_below(&seed, 36);
        struct lengths lengths = lengths_make(count);
        int64_t *sorted_ns = memory_alloc(count, sizeof *sorted_ns), total_ns = 0;
        bool has_long = false;
        for (size_t i = 0; i < count; i++) {
            total_ns += sorted_ns[i] =
                least_ns + random_below(&seed, !i && round % 3 ? spread_ns << 16 : spread_ns);
            has_long |= lengths_set(lengths, i, sorted_ns[i]);
        }
        qsort(sorted_ns, count, sizeof *sorted_ns, compare_lengths);
        const struct length_figures figures = lengths_describe(lengths_slice(lengths, 0, count, has_long));
        assert_int_equal(figures.total_ns, total_ns);
        assert_int_equal(figures.min_ns, sorted_ns[0]);
        assert_int_equal(figures.median_ns, sorted_ns[count / 2]);
        assert_int_equal(figures.max_ns, sorted_ns[count - 1]);
        lengths_free(&lengths);
        free(sorted_ns);
    }
}

TEST(deviations_of_long_ranges_do_not_overflow) {
    struct export_file file = export_create(scratch_path("long.sqlite"));
    export_range(&file, "long", 0, 1000 * NS_PER_S);
    export_range(&file, "long", 1000 * NS_PER_S, 3000 * NS_PER_S);
    struct program *program = START(export_finish(&file));
    assert_near(number_at(program, "zones.=long.stddev_ms"), 1e6 / sqrt(2), 1e-5);
    program_end(program);
}

TEST(a_sampled_shape_keeps_the_rare_thread_and_the_outlier) {
    struct export_file file = export_create(scratch_path("shape.sqlite"));
    for (int64_t i = 0; i < SHAPE_RANGES; i++)
        export_range(&file, "call", i * 1000, i * 1000 + (i == 200 ? 900 : 100));
    export_on_thread(&file, 100, 101);
    export_range(&file, "call", 0, 100);
    struct program *program = START(export_finish(&file));
    struct zone_shape shape;
    REQUIRE(program->loaded);
    zone_shape_build(&shape, &program->study.runs[0], 0, 16);
    assert_true(shape.sampled);
    assert_int_equal(shape.thread_count, 2);
    assert_int_equal(shape.lengths.counts[shape.lengths.bin_count - 1], 1);
    for (size_t point = 0; point < TREND_POINTS; point++) assert_near(shape.trend[point], 1, 0);
    program_end(program);
}

TEST(tallies_equal_plain_sums) {
    enum { IDS = 200, EVENTS = 5000 };
    struct tally plain[IDS] = {{0}};
    struct tallies tallies = {0};
    uint64_t seed = 1;
    for (int i = 0; i < EVENTS; i++) {
        const int64_t id = random_below(&seed, IDS), ns = random_below(&seed, 1000);
        tallies_add(&tallies, (uint32_t)id, ns);
        plain[id].count++;
        plain[id].total_ns += ns;
        plain[id].longest_ns = MAX(plain[id].longest_ns, ns);
    }
    tallies_sort(&tallies);
    assert_int_equal(tallies.count, IDS);
    for (const struct tally *tally = tallies.items; tally < ARRAY_END(tallies); tally++) {
        assert_int_equal(tally->count, plain[tally->id].count);
        assert_int_equal(tally->total_ns, plain[tally->id].total_ns);
        assert_int_equal(tally->longest_ns, plain[tally->id].longest_ns);
        assert_true(tally == tallies.items || tally[-1].total_ns >= tally->total_ns);
    }
    free(tallies.items);
}

RUN_TESTS(CASE(tallies_equal_plain_sums), CASE(a_sampled_shape_keeps_the_rare_thread_and_the_outlier),
          CASE(statistics_equal_plain_loops), CASE(lengths_of_any_size_have_the_figures_of_a_sorted_copy),
          CASE(deviations_of_long_ranges_do_not_overflow))
