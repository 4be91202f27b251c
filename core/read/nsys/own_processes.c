#include "core/read/nsys/own_processes.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/read/nsys/scan.h"

/* Below this lie programs that are not position-independent, at the same address in every run. */
#define LEAST_RANDOM_ADDRESS (INT64_C(1) << 32)

/* A megabyte: two processes that run the same library meet in one soon, and chance hardly ever puts two
 * unrelated ones there. */
enum { REGION_BITS = 20 };

static void take_setting(void *is_system_wide, sqlite3_value **values) {
    if (text_ends_with(value_text(values[0]), "PERF_OPTIONS:COLLECTION_MODE"))
        *(bool *)is_system_wide |= !strcmp(value_text(values[1]), "SystemWide");
}

/* For exports whose settings were removed, as they often are for the secrets among them. */
static void take_message(void *is_system_wide, sqlite3_value **values) {
    *(bool *)is_system_wide |= strstr(value_text(values[0]), "trigger system-wide CPU IP") != NULL;
}

static bool read_scope(const struct database *db, bool *is_system_wide) {
    return database_rows(db, "META_DATA_CAPTURE", "name,value", NULL, take_setting, is_system_wide) &&
           database_rows(db, "DIAGNOSTIC_EVENT", "text", NULL, take_message, is_system_wide);
}

static void add_pid(struct map *own, uint32_t pid) {
    /* Messages about the whole session carry pid 0. */
    if (pid) map_find_or_add(own, pid, 0);
}

static void take_process(void *own, sqlite3_value **values) {
    add_pid(own, export_pid(values[0]));
}

static void take_diagnostic(void *own, sqlite3_value **values) {
    enum { SOURCE_INJECTION = 1 };
    if (value_or(values[1], 0) == SOURCE_INJECTION ||
        text_starts_with(value_text(values[2]), "Process was launched"))
        take_process(own, values);
}

/* nsys keeps the output of what it launches, and loads its library into every program that this starts. */
static bool add_traced(const struct export *export, struct map *own) {
    const struct draft *draft = export->draft;
    for (size_t i = 0; i < draft->builder.pieces.count; i++)
        add_pid(own, key_pid(draft->builder.pieces.items[i].group >> KIND_BITS));
    for (size_t i = 0; i < draft->calls.count; i++) add_pid(own, key_pid(draft->calls.items[i].thread));
    for (size_t i = 0; i < draft->samples.count; i++) add_pid(own, key_pid(draft->samples.items[i].thread));
    return database_rows(&export->db, "ProcessStreams", "globalPid", NULL, take_process, own) &&
           database_rows(&export->db, "PROFILER_OVERHEAD", "globalTid", NULL, take_process, own) &&
           database_rows(&export->db, "DIAGNOSTIC_EVENT", "globalPid,source,text", NULL, take_diagnostic,
                         own);
}

/* A process ran code of a module in a region of its address space. */
struct sighting {
    int64_t id; /* of the sample */
    uint64_t place;
};

static enum scan_verdict convert_sighting(const void *unused, size_t worker, sqlite3_value **values,
                                          void *item) {
    (void)unused, (void)worker;
    /* The kernel's addresses, which all processes share, read as negative. */
    const int64_t address = value_or(values[0], 0);
    if (address < LEAST_RANDOM_ADDRESS || value_or(values[1], 0)) return SCAN_SKIP;
    *(struct sighting *)item =
        (struct sighting){value_or(values[3], -1),
                          map_pair((uint32_t)value_or(values[2], 0), (uint32_t)(address >> REGION_BITS))};
    return SCAN_KEEP;
}

/* A child that forks without starting a program may leave nothing but its samples. But it keeps its parent's
 * address space, whose layout is random for each program that is started. */
static bool add_forks(const struct export *export, const struct native_event *events, size_t count,
                      struct map *own) {
    struct scan_items rows = {.table = "SAMPLING_CALLCHAINS",
                              .columns = "originalIP,kernelMode,module,!id",
                              .size = sizeof(struct sighting),
                              .convert = convert_sighting};
    const bool ok = scan_collect(&export->db, &rows);
    const struct sighting *sightings = rows.items;
    struct map own_places = {0};
    sort_by_leading_time(rows.items, rows.count, sizeof *sightings);
    for (int pass = 0; ok && pass < 2; pass++) {
        for (size_t i = 0, at = 0; i < rows.count; i++) {
            while (at < count && events[at].id < sightings[i].id) at++;
            if (at == count || events[at].id != sightings[i].id) continue;
            const uint32_t pid = key_pid(events[at].thread);
            if (pass == 0 && map_find(own, pid) != NO_ID) map_find_or_add(&own_places, sightings[i].place, 0);
            if (pass == 1 && map_find(&own_places, sightings[i].place) != NO_ID) add_pid(own, pid);
        }
    }
    map_free(&own_places);
    free(rows.items);
    return ok;
}

bool own_processes_find(const struct export *export, const struct native_event *events, size_t count,
                        struct map *own) {
    bool is_system_wide = false;
    if (!read_scope(&export->db, &is_system_wide)) return false;
    if (!is_system_wide) return true;
    return add_traced(export, own) && (!own->count || add_forks(export, events, count, own));
}
