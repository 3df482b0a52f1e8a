// The workloads' side of a run: requests come from their sources as sequences, and go back.
#pragma once

#include "sim/fleet/fleet.h"

// Starts zeroed.
typedef struct {
    Source **sources; // by workload
    Sequence **slabs, *spare_sequences;
    size_t slab_count;
    int64_t arrivals, in_flight;
    Ticks last_end, least_duration;
    bool is_unsorted;
    Sequence blank; // a new one; copying it is quicker than clearing so many bytes
} Traffic;

// Call traffic_close even if it fails.
bool traffic_open(Traffic *traffic, const SimConfig *config, bool sort_first, Error *error);
// Gives back the requests still in flight.
void traffic_close(Traffic *traffic, const Fleet *fleet);

// Sets the fleet's next_arrival, after anything that may have moved it. Fails the run if a source
// has failed.
void traffic_look_ahead(Traffic *traffic, Fleet *fleet);
// The request that the workload's source has announced.
Sequence *traffic_take(Traffic *traffic, size_t tenant);
// Frees a request that has ended. Its source may release the next.
void traffic_give_back(Traffic *traffic, Fleet *fleet, Sequence *sequence);
// Fails the run if the workload has had so many requests turned away in one tick that it will
// never let time pass, or if too many are in flight.
void traffic_check(const Traffic *traffic, Fleet *fleet, size_t tenant, int64_t turned_away);
