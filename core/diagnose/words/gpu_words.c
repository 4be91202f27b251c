/* The words for the GPU's verdict, and for single devices, kernels, calls and gaps. */
#include <ctype.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/base/text.h"
#include "core/diagnose/rules.h"

enum { EVIDENCE_KERNELS = 5 };

static const struct device_figures *lead_device(const struct run *run) {
    return &run_gpu(run)->devices.items[run_gpu(run)->lead_device];
}

static uint32_t device_id(const struct run *run, size_t device) {
    return run_activity(run)->devices.items[device].device->id;
}

/* Without frames, a program's start and end are not held against it. */
static void add_busy_share(struct buffer *text, const struct run *run) {
    const int64_t outside_ns = run_gpu(run)->idle.total.ns[IDLE_OUTSIDE], busy_ns = lead_device(run)->busy_ns;
    if (run_gpu(run)->devices.count > 1)
        buffer_printf(text, "GPU %u", device_id(run, run_gpu(run)->lead_device));
    else
        buffer_add(text, "the GPU");
    buffer_printf(text, " is busy for %s of %s", units_share(ratio(busy_ns, run_gpu_scope_ns(run))).text,
                  run->phase == PHASE_RUNTIME ? in_words(run, "a frame") : "the time");
    if (ratio(outside_ns, run_gpu_scope_ns(run)) > PROBLEM_SHARE)
        buffer_printf(text, " (%s from its first work to its last)",
                      units_share(ratio(busy_ns, run_gpu_scope_ns(run) - outside_ns)).text);
}

static void show_time(struct evidence *evidence, const struct run *run, struct link link, const char *what,
                      int64_t ns) {
    if (ns > 0)
        evidence_add(evidence, link, what, time_a_frame(run, ns).text,
                     units_share(ratio(ns, run_gpu_scope_ns(run))).text);
}

static void show_breakdown(struct evidence *evidence, const struct run *run) {
    const struct gpu_idle *idle = &run_gpu(run)->idle;
    evidence_heading(evidence, "The GPU's time",
                     run_frames_in_scope(run) ? in_words(run, "Per frame") : "Total", "Share");
    for (enum busy_part part = 0; part < BUSY_PART_COUNT; part++)
        show_time(evidence, run, (struct link){.kind = LINK_GPU}, BUSY_LABELS[part],
                  lead_device(run)->budget_ns[part]);
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        char *what = string_printf("idle: %s", IDLE_CAUSES[cause].label);
        show_time(evidence, run,
                  (struct link){.kind = LINK_TIME, .id = idle->track, .span = idle->longest[cause]}, what,
                  idle->total.ns[cause]);
        free(what);
    }
}

static void show_kernels(struct evidence *evidence, const struct run *run) {
    const struct gpu_figures *gpu = run_gpu(run);
    evidence_heading(evidence, "The heaviest kernels", "Total", "Share");
    for (size_t i = 0; i < MIN(gpu->kernels.count, (size_t)EVIDENCE_KERNELS); i++) {
        const struct work_figures *kernel = &gpu->kernels.items[i];
        evidence_add(evidence, (struct link){.kind = LINK_KERNEL, .id = kernel->name},
                     trace_symbol(run->trace, kernel->name), units_time(kernel->stats.total_ns).text,
                     units_share(ratio(kernel->stats.total_ns, gpu->kernels_ns)).text);
    }
}

static void show_metrics(struct evidence *evidence, const struct run *run) {
    const uint32_t device = run_activity(run)->devices.items[run_gpu(run)->lead_device].device->id;
    for (size_t i = 0, shown = 0; i < run->trace->gpu.counters.count; i++) {
        const struct counter *counter = &run->trace->gpu.counters.items[i];
        if (counter->device != device || counter->rank < 0) continue;
        const struct counter_total total = gpu_counter_total(run, counter);
        if (!shown++) evidence_heading(evidence, "The GPU's counters", "Mean", "Max");
        evidence_add(evidence, (struct link){.kind = LINK_GPU, .id = GPU_PAGE_COUNTERS}, counter->name,
                     counter_figure(counter, counter_mean(&total)).text,
                     counter_figure(counter, total.max).text);
    }
}

/* The maker is known by the name of the lead device, or else by those of the calls. */
const struct known_name *next_tool(const struct run *run, enum name_role tools) {
    const struct gpu_figures *gpu = run_gpu(run);
    const char *device = run_activity(run)->devices.items[gpu->lead_device].device->name;
    const struct known_name *maker = device ? known_name_find(MAKER_DEVICES, device) : NULL;
    for (size_t i = 0; !maker && i < gpu->calls.names.count; i++)
        maker = known_name_find(MAKER_CALLS, trace_symbol(run->trace, gpu->calls.names.items[i].name));
    return known_name_find(tools, maker ? maker->short_name : "");
}

static void add_compute(struct buffer *text, const struct run *run, struct finding *finding) {
    const struct gpu_figures *gpu = run_gpu(run);
    const struct family_figures *family = gpu->families.items;
    const struct work_figures *kernel = gpu_leading_kernel(gpu);
    if (!finding->grounds->fault) headline_add(finding, "The GPU is the limit");
    if (!kernel) return;
    const bool is_family = gpu->families.count && kernel->family == family->family &&
                           family->family != FAMILY_OTHER && family->total_ns > kernel->stats.total_ns;
    if (!finding->grounds->fault)
        headline_add(finding, ", most of all %s",
                     NAMED(is_family ? family_name(family->family) : trace_symbol(run->trace, kernel->name)));
    if (is_family) {
        buffer_printf(text, "%s takes %s of kernel time, led by %s", family_name(family->family),
                      units_share(ratio(family->total_ns, gpu->kernels_ns)).text,
                      short_name(trace_symbol(run->trace, kernel->name)).text);
    } else {
        buffer_add(text, short_name(trace_symbol(run->trace, kernel->name)).text);
        if (kernel->family != FAMILY_OTHER &&
            !text_contains(trace_symbol(run->trace, kernel->name), family_name(kernel->family)))
            buffer_printf(text, " (%s)", family_name(kernel->family));
        buffer_printf(text, " takes %s of kernel time",
                      units_share(ratio(kernel->stats.total_ns, gpu->kernels_ns)).text);
    }
    finding->advice = kernel->kind == WORK_GRAPH ? "Record with " NSYS_GRAPH_KERNELS
                                                   " to see the graph's kernels."
                                                 : next_tool(run, KERNEL_PROFILERS)->remedy;
    kernel_add_remedy(text, run, finding);
    show_kernels(&finding->evidence, run);
}

void tell_verdict(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const char *bound = BOUND_NAMES[finding->bound];
    buffer_printf(text, "%c%s-bound: ", toupper((unsigned char)*bound), bound + 1);
    figures_start(finding, text);
    const size_t opening = text->length;
    finding->link.kind = LINK_GPU;
    show_breakdown(&finding->evidence, run);
    if (finding->grounds->waste) {
        tell_waste(text, inquiry, finding);
    } else if (finding->bound == BOUND_COMPUTE) {
        add_compute(text, run, finding);
    } else {
        headline_add(finding, "The GPU is the limit, most of all drawing");
        buffer_printf(text, "drawing takes %s%s",
                      time_a_frame(run, lead_device(run)->budget_ns[BUSY_GRAPHICS]).text, a_frame(run));
        finding->advice = next_tool(run, GRAPHICS_PROFILERS)->remedy;
    }
    if (text->length > opening) buffer_add(text, "; ");
    add_busy_share(text, run);
    show_metrics(&finding->evidence, run);
}

void tell_lost_work(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    headline_add(finding, "The capture has lost most of its GPU work");
    buffer_add(text, "The capture has lost most of its GPU work: ");
    figures_start(finding, text);
    buffer_printf(text, "%s have no kernel in the file, so it cannot show what bounds the GPU",
                  units_counted(finding->grounds->count, "launch").text);
    (void)inquiry;
    finding->link.kind = LINK_CAPTURE;
}

void tell_lagging_device(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct grounds *grounds = finding->grounds;
    const struct device_figures *most = &run_gpu(run)->devices.items[grounds->indices[0]],
                                *least = &run_gpu(run)->devices.items[grounds->indices[1]];
    headline_add(finding, "GPU %u has more to do than the others", device_id(run, grounds->indices[0]));
    buffer_printf(text, "GPU %u lags: ", device_id(run, grounds->indices[0]));
    figures_start(finding, text);
    buffer_printf(text, "it computes for %s, against %s on GPU %u", units_time(grounds->ns).text,
                  units_time(grounds->usual_ns).text, device_id(run, grounds->indices[1]));
    if (least->work_ns[BUSY_COMMUNICATION] > most->work_ns[BUSY_COMMUNICATION])
        buffer_printf(text, ", which spends %s in collectives",
                      units_time(least->work_ns[BUSY_COMMUNICATION]).text);
    finding->link.kind = LINK_GPU;
}

void tell_heaviest_kernel(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct gpu_figures *gpu = run_gpu(inquiry->run);
    const struct work_figures *top = &gpu->kernels.items[0];
    const struct family_figures *family = gpu->families.items;
    const char *name = trace_symbol(inquiry->run->trace, top->name);
    const struct figure share = units_share(ratio(top->stats.total_ns, gpu->kernels_ns));
    headline_add(finding, "%s takes %s of kernel time", NAMED(name), share.text);
    buffer_printf(text, "%s takes %s of kernel time: ", short_name(name).text, share.text);
    figures_start(finding, text);
    buffer_printf(text, "%s in %s", units_time(top->stats.total_ns).text,
                  units_counted((uint64_t)top->stats.count, "launch").text);
    if (gpu->families.count && family->family != FAMILY_OTHER && family->total_ns > top->stats.total_ns)
        buffer_printf(text, "; all %s kernels take %s", family_name(family->family),
                      units_share(ratio(family->total_ns, gpu->kernels_ns)).text);
    finding->link = (struct link){.kind = LINK_KERNEL, .id = top->name};
}

void tell_slow_call(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct cuda_call *call = &run->trace->gpu.calls.items[finding->grounds->call];
    headline_add(finding, "One %s makes %s look heavy", NAMED(trace_symbol(run->trace, call->name)),
                 NAMED(finding->zone));
    buffer_printf(text, "One %s takes %s, at %s", short_name(trace_symbol(run->trace, call->name)).text,
                  units_time(span_length(call_span(call))).text,
                  units_moment(call->start_ns, NS_PER_MS).text);
    call_add_line(text, run, finding->grounds->call, finding);
    buffer_printf(text, ": %s of the self time in %s", units_share(finding->grounds->share).text,
                  short_name(finding->zone).text);
    finding->link = (struct link){.kind = LINK_TIME, .id = call->track, .span = call_span(call)};
}

void tell_long_gap(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct span gap = finding->grounds->span;
    headline_add(finding, "The GPU has nothing to do for a long stretch");
    buffer_add(text, "The GPU has nothing to do for ");
    figures_start(finding, text);
    buffer_printf(text, "%s at %s", units_time(span_length(gap)).text,
                  units_moment(gap.start_ns, NS_PER_MS).text);
    if (finding->zone) buffer_printf(text, " in %s", short_name(finding->zone).text);
    finding->link = (struct link){.kind = LINK_TIME, .id = run_gpu(inquiry->run)->idle.track, .span = gap};
}
