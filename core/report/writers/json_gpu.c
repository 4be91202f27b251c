/* The GPU's part of a run's JSON report. Keys may be added here, but never removed or changed. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/noise.h"
#include "core/report/writers/json_values.h"

enum { USUAL_GAPS = 10 };

static void add_devices(cJSON *gpu, const struct run *run) {
    static const char *const totals[BUSY_PART_COUNT] = {"compute_ms", "communication_ms", "copy_ms",
                                                        "graphics_ms"};
    static const char *const exposed[BUSY_PART_COUNT] = {NULL, "exposed_communication_ms", "exposed_copy_ms",
                                                         "exposed_graphics_ms"};
    cJSON *array = cJSON_AddArrayToObject(gpu, "devices");
    for (size_t i = 0; i < run_gpu(run)->devices.count; i++) {
        const struct device_figures *figures = &run_gpu(run)->devices.items[i];
        cJSON *device = json_item(array);
        json_count(device, "id", run_activity(run)->devices.items[i].device->id);
        json_text(device, "name", run_activity(run)->devices.items[i].device->name);
        json_ms(device, "busy_ms", figures->busy_ns);
        json_real_if(device, "busy_percent", run_gpu_scope_ns(run) > 0,
                     100 * ratio(figures->busy_ns, run_gpu_scope_ns(run)));
        json_ms(device, "idle_ms", figures->idle_ns);
        for (enum busy_part part = 0; part < BUSY_PART_COUNT; part++)
            json_ms(device, totals[part], figures->work_ns[part]);
        json_ms(device, "compute_union_ms", figures->budget_ns[BUSY_COMPUTE]);
        for (enum busy_part part = BUSY_COMPUTE + 1; part < BUSY_PART_COUNT; part++)
            json_ms(device, exposed[part], figures->budget_ns[part]);
        json_ms_if(device, "queue_delay_p50_ms", figures->has_queue_delay, figures->queue_delay_ns);
    }
}

static void add_idle(cJSON *gpu, const struct run *run) {
    const struct gpu_figures *figures = run_gpu(run);
    cJSON *idle = json_object_if(gpu, "idle", figures->devices.count && run_gpu(run)->load_is_known);
    if (!idle) return;
    json_count(idle, "device", run_activity(run)->devices.items[figures->lead_device].device->id);
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        char *key = string_printf("%s_ms", IDLE_CAUSES[cause].key);
        json_ms(idle, key, figures->idle.total.ns[cause]);
        free(key);
    }
}

static void add_work(cJSON *gpu, const char *key, const struct table table, const struct work_list *list,
                     enum work_kind kind, size_t most) {
    cJSON *array = cJSON_AddArrayToObject(gpu, key);
    for (size_t i = 0, listed = 0; i < list->count && listed < most; i++) {
        if (list->items[i].kind != kind) continue;
        json_row(json_item(array), &table, i);
        listed++;
    }
}

static void add_families(cJSON *gpu, const struct gpu_figures *figures) {
    cJSON *array = cJSON_AddArrayToObject(gpu, "families");
    for (size_t i = 0; i < figures->families.count; i++) {
        cJSON *family = json_item(array);
        json_text(family, "name", family_name(figures->families.items[i].family));
        json_count(family, "count", figures->families.items[i].count);
        json_ms(family, "total_ms", figures->families.items[i].total_ns);
    }
}

static void add_counters(cJSON *root, const struct run *run) {
    cJSON *array = cJSON_AddArrayToObject(root, "counters");
    for (size_t i = 0; i < run->trace->gpu.counters.count; i++) {
        const struct counter *counter = &run->trace->gpu.counters.items[i];
        const struct counter_total total = gpu_counter_total(run, counter);
        cJSON *item = json_item(array);
        json_text(item, "name", counter->name);
        json_text(item, "unit", counter->unit);
        json_count_if(item, "device", counter->device != NO_ID, counter->device);
        json_real_if(item, "mean", total.weight > 0, counter_mean(&total));
        json_real_if(item, "max", total.weight > 0, total.max);
        json_real_if(item, "total", counter->kind == COUNTER_EVENTS, total.sum);
    }
}

void json_add_gpu(cJSON *root, const struct run *run, const struct report_options *options) {
    const struct gpu_figures *figures = run_gpu(run);
    cJSON *gpu =
        json_object_if(root, "gpu", run_has_gpu_work(run) || run->trace->capture.losses.lost_kernels);
    add_counters(root, run);
    if (!gpu) return;
    const size_t most = report_rows(options, SIZE_MAX, USUAL_ROWS);
    json_text(gpu, "bound", gpu_bound_name(figures->bound));
    add_devices(gpu, run);
    add_idle(gpu, run);
    /* "kernels" holds kernels alone, so that its totals equal the kernel table's in nsys stats. */
    add_work(gpu, "kernels", short_kernel_table(run), run_short_kernels(run), WORK_KERNEL, most);
    add_work(gpu, "graphs", short_kernel_table(run), run_short_kernels(run), WORK_GRAPH, most);
    add_work(gpu, "variants", kernel_table(run), &figures->kernels, WORK_KERNEL, most);
    add_families(gpu, figures);
    json_rows(gpu, "copies", copy_table(run), figures->copies.count);
    json_rows(gpu, "idle_gaps", idle_gap_table(run),
              trace_is_kit(run->trace) ? 0 : report_rows(options, figures->gap_count, USUAL_GAPS));
    json_rows(gpu, "calls", cuda_call_table(run),
              report_rows(options, figures->calls.names.count, USUAL_ROWS));
    cJSON *blocking = cJSON_AddObjectToObject(gpu, "blocking_calls");
    json_count(blocking, "syncs", figures->calls.counts[CALL_SYNC]);
    json_count(blocking, "pageable_copies", figures->calls.counts[CALL_PAGEABLE_COPY]);
    json_count(blocking, "synchronous_copies", figures->calls.counts[CALL_SYNCHRONOUS_COPY]);
    json_count(blocking, "allocations", figures->calls.counts[CALL_ALLOCATION]);
}
