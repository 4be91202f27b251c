#!/bin/sh
# The real program in a real terminal: locales, terminal types, resizing, signals and hang-up.
. tests/support/check.sh
sim=$captures/sim.sqlite

term() { env -u TMUX tmux -u -f /dev/null -S "$work/socket-$session" "$@"; }
screen() { term capture-pane -p "$@"; }
has() { screen | grep -qF -- "$1"; }
shows() { soon has "$1" || { screen && false; }; }
gone() { ! ps_state | grep -q '[^Z]'; }
ps_state() { sed 's/.*) \(.\).*/\1/' "/proc/$(cat "$work/pid")/stat" 2>/dev/null; }
session=0

# prepare VARIABLES ARGUMENTS: opens a shell in which `sh run` runs the program.
prepare() {
    term kill-server 2>/dev/null
    session=$((session + 1))
    rm -f "$work/pid"
    # shellcheck disable=SC2016 # For the script that is being written.
    printf 'echo $$ >"%s/pid"; ulimit -c 0; export LC_ALL=C.UTF-8 NO_COLOR=; exec env %s "%s" %s\n' "$work" "$1" "$program" "$2" >"$work/run"
    term new-session -d -x 80 -y 24 -c "$work" "PS1='$ ' HISTFILE=/dev/null bash --norc --noprofile --noediting" \; set status off
}
# The same, and types the command. The shell afterwards prints its status.
start() {
    prepare "$@"
    term send-keys 'stty -g >before; sh run; echo "status $?"; stty -g >after; cmp before after && echo "modes" "kept"' Enter
}
stopped() { [ "$(ps_state)" = T ]; }
left_usable() { shows "status $1" && shows "modes kept" && [ "$(term display -p '#{alternate_on}#{cursor_flag}#{mouse_any_flag}')" = 010 ]; }
is_ascii() { shows "$1" && ! screen | LC_ALL=C grep '[^ -~]'; }
has_color() { screen -e | grep -qE '\[(3[0-8]|9[0-7])[;m]'; }
lacks_color() { ! has_color; }

start "" "$sim"
check "the first screen names the hitches' cause" shows "+26.36 ms: ScriptComponent::onUpdate"
check "in colour" has_color
term send-keys Enter Enter
check "two keys reach the range" shows "▶ScriptComponent::onUpdate"
term send-keys Escape
check "Esc goes back" shows "[1 Overview]"
term resize-window -x 40 -y 10
check "a small window is said to be" shows "60"
term resize-window -x 160 -y 50
check "a large window shows more" shows "max 41.38 ms"
term send-keys C-z
check "Ctrl-Z leaves the terminal usable" left_usable 148
term send-keys fg Enter
check "fg brings the screen back" shows "[1 Overview]"
term send-keys C-z
check "Ctrl-Z works again" soon stopped
term send-keys 'clear; bg; wait %1; echo "waited" "$?"' Enter
check "bg leaves it waiting for the terminal" shows "waited 150"
term resize-window -x 40 -y 10
term send-keys fg Enter
check "fg finds the window's new size" shows "60"
term send-keys q
check "q quits" soon gone

# ends_on_kill WHEN: the shell's kill sends SIGTERM and then SIGCONT, and keeps the terminal.
ends_on_kill() {
    check "it is stopped $1" soon stopped
    term send-keys 'kill %1' Enter
    check "kill %1 ends it $1" soon gone
    term send-keys 'clear; echo "status" "known"; stty -g | cmp before - && echo "modes" "kept"' Enter
    check "and leaves the terminal usable $1" left_usable known
}
start TERM=xterm-256color "--mouse $sim"
shows "70.7 fps"
term send-keys C-z
ends_on_kill "after Ctrl-Z"
start "" "$sim"
shows "70.7 fps"
term send-keys C-z
soon stopped
term send-keys 'bg; wait %1; echo "waited" "$?"' Enter
shows "waited 150"
ends_on_kill "after bg"
start "" "$sim"
shows "70.7 fps"
kill -s STOP "$(cat "$work/pid")"
shows "modes kept"
ends_on_kill "after SIGSTOP"
prepare "" "$sim"
term send-keys 'stty -g >before; sh run &' Enter
soon test -s "$work/pid"
ends_on_kill "when started with &"

printf '#!/bin/sh\nexec sleep 600\n' >"$work/nsys"
chmod +x "$work/nsys"
echo "NVIDIA Tegra Profiler Report" >"$work/slow.nsys-rep"
start "NVTOP_REPORT_NSYS=$work/nsys" slow.nsys-rep
shows "Exporting"
term send-keys C-z
ends_on_kill "during an export"
check "which leaves no folder" test -z "$(find "$work" -name '.nvtop-report-*')"

start TERM=xterm-256color "--mouse $sim"
check "it starts with the mouse" shows "70.7 fps"
term send-keys -l "$(printf '\033[<0;38;1M\033[<0;38;1m')"
check "a click opens a pane" shows "[3 Zones]"
term send-keys Escape q
check "quitting leaves the terminal usable" left_usable 0

for ending in INT:130 TERM:143 HUP:129 QUIT:131 USR1:138 USR2:140 ALRM:142 XCPU:152 VTALRM:154 PROF:155 IO:157 \
    PWR:158 RTMIN:162 RTMAX:192 SEGV:139 ABRT:134 TRAP:133 SYS:159; do
    start "" "$sim"
    shows "70.7 fps"
    kill -s "${ending%:*}" "$(cat "$work/pid")"
    # A shell drops the rest of its line after SIGINT.
    [ "$ending" != INT:130 ] || { soon gone && term send-keys 'echo "status $?"; stty -g | cmp before - && echo "modes" "kept"' Enter; }
    check "SIG${ending%:*} leaves the terminal usable" left_usable "${ending#*:}"
done

start "" "$captures/tracy/messages.csv"
check "an error leaves the terminal usable" left_usable 2
check "and is on the screen" shows "tracy-csvexport"

start LC_ALL=C "$sim"
check "the C locale gets ASCII" is_ascii "70.7 fps"
start LC_ALL=xx_XX.UTF-8 "$sim"
check "a UTF-8 locale that is not installed still gets blocks" shows "█"
start "TERM=xterm-unheard-of NO_COLOR=1" "$sim"
check "an unknown terminal works" shows "[1 Overview]"
check "NO_COLOR is obeyed" lacks_color
start TERM=dumb "$sim"
check "a dumb terminal gets the text report" left_usable 0
check "to its end" shows "Notices"

start "--ignore-signal=HUP" "$sim"
shows "70.7 fps"
term kill-server
check "it ends when the terminal goes" soon gone
finish
