/* Chrome traces of other exporters and runtimes, merged ones, and ones with odd times or ids. */
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"

#define OPEN(text) START("--phase=all", "--top=0", chrome_write("a.json", text))
#define OPERATOR(args)                                                                                       \
    "{'ph':'X','cat':'cpu_op','name':'mm','pid':9,'tid':9,'ts':100,'dur':50,'args':{" args "}}"
#define KERNEL(args)                                                                                         \
    "{'ph':'X','cat':'kernel','name':'k','pid':0,'tid':7,'ts':200,'dur':3000,'args':{" args "}}"
#define CALL(category, args)                                                                                 \
    "{'ph':'X','cat':'" category "','name':'launch','pid':9,'tid':9,'ts':110,'dur':5,'args':{" args "}}"

TEST(a_kernel_is_tied_to_its_operator_by_whatever_the_trace_has) {
    static const struct {
        const char *text, *call;
    } cases[] = {
        {"[" OPERATOR("") "," CALL("xpu_runtime", "'correlation':4") "," KERNEL("'correlation':4") "]",
         "launch"},
        {"[" KERNEL("'External id':3") "," OPERATOR("'External id':3") "]", "(unrecorded launch)"},
        {"[" OPERATOR("'External id':3") "," KERNEL("'External id':3,'correlation':4") "]",
         "(unrecorded launch)"},
        {"[" OPERATOR("'External id':3") "," CALL("cuda_runtime",
                                                  "'External id':3") "," KERNEL("'External id':3") "]",
         "launch"},
        {"[" OPERATOR("'External id':3") "," CALL("cuda_runtime", "'correlation':4") "," KERNEL(
             "'External id':3,'correlation':4") "]",
         "launch"},
        {"[" OPERATOR("'External id':3") "," KERNEL("'External id':5") "]", NULL},
        {"[" OPERATOR("'External id':4") "," KERNEL("'External id':4,'correlation':4") "]", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = OPEN(cases[i].text);
        const struct trace *trace = program->collection.held_traces.traces;
        assert_int_equal(program_json(program, "notices.=missing-launches") == NULL, cases[i].call != NULL);
        assert_int_equal(trace->gpu.calls.count, cases[i].call != NULL);
        if (cases[i].call) {
            assert_number(program, "zones.=mm.gpu_ms", 3);
            assert_string_equal(trace_symbol(trace, trace->gpu.calls.items[0].name), cases[i].call);
        }
        program_end(program);
    }
}

TEST(onnx_runtimes_kernels_and_copies_belong_to_the_node_before_them) {
    struct program *program = OPEN(
        "[{'cat':'Node','pid':9,'tid':9,'dur':40,'ts':5,'ph':'X','name':'Conv','args':{'op_name':'Conv'}},"
        "{'cat':'Kernel','pid':-1,'tid':-1,'dur':900,'ts':120,'ph':'X','name':'conv_gpu',"
        " 'args':{'op_name':'Conv','stream':'13','grid_x':'8','block_x':'256'}},"
        "{'cat':'Node','pid':9,'tid':9,'dur':40,'ts':55,'ph':'X','name':'Out','args':{'op_name':'Out'}},"
        "{'cat':'Kernel','pid':-1,'tid':-1,'dur':100,'ts':1020,'ph':'X','name':'MemcpyDeviceToHost',"
        " 'args':{'op_name':'Out','stream':'13','grid_x':'-1'}},"
        "{'cat':'Kernel','pid':9,'tid':9,'dur':1,'ts':1,'ph':'X','name':'syscall'}]");
    assert_number(program, "zones.=Conv.gpu_ms", 0.9);
    assert_number(program, "zones.=Out.gpu_ms", 0.1);
    assert_number(program, "zones.=syscall.count", 1);
    assert_number(program, "gpu.devices.0.compute_ms", 0.9);
    assert_contains(program_report(program, REPORT_TEXT), "ONNX Runtime trace");
    const struct trace *trace = program->collection.held_traces.traces;
    assert_int_equal(trace->devices.items[0].id, 0);
    assert_int_equal(trace->gpu.operations.items[0].block[0], 256);
    program_end(program);
}

TEST(memory_events_written_as_ranges_are_readings) {
    struct program *program =
        OPEN("[" OPERATOR("") ",{'ph':'X','cat':'cpu_instant_event','name':'[memory]','pid':9,'tid':9,"
                              "'ts':120,'dur':9000,'args':{'Total Allocated':64,'Device Type':0}}]");
    assert_number(program, "capture.ranges", 1);
    assert_number(program, "capture.duration_ms", 0.05);
    assert_near((double)program->collection.held_traces.traces->gpu.counters.items[0].values.items[0], 64, 0);
    program_end(program);
}

TEST(the_time_zero_is_no_time_only_when_the_rest_is_far_away) {
    static const struct {
        const char *length_us, *next_us;
        bool is_kept;
    } cases[] = {{"5", "4200000000000", false},
                 {"5", "1712195495519689", false},
                 {"4200000000001", "4200000000000", false},
                 {"5", "30000000", true},
                 {"90000000", "90000001", true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text =
            string_printf("[{'ph':'X','name':'b','ts':%s,'dur':2000},{'ph':'X','name':'a','ts':0,'dur':%s}]",
                          cases[i].next_us, cases[i].length_us);
        struct program *program = OPEN(text);
        assert_number(program, "capture.ranges", 1 + cases[i].is_kept);
        assert_int_equal(program_json(program, "notices.=damaged-events") == NULL, cases[i].is_kept);
        if (!cases[i].is_kept) assert_number(program, "capture.duration_ms", 2);
        program_end(program);
        free(text);
    }
}

/* Each rank has pid 9, device 0 and the same correlation ids. The nth in the file has kernels of n ms. */
static struct program *open_merged(const char *const labels[3]) {
    struct buffer text = {0};
    buffer_add(&text, "{'distributedInfo':{'rank':0},'traceEvents':[{}");
    for (int i = 0; i < 3 * 8; i++) {
        const char *label = labels[i / 8];
        const int step = i % 8 + 1, start_us = step * 10000;
        buffer_printf(&text,
                      ",{'ph':'X','cat':'user_annotation','name':'ProfilerStep#%d','pid':'[%s] "
                      "9','tid':9,'ts':%d,'dur':10000}",
                      step, label, start_us);
        buffer_printf(&text,
                      ",{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':'[%s] "
                      "9','tid':9,'ts':%d,'dur':5,'args':{'correlation':%d}}",
                      label, start_us + 1, step);
        buffer_printf(&text,
                      ",{'ph':'X','cat':'kernel','name':'k','pid':'[%s] "
                      "0','tid':7,'ts':%d,'dur':%d,'args':{'correlation':%d}}",
                      label, start_us + 9, (i / 8 + 1) * 1000, step);
    }
    buffer_add(&text, "]}");
    struct program *program = OPEN(text.text);
    free(text.text);
    return program;
}

TEST(merged_ranks_keep_their_own_launches_devices_and_numbers) {
    static const struct {
        const char *labels[3];
        uint32_t ranks[3];
    } cases[] = {{{"TP04", "TP00-DP01", "TP02"}, {4, 0, 2}},
                 {{"TP00-PP01", "TP01-PP00", "TP00-PP00"}, {2, 1, 0}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = open_merged(cases[i].labels);
        const struct trace *trace = program->collection.held_traces.traces;
        const struct ranks *ranks = run_ranks(program->study.runs);
        assert_int_equal(trace->devices.count, 3);
        assert_int_equal(trace->processes.items[0].pid, 9);
        assert_int_equal(ranks->count, 3);
        for (size_t rank = 0; rank < 3; rank++) {
            assert_int_equal(ranks->items[rank].claims[RANK_RECORDED], cases[i].ranks[rank]);
            assert_int_equal(trace->gpu.calls.items[rank * 8].gpu_ns, (rank + 1) * NS_PER_MS);
        }
        program_end(program);
    }
}

TEST(secrets_in_ids_and_other_free_text_are_masked_everywhere) {
    struct program *program =
        OPEN("{'deviceProperties':[{'id':0,'name':'token=HIDDEN'}],'traceEvents':[" KERNEL(
            "'correlation':1") ","
                               "{'ph':'X','name':'a','cat':'token=HIDDEN','pid':'t.py --password "
                               "HIDDEN','tid':'1 --token=HIDDEN',"
                               " 'ts':1,'dur':5000,'args':{'file':'https://u:HIDDEN@h/"
                               "a.py','hlo_op':'token=HIDDEN'}},"
                               "{'ph':'C','name':'queue','id':'redis://"
                               "u:HIDDEN@h','pid':'token=HIDDEN','ts':1,'args':{'value':2}}]}");
    const enum report_format formats[] = {REPORT_TEXT, REPORT_JSON, REPORT_SUMMARY};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        assert_lacks(program_report(program, formats[i]), "HIDDEN");
    assert_contains(program_report(program, REPORT_SUMMARY), "t.py --password ***");
    program_view(program, 160, 50);
    for (char pane[] = "1"; *pane <= '8'; ++*pane) assert_lacks(program_press(program, pane), "HIDDEN");
    struct range_detail detail = {0};
    program->collection.held_traces.traces->details.fetch(
        program->collection.held_traces.traces->details.context, 0, &detail);
    assert_string_equal(detail.category, "token=***");
    assert_string_equal(detail.source, "https://u:***@h/a.py");
    assert_string_equal(detail.payload, "token=***");
    range_detail_free(&detail);
    program_end(program);
}

RUN_TESTS(CASE(a_kernel_is_tied_to_its_operator_by_whatever_the_trace_has),
          CASE(onnx_runtimes_kernels_and_copies_belong_to_the_node_before_them),
          CASE(memory_events_written_as_ranges_are_readings),
          CASE(the_time_zero_is_no_time_only_when_the_rest_is_far_away),
          CASE(merged_ranks_keep_their_own_launches_devices_and_numbers),
          CASE(secrets_in_ids_and_other_free_text_are_masked_everywhere))
