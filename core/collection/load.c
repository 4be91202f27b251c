#include "core/collection/load.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "core/read/foreign.h"
#include "core/read/nsys/export.h"
#include "core/read/nsys/nsys_report.h"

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
        return error_set(
            error, "this is a folder. Name the .sqlite, .nsys-rep, Chrome trace, .tracy or CSV file in it");
    if (!S_ISREG(status->st_mode))
        return error_set(error,
                         "this is a pipe or a device, not a file. Save the capture to a file and open that");
    if (!status->st_size)
        return error_set(
            error,
            "the file is empty. If nsys export or the profiler is still running, wait for it; otherwise "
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

/* A title above a CSV's header can begin as JSON does. */
static const struct reader *const READERS[] = {&nsys_export_reader, &nsys_report_reader, &summary_reader,
                                               &tracy_file_reader,  &tracy_csv_reader,   &chrome_reader};

static bool rewind_input(const struct input *input, struct error *error) {
    return (!ferror(input->file) && fseek(input->file, 0, SEEK_SET) == 0) ||
           error_set(error, "%s. Check the disk, or copy it again", strerror(errno));
}

static bool read_input(struct input *input, struct draft *draft, struct task *task, struct error *error) {
    input->head_length = fread(input->head, 1, FILE_HEAD_BYTES, input->file);
    for (size_t i = 0; i < COUNT_OF(READERS); i++) {
        if (!rewind_input(input, error)) return false;
        if (READERS[i]->probe(input))
            return rewind_input(input, error) && READERS[i]->read(input, draft, task, error);
    }
    return explain_foreign(input, error);
}

bool load_file(const char *path, bool raw_names, struct trace *trace, struct task *task,
               struct error *error) {
    struct stat status;
    if (!check_is_file(path, &status, error)) return false;
    struct input input = {.path = path, .file = fopen(path, "rbe"), .size = (uint64_t)status.st_size};
    if (!input.file) return error_set(error, "%s. Check who may read it", strerror(errno));
    struct draft draft;
    draft_begin(&draft, trace, raw_names);
    const bool read =
        read_input(&input, &draft, task, error) && (trace->lender || draft_finish(&draft, task, error));
    draft_free(&draft);
    fclose(input.file);
    trace->capture.file = memory_string(path);
    trace->capture.file_device = status.st_dev;
    trace->capture.file_inode = status.st_ino;

    /* A file that is changing explains any other failure, so that check comes first. */
    return check_unchanged(path, &status, error) && read && !task->cancelled;
}
