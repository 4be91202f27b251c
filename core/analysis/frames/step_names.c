#include "core/analysis/frames/step_names.h"

#include <string.h>

#include "core/model/names.h"

/* Of the numbers in a name only the first few are tried. Longer ones are times or addresses. */
enum { NUMBERS_TRIED = 3, MOST_DIGITS = 9 };

/* The number at this place among the name's, or -1. */
static int64_t number_in(const char *name, size_t place) {
    static const char digits[] = "0123456789";
    for (name += strcspn(name, digits); place; place--) {
        name += strspn(name, digits);
        name += strcspn(name, digits);
    }
    return *name && strspn(name, digits) <= MOST_DIGITS ? strtoll(name, NULL, 10) : -1;
}

static bool is_zone(const struct trace *trace, struct range_ref range) {
    return range.lane != NO_ID && lane_names_zones(trace_lane(trace, range.lane));
}

/* Sizes may rise too, but only a counter mostly rises by one. */
static bool read_counter(const struct frames *frames, const struct trace *trace, size_t place,
                         int64_t *numbers) {
    size_t by_one = 0;
    for (size_t i = 0; i < frames->count; i++) {
        numbers[i] = is_zone(trace, frames_range(frames, trace, i))
                         ? number_in(trace_unfolded_name(trace, frames_range(frames, trace, i)), place)
                         : -1;
        if (numbers[i] < 0 || (i && numbers[i] <= numbers[i - 1])) return false;
        by_one += i && numbers[i] == numbers[i - 1] + 1;
    }
    const char *name = trace_unfolded_name(trace, frames_range(frames, trace, 0));
    if (name_counts_steps(name) && number_in(name, place + 1) < 0) return true;
    return frames->count > 2 && 2 * by_one >= frames->count;
}

int64_t *step_numbers_find(const struct frames *frames, const struct trace *trace) {
    int64_t *numbers = memory_alloc(frames->count, sizeof *numbers);
    for (size_t place = 0; place < NUMBERS_TRIED; place++) {
        if (!read_counter(frames, trace, place, numbers)) continue;
        if (numbers[0] == 1 && numbers[frames->count - 1] == (int64_t)frames->count) break;
        return numbers;
    }
    free(numbers);
    return NULL;
}

/* Returns whether they are an engine's steps. */
static bool find_prefills(const struct frames *frames, const struct trace *trace, uint8_t *kinds) {
    if (!is_zone(trace, frames_range(frames, trace, 0)) ||
        !known_name_find(ENGINE_STEPS, trace_unfolded_name(trace, frames_range(frames, trace, 0))))
        return false;
    for (size_t i = 0; i < frames->count; i++)
        kinds[i] = known_name_find(DECODE_STEPS, trace_unfolded_name(trace, frames_range(frames, trace, i)))
                       ? STEP_DECODE
                       : STEP_PREFILL;
    return true;
}

static size_t count_kind(const struct frames *frames, const uint8_t *kinds, enum step_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < frames->count; i++) count += kinds[i] == kind;
    return count;
}

/* The frames that start within a range of these names (if `around`), or else that hold one, are of the kind
 * `inside`. The rest are of the `other`. */
struct kind_rule {
    enum name_role names;
    enum step_kind inside, other;
    bool around;
};

static bool apply_rule(const struct frames *frames, const struct trace *trace, const struct kind_rule *rule,
                       uint8_t *kinds) {
    bool *named = mark_known_zones(trace, rule->names);
    if (!named) return false;
    memset(kinds, (int)rule->other, frames->count);
    const struct track *track = &trace->tracks.items[frames->track];
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; kind_is(lane->kind, KIND_ANNOTATION) && i < lane->count; i++) {
            if (!named[lane->name[i]] || lane->end_ns[i] <= frames->start_ns[0]) continue;
            const size_t first = rule->around
                                     ? search_at_least(frames->start_ns, 0, frames->count, lane->start_ns[i])
                                     : frames_at(frames, lane->start_ns[i]);
            const size_t end = rule->around
                                   ? search_at_least(frames->start_ns, first, frames->count, lane->end_ns[i])
                                   : MIN(first + 1, frames->count);
            if (!rule->around && first < end && lane->end_ns[i] > frames->end_ns[first]) continue;
            /* A test's own range around the whole loop says nothing. */
            if (end - first < frames->count) memset(kinds + first, (int)rule->inside, end - first);
        }
    }
    free(named);
    const size_t count = count_kind(frames, kinds, rule->inside);
    return count && count < frames->count;
}

uint8_t *step_kinds_find(const struct frames *frames, const struct trace *trace) {
    static const struct kind_rule rules[] = {
        {EVALUATION_WORDS, STEP_EVALUATION, STEP_TRAINING, .around = true},
        {POLICY_UPDATES, STEP_UPDATE, STEP_ROLLOUT, .around = false}};
    uint8_t *kinds = memory_alloc(frames->count, sizeof *kinds);
    if (find_prefills(frames, trace, kinds)) return kinds;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (apply_rule(frames, trace, &rules[i], kinds)) return kinds;
    free(kinds);
    return NULL;
}
