/* Rules about where the time goes, whatever the frames are like. */
#include "core/analysis/zones/python.h"

#include "core/diagnose/rules.h"

/* Any program with a second Python thread waits a little. */
static const double TELLING_GIL_SHARE = 0.05;

void find_gil_wait(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const uint32_t lead = run_lead_track(run);
    const int64_t waiting_ns = lead == NO_ID ? 0 : gil_use_of(run, lead).waiting_ns;
    const double share = ratio(waiting_ns, run_scope_ns(run));
    if (share < TELLING_GIL_SHARE) return;
    const char *thread = run->trace->tracks.items[lead].name;
    inquiry_report(inquiry,
                   (struct finding){.link = {.kind = LINK_CAPTURE},
                                    .text = string_printf("%s waits for the GIL %s of the time",
                                                          short_name(thread).text, units_share(share).text),
                                    .saving_ns = saving_of(run, waiting_ns),
                                    .thread = thread});
}

/* The heaviest zone or function is named so that a run without hitches still leads somewhere. */
static bool wants_heaviest(const struct run *run) {
    return !run_covers_runtime(run) || !run_frame_stats(run)->hitch_count;
}

static int64_t own_time_ns(const struct run *run, uint32_t zone) {
    return trace_has(run->trace, HAS_EVENTS) ? run_zones(run)[zone].self_ns : run_zones(run)[zone].total_ns;
}

static uint32_t heaviest_zone(const struct run *run) {
    uint32_t best = NO_ID;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (!run_shows_zone(run, zone) || (!trace_has(run->trace, HAS_EVENTS) && run_is_marker(run, zone)))
            continue;
        if (best == NO_ID || own_time_ns(run, zone) > own_time_ns(run, best)) best = zone;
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
                      trace_has(run->trace, HAS_EVENTS) ? "self" : "total",
                      units_time(mean_of(own_time_ns(run, zone), (int64_t)MAX(frames, 1))).text,
                      frames ? in_words(run, "a frame") : "in ",
                      frames ? "" : units_counted((uint64_t)run_zones(run)[zone].count, "call").text);
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_ZONE, .id = zone},
                                             .text = text,
                                             .zone = run_zone_name(run, zone)});
}

void find_heaviest_function(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!wants_heaviest(run) || heaviest_zone(run) != NO_ID) return;
    const struct profile *profile = run_profile(run);
    const struct profile_view view = {.weight = profile_natural_weight(profile), .focus = NO_ID};
    struct profile_rows table = profile_rows_make(profile, &view, true);
    if (table.count) {
        const char *name = profile_label_of(profile, &view, table.items[0].key).name;
        char *text = string_printf("%s is running in %s of the %ss", short_name(name).text,
                                   units_share(ratio(table.items[0].self, profile->totals[view.weight])).text,
                                   profile_noun(run->source));
        inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_STACKS, .id = NO_ID, .span = ALL_TIME},
                                                 .text = text,
                                                 .function = name});
    }
    free(table.items);
}
