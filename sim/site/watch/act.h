// The watch's active half: the policy's orders and the GPUs' own throttling reach the replicas.
#pragma once

#include "sim/site/watch/state.h"

// Once a second, after the rows are read.
void act_on_rows(Watch *watch);
