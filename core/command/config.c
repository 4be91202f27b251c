#include "core/command/config.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/command/settings.h"

/* A link that leads nowhere is there too, and gets its error when it is read. */
static bool is_there(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0;
}

/* Root's files count, since root could change any other file too. */
static bool is_strangers_entry(const char *path, uid_t user) {
    struct stat entry, folder;
    char *folder_path = string_printf("%.*s.", (int)(text_base_name(path) - path), path);
    const bool is_open = stat(folder_path, &folder) == 0 && folder.st_mode & S_IWOTH;
    free(folder_path);
    return is_open && lstat(path, &entry) == 0 && entry.st_uid != user && entry.st_uid != 0;
}

bool config_is_strangers(const struct config *config, const char *path) {
    char *target = realpath(path, NULL);
    const bool is_strangers =
        is_strangers_entry(path, config->user) || (target && is_strangers_entry(target, config->user));
    free(target);
    return is_strangers;
}

static void note_ignored(struct config *config, const char *path) {
    char *notice =
        string_printf("Ignored %s, as it is another user's, in a folder where anyone may write. If "
                      "you trust it, name it with --config.",
                      path);
    pool_add_text(&config->notices, notice);
    free(notice);
}

/* The nearest that is no stranger's, or NULL. `whole` is the length of the folder's path, and 0 for the root.
 */
static char *find_project_file(struct config *config, const char *folder, int whole) {
    for (int length = whole; length >= 0; length--) {
        if (length < whole && folder[length] != '/') continue;
        char *path = string_printf("%.*s/" PROJECT_CONFIG_NAME, length, folder);
        if (is_there(path)) {
            if (!config_is_strangers(config, path)) return path;
            note_ignored(config, path);
        }
        free(path);
    }
    return NULL;
}

/* Returns whether there is a project's file. If not, saving would make one in the folder itself. */
static bool choose_save_path(struct config *config, const char *folder) {
    const int whole = strcmp(folder, "/") != 0 ? (int)strlen(folder) : 0;
    char *found = find_project_file(config, folder, whole);
    config->save_path = found ? found : string_printf("%.*s/" PROJECT_CONFIG_NAME, whole, folder);
    return found != NULL;
}

bool config_add_file(struct config *config, const struct ini_file *file, struct error *error) {
    const uint32_t id = pool_add_text(&config->paths, file->path);
    for (size_t i = 0; i < file->entries.count; i++) {
        const struct config_line at = {config, file, &file->entries.items[i], pool_text(&config->paths, id),
                                       error};
        if (*at.entry->section ? !config_take_section_line(&at) : at.entry->key && !config_take_key(&at))
            return false;
    }
    return true;
}

static bool read_file(struct config *config, const char *path, struct error *error) {
    struct ini_file file;
    const bool ok = ini_file_read(&file, path, error) && config_add_file(config, &file, error);
    ini_file_free(&file);
    return ok;
}

static bool read_files(struct options *options, struct config_places places, struct error *error) {
    struct config *config = &options->config;
    if (options->config_file && options->no_config)
        return error_set(error, "--config and --no-config contradict each other. Give one of them");
    if (options->config_file) {
        config->save_path = memory_string(options->config_file);
        return read_file(config, options->config_file, error);
    }
    const bool has_project = places.folder && choose_save_path(config, places.folder);
    /* Nothing was to be read, so nothing was ignored. */
    if (options->no_config) pool_free(&config->notices);
    const char *const paths[] = {places.user_file, has_project ? config->save_path : NULL};
    for (size_t i = 0; !options->no_config && i < COUNT_OF(paths); i++)
        if (paths[i] && is_there(paths[i]) && !read_file(config, paths[i], error)) return false;
    return true;
}

static bool flags_override(const struct options *options, const struct setting *setting) {
    for (size_t i = 0; i < options->flags.count; i++)
        if (config_overrides(options->flags.items[i].setting, setting)) return true;
    return pool_find_text(&options->unset, setting->name) != NO_ID;
}

static bool lay_under_flags(struct options *options, struct error *error) {
    const bool prints = options->prints;
    for (size_t i = 0; i < options->config.choices.count; i++) {
        struct choice *choice = &options->config.choices.items[i];
        choice->holds &= choice->value && !flags_override(options, choice->setting);
        if (choice->holds && !setting_assign(choice->setting, options, choice->value, error)) return false;
    }
    /* A file says how a report is made, but never that one is wanted in place of the viewer. */
    options->prints = prints;
    return true;
}

static bool refuse_group(const struct options *options, const char *name, struct error *error) {
    struct buffer names = {0};
    for (enum noise_group group = 0; group < noise_group_count(); group++)
        buffer_printf(&names, "%s%s",
                      !group                            ? ""
                      : group + 1 < noise_group_count() ? ", "
                                                        : " or ",
                      noise_group_name(group));
    config_refuse(&options->config, "unhide", name, buffer_text(&names), error);
    free(names.text);
    return false;
}

/* The groups have their names only now that the files are read. */
static bool unhide_groups(struct options *options, struct error *error) {
    for (uint32_t id = 0; id < pool_count(&options->unhidden); id++) {
        const char *name = pool_text(&options->unhidden, id);
        enum noise_group group = 0;
        while (group < noise_group_count() && strcasecmp(name, noise_group_name(group)) != 0) group++;
        if (group == noise_group_count()) return refuse_group(options, name, error);
        options->query.shown[group] = true;
    }
    return true;
}

bool config_load_from(struct options *options, struct config_places places, struct error *error) {
    struct config *config = &options->config;
    if (options->action != RUN_PROGRAM) return true;
    config->user = places.user;
    if (!read_files(options, places, error)) return false;
    if (options->checks_budgets && !config->budgets.count)
        return error_set(
            error,
            "--check-budgets has none to check. Give them under [budgets] in " PROJECT_CONFIG_NAME
            ", as in: Physics = 4ms%s%.1000s",
            pool_count(&config->notices) ? ". " : "",
            pool_count(&config->notices) ? pool_text(&config->notices, 0) : "");
    team_install(&config->team);
    config->of_flags = query_copy(&options->query);
    return lay_under_flags(options, error) && unhide_groups(options, error);
}

/* The XDG specification has a relative folder ignored. */
static char *user_path(void) {
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (folder && *folder == '/') return string_printf("%s/nvtop-report/config.ini", folder);
    return home && *home ? string_printf("%s/.config/nvtop-report/config.ini", home) : NULL;
}

bool config_load(struct options *options, struct error *error) {
    const char *ignores = getenv("NVTOP_REPORT_NO_CONFIG");
    options->no_config |= ignores && *ignores && !options->config_file;
    char *folder = getcwd(NULL, 0), *user_file = user_path();
    const bool ok = config_load_from(options, (struct config_places){folder, user_file, geteuid()}, error);
    free(folder);
    free(user_file);
    return ok;
}

/* The last that holds, with this value or, for NULL, with any. */
static const struct choice *find_choice(const struct config *config, const char *name, const char *value) {
    for (size_t i = config->choices.count; i-- > 0;) {
        const struct choice *choice = &config->choices.items[i];
        if (choice->holds && choice->value && !strcmp(choice->setting->name, name) &&
            (!value || !strcmp(choice->value, value)))
            return choice;
    }
    return NULL;
}

const struct choice *config_choice_of(const struct config *config, const char *name) {
    return find_choice(config, name, NULL);
}

const char *config_file_of(const struct config *config, const char *name, const char *value) {
    const struct choice *choice = find_choice(config, name, value);
    return choice ? choice->path : NULL;
}

bool config_refuse(const struct config *config, const char *name, const char *value, const char *wanted,
                   struct error *error) {
    const struct choice *choice = find_choice(config, name, value);
    char *origin = choice ? string_printf("%.600s:%zu: ", choice->path, choice->line) : memory_string("--");
    error_set(error, "%s%s cannot be \"%.200s\". Give %s", origin, name, value, wanted);
    free(origin);
    return false;
}

void config_free(struct config *config) {
    pool_free(&config->paths);
    free(config->save_path);
    free(config->choices.items);
    free(config->budgets.items);
    team_free(&config->team);
    query_free(&config->of_flags);
    pool_free(&config->notices);
    pool_free(&config->texts);
}
