#include "tests/bench/chrome_input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "tests/support/basics.h"

/* A turn is one layer: two Python calls, two operators, an allocation, a launch, a kernel and their flow. */
enum { TURNS_A_STEP = 400, TURN_US = 100, TURN_BYTES = 2500, LAYERS = 50, FIRST_US = 1000000000 };

#define ON_CPU "\"pid\": 4100, \"tid\": 4100"
#define ON_GPU "\"pid\": 0, \"tid\": 7"

struct writer {
    FILE *file;
    uint64_t seed;
};

/* Takes `name` and `args`. */
static void put_range(struct writer *writer, const char *category, char *name, const char *owner,
                      struct span times_us, char *args) {
    const int start_ns = (int)random_below(&writer->seed, 1000);
    fprintf(writer->file,
            "  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", %s,\n    \"ts\": %" PRId64
            ".%03d, \"dur\": %" PRId64 ".%03d,\n    \"args\": {\n      %s\n    }\n  },\n",
            category, name, owner, times_us.start_ns, start_ns, span_length(times_us),
            (int)random_below(&writer->seed, 1000), args);
    free(name);
    free(args);
}

static void put_operators(struct writer *writer, int turn, int64_t at_us) {
    if (turn % TURNS_A_STEP == 0)
        put_range(writer, "user_annotation", string_printf("ProfilerStep#%d", turn / TURNS_A_STEP), ON_CPU,
                  (struct span){at_us, at_us + (int64_t)TURNS_A_STEP * TURN_US - 2},
                  string_printf("\"External id\": %d", turn));
    for (int64_t depth = 0; depth < 2; depth++)
        put_range(
            writer, "cpu_op", string_printf("aten::%s_%c", depth ? "addmm" : "linear", 'a' + turn % 26),
            ON_CPU, (struct span){at_us + 10 + 5 * depth, at_us + 80 - 5 * depth},
            string_printf("\"External id\": %d,\"Record function id\": 0, \"Concrete Inputs\": [\"\", \"\", "
                          "\"1\"], \"Input type\": [\"float\", \"float\", \"Scalar\"], \"Input Strides\": "
                          "[[512, 1], [512, 1], []], \"Input Dims\": [[%d, 512], [512, 512], []], \"Ev "
                          "Idx\": %d",
                          turn, 64 + turn % LAYERS, turn));
}

static void put_python(struct writer *writer, int turn, int64_t at_us) {
    for (int64_t depth = 0; depth < 2; depth++)
        put_range(
            writer, "python_function",
            depth ? memory_string("<built-in function linear>")
                  : string_printf("model/layers.py(%d): forward", 10 * (turn % LAYERS) + 1),
            ON_CPU, (struct span){at_us + 2 + 3 * depth, at_us + 90 - 3 * depth},
            string_printf("\"Python parent id\": %d, \"Python id\": %d, \"Ev Idx\": %d", turn, turn, turn));
    fprintf(writer->file,
            "  {\n    \"ph\": \"i\", \"cat\": \"cpu_instant_event\", \"s\": \"t\", \"name\": \"[memory]\",\n "
            "   " ON_CPU ",\n    \"ts\": %" PRId64
            ".125,\n    \"args\": {\n      \"Total Reserved\": 121634816, \"Total Allocated\": "
            "%d, \"Bytes\": 144384, \"Addr\": 128180985266176, \"Device Id\": 0, \"Device Type\": 1\n    }\n "
            " },\n",
            at_us + 20, 144384 * (turn % TURNS_A_STEP));
}

static void put_gpu(struct writer *writer, int turn, int64_t at_us) {
    put_range(
        writer, "kernel",
        string_printf(
            "void at::native::vectorized_elementwise_kernel<%d, at::native::CUDAFunctor_add<float>, "
            "std::array<char*, 3ul> >(int, at::native::CUDAFunctor_add<float>)",
            turn % LAYERS),
        ON_GPU, (struct span){at_us + 50, at_us + 120},
        string_printf("\"queued\": 0, \"device\": 0, \"context\": 1, \"stream\": 7, \"correlation\": %d, "
                      "\"registers per thread\": 24, \"shared memory\": 0, \"blocks per SM\": 1.068182, "
                      "\"grid\": [141, 1, 1], \"block\": [128, 1, 1]",
                      turn + 1));
    put_range(writer, "cuda_runtime", memory_string("cudaLaunchKernel"), ON_CPU,
              (struct span){at_us + 30, at_us + 38},
              string_printf("\"External id\": %d, \"cbid\": 211, \"correlation\": %d", turn, turn + 1));
    for (int is_end = 0; is_end < 2; is_end++)
        fprintf(writer->file,
                "  {\n    \"ph\": \"%c\", \"id\": %d, %s, \"ts\": %" PRId64
                ".500,\n    \"cat\": \"ac2g\", \"name\": \"ac2g\"\n  },\n",
                is_end ? 'f' : 's', turn + 1, is_end ? ON_GPU : ON_CPU, at_us + (is_end ? 50 : 30));
}

char *chrome_input_make(const char *folder, int64_t bytes) {
    static void (*const passes[])(struct writer *, int, int64_t) = {put_operators, put_python, put_gpu};
    char *path = string_printf("%s/pytorch-%" PRId64 ".json", folder, bytes);
    if (access(path, R_OK) == 0) return path;
    char *unfinished = string_printf("%s.part", path);
    struct writer writer = {.file = fopen(unfinished, "we")};
    REQUIRE(writer.file);
    fputs("{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [\n", writer.file);
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
        for (int turn = 0; turn < bytes / TURN_BYTES; turn++)
            passes[pass](&writer, turn, FIRST_US + (int64_t)turn * TURN_US);
    fputs("  {}\n  ]\n}\n", writer.file);
    REQUIRE(fclose(writer.file) == 0 && rename(unfinished, path) == 0);
    free(unfinished);
    return path;
}

char *chrome_input_make_deep(const char *folder, int depth, bool as_zones) {
    enum { STEPS = 12, SLOW_ONE_IN = 5 };
    char *path = string_printf("%s/deep-%s-%d.json", folder, as_zones ? "zones" : "calls", depth);
    struct writer writer = {.file = fopen(path, "we")};
    REQUIRE(writer.file);
    fputs("[\n", writer.file);
    for (int64_t step = 1, at_us = FIRST_US; step <= STEPS; step++) {
        const int64_t level_us = step % SLOW_ONE_IN ? 25 : 100, end_us = at_us + 2 * level_us * (depth + 1);
        put_range(&writer, "user_annotation", string_printf("ProfilerStep#%d", (int)step), ON_CPU,
                  (struct span){at_us, end_us}, memory_string(""));
        for (int level = 1; level <= depth; level++)
            put_range(&writer, as_zones ? "user_annotation" : "python_function",
                      string_printf(as_zones ? "deep.f%d" : "deep.py(1): f%d", level), ON_CPU,
                      (struct span){at_us + level * level_us, end_us - level * level_us}, memory_string(""));
        at_us = end_us + 2;
    }
    fputs("  {}\n]\n", writer.file);
    REQUIRE(fclose(writer.file) == 0);
    return path;
}
