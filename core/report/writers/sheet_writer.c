#include "core/report/writers/sheet_writer.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/base/fitting.h"
#include "core/base/text.h"

enum { NAME_CELLS = 64, BAR_CELLS = 16, CHART_CELLS = 72, SPLIT_CELLS = 40 };

struct writer {
    FILE *out;
    const struct sheet *sheet;
    bool ascii, markdown;
    struct buffer line;
};

static void end_line(struct writer *writer) {
    while (writer->line.length && writer->line.text[writer->line.length - 1] == ' ')
        writer->line.text[--writer->line.length] = '\0';
    struct buffer plain = {0};
    struct text_reader reader = {.at = buffer_text(&writer->line)};
    for (uint32_t c = text_next(&reader); c; c = text_next(&reader))
        text_add_code_point(&plain, writer->ascii && text_ascii_for(c) ? (uint32_t)text_ascii_for(c) : c);
    fprintf(writer->out, "%s\n", buffer_text(&plain));
    buffer_clear(&writer->line);
    free(plain.text);
}

static bool is_alphanumeric(char c) {
    return isalnum((unsigned char)c);
}

/* At a colon: ":fire:", which is also in "std::thread::id". */
static bool starts_emoji(const char *at) {
    const size_t length = strspn(at + 1, "abcdefghijklmnopqrstuvwxyz0123456789_+-");
    return length && at[1 + length] == ':';
}

/* Digits alone are far more often a figure of ours than a commit. */
static bool starts_commit(const char *at) {
    enum { SHORTEST_HASH = 7, LONGEST_HASH = 40 };
    const size_t length = strspn(at, "0123456789abcdef");
    return length >= SHORTEST_HASH && length <= LONGEST_HASH && !is_alphanumeric(at[length]) &&
           strspn(at, "0123456789") < length;
}

/* Whether GitHub would make a mention, a link or an emoji of some part of the word. */
static bool is_live(const char *word, const char *end) {
    for (const char *at = word; at < end; at++) {
        if ((*at == '@' && is_alphanumeric(at[1])) || (*at == '#' && isdigit((unsigned char)at[1])) ||
            (*at == ':' && (text_starts_with(at, "://") || starts_emoji(at))))
            return true;
        if (at > word && is_alphanumeric(at[-1])) continue;
        if ((!strncasecmp(at, "GH-", 3) && isdigit((unsigned char)at[3])) || !strncasecmp(at, "www.", 4) ||
            starts_commit(at))
            return true;
    }
    return false;
}

/* The length of the word at `at`, less its closing punctuation. It stops at what a code span cannot hold in a
 * table. */
static size_t word_length(const char *at) {
    size_t length = strcspn(at, " `|\\");
    while (length && strchr(".,;", at[length - 1])) length--;
    return length;
}

/* GitHub finds mentions and references after it has parsed the Markdown, so neither a backslash nor an entity
 * stops them. A code span does, and unlike a zero-width space it leaves a name as it can be copied. */
static void add_escaped(struct buffer *line, const char *text) {
    struct buffer clean = {0};
    text_add_clean(&clean, text);
    const char *start = buffer_text(&clean);
    for (const char *at = start; *at; at++) {
        const size_t word = at == start || strchr(" `|\\", at[-1]) ? word_length(at) : 0;
        if (is_live(at, at + word)) {
            buffer_printf(line, "`%.*s`", (int)word, at);
            at += word - 1;
            continue;
        }
        const bool inside_word = at > start && is_alphanumeric(at[-1]) && is_alphanumeric(at[1]);
        const bool opens_block = at == start && strchr("#>", *at);
        if (strchr("\\`*[]|~$<&", *at) || (*at == '_' && !inside_word) || opens_block) buffer_add(line, "\\");
        buffer_add_bytes(line, at, 1);
    }
    free(clean.text);
}

static void add_words(struct writer *writer, const char *text) {
    if (writer->markdown)
        add_escaped(&writer->line, text);
    else
        text_add_clean(&writer->line, text);
}

static void add_bar(struct buffer *line, double fraction) {
    const long cells = fraction > 0 ? MAX(lround(fraction * BAR_CELLS), 1) : 0;
    for (long i = 0; i < cells; i++) buffer_add(line, "█");
}

static void add_chart(struct writer *writer, const struct sheet_entry *entry) {
    static const char *const levels[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t cells = MIN(entry->cell_count, (size_t)CHART_CELLS);
    buffer_add(&writer->line, writer->markdown ? "`│" : "  │");
    for (size_t i = 0; i < cells; i++)
        buffer_add(&writer->line, levels[(size_t)ceil(8 * sheet_chart_at(writer->sheet, entry, i, cells))]);
    buffer_add(&writer->line, writer->markdown ? "│`" : "│");
}

/* After the label. */
static void add_split(struct writer *writer, const struct sheet_entry *entry) {

    const struct sheet_cell *segments = sheet_segments(writer->sheet, entry);
    buffer_add(&writer->line, writer->markdown ? " `" : "  ");
    for (size_t i = 0, x = 0; i + 1 < entry->cell_count; i++)
        for (; (int)x < sheet_segment_end(segments, i, SPLIT_CELLS); x++)
            buffer_add(&writer->line, STATE_GLYPHS[segments[i].look]);
    buffer_add(&writer->line, writer->markdown ? "`" : "");
    for (size_t i = 0; i + 1 < entry->cell_count; i++) {
        buffer_printf(&writer->line, writer->markdown ? " `%s` " : "  %s ", STATE_GLYPHS[segments[i].look]);
        add_words(writer, segments[i].text);
    }
}

static void add_cell(struct writer *writer, enum column_kind kind, const char *text, double fraction,
                     int width) {
    struct buffer cell = {0};
    add_bar(&cell, fraction);
    if (writer->markdown) {
        char *shown = text_shown_name(text);
        add_escaped(&cell, shown);
        free(shown);
        buffer_printf(&writer->line, " %s |", buffer_text(&cell));
    } else {
        text_add_fitted(&cell, text, width);
        const int padding = width - text_cells(buffer_text(&cell));
        buffer_printf(&writer->line, "  %*s%s%*s", kind == COLUMN_NUMBER ? padding : 0, "",
                      buffer_text(&cell), kind == COLUMN_NUMBER ? 0 : padding, "");
    }
    free(cell.text);
}

/* The head is written as a row of titles. `fitted` has, for a column that is too narrow, its rows' names. */
static void write_row(struct writer *writer, const struct sheet_entry *head, const struct sheet_entry *row,
                      const int *widths, struct fitting *const *fitted) {
    buffer_add(&writer->line, writer->markdown ? "|" : "");
    for (size_t i = 0; i < head->cell_count; i++)
        if (widths[i])
            add_cell(writer, head->columns[i].kind,
                     row == head ? head->columns[i].title
                     : fitted[i] ? fitted[i][row - head - 1].fitted
                                 : sheet_text_at(writer->sheet, row, i),
                     sheet_fraction_at(writer->sheet, row, i), widths[i]);
    end_line(writer);
}

static struct fitting *fit_column(const struct sheet *sheet, const struct sheet_entry *head, size_t rows,
                                  size_t column, int width) {
    struct fitting *names = memory_alloc(rows, sizeof *names);
    for (size_t i = 0; i < rows; i++)
        names[i] = (struct fitting){.name = sheet_text_at(sheet, head + 1 + i, column), .cells = width};
    fit_distinctly(names, rows);
    return names;
}

static void write_rows(struct writer *writer, const struct sheet_entry *head, size_t rows,
                       const int *widths) {
    struct fitting **fitted = memory_zeroed(head->cell_count, sizeof(struct fitting *));
    for (size_t i = 0; !writer->markdown && i < head->cell_count; i++)
        if (head->columns[i].kind == COLUMN_NAME && widths[i] == NAME_CELLS)
            fitted[i] = fit_column(writer->sheet, head, rows, i, NAME_CELLS);
    for (size_t row = 0; row < rows && !ferror(writer->out); row++)
        write_row(writer, head, head + 1 + row, widths, fitted);
    for (size_t i = 0; i < head->cell_count; i++) {
        for (size_t row = 0; fitted[i] && row < rows; row++) free(fitted[i][row].fitted);
        free(fitted[i]);
    }
    free(fitted);
}

static size_t write_table(struct writer *writer, size_t at) {
    const struct sheet_entry *head = &writer->sheet->entries.items[at];
    size_t end = 0;
    int *widths = sheet_measure_table(writer->sheet, at, &end);
    bool is_last = true;
    for (size_t i = head->cell_count; i-- > 0; is_last &= !widths[i]) {
        if (widths[i] && head->columns[i].kind == COLUMN_BAR) widths[i] = BAR_CELLS;
        /* Nothing has to line up after the last column, so it is never shortened. */
        if (head->columns[i].kind == COLUMN_NAME && !is_last) widths[i] = MIN(widths[i], NAME_CELLS);
    }
    if (end == at + 1) {
        free(widths);
        return end;
    }
    if (writer->markdown || sheet_table_has_titles(head)) write_row(writer, head, head, widths, NULL);
    if (writer->markdown) {
        buffer_add(&writer->line, "|");
        for (size_t i = 0; i < head->cell_count; i++)
            buffer_add(&writer->line, !widths[i]                               ? ""
                                      : head->columns[i].kind == COLUMN_NUMBER ? " ---: |"
                                                                               : " --- |");
        end_line(writer);
    }
    write_rows(writer, head, end - at - 1, widths);
    free(widths);
    return end;
}

/* Indented, which makes it code in Markdown too, and has no fence that a line of it could close. */
static void write_listing(struct writer *writer, const char *lines) {
    struct buffer one = {0};
    while (*lines && !ferror(writer->out)) {
        const size_t length = strcspn(lines, "\n");
        buffer_clear(&one);
        buffer_add_bytes(&one, lines, length);
        buffer_add(&writer->line, "      ");
        text_add_clean(&writer->line, buffer_text(&one));
        end_line(writer);
        lines += length + (lines[length] == '\n');
    }
    free(one.text);
}

static void write_entry(struct writer *writer, const struct sheet_entry *entry, bool is_first) {
    const char *text = sheet_text_at(writer->sheet, entry, 0);
    const bool bold = writer->markdown && entry->kind == ENTRY_TEXT && entry->tone != TONE_PLAIN &&
                      entry->tone != TONE_QUIET;
    switch (entry->kind) {
    case ENTRY_HEADING: buffer_add(&writer->line, !writer->markdown ? "" : is_first ? "## " : "### "); break;
    case ENTRY_BULLET: buffer_add(&writer->line, writer->markdown ? "- " : "  - "); break;
    case ENTRY_REMARK: buffer_add(&writer->line, writer->markdown ? "  - " : "      "); break;
    case ENTRY_CODE: buffer_add(&writer->line, writer->markdown ? "" : "      "); break;
    case ENTRY_CHART: add_chart(writer, entry); break;
    default: buffer_add(&writer->line, bold ? "**" : writer->markdown ? "" : "  "); break;
    }
    const bool is_headline = sheet_is_headline(entry);
    buffer_add(&writer->line, is_headline && writer->markdown ? "**" : "");
    if (entry->kind == ENTRY_CODE)
        text_add_clean(&writer->line, text);
    else
        add_words(writer, text);
    buffer_add(&writer->line, is_headline && writer->markdown ? "**" : "");
    if (entry->kind == ENTRY_SPLIT) add_split(writer, entry);
    if (is_headline && *sheet_text_at(writer->sheet, entry, 1))
        buffer_printf(&writer->line, " (%s)", sheet_text_at(writer->sheet, entry, 1));
    buffer_add(&writer->line, bold ? "**" : "");
    end_line(writer);
}

static bool is_in_list(enum entry_kind kind) {
    return kind == ENTRY_BULLET || kind == ENTRY_REMARK;
}

static void write_sheet(struct writer *writer) {
    const struct sheet *sheet = writer->sheet;
    enum entry_kind last = ENTRY_HEADING;
    for (size_t at = 0; at < sheet->entries.count;) {
        const struct sheet_entry *entry = &sheet->entries.items[at];
        const bool continues =
            entry->kind == ENTRY_CODE ? last == ENTRY_CODE : is_in_list(entry->kind) && is_in_list(last);
        if (at && (writer->markdown ? !continues : sheet_starts_block(sheet, at))) end_line(writer);
        if (writer->markdown && entry->kind == ENTRY_CODE && !continues) fputs("```\n", writer->out);
        last = entry->kind;
        if (entry->kind == ENTRY_TABLE) {
            at = write_table(writer, at);
            continue;
        }
        if (entry->kind == ENTRY_LISTING)
            write_listing(writer, entry->listing);
        else
            write_entry(writer, entry, !at);
        at++;
        if (writer->markdown && last == ENTRY_CODE &&
            (at == sheet->entries.count || entry[1].kind != ENTRY_CODE))
            fputs("```\n", writer->out);
    }
    free(writer->line.text);
}

void sheet_write_text(FILE *out, const struct sheet *sheet, bool ascii) {
    write_sheet(&(struct writer){.out = out, .sheet = sheet, .ascii = ascii});
}

void sheet_write_markdown(FILE *out, const struct sheet *sheet, bool ascii) {
    write_sheet(&(struct writer){.out = out, .sheet = sheet, .ascii = ascii, .markdown = true});
}
