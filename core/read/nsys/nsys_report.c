#include "core/read/nsys/nsys_report.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/model/capture.h"
#include "core/read/child.h"
#include "core/read/nsys/database.h"
#include "core/read/nsys/slices.h"

/* Folders carry their version in their name, so the last match is the newest, which reads the most reports.
 */
static char *find_installed(void) {
    static const char *const patterns[] = {"/opt/nvidia/nsight-systems*/*/bin/nsys",
                                           "/opt/nvidia/nsight-systems*/*/target-linux-*/nsys",
                                           "/usr/local/cuda*/bin/nsys",
                                           "/usr/local/cuda*/nsight-systems-*/bin/nsys",
                                           "/opt/nvidia/hpc_sdk/*/*/profilers/Nsight_Systems/bin/nsys",
                                           "/usr/lib/nsight-systems/bin/nsys",
                                           "/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys"};
    char *program = NULL;
    for (size_t i = 0; !program && i < COUNT_OF(patterns); i++) {
        glob_t found = {0};
        if (glob(patterns[i], 0, NULL, &found) == 0) program = child_find(found.gl_pathv[found.gl_pathc - 1]);
        globfree(&found);
    }
    return program;
}

const char *nsys_chosen(void) {
    const char *chosen = getenv("NVTOP_REPORT_NSYS");
    return chosen && *chosen ? chosen : NULL;
}

char *nsys_find(void) {
    char *program = child_find(nsys_chosen() ? nsys_chosen() : "nsys");
    return program || nsys_chosen() ? program : find_installed();
}

static char *find_nsys(const char *report, struct error *error) {
    char *program = nsys_find();
    if (program) return program;
    char *command = capture_export_command(report);
    error_set(error,
              "this is an Nsight Systems report, which only nsys can read, and %s. Point NVTOP_REPORT_NSYS "
              "at an nsys at least as new as the recorder, "
              "or run this where there is one and open the .sqlite:\n  %s",
              nsys_chosen() ? "NVTOP_REPORT_NSYS names no program" : "none is installed here", command);
    free(command);
    return NULL;
}

static char *make_scratch(const char *folder, size_t length) {
    char *scratch = string_printf("%.*s/.nvtop-report-XXXXXX", (int)length, folder);
    if (mkdtemp(scratch)) return scratch;
    free(scratch);
    return NULL;
}

/* The last lines that are not progress bars. */
static bool explain_failure(const char *nsys, const char *said, struct error *error) {
    enum { MOST_SHOWN_BYTES = 1200 };
    struct buffer lines = {0};
    for (const char *at = said; *at; at += *at != '\0') {
        const size_t length = strcspn(at, "\r\n");
        if (length && !(*at == '[' && memchr(at, '%', length)))
            buffer_printf(&lines, "\n  %.*s", (int)length, at);
        at += length;
    }
    error_set(error,
              "%s could not export it. It must be at least as new as the nsys that recorded the report, the "
              "report must be whole, and the disk must have room. It said:%s",
              nsys,
              lines.text
                  ? lines.text + (lines.length > MOST_SHOWN_BYTES ? lines.length - MOST_SHOWN_BYTES : 0)
                  : " nothing");
    free(lines.text);
    return false;
}

/* A network file system may only now find that it has no room. Some file systems cannot sync at all. */
static bool reaches_disk(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const bool stored = fsync(file) == 0 || errno == EINVAL || errno == ENOTSUP;
    const int cause = errno;
    close(file);
    errno = cause;
    return stored;
}

/* nsys exits with 0 when the disk fills during its last write, so only the file can tell. Reading it all
 * takes a small part of the time that writing it did. */
static bool is_whole_export(const char *path, struct task *task) {
    struct database db;
    struct error unused; /* it would be about a file that the user never sees */
    task_stage(task, "Checking the export", 0, 0);
    const bool whole =
        database_open(&db, path, task, &unused) && database_check_export(&db) && database_check_pages(&db);
    database_close(&db);
    return whole;
}

static bool run_export(const char *nsys, const char *report, const struct report_export *export,
                       struct task *task, struct error *error) {
    struct buffer said = {0};
    char *input = realpath(report, NULL);
    task_stage(task, "Exporting with nsys", 0, 0);
    child_run((const char *const[]){nsys, "export", "--help", NULL}, export->scratch, task, &said);
    const struct exporter exporter = {nsys, input, export->scratch,
                                      strstr(buffer_text(&said), "--include-json") != NULL};
    const bool has_times = strstr(buffer_text(&said), "--times") != NULL;
    buffer_clear(&said);
    bool ok = input && has_times && slices_export(&exporter, task);
    if (input && !ok && !task->cancelled) {
        task_stage(task, "Exporting with nsys", 0, 1);
        ok = exporter_run(&exporter, NULL, WHOLE_EXPORT, task, &said) && is_whole_export(export->path, task);
    }
    if (!ok) explain_failure(nsys, buffer_text(&said), error);
    free(said.text);
    free(input);
    return ok;
}

/* link() never replaces a file. Where the file system has no links, the check before rename() must do. */
static bool publish(const char *from, const char *to, const char *report) {
    struct stat status, own;
    /* An export holds the environment, so nobody may read it who may not read the report. */
    if (stat(report, &status) == 0 && stat(from, &own) == 0)
        chmod(from, own.st_mode & (status.st_mode | S_IRUSR | S_IWUSR) & ACCESSPERMS);
    return link(from, to) == 0 || (errno != EEXIST && lstat(to, &status) != 0 && rename(from, to) == 0);
}

static bool export_anew(const char *nsys, const char *report, const char *beside,
                        struct report_export *export, struct task *task, struct error *error) {
    struct stat status;
    const bool taken = lstat(beside, &status) == 0;
    const size_t folder_length = (size_t)(text_base_name(report) - report);
    if (!taken) export->scratch = make_scratch(folder_length ? report : ".", MAX(folder_length, 1));
    const bool keep = export->scratch != NULL;
    const char *temporary = child_temporary_folder();
    if (!keep) export->scratch = make_scratch(temporary, strlen(temporary));
    if (!export->scratch)
        return error_set(
            error,
            "its export can be written neither beside it nor in %s (%s). Set TMPDIR to a folder with room",
            temporary, strerror(errno));
    export->path = string_printf("%s/" WHOLE_EXPORT, export->scratch);
    if (!run_export(nsys, report, export, task, error)) return false;
    if (keep && !reaches_disk(export->path))
        return error_set(error, "its export could not be stored beside it (%s). Make room on that disk",
                         strerror(errno));
    if (keep && publish(export->path, beside, report)) {
        free(export->path);
        export->path = memory_string(beside);
    } else if (!strcmp(beside, report)) {
        export->note = memory_string("This is a report under an export's name, so a temporary export was "
                                     "used. Rename it to .nsys-rep to keep the next one.");
    } else if (taken || keep) {
        export->note =
            string_printf("%s is no usable export of this recording, and was left alone. A "
                          "temporary export was used; move or remove that file to keep the next one.",
                          beside);
    } else {
        export->note = memory_string("The report's folder is read-only, so a temporary export was used. It "
                                     "is made again at every start.");
    }
    return true;
}

bool report_export_make(const char *report, struct report_export *export, struct task *task,
                        struct error *error) {
    char *beside = text_with_extension(report, ".sqlite");
    char *nsys = find_nsys(report, error);
    const bool ok = nsys && export_anew(nsys, report, beside, export, task, error);
    free(nsys);
    free(beside);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void report_export_free(struct report_export *export) {
    enum { OPEN_FOLDERS = 8 };
    if (export->scratch) nftw(export->scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(export->path);
    free(export->note);
    free(export->scratch);
    *export = (struct report_export){0};
}
