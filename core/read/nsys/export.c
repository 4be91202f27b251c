#include "core/read/nsys/export.h"

#include "core/read/nsys/nvtx.h"
#include "core/read/nsys/nvtx_detail.h"

static bool read_tables(struct export *export, struct nvtx_result *nvtx) {
    struct task *task = export->db.task;
    export->db.machines = &export->machines;
    if (!database_check_export(&export->db) || !read_clock(export) || !read_facts(export) ||
        !read_ranks(export))
        return false;
    task_stage(task, "Reading names", 0, 0.02);
    if (!string_table_read(&export->strings, &export->db, export->draft->raw_names)) return false;
    task_stage(task, "Reading ranges", 0.02, 0.7);
    if (!read_nvtx(export, nvtx)) return false;
    task_stage(task, "Reading GPU work", 0.7, 0.78);
    if (!read_cuda(export) || !read_streams(export) || !read_counters(export)) return false;
    task_stage(task, "Reading calls", 0.78, 0.85);
    if (!read_api_calls(export) || !read_debug_ranges(export) || !read_switches(export)) return false;
    task_stage(task, "Reading samples", 0.85, 0.88);
    return read_native_samples(export) && read_names(export) &&
           machines_check(&export->machines, export->db.error);
}

static const struct format FORMAT = {
    .key = "nsys",
    .title = "Nsight Systems",
    .file = "Nsight Systems export",
    .profiler = "Nsight Systems",
    .exporter = "Nsight Systems",
    .contents = HAS_EVENTS | HAS_MAIN_THREAD | HAS_NVTX | HAS_STACKS | HAS_GPU_WORK | HAS_RECORDING,
};

bool read_database(const struct database *db, struct draft *draft) {
    struct export export = {.db = *db, .draft = draft, .trace = draft->trace};
    struct nvtx_result nvtx = {0};
    draft->trace->capture.format = &FORMAT;
    const bool ok = read_tables(&export, &nvtx) && nvtx_detail_attach(&export.db, &nvtx, draft->trace);
    nvtx_result_free(&nvtx);
    string_table_free(&export.strings);
    machines_free(&export.machines);
    map_free(&export.cuda_devices);
    return ok;
}

bool read_export(const char *path, struct draft *draft, struct task *task, struct error *error) {
    struct database db;
    const bool ok = database_open(&db, path, task, error) && read_database(&db, draft);
    database_close(&db);
    return ok;
}
