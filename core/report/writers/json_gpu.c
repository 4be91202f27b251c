/* The GPU's part of a run's JSON report. Keys may be added here, but never removed or changed. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/report/tables/torch.h"
#include "core/report/writers/json_values.h"

enum { USUAL_GAPS = 10 };

static void add_idle(cJSON *gpu, const struct run *run) {
    const struct gpu_figures *figures = run_gpu(run);
    cJSON *idle = json_object_if(gpu, "idle", figures->devices.count && run_gpu(run)->load_is_known);
    if (!idle) return;
    JSON_ROW(idle,
             KEYED("device", AS_COUNT(run_activity(run)->devices.items[figures->lead_device].device->id)));
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        JSON_ROW(idle, KEYED(IDLE_CAUSES[cause].key, AS_TIME(figures->idle.total.ns[cause])));
}

static void add_work(cJSON *gpu, const char *key, const struct run *run, const struct work_list *list,
                     enum work_kind kind, size_t most) {
    cJSON *array = cJSON_AddArrayToObject(gpu, key);
    for (size_t i = 0, listed = 0; i < list->count && listed < most; i++) {
        if (list->items[i].kind != kind) continue;
        json_row(json_item(array), kernel_row(run, &list->items[i], list == &run_gpu(run)->kernels));
        listed++;
    }
}

static struct row family_row(const struct family_figures *family) {
    return ROW(KEYED("name", AS_WORD(family_name(family->family))), KEYED("count", AS_COUNT(family->count)),
               KEYED("total", AS_TIME(family->total_ns)));
}

void json_add_gpu(cJSON *root, const struct run *run, const struct report_options *options) {
    const struct gpu_figures *figures = run_gpu(run);
    cJSON *gpu =
        json_object_if(root, "gpu", run_has_gpu_work(run) || run->trace->capture.losses.lost_kernels);
    const struct counter *counters = run->trace->gpu.counters.items;
    JSON_ROWS(root, "counters", i, run->trace->gpu.counters.count,
              counter_row(&counters[i], gpu_counter_total(run, &counters[i])));
    if (!gpu) return;
    const size_t most = report_rows(options, SIZE_MAX, USUAL_ROWS);
    JSON_ROW(gpu,
             KEYED("bound", AS_NAME(run_gpu_verdict(run) ? BOUND_NAMES[run_gpu_verdict(run)->bound] : NULL)));
    JSON_ROWS(gpu, "devices", i, figures->devices.count, device_row(run, i));
    add_idle(gpu, run);
    /* "kernels" holds kernels alone, so that its totals equal the kernel table's in nsys stats. */
    add_work(gpu, "kernels", run, run_short_kernels(run), WORK_KERNEL, most);
    add_work(gpu, "graphs", run, run_short_kernels(run), WORK_GRAPH, most);
    add_work(gpu, "variants", run, &figures->kernels, WORK_KERNEL, most);
    JSON_ROWS(gpu, "families", i, figures->families.count, family_row(&figures->families.items[i]));
    JSON_ROWS(gpu, "copies", i, figures->copies.count, copy_row(run, &figures->copies.items[i]));
    JSON_ROWS(gpu, "collectives", i, MIN(run_collective_list(run)->count, most),
              collective_row(&run_collective_list(run)->items[i]));
    JSON_ROWS(gpu, "idle_gaps", i,
              trace_is_kit(run->trace) ? 0 : report_rows(options, figures->gap_count, USUAL_GAPS),
              idle_gap_row(run, i));
    JSON_ROWS(gpu, "calls", i, MIN(figures->calls.names.count, most),
              cuda_call_row(run, &figures->calls.names.items[i]));
    cJSON *blocking = cJSON_AddObjectToObject(gpu, "blocking_calls");
    JSON_ROW(blocking, KEYED("syncs", AS_COUNT(figures->calls.counts[CALL_SYNC])),
             KEYED("pageable_copies", AS_COUNT(figures->calls.counts[CALL_PAGEABLE_COPY])),
             KEYED("synchronous_copies", AS_COUNT(figures->calls.counts[CALL_SYNCHRONOUS_COPY])),
             KEYED("allocations", AS_COUNT(figures->calls.counts[CALL_ALLOCATION])));
}
