/* What explains a verdict: a role on the critical path, the start-up, or else a zone and what lies behind it.
 */
#include <math.h>

#include "core/base/units.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/words/cause_words.h"

double comparison_shared_change_ns(const struct comparison *comparison) {
    const double measured_ns = change_of(comparison->measured_ns);
    if (comparison->statistic == STATISTIC_MEAN) return measured_ns;
    const double mean_ns = (double)(run_frame_stats(&comparison->runs[1])->lengths.mean_ns -
                                    run_frame_stats(&comparison->runs[0])->lengths.mean_ns);
    return mean_ns * measured_ns > 0 ? mean_ns : measured_ns;
}

double comparison_own_change_ns(const struct comparison *comparison, const struct change_row *row) {
    return change_of(comparison->has_self ? row->self_ns : row->time_ns);
}

const char *change_how(const struct change_row *row, bool of_self) {
    if (row->other_name) return "renamed";
    if (row->ids[0] == NO_ID) return "new";
    if (row->ids[1] == NO_ID) return "removed";
    const double *time_ns = of_self ? row->self_ns : row->time_ns;
    const double change_ns = change_of(time_ns),
                 by_count_ns = change_of(row->counts) * time_ns[0] / row->counts[0];
    if (row->is_inferred) return change_ns > 0 ? "slower" : "faster";
    if (change_ns > 0) return by_count_ns > change_ns / 2 ? "called more often" : "slower per call";
    return by_count_ns < change_ns / 2 ? "called less often" : "faster per call";
}

/* A zone on another thread counts only if the loop's wait for it, on the critical path, changed with it. One
 * that runs by the clock grows with the frames, and is not waited for. */
static bool is_on_path(const struct comparison *comparison, const struct change_row *row) {
    const double change_ns = change_of(row->self_ns);
    if (!comparison->per_frame || !comparison->has_self || 2 * row->lead_self_change_ns / change_ns >= 1)
        return true;
    double awaited_ns[SIDES] = {0, 0};
    for (size_t side = 0; side < SIDES; side++) {
        const struct path *path = run_path(&comparison->runs[side]);
        for (const struct path_place *place = path->places.items; place < ARRAY_END(path->places); place++)
            if (place->tie != TIE_OWN && place->zone != NO_ID && place->zone == row->ids[side])
                awaited_ns[side] += (double)place->ns;
    }
    return comparison->runs[1].has_requests || change_of(awaited_ns) / change_ns > 0;
}

/* Less than a fiftieth of the change is not worth a line. */
static double weigh_along(const struct comparison *comparison, const struct change_row *row, double sign) {
    if (row->other_name || row->is_regrouped) return 0;
    const double along_ns =
        sign * comparison_direction(comparison) * comparison_own_change_ns(comparison, row);
    return along_ns >= fabs(comparison_shared_change_ns(comparison)) / 50 && is_on_path(comparison, row)
               ? along_ns
               : 0;
}

static double weigh_cause(const struct comparison *comparison, const struct change_row *row) {
    return weigh_along(comparison, row, 1);
}

static double weigh_offset(const struct comparison *comparison, const struct change_row *row) {
    return weigh_along(comparison, row, -1);
}

/* Among the zones that moved with the verdict and that the frames depend on. */
static const struct change_row *find_chief_zone(const struct comparison *comparison) {
    const size_t slower = comparison->verdict == VERDICT_SLOWER;
    struct step_table table = {0};
    for (size_t i = 0; i < comparison->causes.count; i++) {
        const size_t id = comparison->causes.items[i];
        const struct change_row *row = &comparison->zones.items[id];
        const double *ns = comparison->has_self ? row->self_ns : row->time_ns;
        /* Requests are served on any thread. */
        const bool is_background = !comparison->runs[1].has_requests &&
                                   comparison_direction(comparison) * row->lead_self_change_ns <
                                       TELLING_SHARE * fabs(comparison_shared_change_ns(comparison));
        if (comparison->has_self || !run_is_marker(&comparison->runs[1], row->ids[1]))
            step_table_add_pair(&table, (struct place){.id = id, .is_background = is_background},
                                llround(ns[slower]), llround(ns[!slower]));
    }
    const struct contrast contrast = contrast_of_pairs(&table);
    const struct place *chief = contrast_chief(&contrast, comparison->has_self ? OWN_TIMES : NESTED_TIMES, 0);
    const struct change_row *row = chief ? &comparison->zones.items[chief->id] : NULL;
    free(contrast.items);
    return row;
}

static char *describe(const struct comparison *comparison, const struct change_row *row) {
    const double change_ns = comparison_own_change_ns(comparison, row);
    const char *how = change_how(row, comparison->has_self);
    const size_t side = row->ids[1] != NO_ID;
    return string_printf("%s is %s and %s %s%s%s",
                         zone_holds_frames(&comparison->runs[side], row->ids[side])
                             ? place_name(&comparison->runs[side], row->ids[side]).text
                             : short_name(row->name).text,
                         row->ids[1] == NO_ID ? "gone" : how, change_ns > 0 ? "adds" : "saves",
                         units_time(llround(fabs(change_ns))).text,
                         comparison->per_frame ? in_words(&comparison->runs[1], " a frame") : "",
                         row->between_frames ? ", between frames" : "");
}

void comparison_set_cause(struct comparison *comparison, char *text, const struct change_row *zone) {
    free(comparison->cause_text);
    comparison->cause_text = text;
    comparison->cause_zone = zone;
    comparison->cause_function = NULL;
    comparison->cause_is_minor = comparison->is_of_other_load = false;
}

/* NULL for NO_ID. */
static const struct change_row *row_of_zone(const struct comparison *comparison, const struct run *run,
                                            uint32_t zone) {
    return zone == NO_ID ? NULL : comparison_find_zone(comparison, run_zone_name(run, zone));
}

/* Goes on from the zone that changed: to what it waits for, or to the function in it. */
static void deepen(struct comparison *comparison, const struct cause *cause) {
    const struct run *run = &comparison->runs[comparison->verdict == VERDICT_SLOWER];
    const struct hop *end = chain_end(&cause->chain);
    const struct hot_function *hot_function = cause_last_function(cause);
    const bool is_told = comparison->cause_zone && !comparison->cause_is_minor;
    if (!cause->is_found ||
        (double)place_extra_ns(&cause->place) < TELLING_SHARE * fabs(comparison_shared_change_ns(comparison)))
        return;
    if (!is_told && !cause_is_beyond_zone(cause) && !hot_function->count && !hot_function->library) return;
    const struct change_row *zone = end ? row_of_zone(comparison, run, end->zone) : NULL;
    if (!zone && !cause->place.is_anywhere && !hot_function->is_collector)
        zone = is_told ? comparison->cause_zone : row_of_zone(comparison, run, cause->place.zone);
    struct buffer text = {0};
    if (is_told && !cause_is_beyond_zone(cause)) {
        buffer_add(&text, comparison->cause_text);
        if (!place_ran_more_often(&cause->place)) hot_function_add_words(&text, hot_function, ", in ");
    }
    comparison_set_cause(comparison,
                         text.text ? text.text : comparison_describe_deep_cause(comparison, cause), zone);
    if (hot_function->count) comparison->cause_function = hot_function->functions[hot_function->count - 1];
    comparison->is_of_other_load =
        cause->place.state == STATE_PREEMPTED && cause->place.is_anywhere && !cause->crowd &&
        run_states(run)->sees_thread_waits &&
        2 * (double)place_extra_ns(&cause->place) >= fabs(comparison_shared_change_ns(comparison));
}

/* Adds nothing unless the time around the work holds most of the change. */
static void add_startup(struct buffer *text, const struct comparison *comparison) {
    const struct run *runs = comparison->runs, *slower = &runs[comparison->verdict == VERDICT_SLOWER];
    if (!comparison->judgement.change.counts_startup) return;
    const int64_t before_ns = working_time_of(&runs[0], true).around_ns,
                  after_ns = working_time_of(&runs[1], true).around_ns;
    if ((double)(after_ns - before_ns) / change_of(comparison->measured_ns) < CHIEF_SHARE) return;
    const struct steady_waits *steady = trace_has(slower->trace, HAS_LANES) ? run_steady_waits(slower) : NULL;
    const bool is_imports = steady && 2 * steady->imports_ns >= llabs(after_ns - before_ns);
    buffer_printf(text, "%s went from %s to %s", is_imports ? "start-up" : "start-up and shutdown",
                  units_time(before_ns).text, units_time(after_ns).text);
    if (is_imports) hot_function_add_words(text, &steady->imports, ", in ");
}

/* The zone whose own time moved most, or else the time between frames. */
static void blame_zone(struct comparison *comparison) {
    const struct run *runs = comparison->runs;
    const struct change_row *zone = find_chief_zone(comparison);
    const double change_ns = fabs(comparison_shared_change_ns(comparison));
    const double gap_change_ns =
        comparison_shared_change_ns(comparison) -
        (double)(run_frame_stats(&runs[1])->own.mean_ns - run_frame_stats(&runs[0])->own.mean_ns);
    const bool is_minor = !zone || weigh_cause(comparison, zone) < TELLING_SHARE * change_ns;
    if (is_minor && comparison->measure == MEASURE_PERIOD && comparison->statistic == STATISTIC_MEAN &&
        !comparison->judgement.change.is_gpu_paced &&
        comparison_direction(comparison) * gap_change_ns >= change_ns / 2) {
        comparison->cause_text = string_printf(
            in_words(&runs[1], "the time between frames %s by %s, where no zone accounts for it"),
            gap_change_ns > 0 ? "grew" : "shrank", units_time(llround(fabs(gap_change_ns))).text);
    } else if (zone) {
        comparison_set_cause(comparison, describe(comparison, zone), zone);
        comparison->cause_is_minor = is_minor;
    }
}

void comparison_find_cause(struct comparison *comparison) {
    if (comparison->verdict != VERDICT_SLOWER && comparison->verdict != VERDICT_FASTER) return;
    row_list_rank(&comparison->causes, &comparison->zones, weigh_cause, comparison);
    row_list_rank(&comparison->offsets, &comparison->zones, weigh_offset, comparison);
    blame_zone(comparison);
    enum path_role role = PATH_PROGRAM;
    struct buffer text = comparison_explain_by_role(comparison, &role);
    struct cause cause =
        !text.text || role == PATH_INPUT ? comparison_find_deep_cause(comparison) : (struct cause){0};
    /* The worker behind a wait for input says more than the wait does. */
    if (cause.chain.count) buffer_clear(&text);
    if (!text.length) add_startup(&text, comparison);
    if (text.length && role == PATH_INPUT) {
        if (comparison->cause_zone && !comparison->cause_is_minor)
            buffer_printf(&text, ", in %s", short_name(comparison->cause_zone->name).text);
        hot_function_add_words(&text, &cause.hot_function, ", in ");
    }
    if (text.length)
        comparison_set_cause(comparison, buffer_take(&text), comparison->cause_zone);
    else
        deepen(comparison, &cause);
    free(text.text);
    cause_free(&cause);
    /* The work behind a wait can be the cause though it only moved, and then does not lead the list. */
    if (comparison->cause_zone && weigh_cause(comparison, comparison->cause_zone) >=
                                      TELLING_SHARE * fabs(comparison_shared_change_ns(comparison)))
        ARRAY_SORT(comparison->causes, row, &comparison->zones.items[*row] != comparison->cause_zone);
}
