#include "sim/config/pool_speculation.h"

#include "models/catalog.h"
#include "models/speculation.h"

#include <math.h>

static bool load_draft_model(PoolConfig *pool, Notes *notes, Error *error) {
    if (!pool->speculative_model[0])
        return FAIL(error, "speculative_method: draft needs a speculative_model; give one, or "
                           "choose mtp, eagle or ngram");
    pool->draft = pool->deployment;
    if (!catalog_load_llm(pool->speculative_model, &pool->draft.llm, error))
        return FAIL_AT(error, "speculative_model");
    pool->draft.weight_format = pool->draft.llm.format;
    if (llm_active_parameters(&pool->draft.llm) >= llm_active_parameters(&pool->deployment.llm))
        return FAIL(error, "speculative_model: %s is no smaller than %s; choose a smaller draft",
                    pool->draft.llm.name, pool->deployment.llm.name);
    // Models of one family pad their vocabularies a little differently.
    if (fabs((double)pool->draft.llm.vocab / (double)pool->deployment.llm.vocab - 1) > 0.005)
        notes_add(notes,
                  "%s has another vocabulary than %s, so it could not really draft for it. It is "
                  "simulated as a draft of that size.",
                  pool->draft.llm.name, pool->deployment.llm.name);
    return deployment_check(&pool->draft, notes, error) || FAIL_AT(error, "speculative_model");
}

static bool load_drafter(PoolConfig *pool, SpeculativeMethod method, Notes *notes, Error *error) {
    const Llm *llm = &pool->deployment.llm;
    if (method == SPECULATE_DRAFT)
        return load_draft_model(pool, notes, error);
    if (method == SPECULATE_MTP && !llm->mtp_layers)
        return FAIL(error,
                    "speculative_method: %s has no layers for multi-token prediction; choose "
                    "eagle or ngram, or give a speculative_model",
                    llm->name);
    if (pool->speculative_model[0])
        notes_add(notes, "speculative_model has no effect under speculative_method = %s%s.",
                  speculative_method_names[method],
                  method == SPECULATE_NGRAM ? ""
                                            : ", whose one layer is sized from the served model");
    pool->speculative_model[0] = '\0';
    if (method != SPECULATE_NGRAM)
        pool->draft = speculation_head(&pool->deployment, method);
    return true;
}

static void take_usual_acceptance(PoolConfig *pool, SpeculativeMethod method, Notes *notes) {
    pool->speculative_acceptance = speculation_usual_acceptance(method, pool->drafts);
    if (method != SPECULATE_DRAFT)
        notes_add(notes,
                  "Drafts are taken to yield %.2f tokens a step, %s; set speculative_acceptance to "
                  "your own.",
                  speculation_tokens_per_step(pool->speculative_acceptance, pool->drafts),
                  method == SPECULATE_NGRAM ? "which is a guess"
                                            : "as published for coding prompts");
}

bool pool_resolve_speculation(PoolConfig *pool, Notes *notes, Error *error) {
    if (!pool_speculates(pool))
        return true;
    const SpeculativeMethod method = pool->speculative_method == FIELD_UNSET
                                         ? SPECULATE_DRAFT
                                         : (SpeculativeMethod)pool->speculative_method;
    if (!load_drafter(pool, method, notes, error))
        return false;
    if (pool->num_speculative_tokens == FIELD_UNSET)
        pool->num_speculative_tokens = method == SPECULATE_MTP ? 1 : 3;
    pool->drafts = pool->deployment.drafts = (int32_t)pool->num_speculative_tokens;
    if (isnan(pool->speculative_acceptance))
        take_usual_acceptance(pool, method, notes);
    return true;
}
