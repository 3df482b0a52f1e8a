// A language model's shape: how many layers it has of each kind, and their sizes.
//
// A layer mixes tokens, by attention or by a recurrence, and then passes each token through a
// feed-forward block, which is dense or a mixture of experts. Either half may be missing.
// models/layer_kinds.h says what each kind costs.
#pragma once

#include "models/precision.h"

// To fill one in: fields_reset(llm_fields, llm), set what is known, then llm_finish. llm_fields
// explains each member, and what one that is left 0 becomes.
typedef struct {
    char name[NAME_SIZE];
    char hub_ids[512]; // separated by spaces
    int64_t max_context;
    int64_t layers, ffn_only_layers, no_ffn_layers, mtp_layers;
    // Above 0 only in a speculative head: the hidden states that it takes in. Such a head borrows
    // the served model's embedding table and output head.
    int64_t fused_states;
    int64_t hidden, vocab;
    bool tied; // the output head is the embedding table

    int64_t heads, kv_heads;
    int64_t head_dim; // of queries and keys, rotary part included
    int64_t value_head_dim;
    bool has_qk_norm, has_attention_gate;

    // Sliding windows, and how the other layers differ from those that have one.
    int64_t window, window_layers;
    int64_t full_kv_heads, full_head_dim;
    bool full_keys_are_values;

    // Multi-head latent attention, where kv_lora_rank is above 0.
    int64_t kv_lora_rank, q_lora_rank, rope_head_dim;

    // Sparse attention, where index_topk is above 0.
    int64_t index_topk, index_heads, index_head_dim, sparse_layers, indexer_layers;

    // Compressed attention, where output_groups is above 0.
    int64_t output_groups, output_lora_rank, compressed_layers, compress_ratio, sparse_ratio;

    // Recurrent layers.
    int64_t mamba_layers, delta_net_layers;
    int64_t state_heads, state_head_dim, state_size, state_groups, conv_kernel;
    bool has_float32_state;

    int64_t ffn, ffn_matrices;

    // A mixture of experts, where experts is above 0.
    int64_t experts, experts_per_token, expert_ffn, expert_hidden, shared_ffn, moe_layers;

    bool has_sigmoid_routing;

    WeightFormat format; // that the checkpoint is stored in: the default quantization
    Precision precisions[WEIGHT_FORMAT_COUNT]; // of its usual checkpoint in each format
    double fp8_bits, int8_bits, int4_bits;     // for a weight and its scales; NaN for the usual
    bool has_fp8_blocks; // in FP8 it has a scale for each block of weights, not for each row
} Llm;

extern const Field llm_fields[];

// Fills in the defaults, and refuses a shape that is out of bounds or contradicts itself. The
// error does not name the file.
bool llm_finish(Llm *llm, Error *error);

int64_t llm_attention_layers(const Llm *llm);
int64_t llm_recurrent_layers(const Llm *llm);
int64_t llm_dense_layers(const Llm *llm);
// The share of the experts that one token passes; 0 for a dense model.
double llm_expert_share(const Llm *llm);
// For one weight, with its share of the scales.
double llm_weight_bytes(const Llm *llm, WeightFormat format);
