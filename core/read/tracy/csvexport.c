#include "core/read/tracy/csvexport.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/read/child.h"

#define VARIABLE "NVTOP_REPORT_CSVEXPORT"

enum { MOST_SAID_BYTES = 300 };

static char *find_exporter(void) {
    const char *chosen = getenv(VARIABLE);
    if (chosen && *chosen) return child_find(chosen);
    char *program = child_find("tracy-csvexport");
    return program ? program : child_find("csvexport");
}

/* A file without a name, which is gone once it is closed. */
static FILE *open_scratch(void) {
    char *path = string_printf("%s/nvtop-report-XXXXXX", child_temporary_folder());
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) unlink(path);
    free(path);
    return descriptor < 0 ? NULL : fdopen(descriptor, "rb");
}

static bool export_into(struct input *csv, const char *program, struct task *task, struct error *cause) {
    char *capture = realpath(csv->path, NULL);
    struct buffer said = {0};
    struct stat status = {0};
    task_stage(task, "Exporting with csvexport", 0, 0);
    const bool ok = capture &&
                    child_run_into(fileno(csv->file), (const char *const[]){program, "-u", capture, NULL},
                                   "/", task, &said) &&
                    fstat(fileno(csv->file), &status) == 0;
    csv->size = (uint64_t)status.st_size;
    const char *words = buffer_text(&said);
    if (!ok)
        error_set(cause, "%s failed too%s%.*s", program, *words ? ": " : "",
                  (int)MIN(strcspn(words, "\n"), (size_t)MOST_SAID_BYTES), words);
    free(said.text);
    free(capture);
    return ok;
}

static bool read_export(const struct input *csv, const char *program, struct draft *draft, struct task *task,
                        struct error *cause) {
    struct error error = {.text = "it has no header line"};
    return (fseek(csv->file, 0, SEEK_SET) == 0 && tracy_csv_reader.probe(csv) &&
            fseek(csv->file, 0, SEEK_SET) == 0 && tracy_csv_reader.read(csv, draft, task, &error)) ||
           error_set(cause, "What %s wrote of it cannot be read: %.*s", program, MOST_SAID_BYTES, error.text);
}

static bool read_with(const char *program, const struct input *input, struct draft *draft, struct task *task,
                      struct error *cause) {
    struct input csv = {.path = input->path, .file = open_scratch()};
    if (!csv.file)
        return error_set(cause, "Its export cannot be written in %s (%s); set TMPDIR to a folder with room",
                         child_temporary_folder(), strerror(errno));
    const bool ok = export_into(&csv, program, task, cause) && read_export(&csv, program, draft, task, cause);
    fclose(csv.file);
    return ok;
}

bool tracy_read_exported(const struct input *input, const char *misfit, struct draft *draft,
                         struct task *task, struct error *error) {
    draft_restart(draft);
    char *program = find_exporter();
    struct error cause = {.text = "No csvexport was found"};
    const bool ok = program && read_with(program, input, draft, task, &cause);
    if (ok) {
        draft->trace->capture.layout_note =
            string_printf("The capture was read through %s, because %s. So it lacks its frame marks, thread "
                          "names, names given at run time, GPU zones, locks, plots and messages.",
                          program, misfit);
    } else {
        struct buffer path = {0};
        buffer_add_shell_word(&path, input->path);
        error_set(error,
                  "%s. It is damaged, or from a Tracy that this program does not know. %s. Point " VARIABLE
                  " at the csvexport of the Tracy that recorded it, or run that and open the CSV:\n"
                  "  tracy-csvexport -u %s > run.csv",
                  misfit, cause.text, path.text);
        free(path.text);
    }
    free(program);
    return ok;
}
