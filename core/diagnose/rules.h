/* A rule is a row of the table in rules.c: a code, a function that finds it in the shared analyses, and for a
 * finding a function that puts it into words. */
#pragma once

#include "core/diagnose/ranking.h"
#include "core/diagnose/remedies/remedies.h"
#include "core/diagnose/words/words.h"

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
    rule_check *check; /* NULL where the check of an earlier row finds this code too */
    enum rule_subject subject;
    enum tone tone;
    const char *advice;   /* optional */
    rule_words *tell;     /* NULL for a notice */
    bool follows_ranking; /* it reads the findings that were priced */
};

/* In the order in which their notes are listed. Ends with a row that has no code. */
extern const struct rule RULES[];

/* Adds a finding, which takes the grounds, and returns it until the next is added. The rule supplies the code
 * unless the finding has its own, and the grounds' cause supplies the zone, the thread and the function. */
struct finding *inquiry_find(const struct inquiry *inquiry, struct finding finding, struct grounds grounds);
/* Adds a notice with this text and the rule's advice, and returns it until the next is added. One about a
 * capture leads to its facts. */
PRINTF_LIKE(2) struct finding *inquiry_notice(const struct inquiry *inquiry, const char *format, ...);
/* Gives the last notice some lines to type (optional), which it takes. */
void inquiry_add_fix(const struct inquiry *inquiry, char *fix);

/* rules/pattern_rules.c */
rule_check find_patterns;
/* What a cost saves that lies in frames outside the run's graph, going by a replay of one of them. */
int64_t price_apart_ns(const struct run *run, struct excess excess, struct subject place, int64_t cost_ns);
/* rules/wait_rules.c */
rule_check find_waits, find_gil_wait, find_garbage_collection;
/* Takes this share of the loop's time out of all that its thread runs. */
struct change change_of_running(const struct run *run, double share);
/* remedies/kernel_faults.c and remedies/torch_faults.c */
rule_check find_kernel_faults, find_inline_loader, find_anomaly_detection, find_memory_growth;
/* rules/known_rules.c */
rule_check find_known_zones, find_render_products;
/* rules/frame_rules.c */
rule_check find_frame_gaps, find_loading_frames, find_long_startup, find_work_after_loop, find_slow_requests,
    find_laggard, find_calm;
/* rules/work_rules.c */
rule_check find_heaviest_zone, find_heaviest_function, find_nothing_else;
/* rules/waste_rules.c and rules/gpu_rules.c */
rule_check find_waste, find_lost_work, find_lagging_device, find_heaviest_kernel, find_long_gap,
    find_slow_call;
/* rules/rank_rules.c */
rule_check find_delays, find_least_waiting_rank, find_slow_communication, find_stopped_rank,
    find_balanced_ranks;
/* rules/series_rules.c */
rule_check find_slower_runs, find_faster_runs, find_steady_series;

/* notices/capture_notices.c */
rule_check notice_stale_export, notice_temporary_export, notice_unknown_layout, notice_partial_export,
    notice_missing_stacks, notice_no_nvtx, notice_no_zones, notice_no_frames, notice_totals,
    notice_no_threads, notice_kit_without_kernels, notice_overlapping_frames;
/* notices/known_notices.c */
rule_check notice_profiler_cost, notice_masked_zones, notice_known_output;
/* notices/loop_notices.c */
rule_check notice_silent_workers;
/* notices/loss_notices.c */
rule_check notice_loss, notice_unfinished_ranges, notice_lost_kernels, notice_contradictions;
/* notices/sample_notices.c */
rule_check notice_coarse_samples, notice_leaf_only_samples, notice_other_programs;
/* notices/tracing_notices.c */
rule_check notice_traced_nvtx, notice_lost_hook, notice_unmatched_filter, notice_flood;
/* notices/comparison_notices.c */
rule_check doubt_same_file, doubt_ranks, doubt_gpu, doubt_cpu, doubt_command, doubt_process_count,
    doubt_profiler, doubt_phase, doubt_few_frames, doubt_verdict;

/* notices/job_notices.c */
rule_check notice_missing_ranks, notice_doubled_ranks, notice_counted_ranks, notice_ranks_apart,
    notice_unmatched_collectives, notice_no_collectives, notice_clock_skew, notice_omissions;
/* notices/series_notices.c */
rule_check notice_odd_runs, notice_unordered_runs;

/* notices/trace_notices.c */
rule_check notice_open_trace, notice_overflowed_trace, notice_mended_json;
