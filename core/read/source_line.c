#include "core/read/source_line.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/read/secrets.h"

enum { MOST_BYTES = 1 << 20 };

/* The path comes from the capture, so it may be that of a pipe or of something huge. */
static char *read_if_unchanged(const char *path, int64_t started_ns) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MOST_BYTES ||
        status.st_mtime > started_ns / NS_PER_S)
        return NULL;
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return NULL;
    char *text = memory_alloc((size_t)status.st_size + 1, 1);
    const ssize_t length = read(file, text, (size_t)status.st_size);
    text[MAX(length, 0)] = 0;
    close(file);
    return text;
}

char *source_line_read(const struct capture *capture, const char *path, uint32_t line) {
    if (*path != '/' || !text_ends_with(path, ".py") || !line) return NULL;
    char *text = read_if_unchanged(path, capture->started_ns), *at = text, *masked = NULL;
    for (; at && line > 1; line--) {
        at = strchr(at, '\n');
        if (at) at++;
    }
    if (at) {
        at += strspn(at, " \t");
        at[strcspn(at, "\r\n")] = 0;
        if (*at) masked = secrets_mask_text(&(struct secrets){0}, at);
    }
    free(text);
    return masked;
}
