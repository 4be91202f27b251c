#include "core/analysis/frames/frames.h"

#include <math.h>

#include "core/analysis/run.h"
#include "core/analysis/stats.h"
#include "core/analysis/zones/zone_ranges.h"

struct found_frame {
    int64_t start_ns;
    struct range_ref range;
};

/* The marker's ranges on one process's threads. */
struct found_frames {
    ARRAY(struct found_frame) frames;
    uint32_t pid, track;
};

static void find_in_lane(const struct trace *trace, uint32_t id, const struct marker *marker,
                         const bool *is_marker, struct found_frames *found) {
    const struct lane *lane = trace_lane(trace, id);
    for (size_t i = 0; lane_is_measured(lane) && i < lane->count; i++) {
        if (marker->zones.count == 1) i = lane_find_name(lane, i, lane->count, marker->zones.items[0]);
        if (i < lane->count && is_marker[lane->name[i]])
            ARRAY_PUSH(found->frames, (struct found_frame){lane->start_ns[i], {id, i}});
    }
}

/* Consumes the tracks of one process, from `*track` on. */
static struct found_frames find_in_process(const struct trace *trace, const struct marker *marker,
                                           const bool *is_marker, uint32_t *track) {
    struct found_frames found = {.pid = trace->tracks.items[*track].process->pid, .track = NO_ID};
    for (size_t most = 0;
         *track < trace->tracks.count && trace->tracks.items[*track].process->pid == found.pid; ++*track) {
        const struct track *owner = &trace->tracks.items[*track];
        const size_t before = found.frames.count;
        for (uint32_t id = owner->first_lane; id < owner->first_lane + owner->lane_count; id++)
            find_in_lane(trace, id, marker, is_marker, &found);
        if (found.frames.count - before > most) found.track = *track;
        most = MAX(most, found.frames.count - before);
    }
    return found;
}

static void take_frames(struct frames *frames, const struct trace *trace, const struct found_frames *found,
                        double spike_factor) {
    const size_t count = frames->count = found->frames.count;
    sort_by_leading_time(found->frames.items, count, sizeof(struct found_frame));
    frames->track = found->track;
    frames->start_ns = memory_alloc(count, sizeof *frames->start_ns);
    frames->end_ns = memory_alloc(count, sizeof *frames->end_ns);
    frames->ranges = memory_alloc(count, sizeof *frames->ranges);
    frames->by_length = memory_alloc(count, sizeof *frames->by_length);
    for (size_t i = 0; i < count; i++) {
        const struct range_ref range = frames->ranges[i] = found->frames.items[i].range;
        frames->start_ns[i] = found->frames.items[i].start_ns;
        frames->end_ns[i] = trace_lane(trace, range.lane)->end_ns[range.index];
        frames->by_length[i] = (struct keyed){(uint64_t)frames_length_ns(frames, i), i};
    }
    sort_keyed(frames->by_length, count);
    frames->median_ns = (int64_t)frames->by_length[count / 2].key;
    frames->loading_above_ns = spike_factor * (double)frames->median_ns;
    frames->whole = frames_describe(frames, &(struct limit){0});
}

static void find_phases(struct frames *frames, const struct trace *trace) {
    int64_t first_ns = frames->start_ns[0], last_frame_ns = INT64_MIN;
    for (size_t i = 0; i < frames->count; i++) last_frame_ns = MAX(last_frame_ns, frames->end_ns[i]);
    int64_t last_ns = last_frame_ns;
    for (size_t i = 0; i < trace->processes.count; i++)
        if (frames->pid == NO_ID || trace->processes.items[i].pid == frames->pid)
            first_ns = MIN(first_ns, trace->processes.items[i].first_row_ns);
    for (size_t i = 0; i < trace->lanes.count; i++) {
        const struct lane *lane = &trace->lanes.items[i];
        if (lane_is_measured(lane) &&
            (frames->pid == NO_ID || trace_track_of(trace, lane)->process->pid == frames->pid))
            last_ns = MAX(last_ns, lane->end_ns[lane->count - 1]);
    }
    frames->startup = (struct span){MIN(MAX(first_ns, 0), frames->start_ns[0]), frames->start_ns[0]};
    frames->shutdown = (struct span){last_frame_ns, last_ns};
}

void frames_build(struct frames *frames, const struct trace *trace, const struct marker *marker, uint32_t pid,
                  double spike_factor) {
    *frames = (struct frames){.track = NO_ID, .pid = pid};
    bool *is_marker = memory_zeroed(pool_count(&trace->zones), sizeof *is_marker);
    for (size_t i = 0; i < marker->zones.count; i++) is_marker[marker->zones.items[i]] = true;
    for (uint32_t track = 0; marker->zones.count && track < trace->tracks.count;) {
        struct found_frames found = find_in_process(trace, marker, is_marker, &track);
        if (!found.frames.count) continue;
        struct frames other = {0},
                      *own = !frames->count && (pid == NO_ID || pid == found.pid) ? frames : &other;
        take_frames(own, trace, &found, spike_factor);
        ARRAY_PUSH(frames->processes, (struct process_frames){found.pid, own->whole});
        frames_free(&other);
        free(found.frames.items);
    }
    free(is_marker);
    if (frames->processes.count < 2) ARRAY_FREE(frames->processes);
    if (frames->processes.count && pid == NO_ID) frames->pid = frames->processes.items[0].pid;
    if (frames->count) find_phases(frames, trace);
}

void frames_free(struct frames *frames) {
    free(frames->start_ns);
    free(frames->end_ns);
    free(frames->ranges);
    free(frames->by_length);
    free(frames->processes.items);
    *frames = (struct frames){.track = NO_ID, .pid = NO_ID};
}

size_t frames_nearest(const struct frames *frames, int64_t time_ns) {
    const size_t after = search_at_least(frames->start_ns, 0, frames->count, time_ns + 1);
    return after ? after - 1 : 0;
}

size_t frames_at(const struct frames *frames, int64_t time_ns) {
    if (!frames->count) return 0;
    const size_t index = frames_nearest(frames, time_ns);
    return frames->start_ns[index] <= time_ns && time_ns < frames->end_ns[index] ? index : frames->count;
}

static bool is_described(const struct frame_stats *stats, size_t frame) {
    return frame >= stats->first && frame < stats->end;
}

size_t frames_typical(const struct frames *frames, const struct frame_stats *stats) {
    for (size_t i = stats->first; i < stats->end; i++)
        if (frames_length_ns(frames, i) == stats->p50_ns) return i;
    return stats->first < frames->count ? stats->first : 0;
}

size_t *frames_hitches(const struct frames *frames, const struct frame_stats *stats, size_t most,
                       size_t *count) {
    most = MIN(most, stats->hitch_count);
    size_t *hitches = memory_alloc(most, sizeof *hitches);
    *count = 0;
    for (size_t i = frames->count; i > 0 && *count < most; i--) {
        const size_t frame = frames->by_length[i - 1].value;
        if (is_described(stats, frame) && frames_is_hitch(frames, frame)) hitches[(*count)++] = frame;
    }
    return hitches;
}

int64_t *frames_sorted_lengths(const struct frames *frames, const struct frame_stats *stats) {
    int64_t *lengths_ns = memory_alloc(stats->end - stats->first, sizeof *lengths_ns);
    for (size_t i = 0, at = 0; i < frames->count; i++)
        if (is_described(stats, frames->by_length[i].value))
            lengths_ns[at++] = (int64_t)frames->by_length[i].key;
    return lengths_ns;
}

static void find_limited(const struct frames *frames, const struct limit *limit, size_t *first, size_t *end) {
    *first = 0;
    *end = frames->count;
    if (limit->kind == LIMIT_FRAMES) {
        *first = MIN(limit->first_frame, frames->count);
        *end = limit->last_frame < frames->count ? limit->last_frame + 1 : frames->count;
    } else if (limit->kind == LIMIT_TIME) {
        *first = search_at_least(frames->start_ns, 0, frames->count, limit->span.start_ns);
        *end = search_at_least(frames->start_ns, *first, frames->count, limit->span.end_ns);
    }
}

static void find_percentiles(const struct frames *frames, struct frame_stats *stats) {
    const size_t count = stats->runtime;
    for (size_t i = 0, rank = 0; rank < count; i++) {
        if (!is_described(stats, frames->by_length[i].value)) continue;
        const int64_t length_ns = stats->max_ns = (int64_t)frames->by_length[i].key;
        if (rank == 0) stats->min_ns = length_ns;
        if (rank == count / 2) stats->p50_ns = length_ns;
        if (rank == count * 95 / 100) stats->p95_ns = length_ns;
        if (rank == count * 99 / 100) stats->p99_ns = length_ns;
        rank++;
    }
}

static void find_deviations(const struct frames *frames, struct frame_stats *stats) {
    double squares = 0, period_squares = 0;
    for (size_t i = stats->first; i < stats->end; i++) {
        if (frames_is_loading(frames, i)) continue;
        const double off_ns = (double)(frames_length_ns(frames, i) - stats->mean_ns);
        const double period_off_ns =
            i + 1 < frames->count ? (double)(frames->start_ns[i + 1] - frames->start_ns[i] - stats->period_ns)
                                  : 0;
        squares += off_ns * off_ns;
        period_squares += period_off_ns * period_off_ns;
    }
    stats->stddev_ns = stats->runtime > 1 ? sqrt(squares / (double)(stats->runtime - 1)) : 0;
    stats->period_stddev_ns = stats->periods > 1 ? sqrt(period_squares / (double)(stats->periods - 1)) : 0;
}

struct frame_stats frames_describe(const struct frames *frames, const struct limit *limit) {
    struct frame_stats stats = {0};
    find_limited(frames, limit, &stats.first, &stats.end);
    size_t first_runtime = 0;
    while (first_runtime < stats.end && frames_is_loading(frames, first_runtime)) first_runtime++;
    int64_t periods_ns = 0;
    for (size_t i = stats.first; i < stats.end; i++) {
        const int64_t length_ns = frames_length_ns(frames, i);
        stats.span_ns = MAX(stats.span_ns, frames->end_ns[i] - frames->start_ns[stats.first]);
        if (frames_is_loading(frames, i)) {
            stats.loading++;
            stats.loading_ns += length_ns;
            stats.mid_run_loading += i > first_runtime;
            stats.mid_run_loading_ns += i > first_runtime ? length_ns : 0;
            continue;
        }
        stats.runtime++;
        stats.runtime_ns += length_ns;
        stats.hitch_count += frames_is_hitch(frames, i);
        if (i + 1 == frames->count) continue;
        stats.periods++;
        periods_ns += frames->start_ns[i + 1] - frames->start_ns[i];
    }
    stats.mean_ns = mean_of(stats.runtime_ns, (int64_t)stats.runtime);
    stats.period_ns = mean_of(periods_ns, (int64_t)stats.periods);
    find_percentiles(frames, &stats);
    find_deviations(frames, &stats);
    return stats;
}

bool frame_stats_has_gaps(const struct frame_stats *stats) {
    return stats->periods && stats->period_ns - stats->mean_ns > stats->mean_ns / 10;
}

bool frame_stats_is_uneven(const struct frame_stats *stats) {
    return stats->hitch_count * 10 > stats->runtime;
}

double frame_stats_fps(const struct frame_stats *stats) {
    return ratio((int64_t)stats->runtime, stats->runtime_ns) * (double)NS_PER_S;
}

void frames_phase_scope(const struct frames *frames, enum phase phase, const struct limit *limit,
                        struct scope *scope) {
    const struct span bounds = limit->kind == LIMIT_TIME ? limit->span : ALL_TIME;
    const bool by_frame = limit->kind == LIMIT_FRAMES;
    if (phase == PHASE_ALL && !by_frame) scope_add(scope, bounds);
    if (!frames->count) return;
    if (phase == PHASE_STARTUP && !by_frame)
        scope_add(scope, span_clip((struct span){ALL_TIME.start_ns, frames->startup.end_ns}, bounds));
    if (phase == PHASE_SHUTDOWN && !by_frame)
        scope_add(scope, span_clip((struct span){frames->shutdown.start_ns, ALL_TIME.end_ns}, bounds));
    if (phase != PHASE_LOADING && phase != PHASE_RUNTIME && (phase != PHASE_ALL || !by_frame)) return;
    size_t first = 0, end = frames->count;
    if (by_frame) find_limited(frames, limit, &first, &end);
    for (size_t i = first; i < end; i++)
        if (phase == PHASE_ALL || frames_is_loading(frames, i) == (phase == PHASE_LOADING))
            scope_add(scope, span_clip(frames_span(frames, i), bounds));
}

void frames_gap_scope(const struct frames *frames, const struct frame_stats *stats, struct scope *scope) {
    int64_t covered_ns = INT64_MIN;
    for (size_t i = stats->first; i < stats->end && i + 1 < frames->count; i++) {
        covered_ns = MAX(covered_ns, frames->end_ns[i]);
        if (!frames_is_loading(frames, i))
            scope_add(scope, (struct span){covered_ns, frames->start_ns[i + 1]});
    }
}

static void *make_frames(const struct run *run, struct job *job) {
    (void)job;
    struct frames *frames = memory_alloc(1, sizeof *frames);
    frames_build(frames, run->trace, &run->marker, run->chosen_pid, run->query->spike_factor);
    return frames;
}

static void release_frames(void *frames) {
    frames_free(frames);
}

const struct analysis frames_analysis = {
    .inputs = QUERY_MARKER | QUERY_PROCESS | QUERY_RULES, .make = make_frames, .release = release_frames};
