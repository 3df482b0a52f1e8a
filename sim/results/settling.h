// Whether a run's figures are those of a fleet that could go on as it is. A short run can hide a
// backlog that never stops growing or a breaker that never stops heating, and its start and end
// can outweigh its middle.
#pragma once

#include "sim/results/recorder.h"
#include "sim/results/results.h"

enum { FEWEST_REQUESTS_OF_A_LOAD = 10 }; // fewer are a worked example

// Sets is_overloaded and falls_behind, with a note.
void settling_judge_load(const Recorder *recorder, Results *results);
// Takes them from a run of the same load for `seconds` instead.
void settling_revise_load(Results *results, const Results *longer, double seconds);
// Notes a drain, or idle time, after the last arrival that is long enough to mislead.
void settling_note_ending(const Recorder *recorder, Results *results);
// When a breaker that is still heating at the last arrival would trip at that pace; or NaN.
double settling_next_trip_s(const Recorder *recorder, const Timeline *watched);
