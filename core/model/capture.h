/* Facts about the recording itself. Strings are owned, and NULL when the file does not say.
 * The recorded environment is never read into this, and secrets are masked before they get here. */
#pragma once

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/base/task.h"
#include "core/model/rank_claims.h"

/* What messages tell the user to run. */
#define NSYS_PLAIN_EXPORT_COMMAND "nsys export --type sqlite"
#define NSYS_EXPORT_COMMAND NSYS_PLAIN_EXPORT_COMMAND " --include-json true"
/* For a message that cannot know the version. */
#define NSYS_EXPORT_ADVICE(rest) NSYS_EXPORT_COMMAND rest "   # before 2024.5: without --include-json true"
/* The first version that has --include-json. Older ones refuse the whole command. */
#define NSYS_FIRST_WITH_JSON "2024.5"

/* What a kind of file can hold, whether or not this one does. */
enum content {
    HAS_EVENTS = 1 << 0,      /* single ranges with their times; otherwise only each zone's totals */
    HAS_MAIN_THREAD = 1 << 1, /* the system's thread ids, which tell the main thread */
    HAS_NVTX = 1 << 2,
    HAS_STACKS = 1 << 3,
    HAS_GPU_WORK = 1 << 4,
    HAS_RECORDING = 1 << 5, /* how it was recorded: the duration, the exporter's version, the output */
    /* Of one trace, and not of a format: those single events are in it, and not only results made of them. */
    HAS_LANES = 1 << 6,
};

/* What to tell a user whose capture lacks something. */
struct recipe {
    const char *text;
    const char *code; /* optional */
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
    /* Set by the formats whose users record with something else than nsys. */
    struct recipe stacks, gpu;
    const char *function_advice; /* optional: how to learn which function a zone spent its time in */
};

struct output_stream {
    uint32_t pid;
    const char *name;                    /* "stdout" or "stderr" */
    const struct output_stream *same_as; /* an earlier stream that holds the text, or NULL if this one does */
    char *text;                          /* as a terminal would have left it */
    size_t skipped_bytes;                /* left off the front */
};

struct output {
    enum { OUTPUT_READ, OUTPUT_DAMAGED, OUTPUT_OVERWRITTEN } state; /* overwritten, it has no streams */
    struct output_stream *streams;
    size_t count;
};

/* Reads the output when it is first asked for, and owns it. Zeroed if none was recorded. */
struct output_source {
    const struct output *(*fetch)(void *context, struct task *task);
    void (*close)(void *context);
    void *context;
};

struct diagnostic {
    bool is_error;
    char *text;
};

/* What was invalid in a Chrome trace's JSON. */
struct mends {
    size_t texts;  /* not escaped, and read as they stand */
    size_t values; /* empty or no JSON, and left out */
    size_t commas; /* with nothing before or after them */
};

/* What the reader could not use. Each count that is not 0 becomes a notice. */
struct losses {
    size_t unfinished;    /* ranges with no end inside the capture */
    size_t not_positive;  /* ranges of zero or negative length */
    size_t damaged_rows;  /* a time that is no integer, or beyond LIMIT_TIME_NS */
    size_t unknown_names; /* a string id that the file does not define */
    size_t long_names;    /* cut at LIMIT_NAME_BYTES */
    size_t unknown_events, damaged_events, stray_ends; /* in a Chrome trace */
    size_t stackless_samples;                          /* Python samples whose stacks were not exported */
    size_t stackless_on_cuda;                          /* those of them that were taken at CUDA calls */
    size_t broken_samples;
    size_t unlaunched_work;  /* GPU work whose launching call is missing */
    size_t lost_kernels;     /* launches whose kernel is missing */
    size_t overlong_kernels; /* shortened, as they outlasted later work of their stream */
    size_t plot_rows;        /* in a Tracy CSV */
};

struct capture {
    const struct format *format;
    char *file;
    char *summary_of;   /* the capture that a summary file was made of */
    char *export_file;  /* the lasting export that was read for a .nsys-rep */
    char *export_note;  /* how a .nsys-rep became this export, when the user should know */
    char *layout_note;  /* how a file in a layout that the reader does not know was read */
    char *newer_report; /* a .nsys-rep beside the export that is another recording */
    uint64_t file_device, file_inode;
    int64_t duration_ns; /* if has_duration */
    bool has_duration;
    int64_t started_ns;  /* since 1970; 0 if not recorded */
    uint32_t world_size; /* of a distributed job; 0 if not recorded */
    struct rank_claims rank_claims;
    bool left_open, overflowed; /* its end is missing, or its beginning */
    char *exporter, *command, *started;
    bool some_times, some_tables; /* exported with --times, or with --tables */
    /* The modules that a hook was to trace, parted by commas. They come from the environment, so only those
     * given to our own hook are shown. */
    char *traced_modules;
    bool has_own_hook, has_nvidia_hook;
    bool is_preview;            /* those times are a slice, which is shown until the whole is loaded */
    bool has_kit_threads;       /* whether or not they recorded anything */
    uint32_t flags_used;        /* enum recordable: what the file says that the profiler was asked for */
    const char *why_no_threads; /* static; set if the file does not say on which thread a range ran */
    char *unread_tables;        /* those with events that the reader has no use for, as a list in words */

    struct output_source output;
    ARRAY(struct diagnostic) diagnostics;
    size_t warnings_left_out; /* of the diagnostics; errors never are */
    struct losses losses;
    struct mends mends;
};

/* Its streams last as long as the capture. The first call reads them; if that is cancelled it gives only
 * some, and the next call reads on. Not for several threads. */
const struct output *capture_output(const struct capture *capture, struct task *task);

/* These strings are the caller's to free. */
/* The command that exports a report in full, where we do not know which nsys the user has. `path` names the
 * report or its export. */
char *capture_export_command(const char *path);
/* The same for this capture's report, in a form that the nsys which exported it accepts. */
char *capture_reexport_command(const struct capture *capture);
/* How to get the Python stacks that the export lacks: a sentence, and the command that it speaks of. */
char *capture_stacks_advice(const struct capture *capture);
char *capture_stacks_command(const struct capture *capture);
/* Sets the error of one who asked for those stacks. Returns false. */
bool capture_fail_without_stacks(const struct capture *capture, struct error *error);

/* Sets `started_ns` and `started`. */
void capture_set_start(struct capture *capture, int64_t since_1970_ns);
void losses_add(struct losses *sum, const struct losses *part);
void capture_free(struct capture *capture);
