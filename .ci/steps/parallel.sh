# The GNU parallel recipe must give the same bytes as one process.
set -euo pipefail
export FLEETWATT=$PWD/fleetwatt
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sweep=(chat --duration 2min --vary power_cap=100W:700W:100W
    --vary 'input_tokens=512,uniform(100, 900)')

PARALLEL_HOME=$work sh examples/sweep-parallel.sh 3 "$work/shards" "${sweep[@]}"
"$FLEETWATT" sweep --merge "$work"/shards/shard-*.jsonl >"$work/merged"
"$FLEETWATT" sweep "${sweep[@]}" | cmp - "$work/merged"
echo "Three shards from GNU parallel merge into the bytes of the whole sweep."
