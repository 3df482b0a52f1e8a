# `trace stats` against the known totals of each real trace: as it is, gzipped from a pipe, and
# converted. Then real model configs against the catalog.
set -euo pipefail
samples=$1/samples
[ -f "$samples/totals.csv" ] || { echo "$samples/totals.csv is missing; set DATA" >&2; exit 2; }
failures=0
fail() { echo "FAILED: $*"; failures=$((failures + 1)); }

# holds CONDITION COMMAND...: the command's JSON must meet a jq condition.
holds() { "${@:2}" --format json 2>/dev/null | jq -en "input | $1" >/dev/null; }

traces=0
while IFS=, read -r file rows valid input output span _ longest_input longest_output _; do
    path=$samples/$file
    if [ "$valid" = 0 ]; then
        [[ $(./fleetwatt trace stats "$path" 2>&1) == *"no requests"* ]] || fail "$file is not refused"
        continue
    fi
    totals=".requests.offered == $valid and .requests.skipped == $rows - $valid
        and .tokens.input == $input and .tokens.output == $output
        and .length.input.max == $longest_input and .length.output.max == $longest_output"
    timing=${span:+"(.arrivals.span_s - $span | fabs) < 1e-6"}
    holds "$totals and ${timing:-.arrivals.span_s == null}" ./fleetwatt trace stats "$path" ||
        fail "$file"
    gzip -1 <"$path" | holds "$totals" ./fleetwatt trace stats - || fail "$file, gzipped"
    ./fleetwatt trace convert "$path" 2>/dev/null |
        holds ".requests.offered == $valid and .tokens.input == $input and ${timing:-true}" \
            ./fleetwatt trace stats - || fail "$file, converted"
    traces=$((traces + 1))
done < <(tail -n +2 "$samples/totals.csv")
holds '.requests.offered == 65' ./fleetwatt trace stats "$samples/agentic_weka" ||
    fail "the WEKA folder"

# Mooncake's ceiling on reuse, worked out again from its hash ids.
mooncake=$samples/mooncake/conversation_trace_head.jsonl
ceiling=$(jq -r '[.input_length] + .hash_ids | @tsv' "$mooncake" | awk '
    { known = 0; for (i = 2; i <= NF; i++) if (seen[$i]++) known += 512
      reused += known < $1 ? known : $1; total += $1 }
    END { printf "%.9f", reused / total }')
holds "(.tokens.reuse_ceiling - $ceiling | fabs) < 1e-6" ./fleetwatt trace stats "$mooncake" ||
    fail "Mooncake's reuse is not $ceiling"

# A config and the catalog's entry for the same model must run alike.
configs=0
while read -r config model flags; do
    run=(./fleetwatt run --gpu b200 --num-prompts 50 $flags)
    joules=$("${run[@]}" --model "$model" --format json 2>/dev/null | jq .energy.gpu.j)
    holds "(.energy.gpu.j / $joules - 1 | fabs) < 0.002" \
        "${run[@]}" --model "$samples/hf_config/$config.json" || fail "$config differs from $model"
    configs=$((configs + 1))
done <<'MODELS'
meta-llama--Meta-Llama-3.1-8B llama-3.1-8b
meta-llama--Meta-Llama-3.1-405B llama-3.1-405b --tensor-parallel-size 8
mistral-nemo-instruct-2407 mistral-nemo-2407
mistralai--Mixtral-8x7B-v0.1 mixtral-8x7b
Qwen--Qwen3-30B-A3B qwen3-30b-a3b
Qwen--Qwen3-32B qwen3-32b
deepseek-ai--DeepSeek-V3 deepseek-v3 --tensor-parallel-size 8
openai--gpt-oss-120b gpt-oss-120b
llama-4-scout-17b-16e-instruct-fp8-dynamic llama-4-scout --quantization fp8
nvidia--Nemotron-H-56B-Base-8K nemotron-h-56b
MODELS

echo "traces: $traces traces and $configs model configs checked, $failures failed"
[ "$failures" = 0 ] && [ "$traces" -gt 0 ]
