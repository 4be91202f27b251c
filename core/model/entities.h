/* Who recorded an event: a thread of a process, or a stream of a device, on a host. A trace owns them all.
 * Strings are NULL where the file does not say. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct host {
    char *name, *cpu, *cores, *os, *driver;
};

struct process {
    uint32_t pid;
    char *name;
    uint32_t main_track;  /* NO_ID if it has only streams */
    int64_t first_row_ns; /* its earliest annotation or sample, or INT64_MAX */
};

struct thread {
    uint32_t tid;
    bool is_main;
    bool stands_for_main; /* the main thread does little but join this one */
    bool is_gpu_queue;    /* no real thread: it holds the zones that a program timed on the GPU */
    bool is_profilers;    /* the profiler started it, for its own work */
};

/* What one of a GPU's multiprocessors (SMs) holds at once. 0 where unknown. */
struct device_limits {
    uint32_t sm_count;
    uint32_t warps, blocks, registers, shared_bytes;
    uint32_t major, minor; /* the compute capability */
};

struct device {
    uint32_t id;          /* by which work names it; NO_ID for an adapter that CUDA does not see */
    uint32_t hardware_id; /* by which the file's metrics and graphics name a device that it lists */
    char *name;           /* NULL for one that only its work tells of */
    int64_t memory_bytes; /* 0 if unknown */
    struct device_limits limits;
};

enum stream_kind {
    STREAM_UNKNOWN,
    STREAM_DEFAULT, /* the null stream: it and the blocking streams of its device wait for each other */
    STREAM_BLOCKING,
    STREAM_NON_BLOCKING,
};

struct stream {
    const struct device *device;
    uint32_t id;
    enum stream_kind kind;
};
