#!/usr/bin/env bash
# Measures a running vLLM server at several loads and power caps, into a table for
# `fleetwatt validate` and `fleetwatt calibrate`. It stops if a cap is refused, and puts each GPU's
# own cap back however it ends.
set -euo pipefail

usage() {
    cat <<'END'
usage: measure.sh [OPTION...] MODEL -- --gpu CARD [SETTING...]

  MODEL            the id that the server was started with
  CARD             a name from `fleetwatt list gpus`, or a card file
  SETTING...       the server's other settings, for `fleetwatt tabulate`: --max-num-seqs 256 ...
  --gpus 0,1       the server's GPUs, as nvidia-smi numbers them (needed if there are several)
  --caps 700,450   the caps to measure at, in watts (100%, 65% and 45% of the card's default)
  --as-is          measure at the present cap and change nothing; this needs no root
  --load C,I,O,N   concurrency, input tokens, output tokens and requests; may repeat (five loads)
  --url URL        the server (http://127.0.0.1:8000)
  --out FOLDER     where the table, the results and the power logs go (measured)
END
}

fail() {
    echo "measure.sh: $*" >&2
    exit 2
}

gpus='' as_is=false url=http://127.0.0.1:8000 folder=measured model=''
caps=() loads=() settings=()
changed_gpus=() own_caps=() # what there is to put back
logger='' benchmark=''      # processes
fleetwatt=${FLEETWATT:-fleetwatt}

read_arguments() {
    while (($#)); do
        case $1 in
        --gpus | --caps | --load | --url | --out)
            (($# > 1)) || fail "$1 needs a value; see --help"
            read_option "$1" "$2"
            shift
            ;;
        --as-is) as_is=true ;;
        -h | --help) usage && exit 0 ;;
        --) settings=("${@:2}") && break ;;
        -*) fail "unknown option $1; the server's settings go after --" ;;
        *)
            [[ -z $model ]] || fail "'$1' is a second model; measure one at a time"
            model=$1
            ;;
        esac
        shift
    done
    [[ -n $model ]] || fail "name the model that the server runs; see --help"
    [[ " ${settings[*]-}" == *" --gpu"[\ =]* ]] || fail "name the card after --, as in -- --gpu h100-sxm"
    if $as_is && ((${#caps[@]})); then fail "--as-is changes no cap; leave out --caps"; fi
    ((${#loads[@]})) ||
        loads=('1,512,512,20' '16,512,512,320' '128,512,512,1280' '16,8192,512,160' '16,4096,16,800')
}

read_option() {
    local numbers='^[0-9]+(,[0-9]+)*$' load='^[1-9][0-9]*(,[1-9][0-9]*){3}$'
    case $1 in
    --gpus)
        [[ $2 =~ $numbers ]] || fail "--gpus: write their numbers, as in 0,1"
        gpus=$2
        ;;
    --caps)
        [[ $2 =~ $numbers ]] || fail "--caps: write whole watts, as in 700,450"
        IFS=, read -ra caps <<<"$2"
        ;;
    --load)
        [[ $2 =~ $load ]] || fail "--load: write four numbers, as in 16,512,512,320"
        loads+=("$2")
        ;;
    --url) url=$2 ;;
    --out) folder=$2 ;;
    esac
}

# Prints one of a GPU's power figures, such as power.limit.
watts_of() {
    local watts
    watts=$(nvidia-smi -i "$1" --query-gpu="$2" --format=csv,noheader,nounits) ||
        fail "nvidia-smi cannot read $2 of GPU $1: $watts"
    watts=${watts//[[:space:]]/}
    [[ $watts =~ ^[0-9]+(\.[0-9]+)?$ ]] || fail "GPU $1 does not report $2: it says '$watts'"
    echo "${watts%.00}"
}

choose_gpus() {
    [[ -z $gpus ]] || return 0
    gpus=$(nvidia-smi --query-gpu=index --format=csv,noheader) || fail "nvidia-smi failed: $gpus"
    [[ $gpus =~ ^[0-9]+$ ]] || fail "there are several GPUs; name the server's, as in --gpus 0,1"
}

# The shares that the card's range allows, each once.
choose_caps() {
    local default lowest percent cap last=''
    default=$(watts_of "${gpus%%,*}" power.default_limit)
    lowest=$(watts_of "${gpus%%,*}" power.min_limit)
    for percent in 100 65 45; do
        cap=$((${default%.*} * percent / 100))
        ((cap > ${lowest%.*})) || cap=$lowest
        [[ $cap == "$last" ]] || caps+=("$cap")
        last=$cap
    done
}

# Prints the cap that all of the server's GPUs have.
present_cap() {
    local gpu first cap
    first=$(watts_of "${gpus%%,*}" power.limit) || exit
    for gpu in ${gpus//,/ }; do
        cap=$(watts_of "$gpu" power.limit) || exit
        [[ $cap == "$first" ]] || fail "the GPUs' caps differ ($first W and $cap W); give --caps"
    done
    echo "$first"
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# nvidia-smi can exit 0 on a card that cannot be capped, so the cap is read back.
set_cap() {
    as_root nvidia-smi -i "$1" -pl "$2" >&2 && [[ $(watts_of "$1" power.limit) == "$2" ]]
}

cap_all() {
    local gpu own
    for gpu in ${gpus//,/ }; do
        if [[ " ${changed_gpus[*]-} " != *" $gpu "* ]]; then
            own=$(watts_of "$gpu" power.limit)
            own_caps[gpu]=$own
            changed_gpus+=("$gpu")
        fi
        set_cap "$gpu" "$1" ||
            fail "GPU $gpu refused a cap of $1 W, so nothing is measured at it." \
                "Caps need root, and 'nvidia-smi -q -d POWER' gives their range; --as-is sets none"
    done
}

stop() {
    [[ -z $1 ]] || { kill "$1" && wait "$1"; } 2>/dev/null || true
}

clean_up() {
    local status=$? gpu
    set +e
    trap '' INT TERM HUP PIPE
    stop "$benchmark"
    stop "$logger"
    for gpu in ${changed_gpus[@]+"${changed_gpus[@]}"}; do
        # After a hang-up nvidia-smi has no terminal to write to.
        [[ $(watts_of "$gpu" power.limit) == "${own_caps[gpu]}" ]] ||
            set_cap "$gpu" "${own_caps[gpu]}" 2>>"$folder/restore.log" && continue
        echo "measure.sh: GPU $gpu is STILL CAPPED. Run: sudo nvidia-smi -i $gpu -pl ${own_caps[gpu]}" >&2
        status=2
    done
    exit "$status"
}

# A new seed for each run keeps the prefix cache out of the result, in a later session too.
measure() {
    local cap=$1 concurrency input output requests number=1
    IFS=, read -r concurrency input output requests <<<"$2"
    while [[ -e $folder/power$number.csv ]]; do number=$((number + 1)); done
    echo "Run $number: $cap W, $concurrency at once, $input tokens in and $output out" >&2
    nvidia-smi -i "$gpus" --query-gpu=timestamp,index,power.draw --format=csv -lms 100 \
        >"$folder/power$number.csv" &
    logger=$!
    # In the background, because bash holds a signal back until a foreground command ends.
    vllm bench serve --base-url "$url" --model "$model" --dataset-name random --ignore-eos \
        --seed $((RANDOM * 32768 + RANDOM)) --max-concurrency "$concurrency" \
        --random-input-len "$input" --random-output-len "$output" --num-prompts "$requests" \
        --save-result --save-detailed --result-dir "$folder" --result-filename "run$number.json" &
    benchmark=$!
    wait "$benchmark" || fail "the benchmark failed; is the server up at $url?"
    benchmark=''
    sleep 2 # the log must outlast the run
    stop "$logger"
    logger=''
    "$fleetwatt" tabulate "$folder/run$number.json" "$folder/power$number.csv" --device "$gpus" \
        ${settings[@]+"${settings[@]}"} --power-cap "${cap}W" --append "$folder/measured.csv"
}

read_arguments "$@"
for program in nvidia-smi vllm "$fleetwatt"; do
    command -v "$program" >/dev/null || fail "$program is not on the PATH"
done
choose_gpus
if $as_is; then
    cap=$(present_cap)
    caps=("$cap")
elif ((${#caps[@]} == 0)); then
    choose_caps
fi
mkdir -p "$folder"
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM
for cap in "${caps[@]}"; do
    $as_is || cap_all "$cap"
    for load in "${loads[@]}"; do
        measure "$cap" "$load"
    done
done
echo "Done. Next: fleetwatt validate $(printf %q "$folder/measured.csv")" >&2
