#include "tests/sim/random_scenario.h"

#include "base/random.h"
#include "tests/support/support.h"

#include <string.h>

typedef struct {
    const gsl_rng *rng;
    Text *text;
} Dice;

static bool chance(const Dice *dice, double share) {
    return gsl_rng_uniform(dice->rng) < share;
}

// Appends one of the alternatives between the bars, with each '+' as a line break.
static void pick(const Dice *dice, const char *alternatives) {
    unsigned long count = 1;
    for (const char *at = alternatives; *at; at++)
        count += *at == '|';
    for (unsigned long skip = gsl_rng_uniform_int(dice->rng, count); skip; skip--)
        alternatives += strcspn(alternatives, "|") + 1;
    for (; *alternatives && *alternatives != '|'; alternatives++)
        text_add(dice->text, "%c", *alternatives == '+' ? '\n' : *alternatives);
    text_add(dice->text, "\n");
}

static void maybe(const Dice *dice, double share, const char *alternatives) {
    if (chance(dice, share))
        pick(dice, alternatives);
}

static void add_workload(const Dice *dice, const char *name) {
    text_add(dice->text, "[workload %s]\nnum_prompts = 60\nslo_ttft = 300ms\nslo_tpot = 20ms\n",
             name);
    pick(dice, "request_rate=0.3|request_rate=8|request_rate=40+burstiness=0.2|request_rate=inf|"
               "max_concurrency=12|"
               "request_rate=20+burstiness=inf|request_rate=9+cycle_amplitude=0.9+cycle_period=60s|"
               "request_rate=5+burst_factor=9+burst_at=1s+burst_duration=1s");
    pick(dice,
         "input_tokens=100|input_tokens=uniform(1 1500)|input_tokens=lognormal(mean=400 cv=1.5)");
    pick(dice,
         "output_tokens=48|output_tokens=uniform(1 5)|output_tokens=lognormal(mean=120 cv=1)");
    maybe(dice, 0.3, "shared_prefix_tokens=70|shared_prefix_tokens=300+shared_prefix_groups=5");
    maybe(dice, 0.3,
          "turns=4+turn_tokens=uniform(5 "
          "90)+think_time=0.1|turns=6+think_time=0+turn_tokens=200+compact_at_tokens=1200");
    maybe(dice, 0.4, "priority=low");
    maybe(dice, 0.2, "slo_e2e=2s|duration=20s");
}

static void add_scheduler(const Dice *dice) {
    maybe(dice, 0.6,
          "kv_cache_tokens=2000|kv_cache_tokens=4100|kv_cache_tokens=4100+max_model_len=1500|gpu_"
          "memory_utilization=0.8");
    maybe(dice, 0.4, "max_num_seqs=1|max_num_seqs=5|max_num_seqs=16");
    maybe(dice, 0.6,
          "batching=static|batching=prefill-first|batching=prefill-first+max_num_batched_tokens="
          "300|enable_chunked_prefill=false|"
          "enable_chunked_prefill=true+max_num_batched_tokens=24|enable_chunked_prefill=true+max_"
          "num_batched_tokens=256");
    maybe(dice, 0.6, "scheduler_reserve_full_isl=true|scheduler_reserve_full_isl=false");
    maybe(dice, 0.3, "block_size=1|block_size=8|block_size=32|block_size=256");
    maybe(dice, 0.3, "kv_offloading_size=0.7|kv_offloading_size=20+kv_offloading_bandwidth=5GB/s");
    maybe(dice, 0.2, "admission_watermark=0.1");
    maybe(dice, 0.4, "scheduling_policy=priority");
    maybe(dice, 0.25, "max_queue_length=2|queue_timeout=150ms|queue_timeout=1s+max_queue_length=9");
    pick(dice, "enable_prefix_caching=false|enable_prefix_caching=true|router=round-robin|router="
               "random|router=power-of-two|"
               "router=pack+router_pack_limit=3|router=prefix+enable_prefix_caching=true+router_"
               "prefix_slack=2+router_prefix_match=0.1");
}

static void add_power(const Dice *dice) {
    maybe(dice, 0.6, "power_cap=35%|power_cap=50%|power_cap=62%");
    maybe(dice, 0.2, "clock=40%|clock=1200MHz");
    if (chance(dice, 0.4)) {
        pick(dice,
             "governor=phase+governor_phase_prefill_clock=90%+governor_phase_decode_clock=45%|"
             "governor=slo+governor_slo_margin=0.1+governor_slo_period=30ms+governor_slo_memory=1s|"
             "governor=predictive+governor_predictive_margin=0.1+governor_predictive_sigmas=1+"
             "governor_predictive_memory=1s|governor=cap+governor_cap_margin=0.1+governor_cap_"
             "period=30ms+governor_cap_memory=1s");
        maybe(dice, 0.5, "governor_delay=0|governor_delay=7ms");
    }
    if (chance(dice, 0.35)) {
        pick(dice, "idle_policy=downclock+idle_policy_downclock_wake=0|idle_policy=sleep+idle_"
                   "policy_sleep_wake=0.2|idle_policy=unload");
        maybe(dice, 0.8, "idle_timeout=0|idle_timeout=0.3");
    }
}

// It returns valid values at random. They depend on every field that it can read, so a field that
// differed between leaping and stepping would show.
static const char random_script[] =
    "parameters = { rarity = 3, hold_s = 0.05, scales = false }\n"
    "local function stir(object)\n"
    "  local seed = math.random(1 << 30)\n"
    "  for _, value in pairs(object) do\n"
    "    seed = seed * 31 + (type(value) == 'number' and math.floor(value % 1e6 * 1e6) or "
    "#tostring(value))\n"
    "  end\n"
    "  math.randomseed(seed)\n"
    "end\n"
    "local function maybe(value) if math.random(parameters.rarity) == 1 then return value end end\n"
    "local function between(low, high) return low + math.random() * (high - low) end\n"
    "function batch(replica)\n"
    "  if maybe(true) then stir(replica) end\n"
    "  return maybe { max_num_seqs = maybe(math.random(20)), hold_s = maybe(between(-0.01, "
    "parameters.hold_s)),\n"
    "                 max_num_batched_tokens = maybe(math.random(1 << math.random(3, 12))) }\n"
    "end\n"
    "function govern(replica)\n"
    "  return { cap_w = maybe(between(replica.min_cap_w, replica.max_cap_w)), revisit_s = "
    "maybe(between(0.01, 2)),\n"
    "           clock_mhz = maybe(between(replica.min_clock_mhz, replica.max_clock_mhz)) }\n"
    "end\n"
    "function route(request, pool)\n"
    "  stir(request) stir(pool[math.random(#pool)])\n"
    "  return maybe(math.random(#pool))\n"
    "end\n"
    "if parameters.scales then\n"
    "  function scale(pool) return maybe(math.random(pool.max_replicas)) end\n"
    "end\n";

static void add_own_policy(const Dice *dice) {
    maybe(dice, 0.3,
          "batcher=hold+batcher_hold_requests=3+batcher_hold_timeout=0.4|batcher=hold|"
          "batcher=adaptive+batcher_adaptive_margin=0.7+batcher_adaptive_period=20ms+batcher_"
          "adaptive_min_tokens=16");
    if (!chance(dice, 0.2))
        return;
    text_add(dice->text, "policy_script=%s\n", scratch_file("random.lua", random_script));
    pick(dice, "script_rarity=1|script_rarity=2+script_hold_s=1s|script_rarity=3");
    if (!strstr(strrchr(text_chars(dice->text), '['), "autoscaler"))
        maybe(dice, 0.5, "script_scales=true+autoscaler_interval=1s");
}

static void add_pool(const Dice *dice, const char *name, bool may_scale, bool may_draft) {
    text_add(dice->text, "[pool %s]\nmax_replicas = 3\ncold_start = 0.7\n", name);
    pick(dice, "gpu=h100-sxm|gpu=a100-sxm|gpu=b200|gpu=h200-sxm+tensor_parallel_size="
               "2|gpu=h100-sxm+total_gpus=5+replicas=1");
    if (!strstr(strrchr(text_chars(dice->text), '['), "\nreplicas"))
        pick(dice, "replicas=1|replicas=2|replicas=3");
    if (!strstr(strrchr(text_chars(dice->text), '['), "total_gpus")) {
        maybe(dice, 0.35,
              "data_parallel_size=2|data_parallel_size=3|data_parallel_size=4+enable_expert_"
              "parallel=true");
        maybe(dice, 0.25, "pipeline_parallel_size=2|pipeline_parallel_size=3");
    }
    maybe(dice, 0.65,
          "engine=eager|engine=sglang|engine=sglang+engine_version=0.5.9|engine=trtllm|"
          "engine=vllm-v0|engine_version=0.15.1+enforce_eager=true");
    maybe(dice, 0.2, "sampling=greedy|sampling=top-p");
    maybe(dice, 0.2, "quantization=fp8|quantization=int4");
    if (may_draft)
        maybe(dice, 0.2,
              "speculative_model=llama-3.2-1b+num_speculative_tokens=4+speculative_acceptance=0.7|"
              "speculative_method=eagle|speculative_method=ngram+num_speculative_tokens=2");
    if (may_draft && strstr(text_chars(dice->text), "-kinds.ini") &&
        !strstr(strrchr(text_chars(dice->text), '['), "speculative"))
        maybe(dice, 0.2, "speculative_method=mtp|speculative_method=mtp+num_speculative_tokens=3");
    if (may_scale)
        maybe(dice, 0.3,
              "autoscaler=load+autoscaler_interval=1s+autoscaler_load_target=2+autoscaler_load_"
              "cooldown=2s+autoscaler_load_min_replicas=1");
    add_scheduler(dice);
    add_power(dice);
    add_own_policy(dice);
}

// Between them these have every kind of layer, with edges and states that short requests reach.
static void add_model_of_many_kinds(const Dice *dice) {
    static const char hybrid[] =
        "[model]\nextends = llama-3.1-8b\nmtp_layers = 1\nwindow = 300\nwindow_layers = 6\n"
        "sparse_layers = 6\nindex_topk = 130\nindex_heads = 4\nindex_head_dim = 64\n"
        "mamba_layers = 4\ndelta_net_layers = 4\nstate_heads = 16\nstate_head_dim = 64\n"
        "state_size = 64\nstate_groups = 8\n";
    static const char compressed[] =
        "[model]\nextends = deepseek-v4-flash\nexperts = 16\nindex_topk = 100\nwindow = 24\n";
    const bool is_hybrid = chance(dice, 0.6);
    text_add(dice->text, "model=%s\n",
             is_hybrid ? scratch_file("hybrid-kinds.ini", hybrid)
                       : scratch_file("compressed-kinds.ini", compressed));
}

static void add_fleet(const Dice *dice, bool may_scale) {
    text_add(dice->text, "[pool]\n");
    if (chance(dice, 0.3))
        add_model_of_many_kinds(dice);
    else
        pick(dice, "model=llama-3.1-8b|model=llama-3.1-8b+kv_cache_dtype=fp8|model=gpt-oss-20b|"
                   "model=gemma-3-12b");
    maybe(dice, 0.3, "gpu_hourly_price=2|gpu_price=30000+gpu_life_years=4");
    const bool hands_over = chance(dice, 0.2), has_two = hands_over || chance(dice, 0.25);
    add_pool(dice, "first", may_scale, !hands_over);
    if (hands_over)
        pick(dice, "decode_pool=second|decode_pool=second+kv_transfer_latency=0|decode_pool=second+"
                   "kv_transfer_bandwidth=1GB/s+kv_transfer_overlap=false");
    else if (has_two)
        maybe(dice, 0.5, "max_input_tokens=300");
    if (has_two)
        add_pool(dice, "second", may_scale, true);
}

static void add_site(const Dice *dice, bool has_budget) {
    text_add(dice->text, "[site]\n");
    maybe(dice, 0.4, "gpus_per_node=1+nodes_per_row=2|gpus_per_node=2+nodes_per_row=1+pue=1.1");
    maybe(dice, 0.4, "peak_window=40ms|peak_window=7s");
    maybe(dice, 0.2, "pue_fixed_share=30%+pue_square_share=20%");
    maybe(dice, 0.3,
          "price=0.1+capacity_price=90|carbon_intensity=hourly(300 "
          "90)+grid_start=3598s+sensor_interval=130ms");
    if (!has_budget)
        return;
    pick(dice, "row_budget=45%|row_budget=55%|row_budget=70%");
    pick(
        dice,
        "breaker_trip_time=5s|row_policy=uniform|row_policy=uniform+row_telemetry_lag=0+row_"
        "actuation_delay=0|"
        "row_policy=polca+row_telemetry_lag=0+row_actuation_delay=1+row_policy_polca_brake_delay=0|"
        "row_policy=tapas+row_telemetry_lag=1+row_actuation_delay=1");
    maybe(dice, 0.5, "row_cooling=40%+heat_throttle=50+heat_gpu_time=1s+heat_inlet_time=3s");
}

void random_scenario(uint64_t seed, Text *text) {
    RandomStream stream = random_stream(seed, "scenario", 0);
    const Dice dice = {random_for(&stream, 0), text};
    const bool has_schedule = chance(&dice, 0.4);
    add_workload(&dice, "one");
    if (chance(&dice, 0.4))
        add_workload(&dice, "two");
    add_fleet(&dice, !has_schedule);
    const bool has_budget = chance(&dice, 0.4);
    add_site(&dice, has_budget);
    if (has_schedule) {
        text_add(text, "[schedule]\n");
        pick(&dice, "0.2=power_cap=40%|0.25=replicas=1 max_num_seqs=2|0=first.clock=50%");
        pick(&dice, "0.9=replicas=3|1=max_num_seqs=40 one.load=2|1.5=power_cap=none clock=none");
        if (has_budget)
            maybe(&dice, 0.5, "2=row_budget=95%");
    }
    text_add(text, "[scenario]\nseed = %d\n", (int)seed);
}
