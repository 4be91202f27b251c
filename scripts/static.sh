#!/bin/sh
# Prepares what the static program needs and the system does not ship: cJSON as an object, and a terminfo entry.
# Arguments: the build folder, then the compiler and its flags.
set -eu
mkdir -p "$1"
build=$(cd "$1" && pwd)
shift
cjson=$build/cjson-source

fail() {
    echo "make static: $*" >&2
    exit 1
}

# The system's sources for its own release, as deb-src, under $1. Vendors' own suites are left out.
derive_sources() {
    release=$(sed -n 's/^\(VERSION\|UBUNTU\)_CODENAME=//p' /etc/os-release | tr -d '"' | tr '\n' '|')
    suite="[ \t](${release}stable|oldstable|testing|unstable|sid)(-[a-z]+)?([ \t\n]|\$)"
    for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.list; do
        [ ! -r "$file" ] || awk -v suite="$suite" '$1 == "deb" && $0 ~ suite { $1 = "deb-src"; print }' "$file"
    done >"$1/system.list"
    for file in /etc/apt/sources.list.d/*.sources; do
        [ ! -r "$file" ] || sed '/^#/d; s/^Types:.*/Types: deb-src/' "$file" |
            awk -v suite="$suite" -v RS= -v ORS='\n\n' '$0 ~ "Suites:[^\n]*" suite'
    done >"$1/system.sources"
}

# apt checks the signatures as usual, but keeps its lists here, runs none of the system's hooks and needs no root.
fetch_cjson() {
    command -v apt-get >/dev/null || fail "this needs Debian or Ubuntu, for their static libraries and cJSON's source."
    command -v dpkg-source >/dev/null || fail "dpkg-dev is missing. Run: make deps-dev"
    apt=$build/apt
    rm -rf "$apt"
    mkdir -p "$apt/sources" "$apt/lists/partial" "$apt/cache/archives/partial" "$apt/download"
    derive_sources "$apt/sources"
    cat >"$apt/apt.conf" <<END
Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "$apt/sources";
Dir::State::Lists "$apt/lists";
Dir::Cache "$apt/cache";
APT::Sandbox::User "$(id -un)";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
    echo "Fetching cJSON's source package"
    apt-get -qq -c "$apt/apt.conf" update || echo "Some sources could not be read; trying the others." >&2
    (cd "$apt/download" && apt-get -qq -c "$apt/apt.conf" source --download-only cjson) ||
        fail "apt could not fetch the source package cjson. It needs the network, and a mirror that carries sources."
    dpkg-source --no-check -x "$apt"/download/cjson_*.dsc "$apt/unpacked" >/dev/null
    mv "$apt/unpacked" "$cjson"
    rm -rf "$apt"
}

for library in libc.a libncursesw.a libtinfo.a libsqlite3.a libyajl_s.a libz.a libzstd.a liblz4.a; do
    [ -f "$("$@" -print-file-name="$library")" ] ||
        fail "$library is missing. On Debian or Ubuntu, make deps-dev installs it."
done

[ -d "$cjson" ] || fetch_cjson
mkdir -p "$build/include/cjson"
cp -p "$cjson/cJSON.h" "$build/include/cjson/"
"$@" -w -c -o "$build/cJSON.o" "$cjson/cJSON.c"

entry=$(infocmp -0 -Q2 -q xterm-256color | grep -o 'b64:[A-Za-z0-9_+/=-]*') ||
    fail "infocmp gave no entry for xterm-256color. Run: make deps"
# Every object includes this header, so it is replaced only when it changes.
echo "#define BUILT_IN_TERMINFO \"$entry\"" >"$build/terminfo.new"
cmp -s "$build/terminfo.new" "$build/terminfo.h" || cp "$build/terminfo.new" "$build/terminfo.h"
rm "$build/terminfo.new"
