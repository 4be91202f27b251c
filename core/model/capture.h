/* Facts about the recording itself. Strings are owned, and NULL when the file does not say.
 * The recorded environment is never read into this, and secrets are masked before they get here. */
#pragma once

#include "core/base/memory.h"

/* What messages tell the user to run. */
#define TRACY_EVENTS_COMMAND "tracy-csvexport -u run.tracy > run.csv"
#define NSYS_EXPORT_COMMAND "nsys export --type sqlite --include-json true"

enum capture_format { FORMAT_NSYS, FORMAT_TRACY_EVENTS, FORMAT_TRACY_SUMMARY };

struct gpu_info {
    uint32_t id;
    char *name;
    int64_t memory_bytes; /* 0 if unknown */
};

struct output_stream {
    uint32_t pid;
    const char *name; /* "stdout" or "stderr" */
    char *text;
    size_t skipped_bytes; /* left off the front */
};

struct diagnostic {
    bool is_error;
    char *text;
};

/* What the reader could not use. Each count that is not 0 becomes a notice. */
struct losses {
    size_t unfinished;        /* ranges with no end inside the capture */
    size_t not_positive;      /* ranges of zero or negative length */
    size_t damaged_rows;      /* a time that is no integer, or beyond LIMIT_TIME_NS */
    size_t unknown_names;     /* a string id that the file does not define */
    size_t long_names;        /* cut at LIMIT_NAME_BYTES */
    size_t stackless_samples; /* Python samples whose stacks were not exported */
    size_t broken_samples;
    size_t unlaunched_work; /* GPU work whose launching call is missing */
    size_t plot_rows;       /* in a Tracy CSV */
};

struct capture {
    enum capture_format format;
    char *file;
    char *export_file;  /* the lasting export that was read for a .nsys-rep */
    char *export_note;  /* how a .nsys-rep became this export, when the user should know */
    char *newer_report; /* a .nsys-rep beside the export that is newer than it */
    uint64_t file_device, file_inode;
    int64_t duration_ns; /* if has_duration */
    bool has_duration;
    int64_t started_ns; /* since 1970; 0 if not recorded */
    char *exporter, *command, *started, *host, *cpu, *cores, *os, *driver;
    bool some_times, some_tables;                   /* exported with --times, or with --tables */
    bool threads_unknown;                           /* the file does not say on which thread a range ran */
    bool has_os_calls, has_vulkan, has_gpu_metrics; /* recorded, but not read */
    ARRAY(struct gpu_info) gpus;
    ARRAY(struct output_stream) output;
    ARRAY(struct diagnostic) diagnostics;
    struct losses losses;
};

/* NULL if the file does not name the device. */
const char *capture_gpu_name(const struct capture *capture, uint32_t device);
/* The command, to be freed, that exports a report in full. `path` names the report or its export. */
char *capture_export_command(const char *path);
void losses_add(struct losses *sum, const struct losses *part);
void capture_free(struct capture *capture);
