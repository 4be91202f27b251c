#include "core/report/writers/json_values.h"

#include "core/base/text.h"

/* Numbers go in as digits, because a double would round them. */
static void json_value(cJSON *object, const char *key, struct value value) {
    struct buffer clean = {0};
    if (value.known && value_is_text(value)) text_add_clean(&clean, value.text);
    cJSON_AddItemToObject(object, key,
                          !value.known           ? cJSON_CreateNull()
                          : value_is_text(value) ? cJSON_CreateString(buffer_text(&clean))
                                                 : cJSON_CreateRaw(value_digits(value).text));
    free(clean.text);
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

cJSON *json_array_if(cJSON *object, const char *key, bool known) {
    return known ? cJSON_AddArrayToObject(object, key) : cJSON_AddNullToObject(object, key);
}

cJSON *json_row(cJSON *object, struct row row) {
    for (const struct row_cell *cell = row.items; cell < ARRAY_END(row); cell++)
        if (cell->key) json_value(object, cell_key(cell, false).text, cell->value);
    row_free(row);
    return object;
}

void json_findings(cJSON *object, const char *key, const struct findings *findings) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        cJSON *item = json_item(array);
        struct buffer text = {0};
        text_add_clean(&text, finding->text);
        if (finding->fix && !finding->bound) buffer_printf(&text, "\n%s", finding->fix);
        JSON_ROW(item, KEYED("code", AS_NAME(finding->code)),
                 KEYED("severity", AS_NAME(finding->severity == SEVERITY_PROBLEM ? "problem" : "note")),
                 KEYED(finding->headline ? "headline" : NULL, AS_NAME(finding->headline)),
                 KEYED("advice", AS_NAME(finding->advice)),
                 KEYED(finding->bound ? "command" : NULL, AS_NAME(finding->fix)),
                 KEYED("saving", known_if(finding->saving_ns > 0, AS_TIME(finding->saving_ns))),
                 KEYED("zone", AS_NAME(finding->zone)), KEYED("thread", AS_NAME(finding->thread)),
                 KEYED("function", AS_NAME(finding->function)),
                 KEYED("rank", known_if(finding->has_rank, AS_COUNT(finding->rank))));
        cJSON_AddStringToObject(item, "text", buffer_text(&text));
        free(text.text);
    }
}
