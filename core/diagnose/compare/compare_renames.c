/* A removed zone and a new one, in the same place and at the same cost, are one zone under another name. */
#include <math.h>

#include "core/analysis/zones/zone_place.h"
#include "core/base/shares.h"
#include "core/diagnose/compare/compare.h"

enum { MOST_PAIRED = 20 };
/* Two runs of one zone differ by less than this part of its time and calls. */
static const double ALIKE_WITHIN = 0.15;

/* What the zone is inside of: a zone, or else a thread. */
static const char *surroundings(const struct run *run, uint32_t zone) {
    const struct zone_place place = zone_place_of(run, zone);
    if (place.track == NO_ID) return "";
    const uint32_t parent = zone_place_parent(run, &place);
    return parent != NO_ID ? run_zone_name(run, parent) : run->trace->tracks.items[place.track].name;
}

static double apart(double a, double b) {
    return fabs(a - b) / MAX(MAX(a, b), 1e-9);
}

static bool is_same_place(const struct comparison *comparison, const char *before, const char *after) {
    for (size_t i = 0; i < comparison->renamed.count; i++) {
        const struct change_row *row = &comparison->zones.items[comparison->renamed.items[i]];
        if (!strcmp(row->name, after) && !strcmp(row->other_name, before)) return true;
    }
    return !strcmp(before, after);
}

/* The lists go by total time, so a renamed parent is met before its children. */
void comparison_find_renames(struct comparison *comparison) {
    const size_t removed = MIN(comparison->removed.count, (size_t)MOST_PAIRED);
    const char *places[MOST_PAIRED] = {0};
    for (size_t i = 0; comparison->has_self && i < MIN(comparison->added.count, (size_t)MOST_PAIRED); i++) {
        struct change_row *added = &comparison->zones.items[comparison->added.items[i]], *best = NULL;
        /* A few samples make any two lines look alike. */
        if (added->is_inferred && added->time_ns[1] < VISIBLE_SHARE * comparison->measured_ns[1]) continue;
        const char *place = NULL;
        double least = ALIKE_WITHIN;
        for (size_t j = 0; j < removed; j++) {
            struct change_row *gone = &comparison->zones.items[comparison->removed.items[j]];
            if (gone->other_name || apart(gone->counts[0], added->counts[1]) > ALIKE_WITHIN ||
                apart(gone->time_ns[0], added->time_ns[1]) > least)
                continue;
            if (!place) place = surroundings(&comparison->runs[1], added->ids[1]);
            if (!places[j]) places[j] = surroundings(&comparison->runs[0], gone->ids[0]);
            if (!is_same_place(comparison, places[j], place)) continue;
            best = gone;
            least = apart(gone->time_ns[0], added->time_ns[1]);
        }
        if (!best) continue;
        best->other_name = added->name;
        added->other_name = best->name;
        ARRAY_PUSH(comparison->renamed, comparison->added.items[i]);
    }
}
