#include "core/model/source.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"

enum { LARGEST_SOURCE_BYTES = 8 << 20 };

static bool is_named_as_source(const char *path) {
    return text_ends_with(path, ".py") || text_ends_with(path, ".pyx") || text_ends_with(path, ".pyw");
}

static bool is_small_file(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_size <= LARGEST_SOURCE_BYTES;
}

static char *read_whole(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !is_small_file(&status)) return NULL;
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) return NULL;
    char *text = NULL;
    if (fstat(file, &status) == 0 && is_small_file(&status)) {
        text = memory_alloc((size_t)status.st_size + 1, 1);
        const ssize_t length = read(file, text, (size_t)status.st_size);
        text[MAX(length, 0)] = '\0';
    }
    close(file);
    return text;
}

bool source_read(struct source *source, const char *path) {
    char *real_path = is_named_as_source(path) ? realpath(path, NULL) : NULL;
    *source =
        (struct source){.text = real_path && is_named_as_source(real_path) ? read_whole(real_path) : NULL};
    free(real_path);
    for (char *at = source->text; at && *at; at++) {
        if (at == source->text || at[-1] == '\0') ARRAY_PUSH(source->lines, at);
        if (*at == '\t' || *at == '\r') *at = ' ';
        if (*at == '\n') *at = '\0';
    }
    return source->text != NULL;
}

void source_free(struct source *source) {
    free(source->text);
    free(source->lines.items);
    *source = (struct source){0};
}

bool source_is_unchanged(const struct capture *capture, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_mtime <= capture->started_ns / NS_PER_S;
}

bool source_read_unchanged(struct source *source, const struct capture *capture, const char *path) {
    *source = (struct source){0};
    return *path == '/' && source_is_unchanged(capture, path) && source_read(source, path);
}
