// Speculative decoding: who drafts, and how many drafts are accepted.
#pragma once

#include "models/deployment.h"

typedef enum { SPECULATE_DRAFT, SPECULATE_MTP, SPECULATE_EAGLE, SPECULATE_NGRAM } SpeculativeMethod;
extern const char *const speculative_method_names[];

// For mtp and eagle: the one layer that drafts from the served model's last hidden state.
Deployment speculation_head(const Deployment *served, SpeculativeMethod method);

// What a step yields, on average, if each draft is accepted with this chance when those before it
// were.
double speculation_tokens_per_step(double acceptance, int32_t drafts);
// The acceptance that yields what the method usually does with so many drafts, to three places.
double speculation_usual_acceptance(SpeculativeMethod method, int32_t drafts);
