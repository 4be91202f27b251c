#include "core/command/config_save.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/command/command.h"
#include "core/command/ini_text.h"
#include "core/command/settings.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct editor {
    struct save_plan *plan;
    const struct ini_file *file;
    struct config read; /* what the file says now */
    const char *line_end;
    const char *marker;
    bool no_marker;
    bool keeps_marker; /* the file's is for other captures, and the user has chosen none in its place */
    struct pool hide;
    struct error *error;
};

static void choose_marker(struct editor *editor, const struct config *config, const struct run *run) {
    const struct choice *in_file = config_choice_of(config, "marker");
    editor->no_marker = run->query->no_marker;
    editor->marker = run->query->marker ? run->query->marker
                     : run->marker.zones.count && marker_is_kits(&run->marker) ==
                                                      (known_name_find(KIT_MARKERS, run->marker.name) != NULL)
                         ? run->marker.name
                         : NULL;
    editor->keeps_marker = in_file && in_file->misfit && !run->query->marker && !editor->no_marker;
}

/* What the user's own file hides is not pressed on the team. */
static void choose_hidden(struct editor *editor, const struct config *config, const struct study *study) {
    struct pool all = command_hide_list(study);
    for (uint32_t id = 0; id < pool_count(&all); id++) {
        const char *path = config_file_of(config, "hide", pool_text(&all, id));
        if (!path || !strcmp(path, config->save_path)) pool_add_text(&editor->hide, pool_text(&all, id));
    }
    pool_free(&all);
}

static bool is_stale(const struct editor *editor, const struct choice *choice) {
    const char *key = choice->setting->name;
    if (!strcmp(key, "hide")) return pool_find_text(&editor->hide, choice->value) == NO_ID;
    if (editor->keeps_marker) return false;
    if (!strcmp(key, "marker")) return !editor->marker || strcmp(choice->value, editor->marker) != 0;
    return !strcmp(key, "no-marker") && (choice->value != NULL) != editor->no_marker;
}

static bool goes(const struct editor *editor, size_t line, const struct choice **choice) {
    for (size_t i = 0; i < editor->read.choices.count; i++) {
        *choice = &editor->read.choices.items[i];
        if ((*choice)->line == line) return is_stale(editor, *choice);
    }
    return false;
}

static void add_line(struct editor *editor, const char *line, bool is_new) {
    buffer_printf(&editor->plan->after, "%s%s", line, editor->line_end);
    if (is_new) buffer_printf(&editor->plan->changes, "+ %s\n", line);
}

static bool add_name(struct editor *editor, const char *key, const char *name) {
    if (config_file_of(&editor->read, key, name)) return true;
    struct buffer line = {0};
    buffer_printf(&line, "%s = ", key);
    const bool fits = ini_text_write(&line, name);
    if (fits) add_line(editor, line.text, true);
    free(line.text);
    return fits || error_set(editor->error,
                             "no line of a settings file can hold the name %.200s. Add a glob "
                             "for it by hand",
                             name);
}

static bool add_marker(struct editor *editor) {
    if (editor->no_marker && !config_file_of(&editor->read, "no-marker", ""))
        add_line(editor, "no-marker = yes", true);
    return editor->keeps_marker || !editor->marker || add_name(editor, "marker", editor->marker);
}

static bool add_hidden(struct editor *editor) {
    for (uint32_t id = 0; id < pool_count(&editor->hide); id++)
        if (!add_name(editor, "hide", pool_text(&editor->hide, id))) return false;
    return true;
}

/* A line that goes leaves its comment. */
static void remove_line(struct editor *editor, const struct choice *choice) {
    buffer_printf(&editor->plan->changes, "- %s\n", editor->file->lines.items[choice->line - 1]);
    const struct ini_entry *entry = editor->file->entries.items;
    while (entry->line != choice->line) entry++;
    const struct ini_text typed = ini_text_read(entry->value ? entry->value : entry->key,
                                                choice->setting->value ? INI_NAME : INI_PLAIN);
    const char *comment = typed.comment + strspn(typed.comment, INI_BLANKS);
    if (*comment) add_line(editor, comment, true);
    free(typed.text);
}

/* The number of the last line with such a key; or 0. */
static size_t last_line_of(const struct editor *editor, const char *key) {
    size_t line = 0;
    for (size_t i = 0; i < editor->read.choices.count; i++)
        if (text_ends_with(editor->read.choices.items[i].setting->name, key))
            line = editor->read.choices.items[i].line;
    return line;
}

/* The line after which keys can go: above the first section, and above the comments that lead into it. */
static size_t end_of_top(const struct editor *editor) {
    const struct ini_file *file = editor->file;
    if (editor->read.choices.count) return ARRAY_LAST(editor->read.choices).line;
    size_t line = file->entries.count ? file->entries.items[0].line - 1 : file->lines.count;
    while (file->entries.count && line && *file->lines.items[line - 1]) line--;
    return line;
}

static bool edit(struct editor *editor) {
    const struct ini_file *file = editor->file;
    const size_t marker_line = last_line_of(editor, "marker"), hide_line = last_line_of(editor, "hide");
    if (text_starts_with(buffer_text(&file->bytes), BYTE_ORDER_MARK))
        buffer_add(&editor->plan->after, BYTE_ORDER_MARK);
    for (size_t line = 0; line <= file->lines.count; line++) {
        const struct choice *choice = NULL;
        if (goes(editor, line, &choice))
            remove_line(editor, choice);
        else if (line)
            add_line(editor, file->lines.items[line - 1], false);
        if (line == (marker_line ? marker_line : end_of_top(editor)) && !add_marker(editor)) return false;
        if (line == (hide_line ? hide_line : end_of_top(editor)) && !add_hidden(editor)) return false;
    }
    return true;
}

bool save_plan_make(struct save_plan *plan, const struct config *config, const struct study *study,
                    const struct run *run, struct error *error) {
    *plan = (struct save_plan){0};
    if (!config->save_path)
        return error_set(error, "there is no working directory. Name a file with --config");
    /* A file that --config named has been read, and is trusted. */
    if (pool_find_text(&config->paths, config->save_path) == NO_ID &&
        config_is_strangers(config, config->save_path))
        return error_set(
            error, "%.600s is another user's. Work in a folder of your own, or name a file with --config",
            config->save_path);
    struct stat facts;
    struct ini_file file = {0};
    struct editor editor = {.plan = plan, .file = &file, .error = error};
    plan->is_new = lstat(config->save_path, &facts) != 0;
    plan->path = realpath(config->save_path, NULL);
    if (!plan->path) plan->path = memory_string(config->save_path);
    bool ok = plan->is_new ||
              (ini_file_read(&file, plan->path, error) && config_add_file(&editor.read, &file, error));
    const char *bytes = buffer_text(&file.bytes);
    buffer_add_bytes(&plan->before, bytes, file.bytes.length);
    plan->changes_encoding = strlen(bytes) != file.bytes.length || !text_is_utf8(bytes);
    editor.line_end = memchr(bytes, '\r', file.bytes.length) ? "\r\n" : "\n";
    choose_marker(&editor, config, run);
    choose_hidden(&editor, config, study);
    ok = ok && edit(&editor);
    pool_free(&editor.hide);
    config_free(&editor.read);
    ini_file_free(&file);
    return ok;
}

static bool is_as_planned(const struct save_plan *plan) {
    struct stat facts;
    if (plan->is_new) return lstat(plan->path, &facts) != 0;
    struct ini_file now;
    struct error unread;
    const bool same = ini_file_read(&now, plan->path, &unread) && now.bytes.length == plan->before.length &&
                      !memcmp(now.bytes.text, plan->before.text, now.bytes.length);
    ini_file_free(&now);
    return same;
}

/* The new file takes the old one's group and mode, so that the team can still change it. */
static bool fill(FILE *out, const struct save_plan *plan) {
    struct stat old;
    if (!plan->is_new && stat(plan->path, &old) == 0) {
        /* Only root may give a file away. */
        const bool owned = fchown(fileno(out), old.st_uid, old.st_gid) == 0 ||
                           fchown(fileno(out), (uid_t)-1, old.st_gid) == 0;
        if (fchmod(fileno(out), old.st_mode & ACCESSPERMS) != 0 && owned) return false;
    }
    return fputs(buffer_text(&plan->after), out) >= 0 && fflush(out) == 0 && fsync(fileno(out)) == 0;
}

bool save_plan_carry_out(const struct save_plan *plan, struct error *error) {
    if (!is_as_planned(plan)) return error_set(error, "the file has changed since you were asked. Try again");
    /* A rename would also replace a file that is read-only. */
    if (!plan->is_new && access(plan->path, W_OK) != 0) return error_set(error, "%s", strerror(errno));
    char *draft = string_printf("%s.%ld.new", plan->path, (long)getpid());
    FILE *out = fopen(draft, "wxe");
    const bool filled = out && fill(out, plan);
    const bool saved = out && fclose(out) == 0 && filled && rename(draft, plan->path) == 0;
    if (!saved) error_set(error, "%s", strerror(errno));
    if (!saved && out) unlink(draft);
    free(draft);
    return saved;
}

void save_plan_free(struct save_plan *plan) {
    free(plan->path);
    free(plan->before.text);
    free(plan->after.text);
    free(plan->changes.text);
    *plan = (struct save_plan){0};
}
