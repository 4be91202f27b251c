#!/bin/sh
# Checks make install and uninstall, and that the manual and the completions keep up with the program.
. tests/support/check.sh
MANUAL=docs/nvtop-report.1
BASH_COMPLETION=scripts/completions/nvtop-report.bash
ZSH_COMPLETION=scripts/completions/_nvtop-report

# A calling make's variables and job server stay out, and the program is taken as it is.
run_make() { env -u MAKEFLAGS -u MFLAGS -u DESTDIR -u PREFIX make -s -o "$program" PROGRAM="$program" "$@"; }

# The files under $1, with their modes, are those on stdin.
holds() {
    (cd "$1" && find . -type f -exec stat -c '%n %a' {} + | LC_ALL=C sort) >"$work/found"
    diff - "$work/found"
}

holds_install() {
    printf '%s\n' ".$2/bin/nvtop-report 755" ".$2/share/bash-completion/completions/nvtop-report 644" \
        ".$2/share/man/man1/nvtop-report.1 644" ".$2/share/zsh/site-functions/_nvtop-report 644" | holds "$1"
}

opens_from_elsewhere() (
    capture=$PWD/tests/captures/sim.sqlite
    cd / && "$1" --format json "$capture" >"$work/report" && grep -q '"zones"' "$work/report"
)

mentions() { sed 's/\\-/-/g' "$1" | grep -qE -- "(^|[^a-z_-])$2([^a-z_-]|\$)"; }

# What bash offers for the word $2 after the word $1 includes $3.
bash_offers() {
    bash -c '. "$0"; COMP_WORDS=(nvtop-report "$1" "$2"); COMP_CWORD=2; _nvtop_report nvtop-report "$2" "$1"
        printf "%s\n" "${COMPREPLY[@]}"' "$BASH_COMPLETION" "$1" "$2" | grep -qxF -- "$3"
}

check "install with DESTDIR" run_make install DESTDIR="$work/stage"
check "the default PREFIX is /usr/local" holds_install "$work/stage" /usr/local
check "uninstall with DESTDIR" run_make uninstall DESTDIR="$work/stage"
check "uninstall leaves no file" holds "$work/stage" </dev/null

check "install with DESTDIR and PREFIX" run_make install DESTDIR="$work/stage" PREFIX=/opt/tools
check "PREFIX is under DESTDIR" holds_install "$work/stage" /opt/tools
check "uninstall with DESTDIR and PREFIX" run_make uninstall DESTDIR="$work/stage" PREFIX=/opt/tools
check "that leaves no file either" holds "$work/stage" </dev/null

prefix="$work/my tools"
check "install in a PREFIX with a space" run_make install PREFIX="$prefix"
check "the files are in that PREFIX" holds_install "$prefix" ""
check "the installed program opens a capture" opens_from_elsewhere "$prefix/bin/nvtop-report"
install -m 644 /dev/null "$prefix/bin/other"
check "uninstall from that PREFIX" run_make uninstall PREFIX="$prefix"
check "uninstall leaves other files alone" holds "$prefix" <<END
./bin/other 644
END

flags=$("$program" --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
check "--help lists flags" test -n "$flags"
for flag in $flags; do
    check "$flag is in the manual" mentions "$MANUAL" "$flag"
    check "$flag is in the zsh completion" mentions "$ZSH_COMPLETION" "$flag"
    check "bash completes $flag" bash_offers record -- "$flag"
done

# A flag with a fixed set of values lists them when it refuses one.
for flag in $flags; do
    values=$("$program" record "$flag=?" 2>&1 | sed -n 's/,//g; s/ or / /; s/.* Give //p' | grep -E '^[a-z0-9_ ]*$' | grep -v '^a \|^two ') || continue
    check "zsh completes the values of $flag" grep -- "$flag=.*($values)" "$ZSH_COMPLETION"
    for value in $values; do
        check "$flag $value is in the manual" mentions "$MANUAL" "$value"
        check "bash completes $flag $value" bash_offers "$flag" "" "$value"
    done
done
# shellcheck disable=SC2016 # For the other shell.
check "bash completes the command to record" bash -c '. "$0"; COMP_WORDS=(nvtop-report record -- ech); COMP_CWORD=3
    _nvtop_report nvtop-report ech --; [[ " ${COMPREPLY[*]} " == *" echo "* ]]' "$BASH_COMPLETION"
check "bash completes a capture" bash_offers --ascii tests/captures/si tests/captures/sim.sqlite
finish
