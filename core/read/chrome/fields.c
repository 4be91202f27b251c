#include "core/read/chrome/fields.h"
#include <string.h>

/* Any larger exponent gives 0 or overflows, for a text of the length that a field keeps. */
enum { LARGEST_EXPONENT = 1000000, NS_DIGITS_IN_US = 3 };
static const uint64_t TOO_LARGE = UINT64_C(1) << 62;

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static const char *skip_digits(const char *at) {
    while (is_digit(*at)) at++;
    return at;
}

static bool parse_exponent(const char *at, int64_t *exponent) {
    if (!*at) return true;
    if (*at != 'e' && *at != 'E') return false;
    const bool negative = *++at == '-';
    at += negative || *at == '+';
    if (!is_digit(*at)) return false;
    for (; is_digit(*at); at++) *exponent = MIN(*exponent * 10 + (*at - '0'), LARGEST_EXPONENT);
    if (negative) *exponent = -*exponent;
    return !*at;
}

bool decimal_parse(const char *text, int shift, int64_t *value) {
    const bool negative = *text == '-';
    const char *at = text + negative, *point = skip_digits(at),
               *end = *point == '.' ? skip_digits(point + 1) : point;
    int64_t exponent = 0;
    if (point == at || !parse_exponent(end, &exponent)) return false;
    uint64_t whole = 0;
    int64_t wanted = point - at + exponent + shift; /* digits before the result's point */
    for (; wanted > 0 && (whole || at < end); wanted--) {
        at += at == point && at < end;
        if (whole > TOO_LARGE / 10) return false;
        whole = whole * 10 + (at < end ? (uint64_t)(*at++ - '0') : 0);
    }
    at += at == point && at < end;
    whole += !wanted && at < end && *at >= '5';
    if (whole >= TOO_LARGE) return false;
    *value = negative ? -(int64_t)whole : (int64_t)whole;
    return true;
}

int64_t fields_integer(const struct fields *fields, enum field field, int64_t otherwise) {
    int64_t value = 0;
    return decimal_parse(fields_text(fields, field), 0, &value) ? value : otherwise;
}

uint32_t fields_count(const struct fields *fields, enum field field) {
    const int64_t count = fields_integer(fields, field, 0);
    return count > 0 && count <= UINT32_MAX ? (uint32_t)count : 0;
}

int64_t fields_message_bytes(const struct fields *fields, enum field elements) {
    const int64_t count = fields_integer(fields, elements, 0);
    const char *type = fields_text(fields, FIELD_ELEMENT_TYPE);
    return memory_bounded(memory_bounded(MAX(count, 0)) * tensor_element_bytes(type, strlen(type)));
}

struct collective_size fields_collective(const struct fields *fields) {
    if (!fields_have(fields, FIELD_COLLECTIVE)) return (struct collective_size){0};
    const int64_t in = fields_message_bytes(fields, FIELD_ELEMENTS_IN),
                  out = fields_message_bytes(fields, FIELD_ELEMENTS_OUT);
    return (struct collective_size){MAX(in, out), fields_count(fields, FIELD_GROUP_SIZE)};
}

bool fields_time(const struct fields *fields, enum field field, int64_t *time_ns) {
    return decimal_parse(fields_text(fields, field), NS_DIGITS_IN_US, time_ns);
}

void fields_release(struct fields *fields) {
    for (size_t i = 0; i < FIELD_COUNT; i++) free(fields->values[i].text);
    free(fields->series.text);
    *fields = (struct fields){0};
}
