// What the building adds to the nodes' power: a fixed part, a proportional one and a square one.
#pragma once

#include "sim/config/site/site_config.h"
#include "sim/observer.h"

// Whole units, so that the sums do not depend on how the samples are grouped. Starts zeroed.
typedef struct {
    Energy node, facility;
} PueMeter;

static inline bool pue_varies(const SiteConfig *site) {
    return site->pue_fixed_share > 0 || site->pue_square_share > 0;
}

// The facility's power while all rows together draw `node_w`.
double pue_facility_w(const SiteConfig *site, double node_w);
// Adds the part of the sample from `since` on.
void pue_meter_add(PueMeter *meter, const SiteConfig *site, const PowerSample *sample, Ticks since);
double pue_meter_mean(const PueMeter *meter, const SiteConfig *site);
