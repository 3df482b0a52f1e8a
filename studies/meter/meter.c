#include "studies/meter/meter.h"

#include "base/memory.h"
#include "studies/meter/metering.h"
#include "traces/power/doubts.h"

#include <math.h>
#include <stdlib.h>

const char *const meter_boundary_names[] = {"gpu", "node", "facility", NULL};

static bool find_window(Metering *metering, Notes *warnings, Error *error) {
    const PowerLog *log = metering->log;
    const MeterFacts *facts = metering->facts;
    metering->to_s = log->duration_s;
    if (*facts->from && !power_log_time(log, facts->from, &metering->from_s, error))
        return FAIL_AT(error, "--from");
    if (*facts->to && !power_log_time(log, facts->to, &metering->to_s, error))
        return FAIL_AT(error, "--to");
    if (*facts->from && *facts->to && metering->to_s <= metering->from_s)
        return FAIL(error, "--to: %s is not after --from, %s; swap them", facts->to, facts->from);
    const double outside_s = fmax(-metering->from_s, 0) + fmax(metering->to_s - log->duration_s, 0);
    if (outside_s > 1e-3)
        notes_add(warnings, "%s of the window lies outside the log, and is not counted",
                  SHOW(outside_s, UNIT_SECONDS));
    metering->from_s = fmax(metering->from_s, 0);
    metering->to_s = fmin(metering->to_s, log->duration_s);
    return true;
}

static void warn_of_short_devices(const Metering *metering, Notes *warnings) {
    const double window_s = metering->to_s - metering->from_s;
    size_t count = 0, first = 0;
    for (size_t i = metering->log->device_count; i-- > 0;) {
        if (metering->each[i].seconds < window_s - 0.9 * metering->each[i].interval_s) {
            count++;
            first = i;
        }
    }
    if (count)
        notes_add(warnings,
                  "%zu device%s readings for only part of the window ('%.60s' for %s of %s), and "
                  "the rest is not counted; narrow it with --from and --to",
                  count, count == 1 ? " has" : "s have", metering->log->devices[first].name,
                  SHOW(metering->each[first].seconds, UNIT_SECONDS), SHOW(window_s, UNIT_SECONDS));
}

const char *metering_boundary(const Metering *metering) {
    return meter_boundary_names[GREATER(metering->facts->boundary, BOUNDARY_GPU)];
}

double metering_above_idle_j(const Metering *metering) {
    double joules = metering->total.energy_j;
    for (size_t i = 0; i < metering->log->device_count; i++)
        joules -= metering->facts->idle_w * metering->each[i].seconds;
    return joules;
}

static void describe(const Metering *metering, Document *document) {
    power_doubts(metering->log, &metering->total, &document->warnings);
    warn_of_short_devices(metering, &document->warnings);
    if (metering_above_idle_j(metering) < 0)
        notes_add(&document->warnings,
                  "--idle-power is above the mean power; give it for one device, not for all");
    metering_add_text(metering, document);
    metering_add_data(metering, document);
}

bool meter_describe(const char *path, const PowerLog *log, const MeterFacts *facts,
                    Document *document, Error *error) {
    Metering metering = {.path = text_equal(path, "-") ? "standard input" : path,
                         .log = log,
                         .facts = facts,
                         .each = NEW(PowerMeasure, log->device_count)};
    notes_add_all(&document->warnings, &log->notes);
    const bool ok = find_window(&metering, &document->warnings, error) &&
                    (power_measure_log(log, metering.from_s, metering.to_s, &metering.total,
                                       metering.each, error) ||
                     FAIL_AT(error, "%s", metering.path));
    if (ok)
        describe(&metering, document);
    free(metering.each);
    return ok;
}
