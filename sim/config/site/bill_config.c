#include "sim/config/site/bill_config.h"

#include "sim/config/config.h"
#include "sim/config/unused.h"
#include "traces/time/text.h"

#include <math.h>

const char *const grid_setting_names[] = {"price", "carbon_intensity"};
static const char *const column_setting_names[] = {"price_column", "carbon_column"};
static const char *const defer_names[] = {"none", "cheap", "clean", NULL};

const Field bill_fields[] = {
    FIELD_PATH(BillConfig, "price", source[GRID_PRICE], .topic = "cost",
               .help = "The price of a kWh: a number, one with a unit such as 120 EUR/MWh, "
                       "hourly(A B ...), or a time-series file"),
    FIELD_PATH(BillConfig, "carbon_intensity", source[GRID_CARBON],
               .help = "Grams of CO2 for a kWh: a number, hourly(A B ...), or a time-series file"),
    FIELD_TEXT(BillConfig, "price_column", column[GRID_PRICE], .unset_means = "the day-ahead price",
               .help = "The column of the price file to read, by its name or a part of it"),
    FIELD_TEXT(BillConfig, "carbon_column", column[GRID_CARBON],
               .unset_means = "the life-cycle or the actual intensity",
               .help = "The column of the carbon file to read, such as direct or forecast"),
    FIELD_TEXT(BillConfig, "grid_start", start_text,
               .unset_means = "the trace's date, or else the series' start",
               .help = "When the run starts: a date and time, a time of day in UTC, or a time into "
                       "the series such as 0h"),
    FIELD_BOOL(BillConfig, "grid_repeat", repeats, .fallback = "false",
               .help = "Repeat a series before its start and after its end"),
    FIELD_CHOICE(BillConfig, "grid_decimal_mark", decimal_mark, decimal_mark_names,
                 .fallback = "auto", .help = "How to read 1,234 in a price or carbon file"),
    FIELD_CHOICE(BillConfig, "grid_date_order", date_order, date_order_names, .fallback = "auto",
                 .help = "How to read 01/02/2024 in a price or carbon file"),
    FIELD_NUMBER(BillConfig, "capacity_price", capacity_price, UNIT_NONE, 0, 1e12,
                 .help = "The monthly price of each kW that is provisioned: the rows' budgets, or "
                         "else their nameplate"),
    {0},
};

const Field gpu_price_fields[] = {
    FIELD_NUMBER(PoolConfig, "gpu_price", gpu_price, UNIT_NONE, 0, 1e12, .topic = "cost",
                 .help = "The price of buying one GPU, with its share of the node"),
    FIELD_NUMBER(PoolConfig, "gpu_life_years", gpu_life_years, UNIT_NONE, 0.01, 100,
                 .help = "The years over which gpu_price is written off"),
    FIELD_NUMBER(PoolConfig, "gpu_hourly_price", gpu_hourly_price, UNIT_NONE, 0, 1e12,
                 .help = "The rent of one GPU for an hour, busy or not, in place of gpu_price"),
    {0},
};

const Field deferral_fields[] = {
    FIELD_CHOICE(DeferralConfig, "defer_to", to, defer_names, .fallback = "none", .topic = "cost",
                 .help = "Hold requests back for hours of a lower price or carbon intensity"),
    FIELD_NUMBER(
        DeferralConfig, "defer_deadline", deadline_s, UNIT_SECONDS, 1e-3, LONGEST_RUN_S,
        .help = "The longest that a deferred request may take, from its arrival to its last token"),
    FIELD_AMOUNT(DeferralConfig, "defer_margin", margin, UNIT_SECONDS, 0, LONGEST_RUN_S,
                 .fallback = "10%",
                 .help = "Release a request at least this long before its deadline"),
    FIELD_NUMBER(DeferralConfig, "defer_share", share, UNIT_FRACTION, 0.001, 1, .fallback = "25%",
                 .help = "Release requests in this best share of the time allowed; a smaller share "
                         "saves more and needs more GPUs"),
    {0},
};

// The bill visits every row that a run passes, and a run may last 500 days.
static bool check_repeatable(const GridSeries *series, Error *error) {
    return !grid_series_varies(series) ||
           series->edges[series->count] - series->edges[0] >= (Int128)series->count * TICKS_PER_S ||
           FAIL(error, "grid_repeat: the series has more than a row a second; give a coarser one");
}

static bool read_series(BillConfig *bill, GridKind kind, Notes *notes, Error *error) {
    const GridOptions options = {
        kind,
        bill->column[kind],
        column_setting_names[kind],
        {bill->decimal_mark, bill->date_order, "grid_decimal_mark", "grid_date_order"}};
    if (*bill->source[kind] &&
        !grid_series_read(bill->source[kind], &options, &bill->series[kind], notes, error))
        return FAIL_AT(error, "%s", grid_setting_names[kind]);
    if (*bill->column[kind] && !grid_series_varies(&bill->series[kind]))
        notes_add(notes, "%s has no effect unless %s is a file.", column_setting_names[kind],
                  grid_setting_names[kind]);
    return !bill->repeats || check_repeatable(&bill->series[kind], error);
}

static bool read_start(BillConfig *bill, Error *error) {
    double seconds = 0;
    Timestamp time;
    if (!*bill->start_text)
        return true;
    if (quantity_parse(bill->start_text, UNIT_SECONDS, &seconds, error)) {
        bill->start = (GridStart){START_INTO_SERIES, seconds >= 0 ? ticks_from_s(seconds) : 0};
        return (seconds >= 0 && seconds <= LONGEST_RUN_S) ||
               FAIL(error, "grid_start: %s is out of range; give a date, or a time from 0 to %dd",
                    bill->start_text, LONGEST_RUN_S / 86400);
    }
    const Spelling spelling = {.date_order = bill->date_order, .date_setting = "grid_date_order"};
    if (!time_of_day_scan(bill->start_text, &time) &&
        value_time(bill->start_text, &spelling, 0, &time, error) != SCAN_OK)
        return FAIL_AT(error, "grid_start");
    bill->start = (GridStart){time.has_date ? START_ON_DATE : START_AT_TIME_OF_DAY, time.ticks};
    return true;
}

static void note_idle_settings(const BillConfig *bill, Notes *notes) {
    if (grid_series_varies(&bill->series[GRID_PRICE]) ||
        grid_series_varies(&bill->series[GRID_CARBON]))
        return;
    if (*bill->start_text || bill->repeats || bill->decimal_mark || bill->date_order)
        notes_add(notes, "%s has no effect unless price or carbon_intensity is a series.",
                  *bill->start_text    ? "grid_start"
                  : bill->repeats      ? "grid_repeat"
                  : bill->decimal_mark ? "grid_decimal_mark"
                                       : "grid_date_order");
}

double gpu_price_per_s(const SimConfig *config, size_t pool) {
    const PoolConfig *each = &config->pools[pool];
    return isnan(each->gpu_price) ? each->gpu_hourly_price / 3600
                                  : each->gpu_price / (each->gpu_life_years * 365 * 86400);
}

static bool check_gpu_prices(const SimConfig *config, Notes *notes, Error *error) {
    for (size_t i = 0; i < config->pool_count; i++) {
        const PoolConfig *pool = &config->pools[i];
        if (!isnan(pool->gpu_price) && !isnan(pool->gpu_hourly_price))
            return FAIL(error, "gpu_price: gpu_hourly_price is given too; keep one of the two");
        if (!isnan(pool->gpu_price) && isnan(pool->gpu_life_years))
            return FAIL(error,
                        "gpu_price: say over how long it is written off, with gpu_life_years");
        if (isnan(pool->gpu_price) && !isnan(pool->gpu_life_years))
            notes_add(notes, "gpu_life_years has no effect without gpu_price.");
        if (isnan(gpu_price_per_s(config, i)) != isnan(gpu_price_per_s(config, 0)))
            return FAIL(error,
                        "gpu_price: the GPUs of only one of the pools '%s' and '%s' have a "
                        "price; give each pool one, even if it is 0",
                        config->pools[0].name, pool->name);
    }
    return true;
}

static bool check_deferral(const SimConfig *config, const TenantConfig *tenant, Error *error) {
    enum { MOST_PERIODS_AHEAD = 10000 };
    const DeferralConfig *deferral = &tenant->deferral;
    const GridSeries *series = &config->site.bill.series[deferral_kind(deferral)];
    if (!grid_series_varies(series))
        return FAIL(error, "defer_to: to find %s hours, give %s a time series",
                    defer_names[deferral->to], grid_setting_names[deferral_kind(deferral)]);
    if (isnan(deferral->deadline_s))
        return FAIL(error, "defer_to: say how long a request may take, with defer_deadline");
    if (amount_of(deferral->margin, deferral->deadline_s) >= deferral->deadline_s)
        return FAIL(error, "defer_margin: it takes up the whole of defer_deadline; shorten it");
    if (tenant->workload.max_concurrency != FIELD_UNSET || config->run.steady_state)
        return FAIL(error, "defer_to: holding requests back would stall a closed loop or a steady "
                           "state; give request_rate and duration instead");
    const double span_s =
        (double)(series->edges[series->count] - series->edges[0]) / (double)TICKS_PER_S;
    return deferral->deadline_s / span_s * (double)series->count <= MOST_PERIODS_AHEAD ||
           FAIL(error, "defer_deadline: it spans over %d rows of the series; shorten it",
                MOST_PERIODS_AHEAD);
}

static bool fail_in_workload(const SimConfig *config, const TenantConfig *tenant, Error *error) {
    if (config->tenant_count > 1)
        error_prefix(error, "[workload %s]", tenant->name);
    return false;
}

static bool check_deferrals(const SimConfig *config, Notes *notes, Error *error) {
    for (const TenantConfig *tenant = config->tenants;
         tenant < config->tenants + config->tenant_count; tenant++) {
        if (tenant->deferral.to && !check_deferral(config, tenant, error))
            return fail_in_workload(config, tenant, error);
        if (!tenant->deferral.to)
            unused_note(deferral_fields, &tenant->deferral, sizeof tenant->deferral, "defer_",
                        "defer_to", notes);
    }
    return true;
}

bool bill_resolve(SimConfig *config, Notes *notes, Error *error) {
    BillConfig *bill = &config->site.bill;
    if (!read_series(bill, GRID_PRICE, notes, error) ||
        !read_series(bill, GRID_CARBON, notes, error) || !read_start(bill, error))
        return false;
    note_idle_settings(bill, notes);
    bill->is_kept = bill->series[GRID_PRICE].count || bill->series[GRID_CARBON].count ||
                    !isnan(bill->capacity_price) || !isnan(gpu_price_per_s(config, 0));
    return check_gpu_prices(config, notes, error) && check_deferrals(config, notes, error);
}

void bill_config_free(BillConfig *bill) {
    for (GridKind kind = 0; kind < GRID_KIND_COUNT; kind++)
        grid_series_free(&bill->series[kind]);
}
