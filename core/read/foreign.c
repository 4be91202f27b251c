#include "core/read/foreign.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/knowledge/recipes.h"
#include "core/model/capture.h"
#include "core/read/tracy/tracy.h"
#include <unistd.h>

#define EXPORT_ADVICE "\n  " NSYS_EXPORT_ADVICE(" report.nsys-rep")
#define RECORD_ADVICE "\n  " NSYS_CUDA_COMMAND

/* `command`, where there is one, is followed by the file's name and then by `after`. */
struct foreign {
    const char *sign;
    const char *what, *command, *after;
};

#define UTF_16(magic)                                                                                        \
    {                                                                                                        \
        magic, "JSON in UTF-16, and a Chrome trace must be UTF-8. Convert it:", "iconv -f UTF-16 -t UTF-8",  \
            " > trace.json"                                                                                  \
    }

static const struct foreign BY_EXTENSION[] = {
    {".xplane.pb", "JAX's or TensorFlow's binary profile. Open the .trace.json.gz beside it", NULL, NULL},
    {".pftrace", "a Perfetto trace in its binary form. Convert it:", "traceconv json", " trace.json"},
    {".qdstrm",
     "an unfinished Nsight Systems capture. Import it with the version that recorded it, then open the "
     ".nsys-rep:",
     "QdstrmImporter -i", ""},
    {".ncu-rep",
     "an Nsight Compute report, which profiles single kernels. For a timeline, record with Nsight "
     "Systems:" RECORD_ADVICE,
     NULL, NULL},
};

static const struct foreign BY_MAGIC[] = {

    {"\x1f\x8b", "compressed with gzip, and no Chrome trace or summary. Unpack it, then open what is inside:",
     "gunzip --keep --", ""},
    UTF_16("\xff\xfe{"),
    UTF_16("\xff\xfe["),
    {"PK\x03\x04",
     "a zip archive, or a workbook, which is one. Save a workbook as CSV; unpack an archive:", "unzip", ""},
    {"\x28\xb5\x2f\xfd", "compressed with zstd. Unpack it, then open what is inside:", "unzstd --", ""},
    {"\xfd"
     "7zXZ",
     "compressed with xz. Unpack it, then open what is inside:", "unxz --keep --", ""},
    {"BZh", "compressed with bzip2. Unpack it, then open what is inside:", "bunzip2 --keep --", ""},
    {"\x89HDF", "an HDF5 file. Export the report as SQLite instead:" EXPORT_ADVICE, NULL, NULL},
    {"PAR1", "a Parquet file. Export the report as SQLite instead:" EXPORT_ADVICE, NULL, NULL},
    {"version https://git-lfs", "a Git LFS pointer, not the capture itself. Fetch it:\n  git lfs pull", NULL,
     NULL},
};

static bool explain(const struct foreign *kind, const char *path, struct error *error) {
    struct buffer command = {0};
    if (kind->command) {
        buffer_printf(&command, "\n  %s ", kind->command);
        buffer_add_shell_word(&command, path);
        buffer_add(&command, kind->after);
    }
    error_set(error, "this is %s%s", kind->what, buffer_text(&command));
    free(command.text);
    return false;
}

static bool explain_program(const char *path, bool is_python, struct error *error) {
    const char *command = is_python ? "nvtop-report record -- python"
                          : access(path, X_OK) != 0 && text_ends_with(path, ".sh")
                              ? "nvtop-report record -- bash"
                              : "nvtop-report record --";
    char *runnable = string_printf("%s%s", is_python || strchr(path, '/') ? "" : "./", path);
    explain(&(struct foreign){NULL, "a program, not a capture. Record it, and open the result:", command, ""},
            runnable, error);
    free(runnable);
    return false;
}

bool explain_foreign(const struct input *input, struct error *error) {
    const char *path = input->path;
    for (size_t i = 0; i < COUNT_OF(BY_MAGIC); i++)
        if (text_starts_with(input->head, BY_MAGIC[i].sign)) return explain(&BY_MAGIC[i], path, error);
    for (size_t i = 0; i < COUNT_OF(BY_EXTENSION); i++)
        if (text_ends_with(path, BY_EXTENSION[i].sign)) return explain(&BY_EXTENSION[i], path, error);
    /* SQLite writes the first page last. */
    if (input->head_length == FILE_HEAD_BYTES && !*input->head &&
        !memcmp(input->head, input->head + 1, FILE_HEAD_BYTES))
        return error_set(error, "it starts with zeros, as an export does that is still being written or was "
                                "interrupted. Wait for nsys export to finish, or run it again");
    const char *text = input->head + strspn(input->head, " \t\r\n\xef\xbb\xbf");
    if (strstr(text, "Time (%)") || strstr(text, "Time(%)") || strstr(text, "(ns)"))
        return error_set(error, "this is a table from nsys stats, which has totals but no ranges. Open the "
                                ".sqlite that nsys stats left beside the report, or make one:" EXPORT_ADVICE);
    error->is_foreign = true;
    const bool is_python = text_ends_with(path, ".py");
    if (is_python || text_ends_with(path, ".sh") || text_starts_with(input->head, "#!") ||
        text_starts_with(input->head, "\177ELF"))
        return explain_program(path, is_python, error);
    return error_set(error, "this is neither an Nsight Systems export, a Chrome trace, a Tracy capture nor a "
                            "Tracy CSV with its header line. Make "
                            "one with either of:" EXPORT_ADVICE "\n  " TRACY_EVENTS_COMMAND);
}
