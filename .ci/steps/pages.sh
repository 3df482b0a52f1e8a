# Opens each kind of page in headless Chromium, and checks it against the same command's JSON.
set -euo pipefail
: "${CHROMIUM:=chromium}"
folder=$PWD/build/pages
rm -rf "$folder"
mkdir -p "$folder"
cp tests/pages/* "$folder"

page() {
    ./fleetwatt "$@" --html "$folder/$1.html" --format json >"$folder/$1.json" 2>"$folder/errors" ||
        { cat "$folder/errors"; exit 1; }
}
title='<script>alert(1)</script>'
printf '%s\n' 'max_concurrency,input_tokens,output_tokens,energy.gpu.j_per_token' \
    1,128,128,3 8,128,128,0.5 64,128,128,0.1 >"$folder/table.csv"

page run chat --duration 10min --title "$title"
page sweep u-curve --vary power_cap=200:700:50 --title "$title"
page compare chat --duration 1min --vary power_cap=none,300W --seeds 3 --title "$title"
page tune chat --duration 1min --vary power_cap=300:700:100 --minimize energy.gpu.j_per_token \
    --require 'slo.attainment >= 0.9' --title "$title"
page validate "$folder/table.csv"
page capacity chat --duration 1min --replicas 32 --request-rate 100 --row-budget 40.8kW \
    --policies uniform --seeds 1 --burst 1m --title "$title"
page learn levers --duration 10min

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --allow-file-access-from-files
    "--user-data-dir=$folder/profile")
[ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
timeout 120 "$CHROMIUM" "${flags[@]}" --dump-dom "file://$folder/check.html" \
    2>"$folder/errors" | sed -n 's/^\(ok\|FAILED\|PASSED\)/&/p' | tee "$folder/verdict"
grep -q '^PASSED' "$folder/verdict" || { echo "Chromium's log is $folder/errors"; exit 1; }
