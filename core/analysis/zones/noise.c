#include "core/analysis/zones/noise.h"

#include <string.h>

#include "core/base/text.h"
#include "core/model/names.h"

enum noise_group noise_group_of(const char *name) {
    if (strstr(name, "Thread waiting")) return NOISE_IDLE;
    if (text_starts_with(name, "Carbonite::") || text_starts_with(name, "carb::")) return NOISE_FRAMEWORK;
    if (!strcmp(name, "Executing task") || !strcmp(name, "Running fiber")) return NOISE_SCHEDULER;
    return name_is_gil(name) ? NOISE_GIL : NOISE_NONE;
}

/* A pattern also selects what is inside the module that it names: "json" takes "json.encoder.encode". */
static bool any_matches(const struct pool *patterns, const char *name) {
    for (uint32_t id = 0; id < pool_count(patterns); id++) {
        const char *pattern = pool_text(patterns, id);
        if (text_matches(name, pattern) || (text_starts_with(name, pattern) && name[strlen(pattern)] == '.'))
            return true;
    }
    return false;
}

uint8_t *noise_classify(const struct trace *trace, const struct query *query) {
    uint8_t *groups = memory_alloc(pool_count(&trace->zones), 1);
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        const char *name = trace_zone_name(trace, zone);
        enum noise_group group = noise_group_of(name);
        /* What --only asks for is wanted even if it is noise. */
        if (pool_count(&query->only)) group = any_matches(&query->only, name) ? NOISE_NONE : NOISE_YOURS;
        if (any_matches(&query->hide, name) || pool_find_text(&query->dropped, name) != NO_ID)
            group = NOISE_YOURS;
        groups[zone] = (uint8_t)group;
    }
    return groups;
}

const char *noise_group_name(enum noise_group group) {
    static const char *const names[] = {"idle", "framework", "scheduler", "GIL", "yours"};
    return names[group];
}

const char *noise_group_members(enum noise_group group) {
    static const char *const members[] = {"Thread waiting; blocked Python threads", "Carbonite::*, carb::*",
                                          "Executing task, Running fiber", "Holding GIL, Waiting for GIL",
                                          "--hide, --only, and zones hidden with d"};
    return members[group];
}

bool trace_is_kit(const struct trace *trace) {
    return pool_find_text(&trace->zones, "App Update") != NO_ID ||
           pool_find_text(&trace->zones, "App Main loop") != NO_ID;
}

const char *kit_zone_meaning(const char *name) {
    static const char *const known[][2] = {
        {"App Update", "one frame"},
        {"App Main loop", "one frame"},
        {"UsdFileOp", "opening or creating a stage; usual in startup and loading"},
        {"UsdFileOp::*", "opening or creating a stage; usual in startup and loading"},
        {"UsdContext::Impl::render", "the USD context rendering"},
        {"RtxHydraEngine::render*", "RTX passes"},
        {"Hydra render views*", "the Hydra delegate"},
        {"OmniGraph::*", "graph evaluation"},
        {"ComputeGraphImpl::*", "graph evaluation"},
        {"GeoTreeNode::*", "filling the scene; usual in loading and runtime"},
        {"Fabric::*", "filling the scene; usual in loading and runtime"},
        {"PresentFrame", "presenting; long if the GPU lags or the display is virtual"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_matches(name, known[i][0])) return known[i][1];
    return NULL;
}
