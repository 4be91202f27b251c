/* A rule is a row of the table in rules.c, and a function of the shared analyses. */
#pragma once

#include "core/diagnose/causes/cause.h"
#include "core/diagnose/compare/trend.h"
#include "core/diagnose/findings.h"

/* Less of the loop than this is within what two runs of one program differ by. */
static const double PROBLEM_SHARE = 0.05;

/* When a rule's findings are problems, unless they weigh themselves. */
enum problem_when {
    NEVER,
    IF_COSTLY, /* the saving is PROBLEM_SHARE of the loop or more */
};

/* What a rule looks at, and where its findings go. */
struct inquiry {
    const struct rule *rule;
    const struct run *run;               /* NULL for a comparison; of a job, the one with its lead rank */
    const struct run *usual_run;         /* of a job: the one with its usual rank */
    const struct comparison *comparison; /* these four are NULL where they are not the subject */
    const struct job *job;
    const struct trend *trend;
    const struct omissions *omissions;
    struct findings *findings;
};

typedef void rule_check(const struct inquiry *inquiry);

struct rule {
    const char *code;
    rule_check *check;
    enum rule_subject subject;
    enum tone tone;
    enum problem_when problem;
    const char *advice;
};

/* In the order in which their notes are listed. Ends with a row that has no code. */
extern const struct rule RULES[];

/* Adds a finding. The rule supplies the code and the severity, and the tone and advice unless the finding has
 * its own. */
void inquiry_report(const struct inquiry *inquiry, struct finding finding);
/* The same for a notice that leads to the facts of the capture. Takes ownership of `text` and `fix`
 * (optional). */
void inquiry_notice(const struct inquiry *inquiry, char *text, char *fix);
/* Time in scope, as a saving. */
int64_t saving_of(const struct run *run, int64_t total_ns);

/* pattern_rules.c */
rule_check find_hitches, find_uneven_frames, find_periodic_frames, find_two_kinds, find_drift,
    find_step_change;
/* Whether any of those is more than an aside. */
bool loop_has_pattern(const struct run *run);
/* wait_rules.c */
rule_check find_thread_waits, find_io_waits, find_capped_rate, find_sleeps, find_communication_waits,
    find_gil_wait, find_starvation, find_garbage_collection;
/* Whether one of those tells of this place, as more than an aside. */
bool loop_has_steady_wait(const struct run *run, const struct place *place);
/* frame_rules.c */
rule_check find_frame_gaps, find_loading_frames, find_long_startup, find_lagging_process, find_steady_frames,
    find_varying_frames;
/* work_rules.c */
rule_check find_heaviest_zone, find_heaviest_function;
/* gpu_rules.c */
rule_check find_idle_gpu, find_busy_gpu, find_lagging_device, find_heaviest_kernel, notice_lost_kernels;
rule_check notice_overlong_kernels;
/* gpu_cost_rules.c */
rule_check find_sync_wait, find_pageable_copies, find_synchronous_copies, find_exposed_copies,
    find_exposed_communication, find_migrations, find_loop_allocations, find_tiny_kernels, find_long_gap,
    find_slow_call;
/* capture_rules.c */
rule_check notice_stale_export, notice_temporary_export, notice_partial_export, notice_missing_stacks,
    notice_no_nvtx, notice_no_zones, notice_no_frames, notice_totals, notice_no_threads,
    notice_kit_without_kernels, notice_overlapping_frames;
/* loop_rules.c */
rule_check notice_silent_workers;
/* loss_rules.c */
rule_check notice_damaged_rows, notice_unknown_names, notice_bad_samples, notice_unfinished_ranges,
    notice_empty_ranges, notice_long_names, notice_missing_launches, notice_plot_rows;
/* sample_rules.c */
rule_check notice_leaf_only_samples, notice_other_programs;
/* tracing_rules.c */
rule_check notice_traced_nvtx, notice_lost_hook, notice_flood;
/* comparison_rules.c */
rule_check doubt_same_file, doubt_ranks, doubt_gpu, doubt_cpu, doubt_command, doubt_process_count,
    doubt_profiler, doubt_phase, doubt_few_frames, doubt_verdict;

/* rank_rules.c */
rule_check find_slow_ranks, find_slow_host, find_moving_straggler, find_least_waiting_rank,
    find_slow_communication, find_lagging_rank, find_stopped_rank, find_balanced_ranks;
/* job_rules.c */
rule_check notice_missing_ranks, notice_doubled_ranks, notice_counted_ranks, notice_ranks_apart,
    notice_unmatched_collectives, notice_no_collectives, notice_clock_skew, notice_unreadable_files,
    notice_other_jobs, notice_repeated_files, notice_other_exports;
/* series_rules.c */
rule_check find_slower_runs, find_faster_runs, find_steady_series, notice_odd_runs, notice_unordered_runs;

/* Reports "3 rows FATE", unless there are none. */
void inquiry_loss(const struct inquiry *inquiry, size_t count, const char *noun, const char *fate);

/* trace_rules.c */
rule_check notice_open_trace, notice_overflowed_trace, notice_unknown_events, notice_damaged_events,
    notice_stray_ends, notice_mended_json;
