#!/usr/bin/env bash
# Runs every measured row on the built-in catalog, and fails if an error is worse than the one in
# docs/accuracy.md. Given the predictions that `make catalog` kept, it rewrites that page's tables.
# Usage: accuracy.sh DATA [JUDGEMENT.json]
set -euo pipefail
page=docs/accuracy.md
slack=1 # percentage point, for another compiler or maths library
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

bash tools/catalog/tables.sh "$1/measurements" "$scratch" >"$scratch/list"
awk '{ print ($1 == "shape" ? "--relative " : "") $3 }' "$scratch/list" |
    xargs "${FLEETWATT:-./fleetwatt}" validate --format json "$1/measurements/h200-sxm-latency.csv" \
        >"$scratch/fitted.json" 2>"$scratch/log" || { cat "$scratch/log" >&2; exit 1; }
for table in errors sweeps curves ranges; do
    jq -nr --arg table $table --slurpfile fitted "$scratch/fitted.json" \
        --slurpfile judged "${2:-/dev/null}" -f tests/real_data/accuracy.jq >"$scratch/$table.md"
done
cat "$scratch/errors.md" <(echo) "$scratch/sweeps.md"

if [ $# = 2 ]; then
    awk -v folder="$scratch" '
        /^<!-- end -->/ { inside = 0 }
        !inside { print }
        /^<!-- generated: / { inside = 1; while ((getline text <(folder "/" $3 ".md")) > 0) print text }
    ' $page >"$scratch/page"
    cp "$scratch/page" $page
fi

awk -F' *[|] *' -v slack=$slack -v page=$page '
    !/^[|]/ || FNR == 1 { delete titles }
    !/^[|]/ || /^[|]-/ { next }
    !(2 in titles) { for (i = 2; i < NF; i++) titles[i] = $i; next }
    {
        for (i = 2; i < NF; i++) {
            if (titles[i] !~ /^(In-sample|Energy lost|Time gap|Energy gap)$/) continue
            key = $2 ", " (titles[3] == "Metric" ? $3 ", " : "") titles[i]
            if (FILENAME == page) { published[key] = $i; continue }
            count = split($i, now, " / ")
            is_worse = $i == "-" || split(published[key], then, " / ") != count
            for (part = 1; part <= count; part++) is_worse = is_worse || now[part] > then[part] + slack
            if (is_worse) { print "FAILED: " key " is " $i ", and was published as " published[key]; failures++ }
        }
    }
    END {
        if (failures) print "If the change is meant, `make catalog` refits and publishes the figures."
        exit failures > 0
    }
' $page "$scratch/errors.md" "$scratch/sweeps.md"
