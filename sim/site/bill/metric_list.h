// The bill's metrics; see sim/results/metric_list.h.

// clang-format off
METRIC(COST_ELECTRICITY, "cost.electricity", "money", HIGHER, "Facility energy at the price of its hour; for a workload, only its own energy above idle. Null without a price")
METRIC(COST_IDLE, "cost.idle", "money", HIGHER, "The cost of the electricity that belongs to no request")
METRIC(COST_GPUS, "cost.gpus", "money", HIGHER, "Every GPU's price over the run, busy or not; null without one")
METRIC(COST_CAPACITY, "cost.capacity", "money", HIGHER, "Provisioned kW over the run; null without capacity_price")
METRIC(COST_TOTAL, "cost.total", "money", HIGHER, "Electricity, GPUs and capacity, where they have prices; workloads share the common costs in proportion to their energy")
METRIC(COST_PER_MILLION, "cost.per_million_tokens", "money", HIGHER, "The total, for a million output tokens")
METRIC(COST_MEAN_PRICE, "cost.mean_per_kwh", "money", HIGHER, "The price, weighted by energy")
METRIC(CARBON_KG, "carbon.kg", "kg", HIGHER, "Facility energy at the intensity of its hour; for a workload, only its own energy above idle. Null without an intensity")
METRIC(CARBON_IDLE_KG, "carbon.idle_kg", "kg", HIGHER, "The carbon that belongs to no request")
METRIC(CARBON_PER_MILLION, "carbon.g_per_million_tokens", "g", HIGHER, "Carbon for a million output tokens")
METRIC(CARBON_MEAN_INTENSITY, "carbon.mean_g_per_kwh", "g/kWh", HIGHER, "The intensity, weighted by energy")
METRIC(DEFERRED, "deferral.requests", "count", NEITHER, "Requests held back for a cleaner or cheaper hour; null without defer_to")
METRIC(DEFERRAL_DELAY, "deferral.mean_delay_s", "s", NEITHER, "How long deferred requests were held; their latencies count from their release")
METRIC(DEFERRAL_MISSED, "deferral.missed", "count", HIGHER, "Deferrable requests that were rejected, or finished after their deadline")
// clang-format on
