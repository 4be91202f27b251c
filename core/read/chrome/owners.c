#include "core/read/chrome/owners.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"
#include "core/read/chrome/sources.h"
#include "core/read/secrets.h"

/* Linux's ids stay below 2^22, so the upper half of a key's ids is free for the odd ones. */
enum { FIRST_ODD_ID = (KEY_ID_MASK + 1) / 2 };

static uint32_t id_of(struct owners *owners, const char *text) {
    uint32_t id = 0;
    const char *at = text;
    for (; *at >= '0' && *at <= '9' && id < FIRST_ODD_ID; at++) id = id * 10 + (uint32_t)(*at - '0');
    if (!*at && id < FIRST_ODD_ID) return id;
    return FIRST_ODD_ID + pool_add_text(&owners->odd_ids, text) % FIRST_ODD_ID;
}

/* A pid under a rank's label keeps its number, unless another rank had it first. 0 is no process. */
static uint32_t pid_of(struct owners *owners, const char *text, size_t label) {
    const uint32_t pid = id_of(owners, text + label);
    if (!label || !pid) return pid;
    const uint32_t id = pool_add_text(&owners->labelled_pids, text);
    return map_find_or_add(&owners->first_with_pid, pid, id) == id ? pid : id_of(owners, text);
}

uint64_t owners_thread(struct owners *owners, const struct fields *event) {
    const char *process = fields_text(event, FIELD_PID), *thread = fields_text(event, FIELD_TID);
    const size_t label = source_label_length(process);
    const uint32_t pid = pid_of(owners, process, label),
                   tid = label && !strcmp(thread, process + label) ? pid : id_of(owners, thread),
                   fresh = (uint32_t)owners->odd_keys.count;
    const uint64_t key = thread_key(pid, tid);
    if (MAX(pid, tid) >= FIRST_ODD_ID && map_find_or_add(&owners->odd_threads, key, fresh) == fresh)
        ARRAY_PUSH(owners->odd_keys, key);
    return key;
}

void owners_take_name(struct owners *owners, const struct fields *event, struct draft *draft) {
    const char *what = fields_text(event, FIELD_NAME);
    const bool of_thread = !strcmp(what, "thread_name");
    if (!of_thread && strcmp(what, "process_name") != 0) return;
    /* A process can be named by its command line. */
    char *name = secrets_mask_text(&(struct secrets){0}, fields_text(event, FIELD_GIVEN_NAME));
    /* Kit adds the tid, which would keep a thread from being found again in another run. */
    char *tail = string_printf(" (%s)", fields_text(event, FIELD_TID));
    if (of_thread && text_ends_with(name, tail)) name[strlen(name) - strlen(tail)] = '\0';
    free(tail);
    ARRAY_PUSH(draft->facts, (struct entity_fact){.what = of_thread ? FACT_THREAD_NAME : FACT_PROCESS_NAME,
                                                  .thread = owners_thread(owners, event),
                                                  .name = name});
}

static char *name_after(const struct owners *owners, uint32_t id, const char *noun) {
    if (id < FIRST_ODD_ID) return memory_string("");
    const char *text = pool_text(&owners->odd_ids, id - FIRST_ODD_ID);
    /* An id can be a command line. */
    char *masked = secrets_mask_text(&(struct secrets){0}, text);
    if (!isdigit((unsigned char)text[*text == '-'])) return masked;
    char *name = string_printf("%s %s", noun, masked);
    free(masked);
    return name;
}

void owners_name_the_rest(const struct owners *owners, struct draft *draft) {
    for (size_t i = 0; i < owners->odd_keys.count; i++) {
        const uint64_t key = owners->odd_keys.items[i];
        ARRAY_PUSH(draft->facts, (struct entity_fact){.what = FACT_THREAD_NAME,
                                                      .thread = key,
                                                      .name = name_after(owners, key_number(key), "thread")});
        ARRAY_PUSH(draft->facts, (struct entity_fact){.what = FACT_PROCESS_NAME,
                                                      .thread = key,
                                                      .name = name_after(owners, key_pid(key), "process")});
    }
}

void owners_free(struct owners *owners) {
    pool_free(&owners->odd_ids);
    pool_free(&owners->labelled_pids);
    map_free(&owners->first_with_pid);
    map_free(&owners->odd_threads);
    free(owners->odd_keys.items);
}
