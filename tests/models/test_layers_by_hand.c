// A step of each kind of layer.
#include "tests/models/by_hand.h"

// A token leaves 225 values in a layer. Each of 8 heads meets them all as a key, and 200 as a
// value.
Test(step_by_hand, latent_attention_decodes_against_the_latent) {
    const double bytes = 225 * 2 * 10, flops = 2 * 8 * (225 + 200) * 10;
    assert_cost(added_by_context((Setup){.model = "kv_lora_rank = 200\nrope_head_dim = 25"}),
                1000 * hypot(bytes * BYTE_S, flops * FLOP_S),
                1000 * (bytes * BYTE_J + flops * FLOP_J));
}

#define INDEXER "index_topk = 300\nindex_heads = 2\nindex_head_dim = 50\n"

// Of the 1,000 further tokens, attention reads the 199 that fill its top 300. The indexer reads a
// key of 50 values for every one, and multiplies it by 2 heads.
Test(step_by_hand, sparse_attention_stops_at_its_top_k_but_its_indexer_does_not) {
    const double bytes = 50 * 2 * 10, flops = 2 * 2 * 50 * 10;
    assert_cost(added_by_context((Setup){.model = INDEXER}),
                199 * CONTEXT_S + 1000 * hypot(bytes * BYTE_S, flops * FLOP_S),
                199 * CONTEXT_J + 1000 * (bytes * BYTE_J + flops * FLOP_J));
}

// A prompt of 400 tokens has 80,200 pairs. With a top 300, its last 100 queries lose 5,050.
Test(step_by_hand, a_sparse_prompt_meets_only_its_top_k_keys) {
    const Setup every_key = {"0,400,1",
                             .model = "index_topk = 400\nindex_heads = 2\nindex_head_dim = 50"};
    assert_cost(added_by(every_key, (Setup){"0,400,1", .model = INDEXER}),
                5050 * PAIR_FLOPS * FLOP_S + 100 * CONTEXT_S,
                5050 * PAIR_FLOPS * FLOP_J + 100 * CONTEXT_J);
}

// The reply's contexts run from 101 to 400. Half the layers leave 1 + ... + 250 tokens unread past
// their window, and the others 1 + ... + 100 past their top k.
Test(step_by_hand, a_reply_stops_reading_more_at_each_edge_that_it_passes) {
    const Setup near = {"0,100,301", .model = INDEXER "window = 150\nwindow_layers = 5"};
    const Setup far = {near.trace, .model = "index_topk = 900\nindex_heads = 2\nindex_head_dim = "
                                            "50\nwindow = 900\nwindow_layers = 5"};
    const double unread = (31375 + 5050) / 2.0;
    assert_cost(added_by(far, near), unread * CONTEXT_S, unread * CONTEXT_J);
}

// An entry has 125 + 25 + 8 bytes, and costs each of 8 heads 500 operations. All 10 layers read 49
// more within their window. The 4 sparse ones read one for every 4 tokens up to 1,200, and their
// indexers 54 bytes for it; the 5 compressed ones read one for every 100.
Test(step_by_hand, compressed_attention_reads_a_window_and_an_entry_for_each_run_of_tokens) {
    const double near = 49 * 10 + 1000 / 4.0 * 4, far = 1000 / 100.0 * 5, keys = 1000 / 4.0 * 4;
    const double far_bytes = far * 158 + keys * 54, far_flops = far * 4000 + keys * 200;
    assert_cost(
        added_by_context((Setup){
            .model = INDEXER
            "rope_head_dim = 25\noutput_groups = 2\noutput_lora_rank = 100\nwindow = 150\n"
            "sparse_layers = 4\nsparse_ratio = 4\ncompressed_layers = 5\ncompress_ratio = 100"}),
        near * hypot(158 * BYTE_S, 4000 * FLOP_S) + hypot(far_bytes * BYTE_S, far_flops * FLOP_S),
        (near * 158 + far_bytes) * BYTE_J + (near * 4000 + far_flops) * FLOP_J);
}

// Half the layers are recurrent, with 1,000 inner values and 1,200 in the convolution. Each has
// 3.2 million parameters in large matrices, and 50,000 values of state.
static void assert_recurrent_step(const char *kind, double per_head_inputs, double small,
                                  double state_flops) {
    const char *shape =
        keep(text_format("%s_layers = 5\nstate_heads = 10\nstate_head_dim = 100\nstate_size = 50\n"
                         "state_groups = 2\nfloat32_state = true",
                         kind));
    const double layers = LAYERS + 5 * (0.2e6 + per_head_inputs), head = HEAD + 5 * (4800 + small);
    const double bytes = 2 * (layers + head), flops = 2 * (layers * 100 + head);
    const double state_bytes = 2 * 5 * (50000 * 4 + 1200 * 3 * 2);
    const double other_flops = 100 * 5 * (state_flops * 50000 + 2 * 4800) + 5050 * PAIR_FLOPS / 2;
    assert_cost(cost_of((Setup){.model = shape}),
                hypot(bytes * BYTE_S, flops * FLOP_S) + state_bytes * BYTE_S +
                    other_flops * FLOP_S + 50 * CONTEXT_S,
                (bytes + state_bytes) * BYTE_J + (flops + other_flops) * FLOP_J + 50 * CONTEXT_J);
    assert_cost(added_by_context((Setup){.model = shape}), 500 * CONTEXT_S, 500 * CONTEXT_J);
}

Test(step_by_hand, mamba_reads_and_rewrites_a_state_in_place_of_the_context) {
    assert_recurrent_step("mamba", 10 * 1000, 0, 5);
}

Test(step_by_hand, a_delta_net_also_reads_its_state_by_the_key) {
    assert_recurrent_step("delta_net", 0, 20 * 1000, 7);
}
