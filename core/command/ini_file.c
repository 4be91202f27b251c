#include "core/command/ini_file.h"

#include <errno.h>
#include <fcntl.h>
#include <ini.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/command/ini_text.h"
#include "core/read/lines.h"

/* What people call the section that needs no heading. */
static const char *const TOP_SECTIONS[] = {"settings", "options",  "general",
                                           "default",  "defaults", "nvtop-report"};

/* Feeds inih one line at a time, and takes what it makes of each. */
struct feed {
    struct ini_file *file;
    struct error *error;
    size_t line; /* the one last given, from 1 */
    char *text;  /* that line, with plain blanks and no indent */
    bool is_top; /* its section is that of the flags, whose keys have no colons */
    bool is_heading, is_bare;
    bool is_awaited; /* inih has not yet called back for it */
    bool failed;
};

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

static bool refuse(struct feed *feed, const char *cause) {
    feed->failed = true;
    return ini_fail(feed->file, feed->line, feed->error, "%s", cause);
}

/* inih ignores whatever follows the bracket. */
static bool check_heading(struct feed *feed) {
    const char *end = strchr(feed->text, ']');
    if (!end) return refuse(feed, "this heading lacks its closing ]");
    return ini_is_comment(end + 1) ||
           refuse(
               feed,
               "a heading needs a line of its own. If this is a name that starts with [, put it in quotes");
}

/* Overwrites what is part of a name but looks like syntax, and cuts off the comment. */
static void mask(char *text, bool keys_have_colons) {
    memset(text, 'x', ini_quoted_length(text));
    for (char *at = text + 1; *at; at++)
        if (*at == ';' && strchr(INI_BLANKS, at[-1])) memset(at, '\0', strlen(at));
    const bool has_equals = strchr(text, '=') != NULL;
    for (char *at = text; keys_have_colons && *at; at++)
        if (*at == ':' && (has_equals || !at[1] || !strchr(INI_BLANKS, at[1]))) *at = 'x';
}

/* inih's lines are short, so it gets only as much as it needs to find the key. The value is taken from the
 * whole line. */
static bool give_pair(struct feed *feed, char *out, size_t room) {
    char *masked = string_printf("%s ", feed->text);
    mask(masked, !feed->is_top);
    const size_t key_length = strcspn(masked, "=:");
    feed->is_bare = !masked[key_length];
    const bool fits = feed->is_bare || key_length <= MIN((size_t)LIMIT_SETTINGS_KEY_BYTES, room - 4);
    snprintf(out, room, "%.*s\n", (int)key_length + 1, feed->is_bare ? "x=" : masked);
    free(masked);
    return fits || refuse(feed, "this name is too long to stand before an =. Shorten it with a *");
}

static bool advance(struct feed *feed) {
    while (feed->line < feed->file->lines.count) {
        free(feed->text);
        feed->text = ini_tidy_line(feed->file->lines.items[feed->line++]);
        if (!ini_is_comment(feed->text)) return true;
    }
    return false;
}

static char *give_line(char *out, int room, void *context) {
    struct feed *feed = context;
    /* inih tells of a section only along with a key, so a heading is followed by one. */
    if (feed->is_awaited && feed->is_heading && !feed->is_bare) {
        feed->is_bare = true;
        snprintf(out, (size_t)room, "x=\n");
        return out;
    }
    if (feed->is_awaited) refuse(feed, "this is not a line of the form key = value");
    if (feed->failed || !advance(feed)) return NULL;
    feed->is_awaited = true;
    feed->is_heading = *feed->text == '[';
    if (!feed->is_heading) return give_pair(feed, out, (size_t)room) ? out : NULL;
    feed->is_bare = false;
    snprintf(out, (size_t)room, "%.*s]\n", MIN((int)strcspn(feed->text, "]"), room - 4), feed->text);
    return check_heading(feed) ? out : NULL;
}

static int take_pair(void *context, const char *section, const char *key, const char *value) {
    (void)value;
    struct feed *feed = context;
    struct ini_entry entry = {.line = feed->line, .section = ini_word(section)};
    for (size_t i = 0; i < COUNT_OF(TOP_SECTIONS); i++)
        if (!strcmp(entry.section, TOP_SECTIONS[i])) *entry.section = '\0';
    if (!feed->is_heading)
        entry.key = string_printf("%.*s", (int)strlen(feed->is_bare ? feed->text : key), feed->text);
    if (!feed->is_bare) {
        const char *separator = feed->text + strlen(key);
        entry.value = memory_string(separator + strspn(separator, INI_BLANKS) + 1);
    }
    feed->is_top = !*entry.section;
    feed->is_awaited = false;
    ARRAY_PUSH(feed->file->entries, entry);
    return 1;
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
    if (!decode(file, error)) return false;
    struct feed feed = {.file = file, .error = error, .is_top = true};
    const bool parsed = ini_parse_stream(give_line, &feed, take_pair, &feed) == 0;
    free(feed.text);
    return !feed.failed && (parsed || error_set(error, "%.600s: one of its headings cannot be read", path));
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
