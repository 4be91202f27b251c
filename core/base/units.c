#include "core/base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"

static uint64_t magnitude(int64_t number) {
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

struct figure units_time(int64_t ns) {
    static const char *const names[] = {"µs", "ms", "s"};
    struct figure out;
    if (magnitude(ns) < 1000) {
        snprintf(out.text, sizeof out.text, ns ? "%" PRId64 " ns" : "%" PRId64, ns);
        return out;
    }
    double value = (double)ns / 1000;
    size_t unit = 0;
    for (; fabs(value) >= 999.95 && unit + 1 < COUNT_OF(names); unit++) value /= 1000;
    const int decimals = fabs(value) < 99.995 ? 2 : fabs(value) < 9999.95;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, names[unit]);
    return out;
}

int64_t units_time_step(int64_t ns) {
    int64_t unit = 1;
    while (unit < NS_PER_S && ns / unit >= 1000) unit *= 1000;
    return MAX(unit / (ns / unit < 100 ? 100 : ns / unit < 10000 ? 10 : 1), 1);
}

struct figure units_time_change(int64_t ns) {
    struct figure out;
    snprintf(out.text, sizeof out.text, "%s%.30s", ns > 0 ? "+" : "", units_time(ns).text);
    return out;
}

struct figure units_moment(int64_t ns, int64_t resolution_ns) {
    const bool in_seconds = magnitude(ns) >= (uint64_t)NS_PER_S || resolution_ns >= 100 * NS_PER_MS;
    const uint64_t unit = in_seconds ? NS_PER_S : NS_PER_MS;
    uint64_t step = unit;
    int decimals = 0;
    for (; step > 1 && step > magnitude(resolution_ns); step /= 10) decimals++;
    struct figure out;
    snprintf(out.text, sizeof out.text, "%s%" PRIu64 "%s%.*" PRIu64 " %s", ns < 0 ? "-" : "",
             magnitude(ns) / unit, decimals ? "." : "", MIN(decimals, 9), magnitude(ns) % unit / step,
             in_seconds ? "s" : "ms");
    return out;
}

struct figure units_exact_ms(int64_t ns) {
    struct figure out;
    int length = snprintf(out.text, sizeof out.text, "%s%" PRIu64 ".%06" PRIu64, ns < 0 ? "-" : "",
                          magnitude(ns) / NS_PER_MS, magnitude(ns) % NS_PER_MS);
    while (out.text[length - 1] == '0') length--;
    out.text[length - (out.text[length - 1] == '.')] = '\0';
    return out;
}

struct figure units_count(uint64_t count) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct figure out = {""};
    for (int i = 0, at = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) out.text[at++] = ',';
        out.text[at++] = digits[i];
    }
    return out;
}

struct figure units_counted(uint64_t count, const char *noun) {
    const int length = (int)MIN(strlen(noun), 21);
    const bool drops_y =
        count != 1 && length > 1 && noun[length - 1] == 'y' && !strchr("aeou", noun[length - 2]);
    const char *plural = drops_y ? "ies" : length && strchr("sh", noun[length - 1]) ? "es" : "s";
    struct figure out;
    snprintf(out.text, sizeof out.text, "%.15s %.*s%s", units_count(count).text, length - drops_y, noun,
             count == 1 ? "" : plural);
    return out;
}

struct figure units_share(double fraction) {
    const double percent = fraction * 100;
    const bool fine = (percent != 0 && fabs(percent) < 9.95) || (percent > 99.5 && percent < 99.95);
    struct figure out;
    snprintf(out.text, sizeof out.text, "%.*f %%", fine, percent);
    return out;
}

struct figure units_bytes(double bytes) {
    static const char *const names[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(names); unit++) bytes /= 1000;
    struct figure out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit && bytes < 99.95, bytes, names[unit]);
    return out;
}

struct figure units_rate(double per_second) {
    struct figure out;
    snprintf(out.text, sizeof out.text, "%.*f", per_second < 9.995 ? 2 : per_second < 999.95, per_second);
    return out;
}

/* Reads a plain decimal; strtold alone would also take "nan", "inf" and hexadecimal. */
static const char *parse_decimal(const char *text, long double *number) {
    const size_t length = strspn(text, "+-.0123456789");
    char *rest = NULL;
    *number = strtold(text, &rest);
    return length && length < 40 && rest == text + length ? rest : NULL;
}

bool units_parse_time(const char *text, int64_t *ns) {
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"ns", 1},         {"us", 1000},    {"µs", 1000},
                 {"ms", NS_PER_MS}, {"s", NS_PER_S}, {"min", 60 * NS_PER_S}};
    long double number = 0;
    const char *rest = parse_decimal(text, &number);
    if (!rest) return false;
    rest += strspn(rest, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(rest, units[i].name) != 0 && (*rest || number != 0)) continue;
        number *= units[i].ns;
        if (fabsl(number) > LIMIT_TIME_NS) return false;
        *ns = llroundl(number);
        return true;
    }
    return false;
}

bool units_parse_count(const char *text, int64_t *count) {
    if (!*text || text[strspn(text, "0123456789")]) return false;
    errno = 0;
    *count = strtoll(text, NULL, 10);
    return errno == 0;
}

bool units_parse_number(const char *text, double *number) {
    long double parsed = 0;
    const char *rest = parse_decimal(text, &parsed);
    *number = rest ? (double)parsed : 0;
    return rest && !*rest;
}

struct figure units_scaled(double amount) {
    const char *prefix = " kMGTPE";
    for (; amount >= 999.5 && prefix[1]; prefix++) amount /= 1000;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.3g %c", amount, *prefix);
    return figure;
}

struct figure units_times(double times) {
    enum { WHOLE_FROM = 10 };
    static const double NEARLY_WHOLE = 0.15;
    struct figure figure = units_count((uint64_t)llround(times));
    if (times < WHOLE_FROM && fabs(times - round(times)) > NEARLY_WHOLE)
        snprintf(figure.text, sizeof figure.text, "%.1f", times);
    return figure;
}
