#include "core/report/tables/waterfall.h"

#include <math.h>
#include <string.h>

#include "core/diagnose/causes/sampled_steps.h"
#include "core/report/tables/path.h"

/* A change of less than one part in so many of the longer run's time gets no row. */
enum { SHOWN_ONE_IN = 500 };

/* A renamed zone goes by its new name, and a call or a wait by the zone that it is in. */
static char *name_of(const struct comparison *comparison, size_t side, const struct path_place *place) {
    const struct run *run = &comparison->runs[side];
    const bool is_own = place->tie == TIE_OWN && place->zone != NO_ID &&
                        !state_strikes_anywhere(run, place->state) &&
                        !run->trace->tracks.items[place->track].is_stream;
    const char *zone = is_own ? run_zone_name(run, place->zone) : NULL;
    for (size_t i = 0; zone && !side && i < comparison->renamed.count; i++) {
        const struct change_row *row = &comparison->zones.items[comparison->renamed.items[i]];
        if (!strcmp(row->other_name, zone)) zone = row->name;
    }
    if (zone && place->kind == PLACE_ZONE) return memory_string(zone);
    if (zone && place->name && !strcmp(zone, place->name)) zone = NULL;
    char *label = path_place_label(run, place),
         *name = string_printf("%s%s%s", label, zone ? ", in " : "", zone ? zone : "");
    free(label);
    return name;
}

static bool is_measured(const struct comparison *comparison, enum path_role role) {
    return role == PATH_CAP ? comparison->measure != MEASURE_WORK
                            : role != PATH_SETUP || comparison->judgement.change.counts_startup;
}

static void add_side(struct waterfall *waterfall, const struct comparison *comparison, size_t side) {
    const struct path *path = run_path(&comparison->runs[side]);
    const double scale = comparison_path_scale(comparison, side);
    for (size_t i = 0; i < path->places.count; i++) {
        const struct path_place own = path_place_of_loop(&comparison->runs[side], path->places.items[i]),
                                *place = &own;
        if (place->track == NO_ID || !is_measured(comparison, place->role)) continue;
        char *name = name_of(comparison, side, place);
        const uint32_t id = pool_add_text(&waterfall->names, name);
        free(name);
        if (id >= waterfall->steps.count)
            ARRAY_PUSH(
                waterfall->steps,
                (struct waterfall_step){.name = pool_text(&waterfall->names, id),
                                        .kind = place->kind,
                                        .zone = place->zone == NO_ID
                                                    ? NULL
                                                    : run_zone_name(&comparison->runs[side], place->zone)});

        waterfall->steps.items[id].ns[side] += llround((double)place->ns * scale);
    }
    waterfall->ends_ns[side] =
        comparison->statistic == STATISTIC_MEAN ? llround(comparison->measured_ns[side]) : path->whole_ns;
}

static int64_t change_ns(const struct waterfall_step *step) {
    return step->ns[1] - step->ns[0];
}

struct waterfall waterfall_make(const struct comparison *comparison, size_t most_steps) {
    struct waterfall waterfall = {0};

    if (!comparison->has_change || !comparison->has_self || comparison->other_pid != NO_ID ||
        !run_path(&comparison->runs[0])->places.count || !run_path(&comparison->runs[1])->places.count)
        return waterfall;
    for (size_t side = 0; side < SIDES; side++) add_side(&waterfall, comparison, side);

    ARRAY_SORT(waterfall.steps, item, key_falling(llabs(change_ns(item))));
    waterfall.highest_ns = MAX(waterfall.ends_ns[0], waterfall.ends_ns[1]);
    ARRAY_KEEP(waterfall.steps, step, llabs(change_ns(step)) >= waterfall.highest_ns / SHOWN_ONE_IN);
    waterfall.steps.count = MIN(waterfall.steps.count, most_steps - 1);
    struct waterfall_step rest = {
        .name = comparison->measure == MEASURE_SPAN ? "(the rest, less shared start-up)" : "(the rest)",
        .ns = {waterfall.ends_ns[0], waterfall.ends_ns[1]},
        .reached_ns = waterfall.ends_ns[1]};
    int64_t reached_ns = waterfall.ends_ns[0];
    for (struct waterfall_step *step = waterfall.steps.items; step < ARRAY_END(waterfall.steps); step++) {
        for (size_t side = 0; side < SIDES; side++) rest.ns[side] -= step->ns[side];
        step->reached_ns = reached_ns += change_ns(step);
        waterfall.highest_ns = MAX(waterfall.highest_ns, reached_ns);
    }
    ARRAY_PUSH(waterfall.steps, rest);
    return waterfall;
}

void waterfall_free(struct waterfall *waterfall) {
    pool_free(&waterfall->names);
    ARRAY_FREE(waterfall->steps);
}

struct row waterfall_row(const struct waterfall *waterfall, const struct waterfall_step *step) {
    const bool is_end = !step->ns[0] && !step->ns[1],
               has_sides = !is_end && step->ns[0] >= 0 && step->ns[1] >= 0;
    return ROW(
        SHOWN("Place", 0, AS_NAME(step->name), .key = "name"),
        KEYED("kind", AS_WORD(PLACE_KINDS[step->kind])),
        KEYED("before", known_if(has_sides, AS_TIME(step->ns[0]))),
        KEYED("after", known_if(has_sides, AS_TIME(step->ns[1]))),
        SHOWN("Time", 0,
              is_end ? known_if(step->reached_ns >= 0,
                                value_taking(VALUE_PAIR, memory_string(units_time(step->reached_ns).text)))
                     : known_if(has_sides, value_taking(VALUE_PAIR,
                                                        string_printf("%s → %s", units_time(step->ns[0]).text,
                                                                      units_time(step->ns[1]).text)))),
        SHOWN("Change", 0,
              known_if(!is_end || step == &ARRAY_LAST(waterfall->steps), AS_CHANGE(change_ns(step))),
              .key = "delta"),

        SHOWN("So far", 1, AS_BAR(MAX(step->reached_ns, 0), waterfall->highest_ns)));
}
