#include "tests/bench/shares.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/analysis/frames/candidates.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/cores.h"
#include "core/build/inferring.h"
#include "core/collection/load.h"
#include "core/command/options.h"
#include "core/diagnose/findings.h"
#include "core/diagnose/study.h"
#include "tests/support/basics.h"
#include "tui/app/keymap.h"

static int64_t lap_ns(int64_t *since_ns) {
    const int64_t began_ns = *since_ns;
    *since_ns = clock_now_ns();
    return *since_ns - began_ns;
}

static void print_share(const char *part, const char *what, int64_t took_ns, int64_t load_ns,
                        const char *target) {
    printf("| %s, %s | %s: %.1f %% of the load | %s |\n", part, what, units_time(took_ns).text,
           100 * ratio(took_ns, load_ns), target);
}

/* The load is all that the first screen needs without findings: reading, the frames and the zones. */
static void measure_shares(const char *path, const char *what) {
    struct task task = {.threads = cores_available()};
    struct options options = {0};
    struct error error = {0};
    struct trace trace = {0};
    struct study study;
    REQUIRE(options_parse(&options, 2, (char *[]){"nvtop-report", (char *)path, NULL}, &error));
    int64_t since_ns = clock_now_ns();
    REQUIRE(load_file(path, false, &trace, &task, &error));
    study_init(&study, &trace, 1, &task, keymap_names());
    REQUIRE(study_apply(&study, &options.query, &error));
    run_zones(study.runs);
    const int64_t load_ns = lap_ns(&since_ns);
    run_findings(study.runs);
    const int64_t findings_ns = lap_ns(&since_ns);
    const struct marker_request request = {.trace = &trace, .pid = NO_ID, .task = &task};
    struct marker marker = marker_detect(&request);
    /* A framework's marker ends the search early, so it is made anyway. */
    struct candidates candidates =
        marker.source == MARKER_FRAMEWORK ? candidates_find(&request) : (struct candidates){0};
    print_share("finding the loop", what, lap_ns(&since_ns), load_ns, "10 %");
    print_share("the findings", what, findings_ns, load_ns, "15 %");
    candidates_free(&candidates);
    marker_free(&marker);
}

/* Infers the first thread's steps again, in a draft that borrows the stacks, and nests the new ranges. */
static int64_t time_inferring(const struct trace *loaded, struct task *task) {
    const struct samples *samples = &loaded->tracks.items->samples[STACKS_PYTHON];
    struct trace trace = {.stacks = loaded->stacks};
    struct error error = {0};
    struct draft draft;
    draft_begin(&draft, &trace, false);
    /* As after reading an export, whose names are renumbered. */
    ARRAY_RESERVE(draft.zone_ids, 1);
    for (size_t i = 0; i < samples->count; i++)
        ARRAY_PUSH(draft.samples, (struct sample_record){.time_ns = samples->time_ns[i],
                                                         .thread = 1,
                                                         .stack = samples->items[i].stack,
                                                         .source = STACKS_PYTHON});
    int64_t since_ns = clock_now_ns();
    inferring_add_ranges(&draft, task);
    REQUIRE(builder_finish(&draft.builder, &trace, draft.zone_ids.items, task, &error));
    const int64_t took_ns = lap_ns(&since_ns);

    REQUIRE(trace.inferred.range_count == loaded->inferred.range_count);
    trace.stacks = (struct stacks){0};
    draft_free(&draft);
    trace_free(&trace);
    return took_ns;
}

struct loop_cost {
    int64_t load_ns, finding_ns; /* the quickest of some rounds; the load includes the finding */
};

static struct loop_cost measure_loop_cost(const char *path) {
    enum { ROUNDS = 5 };
    struct loop_cost cost = {INT64_MAX, INT64_MAX};
    for (int round = 0; round < ROUNDS; round++) {
        struct task task = {.threads = cores_available()};
        struct error error = {0};
        struct trace trace = {0};
        int64_t since_ns = clock_now_ns();
        REQUIRE(load_file(path, false, &trace, &task, &error));
        struct marker marker =
            marker_detect(&(struct marker_request){.trace = &trace, .pid = NO_ID, .task = &task});
        const int64_t load_ns = lap_ns(&since_ns);
        marker_free(&marker);
        marker = marker_detect(&(struct marker_request){.trace = &trace, .pid = NO_ID, .task = &task});
        const int64_t choosing_ns = lap_ns(&since_ns), inferring_ns = time_inferring(&trace, &task);
        REQUIRE(marker.source == MARKER_SAMPLES);
        cost =
            (struct loop_cost){MIN(cost.load_ns, load_ns), MIN(cost.finding_ns, choosing_ns + inferring_ns)};
        marker_free(&marker);
        trace_free(&trace);
    }
    return cost;
}

static void measure_sampled_loop(const char *path, const char *tenth) {
    const struct loop_cost small = measure_loop_cost(tenth), large = measure_loop_cost(path);
    print_share("finding the loop", "a million samples in steps", large.finding_ns,
                large.load_ns - large.finding_ns, "15 %");
    printf("| that, from a tenth of the samples to all | %.1f × the time | n log n: 12 × |\n",
           ratio(large.finding_ns, small.finding_ns));
}

static void in_child(void (*measure)(const char *, const char *), const char *path, const char *other) {
    int status = 0;
    fflush(stdout);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (!child) {
        measure(path, other);
        _exit(fflush(stdout) != 0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void bench_shares(const char *path, const char *what) {
    in_child(measure_shares, path, what);
}

void bench_sampled_loop(const char *path, const char *tenth) {
    in_child(measure_sampled_loop, path, tenth);
}
