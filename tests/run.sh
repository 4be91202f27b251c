#!/bin/sh
# Runs test programs and shell tests from the repository root. Arguments: the program under test, then those.
program=$1
shift
failed=
for test in "$@"; do
    case $test in
    *.sh) sh "$test" "$program" ;;
    *) "$test" ;;
    esac || failed="$failed $test"
done
[ -z "$failed" ] || {
    echo "FAILED:$failed" >&2
    exit 1
}
