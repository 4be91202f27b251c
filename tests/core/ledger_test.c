/* The ledger against a loop that looks up every nanosecond afresh. */
#include "core/analysis/waits/ledger.h"
#include "tests/support/check.h"
#include "tests/support/random_trace.h"

enum { SEEDS = 24, SPANS = 60, OUTSIDE = RANDOM_ZONES };

struct plain_ledger {
    int64_t ns[RANDOM_ZONES + 1];
    size_t ranges[RANDOM_ZONES + 1], pieces[RANDOM_ZONES + 1];
};

/* The index of the lane's range that is open, or its count. */
static size_t open_at(const struct lane *lane, int64_t time_ns) {
    size_t i = 0;
    while (i < lane->count && (lane->start_ns[i] > time_ns || lane->end_ns[i] <= time_ns)) i++;
    return i;
}

static void add_plainly(struct plain_ledger *plain, const struct ledger *ledger, uint32_t id,
                        struct span span) {
    const struct track *track = &ledger->trace->tracks.items[id];
    const struct lane *lanes = trace_lane(ledger->trace, track->first_lane), *end = lanes + track->lane_count;
    uint32_t depth_before = 0;
    for (int64_t time_ns = span.start_ns; time_ns < span.end_ns; time_ns++) {
        uint32_t zone = OUTSIDE, depth = 0;
        bool is_new_piece = time_ns == span.start_ns;
        for (const struct lane *lane = lanes; lane < end && lane->kind == lanes->kind; lane++, depth++) {
            const size_t i = open_at(lane, time_ns);
            if (i == lane->count) break;
            is_new_piece |= lane->start_ns[i] == time_ns;
            if (ledger->hidden[lane->name[i]]) continue;
            zone = lane->name[i];
            plain->ranges[zone] += lane->start_ns[i] == time_ns;
        }
        plain->ns[zone]++;
        plain->pieces[zone] += is_new_piece || depth != depth_before;
        depth_before = depth;
    }
}

static void check_ledger(const struct ledger *ledger, const struct plain_ledger *plain) {
    for (uint32_t zone = 0; zone <= OUTSIDE; zone++) {
        const struct ledger_entry *found = ledger_find(
                                      ledger, &(struct ledger_entry){.zone = zone == OUTSIDE ? NO_ID : zone}),
                                  entry = found ? *found : (struct ledger_entry){0};
        assert_int_equal(entry.ns, plain->ns[zone]);
        assert_int_equal(entry.ranges, plain->ranges[zone]);
        assert_int_equal(entry.pieces.count, plain->pieces[zone]);
    }
}

/* The last thread has only start/end ranges. */
static const char *write_ranges(uint64_t seed, size_t count) {
    struct plain_ranges ranges;
    random_trace_write(seed, count, &ranges);
    struct export_file file = export_create(scratch_path("ledger.sqlite"));
    for (const struct plain_range *range = ranges.items; range < ranges.items + ranges.count; range++) {
        enum { PUSH_POP = 59, START_END = 60 };
        export_on_thread(&file, 100, 100 + range->thread);
        export_event(&file, range->is_free || range->thread == RANDOM_THREADS - 1 ? START_END : PUSH_POP,
                     random_zone_name(range->zone), range->span.start_ns, range->span.end_ns);
    }
    free(ranges.items);
    return export_finish(&file);
}

/* Spans follow one another, start at the same moment, jump either way, and change their thread. */
TEST(a_ledger_equals_a_naive_loop) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const int64_t count = 100 + 10 * (int64_t)seed;
        struct program *program = START("--no-marker", write_ranges(seed, (size_t)count));
        uint64_t dice = seed;
        bool hidden[RANDOM_ZONES];
        for (size_t zone = 0; zone < RANDOM_ZONES; zone++) hidden[zone] = !random_below(&dice, 4);
        struct ledger ledger = {.trace = program->collection.held_traces.traces,
                                .states = run_states(program->study.runs),
                                .hidden = hidden};
        struct plain_ledger plain = {0};
        struct span span = {0};
        uint32_t track = 0;
        for (int i = 0; i < SPANS; i++) {
            const int64_t starts_ns[] = {span.start_ns, span.end_ns, random_below(&dice, 4 * count)};
            span.start_ns = starts_ns[random_below(&dice, COUNT_OF(starts_ns))];
            span.end_ns = span.start_ns + random_below(&dice, INT64_C(1) << random_below(&dice, 9));
            if (!random_below(&dice, 5)) track = (uint32_t)random_below(&dice, RANDOM_THREADS);
            ledger_add(&ledger, track, span);
            add_plainly(&plain, &ledger, track, span);
            check_ledger(&ledger, &plain);
        }
        ledger_free(&ledger);
        program_end(program);
    }
}

RUN_TESTS(CASE(a_ledger_equals_a_naive_loop))
