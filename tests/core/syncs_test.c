/* Stream kinds, copy traits, and the edges of syncs and events, from both formats. */
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"

enum { STEPS = 300, STREAMS = 5, EVENTS = 3, FIRST_STREAM = 7, DEVICES = 2, SEEDS = 6, NONE = -1 };
enum verb { LAUNCH, RECORD, WAIT, WAIT_EVENT, WAIT_STREAM, WAIT_DEVICE, VERB_COUNT };

static const char *const CALLS[] = {"cudaLaunchKernel",     "cudaEventRecord",       "cudaStreamWaitEvent",
                                    "cudaEventSynchronize", "cudaStreamSynchronize", "cudaDeviceSynchronize"};

/* Step i is a call at i ms, with correlation id i + 1. Stream s is on device s % DEVICES. */
struct planted_call {
    enum verb verb;
    int stream, event;
};

static int record_before(const struct planted_call *steps, int at) {
    int i = at - 1;
    while (i >= 0 && (steps[i].verb != RECORD || steps[i].event != steps[at].event)) i--;
    return i;
}

/* For each stream, the last launch that must have run before `stream` is empty at step `at`. */
// NOLINTNEXTLINE(misc-no-recursion)
static void find_awaited(const struct planted_call *steps, int stream, int at, int last[STREAMS]) {
    for (int i = at - 1; i >= 0; i--) {
        if (steps[i].stream != stream) continue;
        if (steps[i].verb == LAUNCH) {
            last[stream] = MAX(last[stream], i);
            return;
        }
        const int record = steps[i].verb == WAIT ? record_before(steps, i) : NONE;
        if (record != NONE) find_awaited(steps, steps[record].stream, record, last);
    }
}

static void find_sources(const struct planted_call *steps, int at, int last[STREAMS]) {
    const struct planted_call step = steps[at];
    const int record = record_before(steps, at);
    for (int i = 0; i < STREAMS; i++) last[i] = NONE;
    if (step.verb == LAUNCH || step.verb == WAIT_STREAM) find_awaited(steps, step.stream, at, last);
    if (step.verb == LAUNCH) last[step.stream] = NONE;
    if (step.verb == WAIT_EVENT && record != NONE) find_awaited(steps, steps[record].stream, record, last);
    for (int i = at - 1; step.verb == WAIT_DEVICE && i >= 0; i--) {
        if (steps[i].stream % DEVICES != step.stream % DEVICES) continue;
        if (steps[i].verb == WAIT_DEVICE) break;
        if (steps[i].verb == LAUNCH) last[steps[i].stream] = MAX(last[steps[i].stream], i);
    }
}

static struct export_file create_export(void) {
    const struct export_file file = export_create(scratch_path("syncs.sqlite"));
    export_sql(
        &file,
        "CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (correlationId, streamId, eventId, contextId,"
        " deviceId DEFAULT 0, globalPid DEFAULT %d);"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (correlationId, streamId, eventId, contextId,"
        " deviceId DEFAULT 0, globalPid DEFAULT %d);"
        "CREATE TABLE TARGET_INFO_CUDA_CONTEXT_INFO (processId, nullStreamId, contextId, deviceId);"
        "INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (100, 7, 1, 0), (100, 8, 2, 1)",
        100 << 24, 100 << 24);
    return file;
}

static void add_step(struct export_file *file, struct planted_call step, int at) {
    const int64_t start_ns = at * MS;
    export_call(file, CALLS[step.verb], at + 1, start_ns, start_ns + MS / 10);
    if (step.verb == LAUNCH) {
        export_kernel(file, "k", at + 1, step.stream % DEVICES, start_ns + MS / 5, start_ns + MS / 2);
        export_sql(file, "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET streamId = %d WHERE correlationId = %d",
                   FIRST_STREAM + step.stream, at + 1);
        return;
    }
    export_sql(file,
               "INSERT INTO CUPTI_ACTIVITY_KIND_%s (correlationId, streamId, eventId, contextId) VALUES (%d, "
               "%u, %u, %d)",
               step.verb == RECORD ? "CUDA_EVENT" : "SYNCHRONIZATION", at + 1,
               step.verb == WAIT_EVENT || step.verb == WAIT_DEVICE ? NO_ID
                                                                   : (uint32_t)(FIRST_STREAM + step.stream),
               step.verb >= WAIT_STREAM ? NO_ID : (uint32_t)step.event, 1 + step.stream % DEVICES);
}

static const char *write_export(const struct planted_call *steps) {
    struct export_file file = create_export();
    for (int i = 0; i < STEPS; i++) add_step(&file, steps[i], i);
    return export_finish(&file);
}

static const char *write_kineto(const struct planted_call *steps) {
    struct buffer text = {0};
    for (int i = 0; i < STEPS; i++) {
        const struct planted_call step = steps[i];
        const int record = step.verb == WAIT || step.verb == WAIT_EVENT ? record_before(steps, i) : NONE;
        buffer_printf(&text,
                      "%s{'ph':'X','cat':'cuda_runtime','name':'%s','pid':100,'tid':100,'ts':%d,'dur':100,"
                      "'args':{'correlation':%d}}",
                      i ? "," : "[", CALLS[step.verb], 1000 * (i + 1), i + 1);
        if (step.verb == RECORD) continue;
        buffer_printf(
            &text,
            ",{'ph':'X','cat':'%s','name':'k','pid':0,'tid':0,'ts':%d,'dur':300,'args':{'correlation':%d,"
            "'device':%d,'stream':%d,'wait_on_stream':%d,'wait_on_cuda_event_record_corr_id':%d}}",
            step.verb == LAUNCH ? "kernel" : "cuda_sync", 1000 * (i + 1) + 200, i + 1, step.stream % DEVICES,
            step.verb == WAIT_EVENT || step.verb == WAIT_DEVICE ? NONE : FIRST_STREAM + step.stream,
            record == NONE ? NONE : FIRST_STREAM + steps[record].stream, record == NONE ? NONE : record + 1);
    }
    buffer_add(&text, "]");
    const char *path = chrome_write("syncs.json", text.text);
    free(text.text);
    return path;
}

static int step_of(const struct trace *trace, uint32_t event, enum lane_kind kind) {
    const struct range_ref range = trace_range_of(trace, event);
    assert_int_equal(trace_lane(trace, range.lane)->kind, kind);
    return (int)(trace_span_of(trace, range).start_ns / MS);
}

static void check_edges(const struct trace *trace, const struct planted_call *steps, enum edge_type type) {
    int last[STEPS][STREAMS];
    size_t wanted = 0;
    for (int at = 0; at < STEPS; at++) {
        find_sources(steps, at, last[at]);
        for (int i = 0; i < STREAMS; i++)
            wanted += last[at][i] != NONE && (steps[at].verb == LAUNCH) == (type == EDGE_EVENT);
    }
    assert_true(wanted > 0);
    assert_int_equal(trace->edges[type].count, wanted);
    for (size_t i = 0; i < wanted; i++) {
        const struct edge edge = trace->edges[type].by_to[i];
        const int from = step_of(trace, edge.from, LANE_GPU),
                  to = step_of(trace, edge.to, type == EDGE_SYNC ? LANE_CALLS : LANE_GPU);
        assert_int_equal(last[to][steps[from].stream], from);
        last[to][steps[from].stream] = NONE;
    }
}

TEST(edges_are_those_that_a_search_back_through_the_program_finds) {
    for (uint64_t round = 0, seed = 1; round < SEEDS; round++) {
        struct planted_call steps[STEPS];
        for (int i = 0; i < STEPS; i++) {
            steps[i].verb = (enum verb)(random_below(&seed, VERB_COUNT + 3) % VERB_COUNT);
            steps[i].stream = (int)random_below(&seed, STREAMS);
            steps[i].event = (int)random_below(&seed, EVENTS);
            /* One stream runs nothing, and only passes waits on. */
            if (steps[i].verb == LAUNCH && steps[i].stream == STREAMS - 1) steps[i].verb = WAIT;
        }
        struct program *program = START(round % 2 ? write_export(steps) : write_kineto(steps));
        assert_true(program->loaded);
        check_edges(program->collection.held_traces.traces, steps, EDGE_SYNC);
        check_edges(program->collection.held_traces.traces, steps, EDGE_EVENT);
        program_end(program);
    }
}

static size_t count_syncs_of_kernel_ending(int64_t end_ns) {
    struct export_file file = create_export();
    export_call(&file, CALLS[LAUNCH], 1, 0, MS / 10);
    export_kernel(&file, "k", 1, 0, MS / 5, end_ns);
    add_step(&file, (struct planted_call){.verb = WAIT_STREAM}, 1);
    struct program *program = START(export_finish(&file));
    const size_t count = program->collection.held_traces.traces->edges[EDGE_SYNC].count;
    program_end(program);
    return count;
}

TEST(a_call_did_not_wait_for_work_that_outlasts_it_by_more_than_clocks_differ) {
    assert_int_equal(count_syncs_of_kernel_ending(MS + MS / 10 + 5000), 1);
    assert_int_equal(count_syncs_of_kernel_ending(2 * MS), 0);
}

TEST(streams_have_the_kind_that_the_file_gives_for_their_process) {
    static const enum stream_kind kinds[] = {STREAM_DEFAULT,      STREAM_DEFAULT, STREAM_BLOCKING,
                                             STREAM_NON_BLOCKING, STREAM_DEFAULT, STREAM_UNKNOWN,
                                             STREAM_UNKNOWN};
    struct export_file file = create_export();
    export_sql(&file,
               "CREATE TABLE TARGET_INFO_CUDA_STREAM (processId, streamId, flag); INSERT INTO "
               "TARGET_INFO_CUDA_STREAM"
               " VALUES (100, 8, 1), (100, 9, 1), (100, 10, 2), (100, 11, 3), (100, 12, 99), (200, 13, 2)");
    for (int i = 0; i < (int)COUNT_OF(kinds); i++)
        add_step(&file, (struct planted_call){.verb = LAUNCH, .stream = i}, i);
    struct program *program = START(export_finish(&file));
    const struct trace *trace = program->collection.held_traces.traces;
    assert_int_equal(trace->tracks.count, 1 + COUNT_OF(kinds));
    for (const struct track *track = trace->tracks.items + 1; track < ARRAY_END(trace->tracks); track++)
        assert_int_equal(track->stream.kind, kinds[track->stream.id - FIRST_STREAM]);
    program_end(program);
}

static void check_copies(const char *path) {
    struct program *program = START(path);
    const struct gpu *gpu = &program->collection.held_traces.traces->gpu;
    assert_int_equal(gpu->operations.count, 2);
    assert_int_equal(gpu->operations.items[0].traits, COPY_DOWNLOAD);
    assert_int_equal(gpu->operations.items[1].traits, COPY_BETWEEN_DEVICES);
    program_end(program);
}

TEST(copies_tell_downloads_and_peers) {
    struct export_file file = create_export();
    export_sql(&file, "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, copyKind);"
                      "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1, 2, 2), (3, 4, 10)");
    check_copies(export_finish(&file));
    check_copies(chrome_write("copies.json", "[{'ph':'X','cat':'gpu_memcpy','name':'Memcpy DtoH (Device -> "
                                             "Pinned)','pid':0,'tid':7,'ts':1,'dur':1},"
                                             "{'ph':'X','cat':'gpu_memcpy','name':'Memcpy PtoP (Device -> "
                                             "Device)','pid':0,'tid':7,'ts':3,'dur':1}]"));
}

RUN_TESTS(CASE(edges_are_those_that_a_search_back_through_the_program_finds),
          CASE(a_call_did_not_wait_for_work_that_outlasts_it_by_more_than_clocks_differ),
          CASE(streams_have_the_kind_that_the_file_gives_for_their_process),
          CASE(copies_tell_downloads_and_peers))
