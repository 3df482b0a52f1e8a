# What a request with hash ids costs: Mooncake's conversation trace, tiled to 100,000 requests, as
# it is published and as our CSV, against the Azure trace. EARLIER=PATH times another build too.
. tests/bench/common.bash
requests=100000
tile_azure 400000
mooncake=$1/samples/mooncake/conversation_trace_head.jsonl
log=$WORK/mooncake_$requests.jsonl

# Each copy has text of its own, but for block 0, the system prompt.
[ -f $log ] || jq -sc --argjson total $requests '
    (.[-1].timestamp + 3000) as $period | ([.[].hash_ids[]] | max) as $ids | length as $rows |
    range($total / $rows) as $copy | .[] | .timestamp += $copy * $period |
    .hash_ids |= map(if . > 0 then . + $copy * $ids else . end)' "$mooncake" |
    sed 's/[,:]/& /g' >$log
[ -f $log.csv ] || ./fleetwatt trace convert $log >$log.csv 2>/dev/null

# cost PROGRAM TRACE REQUESTS: sets us, the CPU microseconds for each request.
cost() {
    measure 5 "$1" run --trace "$2" --replicas 4
    us=$(calc "1e6 * $cpu_s / $3")
}

cost ./fleetwatt "$TILED" 400000
plain_us=$us
printf '%-20s %6.2f us a request\n' Azure "$plain_us"
for trace in $log $log.csv; do
    cost ./fleetwatt "$trace" $requests
    printf '%-20s %6.2f us a request\n' "Mooncake, as ${trace##*.}" "$us"
    target "at most 4 plain requests ($(calc "$us / $plain_us" %.1f))" "$us <= 4 * $plain_us"
    [ -n "${EARLIER:-}" ] || continue
    own_us=$us
    cost "$EARLIER" "$trace" $requests
    target "half of the earlier build's $us us" "$own_us <= $us / 2"
done
if [ -n "${EARLIER:-}" ]; then
    cost "$EARLIER" "$TILED" 400000
    target "a plain request no slower than the earlier build's $us us" "$plain_us <= $us"
fi
