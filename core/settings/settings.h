/* The one table of settings. The flags, --help, and the checks of the manual and the completions are made
 * from it. */
#pragma once

#include "core/settings/options.h"

/* One value on its way into the options. */
struct assignment {
    struct options *options;
    const struct setting *setting;
    const char *value;
    size_t choice; /* its place among the setting's choices, if that has any */
    struct error *error;
};

struct setting {
    const char *name;
    const char *value; /* what --help calls its value; NULL for a switch */
    const char *help;
    bool (*take)(const struct assignment *assignment);
    const char *(*choice_at)(size_t index); /* optional: the values that it takes, and then NULL */
};

/* Ends with a row that has no name. */
extern const struct setting SETTINGS[];

bool setting_assign(const struct setting *setting, struct options *options, const char *value,
                    struct error *error);
