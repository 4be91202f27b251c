/* Rules about where the time goes, whatever the frames are like. */
#include "core/analysis/stacks/profile.h"
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"

#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"

static int64_t own_time_ns(const struct run *run, uint32_t zone) {
    /* What other threads do may hold nothing up, and a wait is no work. */
    if (run_frames(run)->count)
        return run_zones(run)[zone].lead_self_ns - run_zone_waiting(run)[zone].lead_ns;
    return trace_has(run->trace, HAS_EVENTS) ? run_zones(run)[zone].self_ns - run_zone_waiting(run)[zone].ns
                                             : run_zones(run)[zone].total_ns;
}

/* Without OS calls a wait passes for running, though its ending gives it away. */
static bool only_waits(const struct run *run, uint32_t zone) {
    for (size_t i = 0; trace_has(run->trace, HAS_EVENTS) && i < run_steady_waits(run)->waits.count; i++) {
        const struct place *place = &run_steady_waits(run)->waits.items[i].cause.place;
        if (place->zone == zone && place->state == STATE_RUNNING) return true;
    }
    return false;
}

static uint32_t heaviest_zone(const struct run *run) {
    uint32_t best = NO_ID;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (!run_shows_zone(run, zone) || known_name_find(WRAPPER_ZONES, run_zone_name(run, zone)) ||
            (!run_frames(run)->count && trace_inferred(run->trace, zone)) ||
            (!trace_has(run->trace, HAS_EVENTS) && run_is_marker(run, zone)))
            continue;
        if ((best == NO_ID || own_time_ns(run, zone) > own_time_ns(run, best)) && !only_waits(run, zone))
            best = zone;
    }
    return best;
}

/* The heaviest zone is given as the bound, unless another finding names one. */
void find_heaviest_zone(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const uint32_t zone = heaviest_zone(run);
    bool has_bound = false;
    for (size_t i = 0; i < inquiry->findings->count; i++)
        has_bound |= inquiry->findings->items[i].precedence <= STANDS_AS_BOUND;
    if (zone == NO_ID) return;
    inquiry_find(inquiry,
                 (struct finding){
                     .zone = run_zone_name(run, zone),
                     .weighing = has_bound && (run_covers_runtime(run) || !trace_has(run->trace, HAS_EVENTS))
                                     ? AS_ASIDE
                                     : AS_NOTE},
                 (struct grounds){.zone = zone, .ns = own_time_ns(run, zone)})
        ->precedence = STANDS_AS_BOUND;
}

void find_heaviest_function(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (heaviest_zone(run) != NO_ID) return;
    const struct cause *chief = &run_steady_waits(run)->chief;
    if (chief->is_found && chief->place.state == STATE_RUNNING &&
        (chief->hot_function.count || chief->hot_function.library) && run->source != STACKS_CUDA) {
        const double share = ratio(chief->place.ns, run_steady_waits(run)->whole_ns) *
                             (chief->hot_function.count ? chief->hot_function.share : 1);
        inquiry_find(
            inquiry, (struct finding){0},
            (struct grounds){.cause = chief, .share = share, .count = run_steady_waits(run)->serving_threads})
            ->precedence = STANDS_AS_BOUND;
        return;
    }
    /* The finding on that wait names the work behind it. */
    if (chief->is_found && chief->far_hot_function.count) return;
    const struct profile *profile = run_profile(run);
    const struct profile_view view = {.weight = profile_natural_weight(profile), .focus = NO_ID};
    struct profile running;
    profile_build_running(&running, run);
    struct profile_rows table = profile_rows_make(&running, &view, true);
    profile_free(&running);
    if (table.count) {
        const struct profile_label label = profile_label_of(profile, &view, table.items[0].key);
        const bool is_unnamed = !strcmp(label.name, NO_SYMBOL);
        inquiry_find(inquiry, (struct finding){.function = is_unnamed ? NULL : label.name},
                     (struct grounds){.library = is_unnamed ? label.file : NULL,
                                      .share = ratio(table.items[0].self, profile->totals[view.weight])})
            ->precedence = STANDS_AS_BOUND;
    }
    free(table.items);
}

/* Where there are ranges and nothing is found, it is the scope or a filter that leaves them out. */
void find_nothing_else(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (inquiry->findings->count || trace_has_events_like(run->trace, KIND_ANNOTATION) ||
        !trace_has(run->trace, HAS_EVENTS))
        return;
    size_t threads = 0;
    for (size_t i = 0; i < run->trace->tracks.count; i++) threads += !run->trace->tracks.items[i].is_stream;
    inquiry_find(inquiry, (struct finding){0}, (struct grounds){.count = threads});
}
