#include "tests/bench/many.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/bench/interactive.h"
#include "tests/support/basics.h"
#include "tests/support/planted_job.h"

enum layout { AS_CAPTURES, AS_SUMMARIES, AS_NIGHTS };

static char *file_in(const char *folder, int rank, enum layout layout) {
    return string_printf("%s/%04d.%s", folder, rank, layout == AS_CAPTURES ? "sqlite" : "json");
}

/* The nights get slower from the middle on. */
static void write_file(const struct bench *bench, struct planted_job job, int index, enum layout layout,
                       const char *path) {
    const char *capture = layout == AS_CAPTURES ? path : scratch_path("rank.sqlite");
    if (layout == AS_NIGHTS)
        job = (struct planted_job){.ranks = 1,
                                   .steps = job.steps,
                                   .parts = job.parts,
                                   .numbering = NOWHERE,
                                   .never_meets = true,
                                   .jitter_ns = job.jitter_ns,
                                   .seed = (uint64_t)index,
                                   .later_ns = index * A_DAY_NS,
                                   .extra_load_ns = 2 * index < job.ranks ? 0 : 2 * MS};
    planted_rank_write(&job, layout == AS_NIGHTS ? 0 : index, capture);
    if (layout != AS_CAPTURES)
        REQUIRE(
            run_into(path, (const char *const[]){bench->program, "--format", "summary", capture, NULL}).ok);
}

/* Once. The caller frees the folder's path. */
static char *make_folder(const struct bench *bench, int count, int steps, int parts, enum layout layout) {
    static const char *const names[] = {
        [AS_CAPTURES] = "ranks", [AS_SUMMARIES] = "summaries", [AS_NIGHTS] = "nights"};
    const struct planted_job job = {.ranks = count,
                                    .steps = steps,
                                    .parts = parts,
                                    .ranks_a_host = 8,
                                    .transfer_ns = MS,
                                    .jitter_ns = MS / 2,
                                    .fault = SLOW_RANK,
                                    .cause = count / 3,
                                    .first_step = steps / 4,
                                    .end_step = steps / 2,
                                    .late_ns = 6 * MS};
    char *folder = string_printf("%s/%s-%d", bench->folder, names[layout], count),
         *partial = string_printf("%s.partial", folder);
    if (access(folder, R_OK) != 0) {
        fprintf(stderr, "making %s\n", folder);
        mkdir(partial, S_IRWXU);
        for (int i = 0; i < count; i++) {
            char *path = file_in(partial, i, layout);
            unlink(path);
            write_file(bench, job, i, layout, path);
            free(path);
        }
        REQUIRE(rename(partial, folder) == 0);
        sync();
    }
    free(partial);
    return folder;
}

static struct cost report_of(const struct bench *bench, const char *path) {
    const struct cost cost = quickest((const char *const[]){bench->program, "--format", "text", path, NULL});
    REQUIRE(cost.ok);
    return cost;
}

static void bench_captures(const struct bench *bench) {
    enum { RANKS = 32, STEPS = 2000, PARTS = 496 };
    char *folder = make_folder(bench, RANKS, STEPS, PARTS, AS_CAPTURES);
    struct cost own = {0};
    for (int rank = 0; rank < RANKS; rank++) {
        char *path = file_in(folder, rank, AS_CAPTURES);
        const struct cost one = report_of(bench, path);
        own.seconds += one.seconds;
        own.bytes = MAX(own.bytes, one.bytes);
        free(path);
    }
    const struct cost all = report_of(bench, folder);
    printf("| 32 ranks of a million ranges | %.2f s: %.2f × the sum of their own loads; %.0f MB: %.1f × one "
           "rank's | 1.2 ×, 4 × |\n",
           all.seconds, all.seconds / own.seconds, all.bytes / 1e6, all.bytes / own.bytes);
    free(folder);
}

static void bench_summaries(const struct bench *bench, enum layout layout, const char *what) {
    enum { STEPS = 200, PARTS = 16 };
    char *small = make_folder(bench, 100, STEPS, PARTS, layout),
         *large = make_folder(bench, 1000, STEPS, PARTS, layout);
    const struct cost from = report_of(bench, small), to = report_of(bench, large);
    printf("| 100 to 1,000 summaries of %s | %.2f s to %.2f s: %.1f × the time; %.0f MB to %.0f MB: %.1f × | "
           "12 × |\n",
           what, from.seconds, to.seconds, to.seconds / from.seconds, from.bytes / 1e6, to.bytes / 1e6,
           to.bytes / from.bytes);
    bench_keys_of_many(large, what);
    free(small);
    free(large);
}

void bench_many(const struct bench *bench) {
    bench_captures(bench);
    bench_summaries(bench, AS_SUMMARIES, "ranks");
    bench_summaries(bench, AS_NIGHTS, "nights");
}
