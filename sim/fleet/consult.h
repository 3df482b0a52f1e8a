// Asks a pool's own policy, and then its script, which has the last word.
#pragma once

#include "sim/fleet/pool.h"

// Asks the governor and the batcher, as the replica's news calls for, and hands it their wishes.
void consult_about_replica(Member *member, Ticks now);
// The routable replica that is to take the request.
int32_t consult_router(Pool *pool, const Request *request, Ticks now);
// At next_autoscale.
Change consult_autoscaler(Pool *pool, Ticks now);
