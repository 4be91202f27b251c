/* Notices of samples that count for less than the rest, or not at all. */
#include "core/analysis/frames/sampled_loop.h"
#include "core/analysis/stacks/profile.h"
#include "core/diagnose/rules.h"

void notice_leaf_only_samples(const struct inquiry *inquiry) {
    const struct stacks *stacks = &inquiry->run->trace->stacks;
    const size_t all = stacks->sample_counts[STACKS_NATIVE], leaf_only = stacks->leaf_only_samples;
    if (!leaf_only || inquiry->run->source != STACKS_NATIVE) return;
    if (leaf_only == all) {
        const unsigned with_callers = RECORD_DWARF_STACKS | RECORD_EVERY_STACK;
        inquiry_notice(inquiry, "No native sample has its callers, so each total is only the function's "
                                "self. For whole stacks, record with:");
        inquiry_add_fix(
            inquiry, memory_string(trace_can_record(inquiry->run->trace, with_callers)
                                       ? nsys_command(with_callers, "PROGRAM").text
                                       : profile_recording_command(inquiry->run->trace, STACKS_NATIVE).text));
        return;
    }
    inquiry_notice(inquiry,
                   "Only the innermost function was recorded for %s of %s. Self counts them all; "
                   "totals, trees and folded stacks are scaled from the other %s. For a stack "
                   "with every sample, record with:",
                   units_count(leaf_only).text, units_counted(all, "native sample").text,
                   units_count(all - leaf_only).text);
    inquiry_add_fix(inquiry,
                    memory_string(profile_recording_command(inquiry->run->trace, STACKS_NATIVE).text));
}

void notice_other_programs(const struct inquiry *inquiry) {
    const struct stacks *stacks = &inquiry->run->trace->stacks;
    if (!stacks->other_samples) return;
    inquiry_notice(inquiry,
                   "The whole machine was sampled: %s of %s other %s left out. To sample only "
                   "the program and its children, record with:",
                   units_counted(stacks->other_samples, "native sample").text,
                   units_count(stacks->other_processes).text,
                   stacks->other_processes == 1 ? "process" : "processes");
    inquiry_add_fix(inquiry,
                    memory_string(profile_recording_command(inquiry->run->trace, STACKS_NATIVE).text));
}

void notice_coarse_samples(const struct inquiry *inquiry) {
    enum { ENOUGH_SAMPLES_A_STEP = 10 };
    const struct run *run = inquiry->run;
    const struct frames *frames = run_frames(run);
    const int64_t interval_ns = run->trace->stacks.python_interval_ns;
    if (!frames->count && run->trace->inferred.too_quick && !run->query->no_marker)
        inquiry_notice(inquiry,
                       "The lines of %s change too quickly for a sample every %s to tell its "
                       "steps apart. The shares of functions still hold.",
                       short_name(run->trace->inferred.too_quick).text, units_time(interval_ns).text);
    const size_t estimated = marker_estimated_steps(run->trace, &run->marker);
    if (frames->count && estimated)
        inquiry_notice(inquiry,
                       "The samples missed the start or the end of %s. Those share the time "
                       "between the ones that were seen, so the mean holds, but a slow one may "
                       "not show. A range around the step gives exact times.",
                       units_counted(estimated, "step").text);
    else if (frames->count && run->marker.source == MARKER_SAMPLES &&
             frames->median_ns < ENOUGH_SAMPLES_A_STEP * interval_ns)
        inquiry_notice(inquiry,
                       "Steps of %s are short for a sample every %s. Each length may be off by "
                       "that much, and some steps may be missed.",
                       units_time(frames->median_ns).text, units_time(interval_ns).text);
}
