/* Facts about the recording itself. Strings are owned, and NULL when the file does not say.
 * The recorded environment is never read into this, and secrets are masked before they get here. */
#pragma once

#include "core/base/memory.h"

/* What messages tell the user to run. */
#define NSYS_EXPORT_COMMAND "nsys export --type sqlite --include-json true"

/* What a kind of file can hold, whether or not this one does. */
enum content {
    HAS_EVENTS = 1 << 0,      /* single ranges with their times; otherwise only each zone's totals */
    HAS_MAIN_THREAD = 1 << 1, /* the system's thread ids, which tell the main thread */
    HAS_NVTX = 1 << 2,
    HAS_STACKS = 1 << 3,
    HAS_GPU_WORK = 1 << 4,
    HAS_RECORDING = 1 << 5, /* how it was recorded: the duration, the exporter's version, the output */
};

/* How a reader describes its kind of file, so that nothing else needs to know which it is. */
struct format {
    const char *key;   /* for programs: "tracy-summary" */
    const char *title; /* "Tracy summary" */
    const char *file;  /* "Tracy CSV" */
    const char *profiler, *exporter;
    unsigned contents;
    const char *why_empty; /* optional: what to say of a file without ranges */
    /* Where the same recording can be exported with more in it: the tool, and a whole command. */
    const char *events_tool, *events_command;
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
    const struct format *format;
    char *file;
    char *export_file;  /* the lasting export that was read for a .nsys-rep */
    char *export_note;  /* how a .nsys-rep became this export, when the user should know */
    char *newer_report; /* a .nsys-rep beside the export that is newer than it */
    uint64_t file_device, file_inode;
    int64_t duration_ns; /* if has_duration */
    bool has_duration;
    int64_t started_ns; /* since 1970; 0 if not recorded */
    char *exporter, *command, *started;
    bool some_times, some_tables; /* exported with --times, or with --tables */
    const char *why_no_threads;   /* static; set if the file does not say on which thread a range ran */
    bool has_os_calls, has_vulkan, has_gpu_metrics; /* recorded, but not read */

    ARRAY(struct output_stream) output;
    ARRAY(struct diagnostic) diagnostics;
    struct losses losses;
};

/* The command, to be freed, that exports a report in full. `path` names the report or its export. */
char *capture_export_command(const char *path);
void losses_add(struct losses *sum, const struct losses *part);
void capture_free(struct capture *capture);
