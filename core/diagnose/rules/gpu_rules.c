/* Rules about single devices, kernels, calls and gaps. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/rules.h"

/* What nsys analyze calls a gap. */
#define LONG_GAP_NS (500 * NS_PER_MS)

void find_lost_work(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    if (trace->capture.losses.lost_kernels > trace->gpu.work.count)
        inquiry_find(inquiry, (struct finding){0},
                     (struct grounds){.count = trace->capture.losses.lost_kernels})
            ->precedence = STANDS_FIRST;
}

struct device_choice {
    const struct trace *trace;
    const struct device *device;
    float share;
};

static bool choose_device(const void *context, const struct node *node, struct edit *edit) {
    const struct device_choice *choice = context;
    edit->own = choice->share;
    return node_is(node, NODE_KERNEL) &&
           choice->trace->tracks.items[node->track].stream.device == choice->device;
}

void find_lagging_device(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!run_has_gpu_time(run) || !run_gpu(run)->load_is_known) return;
    const struct device_figures *devices = run_gpu(run)->devices.items;
    size_t most = 0, least = 0;
    for (size_t i = 0; i < run_gpu(run)->devices.count; i++) {
        if (devices[i].budget_ns[BUSY_COMPUTE] > devices[most].budget_ns[BUSY_COMPUTE]) most = i;
        if (devices[i].budget_ns[BUSY_COMPUTE] < devices[least].budget_ns[BUSY_COMPUTE]) least = i;
    }
    const struct grounds grounds = {.ns = devices[most].budget_ns[BUSY_COMPUTE],
                                    .usual_ns = devices[least].budget_ns[BUSY_COMPUTE],
                                    .indices = {most, least}};
    const int64_t lag_ns = grounds.ns - grounds.usual_ns;
    if ((double)lag_ns <=
        MAX(LEADING_SHARE * (double)grounds.usual_ns, PROBLEM_SHARE * (double)run_gpu_scope_ns(run)))
        return;
    const struct device_choice choice = {run->trace, run_activity(run)->devices.items[most].device,
                                         (float)ratio(lag_ns, grounds.ns)};
    inquiry_find(inquiry,
                 (struct finding){.weighing = IF_COSTLY,
                                  .change = change_of_choice(run_graph(run), choose_device, &choice),
                                  .pricing.turn = PRICED_BY_GAIN},
                 grounds);
}

void find_heaviest_kernel(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct gpu_figures *gpu = run_gpu(run);
    if (run_has_gpu_time(run) && gpu->kernels.count &&
        ratio(gpu->kernels_ns, trace_is_kit(run->trace)
                                   ? run_gpu_scope_ns(run)
                                   : gpu->devices.items[gpu->lead_device].busy_ns) >= LEADING_SHARE)
        inquiry_find(inquiry, (struct finding){0}, (struct grounds){0});
}

/* A zone that looks heavy only for one call into the driver. */
void find_slow_call(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    for (size_t i = 0; i < run_gpu(run)->calls.sites.count; i++) {
        const struct call_site *site = &run_gpu(run)->calls.sites.items[i];
        const int64_t length_ns = span_length(call_span(&run->trace->gpu.calls.items[site->longest]));
        if ((site->role != CALL_OTHER && site->role != CALL_ALLOCATION) || site->zone == NO_ID ||
            ratio(length_ns, run_gpu_scope_ns(run)) < PROBLEM_SHARE)
            continue;
        const double share = ratio(length_ns, run_zones(run)[site->zone].self_ns);
        if (2 * share <= 1 || share > 1) continue;
        inquiry_find(inquiry, (struct finding){.zone = run_zone_name(run, site->zone)},
                     (struct grounds){.call = site->longest, .share = share});
        return;
    }
}

static bool choose_gap(const void *gap, const struct node *node, struct edit *edit) {
    edit->own = edit->wait = (float)ratio(span_length(span_clip(node_span(node), *(const struct span *)gap)),
                                          span_length(node_span(node)));
    return node_is(node, NODE_ON_LOOP) && !node_is(node, NODE_ONE_TIME) && node->state != STATE_GPU_WAIT &&
           edit->own > 0;
}

/* Where there are frames, a gap is a slow one. */
void find_long_gap(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!run_has_gpu_time(run) || !run_gpu(run)->load_is_known || run_frames(run)->count) return;
    const struct gpu_figures *gpu = run_gpu(run);
    const struct idle_gap gap = {gpu->devices.items[gpu->lead_device].longest_gap, gpu->lead_device,
                                 gpu->idle.track};
    if (span_length(gap.span) < LONG_GAP_NS) return;
    const uint32_t zone = gpu_gap_zone(run, &gap);
    inquiry_find(inquiry,
                 (struct finding){.weighing = IF_COSTLY,
                                  .zone = zone == NO_ID ? NULL : run_zone_name(run, zone),
                                  .change = change_of_choice(run_graph(run), choose_gap, &gap.span),
                                  .pricing = {.turn = PRICED_LAST, .needs_saving = true}},
                 (struct grounds){.span = gap.span});
}
