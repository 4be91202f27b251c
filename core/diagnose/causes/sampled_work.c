#include "core/diagnose/causes/sampled_work.h"

#include "core/analysis/run.h"
#include "core/model/python_code.h"

/* Other threads with fewer samples than the first may be a timer's. Of their stretches, the second are
 * enough. */
enum { FEWEST_SAMPLES = 30, MOST_PIECES = 4096 };

/* The stretches in scope in which a thread's samples show one activity. Each begins with the sample before
 * it, since a call that holds the GIL delays the next one. */
static struct scope stretches_of(const struct run *run, uint32_t track, const uint8_t *activities,
                                 enum activity activity) {
    const struct samples *samples = &run->trace->tracks.items[track].samples[STACKS_PYTHON];
    struct scope stretches = {0};
    struct scope_walk walk = {.scope = run_scope(run), .times_ns = samples->time_ns, .end = samples->count};
    while (scope_walk_next(&walk))
        for (size_t i = walk.from + 1; i < walk.to; i++)
            if (samples->items[i].stack != NO_ID && activities[samples->items[i].stack] == activity)
                scope_add(&stretches, (struct span){samples->time_ns[i - 1] + 1, samples->time_ns[i] + 1});
    return stretches;
}

static struct scope scope_without(const struct scope *whole, struct span bounds, const struct scope *holes) {
    struct scope rest = {0};
    for (size_t i = 0, hole = 0; i < scope_count(whole); i++) {
        struct span span = span_clip(scope_span(whole, i), bounds);
        for (; hole < scope_count(holes) && holes->start_ns.items[hole] < span.end_ns; hole++) {
            scope_add(&rest, (struct span){span.start_ns, holes->start_ns.items[hole]});
            span.start_ns = holes->end_ns.items[hole];
        }
        scope_add(&rest, span);
    }
    return rest;
}

static void thin_out(struct span_set *span_set) {
    const size_t count = span_set->pieces.count;
    const int64_t whole_ns = pieces_length_ns(&span_set->pieces);
    span_set->pieces.count = 0;
    for (size_t i = 0; i < count; i++)
        if (hash_integer(i) % count < MOST_PIECES)
            span_set->pieces.items[span_set->pieces.count++] = span_set->pieces.items[i];
    span_set->count = ratio(pieces_length_ns(&span_set->pieces), whole_ns);
}

/* Takes the other threads' stretches for the work, if they run more of the program's own code than the lead
 * does. */
static void find_serving_threads(struct sampled_work *found, const struct run *run, uint32_t lead,
                                 const uint8_t *activities) {
    struct span_set others = {.run = run};
    size_t threads = 0;
    int64_t lead_ns = 0;
    for (uint32_t track = 0; track < run->trace->tracks.count; track++) {
        if (!run_tracks(run)[track]) continue;
        struct scope own = stretches_of(run, track, activities, ACTIVITY_OWN);
        if (track == lead) lead_ns = scope_length_ns(&own, ALL_TIME);
        for (size_t i = 0; track != lead && i < scope_count(&own); i++)
            ARRAY_PUSH(others.pieces, (struct piece_of_time){scope_span(&own, i), track});
        threads += track != lead && scope_count(&own);
        scope_free(&own);
    }
    if (pieces_length_ns(&others.pieces) <=
        MAX(lead_ns, FEWEST_SAMPLES * run->trace->stacks.python_interval_ns)) {
        span_set_free(&others);
        return;
    }
    thin_out(&others);
    sort_by_leading_time(others.pieces.items, others.pieces.count, sizeof *others.pieces.items);
    found->work = others;
    found->serving_threads = threads;
}

struct sampled_work sampled_work_find(const struct run *run) {
    const uint32_t lead = run_lead_track(run);
    const struct samples *samples =
        lead == NO_ID ? NULL : &run->trace->tracks.items[lead].samples[STACKS_PYTHON];
    if (!samples || !samples->count || run_frames(run)->count)
        return (struct sampled_work){.work = span_set_of_scope(run, run_scope(run))};
    uint8_t *activities = python_activities(&run->trace->stacks);
    /* Samples say nothing of the time in which the interpreter starts and exits. */
    const struct span sampled = {samples->time_ns[0], samples->time_ns[samples->count - 1] + 1};
    struct scope imports = stretches_of(run, lead, activities, ACTIVITY_IMPORT),
                 rest = scope_without(run_scope(run), sampled, &imports);
    struct sampled_work found = {0};
    if (scope_count(&imports)) found.imports = span_set_of_scope(run, &imports);
    if (python_mostly_waits(&run->trace->stacks, samples))
        find_serving_threads(&found, run, lead, activities);
    if (!found.serving_threads) found.work = span_set_of_scope(run, &rest);
    scope_free(&imports);
    scope_free(&rest);
    free(activities);
    return found;
}
