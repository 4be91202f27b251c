/* Finds the events, the devices and the known top-level keys in a Chrome trace's JSON, one at a time. */
#pragma once

#include "core/read/chrome/fields.h"
#include "core/read/reader.h"

struct trace_scan {
    /* The fields last until the call returns. */
    void (*take_event)(void *context, const struct fields *event);
    void (*take_device)(void *context, const struct fields *device);
    void *context;
    struct mends *mends; /* if set, invalid JSON is mended, and counted there */

    /* The results. The caller frees the header. */
    struct fields header;
    bool left_open;      /* a bare array without its closing bracket, which the format allows */
    bool is_malformed;   /* why it failed */
    size_t stray_values; /* among the events, but no objects */
};

#define NOT_A_TRACE                                                                                          \
    "this is JSON, but not a Chrome trace: %s. Open the file that torch.profiler's export_chrome_trace(), "  \
    "Kit's CPU profiler, JAX or viztracer wrote"

bool scanner_run(const struct input *input, struct trace_scan *scan, struct task *task, struct error *error);
