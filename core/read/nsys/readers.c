/* The two files of Nsight Systems: an SQLite export, and a report, which is read through an export. */
#include <string.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/read/nsys/export.h"
#include "core/read/nsys/nsys_report.h"
#include "core/read/nsys/pairing.h"
#include "core/read/reader.h"

/* The first bytes alone are a database cut short, and should be reported as that. */
static bool is_sqlite(const struct input *input) {
    static const char sign[] = "SQLite format 3";
    return input->head_length >= 6 && !memcmp(input->head, sign, MIN(input->head_length, sizeof sign));
}

static bool read_sqlite(const struct input *input, struct draft *draft, struct task *task,
                        struct error *error) {
    draft->trace->capture.newer_report = pairing_find_other_report(input->path);
    return read_export(input->path, draft, task, error);
}

const struct reader nsys_export_reader = {is_sqlite, read_sqlite};

/* An unfinished capture, a .qdstrm, starts in the same way. */
static bool is_report(const struct input *input) {
    return text_starts_with(input->head, "NVIDIA Tegra Profiler Report") &&
           !text_ends_with(input->path, ".qdstrm");
}

static bool read_new_export(const char *path, struct draft *draft, struct task *task, struct error *error) {
    struct report_export export = {0};
    bool ok = report_export_make(path, &export, task, error);
    if (ok && !read_export(export.path, draft, task, error)) {
        const struct error cause = *error;
        ok = error_set(error, "the export that nsys made of it cannot be used: %.1500s", cause.text);
    }
    if (export.note)
        draft->trace->capture.export_note = memory_string(export.note);
    else if (ok)
        draft->trace->capture.export_file = memory_string(export.path);
    report_export_free(&export);
    return ok;
}

/* An export that cannot be read, such as one that was interrupted, is passed over like another recording's.
 */
static bool read_report(const struct input *input, struct draft *draft, struct task *task,
                        struct error *error) {
    char *beside = text_with_extension(input->path, ".sqlite");
    const bool is_there = strcmp(beside, input->path) != 0 && access(beside, F_OK) == 0;
    if (is_there && pairing_of(input->path, beside) == PAIRING_SAME) {
        draft->trace->capture.export_file = beside;
        if (read_export(beside, draft, task, error)) return true;
        draft_restart(draft);
        if (task->cancelled) return false;
    } else {
        free(beside);
    }
    if (read_new_export(input->path, draft, task, error)) return true;
    const struct error cause = *error;
    return is_there &&
           error_set(error, "the .sqlite beside it is no whole export of this recording, and %.1900s",
                     cause.text);
}

const struct reader nsys_report_reader = {is_report, read_report};
