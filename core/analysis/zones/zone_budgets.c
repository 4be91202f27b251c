#include "core/analysis/zones/zone_budgets.h"

#include <string.h>

#include "core/analysis/run.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/model/names.h"

/* The figures of one process's zones. Each array goes by zone. */
struct figures {
    const struct stats *in_frames;
    size_t frames;
    const struct stats *warm;  /* of all but the loading frames */
    const struct stats *whole; /* NULL if the capture has only the others */
    uint32_t pid;
};

const char *budget_measure_name(enum budget_measure measure) {
    static const char *const names[] = {"per_frame", "total", "mean", "median", "max"};
    return names[measure];
}

/* Negative if it is not recorded. */
static int64_t figure_of(const struct run *run, const struct stats *stats, size_t frames,
                         enum budget_measure measure) {
    switch (measure) {
    case BUDGET_PER_FRAME: return frames ? mean_of(stats->total_ns, (int64_t)frames) : -1;
    case BUDGET_TOTAL: return stats->total_ns;
    case BUDGET_MEAN: return mean_of(stats->total_ns, stats->count);
    case BUDGET_MEDIAN: return trace_has(run->trace, HAS_EVENTS) ? stats->median_ns : -1;
    case BUDGET_MAX: return stats->max_ns;
    }
    return -1;
}

static bool has_own_scope(const struct run *run) {
    return run->query->phase != PHASE_DEFAULT || run->limit.kind != LIMIT_NONE;
}

static struct budget_check check_zone(const struct run *run, const struct figures *figures,
                                      const struct zone_budget *budget, uint32_t zone) {
    const struct stats *stats = budget->measure == BUDGET_PER_FRAME            ? &figures->in_frames[zone]
                                : figures->warm[zone].count || !figures->whole ? &figures->warm[zone]
                                                                               : &figures->whole[zone];
    struct budget_check check = {budget, .figure_ns = figure_of(run, stats, figures->frames, budget->measure),
                                 .pid = figures->pid, .rank = NO_ID};
    /* A zone that does not run in a scope that the user chose takes none of it. */
    const bool counts = stats->count || has_own_scope(run);
    if (check.figure_ns < 0 || (!counts && !figures->whole))
        check.status = BUDGET_NOT_MEASURED;
    else if (counts)
        check.status = check.figure_ns > budget->most_ns ? BUDGET_OVER : BUDGET_WITHIN;
    else
        check.status = figures->whole[zone].count ? BUDGET_OUTSIDE_FRAMES : BUDGET_NO_ZONE;

    return check;
}

static void keep_worse(struct budget_checks *checks, struct budget_check check, const char *zone) {
    struct budget_check *same = checks->items;
    while (same < ARRAY_END(*checks) && (same->budget != check.budget || strcmp(same->zone, zone) != 0))
        same++;
    if (same == ARRAY_END(*checks)) {
        check.zone = memory_string(zone);
        ARRAY_PUSH(*checks, check);
    } else if (check.status == same->status ? check.figure_ns > same->figure_ns
                                            : check.status > same->status) {
        check.zone = same->zone;
        *same = check;
    }
}

static void check_all(struct budget_checks *checks, const struct run *run, const struct figures *figures,
                      const struct zone_budgets *budgets) {
    for (const struct zone_budget *budget = budgets->items; budget < ARRAY_END(*budgets); budget++) {
        /* Case counts only where it tells two zones apart. */
        const uint32_t exact = pool_find_text(&run->trace->zones, budget->zone);
        char *glob = name_glob_for(&run->trace->zones, budget->zone);
        for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
            if (exact != NO_ID ? zone != exact : !text_matches_any_case(run_zone_name(run, zone), glob))
                continue;
            const struct budget_check check = check_zone(run, figures, budget, zone);
            if (check.status != BUDGET_NO_ZONE) keep_worse(checks, check, run_zone_name(run, zone));
        }
        free(glob);
    }
}

static struct stats *collect(const struct run *run, struct scope *scope) {
    struct stats *stats = stats_collect(
        &(struct stats_request){
            .trace = run->trace, .scope = scope, .row_count = run_zone_count(run), .lead_track = NO_ID},
        run->analyses->task);
    scope_free(scope);
    return stats ? stats : memory_zeroed(run_zone_count(run), sizeof *stats);
}

/* The time around the loading frames, within these bounds. */
static struct scope scope_without_loading(const struct frames *frames, struct span bounds,
                                          const bool *tracks) {
    struct scope scope = {.tracks = tracks};
    for (size_t i = 0; i < frames->count; i++) {
        if (!frames_is_loading(frames, i)) continue;
        scope_add(&scope, span_clip(bounds, (struct span){ALL_TIME.start_ns, frames->start_ns[i]}));
        bounds.start_ns = MAX(bounds.start_ns, frames->end_ns[i]);
    }
    scope_add(&scope, span_clip(bounds, ALL_TIME));
    return scope;
}

static void check_process(struct budget_checks *checks, const struct run *run, const struct frames *frames,
                          uint32_t pid, const struct zone_budgets *budgets) {
    const struct trace *trace = run->trace;
    bool *tracks = memory_alloc(trace->tracks.count, sizeof *tracks);
    for (size_t id = 0; id < trace->tracks.count; id++)
        tracks[id] = (pid == NO_ID || trace->tracks.items[id].process->pid == pid) &&
                     track_is_named(&trace->tracks.items[id], &run->query->threads);
    const struct span loop =
        frames->count ? (struct span){frames->start_ns[0], frames->end_ns[frames->count - 1]} : ALL_TIME;
    struct scope scopes[] = {{.tracks = tracks}, {.tracks = tracks}, {.tracks = tracks}};
    for (size_t i = 0; has_own_scope(run) && i < COUNT_OF(scopes); i++)
        frames_phase_scope(frames, run->phase, &run->limit, &scopes[i]);
    if (!has_own_scope(run)) {
        scopes[0] = scope_without_loading(frames, loop, tracks);
        scopes[1] = scope_without_loading(frames, ALL_TIME, tracks);
        scope_add(&scopes[2], ALL_TIME);
    }
    const size_t count = scope_count_times(&scopes[0], frames->start_ns, frames->count);
    struct stats *stats[] = {collect(run, &scopes[0]), collect(run, &scopes[1]), collect(run, &scopes[2])};
    check_all(checks, run, &(struct figures){stats[0], count, stats[1], stats[2], pid}, budgets);
    for (size_t i = 0; i < COUNT_OF(stats); i++) free(stats[i]);
    free(tracks);
}

/* A process without the marker goes by the frames of the one in view. */
static const struct frames *frames_of_process(const struct frames *frames, uint32_t pid) {
    for (size_t i = 0; i < frames->processes.count; i++)
        if (frames->processes.items[i].pid == pid && frames->processes.items[i].own)
            return frames->processes.items[i].own;
    return frames;
}

/* A trace without lanes has the zones of one scope and one process, and no others. */
static void check_stored(struct budget_checks *checks, const struct run *run,
                         const struct zone_budgets *budgets) {
    struct stats *in_frames = memory_copy(run_zones(run), run_zone_count(run), sizeof *in_frames);
    for (uint32_t zone = 0;
         run->frame_model == FRAME_MODEL_KIT && !has_own_scope(run) && zone < run_zone_count(run); zone++) {
        in_frames[zone].count += run_gap_zones(run)[zone].count;
        in_frames[zone].total_ns += run_gap_zones(run)[zone].total_ns;
    }
    check_all(checks, run,
              &(struct figures){in_frames, run_frames_in_scope(run), run_zones(run), NULL, NO_ID}, budgets);
    for (size_t i = 0; run_frames(run)->processes.count && run->chosen_pid == NO_ID && i < checks->count; i++)
        checks->items[i].status = MAX(checks->items[i].status, BUDGET_NOT_MEASURED);
    free(in_frames);
}

struct budget_checks budget_checks_of_run(const struct run *run, const struct zone_budgets *budgets) {
    const struct frames *frames = run_frames(run);
    struct budget_checks checks = {0};
    if (!budgets->count) return checks;
    if (!run->trace->lanes.count)
        check_stored(&checks, run, budgets);
    else if (!frames->processes.count || run->chosen_pid != NO_ID)
        check_process(&checks, run, frames, run->chosen_pid, budgets);
    else
        for (const struct process *process = run->trace->processes.items;
             process < ARRAY_END(run->trace->processes); process++)
            check_process(&checks, run, frames_of_process(frames, process->pid), process->pid, budgets);
    return checks;
}

void budget_checks_merge(struct budget_checks *checks, const struct budget_checks *more, uint32_t rank) {
    for (size_t i = 0; i < more->count; i++) {
        struct budget_check check = more->items[i];
        check.rank = rank;
        keep_worse(checks, check, check.zone);
    }
}

void budget_checks_finish(struct budget_checks *checks, const struct zone_budgets *budgets) {
    struct budget_checks all = {0};
    for (const struct zone_budget *budget = budgets->items; budget < ARRAY_END(*budgets); budget++) {
        const size_t before = all.count;
        bool runs_in_frames = false;
        for (size_t i = 0; i < checks->count; i++)
            runs_in_frames |=
                checks->items[i].budget == budget && checks->items[i].status > BUDGET_OUTSIDE_FRAMES;
        /* A glob that is per frame means the zones of the frames. */
        for (size_t i = 0; i < checks->count; i++) {
            if (checks->items[i].budget != budget) continue;
            if (runs_in_frames && checks->items[i].status == BUDGET_OUTSIDE_FRAMES)
                free(checks->items[i].zone);
            else
                ARRAY_PUSH(all, checks->items[i]);
        }
        if (all.count == before) ARRAY_PUSH(all, (struct budget_check){budget, .pid = NO_ID, .rank = NO_ID});
    }
    ARRAY_SORT(all, item, key_falling(item->status == BUDGET_WITHIN ? -1 : (int64_t)item->status));
    free(checks->items);
    *checks = all;
}

void budget_checks_free(struct budget_checks *checks) {
    for (size_t i = 0; i < checks->count; i++) free(checks->items[i].zone);
    ARRAY_FREE(*checks);
}
