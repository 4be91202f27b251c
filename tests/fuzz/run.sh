#!/bin/sh
# Runs fuzz targets, as many at once as there are cores. Arguments: the build folder, seconds each, the targets.
# An input that fails is left in tests/fuzz/cases, where the tests replay it.
set -eu
build=$1
seconds=$2
shift 2
if [ $# -gt 1 ]; then
    printf '%s\n' "$@" | xargs -P "$(nproc)" -n 1 "$0" "$build" "$seconds"
    exit
fi
mkdir -p "$build/corpus/$1"
status=0
# The smallest real Tracy capture unpacks to a few kilobytes.
if [ "$1" = tracy ]; then length=5000; else length=1500; fi
FUZZ_TARGET=$1 "$build/fuzzer" -max_total_time="$seconds" -max_len="$length" -timeout=20 \
    -artifact_prefix="tests/fuzz/cases/$1/" "$build/corpus/$1" "tests/fuzz/cases/$1" >"$build/$1.log" 2>&1 || status=1
if [ "$status" = 0 ]; then
    echo "$1: $(tail -n 1 "$build/$1.log")"
else
    echo "$1: FAILED; see $build/$1.log"
fi
exit "$status"
