#include "studies/calibration/bench/bench_power.h"

#include "base/memory.h"
#include "traces/power/measure.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>

// The benchmark dates its result, to the second, after it has worked out its figures.
static const double shortest_lag_s = 5, longest_lag_s = 30;
// What a log of one benchmark may hold beside it: start-up, a trial request, idling.
static const double longest_margin_s = 180;
static const double least_coverage = 0.9;
// A card that is not the benchmark's draws less than this share of one that is.
static const double bystander_share = 0.8;

static double energy_in(const PowerLog *log, double from_s, double length_s) {
    double joules = 0;
    for (size_t i = 0; i < log->device_count; i++)
        joules +=
            fmax(power_measure_device(&log->devices[i], from_s, from_s + length_s).energy_j, 0);
    return joules;
}

// The start, within a range, of the stretch that holds most energy.
static double busiest_start(const PowerLog *log, double earliest_s, double latest_s,
                            double length_s) {
    enum { TRIES = 60, REFINEMENTS = 2 };
    double best_s = latest_s, most_j = 0;
    for (int refinement = 0; refinement < REFINEMENTS; refinement++) {
        const double step_s = (latest_s - earliest_s) / TRIES;
        for (int i = 0; i <= TRIES; i++) {
            const double start_s = latest_s - i * step_s,
                         joules = energy_in(log, start_s, length_s);
            best_s = joules > most_j ? start_s : best_s;
            most_j = fmax(most_j, joules);
        }
        earliest_s = fmax(earliest_s, best_s - step_s);
        latest_s = fmin(latest_s, best_s + step_s);
    }
    return best_s;
}

// Where the result's date lies in the log; NaN if either has none.
static double date_in(const PowerLog *log, const BenchResult *result) {
    Timestamp date;
    const char *rest = NULL;
    if (!log->origin.has_date ||
        timestamp_scan(result->date, DATE_ORDER_AUTO, &date, &rest) != SCAN_OK)
        return NAN;
    return timestamp_to_s(date) - timestamp_to_s(log->origin);
}

static bool find_start(const PowerLog *log, const BenchResult *result, double *start_s,
                       Notes *notes, Error *error) {
    const double length_s = result->duration_s, last_start_s = log->duration_s - length_s;
    const double dated_s = date_in(log, result) - length_s;
    const double lag_s = fmin(fmax(length_s / 2, shortest_lag_s), longest_lag_s);
    if (dated_s + length_s > 0 && dated_s - lag_s < log->duration_s) {
        if (log->origin.has_zone)
            notes_add(notes, "The result's date has no time zone, and is taken as UTC to find the "
                             "run in the log. If its machine keeps another time, give --from.");
        const double earliest_s = fmax(dated_s - lag_s, fmin(dated_s, 0));
        // A search would slide a run back into a log that ends too soon.
        const bool ends_too_soon = dated_s - shortest_lag_s > last_start_s;
        *start_s = ends_too_soon ? dated_s : busiest_start(log, earliest_s, dated_s + 1, length_s);
        return true;
    }
    if (last_start_s > longest_margin_s)
        return FAIL(error,
                    "it does not cover the benchmark's date (%s), and is too long to be of this "
                    "run alone; say where the run began with --from",
                    result->date[0] ? result->date : "none");
    *start_s = busiest_start(log, 0, fmax(last_start_s, 0), length_s);
    notes_add(notes,
              "The power log does not cover the benchmark's date, so its busiest %s is taken, from "
              "%s on. Check that it is of this run, or give --from.",
              quantity_rounded(length_s, UNIT_SECONDS).chars,
              quantity_rounded(*start_s, UNIT_SECONDS).chars);
    return true;
}

static bool mean_of_busiest(double *watts, size_t devices, size_t gpus, double *mean_w,
                            Notes *notes, Error *error) {
    gsl_sort(watts, 1, devices);
    const size_t first = devices - gpus;
    if (first > 0 && watts[first - 1] > bystander_share * watts[first])
        return FAIL(error,
                    "more than %zu of its %zu GPUs look busy; give the server's "
                    "--tensor-parallel-size and --replicas, or name its GPUs with --device",
                    gpus, devices);
    if (first > 0)
        notes_add(notes, "Of the log's %zu GPUs, the busiest %zu are taken as the server's.",
                  devices, gpus);
    *mean_w = 0;
    for (size_t i = first; i < devices; i++)
        *mean_w += watts[i] / (double)gpus;
    return true;
}

static bool measure_each(const PowerLog *log, double start_s, double length_s, double *watts,
                         Notes *notes, Error *error) {
    for (size_t i = 0; i < log->device_count; i++) {
        const PowerMeasure measure =
            power_measure_device(&log->devices[i], start_s, start_s + length_s);
        const double covered_s = isnan(measure.mean_w) ? 0 : measure.seconds - measure.gap_s;
        if (covered_s < least_coverage * length_s)
            return FAIL(error,
                        "its readings of GPU %s cover %s of the benchmark's %s; log from before "
                        "the run until after it",
                        log->devices[i].name,
                        quantity_rounded(fmax(covered_s, 0), UNIT_SECONDS).chars,
                        quantity_rounded(length_s, UNIT_SECONDS).chars);
        if (measure.readings < 50 || length_s < 20)
            notes_add(notes, "The benchmark is too short, or the log too sparse, for its power to "
                             "be trusted; run for a minute, and poll every 100 ms.");
        watts[i] = measure.mean_w;
    }
    return true;
}

bool bench_mean_power(const PowerLog *log, const BenchResult *result, const char *from,
                      int64_t gpus, double *watts, Notes *notes, Error *error) {
    if (log->device_count < (size_t)gpus)
        return FAIL(error, "the server has %d GPUs, but this log has %zu; log them all", (int)gpus,
                    log->device_count);
    double start_s = 0;
    if (!(from ? power_log_time(log, from, &start_s, error) || FAIL_AT(error, "--from")
               : find_start(log, result, &start_s, notes, error)))
        return false;
    double *each = NEW(double, log->device_count);
    const bool ok = measure_each(log, start_s, result->duration_s, each, notes, error) &&
                    mean_of_busiest(each, log->device_count, (size_t)gpus, watts, notes, error);
    free(each);
    return ok;
}
