/* The change that makes some slow frames as quick as the others. */
#include "core/graph/changes.h"

/* One frame of a stretch. */
struct frame_work {
    int64_t in_place_ns, gpu_wait_ns; /* of the lead thread; the second is a part of the first */
    int64_t launched_ns;              /* of GPU work */
    float host_share, gpu_share;      /* of those that go */
};

static bool is_in_place(const struct node *node, struct subject place) {
    return (!place.has_zone || node->zone == place.zone) &&
           (place.state == STATE_COUNT || node->state == place.state) && !node_is(node, NODE_CAPPED);
}

/* The frame of the stretch that a node of the lead thread is in, or that launched GPU work; else its count.
 * `*cursor` keeps the last answer, which the next is mostly near. */
static size_t frame_of(const struct run *run, const struct graph *graph, const struct stretch *stretch,
                       const struct node *node, size_t *cursor) {
    const struct cuda_call *call = node->call == NO_ID ? NULL : &run->trace->gpu.calls.items[node->call];
    const bool is_launched =
        node_is(node, NODE_ON_GPU) && call &&
        run->trace->tracks.items[call->track].process == run->trace->tracks.items[graph->lead].process;
    if (!is_launched && node->track != graph->lead) return stretch->frame_count;
    const int64_t time_ns = is_launched ? call->start_ns : node->start_ns + span_length(node_span(node)) / 2;
    if (time_ns < stretch->span.start_ns) return stretch->frame_count;
    const size_t first = stretch->first_frame,
                 end = MIN(first + stretch->frame_count + 1, run_frames(run)->count);
    const int64_t *starts_ns = run_frames(run)->start_ns;
    const size_t from = starts_ns[first + *cursor] <= time_ns ? first + *cursor : first;
    return *cursor = MIN(search_ahead(starts_ns, from, end, time_ns + 1) - 1 - first, stretch->frame_count);
}

/* A longer wait for the GPU goes only as far as the frame, or the one before, launched more work than usual.
 * A thread that merely catches up with the GPU now and then loses nothing by it. */
static void shorten_gpu_work(struct frame_work *frames, size_t at, int64_t usual_ns) {
    int64_t wanted_ns = (int64_t)(frames[at].host_share * (double)frames[at].gpu_wait_ns);
    for (size_t i = at + 1; i-- > 0 && at - i < 2;) {
        const int64_t spare_ns =
                          (int64_t)((1 - frames[i].gpu_share) * (double)frames[i].launched_ns) - usual_ns,
                      taken_ns = CLAMP(spare_ns, 0, wanted_ns);
        frames[i].gpu_share += (float)ratio(taken_ns, frames[i].launched_ns);
        wanted_ns -= taken_ns;
    }
}

static int64_t usual_launched_ns(const struct frame_work *frames, size_t count) {
    int64_t *ns = memory_alloc(count, sizeof *ns);
    for (size_t i = 0; i < count; i++) ns[i] = frames[i].launched_ns;
    const int64_t median_ns = select_rank(ns, count, (count - 1) / 2, 0, LIMIT_TOTAL_NS);
    free(ns);
    return median_ns;
}

/* The place's waits for other threads take a fixed time in all frames. Otherwise a worker that is late once
 * would still be late in the frames that follow. */
static void add_edit(struct change *change, uint32_t id, const struct node *node,
                     const struct frame_work *frame) {
    const int64_t waited_ns = node->release_ns - node->start_ns;
    const float share = node_is(node, NODE_ON_GPU) ? frame->gpu_share : frame->host_share;
    if (waited_ns && !node_is(node, NODE_ON_GPU | NODE_DELEGATED) && node->state != STATE_GPU_WAIT)
        ARRAY_PUSH(change->edits,
                   (struct edit){id, share, 1, (int64_t)((1 - (double)share) * (double)waited_ns)});
    else if (share > 0)
        ARRAY_PUSH(change->edits, (struct edit){.node = id, .own = share});
}

struct trimming {
    const struct run *run;
    const struct graph *graph;
    const struct excess *next, *end;
    struct subject place;
    struct change change;
};

/* Returns how much time was to go. */
static int64_t trim_stretch(struct trimming *trimming, const struct stretch *stretch) {
    const struct graph *graph = trimming->graph;
    const uint32_t first = stretch_lead(graph, stretch)->first,
                   end = graph->strands.items[stretch->end_strand - 1].end;
    struct frame_work *frames = memory_zeroed(stretch->frame_count + 1, sizeof *frames);
    size_t cursor = 0;
    for (const struct node *node = &graph->nodes.items[first]; node < &graph->nodes.items[end]; node++) {
        struct frame_work *frame = &frames[frame_of(trimming->run, graph, stretch, node, &cursor)];
        if (node_is(node, NODE_ON_GPU)) frame->launched_ns += span_length(node_own_span(node));
        if (node_is(node, NODE_ON_GPU) || !is_in_place(node, trimming->place)) continue;
        frame->in_place_ns += span_length(node_span(node));
        if (node->state == STATE_GPU_WAIT || node_is(node, NODE_DELEGATED))
            frame->gpu_wait_ns += node->release_ns - node->start_ns;
    }
    const int64_t usual_ns = usual_launched_ns(frames, stretch->frame_count);
    int64_t size_ns = 0;
    while (trimming->next < trimming->end && trimming->next->frame < stretch->first_frame) trimming->next++;
    for (const struct excess *excess = trimming->next;
         excess < trimming->end && excess->frame < stretch->first_frame + stretch->frame_count; excess++) {
        const size_t at = excess->frame - stretch->first_frame;
        const int64_t ns = CLAMP(excess->ns, 0, frames[at].in_place_ns);
        frames[at].host_share = (float)ratio(ns, frames[at].in_place_ns);
        shorten_gpu_work(frames, at, usual_ns);
        size_ns += ns;
    }
    for (uint32_t id = first; id < end; id++) {
        const struct node *node = &graph->nodes.items[id];
        const size_t at = frame_of(trimming->run, graph, stretch, node, &cursor);
        if (at == stretch->frame_count ||
            (!node_is(node, NODE_ON_GPU) && !is_in_place(node, trimming->place)))
            continue;
        add_edit(&trimming->change, id, node, &frames[at]);
    }
    free(frames);
    return size_ns;
}

struct change change_of_excess(const struct run *run, const struct graph *graph, const struct excess *excess,
                               size_t count, struct subject place, int64_t *size_ns) {
    struct trimming trimming = {run, graph, excess, count ? excess + count : excess, place, {.dropped = 0}};
    double sum_ns = 0, whole_ns = 0;
    for (size_t i = 0; graph->is_by_step && i < graph->stretches.count; i++) {
        const struct stretch *stretch = &graph->stretches.items[i];
        sum_ns += stretch->weight * (double)trim_stretch(&trimming, stretch);
        whole_ns += stretch->weight * (double)span_length(stretch->span);
    }
    *size_ns = whole_ns > 0 ? (int64_t)(sum_ns / whole_ns * (double)graph->whole_ns) : 0;
    return trimming.change;
}
