#include "core/command/ini_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/command/ini_text.h"
#include "core/read/lines.h"

/* What people call the section that needs no heading. */
static const char *const TOP_SECTIONS[] = {"settings", "options",  "general",
                                           "default",  "defaults", "nvtop-report"};

bool ini_fail(const struct ini_file *file, size_t line, struct error *error, const char *format, ...) {
    struct buffer cause = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&cause, format, arguments);
    va_end(arguments);
    error_set(error, "%.600s:%zu: %.1400s", file->path, line, buffer_text(&cause));
    free(cause.text);
    return false;
}

/* The = or : after the key, or NULL where the key stands alone. Neither counts inside quotes or a comment.
 * The keys of sections are names such as Solver::step, so there a colon counts only before a blank, on a line
 * that has no =. */
static const char *find_separator(const char *text, bool keys_have_colons) {
    const char *colon = NULL;
    for (const char *at = text + ini_quoted_length(text); *at; at++) {
        if (*at == '=' || (*at == ':' && !keys_have_colons)) return at;
        if (*at == ';' && at > text && strchr(INI_BLANKS, at[-1])) break;
        if (*at == ':' && !colon && (!at[1] || strchr(INI_BLANKS, at[1]))) colon = at;
    }
    return colon;
}

static void add_pair(struct ini_file *file, size_t line, const char *text) {
    const char *section = file->entries.count ? ARRAY_LAST(file->entries).section : "";
    const char *separator = find_separator(text, *section != '\0');
    size_t key_length = separator ? (size_t)(separator - text) : strlen(text);
    while (separator && key_length && strchr(INI_BLANKS, text[key_length - 1])) key_length--;
    ARRAY_PUSH(file->entries, (struct ini_entry){.line = line,
                                                 .section = memory_string(section),
                                                 .key = string_printf("%.*s", (int)key_length, text),
                                                 .value = separator ? memory_string(separator + 1) : NULL});
}

static bool add_heading(struct ini_file *file, size_t line, char *text, struct error *error) {
    char *end = strchr(text, ']');
    if (!end) return ini_fail(file, line, error, "this heading lacks its closing ]");
    if (!ini_is_comment(end + 1))
        return ini_fail(
            file, line, error,
            "a heading needs a line of its own. If this is a name that starts with [, put it in quotes");
    *end = '\0';
    char *section = ini_word(text + 1);
    for (size_t i = 0; i < COUNT_OF(TOP_SECTIONS); i++)
        if (!strcmp(section, TOP_SECTIONS[i])) *section = '\0';
    ARRAY_PUSH(file->entries, (struct ini_entry){.line = line, .section = section});
    return true;
}

static bool decode(struct ini_file *file, struct error *error) {
    if (!file->bytes.length) return true;
    FILE *stream = fmemopen(file->bytes.text, file->bytes.length, "r");
    if (!stream) memory_exhausted();
    struct lines *lines = memory_alloc(1, sizeof *lines);
    enum line_status status = LINE_END;
    lines_open(lines, stream);
    while ((status = lines_next(lines)) == LINE_READ)
        ARRAY_PUSH(file->lines, memory_string(lines->line.text));
    if (status != LINE_END) ini_fail(file, lines->number, error, "this is not text. Save the file as UTF-8");
    lines_close(lines);
    free(lines);
    fclose(stream);
    return status == LINE_END;
}

bool ini_file_parse(struct ini_file *file, const char *path, const struct buffer *bytes,
                    struct error *error) {
    *file = (struct ini_file){.path = memory_string(path)};
    buffer_add_bytes(&file->bytes, bytes->text, bytes->length);
    bool ok = decode(file, error);
    for (size_t i = 0; ok && i < file->lines.count; i++) {
        char *text = ini_tidy_line(file->lines.items[i]);
        if (*text == '[')
            ok = add_heading(file, i + 1, text, error);
        else if (!ini_is_comment(text))
            add_pair(file, i + 1, text);
        free(text);
    }
    return ok;
}

/* NULL, or why not. Opening does not block, so a pipe with no writer is refused like any other. */
static const char *read_bytes(const char *path, struct buffer *bytes) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) return strerror(errno);
    struct stat facts;
    const char *cause = fstat(descriptor, &facts) != 0 ? strerror(errno)
                        : S_ISDIR(facts.st_mode)       ? "it is a folder"
                        : !S_ISREG(facts.st_mode)      ? "it is a pipe or a device"
                                                       : NULL;
    char block[BUFSIZ];
    for (ssize_t length = 0; !cause && (length = read(descriptor, block, sizeof block)) != 0;) {
        if (length > 0) buffer_add_bytes(bytes, block, (size_t)length);
        if (length < 0) cause = strerror(errno);
        if (bytes->length > LIMIT_SETTINGS_BYTES) cause = "it is larger than 256 KiB";
    }
    close(descriptor);
    return cause;
}

bool ini_file_read(struct ini_file *file, const char *path, struct error *error) {
    struct buffer bytes = {0};
    const char *cause = read_bytes(path, &bytes);
    *file = (struct ini_file){0};
    const bool ok = cause ? error_set(error,
                                      "%.600s: cannot read settings from it: %s. Give a text file with "
                                      "--config, or go without with --no-config",
                                      path, cause)
                          : ini_file_parse(file, path, &bytes, error);
    free(bytes.text);
    return ok;
}

void ini_file_free(struct ini_file *file) {
    for (size_t i = 0; i < file->lines.count; i++) free(file->lines.items[i]);
    for (size_t i = 0; i < file->entries.count; i++) {
        free(file->entries.items[i].section);
        free(file->entries.items[i].key);
        free(file->entries.items[i].value);
    }
    free(file->lines.items);
    free(file->entries.items);
    free(file->bytes.text);
    free(file->path);
    *file = (struct ini_file){0};
}
