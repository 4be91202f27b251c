/* Notices of what is wrong with the capture or missing from it, and what to type to mend that. */
#include "core/base/text.h"
#include "core/diagnose/rules.h"

/* Frames of one thread never overlap, so one in this many is no accident. */
enum { OVERLAP_ONE_IN = 10 };

void notice_stale_export(const struct inquiry *inquiry) {
    const struct capture *capture = &inquiry->run->trace->capture;
    if (!capture->newer_report) return;
    inquiry_notice(inquiry,
                   "This export is of another recording than %s, which lies beside it. Open that "
                   "report, or export it again.",
                   short_name(text_base_name(capture->newer_report)).text);
    inquiry_add_fix(inquiry, capture_reexport_command(capture));
}

void notice_temporary_export(const struct inquiry *inquiry) {
    const char *note = inquiry->run->trace->capture.export_note;
    if (note) inquiry_notice(inquiry, "%s", note);
}

void notice_unknown_layout(const struct inquiry *inquiry) {
    const char *note = inquiry->run->trace->capture.layout_note;
    if (note) inquiry_notice(inquiry, "%s", note);
}

void notice_partial_export(const struct inquiry *inquiry) {
    const struct capture *capture = &inquiry->run->trace->capture;
    if (capture->is_preview) {
        inquiry_notice(inquiry,
                       "This is one slice of the capture. The whole takes its place once it is loaded.");
        return;
    }
    if (!capture->some_times && !capture->some_tables) return;
    inquiry_notice(inquiry,
                   "This is only part of the recording: it was exported with %s, so totals and "
                   "phases are not the run's. Export it whole to see those.",
                   capture->some_times ? "--times" : "--tables");
    inquiry_add_fix(inquiry, capture_reexport_command(capture));
}

void notice_missing_stacks(const struct inquiry *inquiry) {
    const struct capture *capture = &inquiry->run->trace->capture;
    if (!capture->losses.stackless_samples) return;
    char *advice = capture_stacks_advice(capture);
    inquiry_notice(inquiry, "%s were recorded, but their stacks were not exported. %s",
                   units_counted(capture->losses.stackless_samples, "Python sample").text, advice);
    inquiry_add_fix(inquiry, capture_stacks_command(capture));
    free(advice);
}

/* The GIL's ranges are the profiler's own. */
static bool has_own_ranges(const struct trace *trace) {
    if (trace->inferred.range_count) return trace_recorded_ranges(trace) > 0;
    for (size_t i = 0; i < trace->lanes.count; i++)
        if (kind_is(trace->lanes.items[i].kind, KIND_ANNOTATION)) return true;
    return trace->totals.count > 0;
}

/* What a partial export lacks may well have been recorded. */
static bool recorded_no_ranges(const struct trace *trace) {
    return !has_own_ranges(trace) && !trace->capture.some_times && !trace->capture.some_tables;
}

void notice_no_nvtx(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    if (!recorded_no_ranges(trace) || !trace_has(trace, HAS_NVTX)) return;
    const unsigned usual = trace_recordable(trace, RECORD_CUDA | RECORD_NVTX | RECORD_OS_CALLS);
    const char *lacking = run_frames(inquiry->run)->count ? "zones" : "frames or zones";
    if (trace_is_kit(trace)) {
        inquiry_notice(inquiry, "This is a Kit app whose profiler was off, so there are no %s.", lacking)
            ->advice = "Record again with Kit's profiler flags; Isaac Lab takes them in --kit_args.";
        inquiry_add_fix(inquiry,
                        memory_string(nsys_command(usual | RECORD_VULKAN | RECORD_KIT_ZONES, "APP").text));
        return;
    }
    if (run_frames(inquiry->run)->count && inquiry->run->marker.source == MARKER_SAMPLES) return;
    if (!trace_runs_python(trace)) {
        inquiry_notice(
            inquiry, "There are no NVTX ranges, so no %s. Mark the steps of your program, and record again.",
            lacking);
        inquiry_add_fix(inquiry,
                        string_printf("#include <nvtx3/nvToolsExt.h>\n"
                                      "nvtxRangePushA(\"step\");\n"
                                      "step();\n"
                                      "nvtxRangePop();\n"
                                      "// Fortran: nvtxStartRange and nvtxEndRange, in the module nvtx\n\n"
                                      "%s",
                                      nsys_command(usual, "PROGRAM").text));
        return;
    }
    inquiry_notice(inquiry,
                   "There are no NVTX ranges, so no %s. Mark the steps of your program "
                   "(pip install nvtx), and record again.",
                   lacking);
    inquiry_add_fix(inquiry,
                    string_printf("import nvtx\n"
                                  "for step in range(100):\n"
                                  "    with nvtx.annotate(\"step\"):\n"
                                  "        with nvtx.annotate(\"forward\"):\n"
                                  "            forward()\n\n"
                                  "%s",
                                  nsys_command(usual | RECORD_PYTHON_SAMPLES, "python app.py").text));
}

void notice_no_zones(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    if (recorded_no_ranges(trace) && trace->capture.format->why_empty)
        inquiry_notice(inquiry, "%s", trace->capture.format->why_empty);
}

void notice_no_frames(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!has_own_ranges(run->trace) || run_has_frame_stats(run) || run->query->no_marker) return;
    inquiry_notice(inquiry,
                   "No frames: no repeating zone fills enough of the run. If one zone is a frame "
                   "or a step, choose it as the marker, with %c or --marker NAME.",
                   run->keys->marker)
        ->link.kind = LINK_MARKER;
}

void notice_totals(const struct inquiry *inquiry) {
    const struct format *format = inquiry->run->trace->capture.format;
    if (trace_has(inquiry->run->trace, HAS_EVENTS)) return;
    inquiry_notice(inquiry,
                   "A %s does not record phases, a timeline, self time or percentiles. The "
                   "list of events has them all.",
                   format->title);
    inquiry_add_fix(inquiry, memory_string(format->events_command));
}

void notice_no_threads(const struct inquiry *inquiry) {
    const struct capture *capture = &inquiry->run->trace->capture;
    if (!capture->why_no_threads) return;
    inquiry_notice(inquiry, "%s", capture->why_no_threads);
    inquiry_add_fix(inquiry, memory_string(capture->format->events_command));
}

void notice_kit_without_kernels(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (trace_has(run->trace, HAS_GPU_WORK) && !run_has_gpu_work(run) && trace_is_kit(run->trace))
        inquiry_notice(
            inquiry,
            "There are no CUDA kernels. That is normal for a Kit app, which renders through Vulkan.");
}

void notice_overlapping_frames(const struct inquiry *inquiry) {
    const struct frames *frames = run_frames(inquiry->run);
    size_t count = 0;
    for (size_t i = 1; i < frames->count; i++) count += frames->start_ns[i] < frames->end_ns[i - 1];
    if (count * OVERLAP_ONE_IN <= frames->count || frames->overlap) return;
    inquiry_notice(
        inquiry,
        in_words(inquiry->run, "Frames overlap: %s of %s begin before the last one ends, so %s runs on "
                               "several threads at once, or "
                               "inside itself. A frame's length then says little of the rate at which frames "
                               "begin, which is %s a second."),
        units_count(count).text, units_count(frames->count).text, short_name(inquiry->run->marker.name).text,
        units_rate(ratio(NS_PER_S, frames->whole.period_ns)).text)
        ->link.kind = LINK_MARKER;
}
