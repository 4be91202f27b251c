/* Rules about where the time goes, whatever the frames are like. */

#include "core/analysis/stacks/profile.h"
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/diagnose/blame.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"

/* The heaviest zone or function is named so that a run without hitches still leads somewhere. */
static bool wants_heaviest(const struct run *run) {
    return !run_covers_runtime(run) || !run_frame_stats(run)->hitch_count;
}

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
        const struct place *place = &run_steady_waits(run)->waits.items[i].place;
        if (place->zone == zone && place->part == STATE_RUNNING) return true;
    }
    return false;
}

static uint32_t heaviest_zone(const struct run *run) {
    uint32_t best = NO_ID;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (!run_shows_zone(run, zone) || (!trace_has(run->trace, HAS_EVENTS) && run_is_marker(run, zone)))
            continue;
        if ((best == NO_ID || own_time_ns(run, zone) > own_time_ns(run, best)) && !only_waits(run, zone))
            best = zone;
    }
    return best;
}

void find_heaviest_zone(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const uint32_t zone = wants_heaviest(run) ? heaviest_zone(run) : NO_ID;
    if (zone == NO_ID) return;
    const size_t frames = run_frames_to_average(run);
    char *text =
        string_printf("%s has the most %s time: %s %s%s", short_name(run_zone_name(run, zone)).text,
                      !trace_has(run->trace, HAS_EVENTS) ? "total"
                      : run_states(run)->shows_any_wait  ? "running"
                                                         : "self",
                      units_time(mean_of(own_time_ns(run, zone), (int64_t)MAX(frames, 1))).text,
                      frames ? in_words(run, "a frame") : "in ",
                      frames ? "" : units_counted((uint64_t)run_zones(run)[zone].count, "call").text);
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_ZONE, .id = zone},
                                             .text = text,
                                             .zone = run_zone_name(run, zone),
                                             .weighing = run_covers_runtime(run) ? AS_ASIDE : BY_RULE});
}

void find_heaviest_function(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!wants_heaviest(run) || heaviest_zone(run) != NO_ID) return;
    const struct cause *chief = &run_steady_waits(run)->chief;
    if (chief->is_found && chief->place.part == STATE_RUNNING &&
        (chief->hot_function.count || chief->hot_function.library) && run->source != STACKS_CUDA) {
        struct buffer text = {0};
        const double share = ratio(chief->place.ns, run_steady_waits(run)->whole_ns);
        buffer_printf(
            &text, "%s spends %s of its time running",
            short_name(run->trace->tracks.items[chief->place.example.track].name).text,
            units_share(chief->hot_function.count ? share * chief->hot_function.share : share).text);
        blame_add_hot_function(&text, &chief->hot_function, " in ");
        struct finding finding = blame_finding(run, chief, text);
        finding.link = (struct link){.kind = LINK_STACKS, .id = NO_ID, .span = ALL_TIME};
        inquiry_report(inquiry, finding);
        return;
    }
    const struct profile *profile = run_profile(run);
    const struct profile_view view = {.weight = profile_natural_weight(profile), .focus = NO_ID};
    struct profile running;
    profile_build_running(&running, run);
    struct profile_rows table = profile_rows_make(&running, &view, true);
    profile_free(&running);
    if (table.count) {
        const struct profile_label label = profile_label_of(profile, &view, table.items[0].key);
        const bool is_unnamed = !strcmp(label.name, NO_SYMBOL);
        const char *name = is_unnamed ? text_base_name(label.file) : label.name;
        char *text = string_printf("%s%s is running in %s of the %ss", short_name(name).text,
                                   is_unnamed ? ", which has no symbols," : "",
                                   units_share(ratio(table.items[0].self, profile->totals[view.weight])).text,
                                   profile_noun(run->source));
        inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_STACKS, .id = NO_ID, .span = ALL_TIME},
                                                 .text = text,
                                                 .function = is_unnamed ? NULL : name});
    }
    free(table.items);
}
