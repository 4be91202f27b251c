#!/bin/sh
# Opening a .nsys-rep, with a stand-in for nsys that does what MOCK says.
. tests/support/check.sh

cat >"$work/nsys" <<'END'
#!/bin/sh
if [ "$2" = --help ]; then
    [ "$MOCK" = old ] || echo "--include-json"
    exit
fi
echo "$*" >>"$MOCK_FOLDER/calls"
while [ "$1" != --output ]; do shift; done
printf '[==50%%   ]\r'
case $MOCK in
fail) echo partial >"$2" && echo "Version 2099 is too new" >&2 && exit 1 ;;
hang) echo partial >"$2" && touch "$MOCK_FOLDER/hanging" && exec sleep 600 ;;
full) head -c 8192 "$MOCK_EXPORT" >"$2" && echo "Failed to close database connection" >&2 ;;
holed) cat "$MOCK_EXPORT" >"$2" && dd if=/dev/zero of="$2" bs=4096 seek=12 count=1 conv=notrunc ;;
early) cat "${MOCK_EXPORT%/*}/faults/failed-export.sqlite" >"$2" ;;
empty) : >"$2" ;;
*) cat "$MOCK_EXPORT" >"$2" ;;
esac
END
chmod +x "$work/nsys"
mkdir "$work/tmp"
export NVTOP_REPORT_NSYS="$work/nsys" MOCK=new MOCK_FOLDER="$work" MOCK_EXPORT="$captures/kit-v1.sqlite" TMPDIR="$work/tmp"
folder="$work/my runs"
report="$folder/a;b 100%.nsys-rep" export="$folder/a;b 100%.sqlite"

# It has the session id of MOCK_EXPORT.
recording="NVIDIA Tegra Profiler Report 13128c8e-4c91-4b0e-82d8-2cbfe55e8527"

start_over() {
    rm -rf "$folder" "$work/calls"
    mkdir "$folder"
    echo "$recording" >"$report"
}
leaves() { [ "$(find "$folder" "$work/tmp" -mindepth 1 | wc -l)" = "$1" ]; }

start_over
echo "$recording" | tee "$folder/b.nsys-rep" >"$folder/c.nsys-rep"
check "a folder's reports are exported" gives 0 "the 3 runs" --series "$folder"
check "and then count once, with their exports" gives 0 "the 3 runs" --series "$folder"
check "each was exported once" test "$(wc -l <"$work/calls")" = 3
cp "$captures/kit-v2.sqlite" "$folder/b.sqlite"
check "a report beside another recording's export stands for both" gives 0 "the 3 runs" --series "$folder"
check "and is exported again" test "$(wc -l <"$work/calls")" -gt 3

start_over
chmod 600 "$report"
check "a report is exported" gives 0 "82.1 fps" "$report"
check "with JSON" grep -e "--include-json true" "$work/calls"
check "the export is kept beside it" cmp "$export" "$MOCK_EXPORT"
check "as private as the report" test "$(stat -c %a "$export")" = 600
check "and nothing else is" leaves 2
touch -d '2 hours ago' "$export"
check "the export is used again, though it is older" gives 0 "82.1 fps" "$report"
check "without nsys" test "$(wc -l <"$work/calls")" = 1

cp "$captures/kit-v2.sqlite" "$export"
check "a newer export of another recording is passed over" gives 0 "82.1 fps" "$report"
check "and that is said" grep "temporary export" "$work/out"
check "it is not overwritten" cmp "$export" "$captures/kit-v2.sqlite"
check "the temporary export is removed" leaves 2
check "opening that export warns" gives 0 "another recording" "$export"
head -c 8192 "$MOCK_EXPORT" >"$export"
check "a broken export is passed over" gives 0 "temporary export" "$report"

start_over
mv "$report" "$export"
check "a report is known by its content" gives 0 "Rename it" "$export"

start_over
MOCK=old
check "an old nsys exports too" gives 0 "82.1 fps" "$report"
check "without being asked for JSON" grep -v -e "--include-json" "$work/calls"

start_over
MOCK=fail
check "a failure shows what nsys said" gives 2 "Version 2099 is too new" "$report"
check "and leaves nothing" leaves 1

# The real nsys exits with 0 when the disk fills during its last write.
for MOCK in full holed early empty; do
    start_over
    check "a $MOCK export fails though nsys claims success" gives 2 "the disk must have room" "$report"
    check "and is not published" leaves 1
done

MOCK=hang
for signal in TERM QUIT USR1 XCPU RTMIN; do
    start_over
    rm -f "$work/hanging"
    # A shell starts background commands with SIGQUIT ignored.
    bash -c 'ulimit -c 0 && exec env --default-signal=QUIT "$@"' - "$program" "$report" >/dev/null 2>&1 &
    check "nsys starts" soon test -e "$work/hanging"
    kill -s $signal $!
    wait $! 2>/dev/null
    check "SIG$signal ends the export" test "$(kill -l $?)" = $signal
    check "and leaves nothing either" leaves 1
done

NVTOP_REPORT_NSYS=$work/absent
check "with no nsys, the command is given" gives 2 "-o '$export' '$report'" "$report"
cp "$captures/kit-v2.sqlite" "$export"
check "and another recording's export is no way out" gives 2 "no whole export of this recording" "$report"
rm -f "$export"

MOCK=new NVTOP_REPORT_NSYS='' PATH=$work:$PATH
check "nsys is found on PATH" gives 0 "82.1 fps" "$report"

# Root can write anywhere.
if [ "$(id -u)" != 0 ]; then
    start_over
    chmod a-w "$folder"
    check "a read-only folder gets a temporary export" gives 0 "read-only" "$report"
fi
finish
