#include "tests/bench/shares.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/analysis/frames/candidates.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/cores.h"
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
    const struct marker_request request = {&trace, NO_ID, &task};
    struct marker marker = marker_detect(&request);
    /* A framework's marker ends the search early, so it is made anyway. */
    struct candidates candidates =
        marker.source == MARKER_FRAMEWORK ? candidates_find(&request) : (struct candidates){0};
    print_share("finding the loop", what, lap_ns(&since_ns), load_ns, "10 %");
    print_share("the findings", what, findings_ns, load_ns, "15 %");
    candidates_free(&candidates);
    marker_free(&marker);
}

void bench_shares(const char *path, const char *what) {
    int status = 0;
    fflush(stdout);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (!child) {
        measure_shares(path, what);
        _exit(fflush(stdout) != 0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}
