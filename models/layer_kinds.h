// What one layer of each kind stores, reads and multiplies. A new kind needs its sizes in Llm, a
// name here, and a count and a description in layer_kinds.c; all else is summed from these.
#pragma once

#include "models/llm.h"

// A layer of the model is one kind that mixes tokens and one feed-forward kind.
typedef enum {
    LAYER_FULL,       // attends to the whole context
    LAYER_WINDOWED,   // attends to its last tokens
    LAYER_SPARSE,     // attends to the entries that an indexer chose
    LAYER_COMPRESSED, // attends to its last tokens, and to one entry for each run of earlier ones
    LAYER_MAMBA2,
    LAYER_DELTA_NET,
    LAYER_INDEXER, // goes with a sparse layer, and scores the whole context for it
    LAYER_DENSE,
    LAYER_EXPERTS,
} LayerKind;
enum { LAYER_KIND_COUNT = LAYER_EXPERTS + 1, MOST_LAYER_MATRICES = 12 };

// A length of context past which some layers read no more.
typedef enum { EDGE_WINDOW, EDGE_TOP_K } ContextEdge;
enum { EDGE_COUNT = EDGE_TOP_K + 1 };

// How a model is laid over GPUs.
typedef struct {
    int64_t tensor_cards; // that share each matrix
    int64_t expert_cards; // that share the routed experts
    bool keeps_experts_whole;
    KvFormat kv_format;
} Sharding;
#define ONE_CARD ((Sharding){.tensor_cards = 1, .expert_cards = 1})

typedef struct {
    const char *name; // as in a Hugging Face checkpoint
    ModelPart part;
    double parameters;
} LayerMatrix;

// The cost of attending to one token of context.
typedef struct {
    double cache_bytes;  // read once in a step, however many queries the sequence brings
    double decode_flops; // for one decoding query
    double pair_flops;   // for one query of a prompt
    double pair_scores;  // attention scores for one query
} ContextCosts;

// What a sequence takes from the pool that holds the KV cache.
typedef struct {
    double token_bytes;        // for each token
    double window_token_bytes; // for each token within the window
    double fixed_bytes;        // whatever its length
    double state_bytes;        // likewise, and once more for each draft
} CacheSizes;

// On one GPU.
typedef struct {
    LayerMatrix matrices[MOST_LAYER_MATRICES];
    int matrix_count;
    ContextCosts whole, edges[EDGE_COUNT]; // for each token of context, and each within an edge
    CacheSizes cache;
    double recurrent_flops; // for each token
} Layer;

int64_t layer_count(const Llm *llm, LayerKind kind);
// Only for a kind that the model has.
Layer layer_describe(const Llm *llm, LayerKind kind, Sharding sharding);
// In tokens; 0 if the model has no such edge.
int64_t layer_edge_tokens(const Llm *llm, ContextEdge edge);
