/* The words and remedies for the faults of kernels. */
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/base/text.h"
#include "core/diagnose/rules.h"
#include "core/model/occupancy.h"

static const struct device_limits *lead_limits(const struct run *run) {
    return &run_activity(run)->devices.items[run_gpu(run)->lead_device].device->limits;
}

static const char *precision_remedy(const struct run *run) {
    enum { FIRST_MAJOR_WITH_BF16 = 8 };
    const bool has_bf16 = lead_limits(run)->major >= FIRST_MAJOR_WITH_BF16;
    if (!trace_runs_pytorch(run->trace))
        return has_bf16 ? "Use the tensor cores: BF16 mixed precision, or allow TF32."
                        : "Use the tensor cores: FP16 mixed precision.";
    return has_bf16 ? "Use mixed precision (torch.autocast with bfloat16), or TF32 "
                      "(torch.set_float32_matmul_precision)."
                    : "Use mixed precision: torch.autocast with float16, and a GradScaler.";
}

static const char *occupancy_remedy(enum occupancy_limit limit) {
    return limit == LIMITED_BY_REGISTERS
               ? "Try fewer registers a thread, with __launch_bounds__ or a simpler kernel."
           : limit == LIMITED_BY_SHARED_MEMORY
               ? "Try less shared memory a block, or more threads to share it."
               : "Try blocks of 128 or 256 threads.";
}

static const char *fault_remedy(const struct run *run, const struct grounds *grounds) {
    switch (grounds->fault) {
    case FAULT_LAYOUT:
        return trace_runs_pytorch(run->trace)
                   ? "Give the model and its input memory_format=torch.channels_last."
                   : "Keep the tensors in NHWC, the layout that the convolutions use.";
    case FAULT_UNFUSED_ATTENTION:
        return trace_runs_pytorch(run->trace)
                   ? "Use torch.nn.functional.scaled_dot_product_attention, in bfloat16 or float16."
                   : "Use a fused attention kernel, such as FlashAttention's or cuDNN's.";
    case FAULT_FULL_PRECISION: return precision_remedy(run);
    case FAULT_SMALL_GRID:
        return grounds->kernel->family == FAMILY_OTHER
                   ? "Spread its work over more blocks, several for each SM, of 128 or 256 threads."
                   : "Give each launch more blocks: a larger batch, or several inputs at once.";
    default: return occupancy_remedy(occupancy_of(grounds->kernel, lead_limits(run)).limit);
    }
}

static void headline_add_fault(struct finding *finding, const struct run *run) {
    const char *kernel = trace_symbol(run->trace, finding->grounds->kernel->name);
    switch (finding->grounds->fault) {
    case FAULT_LAYOUT: headline_add(finding, "The GPU converts tensors between layouts"); break;
    case FAULT_UNFUSED_ATTENTION: headline_add(finding, "Attention is not fused"); break;
    case FAULT_FULL_PRECISION: headline_add(finding, "Kernels in FP32 leave the tensor cores idle"); break;
    case FAULT_SMALL_GRID:
        headline_add(finding, "%s has too few blocks to fill the GPU", NAMED(kernel));
        break;
    default: headline_add(finding, "%s is the limit, at a low occupancy", NAMED(kernel));
    }
}

/* What follows the kernel's name. */
static void add_fault(struct buffer *text, const struct run *run, const struct grounds *grounds) {
    const struct gpu_operation *kernel = grounds->kernel;
    const struct occupancy occupancy = occupancy_of(kernel, lead_limits(run));
    switch (grounds->fault) {
    case FAULT_LAYOUT: buffer_add(text, ", only to convert layouts"); break;
    case FAULT_UNFUSED_ATTENTION: buffer_add(text, ", in attention that is not fused"); break;
    case FAULT_FULL_PRECISION: buffer_add(text, ", in FP32"); break;
    case FAULT_SMALL_GRID:
        buffer_printf(text, ", with %s of %s for %s",
                      units_counted((uint64_t)shape_size(kernel->grid), "block").text,
                      units_counted((uint64_t)shape_size(kernel->block), "thread").text,
                      units_counted(lead_limits(run)->sm_count, "SM").text);
        break;
    default:
        buffer_printf(text, ", at an occupancy of %s at most", units_share(occupancy.share).text);
        if (occupancy.limit) buffer_printf(text, " for its %s", occupancy_limit_name(occupancy.limit));
    }
}

/* A wrapper's own name would match every kernel that it wraps. NULL for a name that is unsafe to print. */
static char *profiler_command(const struct run *run, const struct gpu_operation *kernel) {
    const char *name = trace_symbol(run->trace, kernel->name),
               *variant = trace_symbol(run->trace, kernel->variant),
               *maker = next_tool(run, KERNEL_PROFILERS)->text;
    /* nsys cuts some short names off. */
    if (text_ends_with(name, "...")) name = trace_symbol(run->trace, kernel->full_name);
    const bool is_ncu = !strcmp(maker, "NVIDIA");
    struct buffer command = {0}, clean = {0};
    if (!is_ncu && strcmp(maker, "AMD") != 0) return NULL;
    char *pattern = is_ncu && kernel->variant != kernel->name
                        ? string_printf("regex:%.*s", (int)strcspn(variant, " :"), variant)
                        : NULL;
    buffer_add(&command, !is_ncu   ? "rocprof-compute profile -n kernel -k "
                         : pattern ? "ncu --set full -c 1 --kernel-name-base demangled -k "
                                   : "ncu --set full -c 1 -k ");
    buffer_add_shell_word(&command, pattern ? pattern : name);
    buffer_add(&command, is_ncu ? " PROGRAM" : " -- PROGRAM");
    text_add_clean(&clean, command.text);
    const bool is_safe = !strcmp(clean.text, command.text);
    free(pattern);
    free(clean.text);
    if (is_safe) return command.text;
    free(command.text);
    return NULL;
}

void kernel_add_remedy(struct buffer *text, const struct run *run, struct finding *verdict) {
    const struct grounds *grounds = verdict->grounds;
    if (!grounds->kernel) return;
    verdict->fix = profiler_command(run, grounds->kernel);
    if (!grounds->fault) return;
    add_fault(text, run, grounds);
    headline_add_fault(verdict, run);
    verdict->advice = fault_remedy(run, grounds);
}

void tell_kernel_fault(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    static const char *const subjects[FAULT_COUNT] = {
        [FAULT_LAYOUT] = "Conversions between NCHW and NHWC",
        [FAULT_UNFUSED_ATTENTION] = "Attention is not fused: the kernels between its products",
        [FAULT_FULL_PRECISION] = "The GPU has tensor cores, but kernels in FP32",
        [FAULT_SMALL_GRID] = "Kernels with fewer blocks than the GPU has SMs"};
    const struct run *run = inquiry->run;
    const struct grounds *grounds = finding->grounds;
    headline_add_fault(finding, run);
    buffer_printf(text, "%s take ", subjects[grounds->fault]);
    figures_start(finding, text);
    buffer_printf(text, "%s%s, such as %s", units_time(grounds->ns).text, a_frame(run),
                  short_name(trace_symbol(run->trace, grounds->kernel->variant)).text);
    if (grounds->fault == FAULT_SMALL_GRID) add_fault(text, run, grounds);
    finding->advice = fault_remedy(run, grounds);
    finding->link = (struct link){.kind = LINK_KERNEL, .id = grounds->kernel->variant};
}
