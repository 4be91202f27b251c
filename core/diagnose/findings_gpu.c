/* Findings about the GPU: how busy it is, when it idles, who waits for it, and which device lags. */
#include "core/diagnose/findings.h"

#include "core/analysis/run.h"
#include "core/analysis/zones/noise.h"
#include "core/base/units.h"

/* The narrowest zone that holds half of the idle time; failing that, the one that holds the most. The frame
 * itself, and whatever else is nearly always open, says nothing. */
static uint32_t idlest_zone(const struct run *run, int64_t idle_ns) {
    const int64_t *in_zone_ns = run->gpu.idle_in_zone_ns, scope_ns = run->scope_ns;
    uint32_t best = NO_ID;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (in_zone_ns[zone] < idle_ns / 5 + 1 || in_zone_ns[zone] > idle_ns || !run_shows_zone(run, zone) ||
            run_is_marker(run, zone))
            continue;
        if (ratio(run->zones[zone].total_ns, scope_ns) > 0.85 &&
            ratio(run->zones[zone].self_ns, scope_ns) < 0.5)
            continue;
        const bool both_hold_half =
            best != NO_ID && in_zone_ns[best] >= idle_ns / 2 && in_zone_ns[zone] >= idle_ns / 2;
        if (best == NO_ID || (both_hold_half ? run->zones[zone].total_ns < run->zones[best].total_ns
                                             : in_zone_ns[zone] > in_zone_ns[best]))
            best = zone;
    }
    return best;
}

static void find_busy_share(struct findings *findings, const struct run *run) {
    const struct gpu_summary *gpu = &run->gpu;
    const int64_t scope_ns = run->scope_ns, busy_ns = gpu->devices.items[gpu->lead_device].busy_ns;
    const double share = ratio(busy_ns, scope_ns);
    const bool is_low = share < 0.8;
    struct buffer text = {0};
    if (gpu->devices.count > 1)
        buffer_printf(&text, "GPU %u", run->activity.devices.items[gpu->lead_device].device->id);
    else
        buffer_add(&text, "The GPU");
    buffer_printf(&text, " is busy for %s%s of %s", is_low ? "only " : "", units_share(share).text,
                  run->phase == PHASE_RUNTIME ? "a frame" : "the time");
    const uint32_t zone = is_low ? idlest_zone(run, scope_ns - busy_ns) : NO_ID;
    if (zone != NO_ID) {
        const double part = ratio(gpu->idle_in_zone_ns[zone], scope_ns - busy_ns);
        buffer_printf(&text, ", and idles %s during %s (%s of its idle time)",
                      part >= 0.5 ? "mostly" : "most", short_name(run_zone_name(run, zone)).text,
                      units_share(part).text);
    } else if (is_low && gpu->gap_count) {
        if (run->trace->range_count && gpu->idle_outside_ns > (scope_ns - busy_ns) / 2)
            buffer_add(&text, ", and idles mostly outside any zone");
        buffer_printf(&text, "; its longest idle gap is %s, at %s",
                      units_time(span_length(gpu->gaps[0].span)).text,
                      units_moment(gpu->gaps[0].span.start_ns, NS_PER_MS).text);
    }
    findings_add(findings, is_low ? "gpu-idle" : "gpu-busy", is_low ? TONE_WARNING : TONE_PLAIN,
                 (struct link){.kind = LINK_GPU, .id = is_low}, text.text);
}

static void find_waiting_zone(struct findings *findings, const struct run *run) {
    for (size_t i = 0; i < run->gpu.waits.count; i++) {
        const struct zone_wait *wait = &run->gpu.waits.items[i];
        if (wait->total_ns < run->scope_ns / 20) return;
        const double share = ratio(wait->total_ns, run->zones[wait->zone].total_ns);
        if (!run_shows_zone(run, wait->zone) || share < 0.25 || share > 1) continue;
        findings_add(findings, "sync-wait", TONE_WARNING, (struct link){.kind = LINK_ZONE, .id = wait->zone},
                     string_printf("%s spends %s of its time waiting in %s (%s)",
                                   short_name(run_zone_name(run, wait->zone)).text, units_share(share).text,
                                   short_name(trace_symbol(run->trace, wait->name)).text,
                                   units_time(wait->total_ns).text));
        return;
    }
}

static void find_lagging_device(struct findings *findings, const struct run *run) {
    const struct device_summary *devices = run->gpu.devices.items;
    size_t most = 0, least = 0;
    for (size_t i = 0; i < run->gpu.devices.count; i++) {
        if (devices[i].compute_ns > devices[most].compute_ns) most = i;
        if (devices[i].compute_ns < devices[least].compute_ns) least = i;
    }
    if (devices[most].compute_ns - devices[least].compute_ns <=
        MAX(devices[least].compute_ns / 10, run->scope_ns / 20))
        return;
    struct buffer text = {0};
    buffer_printf(&text, "GPU %u lags: it computes for %s, against %s on GPU %u",
                  run->activity.devices.items[most].device->id, units_time(devices[most].compute_ns).text,
                  units_time(devices[least].compute_ns).text, run->activity.devices.items[least].device->id);
    if (devices[least].communication_ns > devices[most].communication_ns)
        buffer_printf(&text, ", which spends %s in NCCL", units_time(devices[least].communication_ns).text);
    findings_add(findings, "device-lags", TONE_WARNING, (struct link){.kind = LINK_GPU}, text.text);
}

void findings_add_gpu(struct findings *findings, const struct run *run) {
    /* Kit renders through Vulkan, so its CUDA work says nothing about how busy the GPU is. */
    const bool is_kit = trace_is_kit(run->trace);
    if (!run->gpu.devices.count || !run->scope_ns) return;
    if (!is_kit) find_busy_share(findings, run);
    find_waiting_zone(findings, run);
    if (!is_kit) find_lagging_device(findings, run);
    if (!run->gpu.kernels.count || (is_kit && run->gpu.kernels_ns < run->scope_ns / 10)) return;
    const struct work_summary *top = &run->gpu.kernels.items[0];
    findings_add(findings, "heaviest-kernel", TONE_PLAIN, (struct link){.kind = LINK_KERNEL, .id = top->name},
                 string_printf("%s takes %s of kernel time: %s in %s",
                               short_name(trace_symbol(run->trace, top->name)).text,
                               units_share(ratio(top->stats.total_ns, run->gpu.kernels_ns)).text,
                               units_time(top->stats.total_ns).text,
                               units_counted((uint64_t)top->stats.count, "launch").text));
}
