#include "core/read/nsys/export.h"

#include "core/build/attribution.h"
#include "core/read/nsys/nvtx.h"
#include "core/read/nsys/nvtx_detail.h"

static bool check_is_export(const struct database *db) {
    static const char *const signs[] = {"NVTX_EVENTS",      "StringIds",        "ANALYSIS_DETAILS",
                                        "META_DATA_EXPORT", "EXPORT_META_DATA", "CUPTI_ACTIVITY_KIND_KERNEL"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (database_has(db, signs[i])) return true;
    return error_set(db->error,
                     "this is an SQLite database, but not an Nsight Systems export. Make one with:\n"
                     "  " NSYS_EXPORT_COMMAND " report.nsys-rep");
}

static bool read_tables(struct export *export, struct nvtx_result *nvtx) {
    struct job *job = export->db.job;
    if (!check_is_export(&export->db) || !read_clock(export) || !read_facts(export)) return false;
    job_stage(job, "Reading names", 0, 0.02);
    if (!string_table_read(&export->strings, &export->db, export->raw_names)) return false;
    job_stage(job, "Reading ranges", 0.02, 0.75);
    if (!read_nvtx(export, nvtx)) return false;
    job_stage(job, "Reading GPU work", 0.75, 0.85);
    if (!read_cuda(export)) return false;
    job_stage(job, "Reading samples", 0.85, 0.88);
    return read_native_samples(export);
}

static bool build_model(struct export *export, struct nvtx_result *nvtx) {
    struct trace *trace = export->trace;
    struct job *job = export->db.job;
    job_stage(job, "Nesting ranges", 0.88, 1);
    sampling_add_lanes(&export->samples, &trace->stacks, &export->builder);
    if (!correlation_add_lanes(&export->calls, &export->builder, job) ||
        !builder_finish(&export->builder, trace, nvtx->zone_ids, job, export->db.error) ||
        !correlation_match(trace, &export->calls, &export->work, job) || !attribution_build(trace, job))
        return false;
    sampling_attach(&export->samples, trace);
    nvtx_apply_notes(nvtx, trace);
    return read_names(export);
}

bool read_export(const char *path, bool raw_names, struct trace *trace, struct job *job,
                 struct error *error) {
    struct export export = {.trace = trace, .raw_names = raw_names, .builder = BUILDER_INIT};
    struct nvtx_result nvtx = {0};
    trace->capture.format = FORMAT_NSYS;
    const bool ok = database_open(&export.db, path, job, error) && read_tables(&export, &nvtx) &&
                    build_model(&export, &nvtx) && nvtx_detail_attach(&export.db, &nvtx, trace);
    nvtx_result_free(&nvtx);
    database_close(&export.db);
    string_table_free(&export.strings);
    builder_free(&export.builder);
    free(export.samples.items);
    free(export.calls.items);
    free(export.work.items);
    return ok;
}
