#!/bin/sh
# The real program with settings files: where it finds them, the gate, saving, and the clipboard.
. tests/support/check.sh
unset NVTOP_REPORT_NO_CONFIG
export XDG_CONFIG_HOME="$work/xdg" LC_ALL=C.UTF-8
v1=$captures/kit-v1.sqlite v2=$captures/kit-v2.sqlite
project=$work/project/.nvtop-report.ini
mkdir -p "$work/xdg/nvtop-report" "$work/home/.config/nvtop-report" "$work/project/a/b"
cd "$work/project/a/b" || exit 1

# says STATUS TEXT ARGUMENT...: the program prints a report and exits so, with TEXT on stderr.
says() {
    wanted=$1 text=$2
    shift 2
    "$program" "$@" >"$work/out" 2>"$work/err"
    [ $? = "$wanted" ] && [ -s "$work/out" ] && grep -F -- "$text" "$work/err"
}
with() { (export "${1?}" && shift && "$@"); }

echo 'phase = startup' >"$work/xdg/nvtop-report/config.ini"
echo 'phase = loading' >"$work/home/.config/nvtop-report/config.ini"
: >"$project"
check "the user's file is read" gives 0 "Scope: startup" "$v1"
check "from HOME without XDG_CONFIG_HOME" with XDG_CONFIG_HOME= with HOME="$work/home" gives 0 "Scope: loading" "$v1"
echo 'phase = shutdown' >"$project"
check "the project's is found upwards, and wins" gives 0 "Scope: shutdown" "$v1"
check "a flag wins over both" gives 0 "Scope: the whole run" --phase all "$v1"
check "--no-config reads neither" gives 0 "Scope: runtime" --no-config "$v1"
check "nor does NVTOP_REPORT_NO_CONFIG" with NVTOP_REPORT_NO_CONFIG=1 gives 0 "Scope: runtime" "$v1"
check "--config needs its file" gives 2 "absent.ini: cannot read settings" --config absent.ini "$v1"
rm "$work/xdg/nvtop-report/config.ini" "$project"

mkfifo "$project"
check "a pipe is refused" gives 2 "it is a pipe" "$v1"
check "but --help works" gives 0 "Usage" --help
rm "$project" && mkdir "$project"
check "a folder is refused" gives 2 "it is a folder" "$v1"
rmdir "$project" && truncate -s 10G "$project"
check "a huge file is refused" gives 2 "larger than" "$v1"
rm "$project" && ln -s nowhere "$project"
check "a broken link is refused" gives 2 "No such file" "$v1"
rm "$project"
check "a capture is no settings file" gives 2 "settings" --config "$v1" "$v1"

echo 'fail-above = 1' >"$project"
check "a file's gate lets one capture open" gives 0 "Zones" "$v1"
check "and judges two" gives 1 "Verdict: slower" "$v1" "$v2"
check "--check-budgets needs budgets" gives 2 "none to check" --check-budgets "$v1"
printf '[budgets]\nApp Update = 1ms\n' >"$project"
check "a report shows a budget, and passes" gives 0 "over its budget" "$v1"
check "the gate enforces it on one file" says 1 ".ini:2: App Update takes" --check-budgets "$v1"
check "and on two that are alike" says 1 "over its budget of 1.00 ms" --fail-above 50 --format json "$v1" "$v2"
printf '[budgets]\nApp Update = 1s\n' >"$project"
check "a budget that is met passes" gives 0 "Within budget" --check-budgets "$v1"
printf '[budgets]\ngone = 1s\n' >"$project"
check "one whose zone is gone does not" says 2 "no such zone" --check-budgets "$v1"
echo 'marker = absent' >"$project"
check "a CSV's notice goes to stderr" says 0 "Ignored marker" --format csv "$v1"

term() { env -u TMUX tmux -u -f /dev/null -S "$work/socket" "$@"; }
has() { term capture-pane -p | grep -qF -- "$1"; }
shows() { soon has "$1" || { term capture-pane -p && false; }; }
copied() { term show-buffer >"$work/command" 2>/dev/null; }
printf 'fail-above = 1\nformat = json\n' >"$project"
term new-session -d -x 80 -y 24 "PS1='$ ' HISTFILE=/dev/null bash --norc --noprofile" \; set status off \; set -s set-clipboard on
term send-keys "'$program' '$v1' '$v2'" Enter
check "a file's gate and format let the viewer open" shows "Verdict: slower"
term send-keys 3 d a Y
check "Y shows the command" shows "--pane zones:tree"
check "and the terminal gets it" soon copied
term send-keys Space W
check "W asks first" shows "+ hide = App Update"
term send-keys y
check "and saves" soon grep -qx "hide = App Update" "$project"
check "leaving nothing else behind" test "$(find "$work/project" -type f | wc -l)" = 1
term send-keys q
shows '$ '
term send-keys "clear; bash '$work/command'" Enter
check "the command reopens the view" shows "[tree]"
term kill-server
finish
