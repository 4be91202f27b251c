/* Makes a run's graph: first the threads and streams of each stretch, then each kind of dependency. */
#include "core/graph/builder.h"

#include "core/analysis/gpu/gpu_figures.h"

/* Beyond so many ranks in one capture, the others keep their recorded arrivals. */
enum { MOST_RANKS = 16 };

static bool launches_in(const struct track *track, struct span span) {
    const struct launched *launched = &track->launched;
    return search_at_least(launched->time_ns, 0, launched->count, span.start_ns) <
           search_at_least(launched->time_ns, 0, launched->count, span.end_ns);
}

/* The thread that runs a process's loop, the others that launch GPU work, and its streams. */
static void add_process(struct graph_builder *builder, uint32_t loop_track) {
    const struct process *process = builder_track(builder, loop_track)->process;
    const uint32_t loop = threads_add(builder, loop_track, NO_ID);
    for (uint32_t id = 0; id < builder->trace->tracks.count; id++) {
        const struct track *track = builder_track(builder, id);
        if (track->process == process && launches_in(track, builder->stretch->span))
            threads_add(builder, id, loop);
    }
    streams_add(builder, process);
}

static bool communicates(const struct graph_builder *builder) {
    const struct graph *graph = builder->graph;
    for (size_t i = stretch_lead(graph, builder->stretch)->first; i < graph->nodes.count; i++)
        if (node_is(&graph->nodes.items[i], NODE_COMMUNICATION)) return true;
    return false;
}

static void add_other_ranks(struct graph_builder *builder) {
    const struct trace *trace = builder->trace;
    const struct process *own = builder_track(builder, builder->graph->lead)->process;
    for (size_t i = 0, ranks = 1; i < trace->processes.count && ranks < MOST_RANKS; i++) {
        const uint32_t id = trace->processes.items[i].main_track;
        if (id == NO_ID || &trace->processes.items[i] == own) continue;
        const struct breakdown states =
            waits_breakdown(&run_states(builder->run)->tracks[id], builder->stretch->span);
        if ((!states.ns[STATE_COMMUNICATION] &&
             !launches_in(builder_track(builder, id), builder->stretch->span)) ||
            !thread_is_affordable(builder->run, id, builder->stretch->span))
            continue;
        add_process(builder, id);
        ranks++;
    }
}

static void build_stretch(struct graph_builder *builder) {
    for (size_t id = 0; id < builder->trace->tracks.count; id++) builder->strand_of[id] = NO_ID;
    builder->work_ends.count = 0;
    add_process(builder, builder->graph->lead);
    if (communicates(builder)) add_other_ranks(builder);
    streams_link(builder);
    syncs_link(builder);
    collectives_link(builder);
    wakes_link(builder);
    traits_mark(builder);
}

/* It takes the stretches. */
static struct graph graph_make(const struct run *run, uint32_t lead, struct stretches stretches,
                               struct span context) {
    const struct trace *trace = run->trace;
    struct graph graph = {.trace = trace, .stretches = stretches, .lead = stretches.count ? lead : NO_ID};
    struct graph_builder builder = {.run = run,
                                    .trace = trace,
                                    .graph = &graph,
                                    .context = context,
                                    .strand_of = memory_alloc(trace->tracks.count, sizeof(uint32_t)),
                                    .waits = memory_zeroed(trace->tracks.count, sizeof(struct thread_waits)),
                                    .is_input_zone = memory_alloc(run_zone_count(run), sizeof(bool))};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        builder.is_input_zone[zone] = known_name_find(INPUT_ZONES, run_zone_name(run, zone)) != NULL;
    for (size_t i = 0; i < stretches.count; i++) {
        builder.stretch = &stretches.items[i];
        graph.is_by_step = builder.stretch->frame_count > 0;
        graph.whole_ns += span_length(builder.stretch->span);
        build_stretch(&builder);
    }
    clocks_link(&builder);
    graph_finish(&graph);
    for (size_t id = 0; id < trace->tracks.count; id++) {
        ledger_free(&builder.waits[id].ledger);
        free(builder.waits[id].sources.items);
    }
    free(builder.strand_of);
    free(builder.waits);
    free(builder.is_input_zone);
    free(builder.work_ends.items);
    return graph;
}

struct graph graph_of_span(const struct run *run, uint32_t lead, struct stretch stretch) {
    struct stretches stretches = {0};
    stretch.weight = 1;
    if (span_length(stretch.span) > 0 && thread_is_affordable(run, lead, stretch.span))
        ARRAY_PUSH(stretches, stretch);
    /* One wait proves little, so its waker is sought among those around it too. */
    enum { LENGTHS_AROUND = 16 };
    const int64_t reach_ns = MIN(span_length(stretch.span), LIMIT_TIME_NS / LENGTHS_AROUND) * LENGTHS_AROUND;
    const struct span context =
        span_clip((struct span){stretch.span.start_ns - reach_ns, stretch.span.end_ns + reach_ns},
                  run->trace->events_span);
    return graph_make(run, lead, stretches,
                      thread_is_affordable(run, lead, context) ? context : stretch.span);
}

/* Without a loop, the first main thread may only be a launcher's. The one that feeds the GPU matters. */
static uint32_t lead_of(const struct run *run) {
    const uint32_t feeder =
        run_frames(run)->count || !run_has_gpu_work(run) ? NO_ID : run_gpu(run)->idle.track;
    return feeder == NO_ID ? run_lead_track(run) : feeder;
}

static void *make_graph(const struct run *run, struct task *task) {
    const uint32_t lead = trace_has(run->trace, HAS_LANES) && task_continues(task) ? lead_of(run) : NO_ID;
    bool is_sampled = false;
    struct graph graph = graph_make(
        run, lead, lead == NO_ID ? (struct stretches){0} : stretches_choose(run, lead, &is_sampled),
        (struct span){0});
    const struct frame_stats *stats = run_frame_stats(run);
    graph.is_sampled = is_sampled;
    graph.whole_ns = !graph.is_by_step ? mean_of(run_scope_ns(run), (int64_t)MAX(run_frames_in_scope(run), 1))
                     : run->frame_model == FRAME_MODEL_KIT && stats->periods ? stats->period_ns
                                                                             : stats->lengths.mean_ns;
    return memory_copy(&graph, 1, sizeof graph);
}

static void release_graph(void *graph) {
    graph_free(graph);
}

const struct analysis graph_analysis = {.stage = "Following waits",
                                        .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                 NEEDS(STATES) | NEEDS(NOISE) | NEEDS(GPU),
                                        .make = make_graph,
                                        .release = release_graph,
                                        .ignores_phase = run_is_by_frame};
