/* Where the time goes: along a frame's critical path, or in one thread's functions. */
#include <string.h>

#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/report/sheets/sheets.h"

/* A row of less than this is not where the time goes. */
enum { LISTED_ONE_IN = 200 };
/* Rows that pass the whole by more than this part of it need a word. */
enum { OVERLAP_ONE_IN = 20 };

struct zone_time {
    uint32_t zone; /* NO_ID: outside those that are shown */
    int64_t ns;
};

NAMED_ARRAY(zone_times, struct zone_time);

/* The loop's own thread, so that other threads count only as far as it waits for them. A wait in a hidden
 * zone goes to the zone around it. */
static struct zone_times times_on_path(const struct run *run) {
    const struct ledger *waits = &run_wait_sites(run)->ledger;
    int64_t *waited_ns = memory_zeroed(run_zone_count(run) + 1, sizeof *waited_ns),
            rest_ns = run_breakdown(run)->total_ns;
    for (size_t i = 0; i < waits->entries.count; i++)
        waited_ns[MIN(waits->entries.items[i].zone, run_zone_count(run))] += waits->entries.items[i].ns;
    struct zone_times times = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        const int64_t ns =
            run_zones(run)[zone].lead_self_ns - run_zone_waiting(run)[zone].lead_ns + waited_ns[zone];
        if (!run_shows_zone(run, zone) || ns <= 0) continue;
        ARRAY_PUSH(times, (struct zone_time){zone, ns});
        rest_ns -= ns;
    }
    rest_ns = MAX(rest_ns, waited_ns[run_zone_count(run)]);
    if (rest_ns) ARRAY_PUSH(times, (struct zone_time){NO_ID, rest_ns});
    free(waited_ns);
    return times;
}

static struct zone_times times_everywhere(const struct run *run, bool by_self) {
    struct zone_times times = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (run_shows_zone(run, zone))
            ARRAY_PUSH(times, (struct zone_time){zone, by_self ? run_zones(run)[zone].self_ns
                                                               : run_zones(run)[zone].total_ns});
    return times;
}

static uint64_t by_time(const void *time) {
    return key_falling(((const struct zone_time *)time)->ns);
}

static void add_zone(struct sheet *sheet, const struct run *run, struct zone_time time,
                     const struct time_scale *scale) {
    const bool is_zone = time.zone != NO_ID;
    sheet_row(sheet, TONE_PLAIN, is_zone ? (struct link){.kind = LINK_ZONE, .id = time.zone} : NO_LINK);
    sheet_cell(sheet, is_zone                    ? run_zone_name(run, time.zone)
                      : run_hidden_in_scope(run) ? "(hidden zones, or none)"
                                                 : OUTSIDE_ZONES);
    sheet_add_time_cells(sheet, scale, time.ns);
    if (!is_zone) return;
    const struct stats *stats = &run_zones(run)[time.zone];
    const char *meaning = zone_meaning(run_zone_name(run, time.zone));
    sheet_cell(sheet, units_counted((uint64_t)stats->count, "call").text);
    sheet_cellf(sheet, stats->self_gpu_ns ? "GPU %s" : "%.0s",
                units_time(mean_of(stats->self_gpu_ns, (int64_t)MAX(scale->frames, 1))).text);
    /* The rest of a meaning is for the Zones pane. */
    if (meaning) sheet_cellf(sheet, "%.*s", (int)strcspn(meaning, ";"), meaning);
}

void sheet_add_path(struct sheet *sheet, const struct run *run, size_t rows) {
    static const struct column columns[] = {
        {"", COLUMN_NAME, 0},   {"", COLUMN_NUMBER, 0}, {"", COLUMN_NUMBER, 1}, {"", COLUMN_BAR, 2},
        {"", COLUMN_NUMBER, 4}, {"", COLUMN_NUMBER, 3}, {"", COLUMN_NAME, 5}};
    struct time_scale scale = {.frames = run_frames_to_average(run)};
    const bool by_self = zone_column_exists(run, ZONE_SELF), on_path = by_self && scale.frames;
    struct zone_times times = on_path ? times_on_path(run) : times_everywhere(run, by_self);
    if (!times.count) return;
    sort_by_key(times.items, times.count, sizeof *times.items, by_time);
    scale.longest_ns = times.items[0].ns;
    if (scale.frames) scale.whole_ns = on_path ? run_scope_ns(run) : run_frame_stats(run)->lengths.total_ns;
    /* Without frames, shares are of all threads' time together. */
    for (size_t i = 0; !scale.frames && i < times.count; i++)
        scale.whole_ns += run_zones(run)[times.items[i].zone].self_ns;
    sheet_heading(sheet, "Where %s goes (%s time)", scale.frames ? in_words(run, "a frame") : "the time",
                  by_self ? "self" : "total");
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(times.count, rows) && times.items[i].ns >= scale.longest_ns / LISTED_ONE_IN;
         i++) {
        add_zone(sheet, run, times.items[i], &scale);
        if (by_self) sheet_add_sites(sheet, run, times.items[i].zone, &scale);
    }
    int64_t sum_ns = 0;
    for (size_t i = 0; i < times.count; i++) sum_ns += times.items[i].ns;
    if (on_path && sum_ns > scale.whole_ns + scale.whole_ns / OVERLAP_ONE_IN)
        sheet_text(sheet, TONE_QUIET, "Some of these overlap without nesting, so they add up to %s.",
                   units_share(ratio(sum_ns, scale.whole_ns)).text);
    free(times.items);
}

void sheet_add_thread_functions(struct sheet *sheet, const struct run *run, uint32_t track, size_t rows) {
    static const struct column columns[] = {{"Function", COLUMN_NAME, 0},
                                            {"Self", COLUMN_NUMBER, 0},
                                            {"", COLUMN_BAR, 3},
                                            {"Total", COLUMN_NUMBER, 1},
                                            {"File", COLUMN_NAME, 2}};
    struct profile profile;
    profile_build(&profile, run, &(struct profile_filter){run->source, run_scope(run), NO_ID, track});
    const struct profile_view view = profile_view_of_thread(&profile);
    const struct profile_rows functions = profile_rows_make(&profile, &view, true);
    const int64_t whole = profile.totals[view.weight];
    if (functions.count) {
        sheet_heading(sheet, "Functions of %s, in %s", short_name(run->trace->tracks.items[track].name).text,
                      profile_size_text(&profile).text);
        sheet_table(sheet, columns, COUNT_OF(columns));
    }
    for (size_t i = 0; i < MIN(functions.count, rows) && functions.items[i].self > whole / LISTED_ONE_IN;
         i++) {
        const struct profile_row *function = &functions.items[i];
        const struct profile_label label = profile_label_of(&profile, &view, function->key);
        struct buffer place = {0};
        profile_add_place(&place, label.file, 0);
        sheet_row(sheet, TONE_PLAIN,
                  (struct link){.kind = LINK_STACKS,
                                .id = track,
                                .span = scope_hull(run_scope(run), run->trace->events_span)});
        sheet_cell(sheet, label.name);
        sheet_cell(sheet, units_share(ratio(function->self, whole)).text);
        sheet_bar(sheet, ratio(function->self, whole));
        sheet_cell(sheet, units_share(ratio(function->total, whole)).text);
        sheet_cell(sheet, buffer_text(&place));
        free(place.text);
    }
    free(functions.items);
    profile_free(&profile);
}
