/* Our kinds of value in a cJSON object. Text is cleaned, and times are exact milliseconds. */
#pragma once

#include <cjson/cJSON.h>

#include "core/report/report.h"
#include "core/report/tables/tables.h"

/* How many rows a list has, unless the user says. */
enum { USUAL_ROWS = 30 };

/* Adds an object and returns it; or adds null, and returns NULL. */
cJSON *json_object_if(cJSON *object, const char *key, bool known);
/* Adds an array, or null. */
cJSON *json_array_if(cJSON *object, const char *key, bool known);
/* Appends an object to an array. */
cJSON *json_item(cJSON *array);
/* Adds a row's values to an object, and returns the object. */
cJSON *json_row(cJSON *object, struct row row);
#define JSON_ROW(object, ...) json_row(object, ROW(__VA_ARGS__))
/* Adds an array with a row for each `index` below `count`. */
#define JSON_ROWS(object, key, index, count, row)                                                            \
    do {                                                                                                     \
        cJSON *rows_ = cJSON_AddArrayToObject(object, key);                                                  \
        for (size_t index = 0; (index) < (count); (index)++) json_row(json_item(rows_), row);                \
    } while (0)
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

/* "operators", "modules" and "memory". */
void json_add_torch(cJSON *root, const struct run *run, const struct report_options *options);
void json_add_torch_changes(cJSON *object, const struct comparison *comparison,
                            const struct report_options *options);
void json_add_run(cJSON *root, const struct run *run, const struct report_options *options);
