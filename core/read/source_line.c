#include "core/read/source_line.h"

#include <string.h>

#include "core/model/source.h"
#include "core/read/secrets.h"

char *source_line_read(const struct capture *capture, const char *path, uint32_t line) {
    struct source source;
    if (!source_read_unchanged(&source, capture, path)) return NULL;
    const char *text = line && line <= source.lines.count ? source.lines.items[line - 1] : "";
    text += strspn(text, " ");
    char *masked = *text ? secrets_mask_text(&(struct secrets){0}, text) : NULL;
    source_free(&source);
    return masked;
}
