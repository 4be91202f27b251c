#include "core/graph/changes.h"

#include <string.h>

#include "core/analysis/waits/chain.h"
#include "core/analysis/waits/states.h"
#include "core/base/text.h"
#include "core/graph/coverings.h"
#include "core/graph/pools.h"
#include "core/knowledge/team.h"
#include "core/model/names.h"
#include "core/model/python_code.h"

struct change change_of_choice(const struct graph *graph, node_choice *choice, const void *context) {
    struct change change = {0};
    for (uint32_t id = 0; id < graph->nodes.count; id++) {
        struct edit edit = {.node = id};
        if (choice(context, &graph->nodes.items[id], &edit)) ARRAY_PUSH(change.edits, edit);
    }
    return change;
}

enum keyword { ALL_KERNELS, ALL_RUNNING, ALL_COPIES, ALL_COMMUNICATION, ALL_SYNCS, ALL_INPUT, NO_KEYWORD };

/* All that one name stands for. */
struct named {
    const struct run *run;
    const struct graph *graph;
    enum keyword keyword;
    const bool *zones, *stacks, *symbols; /* NULL where it matches none */
    struct map labels; /* the addresses of the names of the calls and GPU work that it matches */
    float *shares;     /* by node: how much of it lies in those zones and functions */
    bool launches_kernels;
    bool runs_on_helpers; /* on threads of the graph other than the loop's */
};

static bool *matches_in(const struct pool *names, const char *name) {
    bool *matches = memory_alloc(pool_count(names), sizeof *matches), any = false;
    char *glob = name_glob_for(names, name);
    for (uint32_t id = 0; id < pool_count(names); id++)
        any |= matches[id] = text_matches(pool_text(names, id), glob);
    free(glob);
    if (any) return matches;
    free(matches);
    return NULL;
}

/* A function, or a zone that stands for one, may be named as its source does: without brackets, parameters,
 * its class, or what a Fortran compiler adds. */
static bool *matches_of_call(const struct pool *names, const char *name) {
    static const char *const forms[] = {"%.*s", "%.*s(*", "*::%.*s(*", "__*_MOD_%.*s", "%.*s_"};
    const size_t length = strlen(name) - (text_ends_with(name, "()") ? strlen("()") : 0);
    bool *matches = matches_in(names, name);
    for (size_t i = 0; !matches && i < COUNT_OF(forms); i++) {
        char *glob = string_printf(forms[i], (int)length, name);
        matches = matches_in(names, glob);
        free(glob);
    }
    return matches;
}

/* Whether the name is a place such as "train.py:34", and the site is there. */
static bool is_at_place(const struct stacks *stacks, const struct stack_site *site, const char *name) {
    const char *colon = strrchr(name, ':'), *file = stacks_function_file(stacks, site->function);
    char *end = NULL;
    if (!colon || !site->line || strtoul(colon + 1, &end, 10) != site->line || *end) return false;
    const size_t length = (size_t)(colon - name), skipped = strlen(file) - MIN(length, strlen(file));
    return length && !strncmp(file + skipped, name, length) && (!skipped || file[skipped - 1] == '/');
}

/* Whether the name is that of the site's function with its package, as in "pandas.apply". */
static bool is_of_package(const struct stacks *stacks, const struct stack_site *site, const char *name) {
    const char *dot = strchr(name, '.');
    if (!dot || !site->line || strcmp(dot + 1, stacks_function_name(stacks, site->function)) != 0)
        return false;
    const struct path_part package = python_package_of(stacks_function_file(stacks, site->function));
    return package.length == dot - name && !memcmp(package.text, name, (size_t)package.length);
}

static bool *stacks_through(const struct stacks *stacks, const char *name) {
    bool *strings = matches_of_call(&stacks->strings, name), any = false;
    bool *through = memory_alloc(stacks->levels.count, sizeof *through);
    for (uint32_t id = 0; id < stacks->levels.count; id++) {
        const uint32_t caller = stacks->levels.items[id].caller;
        const struct stack_site *site = stacks_site_of(stacks, id);
        any |= through[id] = (caller != NO_ID && through[caller]) ||
                             (strings ? strings[stacks->functions.items[site->function].name]
                                      : is_at_place(stacks, site, name) || is_of_package(stacks, site, name));
    }
    free(strings);
    if (any) return through;
    free(through);
    return NULL;
}

static void find_labels(struct named *named, const char *name) {
    const struct trace *trace = named->run->trace;
    for (uint32_t id = 0; named->symbols && id < pool_count(&trace->symbols); id++)
        if (named->symbols[id]) map_find_or_add(&named->labels, (uintptr_t)trace_symbol(trace, id), 0);
    for (const struct gpu_operation *one = trace->gpu.operations.items;
         one < ARRAY_END(trace->gpu.operations); one++)
        if ((named->symbols && (named->symbols[one->name] || named->symbols[one->full_name])) ||
            (work_computes(one->kind) && !strcmp(family_name(one->family), name)))
            map_find_or_add(&named->labels, (uintptr_t)trace_symbol(trace, one->variant), 0);
}

/* When a thread is in what was named, by the most exact record that shows it there: its ranges, its Python
 * samples, or its native samples. */
struct presence {
    bool is_known, is_native, knows_pool;
    struct coverage coverage;
    float pool_share;
};

static const struct presence *presence_of(const struct named *named, struct presence *presences,
                                          const struct stretch *stretch, uint32_t track) {
    static const enum stack_source sources[] = {STACKS_PYTHON, STACKS_NATIVE, STACKS_CUDA};
    struct presence *presence = &presences[track];
    const struct trace *trace = named->run->trace;
    if (presence->is_known) return presence;
    presence->is_known = true;
    if (named->zones) presence->coverage = covering_of_zones(trace, track, named->zones, stretch->span);
    for (size_t i = 0; named->stacks && i < COUNT_OF(sources) && !scope_count(&presence->coverage.stretches);
         i++) {
        coverage_free(&presence->coverage);
        presence->coverage = covering_of_stacks(trace, track, sources[i], named->stacks, stretch->span);
        presence->is_native = sources[i] == STACKS_NATIVE;
    }
    return presence;
}

static float share_in(const struct named *named, struct presence *presences, const struct stretch *stretch,
                      uint32_t track, struct span span) {
    const struct coverage *coverage = &presence_of(named, presences, stretch, track)->coverage;
    return scope_count(&coverage->stretches) ? (float)ratio(coverage_ns(coverage, span), span_length(span))
                                             : 0;
}

/* Native samples stop while a thread is blocked, so only the call's own stack says where it waits. Negative
 * if the node is no such wait. */
static float share_of_blocked(const struct named *named, struct presence *presences,
                              const struct stretch *stretch, const struct node *node) {
    if (node->state == STATE_RUNNING || node->state == STATE_PREEMPTED || node->event == NO_ID ||
        !named->stacks)
        return -1;
    const struct range_ref call = trace_range_of(named->run->trace, node->event);
    const struct lane *lane = trace_lane(named->run->trace, call.lane);
    const struct presence *presence = presence_of(named, presences, stretch, node->track);
    if (lane->kind != LANE_OS || (scope_count(&presence->coverage.stretches) && !presence->is_native))
        return -1;
    return lane_call_chain(lane, call.index) != NO_ID && named->stacks[lane_call_chain(lane, call.index)];
}

/* What a thread does for the loop while the loop waits for it is in the loop's zone too. */
static float share_of_span(const struct named *named, struct presence *presences,
                           const struct stretch *stretch, uint32_t track, struct span span) {
    const struct graph *graph = named->graph;
    const float share = share_in(named, presences, stretch, track, span);
    if (track == graph->lead ||
        !node_is(&graph->nodes.items[strand_node_at(graph, stretch_lead(graph, stretch), span.start_ns)],
                 NODE_DELEGATED))
        return share;
    const float loop_share = share_in(named, presences, stretch, graph->lead, span);
    return MAX(share, loop_share);
}

static bool is_for_sampled_pool(const struct named *named, const struct node *node) {
    return named->stacks && waits_for_pool(named->run, node->zone) &&
           named->run->trace->tracks.items[node->holder].samples[STACKS_PYTHON].count;
}

static float share_of_pool(const struct named *named, struct presence *presences,
                           const struct stretch *stretch, uint32_t worker) {
    struct presence *presence = &presences[worker];
    if (!presence->knows_pool)
        presence->pool_share = pool_share_in(named->run, worker, named->stacks, stretch->span);
    presence->knows_pool = true;
    return presence->pool_share;
}

static float share_of_node(struct named *named, struct presence *presences, const struct stretch *stretch,
                           const struct node *node) {
    if (!node_is(node, NODE_ON_GPU)) {
        const float blocked = share_of_blocked(named, presences, stretch, node),
                    own = blocked >= 0
                              ? blocked
                              : share_of_span(named, presences, stretch, node->track, node_span(node)),
                    held = node->holder == NO_ID ? 0
                           : is_for_sampled_pool(named, node)
                               ? share_of_pool(named, presences, stretch, node->holder)
                               : share_in(named, presences, stretch, node->holder, node_span(node));
        named->runs_on_helpers |= own > 0 && node->state == STATE_RUNNING && !node_is(node, NODE_ON_LOOP);
        return MAX(own, held);
    }
    if (node->call == NO_ID) return 0;
    const struct cuda_call *call = &named->run->trace->gpu.calls.items[node->call];
    const bool is_inside = call->start_ns < stretch->span.start_ns
                               ? named->zones && node->zone != NO_ID && named->zones[node->zone]
                               : share_of_span(named, presences, stretch, call->track,
                                               (struct span){call->start_ns, call->start_ns + 1}) > 0;
    named->launches_kernels |= is_inside && node_is(node, NODE_KERNEL | NODE_COMMUNICATION);
    return is_inside;
}

static void find_shares(struct named *named) {
    const struct graph *graph = named->graph;
    const size_t tracks = named->run->trace->tracks.count;
    named->shares = memory_zeroed(graph->nodes.count, sizeof *named->shares);
    for (size_t i = 0; (named->zones || named->stacks) && i < graph->stretches.count; i++) {
        const struct stretch *stretch = &graph->stretches.items[i];
        struct presence *presences = memory_zeroed(tracks, sizeof *presences);
        for (uint32_t id = stretch_lead(graph, stretch)->first;
             id < graph->strands.items[stretch->end_strand - 1].end; id++)
            named->shares[id] = share_of_node(named, presences, stretch, &graph->nodes.items[id]);
        for (size_t track = 0; track < tracks; track++) coverage_free(&presences[track].coverage);
        free(presences);
    }
}

static float running_share(const struct run *run, const struct node *node) {
    if (node->holder == NO_ID) return !node_is(node, NODE_ON_GPU) && node->state == STATE_RUNNING;
    return (float)ratio(
        waits_breakdown(&run_states(run)->tracks[node->holder], node_span(node)).ns[STATE_RUNNING],
        span_length(node_span(node)));
}

static struct edit edit_of_keyword(const struct named *named, const struct node *node) {
    const bool waits_on_clock = node->holder != NO_ID;
    switch (named->keyword) {
    case ALL_KERNELS: return (struct edit){.own = node_is(node, NODE_KERNEL)};
    case ALL_RUNNING:
        return (struct edit){.own = running_share(named->run, node),
                             .wait = waits_on_clock ? running_share(named->run, node) : 0};
    case ALL_COPIES: return (struct edit){.own = node_is(node, NODE_COPY) ? 1 : node->faulting};
    case ALL_COMMUNICATION: return (struct edit){.own = node_is(node, NODE_COMMUNICATION)};
    case ALL_SYNCS:
        return (struct edit){.own = node_is(node, NODE_SYNC) && !node_is(node, NODE_COPY | NODE_ALLOCATION),
                             .wait = node_is(node, NODE_SYNC)};
    case ALL_INPUT: return (struct edit){.own = node_is(node, NODE_INPUT), .wait = node_is(node, NODE_INPUT)};
    default: return (struct edit){0};
    }
}

/* A wait inside a zone shrinks with it, unless it is for work that does so itself. A helper thread's idle
 * time never shrinks. */
static bool choose_named(const void *context, const struct node *node, struct edit *edit) {
    const struct named *named = context;
    const struct edit general = edit_of_keyword(named, node);
    const float share = node->name && map_find(&named->labels, (uintptr_t)node->name) != NO_ID
                            ? 1
                            : named->shares[edit->node];
    const bool keeps_wait =
        node_is(node, NODE_ON_GPU | NODE_DELEGATED) ||
        (!node_is(node, NODE_ON_LOOP) && node->holder == NO_ID) ||
        (node->state == STATE_GPU_WAIT && named->launches_kernels) ||
        (node->state == STATE_THREAD_WAIT && node->release_ns > node->start_ns && named->runs_on_helpers);
    edit->own = MAX(general.own, share);
    edit->wait = MAX(general.wait, keeps_wait ? 0 : share);
    return edit->own > 0 || edit->wait > 0;
}

struct change change_of_zones(const struct run *run, const bool *chosen) {
    struct named named = {.run = run, .graph = run_graph(run), .keyword = NO_KEYWORD, .zones = chosen};
    find_shares(&named);
    const struct change change = change_of_choice(named.graph, choose_named, &named);
    free(named.shares);
    return change;
}

bool change_of_name(const struct run *run, const char *name, struct change *change) {
    static const char *const keywords[NO_KEYWORD] = {"gpu",           "cpu",   "copies",
                                                     "communication", "syncs", "input"};
    const struct trace *trace = run->trace;
    bool *zones = matches_of_call(&trace->zones, name), *stacks = stacks_through(&trace->stacks, name),
         *symbols = matches_in(&trace->symbols, name);
    struct named named = {
        .run = run, .graph = run_graph(run), .zones = zones, .stacks = stacks, .symbols = symbols};
    while (named.keyword < NO_KEYWORD && strcmp(keywords[named.keyword], name) != 0) named.keyword++;
    find_labels(&named, name);
    find_shares(&named);
    *change = change_of_choice(named.graph, choose_named, &named);
    for (uint32_t id = 0; stacks && id < trace->stacks.levels.count; id++)
        if (stacks[id]) ARRAY_PUSH(change->stacks, id);
    const bool exists = named.keyword != NO_KEYWORD || named.zones || named.stacks || named.labels.count;
    free(zones);
    free(stacks);
    free(symbols);
    free(named.shares);
    map_free(&named.labels);
    return exists;
}
