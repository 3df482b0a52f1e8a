# The Azure trace must survive a trip through 15 s scrapes with a restart in them, and each real
# deployment file and scrape must give what a reader of it would expect.
set -euo pipefail
samples=$1/samples
[ -d "$samples/deployments" ] || { echo "$samples/deployments is missing; set DATA" >&2; exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failures=0 checked=0
fail() { echo "FAILED: $*"; failures=$((failures + 1)); }

./fleetwatt run --trace "$samples"/azure2023/*_conv.csv --replicas 2 --requests-csv "$work/r.csv" \
    --timeline-csv "$work/t.csv" --format json >"$work/original.json"
sh tests/import/scrape_a_run.sh "$work/r.csv" "$work/t.csv" replicas=2 restart=1002 >"$work/scrapes"
./fleetwatt import "$work/scrapes" --out "$work/azure" >/dev/null
./fleetwatt run "$work/azure/service.ini" --format json >"$work/imported.json"
./fleetwatt validate "$work/azure/measured.csv" --format json >"$work/errors.json"

# within WORDS PERCENT ERROR
within() {
    local error
    error=$(jq -s "def off(f): (.[1] | f) / (.[0] | f) - 1; 100 * ($3)" \
        "$work"/{original,imported,errors}.json)
    printf '%-28s %+.2f%%\n' "$1" "$error"
    jq -en "$error | fabs < $2" >/dev/null || fail "$1 is not within $2%"
}
within 'prompt tokens' 1 'off(.tokens.input)'
within 'output tokens' 1 'off(.tokens.output)'
within 'J/token' 5 'off(.energy.gpu.j_per_token)'
within 'mean TPOT' 10 'off(.latency.tpot_ms.mean)'
within 'p99 TTFT' 50 'off(.latency.ttft_ms.p99)'
within "the worst row's energy" 5 '.[2].errors["energy.gpu.j"].max'

# expect FILE FLAGS PATTERN...: the scenario runs, and has a line for each pattern.
expect() {
    local file=$1 out=$work/out$((checked += 1)) pattern
    { ./fleetwatt import "$samples/$file" $2 --out "$out" &&
        ./fleetwatt run "$out/service.ini" --num-prompts 5; } &>"$work/log" ||
        fail "$file does not run: $(tail -n 1 "$work/log")"
    for pattern in "${@:3}"; do
        grep -q "^$pattern " "$out/service.ini" || fail "$file does not give $pattern"
    done
    ! grep -qi 'hf.token' "$out/service.ini" || fail "$file's token is copied"
}
expect deployments/compose_shared_gpu.yaml '' 'model = openai/gpt-oss-20b' \
    'model = .*Qwen3-Coder-30B.*' 'gpu_memory_utilization = 0.45' 'max_model_len = 16384'
expect deployments/helm_values_prefill_decode.yaml '' 'decode_pool = llama-decode' \
    'max_model_len = 32000' 'enable_prefix_caching = true'
expect deployments/helm_values_two_models.yaml '' 'model = mistralai/.*' 'max_num_seqs = 32' \
    'gpu_memory_utilization = 0.8' 'gpu_memory_utilization = 0.95' 'enable_prefix_caching = false'
expect deployments/k8s_gemma3_27b_a100.yaml '' 'model = google/gemma-3-27b-it' 'gpu = a100-sxm' \
    'engine_version = 0.10.0' 'max_num_seqs = 4' 'max_model_len = 32768'
expect deployments/k8s_leaderworkerset_llama405b_tp8_pp2.yaml '' 'replicas = 1' 'gpu = h100-sxm' \
    'tensor_parallel_size = 8' 'pipeline_parallel_size = 2' 'engine_version = 0.8.5'
expect deployments/vllm_config_gpt_oss_eagle3.yaml '--model gpt-oss-120b --tensor-parallel-size 2' \
    'speculative_method = eagle' 'num_speculative_tokens = 7' 'enable_prefix_caching = false'
expect prometheus/vllm_qwen3_30b_speculative.txt '--model qwen3-30b-a3b' 'block_size = 64' \
    'kv_cache_tokens = 444608' 'input_tokens = lognormal(mean=360' 'output_tokens = lognormal(mean=128'
expect prometheus/sglang_llama8b_old_names.txt '' 'engine = sglang' 'model = meta-llama/.*-8B-Instruct'
expect prometheus/dcgm_t4.retyped.txt '--gpu l4' 'gpu = l4'
expect prometheus/dcgm_a30_mig.retyped.txt '--gpu l40s' 'gpu = l40s'

[ $checked = "$(find "$samples"/{deployments,prometheus} -type f | wc -l)" ] || fail "a sample is not checked"
echo "$checked deployment files and scrapes, $failures failures"
[ "$failures" = 0 ]
