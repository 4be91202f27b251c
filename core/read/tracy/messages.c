/* Messages: each is a mark on its thread, and together they are the program's output. */
#include "core/base/limits.h"
#include "core/read/secrets.h"
#include "core/read/tracy/file.h"

enum { MESSAGE_BYTES = 32 };

struct message_output {
    struct output output;
    struct output_stream stream;
};

static const struct output *fetch_output(void *context, struct task *task) {
    (void)task;
    return &((const struct message_output *)context)->output;
}

static void close_output(void *context) {
    free(((struct message_output *)context)->stream.text);
    free(context);
}

static void attach_output(struct tracy_file *file) {
    const struct tracy_message *messages = file->messages.items;
    size_t first = file->messages.count, skipped_bytes = 0;
    for (size_t bytes = 0; first && bytes + strlen(messages[first - 1].text) < LIMIT_OUTPUT_BYTES;)
        bytes += strlen(messages[--first].text) + 1;
    for (size_t i = 0; i < first; i++) skipped_bytes += strlen(messages[i].text) + 1;
    struct buffer text = {0};
    for (size_t i = first; i < file->messages.count; i++) buffer_printf(&text, "%s\n", messages[i].text);
    const struct secrets none = {0};
    struct message_output *kept = memory_alloc(1, sizeof *kept);
    /* Masked again as a whole, since a secret can follow its label in the next message. */
    *kept = (struct message_output){.output = {.streams = &kept->stream, .count = 1},
                                    .stream = {.pid = file->pid,
                                               .name = "messages",
                                               .text = secrets_mask_text(&none, buffer_text(&text)),
                                               .skipped_bytes = skipped_bytes}};
    file->draft->trace->capture.output = (struct output_source){fetch_output, close_output, kept};
    free(text.text);
}

/* A text is masked once, however many messages have it. `masked` leads from its address to the result. */
static const char *masked_text(struct tracy_file *file, struct map *masked, const char *text) {
    uint32_t id = map_find(masked, (uintptr_t)text);
    if (id == NO_ID) {
        char *copy = secrets_mask_text(&(struct secrets){0}, text);
        id = map_find_or_add(masked, (uintptr_t)text, pool_add_text(&file->texts, copy));
        free(copy);
    }
    return pool_text(&file->texts, id);
}

void tracy_read_messages(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    /* A colour and a call stack, and in newer files an origin and a severity. */
    const size_t unread_bytes = 4 + TRACY_INDEX_BYTES + (file->version >= TRACY_VERSION(0, 13, 2) ? 2 : 0);
    struct map masked = {0};
    int64_t clock_ns = 0;
    for (uint64_t left = tracy_count(stream, MESSAGE_BYTES); left && tracy_ok(stream); left--) {
        map_find_or_add(&file->message_ids, tracy_number(stream, 8), (uint32_t)file->messages.count);
        tracy_check_time(file, tracy_next_time(stream, &clock_ns));
        ARRAY_PUSH(file->messages,
                   (struct tracy_message){clock_ns, masked_text(file, &masked, tracy_read_reference(file))});
        tracy_skip(stream, unread_bytes);
    }
    map_free(&masked);
    if (file->messages.count && tracy_ok(stream)) attach_output(file);
}

void tracy_read_marks(struct tracy_file *file, uint64_t track) {
    struct tracy_stream *stream = &file->stream;
    for (uint64_t left = tracy_count(stream, 8); left && tracy_ok(stream); left--) {
        const uint32_t id = map_find(&file->message_ids, tracy_number(stream, 8));
        if (id == NO_ID) {
            tracy_fail(stream, TRACY_MISFIT, "a thread names a message that the file lacks");
            return;
        }
        const struct tracy_message *message = &file->messages.items[id];
        tracy_charge(stream, strlen(message->text));
        tracy_add(file, track, LANE_MARKS,
                  (struct record){message->time_ns, message->time_ns,
                                  tracy_zone_named(file->draft, message->text), NO_ID});
    }
}
