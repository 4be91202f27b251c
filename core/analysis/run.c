#include "core/analysis/run.h"

#include <string.h>

#include "core/base/units.h"

bool run_is_marker(const struct run *run, uint32_t zone) {
    for (size_t i = 0; i < run->marker.zones.count; i++)
        if (run->marker.zones.items[i] == zone) return true;
    return false;
}

uint32_t run_lead_track(const struct run *run) {
    if (run->frames.count) return run->frames.track;
    uint32_t best = NO_ID;
    /* A launcher script's main thread has no ranges, so one that has is preferred. */
    for (uint32_t id = 0; id < run->trace->tracks.count; id++) {
        const struct track *track = &run->trace->tracks.items[id];
        if (!track->is_main || !run->tracks[id]) continue;
        if (track->lane_count) return id;
        best = MIN(best, id);
    }
    return best;
}

int64_t run_duration_ns(const struct run *run) {
    return run->trace->capture.has_duration ? run->trace->capture.duration_ns
                                            : run->trace->events_span.end_ns;
}

int64_t run_scope_ns(const struct run *run) {
    return scope_length_ns(&run->scope, run->trace->events_span);
}

void run_describe_limit(const struct run *run, struct buffer *out) {
    const struct frame_stats *stats = &run->frame_stats;
    const int64_t resolution_ns = span_length(run->limit.span) / 100;
    if (run->limit.kind == LIMIT_TIME)
        buffer_printf(out, "%s to %s", units_moment(run->limit.span.start_ns, resolution_ns).text,
                      units_moment(run->limit.span.end_ns, resolution_ns).text);
    else if (stats->end - stats->first == 1)
        buffer_printf(out, "frame %zu", stats->end);
    else
        buffer_printf(out, "frames %zu-%zu", stats->first + 1, stats->end);
}

void run_describe_scope(const struct run *run, struct buffer *out) {
    const bool limited = run->limit.kind != LIMIT_NONE;
    if (run->phase != PHASE_ALL || !limited)
        buffer_printf(out, "%s%s", run->phase == PHASE_ALL ? "the whole run" : phase_name(run->phase),
                      limited ? ", " : "");
    if (limited) run_describe_limit(run, out);
    if (run->frames.pid != NO_ID) buffer_printf(out, ", process %u", run->frames.pid);
    size_t chosen = 0, left_out = 0;
    const char *name = "";
    for (size_t id = 0; id < run->trace->tracks.count; id++) {
        const struct track *track = &run->trace->tracks.items[id];
        if (track->is_stream || (run->frames.pid != NO_ID && track->pid != run->frames.pid)) continue;
        if (run->tracks[id]) name = track->name;
        ++*(run->tracks[id] ? &chosen : &left_out);
    }
    if (left_out) buffer_printf(out, ", %s", chosen == 1 ? name : units_counted(chosen, "thread").text);
}

static size_t frames_shorter_than(const struct frames *frames, int64_t length_ns) {
    size_t low = 0, high = frames->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if ((int64_t)frames->by_length[middle].key < length_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void run_count_frames(const struct run *run, struct histogram *histogram) {
    const struct frames *frames = &run->frames;
    const struct frame_stats *stats = &run->frame_stats;
    const bool of_loading = run->phase == PHASE_LOADING;
    if (!of_loading) histogram->above = (int64_t)stats->loading;
    if (of_loading || stats->end - stats->first < frames->count) {
        for (size_t i = stats->first; i < stats->end; i++)
            if (frames_is_loading(frames, i) == of_loading)
                histogram_add(histogram, frames_length_ns(frames, i), 1);
        return;
    }
    for (size_t bin = 0, below = 0; bin < histogram->bin_count; bin++) {
        const size_t shorter = frames_shorter_than(frames, histogram->edges_ns[bin + 1]),
                     up_to = MIN(shorter, stats->runtime);
        histogram_add(histogram, histogram->edges_ns[bin], (int64_t)(up_to - below));
        below = up_to;
    }
}

void run_frame_histogram(const struct run *run, size_t bins, bool logarithmic, struct histogram *histogram) {
    const struct frames *frames = &run->frames;
    struct span lengths = {run->frame_stats.min_ns, run->frame_stats.max_ns};
    if (run->phase == PHASE_LOADING && run->frame_stats.loading) {
        const size_t first = frames_shorter_than(frames, (int64_t)frames->loading_above_ns + 1);
        lengths = (struct span){(int64_t)frames->by_length[MIN(first, frames->count - 1)].key,
                                (int64_t)frames->by_length[frames->count - 1].key};
    }
    histogram_init(histogram, lengths.start_ns, lengths.end_ns, bins, logarithmic);
    if (frames->count) run_count_frames(run, histogram);
}

void run_release(struct run *run, enum change change) {
    if (change <= CHANGE_FRAMES) {
        marker_free(&run->marker);
        frames_free(&run->frames);
        free(run->tracks);
        free(run->usual_self_ns);
        gpu_activity_free(&run->activity);
    }
    if (change <= CHANGE_SCOPE) {
        scope_free(&run->scope);
        free(run->zones);
        free(run->gap_zones);
        gpu_summary_free(&run->gpu);
    }
    free(run->noise);
    free(run->hidden);
    profile_free(&run->profile);
    findings_free(&run->findings);
    findings_free(&run->notices);
    run_forget(run, change);
}

void run_forget(struct run *run, enum change change) {
    /* The members are declared in the order of the changes that replace them. */
    static const size_t starts[] = {[CHANGE_FRAMES] = offsetof(struct run, marker),
                                    [CHANGE_SCOPE] = offsetof(struct run, phase),
                                    [CHANGE_NOISE] = offsetof(struct run, noise)};
    memset((char *)run + starts[change], 0, sizeof *run - starts[change]);
}
