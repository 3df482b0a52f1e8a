#include "sim/site/bill/deferral.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

void deferral_free(Deferral *deferral) {
    free(deferral->ranked);
    id_map_free(&deferral->arrivals);
}

static int by_value(const void *a, const void *b) {
    const Slot *first = a, *second = b;
    if (first->value != second->value)
        return first->value < second->value ? -1 : 1;
    return (first->start > second->start) - (first->start < second->start);
}

static void rank_slots(Deferral *deferral, const Rate *rate, Ticks now, Ticks latest) {
    const Ticks from = rate_at(rate, now).end, to = rate_at(rate, latest).end;
    if (from == deferral->ranked_from && to == deferral->ranked_to)
        return;
    deferral->count = 0;
    for (Ticks time = now; time <= latest;) {
        const Slot slot = rate_at(rate, time);
        if (!isnan(slot.value))
            *APPEND(deferral->ranked, deferral->count) = slot;
        time = slot.end;
    }
    qsort(deferral->ranked, deferral->count, sizeof *deferral->ranked, by_value);
    deferral->ranked_from = from;
    deferral->ranked_to = to;
}

// The moment that lies `depth` into the time from `now` to `latest`, taken from best to worst.
static Slot moment_at_depth(const Deferral *deferral, Ticks depth, Ticks now, Ticks latest) {
    for (const Slot *slot = deferral->ranked; slot < deferral->ranked + deferral->count; slot++) {
        const Ticks start = GREATER(slot->start, now), length = LESSER(slot->end, latest) - start;
        if (depth < length)
            return (Slot){start + depth, slot->end, slot->value};
        depth -= length;
    }
    return (Slot){now, now, INFINITY};
}

// Steps of the golden ratio spread any run of requests evenly over 0 to 1.
static double spread(int64_t number) {
    return (double)((uint64_t)number * UINT64_C(0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
}

Ticks deferral_release_time(Deferral *deferral, const DeferralConfig *config, const Rate *rate,
                            const Sequence *sequence, Ticks now, Ticks latest) {
    const Ticks allowed =
        ticks_from_s(config->deadline_s - amount_of(config->margin, config->deadline_s));
    latest = LESSER(latest, now + allowed);
    const double present = rate_at(rate, now).value;
    if (isnan(present))
        return now;
    rank_slots(deferral, rate, now, latest);
    const double best_ticks = config->share * (double)(latest - now);
    const Slot worst_of_best = moment_at_depth(deferral, (Ticks)best_ticks, now, latest);
    const Slot release = moment_at_depth(
        deferral, (Ticks)(best_ticks * spread(sequence->request.number)), now, latest);
    // Where the present ties with the worst of the best, only better hours are worth a wait.
    if (present < worst_of_best.value || present <= release.value)
        return now;
    *id_map_at(&deferral->arrivals, (uint64_t)sequence->ordinal + 1) = now;
    return release.start;
}

void deferral_on_request(Deferral *deferral, const DeferralConfig *config, const RequestEnd *end) {
    const Sequence *sequence = end->sequence;
    const uint64_t id = (uint64_t)sequence->ordinal + 1;
    const int64_t *held_since = id_map_find(&deferral->arrivals, id);
    const Ticks arrival = held_since ? *held_since : sequence->request.arrival;
    if (sequence->share >= 0) {
        DeferralCounts *counts = &deferral->counts;
        counts->held += held_since != NULL;
        counts->delay_s += ticks_to_s(sequence->request.arrival - arrival);
        counts->missed +=
            end->fate != FATE_COMPLETED || end->end - arrival > ticks_from_s(config->deadline_s);
    }
    if (held_since)
        id_map_remove(&deferral->arrivals, id);
}
