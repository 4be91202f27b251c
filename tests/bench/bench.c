/* Measures the program beside the floor, and prints a Markdown table.
 * usage: bench PROGRAM FOLDER [PART...]
 * A part is kit, shapes, gpu, waits, shares, samples, chrome, gzip, tracy, depth, ranks, keys, nsys, report
 * or huge; or the path of an export to measure. A time runs from the start of the program to the end of its
 * text report. Memory is the peak resident size.
 */
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/base/cores.h"
#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/collection/load.h"
#include "tests/bench/chrome_input.h"
#include "tests/bench/cost.h"
#include "tests/bench/floor.h"
#include "tests/bench/inputs.h"
#include "tests/bench/interactive.h"
#include "tests/bench/many.h"
#include "tests/bench/nsys_report.h"
#include "tests/bench/shares.h"
#include "tests/bench/tracy.h"
#include "tests/support/basics.h"

#define MILLION INT64_C(1000000)

enum { ROUNDS = 7 };

static double floor_of(const char *path, enum shape shape) {
    if (shape == SHAPE_SAMPLES) return floor_seconds(path, "NVTX_EVENTS", "jsonText");
    if (shape == SHAPE_METRICS) return floor_seconds(path, "GPU_METRICS", "timestamp,typeId,metricId,value");
    if (shape == SHAPE_NATIVE)
        return floor_seconds(path, "SAMPLING_CALLCHAINS", "id,stackDepth,symbol,module");
    /* floor_seconds() reads a column whole if its name has "text" in it. */
    if (shape == SHAPE_OUTPUT) return floor_seconds(path, "StringIds", "CAST(value AS TEXT)");
    const double ranges = floor_seconds(path, "NVTX_EVENTS", FLOOR_NVTX_COLUMNS);
    if (shape == SHAPE_WAITS)
        return ranges + floor_seconds(path, "OSRT_API", "start,end,eventClass,globalTid,nameId,callchainId") +
               floor_seconds(path, "SCHED_EVENTS", "start,isSchedIn,globalTid");
    if (shape != SHAPE_GPU && shape != SHAPE_OVERLAPS && shape != SHAPE_LAUNCHES) return ranges;
    return ranges +
           floor_seconds(path, "CUPTI_ACTIVITY_KIND_RUNTIME", "start,end,globalTid,correlationId,nameId") +
           floor_seconds(path, "CUPTI_ACTIVITY_KIND_KERNEL",
                         "start,end,deviceId,streamId,correlationId,globalPid,shortName,demangledName,gridX,"
                         "gridY,gridZ,blockX,blockY,blockZ");
}

/* Medians of several rounds, each of the floor and then the full text report, after one that warms the cache.
 */
static struct cost measure_file(const struct bench *bench, const char *path, enum shape shape) {
    int64_t ours_ns[ROUNDS], floor_ns[ROUNDS];
    struct cost cost = {0};
    for (int round = -1; round < ROUNDS; round++) {
        floor_ns[MAX(round, 0)] = llround(floor_of(path, shape) * 1e9);
        const struct cost once =
            run_once((const char *const[]){bench->program, "--format", "text", path, NULL});
        REQUIRE(once.ok);
        ours_ns[MAX(round, 0)] = llround(once.seconds * 1e9);
        cost.bytes = MAX(cost.bytes, once.bytes);
    }
    cost.seconds = ratio(select_median(ours_ns, ROUNDS), NS_PER_S);
    cost.floor_seconds = ratio(select_median(floor_ns, ROUNDS), NS_PER_S);
    return cost;
}

static struct cost measure(const struct bench *bench, enum shape shape, int64_t count) {
    char *path = input_make(bench->folder, shape, count);
    const struct cost cost = measure_file(bench, path, shape);
    free(path);
    return cost;
}

static void print_against_floor(const char *what, struct cost cost, const char *target) {
    printf("| %s | %.2f s: %.2f × the floor of %.2f s; %.0f MB | %s |\n", what, cost.seconds,
           cost.seconds / cost.floor_seconds, cost.floor_seconds, cost.bytes / 1e6, target);
}

static void print_growth(const char *what, struct cost small, struct cost large, const char *target) {
    printf("| %s | %.2f s to %.2f s: %.1f × the time (the floor: %.1f ×), %.1f × the memory | %s |\n", what,
           small.seconds, large.seconds, large.seconds / small.seconds,
           large.floor_seconds / small.floor_seconds, large.bytes / small.bytes, target);
}

/* The quickest of some rounds, each of one run and then of two. */
static void bench_comparison(const struct bench *bench) {
    /* A file that is given twice is loaded once. */
    char *path = input_make(bench->folder, SHAPE_KIT, 10 * MILLION),
         *other = input_make(bench->folder, SHAPE_KIT, 10 * MILLION + 1);
    double seconds[2] = {INFINITY, INFINITY};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        const struct cost once = run_once(
            (const char *const[]){bench->program, "--format", "text", path, round % 2 ? other : NULL, NULL});
        REQUIRE(once.ok);
        seconds[round % 2] = MIN(seconds[round % 2], once.seconds);
    }
    printf("| comparing two runs of 10 million ranges | %.2f s: %.2f × the report of one | 2.3 × |\n",
           seconds[1], seconds[1] / seconds[0]);
    free(path);
    free(other);
}

static void bench_kit(const struct bench *bench) {
    const struct cost plain = measure(bench, SHAPE_KIT, 10 * MILLION),
                      suffixed = measure(bench, SHAPE_SUFFIX, 10 * MILLION);
    print_against_floor("full report, 10 million ranges", plain, "1.25 × the floor");
    printf("| peak memory | %.1f bytes a range | 30 |\n", plain.bytes / 1e7);
    printf("| peak memory, a PyTorch suffix on every name | %+.1f bytes a range | +12 |\n",
           (suffixed.bytes - plain.bytes) / 1e7);
    print_against_floor("full report, with those suffixes", suffixed, "");
    print_growth("1 to 10 million ranges", measure(bench, SHAPE_KIT, MILLION), plain, "12 ×, 11 ×");
}

static void bench_tenfold(const struct bench *bench, const char *what, enum shape shape, int64_t count) {
    const struct cost small = measure(bench, shape, count);
    print_growth(what, small, measure(bench, shape, 10 * count), "n log n: 12 ×");
}

static void bench_stacks_pane(const struct bench *bench) {
    char *small = input_make(bench->folder, SHAPE_NATIVE, MILLION / 10),
         *large = input_make(bench->folder, SHAPE_NATIVE, MILLION);
    const struct pane_opening from = bench_open_stacks(small), to = bench_open_stacks(large);
    printf("| opening the Stacks pane on those | %s to %s: %.1f × the time; at most %s without progress | n "
           "log n: "
           "12 ×; 200 ms |\n",
           units_time(from.took_ns).text, units_time(to.took_ns).text, ratio(to.took_ns, from.took_ns),
           units_time(to.longest_silence_ns).text);
    free(small);
    free(large);
}

static void bench_shapes(const struct bench *bench) {
    bench_tenfold(bench, "100,000 to a million frames", SHAPE_FRAMES, MILLION / 5);
    bench_tenfold(bench, "200 to 2,000 threads", SHAPE_THREADS, MILLION / 5);
    bench_tenfold(bench, "100,000 to a million names", SHAPE_NAMES, MILLION / 10);
    bench_tenfold(bench, "2,000 to 20,000 overlapping ranges, ten launches each", SHAPE_OVERLAPS, 2000);
    bench_tenfold(bench, "100,000 to a million distinct native stacks", SHAPE_NATIVE, MILLION / 10);
    bench_stacks_pane(bench);
    bench_tenfold(bench, "1,000 to 10,000 long repeating zones", SHAPE_LONG_ZONES, 1000);
    bench_tenfold(bench, "4 to 40 processes with 3.8 MB of output", SHAPE_OUTPUT, 4);
    bench_tenfold(bench, "200,000 to 2 million sibling ranges, with no marker", SHAPE_SIBLINGS, MILLION / 5);
    bench_tenfold(bench, "100,000 to a million launches, with no ranges", SHAPE_LAUNCHES, MILLION / 10);
}

static void bench_gpu(const struct bench *bench) {
    print_against_floor("5 million ranges, 2 million kernels", measure(bench, SHAPE_GPU, 5 * MILLION),
                        "2 × the floor");
    print_against_floor("10 million metric samples", measure(bench, SHAPE_METRICS, 10 * MILLION), "160 MB");
    char *path = input_make(bench->folder, SHAPE_GPU, 5 * MILLION);
    bench_keys(path, "2 million kernels");
    free(path);
}

static void bench_waits(const struct bench *bench) {
    const struct cost cost = measure(bench, SHAPE_WAITS, 5 * MILLION);
    print_against_floor("5 million ranges, 2 million OS calls, 4 million context switches", cost,
                        "2 × the floor");
    printf("| peak memory | %.1f bytes an event | 40 |\n", cost.bytes / 11e6);
}

static const struct {
    enum shape shape;
    int64_t count;
    const char *what;
} LARGE_INPUTS[] = {{SHAPE_KIT, 10 * MILLION, "10 million ranges"},
                    {SHAPE_FRAMES, 2 * MILLION, "a million frames"},
                    {SHAPE_GPU, 5 * MILLION, "2 million kernels"},
                    {SHAPE_WAITS, 5 * MILLION, "2 million OS calls"},
                    {SHAPE_SAMPLES, MILLION, "a million samples"}};

static void bench_analyses(const struct bench *bench) {
    for (size_t i = 0; i < COUNT_OF(LARGE_INPUTS); i++) {
        char *path = input_make(bench->folder, LARGE_INPUTS[i].shape, LARGE_INPUTS[i].count);
        bench_shares(path, LARGE_INPUTS[i].what);
        free(path);
    }
}

static void bench_interaction(const struct bench *bench) {
    for (size_t i = 0; i < COUNT_OF(LARGE_INPUTS); i++) {
        char *path = input_make(bench->folder, LARGE_INPUTS[i].shape, LARGE_INPUTS[i].count);
        if (!i) bench_first_paint_and_idle(bench->program, path);
        bench_keys(path, LARGE_INPUTS[i].what);
        free(path);
    }
}

/* nsys stats writes views into the export, so it gets a copy. */
static void compare_with_nsys(const struct bench *bench, const char *path, double our_seconds) {
    const char *nsys = getenv("NVTOP_REPORT_NSYS") ? getenv("NVTOP_REPORT_NSYS") : "nsys";
    char *copy = string_printf("%s/for-nsys.sqlite", bench->folder);
    const bool ready = run_once((const char *const[]){nsys, "--version", NULL}).ok &&
                       run_once((const char *const[]){"cp", path, copy, NULL}).ok;
    const struct cost cost =
        ready ? run_once((const char *const[]){nsys, "stats", "--report", "nvtx_sum", copy, NULL})
              : (struct cost){0};
    if (cost.ok)
        printf("| against `nsys stats -r nvtx_sum` | %.1f s and %.0f MB: we are %.0f × faster | 20 × |\n",
               cost.seconds, cost.bytes / 1e6, cost.seconds / our_seconds);
    else
        printf("| against `nsys stats -r nvtx_sum` | not measured: %s | 20 × |\n",
               ready ? "nsys failed" : "no nsys");
    unlink(copy);
    free(copy);
}

static double inflate_seconds(const char *path) {
    static char piece[1 << 20];
    const int64_t began_ns = clock_now_ns();
    gzFile file = gzopen(path, "rbe");
    REQUIRE(file);
    while (gzread(file, piece, sizeof piece) > 0) continue;
    gzclose(file);
    return ratio(clock_now_ns() - began_ns, NS_PER_S);
}

static void bench_gzip(const struct bench *bench) {
    char *plain = chrome_input_make(bench->folder, 300 * MILLION), *path = string_printf("%s.gz", plain);
    REQUIRE(access(path, F_OK) == 0 || run_once((const char *const[]){"gzip", "-k", plain, NULL}).ok);
    const struct cost ours = quickest((const char *const[]){bench->program, "--format", "text", path, NULL});
    REQUIRE(ours.ok);
    const double once = inflate_seconds(path), again = inflate_seconds(path), zlib = MIN(once, again);
    printf("| full report, a gzipped PyTorch trace of 300 MB | %.2f s: %.1f × the %.2f s that zlib needs | 3 "
           "× |\n",
           ours.seconds, ours.seconds / zlib, zlib);
    free(plain);
    free(path);
}

static void bench_chrome(const struct bench *bench) {
    char *small = chrome_input_make(bench->folder, 50 * MILLION),
         *large = chrome_input_make(bench->folder, 500 * MILLION);
    const struct cost tenth =
                          quickest((const char *const[]){bench->program, "--format", "text", small, NULL}),
                      ours = quickest((const char *const[]){bench->program, "--format", "text", large, NULL}),
                      python = quickest((const char *const[]){
                          "python3", "-c",
                          "import json, os, sys; trace = json.load(open(sys.argv[1])); os._exit(0)", large,
                          NULL});
    struct stat status;
    REQUIRE(tenth.ok && ours.ok && stat(large, &status) == 0);
    printf("| full report, a PyTorch trace of %.0f MB | %.2f s; %.0f MB, which is %.0f %% of the file | 25 "
           "%% |\n",
           (double)status.st_size / 1e6, ours.seconds, ours.bytes / 1e6,
           100 * ours.bytes / (double)status.st_size);
    if (python.ok)
        printf("| against Python's `json.load` | %.1f s and %.0f MB: we are %.1f × faster | 2 × |\n",
               python.seconds, python.bytes / 1e6, python.seconds / ours.seconds);
    else
        printf("| against Python's `json.load` | not measured: python3 failed | 2 × |\n");
    printf("| a tenth of that trace to all of it | %.2f s to %.2f s: %.1f × the time, %.1f × the memory | 12 "
           "×, 11 × |\n",
           tenth.seconds, ours.seconds, ours.seconds / tenth.seconds, ours.bytes / tenth.bytes);
    free(small);
    free(large);
}

static void bench_depth(const struct bench *bench, bool as_zones) {
    struct cost costs[2];
    for (size_t i = 0; i < COUNT_OF(costs); i++) {
        char *path = chrome_input_make_deep(bench->folder, i ? 20000 : 2000, as_zones);
        costs[i] = quickest((const char *const[]){bench->program, "--format", "summary", path, NULL});
        REQUIRE(costs[i].ok);
        free(path);
    }
    printf("| a summary of Python %s, 2,000 to 20,000 deep | %.2f s to %.2f s: %.1f × the time, %.1f × the "
           "memory | n log n: 12 × |\n",
           as_zones ? "ranges" : "calls", costs[0].seconds, costs[1].seconds,
           costs[1].seconds / costs[0].seconds, costs[1].bytes / costs[0].bytes);
}

static void bench_samples(const struct bench *bench) {
    print_against_floor("a million samples, 30 deep", measure(bench, SHAPE_SAMPLES, MILLION),
                        "3 × reading their text");
    char *path = input_make(bench->folder, SHAPE_SAMPLED_LOOP, MILLION),
         *tenth = input_make(bench->folder, SHAPE_SAMPLED_LOOP, MILLION / 10);
    bench_sampled_loop(path, tenth);
    free(path);
    free(tenth);
}

static void run_part(const struct bench *bench, const char *part) {
    if (!strcmp(part, "kit")) {
        bench_kit(bench);
    } else if (!strcmp(part, "compare")) {
        bench_comparison(bench);

    } else if (!strcmp(part, "shapes")) {
        bench_shapes(bench);
    } else if (!strcmp(part, "chrome")) {
        bench_chrome(bench);
    } else if (!strcmp(part, "gzip")) {
        bench_gzip(bench);
    } else if (!strcmp(part, "tracy")) {
        bench_tracy(bench);
    } else if (!strcmp(part, "depth")) {
        bench_depth(bench, false);
        bench_depth(bench, true);
    } else if (!strcmp(part, "ranks")) {
        bench_many(bench);
    } else if (!strcmp(part, "report")) {
        bench_nsys_report(bench);
    } else if (!strcmp(part, "keys")) {
        bench_interaction(bench);
    } else if (!strcmp(part, "waits")) {
        bench_waits(bench);
    } else if (!strcmp(part, "shares")) {
        bench_analyses(bench);
    } else if (!strcmp(part, "gpu")) {
        bench_gpu(bench);
    } else if (!strcmp(part, "samples")) {
        bench_samples(bench);
    } else if (!strcmp(part, "huge")) {
        print_growth("10 to 100 million ranges", measure(bench, SHAPE_KIT, 10 * MILLION),
                     measure(bench, SHAPE_KIT, 100 * MILLION), "12 ×, 11 ×");
    } else {
        char *path =
            strcmp(part, "nsys") ? memory_string(part) : input_make(bench->folder, SHAPE_KIT, 10 * MILLION);
        const struct cost cost = measure_file(bench, path, SHAPE_KIT);
        if (strcmp(part, "nsys") != 0) print_against_floor(text_base_name(path), cost, "1.25 × the floor");
        compare_with_nsys(bench, path, cost.seconds);
        free(path);
    }
}

int main(int argc, char **argv) {
    static const char *const usual[] = {"kit",    "nsys",    "shapes", "gpu",    "waits",
                                        "shares", "samples", "chrome", "gzip",   "tracy",
                                        "depth",  "ranks",   "keys",   "report", "compare"};
    if (argc < 3) return 2;
    const struct bench bench = {argv[1], argv[2]};
    load_configure();
    printf("On %zu cores, with SQLite %s:\n\n| what | measured | target |\n|---|---|---|\n",
           cores_available(), sqlite3_libversion());
    for (size_t i = 0; argc == 3 && i < COUNT_OF(usual); i++) run_part(&bench, usual[i]);
    for (int i = 3; i < argc; i++) run_part(&bench, argv[i]);
    return 0;
}
