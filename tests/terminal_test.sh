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

# start VARIABLES ARGUMENTS: types the command into a shell, which afterwards prints its status.
start() {
    term kill-server 2>/dev/null
    session=$((session + 1))
    # shellcheck disable=SC2016 # For the script that is being written.
    printf 'echo $$ >"%s/pid"; ulimit -c 0; export LC_ALL=C.UTF-8 NO_COLOR=; exec env %s "%s" %s\n' "$work" "$1" "$program" "$2" >"$work/run"
    term new-session -d -x 80 -y 24 -c "$work" "PS1='$ ' HISTFILE=/dev/null bash --norc --noprofile --noediting" \; set status off
    term send-keys 'stty -g >before; sh run; echo "status $?"; stty -g >after; cmp before after && echo "modes" "kept"' Enter
}
left_usable() { shows "status $1" && shows "modes kept" && [ "$(term display -p '#{alternate_on}#{cursor_flag}#{mouse_any_flag}')" = 010 ]; }
is_ascii() { shows "$1" && ! screen | LC_ALL=C grep '[^ -~]'; }
has_color() { screen -e | grep -qE '\[(3[0-8]|9[0-7])[;m]'; }
lacks_color() { ! has_color; }

start "" "$sim"
check "the first screen names the hitches' cause" shows "frame 31: ScriptComponent::onUpdate"
check "in colour" has_color
term send-keys Enter Enter Enter
check "three keys reach the range" shows "▶ScriptComponent::onUpdate"
term send-keys Escape
check "Esc goes back" shows "[2 Frames]"
term resize-window -x 40 -y 10
check "a small window is said to be" shows "60"
term resize-window -x 160 -y 50
check "a large window shows more" shows "Usual"
term send-keys C-z
check "Ctrl-Z leaves the terminal usable" left_usable 148
term send-keys fg Enter
check "fg brings the screen back" shows "[2 Frames]"
term send-keys q
check "q quits" soon gone

start TERM=xterm-256color "--mouse $sim"
check "it starts with the mouse" shows "70.7 fps"
term send-keys -l "$(printf '\033[<0;38;1M\033[<0;38;1m')"
check "a click opens a pane" shows "[3 Zones]"
term send-keys Escape q
check "quitting leaves the terminal usable" left_usable 0

for ending in INT:130 TERM:143 HUP:129 SEGV:139; do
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
