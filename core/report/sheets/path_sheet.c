/* Where the time goes: along a frame's critical path, or in one thread's functions. */
#include <string.h>

#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/words/words.h"
#include "core/report/sheets/sheets.h"
#include <math.h>

/* A row of less than this is not where the time goes. */
enum { LISTED_ONE_IN = 200, PLACES_UNDER_ZONE = 3, UNDER_ZONE_ONE_IN = 100 };

/* A zone, with the places of the path that it waits for or launched; or one place that is in no zone. */
struct group_of_places {
    int64_t ns;
    uint32_t zone; /* NO_ID: outside those that are shown */
    const struct path_place *alone;
};

NAMED_ARRAY(groups_of_places, struct group_of_places);

/* A row's share is of the whole, and its bar of the longest. */
struct scale {
    int64_t whole_ns, longest_ns;
    int64_t frames; /* that the totals of zones are shared out over */
};

bool sheet_shows_path(const struct run *run) {
    /* The path is one thread's, and not that of a request. */
    return !run->has_requests && run_path(run)->places.count &&
           (run_path(run)->is_by_step || run_has_gpu_work(run));
}

struct link link_to_path_place(const struct run *run, const struct path_place *place) {
    if (place->example.track == NO_ID) return NO_LINK;
    const struct range_ref range = place->event != NO_ID ? trace_range_of(run->trace, place->event)
                                   : place->kind == PLACE_ZONE
                                       ? trace_innermost_at(run->trace, place->example.track,
                                                            place->example.span.start_ns, run_hidden(run))
                                       : NO_RANGE;
    if (range.lane != NO_ID && !kind_is(trace_lane(run->trace, range.lane)->kind, KIND_UNDRAWN))
        return link_to_range(range.lane, range.index);
    return (struct link){.kind = place->kind == PLACE_FUNCTION ? LINK_STACKS : LINK_TIME,
                         .id = place->example.track,
                         .span = place->example.span};
}

static uint32_t shown_zone(const struct run *run, const struct path_place *place) {
    return place->loop_zone != NO_ID && run_shows_zone(run, place->loop_zone) ? place->loop_zone : NO_ID;
}

static bool is_own_work(const struct path_place *place) {
    return place->kind == PLACE_ZONE && place->tie == TIE_OWN && !place->name;
}

static void add_to_group(struct groups_of_places *groups, struct group_of_places more) {
    struct group_of_places *group = groups->items;
    while (group < ARRAY_END(*groups) &&
           (group->zone != more.zone ||
            (group->alone && more.alone
                 ? group->alone->name != more.alone->name || group->alone->tie != more.alone->tie
                 : group->alone != more.alone)))
        group++;
    if (group < ARRAY_END(*groups))
        group->ns += more.ns;
    else
        ARRAY_PUSH(*groups, more);
}

static struct groups_of_places groups_on_path(const struct run *run) {
    struct groups_of_places groups = {0};
    for (const struct path_place *place = run_path(run)->places.items;
         place < ARRAY_END(run_path(run)->places); place++) {
        const uint32_t zone = shown_zone(run, place);
        add_to_group(&groups, (struct group_of_places){place->ns, zone,
                                                       zone == NO_ID && !is_own_work(place) ? place : NULL});
    }
    return groups;
}

static struct groups_of_places zones_everywhere(const struct run *run, bool by_self, int64_t frames) {
    struct groups_of_places groups = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (run_shows_zone(run, zone))
            ARRAY_PUSH(groups, (struct group_of_places){mean_of(by_self ? run_zones(run)[zone].self_ns
                                                                        : run_zones(run)[zone].total_ns,
                                                                frames),
                                                        zone, NULL});
    return groups;
}

/* It takes the name. */
static void add_row(struct sheet *sheet, const struct run *run, enum tone tone, struct link link, char *name,
                    struct group_of_places group, struct scale scale) {
    const struct stats *stats = group.zone == NO_ID ? NULL : &run_zones(run)[group.zone];
    /* Samples cannot count calls. */
    const double calls =
        stats && !trace_inferred(run->trace, group.zone) ? ratio(stats->count, scale.frames) : 0;
    const char *meaning = stats ? zone_meaning(run_zone_name(run, group.zone)) : NULL;
    SHEET_ROW(
        sheet, tone, link, SHOWN("", 0, value_taking(VALUE_NAME, name)), SHOWN("", 0, AS_TIME(group.ns)),
        SHOWN("", 1, known_if(scale.whole_ns > 0, AS_SHARE(group.ns, scale.whole_ns))),
        SHOWN("", 2, AS_BAR(group.ns, scale.longest_ns)),
        SHOWN("", 4,
              value_taking(VALUE_PAIR, calls > 0 && lround(calls) != 1
                                           ? memory_string(mean_counted(calls, "call").text)
                                           : NULL)),
        SHOWN("", 3,
              value_taking(VALUE_PAIR,
                           stats && stats->self_gpu_ns
                               ? string_printf("%s of GPU work",
                                               units_time(mean_of(stats->self_gpu_ns, scale.frames)).text)
                               : NULL)),
        /* The rest of a meaning is for the Zones pane. */
        SHOWN("", 5,
              value_taking(VALUE_NAME,
                           meaning ? string_printf("%.*s", (int)strcspn(meaning, ";"), meaning) : NULL)));
}

static void add_group(struct sheet *sheet, const struct run *run, struct group_of_places group,
                      struct scale scale) {
    if (group.alone) {
        add_row(sheet, run, TONE_PLAIN, link_to_path_place(run, group.alone),
                path_place_label(run, group.alone), group, scale);
        return;
    }
    const bool is_zone = group.zone != NO_ID;
    add_row(sheet, run, TONE_PLAIN, is_zone ? (struct link){.kind = LINK_ZONE, .id = group.zone} : NO_LINK,
            memory_string(is_zone                    ? known_short_name(run_zone_name(run, group.zone))
                          : run_hidden_in_scope(run) ? "(hidden zones, or none)"
                                                     : OUTSIDE_ZONES),
            group, scale);
    const struct path *path = run_path(run);
    for (size_t i = 0, listed = 0; is_zone && i < path->places.count && listed < PLACES_UNDER_ZONE; i++) {
        const struct path_place *place = &path->places.items[i];
        if (place->loop_zone != group.zone || is_own_work(place) ||
            place->ns * UNDER_ZONE_ONE_IN < path->whole_ns || place->ns > group.ns)
            continue;
        /* A zone that is itself the wait needs no second row. */
        if (place->kind == PLACE_WAIT && place->name && !strcmp(place->name, run_zone_name(run, group.zone)))
            continue;
        char *label = path_place_label(run, place);
        add_row(sheet, run, place->tie == TIE_OWN ? TONE_QUIET : TONE_PLAIN, link_to_path_place(run, place),
                string_printf("└ %s", label), (struct group_of_places){place->ns, NO_ID, NULL}, scale);
        free(label);
        listed++;
    }
}

void sheet_add_path(struct sheet *sheet, const struct run *run, size_t rows) {
    const struct path *path = run_path(run);
    const bool by_self = zone_column_exists(run, ZONE_SELF), on_path = sheet_shows_path(run);
    const size_t frames = on_path && path->is_by_step ? run_frames_in_scope(run) : run_frames_to_average(run);
    struct scale scale = {.frames = (int64_t)MAX(frames, 1)};
    struct groups_of_places groups =
        on_path ? groups_on_path(run) : zones_everywhere(run, by_self, scale.frames);
    if (!groups.count) return;
    ARRAY_SORT(groups, item, key_falling(item->ns));
    scale.longest_ns = groups.items[0].ns;
    scale.whole_ns = on_path ? path->whole_ns : frames ? run_frame_stats(run)->lengths.mean_ns : 0;
    /* Without frames, shares are of all threads' time together. */
    for (size_t i = 0; !on_path && !frames && i < groups.count; i++)
        scale.whole_ns += run_zones(run)[groups.items[i].zone].self_ns;
    char *basis = path->sampled_steps
                      ? string_printf("critical path of %s",
                                      units_counted(path->sampled_steps, in_words(run, "frame")).text)
                      : memory_string("critical path");
    sheet_heading(sheet, "Where %s goes (%s)", frames ? in_words(run, "a frame") : "the time",
                  on_path   ? basis
                  : by_self ? "self time"
                            : "total time");
    for (size_t i = 0; i < MIN(groups.count, rows) && groups.items[i].ns >= scale.longest_ns / LISTED_ONE_IN;
         i++)
        add_group(sheet, run, groups.items[i], scale);
    free(basis);
    free(groups.items);
}

void sheet_add_thread_functions(struct sheet *sheet, const struct run *run, uint32_t track, size_t rows) {

    struct profile profile;
    profile_build(&profile, run, &(struct profile_filter){run->source, run_scope(run), NO_ID, track});
    const struct profile_view view = profile_view_of_thread(&profile);
    const struct profile_rows functions = profile_rows_make(&profile, &view, true);
    const int64_t whole = profile.totals[view.weight];
    if (functions.count)
        sheet_heading(sheet, "Functions of %s, in %s", short_name(run->trace->tracks.items[track].name).text,
                      profile_size_text(&profile).text);

    for (size_t i = 0; i < MIN(functions.count, rows) && functions.items[i].self > whole / LISTED_ONE_IN;
         i++) {
        const struct profile_row *function = &functions.items[i];
        const struct profile_label label = profile_label_of(&profile, &view, function->key);
        const struct link link = {
            .kind = LINK_STACKS, .id = track, .span = scope_hull(run_scope(run), run->trace->events_span)};
        SHEET_ROW(sheet, TONE_PLAIN, link, SHOWN("Function", 0, AS_NAME(label.name)),
                  SHOWN("Self", 0, AS_SHARE(function->self, whole)),
                  SHOWN("", 3, AS_BAR(function->self, whole)),
                  SHOWN("Total", 1, AS_SHARE(function->total, whole)),
                  SHOWN("File", 2, value_taking(VALUE_NAME, profile_place_text(label.file, 0))));
    }
    free(functions.items);
    profile_free(&profile);
}
