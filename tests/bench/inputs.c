#include "tests/bench/inputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/basics.h"
#include "tests/support/export_file.h"

enum {
    FILLER_GROUPS = 120,
    FILLER_DEPTH = 4,
    FILLER_NAMES = 400,
    KIT_FRAME_RANGES = 3 + FILLER_GROUPS * FILLER_DEPTH,
    WORKERS = 3,
    WORKER_RANGES = 3
};

struct writing {
    struct export_file file;
    uint64_t seed;
    int64_t now_ns, serial;
    bool suffixed;
};

static void add_range(struct writing *writing, const char *name, int64_t start_ns, int64_t length_ns) {
    char suffixed[128];
    if (writing->suffixed)
        snprintf(suffixed, sizeof suffixed, "%s, op_id = %" PRId64, name, ++writing->serial);
    export_range(&writing->file, writing->suffixed ? suffixed : name, start_ns, start_ns + length_ns);
}

/* Letters only, so that no two fold into one zone. */
static const char *lettered(char name[64], const char *prefix, int64_t number) {
    int at = snprintf(name, 32, "%s", prefix);
    do name[at++] = (char)('a' + number % 26);
    while (number /= 26);
    name[at] = '\0';
    return name;
}

static void write_kit_frame(struct writing *writing, int64_t frame) {
    enum { GROUP_NS = 4000 };
    const int64_t stall_ns = frame % 5000 == 1   ? 20 * MS
                             : frame % 400 == 25 ? MS
                                                 : 1000 + random_below(&writing->seed, 40000);
    const int64_t start_ns = writing->now_ns, length_ns = FILLER_GROUPS * (int64_t)GROUP_NS + stall_ns + 1000;
    char name[64];
    add_range(writing, "App Main loop", start_ns, length_ns + 400);
    add_range(writing, "App Update", start_ns + 200, length_ns);
    for (int group = 0; group < FILLER_GROUPS; group++) {
        int64_t at_ns = start_ns + 500 + group * (int64_t)GROUP_NS,
                left_ns = 2400 + random_below(&writing->seed, 1200);
        for (int depth = 0; depth < FILLER_DEPTH;
             depth++, at_ns += 300, left_ns -= 500 + random_below(&writing->seed, 100))
            add_range(
                writing,
                lettered(name, "omni::system::tick_", (group * FILLER_DEPTH + depth * 37) % FILLER_NAMES),
                at_ns, left_ns);
    }
    add_range(writing, "Python GC", start_ns + 500 + FILLER_GROUPS * (int64_t)GROUP_NS, stall_ns);
    writing->now_ns += length_ns + 900;
}

static void write_kit(struct writing *writing, int64_t count) {
    const int64_t frames = count / (KIT_FRAME_RANGES + WORKERS * WORKER_RANGES) + 1,
                  start_ns = writing->now_ns;
    for (int64_t frame = 0; frame < frames; frame++) write_kit_frame(writing, frame);
    const int64_t turn_ns = (writing->now_ns - start_ns) / frames;
    for (int worker = 1; worker <= WORKERS; worker++) {
        export_on_thread(&writing->file, 100, 100 + worker);
        for (int64_t turn = 0; turn < frames; turn++) {
            const int64_t at_ns = start_ns + turn * turn_ns;
            add_range(writing, "Thread waiting...", at_ns, turn_ns * 3 / 4);
            add_range(writing, "Executing task", at_ns + turn_ns * 4 / 5, turn_ns / 8);
            add_range(writing, "SolveIslandTask", at_ns + turn_ns * 4 / 5 + 100,
                      2000 + random_below(&writing->seed, 2000));
        }
    }
}

static void write_small_frames(struct writing *writing, enum shape shape, int64_t count) {
    const int64_t threads = shape == SHAPE_THREADS ? MAX(count / 1000, 1) : 1,
                  per_frame = shape == SHAPE_NAMES ? 100 : threads;
    char name[64];
    for (int64_t done = 0; done < count; done += per_frame + 1) {
        const int64_t length_ns = (shape == SHAPE_NAMES ? 100000 : 10000) +
                                  random_below(&writing->seed, 2000) + (done % 100003 == 4) * 15000;
        export_on_thread(&writing->file, 100, 100);
        add_range(writing, "App Update", writing->now_ns, length_ns);
        for (int64_t i = 0; i < per_frame; i++) {
            export_on_thread(&writing->file, 100, 100 + i % threads);
            add_range(writing, lettered(name, "work_", shape == SHAPE_NAMES ? done + i : i % 50),
                      writing->now_ns + 100 + i / threads * 900, 500 + random_below(&writing->seed, 300));
        }
        writing->now_ns += length_ns + 100;
    }
}

static void write_gpu(struct writing *writing, int64_t count) {
    enum { GROUPS = 200, GROUP_NS = 20000 };
    char name[64];
    for (int64_t step = 0, correlation = 1; step * GROUPS * 5 < count;
         step++, writing->now_ns += GROUPS * (int64_t)GROUP_NS + 2000) {
        add_range(writing, "train_step", writing->now_ns, GROUPS * (int64_t)GROUP_NS + 1000);
        for (int64_t group = 0; group < GROUPS; group++) {
            const int64_t at_ns = writing->now_ns + 500 + group * GROUP_NS;
            add_range(writing, lettered(name, "layer_", group), at_ns, 19000);
            for (int64_t half = 0; half < 2; half++, correlation++) {
                const int64_t op_ns = at_ns + 500 + half * 9000;
                add_range(writing, half ? "aten::linear" : "aten::relu", op_ns, 8000);
                add_range(writing, half ? "aten::addmm" : "aten::clamp", op_ns + 500, 7000);
                export_call(&writing->file, "cudaLaunchKernel_v7000", correlation, op_ns + 1000,
                            op_ns + 5000);
                export_kernel(&writing->file, lettered(name, "kernel_", correlation % 40), correlation, 0,
                              op_ns + 6000, op_ns + 8000 + random_below(&writing->seed, 6000));
            }
        }
    }
}

static void write_samples(struct writing *writing, int64_t count, bool loops) {
    enum { STACKS = 5000, DEPTH = 30, LOOP_DEPTH = 20, LINES = 5, SAMPLES_A_LINE = 4 };
    char name[64], *stacks[STACKS];
    for (int i = 0; i < STACKS; i++) {
        struct buffer json = {0};
        buffer_printf(&json,
                      "{\"Python Periodic Sampling\":{\"Thread state ID\":1,\"Thread "
                      "state\":\"Running\",\"Frames count\":%d,\"Frames\":[",
                      DEPTH);
        for (int depth = 0; depth < DEPTH; depth++) {
            const int function = depth * 50 + (depth < 12 ? (i >> depth) % 50 : 0);
            const int64_t name_id = export_string(&writing->file, lettered(name, "function_", function)),
                          file_id =
                              export_string(&writing->file, lettered(name, "/app/module_", function / 20));
            buffer_printf(&json, "%s{\"Function\":%" PRId64 ",\"File\":%" PRId64 ",\"Line\":%d}",
                          depth ? "," : "", name_id, file_id,
                          10 + (loops && depth == LOOP_DEPTH ? i / (STACKS / LINES)
                                : depth                      ? function % 400
                                                             : i / 50));
        }
        buffer_add(&json, "]}}");
        stacks[i] = json.text;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t any = random_below(&writing->seed, STACKS),
                      in_turn = i / SAMPLES_A_LINE % LINES * (STACKS / LINES) + any / LINES;
        export_sample(&writing->file, writing->now_ns + i * MS, stacks[loops ? in_turn : any]);
    }
    for (int i = 0; i < STACKS; i++) free(stacks[i]);
}

static void write_overlaps(struct writing *writing, int64_t count) {
    enum { LAUNCHES_A_RANGE = 10, LAUNCH_NS = 10000, RANGE_NAMES = 50, START_END = 60 };
    const int64_t launches = count * LAUNCHES_A_RANGE, first_ns = writing->now_ns + count,
                  last_ns = first_ns + launches * LAUNCH_NS;
    char name[64];
    for (int64_t i = 0; i < count; i++)
        export_event(&writing->file, START_END, lettered(name, "request_", i % RANGE_NAMES),
                     writing->now_ns + i, last_ns + i);
    for (int64_t i = 0; i < launches; i++) {
        const int64_t at_ns = first_ns + i * LAUNCH_NS;
        export_call(&writing->file, "cudaLaunchKernel_v7000", i + 1, at_ns, at_ns + 3000);
        export_kernel(&writing->file, "serve", i + 1, 0, at_ns + 4000, at_ns + 9000);
    }
}

/* The outer six levels spell the sample's number, ten functions to a level, and the rest follow from it. */
static void write_native(struct writing *writing, int64_t count) {
    enum { DEPTH = 12, FUNCTIONS = 1000 };
    struct export_file *file = &writing->file;
    char name[64];
    const int64_t module = export_string(file, "/app/libgame.so"), first_symbol = module + 1;
    for (int i = 0; i < FUNCTIONS; i++)
        REQUIRE(export_string(file, lettered(name, "function_", i)) == first_symbol + i);
    export_range(file, "main", writing->now_ns, writing->now_ns + count * MS);
    export_sql(file,
               "CREATE TABLE COMPOSITE_EVENTS (id INTEGER PRIMARY KEY, start, globalTid, cpuCycles);"
               "CREATE TABLE SAMPLING_CALLCHAINS (id, symbol, module, stackDepth);"
               "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %" PRId64 ") "
               "INSERT INTO COMPOSITE_EVENTS SELECT i, %" PRId64 " + i * 1000000, %" PRId64 ", 1 FROM n",
               count, writing->now_ns, file->thread);
    export_sql(file,
               "CREATE TEMP TABLE levels AS WITH RECURSIVE n(depth, unit) AS (SELECT %d, 1 UNION ALL "
               "SELECT depth - 1, unit * 10 FROM n WHERE depth > 0) SELECT * FROM n ORDER BY depth;"
               "INSERT INTO SAMPLING_CALLCHAINS SELECT id, %" PRId64 " + CASE WHEN depth >= 6 "
               "THEN depth * 10 + id / unit %% 10 ELSE (id * 7919 + depth * 131) %% 997 END, %" PRId64
               ", depth "
               "FROM COMPOSITE_EVENTS CROSS JOIN levels",
               DEPTH - 1, first_symbol, module);
}

static void write_long_zones(struct writing *writing, int64_t count) {
    enum { REPEATS = 12 };
    const int64_t length_ns = 100 * MS;
    char name[64];
    for (int repeat = 0; repeat < REPEATS; repeat++, writing->now_ns += length_ns + 1000)
        for (int64_t depth = 0; depth < count; depth++)
            add_range(writing, lettered(name, "layer_", depth), writing->now_ns + depth * 10,
                      length_ns - depth * 20);
}

static void write_output(struct writing *writing, int64_t count) {
    enum { OUTPUT_BYTES = 3800000 };
    struct export_file *file = &writing->file;
    export_sql(file,
               "CREATE TABLE ProcessStreams (globalPid INTEGER, filenameId INTEGER, contentId INTEGER)");
    for (int64_t pid = 100; pid < 100 + count; pid++) {
        struct buffer text = {0};
        for (int step = 0; text.length < OUTPUT_BYTES; step++)
            buffer_printf(&text, "[rank %" PRId64 "] step %d: loss 0.%04" PRId64 ", 812 samples/s\n",
                          pid - 100, step, random_below(&writing->seed, 10000));
        char *log = string_printf("/tmp/streams/pid_%" PRId64 "_stdout.log", pid);
        export_on_thread(file, pid, pid);
        export_range(file, "train", writing->now_ns, writing->now_ns + 100 * MS);
        const int64_t log_id = export_string(file, log), text_id = export_string(file, text.text);
        export_sql(file, "INSERT INTO ProcessStreams VALUES (%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                   file->thread - pid, log_id, text_id);
        free(log);
        free(text.text);
    }
}

static void add_blocking_call(struct writing *writing, const char *name, struct span span) {
    enum { SWITCH_NS = 1000 };
    export_os_call(&writing->file, name, span.start_ns, span.end_ns);
    export_off_cpu(&writing->file, span.start_ns + SWITCH_NS, span.end_ns - SWITCH_NS);
}

/* In each stage the loop hands a job to its worker, and waits for it. */
static void write_waits(struct writing *writing, int64_t count) {
    enum { STAGES = 20, STAGE_NS = 1000000, STAGE_RANGES = 5 };
    char name[64];
    for (int64_t stage = 0; stage * STAGE_RANGES < count; stage++, writing->now_ns += STAGE_NS) {
        const int64_t at_ns = writing->now_ns,
                      done_ns = at_ns + 400000 + random_below(&writing->seed, 400000);
        export_on_thread(&writing->file, 100, 100);
        if (stage % STAGES == 0) add_range(writing, "step", at_ns, STAGES * (int64_t)STAGE_NS);
        add_range(writing, lettered(name, "stage_", stage % STAGES), at_ns + 1000, STAGE_NS - 2000);
        add_range(writing, "submit", at_ns + 2000, 90000);
        add_range(writing, "join", at_ns + 100000, done_ns - at_ns - 70000);
        add_blocking_call(writing, "pthread_cond_wait", (struct span){at_ns + 110000, done_ns + 20000});
        export_on_thread(&writing->file, 100, 101);
        add_range(writing, "job", at_ns + 100000, done_ns - at_ns - 100000);
        add_range(writing, lettered(name, "solve_", stage % STAGES), at_ns + 110000, 250000);
        add_blocking_call(writing, "sem_wait", (struct span){done_ns + 5000, at_ns + STAGE_NS + 95000});
    }
}

static void write_siblings(struct writing *writing, int64_t count) {
    static const char *const phases[] = {"load", "forward", "loss", "backward", "optimize"};
    for (size_t i = 0; i < (size_t)count; i++) {
        const int64_t length_ns = 100000 + random_below(&writing->seed, 20000);
        add_range(writing, phases[i % COUNT_OF(phases)], writing->now_ns, length_ns);
        writing->now_ns += length_ns + 100;
    }
}

static void write_launches(struct writing *writing, int64_t count) {
    enum { CALLS_A_STEP = 41, CALL_NS = 500000 };
    char name[64];
    for (int64_t i = 0; i < count; i++, writing->now_ns += CALL_NS) {
        const bool waits = (i + 1) % CALLS_A_STEP == 0;
        export_call(&writing->file, waits ? "cudaDeviceSynchronize_v3020" : "cudaLaunchKernel_v7000", i + 1,
                    writing->now_ns, writing->now_ns + 4000);
        if (!waits)
            export_kernel(&writing->file, lettered(name, "kernel_", i % CALLS_A_STEP), i + 1, 0,
                          writing->now_ns + 5000, writing->now_ns + CALL_NS);
    }
}

static void write_metrics(struct writing *writing, int64_t count) {
    export_sql(
        &writing->file,
        "CREATE TABLE GPU_METRICS AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT "
        "%" PRId64
        ") SELECT i / 20 * 100000 AS timestamp, 0 AS typeId, i %% 20 AS metricId, i %% 101 AS value FROM n;"
        "CREATE TABLE TARGET_INFO_GPU_METRICS AS SELECT typeId, metricId, 'metric ' || metricId AS metricName"
        " FROM GPU_METRICS LIMIT 20",
        count);
}

char *input_make(const char *folder, enum shape shape, int64_t count) {
    static const char *const names[] = {"kit",      "suffix",   "frames",  "threads",     "names",  "gpu",
                                        "samples",  "overlaps", "native",  "long-zones",  "output", "waits",
                                        "siblings", "launches", "metrics", "sampled-loop"};
    char *path = string_printf("%s/%s-%" PRId64 ".sqlite", folder, names[shape], count),
         *partial = string_printf("%s.partial", path);
    if (access(path, R_OK) != 0) {
        fprintf(stderr, "making %s\n", path);
        unlink(partial);
        struct writing writing = {
            .file = export_create(partial), .now_ns = 500 * MS, .suffixed = shape == SHAPE_SUFFIX};
        writing.file.inline_names = writing.suffixed;
        if (shape <= SHAPE_SUFFIX)
            write_kit(&writing, count);
        else if (shape == SHAPE_GPU)
            write_gpu(&writing, count);
        else if (shape == SHAPE_SAMPLES || shape == SHAPE_SAMPLED_LOOP)
            write_samples(&writing, count, shape == SHAPE_SAMPLED_LOOP);
        else if (shape == SHAPE_OVERLAPS)
            write_overlaps(&writing, count);
        else if (shape == SHAPE_NATIVE)
            write_native(&writing, count);
        else if (shape == SHAPE_LONG_ZONES)
            write_long_zones(&writing, count);
        else if (shape == SHAPE_OUTPUT)
            write_output(&writing, count);
        else if (shape == SHAPE_WAITS)
            write_waits(&writing, count);
        else if (shape == SHAPE_SIBLINGS)
            write_siblings(&writing, count);
        else if (shape == SHAPE_LAUNCHES)
            write_launches(&writing, count);
        else if (shape == SHAPE_METRICS)
            write_metrics(&writing, count);
        else
            write_small_frames(&writing, shape, count);
        REQUIRE(rename(export_finish(&writing.file), path) == 0);
        sync();
    }
    free(partial);
    return path;
}
