/* "ranks" among the results: each process's steps, collectives and costs, to set beside other ranks and runs.
 */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/ranks/rank.h"
#include "core/base/packed.h"
#include "core/summary/format.h"

static void code_lengths(struct codec codec, struct length_stats *lengths) {
    codec_total(codec, "total_ns", &lengths->total_ns);
    codec_length(codec, "mean_ns", &lengths->mean_ns);
    codec_length(codec, "p50_ns", &lengths->p50_ns);
    codec_length(codec, "p95_ns", &lengths->p95_ns);
    codec_length(codec, "p99_ns", &lengths->p99_ns);
    codec_length(codec, "min_ns", &lengths->min_ns);
    codec_length(codec, "max_ns", &lengths->max_ns);
    codec_real(codec, "stddev_ns", &lengths->stddev_ns, 0, (double)LIMIT_TIME_NS, REQUIRED);
}

/* The marker and the frame model are those of the file's scope. */
static void code_loop(struct codec codec, struct loop_facts *loop) {
    const struct fixed_choices *choices = &codec.coding->summary->lender.choices;
    struct frame_stats *stats = &loop->stats;
    codec_flag(codec, "has_single_frames", &loop->has_single_frames);
    if (codec.coding->version > 1) codec_flag(codec, "are_estimated", &loop->are_estimated);
    codec_count(codec, "before_scope", &stats->first);
    codec_count(codec, "to_end_of_scope", &stats->end);
    codec_check(codec, "before_scope", stats->first <= stats->end);
    codec_count(codec, "loading", &stats->loading);
    codec_count(codec, "mid_run_loading", &stats->mid_run_loading);
    codec_count(codec, "runtime", &stats->runtime);
    codec_count(codec, "hitches", &stats->hitch_count);
    codec_count(codec, "stalls", &stats->stall_count);
    codec_count(codec, "periods", &stats->periods);
    codec_length(codec, "span_ns", &stats->span_ns);
    codec_total(codec, "loading_ns", &stats->loading_ns);
    codec_total(codec, "mid_run_loading_ns", &stats->mid_run_loading_ns);
    codec_length(codec, "period_ns", &stats->period_ns);
    codec_time(codec, "gap_ns", &stats->gap_ns);
    if (codec_is_present(codec, "most_in_flight", stats->most_in_flight > 0)) {
        codec_count(codec, "most_in_flight", &stats->most_in_flight);
        codec_length(codec, "clock_ns", &stats->clock_ns);
    }
    code_lengths(codec_object(codec, "frame"), &stats->lengths);
    code_lengths(codec_object(codec, "marker"), &stats->own);
    if (!codec_has_read(codec)) return;
    loop->marker = choices->marker.name;
    loop->source = choices->marker.source;
    loop->frame_model = choices->frame_model;
}

static void code_claims(struct codec codec, uint32_t *claims) {
    static const char *const keys[RANK_EVIDENCE_COUNT] = {[RANK_RECORDED] = "recorded",
                                                          [RANK_COMMUNICATOR] = "communicator",
                                                          [RANK_VARIABLE] = "variable",
                                                          [RANK_MPI_VARIABLE] = "mpi_variable",
                                                          [RANK_SLURM_VARIABLE] = "slurm_variable",
                                                          [RANK_THREAD_NAME] = "thread_name"};
    for (enum rank_evidence evidence = 0; evidence < RANK_EVIDENCE_COUNT; evidence++) {
        if (!codec_writes(codec)) claims[evidence] = NO_ID;
        if (!keys[evidence] || !codec_is_present(codec, keys[evidence], true)) continue;
        codec_number(codec, keys[evidence], &claims[evidence]);
        codec_check(codec, keys[evidence], claims[evidence] < HIGHEST_RANK || claims[evidence] == NO_ID);
    }
}

static void code_rank_breakdown(struct codec codec, struct rank *rank) {
    if (!codec_object_if(codec, "budget", rank->thread != NULL, &codec)) return;
    codec_kept_text(codec, "thread", &rank->thread, REQUIRED);
    codec_count(codec, "frames", &rank->breakdown_frames);
    codec = codec_object(codec, "ns");
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        codec_integer(codec, STATE_WORDS[state], &rank->breakdown.ns[state], -1, LIMIT_TIME_NS);
}

static void code_kind(struct codec codec, void *item) {
    struct collective_kind *kind = item;
    codec_kept_text(codec, "name", &kind->name, REQUIRED);
    codec_tally(codec, "count", &kind->count);
    codec_total(codec, "total_ns", &kind->total_ns);
    codec_length(codec, "max_ns", &kind->max_ns);
}

/* The context is the rank. */
static void code_cost(struct codec codec, void *item) {
    static const char *const kinds[] = {[COST_ZONE] = "zone", [COST_KERNEL] = "kernel", [COST_GPU] = "gpu"};
    const struct rank *rank = codec.context;
    struct step_cost *cost = item;
    CODEC_WORD(codec, "of", cost->kind, kinds);
    codec_kept_text(codec, "name", &cost->name, REQUIRED);
    codec_column(codec, "us", &cost->us, rank->steps.count, 0, LIMIT_TIME_NS / NS_PER_US);
    for (size_t i = 0; i < rank->steps.count && codec_has_read(codec); i++)
        codec_add_length(codec, "us", cost->us[i] * NS_PER_US);
}

static void write_packed(struct codec codec, const char *key, struct buffer *text) {
    codec_packed(codec, key, &(const char *){buffer_text(text)});
    free(text->text);
    *text = (struct buffer){0};
}

static void write_times(struct codec codec, const struct rank *rank) {
    struct buffer text = {0};
    int64_t last_ns = 0;
    for (size_t i = 0; i < rank->steps.count; i++) {
        const struct step step = rank->steps.items[i];
        packed_add(&text, step.start_ns - last_ns);
        packed_add(&text, step.length_ns);
        packed_add(&text, step.waited_ns);
        last_ns = step.start_ns + step.length_ns;
    }
    write_packed(codec, "steps", &text);
    struct collective last = {0};
    for (size_t i = 0; i < rank->collectives.count; last = rank->collectives.items[i++]) {
        const struct collective one = rank->collectives.items[i];
        packed_add(&text, one.end_ns - last.end_ns);
        packed_add(&text, one.end_ns - one.start_ns);
        packed_add(&text, one.waited_ns - last.waited_ns);
        packed_add(&text, one.kind);
        packed_add(&text, one.step == NO_ID ? 0 : one.step + 1);
    }
    write_packed(codec, "collectives", &text);
}

static void read_steps(struct codec codec, struct rank *rank) {
    struct unpacker text = {.at = ""};
    codec_packed(codec, "steps", &text.at);
    while (codec_has_read(codec) && packed_has_more(&text)) {
        struct step step = {.start_ns = packed_take_time(&text, false)};
        step.length_ns = packed_take(&text, 0, LIMIT_TIME_NS - MAX(step.start_ns, 0));
        step.waited_ns = packed_take(&text, 0, LIMIT_TIME_NS);
        text.last_ns += step.length_ns;
        codec_add_length(codec, "steps", step.length_ns + step.waited_ns);
        ARRAY_PUSH(rank->steps, step);
    }
    codec_keep(codec, rank->steps.items);
    codec_check(codec, "steps",
                !text.damaged && (rank->has_steps ? rank->steps.count > 0 : rank->steps.count <= 1));
}

static void read_collectives(struct codec codec, struct rank *rank) {
    struct unpacker text = {.at = ""};
    int64_t waited_ns = 0;
    codec_packed(codec, "collectives", &text.at);
    while (codec_has_read(codec) && packed_has_more(&text)) {
        struct collective one = {.end_ns = packed_take_time(&text, false)};
        one.start_ns = one.end_ns - packed_take(&text, 0, LIMIT_TIME_NS);
        one.waited_ns = waited_ns +=
            packed_take(&text, -LIMIT_TIME_NS - waited_ns, LIMIT_TIME_NS - waited_ns);
        one.kind = (uint32_t)packed_take(&text, 0, (int64_t)rank->kinds.count - 1);
        one.step = (uint32_t)packed_take(&text, 0, (int64_t)rank->steps.count) - 1;
        codec_add_length(codec, "collectives", one.end_ns - one.start_ns);
        ARRAY_PUSH(rank->collectives, one);
    }
    codec_keep(codec, rank->collectives.items);
    codec_check(codec, "collectives", !text.damaged && (rank->steps.count || !rank->collectives.count));
}

/* A file of release 1.1 lacks the work that the steps do not cover. The end of the ranges, and the kernels'
 * time spread evenly over the steps, are the nearest that it has. */
static void estimate_overhang(struct codec codec, struct rank *rank) {
    const struct gpu_figures *gpu = CODED(codec, GPU);
    if (!rank->has_steps || coded_frames(codec)->processes.count) return;
    const struct step last = ARRAY_LAST(rank->steps);
    const int64_t launched_ns =
                      gpu->devices.count ? gpu->devices.items[gpu->lead_device].work_ns[BUSY_COMPUTE] : 0,
                  queued_ns = MAX(MIN(launched_ns,
                                      codec.coding->trace->work_span.end_ns - rank->steps.items[0].start_ns) -
                                      rank_total(rank).length_ns,
                                  0);
    for (size_t i = 0; i < rank->steps.count; i++)
        rank->steps.items[i].queued_ns = queued_ns / (int64_t)rank->steps.count;
    rank->after_loop_ns =
        MAX(codec.coding->trace->ranges_span.end_ns - (last.start_ns + last.length_ns + queued_ns), 0);
}

static void code_overhang(struct codec codec, struct rank *rank) {
    if (codec_has_read(codec) && !codec_has(codec, "after_loop_ns")) {
        estimate_overhang(codec, rank);
        return;
    }
    codec_length(codec, "after_loop_ns", &rank->after_loop_ns);
    if (!codec_is_present(codec, "queued_ns", rank_total(rank).queued_ns != 0)) return;
    int64_t *written_ns = memory_alloc(rank->steps.count, sizeof *written_ns), *queued_ns = written_ns;
    for (size_t i = 0; i < rank->steps.count; i++) written_ns[i] = rank->steps.items[i].queued_ns;
    codec_column(codec, "queued_ns", &queued_ns, rank->steps.count, -LIMIT_TIME_NS, LIMIT_TIME_NS);
    for (size_t i = 0; i < rank->steps.count && codec_has_read(codec); i++) {
        rank->steps.items[i].queued_ns = queued_ns[i];
        codec_add_length(codec, "queued_ns", llabs(queued_ns[i]));
    }
    free(written_ns);
}

static void code_numbers(struct codec codec, struct rank *rank) {
    int64_t *written = memory_alloc(rank->steps.count, sizeof *written), *shifts = written;
    bool has_any = false;
    for (size_t i = 0; i < rank->steps.count; i++)
        has_any |= (written[i] = rank->steps.items[i].renumbered) != 0;
    if (codec_is_present(codec, "renumbered_by", has_any)) {
        codec_column(codec, "renumbered_by", &shifts, rank->steps.count, -1, INT32_MAX);
        for (size_t i = 0; i < rank->steps.count && codec_has_read(codec); i++)
            rank->steps.items[i].renumbered = shifts[i];
    }
    free(written);
}

static void code_rank(struct codec codec, void *item) {
    struct rank *rank = item;
    codec_number(codec, "pid", &rank->pid);
    codec_number(codec, "tid", &rank->tid);
    code_claims(codec_object(codec, "number_by"), rank->claims);
    code_loop(codec_object(codec, "loop"), &rank->loop);
    code_rank_breakdown(codec, rank);
    codec_flag(codec, "has_steps", &rank->has_steps);
    codec_count(codec, "frames_before_steps", &rank->first_frame);
    codec_total(codec, "exposed_ns", &rank->exposed_ns);
    CODEC_LIST(codec, "communication", rank->kinds, code_kind, 0);
    if (codec_writes(codec)) {
        write_times(codec, rank);
    } else {
        read_steps(codec, rank);
        read_collectives(codec, rank);
    }
    code_overhang(codec, rank);
    code_numbers(codec, rank);
    codec_flag(codec, "has_all_zones", &rank->has_all_zones);
    codec.context = rank;
    CODEC_LIST(codec, "costs", rank->costs, code_cost, 0);
    if (codec_has_read(codec)) rank_average_costs(rank);
}

void code_ranks(struct codec codec, void *item) {
    struct ranks *ranks = item;
    CODEC_LIST(codec, "items", *ranks, code_rank, 0);
    codec_check(codec, "items", ranks->count >= MAX(coded_frames(codec)->processes.count, 1));
}
