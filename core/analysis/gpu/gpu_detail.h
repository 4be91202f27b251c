/* One kernel, site or zone, split up on demand: by launch shape, by zone, by Python line, by kernel. */
#pragma once

#include "core/analysis/gpu/gpu_calls.h"
#include "core/analysis/run.h"
#include "core/analysis/stats.h"
#include "core/analysis/tally.h"

/* What the ids of a tally are: zones, symbols, or sites among the stacks. The caller frees all tallies. */
enum tally_subject { OF_ZONES, OF_WORK, OF_LINES };

void tally_add_name(struct buffer *out, const struct trace *trace, enum tally_subject subject, uint32_t id);

/* Where one variant's work in scope came from. */
struct kernel_origins {
    struct tallies zones, lines;
    struct range_ref slowest; /* NO_RANGE if it has no such work */
};

struct kernel_origins kernel_origins_find(const struct run *run, uint32_t name);
void kernel_origins_free(struct kernel_origins *origins);
/* By operation, for the caller to free. NULL if the task was cancelled. */
struct stats *gpu_operation_stats(const struct run *run, struct task *task);

/* The lines of the user's own Python that made a site's calls: of those that have a backtrace, or else those
 * in which a periodic sample fell. */
struct tallies gpu_site_lines(const struct run *run, const struct call_site *site);

/* By variant: what was launched while a zone was open in scope, whatever was open inside it. */
struct tallies zone_launched_work(const struct run *run, uint32_t zone);
/* Over the zone's ranges. */
struct counter_total zone_counter_total(const struct run *run, uint32_t zone, const struct counter *counter);
