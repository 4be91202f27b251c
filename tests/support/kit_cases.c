#include "tests/support/kit_cases.h"

#include "tests/support/basics.h"

struct export_file kit_create(void) {
    struct export_file file = loop_create("kit.sqlite");
    loop_add_frames(&file, KIT_MARKER, LOOP_FRAMES);
    return file;
}

static struct program *with_zone(const char *name, int64_t length_ns) {
    struct export_file file = kit_create();
    loop_add_zone(&file, name, MS, length_ns);
    return START(export_finish(&file));
}

struct program *kit_case_gizmos(bool fires) {
    return with_zone("GizmoController update", fires ? MS : MS / 4);
}

struct program *kit_case_cameras(bool fires) {
    return with_zone(fires ? "/Render/HydraTextures/front_640x480_0" : "/Render/HydraTextures/front_640x",
                     MS / 4);
}

struct program *kit_case_profiler_writes(bool fires) {
    return with_zone("ScopedGzJsonFile.writeFile", fires ? MS : MS / 4);
}

struct program *kit_case_traced_calls(bool fires) {
    struct export_file file = kit_create();
    for (int64_t i = 0; i < (fires ? 250 : 150); i++) loop_add_zone(&file, "len (C)", MS + i * 10000, 5000);
    return START(export_finish(&file));
}

struct program *kit_case_masked(bool fires) {
    struct export_file file = kit_create();
    loop_add_zone(&file, "fetchResults::waitForCompletion", MS, 3 * MS);
    export_on_thread(&file, 100, 101);
    loop_add_zone(&file, "PhysX simulate", MS, 3 * MS);
    if (!fires) loop_add_zone(&file, "solve", 2 * MS, MS);
    return START(export_finish(&file));
}

const char *kit_write_printing(const char *output) {
    struct export_file file = kit_create();
    const long long name = export_string(&file, "/tmp/stdout.log"), text = export_string(&file, output);
    export_sql(&file,
               "CREATE TABLE ProcessStreams (globalPid, filenameId, contentId);"
               "INSERT INTO ProcessStreams VALUES (100 << 24, %lld, %lld)",
               name, text);
    return export_finish(&file);
}

struct program *kit_case_cold_cache(bool fires) {
    return START(
        kit_write_printing(fires ? "ready\n[Warning] Waiting for RtPso async group async compilation: 5 s"
                                 : "ready\nWaiting for RtPso\n"));
}
