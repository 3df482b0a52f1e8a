#include "sim/config/site/site_config.h"

#include "sim/config/config.h"
#include "sim/config/site/layout.h"
#include "sim/config/unused.h"
#include "sim/row_control.h"

#define WATTS(value) quantity_rounded(value, UNIT_WATTS).chars

static void note_unused(const SiteConfig *site, const char *start, const char *needs,
                        Notes *notes) {
    unused_note(site_fields, site, sizeof *site, start, needs, notes);
}

static void note_all_unused(const SiteConfig *site, Notes *notes) {
    if (!site_has_budget(site))
        note_unused(site, "breaker_", "row_budget", notes);
    if (!site_has_heat(site))
        note_unused(site, "heat_", "row_cooling", notes);
    if (site->pue == 1)
        note_unused(site, "pue_", "a pue above 1", notes);
    if (!site->row_policy.policy->row) {
        note_unused(site, "row_telemetry_lag", "a row_policy", notes);
        note_unused(site, "row_actuation_delay", "a row_policy", notes);
    }
    if (site->nodes_per_row == FIELD_UNSET)
        note_unused(site, "gpus_per_node", "nodes_per_row", notes);
}

static bool check_above_idle(const SiteConfig *site, double budget_w, Error *error) {
    return budget_w >= site->row_idle_w ||
           FAIL(error,
                "%s is below the %s that the row draws idle; raise it, or put fewer nodes in the "
                "row (nodes_per_row)",
                WATTS(budget_w), WATTS(site->row_idle_w));
}

static bool check_budget(const SimConfig *config, Error *error) {
    const SiteConfig *site = &config->site;
    if (!check_above_idle(site, site->row_budget.value, error))
        return FAIL_AT(error, "row_budget");
    if (!isnan(site->breaker.rating.value) &&
        !check_above_idle(site, amount_of(site->breaker.rating, site->row_budget.value), error))
        return FAIL_AT(error, "breaker_rating");
    for (size_t i = 0; i < config->change_count; i++) {
        const Change *change = &config->changes[i];
        if (change->kind == CHANGE_ROW_BUDGET &&
            !check_above_idle(site, amount_of(change->value, site->row_budget.value), error))
            return FAIL_AT(error, "row_budget: as scheduled at %g s", ticks_to_s(change->at));
    }
    return true;
}

static bool resolve_policy(SiteConfig *site, Error *error) {
    const Policy *policy = site->row_policy.policy;
    const RowControl *control = policy->row;
    if (!control)
        return true;
    if (!site_has_budget(site) && !(control->reads_replicas && site_has_heat(site)))
        return FAIL(error, "row_policy: %s has no budget to hold; set row_budget", policy->name);
    if (isnan(site->telemetry_lag_s))
        site->telemetry_lag_s = control->telemetry_lag_s;
    if (isnan(site->actuation_delay_s))
        site->actuation_delay_s = control->actuation_delay_s;
    return row_check_seconds("row_telemetry_lag", site->telemetry_lag_s, error) &&
           row_check_seconds("row_actuation_delay", site->actuation_delay_s, error) &&
           (!control->check || control->check(site->row_policy.settings, error));
}

static bool check_shapes(const SiteConfig *site, Error *error) {
    if (site->pue_fixed_share + site->pue_square_share > 1 + 1e-9)
        return FAIL(error, "pue_square_share: with pue_fixed_share it passes 100%% of the "
                           "overhead; lower one of them");
    return site->heat.throttle_c > site->heat.supply_c ||
           FAIL(error, "heat_throttle: no GPU could be that cool; raise it above heat_supply (%g)",
                site->heat.supply_c);
}

static Amount in_watts(Amount amount, double whole_w) {
    return (Amount){amount.is_share ? round(amount.value * whole_w * 1e3) / 1e3 : amount.value,
                    false};
}

bool site_resolve(SimConfig *config, Notes *notes, Error *error) {
    SiteConfig *site = &config->site;
    const LayoutPower power = layout_power(config);
    site->row_budget = in_watts(site->row_budget, power.row_nameplate_w);
    site->row_cooling = in_watts(site->row_cooling, power.row_nameplate_w);
    site->row_idle_w = power.row_idle_w;
    site->full_load_w = site_has_budget(site) ? site->row_budget.value * (double)power.row_count
                                              : power.fleet_nameplate_w;
    note_all_unused(site, notes);
    return check_shapes(site, error) && (!site_has_budget(site) || check_budget(config, error)) &&
           resolve_policy(site, error) && bill_resolve(config, notes, error) &&
           sensor_resolve(&site->sensor, config_replicas(config), notes, error);
}

bool site_check_change(const SiteConfig *site, const Change *change, Error *error) {
    if (change->kind == CHANGE_COOLING)
        return site_has_heat(site) ||
               FAIL(error, "cooling: the rows have none to change; set row_cooling, as in "
                           "row_cooling = 100%%");
    if (!site_has_budget(site))
        return FAIL(error, "row_budget: the rows have none to change; give the row_budget setting");
    // While a schedule is read the idle power is still zero; site_resolve then checks it again.
    return check_above_idle(site, amount_of(change->value, site->row_budget.value), error) ||
           FAIL_AT(error, "row_budget");
}

void site_config_free(SiteConfig *site) {
    bill_config_free(&site->bill);
}
