/* From the processes of a run to its ranks. */
#include "core/analysis/ranks/reduction.h"

#include <string.h>

#include "core/analysis/lender.h"
#include "core/analysis/waits/waiting.h"
#include "core/base/text.h"
#include "core/base/units.h"

/* A step lasts until the next begins, in any frame model: the other ranks wait for the gaps too. */
static void add_steps(struct rank *rank, const struct run *run, const struct frames *frames) {
    const struct frame_stats *stats = &rank->loop.stats;
    rank->has_steps = frames->count && stats->runtime && run_covers_runtime(run);
    if (!rank->has_steps) {
        const struct span span = scope_hull(run_scope(run), run->trace->events_span);

        if (span_length(span) > 0)
            ARRAY_PUSH(rank->steps, (struct step){.start_ns = span.start_ns, .length_ns = span_length(span)});
        return;
    }
    for (rank->first_frame = stats->first; frames_is_loading(frames, rank->first_frame);) rank->first_frame++;
    for (size_t i = rank->first_frame; i < stats->end; i++)
        ARRAY_PUSH(rank->steps,
                   (struct step){.start_ns = frames->start_ns[i],
                                 .length_ns = frames_turn_end_ns(frames, i) - frames->start_ns[i],
                                 .queued_ns = frames->queued_ns ? frames->queued_ns[i] : 0,
                                 .renumbered = (int64_t)frames_number(frames, i) - (int64_t)(i + 1)});
}

static void add_breakdown(const struct reduction *reduction, const struct frames *frames) {
    const struct run *run = reduction->run;
    struct rank *rank = reduction->rank;
    if (reduction->track == NO_ID) return;
    rank->thread = memory_string(run->trace->tracks.items[reduction->track].name);
    if (reduction->track == run_breakdown(run)->track) {
        rank->breakdown = run_breakdown(run)->breakdown;
        rank->breakdown_frames = run_frames_to_average(run);
    } else {
        struct scope scope = {0};
        frames_phase_scope(frames, run->phase, &run->limit, &scope);
        rank->breakdown = waits_breakdown_of_scope(&run_states(run)->tracks[reduction->track], &scope,
                                                   run->trace->events_span);
        rank->breakdown_frames =
            run_frames_to_average(run) ? scope_count_times(&scope, frames->start_ns, frames->count) : 0;
        scope_free(&scope);
    }
    rank->breakdown = states_mark_unseen(run_states(run), rank->breakdown);
}

/* What is said of the whole file tells nothing of one rank among several. */
static void add_claims(const struct reduction *reduction) {
    static const char thread_name[] = "MPI Rank ";
    const struct trace *trace = reduction->run->trace;
    const struct rank_claims *claims = &trace->capture.rank_claims;
    struct rank *rank = reduction->rank;
    memset(rank->claims, 0xff, sizeof rank->claims);
    for (const struct rank_claim *claim = claims->items; claim < ARRAY_END(*claims); claim++)
        if (claim->pid == NO_ID ? !reduction->process : claim->pid == rank->pid)
            rank->claims[claim->evidence] = claim->rank;
    for (const struct track *track = trace->tracks.items; track < ARRAY_END(trace->tracks); track++) {
        int64_t number = 0;
        if (reduction_has_track(reduction, track) && text_starts_with(track->name, thread_name) &&
            units_parse_count(track->name + strlen(thread_name), &number) && number < HIGHEST_RANK)
            rank->claims[RANK_THREAD_NAME] = (uint32_t)number;
    }
}

static struct rank reduce(const struct run *run, const struct process *process, const struct frames *frames,
                          uint32_t track) {
    struct rank rank = {.pid = track == NO_ID ? 0 : run->trace->tracks.items[track].process->pid,
                        .tid = track == NO_ID ? 0 : run->trace->tracks.items[track].thread.tid,
                        .loop = {.marker = memory_string_or_null(run->marker.name),
                                 .source = run->marker.source,
                                 .frame_model = run->frame_model,
                                 .has_single_frames = frames->count > 0,
                                 .are_estimated = run_frames_are_estimated(run),
                                 .stats = frames == run_frames(run) ? *run_frame_stats(run)
                                                                    : frames_describe(frames, &run->limit)}};
    struct reduction reduction = {.run = run, .process = process, .track = track, .rank = &rank};
    add_claims(&reduction);
    add_steps(&rank, run, frames);
    reduction_add_overhang(&reduction, frames);
    add_breakdown(&reduction, frames);
    reduction_add_communication(&reduction);
    reduction_add_costs(&reduction);
    coverage_free(&reduction.on_cpu);
    coverage_free(&reduction.on_gpu);
    return rank;
}

/* Processes with no marker of their own are ranks if they communicate, and share the steps of the one that
 * has. */
bool run_has_several_ranks(const struct run *run) {
    const struct trace *trace = run->trace;
    const struct ranks *lent = lent_result(run, ANALYSIS_RANKS);
    if (lent) return lent->count > 1;
    size_t count = run_frames(run)->processes.count;
    for (size_t i = 0; trace->processes.count > 1 && i < trace->processes.count && count < 2; i++)
        count += process_communicates(run, &trace->processes.items[i]);
    return count > 1;
}

static void reduce_unmarked(struct ranks *ranks, const struct run *run) {
    const struct trace *trace = run->trace;
    if (!run_has_several_ranks(run)) {
        ARRAY_PUSH(*ranks, reduce(run, NULL, run_frames(run), run_lead_track(run)));
        return;
    }
    for (const struct process *process = trace->processes.items; process < ARRAY_END(trace->processes);
         process++)
        if (process_communicates(run, process))
            ARRAY_PUSH(*ranks, reduce(run, process, run_frames(run), process->main_track));
}

static void *make_ranks(const struct run *run, struct task *task) {
    const struct frames *frames = run_frames(run);
    struct ranks *ranks = memory_zeroed(1, sizeof *ranks);
    for (size_t i = 0; i < frames->processes.count; i++) {
        const struct process_frames *process = &frames->processes.items[i];
        const struct frames *own = process->own ? process->own : frames;
        task_advance(task, (double)i / (double)frames->processes.count);
        ARRAY_PUSH(*ranks, reduce(run, trace_find_process(run->trace, process->pid), own, own->track));
    }
    if (!ranks->count) reduce_unmarked(ranks, run);
    return ranks;
}

static void release_ranks(void *ranks) {
    ranks_free(ranks);
}

const struct analysis ranks_analysis = {.stage = "Timing the ranks",
                                        .inputs = QUERY_MARKER | QUERY_FRAME_MODEL | QUERY_SCOPE,
                                        .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                 NEEDS(STATES) | NEEDS(BREAKDOWN) | NEEDS(NOISE),
                                        .make = make_ranks,
                                        .release = release_ranks};
