// A round is one step of a lane that has several ranks, several pipeline stages, or both. Every
// running sequence passes once through the whole model.
//
// The ranks of a mixture meet at each layer's experts, so the slowest sets the pace for all. One
// without work runs a dummy token. Each is padded to the largest step if they only decode, or if
// that step is within the engine's rank_padding_tokens.
//
// A pipeline of P stages keeps up to P micro-batches in flight, and a sequence's next token waits
// for the last stage. So a round lasts P times the slowest micro-batch's time in one stage, and a
// stage idles for whatever part of that it has no work. With three stages and two micro-batches:
//
//     stage 1   A B . A B .
//     stage 2   . A B . A B         . is a bubble
//     stage 3   . . A B . A
//
// Decoders are spread evenly. Each prompt joins the emptiest micro-batch, and spills into others if
// it passes the token budget.
#pragma once

#include "sim/replica/scheduler.h"

// From the steps that the lane's ranks have planned. It lasts until the pool's next round.
Round round_lay_out(const Rank *ranks, const BatchLimits *limits);
