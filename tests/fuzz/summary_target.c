/* Random bytes are almost never a summary, so the input is a list of edits to a sound one. */
#include <string.h>

#include "tests/fuzz/targets.h"
#include "tests/support/basics.h"
#include "tests/support/summaries.h"

enum { EDIT_BYTES = 5, MOST_EDITS = 8 };

NAMED_ARRAY(nodes, cJSON *);

/* Between them they have frames, waits, samples, GPU work, processes, folded names and a file without events.
 */
static const char *const CAPTURES[] = {"tests/captures/diagnosis/c-mutex.sqlite",
                                       "tests/captures/faults/wrapper-kernels.sqlite",
                                       "tests/captures/faults/device-per-process.sqlite",
                                       "tests/captures/faults/leaf-only-samples.sqlite",
                                       "tests/captures/train-reexported.sqlite",
                                       "tests/captures/faults/straggler-in-one-file.sqlite",
                                       "tests/captures/tracy/v1.csv",
                                       "tests/captures/tracy/v2-events.csv",
                                       "tests/fuzz/cases/chrome/pytorch"};

const char *fuzz_sound_summary(size_t choice) {
    static const char *paths[COUNT_OF(CAPTURES)];
    const size_t at = choice % COUNT_OF(CAPTURES);
    if (!paths[at])
        paths[at] = summary_of(program_start(1, (const char *const[]){CAPTURES[at], NULL}),
                               (const char[]){'s', (char)('0' + at), '\0'});
    return paths[at];
}

/* Each of its values, and the container of each. */
static void list_nodes(cJSON *root, struct nodes *nodes, struct nodes *parents) {
    nodes->count = parents->count = 0;
    ARRAY_PUSH(*nodes, root);
    ARRAY_PUSH(*parents, NULL);
    for (size_t i = 0; i < nodes->count; i++) {
        for (cJSON *child = nodes->items[i]->child; child; child = child->next) {
            ARRAY_PUSH(*parents, nodes->items[i]);
            ARRAY_PUSH(*nodes, child);
        }
    }
}

/* NULL if the node was changed where it is. */
static cJSON *edited(cJSON *node, uint8_t how, size_t amount) {
    static const char *const oddities[] = {"null",
                                           "[]",
                                           "{}",
                                           "true",
                                           "false",
                                           "\"\"",
                                           "0",
                                           "1",
                                           "2",
                                           "-1",
                                           "4294967294",
                                           "281474976710655",
                                           "\"72057594037927936\"",
                                           "\"-144115188075855872\"",
                                           "\"9223372036854775807\"",
                                           "1e38",
                                           "1e308",
                                           "1e-300",
                                           "{\"hex\":\"1bff0ac29b\"}",
                                           "\"%s%n\"",
                                           "\"running\"",
                                           "\"preempted\"",
                                           "\"os\"",
                                           "\"gil\"",
                                           "\"loading\"",
                                           "\"all\"",
                                           "\"kit\"",
                                           "\"waits\"",
                                           "\"gpu_work\""};
    if (how % 4 && cJSON_IsString(node) && *node->valuestring) {
        node->valuestring[amount % strlen(node->valuestring)] = (char)('+' + how / 3);
        return NULL;
    }
    const int factor = how / 4;
    if (how % 4 && cJSON_IsNumber(node))
        return cJSON_CreateNumber(how % 4 == 1 ? (double)amount : node->valuedouble * factor);
    if (how % 4 == 1 && cJSON_IsArray(node) && node->child) {
        cJSON_AddItemToArray(node, cJSON_Duplicate(node->child, true));
        return NULL;
    }
    return cJSON_Parse(oddities[amount % COUNT_OF(oddities)]);
}

static void edit(cJSON *parent, cJSON *node, uint8_t how, size_t amount) {
    cJSON *replacement = edited(node, how, amount);
    if (!replacement) return;
    if (node->string) replacement->string = memory_string(node->string);
    cJSON_ReplaceItemViaPointer(parent, node, replacement);
}

const char *fuzz_edited_summary(const uint8_t *bytes, size_t length) {
    const struct buffer sound = file_contents(fuzz_sound_summary(bytes[0]));
    cJSON *root = cJSON_Parse(sound.text);
    struct nodes nodes = {0}, parents = {0};
    for (size_t at = 1; at + EDIT_BYTES <= MIN(length, 1 + (size_t)EDIT_BYTES * MOST_EDITS);
         at += EDIT_BYTES) {
        list_nodes(root, &nodes, &parents);
        REQUIRE(nodes.count > 1);
        const size_t place = 1 + ((size_t)bytes[at] << 8 | bytes[at + 1]) % (nodes.count - 1);
        edit(parents.items[place], nodes.items[place], bytes[at + 2],
             (size_t)bytes[at + 3] << 8 | bytes[at + 4]);
    }
    char *text = cJSON_PrintUnformatted(root);
    const char *path = scratch_write_text("edited.json", text);
    cJSON_free(text);
    cJSON_Delete(root);
    free((void *)nodes.items);
    free((void *)parents.items);
    free(sound.text);
    return path;
}
