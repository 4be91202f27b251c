/* Operators, modules, memory and collectives, against figures that were worked out by hand. */
#include "core/analysis/torch/formulas.h"
#include "core/report/report.h"
#include "tests/support/check.h"
#include "tests/support/summaries.h"
#include "tests/support/torch_trace.h"

TEST(formulas_count_the_arithmetic_and_each_tensor_once) {
    const struct {
        enum formula formula;
        char *sizes, *types, *values;
        double flop, bytes;
    } cases[] = {
        {FORMULA_PRODUCT, "[[2,3],[3,5]]", "[float,float]", NULL, 60, 4 * (6 + 15 + 10)},
        {FORMULA_PRODUCT, "[[7, 2, 3], [7, 3, 5]]", NULL, NULL, 420, 0},
        {FORMULA_PRODUCT_WITH_BIAS, "[[5],[2,3],[3,5],[]]", "[c10::Half,c10::Half,c10::Half,Scalar]", NULL,
         70, 2 * (5 + 6 + 15 + 10)},
        {FORMULA_PRODUCT, "[[2,0],[0,5]]", "[float,float]", NULL, 0, 0},
        {FORMULA_PRODUCT, "[[2,3", "[float", NULL, 0, 0},
        /* 8x8 with a stride of 2 and padding of 1 gives 4x4, in 6 channels of 2 groups. */
        {FORMULA_CONVOLUTION, "[[1,4,8,8],[6,2,3,3],[],[],[],[],[],[],[]]", "[float,float]",
         "[,,,[2, 2],[1, 1],[1, 1],False,[0, 0],2]", 2 * 96 * 18, 4 * (256 + 108 + 96)},
        {FORMULA_CONVOLUTION, "[[1,4,4,4],[4,6,2,2],[],[],[],[],[],[],[]]", "[float,float]",
         "[,,,[2],[0],[1],True,[0],1]", 2 * 64 * 24, 4 * (64 + 96 + 384)},
        {FORMULA_CONVOLUTION, "[[1,4,8,8],[6,2,3,3],[],[],[],[],[],[],[]]", "[float,float]", NULL, 0, 0},
        {FORMULA_CONVOLUTION_BACKWARD, "[[1,6,4,4],[1,4,8,8],[6,2,3,3],[],[],[],[],[],[],[],[]]",
         "[float,float,float]", "[,,,[0],[2],[1],[1],False,[0],2,[False, True, False]]", 2 * 96 * 18,
         4 * (96 + 256 + 2 * 108)},
        {FORMULA_CONVOLUTION_INPUT_GRADIENT, "[[],[1,6,4,4],[6,2,3,3],[],[]]", NULL, NULL, 2 * 96 * 18, 0},
        {FORMULA_ATTENTION, "[[1,2,8,4],[1,2,8,4],[1,2,8,4],[],[]]", "[float,float,float]", "[,,,0.,False]",
         4 * 2 * 64 * 4, 4 * 4 * 64},
        {FORMULA_ATTENTION, "[[1,2,8,4],[1,2,8,4],[1,2,8,4],[],[],[],[]]", NULL, "[,,,,False,0.1,True]",
         2 * 2 * 64 * 4, 0},
        {FORMULA_ATTENTION, "[[1,2,8,4],[1,2,8,4],[1,2,8,4]]", NULL, NULL, 0, 0},
        {FORMULA_ELEMENTWISE, "[[4,1],[3],[]]", "[c10::Half,float,Scalar]", NULL, 0, 8 + 12 + 48},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct workload found =
            workload_of(cases[i].formula, &(struct range_detail){.input_sizes = cases[i].sizes,
                                                                 .input_types = cases[i].types,
                                                                 .input_values = cases[i].values});
        assert_near(found.flop, cases[i].flop, 0.5);
        assert_near(found.bytes, cases[i].bytes, 0.5);
    }
}

#define MATRICES "'Input Dims':[[1000,1000],[1000,1000]],'Input type':['c10::BFloat16','c10::BFloat16']"

/* A Net of two Linears, whose products take 100 µs and twice `factor` times that. Each step keeps a megabyte.
 */
static void add_step(struct torch_trace *trace, int step, int factor) {
    const int at_us = step * STEP_US;
    torch_add_python(trace, "nn.Module: Net_0", at_us + 1, 999);
    torch_add_python(trace, "net.py(7): forward", at_us + 2, 990);
    for (int layer = 0; layer < 2; layer++) {
        const int start_us = at_us + 100 + 400 * layer;
        char *args = string_printf(MATRICES ",'Sequence number':%d,'Fwd thread id':0", 2 * step + layer),
             *node = string_printf("'Sequence number':%d,'Fwd thread id':1", 2 * step + layer);
        torch_add_python(trace, layer ? "nn.Module: Linear_1" : "nn.Module: Linear_0", start_us, 300);
        torch_add_range(trace, "aten::linear", start_us + 10, 200, args);
        torch_add_range(trace, "aten::mm", start_us + 20, 100, args);
        torch_add_range(trace, "aten::empty", start_us + 21, 5, "'Input Dims':[[]]");
        torch_add_memory(trace, start_us + 22, 1000000, 2 * step + layer + 1);
        torch_add_work(trace, "hgemm", start_us + 30, start_us + 35, layer ? 200 * factor : 100, FULL_GRID);
        trace->thread = 1;
        torch_add_range(trace, "autograd::engine::evaluate_function: MmBackward0", start_us + 4000, 100,
                        node);
        torch_add_range(trace, "MmBackward0", start_us + 4010, 50, node);
        torch_add_work(trace, "hgemm", start_us + 4020, start_us + 4025, layer ? 70 : 30, FULL_GRID);
        trace->thread = 0;
        free(args);
        free(node);
    }
    torch_add_memory(trace, at_us + 5000, -1000000, 2 * step + 1);
    torch_add_work(trace, "solve", at_us + 6000, at_us + 6010, 500, FULL_GRID);
    trace->stream = 1;
    torch_add_work(trace, "ncclDevKernel_AllGather_RING_LL", at_us + 6002, at_us + 6010,
                   1000 + 1000 * (step % 2),
                   "'Collective name':'allgather','In msg nelems':250000,'Out msg "
                   "nelems':1000000,'dtype':'Float','Group size':4");
    trace->stream = 0;
}

static const char *write_training(const char *name, int factor) {
    struct torch_trace trace = {.total_bytes = 5000000};
    torch_add_steps(&trace);
    for (int step = 0; step < LOOP_FRAMES; step++) add_step(&trace, step, factor);
    return torch_finish(&trace, name, "NVIDIA A100-SXM4-40GB", 8);
}

static void check_training(struct program *program) {
    assert_rows(program, "operators", 1);
    assert_text(program, "operators.=aten::mm.shapes", "1000x1000, 1000x1000");
    assert_text(program, "operators.=aten::mm.source", "forward (net.py:7)");
    assert_number(program, "operators.=aten::mm.gpu_ms", 6);
    assert_number(program, "operators.=aten::mm.cpu_ms", 4);
    assert_number(program, "operators.=aten::mm.tflops", 2 / 0.15);
    assert_number(program, "operators.=aten::mm.gb_per_s", 40);
    assert_number(program, "operators.=aten::mm.peak_percent", 200 / 0.15 / 312);

    assert_text(program, "modules.=Linear_1.parent", "Net_0");
    assert_text(program, "modules.=Linear_1.class", "Linear");
    assert_number(program, "modules.=Linear_1.gpu_ms", 4);
    assert_number(program, "modules.=Linear_1.backward_gpu_ms", 1.4);
    assert_number(program, "modules.=Net_0.backward_gpu_ms", 2);
    assert_number(program, "modules.=Net_0.backward_cpu_ms", 4);

    assert_number(program, "memory.0.peak_bytes", 26000000);
    assert_number(program, "memory.0.growth_bytes_per_step", 1000000);
    assert_number(program, "memory.0.owners.=aten::linear.bytes", 21000000);
    assert_number(program, "memory.0.owners.=(before the recording).bytes", 5000000);

    assert_number(program, "gpu.collectives.=all-gather.bytes", 4000000);
    assert_number(program, "gpu.collectives.=all-gather.bus_gb_per_s", 3);
    assert_number(program, "gpu.collectives.=all-gather.hidden_ms", 10);
    assert_number(program, "gpu.variants.=solve.blocks", 1000);
    assert_number(program, "gpu.variants.=solve.occupancy_percent", 100);
    program_end(program);
}

TEST(a_training_run_has_all_four_tables_and_so_has_its_summary) {
    const char *path = write_training("train.json", 1);
    check_training(START(path));
    check_training(START(summary_of(START(path), "train.summary")));
}

TEST(the_tables_sort_and_filter_and_lead_to_the_timeline) {
    struct program *program = START(write_training("train.json", 1));
    program_view(program, 120, 30);
    assert_contains(program_press(program, "3aaa"), "13.3 T");
    assert_contains(program_press(program, "a"), "· Linear_0");
    const char *screen = program_press(program, "s");
    assert_contains(screen, "nn.Modules, by GPU");
    assert_true(strstr(screen, "Linear_1") < strstr(screen, "Linear_0"));
    assert_lacks(program_press(program, "/r_0<Enter>"), "Linear_1");
    assert_contains(program_press(program, "<Enter>"), "[4 Timeline]");
    assert_contains(program_press(program, "6aaaa"), "The peak is 26.0 MB");
    assert_contains(program_press(program, "a"), "Compute hides 33 %");
    program_end(program);
}

TEST(a_table_without_data_names_what_records_it) {
    struct program *program = torch_case_grid(true);
    program_view(program, 120, 30);
    assert_contains(program_press(program, "3aaa"), "record_shapes=True");
    assert_contains(program_press(program, "a"), "with_stack=True");
    assert_contains(program_press(program, "6aaaa"), "profile_memory=True");
    assert_lacks(program_press(program, "1"), "noise hidden");
    program_end(program);
}

TEST(two_runs_are_compared_by_operator_and_by_class) {
    struct program *program = START(write_training("before.json", 1), write_training("after.json", 3));
    assert_number(program, "comparison.operators.=aten::mm.after_ms", 0.7);
    assert_number(program, "comparison.modules.=Linear.before_ms", 0.4);
    assert_number(program, "comparison.modules.=Linear.after_ms", 0.8);
    assert_rows(program, "comparison.memory", 0);
    program_end(program);
}

TEST(nsys_has_shapes_and_sequence_numbers_in_its_names) {
    struct export_file file = export_create(scratch_path("names.sqlite"));
    export_event(&file, 75, "PyTorch", 0, -1);
    export_range(&file, "Net.layers.0", MS, 3 * MS);
    export_sql(&file, "UPDATE NVTX_EVENTS SET domainId = 1");
    export_range(
        &file,
        "aten::bmm, seq = 4, op_id = 1, sizes = [[2, 1000, 500], [2, 500, 1000]], input_op_ids = [(0,-1)]",
        MS + 1, 2 * MS);
    export_range(&file, "BmmBackward0, seq = 4, op_id = 2, sizes = [[2, 1000, 1000]]", 4 * MS, 5 * MS);
    for (int i = 0; i < 2; i++) {
        export_call(&file, "cudaLaunchKernel", i + 1, (1 + 3 * i) * MS + 10, (1 + 3 * i) * MS + 20);
        export_kernel(&file, "gemm", i + 1, 0, (2 + 3 * i) * MS, (3 + 4 * i) * MS);
    }
    struct program *program = START(export_finish(&file));
    assert_number(program, "operators.=aten::bmm.tflops", 2);
    assert_not_recorded(program, "operators.=aten::bmm.gb_per_s");
    assert_number(program, "modules.0.gpu_ms", 1);
    assert_number(program, "modules.0.backward_gpu_ms", 2);
    program_end(program);
}

TEST(wrappers_and_idle_threads_are_noise) {
    for (int shows_noise = 0; shows_noise < 2; shows_noise++) {
        struct torch_trace trace = {0};
        torch_add_range(&trace, "aten::as_strided", 10, 10, "");
        torch_add_python(&trace, "train.py(1): main", 0, 1000);
        torch_add_python(&trace, "torch/nn/modules/module.py(9): _call_impl", 1, 900);
        trace.thread = 1;
        torch_add_python(&trace, "threading.py(9): wait", 0, 1000);
        struct program *program =
            START(torch_finish(&trace, "noise.json", "", 0), "--top=0", shows_noise ? "--show-noise" : NULL);
        assert_int_equal(program_json(program, "zones.=aten::as_strided") != NULL, shows_noise);
        assert_int_equal(program_json(program, "stacks.functions.=_call_impl") != NULL, shows_noise);
        assert_int_equal(program_json(program, "stacks.functions.=wait") != NULL, shows_noise);
        program_end(program);
    }
}

RUN_TESTS(CASE(formulas_count_the_arithmetic_and_each_tensor_once),
          CASE(a_training_run_has_all_four_tables_and_so_has_its_summary),
          CASE(the_tables_sort_and_filter_and_lead_to_the_timeline),
          CASE(a_table_without_data_names_what_records_it),
          CASE(two_runs_are_compared_by_operator_and_by_class),
          CASE(nsys_has_shapes_and_sequence_numbers_in_its_names), CASE(wrappers_and_idle_threads_are_noise))
