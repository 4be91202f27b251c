/* The words for what wastes the GPU's time. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/words/cause_words.h"
#include <ctype.h>

enum { EVIDENCE_ROWS = 8 };

/* One finding being told. */
struct telling {
    struct buffer *text;
    const struct run *run;
    const struct cost *cost;
    struct finding *finding;
};

static const struct node *node_of(const struct telling *telling, uint32_t node) {
    return &run_graph(telling->run)->nodes.items[node];
}

/* " in forward", or ", 60 % of it in forward". */
static void add_zone(const struct telling *telling) {
    static const double ALL = 0.95;
    const struct cost *cost = telling->cost;
    if (cost->zone != NO_ID && cost->zone_share < ALL)
        buffer_printf(telling->text, ", %s of it", units_share(cost->zone_share).text);
    if (cost->zone != NO_ID)
        buffer_printf(telling->text, " in %s", short_name(telling->finding->zone).text);
    else if (telling->run->trace->range_count && 2 * cost->unzoned_share > 1)
        buffer_add(telling->text, ", outside any zone");
}

/* "12 calls a step to cudaMalloc in setup, from f (a.py:3)". */
static void add_calls(const struct telling *telling) {
    const struct cost_part *calls = &telling->cost->calls;
    buffer_printf(telling->text, "%s%s to %s", mean_counted(calls->name_count, "call").text,
                  a_frame(telling->run), short_name(calls->name).text);
    if (telling->cost->zone != NO_ID)
        buffer_printf(telling->text, "%s in %s",
                      telling->cost->zone_share < CHIEF_SHARE ? ", most often" : "",
                      short_name(telling->finding->zone).text);
    call_add_line(telling->text, telling->run, node_of(telling, calls->longest)->call, telling->finding);
    telling->finding->link = link_to_node(telling->run, calls->longest);
}

static void show_calls(const struct telling *telling, bool (*is_shown)(enum call_role role)) {
    const struct run *run = telling->run;
    const struct gpu_calls *calls = &run_gpu(run)->calls;
    for (size_t i = 0, shown = 0; i < calls->sites.count && shown < EVIDENCE_ROWS; i++) {
        const struct call_site *site = &calls->sites.items[i];
        const struct cuda_call *longest = &run->trace->gpu.calls.items[site->longest];
        if (!is_shown(site->role)) continue;
        if (!shown++)
            evidence_heading(&telling->finding->evidence, "The calls",
                             run_frames_in_scope(run) ? in_words(run, "Per frame") : "Total", "In all");
        char *what = string_printf("%s in %s", trace_symbol(run->trace, site->name),
                                   site->zone == NO_ID ? "no zone" : run_zone_name(run, site->zone));
        evidence_add(&telling->finding->evidence,
                     (struct link){.kind = LINK_TIME, .id = longest->track, .span = call_span(longest)}, what,
                     time_a_frame(run, site->total_ns).text,
                     units_counted((uint64_t)site->count, "call").text);
        free(what);
    }
}

static bool role_copies(enum call_role role) {
    return role == CALL_PAGEABLE_COPY || role == CALL_SYNCHRONOUS_COPY;
}

static bool role_allocates(enum call_role role) {
    return role == CALL_ALLOCATION;
}

/* What the thread is in for most of that time: its chain or function if those are known, and else its call.
 */
static void add_depth(const struct telling *telling) {
    const struct cause *cause = telling->finding->grounds->cause;
    const struct cost *cost = telling->cost;
    const struct hop *end = cause ? chain_end(&cause->chain) : NULL;
    if (2 * cost->calls.name_ns > cost->ns &&
        (cost->zone == NO_ID || strcmp(cost->calls.name, telling->finding->zone) != 0))
        buffer_printf(telling->text, " (%s)", short_name(cost->calls.name).text);
    if (end && end->zone != NO_ID)
        buffer_printf(telling->text, ", for %s", short_name(run_zone_name(telling->run, end->zone)).text);
    if (cause) hot_function_add_words(telling->text, cause_last_function(cause), ", in ");
    cause_explain(telling->finding, telling->run, cause);
}

/* " in forward", if most of it is there. */
static void headline_add_zone(const struct telling *telling) {
    if (telling->cost->zone != NO_ID && telling->cost->zone_share >= CHIEF_SHARE)
        headline_add(telling->finding, " in %s", NAMED(run_zone_name(telling->run, telling->cost->zone)));
}

/* Words that the headline has said, and then how long it takes and where. */
static void add_time_after(const struct telling *telling, const char *words) {
    buffer_add(telling->text, words);
    figures_start(telling->finding, telling->text);
    buffer_printf(telling->text, "%s%s", units_time(telling->cost->ns).text, a_frame(telling->run));
    add_zone(telling);
}

static void tell_input(const struct telling *telling) {
    const uint32_t zone = telling->cost->zone;
    const bool is_loader =
        zone != NO_ID && known_name_find(LOADER_REMEDIES, run_zone_name(telling->run, zone));
    headline_add(telling->finding, "The %s waits for %s", run_has_gpu_time(telling->run) ? "GPU" : "loop",
                 is_loader ? "the DataLoader" : "its input");
    if (!is_loader) headline_add_zone(telling);
    add_time_after(telling, "the loop waits for its input for ");
    add_depth(telling);
    telling->finding->advice = "Fetch the next input while the GPU works: more workers, or prefetching.";
}

static void tell_ranks(const struct telling *telling) {
    headline_add(telling->finding, "The GPU idles while the CPU waits for other ranks");
    add_time_after(telling, "the CPU waits for other ranks for ");
    add_depth(telling);
    telling->finding->advice = "Overlap the exchange with GPU work, or even out the ranks.";
}

static void tell_host(const struct telling *telling) {
    const struct run *run = telling->run;
    headline_add(telling->finding, "The GPU waits for the CPU");
    if (!telling->cost->ns) {
        buffer_add(telling->text, "no one thing on the CPU holds the GPU back");
        return;
    }
    headline_add_zone(telling);
    add_time_after(telling, "the CPU launches nothing for ");
    add_depth(telling);
    telling->finding->advice =
        !run_states(run)->shows[STATE_IO] && trace_can_record(run->trace, RECORD_OS_CALLS)
            ? "Shorten that work, or overlap it with the GPU's. " NSYS_OS_CALLS " shows if it is waiting."
            : "Shorten that work, or queue GPU work before it so that the two overlap.";
}

static void tell_default_stream(const struct telling *telling) {
    const char *who = run_gpu(telling->run)->devices.count > 1 ? "GPUs" : "streams";
    headline_add(telling->finding, "The default stream makes the %s take turns", who);
    buffer_printf(telling->text, "the %s take turns, as ", who);
    figures_start(telling->finding, telling->text);
    buffer_add(telling->text, "work in the default stream waits for all that came before it");
    telling->finding->advice = "Give each GPU's work, and its copies, a non-blocking stream of its own.";
}

static void tell_syncs(const struct telling *telling) {
    const struct run *run = telling->run;
    const struct cost *cost = telling->cost;
    const uint32_t call = node_of(telling, cost->calls.longest)->call;
    const struct call_effect *effects = run->trace->gpu.effects;
    const bool follows_copy = call && effects[call - 1].role == CALL_PAGEABLE_COPY;
    const bool is_harmless =
        ratio(telling->finding->saving_ns, ranking_basis_ns(run)) < TOLD_SHARE && !telling->finding->bound;
    headline_add(telling->finding, "Syncs");
    headline_add_zone(telling);
    headline_add(telling->finding, "%s", is_harmless ? " cost little" : " leave the GPU without work");
    add_calls(telling);
    buffer_printf(telling->text, ": %s of waiting, %s", units_time(cost->calls.name_ns).text,
                  is_harmless ? "which costs little as the GPU stays busy"
                              : "and each sync leaves the GPU without work");
    if (!is_harmless)
        telling->finding->advice =
            follows_copy || effects[call].role == CALL_PAGEABLE_COPY
                ? "Keep that data on the GPU, or copy it from pinned memory without waiting "
                  "(non_blocking=True)."
            : effects[call].role == CALL_SYNCHRONOUS_COPY
                ? "Keep that data on the GPU, or copy it asynchronously from pinned memory, and wait later."
                : "Wait for the GPU less often, or later.";
    show_calls(telling, role_always_blocks);
}

static void show_copies(const struct telling *telling) {
    const struct run *run = telling->run;
    evidence_heading(&telling->finding->evidence, "The copies, in all", "Time", "Bytes");
    for (size_t i = 0; i < run_gpu(run)->copies.count; i++) {
        const struct work_figures *copies = &run_gpu(run)->copies.items[i];
        evidence_add(&telling->finding->evidence, (struct link){.kind = LINK_KERNEL, .id = copies->name},
                     trace_symbol(run->trace, copies->name), units_time(copies->stats.total_ns).text,
                     units_bytes(copies->bytes).text);
    }
}

static void tell_copies(const struct telling *telling) {
    const struct cost *cost = telling->cost;
    const enum waste waste = telling->finding->grounds->waste;
    const uint32_t call = cost->work.name ? node_of(telling, cost->work.longest)->call : NO_ID;
    const bool is_through_host = copies_through_host(telling->run, cost);
    headline_add(telling->finding, "%s",
                 is_through_host                     ? "Copies between GPUs go through the host"
                 : waste == WASTE_PAGEABLE_COPIES    ? "The kernels wait for copies of pageable memory"
                 : waste == WASTE_SYNCHRONOUS_COPIES ? "The kernels wait for synchronous copies"
                                                     : "The kernels wait for copies");
    buffer_printf(telling->text, "%s%s%s take%s %s", mean_counted(cost->work.count, "copy").text,
                  a_frame(telling->run),
                  is_through_host                  ? " between GPUs, through the host,"
                  : waste == WASTE_PAGEABLE_COPIES ? " of pageable memory"
                                                   : "",
                  cost->work.count < 1.5 ? "s" : "", units_time(MAX(cost->work.ns, cost->calls.ns)).text);
    if (waste == WASTE_OTHER_COPIES && cost->work.name && !is_through_host)
        buffer_printf(telling->text, ", most of all %s", short_name(cost->work.name).text);
    if (waste != WASTE_OTHER_COPIES && cost->calls.name)
        buffer_printf(telling->text, ", by %s", short_name(cost->calls.name).text);
    add_zone(telling);
    call_add_line(telling->text, telling->run, call, telling->finding);
    telling->finding->advice =
        is_through_host ? "Enable peer access between the GPUs (cudaDeviceEnablePeerAccess)."
        : waste == WASTE_PAGEABLE_COPIES
            ? "Keep that data on the GPU, or pin the host memory and copy on a stream of its own."
        : waste == WASTE_SYNCHRONOUS_COPIES
            ? "Keep that data on the GPU, or copy it asynchronously from pinned memory."
            : "Keep that data on the GPU, or copy it on a stream of its own beside the kernels.";
    show_copies(telling);
    show_calls(telling, role_copies);
}

static void tell_migrations(const struct telling *telling) {
    const struct run *run = telling->run;
    const struct cost *cost = telling->cost;
    int64_t count = 0;
    for (size_t i = 0; i < run_gpu(run)->copies.count; i++)
        count += run_gpu(run)->copies.items[i].fault_count;
    headline_add(telling->finding, "Managed memory moves on page faults");
    buffer_printf(telling->text, "%s%s of managed memory, on page faults, stall ",
                  mean_counted(ratio(count, (int64_t)MAX(run_frames_in_scope(run), 1)), "migration").text,
                  a_frame(run));
    if (cost->work.name)
        buffer_printf(telling->text, "%s for %s", short_name(cost->work.name).text,
                      units_time(cost->work.ns).text);
    if (ratio(cost->ns - cost->work.ns, cost->ns) >= TOLD_SHARE)
        buffer_printf(telling->text, "%sthe CPU for %s", cost->work.name ? ", and " : "",
                      units_time(cost->ns - cost->work.ns).text);
    telling->finding->advice = "Prefetch with cudaMemPrefetchAsync, or keep the data on one side.";
    show_copies(telling);
}

static bool shares_stream_with_kernels(const struct telling *telling) {
    const struct graph *graph = run_graph(telling->run);
    const uint32_t track = node_of(telling, telling->cost->work.longest)->track;
    int64_t own_ns = 0, all_ns = 0;
    for (const struct node *node = graph->nodes.items; node < ARRAY_END(graph->nodes); node++) {
        if (!node_is(node, NODE_KERNEL) || graph->trace->tracks.items[node->track].stream.device !=
                                               graph->trace->tracks.items[track].stream.device)
            continue;
        all_ns += span_length(node_own_span(node));
        own_ns += node->track == track ? span_length(node_own_span(node)) : 0;
    }
    return 2 * own_ns > all_ns;
}

static void tell_communication(const struct telling *telling) {
    const struct run *run = telling->run;
    const struct gpu_figures *gpu = run_gpu(run);
    const struct device_figures *device = &gpu->devices.items[gpu->lead_device];
    const double covered =
        1 - MIN(ratio(device->budget_ns[BUSY_COMMUNICATION], device->work_ns[BUSY_COMMUNICATION]), 1);
    const bool shares_stream = shares_stream_with_kernels(telling);
    headline_add(telling->finding, "The kernels wait for communication");
    buffer_printf(telling->text, "%s%s of communication with no compute beside it",
                  time_a_frame(run, device->budget_ns[BUSY_COMMUNICATION]).text, a_frame(run));
    if (shares_stream)
        buffer_add(telling->text, ", as it shares the kernels' stream");
    else
        buffer_printf(telling->text, " (%s is overlapped)", covered > 0 ? units_share(covered).text : "none");
    evidence_heading(&telling->finding->evidence, "The kernels, on all GPUs", "Total", "Count");
    for (const struct work_figures *kernel = gpu->kernels.items; kernel < ARRAY_END(gpu->kernels); kernel++)
        if (kernel->family == FAMILY_COMMUNICATION)
            evidence_add(&telling->finding->evidence, (struct link){.kind = LINK_KERNEL, .id = kernel->name},
                         trace_symbol(run->trace, kernel->name), units_time(kernel->stats.total_ns).text,
                         units_count((uint64_t)kernel->stats.count).text);
    telling->finding->advice =
        shares_stream ? "Run it on a stream of its own, beside compute that does not need it."
                      : "Overlap it with compute. Its time includes waiting for the slowest rank.";
}

static void tell_allocations(const struct telling *telling) {
    headline_add(telling->finding, "The loop allocates memory again and again");
    buffer_add(telling->text, "allocating in the loop takes ");
    figures_start(telling->finding, telling->text);
    buffer_printf(telling->text, "%s%s: ", units_time(telling->cost->ns).text, a_frame(telling->run));
    add_calls(telling);
    telling->finding->advice = "Allocate once and reuse the memory, or use a memory pool.";
    show_calls(telling, role_allocates);
}

static void tell_dispatch(const struct telling *telling) {
    const struct run *run = telling->run;
    const uint32_t zone = telling->cost->zone;
    const struct stats *stats = zone == NO_ID ? NULL : &run_zones(run)[zone];
    const int64_t frames = (int64_t)MAX(run_frames_in_scope(run), 1);
    if (!telling->finding->bound) buffer_add(telling->text, "many tiny kernels: ");
    headline_add(telling->finding, "The GPU waits for many small launches");
    headline_add_zone(telling);
    figures_start(telling->finding, telling->text);
    if (stats && stats->launches && telling->cost->zone_share >= TELLING_SHARE)
        buffer_printf(telling->text, "%s makes %s%s for %s of GPU work in %s",
                      short_name(telling->finding->zone).text,
                      mean_counted(ratio(stats->launches, frames), "launch").text, a_frame(run),
                      time_a_frame(run, stats->gpu_ns).text, time_a_frame(run, stats->total_ns).text);
    else
        buffer_printf(telling->text, "%s%s take %s on the CPU, for %s of GPU work",
                      mean_counted(ratio(run_gpu(run)->calls.counts[CALL_LAUNCH], frames), "launch").text,
                      a_frame(run), units_time(telling->cost->ns).text,
                      time_a_frame(run, run_gpu(run)->devices.items[run_gpu(run)->lead_device].busy_ns).text);
    telling->finding->advice =
        stats && known_name_find(OPTIMIZER_ZONES, telling->finding->zone)
            ? "Try a fused optimizer, or a CUDA graph."
            : "Launch fewer, larger kernels: fuse them, raise the batch size, or use a CUDA graph.";
}

void tell_waste(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    static void (*const tellers[WASTE_COUNT])(const struct telling *) = {
        [WASTE_INPUT] = tell_input,
        [WASTE_DEFAULT_STREAM] = tell_default_stream,
        [WASTE_SYNCS] = tell_syncs,
        [WASTE_PAGEABLE_COPIES] = tell_copies,
        [WASTE_SYNCHRONOUS_COPIES] = tell_copies,
        [WASTE_OTHER_COPIES] = tell_copies,
        [WASTE_MIGRATIONS] = tell_migrations,
        [WASTE_COMMUNICATION] = tell_communication,
        [WASTE_ALLOCATIONS] = tell_allocations,
        [WASTE_DISPATCH] = tell_dispatch,
        [WASTE_RANKS] = tell_ranks,
        [WASTE_HOST] = tell_host};
    const struct cost *cost = &finding->grounds->cost;
    const bool starts_sentence = !text->length;
    finding->link =
        cost->longest == NO_ID ? (struct link){.kind = LINK_GPU} : link_to_node(inquiry->run, cost->longest);
    tellers[finding->grounds->waste](&(struct telling){text, inquiry->run, cost, finding});
    /* Each of those begins with a word of ours, or a figure. */
    if (starts_sentence) *text->text = (char)toupper((unsigned char)*text->text);
}
