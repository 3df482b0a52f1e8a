// Holds a workload's requests back for cleaner or cheaper hours. It reads the series ahead, which
// is a perfect forecast.
#pragma once

#include "base/containers/id_map.h"
#include "sim/observer.h"
#include "sim/site/bill/rate.h"

typedef struct {
    int64_t held, missed;
    double delay_s;
} DeferralCounts;

// Starts zeroed.
typedef struct {
    Slot *ranked; // the slots ahead, the best first
    size_t count;
    Ticks ranked_from, ranked_to; // the ends of the first and the last of them in time
    IdMap arrivals;               // of the requests that were held, by ordinal
    DeferralCounts counts;
} Deferral;

void deferral_free(Deferral *deferral);
// Never after `latest`.
Ticks deferral_release_time(Deferral *deferral, const DeferralConfig *config, const Rate *rate,
                            const Sequence *sequence, Ticks now, Ticks latest);
void deferral_on_request(Deferral *deferral, const DeferralConfig *config, const RequestEnd *end);
