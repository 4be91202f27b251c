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
#include "core/read/nsys/export.h"
#include "core/read/nsys/joining.h"
#include "core/read/nsys/slices.h"

#define WHOLE_EXPORT "export.sqlite"

struct conversion {
    const char *report, *beside;
    bool is_taken, is_kept; /* another file is at `beside`; the export is to go there */
    char *scratch, *whole;  /* a folder, and WHOLE_EXPORT in it */
    struct exporter exporter;
    struct draft *draft;
    struct task *task;
    struct error *error;
};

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

/* link() never replaces a file. Where the file system has no links, the check before rename() must do. */
static bool publish(const char *from, const char *to, const char *report) {
    struct stat status, own;
    /* An export holds the environment, so nobody may read it who may not read the report. */
    if (stat(report, &status) == 0 && stat(from, &own) == 0)
        chmod(from, own.st_mode & (status.st_mode | S_IRUSR | S_IWUSR) & ACCESSPERMS);
    return link(from, to) == 0 || (errno != EEXIST && lstat(to, &status) != 0 && rename(from, to) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type;
    if (place->level) remove(path);
    return 0;
}

static void empty_scratch(const char *scratch) {
    enum { OPEN_FOLDERS = 8 };
    nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(const char *scratch) {
    empty_scratch(scratch);
    rmdir(scratch);
}

static bool choose_scratch(struct conversion *conversion) {
    struct stat status;
    const char *report = conversion->report, *temporary = child_temporary_folder();
    const size_t folder_length = (size_t)(text_base_name(report) - report);
    conversion->is_taken = lstat(conversion->beside, &status) == 0;
    if (!conversion->is_taken)
        conversion->scratch = make_scratch(folder_length ? report : ".", MAX(folder_length, 1));
    conversion->is_kept = conversion->scratch != NULL;
    if (!conversion->is_kept) conversion->scratch = make_scratch(temporary, strlen(temporary));
    if (!conversion->scratch)
        return error_set(
            conversion->error,
            "its export can be written neither beside it nor in %s (%s). Set TMPDIR to a folder with room",
            temporary, strerror(errno));
    conversion->whole = string_printf("%s/" WHOLE_EXPORT, conversion->scratch);
    return true;
}

/* Says in the capture where its export is, or why it was temporary. */
static void note_export(const struct conversion *conversion, bool is_published) {
    struct capture *capture = &conversion->draft->trace->capture;
    if (is_published)
        capture->export_file = memory_string(conversion->beside);
    else if (!strcmp(conversion->beside, conversion->report))
        capture->export_note =
            memory_string("This is a report under an export's name, so a temporary export was "
                          "used. Rename it to .nsys-rep to keep the next one.");
    else if (conversion->is_taken || conversion->is_kept)
        capture->export_note =
            string_printf("%s is no usable export of this recording, and was left alone. A "
                          "temporary export was used; move or remove that file to keep the next one.",
                          conversion->beside);
    else
        capture->export_note =
            memory_string("The report's folder is read-only, so a temporary export was used. It "
                          "is made again at every start.");
}

static bool read_one_export(const struct conversion *conversion) {
    struct task *task = conversion->task;
    struct error *error = conversion->error;
    struct buffer said = {0};
    task_stage(task, "Exporting with nsys", 0, 1);
    const bool ok = (conversion->exporter.report &&
                     exporter_run(&conversion->exporter, NULL, WHOLE_EXPORT, task, &said) &&
                     is_whole_export(conversion->whole, task)) ||
                    explain_failure(conversion->exporter.nsys, buffer_text(&said), error);
    free(said.text);
    if (!ok) return false;
    if (conversion->is_kept && !reaches_disk(conversion->whole))
        return error_set(error, "its export could not be stored beside it (%s). Make room on that disk",
                         strerror(errno));
    const bool is_published =
        conversion->is_kept && publish(conversion->whole, conversion->beside, conversion->report);
    note_export(conversion, is_published);
    if (read_export(is_published ? conversion->beside : conversion->whole, conversion->draft, task, error))
        return true;
    const struct error cause = *error;
    return error_set(error, "the export that nsys made of it cannot be used: %.1500s", cause.text);
}

static bool store_slices(const struct conversion *conversion, const struct database *db, struct task *task) {
    task_stage(task, "Joining the slices", 0, 0);
    return joining_write(db, conversion->whole, task) && reaches_disk(conversion->whole) &&
           publish(conversion->whole, conversion->beside, conversion->report);
}

/* Someone who watches need not wait for the joining. A process of its own does it, even if they quit at once.
 * The scratch folder then belongs to that process. */
static void keep_slices(struct conversion *conversion, const struct database *db) {
    const pid_t child = conversion->task->preview ? child_fork_detached() : -1;
    if (child == 0) {
        store_slices(conversion, db, &(struct task){0});
        remove_scratch(conversion->scratch);
        _exit(0);
    }
    if (child > 0) {
        free(conversion->scratch);
        conversion->scratch = NULL;
    }
    if (child > 0 || store_slices(conversion, db, conversion->task))
        note_export(conversion, true);
    else
        conversion->draft->trace->capture.export_note =
            string_printf("The export could not be stored as %s, so it is made again at the next start. Make "
                          "room on that disk.",
                          conversion->beside);
}

/* On failure the scratch folder is empty again. */
static bool read_slices(struct conversion *conversion) {
    struct database db = {0};
    struct error unused; /* one plain export will say what is wrong */
    const bool ok = slices_export(&conversion->exporter, &db, conversion->task, &unused) &&
                    read_database(&db, conversion->draft);
    if (!ok) {
        draft_restart(conversion->draft);
        empty_scratch(conversion->scratch);
    } else if (conversion->is_kept) {
        keep_slices(conversion, &db);
    } else {
        note_export(conversion, false);
    }
    database_close(&db);
    return ok;
}

static bool convert(struct conversion *conversion, const char *nsys) {
    struct task *task = conversion->task;
    struct buffer help = {0};
    char *input = realpath(conversion->report, NULL);
    task_stage(task, "Exporting with nsys", 0, 0);
    child_run((const char *const[]){nsys, "export", "--help", NULL}, conversion->scratch, task, &help);
    conversion->exporter = (struct exporter){nsys, input, conversion->scratch,
                                             strstr(buffer_text(&help), "--include-json") != NULL};
    const bool ok = (input && strstr(buffer_text(&help), "--times") && read_slices(conversion)) ||
                    (!task->cancelled && read_one_export(conversion));
    free(help.text);
    free(input);
    return ok && !task->cancelled;
}

bool nsys_report_read(const char *report, const char *beside, struct draft *draft, struct task *task,
                      struct error *error) {
    struct conversion conversion = {report, beside, .draft = draft, .task = task, .error = error};
    char *nsys = find_nsys(report, error);
    const bool ok = nsys && choose_scratch(&conversion) && convert(&conversion, nsys);
    if (conversion.scratch) remove_scratch(conversion.scratch);
    free(conversion.scratch);
    free(conversion.whole);
    free(nsys);
    return ok;
}
