#include "sim/results/site_metrics.h"

#include "base/memory.h"

#include <math.h>

#define JOULES_PER_KWH 3.6e6
#define SECONDS_PER_MONTH (365 * 86400.0 / 12)

typedef struct {
    const Ledger *ledger;
    const SimConfig *config;
    const double *whole; // the run's metrics
    double pue;
    Account fleet, requests;
    // What a PUE that follows the load adds to each joule of node energy, beyond its mean.
    double extra[GRID_KIND_COUNT];
} Reckoning;

static void account_merge(Account *account, const Account *more) {
    account->joules += more->joules;
    for (GridKind kind = 0; kind < GRID_KIND_COUNT; kind++)
        account->rated[kind] += more->rated[kind];
}

// PART_KIND_COUNT stands for all requests.
static Account requests_of(const Ledger *ledger, PartKind kind, size_t index) {
    Account sum = {0};
    for (size_t share = 0; share < (size_t)MOST_TENANTS * PRIORITY_COUNT; share++)
        if (kind == PART_KIND_COUNT ||
            index == (kind == PART_WORKLOAD ? share / PRIORITY_COUNT : share % PRIORITY_COUNT))
            account_merge(&sum, &ledger->shares[share]);
    return sum;
}

static double per(double amount, double count) {
    return count > 0 ? amount / count : NAN;
}

// Money or grams at the facility; NaN without that rate.
static double charge(const Reckoning *reckoning, const Account *account, GridKind kind) {
    if (!reckoning->config->site.bill.series[kind].count)
        return NAN;
    return (reckoning->pue * account->rated[kind] + reckoning->extra[kind] * account->joules) /
           JOULES_PER_KWH;
}

static double sum_of_given(double a, double b) {
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static void set_energy_metrics(const Reckoning *reckoning, const Account *account, double *of) {
    const double kwh = account->joules * reckoning->pue / JOULES_PER_KWH;
    const double grams = charge(reckoning, account, GRID_CARBON);
    of[METRIC_COST_ELECTRICITY] = charge(reckoning, account, GRID_PRICE);
    of[METRIC_COST_MEAN_PRICE] = per(of[METRIC_COST_ELECTRICITY], kwh);
    of[METRIC_CARBON_KG] = grams / 1e3;
    of[METRIC_CARBON_MEAN_INTENSITY] = per(grams, kwh);
}

// `shared` is what it pays beyond its own electricity, GPUs and capacity.
static void set_totals(double *of, double shared) {
    const double millions = of[METRIC_TOKEN_RATE] * of[METRIC_DURATION] / 1e6;
    of[METRIC_COST_TOTAL] =
        sum_of_given(sum_of_given(of[METRIC_COST_ELECTRICITY], shared),
                     sum_of_given(of[METRIC_COST_GPUS], of[METRIC_COST_CAPACITY]));
    of[METRIC_COST_PER_MILLION] = per(of[METRIC_COST_TOTAL], millions);
    of[METRIC_CARBON_PER_MILLION] = per(of[METRIC_CARBON_KG] * 1e3, millions);
}

static double gpus_cost(const Reckoning *reckoning, size_t pool) {
    return gpu_price_per_s(reckoning->config, pool) * reckoning->whole[METRIC_DURATION] *
           (double)pool_gpus(&reckoning->config->pools[pool]);
}

static double nameplate_w(const PoolConfig *pool) {
    const Gpu *gpu = &pool->deployment.gpu;
    return gpu->node_nameplate_w * (double)pool_gpus(pool) / (double)gpu->gpus_per_node;
}

static void set_pool(const Reckoning *reckoning, size_t pool, double *of) {
    const SimConfig *config = reckoning->config;
    double fleet_w = 0;
    for (size_t i = 0; i < config->pool_count; i++)
        fleet_w += nameplate_w(&config->pools[i]);
    set_energy_metrics(reckoning, &reckoning->ledger->pools[pool], of);
    of[METRIC_COST_GPUS] = gpus_cost(reckoning, pool);
    of[METRIC_COST_CAPACITY] =
        reckoning->whole[METRIC_COST_CAPACITY] * nameplate_w(&config->pools[pool]) / fleet_w;
    set_totals(of, NAN);
}

// A request's energy is only roughly placed in time, and some straddle the window's opening. What
// that leaves over is shared out, so that the parts sum to the whole.
static Account settled(const Reckoning *reckoning, Account own, double share) {
    const Account *metered = &reckoning->ledger->active, *claimed = &reckoning->requests;
    own.joules += share * (metered->joules - claimed->joules);
    for (GridKind kind = 0; kind < GRID_KIND_COUNT; kind++)
        own.rated[kind] += share * (metered->rated[kind] - claimed->rated[kind]);
    return own;
}

static void set_requests(const Reckoning *reckoning, PartKind kind, size_t index, double *of) {
    const double *whole = reckoning->whole;
    const Account claimed = requests_of(reckoning->ledger, kind, index);
    const double share = per(claimed.joules, reckoning->requests.joules);
    const Account own = settled(reckoning, claimed, share);
    const double unowned =
        sum_of_given(whole[METRIC_COST_IDLE],
                     sum_of_given(whole[METRIC_COST_GPUS], whole[METRIC_COST_CAPACITY]));
    set_energy_metrics(reckoning, &own, of);
    set_totals(of, unowned * share);
}

static void set_whole(const Reckoning *reckoning, double *of) {
    set_energy_metrics(reckoning, &reckoning->fleet, of);
    of[METRIC_COST_IDLE] =
        of[METRIC_COST_ELECTRICITY] - charge(reckoning, &reckoning->ledger->active, GRID_PRICE);
    of[METRIC_CARBON_IDLE_KG] =
        of[METRIC_CARBON_KG] - charge(reckoning, &reckoning->ledger->active, GRID_CARBON) / 1e3;
    of[METRIC_COST_GPUS] = 0;
    for (size_t i = 0; i < reckoning->config->pool_count; i++)
        of[METRIC_COST_GPUS] += gpus_cost(reckoning, i);
    const SiteConfig *site = &reckoning->config->site;
    of[METRIC_COST_CAPACITY] = site->bill.capacity_price * site->full_load_w / 1e3 *
                               of[METRIC_DURATION] / SECONDS_PER_MONTH;
    set_totals(of, NAN);
}

static Reckoning reckon(const Ledger *ledger, const SimConfig *config, const double *whole) {
    Reckoning reckoning = {.ledger = ledger,
                           .config = config,
                           .whole = whole,
                           .pue = whole[METRIC_FACILITY_J] / whole[METRIC_NODE_J],
                           .requests = requests_of(ledger, PART_KIND_COUNT, 0)};
    for (size_t i = 0; i < config->pool_count; i++)
        account_merge(&reckoning.fleet, &ledger->pools[i]);
    const Account *node = &ledger->sampled_node, *facility = &ledger->sampled_facility;
    for (GridKind kind = 0; kind < GRID_KIND_COUNT && node->joules > 0; kind++)
        if (grid_series_varies(&config->site.bill.series[kind]))
            reckoning.extra[kind] =
                (facility->rated[kind] - facility->joules / node->joules * node->rated[kind]) /
                node->joules;
    return reckoning;
}

static void set_deferral_metrics(DeferralCounts counts, Metrics *metrics) {
    metrics->of[METRIC_DEFERRED] = (double)counts.held;
    metrics->of[METRIC_DEFERRAL_DELAY] = counts.held ? counts.delay_s / (double)counts.held : NAN;
    metrics->of[METRIC_DEFERRAL_MISSED] = (double)counts.missed;
}

static void collect_deferrals(const Bill *bill, Results *results) {
    const SimConfig *config = bill->fleet->config;
    DeferralCounts all = {0};
    for (size_t i = 0; i < config->tenant_count; i++) {
        const DeferralCounts counts = bill->deferrals[i].counts;
        if (!config->tenants[i].deferral.to)
            continue;
        all = (DeferralCounts){all.held + counts.held, all.missed + counts.missed,
                               all.delay_s + counts.delay_s};
        set_deferral_metrics(counts, &results->parts[i].metrics); // workloads come first
        set_deferral_metrics(all, &results->metrics);
    }
    if (all.missed)
        notes_add(&results->notes,
                  "%s deferrable requests miss their deadline; raise defer_share or defer_margin, "
                  "or add replicas.",
                  number_count((double)all.missed).chars);
}

void cost_metrics_add(const Bill *bill, Results *results) {
    const Reckoning reckoning = reckon(&bill->ledger, bill->fleet->config, results->metrics.of);
    set_whole(&reckoning, results->metrics.of);
    size_t seen[PART_KIND_COUNT] = {0};
    for (Part *part = results->parts; part < results->parts + results->part_count; part++) {
        const size_t index = seen[part->kind]++;
        if (part->kind == PART_POOL)
            set_pool(&reckoning, index, part->metrics.of);
        else
            set_requests(&reckoning, part->kind, index, part->metrics.of);
    }
    collect_deferrals(bill, results);
    results->site.rates = NEW(Rates, 1);
    *results->site.rates = bill->rates;
}
