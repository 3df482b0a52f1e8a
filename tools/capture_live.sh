#!/bin/sh
# Walks down the U in a private tmux, and saves the screen as SVG.
# Usage: capture_live.sh FLEETWATT SCREEN_TO_SVG PICTURE
set -eu
columns=120 lines=40
export LC_ALL=C.UTF-8
unset NO_COLOR
folder=$(mktemp -d)
terminal() { tmux -u -f /dev/null -S "$folder/socket" "$@"; }
trap 'terminal kill-server; rm -r "$folder"' EXIT

terminal new-session -d -x $columns -y $lines "$1" run u-curve --live \
    --replicas 4 --max-concurrency 128 --slo-ttft 2s --slo-tpot 150ms
for _ in 1 2 3 4 5; do
    sleep 5
    terminal send-keys Left
done
sleep 6
terminal capture-pane -e -N -p >"$folder/screen"
grep -q 'least energy' "$folder/screen" || { echo "the live view drew no curve" >&2; exit 1; }
"$2" $columns $lines <"$folder/screen" >"$3"
