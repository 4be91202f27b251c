#include "tests/support/loop_cases.h"

#include "tests/support/planted_loop.h"

enum { STEPS = 60 };

static struct program *start_with(struct plant plant) {
    return planted_start(&(struct planted_loop){.steps = STEPS, .plants = {plant}});
}

struct program *loop_case_periodic(bool fires) {
    return start_with((struct plant){EVERY_NTH, SLOWER_CALL, fires ? 0.4 : 0.09, 4});
}

struct program *loop_case_two_kinds(bool fires) {
    return start_with((struct plant){IN_HITCHES, SLOWER_CALL, fires ? 0.6 : 0.25, 10});
}

struct program *loop_case_drift(bool fires) {
    return start_with((struct plant){GROWING, SLOWER_CALL, fires ? 0.59 : 0.05, 0});
}

struct program *loop_case_step(bool fires) {
    return start_with((struct plant){FROM_STEP, SLOWER_CALL, fires ? 0.2 : 0.049, STEPS / 2 + 1});
}

/* A sleep of a fixed length is no cap. */
struct program *loop_case_cap(bool fires) {
    struct planted_loop loop = {.steps = STEPS, .plants = {{EVERY_NTH, SLOWER_CALL, 0.2, 2}}, .cap = 1.3};
    if (!fires) {
        loop.cap = 0;
        loop.plants[1] = (struct plant){ALWAYS, IN_SLEEP, 0.2, 0};
    }
    return planted_start(&loop);
}

/* A millisecond a step, or just under a twentieth of it. */
static struct program *start_held_up(enum plant_what what, bool fires) {
    return start_with((struct plant){ALWAYS, what, fires ? 0.1 : 0.052, 0});
}

struct program *loop_case_worker(bool fires) {
    return start_held_up(FOR_WORKER, fires);
}

struct program *loop_case_file(bool fires) {
    return start_held_up(FOR_FILE, fires);
}

struct program *loop_case_sleep(bool fires) {
    return start_held_up(IN_SLEEP, fires);
}

struct program *loop_case_ranks(bool fires) {
    return start_held_up(FOR_RANKS, fires);
}

struct program *loop_case_starved(bool fires) {
    return start_with((struct plant){ALWAYS, FOR_CPU, fires ? 0.2 : 0.052, 0});
}

/* Ten samples a step, of which the collector has one, or one in every third step. */
struct program *loop_case_collector(bool fires) {
    enum { SAMPLES = 10 };
    struct export_file file = loop_create("collector.sqlite");
    loop_add_frames(&file, KIT_MARKER, STEPS);
    for (int i = 0; i < STEPS * SAMPLES; i++)
        export_native_sample(&file, i * MS + MS / 2,
                             i % (fires ? SAMPLES : 3 * SAMPLES) ? "update" : "gc_collect_main", "app",
                             "main");
    return START(export_finish(&file));
}

struct program *loop_case_startup(bool fires) {
    return planted_start(&(struct planted_loop){.steps = STEPS, .startup_ns = fires ? 500 * MS : 499 * MS});
}

struct program *loop_case_varying(bool fires) {
    return planted_start(
        &(struct planted_loop){.steps = STEPS, .jitter_kind = JITTER_UNIFORM, .jitter = fires ? 0.55 : 0.02});
}

struct program *loop_case_epilogue(bool fires) {
    struct export_file file = loop_create("epilogue.sqlite");
    loop_add_frames(&file, "step", LOOP_FRAMES);
    export_range(&file, fires ? "evaluate" : "clean up", LOOP_FRAMES * FRAME_NS, 2 * FRAME_NS * LOOP_FRAMES);
    export_sql(&file, "UPDATE ANALYSIS_DETAILS SET duration = 401000000");
    return START(export_finish(&file));
}

/* Eight threads take turns, and every tenth request is slow. */
struct program *loop_case_requests(bool fires) {
    struct export_file file = loop_create("requests.sqlite");
    for (int64_t i = 0; i < STEPS; i++) {
        const int64_t start_ns = i * FRAME_NS / 2, end_ns = start_ns + (i % 10 != 5 ? 1
                                                                        : fires     ? 3
                                                                                    : 2) *
                                                                           FRAME_NS;
        export_on_thread(&file, 100, 101 + i % 8);
        export_range(&file, "serve", start_ns, end_ns);
        export_range(&file, "query", start_ns + MS, end_ns);
    }
    return START("--marker=serve", export_finish(&file));
}
