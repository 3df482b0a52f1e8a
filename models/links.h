// What it costs cards to exchange activations, over their own link or the network between nodes.
#pragma once

#include "models/deployment.h"

// One exchange, as each card sees it: a latency, and a time for each token's activations.
typedef struct {
    double fixed_s, token_s;
} Exchange;

// Among the cards of a tensor-parallel group.
Exchange link_all_reduce(const Deployment *deployment);
// To the experts of all data-parallel ranks, and back. Its tokens are those of all the ranks.
Exchange link_to_experts(const Deployment *deployment);
// To the next pipeline stage.
Exchange link_to_next_stage(const Deployment *deployment);
