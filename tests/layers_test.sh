#!/bin/sh
# Each folder includes only itself and those before it in this list.
# shellcheck source=tests/support/check.sh
. tests/support/check.sh
layers="core/base core/knowledge core/model core/build core/read core/analysis core/graph core/diagnose core/summary
core/collection core/report core/command tui"

has_no_include() {
    ! grep -rn "^#include \"$2/" "$1"
}

earlier=
for layer in $layers; do
    for folder in $earlier; do
        check "$folder does not include $layer" has_no_include "$folder" "$layer"
    done
    earlier="$earlier $layer"
done
for folder in core/*; do
    check "$folder has a place in the list" test "${earlier#*" $folder "}" != "$earlier"
done
check "only what is shown to the user asks whether a trace is a summary" \
    test -z "$(grep -rl summary_of core/analysis core/graph core/diagnose)"
check "only the recipes spell a flag of nsys profile" test -z "$(grep -rnE --include='*.[ch]' --exclude='recipes.[ch]' \
    '"[^"]*(nsys profile|--(trace|sample|samples|backtrace|cpuctxsw|cuda|cudabacktrace|python|pytorch|gpu-metrics|capture-range)[-=])' \
    core tui | grep -v -e --trace-python)"
finish
