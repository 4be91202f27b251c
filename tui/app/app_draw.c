/* The frame around a pane: the tabs, the scope line and the key bar; and what is drawn over it. */
#include <string.h>

#include "core/analysis/stacks/profile.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "tui/app/app.h"

#include "tui/widgets/chart.h"

/* Tabs lose their names, the empty ones first and then from the last, until the file's name has room. Returns
 * where they start. */
static int draw_tabs(struct app *app, struct canvas line, int name_cells) {
    int lengths[PANE_COUNT] = {0}, total = 2, count = 0;
    for (enum pane_id id = PANE_OVERVIEW; id < PANE_COUNT; id++) {
        if (!app_has_tab(app, id)) continue;
        total += (lengths[id] = text_cells(in_words(app_run(app), app_pane(id)->name))) + 3;
        count++;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t id = PANE_COUNT; id-- > 0 && total + 1 + name_cells > line.width;) {
            if (id == app->pane || !lengths[id] || (id == PANE_RANKS && line.width >= 80) ||
                (!pass && app_pane_has_data(app, (enum pane_id)id, NULL)))
                continue;
            total -= lengths[id] + 1;
            lengths[id] = 0;
        }
    }
    const int gap = line.width - name_cells - total >= count + 2;
    const int start = line.width - total - 1 - gap * count;
    for (int id = 0, x = start + 1; id < PANE_COUNT; id++) {
        if (!app_has_tab(app, (enum pane_id)id)) continue;
        const bool current = id == (int)app->pane, has_data = app_pane_has_data(app, (enum pane_id)id, NULL);
        const struct style style = current ? (struct style){.ink = INK_SELECTED, .filled = true, .bold = true}
                                   : has_data ? PLAIN
                                              : QUIET;
        const int from = x;
        x = canvas_printf(line, x, 0, current || !has_data ? style : BOLD(INK_ACCENT), current ? "[%d" : "%d",
                          id + 1);
        if (lengths[id])
            x = canvas_printf(line, x, 0, style, " %s%s",
                              in_words(app_run(app), app_pane((enum pane_id)id)->name), current ? "]" : "");
        canvas_hotspot(line, (struct hotspot){.x = from, .width = x - from, .key = '1' + id});
        x += 1 + gap;
    }
    return start;
}

static void draw_top_line(struct app *app, struct canvas line) {
    char *name = app_run_title(app);
    const int cells = text_cells(name),
              end = draw_tabs(app, line, MIN(cells, app->study->run_count == 1 ? 10 : 18) + 1);
    if (cells > end - 1 && text_ends_with(name, ".gz")) *strrchr(name, '.') = '\0';
    char *extension = strrchr(name, '.');
    if (cells > end - 1 && extension) *extension = '\0';
    canvas_fit(line, 1, 0, end - 1, BOLD(INK_PLAIN), name);
    free(name);
}

/* Whole milliseconds, below a second. */
static struct figure brief_time(int64_t ns) {
    return ns < 10 * NS_PER_MS || ns >= NS_PER_S ? units_time(ns)
                                                 : units_moment(ns + NS_PER_MS / 2, NS_PER_MS);
}

/* `detail`: 3 gives every phase its figure, 2 shortens those, 1 keeps only the current one's, and 0 shows
 * the current phase alone. */
static int draw_phases(const struct run *run, struct canvas line, int detail) {
    const struct frames *frames = run_frames(run);
    const struct figure figures[PHASE_COUNT] = {{""},
                                                units_time(span_length(frames->startup)),
                                                units_counted(frames->whole.loading, in_words(run, "frame")),
                                                units_counted(frames->whole.runtime, in_words(run, "frame")),
                                                units_time(span_length(frames->shutdown))};
    const struct figure brief[PHASE_COUNT] = {{""},
                                              brief_time(span_length(frames->startup)),
                                              units_count(frames->whole.loading),
                                              units_count(frames->whole.runtime),
                                              brief_time(span_length(frames->shutdown))};
    int x = 1;
    for (enum phase phase = PHASE_ALL; phase < PHASE_COUNT; phase++) {
        const bool current = phase == run->phase;
        if (!detail && !current) continue;
        const char *figure = detail == 2              ? brief[phase].text
                             : current || detail == 3 ? figures[phase].text
                                                      : "";
        x = canvas_printf(line, x, 0, current ? BOLD(INK_ACCENT) : QUIET, current ? "[%s%s%s]" : "%s%s%s",
                          in_words(run, phase_name(phase)), *figure ? " " : "", figure) +
            2;
    }
    return x;
}

bool app_hides_any(const struct app *app) {
    const struct run *run = app_run(app);
    for (uint32_t track = 0; track < run->trace->tracks.count; track++)
        if (run_hides_track(run, track)) return true;
    return run_hidden_in_scope(run) ||
           (app->pane == PANE_STACKS && (run_profile(run)->idle_hidden || run_profile(run)->hides_wrappers));
}

static void describe_filters(const struct app *app, struct buffer *text) {
    const struct run *run = app_run(app);
    const struct query *query = app->study->query;
    size_t shown = 0;
    for (size_t group = 0; group < noise_group_count(); group++)
        shown += group != NOISE_YOURS && query->shown[group];
    if (run_frames(run)->pid != NO_ID) buffer_printf(text, "pid %u  ", run_frames(run)->pid);
    if (pool_count(&query->threads))
        buffer_printf(text, "%s  ",
                      pool_count(&query->threads) == 1
                          ? short_name(pool_text(&query->threads, 0)).text
                          : units_counted(pool_count(&query->threads), "thread").text);
    if (!shown && !app_hides_any(app)) return;
    buffer_add(text, !shown                             ? "noise hidden"
                     : shown == noise_group_count() - 1 ? "noise shown"
                                                        : "some noise");
}

static void draw_scope_line(const struct app *app, struct canvas line) {
    const struct run *run = app_run(app);
    const bool is_preview = run->trace->capture.is_preview;
    struct buffer text = {0};
    if (is_preview)
        buffer_printf(&text, "PARTIAL: %s", app->whole_progress.text);
    else
        describe_filters(app, &text);
    const int end = canvas_text_right(line, line.width - 1, 0, is_preview ? BOLD(INK_WARNING) : QUIET,
                                      buffer_text(&text));
    line = canvas_part(line, 0, 0, end - 1, 1);
    buffer_clear(&text);
    if (run->limit.kind != LIMIT_NONE) {
        run_describe_limit(run, &text);
        const int x = canvas_printf(line, 1, 0, BOLD(INK_WARNING), "[%s%s%s]",
                                    run->phase == PHASE_ALL ? "" : in_words(run, phase_name(run->phase)),
                                    run->phase == PHASE_ALL ? "" : ", ", buffer_text(&text));
        canvas_printf(line, x + 2, 0, QUIET, "%s; c clears", units_time(run_scope_ns(run)).text);
    } else if (run_frames(run)->count) {
        int detail = 3;
        while (detail && draw_phases(run, canvas_part(line, 0, 0, line.width, 0), detail) - 2 > line.width)
            detail--;
        draw_phases(run, line, detail);
        canvas_hotspot(line, (struct hotspot){.width = line.width, .key = 'p'});
    } else {
        canvas_text(line, canvas_text(line, 1, 0, BOLD(INK_ACCENT), "[all]") + 2, 0, QUIET,
                    !trace_has(run->trace, HAS_EVENTS) ? "a summary has no phases"
                                                       : "no frames, so no phases");
    }
    free(text.text);
}

static void draw_bottom_line(struct app *app, struct canvas line) {
    if (app->mode == MODE_FILTER)
        prompt_draw(line, "/", app->places[app->pane].filter, "part of a name   Enter keeps   Esc cancels");
    else if (app->mode == MODE_GO_TO)
        prompt_draw(line, "Go to", app->typed,
                    in_words(app_run(app), "a frame (31) or a time (1.5s, 2500ms)"));
    else if (app->message)
        canvas_fit(line, 1, 0, line.width - 2, BOLD(INK_WARNING), app->message);
    else
        app_draw_key_bar(app, line);
}

static void draw_overlay(struct app *app, struct canvas screen) {
    /* An answer has a frame, blank lines and sentences that wrap. */
    enum { HELP_WIDTH = 84, ANSWER_EXTRA_ROWS = 8 };
    /* Only the overlay takes clicks. */
    screen.grid->hotspots.count = 0;
    const bool is_help = app->mode == MODE_HELP;
    if (!is_help && app->mode != MODE_WHAT_IF) {
        if (app->mode == MODE_DIALOG)
            dialog_draw(&app->dialog, screen);
        else
            picker_draw(&app->picker, screen);
        return;
    }
    const int width = MIN(screen.width, HELP_WIDTH),
              height = MIN(screen.height,
                           (int)app->overlay.sheet.entries.count + (is_help ? 1 : ANSWER_EXTRA_ROWS));
    sheet_view_draw(&app->overlay, &app->overlay_place,
                    canvas_box(canvas_part(screen, (screen.width - width) / 2, (screen.height - height) / 2,
                                           width, height),
                               is_help ? "Keys" : "Replay",
                               is_help ? "↑ ↓ scroll   any other key closes"
                                       : "i half, nothing, undo   c clear all   Esc keep and close"),
                    NULL);
}

void app_draw(struct app *app, struct canvas screen) {
    app->screen = (struct screen_format){screen.width, screen.height, screen.grid->ascii, screen.grid->color};
    if (screen.width < SMALLEST_WIDTH || screen.height < SMALLEST_HEIGHT) {
        canvas_text(screen, 0, 0, BOLD(INK_WARNING), "Terminal too small");
        canvas_printf(screen, 0, 1, PLAIN, "%dx%d; needs %dx%d", screen.width, screen.height, SMALLEST_WIDTH,
                      SMALLEST_HEIGHT);
        canvas_text(screen, 0, 2, QUIET, "q quits");
        return;
    }
    app_refresh_collection(app);
    draw_top_line(app, canvas_take_top(&screen, 1));
    draw_scope_line(app, canvas_take_top(&screen, 1));
    const struct canvas bottom = canvas_take_bottom(&screen, 1);
    struct sheet_view why = {0};
    const bool has_data = app_pane_has_data(app, app->pane, &why.sheet);
    const struct view view = app_view(app, app->pane);
    if (has_data)
        app_pane(app->pane)->draw(&view, screen);
    else
        sheet_view_draw(&why, &(struct sheet_place){0}, screen, NULL);
    sheet_view_free(&why);
    grid_tell_names_apart(screen.grid);
    if (study_is_partial(app->study)) {
        for (int y = 0; y < screen.height; y++) canvas_repeat(screen, 0, y, screen.width, PLAIN, ' ');
        canvas_text(screen, 2, 1, QUIET, "Cancelled. Any key starts it again.");
    }
    draw_bottom_line(app, bottom);
    if (app->mode != MODE_BROWSING && app->mode != MODE_FILTER && app->mode != MODE_GO_TO)
        draw_overlay(app, screen);
    grid_tell_names_apart(screen.grid);
}

static void draw_meter(struct canvas line, int x, int width, double fraction) {
    canvas_repeat(line, x, 0, width, QUIET, L'·');
    chart_bar(line, x, 0, width, STYLE(INK_BAR), fraction);
    canvas_printf(line, x + width + 1, 0, PLAIN, "%3.0f %%", 100 * CLAMP(fraction, 0.0, 1.0));
}

void app_draw_loading(struct canvas screen, const char *file, const char *stage, double fraction) {
    const int width = MIN(screen.width - 2, 64);
    const struct canvas middle =
        canvas_part(screen, (screen.width - width) / 2, screen.height / 2 - 3, width, 6);
    canvas_fit(middle, canvas_text(middle, 0, 0, BOLD(INK_ACCENT), "nvtop-report") + 2, 0, width,
               BOLD(INK_PLAIN), text_base_name(file));
    draw_meter(canvas_part(middle, 0, 2, width, 1), 0, width - 6, fraction);
    canvas_text(middle, 0, 3, PLAIN, stage);
    app_draw_key(canvas_part(middle, 0, 5, width, 1), 0, "q", "quit", 'q');
}

void app_draw_progress(struct canvas screen, const char *stage, double fraction) {
    enum { METER_CELLS = 20 };
    const struct canvas line = canvas_take_bottom(&screen, 1);
    canvas_repeat(line, 0, 0, line.width, PLAIN, ' ');
    draw_meter(line, 1, METER_CELLS, fraction);
    app_draw_key(line, canvas_text(line, METER_CELLS + 9, 0, PLAIN, stage) + 3, "Esc", "cancel",
                 PRESS_ESCAPE);
}
