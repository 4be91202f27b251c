#include "core/report/writers/json_values.h"

#include <inttypes.h>

#include "core/base/text.h"

void json_text(cJSON *object, const char *key, const char *text) {
    struct buffer clean = {0};
    if (text) text_add_clean(&clean, text);
    cJSON_AddItemToObject(object, key, text ? cJSON_CreateString(buffer_text(&clean)) : cJSON_CreateNull());
    free(clean.text);
}

/* Numbers go in as digits, because a double would round them. */
static void add_digits(cJSON *object, const char *key, bool known, struct figure digits) {
    cJSON_AddItemToObject(object, key, known ? cJSON_CreateRaw(digits.text) : cJSON_CreateNull());
}

void json_count_if(cJSON *object, const char *key, bool known, int64_t count) {
    struct figure digits;
    snprintf(digits.text, sizeof digits.text, "%" PRId64, count);
    add_digits(object, key, known, digits);
}

void json_ms_if(cJSON *object, const char *key, bool known, int64_t ns) {
    add_digits(object, key, known, units_exact_ms(ns));
}

void json_real_if(cJSON *object, const char *key, bool known, double number) {
    struct figure digits;
    snprintf(digits.text, sizeof digits.text, "%.6f", number);
    add_digits(object, key, known, digits);
}

void json_count(cJSON *object, const char *key, int64_t count) {
    json_count_if(object, key, true, count);
}

void json_ms(cJSON *object, const char *key, int64_t ns) {
    json_ms_if(object, key, true, ns);
}

cJSON *json_object_if(cJSON *object, const char *key, bool known) {
    if (known) return cJSON_AddObjectToObject(object, key);
    cJSON_AddNullToObject(object, key);
    return NULL;
}

cJSON *json_item(cJSON *array) {
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(array, item);
    return item;
}

cJSON *json_row(cJSON *object, const struct table *table, size_t id) {
    struct buffer scratch = {0};
    for (const struct column_def *column = NULL; (column = table_next(table, FOR_JSON, column));) {
        const struct value value = table_value(table, column, id, &scratch);
        const struct figure key = column_key(column, FOR_JSON);
        if (value_type_is_text(column->type))
            json_text(object, key.text, value.known ? value.text : NULL);
        else
            add_digits(object, key.text, value.known, value_digits(column->type, value));
    }
    free(scratch.text);
    return object;
}

void json_rows(cJSON *object, const char *key, struct table table, size_t count) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t id = 0; id < count; id++) json_row(json_item(array), &table, id);
}

void json_findings(cJSON *object, const char *key, const struct findings *findings) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        cJSON *item = json_item(array);
        struct buffer text = {0};
        text_add_clean(&text, finding->text);
        if (finding->fix) buffer_printf(&text, "\n%s", finding->fix);
        json_text(item, "code", finding->code);
        json_text(item, "severity", finding->severity == SEVERITY_PROBLEM ? "problem" : "note");
        json_text(item, "advice", finding->advice);
        json_ms_if(item, "saving_ms", finding->saving_ns > 0, finding->saving_ns);
        json_text(item, "zone", finding->zone);
        json_text(item, "thread", finding->thread);
        json_text(item, "function", finding->function);
        json_count_if(item, "rank", finding->has_rank, finding->rank);
        cJSON_AddStringToObject(item, "text", buffer_text(&text));
        free(text.text);
    }
}
