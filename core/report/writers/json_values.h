/* Our kinds of value in a cJSON object. Text is cleaned, and times are exact milliseconds. */
#pragma once

#include <cjson/cJSON.h>

#include "core/report/report.h"
#include "core/report/tables/tables.h"

/* How many rows a list has, unless the user says. */
enum { USUAL_ROWS = 30 };

/* NULL becomes null. */
void json_text(cJSON *object, const char *key, const char *text);
void json_count(cJSON *object, const char *key, int64_t count);
void json_ms(cJSON *object, const char *key, int64_t ns);
/* These are null unless `known`. */
void json_count_if(cJSON *object, const char *key, bool known, int64_t count);
void json_ms_if(cJSON *object, const char *key, bool known, int64_t ns);
void json_real_if(cJSON *object, const char *key, bool known, double number);
/* Adds an object and returns it; or adds null, and returns NULL. */
cJSON *json_object_if(cJSON *object, const char *key, bool known);
/* Appends an object to an array. */
cJSON *json_item(cJSON *array);
/* Adds a row's values to an object, and returns the object. */
cJSON *json_row(cJSON *object, const struct table *table, size_t id);
/* Adds an array of the rows from 0 to `count`. */
void json_rows(cJSON *object, const char *key, struct table table, size_t count);
void json_findings(cJSON *object, const char *key, const struct findings *findings);

/* "cause", which is null without a text. */
void json_add_cause(cJSON *object, const char *text, const char *zone, const char *kernel,
                    const char *function);
/* "budget", which is null without a thread. Parts below 0 are null; with 0 frames, it is a total. */
void json_add_breakdown(cJSON *root, const char *thread, const struct breakdown *breakdown, size_t frames);
/* "ranks", which is null if there are none. */
void json_add_ranks(cJSON *root, const struct run *run, const struct job *job);
void json_add_job(cJSON *root, const struct run *run, const struct group *group);
void json_add_series(cJSON *root, const struct group *group);
/* "gpu" and "counters". */
void json_add_gpu(cJSON *root, const struct run *run, const struct report_options *options);
/* "settings" and "zone_budgets". */
void json_add_settings(cJSON *root, const struct study *study, const struct report_options *options);
void json_add_run(cJSON *root, const struct run *run, const struct report_options *options);
