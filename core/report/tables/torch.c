#include "core/report/tables/torch.h"

#include <string.h>

#include "core/analysis/gpu/gpu_activity.h"

static const double GIGA = 1e9, GIGA_A_TERA = 1e3;
/* Deeper modules are drawn at this depth. */
enum { DEEPEST_INDENT = 16 };

const struct device_peak *run_device_peak(const struct run *run) {
    const struct device_peak *peak = NULL;
    for (size_t i = 0; i < run_activity(run)->devices.count; i++) {
        const struct device_peak *own = device_peak_of(run_activity(run)->devices.items[i].device->name);
        if (i && own != peak) return NULL;
        peak = own;
    }
    return peak;
}

static struct value if_positive(enum value_type type, double number) {
    return known_if(number > 0, AS_REAL(type, number));
}

/* FP32 may have run as TF32, whose peak is another, so it gets no share. */
static double share_of_peak(const struct run *run, const struct operator_figures *row, double tflops) {
    const bool is_half = row->type && (!strcmp(row->type, "Half") || !strcmp(row->type, "BFloat16"));
    return is_half && run_device_peak(run) ? tflops / run_device_peak(run)->half_tflops : 0;
}

/* "layers.0.attn" inside "layers.0" is "attn". */
static struct value indented_name(const struct run *run, const struct module_figures *row) {
    const char *parent = row->parent == NO_ID ? "" : run_modules(run)->rows.items[row->parent].name;
    const size_t length = strlen(parent),
                 shared = length && !strncmp(row->name, parent, length) && row->name[length] == '.'
                              ? length + 1
                              : 0;
    struct buffer name = {0};
    for (uint32_t depth = 0; depth < MIN(row->depth, (uint32_t)DEEPEST_INDENT); depth++)
        buffer_add(&name, "· ");
    buffer_add(&name, row->name + shared);
    return value_taking(VALUE_NAME, buffer_take(&name));
}

/* clang-format off */
struct row operator_row(const struct run *run, const struct operator_figures *row) {
    const double calls_a_ns = ratio(row->count, operator_time_ns(row)), gb_per_s = row->each.bytes * calls_a_ns,
                 tflops = row->each.flop * calls_a_ns / GIGA_A_TERA, share = share_of_peak(run, row, tflops);
    return ROW(SHOWN("Operator", 0, AS_NAME(row->name), .key = "name"),
               SHOWN("Shapes", 0, AS_NAME(row->shapes), .key = "shapes"),
               SHOWN("Type", 4, AS_WORD(row->type), .key = "dtype"),
               SHOWN("GPU", 0, known_if(run_has_gpu_work(run), AS_TIME(row->gpu_ns)), .key = "gpu"),
               SHOWN("CPU", run_has_gpu_work(run) ? 6 : 0, AS_TIME(row->cpu_ns), .key = "cpu"),
               SHOWN("Count", 3, AS_COUNT(row->count), .key = "count"),
               KEYED("gflop", if_positive(VALUE_REAL, row->each.flop * (double)row->count / GIGA)),
               SHOWN("FLOP/s", 0, if_positive(VALUE_SCALED, tflops * GIGA_A_TERA * GIGA)),
               KEYED("tflops", if_positive(VALUE_REAL, tflops)),
               SHOWN("Of peak", 5, if_positive(VALUE_SHARE, share)),
               KEYED("peak_percent", if_positive(VALUE_REAL, 100 * share)),
               SHOWN("Bandwidth", 0, if_positive(VALUE_BANDWIDTH, gb_per_s * GIGA)),
               KEYED("gb_per_s", if_positive(VALUE_REAL, gb_per_s)),
               SHOWN("Source", 7, AS_NAME(row->source), .key = "source"));
}

struct row module_row(const struct run *run, const struct module_figures *row, bool in_tree) {
    const bool on_gpu = run_has_gpu_work(run), has_backward = row->backward_cpu_ns > 0;
    return ROW(SHOWN("Module", 0, in_tree ? indented_name(run, row) : AS_NAME(row->name)),
               KEYED("name", AS_NAME(row->name)),
               KEYED("class", AS_NAME(row->class_name)),
               KEYED("parent", AS_NAME(row->parent == NO_ID ? NULL : run_modules(run)->rows.items[row->parent].name)),
               SHOWN("GPU", 0, known_if(on_gpu, AS_TIME(row->gpu_ns)), .key = "gpu"),
               SHOWN("Backward GPU", 1, known_if(on_gpu && has_backward, AS_TIME(row->backward_gpu_ns)), .key = "backward_gpu"),
               SHOWN("CPU", 0, AS_TIME(row->cpu_ns), .key = "cpu"),
               SHOWN("Backward CPU", 3, known_if(has_backward, AS_TIME(row->backward_cpu_ns)), .key = "backward_cpu"),
               SHOWN("Count", 2, AS_COUNT(row->count), .key = "count"),
               SHOWN("Source", 4, AS_NAME(row->source), .key = "source"));
}

struct row memory_row(const struct memory_use *use) {
    return ROW(KEYED("name", value_taking(VALUE_WORD, memory_string(memory_device_name(use).text))),
               KEYED("device", known_if(use->device != NO_ID, AS_ID(use->device))),
               KEYED("peak_bytes", AS_COUNT(use->peak_bytes)),
               KEYED("peak_at", AS_TIME(use->peak_ns)),
               KEYED("growth_bytes_per_step", known_if(use->has_growth, AS_COUNT(use->growth_bytes))));
}

struct row memory_owner_row(const struct memory_use *use, const struct memory_owner *owner) {
    return ROW(SHOWN("Held at the peak by", 0, AS_NAME(owner->name), .key = "name"),
               SHOWN("Bytes", 0, AS_REAL(VALUE_BYTES, (double)owner->bytes), .key = "bytes"),
               SHOWN("Share", 1, AS_SHARE(owner->bytes, use->peak_bytes)),
               SHOWN("Blocks", 3, known_if(owner->blocks, AS_COUNT(owner->blocks)), .key = "blocks"),
               SHOWN("Source", 2, AS_NAME(owner->source), .key = "source"));
}

struct row collective_row(const struct collective_figures *row) {
    return ROW(SHOWN("Collective", 0, AS_NAME(row->name), .key = "name"),
               SHOWN("Size", 0, if_positive(VALUE_BYTES, (double)row->size.bytes), .key = "bytes"),
               SHOWN("Ranks", 4, known_if(row->size.ranks, AS_COUNT(row->size.ranks)), .key = "ranks"),
               SHOWN("Total", 0, AS_TIME(row->total_ns), .key = "total"),
               SHOWN("Count", 2, AS_COUNT(row->count), .key = "count"),
               SHOWN("Min", 3, AS_TIME(row->min_ns), .key = "min"),
               SHOWN("Bus", 0, if_positive(VALUE_BANDWIDTH, collective_bus_bandwidth(row))),
               KEYED("bus_gb_per_s", if_positive(VALUE_REAL, collective_bus_bandwidth(row) / GIGA)),
               SHOWN("Hidden", 1, AS_SHARE(row->hidden_ns, row->total_ns)),
               KEYED("hidden", AS_TIME(row->hidden_ns)));
}

struct row torch_change_row(const struct torch_change *change, enum torch_list list) {
    static const char *const titles[TORCH_LIST_COUNT] = {"Operator", "Module", "Collective", "Peak memory"};
    const int64_t before = change->amounts[0], after = change->amounts[1];
    const bool is_time = list != LIST_MEMORY;
    return ROW(SHOWN(titles[list], 0, AS_NAME(change->name), .key = "name"),
               SHOWN(list == LIST_OPERATORS ? "Shapes" : "Size", 0, AS_NAME(*change->detail ? change->detail : NULL),
                     .key = "detail"),
               SHOWN("Before", 2, is_time ? AS_TIME(before) : AS_REAL(VALUE_BYTES, (double)before),
                     .key = is_time ? "before" : "before_bytes"),
               SHOWN("After", 2, is_time ? AS_TIME(after) : AS_REAL(VALUE_BYTES, (double)after),
                     .key = is_time ? "after" : "after_bytes"),
               SHOWN("Change", 0, known_if(is_time, AS_CHANGE(after - before))),
               SHOWN("%", 1, value_growth((double)before, (double)after)));
}
/* clang-format on */
