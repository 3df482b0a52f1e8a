// The weights that a real server must load to be the one that was simulated.
#pragma once

#include "sim/config/pool_config.h"

typedef struct {
    // As a quoted shell word: the user's own id or folder, or the catalog's id for that name. Where
    // none is known, a variable that stops the command and says what to put in it.
    char *word;
    bool needs_quantization; // the flag: the weights are converted as they load, or are unknown
} Checkpoint;

// The caller frees `word`.
Checkpoint checkpoint_of(const PoolConfig *pool);
// The same for its draft model, unquoted. NULL if there is none, or none is known.
char *checkpoint_of_draft(const PoolConfig *pool);
