# A study reads its trace once: 20 points over the last hour of 400,000 requests, against one run.
. tests/bench/common.bash
tile_azure 400000
last_hour=(--trace "$TILED" --replicas 4 --window "$(calc "$(tail -n 1 "$TILED" | cut -d, -f1) - 3600")s..")

measure 7 ./fleetwatt run "${last_hour[@]}" --power-cap 600W
run_s=$cpu_s
measure 5 ./fleetwatt sweep "${last_hour[@]}" --vary power_cap=510W:700W:10W
printf '20 points %7.3f CPU s %6.1f MB; one run %.3f CPU s\n' "$cpu_s" "$peak_mb" "$run_s"
target "at most 6 single runs ($(calc "$cpu_s / $run_s" %.1f))" "$cpu_s <= 6 * $run_s"
