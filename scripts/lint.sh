#!/bin/sh
# The formatter and linters on all code, and clang's warnings as errors on the source.
# Arguments: the compiler's flags, the program's sources, and all C files.
# shellcheck disable=SC2086 # Each argument is a list of words.
set -eu
flags=$1 sources=$2 all=$3

echo clang-format
find core tui tests -name '*.[ch]' -exec clang-format --dry-run -Werror {} +
echo shellcheck
find scripts tests \( -name '*.sh' -o -name '*.bash' \) -exec shellcheck -x .ci/run {} +
echo ruff and mypy
PATH=$PATH:build/ruff/bin
ruff check --quiet core tests
ruff format --quiet --diff core tests
mypy --strict --no-error-summary --cache-dir build/mypy core/command/record/sitecustomize.py
echo clang -Werror
printf '%s\n' $sources | xargs -P "$(nproc)" -n 8 clang $flags -Werror -fsyntax-only
echo clang-tidy
# The analyser takes most of the time, and more with every step that it may explore in a function.
flags="$flags -Xclang -analyzer-config -Xclang max-nodes=${ANALYSER_STEPS:-75000}"
# shellcheck disable=SC2016 # For the inner shell.
printf '%s\n' $all | FLAGS=$flags xargs -P "$(nproc)" -n 1 sh -c \
    'said=$(clang-tidy --quiet "$0" -- $FLAGS 2>&1) || { echo "$said"; exit 1; }'
