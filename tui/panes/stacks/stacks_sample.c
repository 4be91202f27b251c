#include "tui/panes/stacks/stacks_sample.h"

#include "core/base/text.h"

size_t stack_depth(const struct stacks *stacks, uint32_t stack) {
    size_t depth = 0;
    for (; stack != NO_ID; stack = stacks->levels.items[stack].caller) depth++;
    return depth;
}

size_t stack_find(const struct stacks *stacks, uint32_t stack, uint32_t function) {
    for (size_t place = 0; stack != NO_ID; stack = stacks->levels.items[stack].caller, place++)
        if (stacks_site_of(stacks, stack)->function == function) return place;
    return SIZE_MAX;
}

static uint32_t stack_up(const struct stacks *stacks, uint32_t stack, size_t steps) {
    for (; stack != NO_ID && steps; steps--) stack = stacks->levels.items[stack].caller;
    return stack;
}

void stack_panel_free(struct stack_panel *panel) {
    source_free(&panel->source);
    free(panel->line_counts);
    *panel = (struct stack_panel){0};
}

static void load_source(struct stack_panel *panel, const struct profile *profile, uint32_t file) {
    const struct stacks *stacks = &profile->trace->stacks;
    if (panel->file_plus_one == file + 1) return;
    stack_panel_free(panel);
    panel->file_plus_one = file + 1;
    if (!source_read(&panel->source, pool_text(&stacks->strings, file))) return;
    panel->line_counts = memory_zeroed(panel->source.lines.count + 1, sizeof *panel->line_counts);
    panel->is_newer = profile->trace->capture.started_ns &&
                      !source_is_unchanged(&profile->trace->capture, pool_text(&stacks->strings, file));
    if (panel->is_newer) return;
    const struct profile_view view = {.by_line = true, .focus = NO_ID};
    struct profile_rows table = profile_rows_make(profile, &view, false);
    for (size_t i = 0; i < table.count; i++) {
        const struct profile_label label = profile_label_of(profile, &view, table.items[i].key);
        if (label.function == NO_ID || stacks->functions.items[label.function].file != file ||
            label.line > panel->source.lines.count)
            continue;
        /* A comprehension shares its line with the function that holds it, whose count includes it. */
        panel->line_counts[label.line] = MAX(panel->line_counts[label.line], table.items[i].total);
        panel->most = MAX(panel->most, table.items[i].total);
    }
    free(table.items);
}

static void draw_source(const struct stack_panel *panel, struct canvas canvas, const char *file,
                        uint32_t at_line) {
    const size_t count = panel->source.lines.count;
    canvas_title(canvas_take_top(&canvas, 1), 0, text_base_name(file),
                 panel->is_newer ? "written since; lines may have moved" : "samples per line");
    const size_t height = (size_t)canvas.height,
                 first = MIN(MAX(at_line, height / 2 + 1) - height / 2, MAX(count, height) - height + 1);
    const int counts_end = 2 + text_cells(units_count((uint64_t)panel->most).text);
    for (size_t line = first; line < first + height && line <= count; line++) {
        const int y = (int)(line - first);
        if (panel->line_counts[line])
            canvas_text_right(canvas, counts_end, y, BOLD(INK_WARNING),
                              units_count((uint64_t)panel->line_counts[line]).text);
        canvas_text(canvas, canvas_printf(canvas, counts_end, y, QUIET, "%5zu ", line), y, PLAIN,
                    panel->source.lines.items[line - 1]);
        if (line == at_line && !panel->is_newer) canvas_select(canvas, y, false);
    }
}

const char *place_within(const char *place, int cells) {
    if (text_cells(place) > cells) place = text_base_name(place);
    return text_cells(place) > cells ? "" : place;
}

static void draw_level(struct canvas canvas, int y, const struct stacks *stacks, uint32_t level,
                       int name_cells) {
    const struct stack_site *site = stacks_site_of(stacks, level);
    const char *file = stacks_function_file(stacks, site->function);
    struct buffer place = {0};
    profile_add_place(&place, file, site->line);
    canvas_fit(canvas, 2, y, name_cells, file_is_library(file) ? PLAIN : BOLD(INK_PLAIN),
               stacks_function_name(stacks, site->function));
    canvas_text(canvas, name_cells + 4, y, QUIET,
                place_within(buffer_text(&place), canvas.width - name_cells - 5));
    free(place.text);
}

static int name_cells_of(const struct stacks *stacks, uint32_t level, int count) {
    int cells = 0;
    for (; level != NO_ID && count-- > 0; level = stacks->levels.items[level].caller)
        cells = MAX(cells, text_cells(stacks_function_name(stacks, stacks_site_of(stacks, level)->function)));
    return cells;
}

/* Under more library frames than fit, the user's own line stays in view at the bottom. */
static void draw_levels(struct canvas canvas, const struct stack_shown *shown, size_t depth) {
    enum { PINNED_ROWS = 2 };
    const struct stacks *stacks = &shown->profile->trace->stacks;
    const uint32_t own = profile_own_level(stacks, shown->stack);
    const size_t own_place = depth - stack_depth(stacks, own);
    cursor_settle(shown->cursor, depth, canvas.height);
    const bool pins = canvas.height > PINNED_ROWS && own_place >= shown->cursor->top + (size_t)canvas.height;
    const int rows = canvas.height - (pins ? PINNED_ROWS : 0);
    cursor_settle(shown->cursor, depth, rows);
    uint32_t level = stack_up(stacks, shown->stack, shown->cursor->top);
    const int longest = MAX(name_cells_of(stacks, level, rows), name_cells_of(stacks, own, pins)),
              name_cells = MIN(longest, canvas.width * 3 / 5);
    for (int y = 0; level != NO_ID && y < rows; level = stacks->levels.items[level].caller, y++) {
        draw_level(canvas, y, stacks, level, name_cells);
        cursor_mark(shown->cursor, canvas, y, shown->cursor->top + (size_t)y, shown->has_focus);
    }
    if (pins) {
        canvas_text(canvas, 2, rows, QUIET, "…");
        draw_level(canvas, rows + 1, stacks, own, name_cells);
    }
    if (!depth)
        canvas_text(canvas, 2, 0, QUIET,
                    shown->profile->source == STACKS_WAITS
                        ? "Only longer calls are recorded with their stacks."
                        : "The thread was in no function.");
}

void stack_panel_draw(struct stack_panel *panel, struct canvas canvas, const struct stack_shown *shown) {
    const struct trace *trace = shown->profile->trace;
    const struct stacks *stacks = &trace->stacks;
    const size_t depth = stack_depth(stacks, shown->stack);
    if (!shown->has_focus) shown->cursor->row = stack_find(stacks, shown->stack, shown->function);
    if (shown->cursor->row >= depth) shown->cursor->row = shown->has_focus && depth ? depth - 1 : 0;
    if (shown->call_name != NO_ID)
        canvas_text(canvas_take_top(&canvas, 1), 2, 0, BOLD(INK_GOOD), trace_symbol(trace, shown->call_name));
    const struct stack_site *site =
        depth ? stacks_site_of(stacks, stack_up(stacks, shown->stack, shown->cursor->row)) : NULL;
    if (site && site->line) {
        const char *file = stacks_function_file(stacks, site->function);
        load_source(panel, shown->profile, stacks->functions.items[site->function].file);
        if (panel->source.text && site->line <= panel->source.lines.count) {
            draw_source(panel,
                        canvas_take_bottom(&canvas, MAX(canvas.height / 2, canvas.height - (int)depth - 1)),
                        file, site->line);
        } else {
            const struct canvas line = canvas_take_bottom(&canvas, 1);
            const int x = canvas_text(line, 2, 0, QUIET,
                                      panel->source.text ? "The source has changed since: "
                                                         : "No source on this machine: ");
            canvas_fit(line, x, 0, line.width - x - 1, QUIET, file);
        }
    }
    draw_levels(canvas, shown, depth);
}
