/* What the readers of one Nsight Systems export share. Each read_* function fills its part of the trace. */
#pragma once

#include "core/base/limits.h"
#include "core/build/draft.h"
#include "core/read/nsys/database.h"
#include "core/read/nsys/machines.h"
#include "core/read/nsys/string_table.h"

/* How the file's timestamps relate to the start of the capture. */
struct export_clock {
    int64_t shift_ns;    /* added by --ts-normalize and --ts-shift */
    int64_t origin_ns;   /* the raw clock at the start of the capture; 0 if unknown */
    int64_t duration_ns; /* INT64_MAX if unknown */
};

struct export {
    struct database db;
    struct draft *draft;
    struct trace *trace; /* the draft's */
    struct export_clock clock;
    struct string_table strings;
    struct machines machines;
    struct map cuda_devices; /* by pid and CUDA's id: the device's id. Empty where they are the same. */
};

/* False for anything but an integer within LIMIT_TIME_NS of the capture's start. */
static inline bool export_time(const struct export_clock *clock, sqlite3_value *value, int64_t *time_ns) {
    return value_integer(value, time_ns) && !__builtin_sub_overflow(*time_ns, clock->shift_ns, time_ns) &&
           *time_ns > -LIMIT_TIME_NS && *time_ns < LIMIT_TIME_NS;
}

/* A globalTid or globalPid holds the pid in bits 24 to 47 and the tid below; higher bits name the machine. */
static inline uint64_t export_thread(sqlite3_value *global_id) {
    return (uint64_t)sqlite3_value_int64(global_id) & ((UINT64_C(1) << 48) - 1);
}

static inline uint32_t export_pid(sqlite3_value *global_id) {
    return (uint32_t)(export_thread(global_id) >> 24);
}

bool read_clock(struct export *export);
bool read_facts(struct export *export);
bool read_ranks(struct export *export);
/* After read_nvtx(), whose names of threads come first. */
bool read_names(struct export *export);
/* Settles the ids of the listed devices. Part of read_facts(). */
bool read_device_ids(struct export *export);
/* The id of the device that a process calls by this number, and of the one that the hardware's list does. */
uint32_t export_cuda_device(const struct export *export, uint32_t pid, uint32_t cuda_id);
uint32_t export_hardware_device(const struct export *export, uint32_t hardware_id);
bool read_cuda(struct export *export);
bool read_streams(struct export *export);
bool read_counters(struct export *export);
bool read_api_calls(struct export *export);
bool read_switches(struct export *export);
/* After read_nvtx(). */
bool read_debug_ranges(struct export *export);
bool read_native_samples(struct export *export);

bool read_database(const struct database *db, struct draft *draft);
bool read_export(const char *path, struct draft *draft, struct task *task, struct error *error);
