/* The timeline's drawing query against a plain loop. */
#include "core/analysis/skyline.h"
#include "tests/support/check.h"
#include "tests/support/random_trace.h"

enum { COLUMNS = 50 };

static enum standing plain_rank(const struct trace *trace, const struct lane *lane, size_t index,
                                const bool *hidden) {
    return hidden[lane->name[index]]                                ? RANK_HIDDEN
           : strcmp(trace_zone_name(trace, lane->name[index]), "c") ? RANK_SHOWN
                                                                    : RANK_MATCH;
}

static size_t plain_best(const struct trace *trace, const struct lane *lane, const bool *hidden,
                         struct span column) {
    size_t best = lane->count;
    int64_t best_score = 0;
    for (size_t i = 0; i < lane->count; i++) {
        const enum standing rank = plain_rank(trace, lane, i, hidden);
        const int64_t middle_ns = column.start_ns + span_length(column) / 2;
        if (span_length(lane_span(lane, i)) >= span_length(column) &&
            (lane->start_ns[i] > middle_ns || lane->end_ns[i] <= middle_ns))
            continue;
        const int64_t score = (int64_t)rank * NS_PER_S + span_length(lane_span(lane, i));
        if (rank == RANK_HIDDEN || !span_length(span_clip(lane_span(lane, i), column)) || score <= best_score)
            continue;
        best = i;
        best_score = score;
    }
    return best;
}

/* Of one zone, or with NO_ID of all that are shown. */
static int64_t plain_busy_ns(const struct lane *lane, const bool *hidden, struct span span, uint32_t zone) {
    int64_t busy_ns = 0;
    for (size_t i = 0; i < lane->count; i++)
        if (!hidden[lane->name[i]] && (zone == NO_ID || lane->name[i] == zone))
            busy_ns += span_length(span_clip(lane_span(lane, i), span));
    return busy_ns;
}

/* Read whole it is exact; from samples, near. */
static void check_mix(const struct skyline *skyline, uint32_t id, const bool *hidden, struct span view,
                      bool is_exact) {
    enum { SAMPLES = 400 };
    const struct lane *lane = trace_lane(skyline->trace, id);
    const struct skyline_mix mix = skyline_mix(skyline, id, view, is_exact ? SIZE_MAX : 0, SAMPLES);
    int64_t sum_ns = 0;
    for (size_t i = 0; i < mix.parts.count; i++) {
        const struct skyline_part *part = &mix.parts.items[i];
        assert_true(llabs(part->ns - plain_busy_ns(lane, hidden, view, part->name)) <=
                    (is_exact ? 0 : mix.ns / 8));
        assert_int_equal(lane->name[part->example], part->name);
        assert_true(!i || part[-1].ns >= part->ns);
        sum_ns += part->ns;
    }
    assert_int_equal(sum_ns, plain_busy_ns(lane, hidden, view, NO_ID));
    free(mix.parts.items);
}

static void check_lane(const struct skyline *skyline, uint32_t id, const bool *hidden, uint64_t *seed) {
    const struct trace *trace = skyline->trace;
    const struct lane *lane = trace_lane(trace, id);
    for (int64_t step_ns = 1; step_ns < trace->ranges_span.end_ns; step_ns *= 5) {
        const int64_t start_ns =
            random_below(seed, MAX(trace->ranges_span.end_ns - step_ns * COLUMNS, 1)) - step_ns;
        const struct span view = {start_ns, start_ns + step_ns * COLUMNS};
        assert_int_equal(skyline_busy_ns(skyline, id, view), plain_busy_ns(lane, hidden, view, NO_ID));
        check_mix(skyline, id, hidden, view, true);
        check_mix(skyline, id, hidden, view, false);
        struct skyline_hit hits[COLUMNS];
        skyline_draw(skyline, id, start_ns, step_ns, COLUMNS, hits);
        for (int64_t x = 0; x < COLUMNS; x++)
            assert_int_equal(hits[x].range,
                             plain_best(trace, lane, hidden,
                                        (struct span){start_ns + x * step_ns, start_ns + (x + 1) * step_ns}));
    }
    const size_t from = (size_t)random_below(seed, (int64_t)lane->count + 1);
    const struct range_ref range = {id, from % lane->count};
    assert_int_equal(skyline_self_ns(skyline, range), trace_self_ns(trace, range));
    size_t next = from, previous = from;
    while (next < lane->count && plain_rank(trace, lane, next, hidden) != RANK_MATCH) next++;
    while (previous && plain_rank(trace, lane, previous - 1, hidden) != RANK_MATCH) previous--;
    assert_int_equal(skyline_next(skyline, id, from, RANK_MATCH), next);
    assert_int_equal(skyline_previous(skyline, id, from, RANK_MATCH), previous ? previous - 1 : lane->count);
}

TEST(each_column_shows_its_best_range) {
    for (uint64_t round = 0, seed = 0; round < 12; round++) {
        struct plain_ranges ranges;
        struct program *program =
            START("--hide=a", "--hide=b", random_trace_write(round, (size_t)20 << round, &ranges));
        const struct run *run = &program->study.runs[0];
        struct skyline skyline = {0};
        REQUIRE(program->loaded);
        assert_true(skyline_build(&skyline, run->trace, run_hidden(run), "c", &program->task));
        for (uint32_t id = 0; id < run->trace->lanes.count; id++)
            check_lane(&skyline, id, run_hidden(run), &seed);
        skyline_free(&skyline);
        program_end(program);
        free(ranges.items);
    }
}

RUN_TESTS(CASE(each_column_shows_its_best_range))
