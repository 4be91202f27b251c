#!/bin/sh
# Runs test programs and shell tests from the repository root, as many at once as there are cores.
# Arguments: the program under test, then those.
program=$1
shift
if [ $# -gt 1 ]; then
    printf '%s\n' "$@" | xargs -P "$(nproc)" -n 1 "$0" "$program" || exit 1
    exit 0
fi
# Each test's lines stay together.
case $1 in
*.sh) said=$(sh "$1" "$program" 2>&1) ;;
*) said=$("$1" 2>&1) ;;
esac
status=$?
printf '%s\n' "$said"
[ "$status" = 0 ] || {
    echo "FAILED: $1" >&2
    exit 1
}
