#include "tui/widgets/sheet_view.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/split_bar.h"

#define BLANK_LINE SIZE_MAX

/* On a wide screen a headline's figure stays near enough to be read with it. */
enum { CHART_LINES = 2, ASIDE_GAP = 2, ASIDE_END = 100 };
/* Small enough to wrap at a key press, and large enough that a list of passages costs nothing. */
enum { PASSAGE_BYTES = 16384 };

static int indent_of(enum entry_kind kind, int part) {

    return kind != ENTRY_CODE && kind != ENTRY_LISTING ? 2 : part ? 6 : 4;
}

static int room_for(const struct sheet_view *view, enum entry_kind kind, int part) {
    return view->width - indent_of(kind, part) - 1;
}

static void empty_lines(struct sheet_lines *lines) {
    for (size_t i = 0; i < lines->count; i++) free(lines->items[i].text);
    lines->count = 0;
}

static void clear_lines(struct sheet_view *view) {
    empty_lines(&view->lines);
    empty_lines(&view->passage);
    for (size_t i = 0; i < view->layouts.count; i++) table_layout_free(&view->layouts.items[i]);
    view->line_count = view->layouts.count = 0;
}

/* Counts the lines that the text takes. With `out`, adds them to it as copies of `first`. */
static size_t wrap(const struct sheet_view *view, const char *text, struct sheet_line first,
                   struct sheet_lines *out) {
    const enum entry_kind kind = view->sheet.entries.items[first.entry].kind;
    const int aside =
        kind == ENTRY_BULLET
            ? text_cells(sheet_text_at(&view->sheet, &view->sheet.entries.items[first.entry], 1))
            : 0;
    struct buffer clean = {0};
    text_add_clean(&clean, text);
    const char *rest = buffer_text(&clean);
    struct sheet_line line = first;
    do {
        const size_t length =
            text_line_length(rest, MAX(room_for(view, kind, line.part) - (aside ? aside + ASIDE_GAP : 0), 1));
        if (out) {
            line.text = string_printf("%.*s", (int)length, rest);
            ARRAY_PUSH(*out, line);
        }
        line.part++;
        line.number++;
        rest += length + (rest[length] == ' ');
    } while (*rest);
    free(clean.text);
    return line.number - first.number;
}

static char *source_of(const struct sheet_line *line) {
    const size_t length = (size_t)(line->source_end - line->source);
    char *text = memory_alloc(length + 1, 1);
    *(char *)mempcpy(text, line->source, length) = '\0';
    return text;
}

static bool plainly_fits(const char *at, const char *end, int cells) {
    if (end - at > cells) return false;
    while (at < end && *at >= ' ' && *at <= '~') at++;
    return at == end;
}

/* Like wrap(). */
static size_t wrap_passage(const struct sheet_view *view, const struct sheet_line *passage,
                           struct sheet_lines *out) {
    const int room = room_for(view, ENTRY_LISTING, 0);
    struct sheet_line line = *passage;
    for (; line.source < passage->source_end; line.source = line.source_end + (*line.source_end == '\n')) {
        line.source_end = strchrnul(line.source, '\n');
        if (!out && plainly_fits(line.source, line.source_end, room)) {
            line.number++;
            continue;
        }
        char *text = source_of(&line);
        line.number += wrap(view, text, line, out);
        free(text);
    }
    return line.number - passage->number;
}

static void add_line(struct sheet_view *view, struct sheet_line line) {
    line.number = view->line_count;
    view->line_count += line.source ? wrap_passage(view, &line, NULL) : 1;
    ARRAY_PUSH(view->lines, line);
}

static bool goes_on(const struct sheet_view *view) {
    return !view->task || task_continues(view->task);
}

/* False if it was cancelled. */
static bool add_passages(struct sheet_view *view, size_t entry) {
    for (const char *at = view->sheet.entries.items[entry].listing; *at;) {
        if (!goes_on(view)) return false;
        const char *end = strchrnul(at + strnlen(at, PASSAGE_BYTES), '\n');
        end += *end == '\n';
        add_line(view, (struct sheet_line){.entry = entry, .source = at, .source_end = end});
        at = end;
    }
    return true;
}

/* The line of that number, or the passage that holds it. O(log lines). */
static const struct sheet_line *holder_of(const struct sheet_view *view, size_t number) {
    size_t from = 0, to = view->lines.count;
    while (to - from > 1) {
        const size_t middle = from + (to - from) / 2;
        *(view->lines.items[middle].number <= number ? &from : &to) = middle;
    }
    return &view->lines.items[from];
}

/* It lasts until the next call. */
static const struct sheet_line *line_at(struct sheet_view *view, size_t number) {
    const struct sheet_line *holder = holder_of(view, number);
    if (!holder->source) return holder;
    if (!view->passage.count || view->passage.items[0].number != holder->number) {
        empty_lines(&view->passage);
        wrap_passage(view, holder, &view->passage);
    }
    return &view->passage.items[number - holder->number];
}

/* False if it was cancelled. */
static bool lay_out(struct sheet_view *view, int width) {
    if (view->task) task_stage(view->task, "Wrapping lines", 0, 1);
    clear_lines(view);
    view->width = width;
    view->picture_height = view->picture.height;
    for (size_t index = 0; index < view->sheet.entries.count; index++) {
        const struct sheet_entry *entry = &view->sheet.entries.items[index];
        int lines = 1;
        if (view->task) task_advance(view->task, (double)index / (double)view->sheet.entries.count);
        if (sheet_starts_block(&view->sheet, index)) add_line(view, (struct sheet_line){.entry = BLANK_LINE});
        if (entry->kind == ENTRY_TABLE) {
            size_t end = 0;
            int *widths = sheet_measure_table(&view->sheet, index, &end);
            lines = end > index + 1 && sheet_table_has_titles(entry);
            ARRAY_PUSH(view->layouts,
                       table_lay_out(entry->columns, widths, entry->cell_count, NO_COLUMN, width));
            free(widths);
        } else if (entry->kind == ENTRY_CHART) {
            lines = CHART_LINES;
        } else if (entry->kind == ENTRY_SPLIT) {
            lines = split_bar_lines(&view->sheet, entry, width);
        } else if (entry->kind == ENTRY_PICTURE) {
            lines = view->picture.height;
        } else if (entry->kind == ENTRY_LISTING) {
            if (!add_passages(view, index)) return false;
            lines = 0;
        } else if (entry->kind != ENTRY_ROW && entry->kind != ENTRY_HEADING) {
            view->line_count +=
                wrap(view, sheet_text_at(&view->sheet, entry, 0),
                     (struct sheet_line){.number = view->line_count, .entry = index}, &view->lines);
            lines = 0;
        }
        for (int part = 0; part < lines; part++)
            add_line(view,
                     (struct sheet_line){.entry = index, .layout = view->layouts.count - 1, .part = part});
    }
    return true;
}

int sheet_view_measure(struct sheet_view *view, int width) {
    lay_out(view, width);
    view->width = 0;
    return (int)view->line_count;
}

static bool starts_link(const struct sheet_view *view, size_t line) {
    const struct sheet_line *at = holder_of(view, line);
    return at->entry != BLANK_LINE && !at->part &&
           view->sheet.entries.items[at->entry].link.kind != LINK_NONE;
}

static size_t screen_end(const struct sheet_view *view, const struct sheet_place *place) {
    return MIN(place->top + (size_t)view->height, view->line_count);
}

/* The line of the selected link if it is on the screen, else the count of lines. */
static size_t selected_line(const struct sheet_view *view, const struct sheet_place *place) {
    for (size_t line = place->top; line < screen_end(view, place); line++)
        if (holder_of(view, line)->entry == place->selected && starts_link(view, line)) return line;
    return view->line_count;
}

/* Keeps the screen full, and the pointer on a link that is on it. */
static void settle(const struct sheet_view *view, struct sheet_place *place) {
    place->top = MIN(place->top, view->line_count - MIN(view->line_count, (size_t)view->height));
    if (selected_line(view, place) < view->line_count) return;
    const size_t wanted = place->selected;
    for (size_t line = place->top; line < screen_end(view, place); line++) {
        if (!starts_link(view, line)) continue;
        place->selected = holder_of(view, line)->entry;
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

/* A split or a picture is drawn whole, off the screen, so that it can scroll by lines. */
static void draw_drawing(const struct sheet_view *view, const struct sheet_line *line, struct canvas rest) {
    const struct sheet_entry *entry = &view->sheet.entries.items[line->entry];
    const bool is_split = entry->kind == ENTRY_SPLIT;
    struct grid whole = {.ascii = rest.grid->ascii, .color = rest.grid->color};
    const struct canvas canvas =
        grid_begin(&whole, rest.width,
                   is_split ? split_bar_lines(&view->sheet, entry, rest.width) : view->picture.height);
    if (is_split)
        split_bar_draw_entry(canvas, &view->sheet, entry);
    else
        view->picture.draw(canvas, view->picture.context);
    for (int y = 0; y < MIN(whole.height - line->part, rest.height); y++)
        memcpy(&rest.grid->cells[(size_t)(rest.y + y) * (size_t)rest.grid->width + (size_t)rest.x],
               &whole.cells[(size_t)(line->part + y) * (size_t)whole.width],
               (size_t)whole.width * sizeof *whole.cells);
    grid_free(&whole);
}

static void draw_line(const struct sheet_view *view, const struct sheet_line *line, struct canvas row) {
    const struct sheet *sheet = &view->sheet;
    const struct sheet_entry *entry = &sheet->entries.items[line->entry];
    struct style style = theme_for_tone(entry->tone);
    style.bold |= sheet_is_headline(entry);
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
        canvas_text(row, indent_of(entry->kind, line->part), 0, style, line->text);
        if (!line->part)
            canvas_text_right(row, MIN(row.width - 1, (int)ASIDE_END), 0, BOLD(INK_GOOD),
                              sheet_text_at(sheet, entry, 1));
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
    /* In ASCII the arrows are letters, which must not touch the text. */
    const struct canvas margin = canvas_part(canvas, canvas.width - 1, 0, 1, canvas.height);
    canvas.width -= canvas.grid->ascii;
    if ((canvas.width != view->width || view->picture.height != view->picture_height) &&
        !lay_out(view, canvas.width)) {
        clear_lines(view);
        view->width = 0;
        return;
    }
    view->height = canvas.height;
    settle(view, place);
    for (size_t at = place->top; at < screen_end(view, place); at++) {
        const struct sheet_line *line = line_at(view, at);
        const struct canvas row = canvas_part(canvas, 0, (int)(at - place->top), canvas.width, 1);
        if (line->entry == BLANK_LINE) continue;
        const enum entry_kind kind = view->sheet.entries.items[line->entry].kind;
        const int y = (int)(at - place->top);
        if (kind != ENTRY_SPLIT && kind != ENTRY_PICTURE)
            draw_line(view, line, row);
        else if (!line->part || !y)
            draw_drawing(view, line, canvas_part(canvas, 0, y, canvas.width, canvas.height - y));
        if (view->sheet.entries.items[line->entry].link.kind != LINK_NONE) {
            /* A split keeps its colours, so only its label is marked. */
            const int marked =
                kind == ENTRY_SPLIT
                    ? text_cells(sheet_text_at(&view->sheet, &view->sheet.entries.items[line->entry], 0)) + 3
                    : row.width;
            if (line->entry == place->selected && !line->part)
                canvas_select(canvas_part(row, 0, 0, marked, 1), 0, true);
            if (line->entry == place->selected && kind != ENTRY_SPLIT)
                canvas_restyle(
                    row, 0, 0, row.width,
                    (struct style){.ink = INK_SELECTED,
                                   .filled = true,
                                   .bold = sheet_is_headline(&view->sheet.entries.items[line->entry])});
            canvas_hotspot(
                row, (struct hotspot){.width = row.width, .target = &place->selected, .value = line->entry});
        }
        if (search && *search) highlight(row, search);
        if (search && *search && at + 1 == place->match && !starts_link(view, at))
            canvas_put(row, 0, 0, FILLED(INK_MATCH), '/');
    }
    if (place->top) canvas_put(margin, 0, 0, BOLD(INK_ACCENT), L'↑');
    if (screen_end(view, place) < view->line_count)
        canvas_put(margin, 0, canvas.height - 1, BOLD(INK_ACCENT), L'↓');
}

/* Goes to the next link if it is near, and otherwise scrolls, so that no line is out of reach. */
static void step(const struct sheet_view *view, struct sheet_place *place, bool down) {
    const size_t from = selected_line(view, place), end = screen_end(view, place), count = view->line_count;
    size_t line = from < count ? from : down ? end - 1 : place->top;
    bool is_near = true;
    do {
        line += down ? 1 : SIZE_MAX;
        is_near = line < count && (down ? line <= end : line + 1 >= place->top);
    } while (is_near && !starts_link(view, line));
    if (is_near) {
        size_t last = line;
        while (last + 1 < count && holder_of(view, last + 1)->entry == holder_of(view, line)->entry) last++;
        place->selected = holder_of(view, line)->entry;
        place->top = MIN(down && last >= end ? place->top + last + 1 - end : place->top, line);
    } else {
        place->top = down ? place->top + 1 : place->top - (place->top > 0);
    }
}

static bool source_matches(const struct sheet_line *line, const char *search) {
    char *text = source_of(line);
    const bool matches = text_contains(text, search);
    free(text);
    return matches;
}

static bool line_matches(const struct sheet_view *view, const struct sheet_line *line, const char *search) {
    if (line->entry == BLANK_LINE || line->part) return false;
    if (line->source) return source_matches(line, search);
    const struct sheet_entry *entry = &view->sheet.entries.items[line->entry];
    for (size_t i = 0; i < entry->cell_count; i++)
        if ((entry->kind != ENTRY_ROW || view->layouts.items[line->layout].widths[i]) &&
            text_contains(sheet_text_at(&view->sheet, entry, i), search))
            return true;
    return false;
}

static bool find(struct sheet_view *view, struct sheet_place *place, size_t from, bool forwards,
                 const char *search) {
    const size_t count = view->line_count;
    const struct sheet_line *promising = NULL;
    if (view->task) task_stage(view->task, "Searching", 0, 1);
    for (size_t tried = 0; search && *search && tried < count; tried++) {
        const size_t at = (from + (forwards ? tried : count - tried)) % count;
        const struct sheet_line *holder = holder_of(view, at);
        /* Giving up is not the same as finding nothing. */
        if (view->task && !task_advance(view->task, (double)tried / (double)count)) return true;
        /* A passage without a match is passed over whole, and never wrapped. */
        if (holder->source && holder != promising && !source_matches(holder, search)) {
            const size_t end = holder == &ARRAY_LAST(view->lines) ? count : holder[1].number;
            tried += forwards ? end - 1 - at : at - holder->number;
            continue;
        }
        promising = holder;
        if (!line_matches(view, line_at(view, at), search)) continue;
        place->match = at + 1;
        place->selected = holder_of(view, at)->entry;
        if (at < place->top || at >= screen_end(view, place))
            place->top = at - MIN(at, (size_t)view->height / 3);
        return true;
    }
    return false;
}

bool sheet_view_act(struct sheet_view *view, struct sheet_place *place, enum action action,
                    const char *search) {
    const size_t page = (size_t)MAX(view->height - 1, 1), count = view->line_count;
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
    return selected_line(view, place) < view->line_count ? view->sheet.entries.items[place->selected].link
                                                         : NO_LINK;
}

void sheet_view_free(struct sheet_view *view) {
    clear_lines(view);
    sheet_free(&view->sheet);
    free(view->lines.items);
    free(view->passage.items);
    free(view->layouts.items);
    *view = (struct sheet_view){0};
}
