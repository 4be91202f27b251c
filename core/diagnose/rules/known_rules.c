/* Rules that come from the table of names: zones for which there is a remedy, and what a renderer draws. */
#include "core/analysis/zones/render_products.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"
#include "core/graph/changes.h"
#include "core/graph/path.h"

/* A zone is what bounds the loop if it has this share of the largest place on the path. */
static const double NEARLY_LARGEST = 0.9;

/* The zones that one remedy would mend. */
struct remedied {
    int64_t total_ns;
    const struct known_name *row;
    uint32_t largest;
};

NAMED_ARRAY(remedieds, struct remedied);

/* A cap is meant, and has a rule of its own. */
static const struct known_name *remedy_of(const struct run *run, uint32_t zone) {
    if (!run_zones(run)[zone].count || !run_shows_zone(run, zone)) return NULL;
    const char *name = run_zone_name(run, zone);
    const struct known_name *row = known_name_among(ZONE_REMEDIES, name, &run->trace->zones),
                            *wait = row ? known_name_find(ZONE_WAITS, name) : NULL;
    return wait && wait->is_cap ? NULL : row;
}

/* Sets each zone's remedy, or NULL. The smallest group comes first. */
static struct remedieds group_by_remedy(const struct run *run, const char **remedies) {
    struct remedieds groups = {0};
    struct map places = {0};
    const struct stats *zones = run_zones(run);
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        const struct known_name *row = remedy_of(run, zone);
        remedies[zone] = row ? row->remedy : NULL;
        if (!row) continue;
        const uint32_t place = map_find_or_add(&places, (uintptr_t)row->remedy, (uint32_t)groups.count);
        if (place >= groups.count) ARRAY_PUSH(groups, (struct remedied){0, row, zone});
        struct remedied *group = &groups.items[place];
        if (zones[zone].total_ns > zones[group->largest].total_ns)
            *group = (struct remedied){group->total_ns, row, zone};
        group->total_ns += zones[zone].total_ns;
    }
    map_free(&places);
    sort_by_leading_time(groups.items, groups.count, sizeof *groups.items);
    return groups;
}

/* The steady wait in that zone, if the capture shows what it waits for. */
static const struct cause *wait_in(const struct run *run, uint32_t zone) {
    const struct steady_waits *steady = run_steady_waits(run);
    for (const struct steady_wait *wait = steady->waits.items; wait < ARRAY_END(steady->waits); wait++)
        if (wait->cause.place.zone == zone && wait->cause.chain.count) return &wait->cause;
    return NULL;
}

static void find_on_path(const struct inquiry *inquiry, const struct remedied *group,
                         const char *const *remedies, struct replay *replay) {
    const struct run *run = inquiry->run;
    bool *chosen = memory_alloc(run_zone_count(run), sizeof *chosen);
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        chosen[zone] = remedies[zone] == group->row->remedy;
    struct change change = change_of_zones(run, chosen);
    free(chosen);
    const int64_t gain_ns = run_graph(run)->whole_ns - replay_try(replay, &change);
    const char *name = run_zone_name(run, group->largest);
    const bool is_work = known_name_find(NEEDED_WORK, name) != NULL;
    if (ratio(gain_ns, ranking_basis_ns(run)) < (is_work ? LEADING_SHARE : PROBLEM_SHARE)) {
        change_free(&change);
        return;
    }

    struct finding *finding = inquiry_find(
        inquiry,
        (struct finding){.weighing = is_work ? AS_NOTE : IF_COSTLY,
                         .change = change,
                         .pricing = {.turn = is_work ? PRICED_LAST : PRICED_BY_GAIN, .needs_saving = true}},
        (struct grounds){.known = group->row, .zone = group->largest, .cause = wait_in(run, group->largest)});
    finding->zone = name;
    if (run_path(run)->places.count && ratio(gain_ns, run_path(run)->places.items[0].ns) >= NEARLY_LARGEST)
        finding->precedence = STANDS_AS_BOUND;
}

/* A table of totals cannot be replayed, so its zones are only set against the frames. */
static void find_in_totals(const struct inquiry *inquiry, const struct remedied *group) {
    const struct run *run = inquiry->run;
    if (!run_frames_in_scope(run) ||
        ratio(group->total_ns, run_frame_stats(run)->lengths.total_ns) < LEADING_SHARE)
        return;
    inquiry_find(inquiry, (struct finding){.zone = run_zone_name(run, group->largest)},
                 (struct grounds){.known = group->row, .zone = group->largest})
        ->precedence = STANDS_AS_BOUND;
}

void find_known_zones(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const char **remedies = memory_alloc(run_zone_count(run), sizeof *remedies);
    const struct remedieds groups = group_by_remedy(run, remedies);
    const bool replays = groups.count && trace_has(run->trace, HAS_EVENTS);
    struct replay replay = replays ? replay_make(run_graph(run)) : (struct replay){0};
    for (size_t i = groups.count; i-- > 0;) {
        if (replays)
            find_on_path(inquiry, &groups.items[i], remedies, &replay);
        else
            find_in_totals(inquiry, &groups.items[i]);
    }
    replay_free(&replay);
    free(groups.items);
    free(remedies);
}

void find_render_products(const struct inquiry *inquiry) {
    const struct render_products products = render_products_find(inquiry->run->trace);
    if (products.count) inquiry_find(inquiry, (struct finding){0}, (struct grounds){0});
    free(products.items);
}
