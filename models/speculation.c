#include "models/speculation.h"

#include "base/memory.h"

#include <math.h>

const char *const speculative_method_names[] = {"draft", "mtp", "eagle", "ngram", NULL};

// One layer like the model's last: attention of its main kind, and experts if it has any.
static void keep_one_layer(Llm *llm) {
    const bool keeps_window = llm->output_groups; // compressed attention drafts from its window
    llm->layers = 1;
    llm->ffn_only_layers = llm->no_ffn_layers = llm->compressed_layers = 0;
    llm->mamba_layers = llm->delta_net_layers = 0;
    llm->window_layers = keeps_window;
    llm->sparse_layers = llm->indexer_layers = llm->sparse_layers && !keeps_window;
    llm->moe_layers = llm->experts > 0;
}

// Assumed, as most published EAGLE-3 heads are: a dense layer in 16 bits, fed by three of the
// served model's hidden states, that chooses among its 32,000 commonest tokens.
static void make_eagle(Deployment *head) {
    Llm *llm = &head->llm;
    llm->ffn = llm->ffn && !llm->experts ? llm->ffn : 3 * llm->hidden;
    llm->experts = llm->experts_per_token = llm->expert_ffn = llm->shared_ffn = 0;
    llm->moe_layers = llm->sparse_layers = llm->indexer_layers = 0;
    llm->vocab = LESSER(llm->vocab, 32000);
    llm->fused_states = 3;
    head->weight_format = FORMAT_NONE;
}

Deployment speculation_head(const Deployment *served, SpeculativeMethod method) {
    Deployment head = *served;
    head.drafts = 0;
    head.kv_format = deployment_kv_format(served);
    head.sampling = SAMPLING_GREEDY;
    keep_one_layer(&head.llm);
    head.llm.fused_states = 2;              // the last hidden state, and the next token's embedding
    if (head.weight_format == FORMAT_NVFP4) // NVIDIA's checkpoints leave this layer out
        head.weight_format = FORMAT_NONE;
    if (method == SPECULATE_EAGLE)
        make_eagle(&head);
    return head;
}

double speculation_tokens_per_step(double acceptance, int32_t drafts) {
    double tokens = 1;
    for (int32_t draft = 0; draft < drafts; draft++)
        tokens = 1 + tokens * acceptance;
    return tokens;
}

// Each further draft is accepted a little less often. The figures for mtp and eagle follow the mean
// lengths that InferenceX published for coding prompts (docs/model.md); the others are assumed.
static double usual_tokens_per_step(SpeculativeMethod method, int32_t drafts) {
    static const struct {
        double first, decay;
    } chances[] = {[SPECULATE_DRAFT] = {0.6, 1},
                   [SPECULATE_MTP] = {0.85, 0.91},
                   [SPECULATE_EAGLE] = {0.83, 0.91},
                   [SPECULATE_NGRAM] = {0.3, 1}};
    double tokens = 1, all_accepted = 1;
    for (int32_t draft = 0; draft < drafts; draft++) {
        all_accepted *= chances[method].first * pow(chances[method].decay, draft);
        tokens += all_accepted;
    }
    return tokens;
}

double speculation_usual_acceptance(SpeculativeMethod method, int32_t drafts) {
    const double tokens = usual_tokens_per_step(method, drafts);
    int thousandths = 0;
    while (speculation_tokens_per_step((thousandths + 0.5) / 1000, drafts) < tokens)
        thousandths++;
    return thousandths / 1000.0;
}
