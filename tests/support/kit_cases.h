/* Cases for the rules that come from the table of names. */
#pragma once

#include "tests/support/rule_cases.h"

/* LOOP_FRAMES of Kit's frames. */
struct export_file kit_create(void);
/* The same, finished, with this as the app's output. Returns its path. */
const char *kit_write_printing(const char *output);

struct program *kit_case_gizmos(bool fires);
struct program *kit_case_cameras(bool fires);
struct program *kit_case_profiler_writes(bool fires);
struct program *kit_case_traced_calls(bool fires);
struct program *kit_case_masked(bool fires);
struct program *kit_case_cold_cache(bool fires);

/* clang-format off */
#define KIT_FINDING_CASES \
    {"known-zone", kit_case_gizmos, SEVERITY_PROBLEM, 1, .zone = "GizmoController update"}, \
    {"render-products", .start = kit_case_cameras}
#define KIT_NOTICE_CASES \
    {"kit-profiler-cost", .start = kit_case_profiler_writes}, \
    {"kit-profiler-cost", .start = kit_case_traced_calls}, \
    {"kit-masked-zones", .start = kit_case_masked}, \
    {"known-output", .start = kit_case_cold_cache}
/* clang-format on */
