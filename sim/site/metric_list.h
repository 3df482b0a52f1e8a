// The site's metrics; see sim/results/metric_list.h.

// clang-format off
METRIC(MEAN_PUE, "energy.facility.pue", "ratio", HIGHER, "Facility energy over node energy")
METRIC(ROW_MEAN_W, "power.row.mean_w", "W", HIGHER, "Node power, without PUE, of the row with the highest peak")
METRIC(ROW_PEAK_W, "power.row.peak_w", "W", HIGHER, "That row's highest mean over consecutive windows of peak_window")
METRIC(ROW_NAMEPLATE_W, "power.row.nameplate_w", "W", NEITHER, "That row's rating, pro rata for a part-filled node")

METRIC(ROW_BUDGET_W, "row.budget_w", "W", NEITHER, "Each row's budget, before any scheduled change; this and the other row metrics are null without one")
METRIC(ROW_PEAK_1S_W, "row.peak_1s_w", "W", HIGHER, "Any row's highest reading; rows are read once a second")
METRIC(ROW_PEAK_10S_W, "row.peak_10s_w", "W", HIGHER, "Any row's highest mean of 10 consecutive readings")
METRIC(ROW_PEAK_60S_W, "row.peak_60s_w", "W", HIGHER, "Any row's highest mean of 60 consecutive readings")
METRIC(ROW_RAMP_2S_W, "row.ramp_2s_w", "W", HIGHER, "Any row's largest rise within 2 s")
METRIC(ROW_RAMP_40S_W, "row.ramp_40s_w", "W", HIGHER, "Any row's largest rise within 40 s")
METRIC(ROW_OVER_BUDGET, "row.over_budget_s", "s", HIGHER, "Time in which any row read above its budget")
METRIC(ROW_THROTTLED, "row.throttled_fraction", "share", HIGHER, "GPU time under a cap, a lock or the brake of the row policy")
METRIC(ROW_BRAKES, "row.brakes", "count", HIGHER, "Times that a row's brake came on")
METRIC(ROW_REROUTED, "row.rerouted", "count", NEITHER, "Requests that the row policy sent to another replica than the router's")
METRIC(ROW_TRIPS, "row.trips", "count", HIGHER, "Times that a breaker tripped; the run goes on as if it had been closed again at once")
METRIC(ROW_FIRST_TRIP, "row.first_trip_s", "s", LOWER, "The time from the first arrival to the first trip; null if there is none")
METRIC(ROW_NEXT_TRIP, "row.next_trip_s", "s", LOWER, "When a breaker that has not tripped, but is still heating at the last arrival, would trip at that pace; otherwise null")
METRIC(ROW_BREAKER_PEAK, "row.breaker_peak_fraction", "share", HIGHER, "The nearest that any breaker came to tripping")

METRIC(HEAT_INLET_PEAK, "heat.inlet_peak_c", "C", HIGHER, "The warmest air that any row breathed; this and the other heat metrics are null without row_cooling")
METRIC(HEAT_GPU_PEAK, "heat.gpu_peak_c", "C", HIGHER, "The hottest that any GPU became")
METRIC(HEAT_OVER_COOLING, "heat.over_cooling_s", "s", HIGHER, "Time in which any row made more heat than its cooling could take")
METRIC(HEAT_THROTTLED, "heat.throttled_fraction", "share", HIGHER, "GPU time at a clock lowered for temperature")
// clang-format on

#include "sim/site/bill/metric_list.h"
#include "sim/site/sensor/metric_list.h"
