/* The recording itself: how it was made, what it holds, and what the program and the profiler said. */
#include <string.h>

#include "core/analysis/output.h"
#include "core/analysis/thread_use.h"
#include "core/analysis/zones/python.h"
#include "core/report/sheets/sheets.h"

enum { MOST_THREADS = 5000 };

static void add_fact(struct sheet *sheet, const char *name, const char *value) {
    if (value)
        SHEET_ROW(sheet, TONE_PLAIN, NO_LINK, SHOWN("", 0, AS_WORD(name)), SHOWN("", 0, AS_NAME(value)));
}

static void add_facts(struct sheet *sheet, const struct run *run) {
    const struct capture *capture = &run->trace->capture;
    sheet_heading(sheet, "Recording");
    if (capture->command) sheet_text(sheet, TONE_STRONG, "$ %s", capture->command);
    add_fact(sheet, "File", capture->file);
    add_fact(sheet, "Summary of", capture->summary_of);
    add_fact(sheet, "Read through", capture->export_file);
    add_fact(sheet, "Duration",
             !trace_has(run->trace, HAS_EVENTS) ? NULL : units_time(run_duration_ns(run)).text);
    add_fact(sheet, "Started (UTC)", capture->started);
    const struct host *host = run->trace->host;
    char *exporter = trace_has(run->trace, HAS_RECORDING) || capture->exporter
                         ? string_printf("%s %s", capture->format->exporter,
                                         capture->exporter ? capture->exporter : "(version not recorded)")
                         : memory_string(capture->format->exporter);
    char *cpu = host->cores ? string_printf("%s%s%s cores", host->cpu ? host->cpu : "", host->cpu ? ", " : "",
                                            host->cores)
                            : NULL;
    add_fact(sheet, "Exporter", exporter);
    const struct ranks *ranks = capture->world_size ? run_ranks(run) : NULL;
    const uint32_t number = ranks && ranks->count == 1 ? ranks->items[0].claims[RANK_RECORDED] : NO_ID;
    char *rank = number != NO_ID ? string_printf("%u of %u", number, capture->world_size) : NULL;
    add_fact(sheet, "Rank", rank);
    free(rank);
    add_fact(sheet, "Host", host->name);
    add_fact(sheet, "CPU", cpu ? cpu : host->cpu);
    add_fact(sheet, "OS", host->os);
    add_fact(sheet, "Driver", host->driver);
    const size_t listed = trace_listed_devices(run->trace);
    for (size_t i = 0, same = 0; i < listed; i += same) {
        const struct device *gpu = &run->trace->devices.items[i];
        for (same = 1; i + same < listed && !strcmp(gpu[same].name, gpu->name);) same++;
        char *text = string_printf("%zu × %s%s%s", same, gpu->name, gpu->memory_bytes > 0 ? ", " : "",
                                   gpu->memory_bytes > 0 ? units_bytes((double)gpu->memory_bytes).text : "");
        add_fact(sheet, "GPU", text);
        free(text);
    }
    free(exporter);
    free(cpu);
}

static void add_contents(struct sheet *sheet, const struct trace *trace) {
    size_t by_kind[LANE_KIND_COUNT];
    for (enum lane_kind kind = 0; kind < LANE_KIND_COUNT; kind++)
        by_kind[kind] = trace_count_events(trace, kind);
    const struct capture *capture = &trace->capture;
    const struct {
        const char *name;
        size_t count;
        unsigned things;
    } kinds[] = {
        {"NVTX ranges", trace_recorded_ranges(trace) + capture->losses.unfinished, RECORD_NVTX},
        {"Python samples", trace->stacks.sample_counts[STACKS_PYTHON] + capture->losses.stackless_samples,
         RECORD_PYTHON_SAMPLES},
        {"CUDA backtraces", trace->stacks.sample_counts[STACKS_CUDA], RECORD_CUDA_BACKTRACES},
        {"Native samples", trace->stacks.sample_counts[STACKS_NATIVE],
         trace_recordable(trace, RECORD_NATIVE_SAMPLES | RECORD_EVERY_STACK)},
        {"GIL ranges", by_kind[LANE_GIL], RECORD_GIL},
        {"OS calls", by_kind[LANE_OS], RECORD_OS_CALLS},
        {"Context switches", by_kind[LANE_OFF_CPU], RECORD_SWITCHES},
        {"MPI calls", by_kind[LANE_MPI], RECORD_MPI},
        {"Graphics calls", by_kind[LANE_VULKAN] + by_kind[LANE_OPENGL], RECORD_VULKAN | RECORD_OPENGL},
        {"CUDA calls", by_kind[LANE_CALLS], RECORD_CUDA},
        {"GPU work", by_kind[LANE_GPU], RECORD_CUDA},
    };
    sheet_heading(sheet, "What was recorded, and the flags of nsys for the rest");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const size_t count = kinds[i].count;
        const bool can_record = !count && trace_can_record(trace, kinds[i].things);
        SHEET_ROW(sheet, count ? TONE_PLAIN : TONE_QUIET, NO_LINK, SHOWN("", 0, AS_WORD(kinds[i].name)),
                  SHOWN("", 0, shown_instead(known_if(count, AS_COUNT(count)), "none")),
                  SHOWN("", 0, known_if(can_record, AS_NAME(nsys_flags(kinds[i].things).text))));
    }
    if (capture->unread_tables)
        sheet_text(sheet, TONE_QUIET, "Also recorded, but not read by this program: %s.",
                   capture->unread_tables);
}

void sheet_add_threads(struct sheet *sheet, const struct run *run, size_t rows) {
    const struct trace *trace = run->trace;
    size_t threads = 0;
    for (uint32_t id = 0; id < trace->tracks.count; id++)
        threads += !trace->tracks.items[id].is_stream && !run_hides_track(run, id);
    if (!threads) return;
    sheet_heading(sheet, "%s in %s", units_counted(threads, "thread").text,
                  units_counted(trace->processes.count, "process").text);
    for (uint32_t id = 0, listed = 0; listed < MIN(threads, rows); id++) {
        if (run_hides_track(run, id)) continue;
        listed++;
        const struct track *track = &trace->tracks.items[id];
        const struct thread_use use = run_thread_use(run)[id];
        SHEET_ROW(sheet, run_tracks(run)[id] ? TONE_PLAIN : TONE_QUIET, NO_LINK,
                  SHOWN("Thread", 0, AS_NAME(track->name)),
                  SHOWN("Process", 2, AS_NAME(track->process->name)),
                  SHOWN("Pid", 1, known_if(track->process->pid, AS_ID(track->process->pid))),
                  SHOWN("Tid", 1, known_if(!track->thread.is_gpu_queue, AS_ID(track->thread.tid))),
                  SHOWN("Ranges", 0, known_if(use.ranges, AS_COUNT(use.ranges))),
                  SHOWN("In ranges", 3, known_if(use.ranges, AS_TIME(use.covered_ns))),
                  SHOWN("Samples", 4, known_if(use.samples, AS_COUNT(use.samples))),
                  SHOWN("CUDA calls", 5, known_if(use.calls, AS_COUNT(use.calls))));
    }
    sheet_add_more(sheet, threads, rows, "thread");
}

void sheet_add_gil(struct sheet *sheet, const struct run *run) {
    sheet_heading(sheet, "The GIL");
    for (uint32_t id = 0; id < run->trace->tracks.count; id++)
        if (has_gil_row(run, id)) sheet_add_row(sheet, TONE_PLAIN, NO_LINK, gil_row(run, id));
    sheet_drop_empty_heading(sheet);
}

/* False if there is nothing in it. */
static bool add_stream(struct sheet *sheet, const struct output_stream *stream) {
    const struct output_stream *holder = stream->same_as ? stream->same_as : stream;
    if (!*holder->text) return false;
    sheet_heading(sheet, "The program's %s (process %u)", stream->name, stream->pid);
    if (stream->skipped_bytes)
        sheet_text(sheet, TONE_QUIET, "The first %s are left out.",
                   units_bytes((double)stream->skipped_bytes).text);
    if (stream->same_as)
        sheet_text(sheet, TONE_QUIET, "The same as the %s of process %u.", holder->name, holder->pid);
    else
        sheet_listing(sheet, stream->text);
    return true;
}

static void add_streams(struct sheet *sheet, const struct output *output) {
    bool any = false;
    for (int errors = 0; errors < 2; errors++)
        for (size_t i = 0; i < output->count; i++)
            if ((strcmp(output->streams[i].name, "stderr") == 0) == errors)
                any |= add_stream(sheet, &output->streams[i]);
    if (!any) sheet_heading(sheet, "The program's output");
    if (output->state == OUTPUT_OVERWRITTEN)
        sheet_text(sheet, TONE_WARNING, "The file has changed: open it again for the output.");
    else if (output->state == OUTPUT_DAMAGED)
        sheet_text(sheet, TONE_WARNING, "Some of the output cannot be read. Copy or export the file again.");
    else if (!any)
        sheet_text(sheet, TONE_QUIET, output->count ? "It printed nothing." : "Not recorded in this file.");
}

void sheet_add_output(struct sheet *sheet, const struct run *run) {
    const struct capture *capture = &run->trace->capture;
    if (run->trace->capture.summary_of) sheet_heading(sheet, "The program's output");
    if (sheet_add_needs_capture(sheet, run, "the program's output, or the profiler's warnings")) return;
    add_streams(sheet, run_output(run));
    if (capture->diagnostics.count) sheet_heading(sheet, "The profiler's warnings");
    for (size_t i = 0; i < capture->diagnostics.count; i++)
        sheet_bullet(sheet, capture->diagnostics.items[i].is_error ? TONE_BAD : TONE_WARNING, NO_LINK,
                     capture->diagnostics.items[i].text);
    if (capture->warnings_left_out)
        sheet_text(sheet, TONE_QUIET, "Left out: %s. Every error is shown.",
                   units_counted(capture->warnings_left_out, "later warning").text);
}

void sheet_add_capture(struct sheet *sheet, const struct run *run) {
    if (run_notices(run)->count) sheet_heading(sheet, "Notices");
    for (size_t i = 0; i < run_notices(run)->count; i++) {
        const struct finding *notice = &run_notices(run)->items[i];
        sheet_bullet(sheet, notice->tone, notice->link.kind == LINK_CAPTURE ? NO_LINK : notice->link,
                     notice->text);
        if (notice->fix) sheet_code(sheet, notice->fix);
    }
    add_facts(sheet, run);
    if (trace_has(run->trace, HAS_RECORDING)) add_contents(sheet, run->trace);
    sheet_add_threads(sheet, run, MOST_THREADS);
    sheet_add_gil(sheet, run);
    if (trace_has(run->trace, HAS_RECORDING) || run->trace->capture.output.fetch)
        sheet_add_output(sheet, run);
}
