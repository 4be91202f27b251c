/* The work in scope, by name and by family. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/run.h"
#include "core/model/occupancy.h"

struct stats *gpu_collect_work(const struct run *run, const uint32_t *rows_of_operations, size_t row_count,
                               struct task *task) {
    const struct gpu_work *work = &run->trace->gpu.work;
    const bool *in_scope = run_work(run);
    uint32_t *row_of = memory_alloc_bulk(work->count, sizeof *row_of);
    for (size_t i = 0; i < work->count; i++)
        row_of[i] = in_scope[i] ? rows_of_operations[work->operation[i]] : (uint32_t)row_count;
    struct scope always = {.tracks = run_tracks(run)};
    scope_add(&always, ALL_TIME);
    struct stats *rows =
        stats_collect(&(struct stats_request){run->trace, &always, true, row_of, row_count + 1, NO_ID}, task);
    scope_free(&always);
    free(row_of);
    return rows;
}

/* One row for each name, in no order, and some without work. `rows_of_operations` is filled. */
static struct work_list group_work(const struct run *run, bool by_variant, uint32_t *rows_of_operations,
                                   struct task *task) {
    const struct gpu *gpu = &run->trace->gpu;
    struct work_list list = {0};
    struct map places = {0};
    ARRAY_RESERVE(list, 1);
    for (size_t i = 0; i < gpu->operations.count; i++) {
        const struct gpu_operation *operation = &gpu->operations.items[i];
        const uint32_t name = by_variant ? operation->variant : operation->name;
        rows_of_operations[i] = map_find_or_add(&places, name, (uint32_t)list.count);
        if (rows_of_operations[i] == list.count)
            ARRAY_PUSH(list, (struct work_figures){.name = name,
                                                   .short_name = operation->name,
                                                   .kind = operation->kind,
                                                   .family = operation->family});
    }
    struct stats *rows = gpu_collect_work(run, rows_of_operations, list.count, task);
    for (size_t i = 0; rows && i < list.count; i++) list.items[i].stats = rows[i];
    free(rows);
    map_free(&places);
    return list;
}

static struct work_list pick(const struct work_list *all, bool (*wanted)(enum work_kind kind)) {
    struct work_list list = {0};
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].stats.count && wanted(all->items[i].kind)) ARRAY_PUSH(list, all->items[i]);
    ARRAY_SORT(list, item, key_falling(item->stats.total_ns));
    return list;
}

/* What one operation has come to. */
struct operation_total {
    int64_t ns;
    const struct device *device; /* the last that ran it */
};

static void add_up_lane(const struct run *run, const struct lane *lane, struct device_figures *device,
                        const struct work_list *all, const uint32_t *rows_of_operations,
                        struct operation_total *totals) {
    const struct gpu *gpu = &run->trace->gpu;
    const bool *in_scope = run_work(run);
    for (size_t i = 0; i < lane->count; i++) {
        if (!in_scope[lane->row[i]]) continue;
        const struct gpu_operation *operation = trace_operation_at(run->trace, lane, i);
        const int64_t length_ns = span_length(lane_span(lane, i));
        device->work_ns[busy_part_of(operation)] += length_ns;
        struct operation_total *total = &totals[operation - gpu->operations.items];
        *total =
            (struct operation_total){total->ns + length_ns, trace_track_of(run->trace, lane)->stream.device};
        if (!work_moves_bytes(operation->kind)) continue;
        struct work_figures *copies = &all->items[rows_of_operations[operation - gpu->operations.items]];
        const bool is_fault = (operation->traits & (COPY_MIGRATION | COPY_PREFETCH)) == COPY_MIGRATION;
        copies->bytes += (double)gpu->work.bytes[lane->row[i]];
        copies->pageable_ns += operation->traits & COPY_PAGEABLE ? length_ns : 0;
        copies->fault_count += is_fault;
    }
}

static void find_chief_shapes(const struct work_list *all, const struct gpu *gpu,
                              const uint32_t *rows_of_operations, const struct operation_total *totals) {
    int64_t *most_ns = memory_zeroed(all->count + 1, sizeof *most_ns);
    for (size_t id = 0; id < gpu->operations.count; id++) {
        const struct gpu_operation *kernel = &gpu->operations.items[id];
        const uint32_t row = rows_of_operations[id];
        if (totals[id].ns <= most_ns[row]) continue;
        most_ns[row] = totals[id].ns;
        all->items[row].shape = (struct launch_shape){shape_size(kernel->grid), shape_size(kernel->block),
                                                      occupancy_of(kernel, &totals[id].device->limits).share};
    }
    free(most_ns);
}

/* A graph's kernels are not recorded, so it has no family. */
static void list_families(struct gpu_figures *figures) {
    struct family_figures families[FAMILY_COUNT] = {0};
    for (uint32_t i = 0; i < figures->kernels.count; i++) {
        const struct work_figures *kernel = &figures->kernels.items[i];
        struct family_figures *family = &families[kernel->family];
        figures->kernels_ns += kernel->stats.total_ns;
        if (kernel->kind != WORK_KERNEL) continue;
        if (!family->count) *family = (struct family_figures){.family = kernel->family, .heaviest = i};
        family->count += kernel->stats.count;
        family->total_ns += kernel->stats.total_ns;
    }
    for (enum kernel_family family = 0; family < FAMILY_COUNT; family++)
        if (families[family].count) ARRAY_PUSH(figures->families, families[family]);
    ARRAY_SORT(figures->families, item, key_falling(item->total_ns));
}

void gpu_list_work(struct gpu_figures *figures, const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    uint32_t *rows_of_operations = memory_alloc(trace->gpu.operations.count, sizeof *rows_of_operations);
    const struct work_list all = group_work(run, true, rows_of_operations, task);
    struct operation_total *totals = memory_zeroed(trace->gpu.operations.count + 1, sizeof *totals);
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++)
        for (size_t place = 0; lane->kind == LANE_GPU && place < figures->devices.count; place++)
            if (run_activity(run)->devices.items[place].device == trace_track_of(trace, lane)->stream.device)
                add_up_lane(run, lane, &figures->devices.items[place], &all, rows_of_operations, totals);
    find_chief_shapes(&all, &trace->gpu, rows_of_operations, totals);
    free(totals);
    figures->kernels = pick(&all, work_computes);
    figures->copies = pick(&all, work_moves_bytes);
    list_families(figures);
    free(all.items);
    free(rows_of_operations);
}

const struct work_figures *gpu_leading_kernel(const struct gpu_figures *gpu) {
    const struct family_figures *family = gpu->families.items;
    const struct work_figures *kernel = gpu->kernels.items;
    while (kernel < ARRAY_END(gpu->kernels) && kernel->family == FAMILY_COMMUNICATION) kernel++;
    if (kernel == ARRAY_END(gpu->kernels)) return NULL;
    return gpu->families.count && family->family != FAMILY_OTHER && family->family != FAMILY_COMMUNICATION &&
                   family->total_ns > kernel->stats.total_ns
               ? &gpu->kernels.items[family->heaviest]
               : kernel;
}

static void *make_short_kernels(const struct run *run, struct task *task) {
    uint32_t *rows_of_operations = memory_alloc(run->trace->gpu.operations.count, sizeof *rows_of_operations);
    const struct work_list all = group_work(run, false, rows_of_operations, task),
                           kernels = pick(&all, work_computes);
    free(all.items);
    free(rows_of_operations);
    return memory_copy(&kernels, 1, sizeof kernels);
}

const struct analysis short_kernels_analysis = {
    .needs = NEEDS(TRACKS) | NEEDS(WORK), .make = make_short_kernels, .release = release_array};
