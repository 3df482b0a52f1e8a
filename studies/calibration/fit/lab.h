// What sets one lab's measurements apart from another's, and that its table doesn't state. A fit
// over several labs finds these along with the cards and engines, which then need not explain them.
// They are never written to a file.
#pragma once

#include "models/deployment.h"
#include "sim/results/metrics.h"

typedef struct {
    double sensor_gain, host_slowdown, unstated_context_tokens, client_delay_s;
} Lab;

extern const Coefficient lab_coefficients[];
// What is expected of a lab before its rows are seen.
extern const Lab usual_lab;

// Runs the deployment on that lab's hosts and contexts.
void lab_deploy(const Lab *lab, Deployment *deployment);
// What that lab would report for a true figure.
double lab_reading(const Lab *lab, MetricId metric, double figure);
