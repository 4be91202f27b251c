/* Chrome traces of each producer, and their right answers. */
#include <inttypes.h>

#include "core/read/chrome/fields.h"
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"

/* Two steps of 1 ms, on a clock that no double holds. The last keys and names come after the events. */
static const char PYTORCH[] =
    "{'host_name':'HIDDEN','metadata':{'token':'HIDDEN','traceEvents':[{'ph':'i','name':'HIDDEN','ts':1}]},"
    "'deviceProperties':[{'id':0,'name':'Test GPU','totalGlobalMem':1000}],'traceEvents':["
    "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#2','pid':9,'tid':9,'ts':1712195495520000.001,'"
    "dur':1000},"
    "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#1','pid':9,'tid':'9','ts':1712195495519000.001,'"
    "dur':1000},"
    "{'ph':'X','cat':'gpu_user_annotation','name':'ProfilerStep#1','pid':0,'tid':7,'ts':1712195495519200,'"
    "dur':300},"
    "{'ph':'X','cat':'cuda_sync','name':'Stream Sync','pid':0,'tid':-1,'ts':1712195495519200,'dur':700},"
    "{'ph':'X','cat':'Trace','name':'PyTorch Profiler (0)','pid':'Spans','tid':'PyTorch "
    "Profiler','ts':1,'dur':9},"
    "{'ph':'X','cat':'cpu_op','name':'aten::mm','pid':9,'tid':9,'ts':1712195495519100.047,'dur':50.003,"
    " 'args':{'Concrete Inputs':['HIDDEN'],'Input Dims':[[64,256],[],[256,8]],'Input "
    "type':['float','Scalar','int']}},"
    "{'ph':'X','cat':'cuda_driver','name':'cuLaunchKernel','pid':9,'tid':9,'ts':1712195495519110,'dur':5,"
    " 'args':{'correlation':4}},"
    "{'ph':'X','cat':'kernel','name':'void at::gemm<4, a::b>(int)','pid':0,'tid':7,'ts':1712195495519200.5,"
    " 'dur':300.25,'args':{'device':0,'stream':7,'correlation':4,'grid':[2,3,1],'block':[128,1,1]}},"
    "{'ph':'X','cat':'python_function','name':'train.py(3): "
    "main','pid':9,'tid':9,'ts':1712195495519010,'dur':1900},"
    "{'ph':'X','cat':'python_function','name':'<built-in function sleep>','pid':9,'tid':9,"
    " 'ts':1712195495519600,'dur':700.007},"
    "{'ph':'i','name':'[memory]','pid':9,'tid':9,'ts':1712195495519300,'args':{'Device Type':1,'Bytes':-24}},"
    "{'ph':'i','name':'[memory]','pid':9,'tid':9,'ts':1712195495519120,'args':{'Device Type':1,'Bytes':64}},"
    "{'ph':'i','s':'g','name':'Record Window End','pid':'','tid':'','ts':1712195495529000},"
    "{'ph':'M','name':'process_name','pid':9,'tid':0,'args':{'name':'python --password=HIDDEN'}}"
    "],'distributedInfo':{'rank':1,'world_size':2}}";

static struct range_ref first_range(const struct trace *trace, const char *name) {
    for (uint32_t id = 0; id < trace->lanes.count; id++)
        for (size_t i = 0; i < trace_lane(trace, id)->count; i++)
            if (!strcmp(trace_label(trace, trace_lane(trace, id), i), name)) return (struct range_ref){id, i};
    return NO_RANGE;
}

TEST(pytorch_steps_operators_and_kernels_count_once_and_exactly) {
    struct program *program = START("--top=0", chrome_write("a.json", PYTORCH));
    assert_text(program, "capture.kind", "chrome-trace");
    assert_number(program, "capture.ranges", 3);
    assert_number(program, "capture.processes", 1);
    assert_number(program, "scope.frames", 2);
    assert_number(program, "zones.=aten::mm.total_ms", 0.050003);
    assert_number(program, "zones.=aten::mm.gpu_ms", 0.30025);
    assert_number(program, "gpu.devices.0.busy_ms", 0.30025);
    assert_text(program, "gpu.devices.0.name", "Test GPU");
    assert_text(program, "gpu.kernels.0.name", "gemm");
    const struct trace *trace = program->collection.held_traces.traces;
    assert_int_equal(trace_span_of(trace, first_range(trace, "aten::mm")).start_ns, 100046);
    assert_int_equal(trace->capture.started_ns, INT64_C(1712195495519000001));
    assert_int_equal(run_ranks(program->study.runs)->items[0].claims[RANK_RECORDED], 1);
    assert_int_equal(trace->gpu.counters.count, 1);
    assert_near((double)trace->gpu.counters.items[0].values.items[1], 40, 0);
    struct range_detail detail;
    trace_fetch_detail(trace, first_range(trace, "aten::mm"), &detail);
    assert_string_equal(detail.shapes, "float[64,256], int[256,8]");
    range_detail_free(&detail);
    program_end(program);
}

TEST(python_calls_are_weighed_by_their_exact_time) {
    struct program *program = START("--phase=all", chrome_write("a.json", PYTORCH));
    assert_string_equal(program_report(program, REPORT_FOLDED),
                        "main (train.py) 1199993\nmain (train.py);sleep (<built-in>) 700007\n");
    program_end(program);
}

TEST(no_pane_or_report_shows_unknown_keys_or_speaks_of_nsys) {
    const char *const traces[] = {PYTORCH, "[{'ph':'X','name':'a','ts':1,'dur':5,'args':{'token':'HIDDEN'}}]",
                                  "[{'ph':'i','name':'a','ts':1}]"};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        struct program *program = START(chrome_write("a.json", traces[i]));
        struct buffer all = {0};
        buffer_add(&all, program_report(program, REPORT_TEXT));
        buffer_add(&all, program_report(program, REPORT_JSON));
        if (!program_report(program, REPORT_FOLDED)) buffer_add(&all, program->error.text);
        program_view(program, 160, 50);
        for (char pane[] = "1"; *pane <= '8'; ++*pane) buffer_add(&all, program_press(program, pane));
        const char *const unwanted[] = {"HIDDEN", "nsys", "Nsight Systems", "NVTX", "--trace"};
        for (size_t j = 0; j < COUNT_OF(unwanted); j++) assert_lacks(all.text, unwanted[j]);
        free(all.text);
        program_end(program);
    }
}

TEST(a_kit_trace_has_frames_threads_and_python) {
    struct buffer text = {0};
    buffer_add(&text,
               "[{'ph':'M','name':'thread_name','pid':1,'tid':22,'args':{'name':'carb.tasking3 (22)'}}");
    for (int frame = 0; frame < 30; frame++)
        buffer_printf(&text,
                      ",{'ph':'X','name':'tick "
                      "(Python)','ts':%d,'dur':4000,'pid':1,'tid':1,'args':{'file':'e.py','line':7}}"
                      ",{'ph':'X','name':'App Update','ts':%d,'dur':10000,'pid':1,'tid':1}"
                      ",{'ph':'X','name':'Wait for task','ts':%d,'dur':9000,'pid':1,'tid':22}",
                      frame * 10000 + 1, frame * 10000, frame * 10000);
    buffer_add(&text, "]");
    struct program *program = START(chrome_write_gzip("ct_2024.gz", text.text, "", 0));
    assert_contains(program_report(program, REPORT_TEXT), "Kit trace");
    assert_number(program, "zones.=App Update.mean_ms", 10);
    assert_null(program_json(program, "zones.=Wait for task"));
    assert_text(program, "stacks.functions.0.function", "tick");
    assert_string_equal(program->collection.held_traces.traces->tracks.items[1].name, "carb.tasking3");
    free(text.text);
    program_end(program);
}

TEST(async_ranges_pair_by_id_across_threads) {
    struct program *program =
        START("--top=0", chrome_write("a.json", "[{'ph':'e','cat':'io','id':'0x1','tid':2,'ts':5000},"
                                                "{'ph':'b','cat':'io','id':'0x1','name':'one','ts':1000},"
                                                "{'ph':'b','cat':'io','id':2,'name':'two','ts':2000},"
                                                "{'ph':'e','cat':'io','id':2,'ts':9000},"
                                                "{'args':{'depth':3},'ph':'C','name':'queue','ts':1000},"
                                                "{'ph':'B','name':'open','tid':'worker','ts':3000}]"));
    assert_number(program, "zones.=one.total_ms", 4);
    assert_number(program, "zones.=two.total_ms", 7);
    assert_non_null(program_json(program, "notices.=unfinished-ranges"));
    assert_string_equal(program->collection.held_traces.traces->gpu.counters.items[0].name, "queue depth");
    assert_string_equal(ARRAY_LAST(program->collection.held_traces.traces->tracks).name, "worker");
    program_end(program);
}

TEST(a_last_step_that_the_profiler_cut_short_makes_no_gaps) {
    struct program *program =
        START(chrome_write("a.json", "[{'ph':'X','name':'ProfilerStep#1','ts':0,'dur':9000},"
                                     "{'ph':'X','name':'ProfilerStep#2','ts':9010,'dur':800}]"));
    assert_number(program, "scope.frames", 2);
    assert_null(program_json(program, "findings.=frame-gaps"));
    program_end(program);
}

enum { RANDOM_EVENTS = 400, FUNCTIONS = 5 };

/* Random calls as shuffled begin and end events, against the time that a naive loop gives each function. */
TEST(shuffled_calls_have_the_self_times_of_a_naive_walk) {
    uint64_t seed = 17;
    char *events[RANDOM_EVENTS];
    int64_t open[RANDOM_EVENTS], self_ns[FUNCTIONS] = {0}, now_ns = 0;
    for (size_t i = 0, depth = 0; i < RANDOM_EVENTS; i++) {
        const int64_t step_ns = 1 + random_below(&seed, 30000);
        if (depth) self_ns[open[depth - 1]] += step_ns;
        now_ns += step_ns;
        const bool begins = !depth || (depth + 1 < RANDOM_EVENTS - i && random_below(&seed, 2));
        const int64_t function = begins ? open[depth++] = random_below(&seed, FUNCTIONS) : open[--depth];
        events[i] = string_printf("{'ph':'%c','cat':'fee','name':'%c (a.py:1)','ts':%" PRId64 "e-3},",
                                  begins ? 'B' : 'E', (char)('a' + function), now_ns);
    }
    struct buffer text = {0};
    buffer_add(&text, "[");
    for (int64_t left = RANDOM_EVENTS; left > 0; left--) {
        char **picked = &events[random_below(&seed, left)];
        buffer_add(&text, *picked);
        free(*picked);
        *picked = events[left - 1];
    }
    struct program *program = START("--no-marker", "--top=0", chrome_write("a.json", text.text));
    for (size_t i = 0; i < FUNCTIONS; i++) {
        const cJSON *row = cJSON_GetArrayItem(program_json(program, "stacks.functions"), (int)i);
        assert_near(cJSON_GetNumberValue(cJSON_GetObjectItem(row, "self_call_ms")) * 1e6,
                    (double)self_ns[*cJSON_GetObjectItem(row, "function")->valuestring - 'a'], 0.01);
    }
    free(text.text);
    program_end(program);
}

TEST(decimals_are_exact_and_rounded) {
    static const struct {
        const char *text;
        int64_t ns;
    } good[] = {{"12.327999999999999", 12328},
                {"1e-06", 0},
                {"0.0005", 1},
                {"-1.5E+2", -150000},
                {"5e-4", 1},
                {"0e999999999", 0},
                {"7.", 7000}};
    static const char *const bad[] = {"",           "-", "1x", "1e", "0x10", "1e16", "4611686018427387.904",
                                      "1e999999999"};
    int64_t ns = 0;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(decimal_parse(good[i].text, 3, &ns));
        assert_int_equal(ns, good[i].ns);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) assert_false(decimal_parse(bad[i], 3, &ns));
    uint64_t seed = 3;
    for (int i = 0; i < 2000; i++) {
        const int64_t wanted = random_below(&seed, 1800000000) * NS_PER_S + random_below(&seed, NS_PER_S),
                      beyond = random_below(&seed, 100);
        char *text =
            string_printf("%" PRId64 ".%03" PRId64 "%02" PRId64, wanted / 1000, wanted % 1000, beyond);
        assert_true(decimal_parse(text, 3, &ns));
        assert_int_equal(ns, wanted + (beyond >= 50));
        free(text);
    }
}

RUN_TESTS(CASE(pytorch_steps_operators_and_kernels_count_once_and_exactly),
          CASE(python_calls_are_weighed_by_their_exact_time),
          CASE(no_pane_or_report_shows_unknown_keys_or_speaks_of_nsys),
          CASE(a_kit_trace_has_frames_threads_and_python), CASE(async_ranges_pair_by_id_across_threads),
          CASE(shuffled_calls_have_the_self_times_of_a_naive_walk),
          CASE(a_last_step_that_the_profiler_cut_short_makes_no_gaps), CASE(decimals_are_exact_and_rounded))
