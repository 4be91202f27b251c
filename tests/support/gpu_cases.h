/* Small CUDA programs with one planted cause each, on either side of a rule's condition. Steps take 10 ms. */
#pragma once

#include "tests/support/rule_cases.h"
#include "tests/support/simulator.h"

/* The exporter's numbers. */
enum { TO_DEVICE = 1, MIGRATION_TO_DEVICE = 11, PAGEABLE_MEMORY = 0, PINNED_MEMORY = 1, DEVICE_MEMORY = 2 };

/* LOOP_FRAMES ranges called "step", and a table for copies. */
struct export_file gpu_loop_create(void);
struct program *gpu_loop_start(struct export_file *file);
/* The capture of a simulation. */
struct export_file gpu_simulation_create(const struct simulation *simulation);
struct program *gpu_simulation_start(const struct simulation *simulation);
/* LOOP_FRAMES steps of one thread with these instructions. */
#define START_SCRIPT(...)                                                                                    \
    gpu_simulation_start(&(struct simulation){.threads = {{.script = {__VA_ARGS__}}}, .steps = LOOP_FRAMES})
/* A launch of 1 µs, and its kernel. */
void gpu_add_kernel(struct export_file *file, const char *name, int64_t launch_ns, struct span work);
/* An upload of a megabyte, in a call that lasts as long if it blocks. With no call it is a migration. */
void gpu_add_copy(struct export_file *file, const char *call, int memory, struct span work);

struct program *gpu_case_input(bool fires);
struct program *gpu_case_default_stream(bool fires);
struct program *gpu_case_sync(bool fires);
struct program *gpu_case_harmless_sync(bool fires);
struct program *gpu_case_pageable_copy(bool fires);
struct program *gpu_case_synchronous_copy(bool fires);
struct program *gpu_case_pinned_copy(bool fires);
struct program *gpu_case_migration(bool fires);
struct program *gpu_case_communication(bool fires);
struct program *gpu_case_allocation(bool fires);
struct program *gpu_case_tiny_kernels(bool fires);
struct program *gpu_case_slow_call(bool fires);
struct program *gpu_case_gap(bool fires);
struct program *gpu_case_lost_work(bool fires);
struct program *gpu_case_contradiction(bool fires);
struct program *gpu_case_lost_kernels(bool fires);
struct program *gpu_case_first_kernels_lost(bool fires);
struct program *gpu_case_overlong_kernel(bool fires);

/* clang-format off */
#define GPU_COST_CASES \
    {"input-wait", gpu_case_input, SEVERITY_PROBLEM, 1, "next_batch", .thread = MAIN_THREAD}, \
    {"default-stream", gpu_case_default_stream, SEVERITY_PROBLEM, .saving_ms = 1}, \
    {"sync-wait", gpu_case_sync, SEVERITY_PROBLEM, 1, "readback", .thread = MAIN_THREAD}, \
    {"sync-wait", gpu_case_harmless_sync, SEVERITY_NOTE, 0.01, "readback", .thread = MAIN_THREAD}, \
    {"pageable-copies", gpu_case_pageable_copy, SEVERITY_PROBLEM, 1, .zone = "upload"}, \
    {"synchronous-copies", gpu_case_synchronous_copy, SEVERITY_PROBLEM, 1, .zone = "upload"}, \
    {"exposed-copies", gpu_case_pinned_copy, SEVERITY_PROBLEM, 1, .zone = "upload"}, \
    {"page-migrations", gpu_case_migration, SEVERITY_PROBLEM, .saving_ms = 1.05}, \
    {"exposed-communication", gpu_case_communication, SEVERITY_PROBLEM, .saving_ms = 1}, \
    {"loop-allocations", gpu_case_allocation, SEVERITY_PROBLEM, 1, "setup", .thread = MAIN_THREAD}, \
    {"tiny-kernels", gpu_case_tiny_kernels, SEVERITY_PROBLEM, 0.6, "update", .thread = MAIN_THREAD}, \
    {"slow-cuda-call", gpu_case_slow_call, .zone = "exp"}, \
    {"gpu-gap", gpu_case_gap, SEVERITY_PROBLEM, .saving_ms = 500}, \
    {"lost-work", .start = gpu_case_lost_work}
/* clang-format on */
