#include "core/read/tracy/tracy.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/limits.h"
#include "core/build/builder.h"
#include "core/model/totals.h"
#include "core/read/lines.h"
#include "core/read/reader.h"
#include "core/read/tracy/sites.h"
#include "core/read/tracy/tracy_table.h"

enum { MOST_TITLE_LINES = 100, LINES_BETWEEN_WATCHES = 16384 };

static const char WHY_EMPTY[] = "The file has a header but no zones. Check that the program was built with "
                                "TRACY_ENABLE, and export again.";
static const char WHY_NO_THREADS[] =
    "The file has no thread column, so all zones are nested as if on one thread, and self times may be too "
    "small. Export with Tracy 0.10 or later.";

static const char WHY_GPU_HAS_NONE[] =
    "These are GPU zones (csvexport -g). The file does not say on which queue each ran, so they are nested "
    "as if on one, and self times may be too small. For the CPU's zones, export without -g.";

#define TRACY_FORMAT(key_, title_, contents_)                                                                \
    {                                                                                                        \
        .key = (key_), .title = (title_), .file = "Tracy CSV", .profiler = "Tracy",                          \
        .exporter = "Tracy csvexport", .contents = (contents_), .why_empty = WHY_EMPTY,                      \
        .events_tool = "tracy-csvexport -u", .events_command = TRACY_EVENTS_COMMAND                          \
    }
static const struct format EVENTS = TRACY_FORMAT("tracy-events", "Tracy events", HAS_EVENTS);
static const struct format TOTALS = TRACY_FORMAT("tracy-summary", "Tracy summary", 0);

struct reading {
    struct lines lines;
    struct tracy_table table;
    struct trace *trace;
    struct draft *draft;
    struct batch batch;
    struct tracy_sites *sites;
    uint64_t gpu_track; /* a key, in a file of GPU zones */
    struct map thread_ids;
    int64_t total_ns, total_count;
};

static bool add_event(struct reading *reading, const struct tracy_row *row, struct error *error) {
    struct losses *losses = &reading->trace->capture.losses;
    if (!row->filled[TRACY_LENGTH]) {
        losses->plot_rows++;
        return true;
    }
    const int64_t start_ns = row->integers[TRACY_START], length_ns = MAX(row->integers[TRACY_LENGTH], 0);
    if (start_ns <= -LIMIT_TIME_NS || start_ns + length_ns >= LIMIT_TIME_NS)
        return error_set(error, "its time is years away from the start");
    losses->not_positive += !length_ns;
    const uint32_t site =
        tracy_sites_add(reading->sites, reading->draft,
                        &(struct tracy_site){row->name, row->file.text, row->file.length,
                                             row->filled[TRACY_LINE] ? row->integers[TRACY_LINE] : 0, ""});
    /* Tracy numbers threads from 1, but forks write the system's ids. */
    const uint32_t thread = tracy_small_id(
        &reading->thread_ids, row->filled[TRACY_THREAD] ? (uint64_t)row->integers[TRACY_THREAD] : 1);
    batch_add(&reading->batch, reading->table.of_gpu ? reading->gpu_track : thread_key(0, thread),
              length_ns ? LANE_NESTED : LANE_MARKS,
              (struct record){start_ns, start_ns + length_ns, reading->sites->zones.items[site], site});
    if (reading->batch.records.count == BATCH_RECORDS)
        builder_take(&reading->draft->builder, &reading->batch, reading->lines.number);
    return true;
}

static bool add_totals(struct reading *reading, const struct tracy_row *row, struct error *error) {
    const double stddev_ns = row->filled[TRACY_STDDEV] ? row->reals[TRACY_STDDEV] : NAN;
    const struct zone_totals zone = {
        .count = row->integers[TRACY_COUNT],
        .total_ns = row->integers[TRACY_TOTAL],
        .min_ns = row->filled[TRACY_MIN] ? MAX(row->integers[TRACY_MIN], -1) : -1,
        .max_ns = row->filled[TRACY_MAX] ? MAX(row->integers[TRACY_MAX], -1) : -1,
        .stddev_ns = stddev_ns >= 0 && stddev_ns < (double)LIMIT_TIME_NS ? stddev_ns : NAN,
    };
    if (zone.count < 0 || zone.total_ns < 0 || (!zone.count && zone.total_ns))
        return error_set(error, "its count and total are impossible");
    reading->total_ns += zone.total_ns;
    reading->total_count += zone.count;
    if (reading->total_ns >= LIMIT_TOTAL_NS || reading->total_count >= LIMIT_TOTAL_NS)
        return error_set(error, "the totals add up to more than 70 years");
    /* The mean is redundant, which makes it a check that no field has slipped or been rescaled. */
    const double mean_ns = ratio(zone.total_ns, zone.count);
    if (zone.count && row->filled[TRACY_MEAN] && fabs(row->reals[TRACY_MEAN] - mean_ns) > 1 + mean_ns / 100) {
        const double grouped_ns =
            row->reals[TRACY_MEAN] * 1000; /* "42.987" in a file that groups with points */
        if (fabs(grouped_ns - mean_ns) > 1.5)
            return error_set(error,
                             "its mean is not its total of %" PRId64 " ns over its count of %" PRId64
                             ", so its fields have slipped or been edited",
                             zone.total_ns, zone.count);
    }
    const uint32_t id = tracy_zone_named(reading->draft, row->name);
    ARRAY_EXTEND(reading->trace->totals, (size_t)id + 1);
    zone_totals_merge(&reading->trace->totals.items[id], &zone);
    return true;
}

static bool read_rows(struct reading *reading, uint64_t size, struct task *task, struct error *error) {
    struct error cause;
    struct tracy_row row;
    enum line_status status = LINE_READ;
    while ((status = lines_next(&reading->lines)) == LINE_READ) {
        const char *line = reading->lines.line.text;
        if (reading->lines.number % LINES_BETWEEN_WATCHES == 0 &&
            !task_advance(task, ratio((int64_t)reading->lines.bytes_read, (int64_t)size)))
            return false;
        if (tracy_table_is_blank(&reading->table, line)) continue;
        if (tracy_table_match(&reading->table, line, &row, &cause)) {
            if (!(reading->table.mode == TRACY_EVENTS ? add_event : add_totals)(reading, &row, &cause)) break;
        } else if (!tracy_table_continues_text(&reading->table, line)) {
            break;
        } else if (!reading->lines.has_end) {
            /* Tracy ends every line, and the first bytes of a row cannot be told from a text. */
            error_set(&cause, "the file ends in the middle of it");
            break;
        }
    }
    if (status == LINE_END) return true;
    if (status == LINE_TOO_LONG)
        error_set(&cause, "it is longer than the limit of %d bytes", LIMIT_CSV_LINE_BYTES);
    if (status == LINE_BINARY) error_set(&cause, "it holds a zero byte, so the file is damaged");
    if (status == LINE_FAILED) error_set(&cause, "it cannot be read from the disk");
    return error_set(error,
                     "line %zu: %.300s. Correct the line, or export again and open the file as Tracy wrote "
                     "it:\n  " TRACY_EVENTS_COMMAND,
                     reading->lines.number, cause.text);
}

static bool read_table(struct reading *reading, uint64_t size, struct task *task, struct error *error) {
    struct trace *trace = reading->trace;
    if (reading->table.mode == TRACY_MESSAGES)
        return error_set(error, "this is Tracy's list of messages (-m), which has no zones. Export the zones "
                                "instead:\n  " TRACY_EVENTS_COMMAND);
    const bool events = reading->table.mode == TRACY_EVENTS;
    trace->capture.format = events ? &EVENTS : &TOTALS;
    if (events && !reading->table.has[TRACY_THREAD])
        trace->capture.why_no_threads = reading->table.of_gpu ? WHY_GPU_HAS_NONE : WHY_NO_THREADS;
    reading->sites = tracy_sites_attach(trace);
    if (reading->table.of_gpu)
        reading->gpu_track = tracy_gpu_track(reading->draft, 0, 0, memory_string("the GPU"));
    task_stage(task, "Reading zones", 0, 0.8);
    if (!read_rows(reading, size, task, error)) return false;

    builder_take(&reading->draft->builder, &reading->batch, reading->lines.number);
    return true;
}

/* Reads up to the header line, if there is one. */
static struct reading *begin_reading(FILE *file) {
    struct reading *reading = memory_zeroed(1, sizeof *reading);
    lines_open(&reading->lines, file);
    while (reading->table.mode == TRACY_NO_HEADER && reading->lines.number < MOST_TITLE_LINES &&
           lines_next(&reading->lines) == LINE_READ)
        tracy_table_read_header(&reading->table, reading->lines.line.text);
    return reading;
}

static void end_reading(struct reading *reading) {
    lines_close(&reading->lines);
    tracy_table_free(&reading->table);
    batch_free(&reading->batch);
    map_free(&reading->thread_ids);

    free(reading);
}

static bool has_header(const struct input *input) {
    struct reading *reading = begin_reading(input->file);
    const bool found = reading->table.mode != TRACY_NO_HEADER;
    end_reading(reading);
    return found;
}

static bool read_csv(const struct input *input, struct draft *draft, struct task *task, struct error *error) {
    struct reading *reading = begin_reading(input->file);
    reading->trace = draft->trace;
    reading->draft = draft;
    const bool ok = reading->table.mode == TRACY_NO_HEADER ? error_set(error, "its header line is gone")
                                                           : read_table(reading, input->size, task, error);
    end_reading(reading);
    return ok;
}

const struct reader tracy_csv_reader = {has_header, read_csv};
