#!/bin/sh
# The command line: exit statuses, errors, and output that cannot be written.
. tests/support/check.sh
v1=$captures/kit-v1.sqlite v2=$captures/kit-v2.sqlite

check "text is the default in a pipe" gives 0 "82.1 fps" "$v1"
check "--version" gives 0 "nvtop-report 1." --version
check "--help" gives 0 "Exit status" --help
check "a slower run fails the gate" gives 1 "rtUpdatePipeline" --fail-above 5 "$v1" "$v2"
check "a rerun passes the gate" gives 0 "same" --fail-above 5 "$v1" "$captures/kit-v1-rerun.sqlite"
check "the gate replaces the 5 %" gives 0 "same" --fail-above 25 "$v1" "$v2"
check "a faster run passes the gate" gives 0 "faster" --fail-above 5 "$v2" "$v1"
check "the gate needs a verdict" gives 2 "baseline's loop" --fail-above 5 "$v1" "$captures/no-nvtx.sqlite"
check "a picture keeps the gate's status" gives 1 "</svg>" --format svg --fail-above 5 "$v1" "$v2"
check "and its doubt" gives 2 "baseline's loop" --format svg --pane zones --fail-above 5 "$v1" "$captures/no-nvtx.sqlite"
check "which the picture tells too" grep -q ">Not judged: " "$work/out"
check "a range for each run" gives 0 "2.00 s to 3.00 s" --range 1s:2s --range 2s:3s "$v1" "$v2"

check "a series fails the gate by its last run" gives 1 "slower" --fail-above 5 "$v1" "$v1" "$v2"
check "and passes it" gives 0 "passed with" --fail-above 5 "$v1" "$v2" "$v1"
check "one bad file of many is named" gives 0 "failed-export.sqlite is left out" "$v1" "$captures/faults/failed-export.sqlite" "$v2"
check "and is an error for the gate" gives 2 "needs every file" --fail-above 5 "$v1" "$captures/faults/failed-export.sqlite" "$v2"

check "no file" gives 2 "--help"
check "a job has no verdict" gives 2 "ranks of one job" --fail-above 5 "$captures/halo"
check "a missing file is named" gives 2 "$work/absent.sqlite: no such file" "$work/absent.sqlite"
check "a failed export is refused" gives 2 "the export is incomplete" "$captures/faults/failed-export.sqlite"
check "a control byte in a name stays text" gives 2 'a\e[2Jb' "$(printf 'a\033[2Jb')"
for option in --colour --format=xml --top=-1 --frames=0 --frames=9:3 --range=1:2 --range=2s:1s --spike-factor=nan \
    --pid=x --sort=size --phase=warmup --fail-above=5; do
    check "$option is refused" gives 2 "${option%=*}" "$option" "$v1"
done

to_full_disk() {
    "$program" "$@" >/dev/full 2>"$work/err"
    [ $? = 2 ] && grep "No space left on device, so the report is incomplete" "$work/err"
}
# The reader has come and gone before the program starts.
to_closed_pipe() (
    rm -f "$work/pipe"
    mkfifo "$work/pipe"
    : <"$work/pipe" &
    exec >"$work/pipe"
    wait
    "$program" "$@" 2>"$work/err"
    [ $? = 2 ] && ! grep . "$work/err" >&2
)
for format in text markdown json csv folded svg; do
    check "a full disk is an error in $format" to_full_disk --format $format --top 0 "$captures/sim.sqlite"
    check "a closed pipe ends $format quietly" to_closed_pipe --format $format --top 0 "$captures/sim.sqlite"
done
check "a closed pipe ends --help quietly" to_closed_pipe --help
check "a closed pipe is no verdict of the gate" to_closed_pipe --fail-above 5 "$v1" "$v2"

mkdir "$work/locked"
cp "$v1" "$work/locked/-run.sqlite"
chmod a-w "$work/locked" "$work/locked/-run.sqlite"
from_folder() (cd "$work/locked" && gives 0 "82.1 fps" -- -run.sqlite)
check "a leading dash, in a read-only folder" from_folder
check "nothing is left beside the file" test "$(ls -A "$work/locked")" = -run.sqlite
check "the file is unchanged" cmp "$v1" "$work/locked/-run.sqlite"

# At every limit on memory it gives the whole report or says why not. A sanitizer needs more than any of them.
within_memory() {
    bash -c 'ulimit -v "$0" && exec "$@"' "$@"
}
survives_every_limit() {
    "$program" "$captures/sim.sqlite" >"$work/whole"
    refusals=0
    for megabytes in $(seq 6 40); do
        within_memory "${megabytes}000" "$program" --version >/dev/null 2>&1 || continue
        within_memory "${megabytes}000" "$program" "$captures/sim.sqlite" >"$work/out" 2>"$work/err"
        case $? in
        0) cmp "$work/out" "$work/whole" || return 1 ;;
        2) grep "out of memory" "$work/err" && refusals=$((refusals + 1)) || return 1 ;;
        *) return 1 ;;
        esac
    done
    [ "$refusals" -gt 0 ]
}
if within_memory 40000 "$program" --version >/dev/null 2>&1; then
    check "running out of memory is said" survives_every_limit
fi
finish
