/* The verdict on what bounds the GPU; which device lags; and the heaviest kernel. */
#include <ctype.h>
#include <string.h>

#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/noise.h"
#include "core/base/text.h"
#include "core/diagnose/gpu_words.h"

/* One part in so many: of the scope, for a lag to matter; of the quickest device's work, for another to lag;
 * and of the busy time (in Kit, of the scope), for kernels to be mentioned. */
enum { MATTERS_ONE_IN = 20, LAG_ONE_IN = 10, KERNELS_ONE_IN = 10 };
enum { EVIDENCE_KERNELS = 5 };
/* With this part of all its kind's time, a call is no habit of the loop. */
static const double ONE_CALL_SHARE = 0.9;

static void add_device(struct statement *statement) {
    const struct run *run = statement->run;
    if (run_gpu(run)->devices.count > 1)
        buffer_printf(&statement->text, "GPU %u",
                      run_activity(run)->devices.items[run_gpu(run)->lead_device].device->id);
    else
        buffer_add(&statement->text, "the GPU");
}

/* Without frames, a program's start and end are not held against it. */
static void add_busy_share(struct statement *statement) {
    const struct run *run = statement->run;
    const int64_t outside_ns = run_gpu(run)->idle.total.ns[IDLE_OUTSIDE], busy_ns = lead_device(run)->busy_ns;
    add_device(statement);
    buffer_printf(&statement->text, " is busy for %s of %s",
                  units_share(ratio(busy_ns, run_gpu_scope_ns(run))).text,
                  run->phase == PHASE_RUNTIME ? in_words(run, "a frame") : "the time");
    if (outside_ns * MATTERS_ONE_IN > run_gpu_scope_ns(run))
        buffer_printf(&statement->text, " (%s from its first work to its last)",
                      units_share(ratio(busy_ns, run_gpu_scope_ns(run) - outside_ns)).text);
}

static void show_kernels(struct statement *statement) {
    const struct run *run = statement->run;
    const struct gpu_figures *gpu = run_gpu(run);
    evidence_heading(&statement->finding.evidence, "The heaviest kernels", "Total", "Share");
    for (size_t i = 0; i < MIN(gpu->kernels.count, (size_t)EVIDENCE_KERNELS); i++) {
        const struct work_figures *kernel = &gpu->kernels.items[i];
        evidence_add(&statement->finding.evidence, (struct link){.kind = LINK_KERNEL, .id = kernel->name},
                     trace_symbol(run->trace, kernel->name), units_time(kernel->stats.total_ns).text,
                     units_share(ratio(kernel->stats.total_ns, gpu->kernels_ns)).text);
    }
}

static void show_metrics(struct statement *statement) {
    const struct run *run = statement->run;
    const uint32_t device = run_activity(run)->devices.items[run_gpu(run)->lead_device].device->id;
    for (size_t i = 0, shown = 0; i < run->trace->gpu.counters.count; i++) {
        const struct counter *counter = &run->trace->gpu.counters.items[i];
        if (counter->device != device || counter->rank < 0) continue;
        const struct counter_total total = gpu_counter_total(run, counter);
        if (!shown++) evidence_heading(&statement->finding.evidence, "The GPU's counters", "Mean", "Max");
        evidence_add(&statement->finding.evidence, (struct link){.kind = LINK_GPU, .id = GPU_PAGE_COUNTERS},
                     counter->name, counter_figure(counter, counter_mean(&total)).text,
                     counter_figure(counter, total.max).text);
    }
}

/* The tool of the GPU's maker, who is known by the name of the lead device, or else by those of the calls. */
static const char *next_tool(const struct run *run, enum name_role tools) {
    const struct gpu_figures *gpu = run_gpu(run);
    const char *device = run_activity(run)->devices.items[gpu->lead_device].device->name;
    const struct known_name *maker = device ? known_name_find(MAKER_DEVICES, device) : NULL;
    for (size_t i = 0; !maker && i < gpu->calls.names.count; i++)
        maker = known_name_find(MAKER_CALLS, trace_symbol(run->trace, gpu->calls.names.items[i].name));
    return known_name_find(tools, maker ? maker->short_name : "")->remedy;
}

static void state_compute(struct statement *statement) {
    const struct run *run = statement->run;
    const struct gpu_figures *gpu = run_gpu(run);
    const struct family_figures *family = gpu->families.items;
    const struct work_figures *kernel = gpu->kernels.items;
    while (kernel < ARRAY_END(gpu->kernels) && kernel->family == FAMILY_COMMUNICATION) kernel++;
    if (kernel == ARRAY_END(gpu->kernels)) return;
    if (gpu->families.count && family->family != FAMILY_OTHER && family->family != FAMILY_COMMUNICATION &&
        family->total_ns > kernel->stats.total_ns) {
        kernel = &gpu->kernels.items[family->heaviest];
        buffer_printf(&statement->text, "%s takes %s of kernel time, led by %s", family_name(family->family),
                      units_share(ratio(family->total_ns, gpu->kernels_ns)).text,
                      short_name(trace_symbol(run->trace, kernel->name)).text);
    } else {
        buffer_add(&statement->text, short_name(trace_symbol(run->trace, kernel->name)).text);
        if (kernel->family != FAMILY_OTHER &&
            !text_contains(trace_symbol(run->trace, kernel->name), family_name(kernel->family)))
            buffer_printf(&statement->text, " (%s)", family_name(kernel->family));
        buffer_printf(&statement->text, " takes %s of kernel time",
                      units_share(ratio(kernel->stats.total_ns, gpu->kernels_ns)).text);
    }
    statement->finding.advice = kernel->kind == WORK_GRAPH ? "Record with " NSYS_GRAPH_KERNELS
                                                             " to see the graph's kernels."
                                                           : next_tool(run, KERNEL_PROFILERS);
    show_kernels(statement);
}

static void state_graphics(struct statement *statement) {
    const struct run *run = statement->run;
    buffer_printf(&statement->text, "drawing takes %s%s",
                  time_a_frame(run, lead_device(run)->budget_ns[BUSY_GRAPHICS]).text, a_frame(run));
    statement->finding.advice = next_tool(run, GRAPHICS_PROFILERS);
}

/* The call in which the zone mostly waits, where that is most of the idle time. */
static void add_waiting_call(struct statement *statement, uint32_t zone, int64_t idle_ns) {
    const struct wait_sites *sites = run_wait_sites(statement->run);
    for (size_t i = 0; i < sites->sites.count; i++) {
        const struct ledger_entry *entry = sites->sites.items[i].entry;
        if (entry->zone != zone || !entry->call || entry->part == STATE_GPU_WAIT || 2 * entry->ns < idle_ns)
            continue;
        if (zone == NO_ID || strcmp(entry->call, run_zone_name(statement->run, zone)) != 0)
            buffer_printf(&statement->text, " (%s)", short_name(entry->call).text);
        const struct hop *end = chain_end(&sites->sites.items[i].chain);
        if (end && end->zone != NO_ID)
            buffer_printf(&statement->text, ", for %s",
                          short_name(run_zone_name(statement->run, end->zone)).text);
        return;
    }
}

/* A zone is not blamed for the CUDA call that it happened to make. */
static void state_slow_call(struct statement *statement, int64_t idle_ns) {
    const struct run *run = statement->run;
    const int64_t *by_call_ns = run_gpu(run)->idle.by_call_ns;
    uint32_t worst = 0;
    for (uint32_t name = 0; name < pool_count(&run->trace->symbols); name++)
        if (by_call_ns[name] > by_call_ns[worst]) worst = name;
    bool is_one = false;
    for (size_t i = 0; i < run_gpu(run)->calls.names.count; i++) {
        const struct call_figures *calls = &run_gpu(run)->calls.names.items[i];
        is_one |= calls->name == worst && ratio(calls->longest_ns, calls->total_ns) >= ONE_CALL_SHARE;
    }
    buffer_printf(&statement->text, ", %s of it in %s%s", units_share(ratio(by_call_ns[worst], idle_ns)).text,
                  is_one ? "one call to " : "", short_name(trace_symbol(run->trace, worst)).text);
    statement->finding.advice =
        run_frames(run)->count
            ? is_one ? "A first call loads code or makes a context. Record more steps, after a warm-up."
                     : "Move those calls out of the loop."
            : "If that is start-up, leave it out with --range, or mark the steps with ranges.";
    statement_show_sites(statement, 1U << CALL_OTHER | 1U << CALL_ALLOCATION | 1U << CALL_LAUNCH);
}

static void state_idling(struct statement *statement, enum idle_cause cause) {
    static const char *const doings[IDLE_CAUSE_COUNT] = {[IDLE_INPUT] = "waits for input",
                                                         [IDLE_RANKS] = "waits for other ranks",
                                                         [IDLE_IN_CALL] = "is inside slow CUDA calls",
                                                         [IDLE_HOST] = "does other work"};
    static const char *const advice[IDLE_CAUSE_COUNT] = {
        [IDLE_INPUT] = "Fetch the next input while the GPU works: more workers, or prefetching.",
        [IDLE_RANKS] = "Overlap the exchange with GPU work, or even out the ranks.",
        [IDLE_HOST] = "Shorten that work, or queue GPU work before it so that the two overlap."};
    const struct run *run = statement->run;
    const struct gpu_idle *idle = &run_gpu(run)->idle;
    const int64_t idle_ns = idle->total.ns[cause];
    buffer_printf(&statement->text, "%s%s of GPU idle time while the CPU %s", time_a_frame(run, idle_ns).text,
                  a_frame(run), doings[cause]);
    statement->finding.advice = advice[cause];
    if (cause == IDLE_IN_CALL) {
        state_slow_call(statement, idle_ns);
        return;
    }
    const uint32_t zone = idlest_zone(run, cause);
    if (zone != NO_ID) {
        buffer_printf(&statement->text, ", %s of it",
                      units_share(ratio(idle->by_zone[zone].ns[cause], idle_ns)).text);
        statement_add_zone(statement, zone);
    } else if (run->trace->range_count && 2 * idle->outside.ns[cause] > idle_ns) {
        buffer_add(&statement->text, ", mostly outside any zone");
    }
    if (cause != IDLE_HOST) add_waiting_call(statement, zone, idle_ns);
    if (cause == IDLE_HOST && !run_states(run)->shows[STATE_IO] &&
        trace_can_record(run->trace, RECORD_OS_CALLS))
        statement->finding.advice =
            "Shorten that work, or overlap it with the GPU's. " NSYS_OS_CALLS " shows if it is waiting.";
    statement_show_idle_zones(statement, cause);
}

static void state_bound(struct statement *statement) {
    const struct run *run = statement->run;
    const enum idle_cause cause = run_gpu(run)->bound_cause;
    if (cause == IDLE_CAUSE_COUNT) {
        static void (*const of_work[])(struct statement *) = {[BOUND_COMPUTE] = state_compute,
                                                              [BOUND_COMMUNICATION] = state_communication,
                                                              [BOUND_COPY] = state_copies,
                                                              [BOUND_GRAPHICS] = state_graphics};
        of_work[run_gpu(run)->bound](statement);
        return;
    }
    const uint32_t track = run_gpu(run)->idle.track;
    statement->finding.saving_ns = saving_of(run, run_gpu(run)->idle.total.ns[cause]);
    statement->finding.thread = track == NO_ID ? NULL : run->trace->tracks.items[track].name;
    statement->finding.link = (struct link){.kind = LINK_GPU, .id = GPU_PAGE_IDLE};
    statement->finding.waits_for_ranks = cause == IDLE_RANKS;
    if (cause == IDLE_LAUNCHING)
        state_launches(statement);
    else if (cause == IDLE_SYNC)
        state_syncs(statement);
    else if (cause == IDLE_IN_CALL && allocations_explain_idling(run))
        state_allocations(statement);
    else
        state_idling(statement, cause);
}

static void report_verdict(const struct inquiry *inquiry, bool is_low) {
    const struct run *run = inquiry->run;
    if (!has_gpu_time(run) || run_gpu(run)->bound == BOUND_UNKNOWN ||
        is_low != (ratio(lead_device(run)->busy_ns, run_gpu_scope_ns(run)) < LOW_BUSY_SHARE) ||
        (is_low && !run_gpu(run)->load_is_known))
        return;
    struct statement statement = {.run = run};
    const char *bound = gpu_bound_name(run_gpu(run)->bound);
    buffer_printf(&statement.text, "%c%s-bound: ", toupper((unsigned char)*bound), bound + 1);
    const size_t opening = statement.text.length;
    statement_show_breakdown(&statement);
    state_bound(&statement);
    if (statement.text.length > opening) buffer_add(&statement.text, "; ");
    add_busy_share(&statement);
    show_metrics(&statement);

    statement_report(inquiry, &statement);
}

void find_idle_gpu(const struct inquiry *inquiry) {
    report_verdict(inquiry, true);
}

void find_busy_gpu(const struct inquiry *inquiry) {
    report_verdict(inquiry, false);
}

void find_lagging_device(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!has_gpu_time(run) || !run_gpu(run)->load_is_known) return;
    const struct device_figures *devices = run_gpu(run)->devices.items;
    size_t most = 0, least = 0;
    for (size_t i = 0; i < run_gpu(run)->devices.count; i++) {
        if (devices[i].budget_ns[BUSY_COMPUTE] > devices[most].budget_ns[BUSY_COMPUTE]) most = i;
        if (devices[i].budget_ns[BUSY_COMPUTE] < devices[least].budget_ns[BUSY_COMPUTE]) least = i;
    }
    if (devices[most].budget_ns[BUSY_COMPUTE] - devices[least].budget_ns[BUSY_COMPUTE] <=
        MAX(devices[least].budget_ns[BUSY_COMPUTE] / LAG_ONE_IN, run_gpu_scope_ns(run) / MATTERS_ONE_IN))
        return;
    struct buffer text = {0};
    buffer_printf(&text, "GPU %u lags: it computes for %s, against %s on GPU %u",
                  run_activity(run)->devices.items[most].device->id,
                  units_time(devices[most].budget_ns[BUSY_COMPUTE]).text,
                  units_time(devices[least].budget_ns[BUSY_COMPUTE]).text,
                  run_activity(run)->devices.items[least].device->id);
    if (devices[least].work_ns[BUSY_COMMUNICATION] > devices[most].work_ns[BUSY_COMMUNICATION])
        buffer_printf(&text, ", which spends %s in collectives",
                      units_time(devices[least].work_ns[BUSY_COMMUNICATION]).text);
    inquiry_report(inquiry,
                   (struct finding){.link = {.kind = LINK_GPU},
                                    .text = text.text,
                                    .saving_ns = saving_of(run, devices[most].budget_ns[BUSY_COMPUTE] -
                                                                    devices[least].budget_ns[BUSY_COMPUTE])});
}

void find_heaviest_kernel(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct gpu_figures *gpu = run_gpu(run);
    if (!has_gpu_time(run) || !gpu->kernels.count ||
        gpu->kernels_ns <
            (trace_is_kit(run->trace) ? run_gpu_scope_ns(run) : lead_device(run)->busy_ns) / KERNELS_ONE_IN)
        return;
    const struct work_figures *top = &gpu->kernels.items[0];
    struct statement statement = {.run = run, .finding = {.link = {.kind = LINK_KERNEL, .id = top->name}}};
    buffer_printf(&statement.text, "%s takes %s of kernel time: %s in %s",
                  short_name(trace_symbol(run->trace, top->name)).text,
                  units_share(ratio(top->stats.total_ns, gpu->kernels_ns)).text,
                  units_time(top->stats.total_ns).text,
                  units_counted((uint64_t)top->stats.count, "launch").text);
    const struct family_figures *family = gpu->families.items;
    if (gpu->bound != BOUND_COMPUTE && gpu->families.count && family->family != FAMILY_OTHER &&
        family->total_ns > top->stats.total_ns)
        buffer_printf(&statement.text, "; all %s kernels take %s", family_name(family->family),
                      units_share(ratio(family->total_ns, gpu->kernels_ns)).text);
    statement_report(inquiry, &statement);
}

void notice_lost_kernels(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    const size_t lost = trace->capture.losses.lost_kernels;
    if (!lost) return;
    inquiry_report(
        inquiry,
        (struct finding){
            .link = {.kind = LINK_CAPTURE},
            .text = string_printf("%s %s no kernel in the file, so the GPU did more than is shown.",
                                  units_counted(lost, "launch").text, lost == 1 ? "has" : "have"),
            .advice = trace_can_record(trace, RECORD_LAST_KERNELS)
                          ? "Let the program exit by itself, or record with " NSYS_LAST_KERNELS "."
                          : "Give the profiler's schedule a warm-up step, and synchronise before it stops."});
}

void notice_overlong_kernels(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, inquiry->run->trace->capture.losses.overlong_kernels, "kernel",
                 "recorded as outlasting later work of the same stream, which cannot be: counted at the "
                 "kernel's usual length, or up to the next work.");
}
