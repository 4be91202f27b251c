#!/bin/sh
# Installs what `make` and `make test` need and this system lacks. With --dev, what every other target needs too.
set -eu

# A row is: how to look for it | Debian's packages | Fedora's packages.
BASE='has_command cc|gcc|gcc
has_header stdio.h|libc6-dev|glibc-devel
has_command make|make|make
has_command cmp|diffutils|diffutils
has_command pkg-config|pkg-config|pkgconf-pkg-config
has_header curses.h|libncurses-dev|ncurses-devel
has_command infocmp|ncurses-bin|ncurses
infocmp xterm-256color|ncurses-base|ncurses-base
has_header sqlite3.h|libsqlite3-dev|sqlite-devel
has_header cjson/cJSON.h|libcjson-dev|cjson-devel
has_header yajl/yajl_parse.h|libyajl-dev|yajl-devel
has_header zlib.h|zlib1g-dev|zlib-devel
has_header zstd.h|libzstd-dev|libzstd-devel
has_header lz4.h|liblz4-dev|lz4-devel
has_header cmocka.h|libcmocka-dev|libcmocka-devel
has_command tmux|tmux|tmux
links gcc -fsanitize=address,undefined|gcc|gcc libasan libubsan
links gcc -fsanitize=thread|gcc|gcc libtsan'

DEV='has_command clang|clang|clang
has_command clang-format|clang-format|clang-tools-extra
has_command clang-tidy|clang-tidy|clang-tools-extra
links clang -fsanitize=address,undefined|libclang-rt-dev|compiler-rt
has_command shellcheck|shellcheck|ShellCheck
has_command mypy|mypy|python3-mypy
has_command groff|groff-base|groff-base
has_command mandb|man-db|man-db
has_command zsh|zsh|zsh
has_command xterm|xterm|xterm
has_command Xvfb|xvfb|xorg-x11-server-Xvfb
has_command xauth|xauth|xorg-x11-xauth
has_command import|imagemagick|ImageMagick
has_font DejaVuSansMono.ttf|fonts-dejavu-core|dejavu-sans-mono-fonts
has_command xdotool|xdotool|xdotool
has_command python3|python3|python3
has_command git|git|git
has_command readelf|binutils|binutils
has_command unshare|util-linux|util-linux
has_command xz|xz-utils|xz
can_unpack_source|dpkg-dev|'

has_command() { command -v "$1"; }
has_header() { echo "#include <$1>" | cc -E -x c -; }
has_font() { find /usr/share/fonts -name "$1" | grep .; }
# Only `make static` unpacks a source package, and only where there is apt.
can_unpack_source() { ! has_command apt-get || has_command dpkg-source; }
links() { echo 'int main(void) { return 0; }' | "$@" -x c -o "$scratch/probe" -; }

# Prints column $1 (2 or 3) of the rows that are not met, each package once.
missing() {
    echo "$rows" | while IFS= read -r row; do
        # shellcheck disable=SC2086 # The probe is a command with its arguments.
        ${row%%|*} </dev/null >/dev/null 2>&1 || echo "$row" | cut -d '|' -f "$1"
    done | tr ' ' '\n' | sort -u | tr '\n' ' ' | sed 's/^ *//; s/ *$//'
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif has_command sudo >/dev/null; then
        sudo "$@"
    else
        echo "This needs root, and there is no sudo. Ask an administrator for: $packages" >&2
        echo "Or use the static program, which needs nothing: see docs/install.md." >&2
        exit 1
    fi
}

install_with_apt() {
    # One unreachable source fails the update, though the others may have all that is needed.
    as_root apt-get update || echo "apt-get update failed; going on with the lists that are there." >&2
    for package; do
        shift
        # Older releases have no such package: their clang brings its runtimes along.
        if [ "$package" = libclang-rt-dev ] && ! apt-cache show "$package" >/dev/null 2>&1; then continue; fi
        set -- "$@" "$package"
    done
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

install_with_dnf() {
    as_root dnf install -y "$@" && return
    echo "On RHEL and its relatives, some of these are in the EPEL and CRB repositories." >&2
    return 1
}

# Debian 12 has no package of it. conda-forge's goes into build/, where scripts/lint.sh looks too.
install_ruff() {
    if has_command ruff >/dev/null || [ -x build/ruff/bin/ruff ]; then return; fi
    if has_command micromamba >/dev/null; then
        micromamba create -y -q -p "$PWD/build/ruff" -c conda-forge ruff
    else
        echo "make lint also needs ruff. Install your system's package, or run: pipx install ruff" >&2
    fi
}

case "$*" in
'') rows=$BASE ;;
--dev)
    rows=$(printf '%s\n' "$BASE" "$DEV")
    install_ruff
    ;;
*)
    echo "Usage: $0 [--dev]" >&2
    exit 2
    ;;
esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

if has_command apt-get >/dev/null || ! has_command dnf >/dev/null; then column=2; else column=3; fi
packages=$(missing "$column")
if [ -z "$packages" ]; then
    echo "Nothing is missing."
    exit 0
fi
echo "Missing: $packages"
# shellcheck disable=SC2086 # A list of package names.
if has_command apt-get >/dev/null; then
    install_with_apt $packages
elif has_command dnf >/dev/null; then
    install_with_dnf $packages
else
    echo "There is neither apt-get nor dnf. Those are Debian's names: install this system's equivalents." >&2
    exit 1
fi
