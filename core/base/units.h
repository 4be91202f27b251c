/* Numbers as people read and type them. Results are returned by value, so `units_time(ns).text`
 * can stand in a printf call. */
#pragma once

#include "core/base/base.h"

struct figure {
    char text[40];
};

/* "14.14 ms": at most 8 cells below a day. */
struct figure units_time(int64_t ns);
/* The least difference that units_time() shows at this size. */
int64_t units_time_step(int64_t ns);
/* "+4.00 ms". */
struct figure units_time_change(int64_t ns);
/* A moment, with enough decimals to tell it from one `resolution_ns` away: "1.3112 s". */
struct figure units_moment(int64_t ns, int64_t resolution_ns);
/* Exact milliseconds without a unit: "14.139505". */
struct figure units_exact_ms(int64_t ns);
/* "1,234,567". */
struct figure units_count(uint64_t count);
/* How often something happens on average: "12", "2.5". */
struct figure units_times(double times);
/* "3 frames", "1 frame". The plural adds "s", or "es" where English does. */
struct figure units_counted(uint64_t count, const char *noun);
/* "28 %", "0.4 %". */
struct figure units_share(double fraction);
struct figure units_bytes(double bytes);
/* With the letter of its power of a thousand: "12.7 T". */
struct figure units_scaled(double amount);
/* Events a second, with a decimal or two when there are few. */
struct figure units_rate(double per_second);

/* "1.5s", "2500ms", "40us", "7ns", "2min". A bare number is refused unless it is 0. */
bool units_parse_time(const char *text, int64_t *ns);
/* Decimal digits and nothing else. */
bool units_parse_count(const char *text, int64_t *count);
/* A finite decimal number and nothing else. */
bool units_parse_number(const char *text, double *number);
