/* Cases for the rules about a loop's patterns and waits: 60 steps of 10 ms, in five equal zones. */
#pragma once

#include "tests/support/rule_cases.h"

struct program *loop_case_periodic(bool fires);
struct program *loop_case_two_kinds(bool fires);
struct program *loop_case_drift(bool fires);
struct program *loop_case_step(bool fires);
struct program *loop_case_cap(bool fires);
struct program *loop_case_worker(bool fires);
struct program *loop_case_file(bool fires);
struct program *loop_case_sleep(bool fires);
struct program *loop_case_ranks(bool fires);
struct program *loop_case_starved(bool fires);
struct program *loop_case_collector(bool fires);
struct program *loop_case_startup(bool fires);
struct program *loop_case_varying(bool fires);
struct program *loop_case_epilogue(bool fires);
struct program *loop_case_requests(bool fires);

/* A pattern's saving is shared over the 59 steps that are searched: all but the last. */
/* clang-format off */
#define LOOP_CASES \
    {"periodic-frames", loop_case_periodic, SEVERITY_PROBLEM, 14 * 4.0 / 59, "zone_a", .thread = MAIN_THREAD}, \
    {"two-kinds", loop_case_two_kinds, SEVERITY_PROBLEM, 10 * 6.0 / 59, "zone_a", .thread = MAIN_THREAD}, \
    {"drift", loop_case_drift, SEVERITY_PROBLEM, 2.7, "zone_a", .thread = MAIN_THREAD}, \
    {"step-change", loop_case_step, SEVERITY_PROBLEM, 29 * 2.0 / 59, "zone_a", .thread = MAIN_THREAD}, \
    {"rate-capped", loop_case_cap, SEVERITY_NOTE, 2, "step_a", .thread = MAIN_THREAD}, \
    {"thread-wait", loop_case_worker, SEVERITY_PROBLEM, 1, "far_a", .thread = "thread_a"}, \
    {"io-wait", loop_case_file, SEVERITY_PROBLEM, 1, "zone_a", .thread = MAIN_THREAD}, \
    {"sleep", loop_case_sleep, SEVERITY_PROBLEM, 1, "zone_a", .thread = MAIN_THREAD}, \
    {"communication-wait", loop_case_ranks, SEVERITY_PROBLEM, 1, "zone_a", .thread = MAIN_THREAD}, \
    {"cpu-starved", loop_case_starved, SEVERITY_PROBLEM, 2, .thread = MAIN_THREAD}, \
    {"garbage-collection", loop_case_collector, SEVERITY_PROBLEM, 1, .thread = MAIN_THREAD}, \
    {"long-startup", loop_case_startup, .zone = "start_up", .thread = MAIN_THREAD}, \
    {"work-after-loop", loop_case_epilogue, .zone = "evaluate", .thread = MAIN_THREAD}, \
    {"slow-requests", .start = loop_case_requests}, \
    {"varying-frames", loop_case_varying, .zone = "zone_b", .thread = MAIN_THREAD}
/* clang-format on */
