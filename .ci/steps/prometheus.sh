# The curl lines of docs/import.md, against Debian's Prometheus on a port of its own choosing, with
# the metrics of a simulated run. Then the README's two commands, on the example service.
# With an argument, it also saves the metrics there, which is how the example's were made.
set -euo pipefail
root=$PWD work=$(mktemp -d) server=
trap '[ -z "$server" ] || { kill $server; wait $server || true; }; rm -rf "$work"' EXIT
export PATH=$root:$root/build/prometheus/usr/bin:$PATH no_proxy=127.0.0.1

# The package is unpacked, since installing it would start a service.
if [ ! -x build/prometheus/usr/bin/promtool ]; then
    packages=prometheus
    ! apt-cache show promtool 2>/dev/null | grep -q '^Package:' || packages="$packages promtool"
    (cd "$work" && apt-get download -qq $packages 2>apt.log || { cat apt.log >&2; exit 1; })
    mkdir -p build/prometheus
    for package in "$work"/*.deb; do dpkg-deb -x "$package" build/prometheus; done
fi

# Prints the first block of commands on a page that holds these words.
block() {
    awk -v words="$2" '/^```$/ && index(body, words) { printf "%s", body; exit }
        { body = /^```/ ? "" : body $0 "\n" }' "$root/$1"
}

cd "$work"
service=$root/examples/service
fleetwatt run --vllm-config "$service/deployment.yaml" --duration 10min --request-rate 6 \
    --ramp-factor 2 --requests-csv r.csv --timeline-csv t.csv --format json >original.json
# The run straddles two of the guide's pieces. OpenMetrics wants each series together, in seconds.
start=$(($(date +%s) - 6 * 3600 - 300))
sh "$root/tests/import/scrape_a_run.sh" r.csv t.csv model=chat replicas=2 start=$start restart=226 |
    sed 's/000$//' | sort -s -k1,1 >backfill.txt
echo '# EOF' >>backfill.txt
promtool tsdb create-blocks-from openmetrics backfill.txt data >/dev/null

touch empty.yml log
prometheus --config.file=empty.yml --storage.tsdb.path=data --web.listen-address=127.0.0.1:0 2>log &
server=$!
for _ in $(seq 300); do grep -q 'Server is ready' log && break || sleep 0.1; done
address=$(sed -n 's/.*"Listening on" address=\(127.0.0.1:[1-9][0-9]*\).*/\1/p' log)
[ -n "$address" ] || { cat log >&2; exit 1; }
PROMETHEUS=http://$address bash -eu <(block docs/import.md query_range)
[ $# = 0 ] || curl -sS --fail "http://$address/api/v1/query_range" -d start=$start \
    -d end=$((start + 600)) -d step=30 --data-urlencode 'query={pod=~"chat.*"}' |
    sed 's/{"metric"/\n&/g' >"$root/$1"

fleetwatt import "$service/deployment.yaml" metrics --out imported >/dev/null
fleetwatt run imported/service.ini --format json >imported.json
jq -es 'def off(f): (.[1] | f) / (.[0] | f) - 1 | fabs;
    off(.tokens.output) < 0.01 and off(.tokens.input) < 0.01 and
    off(.energy.gpu.j_per_token) < 0.05 and off(.latency.tpot_ms.mean) < 0.1' \
    original.json imported.json >/dev/null

ln -s "$root/examples" examples
bash -eu <(block README.md 'fleetwatt import') >answer
grep -q 'nvidia-smi.* -pl' answer
echo "A run comes back from Prometheus as it went in, and the README's import ends in a cap."
