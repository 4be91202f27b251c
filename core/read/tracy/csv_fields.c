#include "core/read/tracy/csv_fields.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/base/text.h"

enum { LONGEST_NUMBER = 63, MOST_DIGITS = 18 };

void fields_split_raw(struct fields *fields, const char *line, const char *separator) {
    const size_t step = strlen(separator);
    fields->list.count = 0;
    for (;;) {
        const char *end = step == 1 ? strchr(line, *separator) : strstr(line, separator);
        ARRAY_PUSH(fields->list, (struct field){line, end ? (size_t)(end - line) : strlen(line)});
        if (!end) return;
        line = end + step;
    }
}

/* Copies a quoted field's content to `*to`. Returns what follows its closing quote, or NULL. */
static const char *unquote(const char *from, char **to) {
    for (from++; *from; from++) {
        if (*from == '"' && *++from != '"') return from;
        *(*to)++ = *from;
    }
    return NULL;
}

bool fields_split_quoted(struct fields *fields, const char *line, const char *separator) {
    const char *padding = *separator == ' ' ? "" : " ";
    fields->list.count = 0;
    /* Sized once, since unquoting only shortens, so that the fields do not move. */
    buffer_clear(&fields->unquoted);
    buffer_add(&fields->unquoted, line);
    for (char *to = fields->unquoted.text;; line += strlen(separator)) {
        const char *first = line + strspn(line, padding), *start = to;
        if (*first == '"') {
            line = unquote(first, &to);
            if (!line) return false;
            line += strspn(line, padding);
            if (*line && !text_starts_with(line, separator)) return false;
            ARRAY_PUSH(fields->list, (struct field){start, (size_t)(to - start)});
        } else {
            const char *end = strstr(line, separator);
            ARRAY_PUSH(fields->list, (struct field){line, end ? (size_t)(end - line) : strlen(line)});
            line += ARRAY_LAST(fields->list).length;
        }
        if (!*line) return true;
    }
}

void fields_free(struct fields *fields) {
    free(fields->list.items);
    free(fields->unquoted.text);
    *fields = (struct fields){0};
}

struct field field_trim(struct field field) {
    static const char no_break_space[] = "\xc2\xa0";
    for (size_t before = 0; before != field.length;) {
        before = field.length;
        const size_t lead = field.length >= 2 && !memcmp(field.text, no_break_space, 2)
                                ? 2
                                : field.length && isblank((unsigned char)*field.text);
        field = (struct field){field.text + lead, field.length - lead};
        field.length -= field.length >= 2 && !memcmp(field.text + field.length - 2, no_break_space, 2)
                            ? 2
                            : field.length && isblank((unsigned char)field.text[field.length - 1]);
    }
    return field;
}

/* A number taken apart: its digits, where the decimal point falls among them, and its sign. */
struct numeral {
    char digits[LONGEST_NUMBER + 1];
    int count, point;
    bool negative;
    bool could_be_grouped; /* "1.000": the mark was taken as decimal, but is followed by three digits */
};

/* The length of a space or apostrophe that groups thousands, else 0. */
static size_t grouping_at(const char *at) {
    static const char *const marks[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (text_starts_with(at, marks[i])) return strlen(marks[i]);
    return 0;
}

/* The last point or comma is the decimal mark, unless it repeats, or is not the file's and groups three
 * digits. */
static const char *find_decimal_mark(const char *text, char decimal_mark, bool whole) {
    const char *last = NULL;
    for (const char *at = strpbrk(text, ".,"); at; at = strpbrk(at + 1, ".,")) last = at;
    if (!last || strchr(text, *last) != last) return NULL;
    const bool groups = strpbrk(text, ".,") == last && last - text <= 3 && *text != '0' &&
                        strspn(last + 1, "0123456789") == 3 && !last[4];
    if (!groups) return last;
    return (whole ? *last == decimal_mark && !strcmp(last + 1, "000") : *last == decimal_mark || *last == '.')
               ? last
               : NULL;
}

static bool read_numeral(struct field field, char decimal_mark, bool whole, struct numeral *numeral) {
    char text[LONGEST_NUMBER + 1];
    if (field.length > LONGEST_NUMBER) return false;
    memcpy(text, field.text, field.length);
    text[field.length] = '\0';
    *numeral = (struct numeral){.point = -1, .negative = *text == '-'};
    const char *at = text + (*text == '-' || *text == '+'),
               *mark = find_decimal_mark(at, decimal_mark, whole);
    numeral->could_be_grouped = mark && mark - at <= 3 && *at != '0' && !strcmp(mark + 1, "000");
    while (*at && *at != 'e' && *at != 'E') {
        const size_t grouping = *at == '.' || *at == ',' ? 1 : grouping_at(at);
        if (at == mark)
            numeral->point = numeral->count;
        else if (isdigit((unsigned char)*at))
            numeral->digits[numeral->count++] = *at;
        else if (!grouping || !numeral->count || numeral->point >= 0 ||
                 strspn(at + grouping, "0123456789") != 3)
            return false;
        at += MAX(grouping, 1);
    }
    if (numeral->point < 0) numeral->point = numeral->count;
    if (!*at) return numeral->count > 0;
    char *end = NULL;
    const long exponent = strtol(at + 1, &end, 10);

    numeral->point += (int)CLAMP(exponent, -400, 400);
    return numeral->count && end != at + 1 && !*end;
}

enum number_status field_integer(struct field field, char decimal_mark, int64_t *integer) {
    size_t plain = 0;
    for (*integer = 0;
         plain < MIN(field.length, (size_t)MOST_DIGITS) && isdigit((unsigned char)field.text[plain]); plain++)
        *integer = *integer * 10 + (field.text[plain] - '0');
    if (plain && plain == field.length) return NUMBER_READ;
    field = field_trim(field);
    if (!field.length) return NUMBER_EMPTY;
    struct numeral numeral;
    if (!read_numeral(field, decimal_mark, true, &numeral) || numeral.point > MOST_DIGITS) return NUMBER_NOT;
    if (numeral.point > numeral.count) return NUMBER_ROUNDED;
    *integer = 0;
    for (int i = 0; i < numeral.count; i++) {
        if (i < numeral.point)
            *integer = *integer * 10 + (numeral.digits[i] - '0');
        else if (numeral.digits[i] != '0')
            return NUMBER_NOT;
    }
    if (numeral.negative) *integer = -*integer;
    return numeral.could_be_grouped ? NUMBER_AMBIGUOUS : NUMBER_READ;
}

enum number_status field_real(struct field field, char decimal_mark, double *real) {
    field = field_trim(field);
    *real = NAN;
    if (!field.length) return NUMBER_EMPTY;
    const size_t sign = *field.text == '-';
    const bool named =
        field.length >= sign + 3 && field.length <= 10 &&
        (!strncasecmp(field.text + sign, "nan", 3) || !strncasecmp(field.text + sign, "inf", 3));
    if (named || *field.text == '#') return NUMBER_READ;
    if (field.text[field.length - 1] == '%') field = field_trim((struct field){field.text, field.length - 1});
    struct numeral numeral;
    if (!read_numeral(field, decimal_mark, false, &numeral)) return NUMBER_NOT;
    char *plain = string_printf("%s0.%se%d", numeral.negative ? "-" : "", numeral.digits, numeral.point);
    *real = strtod(plain, NULL);
    free(plain);
    return NUMBER_READ;
}
