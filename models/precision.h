// Which parts of a quantised checkpoint are stored in another format than the one in its name.
#pragma once

#include "base/field.h"
#include "models/number_format.h"

typedef enum {
    PART_ATTENTION, // indexers included
    PART_RECURRENT,
    PART_DENSE, // feed-forward blocks of the layers without experts
    PART_SHARED_EXPERTS,
    PART_EXPERTS, // the routed ones
    // These stay in 16 bits.
    PART_SMALL, // routers, norms and convolutions
    PART_HEAD,
    PART_EMBEDDING, // empty if the head is the embedding table
} ModelPart;
enum { QUANTISED_PART_COUNT = PART_SMALL, PART_COUNT = PART_EMBEDDING + 1 };

// Written as words: "attention:none:0.37 experts:mxfp4 kv:fp8". All zeros if nothing is known.
typedef struct {
    // The share of each part in each format. The rest of the part has the checkpoint's format.
    double shares[QUANTISED_PART_COUNT][WEIGHT_FORMAT_COUNT];
    bool has_fp8_kv; // kv_cache_dtype = auto means fp8
} Precision;

extern const FieldCodec precision_codec;

// The share of `part` that a checkpoint in `named` stores in `format`. Where nothing is known, an
// MXFP4 mixture has only its routed experts quantised, as gpt-oss does, and any other has all
// parts.
double precision_share(const Precision *precision, WeightFormat named, bool is_mixture,
                       ModelPart part, WeightFormat format);
