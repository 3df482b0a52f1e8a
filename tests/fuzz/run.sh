#!/bin/sh
# Usage: run.sh FOLDER TARGET [libFuzzer flags and more folders of seeds]
# Runs FOLDER/fuzz_TARGET. Its corpus, its log and any input that fails are kept in FOLDER.
set -eu
folder=$1 target=$2
shift 2
corpus=$folder/corpus/$target log=$folder/$target.log
mkdir -p "$corpus"

# A file of seeds holds several, with a line of "====" between them.
awk -v stem="$corpus/seed-" '/^====$/ { close(stem n + 0); n++; start = ""; next }
    { printf "%s%s", start, $0 >(stem n + 0); start = "\n" }' "tests/fuzz/seeds/$target.txt"
case $target in
quantity | time) longest=100 ;;
*) longest=4096
    gzip -nc "$corpus/seed-0" >"$corpus/seed-gzip"
    iconv -f UTF-8 -t UTF-16 "$corpus/seed-0" >"$corpus/seed-utf16" ;;
esac
case $target in
catalog) cp models/catalog/*/*.ini "$corpus" ;;
scenario) cp scenarios/builtin/*.ini "$corpus" ;;
esac

# The words that a parser knows are the short strings in its source.
case $target in
quantity) sources='base/quantity.c base/field.c traces/distribution.c traces/read/format.c' ;;
time) sources=base/input ;;
catalog | model_config) sources=models ;;
deployment) sources="scenarios/deployment base/input/shell.c base/input/variables.c base/input/yaml_tree.c" ;;
metrics) sources=traces/metrics ;;
scenario) sources='sim traces/workload_fields.c traces/presets.c' ;;
trace) sources='base/input traces/read' ;;
power_log) sources='base/input traces/power' ;;
grid_series) sources='base/input traces/grid' ;;
*) sources="studies/check studies/sweep studies/trials" ;;
esac
grep -rhoE --include='*.c' '"[A-Za-z0-9_.:/ -]{2,40}"' $sources | sort -u >"$folder/$target.dict"

# A small quarantine and short allocation stacks keep the inputs coming.
export ASAN_OPTIONS="quarantine_size_mb=16:malloc_context_size=4:${ASAN_OPTIONS:-}"
export UBSAN_OPTIONS=print_stacktrace=1
if "$folder/fuzz_$target" -dict="$folder/$target.dict" -max_len=$longest -timeout=60 \
    -rss_limit_mb=2048 -artifact_prefix="$folder/$target-" "$corpus" "$@" >"$log" 2>&1; then
    echo "$target: $(tail -n 1 "$log")"
else
    tail -n 60 "$log"
    exit 1
fi
