/* The command line that opens the viewer on a given view. */
#pragma once

#include "core/command/options.h"

/* Each part is the program, a flag with its value, or a file. Parts are quoted for a POSIX shell, and hold
 * nothing that text_next() would escape. */
NAMED_ARRAY(command, char *);

struct command_request {
    const char *program;
    const struct options *given; /* the files, and the flags that the viewer cannot change */
    const struct study *study;   /* the query as it is now */
    struct bookmark bookmark;
    bool was_saved; /* a settings file is no longer as it was read */
};

struct command command_make(const struct command_request *request);
/* On one line. The caller frees it. */
char *command_text(const struct command *command);
void command_free(struct command *command);

/* An exact time as a flag takes it: "1311.25ms". */
struct figure command_time(int64_t ns);
/* The hide list as patterns: the query's own, and one for just each zone that was hidden by key. */
struct pool command_hide_list(const struct study *study);
