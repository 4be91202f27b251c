/* Writes small or large exports with known contents, in the exporter's own schema. */
#pragma once

#include <sqlite3.h>

#include "core/base/pool.h"

#define MS INT64_C(1000000)

struct export_file {
    const char *path;
    sqlite3 *db;
    sqlite3_stmt *event, *string, *kernel, *call, *os_call, *context_switch, *sample, *level;
    struct pool strings;
    int64_t thread;    /* the globalTid of what is added next */
    bool inline_names; /* in `text`, instead of through `textId` */
};

/* Begins on thread 100 of process 100. The capture lasts an hour, unless a test updates ANALYSIS_DETAILS. */
struct export_file export_create(const char *path);
/* Returns the path. */
const char *export_finish(struct export_file *file);

void export_on_thread(struct export_file *file, int64_t pid, int64_t tid);
PRINTF_LIKE(2) void export_sql(const struct export_file *file, const char *format, ...);
int64_t export_string(struct export_file *file, const char *text);
/* A negative end is NULL. */
void export_event(struct export_file *file, int type, const char *name, int64_t start_ns, int64_t end_ns);
/* A push/pop range. */
void export_range(struct export_file *file, const char *name, int64_t start_ns, int64_t end_ns);
/* A mark in the domain of periodic Python samples; `json` may be NULL. */
void export_sample(struct export_file *file, int64_t time_ns, const char *json);
void export_call(struct export_file *file, const char *name, int64_t correlation, int64_t start_ns,
                 int64_t end_ns);
/* On stream 7 of a device, for the current thread's process. */
void export_kernel(struct export_file *file, const char *name, int64_t correlation, int device,
                   int64_t start_ns, int64_t end_ns);
/* These two make their table when they are first used. A negative end is NULL. */
void export_os_call(struct export_file *file, const char *name, int64_t start_ns, int64_t end_ns);
/* A switch out and a switch in. */
void export_off_cpu(struct export_file *file, int64_t start_ns, int64_t end_ns);
/* A CPU sample of a function in a module, which one in "app" calls. It too makes its tables. */
void export_native_sample(struct export_file *file, int64_t time_ns, const char *function, const char *module,
                          const char *caller);
