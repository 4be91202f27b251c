#!/bin/sh
# Names the packages that the build lacks. Arguments: the compiler and its flags.
if ! command -v "$1" >/dev/null; then
    echo "There is no C compiler called $1. Run: make deps" >&2
    exit 1
fi
missing=0
for need in curses.h:libncurses-dev:ncurses-devel sqlite3.h:libsqlite3-dev:sqlite-devel \
    cjson/cJSON.h:libcjson-dev:cjson-devel yajl/yajl_parse.h:libyajl-dev:yajl-devel zlib.h:zlib1g-dev:zlib-devel \
    zstd.h:libzstd-dev:libzstd-devel lz4.h:liblz4-dev:lz4-devel; do
    header=${need%%:*}
    packages=${need#*:}
    if ! echo "#include <$header>" | "$@" -E -x c - >/dev/null 2>&1; then
        echo "Missing $header: install ${packages%:*} (Debian, Ubuntu) or ${packages#*:} (Fedora, RHEL)." >&2
        missing=1
    fi
done
if [ "$missing" != 0 ]; then
    echo "make deps installs what is missing." >&2
    exit 1
fi
# The oldest that the code is known to build with, which is Ubuntu 20.04's.
if ! "$@" -E -x c - >/dev/null 2>&1 <<'END'; then
#include <cjson/cJSON.h>
#if CJSON_VERSION_MAJOR * 1000000 + CJSON_VERSION_MINOR * 1000 + CJSON_VERSION_PATCH < 1007010
#error
#endif
END
    echo "cJSON is older than 1.7.10. Install a newer one, and name its folders in CPPFLAGS and LDFLAGS." >&2
    exit 1
fi
