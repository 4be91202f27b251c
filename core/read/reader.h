/* What a reader is. load.c lists them, and asks each in turn. */
#pragma once

#include <stdio.h>

#include "core/build/draft.h"

enum { FILE_HEAD_BYTES = 1024 };

/* A file that is open at its start. */
struct input {
    const char *path;
    FILE *file;
    uint64_t size;
    char head[FILE_HEAD_BYTES + 1]; /* its first bytes, and a NUL */
    size_t head_length;
};

struct reader {
    /* Whether the file is of this reader's kind, by its content. May move the file's position. */
    bool (*probe)(const struct input *input);
    /* Fills the draft, and sets `capture.format`. It has the first nine tenths or so of the job's bar. */
    bool (*read)(const struct input *input, struct draft *draft, struct task *task, struct error *error);
};

extern const struct reader nsys_export_reader, nsys_report_reader, summary_reader, tracy_file_reader,
    tracy_csv_reader, chrome_reader;
