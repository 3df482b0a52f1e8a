#include "sim/site/bill/bill.h"

#include "base/memory.h"
#include "sim/site/pue.h"

#include <math.h>
#include <stdlib.h>

static void account_add(Account *account, double joules, const double rates[GRID_KIND_COUNT]) {
    account->joules += joules;
    for (GridKind kind = 0; kind < GRID_KIND_COUNT; kind++)
        account->rated[kind] += joules * rates[kind];
}

static void look_up_rates(Bill *bill) {
    bill->next_change = TICKS_NEVER;
    for (GridKind kind = 0; kind < GRID_KIND_COUNT; kind++) {
        const Slot slot = rate_at(&bill->rates.of[kind], bill->read_until);
        bill->present[kind] = slot.value;
        bill->next_change = LESSER(bill->next_change, slot.end);
    }
    const Rate *rates = bill->rates.of;
    bill->fleet->grid = (GridRates){rates[GRID_PRICE].series ? bill->present[GRID_PRICE] : NAN,
                                    rates[GRID_CARBON].series ? bill->present[GRID_CARBON] : NAN,
                                    bill->next_change};
}

Bill *bill_new(Fleet *fleet, const Traffic *traffic) {
    const BillConfig *config = &fleet->config->site.bill;
    if (!config->is_kept)
        return NULL;
    Timestamp start;
    bool is_dated = false;
    for (size_t i = 0; i < fleet->config->tenant_count && !is_dated; i++)
        is_dated = source_start_time(traffic->sources[i], &start);
    Bill *bill = NEW(Bill, 1);
    bill->fleet = fleet;
    bill->duration = traffic->least_duration;
    bill->rates = rates_place(config, is_dated ? &start : NULL);
    look_up_rates(bill);
    return bill;
}

void bill_free(Bill *bill) {
    if (!bill)
        return;
    for (size_t i = 0; i < MOST_TENANTS; i++)
        deferral_free(&bill->deferrals[i]);
    free(bill);
}

// GRID_KIND_COUNT if every rate has a value, or none is needed yet.
static GridKind missing_rate(const Bill *bill) {
    GridKind kind = 0;
    while (kind < GRID_KIND_COUNT && !(isnan(bill->present[kind]) && bill->fleet->window.is_open))
        kind++;
    return kind;
}

// No rate changes before `time`.
static void read_up_to(Bill *bill, Ticks time) {
    for (size_t i = 0; i < bill->fleet->config->pool_count && time > bill->read_until; i++) {
        const Pool *pool = &bill->fleet->pools[i];
        const Usage usage = pool_usage(pool, time);
        const double active_j = (usage.of[USAGE_PREFILL_J] + usage.of[USAGE_DECODE_J]) *
                                pool->config->deployment.gpu.node_gpu_factor;
        account_add(&bill->ledger.pools[i], usage.of[USAGE_NODE_J] - bill->node_j[i],
                    bill->present);
        account_add(&bill->ledger.active, active_j - bill->active_j[i], bill->present);
        bill->node_j[i] = usage.of[USAGE_NODE_J];
        bill->active_j[i] = active_j;
    }
    bill->read_until = time;
    look_up_rates(bill);
}

static void fail_at_hole(Bill *bill) {
    Fleet *fleet = bill->fleet;
    if (!fleet->has_failed)
        rates_explain_hole(&bill->rates, &fleet->config->site.bill, missing_rate(bill),
                           bill->read_until, &fleet->error);
    fleet->has_failed = true;
}

Ticks bill_sample_until(Bill *bill, Ticks now) {
    if (!bill)
        return TICKS_NEVER;
    while (missing_rate(bill) == GRID_KIND_COUNT && bill->next_change <= now)
        read_up_to(bill, bill->next_change);
    if (missing_rate(bill) != GRID_KIND_COUNT && now > bill->read_until)
        fail_at_hole(bill);
    // A run may end just where its series does, so a hole counts only once time has entered it.
    const bool is_at_hole = isnan(bill->present[GRID_PRICE] + bill->present[GRID_CARBON]);
    return is_at_hole ? now + 1 : bill->next_change;
}

static void mean_rates(const Bill *bill, Ticks from, Ticks to, double rates[GRID_KIND_COUNT]) {
    for (GridKind kind = 0; kind < GRID_KIND_COUNT; kind++)
        rates[kind] = rate_mean(&bill->rates.of[kind], from, to);
}

void bill_on_power(Bill *bill, const PowerSample *sample) {
    if (!bill)
        return;
    const Ticks from = GREATER(sample->start, bill->fleet->window.opened_at);
    const Ticks to = sample->start + sample->window * sample->windows;
    if (to <= from)
        return;
    double rates[GRID_KIND_COUNT], node_w = 0;
    mean_rates(bill, from, to, rates);
    for (size_t row = 0; row < sample->row_count; row++)
        node_w += sample->node_w[row];
    const double facility_w = pue_facility_w(&bill->fleet->config->site, node_w);
    account_add(&bill->ledger.sampled_node, node_w * ticks_to_s(to - from), rates);
    account_add(&bill->ledger.sampled_facility, facility_w * ticks_to_s(to - from), rates);
}

// Nothing is held past the run's `duration`, so that it covers the same hours as one that defers
// nothing.
Ticks bill_release_time(Bill *bill, const Sequence *sequence, Ticks now) {
    const DeferralConfig *config = &bill->fleet->config->tenants[sequence->tenant].deferral;
    if (!config->to)
        return now;
    return deferral_release_time(&bill->deferrals[sequence->tenant], config,
                                 &bill->rates.of[deferral_kind(config)], sequence, now,
                                 now < bill->duration ? bill->duration : TICKS_LAST);
}

// A request's energy is taken as even in time, from its first step to its last.
void bill_on_request(Bill *bill, const RequestEnd *end) {
    const Fleet *fleet = bill->fleet;
    const Sequence *sequence = end->sequence;
    const DeferralConfig *deferral = &fleet->config->tenants[sequence->tenant].deferral;
    if (deferral->to)
        deferral_on_request(&bill->deferrals[sequence->tenant], deferral, end);
    if (sequence->share < 0 || sequence->first_scheduled == NOT_YET)
        return;
    double rates[GRID_KIND_COUNT];
    mean_rates(bill, GREATER(sequence->first_scheduled, fleet->window.opened_at), end->end, rates);
    account_add(&bill->ledger.shares[sequence->share],
                sequence->active_j * fleet->config->pools[end->pool].deployment.gpu.node_gpu_factor,
                rates);
}

void bill_open_window(Bill *bill, Ticks now) {
    if (!bill)
        return;
    read_up_to(bill, now);
    bill->ledger = (Ledger){0};
}

void bill_finish(Bill *bill, Ticks end) {
    bill_sample_until(bill, end);
    if (bill && !bill->fleet->has_failed)
        read_up_to(bill, end);
}
