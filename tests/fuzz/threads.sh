#!/usr/bin/env bash
# Usage: threads.sh FLEETWATT. Runs each command that uses threads, in a build with ThreadSanitizer.
set -euo pipefail
fleetwatt=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export TSAN_OPTIONS="halt_on_error=1:${TSAN_OPTIONS:-}"

# Older sanitizers cannot start under the widest address randomisation.
launch=()
if ! "$fleetwatt" --version >/dev/null 2>&1; then
    launch=(setarch "$(uname -m)" -R)
fi

run() {
    "${launch[@]}" "$fleetwatt" "$@" >out 2>err || { cat err; echo "failed: $*"; exit 1; }
}

run trace generate --num-prompts 60 --output trace.csv
printf '[workload]\ntrace = trace.csv\nslo_ttft = 1s\n[expect]\ntokens.output = > 0\n' >a.ini
printf '[scenario]\nextends = a.ini\n[pool]\npower_cap = 300W\n' >b.ini

run sweep --jobs 4 --num-prompts 40 --slo-ttft 1s --replicas 2 --row-budget 100% --row-cooling 100% \
    --vary router=random,prefix --vary governor=none,slo --vary row_policy=none,uniform --format json
run sweep --jobs 4 --trace - --vary power_cap=100W:700W:100W --resume journal --html page.html <trace.csv
echo 'parameters = { n = 1 } function batch() return { max_num_seqs = parameters.n } end' >p.lua
run sweep --jobs 4 --num-prompts 40 --policy-script p.lua --vary script_n=1:8:1
run compare --jobs 4 --num-prompts 40 --vary power_cap=none,300W --seeds 4
run check --jobs 4 a.ini b.ini --baseline baseline.json --update
run tune --jobs 4 a.ini --vary power_cap=300W:700W:100W --require 'slo.attainment >= 0.5'
run capacity --jobs 4 a.ini --row-budget 12kW --seeds 2 --burst 0 --policies none,uniform
echo "No data race in sweep, compare, check, tune or capacity."
