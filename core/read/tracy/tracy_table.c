#include "core/read/tracy/tracy_table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/base/text.h"

static const char GPU_LENGTH_TITLE[] = "gpuexecutiontime";

/* A title is compared by its letters and digits, in lower case. */
static const struct {
    const char *title;
    enum tracy_role role;
} TITLES[] = {
    {"name", TRACY_NAME},
    {"zonename", TRACY_NAME},
    {"srcfile", TRACY_FILE},
    {"srcline", TRACY_LINE},
    {"totalns", TRACY_TOTAL},
    {"totaltime", TRACY_TOTAL},
    {"counts", TRACY_COUNT},
    {"count", TRACY_COUNT},
    {"meanns", TRACY_MEAN},
    {"mean", TRACY_MEAN},
    {"minns", TRACY_MIN},
    {"maxns", TRACY_MAX},
    {"stdns", TRACY_STDDEV},
    {"totalperc", TRACY_SHARE},
    {"percentilens", TRACY_EXTRA_FIGURE},
    {"truncatedmeanns", TRACY_EXTRA_FIGURE},
    {"nssincestart", TRACY_START},
    {"timefromstartofprogram", TRACY_START},
    {"exectimens", TRACY_LENGTH},
    {GPU_LENGTH_TITLE, TRACY_LENGTH},
    {"thread", TRACY_THREAD},
    {"value", TRACY_VALUE},
    {"messagename", TRACY_MESSAGE},
};

struct plain_title {
    char text[32]; /* longer than any of TITLES */
};

static struct plain_title plain_title(struct field title) {
    struct plain_title plain = {{0}};
    for (size_t i = 0, length = 0; i < title.length && length + 1 < sizeof plain.text; i++)
        if (isalnum((unsigned char)title.text[i]))
            plain.text[length++] = (char)tolower((unsigned char)title.text[i]);
    return plain;
}

static const enum {
    NO_NUMBER,
    WHOLE_NUMBER,
    ANY_NUMBER
} NUMBERS[TRACY_ROLE_COUNT] = {
    [TRACY_LINE] = WHOLE_NUMBER,   [TRACY_TOTAL] = WHOLE_NUMBER,  [TRACY_COUNT] = WHOLE_NUMBER,
    [TRACY_MIN] = WHOLE_NUMBER,    [TRACY_MAX] = WHOLE_NUMBER,    [TRACY_START] = WHOLE_NUMBER,
    [TRACY_LENGTH] = WHOLE_NUMBER, [TRACY_THREAD] = WHOLE_NUMBER, [TRACY_MEAN] = ANY_NUMBER,
    [TRACY_STDDEV] = ANY_NUMBER,   [TRACY_SHARE] = ANY_NUMBER,    [TRACY_EXTRA_FIGURE] = ANY_NUMBER,
    [TRACY_MESSAGE] = ANY_NUMBER,
};

static enum tracy_role role_titled(struct field title) {
    const struct plain_title plain = plain_title(title);
    for (size_t i = 0; i < COUNT_OF(TITLES); i++)
        if (!strcmp(plain.text, TITLES[i].title)) return TITLES[i].role;
    return TRACY_OTHER;
}

static const char *title_of(enum tracy_role role) {
    static const char *const titles[TRACY_ROLE_COUNT] = {
        [TRACY_FILE] = "source file", [TRACY_LINE] = "source line", [TRACY_TOTAL] = "total",
        [TRACY_COUNT] = "count",      [TRACY_MIN] = "minimum",      [TRACY_MAX] = "maximum",
        [TRACY_START] = "start",      [TRACY_LENGTH] = "duration",  [TRACY_THREAD] = "thread",
        [TRACY_MEAN] = "mean",        [TRACY_STDDEV] = "deviation", [TRACY_SHARE] = "percentage"};
    return titles[role] ? titles[role] : "figure";
}

static void try_separator(struct tracy_table *table, const char *line) {
    fields_split_raw(&table->fields, line, table->separator);
    const struct field *titles = table->fields.list.items;
    size_t count = table->fields.list.count;
    while (count && strspn(titles[count - 1].text, "\" ") >= titles[count - 1].length) count--;
    if (count > TRACY_MAX_COLUMNS) return;
    bool *has = memset(table->has, 0, sizeof table->has);
    table->of_gpu = false;
    for (size_t i = 0; i < count; i++) {
        const enum tracy_role role = role_titled(titles[i]);
        table->roles[i] = has[role] ? TRACY_OTHER : role;
        has[role] = true;
        if (table->roles[i] == TRACY_LENGTH)
            table->of_gpu = !strcmp(plain_title(titles[i]).text, GPU_LENGTH_TITLE);
    }
    table->column_count = count;
    if (has[TRACY_MESSAGE] && has[TRACY_TOTAL])
        table->mode = TRACY_MESSAGES;
    else if (has[TRACY_NAME] && has[TRACY_START] && has[TRACY_LENGTH])
        table->mode = TRACY_EVENTS;
    else if (has[TRACY_NAME] && has[TRACY_TOTAL] && has[TRACY_COUNT])
        table->mode = TRACY_TOTALS;
}

/* Any run of punctuation between two words may be the separator; the right one reveals the titles. */
void tracy_table_read_header(struct tracy_table *table, const char *line) {
    enum { LONGEST_HEADER = 4096 };
    table->mode = TRACY_NO_HEADER;
    if (strlen(line) > LONGEST_HEADER) return;
    for (const char *at = line; *at && table->mode == TRACY_NO_HEADER;) {
        size_t run = 0;
        while (at[run] && !isalnum((unsigned char)at[run]) && at[run] != '_') run++;
        size_t from = MIN(strspn(at, "\" "), run), to = run;
        while (to > from && (at[to - 1] == '"' || at[to - 1] == ' ')) to--;
        if (run && to - from < sizeof table->separator) {
            snprintf(table->separator, sizeof table->separator, "%.*s", to > from ? (int)(to - from) : 1,
                     to > from ? at + from : " ");
            try_separator(table, line);
        }
        at += MAX(run, 1);
    }
}

bool tracy_table_is_blank(const struct tracy_table *table, const char *line) {
    while (*line && (strchr(table->separator, *line) || strchr("\" \t\x1a", *line))) line++;
    return !*line;
}

static bool is_required(const struct tracy_table *table, enum tracy_role role) {
    return table->mode == TRACY_TOTALS ? role == TRACY_TOTAL || role == TRACY_COUNT : role == TRACY_START;
}

/* Why a way of reading a line fails. The one that got furthest makes the message. */
struct misfit {
    size_t column;
    enum number_status status;
    struct field field;
};

static enum number_status read_field(const struct tracy_table *table, enum tracy_role role,
                                     struct field field, struct tracy_row *row) {
    const char decimal_mark = *table->separator == ';' ? ',' : '.';
    int64_t number = 0;
    if (role == TRACY_FILE) {
        row->file = field;
        /* A number here means that the fields have slipped. */
        return field_integer(field, decimal_mark, &number) == NUMBER_READ ? NUMBER_NOT : NUMBER_READ;
    }
    if (role == TRACY_VALUE) row->filled[role] = field.length > 0;
    if (!NUMBERS[role]) return NUMBER_READ;
    const enum number_status status = NUMBERS[role] == WHOLE_NUMBER
                                          ? field_integer(field, decimal_mark, &row->integers[role])
                                          : field_real(field, decimal_mark, &row->reals[role]);
    row->filled[role] = status == NUMBER_READ;
    return status == NUMBER_EMPTY && !is_required(table, role) ? NUMBER_READ : status;
}

/* Reads the line with `extra` separators inside the name. */
static bool fits(const struct tracy_table *table, size_t extra, struct tracy_row *row,
                 struct misfit *misfit) {
    const struct field *fields = table->fields.list.items;
    const size_t count = table->fields.list.count;
    memset(row->filled, 0, sizeof row->filled);
    row->file = (struct field){"", 0};
    size_t at = 0;
    for (size_t column = 0; column < table->column_count; column++, at++) {
        const enum tracy_role role = table->roles[column];
        if (role == TRACY_NAME) at += extra;
        const struct field field = at < count ? fields[at] : (struct field){"", 0};
        const enum number_status status = at >= count && role != TRACY_VALUE && role != TRACY_OTHER
                                              ? NUMBER_EMPTY
                                              : read_field(table, role, field, row);
        if (status == NUMBER_READ) continue;
        *misfit = (struct misfit){column, status, field};
        return false;
    }
    /* A plot's row has no source; a zone's row has a duration and, if the file has threads, a thread. */
    const bool is_plot = !row->filled[TRACY_LENGTH] && !row->filled[TRACY_LINE] && !row->filled[TRACY_THREAD];
    const bool is_zone =
        row->filled[TRACY_LENGTH] && (row->filled[TRACY_THREAD] || !table->has[TRACY_THREAD]);
    for (size_t column = 0; table->mode == TRACY_EVENTS && !is_plot && !is_zone; column++) {
        *misfit = (struct misfit){column, NUMBER_EMPTY, {"", 0}};
        if (table->roles[column] == (row->filled[TRACY_LENGTH] ? TRACY_THREAD : TRACY_LENGTH)) return false;
    }
    for (; at < count && table->roles[table->column_count - 1] != TRACY_VALUE; at++) {
        if (!field_trim(fields[at]).length) continue;
        *misfit = (struct misfit){table->column_count, NUMBER_NOT, fields[at]};
        return false;
    }
    return true;
}

static void join_name(struct tracy_table *table, size_t extra, struct tracy_row *row) {
    size_t first = 0;
    while (table->roles[first] != TRACY_NAME) first++;
    buffer_clear(&table->name);
    for (size_t i = first; i <= first + extra; i++) {
        if (i > first) buffer_add(&table->name, table->separator);
        buffer_add_bytes(&table->name, table->fields.list.items[i].text, table->fields.list.items[i].length);
    }
    const struct field name = field_trim((struct field){table->name.text, table->name.length});
    table->name.text[name.text - table->name.text + (ptrdiff_t)name.length] = '\0';
    row->name = name.text;
}

/* Counts the ways, up to two, in which the fields fit the header, and reads the first. Names hold raw
 * separators, so the run of numbers is the only anchor. */
static size_t find_fits(struct tracy_table *table, struct tracy_row *row, struct misfit *furthest) {
    size_t found = 0;
    const size_t count = table->fields.list.count;
    for (size_t extra = 0; found < 2 && (!extra || table->column_count + extra <= count + 1); extra++) {
        struct tracy_row other;
        struct misfit misfit = {0};
        if (fits(table, extra, found ? &other : row, &misfit)) {
            /* A zone's text may end in what looks like a plot's row; that is no second reading. */
            if (found && table->mode == TRACY_EVENTS && !other.filled[TRACY_LENGTH]) continue;
            if (!found++) join_name(table, extra, row);
        } else if (!furthest->field.text || misfit.column > furthest->column) {
            *furthest = misfit;
        }
    }
    return found;
}

static bool explain(const struct tracy_table *table, const struct misfit *misfit, struct error *error) {
    const int length = (int)MIN(misfit->field.length, 40);
    const char *text = misfit->field.text;
    if (misfit->column == table->column_count)
        return error_set(error, "it has more fields than the header, from \"%.*s\" on", length, text);
    const char *title = title_of(table->roles[misfit->column]);
    switch (misfit->status) {
    case NUMBER_EMPTY: return error_set(error, "its %s is missing", title);
    case NUMBER_ROUNDED:
        return error_set(error, "its %s, %.*s, was rounded by a spreadsheet and has lost digits", title,
                         length, text);
    case NUMBER_AMBIGUOUS:
        return error_set(error, "its %s, %.*s, could have a decimal mark or a thousands separator", title,
                         length, text);
    default: return error_set(error, "\"%.*s\" cannot be its %s", length, text, title);
    }
}

bool tracy_table_match(struct tracy_table *table, const char *line, struct tracy_row *row,
                       struct error *error) {
    struct misfit furthest = {0};
    size_t found = 0;
    if (strchr(line, '"') && fields_split_quoted(&table->fields, line, table->separator))
        found = find_fits(table, row, &furthest);
    if (!found) {
        fields_split_raw(&table->fields, line, table->separator);
        found = find_fits(table, row, &furthest);
    }
    if (found)
        table->in_text = found == 1 && row->filled[TRACY_LENGTH] && row->filled[TRACY_VALUE] &&
                         table->roles[table->column_count - 1] == TRACY_VALUE;
    if (found > 1)
        return error_set(
            error, "it can be read in two ways, because its name or text holds numbers between separators");
    return found || explain(table, &furthest, error);
}

/* Digits alone, as Tracy writes them. A program's own "1, 2, 3" has spaces. */
static bool is_bare_integer(struct field field) {
    size_t digits = 0;
    while (digits < field.length && isdigit((unsigned char)field.text[digits])) digits++;
    return digits && digits == field.length;
}

static bool is_file_name(struct field field) {
    const char *dot = memrchr(field.text, '.', field.length);
    return dot && dot + 1 < field.text + field.length && isalpha((unsigned char)dot[1]);
}

/* When in doubt it is a row: a refusal names the line, but a row taken for text would be lost unseen. */
static bool resembles_row(const struct tracy_table *table) {
    enum { FEWEST_INTEGERS = 2 }; /* of a zone's four, so that a row with two spoilt ones is still known */
    const struct field *fields = table->fields.list.items;
    const size_t count = table->fields.list.count;
    size_t integers = 0;
    for (size_t i = 0; i < count; i++) {
        /* A second export's header, or a name, a source file and a line. */
        if (count > 1 && role_titled(fields[i]) == TRACY_START) return true;
        if (!is_bare_integer(fields[i])) continue;
        if (i >= 2 && is_file_name(fields[i - 1])) return true;
        integers++;
    }
    return count + 1 >= table->column_count && integers >= FEWEST_INTEGERS;
}

bool tracy_table_continues_text(struct tracy_table *table, const char *line) {
    if (!table->in_text) return false;
    /* A zone's rows come together, so a damaged one most often begins like the one before. */
    const char *const name = buffer_text(&table->name);
    if (text_starts_with(line, name) && text_starts_with(line + strlen(name), table->separator)) return false;
    if (!strchr(line, '"') || !fields_split_quoted(&table->fields, line, table->separator))
        fields_split_raw(&table->fields, line, table->separator);
    return !resembles_row(table);
}

void tracy_table_free(struct tracy_table *table) {
    fields_free(&table->fields);
    free(table->name.text);
    table->name = (struct buffer){0};
}
