#include "core/analysis/waits/waiting.h"

#include "core/analysis/run.h"
#include "core/analysis/zones/zone_ranges.h"
#include "core/analysis/zones/zone_stats.h"

/* Frames are whole even where the last one reaches past the last event. */
static struct span bounds_of(const struct run *run) {
    struct span bounds = run->trace->events_span;
    if (run_frames(run)->count) bounds.end_ns = MAX(bounds.end_ns, run_frames(run)->shutdown.start_ns);
    return bounds;
}

static void *make_breakdown(const struct run *run, struct task *task) {
    (void)task;
    struct loop_breakdown breakdown = {.track = run_lead_track(run)};
    if (breakdown.track != NO_ID)
        breakdown.breakdown = waits_breakdown_of_scope(&run_states(run)->tracks[breakdown.track],
                                                       run_scope(run), bounds_of(run));
    breakdown.total_ns = breakdown.breakdown.ns[STATE_RUNNING] + breakdown_waiting_ns(&breakdown.breakdown);
    return memory_copy(&breakdown, 1, sizeof breakdown);
}

const struct analysis breakdown_analysis = {
    .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) | NEEDS(STATES), .make = make_breakdown};

struct waiting_totals {
    const struct trace *trace;
    const struct states *states;
    const struct scope *scope;
    uint32_t lead;
    struct zone_waiting *by_worker[TASK_MAX_THREADS];
};

static int64_t waited_in(struct wait_sweep *sweep, struct span span) {
    const int64_t before_ns = wait_sweep_to(sweep, span.start_ns);
    return wait_sweep_to(sweep, span.end_ns) - before_ns;
}

static void add_up_lane(void *context, size_t id, size_t worker) {
    struct waiting_totals *totals = context;
    const struct lane *lane = trace_lane(totals->trace, (uint32_t)id),
                      *children = trace_child_lane(totals->trace, lane);
    struct wait_sweep own = {.waits = &totals->states->tracks[lane->track]}, inner = own;
    if (!own.waits->count || !lane_is_measured(lane) || !totals->scope->tracks[lane->track]) return;
    if (!totals->by_worker[worker])
        totals->by_worker[worker] =
            memory_zeroed(pool_count(&totals->trace->zones), sizeof(struct zone_waiting));
    size_t child = 0;
    for (struct scope_walk walk = scope_walk_lane(totals->scope, lane); scope_walk_next(&walk);) {
        for (size_t i = walk.from; i < walk.to; i++) {
            int64_t waited_ns = waited_in(&own, lane_span(lane, i));
            if (!waited_ns) continue;
            if (children) child = search_ahead(children->start_ns, child, children->count, lane->start_ns[i]);
            for (; children && child < children->count && children->start_ns[child] < lane->end_ns[i];
                 child++)
                waited_ns -= waited_in(&inner, lane_span(children, child));
            totals->by_worker[worker][lane->name[i]].ns += waited_ns;
            totals->by_worker[worker][lane->name[i]].lead_ns += lane->track == totals->lead ? waited_ns : 0;
        }
    }
}

static void *make_zone_waiting(const struct run *run, struct task *task) {
    struct waiting_totals totals = {
        .trace = run->trace, .states = run_states(run), .scope = run_scope(run), .lead = run_lead_track(run)};
    struct zone_waiting *zones = memory_zeroed(run_zone_count(run), sizeof *zones);
    if (totals.states->shows_any_wait) task_run(task, run->trace->lanes.count, add_up_lane, &totals);
    for (size_t worker = 0; worker < TASK_MAX_THREADS; worker++) {
        for (uint32_t zone = 0; totals.by_worker[worker] && zone < run_zone_count(run); zone++) {
            zones[zone].ns += totals.by_worker[worker][zone].ns;
            zones[zone].lead_ns += totals.by_worker[worker][zone].lead_ns;
        }
        free(totals.by_worker[worker]);
    }
    return zones;
}

const struct analysis zone_waiting_analysis = {.stage = "Adding up waits",
                                               .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                        NEEDS(STATES),
                                               .make = make_zone_waiting};

static void *make_calls(const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    struct tallies *calls = memory_zeroed(1, sizeof *calls);
    ARRAY_RESERVE(*calls, 1);
    for (uint32_t id = 0; id < trace->lanes.count && task_continues(task); id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (!kind_is(lane->kind, KIND_API_CALL) || !run_scope(run)->tracks[lane->track]) continue;
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane); scope_walk_next(&walk);) {
            for (size_t i = walk.from; i < walk.to; i++)
                tallies_add_event(calls, lane->name[i], trace, (struct range_ref){id, i});
        }
    }
    tallies_sort(calls);
    return calls;
}

static void release_calls(void *calls) {
    free(((struct tallies *)calls)->items);
}

const struct analysis calls_analysis = {.needs = NEEDS(EXTENT), .make = make_calls, .release = release_calls};

/* Zones with much self time might be waits, where OS calls would have said so but were not recorded. */
static void infer_sites(const struct run *run, uint32_t lead, struct wait_sites *sites) {
    enum { RANGES_SAMPLED = 48, MOST_INFERRED = 6, INFERRED_ONE_IN = 20 };
    const struct track *track = &run->trace->tracks.items[lead];
    for (uint32_t zone = 0, taken = 0; zone < run_zone_count(run) && taken < MOST_INFERRED; zone++) {
        const struct stats *stats = &run_zones(run)[zone];
        if (stats->lead_self_ns * INFERRED_ONE_IN < run_scope_ns(run) || !run_shows_zone(run, zone)) continue;
        taken++;
        if (2 * stats->self_ns <= stats->total_ns) continue;
        struct zone_walk walk = {.trace = run->trace,
                                 .scope = run_scope(run),
                                 .zone = zone,
                                 .lacking = ~stats->lanes,
                                 .range = {track->first_lane, 0}};
        for (bool found = zone_walk_next(&walk); found && walk.lane->track == lead;
             found = zone_walk_ahead(&walk, (size_t)stats->count / RANGES_SAMPLED + 1))
            ledger_add(&sites->inferred, lead, lane_span(walk.lane, walk.range.index));
    }
    for (size_t i = 0; i < sites->inferred.entries.count; i++) {
        struct ledger_entry *entry = &sites->inferred.entries.items[i];
        if (entry->part != STATE_RUNNING || entry->zone == NO_ID) continue;
        entry->ns = run_zones(run)[entry->zone].lead_self_ns - run_zone_waiting(run)[entry->zone].lead_ns;
        if (entry->ns * INFERRED_ONE_IN < run_scope_ns(run)) continue;
        const struct chain chain = chain_follow(run, entry);
        if (chain.count) ARRAY_PUSH(sites->sites, (struct wait_site){entry, chain});
    }
}

static uint64_t by_size(const void *site) {
    return key_falling(((const struct wait_site *)site)->entry->ns);
}

static void *make_sites(const struct run *run, struct task *task) {
    struct wait_sites *sites = memory_zeroed(1, sizeof *sites);
    const uint32_t lead = run_lead_track(run);
    sites->ledger = sites->inferred =
        (struct ledger){.trace = run->trace, .states = run_states(run), .hidden = run_hidden(run)};
    sites->ledger.only_waits = true;
    if (lead == NO_ID) return sites;
    for (size_t i = 0; run_states(run)->tracks[lead].count && i < scope_count(run_scope(run)); i++)
        ledger_add(&sites->ledger, lead, span_clip(scope_span(run_scope(run), i), bounds_of(run)));
    ledger_sort(&sites->ledger);
    for (size_t i = 0; i < MIN(sites->ledger.entries.count, (size_t)MOST_SITES) && task_continues(task);
         i++) {
        const struct ledger_entry *entry = &sites->ledger.entries.items[i];
        if (entry->ns * SITE_ONE_IN >= run_scope_ns(run))
            ARRAY_PUSH(sites->sites, (struct wait_site){entry, chain_follow(run, entry)});
    }
    if (!run_states(run)->sees_thread_waits && run_frames(run)->count && run->trace->tracks.count > 1)
        infer_sites(run, lead, sites);
    sort_by_key(sites->sites.items, sites->sites.count, sizeof *sites->sites.items, by_size);
    return sites;
}

static void release_sites(void *result) {
    struct wait_sites *sites = result;
    for (size_t i = 0; i < sites->sites.count; i++) chain_free(&sites->sites.items[i].chain);
    free(sites->sites.items);
    ledger_free(&sites->ledger);
    ledger_free(&sites->inferred);
}

const struct analysis wait_sites_analysis = {.stage = "Following waits",
                                             .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                      NEEDS(STATES) | NEEDS(NOISE) | NEEDS(ZONES) |
                                                      NEEDS(ZONE_WAITING),
                                             .make = make_sites,
                                             .release = release_sites};
