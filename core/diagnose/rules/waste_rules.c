/* What wastes the GPU's time, each as a change to the graph; and the verdict, which is the one that gains
 * most. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"
#include "core/graph/path.h"

/* Fewer waits for the GPU than this are not a fault: a program must fetch its results some time. */
enum { FEWEST_SYNCS = 3 };
/* A wait for the GPU that costs nothing is still told of from this share of the time, as it looks like a
 * fault. */
static const double LONG_WAIT_SHARE = 0.2;
/* A kernel this short takes no longer than its launch; and so many of them, in a step, are many. */
enum { TINY_KERNEL_NS = 10000, MANY_KERNELS = 100 };

struct waste_choice {
    const struct trace *trace;
    enum waste waste;
};

/* A call that mostly waits for its own copy is a part of that copy. */
static bool waits_for_other_work(const struct trace *trace, const struct node *node) {
    return node_is(node, NODE_SYNC) && node_is(node, NODE_FEEDS) && !node_is(node, NODE_ALLOCATION) &&
           2 * trace->gpu.calls.items[node->call].gpu_ns < span_length(node_span(node));
}

static enum waste waste_of_copy(const struct trace *trace, const struct node *node) {
    const enum call_role role = node->call == NO_ID ? CALL_LAUNCH : trace->gpu.effects[node->call].role;
    return role == CALL_PAGEABLE_COPY      ? WASTE_PAGEABLE_COPIES
           : role == CALL_SYNCHRONOUS_COPY ? WASTE_SYNCHRONOUS_COPIES
                                           : WASTE_OTHER_COPIES;
}

/* The loop's time, or that of a thread that launches for it, in which no launch is near. */
static bool is_other_work(const struct node *node) {
    if (node_is(node, NODE_ON_GPU | NODE_INPUT | NODE_DELEGATED | NODE_CAPPED | NODE_COMMUNICATION) ||
        node->state == STATE_GPU_WAIT)
        return false;
    if (!node_is(node, NODE_FEEDS) || (!node_is(node, NODE_ON_LOOP) && node->release_ns > node->start_ns))
        return false;
    return node->call == NO_ID ? !node_is(node, NODE_AMONG_CALLS)
                               : !node_is(node, NODE_COPY) && span_length(node_span(node)) > LAUNCH_GAP_NS;
}

static bool choose_waste(const void *context, const struct node *node, struct edit *edit) {
    const struct waste_choice *choice = context;
    const bool on_gpu = node_is(node, NODE_ON_GPU);
    edit->own = choice->waste == WASTE_MIGRATIONS ? node->faulting : 1;
    if (node_is(node, NODE_ONE_TIME) && choice->waste != WASTE_MIGRATIONS) return false;
    switch (choice->waste) {
    case WASTE_INPUT: edit->wait = 1; return node_is(node, NODE_INPUT);
    case WASTE_SYNCS: edit->wait = 1; return waits_for_other_work(choice->trace, node);
    case WASTE_ALLOCATIONS: edit->wait = 1; return node_is(node, NODE_ALLOCATION);
    case WASTE_RANKS: edit->wait = 1; return !on_gpu && node_is(node, NODE_COMMUNICATION);
    case WASTE_HOST: edit->wait = 1; return is_other_work(node);
    case WASTE_MIGRATIONS: return node->faulting > 0;
    case WASTE_COMMUNICATION: return on_gpu && node_is(node, NODE_COMMUNICATION);
    case WASTE_DISPATCH: return node_is(node, NODE_DISPATCH) && !node_is(node, NODE_COPY | NODE_INPUT);
    default: return node_is(node, NODE_COPY) && waste_of_copy(choice->trace, node) == choice->waste;
    }
}

static int64_t count_tiny_kernels(const struct run *run) {
    const struct gpu_figures *gpu = run_gpu(run);
    int64_t count = 0;
    for (size_t i = 0; i < gpu->kernels.count; i++)
        if (gpu->kernels.items[i].stats.max_ns < TINY_KERNEL_NS)
            count += gpu->kernels.items[i].stats.count;
        else if (gpu->kernels.items[i].stats.median_ns < TINY_KERNEL_NS)
            count += gpu->kernels.items[i].stats.count / 2;
    return mean_of(count, (int64_t)MAX(run_frames_in_scope(run), 1));
}

static const struct {
    const char *code; /* NULL: it is told only as the verdict */
    enum gpu_bound bound;
    bool is_idling; /* it leaves the GPU idle, which only a capture of all the GPU's work can show */
    double weight;  /* of two that gain about as much, the verdict is the one that says more */
} WASTES[WASTE_COUNT] = {
    [WASTE_INPUT] = {"input-wait", BOUND_INPUT, true, 1.25},
    [WASTE_DEFAULT_STREAM] = {"default-stream", BOUND_SYNC, true, 1.25},
    [WASTE_SYNCS] = {"sync-wait", BOUND_SYNC, true, 1},
    [WASTE_PAGEABLE_COPIES] = {"pageable-copies", BOUND_COPY, false, 1},
    [WASTE_SYNCHRONOUS_COPIES] = {"synchronous-copies", BOUND_COPY, false, 1},
    [WASTE_OTHER_COPIES] = {"exposed-copies", BOUND_COPY, false, 1},
    [WASTE_MIGRATIONS] = {"page-migrations", BOUND_COPY, false, 1.25},
    [WASTE_COMMUNICATION] = {"exposed-communication", BOUND_COMMUNICATION, false, 1},
    [WASTE_ALLOCATIONS] = {"loop-allocations", BOUND_HOST, true, 1.25},
    [WASTE_DISPATCH] = {"tiny-kernels", BOUND_LAUNCH, true, 1},
    [WASTE_RANKS] = {NULL, BOUND_COMMUNICATION, true, 1},
    [WASTE_HOST] = {NULL, BOUND_HOST, true, 1.1},
};

struct candidate {
    struct change change;
    struct cost cost;
    int64_t gain_ns; /* with no other waste mended */
    bool exists;
};

static bool has_dependency(const struct graph *graph, enum dependency_kind kind) {
    for (size_t i = 0; i < graph->dependencies.count; i++)
        if (graph->dependencies.items[i].kind == kind) return true;
    return false;
}

static struct candidate try_waste(const struct run *run, struct replay *replay, int64_t now_ns,
                                  enum waste waste) {
    const struct graph *graph = run_graph(run);
    const bool is_default_stream = waste == WASTE_DEFAULT_STREAM;
    struct candidate candidate = {
        .change = is_default_stream
                      ? (struct change){.dropped = 1U << BY_DEFAULT_STREAM}
                      : change_of_choice(graph, choose_waste, &(struct waste_choice){run->trace, waste})};
    const bool is_large =
        ratio(replay_size_ns(replay, &candidate.change), ranking_basis_ns(run)) >= TOLD_SHARE;
    if (is_default_stream ? !has_dependency(graph, BY_DEFAULT_STREAM) : !is_large) return candidate;
    candidate.cost = cost_of_change(run, replay, &candidate.change);
    /* An allocation is a part of the loop if at least half of the steps have one. */
    candidate.exists =
        waste == WASTE_SYNCS
            ? candidate.change.edits.count >= FEWEST_SYNCS && !run->trace->capture.losses.lost_kernels
        : waste == WASTE_ALLOCATIONS
            ? graph->is_by_step && 2 * candidate.cost.calls.count >= 1 && run_frame_stats(run)->runtime > 1
            : run_gpu(run)->load_is_known || !WASTES[waste].is_idling;
    if (candidate.exists) candidate.gain_ns = now_ns - replay_try(replay, &candidate.change);
    return candidate;
}

/* The wait on the loop's thread that is most of a cost, with the chain behind it; or the work that is. Else
 * NULL. */
static const struct cause *cause_behind(const struct run *run, const struct candidate *candidate) {
    const struct steady_waits *steady = run_steady_waits(run);
    if (candidate->cost.longest == NO_ID) return NULL;
    const struct node *node = &run_graph(run)->nodes.items[candidate->cost.longest];
    for (size_t i = 0; i <= steady->waits.count; i++) {
        const struct cause *cause = i < steady->waits.count ? &steady->waits.items[i].cause : &steady->chief;
        if (cause->is_found && cause->place.zone == node->zone && cause->place.state == node->state &&
            node->call == NO_ID && (cause->chain.count || cause->hot_function.count))
            return cause;
    }
    return NULL;
}

static struct finding *add_waste(const struct inquiry *inquiry, enum waste waste, struct candidate *candidate,
                                 const char *code) {
    const struct run *run = inquiry->run;
    const struct cost *cost = &candidate->cost;
    /* The thread's own findings say more than a verdict on all its work, which in turn says more than the
     * sync after that work. */
    bool is_work = waste == WASTE_HOST || waste == WASTE_RANKS;
    for (size_t i = 0; i < inquiry->findings->count; i++)
        is_work |=
            inquiry->findings->items[i].bound && inquiry->findings->items[i].pricing.turn == PRICED_LAST;
    struct finding *finding = inquiry_find(
        inquiry,
        (struct finding){.code = code,
                         .weighing = IF_COSTLY,
                         .change = candidate->change,
                         .pricing = {.turn = waste == WASTE_INPUT ? PRICED_FIRST
                                             : is_work            ? PRICED_LAST
                                                                  : PRICED_BY_GAIN,
                                     .needs_saving = true},
                         .waits_for_ranks = WASTES[waste].bound == BOUND_COMMUNICATION},
        (struct grounds){.waste = waste,
                         .cost = *cost,
                         .count = (size_t)count_tiny_kernels(run),
                         .cause = waste == WASTE_INPUT || waste == WASTE_HOST ? cause_behind(run, candidate)
                                                                              : NULL});
    candidate->change = (struct change){0};
    const uint32_t track = cost->longest == NO_ID ? NO_ID : run_graph(run)->nodes.items[cost->longest].track;
    finding->zone = cost->zone == NO_ID ? NULL : run_zone_name(run, cost->zone);
    finding->thread = track == NO_ID || run->trace->tracks.items[track].is_stream
                          ? NULL
                          : run->trace->tracks.items[track].name;
    return finding;
}

/* Other work is one thing to mend only as far as it is in one zone. */
static double claim_of(const struct run *run, const struct candidate *candidate, enum waste waste) {
    const double share =
        waste == WASTE_HOST ? MAX(candidate->cost.zone_share, candidate->cost.unzoned_share) : 1;
    const double weight = candidate->gain_ns && copies_through_host(run, &candidate->cost)
                              ? WASTES[WASTE_MIGRATIONS].weight
                              : WASTES[waste].weight;
    return (double)candidate->gain_ns * weight * share;
}

/* WASTE_NONE if the GPU's own work bounds it. */
static enum waste choose_verdict(const struct run *run, const struct candidate *candidates, bool idles) {
    const int64_t basis_ns = ranking_basis_ns(run), kernels_ns = run_path(run)->role_ns[PATH_KERNELS];
    enum waste best = WASTE_NONE;
    for (enum waste waste = WASTE_NONE + 1; waste < WASTE_COUNT; waste++) {
        const int64_t gain_ns = candidates[waste].gain_ns;
        const bool can_bound = ratio(gain_ns, basis_ns) >= LEADING_SHARE &&
                               (idles || (!WASTES[waste].is_idling && 2 * gain_ns > kernels_ns));
        if (can_bound && claim_of(run, &candidates[waste], waste) > claim_of(run, &candidates[best], best))
            best = waste;
    }
    return !best && idles && 2 * kernels_ns < basis_ns ? WASTE_HOST : best;
}

static bool choose_kernel(const void *name, const struct node *node, struct edit *edit) {
    edit->own = 1;
    return node_is(node, NODE_KERNEL) && (!name || node->name == name);
}

static struct finding *add_own_work(const struct inquiry *inquiry, struct replay *replay, const char *code) {
    const struct run *run = inquiry->run;
    const int64_t *busy_ns = run_gpu(run)->devices.items[run_gpu(run)->lead_device].budget_ns;
    struct change all = change_of_choice(run_graph(run), choose_kernel, NULL);
    const struct cost cost = cost_of_change(run, replay, &all);
    change_free(&all);
    return inquiry_find(
        inquiry,
        (struct finding){.code = code,
                         .bound =
                             busy_ns[BUSY_GRAPHICS] > busy_ns[BUSY_COMPUTE] ? BOUND_GRAPHICS : BOUND_COMPUTE,
                         .change = change_of_choice(run_graph(run), choose_kernel, cost.work.name)},
        (struct grounds){.cost = cost});
}

/* The share of its working time in which the lead device is busy: without steps, from its first kernel to its
 * last. */
static double busy_share(const struct run *run) {
    const struct device_activity *device = &run_activity(run)->devices.items[run_gpu(run)->lead_device];
    const struct span kernels = scope_hull(run_scope(run), run_graph(run)->kernels);
    if (run_frames(run)->count || span_length(kernels) <= 0)
        return ratio(run_gpu(run)->devices.items[run_gpu(run)->lead_device].busy_ns, run_gpu_scope_ns(run));
    return ratio(device_busy_ns(device, kernels), span_length(kernels));
}

static void add_verdict(const struct inquiry *inquiry, struct replay *replay, struct candidate *candidates) {
    const struct run *run = inquiry->run;
    const struct gpu_figures *gpu = run_gpu(run);
    const bool is_low =
        ratio(gpu->devices.items[gpu->lead_device].busy_ns, run_gpu_scope_ns(run)) < LOW_BUSY_SHARE;
    if (is_low && !gpu->load_is_known) return;
    const enum waste waste = choose_verdict(run, candidates, busy_share(run) < LOW_BUSY_SHARE);
    const char *code = is_low ? "gpu-idle" : "gpu-busy";
    if (waste && !candidates[waste].exists)
        candidates[waste].cost = (struct cost){.zone = NO_ID, .longest = NO_ID};
    struct finding *verdict =
        waste ? add_waste(inquiry, waste, &candidates[waste], code) : add_own_work(inquiry, replay, code);
    if (waste) verdict->bound = WASTES[waste].bound;
    verdict->precedence = STANDS_AS_BOUND;
    verdict->pricing.needs_saving = false;
    candidates[waste].exists = false;
}

void find_waste(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!run_has_gpu_time(run) || !run_graph(run)->nodes.count) return;
    struct replay replay = replay_make(run_graph(run));
    struct candidate candidates[WASTE_COUNT] = {0};
    candidates[WASTE_INPUT] = try_waste(run, &replay, run_graph(run)->whole_ns, WASTE_INPUT);
    /* What slows only some steps has a finding of its own. */
    for (size_t i = 0; i < inquiry->findings->count; i++)
        if (inquiry->findings->items[i].pricing.turn == PRICED_AS_PATTERN)
            replay_apply(&replay, &inquiry->findings->items[i].change, 0);
    const int64_t now_ns = replay_run(&replay);
    for (enum waste waste = WASTE_INPUT + 1; waste < WASTE_COUNT; waste++)
        candidates[waste] = try_waste(run, &replay, now_ns, waste);
    add_verdict(inquiry, &replay, candidates);
    for (enum waste waste = WASTE_NONE + 1; waste < WASTE_COUNT; waste++) {
        struct candidate *candidate = &candidates[waste];
        if (candidate->exists && WASTES[waste].code &&
            (waste != WASTE_DISPATCH || count_tiny_kernels(run) >= MANY_KERNELS))
            add_waste(inquiry, waste, candidate, WASTES[waste].code)->pricing.needs_saving =
                waste != WASTE_SYNCS || candidate->cost.zone == NO_ID ||
                ratio(candidate->cost.ns, ranking_basis_ns(run)) < LONG_WAIT_SHARE;
        change_free(&candidate->change);
    }
    replay_free(&replay);
}
