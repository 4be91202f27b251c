/* Findings about the GPU: how busy it is, when it idles, who waits for it, and which device lags. */
#include "core/diagnose/findings.h"

#include "core/analysis/run.h"
#include "core/analysis/zones/noise.h"
#include "core/base/units.h"
#include "core/diagnose/rules.h"

/* A GPU that is busy for less of the time is worth a warning. */
static const double LOW_BUSY_SHARE = 0.8;
/* A zone that is open for more of the scope than the first, and has less than the second to itself, only
 * wraps others. */
static const double ALWAYS_OPEN_SHARE = 0.85, WRAPPER_SELF_SHARE = 0.5;
/* The part of a zone that waiting must take before the zone is said to wait. */
static const double WAITING_SHARE = 0.25;
/* One part in so many: of the idle time, for a zone to be named; of the scope, for a wait or a lag to matter;
 * of the quickest device's work, for another to lag; and of the scope, for Kit's kernels to be mentioned. */
enum { IDLE_ZONE_ONE_IN = 5, MATTERS_ONE_IN = 20, LAG_ONE_IN = 10, KIT_KERNELS_ONE_IN = 10 };

static bool has_gpu_time(const struct run *run) {
    return run_gpu(run)->devices.count && run_scope_ns(run);
}

/* Kit renders through Vulkan, so its CUDA work says nothing about how busy the GPU is. */
static bool knows_gpu_load(const struct run *run) {
    return has_gpu_time(run) && !trace_is_kit(run->trace);
}

/* The narrowest zone that holds half of the idle time; failing that, the one that holds the most. The frame
 * itself, and whatever else is nearly always open, says nothing. */
static uint32_t idlest_zone(const struct run *run, int64_t idle_ns) {
    const int64_t *in_zone_ns = run_gpu(run)->idle_in_zone_ns, scope_ns = run_scope_ns(run);
    uint32_t best = NO_ID;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (in_zone_ns[zone] < idle_ns / IDLE_ZONE_ONE_IN + 1 || in_zone_ns[zone] > idle_ns ||
            !run_shows_zone(run, zone) || run_is_marker(run, zone))
            continue;
        if (ratio(run_zones(run)[zone].total_ns, scope_ns) > ALWAYS_OPEN_SHARE &&
            ratio(run_zones(run)[zone].self_ns, scope_ns) < WRAPPER_SELF_SHARE)
            continue;
        const bool both_hold_half =
            best != NO_ID && in_zone_ns[best] >= idle_ns / 2 && in_zone_ns[zone] >= idle_ns / 2;
        if (best == NO_ID || (both_hold_half ? run_zones(run)[zone].total_ns < run_zones(run)[best].total_ns
                                             : in_zone_ns[zone] > in_zone_ns[best]))
            best = zone;
    }
    return best;
}

static void report_busy_share(const struct inquiry *inquiry, bool is_low) {
    const struct run *run = inquiry->run;
    if (!knows_gpu_load(run)) return;
    const struct gpu_summary *gpu = run_gpu(run);
    const int64_t scope_ns = run_scope_ns(run), busy_ns = gpu->devices.items[gpu->lead_device].busy_ns;
    const double share = ratio(busy_ns, scope_ns);
    if (is_low != (share < LOW_BUSY_SHARE)) return;
    struct buffer text = {0};
    if (gpu->devices.count > 1)
        buffer_printf(&text, "GPU %u", run_activity(run)->devices.items[gpu->lead_device].device->id);
    else
        buffer_add(&text, "The GPU");
    buffer_printf(&text, " is busy for %s%s of %s", is_low ? "only " : "", units_share(share).text,
                  run->phase == PHASE_RUNTIME ? in_words(run, "a frame") : "the time");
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
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_GPU, .id = is_low},
                                             .text = text.text,
                                             .saving_ns = is_low ? saving_of(run, scope_ns - busy_ns) : 0,
                                             .zone = zone == NO_ID ? NULL : run_zone_name(run, zone)});
}

void find_idle_gpu(const struct inquiry *inquiry) {
    report_busy_share(inquiry, true);
}

void find_busy_gpu(const struct inquiry *inquiry) {
    report_busy_share(inquiry, false);
}

void find_sync_wait(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    for (size_t i = 0; has_gpu_time(run) && i < run_gpu(run)->waits.count; i++) {
        const struct zone_wait *wait = &run_gpu(run)->waits.items[i];
        if (wait->total_ns < run_scope_ns(run) / MATTERS_ONE_IN) return;
        const double share = ratio(wait->total_ns, run_zones(run)[wait->zone].total_ns);
        if (!run_shows_zone(run, wait->zone) || share < WAITING_SHARE || share > 1) continue;
        char *text = string_printf("%s spends %s of its time waiting in %s (%s)",
                                   short_name(run_zone_name(run, wait->zone)).text, units_share(share).text,
                                   short_name(trace_symbol(run->trace, wait->name)).text,
                                   units_time(wait->total_ns).text);
        inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_ZONE, .id = wait->zone},
                                                 .text = text,
                                                 .saving_ns = saving_of(run, wait->total_ns),
                                                 .zone = run_zone_name(run, wait->zone)});
        return;
    }
}

void find_lagging_device(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!knows_gpu_load(run)) return;
    const struct device_summary *devices = run_gpu(run)->devices.items;
    size_t most = 0, least = 0;
    for (size_t i = 0; i < run_gpu(run)->devices.count; i++) {
        if (devices[i].compute_ns > devices[most].compute_ns) most = i;
        if (devices[i].compute_ns < devices[least].compute_ns) least = i;
    }
    if (devices[most].compute_ns - devices[least].compute_ns <=
        MAX(devices[least].compute_ns / LAG_ONE_IN, run_scope_ns(run) / MATTERS_ONE_IN))
        return;
    struct buffer text = {0};
    buffer_printf(&text, "GPU %u lags: it computes for %s, against %s on GPU %u",
                  run_activity(run)->devices.items[most].device->id,
                  units_time(devices[most].compute_ns).text, units_time(devices[least].compute_ns).text,
                  run_activity(run)->devices.items[least].device->id);
    if (devices[least].communication_ns > devices[most].communication_ns)
        buffer_printf(&text, ", which spends %s in NCCL", units_time(devices[least].communication_ns).text);
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_GPU},
                                             .text = text.text,
                                             .saving_ns = saving_of(run, devices[most].compute_ns -
                                                                             devices[least].compute_ns)});
}

void find_heaviest_kernel(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!has_gpu_time(run) || !run_gpu(run)->kernels.count ||
        (trace_is_kit(run->trace) && run_gpu(run)->kernels_ns < run_scope_ns(run) / KIT_KERNELS_ONE_IN))
        return;
    const struct work_summary *top = &run_gpu(run)->kernels.items[0];
    char *text = string_printf(
        "%s takes %s of kernel time: %s in %s", short_name(trace_symbol(run->trace, top->name)).text,
        units_share(ratio(top->stats.total_ns, run_gpu(run)->kernels_ns)).text,
        units_time(top->stats.total_ns).text, units_counted((uint64_t)top->stats.count, "launch").text);
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_KERNEL, .id = top->name}, .text = text});
}
