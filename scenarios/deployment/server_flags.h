// The `server_flags` setting: what a deployment file gives a server beyond our settings, as shell
// words. Variables come first, and a secret's value is replaced by a variable:
//
//     VLLM_ATTENTION_BACKEND=FLASHINFER --enable-lora --port 8000 --api-key "${API_KEY}"
#pragma once

#include "sim/config/pool_config.h"

#define SERVER_FLAGS "server_flags"

// Lists those that can affect serving and are not modelled, sorted and in one spelling:
// "--enable-lora", "--max-loras 4". A port or a log level is not among them.
void server_flags_unmodelled(const char *flags, Notes *unmodelled);

// The command that starts one replica on the pool's engine, ending in a new line. It has a flag
// for each name in `settings`, then the pool's server_flags. Names that the engine has no flag for
// are added to `left_out`. `model` is the checkpoint as a quoted shell word, unless server_flags
// has a --model. `server` counts from 0 among those that share a machine, and gives each its own
// port; it is -1 for one that is alone.
void server_command(const PoolConfig *pool, const char *model, int32_t server,
                    const Notes *settings, Text *command, Notes *left_out);
