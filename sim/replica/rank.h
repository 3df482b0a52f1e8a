// What finished steps do to a rank's sequences: their tokens, the gaps between them, their ends.
#pragma once

#include "sim/replica/scheduler.h"

void rank_init(Rank *rank, const ReplicaSpec *spec, Logbook *log);
void rank_free(Rank *rank);
void rank_forget_prefixes(Rank *rank);

// Moves the decoders on by the leap's first steps, in which each token used `j_per_token`.
void rank_advance(Rank *rank, const Leap *leap, const Elapsed *done, double j_per_token);
// After a leap's last step: moves the prompts on too, and puts the sequences that have no more to
// do here in `left`. Gives whether the batch has changed.
bool rank_finish_step(Rank *rank, double j_per_token, Ticks now, SequenceList *left);
// Puts those that arrived by `cutoff` and have never run in `left`. Gives the earliest arrival
// among the rest, or TICKS_NEVER.
Ticks rank_expire(Rank *rank, Ticks cutoff, SequenceList *left);
