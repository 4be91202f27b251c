/* "operators", "modules", "memory" and "collectives" among the results. */
#include "core/analysis/gpu/gpu_collectives.h"
#include "core/analysis/torch/memory_use.h"
#include "core/analysis/torch/modules.h"
#include "core/analysis/torch/operators.h"
#include "core/summary/format.h"

static const double MOST_WORK = 1e24;

static void code_bytes(struct codec codec, const char *key, int64_t *bytes) {
    codec_integer(codec, key, bytes, memory_bounded(INT64_MIN), memory_bounded(INT64_MAX));
}

static void code_operator(struct codec codec, void *item) {
    struct operator_figures *row = item;
    codec_text(codec, "name", &row->name, REQUIRED);
    codec_text(codec, "shapes", &row->shapes, REQUIRED);
    codec_text(codec, "type", &row->type, NULLABLE);
    codec_text(codec, "source", &row->source, NULLABLE);
    codec_tally(codec, "count", &row->count);
    codec_total(codec, "cpu_ns", &row->cpu_ns);
    codec_total(codec, "gpu_ns", &row->gpu_ns);
    codec_real(codec, "flop", &row->each.flop, 0, MOST_WORK, REQUIRED);
    codec_real(codec, "bytes", &row->each.bytes, 0, MOST_WORK, REQUIRED);
    if (codec_has_read(codec)) row->slowest = NO_RANGE;
}

void code_operators(struct codec codec, void *operators) {
    CODEC_LIST(codec, "items", ((struct operators *)operators)->rows, code_operator, 0);
}

static void code_module(struct codec codec, void *item) {
    struct module_figures *row = item;
    codec_text(codec, "name", &row->name, REQUIRED);
    codec_text(codec, "class", &row->class_name, NULLABLE);
    codec_text(codec, "source", &row->source, NULLABLE);
    codec_number(codec, "parent", &row->parent);
    codec_tally(codec, "count", &row->count);
    codec_total(codec, "cpu_ns", &row->cpu_ns);
    codec_total(codec, "gpu_ns", &row->gpu_ns);
    codec_total(codec, "backward_cpu_ns", &row->backward_cpu_ns);
    codec_total(codec, "backward_gpu_ns", &row->backward_gpu_ns);
    if (codec_has_read(codec)) row->slowest = NO_RANGE;
}

void code_modules(struct codec codec, void *modules) {
    struct module_rows *rows = &((struct module_tree *)modules)->rows;
    CODEC_LIST(codec, "items", *rows, code_module, 0);
    for (size_t id = 0; codec_has_read(codec) && id < rows->count; id++) {
        struct module_figures *row = &rows->items[id];
        if (row->parent != NO_ID && codec_check(codec, "parent", row->parent < id))
            row->depth = rows->items[row->parent].depth + 1;
    }
}

static void code_owner(struct codec codec, void *item) {
    struct memory_owner *owner = item;
    codec_text(codec, "name", &owner->name, REQUIRED);
    codec_text(codec, "source", &owner->source, NULLABLE);
    code_bytes(codec, "bytes", &owner->bytes);
    codec_tally(codec, "blocks", &owner->blocks);
    if (codec_has_read(codec)) owner->track = NO_ID;
}

static void code_pool(struct codec codec, void *item) {
    struct memory_use *use = item;
    codec_number(codec, "device", &use->device);
    codec_flag(codec, "is_drivers", &use->is_drivers);
    code_bytes(codec, "peak_bytes", &use->peak_bytes);
    codec_time(codec, "peak_ns", &use->peak_ns);
    codec_flag(codec, "has_growth", &use->has_growth);
    code_bytes(codec, "growth_bytes", &use->growth_bytes);
    codec_span(codec, "span", &use->span);
    codec_column(codec, "curve_bytes", &use->curve_bytes, MEMORY_CURVE_POINTS, 0, memory_bounded(INT64_MAX));
    CODEC_LIST(codec, "owners", use->owners, code_owner, 0);
}

void code_memory(struct codec codec, void *uses) {
    CODEC_LIST(codec, "items", ((struct memory_uses *)uses)->pools, code_pool, 0);
}

static void code_collective(struct codec codec, void *item) {
    struct collective_figures *row = item;
    codec_text(codec, "name", &row->name, REQUIRED);
    code_bytes(codec, "bytes", &row->size.bytes);
    codec_number(codec, "ranks", &row->size.ranks);
    codec_tally(codec, "count", &row->count);
    codec_total(codec, "min_ns", &row->min_ns);
    codec_total(codec, "total_ns", &row->total_ns);
    codec_total(codec, "hidden_ns", &row->hidden_ns);
    if (codec_has_read(codec)) row->slowest = NO_RANGE;
}

void code_collective_list(struct codec codec, void *list) {
    CODEC_LIST(codec, "items", *(struct collective_list *)list, code_collective, 0);
}
