#!/bin/sh
# Fills build/dist with the source tarball, the static program, their licence notices and checksums.
# Arguments: the version, the static program, cJSON's unpacked source package, then the compiler.
set -eu
name=nvtop-report-$1
program=$2
cjson=$3
shift 3
dist=build/dist

# A tarball unpacked inside some other repository has no .git of its own.
list_sources() {
    if [ -e .git ]; then
        git ls-files -z
    else
        find . \( -path ./build -o -path ./nvtop-report \) -prune -o ! -type d -printf '%P\0'
    fi
}

section() {
    printf '\n======== %s ========\n\n' "$1"
    cat "$2"
}

# Arguments: a title, and the path of a library that was linked.
package_section() {
    package=$(dpkg-query -S "$(realpath "$2")" | cut -d : -f 1)
    origin=$(dpkg-query -W -f '${source:Package} ${source:Version}\n' "$package" | head -n 1)
    section "$1 (source package $origin)" "/usr/share/doc/$package/copyright"
}

write_notices() {
    cat <<END
The static program contains nvtop-report, SQLite, ncurses, cJSON, yajl, zlib, zstd, LZ4, the GNU C Library and libgcc.
The libraries are those of $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release | tr -d '"'), whose archive has the source packages named below.
To link the program with another build of any of them, unpack $name.tar.gz and run: make static
END
    section nvtop-report LICENSE
    package_section SQLite "$("$@" -print-file-name=libsqlite3.a)"
    package_section ncurses "$("$@" -print-file-name=libncursesw.a)"
    section "cJSON (source package $(sed '1!d; s/ (/ /; s/).*//' "$cjson/debian/changelog"))" "$cjson/debian/copyright"
    package_section yajl "$("$@" -print-file-name=libyajl_s.a)"
    package_section zlib "$("$@" -print-file-name=libz.a)"
    package_section zstd "$("$@" -print-file-name=libzstd.a)"
    package_section LZ4 "$("$@" -print-file-name=liblz4.a)"
    package_section "GNU C Library" "$("$@" -print-file-name=libc.a)"
    package_section libgcc "$("$@" -print-libgcc-file-name)"
    # The copyright files above only point at these.
    for licence in LGPL-2.1 GPL-2 GPL-3 Apache-2.0; do section "$licence" "/usr/share/common-licenses/$licence"; done
}

rm -rf "$dist"
mkdir -p "$dist"
list_sources >"$dist/files"
# Fixed order, owners and times, so that the same sources give the same bytes.
if [ -e .git ]; then stamp=$(git log -1 --format=%ct); else stamp=$(stat -c %Y Makefile); fi
LC_ALL=C sort -z "$dist/files" | tar -c -f "$dist/$name.tar" --null -T - --transform "s,^,$name/,S" \
    --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX --mtime="@${SOURCE_DATE_EPOCH:-$stamp}"
rm "$dist/files"
gzip -n "$dist/$name.tar"
install -m 755 "$program" "$dist/$name-linux-$(uname -m)"
write_notices "$@" >"$dist/NOTICES.txt"
(cd "$dist" && sha256sum "$name"* NOTICES.txt >SHA256SUMS)
ls -l "$dist"
