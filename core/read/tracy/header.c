/* The version, and the facts of the recording and its host. */
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/read/secrets.h"
#include "core/read/tracy/file.h"

enum { MOST_TEXT_BYTES = 4096, CPU_MODEL_BYTES = 17, CRASH_BYTES = 28 };

static void read_version(struct tracy_file *file) {
    uint8_t head[8];
    tracy_read_across_blocks(&file->stream, head, sizeof head);
    if (memcmp(head, "tracy", 5) != 0) {
        tracy_fail(&file->stream, TRACY_BROKEN, "it is damaged: its contents do not begin as Tracy's do");
        return;
    }
    file->version = TRACY_VERSION(head[5], head[6], head[7]);
    file->draft->trace->capture.exporter = string_printf("%d.%d.%d", head[5], head[6], head[7]);
    if (file->version < TRACY_OLDEST) tracy_fail(&file->stream, TRACY_MISFIT, "it is older than 0.8");
}

static char *read_text(struct tracy_stream *stream) {
    const uint64_t length = tracy_number(stream, 8);
    char text[MOST_TEXT_BYTES] = "";
    if (length < sizeof text)
        tracy_read_across_blocks(stream, text, length);
    else
        tracy_fail(stream, TRACY_MISFIT, "a name is impossibly long");
    return secrets_mask_text(&(struct secrets){0}, text);
}

static void keep_value(char **fact, const char *line, const char *label) {
    if (!*fact && text_starts_with(line, label)) *fact = memory_string(line + strlen(label));
}

/* One line is "User: login@host (Full Name)". Only the host is taken from it. */
static void describe_host(struct host *host, char *lines) {
    for (char *line = NULL; (line = strsep(&lines, "\n"));) {
        keep_value(&host->os, line, "OS: ");
        keep_value(&host->cpu, line, "CPU: ");
        keep_value(&host->cores, line, "CPU cores: ");
        if (!text_starts_with(line, "User: ")) continue;
        line[strcspn(line, "(")] = '\0';
        char *sign = strrchr(line, '@');
        if (sign) keep_value(&host->name, strsep(&sign, " "), "@");
    }
}

static void read_program(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    free(read_text(stream)); /* the program's name again, with the date */
    ARRAY_PUSH(file->draft->facts,
               (struct entity_fact){FACT_PROCESS_NAME, file->main_track, read_text(stream), 0});
    const uint64_t started_s = tracy_number(stream, 8);
    if (started_s && started_s < INT64_MAX / NS_PER_S)
        capture_set_start(&file->draft->trace->capture, (int64_t)started_s * NS_PER_S);
    tracy_skip(stream, 8); /* when the program was built */
    char *host = read_text(stream);
    describe_host(file->draft->trace->host, host);
    free(host);
}

/* Packages, dies (from 0.11.2) and cores each have an id and a list of the next. A core lists thread ids. */
static void skip_topology(struct tracy_file *file) {
    enum { ID_BYTES = 4 };
    struct tracy_stream *stream = &file->stream;
    const size_t core_level = file->version >= TRACY_VERSION(0, 11, 2) ? 2 : 1;
    uint64_t left[3] = {tracy_count(stream, ID_BYTES)};
    for (size_t level = 0; tracy_ok(stream) && (level || left[0]);) {
        if (!left[level]) {
            level--;
            continue;
        }
        left[level]--;
        tracy_skip(stream, ID_BYTES);
        if (level == core_level)
            tracy_skip_list(stream, ID_BYTES);
        else
            left[++level] = tracy_count(stream, ID_BYTES);
    }
}

void tracy_read_header(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    struct capture *capture = &file->draft->trace->capture;
    read_version(file);
    tracy_skip(stream, file->version < TRACY_VERSION(0, 12, 3) ? 24 : 16); /* the timer's calibration */
    const uint64_t last_ns = tracy_number(stream, 8);
    if (last_ns >= LIMIT_TIME_NS) tracy_fail(stream, TRACY_MISFIT, "it claims to last for years");
    capture->duration_ns = file->last_ns = tracy_ok(stream) ? (int64_t)last_ns : 0;
    capture->has_duration = true;
    file->is_on_demand = tracy_number(stream, 8) != 0; /* frames before the connection */
    const uint64_t pid = tracy_number(stream, 8);
    file->pid = tracy_small_id(&file->large_ids, pid);
    file->main_track = tracy_thread_key(file, pid);
    tracy_skip(stream, 8 + CPU_MODEL_BYTES); /* after the sampling period */
    if (file->version >= TRACY_VERSION(0, 9, 2)) file->is_on_demand = tracy_number(stream, 1) != 0;
    read_program(file);
    skip_topology(file);
    tracy_skip(stream, CRASH_BYTES);
}
