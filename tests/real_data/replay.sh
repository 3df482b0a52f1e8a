# The main job and the governors on the Azure conversation trace, and the prefix cache on Mooncake's.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
azure=(--trace "$1/samples/azure2023/AzureLLMInferenceTrace_conv.csv" --replicas 4)

# holds CONDITION FLAGS...
holds() {
    ./fleetwatt run --format json "${@:2}" >"$work/run.json" 2>/dev/null
    jq -e "$1" "$work/run.json" >/dev/null || { echo "FAILED: $1, for ${*:2}" >&2; exit 1; }
}

for stepping in leap step; do
    holds '.requests.completed == 19366 and .tokens.input == 22361870 and .tokens.output == 4088665' \
        "${azure[@]}" --power-cap 400W --stepping $stepping --requests-csv "$work/$stepping.csv"
done
cmp <(cut -d, -f1-17 "$work/leap.csv") <(cut -d, -f1-17 "$work/step.csv")

azure+=(--slo-ttft 500ms --slo-tpot 50ms)
# A lock that suits the light load fails under the heavy one, where a governor serves both.
holds '.slo.attainment >= 0.99' "${azure[@]}" --clock 900MHz
holds '.slo.attainment < 0.99' "${azure[@]}" --speedup 8 --clock 900MHz
for speedup in 1 8; do
    full_j=$(./fleetwatt run "${azure[@]}" --speedup $speedup --format json 2>/dev/null | jq .energy.gpu.j)
    for governor in slo predictive; do
        holds ".slo.attainment >= 0.99 and .energy.gpu.j <= 0.8 * $full_j" \
            "${azure[@]}" --speedup $speedup --governor $governor
    done
done

# The ceiling, found here from the ids alone: the tokens of every block that was seen before.
mooncake=$1/samples/mooncake/conversation_trace_head.jsonl
ceiling=$(jq -r '[.input_length] + .hash_ids | @tsv' "$mooncake" | awk '
    { hit = 0; for (i = 2; i <= NF; i++) if (seen[$i]++) hit += 512; total += hit < $1 ? hit : $1 }
    END { print total }')
holds ".tokens.cached <= $ceiling and .tokens.cached > 0.99 * $ceiling" --trace "$mooncake" --kv-cache-tokens 1e9
holds ".tokens.cached <= $ceiling and .tokens.cached > 0" --trace "$mooncake" --replicas 8 --router prefix
echo "The replays hold."
