# On Mooncake's chats, host memory keeps the prefixes that a small GPU cache loses.
set -euo pipefail
cached() {
    ./fleetwatt run --trace "$1/samples/mooncake/conversation_trace_head.jsonl" --replicas 2 \
        --kv-cache-tokens 140000 "${@:2}" --format json 2>/dev/null | jq -e .tokens.cached
}
without=$(cached "$1")
with=$(cached "$1" --kv-offloading-size 400)
echo "offload: $with cached tokens with 400 GiB, and $without without"
[ $((2 * with)) -gt $((3 * without)) ] || { echo "FAILED: offload gains under 1.5 times"; exit 1; }
