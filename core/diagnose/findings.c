#include "core/diagnose/findings.h"

#include <stdio.h>

#include "core/analysis/frames/causes.h"
#include "core/analysis/zones/python.h"
#include "core/analysis/zones/zone_table.h"
#include "core/base/text.h"

enum { HITCHES_EXAMINED = 40, HITCH_KINDS_NAMED = 3 };

struct finding *findings_add(struct findings *findings, const char *code, enum tone tone, struct link link,
                             char *text) {
    ARRAY_PUSH(*findings, (struct finding){.code = code, .tone = tone, .link = link, .text = text});
    return &ARRAY_LAST(*findings);
}

void findings_free(struct findings *findings) {
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].text);
        free(findings->items[i].fix);
    }
    ARRAY_FREE(*findings);
}

struct short_name short_name(const char *name) {
    enum { CELLS = 64 };
    struct buffer fitted = {0};
    struct short_name result;
    text_add_fitted(&fitted, name, CELLS);
    snprintf(result.text, sizeof result.text, "%s", buffer_text(&fitted));
    free(fitted.text);
    return result;
}

static struct link frame_link(size_t frame) {
    return (struct link){.kind = LINK_FRAME, .index = frame};
}

static void add_function(struct buffer *text, const struct profile *profile, uint32_t function) {
    const struct stacks *stacks = &profile->trace->stacks;
    buffer_printf(text, ", in %s (", short_name(stacks_function_name(stacks, function)).text);
    profile_add_place(text, stacks_function_file(stacks, function), profile_hottest_line(profile, function));
    buffer_add(text, ")");
}

static void python_profile(struct profile *profile, const struct run *run, const struct scope *scope) {
    const bool sampled = run->trace->tracks.items[run->frames.track].samples[STACKS_PYTHON].count > 0;
    profile_build(profile, run,
                  &(struct profile_filter){STACKS_PYTHON, scope, NO_ID, sampled ? run->frames.track : NO_ID});
}

/* The function that accounts for the slow frames' extra samples and is rarest in ordinary frames: the user's
 * own if possible, and the outermost among equals, which is the one that was called for the occasion. */
static uint32_t unusual_function(const struct profile *slow, const struct profile *ordinary,
                                 double slow_per_ordinary) {
    enum { FEWEST_SAMPLES = 3 };
    const struct profile_view view = {.focus = NO_ID};
    const struct stacks *stacks = &slow->trace->stacks;
    struct profile_rows seen = profile_rows_make(slow, &view, false),
                        usual = profile_rows_make(ordinary, &view, false);
    double *expected = memory_zeroed(stacks->functions.count + 1, sizeof *expected),
           most_extra = FEWEST_SAMPLES, best_score = -1;
    for (size_t i = 0; i < usual.count; i++)
        expected[usual.items[i].key] = (double)usual.items[i].total * slow_per_ordinary;
    for (size_t i = 0; i < seen.count; i++)
        most_extra = MAX(most_extra, (double)seen.items[i].total - expected[seen.items[i].key]);
    uint32_t best = NO_ID;
    for (size_t i = 0; i < seen.count; i++) {
        const struct profile_row *row = &seen.items[i];
        const double extra = (double)row->total - expected[row->key];
        if (row->key == stacks->functions.count || extra < MAX(0.6 * most_extra, FEWEST_SAMPLES)) continue;
        /* A function that fills every frame, such as the main loop, only grew along with these. */
        if (expected[row->key] > 0.8 * (double)ordinary->samples.count * slow_per_ordinary) continue;
        const double score = !profile_is_library(stacks_function_file(stacks, row->key)) * 100 +
                             (int)(20 * extra / (double)row->total + 0.5);
        if (score > best_score) best = row->key;
        best_score = MAX(best_score, score);
    }
    free(expected);
    free(seen.items);
    free(usual.items);
    return best;
}

static void add_unusual_function(struct buffer *text, const struct run *run, struct keyed *frames,
                                 size_t count) {
    if (!run->trace->stacks.sample_counts[STACKS_PYTHON]) return;
    struct scope slow_scope = {0}, ordinary_scope = {0};
    size_t ordinary_count = 0;
    sort_keyed(frames, count);
    for (size_t i = 0; i < count; i++) scope_add(&slow_scope, frames_span(&run->frames, frames[i].key));
    for (size_t i = 0; i < run->frames.count; i++) {
        if (frames_length_ns(&run->frames, i) > 2 * run->frames.median_ns) continue;
        scope_add(&ordinary_scope, frames_span(&run->frames, i));
        ordinary_count++;
    }
    struct profile slow, ordinary;
    python_profile(&slow, run, &slow_scope);
    python_profile(&ordinary, run, &ordinary_scope);
    const uint32_t function =
        unusual_function(&slow, &ordinary, ratio((int64_t)count, (int64_t)ordinary_count));
    if (function != NO_ID) add_function(text, &slow, function);
    profile_free(&slow);
    profile_free(&ordinary);
    scope_free(&slow_scope);
    scope_free(&ordinary_scope);
}

/* NO_ID if no zone that is shown explains a fifth of the frame's extra time. */
static struct cause chief_cause(const struct run *run, size_t frame) {
    struct causes causes;
    causes_of_frame(run, frame, &causes);
    const struct cause *chief = causes_chief(run, &causes);
    return chief && chief->extra_ns >= (frames_length_ns(&run->frames, frame) - run->frames.median_ns) / 5
               ? *chief
               : (struct cause){.zone = NO_ID};
}

static void add_cause(struct buffer *text, const struct run *run, const struct cause *cause) {
    if (cause->zone == NO_ID)
        buffer_add(text, run->hidden_in_scope ? ": spread over many zones, or in hidden ones"
                                              : ": spread over many zones");
    else
        buffer_printf(text, ": %s %s%s", short_name(run_zone_name(run, cause->zone)).text,
                      units_time_change(cause->extra_ns).text,
                      run_is_marker(run, cause->zone) ? " of its own" : "");
}

/* One finding for each chief cause among the worst hitches. */
static void find_hitches(struct findings *findings, const struct run *run) {
    const struct frame_stats *stats = &run->frame_stats;
    size_t count = 0, *hitches = frames_hitches(&run->frames, stats, HITCHES_EXAMINED, &count);
    struct cause chiefs[HITCHES_EXAMINED];
    bool told[HITCHES_EXAMINED] = {0};
    for (size_t i = 0; i < count; i++) chiefs[i] = chief_cause(run, hitches[i]);
    const bool uneven = frame_stats_is_uneven(stats);
    for (size_t i = 0, named = 0; i < count && named < (uneven ? 1 : HITCH_KINDS_NAMED); i++) {
        if (told[i]) continue;
        struct keyed alike[HITCHES_EXAMINED];
        size_t alike_count = 0;
        for (size_t j = i; j < count; j++) {
            if (chiefs[j].zone != chiefs[i].zone) continue;
            alike[alike_count++] = (struct keyed){hitches[j], 0};
            told[j] = true;
        }
        struct buffer text = {0};
        if (uneven)
            buffer_printf(&text, "Frame times are uneven: %s take over twice the median, worst",
                          units_share(ratio((int64_t)stats->hitch_count, (int64_t)stats->runtime)).text);
        else if (!named)
            buffer_printf(&text, "%s,%s", units_counted(stats->hitch_count, "hitch").text,
                          stats->hitch_count > 1 ? " worst" : "");
        else
            buffer_printf(&text, "%zu of the %s %s another cause,%s", alike_count,
                          count < stats->hitch_count ? "worst" : "hitches", alike_count > 1 ? "have" : "has",
                          alike_count > 1 ? " worst" : "");
        buffer_printf(&text, " %s at frame %zu", units_time(frames_length_ns(&run->frames, hitches[i])).text,
                      hitches[i] + 1);
        add_cause(&text, run, &chiefs[i]);
        add_unusual_function(&text, run, alike, alike_count);
        findings_add(findings, uneven ? "uneven-frames" : "hitches", uneven ? TONE_WARNING : TONE_BAD,
                     frame_link(hitches[i]), text.text);
        named++;
    }
    free(hitches);
}

static void find_loading(struct findings *findings, const struct run *run) {
    const struct frame_stats *stats = &run->frame_stats;
    size_t worst = SIZE_MAX, seen = 0;
    for (size_t i = stats->first; i < stats->end; i++) {
        if (!frames_is_loading(&run->frames, i)) continue;
        /* One that interrupts the run matters more than those at its start. */
        const bool eligible = ++seen > stats->loading - stats->mid_run_loading || !stats->mid_run_loading;
        if (eligible &&
            (worst == SIZE_MAX || frames_length_ns(&run->frames, i) > frames_length_ns(&run->frames, worst)))
            worst = i;
    }
    if (worst == SIZE_MAX) return;
    struct buffer text = {0};
    buffer_printf(&text, "%s took %s, ", units_counted(stats->loading, "loading frame").text,
                  units_time(stats->loading_ns).text);
    if (stats->mid_run_loading && stats->loading > 1)
        buffer_printf(&text, "%zu of them ", stats->mid_run_loading);
    const size_t rivals = stats->mid_run_loading ? stats->mid_run_loading : stats->loading;
    buffer_printf(&text, "%s%s at frame %zu", stats->mid_run_loading ? "mid-run" : "at the start",
                  rivals > 1               ? ", worst"
                  : stats->mid_run_loading ? ""
                                           : ",",
                  worst + 1);
    const struct cause cause = chief_cause(run, worst);
    add_cause(&text, run, &cause);
    add_unusual_function(&text, run, &(struct keyed){worst, 0}, 1);
    findings_add(findings, "loading-frames", stats->mid_run_loading ? TONE_WARNING : TONE_PLAIN,
                 frame_link(worst), text.text);
}

static void add_gap_function(struct buffer *text, const struct run *run, const struct scope *gaps) {
    struct profile profile;
    python_profile(&profile, run, gaps);
    struct profile_rows table =
        profile_rows_make(&profile, &(struct profile_view){.fold_library = true, .focus = NO_ID}, true);
    const struct profile_row *top = table.items;
    if (top && top->key < run->trace->stacks.functions.count && top->self >= 3 &&
        3 * top->self >= profile.totals[WEIGHT_COUNT])
        add_function(text, &profile, top->key);
    free(table.items);
    profile_free(&profile);
}

static void find_gaps(struct findings *findings, const struct run *run) {
    enum { ZONES_NAMED = 3 };
    const struct frame_stats *stats = &run->frame_stats;
    if (!frame_stats_has_gaps(stats)) return;
    struct scope gaps = {0};
    frames_gap_scope(&run->frames, stats, &gaps);
    const int64_t gap_ns = stats->period_ns - stats->mean_ns;
    struct buffer text = {0};
    buffer_printf(&text, "%s goes between frames, so the true rate is %s a second, not %s",
                  units_time(gap_ns).text, units_rate(ratio(NS_PER_S, stats->period_ns)).text,
                  units_rate(frame_stats_fps(stats)).text);
    /* The frames' own thread if anything runs there; else what it may be waiting for. */
    ARRAY(struct keyed) order = {0};
    for (int pass = 0; pass < 2 && !order.count; pass++) {
        for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
            const int64_t each_ns =
                mean_of(pass ? run->gap_zones[zone].self_ns : run->gap_zones[zone].lead_self_ns,
                        (int64_t)stats->periods);
            if (!run->hidden[zone] && each_ns > gap_ns / 20)
                ARRAY_PUSH(order, (struct keyed){~(uint64_t)each_ns, zone});
        }
    }
    sort_keyed(order.items, order.count);
    for (size_t i = 0; i < MIN(order.count, (size_t)ZONES_NAMED); i++)
        buffer_printf(&text, "%s %s %s", i ? "," : ":",
                      short_name(run_zone_name(run, (uint32_t)order.items[i].value)).text,
                      units_time((int64_t)~order.items[i].key).text);
    if (!order.count) buffer_add(&text, ": no zone starts there");
    add_gap_function(&text, run, &gaps);
    const size_t frame = MIN(frames_typical(&run->frames, stats), run->frames.count - 2);
    findings_add(findings, "frame-gaps", TONE_WARNING,
                 (struct link){.kind = LINK_TIME,
                               .id = run->frames.track,
                               .span = {run->frames.start_ns[frame], run->frames.end_ns[frame + 1]}},
                 text.text);
    free(order.items);
    scope_free(&gaps);
}

static void find_lagging_process(struct findings *findings, const struct run *run) {
    const struct process_frames *slowest = run->frames.processes.items, *fastest = slowest;
    for (size_t i = 0; i < run->frames.processes.count; i++) {
        const struct process_frames *process = &run->frames.processes.items[i];
        if (process->stats.mean_ns > slowest->stats.mean_ns) slowest = process;
        if (process->stats.mean_ns < fastest->stats.mean_ns) fastest = process;
    }
    if (slowest == fastest || slowest->stats.mean_ns - fastest->stats.mean_ns <= fastest->stats.mean_ns / 10)
        return;
    findings_add(findings, "process-lags", TONE_WARNING,
                 (struct link){.kind = LINK_PROCESS, .id = slowest->pid},
                 string_printf("Process %u lags: its frames take %s, against %s in process %u", slowest->pid,
                               units_time(slowest->stats.mean_ns).text,
                               units_time(fastest->stats.mean_ns).text, fastest->pid));
}

static void find_gil_wait(struct findings *findings, const struct run *run) {
    const uint32_t lead = run_lead_track(run);
    const double share = lead == NO_ID ? 0 : ratio(gil_use_of(run, lead).waiting_ns, run->scope_ns);
    if (share >= 0.05)
        findings_add(findings, "gil-wait", TONE_WARNING, (struct link){.kind = LINK_CAPTURE},
                     string_printf("%s waits for the GIL %s of the time",
                                   short_name(run->trace->tracks.items[lead].name).text,
                                   units_share(share).text));
}

/* So that a run in which nothing is wrong still leads somewhere. */
static void find_heaviest(struct findings *findings, const struct run *run) {
    const size_t frames = run_frames_to_average(run);
    const bool has_self = zone_column_exists(run, ZONE_SELF);
    uint32_t best = NO_ID;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (!run_shows_zone(run, zone) || (!has_self && run_is_marker(run, zone))) continue;
        if (best == NO_ID || (has_self ? run->zones[zone].self_ns > run->zones[best].self_ns
                                       : run->zones[zone].total_ns > run->zones[best].total_ns))
            best = zone;
    }
    if (best != NO_ID) {
        const int64_t time_ns = has_self ? run->zones[best].self_ns : run->zones[best].total_ns;
        char *text = string_printf(
            "%s has the most %s time: %s %s%s", short_name(run_zone_name(run, best)).text,
            has_self ? "self" : "total", units_time(mean_of(time_ns, (int64_t)MAX(frames, 1))).text,
            frames ? "a frame" : "in ",
            frames ? "" : units_counted((uint64_t)run->zones[best].count, "call").text);
        findings_add(findings, "heaviest-zone", TONE_PLAIN, (struct link){.kind = LINK_ZONE, .id = best},
                     text);
        return;
    }
    const struct profile_view view = {.weight = profile_natural_weight(&run->profile), .focus = NO_ID};
    struct profile_rows table = profile_rows_make(&run->profile, &view, true);
    if (table.count) {
        const struct profile_label label = profile_label_of(&run->profile, &view, table.items[0].key);
        findings_add(
            findings, "heaviest-function", TONE_PLAIN,
            (struct link){.kind = LINK_STACKS, .id = NO_ID, .span = ALL_TIME},
            string_printf("%s is running in %s of the %ss", short_name(label.name).text,
                          units_share(ratio(table.items[0].self, run->profile.totals[view.weight])).text,
                          profile_noun(run->source)));
    }
    free(table.items);
}

void findings_build(struct findings *findings, const struct run *run) {
    const struct frame_stats *stats = &run->frame_stats;
    const bool of_runtime = run->frames.count && (run->phase == PHASE_ALL || run->phase == PHASE_RUNTIME);
    if (of_runtime) {
        find_hitches(findings, run);
        find_gaps(findings, run);
    }
    if (of_runtime || run->phase == PHASE_LOADING) find_loading(findings, run);
    find_lagging_process(findings, run);
    findings_add_gpu(findings, run);
    find_gil_wait(findings, run);
    if (of_runtime && stats->runtime > 1 && !stats->hitch_count)
        findings_add(findings, "steady-frames", TONE_GOOD, frame_link(frames_typical(&run->frames, stats)),
                     string_printf("No hitches: runtime frames take from %s to %s",
                                   units_time(stats->min_ns).text, units_time(stats->max_ns).text));
    if (!of_runtime || !stats->hitch_count) find_heaviest(findings, run);
}
