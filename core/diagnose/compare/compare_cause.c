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

/* Less than a fiftieth of the change is not worth a line. */
static double weigh_along(const struct comparison *comparison, const struct change_row *row, double sign) {
    if (row->other_name || row->is_regrouped) return 0;
    const double along_ns =
        sign * comparison_direction(comparison) * comparison_own_change_ns(comparison, row);
    return along_ns >= fabs(comparison_shared_change_ns(comparison)) / 50 ? along_ns : 0;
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
        if (comparison->has_self
                ? !is_background || comparison_is_on_path(comparison, &(struct cause){0}, row)
                : !run_is_marker(&comparison->runs[1], row->ids[1]))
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

static void put_cause_first(struct comparison *comparison) {
    size_t *rows = comparison->causes.items;
    for (size_t i = comparison->causes.count; i > 1; i--) {
        const size_t row = rows[i - 1];
        if (&comparison->zones.items[row] != comparison->cause_zone) continue;
        rows[i - 1] = rows[i - 2];
        rows[i - 2] = row;
    }
}

static void keep_on_path(const struct comparison *comparison, const struct cause *cause,
                         struct row_list *list) {
    ARRAY_KEEP(*list, row, comparison_is_on_path(comparison, cause, &comparison->zones.items[*row]));
}

/* Goes on from the zone that changed: to what it waits for, or to the function in it. */
static void deepen(struct comparison *comparison, const struct cause *cause) {
    const struct run *run = &comparison->runs[comparison->verdict == VERDICT_SLOWER];
    const struct hop *end = chain_end(&cause->chain);
    const struct hot_function *hot_function = end ? &cause->far_hot_function : &cause->hot_function;
    const bool is_told = comparison->cause_zone && !comparison->cause_is_minor;
    if (!cause->is_found ||
        (double)place_extra_ns(&cause->place) < TELLING_SHARE * fabs(comparison_shared_change_ns(comparison)))
        return;
    if (!is_told && !cause_is_beyond_zone(cause) && !hot_function->count && !hot_function->library) return;
    comparison->cause_function =
        hot_function->count ? hot_function->functions[hot_function->count - 1] : NULL;
    comparison->cause_is_minor = false;
    comparison->is_of_other_load =
        cause->place.state == STATE_PREEMPTED && cause->place.is_anywhere && !cause->crowd &&
        run_states(run)->sees_thread_waits &&
        2 * (double)place_extra_ns(&cause->place) >= fabs(comparison_shared_change_ns(comparison));
    struct buffer text = {0};
    if (is_told && !cause_is_beyond_zone(cause)) {
        buffer_add(&text, comparison->cause_text);
        if (!place_ran_more_often(&cause->place)) hot_function_add_words(&text, hot_function, ", in ");
    }
    free(comparison->cause_text);
    comparison->cause_text = text.text ? text.text : comparison_describe_deep_cause(comparison, cause);
    if (end && end->zone != NO_ID && comparison_find_zone(comparison, run_zone_name(run, end->zone)))
        comparison->cause_zone = comparison_find_zone(comparison, run_zone_name(run, end->zone));
    else if (cause->place.is_anywhere || hot_function->is_collector)
        comparison->cause_zone = NULL;
    else if (!is_told)
        comparison->cause_zone =
            cause->place.zone == NO_ID
                ? NULL
                : comparison_find_zone(comparison, run_zone_name(run, cause->place.zone));
}

/* NULL unless the time around the work holds most of the change. */
static char *startup_text(const struct comparison *comparison) {
    const struct run *runs = comparison->runs, *slower = &runs[comparison->verdict == VERDICT_SLOWER];
    if (!comparison->judgement.change.counts_startup) return NULL;
    const int64_t before_ns = working_time_of(&runs[0], true).around_ns,
                  after_ns = working_time_of(&runs[1], true).around_ns;
    if ((double)(after_ns - before_ns) / change_of(comparison->measured_ns) < CHIEF_SHARE) return NULL;
    const struct steady_waits *steady = trace_has(slower->trace, HAS_LANES) ? run_steady_waits(slower) : NULL;
    const bool is_imports = steady && 2 * steady->imports_ns >= llabs(after_ns - before_ns);
    struct buffer text = {0};
    buffer_printf(&text, "%s went from %s to %s", is_imports ? "start-up" : "start-up and shutdown",
                  units_time(before_ns).text, units_time(after_ns).text);
    if (is_imports) hot_function_add_words(&text, &steady->imports, ", in ");
    return text.text;
}

/* `where` is optional. */
static void take_text(struct comparison *comparison, char *start, const struct cause *where) {
    struct buffer text = {0};
    buffer_add(&text, start);
    if (where && comparison->cause_zone && !comparison->cause_is_minor)
        buffer_printf(&text, ", in %s", short_name(comparison->cause_zone->name).text);
    if (where && where->is_found) hot_function_add_words(&text, &where->hot_function, ", in ");
    free(start);
    free(comparison->cause_text);
    comparison->cause_text = text.text;
    comparison->cause_is_minor = false;
}

void comparison_find_cause(struct comparison *comparison) {
    const struct run *runs = comparison->runs;
    if (comparison->verdict != VERDICT_SLOWER && comparison->verdict != VERDICT_FASTER) return;
    row_list_rank(&comparison->causes, &comparison->zones, weigh_cause, comparison);
    row_list_rank(&comparison->offsets, &comparison->zones, weigh_offset, comparison);
    comparison->cause_zone = find_chief_zone(comparison);
    enum path_role role = PATH_PROGRAM;
    char *by_role = comparison->has_self ? comparison_explain_by_role(comparison, &role) : NULL;
    const double change_ns = fabs(comparison_shared_change_ns(comparison));
    const double gap_change_ns =
        comparison_shared_change_ns(comparison) -
        (double)(run_frame_stats(&runs[1])->own.mean_ns - run_frame_stats(&runs[0])->own.mean_ns);
    const double explained_ns = comparison->cause_zone ? weigh_cause(comparison, comparison->cause_zone) : 0;
    if (comparison->measure == MEASURE_PERIOD && comparison->statistic == STATISTIC_MEAN &&
        !comparison->judgement.change.is_gpu_paced && explained_ns < TELLING_SHARE * change_ns &&
        comparison_direction(comparison) * gap_change_ns >= change_ns / 2) {
        comparison->cause_zone = NULL;
        comparison->cause_text = string_printf(
            in_words(&comparison->runs[1], "the time between frames %s by %s, where no zone accounts for it"),
            gap_change_ns > 0 ? "grew" : "shrank", units_time(llround(fabs(gap_change_ns))).text);
    } else if (comparison->cause_zone) {
        comparison->cause_text = describe(comparison, comparison->cause_zone);
        comparison->cause_is_minor = explained_ns < TELLING_SHARE * change_ns;
    }
    struct cause cause = comparison_find_deep_cause(comparison);
    /* The worker behind a wait for input says more than the wait does. */
    if (!by_role || (role == PATH_INPUT && cause.chain.count)) {
        free(by_role);
        by_role = startup_text(comparison);
    }
    if (by_role)
        take_text(comparison, by_role, role == PATH_INPUT ? &cause : NULL);
    else
        deepen(comparison, &cause);
    keep_on_path(comparison, &cause, &comparison->causes);
    keep_on_path(comparison, &cause, &comparison->offsets);
    cause_free(&cause);
    put_cause_first(comparison);
}
