/* "gpu_activity", "gpu" and "kernels_by_short_name" among the results. */
#include <float.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/knowledge/team.h"
#include "core/summary/format.h"

_Static_assert(FAMILY_OF_TEAM == 8 && IDLE_CAUSE_COUNT == 7 && BUSY_PART_COUNT == 4,
               "a new value needs a word here");

static const char *const FAMILY_WORDS[] = {
    [FAMILY_COMMUNICATION] = "communication", [FAMILY_ATTENTION] = "attention",
    [FAMILY_CONVOLUTION] = "convolution",     [FAMILY_MATMUL] = "matmul",
    [FAMILY_NORMALISATION] = "normalisation", [FAMILY_REDUCTION] = "reduction",
    [FAMILY_ELEMENTWISE] = "elementwise",     [FAMILY_OTHER] = "other"};
static const char *const CAUSE_WORDS[] = {
    [IDLE_LAUNCHING] = "launch",    [IDLE_SYNC] = "sync",         [IDLE_INPUT] = "input",
    [IDLE_RANKS] = "communication", [IDLE_IN_CALL] = "cuda_call", [IDLE_HOST] = "host",
    [IDLE_OUTSIDE] = "outside"};
static const char *const BUSY_WORDS[] = {[BUSY_COMPUTE] = "compute",
                                         [BUSY_COMMUNICATION] = "communication",
                                         [BUSY_COPY] = "copy",
                                         [BUSY_GRAPHICS] = "graphics"};

/* A team's own family is "other" to a reader whose settings do not have it. */
static void code_family_of(struct codec codec, enum kernel_family *family) {
    enum kernel_family built_in = MIN(*family, FAMILY_OTHER);
    const char *own = built_in == *family ? NULL : family_name(*family);
    CODEC_WORD(codec, "family", built_in, FAMILY_WORDS);
    if (codec_is_present(codec, "team_family", own != NULL)) codec_text(codec, "team_family", &own, REQUIRED);
    if (codec_has_read(codec)) *family = own ? team_family_named(own) : built_in;
}

static void code_device_activity(struct codec codec, void *item) {
    struct device_activity *device = item;
    code_device_of(codec, &device->device);
    codec_number(codec, "pid", &device->pid);
    codec_stretches(codec, "busy", &device->busy.stretches);
    if (!codec_has_read(codec)) return;
    coverage_add_up(&device->busy);
    codec_keep(codec, device->busy.sums_ns);
}

void code_activity(struct codec codec, void *activity) {
    CODEC_LIST(codec, "devices", ((struct gpu_activity *)activity)->devices, code_device_activity, 0);
}

static void code_device(struct codec codec, void *item) {
    struct device_figures *device = item;
    codec_length(codec, "busy_ns", &device->busy_ns);
    codec_length(codec, "idle_ns", &device->idle_ns);
    codec_lengths(codec, "budget_ns", device->budget_ns, BUSY_WORDS, BUSY_PART_COUNT);
    codec_lengths(codec, "work_ns", device->work_ns, BUSY_WORDS, BUSY_PART_COUNT);
    if (!codec_is_present(codec, "queue_delay_ns", device->has_queue_delay)) return;
    codec_length(codec, "queue_delay_ns", &device->queue_delay_ns);
    if (codec_has_read(codec)) device->has_queue_delay = true;
}

static void code_work(struct codec codec, void *item) {
    static const char *const kinds[] = {[WORK_KERNEL] = "kernel",
                                        [WORK_GRAPH] = "graph",
                                        [WORK_COPY] = "copy",
                                        [WORK_MEMSET] = "memset",
                                        [WORK_GRAPHICS] = "graphics"};
    struct work_figures *work = item;
    codec_symbol(codec, "name", &work->name);
    codec_symbol(codec, "short_name", &work->short_name);
    CODEC_WORD(codec, "kind", work->kind, kinds);
    code_family_of(codec, &work->family);
    code_stats(codec, &work->stats);
    if (codec_is_present(codec, "shape", work->shape.blocks || work->shape.threads_per_block)) {
        const struct codec shape = codec_object(codec, "shape");
        codec_integer(shape, "blocks", &work->shape.blocks, 0, INT64_C(1) << 53);
        codec_integer(shape, "threads_per_block", &work->shape.threads_per_block, 0, INT64_C(1) << 53);
        codec_real(shape, "occupancy", &work->shape.occupancy, 0, 1, REQUIRED);
    }
    if (!work_moves_bytes(work->kind)) return;
    codec_real(codec, "bytes", &work->bytes, -(double)FLT_MAX, (double)FLT_MAX, REQUIRED);
    codec_total(codec, "pageable_ns", &work->pageable_ns);
}

void code_short_kernels(struct codec codec, void *list) {
    CODEC_LIST(codec, "items", *(struct work_list *)list, code_work, 0);
}

static void code_family(struct codec codec, void *item) {
    struct family_figures *family = item;
    code_family_of(codec, &family->family);
    codec_tally(codec, "count", &family->count);
    codec_total(codec, "total_ns", &family->total_ns);
}

static void join_other_families(struct gpu_figures *gpu) {
    struct family_figures *other = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < gpu->families.count; i++) {
        const struct family_figures family = gpu->families.items[i];
        if (other && family.family == FAMILY_OTHER) {
            other->count += family.count;
            other->total_ns += family.total_ns;
            continue;
        }
        if (family.family == FAMILY_OTHER) other = &gpu->families.items[kept];
        gpu->families.items[kept++] = family;
    }
    gpu->families.count = kept;
}

/* Of the places from which a call is made, only the largest is kept. The context is the calls. */
static void code_call(struct codec codec, void *item) {
    struct gpu_calls *calls = codec.context;
    struct call_figures *call = item;
    struct call_site site = codec_writes(codec) ? calls->sites.items[call->site] : (struct call_site){0};
    codec_symbol(codec, "name", &call->name);
    codec_tally(codec, "count", &call->count);
    codec_total(codec, "total_ns", &call->total_ns);
    codec_length(codec, "max_ns", &call->longest_ns);
    codec_zone(codec, "chief_zone", &site.zone, NULLABLE);
    codec_total(codec, "in_chief_zone_ns", &site.total_ns);
    if (codec_has_read(codec)) call->site = (uint32_t)ARRAY_PUSH(calls->sites, site);
}

static void code_calls(struct codec codec, struct gpu_calls *calls) {
    codec.context = calls;
    CODEC_LIST(codec, "calls", calls->names, code_call, 0);
    if (!codec_writes(codec)) codec_keep(codec, calls->sites.items);
    codec = codec_object(codec, "blocking_calls");
    codec_tally(codec, "syncs", &calls->counts[CALL_SYNC]);
    codec_tally(codec, "pageable_copies", &calls->counts[CALL_PAGEABLE_COPY]);
    codec_tally(codec, "synchronous_copies", &calls->counts[CALL_SYNCHRONOUS_COPY]);
    codec_tally(codec, "allocations", &calls->counts[CALL_ALLOCATION]);
}

struct gap_row {
    struct idle_gap gap;
    uint32_t zone;
};

/* The context is the GPU's figures. */
static void code_gap(struct codec codec, void *item) {
    const struct gpu_figures *figures = codec.context;
    struct gap_row *row = item;
    codec_index(codec, "device", &row->gap.device, figures->devices.count, 0);
    codec_span(codec, "span", &row->gap.span);
    codec_track(codec, "track", &row->gap.track, NULLABLE);
    codec_zone(codec, "zone", &row->zone, NULLABLE);
}

static void code_gaps(struct codec codec, struct gpu_figures *figures) {
    uint32_t *zones = CODED(codec, IDLE_ZONES);
    ARRAY(struct gap_row) rows = {0};
    for (size_t i = 0; i < figures->gap_count; i++)
        ARRAY_PUSH(rows, (struct gap_row){figures->gaps[i], zones[i]});
    codec.context = figures;
    CODEC_LIST(codec, "gaps", rows, code_gap, LIST_NOT_KEPT);
    codec_check(codec, "gaps", rows.count <= IDLE_GAPS);
    for (size_t i = 0; codec_has_read(codec) && i < rows.count; figures->gap_count = ++i) {
        figures->gaps[i] = rows.items[i].gap;
        zones[i] = rows.items[i].zone;
    }
    free(rows.items);
}

struct idle_row {
    uint32_t zone;
    struct idle_split split;
};

static void code_idle_row(struct codec codec, void *item) {
    struct idle_row *row = item;
    codec_zone(codec, "zone", &row->zone, REQUIRED);
    codec_lengths(codec, "ns", row->split.ns, CAUSE_WORDS, IDLE_CAUSE_COUNT);
}

static void code_idle(struct codec codec, struct gpu_idle *idle) {
    /* A zone with less of the idle time is never shown. */
    enum { LISTED_ONE_IN = 200 };
    const uint32_t zone_count = pool_count(&codec.coding->trace->zones);
    codec_track(codec, "track", &idle->track, NULLABLE);
    codec_lengths(codec, "total_ns", idle->total.ns, CAUSE_WORDS, IDLE_CAUSE_COUNT);
    codec_lengths(codec, "outside_zones_ns", idle->outside.ns, CAUSE_WORDS, IDLE_CAUSE_COUNT);
    ARRAY(struct idle_row) rows = {0};
    for (uint32_t zone = 0; idle->by_zone && zone < zone_count; zone++)
        if (idle_split_ns(&idle->by_zone[zone]) > idle_split_ns(&idle->total) / LISTED_ONE_IN)
            ARRAY_PUSH(rows, (struct idle_row){zone, idle->by_zone[zone]});
    CODEC_LIST(codec, "zones", rows, code_idle_row, LIST_NOT_KEPT);
    if (codec_has_read(codec)) {
        idle->by_zone = codec_allocate(codec, zone_count, sizeof *idle->by_zone);
        for (size_t i = 0; i < rows.count; i++)
            for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
                idle->by_zone[rows.items[i].zone].ns[cause] += rows.items[i].split.ns[cause];
    }
    free(rows.items);
}

/* The filter of the table of kernels goes through the operations. */
static void add_operations(struct gpu *gpu, const struct work_list *kernels) {
    for (size_t i = 0; i < kernels->count; i++) {
        const struct work_figures *work = &kernels->items[i];
        ARRAY_PUSH(gpu->operations, (struct gpu_operation){.kind = work->kind,
                                                           .name = work->short_name,
                                                           .full_name = work->short_name,
                                                           .variant = work->name,
                                                           .family = work->family});
    }
}

void code_gpu(struct codec codec, void *item) {

    struct gpu_figures *figures = item;
    const struct gpu_activity *activity = CODED(codec, ACTIVITY);
    CODEC_LIST(codec, "devices", figures->devices, code_device, 0);
    codec_check(codec, "devices", figures->devices.count == activity->devices.count);
    codec_index(codec, "lead_device", &figures->lead_device, MAX(figures->devices.count, 1), 0);
    codec_flag(codec, "load_is_known", &figures->load_is_known);

    codec_total(codec, "kernels_ns", &figures->kernels_ns);
    CODEC_LIST(codec, "kernels", figures->kernels, code_work, 0);
    CODEC_LIST(codec, "copies", figures->copies, code_work, 0);
    CODEC_LIST(codec, "families", figures->families, code_family, 0);
    if (codec_has_read(codec)) join_other_families(figures);
    code_calls(codec, &figures->calls);
    code_gaps(codec, figures);
    code_idle(codec_object(codec, "idle"), &figures->idle);
    if (codec_has_read(codec)) add_operations(&codec.coding->trace->gpu, &figures->kernels);
}
