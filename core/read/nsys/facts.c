/* The small tables: the clock, the command, the host, the profiler's warnings, and the names of things. */
#include <string.h>

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/knowledge/recipes.h"
#include "core/read/nsys/export.h"
#include "core/read/nsys/output.h"
#include "core/read/secrets.h"

/* A warning that is repeated for each process or event says nothing new by then. Errors are all kept. */
enum { MOST_WARNINGS = 1000 };
enum { SEVERITY_WARNING = 2, SEVERITY_ERROR = 3 };

struct argument {
    int64_t position;
    char *text;
};

struct facts {
    struct export *export;
    struct capture *capture;
    struct secrets secrets;
    ARRAY(struct argument) arguments;
    size_t warning_count;
};

static void keep_first(char **fact, const char *text) {
    if (!*fact && *text) *fact = string_printf("%.*s", LIMIT_NAME_BYTES, text);
}

static void take_export_fact(void *context, sqlite3_value **values) {
    struct export *export = context;
    const char *name = value_text(values[0]);
    if (!strcmp(name, "EXPORT_PRODUCT_VERSION"))
        keep_first(&export->trace->capture.exporter, value_text(values[1]));
    if (!strcmp(name, "EXPORT_PARAM_TIMES_TO_EXPORT"))
        export->trace->capture.some_times = *value_text(values[1]) && !export->db.segments.count;
    if (!strcmp(name, "EXPORT_PARAM_TABLES_TO_EXPORT"))
        export->trace->capture.some_tables = *value_text(values[1]);
    if (!strcmp(name, "EXPORT_CONFIG_TIME_SHIFT")) export->clock.shift_ns = sqlite3_value_int64(values[1]);
}

static void take_duration(void *context, sqlite3_value **values) {
    struct export *export = context;
    struct capture *capture = &export->trace->capture;
    const int64_t duration_ns = value_or(values[0], 0);
    if (duration_ns <= capture->duration_ns || duration_ns >= LIMIT_TIME_NS) return;
    capture->has_duration = true;
    capture->duration_ns = export->clock.duration_ns = duration_ns;
    if (!export_time(&export->clock, values[1], &export->clock.origin_ns)) export->clock.origin_ns = 0;
}

bool read_clock(struct export *export) {
    export->clock.duration_ns = INT64_MAX;
    return database_rows(&export->db, "EXPORT_META_DATA", "name,value", NULL, take_export_fact, export) &&
           database_rows(&export->db, "META_DATA_EXPORT", "name,value", NULL, take_export_fact, export) &&
           database_rows(&export->db, "ANALYSIS_DETAILS", "duration,startTime", NULL, take_duration, export);
}

/* Only the keys listed here are shown. The environment is looked at for what must be masked. */
static void take_host_fact(void *context, sqlite3_value **values) {
    struct facts *facts = context;
    const char *name = value_text(values[0]), *value = value_text(values[1]);
    if (!strcmp(name, "Hostname")) keep_first(&facts->export->trace->host->name, value);
    if (!strcmp(name, "CpuDescription")) keep_first(&facts->export->trace->host->cpu, value);
    if (!strcmp(name, "CpuCores")) keep_first(&facts->export->trace->host->cores, value);
    if (!strcmp(name, "OsDescription")) keep_first(&facts->export->trace->host->os, value);
    if (!strcmp(name, "NvDriverVersion") && strcmp(value, "0") != 0)
        keep_first(&facts->export->trace->host->driver, value);
    if (!strcmp(name, "DeviceEnvironment")) secrets_learn(&facts->secrets, value);
}

static unsigned flag_shown_by(const char *name, const char *value) {
    static const struct {
        const char *name, *value;
        enum recordable thing;
    } signs[] = {{"CAPTURE_EVENT_TYPE", "NvtxEvents", RECORD_NVTX},
                 {"CAPTURE_EVENT_TYPE", "OSRuntime", RECORD_OS_CALLS},
                 {"PROCESS_0:COLLECT_CUDA_TRACE", "true", RECORD_CUDA},
                 {"PROCESS_0:CUDA_FLUSH_PERIODICALLY", "true", RECORD_LAST_KERNELS},
                 {"LINUX_PERF_OPTIONS:COLLECT_CPU_CTXSW_TRACE", "true", RECORD_SWITCHES},
                 {"TRACE_AFTER_FORK_BEFORE_EXEC", "true", RECORD_FORKS},
                 {"PYTHON_BACKTRACE_SAMPLING_OPTIONS:COLLECT_SAMPLES", "true", RECORD_PYTHON_SAMPLES}};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (!strcmp(name, signs[i].name) && !strcmp(value, signs[i].value)) return signs[i].thing;
    return 0;
}

static void take_variable(struct facts *facts, const char *variable) {
    static const char own[] = HOOK_MODULES "=", nvidia[] = "NVTX_PROFILE_INCLUDE=";
    struct capture *capture = facts->capture;
    secrets_learn(&facts->secrets, variable);
    capture->has_nvidia_hook |= !strcmp(variable, "NVTX_PROFILE_PYTHON=1");
    const bool is_own = text_starts_with(variable, own);
    if (!is_own && (capture->has_own_hook || !text_starts_with(variable, nvidia))) return;
    capture->has_own_hook = is_own;
    free(capture->traced_modules);
    capture->traced_modules = string_printf("%.*s", LIMIT_NAME_BYTES, strchr(variable, '=') + 1);
}

static void take_launch_fact(void *context, sqlite3_value **values) {
    static const char argument[] = "PROCESS_0:ARGUMENT_";
    struct facts *facts = context;
    const char *name = value_text(values[0]), *value = value_text(values[1]);
    int64_t position = -1;
    if (text_ends_with(name, "ENVIRONMENT_VARIABLE")) take_variable(facts, value);
    facts->capture->flags_used |= flag_shown_by(name, value);
    if (!strcmp(name, "PROCESS_0:COMMAND") ||
        (text_starts_with(name, argument) && units_parse_count(name + strlen(argument), &position)))
        ARRAY_PUSH(facts->arguments, (struct argument){position, memory_string(value)});
}

static const char *argument_before(const struct facts *facts, size_t index) {
    return index ? facts->arguments.items[index - 1].text : "";
}

/* It learns the command's secrets too, so it comes before anything else is masked. */
static void join_command(struct facts *facts) {
    struct buffer command = {0};
    sort_by_leading_time(facts->arguments.items, facts->arguments.count, sizeof(struct argument));
    for (size_t i = 0; i < facts->arguments.count; i++)
        secrets_learn_argument(&facts->secrets, argument_before(facts, i), facts->arguments.items[i].text);
    for (size_t i = 0; i < facts->arguments.count; i++) {
        char *masked =
            secrets_mask_argument(&facts->secrets, argument_before(facts, i), facts->arguments.items[i].text);
        if (i) buffer_add(&command, " ");
        buffer_add_shell_word(&command, masked);
        free(masked);
    }
    facts->capture->command = command.text;
}

static void take_start_time(void *context, sqlite3_value **values) {
    struct capture *capture = ((struct facts *)context)->capture;
    const int64_t started_ns = value_or(values[1], 0);
    keep_first(&capture->started, value_text(values[0]));
    capture->started_ns = MAX(started_ns, 0);
}

/* Kernels name a device by its CUDA number, which need not be its id. Adapters without CUDA repeat 0 there,
 * so the first to claim a number has it. */
#define GPU_COLUMNS                                                                                          \
    "id,name,totalMemory,cuDevice,smCount,maxWarpsPerSm,maxBlocksPerSm,maxRegistersPerSm,"                   \
    "maxShmemPerSm,computeMajor,computeMinor"

static struct device_limits limits_of(sqlite3_value **values) {
    struct device_limits limits = {0};
    uint32_t *const counts[] = {&limits.sm_count,     &limits.warps, &limits.blocks, &limits.registers,
                                &limits.shared_bytes, &limits.major, &limits.minor};
    for (size_t i = 0; i < COUNT_OF(counts); i++) *counts[i] = (uint32_t)MAX(sqlite3_value_int(values[i]), 0);

    return limits;
}

static void take_gpu(void *context, sqlite3_value **values) {
    enum { MOST_GPUS = 1024 };
    struct trace *trace = ((struct facts *)context)->export->trace;
    if (trace->devices.count == MOST_GPUS) return;
    uint32_t id = (uint32_t)value_or(values[3], value_or(values[0], 0));
    const bool is_nvidia = text_contains(value_text(values[1]), "nvidia");
    for (size_t i = 0; i < trace->devices.count; i++) {
        struct device *other = &trace->devices.items[i];
        if (other->id == id) *(is_nvidia && !text_contains(other->name, "nvidia") ? &other->id : &id) = NO_ID;
    }
    ARRAY_PUSH(trace->devices, (struct device){id, (uint32_t)value_or(values[0], 0),
                                               string_printf("%.200s", value_text(values[1])),
                                               value_or(values[2], 0), limits_of(values + 4)});
}

static void take_diagnostic(void *context, sqlite3_value **values) {
    struct facts *facts = context;
    const int64_t severity = value_or(values[0], 0);
    if (severity == SEVERITY_WARNING && ++facts->warning_count > MOST_WARNINGS)
        facts->capture->warnings_left_out++;
    else if (severity == SEVERITY_WARNING || severity == SEVERITY_ERROR)
        ARRAY_PUSH(facts->capture->diagnostics,
                   (struct diagnostic){severity == SEVERITY_ERROR,
                                       secrets_mask_text(&facts->secrets, value_text(values[1]))});
}

static void note_name(struct export *export, struct entity_fact fact, const char *name) {
    keep_first(&fact.name, name);
    if (fact.name) ARRAY_PUSH(export->draft->facts, fact);
}

/* Some exporters put the arguments after the program, and those may hold secrets. */
static void take_process_name(void *context, sqlite3_value **values) {
    const struct facts *facts = context;
    char *masked = secrets_mask_text(&facts->secrets, value_text(values[1]));
    note_name(facts->export,
              (struct entity_fact){.what = FACT_PROCESS_NAME, .thread = export_thread(values[0])},
              text_base_name(masked));
    free(masked);
}

static bool is_accounted_for(const char *table) {
    /* Those that are read, and those that only describe others. */
    static const char *const starts[] = {"ANALYSIS_",
                                         "COMPOSITE_EVENTS",
                                         "CUDA_GPU_MEMORY_USAGE_EVENTS",
                                         "CUDA_UM_",
                                         "CUPTI_ACTIVITY_KIND_CUDA_EVENT",
                                         "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
                                         "CUPTI_ACTIVITY_KIND_KERNEL",
                                         "CUPTI_ACTIVITY_KIND_MEM",
                                         "CUPTI_ACTIVITY_KIND_RUNTIME",
                                         "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
                                         "DIAGNOSTIC_EVENT",
                                         "DX12_WORKLOAD",
                                         "ENUM_",
                                         "EXPORT_META_DATA",
                                         "GPU_METRICS",
                                         "KHR_DEBUG_EVENTS",
                                         "META_DATA_",
                                         "MPI_",
                                         "NVTX_",
                                         "OPENGL_API",
                                         "OPENGL_WORKLOAD",
                                         "OSRT_API",
                                         "OSRT_CALLCHAINS",
                                         "PROCESSES",
                                         "ProcessStreams",
                                         "SAMPLING_CALLCHAINS",
                                         "SCHED_EVENTS",
                                         "StringIds",
                                         "TARGET_INFO_",
                                         "ThreadNames",
                                         "VULKAN_API",
                                         "VULKAN_WORKLOAD",
                                         "VULKAN_DEBUG_API",
                                         "sqlite_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(table, starts[i])) return true;
    return false;
}

static int compare_names(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* By name, since their order in the file depends on how it was exported. */
static char *list_unread_tables(const struct database *db) {
    enum { MOST_NAMED = 40 };
    ARRAY(const char *) unread = {0};
    for (uint32_t id = 0; id < pool_count(&db->tables) && unread.count < MOST_NAMED; id++) {
        const char *table = pool_text(&db->tables, id);
        /* The name goes into a query, so it must be one that an exporter would write. */
        const bool is_plain =
            *table &&
            !table[strspn(table, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_")];
        if (is_plain && !is_accounted_for(table) && database_has_rows(db, table)) ARRAY_PUSH(unread, table);
    }
    sort_with(unread.items, unread.count, sizeof *unread.items, compare_names, NULL);
    struct buffer list = {0};
    for (size_t i = 0; i < unread.count; i++) buffer_printf(&list, "%s%.64s", i ? ", " : "", unread.items[i]);
    free(unread.items);
    return list.text;
}

bool read_facts(struct export *export) {
    const struct database *db = &export->db;
    struct capture *capture = &export->trace->capture;
    struct facts facts = {.export = export, .capture = capture};
    bool ok = database_rows(db, "TARGET_INFO_SYSTEM_ENV", "name,value", NULL, take_host_fact, &facts) &&
              database_rows(db, "META_DATA_CAPTURE", "name,value", NULL, take_launch_fact, &facts);
    join_command(&facts);
    ok = ok &&
         database_rows(db, "TARGET_INFO_SESSION_START_TIME", "utcTime,utcEpochNs", NULL, take_start_time,
                       &facts) &&
         database_rows(db, "TARGET_INFO_GPU", GPU_COLUMNS, NULL, take_gpu, &facts) &&
         read_device_ids(export) &&
         database_rows(db, "DIAGNOSTIC_EVENT", "severity,text", NULL, take_diagnostic, &facts) &&
         database_rows(db, "PROCESSES", "globalPid,name", NULL, take_process_name, &facts) &&
         output_attach(export, &facts.secrets);
    ARRAY_SORT(export->trace->devices, device, device->id);
    capture->unread_tables = list_unread_tables(db);
    for (size_t i = 0; i < facts.arguments.count; i++) free(facts.arguments.items[i].text);
    free(facts.arguments.items);
    secrets_free(&facts.secrets);
    return ok;
}

static void take_thread_name(void *context, sqlite3_value **values) {
    struct export *export = context;
    const char *name = string_table_find(&export->strings, value_or(values[1], -1));
    if (name && known_name_find(KIT_THREADS, name)) export->trace->capture.has_kit_threads = true;
    if (name)
        note_name(export, (struct entity_fact){.what = FACT_THREAD_NAME, .thread = export_thread(values[0])},
                  name);
}

bool read_names(struct export *export) {
    return database_rows(&export->db, "ThreadNames", "globalTid,nameId", NULL, take_thread_name, export);
}
