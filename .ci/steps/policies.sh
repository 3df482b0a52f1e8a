# The example policy scripts pass their linter, run without a warning, and each change the result.
set -euo pipefail
(cd examples/policies && luacheck --quiet --no-color ./*.lua)

energy() {
    ./fleetwatt run chat --duration 10min --request-rate 2 --carbon-intensity 'hourly(400 100)' \
        --grid-start 55min --format json "$@" | jq -e 'select(.warnings == []) | .energy.gpu.j'
}
plain=$(energy)
for script in examples/policies/*.lua; do
    scripted=$(energy --policy-script "$script") || { echo "$script failed or warned."; exit 1; }
    [ "$scripted" != "$plain" ] || { echo "$script changed nothing."; exit 1; }
done
echo "Every example policy ran."
