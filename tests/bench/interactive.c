#include "tests/bench/interactive.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/base/cores.h"
#include "core/collection/load.h"
#include "core/command/options.h"
#include "tests/support/basics.h"
#include "tui/app/keymap.h"
#include "tui/viewer.h"

enum { COLUMNS = 200, LINES = 50, KEYS_A_PANE = 600, IDLE_MS = 2000 };

static pid_t fork_in_terminal(int *terminal) {
    fflush(stdout);
    const pid_t child = forkpty(terminal, NULL, NULL, &(struct winsize){.ws_row = LINES, .ws_col = COLUMNS});
    REQUIRE(child >= 0);
    if (!child) REQUIRE(setenv("TERM", "xterm-256color", 1) == 0 && setenv("LC_ALL", "C.UTF-8", 1) == 0);
    return child;
}

/* Reads until `text` has come, the terminal has closed, or nothing has come for `quiet_ms`. Returns the
 * bytes. */
static size_t drain(int terminal, const char *text, int quiet_ms) {
    char block[1 << 16];
    size_t total = 0;
    for (ssize_t length = 0; poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, quiet_ms) > 0 &&
                             (length = read(terminal, block, sizeof block)) > 0;) {
        total += (size_t)length;
        if (text && memmem(block, (size_t)length, text, strlen(text))) break;
    }
    return total;
}

static int64_t processor_ns(pid_t process) {
    clockid_t clock = 0;
    struct timespec used;
    REQUIRE(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0);
    return used.tv_sec * NS_PER_S + used.tv_nsec;
}

void bench_first_paint_and_idle(const char *program, const char *path) {
    int terminal = -1;
    const int64_t began_ns = clock_now_ns();
    const pid_t child = fork_in_terminal(&terminal);
    if (!child) _exit(execl(program, program, path, NULL));
    drain(terminal, "nvtop-report", 10000);
    printf("| first paint | %s | under 100 ms |\n", units_time(clock_now_ns() - began_ns).text);
    drain(terminal, "Findings", 60000);
    drain(terminal, NULL, 300);
    const int64_t before_ns = processor_ns(child);
    const size_t bytes = drain(terminal, NULL, IDLE_MS);
    printf("| idle for %d s | %s of CPU time, %zu bytes | none |\n", IDLE_MS / 1000,
           units_time(processor_ns(child) - before_ns).text, bytes);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(terminal);
}

struct screens bench_open_report(const char *program, const char *report) {
    enum { LONGEST_SILENCE_MS = 120000, QUIET_MS = 15000 };
    struct screens screens;
    int terminal = -1;
    const int64_t began_ns = clock_now_ns();
    const pid_t child = fork_in_terminal(&terminal);
    if (!child) _exit(execl(program, program, report, NULL));
    drain(terminal, "Overview", LONGEST_SILENCE_MS);
    screens.first_seconds = ratio(clock_now_ns() - began_ns, NS_PER_S);
    /* The progress bar keeps the terminal busy until the whole is painted. */
    drain(terminal, NULL, QUIET_MS);
    screens.whole_seconds = ratio(clock_now_ns() - began_ns - QUIET_MS * NS_PER_MS, NS_PER_S);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(terminal);
    return screens;
}

struct desk {
    struct viewer viewer;
    struct app app;
    FILE *results;
};

static int64_t press(struct desk *desk, int key) {
    const int64_t began_ns = clock_now_ns();
    app_press(&desk->app, key);
    app_draw(&desk->app, grid_begin(&desk->viewer.grid, COLUMNS, LINES));
    term_show(&desk->viewer.term, &desk->viewer.grid);
    return clock_now_ns() - began_ns;
}

/* Opening a view may build an index, and is timed apart. The timeline's keys sweep every zoom in turn. */
static int64_t time_view(struct desk *desk, const char *opening, const char *keys,
                         int64_t *slowest_opening_ns) {
    enum { ZOOM_STEPS = 40, KEYS_A_ZOOM = KEYS_A_PANE / ZOOM_STEPS };
    for (const char *key = opening; *key; key++) {
        const int64_t took_ns = press(desk, *key);
        *slowest_opening_ns = MAX(*slowest_opening_ns, took_ns);
    }
    int64_t times_ns[KEYS_A_PANE];
    uint64_t seed = 0;
    for (int i = 0; i < KEYS_A_PANE; i++) {
        const bool zooms = *opening == '4' && i % KEYS_A_ZOOM == 0;
        times_ns[i] = press(desk, zooms ? (i ? '+' : '0') : keys[random_below(&seed, (int64_t)strlen(keys))]);
    }
    return select_rank(times_ns, KEYS_A_PANE, KEYS_A_PANE * 99 / 100, 0, INT64_MAX / 4);
}

static void time_keys(struct desk *desk, const char *what) {
    static const char *const views[][3] = {{"Overview", "1", "jjk"},       {"Frames", "2", "jjkhl+-][L"},
                                           {"Zones", "3", "jjjjk"},        {"call tree", "a", "jjjk H"},
                                           {"flame graph", "a", "hjkl+0"}, {"Timeline", "4", "hjkll,..JK"},
                                           {"Stacks", "5", "jjjk H"},      {"GPU", "6", "jjk"},
                                           {"Capture", "7", "jjk"}};
    int64_t opening_ns = 0, scope_ns = 0;
    const char *separator = "";
    fprintf(desk->results, "| key to paint, p99, %s | ", what);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        const int64_t p99_ns = time_view(desk, views[i][1], views[i][2], &opening_ns);
        if (!app_pane_has_data(&desk->app, desk->app.pane, NULL)) continue;
        fprintf(desk->results, "%s%s %.1f", separator, views[i][0], ratio(p99_ns, NS_PER_MS));
        separator = ", ";
    }
    int64_t what_if_ns = 0;
    for (const char *key = "1ii\033"
                           "3ii\033";
         *key; key++) {
        const int64_t took_ns = press(desk, *key);
        what_if_ns = MAX(what_if_ns, took_ns);
    }
    for (const char *key = "1pppppxx4pppppxx"; *key; key++) {
        const int64_t took_ns = press(desk, *key);
        scope_ns = MAX(scope_ns, took_ns);
    }
    fprintf(desk->results,
            " ms | under 16 ms |\n| slowest first opening of a view; slowest change of phase or noise | %s; "
            "%s | under 200 ms, or progress |\n",
            units_time(opening_ns).text, units_time(scope_ns).text);
    fprintf(desk->results, "| slowest answer to a what-if | %s | under 200 ms |\n",
            units_time(what_if_ns).text);
}

static void load_and_time_keys(const char *path, const char *what, FILE *results) {
    struct task task = {.threads = cores_available()};
    struct trace trace = {0};
    struct study study;
    struct error error;
    struct desk desk = {.results = results};
    const int64_t began_ns = clock_now_ns();
    REQUIRE(load_file(path, false, &trace, &task, &error));
    study_init(&study, &trace, 1, &task, keymap_names());
    REQUIRE(study_apply(&study, &QUERY_DEFAULT, &error));
    run_findings(&study.runs[0]);
    const int64_t serial_ns = clock_now_ns() - began_ns - task.parallel_ns;
    fprintf(results, "| serial part of the load, %s | %s: %s of the work | small |\n", what,
            units_time(serial_ns).text,
            units_share(ratio(serial_ns, serial_ns + task.parallel_ns * (int64_t)task_workers(&task))).text);
    REQUIRE(viewer_open(&desk.viewer, !term_choose_locale(), true, false));
    app_init(&desk.app, &study, &task, &(struct report_options){.sort = ZONE_TOTAL, .top = TOP_DEFAULT});
    time_keys(&desk, what);
    viewer_close(&desk.viewer);
}

static void open_and_time_keys(const char *folder, const char *what, FILE *results) {
    struct task task = {.threads = cores_available()};
    struct options options;
    struct collection collection = {0};
    struct study study = {0};
    struct error error;
    struct desk desk = {.results = results};
    REQUIRE(options_parse(&options, 2, (char *[]){"nvtop-report", (char *)folder, NULL}, &error));
    REQUIRE(options_open(&options, &collection, &study,
                         (struct trace_cache){.keys = keymap_names(), .task = &task}, &error));
    REQUIRE(viewer_open(&desk.viewer, !term_choose_locale(), true, false));
    app_init(&desk.app, &study, &task, &options.report);
    int64_t opening_ns = 0, p99_ns = time_view(&desk, "", "jjjkhlnNsgG", &opening_ns);
    for (int view = 0; collection_has_jobs(&collection) && view < 3; view++) {
        const int64_t own_ns = time_view(&desk, "a", "jjk", &opening_ns);
        p99_ns = MAX(p99_ns, own_ns);
    }
    fprintf(results, "| key to paint, p99, in the slowest view of those %s | %s | under 16 ms |\n", what,
            units_time(p99_ns).text);
    viewer_close(&desk.viewer);
}

static void in_terminal(void (*measure)(const char *path, const char *what, FILE *results), const char *path,
                        const char *what) {
    int terminal = -1, status = 0;
    FILE *results = fdopen(dup(STDOUT_FILENO), "w");
    const pid_t child = fork_in_terminal(&terminal);
    if (!child) {
        measure(path, what, results);
        _exit(fclose(results));
    }
    drain(terminal, NULL, -1);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    close(terminal);
    fclose(results);
}

void bench_keys(const char *path, const char *what) {
    in_terminal(load_and_time_keys, path, what);
}

void bench_keys_of_many(const char *folder, const char *what) {
    in_terminal(open_and_time_keys, folder, what);
}

struct silence {
    int64_t since_ns, longest_ns;
};

static bool end_silence(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    struct silence *silence = context;
    const int64_t now_ns = clock_now_ns();
    *silence = (struct silence){now_ns, MAX(silence->longest_ns, now_ns - silence->since_ns)};
    return true;
}

static struct pane_opening open_stacks(const char *path) {
    struct task task = {.threads = cores_available()};
    struct trace trace = {0};
    struct study study;
    struct error error;
    struct app app;
    struct grid grid = {0};
    REQUIRE(load_file(path, false, &trace, &task, &error));
    study_init(&study, &trace, 1, &task, keymap_names());
    REQUIRE(study_apply(&study, &QUERY_DEFAULT, &error));
    app_init(&app, &study, &task, &(struct report_options){.sort = ZONE_TOTAL, .top = TOP_DEFAULT});
    const int64_t began_ns = clock_now_ns();
    struct silence silence = {.since_ns = began_ns};
    task.watch = end_silence;
    task.context = &silence;
    app_press(&app, '5');
    app_draw(&app, grid_begin(&grid, COLUMNS, LINES));
    end_silence(&silence, NULL, 1);
    return (struct pane_opening){silence.since_ns - began_ns, silence.longest_ns};
}

/* In a child, since the peak memory of this process would count in that of every program it starts later. */
struct pane_opening bench_open_stacks(const char *path) {
    struct pane_opening opening;
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (!child) {
        opening = open_stacks(path);
        _exit(write(ends[1], &opening, sizeof opening) != sizeof opening);
    }
    close(ends[1]);
    REQUIRE(read(ends[0], &opening, sizeof opening) == sizeof opening && waitpid(child, NULL, 0) == child);
    close(ends[0]);
    return opening;
}
