// Runs one row's policy: shows it readings that are a lag old, and holds its orders for a delay.
#pragma once

#include "sim/config/site/site_config.h"
#include "sim/row_control.h"

// One second's readings.
typedef struct {
    double power_w, inlet_c;
    MemberReading *members;
} Telemetry;

typedef struct {
    const PolicyChoice *choice;
    size_t count; // of members
    int32_t lag_s, delay_s;
    int64_t second;
    void *state, *earlier_state;
    Telemetry *telemetry; // a ring of lag_s + 1
    RowLimit **under_way; // a ring of delay_s + 1; NULL for a second without new orders
    RowOrders orders;
    RowLimit *sent;
    int64_t brake_due, quiet_from; // seconds

    // What has reached the GPUs.
    RowLimit *limits;
    double brake_clock_share;
} Controller;

// `avoided` is the caller's, with a place for each member.
Controller controller_new(const SiteConfig *site, size_t count, bool *avoided);
void controller_free(Controller *controller);

// Takes the readings of the last `seconds`, which were all alike.
void controller_record(Controller *controller, const Telemetry *fresh, int64_t seconds);
// Asks the policy, once `reading` has its limits and members. True if orders reach the GPUs now.
bool controller_decide(Controller *controller, RowReading reading);
// Whether the same readings again would change nothing.
bool controller_is_quiet(const Controller *controller);
