#include "models/links.h"

#include "base/memory.h"

#include <math.h>

// Assumed: a hop between nodes takes this many times as long as one within a node.
static const double network_latency_factor = 3;

static double near_cards(const Gpu *gpu) {
    return (double)(gpu->linked_gpus > 0 ? gpu->linked_gpus : gpu->gpus_per_node);
}

static double token_bytes(const Deployment *deployment) {
    return 2 * (double)deployment->llm.hidden;
}

// In a mesh each pair of cards has a link of its own, so a smaller group leaves some unused.
static double link_byte_s(const Gpu *gpu, double cards) {
    const double near = near_cards(gpu);
    const double used = gpu->is_mesh && cards > 1 && cards < near ? (cards - 1) / (near - 1) : 1;
    return 1 / (gpu->link_bytes_per_s * used * gpu->link_efficiency);
}

static double network_byte_s(const Gpu *gpu) {
    return 1 / (gpu->network_bytes_per_s * gpu->link_efficiency);
}

// Latency grows with each doubling of the cards.
static double hops(const Gpu *gpu, double cards) {
    const double near = fmin(cards, near_cards(gpu));
    return log2(near) + network_latency_factor * log2(cards / near);
}

// A ring within each node, and then one between the nodes on each card's share of the bytes.
Exchange link_all_reduce(const Deployment *deployment) {
    const Gpu *gpu = &deployment->gpu;
    const Engine *engine = &deployment->engine;
    const double cards = (double)deployment->tensor_parallel_size;
    const double near = fmin(cards, near_cards(gpu)), nodes = cards / near;
    const double byte_s = 2 * (near - 1) / near * link_byte_s(gpu, near) +
                          2 * (nodes - 1) / nodes / near * network_byte_s(gpu);
    return (Exchange){gpu->all_reduce_s *
                          engine_aged(engine, gpu->kernel_maturing * engine->kernel_ageing) *
                          hops(gpu, cards),
                      token_bytes(deployment) * byte_s};
}

// With whole experts a token goes once to each card that holds one of its own. With sliced ones it
// goes to every other rank. Each card sends its share of all tokens, and gets as much back.
Exchange link_to_experts(const Deployment *deployment) {
    const Gpu *gpu = &deployment->gpu;
    const double cards = (double)deployment_expert_cards(deployment);
    const double ranks = (double)deployment->data_parallel_size;
    if (ranks < 2 || !deployment->llm.experts)
        return (Exchange){0};
    const double reached = 1 - pow(1 - 1 / cards, (double)deployment->llm.experts_per_token);
    const double copies =
        deployment->is_expert_parallel ? (cards - 1) / cards * reached : (ranks - 1) / ranks;
    const double far = fmax(cards - near_cards(gpu), 0) / (cards - 1);
    const double byte_s = (1 - far) * link_byte_s(gpu, cards) + far * network_byte_s(gpu);
    const Engine *engine = &deployment->engine;
    return (Exchange){2 * gpu->all_reduce_s * engine->exchange_factor * hops(gpu, cards),
                      2 * copies * token_bytes(deployment) * byte_s * engine->exchange_factor};
}

// The hidden state and the residual, each card of the group sending its own slice.
Exchange link_to_next_stage(const Deployment *deployment) {
    const Gpu *gpu = &deployment->gpu;
    const double stages = (double)deployment->pipeline_parallel_size;
    if (stages < 2)
        return (Exchange){0};
    const double stage_cards = (double)deployment_expert_cards(deployment);
    const double nodes = ceil(stages * stage_cards / near_cards(gpu));
    const double far = fmin((nodes - 1) / (stages - 1), 1);
    const double byte_s = (1 - far) * link_byte_s(gpu, 2) + far * network_byte_s(gpu);
    const double bytes = 2 * token_bytes(deployment) / (double)deployment->tensor_parallel_size;
    return (Exchange){gpu->all_reduce_s * (1 + far * (network_latency_factor - 1)), bytes * byte_s};
}
