// What a run's figures mean, in words.
#pragma once

#include "sim/results/recorder.h"
#include "sim/results/results.h"

// Judges overload, and notes rejections, an idle fleet, and limits that never acted.
void remarks_add(const Recorder *recorder, const Agenda *agenda, Results *results);
void remarks_explain_nothing_completed(const Fleet *fleet, const RequestStats *stats, Error *error);
