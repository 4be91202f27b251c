/* Sorting, units, safe text and the count of cores. */
#include <sys/stat.h>

#include "core/base/cores.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "tests/support/check.h"

enum { MOST = 3000 };

static int compare_keyed(const void *left, const void *right) {
    const struct keyed *a = left, *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->value, b->value);
}

TEST(sorting_and_selecting_equal_qsort) {
    static struct keyed fast[MOST], plain[MOST];
    static int64_t values[MOST], sorted[MOST];
    for (uint64_t round = 0, seed = 0; round < 120; round++) {
        const size_t count = 1 + (size_t)random_below(&seed, round % 3 ? MOST : 40);
        const int64_t spread = INT64_C(1) << round % 56;
        for (size_t i = 0; i < count; i++) {
            values[i] = random_below(&seed, spread);
            fast[i] = plain[i] = (struct keyed){(uint64_t)values[i], i};
        }
        sort_keyed(fast, count);
        qsort(plain, count, sizeof *plain, compare_keyed);
        assert_memory_equal(fast, plain, count * sizeof *fast);
        for (size_t i = 0; i < count; i++) sorted[i] = (int64_t)plain[i].key;
        static int64_t signed_values[MOST];
        for (size_t i = 0; i < count; i++) signed_values[i] = values[i] - spread / 2;
        sort_numbers(signed_values, count);
        for (size_t i = 0; i < count; i++) assert_int_equal(signed_values[i], sorted[i] - spread / 2);
        const size_t rank = (size_t)random_below(&seed, (int64_t)count);
        assert_int_equal(select_rank(values, count, rank, 0, spread), sorted[rank]);
        size_t first = 0;
        while (sorted[first] < sorted[rank]) first++;
        assert_int_equal(search_at_least(sorted, 0, count, sorted[rank]), first);
        assert_int_equal(search_ahead(sorted, 0, count, sorted[rank]), first);
    }
}

/* The cache of Python stacks relies on this. */
TEST(payloads_that_differ_a_little_hash_apart) {
    enum { BYTES = 200 };
    struct map seen = {0};
    uint32_t count = 0;
    for (int first = 0; first < BYTES; first++) {
        for (int second = first + 1; second < BYTES; second++) {
            for (int values = 0; values < 16; values++, count++) {
                unsigned char payload[BYTES] = {0};
                payload[first] = (unsigned char)(1 << values % 4 * 2);
                payload[second] = (unsigned char)(1 + values / 4);
                assert_int_equal(map_find_or_add(&seen, hash_bytes(payload, BYTES), count), count);
            }
        }
    }
    map_free(&seen);
}

TEST(figures_read_well) {
    assert_string_equal(units_time(14139505).text, "14.14 ms");
    assert_string_equal(units_time(999960000).text, "1.00 s");
    assert_string_equal(units_time(999).text, "999 ns");
    assert_string_equal(units_time_change(-4000000).text, "-4.00 ms");
    assert_string_equal(units_exact_ms(-1).text, "-0.000001");
    assert_string_equal(units_exact_ms(20000000).text, "20");
    assert_string_equal(units_counted(1234567, "hitch").text, "1,234,567 hitches");
    assert_string_equal(units_share(0.998).text, "99.8 %");
}

TEST(times_need_a_unit_and_a_sane_size) {
    static const char *const refused[] = {"",         "5", "nans", "1e3s", "1.5.2s", "s", "99999999999999s",
                                          "5 parsecs"};
    int64_t ns = 0;
    for (size_t i = 0; i < COUNT_OF(refused); i++) assert_false(units_parse_time(refused[i], &ns));
    assert_true(units_parse_time("1.000000001s", &ns));
    assert_int_equal(ns, 1000000001);
}

TEST(histogram_bins_cover_their_range_and_differ_in_label) {
    for (uint64_t round = 0, seed = 0; round < 2000; round++) {
        const int64_t low_ns = 1 + random_below(&seed, INT64_C(1) << round % 44),
                      high_ns = low_ns + random_below(&seed, INT64_C(1) << round % 37);
        const size_t bins = 1 + round % 60;
        struct histogram histogram;
        histogram_init(&histogram, low_ns, high_ns, bins, round / 60 % 2);
        assert_in_range(histogram.bin_count, 1, bins);
        assert_true(histogram.edges_ns[0] <= low_ns && histogram.edges_ns[histogram.bin_count] > high_ns);
        for (size_t bin = 1; bin < histogram.bin_count; bin++)
            assert_string_not_equal(units_time(histogram.edges_ns[bin - 1]).text,
                                    units_time(histogram.edges_ns[bin]).text);
    }
}

TEST(control_bytes_become_visible) {
    struct buffer clean = {0};
    /* NOLINTNEXTLINE(misc-misleading-bidirectional): that is the input under test. */
    text_add_clean(&clean, "a\033[2J\n\xc2\x9b\xe2\x80\xae\xff\xed\xa0\x80 é漢");
    assert_true(text_is_utf8(clean.text));
    assert_null(strpbrk(clean.text, "\033\n\x9b\xae\xff\xed"));
    assert_contains(clean.text, "[2J");
    assert_contains(clean.text, " é漢");
    free(clean.text);
}

TEST(long_names_are_shortened_in_the_middle_by_cells) {
    struct buffer fitted = {0};
    text_add_fitted(&fitted, "start_of_a_long_name_end", 11);
    assert_string_equal(fitted.text, "start_…_end");
    for (int cells = 0; cells < 14; cells++) {
        buffer_clear(&fitted);
        text_add_fitted(&fitted, "漢字漢字漢字", cells);
        assert_in_range(text_cells(buffer_text(&fitted)), MAX(MIN(cells, 12) - 2, 0), cells);
    }
    free(fitted.text);
}

TEST(the_tightest_quota_of_a_cgroup_or_its_parents_counts) {
    const char *root = scratch_path("cgroup");
    static const char *const folders[] = {"cgroup", "cgroup/job", "cgroup/job/step", "cgroup/cpu,cpuacct",
                                          "cgroup/cpu,cpuacct/old"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) assert_int_equal(mkdir(scratch_path(folders[i]), 0700), 0);
    scratch_write_text("cgroup/job/cpu.max", "250000 100000\n");
    scratch_write_text("cgroup/job/step/cpu.max", "max 100000\n");
    scratch_write_text("cgroup/cpu,cpuacct/old/cpu.cfs_quota_us", "400000\n");
    scratch_write_text("cgroup/cpu,cpuacct/old/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cores_in_quota(scratch_write_text("member", "0::/job/step\n"), root), 3);
    assert_int_equal(cores_in_quota(scratch_write_text("member", "5:memory:/x\n4:cpu,cpuacct:/old\n"), root),
                     4);
    /* CentOS 7's order is not the mount's. The other two controllers only look alike. */
    assert_int_equal(cores_in_quota(scratch_write_text("member", "4:cpuacct,cpu:/old\n"), root), 4);
    assert_int_equal(cores_in_quota(scratch_write_text("member", "4:cpu:/old/task\n"), root), 4);
    assert_int_equal(cores_in_quota(scratch_write_text("member", "3:cpuset:/old\n2:cpuacct:/old\n"), root),
                     SIZE_MAX);
    assert_int_equal(cores_in_quota(scratch_write_text("member", "0::/\n"), root), SIZE_MAX);
}

RUN_TESTS(CASE(sorting_and_selecting_equal_qsort), CASE(payloads_that_differ_a_little_hash_apart),
          CASE(figures_read_well), CASE(times_need_a_unit_and_a_sane_size),
          CASE(histogram_bins_cover_their_range_and_differ_in_label), CASE(control_bytes_become_visible),
          CASE(long_names_are_shortened_in_the_middle_by_cells),
          CASE(the_tightest_quota_of_a_cgroup_or_its_parents_counts))
