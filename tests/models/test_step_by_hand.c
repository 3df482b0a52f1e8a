// Each term of a step, and each kind of parallelism.
#include "tests/models/by_hand.h"

Test(step_by_hand, a_prompt_pays_for_the_matrices_its_pairs_and_its_context) {
    // Reading takes 2.00042 ms and multiplying 1.80200 ms, which overlap to 2.69238 ms. The pairs
    // take 20.2 us, and the context 20.004 us.
    assert_cost(cost_of((Setup){0}), 2.732580e-3, 0.0384302);
    const Cost longer = plain_step(3000, 1, 3000 * 3001 / 2.0, 3000);
    assert_cost(cost_of((Setup){.trace = "0,3000,1"}), longer.seconds, longer.joules);
}

Test(step_by_hand, a_later_chunk_attends_to_the_earlier_ones_and_only_the_last_is_sampled) {
    const Cost first = plain_step(60, 0, 1830, 60), second = plain_step(40, 1, 5050 - 1830, 100);
    assert_cost(cost_of((Setup){.pool = "max_num_batched_tokens=60\nmax_num_seqs=1"}),
                first.seconds + second.seconds, first.joules + second.joules);
}

Test(step_by_hand, decoders_share_the_matrices_and_each_reads_its_own_context) {
    const Cost second = plain_step(2, 2, 0, 101 + 301), third = plain_step(2, 2, 0, 102 + 302);
    assert_cost(
        added_by((Setup){.trace = "0,100,3\n0,300,3"}, (Setup){.trace = "0,100,1\n0,300,1"}),
        second.seconds + third.seconds, second.joules + third.joules);
}

// The second request arrives during the first step, so the second step holds its 99 tokens and one
// token of the first request.
Test(step_by_hand, a_mixed_step_books_its_energy_to_each_phase_by_tokens) {
    const Recording *recording = run_setup((Setup){.trace = "0,100,2\n0.001,99,1"});
    const double first_j = plain_step(100, 1, 5050, 100).joules;
    const double mixed_j = plain_step(100, 2, 4950, 101 + 99).joules;
    assert_near(metric(recording, "energy.split.prefill_j"), first_j + 0.99 * mixed_j, 1e-6);
    assert_near(metric(recording, "energy.split.decode_j"), 0.01 * mixed_j, 1e-5);
    assert_near(recording->records[1].active_j, 0.99 * mixed_j, 1e-6);
}

// The first 20 tokens meet 210 keys and the other 80 meet 20 each, in 5 of the 10 layers.
Test(step_by_hand, windowed_layers_stop_at_their_window) {
    const Cost step = plain_step(100, 1, (5050 + 1810) / 2.0, (100 + 20) / 2.0);
    assert_cost(cost_of((Setup){.model = "window = 20\nwindow_layers = 5"}), step.seconds,
                step.joules);
}

Test(step_by_hand, efficiencies_stretch_their_own_parts) {
    const double read_s = 2 * (LAYERS + HEAD) * BYTE_S, math_s = 2 * (LAYERS * 100 + HEAD) * FLOP_S;
    const Setup plain = {0};
    assert_cost(added_by((Setup){.card = "weight_efficiency = 0.5"}, plain),
                hypot(2 * read_s, math_s) - hypot(read_s, math_s), 0);
    assert_cost(added_by((Setup){.card = "matmul_efficiency = 0.5"}, plain),
                hypot(read_s, 2 * math_s) - hypot(read_s, math_s), 0);
    assert_cost(added_by((Setup){.card = "kv_efficiency = 0.5"}, plain),
                100 * (hypot(400e-9, 4e-9) - CONTEXT_S), 0);
    assert_cost(added_by((Setup){.card = "attention_efficiency = 0.5"}, plain),
                20.2e-6 + 100 * (hypot(200e-9, 8e-9) - CONTEXT_S), 0);
}

Test(step_by_hand, fp8_halves_the_layers_bytes_and_arithmetic_but_not_the_heads) {
    const double bytes = LAYERS + 2 * HEAD, flops = LAYERS * 100 + 2 * HEAD;
    assert_cost(added_by((Setup){.pool = "quantization=fp8"}, (Setup){0}),
                hypot(bytes * BYTE_S, flops * FLOP_S) - matrices(100, 1).seconds,
                bytes * BYTE_J + flops * FLOP_J - matrices(100, 1).joules);
    assert_cost(added_by((Setup){.pool = "kv_cache_dtype=fp8"}, (Setup){0}),
                100 * (hypot(100e-9, 4e-9) - CONTEXT_S), -100 * 10000 * BYTE_J);
}

Test(step_by_hand, streams_move_bytes_for_each_token_and_each_logit) {
    const double activations = 10 * 100 * 1000 * 10.0, logits = 50 * 10000.0;
    assert_cost(added_by((Setup){.card = "activation_bytes = 10"}, (Setup){0}),
                activations * BYTE_S, activations * BYTE_J);
    assert_cost(added_by((Setup){.card = "sampler_bytes = 50"}, (Setup){0}), logits * BYTE_S,
                logits * BYTE_J);
}

Test(step_by_hand, small_kernels_take_a_time_for_each_layer_at_their_own_power) {
    assert_cost(added_by((Setup){.card = "layer_time = 100us\nwait_power = 30W"}, (Setup){0}), 1e-3,
                30 * 1e-3);
    assert_cost(
        added_by((Setup){.card = "qk_norm_time = 20us", .model = "qk_norm = true"}, (Setup){0}),
        200e-6, 0);
}

Test(step_by_hand, each_sequence_costs_attention_a_fixed_number_of_tokens) {
    const char *two = "0,50,1\n0,50,1";
    assert_cost(added_by((Setup){two, .card = "sequence_tokens = 500"}, (Setup){.trace = two}),
                1000 * CONTEXT_S, 1000 * CONTEXT_J);
}

// Each of 20 all-reduces sends 2 x 3/4 of 100 tokens of 2,000 bytes over a link of 1 GB/s.
Test(step_by_hand, four_cards_share_the_work_and_pay_for_two_all_reduces_a_layer) {
    const Setup four = {.pool = "tensor_parallel_size=4"};
    const double head = 10e6 / 4 + 21000, bytes = 2 * (LAYERS / 4 + head);
    const double flops = 2 * (LAYERS / 4 * 100 + head), pair_flops = 5050 * PAIR_FLOPS / 4;
    assert_cost(cost_of(four),
                hypot(bytes * BYTE_S, flops * FLOP_S) + pair_flops * FLOP_S + 25 * CONTEXT_S + 6e-3,
                4 * (bytes * BYTE_J + (flops + pair_flops) * FLOP_J + 25 * CONTEXT_J));
    assert_cost(added_by((Setup){.card = "all_reduce_time = 10us", .pool = four.pool}, four),
                20 * 2 * 10e-6, 0);
    assert_cost(added_by((Setup){.card = "link_efficiency = 0.5", .pool = four.pool}, four), 6e-3,
                0);
}

// Two tokens miss an expert with a chance of 9 in 16. The routers add 40,000 parameters.
Test(step_by_hand, a_mixture_reads_the_experts_that_its_tokens_reach) {
    const Setup mixture = {.trace = "0,2,1", .model = MIXTURE};
    const double head = HEAD + 40000, bytes = 2 * (30e6 + head), flops = 2 * (30e6 * 2 + head);
    const double expert_bytes = 2 * 240e6 * 7 / 16, expert_flops = 2 * 60e6 * 2;
    assert_cost(cost_of(mixture),
                hypot(bytes * BYTE_S, flops * FLOP_S) +
                    hypot(expert_bytes * BYTE_S, expert_flops * FLOP_S) + 3 * PAIR_FLOPS * FLOP_S +
                    2 * CONTEXT_S,
                (bytes + expert_bytes) * BYTE_J + (flops + expert_flops + 3 * PAIR_FLOPS) * FLOP_J +
                    2 * CONTEXT_J);
}

Test(step_by_hand, a_mixture_pays_to_route_and_to_dispatch) {
    const Setup mixture = {.model = MIXTURE};
    const double dispatched = 40 * 100 * 1000 * 10.0;
    assert_cost(added_by((Setup){.card = "moe_layer_time = 30us", .model = MIXTURE}, mixture),
                300e-6, 0);
    assert_cost(added_by((Setup){.card = "dispatch_bytes = 40", .model = MIXTURE}, mixture),
                dispatched * BYTE_S, dispatched * BYTE_J);
}

// One token reaches a quarter of the 4 experts. Each of 2 cards holds 2 of them, so its count has a
// relative spread of sqrt(3/4 / (1/4 x 2)), and the busier lies sqrt(2 ln 2) spreads above the
// mean.
Test(step_by_hand, all_cards_wait_for_the_one_with_most_experts_to_read) {
    const Setup even = {.trace = "0,1,1",
                        .model = MIXTURE,
                        .pool = "tensor_parallel_size=2\nenable_expert_parallel=true"};
    Setup uneven = even;
    uneven.card = "expert_imbalance = 1";
    const double experts_s = hypot(60e6 * BYTE_S, 60e6 * FLOP_S);
    assert_cost(added_by(uneven, even), experts_s * sqrt(1.5) * sqrt(2 * log(2)), 0);
    // If the experts' shares vary by half their mean, the sum of two varies by 1 / sqrt(2) of that.
    uneven.card = "expert_popularity = 0.5";
    assert_cost(added_by(uneven, even), 60e6 * FLOP_S * 0.5 / sqrt(2) * sqrt(2 * log(2)), 0);
}

// Each of 2 cards has 1,000 of every expert's 2,000 columns, so none waits for the other.
Test(step_by_hand, sliced_experts_are_even_but_narrow) {
    const Setup sliced = {.trace = "0,1,1", .model = MIXTURE, .pool = "tensor_parallel_size=2"};
    Setup changed = sliced;
    changed.card = "expert_imbalance = 1\nexpert_tile = 250";
    assert_cost(added_by(changed, sliced), 0.25 * hypot(60e6 * BYTE_S, 60e6 * FLOP_S), 0);
}

// 1 ms for the step, 2 x 0.5 for its sequences, 2 x 0.25 for their prompts and 10 x 0.05 for
// layers.
Test(step_by_hand, the_host_overlaps_the_card_but_for_its_sync_time) {
    const Setup hosted = {.trace = "0,50,1\n0,50,1",
                          .engine = "step_time = 1ms\nsequence_time = 0.5ms\nprompt_time = 0.25ms\n"
                                    "layer_time = 0.02ms\nprompt_layer_time = 0.03ms\n"
                                    "sync_time = 0.4ms"};
    const Cost step = plain_step(100, 2, 2550, 0);
    assert_cost(cost_of(hosted),
                pow(pow(step.seconds, 4) + pow(3e-3, 4), 0.25) + 0.4e-3 + 100 * CONTEXT_S,
                step.joules + 100 * CONTEXT_J);
}

Test(step_by_hand, busy_power_lasts_the_step_and_work_power_its_large_kernels) {
    const Setup waiting = {.card = "layer_time = 100us"};
    const double work_s = plain_step(100, 1, 5050, 100).seconds;
    assert_cost(added_by((Setup){.card = "layer_time = 100us\nbusy_power = 10W"}, waiting), 0,
                10 * (work_s + 1e-3));
    assert_cost(added_by((Setup){.card = "layer_time = 100us\nwork_power = 10W"}, waiting), 0,
                10 * work_s);
    assert_near(metric(run_setup(waiting), "energy.idle.j"), 50 * (work_s + 1e-3), 1e-6);
}

// Arithmetic takes twice as long, reading (9/2)^(1/3) times and small kernels 1.5 times. The square
// of the voltage is a quarter, and powers that follow the clock too are an eighth.
Test(step_by_hand, half_the_clock_slows_each_part_in_its_own_way_and_saves_by_the_voltage) {
    const Setup slow = {.card = "layer_time = 100us\nwork_power = 80W\nwait_power = 40W\n"
                                "byte_core_share = 0.4",
                        .pool = "clock=1000MHz"};
    const double read = cbrt(4.5), bytes = 2 * (LAYERS + HEAD), flops = 2 * (LAYERS * 100 + HEAD);
    const double work_s = hypot(bytes * BYTE_S * read, flops * FLOP_S * 2) + 2 * 20.2e-6 +
                          100 * hypot(200e-9 * read, 8e-9);
    assert_cost(cost_of(slow), work_s + 1.5e-3,
                10 * work_s + 5 * 1.5e-3 + (bytes + 100 * CONTEXT_BYTES) * 0.7 * BYTE_J +
                    (flops + 5150 * PAIR_FLOPS) * FLOP_J / 4);
}

Test(step_by_hand, a_cap_takes_the_highest_clock_that_stays_within_it) {
    const char *hungry = "work_power = 400W";
    for (int mhz = 600; mhz <= 2000; mhz += 100) {
        const Setup locked = {.card = hungry, .pool = keep(text_format("clock=%dMHz", mhz))};
        const double watts = metric(run_setup(locked), "power.gpu.mean_w");
        for (int is_short = 0; is_short < 2; is_short++) {
            const char *cap = keep(text_format("power_cap=%gW", watts + (is_short ? -0.1 : 0.1)));
            assert_near(metric(run_setup((Setup){.card = hungry, .pool = cap}), "clock.mean_mhz"),
                        mhz - 100 * is_short, 1e-9);
        }
    }
}

// Reading the context draws less than the small kernels do, so power falls as the reply grows.
Test(step_by_hand, a_capped_clock_rises_again_in_the_middle_of_a_long_reply) {
    Setup setup = {"0,1,9000", .card = "layer_time = 100us\nwait_power = 400W",
                   .pool = "power_cap=120W"};
    const double leapt_mhz = metric(run_setup(setup), "clock.mean_mhz");
    setup.pool = "power_cap=120W\n[scenario]\nstepping=step";
    cr_assert_eq(leapt_mhz, metric(run_setup(setup), "clock.mean_mhz"));
    setup.trace = "0,1,2";
    cr_assert_gt(leapt_mhz, metric(run_setup(setup), "clock.mean_mhz") + 50);
}

// At 1,500 MHz the voltage is 0.75. From the lowest clock to the top, leakage (v^2) has come 5/12
// of the way, and switching (f v^2) 23/60.
Test(step_by_hand, the_context_tax_is_part_switching_and_part_leakage) {
    const Recording *recording = run_setup(
        (Setup){.card = "context_power = 30W\nidle_clock_share = 0.4", .pool = "clock=1500MHz"});
    assert_near(metric(recording, "energy.split.context_j") / metric(recording, "time.duration_s"),
                30 * (0.4 * 23 / 60 + 0.6 * 5 / 12), 1e-6);
}

// Under mtp, one more layer reads the context in each of the 3 passes that draft.
Test(step_by_hand, verifying_drafts_reads_the_context_once_and_multiplies_it_for_each) {
    const double seconds = hypot(CONTEXT_BYTES * BYTE_S, 4 * PAIR_FLOPS * FLOP_S);
    const double joules = CONTEXT_BYTES * BYTE_J + 4 * PAIR_FLOPS * FLOP_J;
    assert_cost(added_by_context((Setup){.pool = "speculative_method=ngram"}), 1000 * seconds,
                1000 * joules);
    assert_cost(
        added_by_context((Setup){.model = "mtp_layers = 1",
                                 .pool = "speculative_method=mtp\nnum_speculative_tokens=3"}),
        1000 * seconds + 300 * CONTEXT_S, 1000 * joules + 300 * CONTEXT_J);
}

// Two query heads share each KV head, so 1.5 copies for each make four passes in all.
Test(step_by_hand, unfused_kernels_copy_the_cache_and_write_out_their_scores) {
    assert_cost(added_by_context((Setup){.engine = "kv_copies = 1.5"}),
                1000 * hypot(4 * CONTEXT_BYTES * BYTE_S, PAIR_FLOPS * FLOP_S),
                1000 * (4 * CONTEXT_BYTES * BYTE_J + PAIR_FLOPS * FLOP_J));
    const double bytes = 6 * 8 * 5050 * 10.0 + 20 * 100 * 1000 * 10.0;
    assert_cost(added_by((Setup){.engine = "score_bytes = 6\nunfused_bytes = 20"}, (Setup){0}),
                bytes * BYTE_S, bytes * BYTE_J);
}

// The prompt's 7 blocks are 2.24 MB, which take 22.4 ms to send.
Test(step_by_hand, a_transfer_to_the_decode_pool_can_hide_behind_the_prefill) {
    const double prefill_s = plain_step(100, 1, 5050, 100).seconds;
    const double decode_s = plain_step(1, 1, 0, 101).seconds;
    for (int overlaps = 0; overlaps < 2; overlaps++) {
        const char *pools = keep(
            text_format("[pool front]\ndecode_pool=back\nkv_transfer_bandwidth=100MB/s\n"
                        "kv_transfer_latency=5ms\nkv_transfer_overlap=%s\n[pool back]\nreplicas=1",
                        overlaps ? "true" : "false"));
        assert_near(cost_of((Setup){"0,100,2", .pool = pools}).seconds,
                    (overlaps ? 0 : prefill_s) + 22.4e-3 + 5e-3 + decode_s, 1e-6);
    }
}

// So fast that what the cards send one another costs nothing.
#define FREE_LINK "link = 100TB/s\nlink_efficiency = 1"

// Each of 2 stages holds half of every matrix's bytes, and the prompt passes one after the other.
Test(step_by_hand, a_pipeline_takes_its_stages_in_turn) {
    const Cost whole = plain_step(100, 1, 5050, 100);
    const Setup staged = {.card = FREE_LINK, .pool = "pipeline_parallel_size=2"};
    assert_cost(cost_of(staged), whole.seconds, whole.joules);
    assert_near(metric(run_setup(staged), "energy.idle.j"), 2 * 50 * whole.seconds, 1e-5);
}

// Each of 2 ranks has all of attention and half of the experts, which the 3 + 1 tokens of both
// ranks miss with a chance of 81 in 256. The rank with less to do waits at 20 W.
Test(step_by_hand, the_ranks_of_a_mixture_share_its_experts_and_wait_for_the_slower) {
    const Setup ranks = {.trace = "0,3,1\n0,1,1",
                         .card = FREE_LINK "\nwait_power = 20W",
                         .model = MIXTURE,
                         .engine = "rank_padding_tokens = 0",
                         .pool = "data_parallel_size=2\nenable_expert_parallel=true"};
    const double head = HEAD + 40000, bytes = 2 * (30e6 + head);
    const double expert_bytes = 2 * 120e6 * 175 / 256, expert_flops = 2 * 60e6 * 4 / 2;
    Cost of[2];
    for (int rank = 0; rank < 2; rank++) {
        const double tokens = rank ? 1 : 3, flops = 2 * (30e6 * tokens + head);
        const double pair_flops = tokens * (tokens + 1) / 2 * PAIR_FLOPS;
        of[rank].seconds = hypot(bytes * BYTE_S, flops * FLOP_S) +
                           hypot(expert_bytes * BYTE_S, expert_flops * FLOP_S) +
                           pair_flops * FLOP_S + tokens * CONTEXT_S;
        of[rank].joules = (bytes + expert_bytes) * BYTE_J +
                          (flops + expert_flops + pair_flops) * FLOP_J + tokens * CONTEXT_J;
    }
    assert_cost(cost_of(ranks), of[0].seconds,
                of[0].joules + of[1].joules + 20 * (of[0].seconds - of[1].seconds));
}

// In each of 10 layers a card sends half of its rank's tokens to the other card, if the token's one
// expert lies there, and gets them back: 4 tokens x 1/2 x 1/2 x 2,000 bytes, each way. With sliced
// experts it sends all of its own. Each way takes one hop.
Test(step_by_hand, ranks_send_tokens_to_the_experts_and_back) {
    static const char *const pools[] = {"data_parallel_size=2\nenable_expert_parallel=true",
                                        "data_parallel_size=2"};
    for (int sliced = 0; sliced < 2; sliced++) {
        const Setup unpaid = {"0,2,1\n0,2,1", FREE_LINK, MIXTURE, .pool = pools[sliced]};
        Setup paid = unpaid;
        paid.card = "all_reduce_time = 10us";
        assert_cost(added_by(paid, unpaid), 10 * 2 * (10e-6 + (sliced ? 4000 : 2000) * 1e-9), 0);
    }
}

// Each of the two stages hands on 100 tokens of 2 x 2,000 bytes: by the link, or by the network.
Test(step_by_hand, a_stage_hands_on_its_tokens_within_a_node_or_between_nodes) {
    const char *staged = "pipeline_parallel_size=2";
    const Setup unpaid = {.card = FREE_LINK, .pool = staged};
    assert_cost(added_by((Setup){.card = "all_reduce_time = 10us", .pool = staged}, unpaid),
                2 * (10e-6 + 400e-6), 0);
    const char *apart = "all_reduce_time = 10us\ngpus_per_node = 1\nnetwork = 100MB/s";
    assert_cost(added_by((Setup){.card = apart, .pool = staged}, unpaid), 2 * (30e-6 + 4e-3), 0);
}

// Four cards: in one node an all-reduce sends 1.5 times its 200 kB. In two nodes it sends them once
// within the node, and half of them over the network. In a mesh of 8 it has 3 of its 7 links.
Test(step_by_hand, an_all_reduce_pays_for_the_links_that_its_cards_have) {
    const Setup near = {.pool = "tensor_parallel_size=4"};
    assert_cost(
        added_by((Setup){.card = "gpus_per_node = 2\nnetwork = 100MB/s", .pool = near.pool}, near),
        20 * (200e-6 + 1e-3 - 300e-6), 0);
    assert_cost(
        added_by((Setup){.card = "gpus_per_node = 2\nlinked_gpus = 72", .pool = near.pool}, near),
        0, 0);
    assert_cost(added_by((Setup){.card = "link_is_mesh = true", .pool = near.pool}, near),
                20 * 300e-6 * (7 / 3.0 - 1), 0);
}

Test(step_by_hand, the_datasheets_rate_holds_at_its_own_clock_and_overlap_may_be_perfect) {
    const double read_s = 2 * (LAYERS + HEAD) * BYTE_S, math_s = 2 * (LAYERS * 100 + HEAD) * FLOP_S;
    assert_cost(cost_of((Setup){.card = "overlap_loss = 0"}), read_s + 20.2e-6 + 20e-6, 0.0384302);
    assert_cost(cost_of((Setup){.card = "tflops_clock = 1000MHz"}),
                hypot(read_s, math_s / 2) + 10.1e-6 + 100 * hypot(200e-9, 2e-9), 0.0384302);
}

// Half a year at a rate of 2 ln 3 triples a time.
Test(step_by_hand, an_engine_scales_the_cards_kernels_and_an_older_release_is_slower) {
    const Setup usual = {.card = "layer_time = 100us\nsampler_bytes = 50"};
    const double logits = 50 * 10000.0;
    assert_cost(
        added_by((Setup){.card = usual.card,
                         .engine = "small_kernel_factor = 2\nsync_time = 1ms\nsync_sequence_time = "
                                   "0.5ms\nage = 0.5\n"
                                   "kernel_ageing = 2.197224577\nhost_ageing = 2.197224577"},
                 usual),
        (2 * 3 - 1) * 1e-3 + 3 * 1.5e-3, 0);
    assert_cost(
        added_by(
            (Setup){.card = usual.card, .engine = "top_p_sampling = 5", .pool = "sampling=top-p"},
            usual),
        4 * logits * BYTE_S, 4 * logits * BYTE_J);
}

// The host launches 10 layers in 30 ms, and the card's 2 ms hide behind that.
Test(step_by_hand, without_cuda_graphs_every_step_waits_for_its_launches) {
    const Setup graphs = {"0,100,2", .engine = "prompt_layer_time = 3ms"};
    Setup eager = graphs;
    eager.pool = "enforce_eager=true";
    const double card_s = matrices(1, 1).seconds;
    assert_cost(added_by(eager, graphs), pow(pow(card_s, 4) + pow(30e-3, 4), 0.25) - card_s, 0);
}
