/* What a command is: which launcher starts which program, and what that program is worth recording. */
#pragma once

#include "core/base/error.h"
#include "core/command/record/request.h"

enum launcher { LAUNCHER_NONE, LAUNCHER_TORCHRUN, LAUNCHER_MPIRUN, LAUNCHER_SRUN };

struct workload {
    enum launcher launcher;         /* the innermost, as torchrun is in "srun torchrun" */
    size_t launcher_at, program_at; /* places in the command */
    size_t module_flag_at;          /* of torchrun's -m, or 0 */
    char *python;      /* the interpreter that torchrun would start; NULL for any other command */
    const char *kind;  /* for the user: "a PyTorch script" */
    const char *name;  /* the word that names the capture */
    unsigned things;   /* enum recordable */
    bool is_isaac_lab; /* it takes Kit's arguments as one */
};

/* Reads the start of the program or script, but runs nothing. Free `python` in any case. */
bool workload_examine(struct workload *workload, const struct word_list *command, struct error *error);
