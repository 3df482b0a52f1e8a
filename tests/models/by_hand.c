#include "tests/models/by_hand.h"

// A byte takes 10 ps and 100 pJ. An operation takes 0.1 ps and 1 pJ. Half the top clock has half
// the top voltage. Idle power is 50 W at any clock.
static const char card[] = "[gpu]\nmemory = 10GB\nbandwidth = 100GB/s\ndense_bf16_tflops = 10\n"
                           "link = 1GB/s\nfp8_speedup = 2\n"
                           "rated_power = 1000W\nmin_power_cap = 50W\n"
                           "min_clock = 500MHz\nmax_clock = 2000MHz\nclock_step = 100MHz\n"
                           "knee_clock = 1000MHz\nlow_voltage = 0.5\n"
                           "bare_idle_power = 50W\ncontext_power = 0\n"
                           "node_fixed_power = 0\nnode_nameplate_power = 10kW\n"
                           "weight_efficiency = 1\nkv_efficiency = 1\nmatmul_efficiency = 1\n"
                           "attention_efficiency = 1\nlink_efficiency = 1\n"
                           "expert_read_efficiency = 1\nexpert_efficiency = 1\n"
                           "state_efficiency = 1\nscan_efficiency = 1\n"
                           "fp8_read_speed = 1\nfp8_math_speed = 1\n"
                           "weight_knee = 1\nkv_knee = 1\nlayer_clock_share = 0.5\n"
                           "layer_time = 0\nqk_norm_time = 0\nmoe_layer_time = 0\n"
                           "all_reduce_time = 0\nactivation_bytes = 0\nsampler_bytes = 0\n"
                           "dispatch_bytes = 0\nsequence_tokens = 0\n"
                           "routing_skew = 1\nexpert_imbalance = 0\n"
                           "busy_power = 0\nwork_power = 0\nwait_power = 0\n"
                           "byte_pj = 100\nbyte_core_share = 0\nflop_pj = 1\n";

// Each of its 10 layers has 3 million parameters in attention and 6 million in its feed-forward
// block, and keeps 1,000 values for a token. The output head has 10 million, and the norms 21,000.
static const char model[] = "[model]\nmax_context = 10000\nlayers = 10\nhidden = 1000\n"
                            "vocab = 10000\nheads = 8\nkv_heads = 4\nffn = 2000\n";

static const char engine[] = "[engine]\nmax_num_seqs = 100\nmax_num_batched_tokens = 10000\n"
                             "large_max_num_seqs = 100\nlarge_max_num_batched_tokens = 10000\n"
                             "enable_chunked_prefill = true\n";

static const char *extend(const char *kind, const char *base, const char *changes) {
    scratch_file(keep(text_format("plain-%s.ini", kind)), base);
    return scratch_file(keep(text_format("%s.ini", kind)),
                        keep(text_format("[%s]\nextends = plain-%s.ini\n%s\n", kind, kind,
                                         changes ? changes : "")));
}

const Recording *run_setup(Setup setup) {
    return record(setup.trace ? setup.trace : PROMPT, "[pool]\ngpu=%s\nmodel=%s\nengine=%s\n%s",
                  extend("gpu", card, setup.card), extend("model", model, setup.model),
                  extend("engine", engine, setup.engine), setup.pool ? setup.pool : "");
}

Cost cost_of(Setup setup) {
    const Recording *recording = run_setup(setup);
    return (Cost){metric(recording, "time.duration_s"),
                  metric(recording, "energy.gpu.j") - metric(recording, "energy.idle.j")};
}

Cost added_by(Setup with, Setup without) {
    const Cost more = cost_of(with), less = cost_of(without);
    return (Cost){more.seconds - less.seconds, more.joules - less.joules};
}

Cost matrices(double tokens, double sampled) {
    const double bytes = 2 * (LAYERS + HEAD), flops = 2 * (LAYERS * tokens + HEAD * sampled);
    return (Cost){hypot(bytes * BYTE_S, flops * FLOP_S), bytes * BYTE_J + flops * FLOP_J};
}

Cost plain_step(double tokens, double sampled, double pairs, double context) {
    const Cost weights = matrices(tokens, sampled);
    return (Cost){weights.seconds + pairs * PAIR_FLOPS * FLOP_S + context * CONTEXT_S,
                  weights.joules + pairs * PAIR_FLOPS * FLOP_J + context * CONTEXT_J};
}

Cost added_by_context(Setup setup) {
    const char *traces[] = {"0,1100,2", "0,1100,1", "0,100,1", "0,100,2"};
    Cost sum = {0};
    for (int i = 0; i < 4; i++) {
        setup.trace = traces[i];
        const Cost cost = cost_of(setup);
        sum.seconds += i % 2 ? -cost.seconds : cost.seconds;
        sum.joules += i % 2 ? -cost.joules : cost.joules;
    }
    return sum;
}
