/* The reader of .tracy files: the order of their parts, and what is done when one does not fit. */
#include "core/read/tracy/file.h"

#include <inttypes.h>

#include "core/base/limits.h"
#include "core/read/tracy/csvexport.h"

static const struct format FORMAT = {
    .key = "tracy",
    .title = "Tracy",
    .file = "Tracy capture",
    .profiler = "Tracy",
    .exporter = "Tracy",
    .contents = HAS_EVENTS,
    .why_empty = "The capture has no zones. Mark some code with ZoneScoped, and record again."};

uint64_t tracy_thread_key(struct tracy_file *file, uint64_t id) {
    const uint64_t key = thread_key(file->pid, tracy_small_id(&file->large_ids, id));
    const uint32_t name = map_find(&file->threads, id);
    /* Tracy's stand-in for a name that never arrived. */
    if (name == NO_ID || !strcmp(pool_text(&file->texts, name), "???")) return key;
    if (map_find(&file->named_threads, id) != NO_ID) return key;
    map_find_or_add(&file->named_threads, id, 0);
    ARRAY_PUSH(file->draft->facts,
               (struct entity_fact){FACT_THREAD_NAME, key, memory_string(pool_text(&file->texts, name)), 0});
    tracy_charge(&file->stream, strlen(ARRAY_LAST(file->draft->facts).name));
    return key;
}

static void take_batch(struct tracy_file *file) {
    builder_take(&file->draft->builder, &file->batch, file->batches_taken++);
}

void tracy_add(struct tracy_file *file, uint64_t track, enum lane_kind kind, struct record record) {
    batch_add(&file->batch, track, kind, record);
    if (file->batch.records.count == BATCH_RECORDS) take_batch(file);
}

bool tracy_check_time(struct tracy_file *file, int64_t time_ns) {
    return (time_ns > -LIMIT_TIME_NS && time_ns <= file->last_ns) ||
           tracy_fail(&file->stream, TRACY_MISFIT, "a time lies outside the recording");
}

void tracy_check_count(struct tracy_file *file, const char *what, uint64_t stated, uint64_t found) {
    if (stated != found)
        tracy_fail(&file->stream, TRACY_MISFIT, "it counts %" PRIu64 " %s, but holds %" PRIu64, stated, what,
                   found);
}

/* Memory, call stacks and symbols are not read. But every capture has a pool of memory, so finding one shows
 * that the parts before it were followed to their true end. */
static void check_next_part(struct tracy_file *file) {
    if (!tracy_count(&file->stream, 8)) tracy_fail(&file->stream, TRACY_MISFIT, "it has no pool of memory");
}

static const struct {
    const char *name;
    void (*read)(struct tracy_file *file);
} PARTS[] = {{"the header", tracy_read_header},   {"the frames", tracy_read_frames},
             {"the strings", tracy_read_strings}, {"the source locations", tracy_read_locations},
             {"the locks", tracy_read_locks},     {"the messages", tracy_read_messages},
             {"the zones", tracy_read_threads},   {"the GPU zones", tracy_read_gpu},
             {"the plots", tracy_read_plots},     {"the memory events", check_next_part}};

static void file_free(struct tracy_file *file) {
    tracy_stream_close(&file->stream);
    batch_free(&file->batch);
    pool_free(&file->texts);
    struct map *const maps[] = {&file->large_ids, &file->literals, &file->threads, &file->named_threads,
                                &file->message_ids};
    for (size_t i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
    for (size_t i = 0; i < file->frame_sets.count; i++) free(file->frame_sets.items[i].frames.items);
    free(file->frame_sets.items);
    free(file->strings.items);
    free(file->locations);
    free(file->extras.items);
    free(file->probes.items);
    free(file->messages.items);
}

static bool read_file(const struct input *input, struct draft *draft, struct task *task,
                      struct error *error) {
    struct capture *capture = &draft->trace->capture;
    struct tracy_file file = {.draft = draft,
                              .sites = tracy_sites_attach(draft->trace),
                              .locations = memory_zeroed(TRACY_LOCATIONS, sizeof *file.locations)};
    capture->format = &FORMAT;
    task_stage(task, "Reading zones", 0, 0.8);
    tracy_stream_open(&file.stream, input, task);
    for (size_t i = 0; i < COUNT_OF(PARTS) && tracy_ok(&file.stream); i++) {
        file.stream.part = PARTS[i].name;
        PARTS[i].read(&file);
    }
    take_batch(&file);
    file_free(&file);

    const char *cause = file.stream.cause.text;
    if (tracy_ok(&file.stream) && file.version > TRACY_NEWEST)
        capture->layout_note = string_printf(
            "Tracy %s is newer than this program knows. The capture was read as one of the newest "
            "known version, and agrees with its own counts.",
            capture->exporter);
    if (tracy_ok(&file.stream)) return true;
    if (file.stream.fault == TRACY_TOO_LARGE)
        return error_set(error, "%s, which is past the limit. Record a shorter run", cause);
    if (file.stream.fault != TRACY_MISFIT)
        return error_set(error, "%s. Wait until Tracy has saved it, or copy it again", cause);
    struct error misfit;
    error_set(&misfit, "this file of Tracy %s does not fit the known layout: %.500s",
              capture->exporter ? capture->exporter : "(version unknown)", cause);
    return tracy_read_exported(input, misfit.text, draft, task, error);
}

const struct reader tracy_file_reader = {tracy_stream_probe, read_file};
