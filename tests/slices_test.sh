#!/bin/sh
# A large .nsys-rep is exported in slices. The stand-in for nsys cuts them out of a finished export.
. tests/support/check.sh

cat >"$work/cut.py" <<'END'
import os, sqlite3, sys, time

times, name = sys.argv[1:]
stripes = [
    [int(end) if end else default for end, default in zip(stripe.strip(":").split("/"), (-(2**62), 2**62))]
    for stripe in times.split(",")
]
within = " OR ".join(f"start BETWEEN {first} AND {last}" for first, last in stripes)
mock, is_first = os.environ["MOCK"], stripes[0][0] < 0
while mock == "held" and not is_first and not os.path.exists(os.environ["MOCK_FOLDER"] + "/go"):
    time.sleep(0.05)
export = sqlite3.connect(name)
for (table,) in export.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
    if any(column[1] == "start" for column in export.execute(f"PRAGMA table_info({table})")):
        export.execute(f"DELETE FROM {table} WHERE NOT ({within})")
export.execute("UPDATE META_DATA_EXPORT SET value = ? WHERE name = 'EXPORT_PARAM_TIMES_TO_EXPORT'", (times,))
if mock == "strings" and not is_first:
    export.execute("DELETE FROM StringIds WHERE id = (SELECT max(id) FROM StringIds)")
# Bulk, which makes it worth a preview.
export.execute("CREATE TABLE TARGET_INFO_BULK AS SELECT zeroblob(2000000)")
export.commit()
if mock == "full" and not is_first:
    os.truncate(name, 8192)
END
cat >"$work/nsys" <<'END'
#!/bin/sh
if [ "$2" = --help ]; then
    [ "$MOCK" = old ] || echo --times
    exit
fi
echo "$*" >>"$MOCK_FOLDER/calls"
times=
while [ "$1" != --output ]; do
    case $1 in --times=*) times=${1#*=} ;; esac
    shift
done
cat "$MOCK_EXPORT" >"$2"
[ -z "$times" ] || exec python3 "$MOCK_FOLDER/cut.py" "$times" "$2"
END
chmod +x "$work/nsys"
export NVTOP_REPORT_NSYS="$work/nsys" NVTOP_REPORT_THREADS=2 MOCK=new MOCK_FOLDER="$work" MOCK_EXPORT="$captures/sim.sqlite"
folder="$work/100% runs" report="$work/100% runs/big.nsys-rep"

# It says that it lasts from 1 ns to 2^32 ns.
start_over() {
    rm -rf "$folder" "$work/calls" "$work/go"
    mkdir "$folder"
    printf 'NVIDIA Tegra Profiler Report \006Offset\210\001\001\220\001\200\200\200\200\020' >"$report"
    truncate -s "$1" "$report"
}
# exports SIZE CALLS: the JSON is that of one export, after this many, and only the export is left.
exports() {
    start_over "$1"
    "$program" --format json --top 0 "$report" >"$work/json" && cat "$work/calls" && [ "$(wc -l <"$work/calls")" = "$2" ] &&
        [ "$(find "$folder" -mindepth 1 | wc -l)" = 2 ] && { [ ! -e "$work/whole" ] || cmp "$work/json" "$work/whole"; }
}

# The stand-in's report pairs with no export, so the export is opened alone.
same_when_reopened() {
    rm "$report"
    cp "$MOCK_EXPORT" "$work/big.sqlite"
    (cd "$work" && "$program" --format json --top 0 big.sqlite) >"$work/json" &&
        (cd "$folder" && "$program" --format json --top 0 big.sqlite) | diff - "$work/json"
}

check "a small report gets one export" exports 1M 1
# An operator's shapes are fetched by row after loading.
cp "$captures/sim.sqlite" "$work/shapes.sqlite"
python3 - "$work/shapes.sqlite" <<'END'
import sqlite3, sys

with sqlite3.connect(sys.argv[1]) as export:
    export.execute("UPDATE NVTX_EVENTS SET text = 'aten::mm, op_id = 1, sizes = [[' || rowid || ']]' WHERE rowid % 7 = 0")
END
for MOCK_EXPORT in "$work/shapes.sqlite" "$captures/hooked.sqlite" "$captures/sim.sqlite"; do
    rm -f "$work/whole"
    exports 1M 1 >/dev/null && mv "$work/json" "$work/whole"
    check "slices of ${MOCK_EXPORT##*/} give the same report" exports 16M 3
    check "and so does the export that they leave" same_when_reopened
done
MOCK=old
check "an nsys without --times gets one export" exports 16M 1
for MOCK in strings full; do
    check "slices that cannot be joined ($MOCK) give way to one export" exports 16M 4
done

term() { env -u TMUX tmux -u -f /dev/null -S "$work/socket" "$@"; }
has() { term capture-pane -p | grep -qF -- "$1"; }
shows() { soon has "$1" || { term capture-pane -p && false; }; }
browse() {
    start_over 16M
    term new-session -d -x 100 -y 24 "LC_ALL=C.UTF-8 '$program' '$report'; echo status \$?; sleep 600"
}
MOCK=held
browse
check "a first slice is shown as partial" shows "PARTIAL: Exporting"
term send-keys 3 w
check "it cannot be written" shows "only a slice"
term send-keys / P h y
check "keys work on it" shows "/ Phy"
touch "$work/go"
check "the whole takes its place" soon eval '! has PARTIAL'
term send-keys s Enter
check "in the same pane" shows "[3 Zones]"
check "with the filter that was being typed" shows "Phys"
term send-keys q
check "and the export is kept" soon test -s "$folder/big.sqlite"
# shellcheck disable=SC2016 # eval expands it.
check "with nothing else" soon eval '! ls -d "$folder"/.nvtop-report-* 2>/dev/null'
term kill-server
soon eval '! term has-session 2>/dev/null'

browse
check "another slice is shown" shows PARTIAL
term send-keys q
check "q ends the export" shows "status 0"
check "and leaves nothing" test "$(find "$folder" -mindepth 1 | wc -l)" = 1
term kill-server
finish
