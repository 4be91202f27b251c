/* What the names and launch shapes of kernels show to be wrong with them. A fault of the kernel that bounds
 * the GPU joins the verdict; the others are findings of their own. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/diagnose/rules.h"
#include "core/model/occupancy.h"

/* A shorter kernel is bound by its latency, and a larger grid would not shorten it. */
enum { LONG_KERNEL_NS = 50000 };
enum { FIRST_MAJOR_WITH_TENSOR_CORES = 7 };
/* Scaling, masking and dropout are so many kernels at most, on either side of a softmax. */
enum { MOST_BESIDE_SOFTMAX = 4 };
/* A grid is small if it reaches no more than this share of the SMs. */
static const double SMALL_GRID_SHARE = 0.75;
/* From about a half on, more occupancy seldom helps. This is far below that. */
static const double LOW_OCCUPANCY = 0.25;
/* Tensor cores are taken to be four times as fast as FP32. Their peak is 2 to 16 times as high. */
static const double TENSOR_CORES_SAVE = 0.75;
/* Kernels whose times add up to this much more than their union share the GPU, and fill it together. */
static const double SIDE_BY_SIDE = 1.25;

static const char *const CODES[FAULT_COUNT] = {[FAULT_LAYOUT] = "layout-conversions",
                                               [FAULT_UNFUSED_ATTENTION] = "unfused-attention",
                                               [FAULT_FULL_PRECISION] = "full-precision",
                                               [FAULT_SMALL_GRID] = "small-grid"};

struct examination {
    const struct run *run;
    const struct graph *graph;
    bool run_alone, has_fused_attention;
    uint8_t *name_faults; /* by operation: an enum kernel_fault plus one, or 0 until it is asked for */
};

static const struct gpu_operation *kernel_of(const struct graph *graph, const struct node *node) {
    if (!node_is(node, NODE_KERNEL) || node->event == NO_ID) return NULL;
    const struct range_ref work = trace_range_of(graph->trace, node->event);
    const struct gpu_operation *operation =
        trace_operation_at(graph->trace, trace_lane(graph->trace, work.lane), work.index);
    return operation->kind == WORK_KERNEL ? operation : NULL;
}

/* GeForce GTX 16 cards have the compute capability of their generation, but no tensor cores. */
static bool has_tensor_cores(const struct device *device) {
    return device->limits.major >= FIRST_MAJOR_WITH_TENSOR_CORES &&
           !known_name_find(PLAIN_DEVICES, device->name ? device->name : "");
}

/* A softmax is only a candidate, until its neighbours are seen. */
static enum kernel_fault fault_by_name(const struct examination *exam, const struct gpu_operation *kernel) {
    const struct trace *trace = exam->run->trace;
    uint8_t *known = &exam->name_faults[kernel - trace->gpu.operations.items];
    const char *name = trace_symbol(trace, kernel->name);
    if (!*known)
        *known = 1 + (known_name_find(LAYOUT_KERNELS, name)    ? FAULT_LAYOUT
                      : known_name_find(SOFTMAX_KERNELS, name) ? FAULT_UNFUSED_ATTENTION
                      : known_name_find(FP32_KERNELS, trace_symbol(trace, kernel->full_name))
                          ? FAULT_FULL_PRECISION
                          : FAULT_NONE);
    return (enum kernel_fault)(*known - 1);
}

/* The first node in that direction, on the same stream, that is no elementwise kernel; NULL if none is near.
 */
static const struct node *past_elementwise(const struct graph *graph, const struct node *node,
                                           int direction) {
    for (int passed = 0; passed <= MOST_BESIDE_SOFTMAX; passed++) {
        if (direction < 0 ? node->is_first : node + 1 == ARRAY_END(graph->nodes) || node[1].is_first) break;
        node += direction;
        const struct gpu_operation *kernel = kernel_of(graph, node);
        if (kernel && kernel->family != FAMILY_ELEMENTWISE) return node;
    }
    return NULL;
}

static bool is_product(const struct graph *graph, const struct node *node) {
    return node && kernel_of(graph, node)->family == FAMILY_MATMUL;
}

/* A classifier's softmax leads to a loss, and a router's to a choice of experts: only attention's leads from
 * one product straight to another. */
static bool is_softmax_of_attention(const struct examination *exam, const struct node *node) {
    return node && fault_by_name(exam, kernel_of(exam->graph, node)) == FAULT_UNFUSED_ATTENTION &&
           is_product(exam->graph, past_elementwise(exam->graph, node, -1)) &&
           is_product(exam->graph, past_elementwise(exam->graph, node, 1));
}

static bool is_unfused_attention(const struct examination *exam, const struct node *node,
                                 const struct gpu_operation *kernel) {
    if (exam->has_fused_attention) return false;
    return kernel->family == FAMILY_ELEMENTWISE
               ? is_softmax_of_attention(exam, past_elementwise(exam->graph, node, -1)) ||
                     is_softmax_of_attention(exam, past_elementwise(exam->graph, node, 1))
               : is_softmax_of_attention(exam, node);
}

/* Sets the share of its time that mending the fault could take away. */
static enum kernel_fault fault_of(const struct examination *exam, const struct node *node, float *share) {
    const struct gpu_operation *kernel = kernel_of(exam->graph, node);
    *share = 1;
    if (!kernel || node_is(node, NODE_ONE_TIME)) return FAULT_NONE;
    const struct device *device = exam->run->trace->tracks.items[node->track].stream.device;
    if (fault_by_name(exam, kernel) == FAULT_LAYOUT) return FAULT_LAYOUT;
    if (is_unfused_attention(exam, node, kernel)) return FAULT_UNFUSED_ATTENTION;
    *share = (float)TENSOR_CORES_SAVE;
    if (fault_by_name(exam, kernel) == FAULT_FULL_PRECISION && has_tensor_cores(device))
        return FAULT_FULL_PRECISION;
    if (!exam->run_alone || span_length(node_own_span(node)) < LONG_KERNEL_NS ||
        known_name_find(WAITING_KERNELS, node->name))
        return FAULT_NONE;
    const double reached = ratio(shape_size(kernel->grid), device->limits.sm_count),
                 occupancy = occupancy_of(kernel, &device->limits).share;
    *share = (float)(1 - reached);
    if (reached > 0 && reached <= SMALL_GRID_SHARE) return FAULT_SMALL_GRID;
    /* Libraries' kernels trade occupancy for registers on purpose. Nothing says what more of it would gain.
     */
    *share = 0;
    return kernel->family == FAMILY_OTHER && occupancy > 0 && occupancy < LOW_OCCUPANCY ? FAULT_LOW_OCCUPANCY
                                                                                        : FAULT_NONE;
}

/* The nodes that have one fault. */
struct faulty_nodes {
    struct change change;
    double ns;                  /* a step */
    double of_bound_ns;         /* of that, in the kernel that bounds the GPU */
    const struct node *longest; /* of that kernel if there is one */
};

static void add_faulty(struct faulty_nodes *faulty, const struct node *node, double ns, bool is_bound) {
    const bool first_of_bound = is_bound && !(faulty->of_bound_ns > 0),
               competes = is_bound || !(faulty->of_bound_ns > 0);
    if (!faulty->longest || first_of_bound ||
        (competes && span_length(node_own_span(node)) > span_length(node_own_span(faulty->longest))))
        faulty->longest = node;
    faulty->ns += ns;
    faulty->of_bound_ns += is_bound ? ns : 0;
}

/* `bound` is the variant that bounds the GPU, or NO_ID. */
static void examine(struct faulty_nodes faulty[FAULT_COUNT], const struct run *run,
                    const struct replay *replay, uint32_t bound) {
    const struct gpu_figures *gpu = run_gpu(run);
    const struct device_figures *device = &gpu->devices.items[gpu->lead_device];
    struct examination exam = {
        run, run_graph(run),
        ratio(device->work_ns[BUSY_COMPUTE], device->budget_ns[BUSY_COMPUTE]) < SIDE_BY_SIDE,
        .name_faults = memory_zeroed(run->trace->gpu.operations.count, sizeof(uint8_t))};
    for (size_t i = 0; i < gpu->families.count; i++)
        exam.has_fused_attention |= gpu->families.items[i].family == FAMILY_ATTENTION;
    for (uint32_t id = 0; id < exam.graph->nodes.count; id++) {
        const struct node *node = &exam.graph->nodes.items[id];
        const struct gpu_operation *kernel = kernel_of(exam.graph, node);
        if (!kernel) continue;
        float share = 0;
        const enum kernel_fault fault = fault_of(&exam, node, &share);
        add_faulty(&faulty[fault], node, replay_weight(replay, id) * (double)span_length(node_own_span(node)),
                   kernel->variant == bound);
        if (fault) ARRAY_PUSH(faulty[fault].change.edits, (struct edit){.node = id, .own = share});
    }
    free(exam.name_faults);
}

static struct finding *compute_verdict(const struct inquiry *inquiry) {
    for (struct finding *finding = inquiry->findings->items; finding < ARRAY_END(*inquiry->findings);
         finding++)
        if (finding->bound == BOUND_COMPUTE) return finding;
    return NULL;
}

/* Precision is a choice, and a library picks its own grids. */
static enum weighing weighing_of(enum kernel_fault fault, const struct gpu_operation *kernel) {
    return fault == FAULT_FULL_PRECISION || (fault == FAULT_SMALL_GRID && kernel->family != FAMILY_OTHER)
               ? AS_NOTE
               : IF_COSTLY;
}

/* The fault that most of the bounding kernel's time has, which may be none. */
static enum kernel_fault join_verdict(struct finding *verdict, const struct graph *graph,
                                      struct faulty_nodes *faulty) {
    enum kernel_fault fault = FAULT_NONE;
    for (enum kernel_fault other = FAULT_NONE; other < FAULT_COUNT; other++)
        if (faulty[other].of_bound_ns > faulty[fault].of_bound_ns) fault = other;
    if (!(faulty[fault].of_bound_ns > 0)) return FAULT_NONE;
    verdict->grounds->fault = fault;
    verdict->grounds->kernel = kernel_of(graph, faulty[fault].longest);
    if (!CODES[fault]) return fault;
    change_free(&verdict->change);
    verdict->change = faulty[fault].change;
    faulty[fault].change = (struct change){0};
    verdict->pricing.turn = PRICED_LAST;
    verdict->weighing = weighing_of(fault, verdict->grounds->kernel);
    return fault;
}

void find_kernel_faults(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!run_has_gpu_time(run) || !run_graph(run)->nodes.count) return;
    struct finding *verdict = compute_verdict(inquiry);
    const struct work_figures *bound = verdict ? gpu_leading_kernel(run_gpu(run)) : NULL;
    struct replay replay = replay_make(run_graph(run));
    struct faulty_nodes faulty[FAULT_COUNT] = {0};
    examine(faulty, run, &replay, bound ? bound->name : NO_ID);
    const enum kernel_fault joined = verdict ? join_verdict(verdict, run_graph(run), faulty) : FAULT_NONE;
    for (enum kernel_fault fault = FAULT_NONE; fault < FAULT_COUNT; fault++) {
        struct faulty_nodes *own = &faulty[fault];
        if (fault == joined || !CODES[fault] || own->ns <= PROBLEM_SHARE * (double)ranking_basis_ns(run)) {
            change_free(&own->change);
            continue;
        }
        const struct gpu_operation *kernel = kernel_of(run_graph(run), own->longest);
        inquiry_find(inquiry,
                     (struct finding){.code = CODES[fault],
                                      .weighing = weighing_of(fault, kernel),
                                      .change = own->change,
                                      .pricing = {.turn = PRICED_LAST, .needs_saving = true}},
                     (struct grounds){.fault = fault, .kernel = kernel, .ns = (int64_t)own->ns});
    }
    replay_free(&replay);
}
