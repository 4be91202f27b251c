#include "core/read/load.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/build/attribution.h"
#include "core/model/names.h"
#include "core/read/nsys/export.h"
#include "core/read/nsys/nsys_report.h"
#include "core/read/recognise.h"
#include "core/read/tracy/tracy.h"

static void *allocate_for_json(size_t size) {
    return memory_alloc(1, size);
}

void load_configure(void) {
    database_configure();
#ifdef M_MMAP_THRESHOLD
    /* Left alone, glibc raises this as blocks are freed, and then keeps what we free while building lanes. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    /* Otherwise a lack of memory would pass for malformed JSON. */
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate_for_json, .free_fn = free});
}

static bool check_is_file(const char *path, struct stat *status, struct error *error) {
    if (stat(path, status) != 0)
        return error_set(error,
                         errno == ENOENT ? "%s. Check the name and the folder"
                                         : "%s. Check the path and its permissions",
                         errno == ENOENT ? "no such file" : strerror(errno));
    if (S_ISDIR(status->st_mode))
        return error_set(error, "this is a folder. Name the .sqlite, .nsys-rep or Tracy CSV file in it");
    if (!S_ISREG(status->st_mode))
        return error_set(error,
                         "this is a pipe or a device, not a file. Save the capture to a file and open that");
    if (!status->st_size)
        return error_set(error, "the file is empty. If nsys export is still running, wait for it; otherwise "
                                "export or copy it again");
    return true;
}

static bool check_unchanged(const char *path, const struct stat *before, struct error *error) {
    struct stat now;
    if (stat(path, &now) == 0 && now.st_ino == before->st_ino && now.st_size == before->st_size &&
        now.st_mtim.tv_sec == before->st_mtim.tv_sec && now.st_mtim.tv_nsec == before->st_mtim.tv_nsec)
        return true;
    return error_set(error, "it changed while it was being read, so it is still being written. Wait for the "
                            "export or copy to finish");
}

static bool read_new_export(const char *path, bool raw_names, struct trace *trace, struct job *job,
                            struct error *error) {
    struct report_export export = {0};
    bool ok = report_export_make(path, &export, job, error);
    if (ok && !read_export(export.path, raw_names, trace, job, error)) {
        const struct error cause = *error;
        ok = error_set(error, "the export that nsys made of it cannot be used: %.1500s", cause.text);
    }
    if (export.note)
        trace->capture.export_note = memory_string(export.note);
    else if (ok)
        trace->capture.export_file = memory_string(export.path);
    report_export_free(&export);
    return ok;
}

/* An export that cannot be read, such as one that was interrupted, is passed over like a stale one. */
static bool read_report(const char *path, bool raw_names, struct trace *trace, struct job *job,
                        struct error *error) {
    char *beside = report_export_find(path);
    if (!beside) return read_new_export(path, raw_names, trace, job, error);
    trace->capture.export_file = beside;
    if (read_export(beside, raw_names, trace, job, error)) return true;
    trace_free(trace);
    if (job->cancelled) return false;
    if (read_new_export(path, raw_names, trace, job, error)) return true;
    const struct error cause = *error;
    return error_set(error, "the .sqlite beside it is no whole export, and %.1900s", cause.text);
}

static bool read_open_file(const char *path, FILE *file, const struct stat *status, bool raw_names,
                           struct trace *trace, struct job *job, struct error *error) {
    struct file_head head = {0};
    head.length = fread(head.bytes, 1, FILE_HEAD_BYTES, file);
    if (ferror(file) || fseek(file, 0, SEEK_SET) != 0)
        return error_set(error, "%s. Check the disk, or copy it again", strerror(errno));
    switch (recognise(&head)) {
    case FILE_SQLITE:
        trace->capture.newer_report = report_newer_than(path);
        return read_export(path, raw_names, trace, job, error);
    case FILE_NSYS_REPORT:
        return text_ends_with(path, ".qdstrm") ? explain_foreign(path, &head, error)
                                               : read_report(path, raw_names, trace, job, error);
    case FILE_OTHER: break;
    }
    const enum tracy_result result =
        read_tracy(file, (uint64_t)status->st_size, raw_names, trace, job, error);
    return result == TRACY_NOT_TRACY ? explain_foreign(path, &head, error) : result == TRACY_LOADED;
}

static void name_threads(struct trace *trace) {
    for (size_t i = 0; i < trace->tracks.count; i++) {
        struct track *track = &trace->tracks.items[i];
        const bool is_nsys_main = track->is_main && trace->capture.format == FORMAT_NSYS;
        if (!track->name)
            track->name =
                is_nsys_main ? memory_string("main thread") : string_printf("thread %u", track->tid);
    }
}

bool load_file(const char *path, bool raw_names, struct trace *trace, struct job *job, struct error *error) {
    struct stat status;
    if (!check_is_file(path, &status, error)) return false;
    FILE *file = fopen(path, "rbe");
    if (!file) return error_set(error, "%s. Check who may read it", strerror(errno));
    const bool read = read_open_file(path, file, &status, raw_names, trace, job, error);
    fclose(file);
    trace->capture.file = memory_string(path);
    trace->capture.file_device = status.st_dev;
    trace->capture.file_inode = status.st_ino;
    name_threads(trace);
    /* A file that is changing explains any other failure, so that check comes first. */
    return check_unchanged(path, &status, error) && read && !job->cancelled;
}

void load_finish(struct trace *traces, size_t count, bool raw_names, struct job *job) {
    if (!raw_names) trace_fold_counters(traces, count, job);
    for (size_t i = 0; i < count && !job->cancelled; i++) attribution_name_zones(&traces[i], job);
}
