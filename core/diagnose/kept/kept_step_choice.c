/* Which frames stand for a run: an even spread, the slowest, and those with the most time outside
 * communication. */
#include "core/diagnose/causes/span_set.h"
#include "core/diagnose/kept/kept_events.h"

/* An event takes about nine bytes when packed, and a sample with its share of the stacks twice that. */
enum { USUAL_EVENTS = 50000, EVENTS_A_SAMPLE = 2 };
enum { MOST_TURNS = 1024, MOST_REFUSED = 32, MOST_SLOW = 64, SLOW_ONE_IN = 4 };
/* What ends a wait can trail it, and tells something only if a pause follows. */
static const int64_t MARGIN_NS = NS_PER_MS;

/* Heavy frames may take more room, since a contrast needs a few of them. */
static const struct {
    size_t frames, events;
} ALLOWANCES[] = {{2, 500000}, {8, 100000}, {SIZE_MAX, USUAL_EVENTS}};

const enum stack_source KEPT_EVENTS_SOURCE_OF[KEPT_EVENTS_SOURCES] = {STACKS_PYTHON, STACKS_NATIVE};

struct span kept_step_window(const struct run *run, size_t frame, bool of_others) {
    const struct frames *frames = run_frames(run);
    struct span span = frames_span(frames, frame);
    const int64_t length_ns = MAX(span_length(span), frames->median_ns),
                  margin_ns = MIN(length_ns, MARGIN_NS);
    if (frame + 1 < frames->count) span.end_ns = MAX(span.end_ns, frames->start_ns[frame + 1]);
    return (struct span){span.start_ns - (of_others ? length_ns : 0), span.end_ns + margin_ns};
}

bool kept_step_track_is_other(const struct run *run, uint32_t track) {
    return track != run_frames(run)->track && !run->trace->tracks.items[track].is_stream;
}

bool kept_step_keeps_lane(const struct lane *lane) {
    return kind_is(lane->kind, KIND_MEASURED | KIND_GPU_WORK);
}

static size_t count_overlapping(const int64_t *start_ns, const int64_t *end_ns, size_t count,
                                struct span span) {
    const size_t first = search_at_least(end_ns, 0, count, span.start_ns + 1);
    return search_ahead(start_ns, first, count, span.end_ns) - first;
}

static size_t count_on_track(const struct run *run, uint32_t id, struct span span) {
    const struct track *track = &run->trace->tracks.items[id];
    const struct waits *waits = &run_states(run)->tracks[id];
    size_t count = count_overlapping(waits->start_ns, waits->end_ns, waits->count, span);
    for (uint32_t at = 0; at < track->lane_count; at++) {
        const struct lane *lane = trace_lane(run->trace, track->first_lane + at);
        if (kept_step_keeps_lane(lane))
            count += count_overlapping(lane->start_ns, lane->end_ns, lane->count, span);
    }
    for (size_t i = 0; i < KEPT_EVENTS_SOURCES; i++) {
        const struct samples *samples = &track->samples[KEPT_EVENTS_SOURCE_OF[i]];
        count +=
            EVENTS_A_SAMPLE * count_overlapping(samples->time_ns, samples->time_ns, samples->count, span);
    }
    return count;
}

/* Of the frames from `first` to `last`, both included. */
static size_t count_events(const struct run *run, size_t first, size_t last) {
    size_t count = 0;
    for (uint32_t id = 0; id < run->trace->tracks.count; id++) {
        const bool is_other = kept_step_track_is_other(run, id);
        count += count_on_track(run, id,
                                (struct span){kept_step_window(run, first, is_other).start_ns,
                                              kept_step_window(run, last, is_other).end_ns});
    }
    return count;
}

struct choice {
    const struct run *run;
    struct kept_step_list taken;
    struct map places; /* by frame */
    size_t events;
    size_t refused; /* frames for which there was no room */
};

static void offer(struct choice *choice, size_t frame, bool is_spread) {
    const uint32_t place = map_find(&choice->places, frame);
    if (place < choice->taken.count) {
        choice->taken.items[place].is_spread |= is_spread;
        return;
    }
    size_t row = 0;
    while (choice->taken.count >= ALLOWANCES[row].frames) row++;

    const size_t events = choice->events + count_events(choice->run, frame, frame);
    if (events > ALLOWANCES[row].events) {
        choice->refused++;
        return;
    }
    choice->events = events;
    map_find_or_add(&choice->places, frame, (uint32_t)choice->taken.count);
    ARRAY_PUSH(choice->taken, (struct kept_step){frame, frame_piece(choice->run, frame).track, is_spread});
}

/* The frames, the slowest first. In a job whose ranks wait for each other all steps are equally long, and the
 * ones that a rank holds back are those in which it waits least. The caller frees the array. */
static struct keyed *rank_by_time(const struct run *run, const struct frame_list *frames,
                                  bool without_waits) {
    struct keyed *order = memory_alloc(frames->count, sizeof *order);
    for (size_t i = 0; i < frames->count; i++) {
        const struct piece_of_time piece = frame_piece(run, frames->items[i]);
        const int64_t waited_ns =
            without_waits
                ? waits_breakdown(&run_states(run)->tracks[piece.track], piece.span).ns[STATE_COMMUNICATION]
                : 0;
        order[i] = (struct keyed){key_falling(span_length(piece.span) - waited_ns), frames->items[i]};
    }
    sort_keyed(order, frames->count);
    return order;
}

static size_t common_divisor(size_t a, size_t b) {
    while (b) {
        const size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Steps of the golden section visit every frame once, are evenly spread wherever they stop, and keep in step
 * with nothing that happens every so many frames. */
static size_t spread_stride(size_t count) {
    static const double GOLDEN_SECTION = 0.6180339887;
    size_t stride = (size_t)(GOLDEN_SECTION * (double)count);
    while (common_divisor(count, stride) != 1) stride++;
    return stride;
}

/* The spread starts at a typical frame, and gets two turns for each of the slow ones. */
static void take_in_turns(struct choice *choice, const struct frame_list *frames) {
    const struct run *run = choice->run;
    const size_t count = frames->count, stride = spread_stride(count),
                 typical = frames_typical(run_frames(run), run_frame_stats(run)),
                 slow_count = MIN(count / SLOW_ONE_IN + 1, (size_t)MOST_SLOW);
    struct keyed *slowest = rank_by_time(run, frames, false),
                 *busiest =
                     run_states(run)->shows[STATE_COMMUNICATION] ? rank_by_time(run, frames, true) : NULL;
    size_t at = 0;
    while (at + 1 < count && frames->items[at] != typical) at++;
    for (size_t turn = 0; turn < MIN(count, (size_t)MOST_TURNS) && choice->refused < MOST_REFUSED;
         turn++, at = (at + stride) % count) {
        offer(choice, frames->items[at], true);
        if (turn % 2 || turn / 2 >= slow_count) continue;
        offer(choice, slowest[turn / 2].value, false);
        if (busiest) offer(choice, busiest[turn / 2].value, false);
    }
    free(slowest);
    free(busiest);
}

struct kept_step_list kept_steps_choose(const struct run *run) {
    struct choice choice = {.run = run};
    if (!run_frames(run)->count) return choice.taken;
    struct frame_list frames = frames_of_lengths(run, ANY_LENGTH);
    if (frames.count && frames.count <= MOST_TURNS &&
        count_events(run, frames.items[0], ARRAY_LAST(frames)) <= USUAL_EVENTS)
        for (size_t i = 0; i < frames.count; i++)
            ARRAY_PUSH(choice.taken,
                       (struct kept_step){frames.items[i], frame_piece(run, frames.items[i]).track, true});
    else if (frames.count)
        take_in_turns(&choice, &frames);
    ARRAY_SORT(choice.taken, item, item->frame);
    map_free(&choice.places);
    free(frames.items);
    return choice.taken;
}
