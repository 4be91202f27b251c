#!/bin/sh
# Runs the static program in a chroot that holds only it and a capture: no libraries, locales, terminfo, /dev or /proc.
# Arguments: the program and the capture. Needs root or user namespaces.
set -eu
program=$1
capture=$2
PATH=$PATH:/usr/sbin:/sbin
OLDEST_KERNEL=3.10.0

work=$(mktemp -d)
terminal() { tmux -S "$work/socket" -f /dev/null "$@"; }
trap 'terminal kill-server 2>/dev/null || :; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

wait_for() {
    for _ in $(seq 100); do
        if terminal capture-pane -p | grep -q -- "$1"; then return; fi
        sleep 0.1
    done
    terminal capture-pane -p >&2
    fail "the screen never showed: $1"
}

if readelf -l "$program" | grep -q INTERP; then fail "$program asks for a dynamic loader"; fi
kernel=$(readelf -n "$program" | sed -n 's/.*OS: Linux, ABI: //p')
printf '%s\n' "$kernel" "$OLDEST_KERNEL" | sort -V -C || fail "$program needs Linux $kernel"
echo "ok: no dynamic loader; asks for Linux ${kernel:-of any version}"

mkdir "$work/root"
cp "$program" "$work/root/nvtop-report"
cp "$capture" "$work/root/capture.sqlite"
set -- chroot "$work/root" /nvtop-report
"$@" --version >/dev/null 2>&1 || set -- unshare --map-root-user "$@"
"$@" --version >/dev/null || fail "it does not start in a chroot, which takes root or user namespaces"

"$@" --format json capture.sqlite >"$work/inside.json" || fail "the JSON report"
(cd "$work/root" && ./nvtop-report --format json capture.sqlite) >"$work/outside.json"
grep -q '"zones"' "$work/inside.json" || fail "the JSON report has no zones"
cmp "$work/inside.json" "$work/outside.json" || fail "the JSON report differs inside the chroot"
echo "ok: the JSON report"

# shellcheck disable=SC2016 # The inner shell expands these.
terminal new-session -d -x 100 -y 30 sh -c '"$@"; echo "exit status $?"; sleep 60' sh \
    env -u NO_COLOR TERM=tmux-256color LC_ALL=en_US.UTF-8 "$@" capture.sqlite
wait_for ' fps '
terminal send-keys 3
wait_for 'Self'
terminal capture-pane -p -e | grep -q '\[[0-9;]*3[0-8][;m]' || fail "the view has no colour"
terminal send-keys '?'
wait_for Everywhere
terminal send-keys q q
wait_for 'exit status 0'
echo "ok: the full-screen view, in colour"
