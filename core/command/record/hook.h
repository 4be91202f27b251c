/* The Python hook of --trace-python, which the program carries: sitecustomize.py in this folder. */
#pragma once

#include "core/base/error.h"

/* Writes it to the user's cache, where a pasted command and a job's other nodes find it too. Returns the
 * folder for PYTHONPATH, to be freed; NULL if it fails. */
char *hook_install(struct error *error);
