#include "core/base/buffer.h"

#include <stdio.h>
#include <string.h>

#include "core/base/memory.h"

static void reserve(struct buffer *buffer, size_t more) {
    const size_t needed = buffer->length + more + 1;
    if (!buffer->text || needed > buffer->capacity)
        buffer->text = memory_grow(buffer->text, &buffer->capacity, needed, 1);
}

void buffer_add_bytes(struct buffer *buffer, const char *bytes, size_t length) {
    reserve(buffer, length);
    if (length) memcpy(buffer->text + buffer->length, bytes, length);
    buffer->length += length;
    buffer->text[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text) {
    buffer_add_bytes(buffer, text, strlen(text));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const int measured = vsnprintf(NULL, 0, format, again);
    va_end(again);
    const size_t length = measured > 0 ? (size_t)measured : 0;
    reserve(buffer, length);
    vsnprintf(buffer->text + buffer->length, length + 1, format, arguments);
    buffer->length += length;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_add_shell_word(struct buffer *buffer, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && !word[strspn(word, plain)]) {
        buffer_add(buffer, word);
        return;
    }
    buffer_add(buffer, "'");
    for (const char *at = word; *at; at++) {
        if (*at == '\'') buffer_add(buffer, "'\\'");
        buffer_add_bytes(buffer, at, 1);
    }
    buffer_add(buffer, "'");
}

void buffer_clear(struct buffer *buffer) {
    buffer->length = 0;
    if (buffer->text) buffer->text[0] = '\0';
}

const char *buffer_text(const struct buffer *buffer) {
    return buffer->text ? buffer->text : "";
}

char *buffer_take(struct buffer *buffer) {
    char *text = buffer->text ? buffer->text : memory_string("");
    *buffer = (struct buffer){0};
    return text;
}

char *string_printf(const char *format, ...) {
    struct buffer buffer = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&buffer, format, arguments);
    va_end(arguments);
    return buffer_take(&buffer);
}
