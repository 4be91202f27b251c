/* The one table of settings. The flags, the keys of a settings file, --help, and the checks of the manual and
 * the completions are made from it. */
#pragma once

#include "core/command/options.h"

/* One value on its way into the options. */
struct assignment {
    struct options *options;
    const struct setting *setting;
    const char *value;
    size_t choice; /* its place among the setting's choices, if that has any */
    struct error *error;
};

enum setting_trait {
    SETTING_FLAG_ONLY = 1 << 0, /* no file may give it. Any that names a path or a program must be one. */
    SETTING_NAMES = 1 << 1,     /* its value is a name, whose case and blanks count */
    SETTING_REPEATS = 1 << 2,
    SETTING_ADDS_UP = 1 << 3,    /* the files' values and the flags' all hold; otherwise the strongest's do */
    SETTING_MAY_MISFIT = 1 << 4, /* a capture can refuse it */
    SETTING_SAVED = 1 << 5,      /* the viewer can write it to a file */
    SETTING_RECORDS = 1 << 8,    /* only `record` takes it */
    /* The command that reopens a view: */
    SETTING_CARRIED = 1 << 6, /* repeats the flag as it was given */
    SETTING_STEERED = 1 << 7, /* gives its present value, which the viewer can change */
};

struct setting {
    const char *name;
    const char *value; /* what --help calls its value; NULL for a switch */
    const char *help;
    bool (*take)(const struct assignment *assignment);
    const char *(*choice_at)(size_t index); /* optional: the values that it takes, and then NULL */
    unsigned traits;
};

/* Ends with a row that has no name. */
extern const struct setting SETTINGS[];

/* NULL if there is none. */
const struct setting *setting_named(const char *name);
/* Of those that have none of these traits. */
const struct setting *setting_nearest(const char *name, unsigned without);
bool setting_assign(const struct setting *setting, struct options *options, const char *value,
                    struct error *error);
