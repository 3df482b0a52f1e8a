# Data and pipeline parallelism on the Azure conversation trace, and offload on chats of many turns.
. tests/bench/common.bash
requests=300000
tile_azure $requests

bench() {
    local name=$1
    shift
    measure 3 ./fleetwatt run "$@"
    printf '%-28s %7.3f CPU s %11.0f requests/s\n' "$name" "$cpu_s" "$(calc "$requests / $cpu_s")"
    target "100,000 requests a CPU second" "$requests / $cpu_s >= 1e5"
}

bench "DP 4, dense" --trace "$TILED" --data-parallel-size 4
bench "DP 8 with EP, a mixture" --trace "$TILED" --model qwen3-235b-a22b --gpu h200-sxm \
    --data-parallel-size 8 --enable-expert-parallel true
bench "PP 4" --trace "$TILED" --pipeline-parallel-size 4
bench "offload" --num-prompts $requests --request-rate 1 --turns 8 --think-time 20s \
    --replicas 2 --kv-cache-tokens 40000 --kv-offloading-size 100
