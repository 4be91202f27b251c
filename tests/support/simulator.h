/* A naive scheduler for small made-up programs, with threads, a lock, bounded queues, streams and ranks. It
 * knows nothing of the graph, so it tells what a changed program really takes. */
#pragma once

#include "tests/support/export_file.h"

#define US INT64_C(1000)

enum operation {
    DO_NOTHING, /* ends a script */
    DO_WORK,    /* in a zone of this name */
    DO_BEGIN,   /* a zone, up to DO_END; these do not nest */
    DO_END,
    DO_OS_CALL,
    DO_CAP, /* sleeps until this long after the last such sleep ended */
    DO_LOCK,
    DO_UNLOCK,
    DO_PUT, /* into the queue `id`, which holds `ns` items at most */
    DO_TAKE,
    DO_MEET, /* waits for the first thread of every process */
    DO_CUDA_CALL,
    DO_LAUNCH, /* on the stream `id`, `times` times */
    DO_PAGEABLE_COPY,
    DO_PINNED_COPY, /* it blocks if its name does not say Async */
    DO_SYNC,        /* with all streams */
};

struct instruction {
    enum operation operation;
    const char *name;
    int64_t ns;
    int id, times;
};

enum { MOST_THREADS = 4, MOST_INSTRUCTIONS = 12, MOST_STREAMS = 3 };

struct simulated_thread {
    int rank; /* its process. The first thread of each marks its steps with the range "step". */
    struct instruction script[MOST_INSTRUCTIONS];
};

struct simulation {
    struct simulated_thread threads[MOST_THREADS];
    int steps;
    uint64_t seed;
    double jitter;           /* each length varies by up to this share */
    int launch_queue;        /* how much work a stream holds before a launch blocks; 0 for any */
    bool has_default_stream; /* stream 0 is the default one, and the others are blocking */
    /* Optional: what takes `factor` times as long. A name, or "gpu", "cpu" or "syncs". */
    const char *changed;
    double factor;
};

/* Returns the mean step of the first thread, up to the end of its work. `file` is optional, and has the table
 * of copies. */
int64_t simulate(const struct simulation *simulation, struct export_file *file);
