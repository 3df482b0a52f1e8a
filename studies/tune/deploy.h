// The shell commands that put a scenario's settings on real machines.
#pragma once

#include "scenarios/scenario.h"

// Lines of `nvidia-smi` and `vllm serve` for each pool. They carry the settings that the scenario
// gives; one that neither program has a flag for becomes a comment.
void deploy_commands(const Scenario *scenario, const SimConfig *config, Text *text);
