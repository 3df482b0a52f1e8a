// Cost and carbon as a run goes: energy is read wherever a rate changes, so the integral is exact.
// A run without a price or an intensity has a NULL bill, which all but the calls for each request
// accept.
#pragma once

#include "sim/fleet/traffic.h"
#include "sim/site/bill/deferral.h"

// Joules, and the same joules each weighted by the price or the intensity of its time.
typedef struct {
    double joules;
    double rated[GRID_KIND_COUNT];
} Account;

// All are of node energy, except `sampled_facility`. Starts zeroed.
typedef struct {
    Account pools[MOST_POOLS];
    Account active;                                // above idle, of all pools
    Account shares[MOST_TENANTS * PRIORITY_COUNT]; // of requests' own energy, by Sequence.share
    Account sampled_node, sampled_facility;        // from the row meter
} Ledger;

typedef struct {
    Fleet *fleet;
    Rates rates;
    Ticks duration; // that the workloads were given
    Ticks read_until, next_change;
    double present[GRID_KIND_COUNT];                 // the rates from read_until to next_change
    double node_j[MOST_POOLS], active_j[MOST_POOLS]; // at read_until
    Ledger ledger;
    Deferral deferrals[MOST_TENANTS];
} Bill;

Bill *bill_new(Fleet *fleet, const Traffic *traffic);
void bill_free(Bill *bill);

// As site_sample_until. Fails the run where a series has no value.
Ticks bill_sample_until(Bill *bill, Ticks now);
// Shows how PUE varies in time, and is not needed if it does not.
void bill_on_power(Bill *bill, const PowerSample *sample);
Ticks bill_release_time(Bill *bill, const Sequence *sequence, Ticks now);
void bill_on_request(Bill *bill, const RequestEnd *end);
void bill_open_window(Bill *bill, Ticks now);
void bill_finish(Bill *bill, Ticks end);
