#include "core/diagnose/suspects.h"

#include "core/diagnose/findings.h"

/* Fewer samples than this may be chance. A suspect of stretches has one in SUSPECT_ONE_IN of theirs. */
enum { FEWEST_SAMPLES = 3, SUSPECT_ONE_IN = 3 };
/* Scores: the user's own code beats any library's; among equals, being rare elsewhere counts, in this many
 * grades. */
enum { OWN_CODE_SCORE = 100, RARITY_GRADES = 20 };
/* A suspect has this part of the extra samples that the function with the most has. */
static const double TELLING_PART = 0.6;
/* A function in this share of the ordinary samples is always there. */
static const double EVERYWHERE_SHARE = 0.8;

static const char *add_function(struct buffer *text, const struct profile *profile, uint32_t function) {
    const struct stacks *stacks = &profile->trace->stacks;
    buffer_printf(text, ", in %s (", short_name(stacks_function_name(stacks, function)).text);
    profile_add_place(text, stacks_function_file(stacks, function), profile_hottest_line(profile, function));
    buffer_add(text, ")");
    return stacks_function_name(stacks, function);
}

static void python_profile(struct profile *profile, const struct run *run, const struct scope *scope) {
    const bool sampled = run->trace->tracks.items[run_frames(run)->track].samples[STACKS_PYTHON].count > 0;
    profile_build(
        profile, run,
        &(struct profile_filter){STACKS_PYTHON, scope, NO_ID, sampled ? run_frames(run)->track : NO_ID});
}

/* The function that accounts for the slow frames' extra samples and is rarest in ordinary frames: the user's
 * own if possible, and the outermost among equals, which is the one that was called for the occasion. */
static uint32_t unusual_function(const struct profile *slow, const struct profile *ordinary,
                                 double slow_per_ordinary) {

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
        if (row->key == stacks->functions.count || extra < MAX(TELLING_PART * most_extra, FEWEST_SAMPLES))
            continue;
        /* A function that fills every frame, such as the main loop, only grew along with these. */
        if (expected[row->key] > EVERYWHERE_SHARE * (double)ordinary->samples.count * slow_per_ordinary)
            continue;
        const double score = !profile_is_library(stacks_function_file(stacks, row->key)) * OWN_CODE_SCORE +
                             (int)(RARITY_GRADES * extra / (double)row->total + 0.5);
        if (score > best_score) best = row->key;
        best_score = MAX(best_score, score);
    }
    free(expected);
    free(seen.items);
    free(usual.items);
    return best;
}

const char *suspect_of_frames(struct buffer *text, const struct run *run, struct keyed *frames,
                              size_t count) {
    if (!run->trace->stacks.sample_counts[STACKS_PYTHON]) return NULL;
    struct scope slow_scope = {0}, ordinary_scope = {0};
    size_t ordinary_count = 0;
    sort_keyed(frames, count);
    for (size_t i = 0; i < count; i++) scope_add(&slow_scope, frames_span(run_frames(run), frames[i].key));
    for (size_t i = 0; i < run_frames(run)->count; i++) {
        if (frames_length_ns(run_frames(run), i) > HITCH_FACTOR * run_frames(run)->median_ns) continue;
        scope_add(&ordinary_scope, frames_span(run_frames(run), i));
        ordinary_count++;
    }
    struct profile slow, ordinary;
    python_profile(&slow, run, &slow_scope);
    python_profile(&ordinary, run, &ordinary_scope);
    const uint32_t function =
        unusual_function(&slow, &ordinary, ratio((int64_t)count, (int64_t)ordinary_count));
    const char *name = function == NO_ID ? NULL : add_function(text, &slow, function);
    profile_free(&slow);
    profile_free(&ordinary);
    scope_free(&slow_scope);
    scope_free(&ordinary_scope);
    return name;
}

const char *suspect_of_stretches(struct buffer *text, const struct run *run, const struct scope *stretches) {
    struct profile profile;
    python_profile(&profile, run, stretches);
    struct profile_rows table =
        profile_rows_make(&profile, &(struct profile_view){.fold_library = true, .focus = NO_ID}, true);
    const struct profile_row *top = table.items;
    const char *name = NULL;
    if (top && top->key < run->trace->stacks.functions.count && top->self >= FEWEST_SAMPLES &&
        SUSPECT_ONE_IN * top->self >= profile.totals[WEIGHT_COUNT])
        name = add_function(text, &profile, top->key);
    free(table.items);
    profile_free(&profile);
    return name;
}
