# The tables of docs/accuracy.md. $fitted holds the rows of `validate --format json`, and $judged
# what `make catalog` predicted without each model, lab and card's sweeps; it may be empty.

def quantile($share):
  sort | ((length - 1) * $share) as $place | ($place | floor) as $below
  | .[$below] + ($place - $below) * (.[$place | ceil] - .[$below]);
def decimals($count):
  (. * pow(10; $count) | round | tostring) as $digits
  | ("0" * ($count + 1 - ($digits | length)) // "") + $digits | .[:-$count] + "." + .[-$count:];
def percent: 100 * . | decimals(1);
def line: "| " + (map(tostring) | join(" | ")) + " |";
def heading($texts): line, "|" + (to_entries | map(if .key < $texts then "---|" else "--:|" end) | add);
def table($name): .table | endswith("/" + $name + ".csv");
def rate: "throughput.output_tokens_per_s";
def energy: "energy.gpu.j_per_token";
def tpot: "latency.tpot_ms.mean";
def rows($fit): $judged[0][$fit].rows // [];

def sizes(wanted; $metric): map(select(wanted) | .metrics[$metric].error // empty | fabs);
def cell: if length == 0 then "-" elif length == 1 then .[0] | percent
  else (quantile(0.5) | percent) + " / " + (quantile(0.9) | percent) end;
def errors($name; wanted; $metrics; $target):
  $metrics[] as $metric | ($fitted[0].rows | sizes(wanted; $metric)) as $sizes
  | [$name, "`\($metric)`", ($sizes | length), ($sizes | cell),
     (rows("without_model", "without_lab") | sizes(wanted; $metric) | cell), $target] | line;

def ml_energy: table("mlenergy-serving");
def error_table:
  (["Data", "Metric", "Rows", "In-sample", "Model left out", "Lab left out", "Target"] | heading(2)),
  errors("BLIS, H100"; table("blis-serving"); ["latency.e2e_ms.mean"]; "7 / 20"),
  errors("BLIS, H100"; table("blis-serving"); ["latency.ttft_ms.mean"]; "-"),
  errors("Brunetta, A100 and H100"; table("brunetta-serving"); [energy, rate]; "8 / 20"),
  errors("Brunetta, MI300X"; table("brunetta-mi300x"); [energy, rate]; "-"),
  errors("ML.ENERGY, H100 dense"; ml_energy and .gpu != "b200" and .kind == "dense"; [energy, rate]; "8 / 20"),
  errors("ML.ENERGY, H100 mixtures"; ml_energy and .gpu != "b200" and .kind == "moe"; [energy, rate]; "12 / 30"),
  errors("ML.ENERGY, B200"; ml_energy and .gpu == "b200"; [energy, rate]; "12 / 30"),
  errors("ML.ENERGY, hybrid"; table("mlenergy-hybrid"); [energy]; "10 / 25"),
  errors("ML.ENERGY, data-parallel"; table("mlenergy-parallel"); [energy]; "15 / 40"),
  errors("InferenceX and NVIDIA, latency"; table("inferencex-latency"); [tpot]; "13 / 35"),
  errors("InferenceX, energy"; table("inferencex-energy"); [energy]; "15 / 40"),
  errors("InferenceX, AMD"; table("inferencex-amd"); [rate]; "20 / 50"),
  errors("WattNot, H100 under caps"; table("caps-h100-sxm"); [energy, rate]; "-"),
  errors("A100 PCIe clock locks"; table("a100-pcie-clocks"); ["latency.itl_ms.p50", "power.decode.mean_w"]; "4 / 10"),
  errors("H100 clock locks, shape only"; table("h100-sxm-clocks"); ["power.gpu.mean_w"]; "6 / 12"),
  errors("Matrix products under clock locks"; table("kernel-clocks"); ["latency.itl_ms.p50"]; "-"),
  errors("A100 PCIe prompts under clock locks"; table("a100-prompt-clocks"); ["time.duration_s"]; "-"),
  (("gpt-oss-120b", "llama-3.1-8b") as $model | errors("H200 \($model), never fitted"; table("h200-sxm-latency") and .model == $model; [tpot]; "-")),
  errors("Eager request windows"; table("eager-request-windows"); [energy]; "15 / 35"),
  (("h100-sxm", "a100-sxm") as $card | errors("Replay, \($card)"; table("replays") and .gpu == $card; ["energy.gpu.j", tpot]; "12")),
  (("rtx-4090", "rtx-pro-6000") as $card | errors("Replay, \($card)"; table("replays") and .gpu == $card; [tpot]; "12"));

# A sweep's rows, from its highest cap down, with time and energy as ratios to the first.
def ratios($curve):
  map(select(.curve == $curve and .metrics[rate].predicted)) | .[0].metrics as $top
  | map(.metrics as $row | {cap: (.label | capture("cap (?<w>[0-9]+)").w)}
        + ([("measured", "predicted") as $side
            | {($side): {time: ($top[rate][$side] / $row[rate][$side]),
                         energy: ($row[energy][$side] / $top[energy][$side])}}] | add));
def lost: if length == 0 then "-"
  else min_by(.predicted.energy).measured.energy / (map(.measured.energy) | min) - 1 | percent end;
def gap(size): .[1:] | map(size | fabs) | quantile(0.5) | percent;
def curves: [$fitted[0].rows[] | select(.table | contains("/caps-")) | .curve] | unique[];
def sweep_table:
  (["Sweep", "Best cap, W", "Ours, W", "Energy lost", "Time gap", "Energy gap", "Energy lost, card left out"] | heading(1)),
  (curves as $curve | $fitted[0].rows | ratios($curve)
   | [$curve, min_by(.measured.energy).cap, min_by(.predicted.energy).cap, lost,
      gap(.predicted.time / .measured.time - 1), gap(.predicted.energy - .measured.energy),
      (rows("without_sweeps") | ratios($curve) | lost)] | line);

def curve_table:
  (["Sweep", "Cap, W", "Time, measured", "predicted", "Energy, measured", "predicted"] | heading(1)),
  (("h100-llama-3.1-8b", "4090-qwen3.6-27b-single", "pro6000-qwen3-14b") as $curve
   | $fitted[0].rows | ratios($curve) | . as $all | range(length - 1; 0; -(length / 5 | round))
   | $all[.] | [$curve, .cap, (.measured.time, .predicted.time, .measured.energy, .predicted.energy | decimals(2))] | line);

# The main metrics: neither the clock nor the first token, which also waits for the client.
def readings: .metrics | to_entries[] | select(.value.low and (.key | test("clock|ttft|p99") | not)) | .value;
def coverage($name):
  [$name, length, (100 * (map(select(.low <= .measured and .measured <= .high)) | length) / length | round),
   (map(.high / .low) | quantile(0.5) | decimals(2))] | line;
def range_table:
  (["Rows", "Readings", "Within the range, %", "Median high / low"] | heading(1)),
  (rows("without_lab") | map(select(.table | test("/(caps-rtx|h100-sxm-clocks|kernel|idle)") | not))
   | select(length > 0)
   | (group_by(.lab)[] | .[0].lab as $lab | map(readings) | coverage($lab)),
     (map(readings) | coverage("**All**")),
     (map(select(.gpu == "h100-sxm" and .kind == "dense") | .metrics[energy] // empty) | coverage("J/token of dense models on the H100")),
     (group_by(.table) | map({name: (.[0].table | capture("(?<name>[^/]*).csv").name), all: map(readings)})
      | max_by(.all | map(.high / .low) | quantile(0.5)) | .name as $name | .all | coverage("The widest table, `\($name)`")));

if $table == "errors" then error_table elif $table == "sweeps" then sweep_table
elif $table == "curves" then curve_table else range_table end
