# What a scripted governor costs, on the Azure conversation trace tiled to 400,000 requests.
. tests/bench/common.bash
requests=400000
tile_azure $requests

# time_run NAME FLAGS...
time_run() {
    measure 3 ./fleetwatt run --trace "$TILED" --replicas 4 "${@:2}"
    printf '%-32s %9.0f requests/s\n' "$1" "$(calc "$requests / $cpu_s")"
}
time_script() {
    time_run "$1" --policy-script "$2"
    target "at most 4 times a fixed cap: $(calc "$cpu_s / $fixed_s")" "$cpu_s <= 4 * $fixed_s"
}

echo 'function govern() return { cap_w = 300 } end' >$WORK/steady.lua
echo 'function govern(r) return { cap_w = r.waiting > 0 and 700 or 300 } end' >$WORK/restless.lua
time_run "no cap"
time_run "a fixed cap" --power-cap 300W
fixed_s=$cpu_s
time_script "a script with a fixed cap" $WORK/steady.lua
time_script "one that moves it at each arrival" $WORK/restless.lua
time_script cap-follows-queue.lua examples/policies/cap-follows-queue.lua
