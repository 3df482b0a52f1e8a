#include "models/llm.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>

#define NEEDED(member, most, text)                                                                 \
    FIELD_INTEGER(Llm, #member, member, 1, most, .required = true, .help = (text))
#define OPTIONAL(member, most, text)                                                               \
    FIELD_INTEGER(Llm, #member, member, 0, most, .fallback = "0", .help = (text))
#define SWITCH(key, member, text) FIELD_BOOL(Llm, key, member, .fallback = "false", .help = (text))
#define PARTS(key, format)                                                                         \
    FIELD_CUSTOM(Llm, key "_parts", precisions[format], &precision_codec,                          \
                 .help = "The parts that its " key " checkpoint stores in another format")

const Field llm_fields[] = {
    FIELD_TEXT(Llm, "name", name, .unset_means = "the file's name", .help = "The name in reports"),
    FIELD_TEXT(Llm, "hub_ids", hub_ids, .help = "Hugging Face ids of this shape, between spaces"),
    NEEDED(max_context, 1e9, "The longest sequence, in tokens"),
    NEEDED(layers, 1e4, "Layers of every kind, those for multi-token prediction apart"),
    OPTIONAL(ffn_only_layers, 1e4, "Layers with neither attention nor a recurrence"),
    OPTIONAL(no_ffn_layers, 1e4, "Layers without a feed-forward block"),
    OPTIONAL(mtp_layers, 1e4, "Further layers for multi-token prediction, loaded only to draft"),
    NEEDED(hidden, 1e6, "The width of the residual stream"),
    NEEDED(vocab, 1e8, "Tokens in the vocabulary"),
    FIELD_BOOL(Llm, "tied", tied, .fallback = "false",
               .help = "Whether the output head is the embedding table"),
    NEEDED(heads, 1e4, "Query heads"),
    OPTIONAL(kv_heads, 1e4, "Key and value heads; 0 for as many as query heads"),
    OPTIONAL(head_dim, 1e5, "The size of a query head; 0 for hidden / heads"),
    FIELD_BOOL(Llm, "qk_norm", has_qk_norm, .fallback = "false",
               .help = "Whether queries and keys pass a norm of their own"),
    SWITCH("attention_gate", has_attention_gate, "Whether attention's output passes a gate"),
    OPTIONAL(window, 1e9, "The sliding window, in tokens; 0 for none"),
    OPTIONAL(window_layers, 1e4, "Layers that use only the window; 0 for all with attention"),
    OPTIONAL(full_kv_heads, 1e4, "kv_heads in the layers without a window; 0 for the same"),
    OPTIONAL(full_head_dim, 1e5, "head_dim in the layers without a window; 0 for the same"),
    SWITCH("full_keys_are_values", full_keys_are_values,
           "Whether one matrix makes both keys and values in the layers without a window"),
    OPTIONAL(kv_lora_rank, 1e6, "The size of the cached latent; 0 without latent attention"),
    OPTIONAL(q_lora_rank, 1e6, "The size of the queries' latent; 0 for none"),
    OPTIONAL(rope_head_dim, 1e5, "The rotary part of a head, under latent or compressed attention"),
    OPTIONAL(value_head_dim, 1e5, "The size of a value head; 0 for head_dim less rope_head_dim"),
    OPTIONAL(index_topk, 1e7, "Cache entries that sparse attention reads; 0 without it"),
    OPTIONAL(index_heads, 1e4, "Heads of the indexer, which chooses those entries"),
    OPTIONAL(index_head_dim, 1e5, "The size of an indexer's head"),
    OPTIONAL(sparse_layers, 1e4, "Layers with sparse attention; 0 for all with attention"),
    OPTIONAL(indexer_layers, 1e4, "Sparse layers with an indexer of their own; 0 for all"),
    OPTIONAL(output_groups, 1e4, "Groups of heads in compressed attention's output; 0 without it"),
    OPTIONAL(output_lora_rank, 1e6, "The size that each of those groups is reduced to"),
    OPTIONAL(compressed_layers, 1e4, "Layers that read the window and every compressed entry"),
    OPTIONAL(compress_ratio, 1e4, "Tokens in an entry of such a layer"),
    OPTIONAL(sparse_ratio, 100, "Tokens in an entry of a sparse layer; 0 for 1"),
    OPTIONAL(mamba_layers, 1e4, "Layers with Mamba-2 in place of attention"),
    OPTIONAL(delta_net_layers, 1e4, "Layers with a gated delta net in place of attention"),
    OPTIONAL(state_heads, 1e4, "Heads of a recurrent layer; a delta net's value heads"),
    OPTIONAL(state_head_dim, 1e4, "The size of such a head"),
    OPTIONAL(state_size, 1e4, "State kept for each value of a head; a delta net's key size"),
    OPTIONAL(state_groups, 1e4, "Groups of those heads; a delta net's key heads"),
    OPTIONAL(conv_kernel, 100, "Tokens in a recurrent layer's convolution; 0 for 4"),
    SWITCH("float32_state", has_float32_state, "Whether the state has 32 bits a value, not 16"),
    OPTIONAL(ffn, 1e7, "The width of a dense layer's feed-forward block"),
    OPTIONAL(ffn_matrices, 3, "Matrices in a feed-forward block: 2, or 3 if gated; 0 for 3"),
    OPTIONAL(experts, 1e6, "Routed experts in a layer; 0 for a dense model"),
    OPTIONAL(experts_per_token, 1e6, "Routed experts that a token passes"),
    OPTIONAL(expert_ffn, 1e7, "The width of an expert; 0 for ffn"),
    OPTIONAL(expert_hidden, 1e6, "The size of a routed expert's input and output; 0 for hidden"),
    OPTIONAL(shared_ffn, 1e7, "The summed width of the experts that every token passes"),
    OPTIONAL(moe_layers, 1e4, "Layers with experts; 0 for all with a feed-forward block"),
    FIELD_CHOICE(Llm, "quantization", format, weight_format_names, .fallback = "none",
                 .help = "The format that the checkpoint is stored in"),
    PARTS("fp8", FORMAT_FP8),
    PARTS("int8", FORMAT_INT8),
    PARTS("int4", FORMAT_INT4),
    PARTS("mxfp4", FORMAT_MXFP4),
    PARTS("nvfp4", FORMAT_NVFP4),
    FIELD_NUMBER(Llm, "fp8_bits", fp8_bits, UNIT_NONE, 8, 16, .unset_means = "8",
                 .help = "Bits for an fp8 weight with its scales: 8.25 for MXFP8"),
    FIELD_NUMBER(Llm, "int8_bits", int8_bits, UNIT_NONE, 8, 32, .unset_means = "8",
                 .help = "Bits for an int8 weight with its scales: 8.5 for symmetric groups of 32"),
    FIELD_NUMBER(Llm, "int4_bits", int4_bits, UNIT_NONE, 4, 24, .unset_means = "4.16",
                 .help = "Bits for an int4 weight with its scales: 4.5 for symmetric groups of 32"),
    FIELD_BOOL(
        Llm, "sigmoid_routing", has_sigmoid_routing, .fallback = "false",
        .help = "Whether its experts are chosen by sigmoid scores (scoring_func in config.json)"),
    FIELD_BOOL(
        Llm, "fp8_blocks", has_fp8_blocks, .fallback = "false",
        .help =
            "Whether its FP8 checkpoint is scaled by blocks (weight_block_size in config.json)"),
    {0},
};

static bool check_bounds(const Llm *llm, Error *error) {
    for (const Field *field = llm_fields; field->name; field++) {
        if (field->type != FIELD_TYPE_INTEGER)
            continue;
        if (!field_is_set(field, llm))
            return FAIL(error, "%s is missing (%s)", field->name, field->help);
        const double value = field_number(field, llm);
        if (value < field->min || value > field->max)
            return FAIL(error, "%s is %.0f; give %.0f to %.0f", field->name, value, field->min,
                        field->max);
    }
    return true;
}

static void default_to(int64_t *member, int64_t value) {
    if (*member == 0)
        *member = value;
}

int64_t llm_recurrent_layers(const Llm *llm) {
    return llm->mamba_layers + llm->delta_net_layers;
}

int64_t llm_attention_layers(const Llm *llm) {
    return llm->layers - llm->ffn_only_layers - llm_recurrent_layers(llm);
}

int64_t llm_dense_layers(const Llm *llm) {
    return llm->layers - llm->no_ffn_layers - llm->moe_layers;
}

static void fill_attention_defaults(Llm *llm) {
    const int64_t unclaimed = GREATER(llm_attention_layers(llm) - llm->compressed_layers, 0);
    default_to(&llm->kv_heads, llm->heads);
    default_to(&llm->head_dim, llm->hidden / llm->heads);
    default_to(&llm->value_head_dim, llm->head_dim - llm->rope_head_dim);
    if (llm->index_topk) {
        default_to(&llm->sparse_layers, GREATER(unclaimed - llm->window_layers, 0));
        default_to(&llm->indexer_layers, llm->sparse_layers);
        default_to(&llm->sparse_ratio, 1);
    }
    if (llm->window)
        default_to(&llm->window_layers, GREATER(unclaimed - llm->sparse_layers, 0));
}

static void fill_defaults(Llm *llm) {
    fill_attention_defaults(llm);
    default_to(&llm->ffn_matrices, 3);
    if (llm_recurrent_layers(llm))
        default_to(&llm->conv_kernel, 4);
    if (llm->experts) {
        default_to(&llm->expert_ffn, llm->ffn);
        default_to(&llm->moe_layers, GREATER(llm->layers - llm->no_ffn_layers, 0));
    }
}

static bool check_within(const char *part_name, int64_t part, const char *whole_name, int64_t whole,
                         Error *error) {
    return part <= whole ||
           FAIL(error, "%s (%" PRId64 ") is more than %s (%" PRId64 "); correct one", part_name,
                part, whole_name, whole);
}
#define CHECK_WITHIN(part, whole) check_within(#part, llm->part, #whole, llm->whole, error)

static bool check_needs(const char *part_name, int64_t part, const char *whole_name, int64_t whole,
                        Error *error) {
    return !part || whole ||
           FAIL(error, "%s has no effect without %s; give that, or set this to 0", part_name,
                whole_name);
}
#define CHECK_NEEDS(part, whole) check_needs(#part, llm->part, #whole, llm->whole, error)

static bool check_widths(const Llm *llm, Error *error) {
    if (llm->head_dim < 1 || llm->value_head_dim < 1)
        return FAIL(error, "the heads have no size; give head_dim, larger than rope_head_dim");
    if (llm->heads % llm->kv_heads)
        return FAIL(error, "heads (%" PRId64 ") must be a multiple of kv_heads (%" PRId64 ")",
                    llm->heads, llm->kv_heads);
    if (llm->full_kv_heads && llm->heads % llm->full_kv_heads)
        return FAIL(error, "heads (%" PRId64 ") must be a multiple of full_kv_heads (%" PRId64 ")",
                    llm->heads, llm->full_kv_heads);
    if (llm->ffn_matrices < 2)
        return FAIL(error, "ffn_matrices is 1; give 2, or 3 for a gated block");
    if (!llm->ffn && (llm_dense_layers(llm) || !llm->expert_ffn))
        return FAIL(error, "ffn is missing; give the width of the feed-forward block");
    return !llm->experts || llm->experts_per_token ||
           FAIL(error, "experts_per_token is missing; a model with experts needs it");
}

// Each is needed if the other is given.
#define CHECK_PAIR(part, whole) (CHECK_NEEDS(part, whole) && CHECK_NEEDS(whole, part))

static bool check_attention(const Llm *llm, Error *error) {
    if (llm->kv_lora_rank && llm->output_groups)
        return FAIL(
            error,
            "attention is latent (kv_lora_rank) or compressed (output_groups); set one to 0");
    return CHECK_NEEDS(window_layers, window) &&
           (llm->output_groups || CHECK_NEEDS(rope_head_dim, kv_lora_rank)) &&
           CHECK_NEEDS(full_kv_heads, window) && CHECK_NEEDS(full_head_dim, window) &&
           CHECK_PAIR(index_heads, index_topk) && CHECK_PAIR(index_head_dim, index_topk) &&
           CHECK_PAIR(sparse_layers, index_topk) && CHECK_NEEDS(sparse_ratio, index_topk) &&
           CHECK_WITHIN(indexer_layers, sparse_layers) &&
           (llm->sparse_ratio <= 1 || CHECK_NEEDS(sparse_ratio, output_groups)) &&
           CHECK_PAIR(output_lora_rank, output_groups) && CHECK_NEEDS(output_groups, window) &&
           CHECK_PAIR(compress_ratio, compressed_layers) &&
           CHECK_NEEDS(compressed_layers, output_groups);
}

static bool check_states(const Llm *llm, Error *error) {
    const int64_t sizes[] = {llm->state_heads, llm->state_head_dim, llm->state_size,
                             llm->state_groups};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (!sizes[i] != !llm_recurrent_layers(llm))
            return FAIL(error, "state_heads, state_head_dim, state_size and state_groups go with "
                               "mamba_layers or delta_net_layers; give all of them or none");
    return true;
}

static bool check_experts(const Llm *llm, Error *error) {
    return CHECK_NEEDS(experts_per_token, experts) && CHECK_NEEDS(expert_ffn, experts) &&
           CHECK_NEEDS(expert_hidden, experts) && CHECK_NEEDS(shared_ffn, experts) &&
           CHECK_NEEDS(moe_layers, experts) && CHECK_NEEDS(experts, moe_layers) &&
           CHECK_WITHIN(experts_per_token, experts);
}

static bool check_counts(const Llm *llm, Error *error) {
    if (llm_attention_layers(llm) < 1)
        return FAIL(error, "no layer is left for attention, and such a model cannot be simulated; "
                           "lower mamba_layers, delta_net_layers or ffn_only_layers");
    return CHECK_WITHIN(window_layers, layers) && CHECK_WITHIN(moe_layers, layers) &&
           check_within("window_layers + sparse_layers + compressed_layers",
                        llm->window_layers + llm->sparse_layers + llm->compressed_layers,
                        "the layers with attention", llm_attention_layers(llm), error) &&
           check_within("moe_layers + no_ffn_layers", llm->moe_layers + llm->no_ffn_layers,
                        "layers", llm->layers, error);
}

bool llm_finish(Llm *llm, Error *error) {
    if (!check_bounds(llm, error))
        return false;
    fill_defaults(llm);
    return check_counts(llm, error) && check_attention(llm, error) && check_states(llm, error) &&
           check_experts(llm, error) && check_widths(llm, error);
}

double llm_expert_share(const Llm *llm) {
    return llm->experts ? (double)llm->experts_per_token / (double)llm->experts : 0;
}

double llm_weight_bytes(const Llm *llm, WeightFormat format) {
    const double bits = format == FORMAT_FP8    ? llm->fp8_bits
                        : format == FORMAT_INT8 ? llm->int8_bits
                        : format == FORMAT_INT4 ? llm->int4_bits
                                                : NAN;
    return bits > 0 ? bits / 8 : weight_format_bytes(format);
}
