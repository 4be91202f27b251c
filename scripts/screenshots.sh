#!/bin/sh
# Remakes screenshots/ from the real program, in xterm under Xvfb. Arguments: the program, the one that
# writes the GPU demo, and optionally the names of the pictures to take.
set -eu
program=$1
gpu_demo=$2
shift 2
wanted=" $* "
out=${SCREENSHOTS:-$PWD/screenshots}
work=$(mktemp -d)
export LANG=C.UTF-8 LC_ALL=C.UTF-8 NVTOP_REPORT_NO_CONFIG=1
trap 'kill "$server" 2>/dev/null; rm -rf "$work"' EXIT
Xvfb -displayfd 3 -screen 0 2400x1400x24 3>"$work/display" 2>/dev/null &
server=$!
while [ ! -s "$work/display" ]; do sleep 0.1; done
DISPLAY=:$(cat "$work/display")
export DISPLAY
cp -r tests/captures/*.sqlite tests/captures/diagnosis/c-mutex.sqlite tests/captures/halo "$work"
"$gpu_demo" "$work/gpu-demo.sqlite"
cd "$work"

# shoot NAME SIZE THEME "FILES" KEY...
shoot() {
    name=$1 size=$2 files=$4
    case $wanted in "  " | *" $name "*) ;; *) return ;; esac
    if [ "$3" = dark ]; then colors='-bg #16181d -fg #d8dee9'; else colors='-bg #ffffff -fg #202020'; fi
    shift 4
    # shellcheck disable=SC2086
    xterm -geometry "$size+0+0" -fa 'DejaVu Sans Mono' -fs 11 -b 8 $colors -tn xterm-256color -e "$program" $files &
    terminal=$!
    window=$(xdotool search --sync --onlyvisible --pid "$terminal" | tail -n 1)
    xdotool mousemove 20 20 sleep 0.8
    for key in "$@"; do xdotool key "$key" sleep 0.1; done
    sleep 0.5
    import -window "$window" -strip "PNG24:$out/$name.png"
    kill "$terminal"
    wait "$terminal" || true
}

shoot overview 110x28 dark c-mutex.sqlite
shoot hitch 110x32 dark sim.sqlite
shoot overview-80x24-light 80x24 light sim.sqlite
shoot frames 110x32 dark sim.sqlite 2
shoot zones 110x26 dark sim.sqlite 3 j j j j j
shoot flame 110x15 dark sim.sqlite 3 a a j
shoot timeline 110x24 dark sim.sqlite Return Return
shoot stacks 140x28 dark sim.sqlite Return Return y H
shoot evidence 110x24 dark c-mutex.sqlite Return
shoot wait 110x26 dark c-mutex.sqlite Return Return
shoot ranks 110x15 dark halo
shoot ranks-timeline 110x22 dark halo o
shoot gpu 110x36 dark gpu-demo.sqlite 6
shoot capture 110x40 dark sim.sqlite 7
shoot compare 120x44 dark "kit-v1.sqlite kit-v2.sqlite"
