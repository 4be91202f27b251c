# shellcheck shell=sh
# What the shell tests share. Their argument is the built program, and they run from the repository root.
set -u
program=${1:?give the path of the built program}
case $program in /*) ;; *) program=$PWD/$program ;; esac
# shellcheck disable=SC2034 # Used by the tests.
captures=$PWD/tests/captures
work=$(mktemp -d) || exit 1
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
# The developer's own settings files have no say.
export NVTOP_REPORT_NO_CONFIG=1
passed=0
failed=0

# check WHAT COMMAND...
check() {
    what=$1
    shift
    if "$@" >"$work/said" 2>&1; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED: $what"
        cat "$work/said"
    fi
}

# gives STATUS TEXT ARGUMENT...: the program exits so, with TEXT on stdout; for status 2, in one error instead.
gives() {
    wanted=$1 text=$2
    shift 2
    "$program" "$@" >"$work/out" 2>"$work/err"
    status=$?
    echo "status $status"
    cat "$work/out" "$work/err"
    [ "$status" = "$wanted" ] || return 1
    if [ "$wanted" = 2 ]; then
        grep -qF -- "$text" "$work/err" && [ "$(grep -c '^[^ ]' "$work/err")" = 1 ]
    else
        grep -qF -- "$text" "$work/out" && [ ! -s "$work/err" ]
    fi
}

# Waits until a command succeeds. The limit only ends a test that has failed.
soon() {
    tries=0
    until "$@"; do
        tries=$((tries + 1))
        [ "$tries" -lt 400 ] || return 1
        sleep 0.05
    done
}

finish() {
    echo "$0: $passed passed, $failed failed"
    [ "$failed" = 0 ]
}
