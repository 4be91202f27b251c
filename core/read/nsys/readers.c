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

/* An export that cannot be read, such as one that was interrupted, is passed over like another recording's.
 */
static bool read_report(const struct input *input, struct draft *draft, struct task *task,
                        struct error *error) {
    char *beside = text_with_extension(input->path, ".sqlite");
    const bool is_there = strcmp(beside, input->path) != 0 && access(beside, F_OK) == 0;
    bool ok = false;
    if (is_there && pairing_of(input->path, beside) == PAIRING_SAME) {
        ok = read_export(beside, draft, task, error);
        if (ok)
            draft->trace->capture.export_file = memory_string(beside);
        else
            draft_restart(draft);
    }
    ok = ok || (!task->cancelled && nsys_report_read(input->path, beside, draft, task, error));
    free(beside);
    if (ok || task->cancelled) return ok;
    const struct error cause = *error;
    return is_there &&
           error_set(error, "the .sqlite beside it is no whole export of this recording, and %.1900s",
                     cause.text);
}

const struct reader nsys_report_reader = {is_report, read_report};
