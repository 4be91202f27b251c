/* What wastes the GPU's time, each priced by what it costs the step: launches, syncs, copies, communication,
 * allocations, migrations and long gaps. */
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/gpu_words.h"

/* One part in so many of the scope: for a cost to be worth a line, and for a wait to be, though it costs
 * nothing. */
enum { WORTH_ONE_IN = 50, LONG_WAIT_ONE_IN = 20 };
/* The part of a zone that waiting must take before the zone is said to wait. */
static const double WAITING_SHARE = 0.25;
/* A kernel this short takes no longer than its launch; and so many of them, in a frame, are many. */
enum { TINY_KERNEL_NS = 10000, MANY_KERNELS = 100 };
/* What nsys analyze calls a gap. */
#define LONG_GAP_NS (500 * NS_PER_MS)

enum {
    COPY_ROLES = 1 << CALL_PAGEABLE_COPY | 1 << CALL_SYNCHRONOUS_COPY,
    BLOCKING_ROLES = COPY_ROLES | 1 << CALL_SYNC | 1 << CALL_IMPLICIT_SYNC | 1 << CALL_POLL,
};

static const char ALLOCATION_ADVICE[] = "Allocate once and reuse the memory, or use a memory pool.";

static bool is_worth_a_line(const struct run *run, int64_t cost_ns) {
    return cost_ns > 0 && cost_ns >= run_gpu_scope_ns(run) / WORTH_ONE_IN;
}

static const char *call_name(const struct run *run, const struct call_site *site) {
    return trace_symbol(run->trace, site->name);
}

static void report(const struct inquiry *inquiry, void (*state)(struct statement *statement)) {
    struct statement statement = {.run = inquiry->run};
    state(&statement);
    statement_report(inquiry, &statement);
}

static int64_t count_tiny_kernels(const struct gpu_figures *gpu) {
    int64_t count = 0;
    for (size_t i = 0; i < gpu->kernels.count; i++)
        if (gpu->kernels.items[i].stats.max_ns < TINY_KERNEL_NS)
            count += gpu->kernels.items[i].stats.count;
        else if (gpu->kernels.items[i].stats.median_ns < TINY_KERNEL_NS)
            count += gpu->kernels.items[i].stats.count / 2;
    return count;
}

void state_launches(struct statement *statement) {
    const struct run *run = statement->run;
    const struct gpu_figures *gpu = run_gpu(run);
    const uint32_t zone = idlest_zone(run, IDLE_LAUNCHING);
    const int64_t launches = zone == NO_ID ? 0 : run_zones(run)[zone].launches;
    if (launches) {
        statement->finding.zone = run_zone_name(run, zone);
        buffer_printf(&statement->text, "%s makes %s%s for %s of GPU work in %s",
                      short_name(statement->finding.zone).text, count_a_frame(run, launches, "launch").text,
                      a_frame(run), time_a_frame(run, run_zones(run)[zone].gpu_ns).text,
                      time_a_frame(run, run_zones(run)[zone].total_ns).text);
    } else {
        buffer_printf(&statement->text, "%s%s for %s of GPU work, with %s idle between them",
                      count_a_frame(run, gpu->calls.counts[CALL_LAUNCH], "launch").text, a_frame(run),
                      time_a_frame(run, lead_device(run)->busy_ns).text,
                      time_a_frame(run, gpu->idle.total.ns[IDLE_LAUNCHING]).text);
    }
    const bool optimizes = launches && known_name_find(OPTIMIZER_ZONES, statement->finding.zone);
    statement->finding.advice =
        optimizes ? "Try a fused optimizer, or a CUDA graph."
                  : "Launch fewer, larger kernels: fuse them, raise the batch size, or use a CUDA graph.";
    statement->finding.saving_ns =
        saving_of(run, (launches ? gpu->idle.by_zone[zone] : gpu->idle.total).ns[IDLE_LAUNCHING]);
    statement_show_idle_zones(statement, IDLE_LAUNCHING);
}

/* Otherwise a few long kernels hide them in the zone's figures. */
static bool launches_are_tiny(const struct run *run, uint32_t zone) {
    return zone != NO_ID &&
           mean_of(run_zones(run)[zone].gpu_ns, run_zones(run)[zone].launches) < 2 * (int64_t)TINY_KERNEL_NS;
}

void find_tiny_kernels(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!has_gpu_time(run) || !run_gpu(run)->load_is_known || run_gpu(run)->bound == BOUND_LAUNCH ||
        !is_worth_a_line(run, run_gpu(run)->idle.total.ns[IDLE_LAUNCHING]) ||
        saving_of(run, count_tiny_kernels(run_gpu(run))) < MANY_KERNELS)
        return;
    struct statement statement = {.run = run};
    buffer_add(&statement.text, "Many tiny kernels: ");
    if (!launches_are_tiny(run, idlest_zone(run, IDLE_LAUNCHING)))
        buffer_printf(&statement.text, "about %s%s are under %s; ",
                      count_a_frame(run, count_tiny_kernels(run_gpu(run)), "kernel").text, a_frame(run),
                      units_time(TINY_KERNEL_NS).text);
    state_launches(&statement);
    statement_report(inquiry, &statement);
}

/* A call that mostly waits for its own copy is that copy's finding. */
static bool waits_for_other_work(const struct call_site *site) {
    return site_waits(site) && 2 * site->exposed_ns < site->total_ns;
}

static const char *sync_advice(const struct call_site *site) {
    return site->role == CALL_PAGEABLE_COPY || 2 * site->after_copies > site->count
               ? "Keep that data on the GPU, or copy it from pinned memory without waiting "
                 "(non_blocking=True)."
           : site->role == CALL_ALLOCATION       ? ALLOCATION_ADVICE
           : site->role == CALL_SYNCHRONOUS_COPY ? "Copy asynchronously, with pinned memory, and wait later."
                                                 : "Wait for the GPU less often, or later.";
}

/* The calls of one name and role in all zones, and the site that has most of their time. */
struct habit {
    struct call_site all;
    const struct call_site *main;
};

static struct habit habit_of(const struct run *run, uint32_t name, enum call_role role) {
    struct habit habit = {.all = {.name = name, .role = role}};
    for (size_t i = 0; i < run_gpu(run)->calls.sites.count; i++) {
        const struct call_site *site = &run_gpu(run)->calls.sites.items[i];
        if (site->name != name || site->role != role) continue;
        if (!habit.main) habit.main = site;
        habit.all.count += site->count;
        habit.all.total_ns += site->total_ns;
        habit.all.blocked_ns += site->blocked_ns;
        habit.all.cost_ns += site->cost_ns;
        habit.all.exposed_ns += site->exposed_ns;
        habit.all.after_copies += site->after_copies;
    }
    return habit;
}

/* Its `main` is NULL if there is none. */
static struct habit costliest_wait(const struct run *run) {
    struct habit best = {.all = {.role = CALL_SYNC}};
    for (size_t i = 0; i < run_gpu(run)->calls.names.count; i++) {
        for (enum call_role role = CALL_SYNC; role < CALL_ROLE_COUNT; role++) {
            const struct habit habit = habit_of(run, run_gpu(run)->calls.names.items[i].name, role);
            if (habit.all.cost_ns > best.all.cost_ns && waits_for_other_work(&habit.all)) best = habit;
        }
    }
    return best;
}

/* The processes in scope that launch GPU work. A process's tracks are neighbours. */
static size_t count_callers(const struct run *run) {
    const struct process *last = NULL;
    size_t count = 0;
    for (size_t id = 0; id < run->trace->tracks.count; id++) {
        const struct track *track = &run->trace->tracks.items[id];
        if (!track->launched.count || !run_tracks(run)[id] || track->process == last) continue;
        last = track->process;
        count++;
    }
    return count;
}

static void state_habit(struct statement *statement, const struct habit *habit) {
    const struct run *run = statement->run;
    const struct call_site *all = &habit->all, *main = habit->main;
    buffer_printf(&statement->text, "%s%s to %s", count_a_frame(run, all->count, "call").text, a_frame(run),
                  short_name(call_name(run, all)).text);
    if (count_callers(run) > 1) buffer_printf(&statement->text, " over %zu processes", count_callers(run));
    if (2 * main->total_ns >= all->total_ns) {
        if (main->count < all->count && main->zone != NO_ID) buffer_add(&statement->text, ", mostly");
        statement_add_zone(statement, main->zone);
        statement_add_line(statement, main);
    }
    if (all->after_copies == all->count)
        buffer_add(&statement->text, ", one for each pageable copy");
    else if (all->role == CALL_PAGEABLE_COPY)
        buffer_add(&statement->text, ", with pageable memory");
    statement->finding.link = link_to_moment_of(run, main->longest);
    statement->finding.thread = run->trace->tracks.items[statement->finding.link.id].name;
}

void state_syncs(struct statement *statement) {
    const struct habit habit = costliest_wait(statement->run);
    if (habit.main) {
        state_habit(statement, &habit);
        buffer_add(&statement->text, ", and ");
    }
    buffer_add(&statement->text, "each wait leaves the GPU without work");
    statement->finding.advice = sync_advice(&habit.all);
    statement_show_sites(statement, BLOCKING_ROLES | 1U << habit.all.role);
}

static const struct call_site *find_long_wait(const struct run *run) {
    for (size_t i = 0; i < run_gpu(run)->calls.sites.count; i++) {
        const struct call_site *site = &run_gpu(run)->calls.sites.items[i];
        if (site->total_ns < run_gpu_scope_ns(run) / LONG_WAIT_ONE_IN) break;
        if (!waits_for_other_work(site) || site->zone == NO_ID || !run_shows_zone(run, site->zone)) continue;
        if (ratio(site->total_ns, run_zones(run)[site->zone].total_ns) >= WAITING_SHARE) return site;
    }
    return NULL;
}

void find_sync_wait(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!has_gpu_time(run) || run_gpu(run)->bound == BOUND_SYNC || run->trace->capture.losses.lost_kernels)
        return;
    struct habit habit = costliest_wait(run);
    const bool costs = habit.main && is_worth_a_line(run, habit.all.cost_ns);
    if (!costs) habit.main = find_long_wait(run);
    if (!habit.main) return;
    if (!costs) habit.all = *habit.main;
    struct statement statement = {.run = run};
    state_habit(&statement, &habit);
    buffer_printf(&statement.text, ": %s of waiting", time_a_frame(run, habit.all.total_ns).text);
    if (costs) {
        if (run_gpu(run)->load_is_known)
            buffer_printf(&statement.text, ", then the GPU idles for %s",
                          time_a_frame(run, habit.all.cost_ns).text);
        statement.finding.advice = sync_advice(&habit.all);
        statement.finding.saving_ns = saving_of(run, habit.all.cost_ns);
    } else {
        buffer_add(&statement.text, ", which costs little as the GPU stays busy");
    }
    statement_show_sites(&statement, BLOCKING_ROLES | 1U << habit.all.role);
    statement_report(inquiry, &statement);
}

static int64_t fault_time_ns(const struct gpu_figures *gpu) {
    int64_t sum_ns = 0;
    for (size_t i = 0; i < gpu->copies.count; i++) sum_ns += gpu->copies.items[i].fault_ns;
    return sum_ns;
}

static bool copies_are_faults(const struct run *run) {
    return 2 * fault_time_ns(run_gpu(run)) > lead_device(run)->work_ns[BUSY_COPY];
}

static void show_copies(struct statement *statement) {
    const struct run *run = statement->run;
    evidence_heading(&statement->finding.evidence, "The copies, in all", "Time", "Bytes");
    for (size_t i = 0; i < run_gpu(run)->copies.count; i++) {
        const struct work_figures *copies = &run_gpu(run)->copies.items[i];
        evidence_add(&statement->finding.evidence, (struct link){.kind = LINK_KERNEL, .id = copies->name},
                     trace_symbol(run->trace, copies->name), units_time(copies->stats.total_ns).text,
                     units_bytes(copies->bytes).text);
    }
}

/* Whoever touched the page stands still while it moves, so all of that time is lost, covered or not. */
static void state_migrations(struct statement *statement) {
    const struct run *run = statement->run;
    int64_t count = 0;
    for (size_t i = 0; i < run_gpu(run)->copies.count; i++)
        count += run_gpu(run)->copies.items[i].fault_count;
    buffer_printf(&statement->text, "%s%s of managed memory, on page faults, take %s",
                  count_a_frame(run, count, "migration").text, a_frame(run),
                  time_a_frame(run, fault_time_ns(run_gpu(run))).text);
    statement->finding.advice = "Prefetch with cudaMemPrefetchAsync, or keep the data on one side.";
    statement->finding.saving_ns =
        saving_of(run, MIN(fault_time_ns(run_gpu(run)), lead_device(run)->busy_ns));
    show_copies(statement);
}

void find_migrations(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (has_gpu_time(run) && is_worth_a_line(run, fault_time_ns(run_gpu(run))) &&
        !(run_gpu(run)->bound == BOUND_COPY && copies_are_faults(run)))
        report(inquiry, state_migrations);
}

/* The role of the calls behind most of the copying that no compute covers; CALL_LAUNCH if they do not block.
 */
static enum call_role copying_role(const struct run *run) {
    int64_t exposed_ns[CALL_ROLE_COUNT] = {0};
    for (size_t i = 0; i < run_gpu(run)->calls.sites.count; i++)
        exposed_ns[run_gpu(run)->calls.sites.items[i].role] += run_gpu(run)->calls.sites.items[i].exposed_ns;
    const enum call_role role = exposed_ns[CALL_PAGEABLE_COPY] > exposed_ns[CALL_SYNCHRONOUS_COPY]
                                    ? CALL_PAGEABLE_COPY
                                    : CALL_SYNCHRONOUS_COPY;
    return 2 * (exposed_ns[CALL_PAGEABLE_COPY] + exposed_ns[CALL_SYNCHRONOUS_COPY]) >
                   lead_device(run)->budget_ns[BUSY_COPY]
               ? role
               : CALL_LAUNCH;
}

/* NULL if the role has no site with such copies. */
static const struct call_site *most_exposed_site(const struct run *run, enum call_role role) {
    const struct call_site *best = NULL;
    for (size_t i = 0; i < run_gpu(run)->calls.sites.count; i++) {
        const struct call_site *site = &run_gpu(run)->calls.sites.items[i];
        if (site->role == role && site->exposed_ns > (best ? best->exposed_ns : 0)) best = site;
    }
    return best;
}

void state_copies(struct statement *statement) {
    const struct run *run = statement->run;
    if (copies_are_faults(run)) {
        state_migrations(statement);
        return;
    }
    const int64_t exposed_ns = lead_device(run)->budget_ns[BUSY_COPY];
    const enum call_role role = copying_role(run);
    const struct call_site *site = most_exposed_site(run, role);
    buffer_printf(&statement->text, "%s%s of copies with no compute beside them",
                  time_a_frame(run, exposed_ns).text, a_frame(run));
    if (site) {
        buffer_printf(&statement->text, ", %s of it by %s%s",
                      units_share(MIN(ratio(site->exposed_ns, exposed_ns), 1)).text,
                      short_name(call_name(run, site)).text,
                      role == CALL_PAGEABLE_COPY ? " of pageable memory" : "");
        statement_add_zone(statement, site->zone);
        statement_add_line(statement, site);
    } else if (run_gpu(run)->copies.count) {
        buffer_printf(&statement->text, "; the largest part is %s",
                      trace_symbol(run->trace, run_gpu(run)->copies.items[0].name));
    }
    statement->finding.advice =
        role == CALL_PAGEABLE_COPY ? "Pin the host memory, and copy on a stream of its own."
        : site ? "Copy less, or asynchronously: from pinned memory, on a stream of its own."
               : "Copy less, or on a stream of its own beside the kernels.";
    statement->finding.saving_ns = saving_of(run, exposed_ns);
    show_copies(statement);
    statement_show_sites(statement, COPY_ROLES);
}

static void report_copies(const struct inquiry *inquiry, enum call_role role) {
    const struct run *run = inquiry->run;
    if (has_gpu_time(run) && run_gpu(run)->bound != BOUND_COPY && !copies_are_faults(run) &&
        is_worth_a_line(run, lead_device(run)->budget_ns[BUSY_COPY]) && copying_role(run) == role)
        report(inquiry, state_copies);
}

void find_pageable_copies(const struct inquiry *inquiry) {
    report_copies(inquiry, CALL_PAGEABLE_COPY);
}

void find_synchronous_copies(const struct inquiry *inquiry) {
    report_copies(inquiry, CALL_SYNCHRONOUS_COPY);
}

void find_exposed_copies(const struct inquiry *inquiry) {
    report_copies(inquiry, CALL_LAUNCH);
}

void state_communication(struct statement *statement) {
    const struct run *run = statement->run;
    const struct gpu_figures *gpu = run_gpu(run);
    const int64_t exposed_ns = lead_device(run)->budget_ns[BUSY_COMMUNICATION];
    const double covered = 1 - MIN(ratio(exposed_ns, lead_device(run)->work_ns[BUSY_COMMUNICATION]), 1);
    buffer_printf(&statement->text, "%s%s of communication with no compute beside it (%s is overlapped)",
                  time_a_frame(run, exposed_ns).text, a_frame(run),
                  covered > 0 ? units_share(covered).text : "none");
    evidence_heading(&statement->finding.evidence, "The kernels, on all GPUs", "Total", "Count");
    for (size_t i = 0; i < gpu->kernels.count; i++) {
        const struct work_figures *kernel = &gpu->kernels.items[i];
        if (kernel->family == FAMILY_COMMUNICATION)
            evidence_add(&statement->finding.evidence, (struct link){.kind = LINK_KERNEL, .id = kernel->name},
                         trace_symbol(run->trace, kernel->name), units_time(kernel->stats.total_ns).text,
                         units_count((uint64_t)kernel->stats.count).text);
    }
    statement->finding.waits_for_ranks = true;
    statement->finding.advice = "Overlap it with compute. Its time includes waiting for the slowest rank.";
    statement->finding.saving_ns = saving_of(run, exposed_ns);
}

void find_exposed_communication(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (has_gpu_time(run) && is_worth_a_line(run, lead_device(run)->budget_ns[BUSY_COMMUNICATION]) &&
        (run_gpu(run)->bound != BOUND_COMMUNICATION || run_gpu(run)->bound_cause == IDLE_RANKS))
        report(inquiry, state_communication);
}

/* An allocation is part of the loop if at least half of the runtime frames have it. */
static int64_t steady_cost_ns(const struct run *run, const struct call_site **largest) {
    const size_t frames = run->phase == PHASE_RUNTIME ? run_frames_in_scope(run) : 0;
    int64_t sum_ns = 0;
    *largest = NULL;
    for (size_t i = 0; i < run_gpu(run)->calls.sites.count; i++) {
        const struct call_site *site = &run_gpu(run)->calls.sites.items[i];
        if (site->role != CALL_ALLOCATION || !frames || site->frames < 2 || 2 * site->frames < frames)
            continue;
        sum_ns += site->cost_ns;
        if (!*largest || site->cost_ns > (*largest)->cost_ns) *largest = site;
    }
    return sum_ns;
}

bool allocations_explain_idling(const struct run *run) {
    const struct call_site *site = NULL;
    return 2 * steady_cost_ns(run, &site) > run_gpu(run)->idle.total.ns[IDLE_IN_CALL];
}

void state_allocations(struct statement *statement) {
    const struct run *run = statement->run;
    const struct call_site *site = NULL;
    const int64_t cost_ns = steady_cost_ns(run, &site);
    if (!site) return;
    buffer_printf(&statement->text, "%s%s lost to allocating in the loop: ", time_a_frame(run, cost_ns).text,
                  a_frame(run));
    if (2 * site->cost_ns < cost_ns) buffer_add(&statement->text, "the largest part is ");
    state_habit(statement, &(struct habit){*site, site});
    statement->finding.advice = ALLOCATION_ADVICE;
    statement->finding.saving_ns = saving_of(run, cost_ns);
    statement_show_sites(statement, 1U << CALL_ALLOCATION);
}

void find_loop_allocations(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct call_site *site = NULL;
    if (has_gpu_time(run) && is_worth_a_line(run, steady_cost_ns(run, &site)) &&
        !(run_gpu(run)->bound_cause == IDLE_IN_CALL && allocations_explain_idling(run)))
        report(inquiry, state_allocations);
}

/* A zone that looks heavy only for one call into the driver. */
void find_slow_call(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    for (size_t i = 0; i < run_gpu(run)->calls.sites.count; i++) {
        const struct call_site *site = &run_gpu(run)->calls.sites.items[i];
        const struct span call = call_span(&run->trace->gpu.calls.items[site->longest]);
        if ((site->role != CALL_OTHER && site->role != CALL_ALLOCATION) || site->zone == NO_ID ||
            span_length(call) < run_gpu_scope_ns(run) / LONG_WAIT_ONE_IN)
            continue;
        const double share = ratio(span_length(call), run_zones(run)[site->zone].self_ns);
        if (share <= 0.5 || share > 1) continue;
        struct statement statement = {.run = run, .finding = {.link = link_to_moment_of(run, site->longest)}};
        buffer_printf(&statement.text, "One %s takes %s, at %s", short_name(call_name(run, site)).text,
                      units_time(span_length(call)).text, units_moment(call.start_ns, NS_PER_MS).text);
        statement_add_line(&statement, site);
        buffer_printf(&statement.text, ": %s of the self time", units_share(share).text);
        statement_add_zone(&statement, site->zone);
        statement_report(inquiry, &statement);
        return;
    }
}

/* Where the host bounds the GPU the verdict tells of its gaps, and where there are frames, a gap is a slow
 * one. */
void find_long_gap(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!has_gpu_time(run) || !run_gpu(run)->load_is_known || run_frames(run)->count) return;
    const struct gpu_figures *gpu = run_gpu(run);
    const struct idle_gap gap = {lead_device(run)->longest_gap, gpu->lead_device, gpu->idle.track};
    if (span_length(gap.span) < LONG_GAP_NS ||
        (gpu->bound_cause > IDLE_SYNC && gpu->bound_cause < IDLE_CAUSE_COUNT))
        return;
    struct statement statement = {.run = run,
                                  .finding = {.link = {.kind = LINK_TIME, .id = gap.track, .span = gap.span},
                                              .saving_ns = span_length(gap.span)}};
    buffer_printf(&statement.text, "The GPU has nothing to do for %s at %s",
                  units_time(span_length(gap.span)).text, units_moment(gap.span.start_ns, NS_PER_MS).text);
    statement_add_zone(&statement, gpu_gap_zone(run, &gap));
    statement_report(inquiry, &statement);
}
