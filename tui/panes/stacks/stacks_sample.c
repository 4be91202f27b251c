#include "tui/panes/stacks/stacks_sample.h"

#include <string.h>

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
    canvas_title(canvas_take_top(&canvas, 1), 0, text_base_name(file), "samples per line");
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
        if (line == at_line) canvas_select(canvas, y, false);
    }
}

static void draw_levels(struct canvas canvas, const struct stack_shown *shown, size_t depth) {
    const struct stacks *stacks = &shown->profile->trace->stacks;
    cursor_settle(shown->cursor, depth, canvas.height);
    const uint32_t top = stack_up(stacks, shown->stack, shown->cursor->top);
    int name_cells = 0, y = 0;
    for (uint32_t stack = top; stack != NO_ID && y++ < canvas.height;
         stack = stacks->levels.items[stack].caller) {
        const int cells = text_cells(stacks_function_name(stacks, stacks_site_of(stacks, stack)->function));
        name_cells = MAX(name_cells, MIN(cells, canvas.width * 3 / 5));
    }
    y = 0;
    for (uint32_t stack = top; stack != NO_ID && y < canvas.height;
         stack = stacks->levels.items[stack].caller, y++) {
        const struct stack_site *site = stacks_site_of(stacks, stack);
        const char *file = stacks_function_file(stacks, site->function);
        struct buffer place = {0};
        profile_add_place(&place, file, site->line);
        canvas_fit(canvas, 2, y, name_cells, profile_is_library(file) ? PLAIN : BOLD(INK_PLAIN),
                   stacks_function_name(stacks, site->function));
        canvas_fit(canvas, name_cells + 4, y, canvas.width - name_cells - 5, QUIET, buffer_text(&place));
        cursor_mark(shown->cursor, canvas, y, shown->cursor->top + (size_t)y, shown->has_focus);
        free(place.text);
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
