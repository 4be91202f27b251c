/* What the GPU's rules share: a finding in the making, and the phrases and evidence that several of them use.
 */
#pragma once

#include "core/analysis/gpu/gpu_detail.h"
#include "core/analysis/gpu/gpu_figures.h"
#include "core/diagnose/rules.h"

/* It says nothing while its text is empty. Set `run`. */
struct statement {
    const struct run *run;
    struct buffer text;
    struct finding finding;
};

/* Hands the statement, if it says anything, to the inquiry. */
void statement_report(const struct inquiry *inquiry, struct statement *statement);
/* " in forward", which becomes the finding's subject; nothing for NO_ID. */
void statement_add_zone(struct statement *statement, uint32_t zone);
/* ", from step (train.py:40)", if one line made most of the site's calls. */
void statement_add_line(struct statement *statement, const struct call_site *site);
/* Evidence: the lead device's budget; the zones in which it idles for a cause; and the largest sites of some
 * roles, given as bits. */
void statement_show_breakdown(struct statement *statement);
void statement_show_idle_zones(struct statement *statement, enum idle_cause cause);
void statement_show_sites(struct statement *statement, unsigned roles);

/* A total over the scope, for each frame if there are frames; and " a step", or nothing, to follow it. */
struct figure time_a_frame(const struct run *run, int64_t total_ns);
struct figure count_a_frame(const struct run *run, int64_t count, const char *noun);
const char *a_frame(const struct run *run);

static inline const struct device_figures *lead_device(const struct run *run) {
    return &run_gpu(run)->devices.items[run_gpu(run)->lead_device];
}

static inline bool has_gpu_time(const struct run *run) {
    return run_gpu(run)->devices.count && run_gpu_scope_ns(run);
}

/* The narrowest zone that holds half of the idle time of a cause; failing that, the one that holds the most,
 * if that is a fair part. Or NO_ID. */
uint32_t idlest_zone(const struct run *run, enum idle_cause cause);

struct link link_to_moment_of(const struct run *run, uint32_t call);

/* gpu_cost_rules.c. Each of these is a finding of its own, unless the verdict says it. */
void state_launches(struct statement *statement);
void state_syncs(struct statement *statement);
void state_copies(struct statement *statement);
void state_communication(struct statement *statement);
void state_allocations(struct statement *statement);
/* Whether allocations in the steady loop are most of the time that the device idles for other CUDA calls. */
bool allocations_explain_idling(const struct run *run);
