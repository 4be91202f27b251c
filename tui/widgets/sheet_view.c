#include "tui/widgets/sheet_view.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/widgets/chart.h"

#define BLANK_LINE SIZE_MAX

enum { CHART_LINES = 2 };

static int indent_of(enum entry_kind kind) {
    return kind == ENTRY_CODE ? 4 : 2;
}

static void clear_lines(struct sheet_view *view) {
    for (size_t i = 0; i < view->lines.count; i++) free(view->lines.items[i].text);
    for (size_t i = 0; i < view->layouts.count; i++) table_layout_free(&view->layouts.items[i]);
    view->lines.count = view->layouts.count = 0;
}

static void wrap_entry(struct sheet_view *view, size_t index) {
    const struct sheet_entry *entry = &view->sheet.entries.items[index];
    struct buffer clean = {0};
    text_add_clean(&clean, sheet_text_at(&view->sheet, entry, 0));
    const char *rest = buffer_text(&clean);
    int part = 0;
    do {
        const size_t length = text_line_length(rest, view->width - indent_of(entry->kind) - 1 -
                                                         (part && entry->kind == ENTRY_CODE ? 2 : 0));
        ARRAY_PUSH(view->lines, (struct sheet_line){.entry = index,
                                                    .text = string_printf("%.*s", (int)length, rest),
                                                    .part = part++});
        rest += length + (rest[length] == ' ');
    } while (*rest);
    free(clean.text);
}

static void lay_out(struct sheet_view *view, int width) {
    clear_lines(view);
    view->width = width;
    for (size_t index = 0; index < view->sheet.entries.count; index++) {
        const struct sheet_entry *entry = &view->sheet.entries.items[index];
        int lines = 1;
        if (sheet_starts_block(&view->sheet, index))
            ARRAY_PUSH(view->lines, (struct sheet_line){.entry = BLANK_LINE});
        if (entry->kind == ENTRY_TABLE) {
            size_t end = 0;
            int *widths = sheet_measure_table(&view->sheet, index, &end);
            lines = end > index + 1 && sheet_table_has_titles(entry);
            ARRAY_PUSH(view->layouts,
                       table_lay_out(entry->columns, widths, entry->cell_count, NO_COLUMN, width));
            free(widths);
        } else if (entry->kind == ENTRY_CHART) {
            lines = CHART_LINES;
        } else if (entry->kind != ENTRY_ROW && entry->kind != ENTRY_HEADING) {
            wrap_entry(view, index);
            lines = 0;
        }
        for (int part = 0; part < lines; part++)
            ARRAY_PUSH(view->lines,
                       (struct sheet_line){.entry = index, .layout = view->layouts.count - 1, .part = part});
    }
}

static bool starts_link(const struct sheet_view *view, size_t line) {
    const struct sheet_line *at = &view->lines.items[line];
    return at->entry != BLANK_LINE && !at->part &&
           view->sheet.entries.items[at->entry].link.kind != LINK_NONE;
}

static size_t screen_end(const struct sheet_view *view, const struct sheet_place *place) {
    return MIN(place->top + (size_t)view->height, view->lines.count);
}

/* The line of the selected link if it is on the screen, else the count of lines. */
static size_t selected_line(const struct sheet_view *view, const struct sheet_place *place) {
    for (size_t line = place->top; line < screen_end(view, place); line++)
        if (view->lines.items[line].entry == place->selected && starts_link(view, line)) return line;
    return view->lines.count;
}

/* Keeps the screen full, and the pointer on a link that is on it. */
static void settle(const struct sheet_view *view, struct sheet_place *place) {
    place->top = MIN(place->top, view->lines.count - MIN(view->lines.count, (size_t)view->height));
    if (selected_line(view, place) < view->lines.count) return;
    const size_t wanted = place->selected;
    for (size_t line = place->top; line < screen_end(view, place); line++) {
        if (!starts_link(view, line)) continue;
        place->selected = view->lines.items[line].entry;
        if (place->selected >= wanted) return;
    }
}

static void draw_chart(const struct sheet_view *view, const struct sheet_line *line, struct canvas row) {
    const struct sheet_entry *entry = &view->sheet.entries.items[line->entry];
    const int cells = row.width - 4;
    for (int x = 0; x < cells; x++) {
        const double height = sheet_chart_at(&view->sheet, entry, (size_t)x, (size_t)cells) * CHART_LINES -
                              (CHART_LINES - 1 - line->part);
        if (height <= 0 && line->part == CHART_LINES - 1) canvas_put(row, 2 + x, 0, QUIET, L'·');
        chart_column(row, 2 + x, STYLE(INK_GOOD), height);
    }
}

static void draw_line(const struct sheet_view *view, const struct sheet_line *line, struct canvas row) {
    const struct sheet *sheet = &view->sheet;
    const struct sheet_entry *entry = &sheet->entries.items[line->entry];
    const struct style style = theme_for_tone(entry->tone);
    switch (entry->kind) {
    case ENTRY_HEADING: canvas_title(row, 0, sheet_text_at(sheet, entry, 0), NULL); break;
    case ENTRY_TABLE: table_draw_head(row, 0, &view->layouts.items[line->layout], NO_COLUMN, false); break;
    case ENTRY_CHART: draw_chart(view, line, row); break;
    case ENTRY_ROW:
        for (size_t i = 0; i < entry->cell_count; i++) {
            table_draw_text(row, 0, &view->layouts.items[line->layout], i, style,
                            sheet_text_at(sheet, entry, i));
            table_draw_bar(row, 0, &view->layouts.items[line->layout], i,
                           STYLE(entry->tone == TONE_QUIET ? INK_QUIET : INK_BAR),
                           sheet_fraction_at(sheet, entry, i));
        }
        break;
    default:
        if (entry->kind == ENTRY_BULLET && !line->part)
            canvas_put(row, 0, 0, style, tone_alarms(entry->tone) ? '!' : L'•');
        canvas_text(row, indent_of(entry->kind) + (line->part && entry->kind == ENTRY_CODE ? 2 : 0), 0, style,
                    line->text);
        break;
    }
}

/* Looks at what was drawn, so that it works for every kind of line. */
static void highlight(struct canvas row, const char *search) {
    struct buffer drawn = {0};
    grid_add_line(row.grid, row.y, &drawn);
    for (char *at = drawn.text ? strcasestr(drawn.text, search) : NULL; at; at = strcasestr(at + 1, search)) {
        const char first = *at;
        *at = '\0';
        canvas_restyle(row, text_cells(drawn.text) - row.x, 0, text_cells(search), FILLED(INK_MATCH));
        *at = first;
    }
    free(drawn.text);
}

void sheet_view_draw(struct sheet_view *view, struct sheet_place *place, struct canvas canvas,
                     const char *search) {
    if (canvas.width != view->width) lay_out(view, canvas.width);
    view->height = canvas.height;
    settle(view, place);
    for (size_t at = place->top; at < screen_end(view, place); at++) {
        const struct sheet_line *line = &view->lines.items[at];
        const struct canvas row = canvas_part(canvas, 0, (int)(at - place->top), canvas.width, 1);
        if (line->entry == BLANK_LINE) continue;
        draw_line(view, line, row);
        if (view->sheet.entries.items[line->entry].link.kind != LINK_NONE) {
            if (line->entry == place->selected && !line->part) canvas_select(row, 0, true);
            if (line->entry == place->selected) canvas_restyle(row, 0, 0, row.width, FILLED(INK_SELECTED));
            canvas_hotspot(
                row, (struct hotspot){.width = row.width, .target = &place->selected, .value = line->entry});
        }
        if (search && *search) highlight(row, search);
        if (search && *search && at + 1 == place->match && !starts_link(view, at))
            canvas_put(row, 0, 0, FILLED(INK_MATCH), '/');
    }
    if (place->top) canvas_put(canvas, canvas.width - 1, 0, BOLD(INK_ACCENT), L'↑');
    if (screen_end(view, place) < view->lines.count)
        canvas_put(canvas, canvas.width - 1, canvas.height - 1, BOLD(INK_ACCENT), L'↓');
}

/* Goes to the next link if it is near, and otherwise scrolls, so that no line is out of reach. */
static void step(const struct sheet_view *view, struct sheet_place *place, bool down) {
    const size_t from = selected_line(view, place), end = screen_end(view, place), count = view->lines.count;
    size_t line = from < count ? from : down ? end - 1 : place->top;
    do line += down ? 1 : SIZE_MAX;
    while (line < count && !starts_link(view, line));
    size_t last = line;
    while (line < count && last + 1 < count &&
           view->lines.items[last + 1].entry == view->lines.items[line].entry)
        last++;
    if (line < count && (down ? line <= end : line + 1 >= place->top)) {
        place->selected = view->lines.items[line].entry;
        place->top = MIN(down && last >= end ? place->top + last + 1 - end : place->top, line);
    } else {
        place->top = down ? place->top + 1 : place->top - (place->top > 0);
    }
}

static bool line_matches(const struct sheet_view *view, size_t at, const char *search) {
    const struct sheet_line *line = &view->lines.items[at];
    if (line->entry == BLANK_LINE || line->part) return false;
    const struct sheet_entry *entry = &view->sheet.entries.items[line->entry];
    for (size_t i = 0; i < entry->cell_count; i++)
        if ((entry->kind != ENTRY_ROW || view->layouts.items[line->layout].widths[i]) &&
            text_contains(sheet_text_at(&view->sheet, entry, i), search))
            return true;
    return false;
}

static bool find(const struct sheet_view *view, struct sheet_place *place, size_t from, bool forwards,
                 const char *search) {
    const size_t count = view->lines.count;
    for (size_t tried = 0; search && *search && tried < count; tried++) {
        const size_t at = (from + (forwards ? tried : count - tried)) % count;
        if (!line_matches(view, at, search)) continue;
        place->match = at + 1;
        place->selected = view->lines.items[at].entry;
        if (at < place->top || at >= screen_end(view, place))
            place->top = at - MIN(at, (size_t)view->height / 3);
        return true;
    }
    return false;
}

bool sheet_view_act(struct sheet_view *view, struct sheet_place *place, enum action action,
                    const char *search) {
    const size_t page = (size_t)MAX(view->height - 1, 1), count = view->lines.count;
    if (!count) return false;
    switch (action) {
    case ACT_UP:
    case ACT_DOWN: step(view, place, action == ACT_DOWN); break;
    case ACT_PAGE_UP: place->top -= MIN(place->top, page); break;
    case ACT_PAGE_DOWN: place->top += page; break;
    case ACT_FIRST: *place = (struct sheet_place){0}; break;
    case ACT_LAST: *place = (struct sheet_place){.top = count, .selected = view->sheet.entries.count}; break;
    case ACT_FILTERED: return find(view, place, place->top, true, search);
    case ACT_NEXT_MATCH: return find(view, place, place->match, true, search);
    case ACT_PREVIOUS_MATCH: return find(view, place, place->match + 2 * count - 2, false, search);
    default: return false;
    }
    settle(view, place);
    return true;
}

struct link sheet_view_link(const struct sheet_view *view, const struct sheet_place *place) {
    return selected_line(view, place) < view->lines.count ? view->sheet.entries.items[place->selected].link
                                                          : NO_LINK;
}

void sheet_view_free(struct sheet_view *view) {
    clear_lines(view);
    sheet_free(&view->sheet);
    free(view->lines.items);
    free(view->layouts.items);
    *view = (struct sheet_view){0};
}
