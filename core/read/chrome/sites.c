#include "core/read/chrome/sites.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/model/names.h"
#include "core/read/secrets.h"

/* A key is this, and then the name, category, shapes, types, values, source and payload, each ending in a
 * NUL. */
struct key_head {
    uint32_t stack, names_zone;
    int64_t collective_bytes, collective_ranks;
};

static const struct {
    enum field field;
    const char *before, *after;
} PAYLOAD[] = {
    {FIELD_STEP, "step ", ""},           {FIELD_HLO_OP, "", ""},         {FIELD_HLO_MODULE, "of ", ""},
    {FIELD_COLLECTIVE, "", ""},          {FIELD_ELEMENTS_IN, "of ", ""}, {FIELD_ELEMENT_TYPE, "", ""},
    {FIELD_GROUP_SIZE, "on ", " ranks"},
};

static const char *next_part(const char **at) {
    const char *part = *at;
    *at += strlen(part) + 1;
    return part;
}

static char *mask_if_any(const char *text) {
    return *text ? secrets_mask_text(&(struct secrets){0}, text) : NULL;
}

/* "[[64,256],[]]" and "[float,Scalar]" make "float[64,256]": what is no tensor has no shape. */
static char *describe_shapes(const char *shapes, const char *types) {
    struct buffer out = {0};
    for (struct list_walk shape = {.at = shapes}, type = {.at = types}; list_walk_next(&shape);) {
        const bool has_type = list_walk_next(&type);
        if (shape.length > (int)strlen("[]"))
            buffer_printf(&out, "%s%.*s%.*s", out.length ? ", " : "", has_type ? type.length : 0,
                          has_type ? type.item : "", shape.length, shape.item);
    }
    return out.text;
}

static char *copy_if_any(const char *text) {
    return *text ? memory_string(text) : NULL;
}

static void fetch_site(void *context, uint32_t row, struct range_detail *detail) {
    const char *at = pool_text(context, row) + sizeof(struct key_head);
    struct key_head head;
    memcpy(&head, pool_text(context, row), sizeof head);
    detail->collective = (struct collective_size){head.collective_bytes, (uint32_t)head.collective_ranks};
    detail->raw_name = copy_if_any(next_part(&at));
    detail->category = mask_if_any(next_part(&at));
    detail->input_sizes = copy_if_any(next_part(&at));
    detail->input_types = copy_if_any(next_part(&at));
    detail->input_values = copy_if_any(next_part(&at));
    detail->shapes = describe_shapes(detail->input_sizes, detail->input_types);
    detail->source = mask_if_any(next_part(&at));
    detail->payload = mask_if_any(at);
}

static void close_sites(void *context) {
    pool_free(context);
    free(context);
}

void sites_begin(struct sites *sites, struct draft *draft) {
    *sites = (struct sites){.draft = draft, .keys = memory_zeroed(1, sizeof *sites->keys)};
    draft->trace->details = (struct detail_source){fetch_site, close_sites, sites->keys};
}

static uint32_t stack_of(struct sites *sites, const struct fields *event) {
    const char *text = fields_text(event, FIELD_CALL_STACK);
    /* A step has the stack that ended the step before. */
    if (!*text || known_name_find(FRAMEWORK_STEPS, fields_text(event, FIELD_NAME))) return NO_ID;
    const uint32_t id = pool_add_text(&sites->stack_texts, text);
    if (id == sites->stacks.count)
        ARRAY_PUSH(sites->stacks, python_stack_of(&sites->draft->trace->stacks, text));
    sites->draft->trace->capture.losses.broken_samples += sites->stacks.items[id] == NO_ID;
    return sites->stacks.items[id];
}

static void add_part(struct buffer *key, const char *text) {
    buffer_add_bytes(key, text, strlen(text) + 1);
}

static void add_source_and_payload(struct buffer *key, const struct fields *event) {
    if (fields_have(event, FIELD_FILE)) {
        buffer_add(key, fields_text(event, FIELD_FILE));
        if (fields_have(event, FIELD_LINE)) buffer_add(key, ":");
        buffer_add(key, fields_text(event, FIELD_LINE));
    }
    add_part(key, "");
    const size_t start = key->length;
    for (size_t i = 0; i < COUNT_OF(PAYLOAD); i++)
        if (fields_have(event, PAYLOAD[i].field))
            buffer_printf(key, "%s%s%s%s", key->length > start ? " " : "", PAYLOAD[i].before,
                          fields_text(event, PAYLOAD[i].field), PAYLOAD[i].after);
}

static uint32_t zone_named(const struct draft *draft, const char *name, size_t length) {
    if (!draft->raw_names) length = name_length_without_suffix(name, length);
    return length ? pool_add(&draft->trace->zones, name, MIN(length, (size_t)LIMIT_NAME_BYTES))
                  : pool_add_text(&draft->trace->zones, UNNAMED_ZONE);
}

struct record sites_record(struct sites *sites, const struct fields *event, enum lane_kind kind,
                           enum python_spelling spelling) {
    struct trace *trace = sites->draft->trace;
    const struct collective_size size = fields_collective(event);
    const struct key_head head = {stack_of(sites, event), kind_is(kind, KIND_ZONE), size.bytes, size.ranks};
    const char *name = fields_text(event, FIELD_NAME);
    const size_t length = strlen(name);
    trace->capture.losses.long_names += length > LIMIT_NAME_BYTES;
    struct buffer *key = &sites->key;
    key->length = 0;
    buffer_add_bytes(key, (const char *)&head, sizeof head);
    buffer_add_bytes(key, name, head.names_zone ? length : python_length_without_address(name, length));
    add_part(key, "");
    add_part(key, fields_text(event, FIELD_CATEGORY));
    add_part(key, fields_text(event, FIELD_SHAPES));
    add_part(key, fields_text(event, FIELD_TYPES));
    /* Other operators' values, such as a learning rate, would make a site of each call. */
    add_part(key, fields_have(event, FIELD_VALUES) && known_name_find(VALUED_OPERATORS, name)
                      ? fields_text(event, FIELD_VALUES)
                      : "");
    add_source_and_payload(key, event);

    const uint32_t row = pool_add(sites->keys, key->text, key->length);
    if (row == sites->names.count) {
        const struct traced_call call = spelling == PYTHON_NONE
                                            ? (struct traced_call){.function = NO_ID, .stack = head.stack}
                                            : python_call_of(&trace->stacks, event, spelling);
        ARRAY_PUSH(sites->draft->traced_calls, call);
        ARRAY_PUSH(sites->names,
                   head.names_zone
                       ? zone_named(sites->draft, name, length)
                       : pool_add_text(&trace->symbols, stacks_function_name(&trace->stacks, call.function)));
    }
    return (struct record){.name = sites->names.items[row], .row = row};
}

void sites_free(struct sites *sites) {
    free(sites->names.items);
    pool_free(&sites->stack_texts);
    free(sites->stacks.items);
    free(sites->key.text);
}
