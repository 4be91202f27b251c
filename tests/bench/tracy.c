#include "tests/bench/tracy.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/collection/load.h"
#include "core/read/child.h"
#include "tests/support/basics.h"
#include "tests/support/tracy_file.h"

enum { FRAMES = 20000, ZONES_A_FRAME = 500, UNREAD_BYTES = 4096 };

static void write_csv(const char *capture, const char *path) {
    struct trace trace = {0};
    struct error error;
    FILE *file = fopen(path, "w");
    REQUIRE(file && load_file(capture, false, &trace, &(struct task){0}, &error));
    fputs("name,src_file,src_line,ns_since_start,exec_time_ns,thread,value\n", file);
    for (const struct lane *lane = trace.lanes.items; lane < ARRAY_END(trace.lanes); lane++)
        for (size_t i = 0; lane_is_measured(lane) && i < lane->count; i++)
            fprintf(file, "%s,game.cpp,1,%" PRId64 ",%" PRId64 ",1,\n", trace_label(&trace, lane, i),
                    lane->start_ns[i], span_length(lane_span(lane, i)));
    REQUIRE(fclose(file) == 0);
    trace_free(&trace);
}

/* In a process of its own, since a child's peak memory starts from its parent's. */
static void make_inputs(const char *capture, const char *csv) {
    const pid_t child = fork();
    if (child == 0) {
        struct buffer contents =
            tracy_contents(&(struct tracy_plan){.frames = FRAMES, .zones_a_frame = ZONES_A_FRAME - 1});
        /* Zeros are empty lists, in the parts that only csvexport reads. */
        for (int i = 0; i < UNREAD_BYTES; i++) buffer_add_bytes(&contents, "", 1);
        tracy_pack(capture, contents.text, contents.length, (struct tracy_packing){true, 4});
        write_csv(capture, csv);
        _exit(0);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void bench_tracy(const struct bench *bench) {
    char *capture = string_printf("%s/zones.tracy", bench->folder),
         *csv = string_printf("%s/zones.csv", bench->folder);
    const char *chosen = getenv("NVTOP_REPORT_CSVEXPORT");
    char *exporter = child_find(chosen ? chosen : "tracy-csvexport");
    make_inputs(capture, csv);
    const struct cost ours =
                          quickest((const char *const[]){bench->program, "--format", "text", capture, NULL}),
                      by_csv = quickest((const char *const[]){bench->program, "--format", "text", csv, NULL}),
                      export = exporter ? run_into(csv, (const char *const[]){exporter, "-u", capture, NULL})
                                        : (struct cost){0};
    REQUIRE(ours.ok && by_csv.ok);
    printf("| full report, 10 million zones in a .tracy | %.2f s; %.1f bytes a zone | 32 |\n", ours.seconds,
           ours.bytes / FRAMES / ZONES_A_FRAME);
    printf("| against the same from its CSV | %.2f s: we are %.1f × faster | 1 × |\n", by_csv.seconds,
           by_csv.seconds / ours.seconds);
    if (export.ok)
        printf("| against `csvexport -u` | %.1f s and %.0f MB: we are %.1f × faster | 1 × |\n",
               export.seconds, export.bytes / 1e6, export.seconds / ours.seconds);
    else
        printf("| against `csvexport -u` | not measured: it needs that of Tracy 0.14 or later | 1 × |\n");
    unlink(csv);
    free(exporter);
    free(capture);
    free(csv);
}
