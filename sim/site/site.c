#include "sim/site/site.h"

#include "base/memory.h"

#include <stdlib.h>

Site *site_new(Fleet *fleet, const Traffic *traffic, const Observer *observer) {
    Site *site = NEW(Site, 1);
    site->fleet = fleet;
    site->observer = observer;
    site->rows = rows_lay_out(fleet);
    site->meter = row_meter_new(&site->rows, ticks_from_s(fleet->config->site.peak_window_s));
    site->shown = row_meter_new(&site->rows, site->meter.window);
    site->timeline = NEW(Timeline, 1);
    site->peak_w = NEW(double, site->rows.count);
    site->energy_at_opening = NEW(Energy, site->rows.segment_count);
    if (site_has_budget(&fleet->config->site) || site_has_heat(&fleet->config->site))
        site->watch = watch_new(fleet, &site->rows);
    site->bill = bill_new(fleet, traffic);
    site->sensor = sensor_new(fleet, &site->rows);
    return site;
}

void site_free(Site *site) {
    if (site->watch)
        watch_free(site->watch);
    bill_free(site->bill);
    sensor_free(site->sensor);
    row_meter_free(&site->meter);
    row_meter_free(&site->shown);
    rows_free(&site->rows);
    free(site->timeline);
    free(site->peak_w);
    free(site->energy_at_opening);
    free(site);
}

// A short last window counts as a meter would see it: filled out with the idle power that follows.
static double full_window_w(const Site *site, const PowerSample *sample, size_t row) {
    if (sample->window == site->meter.window)
        return sample->node_w[row];
    const double share = (double)sample->window / (double)site->meter.window;
    return share * sample->node_w[row] + (1 - share) * row_resting_w(&site->rows.rows[row]);
}

static void take_sample(Site *site, const PowerSample *sample) {
    const Fleet *fleet = site->fleet;
    const Ticks last_start = sample->start + sample->window * (sample->windows - 1);
    const bool counts = fleet->window.is_open && last_start >= fleet->window.opened_at;
    TimelineBucket each = {.seconds = ticks_to_s(sample->window)};
    for (size_t row = 0; row < sample->row_count; row++) {
        const double watts = full_window_w(site, sample, row);
        each.gpu_j += sample->gpu_w[row] * each.seconds;
        each.node_j += sample->node_w[row] * each.seconds;
        each.peak_row_w = GREATER(each.peak_row_w, watts);
        if (counts)
            site->peak_w[row] = GREATER(site->peak_w[row], watts);
    }
    timeline_add(site->timeline, &each, sample->windows);
    if (pue_varies(&fleet->config->site) && fleet->window.is_open) {
        pue_meter_add(&site->pue, &fleet->config->site, sample, fleet->window.opened_at);
        bill_on_power(site->bill, sample);
    }
}

static void show_sample(Site *site, const PowerSample *sample) {
    site->observer->on_power(site->observer->user, sample);
}

// False if the run is to stop.
static bool read_meter(Site *site, RowMeter *meter, void take(Site *, const PowerSample *),
                       Ticks now) {
    enum { READINGS_BETWEEN_POLLS = 1 << 20 }; // one leap may span any number of windows
    size_t readings = 0;
    for (PowerSample sample; row_meter_next(meter, now, &sample);) {
        take(site, &sample);
        readings += sample.row_count;
        if (readings % READINGS_BETWEEN_POLLS < sample.row_count &&
            observer_stops(site->observer, &site->fleet->error)) {
            site->fleet->has_failed = true;
            return false;
        }
    }
    return true;
}

static bool read_for_observer(Site *site, Ticks now) {
    return !site->observer->on_power || read_meter(site, &site->shown, show_sample, now);
}

void site_show_until(Site *site, Ticks now, bool has_control) {
    if (read_for_observer(site, now) && site->watch)
        watch_sleeps_through(site->watch, now, has_control);
}

Ticks site_sample_until(Site *site, Ticks now, bool has_control) {
    if (!read_meter(site, &site->meter, take_sample, now) || !read_for_observer(site, now))
        return now;
    const Ticks for_bill = bill_sample_until(site->bill, now);
    const Ticks for_sensor = sensor_sample_until(site->sensor, now);
    if (site->watch && watch_sleeps_through(site->watch, now, has_control))
        return now;
    return LESSER(site->meter.read_until + site->meter.window, LESSER(for_bill, for_sensor));
}

Ticks site_next_wake(const Site *site) {
    return site->watch ? watch_next_wake(site->watch) : TICKS_NEVER;
}

bool site_wake(Site *site) {
    return watch_wake(site->watch);
}

void site_apply_change(Site *site, const Change *change) {
    watch_apply_change(site->watch, change);
}

Ticks site_release_time(Site *site, const Sequence *sequence, Ticks now) {
    return site->bill ? bill_release_time(site->bill, sequence, now) : now;
}

int32_t site_reroute(Site *site, const Pool *pool, int32_t chosen, Priority priority) {
    return site->watch ? watch_route(site->watch, pool, chosen, priority) : chosen;
}

void site_on_request(Site *site, const RequestEnd *end) {
    if (site->bill)
        bill_on_request(site->bill, end);
}

void site_open_window(Site *site, Ticks now) {
    for (size_t i = 0; i < site->rows.segment_count; i++)
        site->energy_at_opening[i] = segment_energy(&site->rows.segments[i], now);
    bill_open_window(site->bill, now);
    sensor_open_window(site->sensor, now);
}

double site_finish(Site *site, Ticks end) {
    PowerSample sample;
    if (row_meter_last(&site->meter, end, &sample))
        take_sample(site, &sample);
    if (site->observer->on_power && row_meter_last(&site->shown, end, &sample))
        show_sample(site, &sample);
    if (site->watch)
        watch_finish(site->watch, end);
    bill_finish(site->bill, end);
    sensor_finish(site->sensor, end);
    return pue_meter_mean(&site->pue, &site->fleet->config->site);
}

size_t site_row_count(const Site *site) {
    return site->rows.count;
}

RowStatus site_row_status(const Site *site, size_t row) {
    return watch_row_status(site->watch, &site->rows, row);
}

double site_pue_at(const Site *site, double node_w) {
    const SiteConfig *config = &site->fleet->config->site;
    return pue_varies(config) && node_w > 0 ? pue_facility_w(config, node_w) / node_w : config->pue;
}
