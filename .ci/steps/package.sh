#!/usr/bin/env bash
# Gets the last commit as a user would, installs it, and uses it away from any checkout. The build
# has ThreadSanitizer, so that it also serves to check the commands that use threads.
set -euo pipefail
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "package: $*" >&2; exit 1; }

# Older sanitizers cannot start under the widest address randomisation.
if [ "${1:-}" != again ] && setarch "$(uname -m)" -R true 2>/dev/null; then
    setarch "$(uname -m)" -R bash "$0" again
    exit
fi

install_to() {
    make -C "$source" install CFLAGS='-O0 -g1 -fsanitize=thread' "$@" >"$scratch/log" 2>&1 ||
        { grep -v '^CC ' "$scratch/log" >&2; fail "cannot install with $*"; }
}

# Replays a trace in an empty folder, and expects every request in it to be served.
run_main_job() (
    cd "$(mktemp -d -p "$scratch")"
    PATH=$1/bin:$PATH
    trace=$checkout/../shared/samples/azure2023/AzureLLMInferenceTrace_conv.csv
    if [ ! -f "$trace" ]; then
        trace=generated.csv
        fleetwatt trace generate --num-prompts 5000 --output $trace
    fi
    fleetwatt run --trace "$trace" --gpu h100-sxm --model llama-3.1-8b --replicas 4 \
        --power-cap 400W --html report.html --format json >result.json
    jq -e --argjson lines "$(grep -c . "$trace")" \
        '.requests.completed == $lines - 1 and .energy.gpu.j > 0' result.json >/dev/null ||
        fail "$1 did not serve the whole trace"
    [ -s report.html ] || fail "$1 wrote no page"
    jq -r '"\(.version): \(.requests.completed) requests, \(.energy.gpu.j_per_token) J/token"' \
        result.json
)

# completes_to WORD TYPED...: the last typed word is at the cursor. '' expects no offer.
completes_to() {
    local wanted=$1
    shift
    COMP_WORDS=(fleetwatt "$@") COMP_CWORD=$#
    _fleetwatt fleetwatt "${COMP_WORDS[-1]}"
    printf '%s\n' "${COMPREPLY[@]}" | grep -qxF -- "$wanted" ||
        fail "'$*' completes to '${COMPREPLY[*]}', not '$wanted'"
}

check_manuals() (
    local page=$1/share/man/man1/fleetwatt.1
    warnings=$(groff -man -ww -z -Tutf8 "$page" 2>&1)
    [ -z "$warnings" ] || fail "$warnings"
    grep -q power_cap "$page" || fail "the man page lacks the settings"
    source "$1/share/bash-completion/completions/fleetwatt"
    cd "$(mktemp -d -p "$scratch")"
    touch 'my trace.csv'
    completes_to trace tr
    completes_to kv-cache help kv
    completes_to --power-cap run --power-ca
    completes_to --requests-csv run --requests-c
    completes_to '' list --power-ca
    completes_to h100-sxm run --gpu h100-s
    completes_to h100-sxm run --gpu = h100-s
    completes_to round-robin run chat --router round
    completes_to json list --format j
    completes_to u-curve run --seed 2 u-cu
    completes_to u-curve learn u-cu
    completes_to stats trace st
    completes_to 'my trace.csv' trace stats my
    completes_to 'my trace.csv' run --trace my
    completes_to '' run --seed my
)

# A clone holds the same files as the tarball, so one build stands for both.
make dist TARBALL="$scratch/source.tar.gz" >/dev/null
tar -xzf "$scratch/source.tar.gz" -C "$scratch"
source=$(echo "$scratch"/fleetwatt-*)
git -c advice.detachedHead=false clone -q "file://$checkout" "$scratch/clone"
diff -r --exclude=.git "$scratch/clone" "$source"

install_to PREFIX="$scratch/prefix"
install_to DESTDIR="$scratch/a stage" PREFIX=/usr
rm -rf "$source" "$scratch/clone"
diff -r "$scratch/prefix" "$scratch/a stage/usr"
run_main_job "$scratch/a stage/usr"
check_manuals "$scratch/prefix"
bash tests/fuzz/threads.sh "$scratch/prefix/bin/fleetwatt"
make uninstall DESTDIR="$scratch/a stage" PREFIX=/usr >/dev/null
left=$(find "$scratch/a stage" -type f)
[ -z "$left" ] || fail "uninstall left $left"
