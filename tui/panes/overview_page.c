#include "tui/panes/overview_page.h"

#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/waits/waiting.h"
#include "core/report/sheets/sheets.h"

enum { ZONES_LISTED = 8, KERNELS_LISTED = 6, THREADS_LISTED = 12, CALLS_LISTED = 5, FUNCTIONS_LISTED = 6 };
/* The opening leaves so many lines for the bars and the start of what follows them. */
enum { LINES_AFTER_OPENING = 8, OPENING_FINDINGS = 4, FEWEST_PATH_ROWS = 2 };

/* The page being filled, and how far down the findings and the notices it has come. */
struct filling {
    struct sheet_view *page;
    struct sheet *sheet;
    const struct run *run;
    struct overview_room room;
    size_t finding, notice;
};

bool overview_has_zones(const struct run *run) {
    return trace_has_events_like(run->trace, KIND_ANNOTATION) || run->trace->totals.count > 0;
}

static bool lacks_nvtx(const struct run *run) {
    for (size_t i = 0; i < run_notices(run)->count; i++)
        if (!strcmp(run_notices(run)->items[i].code, "no-nvtx")) return true;
    return false;
}

static int lines_left(const struct filling *filling) {
    return filling->room.height - sheet_view_measure(filling->page, filling->room.width);
}

/* Takes back the entries from `first` on, unless they leave room for what follows the opening. */
static bool keep_in_opening(const struct filling *filling, size_t first) {
    if (lines_left(filling) >= LINES_AFTER_OPENING) return true;
    while (filling->sheet->entries.count > first) sheet_drop_last(filling->sheet);
    return false;
}

/* The first finding in full, and then the other problems, or the notes if there is no problem. On a small
 * screen those have only their headlines. */
static void add_first_findings(struct filling *filling) {
    const struct findings *findings = run_findings(filling->run);
    const bool is_roomy = filling->room.height >= ROOMY_LINES;
    for (; filling->finding < MIN(findings->count, (size_t)OPENING_FINDINGS); filling->finding++) {
        const size_t index = filling->finding, first = filling->sheet->entries.count;
        const struct finding *finding = &findings->items[index];
        const enum precedence last =
            findings->items->severity == SEVERITY_PROBLEM ? STANDS_AS_PROBLEM : STANDS_AS_NOTE;
        if (index && (finding->precedence > last || finding_adds_nothing(findings, index))) return;
        sheet_add_finding(filling->sheet, filling->run, findings, index,
                          !index || is_roomy ? WITH_ADVICE : HEADLINE_ONLY);
        if (index && !keep_in_opening(filling, first)) return;
    }
}

/* A fix of several lines would push the GPU's tables away; the Capture pane has it. */
static bool shows_fix(const struct run *run, const struct finding *notice) {
    return notice->fix && (!run_has_gpu_work(run) || !strchr(notice->fix, '\n'));
}

static void add_notice(struct sheet *sheet, const struct run *run, const struct finding *notice) {
    sheet_bullet(sheet, notice->tone, notice->link, notice->text);
    if (shows_fix(run, notice)) sheet_code(sheet, notice->fix);
}

/* Goes on with the warnings among the notices; in the opening, only while they fit. */
static void add_warnings(struct filling *filling, bool in_opening) {
    for (; filling->notice < run_notices(filling->run)->count; filling->notice++) {
        const struct finding *notice = &run_notices(filling->run)->items[filling->notice];
        const size_t first = filling->sheet->entries.count;
        if (!tone_alarms(notice->tone)) continue;
        add_notice(filling->sheet, filling->run, notice);
        if (in_opening && !keep_in_opening(filling, first)) return;
    }
}

static bool has_chart(const struct run *run) {
    return run_frames(run)->count && !run_frames_are_estimated(run) &&
           run_frame_stats(run)->end > run_frame_stats(run)->first;
}

/* Without zones, the main thread's samples and calls tell where the time goes; whichever explain more come
 * first. */
static void add_thread_time(struct sheet *sheet, const struct run *run) {
    const struct loop_breakdown *whole = run_breakdown(run);
    if (whole->track == NO_ID) return;
    const bool mostly_runs = whole->breakdown.ns[STATE_RUNNING] > breakdown_waiting_ns(&whole->breakdown);
    /* The call chains of waits say nothing of a thread that runs. */
    const bool sampled = run->source != STACK_SOURCE_COUNT && (run->source != STACKS_WAITS || !mostly_runs);
    if (sampled && mostly_runs) sheet_add_thread_functions(sheet, run, whole->track, FUNCTIONS_LISTED);
    sheet_add_thread_calls(sheet, run, whole->track, CALLS_LISTED);
    if (sampled && !mostly_runs) sheet_add_thread_functions(sheet, run, whole->track, FUNCTIONS_LISTED);
    const char *how = trace_has(run->trace, HAS_RECORDING) ? NSYS_PYTHON_SAMPLES " or " NSYS_NATIVE_SAMPLES
                                                           : run->trace->capture.format->stacks.code;
    if (!sampled && mostly_runs && sheet_has_breakdown(run) && how)
        sheet_text(sheet, TONE_QUIET, "To see which functions ran: %s.", how);
}

static void add_gpu(struct sheet *sheet, const struct run *run) {
    if (!run_has_gpu_work(run)) return;
    sheet_add_devices(sheet, run);
    sheet_add_kernels(sheet, run, KERNELS_LISTED, ZONE_TOTAL, NULL);
}

/* Whether a problem or a warning is left, from these places on. */
static bool has_more_alarms(const struct run *run, size_t finding, size_t notice) {
    while (notice < run_notices(run)->count && !tone_alarms(run_notices(run)->items[notice].tone)) notice++;
    return notice < run_notices(run)->count ||
           (finding < run_findings(run)->count &&
            run_findings(run)->items[finding].severity == SEVERITY_PROBLEM);
}

static void add_opening(struct filling *filling) {
    const struct run *run = filling->run;
    struct sheet *sheet = filling->sheet;
    sheet_add_findings_heading(sheet, run_findings(run));
    add_first_findings(filling);
    if (overview_has_zones(run)) add_warnings(filling, true);
    if (overview_has_zones(run) && sheet->entries.count == 1 && !run_scope_ns(run))
        sheet_text(sheet, TONE_QUIET,
                   "Nothing starts in this scope. Press p for another phase, or c to clear the selection.");
    sheet_drop_empty_heading(sheet);
    if (lacks_nvtx(run))
        sheet_text(sheet, TONE_QUIET,
                   trace_is_kit(run->trace)
                       ? "This Kit app's profiler was off, so it has no zones: 7 shows the flags."
                       : "To see the parts of your program, mark them with NVTX ranges: 7 shows how.");
}

static bool has_path(const struct run *run) {
    return overview_has_zones(run) || (run_has_gpu_time(run) && sheet_shows_path(run));
}

static void add_where(struct sheet *sheet, const struct run *run) {
    if (has_path(run))
        sheet_add_path(sheet, run, ZONES_LISTED);
    else
        add_thread_time(sheet, run);
}

/* The path gives up its last rows so that the charts are whole. If too few would be left, the charts come
 * first. */
static void add_path_and_charts(const struct filling *filling) {
    enum { HEADING_LINES = 2 };
    struct sheet *sheet = filling->sheet;
    const int chart_lines = has_chart(filling->run) ? 1 + filling->room.chart_lines : 0;
    const bool both_fit =
        has_path(filling->run) && lines_left(filling) - chart_lines >= HEADING_LINES + FEWEST_PATH_ROWS;
    if (chart_lines && !both_fit) sheet_picture(sheet);
    add_where(sheet, filling->run);
    if (!chart_lines || !both_fit) return;
    for (int over = chart_lines - lines_left(filling); over > 0; over--) sheet_drop_last(sheet);
    sheet_picture(sheet);
}

static void add_other_findings(struct filling *filling) {
    const struct run *run = filling->run;
    const struct findings *findings = run_findings(run), *notices = run_notices(run);
    sheet_heading(filling->sheet, "More findings");
    for (size_t i = filling->finding; i < findings->count; i++)
        if (!finding_adds_nothing(findings, i))
            sheet_add_finding(filling->sheet, run, findings, i, WITH_FIGURES);
    sheet_drop_empty_heading(filling->sheet);
    sheet_heading(filling->sheet, "Notices");
    add_warnings(filling, false);
    for (const struct finding *notice = notices->items; notice < ARRAY_END(*notices); notice++)
        if (!tone_alarms(notice->tone) && notice->tone != TONE_QUIET) add_notice(filling->sheet, run, notice);
    sheet_drop_empty_heading(filling->sheet);
}

void overview_fill(struct sheet_view *page, const struct run *run, struct overview_room room) {
    struct sheet *sheet = &page->sheet;
    struct filling filling = {page, sheet, run, room, .finding = 0};
    add_opening(&filling);
    sheet_add_breakdowns(sheet, run, true);
    /* Without the OS's calls the CPU's bar misleads. Any other state that it hides is a detail. */
    const bool bar_misleads = !run_states(run)->sees_thread_waits && !run_has_gpu_work(run);
    if (bar_misleads) sheet_add_hidden_states(sheet, run);
    add_path_and_charts(&filling);
    if (run_splits_kinds(run)) {
        sheet_heading(sheet, "%s", in_words(run, "Kinds of frame"));
        sheet_add_step_kinds(sheet, run);
    }
    if (run_frames(run)->processes.count) {
        sheet_heading(sheet, "%s", in_words(run, "Frames by process"));
        sheet_add_process_frames(sheet, run);
    }
    const bool gpu_is_next = !has_more_alarms(run, filling.finding, filling.notice);
    if (gpu_is_next) add_gpu(sheet, run);
    add_other_findings(&filling);
    if (!gpu_is_next) add_gpu(sheet, run);
    if (run_has_frame_stats(run)) {
        sheet_heading(sheet, "The loop");
        sheet_add_marker(sheet, run);
    }
    sheet_add_threads(sheet, run, THREADS_LISTED);
    if (!bar_misleads) sheet_add_hidden_states(sheet, run);
    for (const struct finding *notice = run_notices(run)->items; notice < ARRAY_END(*run_notices(run));
         notice++)
        if (notice->tone == TONE_QUIET) sheet_text(sheet, TONE_QUIET, "%s", notice->text);
}
