#include "core/analysis/run.h"

#include <string.h>

#include "core/analysis/frames/sampled_loop.h"
#include "core/base/text.h"
#include "core/base/units.h"

static bool has_steps(const struct run *run) {
    return run->marker.source != MARKER_PRESENT && run->marker.source != MARKER_FRAME_MARKS &&
           !marker_is_kits(&run->marker) && !known_name_find(FRAME_WORDS, run->marker.name);
}

const char *in_words(const struct run *run, const char *phrase) {
    static const struct {
        const char *from, *to, *of_requests;
    } words[] = {{"frame", "step", "request"},     {"Frame", "Step", "Request"},
                 {"fps", "steps/s", "requests/s"}, {"FPS", "Steps/s", "Requests/s"},
                 {"loading", "warm-up", NULL},     {"Loading", "Warm-up", NULL}};
    if (run->frame_model == FRAME_MODEL_KIT || !run->marker.name) return phrase;
    const bool steps = has_steps(run), warms_up = !run->query->spikes_load;
    struct buffer text = {0};
    while (*phrase) {
        size_t i = 0;
        while (i < COUNT_OF(words) &&
               !((words[i].of_requests ? steps : warms_up) && text_starts_with(phrase, words[i].from)))
            i++;
        if (i < COUNT_OF(words))
            buffer_add(&text, run->has_requests && words[i].of_requests ? words[i].of_requests : words[i].to);
        else
            buffer_add_bytes(&text, phrase, 1);
        phrase += i < COUNT_OF(words) ? strlen(words[i].from) : 1;
    }
    const uint32_t id = pool_add_text(run->phrases, buffer_text(&text));
    free(text.text);
    return pool_text(run->phrases, id);
}

bool run_is_marker(const struct run *run, uint32_t zone) {
    for (size_t i = 0; i < run->marker.zones.count; i++)
        if (run->marker.zones.items[i] == zone) return true;
    return false;
}

static uint32_t stand_in_for(const struct run *run, uint32_t main_track) {
    const struct track *tracks = run->trace->tracks.items;
    for (uint32_t id = 0; id < run->trace->tracks.count; id++)
        if (!tracks[id].is_stream && tracks[id].thread.stands_for_main &&
            tracks[id].process == tracks[main_track].process && run_tracks(run)[id])
            return id;
    return main_track;
}

uint32_t run_lead_track(const struct run *run) {
    if (run_frames(run)->count) return run_frames(run)->track;
    uint32_t best = NO_ID;
    /* A launcher script's main thread has no ranges, so one that has is preferred. */
    for (uint32_t id = 0; id < run->trace->tracks.count; id++) {
        const struct track *track = &run->trace->tracks.items[id];
        if (!track->thread.is_main || !run_tracks(run)[id]) continue;
        if (track->lane_count) return stand_in_for(run, id);
        best = MIN(best, id);
    }
    return best == NO_ID ? NO_ID : stand_in_for(run, best);
}

bool run_frames_are_estimated(const struct run *run) {
    return 2 * marker_estimated_steps(run->trace, &run->marker) > run_frames(run)->count;
}

int64_t run_duration_ns(const struct run *run) {
    return run->trace->capture.has_duration ? run->trace->capture.duration_ns
                                            : run->trace->events_span.end_ns;
}

void run_describe_limit(const struct run *run, struct buffer *out) {
    const struct frame_stats *stats = run_frame_stats(run);
    const int64_t resolution_ns = span_length(run->limit.span) / 100;
    if (run->limit.kind == LIMIT_TIME)
        buffer_printf(out, "%s to %s", units_moment(run->limit.span.start_ns, resolution_ns).text,
                      units_moment(run->limit.span.end_ns, resolution_ns).text);
    else if (stats->end - stats->first == 1)
        buffer_printf(out, in_words(run, "frame %zu"), frames_number(run_frames(run), stats->first));
    else
        buffer_printf(out, in_words(run, "frames %zu-%zu"), frames_number(run_frames(run), stats->first),
                      frames_number(run_frames(run), stats->end - 1));
}

void run_describe_scope(const struct run *run, struct buffer *out) {
    const bool limited = run->limit.kind != LIMIT_NONE;
    const bool windowed =
        scope_count(&run_frames(run)->windows) &&
        (!run_frames(run)->count || run->phase == PHASE_RUNTIME || run->phase == PHASE_LOADING);
    if (run->phase != PHASE_ALL || !limited)
        buffer_printf(out, "%s%s",
                      run->phase == PHASE_ALL ? windowed ? "the run" : "the whole run"
                                              : in_words(run, phase_name(run->phase)),
                      limited ? ", " : "");
    if (limited) run_describe_limit(run, out);
    if (windowed) buffer_add(out, " between the marks");
    if (run_frames(run)->pid != NO_ID) buffer_printf(out, ", process %u", run_frames(run)->pid);
    size_t chosen = 0, left_out = 0;
    const char *name = "";
    for (size_t id = 0; id < run->trace->tracks.count; id++) {
        const struct track *track = &run->trace->tracks.items[id];
        if (track->is_stream ||
            (run_frames(run)->pid != NO_ID && track->process->pid != run_frames(run)->pid))
            continue;
        if (run_tracks(run)[id]) name = track->name;
        ++*(run_tracks(run)[id] ? &chosen : &left_out);
    }
    if (left_out) buffer_printf(out, ", %s", chosen == 1 ? name : units_counted(chosen, "thread").text);
}

/* Of the described frames of a kind, or of the loading ones in that phase; rising. */
static const int64_t *lengths_of(const struct run *run, enum step_kind kind, size_t *count) {
    const struct frame_stats *stats = run_frame_stats(run);
    const bool of_loading = run->phase == PHASE_LOADING;
    size_t first = kind != STEP_ANY ? stats->end - stats->first : of_loading ? stats->runtime : 0;
    for (enum step_kind earlier = STEP_ANY; earlier < kind; earlier++) first += stats->kinds[earlier].count;
    *count = kind != STEP_ANY ? stats->kinds[kind].count : of_loading ? stats->loading : stats->runtime;
    return run_frame_lengths_ns(run) + first;
}

void run_count_frames(const struct run *run, enum step_kind kind, struct histogram *histogram) {
    size_t count = 0;
    const int64_t *lengths_ns = lengths_of(run, kind, &count);
    histogram->above =
        run->phase == PHASE_LOADING || kind != STEP_ANY ? 0 : (int64_t)run_frame_stats(run)->loading;
    for (size_t bin = 0, from = 0; bin < histogram->bin_count; bin++) {
        const size_t to = search_at_least(lengths_ns, from, count, histogram->edges_ns[bin + 1]);
        histogram_add(histogram, histogram->edges_ns[bin], (int64_t)(to - from));
        from = to;
    }
}

void run_frame_histogram(const struct run *run, enum step_kind kind, size_t rows, bool logarithmic,
                         struct histogram *histogram) {
    const struct frame_stats *stats = run_frame_stats(run);
    size_t count = 0;
    const int64_t *lengths_ns = lengths_of(run, kind, &count);
    const struct span lengths = count ? (struct span){lengths_ns[0], lengths_ns[count - 1]}
                                      : (struct span){stats->lengths.min_ns, stats->lengths.max_ns};
    if (kind == STEP_ANY) count = stats->end - stats->first;
    for (size_t bins = HISTOGRAM_MAX_BINS;; bins = MAX(bins * 2 / 3, rows)) {
        histogram_init(histogram, lengths.start_ns, lengths.end_ns, bins, logarithmic);
        run_count_frames(run, kind, histogram);
        size_t filled = 0;
        for (size_t bin = 0; bin < histogram->bin_count; bin++) filled += histogram->counts[bin] > 0;
        /* Bins that hold a frame or two each show no shape. */
        if (bins <= MAX(rows, 1) || (filled <= rows && filled * filled <= 4 * count)) return;
    }
}
