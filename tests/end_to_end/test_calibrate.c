#include "base/memory.h"
#include "tests/support/support.h"

#include <stdio.h>

#define RATE "throughput.output_tokens_per_s"
#define ENERGY "energy.gpu.j_per_token"

static const char other_card[] =
    "[gpu]\nextends = h100-sxm\nweight_efficiency = 0.72\nmatmul_efficiency = 0.7\n"
    "byte_pj = 125\nflop_pj = 0.6\nlayer_time = 70us\n";

// Metric names hold dots, so json_at cannot reach them.
static double figure(const json_t *report, const char *path, const char *metric, const char *name) {
    const json_t *value = json_object_get(json_object_get(json_at(report, path), metric), name);
    cr_assert(json_is_number(value), "no %s of %s in %s", name, metric, path);
    return json_number_value(value);
}

typedef struct {
    const char *model, *quantization;
    double rate_factor, energy_factor; // on what the simulator gives
} Lab;

static void add_row(Text *table, const char *card, Lab lab, int concurrency, int cap_w) {
    const json_t *run =
        shell_json("fleetwatt run --gpu %s --model %s --quantization %s --max-concurrency %d "
                   "--power-cap %d --num-prompts 60 --format json",
                   card, lab.model, lab.quantization, concurrency, cap_w);
    if (!table->length)
        text_add(table,
                 "model,quantization,max_concurrency,power_cap,num_prompts," RATE "," ENERGY "\n");
    text_add(table, "%s,%s,%d,%d,60,%.9g,%.9g\n", lab.model, lab.quantization, concurrency, cap_w,
             lab.rate_factor * number_at(run, RATE), lab.energy_factor * number_at(run, ENERGY));
}

static void add_rows(Text *table, const char *card, Lab lab) {
    for (int concurrency = 1; concurrency <= 49; concurrency *= 7)
        for (int cap_w = 300; cap_w <= 700; cap_w += 400)
            add_row(table, card, lab, concurrency, cap_w);
}

static void save(const char *name, Text *table) {
    scratch_file(name, text_chars(table));
    text_free(table);
}

static const Lab llama = {"llama-3.1-8b", "none", 1, 1}, qwen = {"qwen3-14b", "none", 1, 1};

Test(validate, errors_match_a_hand_calculation) {
    static const double errors[] = {-0.3, -0.2, 0.1, -0.05, 0.4};
    Text table = {0};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        add_row(&table, "h100-sxm",
                (Lab){i ? llama.model : qwen.model, "none", 1 / (1 + errors[i]), 1}, 4, 700);
    save("t.csv", &table);
    const json_t *report = shell_json("fleetwatt validate t.csv --format json");
    assert_near(figure(report, "errors", RATE, "median"), 0.2, 1e-6);
    assert_near(figure(report, "errors", RATE, "p90"), 0.36, 1e-6);
    assert_near(figure(report, "errors", RATE, "signed"), -0.05, 1e-6);
    assert_near(figure(report, "by_model.qwen3-14b", RATE, "median"), 0.3, 1e-6);
    cr_assert_lt(figure(report, "errors", ENERGY, "max"), 1e-8);
    assert_contains(strstr(shell("fleetwatt validate t.csv").out, "Worst rows"), "+40.0%");

    report = shell_json("fleetwatt validate t.csv --where 'model!=qwen3-14b' --format json");
    cr_assert_eq(figure(report, "errors", RATE, "count"), 4);
    report = shell_json("fleetwatt validate --relative t.csv --format json");
    assert_near(figure(report, "errors", RATE, "max"), 1.4 / 0.95 - 1, 1e-6);
}

Test(validate, a_row_without_an_end_is_a_steady_state_and_a_flag_overrides_its_column) {
    const json_t *run =
        shell_json("fleetwatt run --gpu a100-sxm --max-concurrency 8 --steady-state --format json");
    char table[200];
    snprintf(table, sizeof table, "note_lab,gpu,max_concurrency," RATE "\nx,gone.ini,8,%.9g\n",
             number_at(run, RATE));
    scratch_file("t.csv", table);
    cr_assert_lt(figure(shell_json("fleetwatt validate t.csv --gpu a100-sxm --format json"),
                        "errors", RATE, "max"),
                 1e-8);
}

Test(validate, reads_units_decimal_commas_and_a_trace_beside_the_table) {
    shell("mkdir lab; printf 'arrival_s,input_tokens,output_tokens\\n0,100,10\\n' >lab/trace.csv");
    scratch_file(
        "lab/t.csv",
        "trace;Power Cap [kW];latency.e2e_ms.mean;power.gpu.mean_w\ntrace.csv;0,25;0,5 s;0,3 kW\n");
    const json_t *report = shell_json("fleetwatt validate lab/t.csv --format json");
    cr_assert_eq(figure(report, "rows.0.metrics", "latency.e2e_ms.mean", "measured"), 500);
    cr_assert_eq(figure(report, "rows.0.metrics", "power.gpu.mean_w", "measured"), 300);
    assert_near(figure(report, "rows.0.metrics", "power.gpu.mean_w", "predicted"), 250, 0.03);
}

Test(validate, a_bad_table_gets_its_place_and_its_cure) {
    static const char *const cases[][2] = {
        {"max_concurrency,power.gpu.mean_watts\n8,300\n",
         "t.csv:1: unknown column 'power.gpu.mean_watts'; did you mean 'power.gpu.mean_w'"},
        {"a.pue,power.gpu.mean_w\n1.2,300\n", "unknown column 'a.pue'"},
        {"max_concurrency,clock\n8,1200\n", "no column is a metric"},
        {"clock,clock,power.gpu.mean_w\n900,900,300\n", "twice"},
        {"max_concurrency,power.gpu.mean_w\n", "no row has a measurement"},
        {"max_concurrency,latency.tpot_ms.mean\n8,7\n8,-7\n",
         "t.csv:3: latency.tpot_ms.mean: -7 is impossible"},
        {"max_concurrency,latency.tpot_ms.mean\n8,7W\n", "give it in ms"},
        {"max_concurrency,power.gpu.mean_w\n8,2400\n",
         "t.csv:2: power.gpu.mean_w: 2.40 kW for each GPU is far above the 700 W rating"},
        {"max_concurrency,power.gpu.mean_w\n8,0.4\n", "far below"},
        {"max_concurrency," RATE "," ENERGY "\n8,1000,5\n", "at that throughput, 5.00 kW"},
        {"model,power.gpu.mean_w\nllama-3.1-405b,300\n", "t.csv:2"},
        {"power_cap,power.gpu.mean_w\n50W,300\n", "t.csv:2: power_cap"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_file("t.csv", cases[i][0]);
        const Outcome outcome = shell("fleetwatt validate t.csv");
        cr_assert_eq(outcome.status, 2, "%s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
    }
}

Test(calibrate, recovers_a_swept_card_even_for_a_model_and_a_cap_that_it_never_saw) {
    scratch_file("other.ini", other_card);
    const char *sweep = "fleetwatt sweep --gpu other.ini --num-prompts 60 --format csv";
    cr_assert_eq(shell("%s --vary model=llama-3.1-8b,qwen3-14b --vary max_concurrency=1,7,49 "
                       "--vary power_cap=300,400,700 >t.csv",
                       sweep)
                     .status,
                 0);
    cr_assert_eq(shell("%s --model mistral-nemo-2407 --max-concurrency 16 --vary power_cap=350,450 "
                       ">unseen.csv",
                       sweep)
                     .status,
                 0);

    const json_t *report =
        shell_json("fleetwatt calibrate t.csv --gpu h100-sxm --out mine.ini --format json");
    cr_assert_str_eq(json_string_value(json_at(report, "left_out_by")), "model");
    cr_assert_lt(figure(report, "cross_validated.errors", ENERGY, "median"), 0.03);
    cr_assert_lt(number_at(report, "coefficients.gpu.weight_efficiency.uncertainty_left"), 0.9);
    cr_assert_str_eq(json_string_value(json_at(report, "coefficients.gpu.all_reduce_time.status")),
                     "not pinned");
    cr_assert_gt(figure(shell_json("fleetwatt validate unseen.csv --gpu h100-sxm --format json"),
                        "errors", RATE, "max"),
                 0.1);
    const json_t *checked =
        shell_json("fleetwatt validate t.csv unseen.csv --gpu mine.ini --format json");
    cr_assert_lt(figure(checked, "errors", RATE, "max"), 0.01);
    cr_assert_lt(figure(checked, "errors", ENERGY, "max"), 0.01);
    assert_near(figure(checked, "rows.3.metrics", RATE, "predicted"),
                figure(report, "rows.3.metrics", RATE, "predicted"), 1e-9);
    assert_contains(shell("fleetwatt run --gpu mine.ini --num-prompts 9").out,
                    "the effect of caps are measured");
}

Test(calibrate, a_model_left_out_is_not_seen_and_one_alone_in_its_format_stands_apart) {
    Text table = {0};
    add_rows(&table, "h100-sxm", llama);
    add_rows(&table, "h100-sxm", qwen);
    add_rows(&table, "h100-sxm", (Lab){"mistral-7b", "int8", 0.85, 1});
    save("t.csv", &table);
    const json_t *report = shell_json("fleetwatt calibrate t.csv --format json");
    cr_assert_eq(figure(report, "cross_validated.errors", RATE, "count"), 12);
    assert_near(figure(report, "cross_validated_apart.errors", RATE, "median"), 1 / 0.85 - 1, 0.03);
    cr_assert_lt(figure(report, "by_model.mistral-7b", RATE, "median"), 0.05);
}

Test(calibrate, one_wild_row_does_not_spoil_the_rest) {
    scratch_file("other.ini", other_card);
    Text table = {0};
    add_rows(&table, "other.ini", llama);
    add_rows(&table, "other.ini", qwen);
    add_row(&table, "other.ini", (Lab){llama.model, "none", 0.2, 5}, 7, 700);
    save("t.csv", &table);
    const Outcome outcome = shell("fleetwatt calibrate t.csv --no-cross-validation --out mine.ini");
    assert_contains(outcome.out, "t.csv:14");
    cr_assert_lt(figure(shell_json("fleetwatt validate t.csv --gpu mine.ini --format json"),
                        "errors", RATE, "median"),
                 0.01);
}

Test(calibrate, never_beats_the_datasheet_and_says_where_it_would_have_to) {
    scratch_file("fast.ini", "[gpu]\nextends = h100-sxm\nbandwidth = 6TB/s\n");
    Text table = {0};
    add_rows(&table, "fast.ini", qwen);
    save("t.csv", &table);
    const json_t *report = shell_json("fleetwatt calibrate t.csv --hold byte_pj --format json");
    const double efficiency = number_at(report, "coefficients.gpu.weight_efficiency.value");
    cr_assert(efficiency > 0.99 && efficiency <= 1, "%g", efficiency);
    cr_assert_str_eq(
        json_string_value(json_at(report, "coefficients.gpu.weight_efficiency.status")),
        "at its bound");
    cr_assert_null(json_object_get(json_at(report, "coefficients.gpu"), "byte_pj"));
}

Test(calibrate, fits_an_engine_from_a_file_into_a_file_that_stands_alone) {
    scratch_file("slow.ini", "[engine]\nextends = vllm\nsync_time = 2ms\n");
    scratch_file("start.ini",
                 "[engine]\nextends = vllm\ntitle = \"Ours; patched\"\nmax_num_seqs = 77\n");
    Text table = {0};
    add_rows(&table, "h100-sxm --engine slow.ini", llama);
    save("t.csv", &table);
    cr_assert_eq(
        shell("fleetwatt calibrate t.csv --engine start.ini --engine-out mine.ini && rm start.ini")
            .status,
        0);
    cr_assert_lt(figure(shell_json("fleetwatt validate t.csv --engine mine.ini --format json"),
                        "errors", RATE, "median"),
                 0.02);
    assert_contains(scratch_read("mine.ini"), "max_num_seqs = 77");
    assert_contains(scratch_read("mine.ini"), "\"Ours; patched\"");
}

Test(calibrate, a_fitted_card_holds_every_value_and_keeps_its_error_under_any_name) {
    Text table = {0};
    add_rows(&table, "h200-sxm", llama);
    save("t.csv", &table);
    scratch_file("our engine.ini", "[engine]\nextends = vllm\n");
    const Outcome outcome = shell(
        "fleetwatt calibrate t.csv --gpu h200-sxm --engine 'our engine.ini' --out 'my card.ini' "
        ">fit.txt && fleetwatt run --gpu 'my card.ini' --engine 'our engine.ini'");
    assert_contains(outcome.out, "not in the fit");
    cr_assert_null(strstr(scratch_read("my card.ini"), "extends"));
}

Test(calibrate, refuses_what_it_cannot_fit_and_loses_no_file) {
    static const char *const cases[][2] = {
        {"--where max_concurrency=1,2 --out keep.ini", "too few rows to fit: 2"},
        {"--out keep.ini", "t.csv:7: gpu is l40s here but h100-sxm above"},
        {"--gpu h100-sxm --hold byte_jp --out keep.ini", "did you mean 'byte_pj'"},
        {"--gpu h100-sxm --out t.csv", "would be lost"},
        {"--gpu keep.ini --out keep.ini", "would be lost"},
        {"--gpu h100-sxm --out l4", "such as mine.ini"},
        {"--gpu h100-sxm --engine-out -", "is not a file"},
        {"--where card=h100-sxm", "no table has a column 'card'"},
        {"--where gpu=h100", "--where leaves no measured row"},
    };
    static const char kept[] = "[gpu]\nextends = h100-sxm\n";
    scratch_file("keep.ini", kept);
    scratch_file("t.csv", "gpu,max_concurrency,power.gpu.mean_w\nh100-sxm,1,400\nh100-sxm,2,"
                          "410\nh100-sxm,4,420\nh100-sxm,8,440\nh100-sxm,16,480\nl40s,16,300\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell("fleetwatt calibrate t.csv %s", cases[i][0]);
        cr_assert_eq(outcome.status, 2, "%s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
        cr_assert_str_eq(scratch_read("keep.ini"), kept);
    }
}

Test(validate, reads_back_all_that_a_sweep_writes_or_says_why_not) {
    const json_t *report = shell_json(
        "fleetwatt sweep --vary power_cap=300,400 --num-prompts 99 --at '3s clock=600 load=2' --at "
        "'9s clock=none' "
        "--price -0.1 --title =x --format csv >t.csv && fleetwatt validate t.csv --format json");
    const json_t *errors = json_object_get(json_at(report, "errors"), "energy.gpu.j_per_token");
    cr_assert_lt(number_at(errors, "p90"), 1e-9);
}

Test(validate, reads_back_a_sweep_of_named_sections) {
    static const char *const cases[][2] = {
        {"[pool a]\nclock=900\n[pool b]\ngpu=l40s\n[pool c]\n", "b.power_cap=200,300"},
        {"[workload]\nrequest_rate=3\n[workload z]\n[workload y]\npreset=code\n",
         "y.request_rate=1,9"},
        {"[workload a]\npool=p\n[pool p]\npower_cap=300\n", "power_cap=400,500"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_file("named.ini", cases[i][0]);
        const json_t *report = shell_json(
            "fleetwatt sweep named.ini --num-prompts 40 --vary %s --format csv >t.csv && "
            "fleetwatt validate t.csv --format json",
            cases[i][1]);
        cr_assert_lt(figure(report, "errors", ENERGY, "max"), 1e-9, "%s", cases[i][0]);
        cr_assert_lt(figure(report, "errors", "latency.e2e_ms.mean", "max"), 1e-9);
    }
    scratch_file("t.csv", "a.clock,b.clock,power.gpu.mean_w\n900,1200,300\n");
    assert_contains(shell("fleetwatt validate t.csv").err,
                    "b.clock is read as a setting of [pool b]");
    assert_contains(shell("fleetwatt calibrate t.csv").err, "t.csv:2: this row has several pools");
}

Test(validate, the_narrower_column_wins_whatever_their_order) {
    scratch_file("v.yaml", "max-num-seqs: 64\n");
    const double rate = number_at(
        shell_json("fleetwatt run --max-num-seqs 2 --num-prompts 30 --format json"), RATE);
    static const char *const cases[][2] = {{"max_num_seqs,vllm_config", "2,v.yaml"},
                                           {"a.max_num_seqs,max_num_seqs", "2,64"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text table = {0};
        text_add(&table, "%s,num_prompts," RATE "\n%s,30,%.9g\n", cases[i][0], cases[i][1], rate);
        save("t.csv", &table);
        cr_assert_lt(
            figure(shell_json("fleetwatt validate t.csv --format json"), "errors", RATE, "max"),
            1e-8);
    }
}

Test(validate, every_number_follows_the_files_decimal_mark) {
    scratch_file(
        "point.csv",
        "max_concurrency,input_tokens,output_tokens,energy.gpu.j_per_token\n8,1000,1024,0.52\n");
    scratch_file(
        "comma.csv",
        "max_concurrency;input_tokens;output_tokens;energy.gpu.j_per_token\n8;1.000;1 024;0,52\n");
    cr_assert(
        json_equal(json_at(shell_json("fleetwatt validate point.csv --format json"), "errors"),
                   json_at(shell_json("fleetwatt validate comma.csv --format json"), "errors")));
}

Test(validate, a_wide_table_shows_the_main_metrics_and_the_worst_of_the_rest) {
    shell("fleetwatt run --num-prompts 20 --pue 1.2 --format csv >row.csv");
    const Outcome outcome = shell("fleetwatt validate row.csv --pue 1.3 | tr '\\n' ' '");
    cr_assert_null(strstr(outcome.out, "tokens.input"));
    assert_contains(outcome.out, "latency.tpot_ms.mean");
    // Cooling is (PUE - 1) times the nodes' energy: 0.3 against 0.2.
    assert_contains(outcome.out, "energy.overhead.cooling_j, by a median of 50.0%");
}

Test(validate, a_unit_is_never_dropped_in_silence) {
    scratch_file("a.csv", "num_prompts,request_rate [1/min]," ENERGY " [mJ]\n20,5,500\n");
    const json_t *report = shell_json("fleetwatt validate a.csv --format json");
    assert_near(figure(report, "rows.0.metrics", ENERGY, "measured"), 0.5, 1e-12);
    assert_contains(json_string_value(json_at(report, "warnings.0")), "[1/min]");
    scratch_file("b.csv", "num_prompts," RATE " [ktok/s]\n20,1.2\n");
    cr_assert_eq(shell("fleetwatt validate b.csv").status, 2);
}

Test(validate, a_filter_that_matches_no_cell_is_reported) {
    scratch_file("a.csv", "note,num_prompts," RATE "\nwarm,20,900\ncold,20,800\n");
    assert_contains(shell("fleetwatt validate a.csv --where 'note!=clod'").err, "'clod'");
    cr_assert_str_empty(shell("fleetwatt validate a.csv --where 'note!=cold'").err);
}

static double range_ratio(const char *flags) {
    const json_t *run = shell_json("fleetwatt run --max-concurrency 7 --num-prompts 30 --draws 20 "
                                   "--format json %s",
                                   flags);
    return figure(run, "ranges", ENERGY, "high") / figure(run, "ranges", ENERGY, "low");
}

Test(calibrate, ranges_narrow_with_the_data_behind_a_card) {
    scratch_file("other.ini", other_card);
    Text table = {0};
    add_rows(&table, "other.ini", llama);
    save("t.csv", &table);
    cr_assert_eq(shell("fleetwatt calibrate t.csv --out mine.ini").status, 0);
    const double catalog = range_ratio("--gpu h100-sxm");
    cr_assert_lt(log(range_ratio("--gpu mine.ini")), log(catalog) / 2);
    cr_assert_gt(log(range_ratio("--gpu l40s")), 1.5 * log(catalog));
    assert_contains(scratch_read("mine.ini"), "\n[engine vllm]\nversion = ");
}

Test(calibrate, a_refit_of_a_schema_1_card_keeps_the_cache_that_it_was_fitted_with) {
    scratch_file("old.ini", "[gpu]\nschema = 1\nextends = h100-sxm\nbyte_pj = 99\n");
    scratch_file("t.csv", "max_concurrency,num_prompts,latency.tpot_ms.mean\n"
                          "1,2,8\n2,4,8\n3,6,8\n4,8,8\n5,10,8\n");
    shell_json("fleetwatt calibrate t.csv --gpu old.ini --out new.ini --format json");
    const char *run = "fleetwatt run --num-prompts 1 --engine-version 0.11.1 --format json --gpu";
    const double before = number_at(shell_json("%s old.ini", run), "kv.capacity_tokens");
    cr_assert_eq(number_at(shell_json("%s new.ini", run), "kv.capacity_tokens"), before);
    cr_assert_neq(number_at(shell_json("%s h100-sxm", run), "kv.capacity_tokens"), before);
}

// Two of the five rows lie further from the model than any range reaches.
Test(validate, coverage_is_the_share_of_measurements_within_their_ranges) {
    static const double factors[] = {1, 0.99, 1.01, 4, 0.25};
    Text table = {0};
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        add_row(&table, "h100-sxm", (Lab){llama.model, "none", factors[i], 1 / factors[i]}, 4, 700);
    save("t.csv", &table);
    const json_t *report = shell_json("fleetwatt validate t.csv --draws 10 --format json");
    assert_near(figure(report, "errors", RATE, "coverage"), 0.6, 1e-9);
    cr_assert_lt(figure(report, "rows.0.metrics", RATE, "low"),
                 0.97 * figure(report, "rows.0.metrics", RATE, "predicted"));
    assert_contains(shell("fleetwatt validate t.csv --draws 10").out, "60.0%");
}
