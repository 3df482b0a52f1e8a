#include "studies/calibration/fit/lab.h"

#include "studies/calibration/tables/metric_roles.h"

#define UNKNOWN(member, most, spread)                                                              \
    COEFFICIENT(Lab, false, #member, member, UNIT_NONE, 0, most, spread, SHARED_BY_NONE, .help = "")

// The spreads and the usual values are assumed. The spreads are narrower than labs really differ,
// since a lab's many rows would otherwise pull the whole of any misfit into its own unknowns.
const Coefficient lab_coefficients[] = {
    UNKNOWN(sensor_gain, 2, 0.012),
    UNKNOWN(host_slowdown, 10, 0.04),
    UNKNOWN(unstated_context_tokens, 1e4, 0.7),
    UNKNOWN(client_delay_s, 1, 1),
    {.spread = 0},
};

const Lab usual_lab = {
    .sensor_gain = 1, .host_slowdown = 1, .unstated_context_tokens = 10, .client_delay_s = 0.003};

void lab_deploy(const Lab *lab, Deployment *deployment) {
    deployment->gpu.host_slowdown *= lab->host_slowdown;
    deployment->gpu.sequence_tokens += lab->unstated_context_tokens;
}

double lab_reading(const Lab *lab, MetricId metric, double figure) {
    if (role_is_about_energy(metric_role(metric)))
        return figure * lab->sensor_gain;
    return metric_waits_for_client(metric) ? figure + 1e3 * lab->client_delay_s : figure;
}
