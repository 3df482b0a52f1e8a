#include "sim/config/site/site_config.h"

#define NUMBER(key, member, ...) FIELD_NUMBER(SiteConfig, key, member, __VA_ARGS__)

const Field site_fields[] = {
    NUMBER("pue", pue, UNIT_NONE, 1, 10, .fallback = "1.3", .topic = "site",
           .help = "Facility power over node power; at full load, if it varies with load"),
    NUMBER("pue_fixed_share", pue_fixed_share, UNIT_FRACTION, 0, 1, .fallback = "0",
           .help = "The share of the overhead at full load that is drawn whatever the load"),
    NUMBER("pue_square_share", pue_square_share, UNIT_FRACTION, 0, 1, .fallback = "0",
           .help = "The share of the overhead at full load that follows the square of the load"),
    FIELD_INTEGER(SiteConfig, "gpus_per_node", gpus_per_node, 1, 1024,
                  .unset_means = "the card's usual node",
                  .help = "The GPUs in each node; the host's power is in proportion to them"),
    FIELD_INTEGER(SiteConfig, "nodes_per_row", nodes_per_row, 1, MOST_NODES_PER_ROW,
                  .unset_means = "one row", .help = "Nodes that share a breaker"),
    NUMBER("peak_window", peak_window_s, UNIT_SECONDS, 1e-3, 86400, .fallback = "1s",
           .help = "The averaging window of row peaks and of the timeline"),

    FIELD_AMOUNT(SiteConfig, "row_budget", row_budget, UNIT_WATTS, 1, 1e10,
                 .unset_means = "no budget or breaker",
                 .help = "The node power that each row may draw; a percentage is of its nameplate"),
    FIELD_AMOUNT(SiteConfig, "breaker_rating", breaker.rating, UNIT_WATTS, 1, 1e10,
                 .unset_means = "row_budget",
                 .help = "The power above which the breaker heats; a percentage is of row_budget"),
    // Row panels bear 10% too much for about 17 minutes (Wu et al., Dynamo, ISCA 2016).
    NUMBER("breaker_trip_time", breaker.trip_time_s, UNIT_SECONDS, 0.1, 1e6, .fallback = "1020s",
           .help = "How long the breaker bears a 10% overload; twice the overload trips it four "
                   "times as soon"),
    NUMBER("breaker_cooling_time", breaker.cooling_time_s, UNIT_SECONDS, 1, 1e6, .fallback = "300s",
           .help = "How long the breaker takes to cool from nearly tripping (assumed)"),
    FIELD_CUSTOM(SiteConfig, "row_policy", row_policy, &policy_codecs[POLICY_ROW],
                 .fallback = "none", .topic = "row-policies",
                 .help = "What holds each row within its budget"),
    NUMBER("row_telemetry_lag", telemetry_lag_s, UNIT_SECONDS, 0, 600,
           .unset_means = "the policy's",
           .help = "The age of the power readings that the row policy acts on"),
    NUMBER("row_actuation_delay", actuation_delay_s, UNIT_SECONDS, 0, 600,
           .unset_means = "the policy's",
           .help = "How long the row policy's orders take to reach the GPUs"),

    FIELD_AMOUNT(SiteConfig, "row_cooling", row_cooling, UNIT_WATTS, 1, 1e10,
                 .unset_means = "heat is not simulated", .topic = "heat",
                 .help =
                     "The heat that each row's cooling can take; a percentage is of its nameplate"),
    NUMBER("heat_supply", heat.supply_c, UNIT_CELSIUS, 0, 60, .fallback = "24",
           .help = "The temperature of the air that the cooling supplies (assumed)"),
    NUMBER("heat_leak_rise", heat.leak_rise_c, UNIT_CELSIUS, 0, 50, .fallback = "4",
           .help = "What leaking exhaust adds to the inlet at the cooling limit (assumed)"),
    NUMBER("heat_exhaust_rise", heat.exhaust_rise_c, UNIT_CELSIUS, 0, 100, .fallback = "20",
           .help = "How much warmer exhaust is than the inlet; past the cooling limit, nodes draw "
                   "it back in (assumed)"),
    NUMBER("heat_inlet_time", heat.inlet_time_s, UNIT_SECONDS, 0.1, 86400, .fallback = "120s",
           .help = "The time constant of the inlet's temperature (assumed)"),
    NUMBER("heat_gpu_rise", heat.gpu_rise_c, UNIT_CELSIUS, 1, 150, .fallback = "50",
           .help = "How far above the inlet an average GPU settles at its rated power (assumed)"),
    NUMBER("heat_gpu_spread", heat.gpu_spread, UNIT_FRACTION, 0, 0.9, .fallback = "10%",
           .help = "How far a replica's heat_gpu_rise may differ from the average (assumed)"),
    NUMBER("heat_gpu_time", heat.gpu_time_s, UNIT_SECONDS, 0.1, 86400, .fallback = "20s",
           .help = "The time constant of a GPU's rise (assumed)"),
    NUMBER("heat_throttle", heat.throttle_c, UNIT_CELSIUS, 30, 150, .fallback = "85",
           .help = "The temperature at which a GPU lowers its own clock (assumed)"),
    {0},
};
