/* A growing string. A zeroed buffer is empty; the owner frees `text`. */
#pragma once

#include <stdarg.h>

#include "core/base/base.h"

struct buffer {
    char *text;
    size_t length, capacity;
};

void buffer_add_bytes(struct buffer *buffer, const char *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_vprintf(struct buffer *buffer, const char *format,
                                                          va_list arguments);
/* Adds a word so that a POSIX shell would read it back unchanged. */
void buffer_add_shell_word(struct buffer *buffer, const char *word);
void buffer_clear(struct buffer *buffer);
/* Never NULL. */
const char *buffer_text(const struct buffer *buffer);
/* Hands the string, never NULL, to the caller and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);
/* A newly allocated formatted string. */
PRINTF_LIKE(1) char *string_printf(const char *format, ...);
