#!/usr/bin/env bash
# Prepares the measurement tables that the catalog is fitted on and judged by.
# Usage: tables.sh MEASUREMENTS FOLDER. Writes them into FOLDER, and prints a line for each:
# whether its level or only its shape counts, a factor on its weight, and its path.
set -euo pipefail
from=$(realpath "$1") to=$2
[ -f "$from/replays.csv" ] || { echo "$from/replays.csv is missing; set DATA" >&2; exit 2; }
ln -s "$from/models" "$from/replays" "$to"

# table KIND WORTH NAME: keeps standard input as a table.
table() {
    cat >"$to/$3.csv"
    echo "$1 $2 $to/$3.csv"
}

# with_column NAME VALUE: adds a column to the table on standard input.
with_column() {
    awk -v name="$1" -v value="$2" '{ print (NR == 1 ? name : value) "," $0 }'
}

for name in brunetta-serving brunetta-mi300x blis-serving inferencex-energy; do
    table level 1 $name <"$from/$name.csv"
done
# These hold many set-ups with few rows each, so their rows share fewer errors than most tables' do.
for name in mlenergy-serving inferencex-latency inferencex-amd; do
    table level 2 $name <"$from/$name.csv"
done
# Each of these is all that we have of its mechanism on vLLM.
for name in mlenergy-hybrid mlenergy-parallel; do table level 4 $name <"$from/$name.csv"; done
# The only sweep of the cap under a serving engine, and each row is a mean of several runs.
table level 3 caps-h100-sxm <"$from/caps-h100-sxm.csv"
with_column note_lab energyAwareBenchmarking <"$from/a100-pcie-clocks.csv" | table level 1 a100-pcie-clocks
with_column note_lab "eager windows" <"$from/eager-request-windows.csv" | table level 1 eager-request-windows
# A first token's time depends on the release, which this table leaves to its sources.
awk -F, '{ added = $3 ~ /^rtx/ ? "LLMServingSim,0.19.0" : "PowerTrace-Sim,0.10.1"
           print (NR == 1 ? "note_lab,engine_version" : added) "," $0 }' \
    "$from/replays.csv" | table level 1 replays

# These ran other engines or undocumented methods, or read their energy low throughout.
with_column note_lab vllm-fork <"$from/h100-sxm-clocks.csv" | table shape 0.3 h100-sxm-clocks
table shape 1 caps-rtx-4090 <"$from/caps-rtx-4090.csv"
sed '1s/note_source_j_per_token/energy.gpu.j_per_token/' "$from/caps-rtx-pro-6000.csv" |
    table shape 1 caps-rtx-pro-6000

# Idle power by clock: one token, then an hour of nothing.
awk -F, 'NR == 1 { print "note_curve,gpu,model,num_prompts,input_tokens,output_tokens,duration,clock,power.gpu.mean_w" }
    $1 ~ /-sxm$/ && NR % 5 == 0 { print $1 "," $1 ",llama-3.2-1b,1,1,1,1h," $2 "," $3 }' \
    "$from/raw-idle-by-clock.csv" | table shape 0.3 idle-by-clock

# A bare M x K x N matrix product is the output head of a model that has nothing else, at a batch of
# M, under an engine that costs nothing. The watts are spot readings, so only the times are taken.
printf '%s\n' '[engine]' small_kernel_factor=0 stream_factor=0 greedy_sampling=0 \
    {,large_}{max_num_seqs,max_num_batched_tokens}=65536 >"$to/bare.ini"
awk -F, -v to="$to" '
    NR == 1 { print "note_lab,gpu,engine,sampling,model,max_concurrency,num_prompts,input_tokens," \
                    "output_tokens,clock,power_cap,latency.itl_ms.p50,clock.decode.mean_mhz"; next }
    { split($4, size, "x"); model = "head-" size[2] "x" size[3] ".ini"
      if (!written[model]++)
          print "[model]\nmax_context=64\nlayers=1\nheads=1\nhead_dim=1\nffn=1\ntied=true\nhidden=" \
                size[2] "\nvocab=" size[3] >(to "/" model)
      print $1 "," $2 ",bare.ini,greedy," model "," size[1] "," size[1] ",1,4," $5 "," $6 "," $8 / 1000 "," $7 }
' "$from/raw-kernel-clocks.csv" | table level 0.5 kernel-clocks

# A step of 256 or 512 tokens on the A100, at locks that no cap overrides. It is taken as one prompt,
# less the time of its long contexts, which the same table gives at each clock.
awk -F, 'NR == 1 { print "note_lab,note_curve,gpu,model,num_prompts,input_tokens,output_tokens,clock,time.duration_s" }
    $1 != "a100-pcie" || $8 > 1100 || $8 % 120 != 0 { next }
    $5 == 64 { context_ms[$8] += $7 > 2048 ? $9 : -$9 }
    $5 + $6 == 256 || $5 + $6 == 512 {
        print "BEAM," $5 + $6 "," $1 ",models/" $2 ".json,1," $5 + $6 ",1," $8 "," ($9 - context_ms[$8]) / 1000 }
' "$from/raw-a100-steps.csv" | table level 1 a100-prompt-clocks
