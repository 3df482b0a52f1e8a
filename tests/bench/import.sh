# A week of 100 replicas at 15 s, as a range query for each day. It needs 6 GB of disk while it
# runs. REPLICAS and DAYS give a smaller one.
. tests/bench/common.bash
replicas=${REPLICAS:-100} days=${DAYS:-7} folder=$WORK/import
trap 'rm -rf "$folder"' EXIT
mkdir -p $folder/metrics
for ((day = 0; day < days; day++)); do
    "$TOOLS/service_metrics" "$replicas" $day >$folder/metrics/$day.json
done
size_mb=$(du -sm $folder/metrics | cut -f1)
measure 1 ./fleetwatt import $folder/metrics --out $folder/out
requests=$(($(wc -l <$folder/out/requests.csv) - 1))
printf 'import of %d days, %d replicas: %d MB to %d requests, %.1f CPU s, %.1f s, %.0f MB of memory\n' \
    "$days" "$replicas" "$size_mb" $requests "$cpu_s" "$wall_s" "$peak_mb"
[ $requests = $((86400 * days * replicas)) ] || { echo "Requests were lost." >&2; exit 1; }
target "under a minute" "$wall_s < 60"
target "under 1 GB" "$peak_mb < 1000"
