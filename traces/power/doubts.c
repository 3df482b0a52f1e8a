#include "traces/power/doubts.h"

#include "base/quantity.h"

#include <math.h>

// A reading may lag by the sensor's 1 s average, which is a tenth of this.
static const double shortest_window_s = 10;
static const double fewest_readings = 10;
// Beyond this, even a 1 s average leaves most of the time unseen.
static const double longest_interval_s = 2;
static const double largest_sampling_error = 0.02;
// Twice the sensor's own error.
static const double largest_disagreement = 0.1;

static void doubt_window(const PowerLog *log, const PowerMeasure *total, Notes *notes) {
    const double each = (double)total->readings / (double)log->device_count;
    if (total->seconds < shortest_window_s || (each < fewest_readings && !total->uses_counter))
        notes_add(
            notes,
            "the window is too short to trust: %s, with %.0f readings of each device; measure "
            "at least %g s and %g readings of steady work",
            SHOW(total->seconds, UNIT_SECONDS), each, shortest_window_s, fewest_readings);
}

static void doubt_sampling(const PowerMeasure *total, Notes *notes) {
    const double error = total->error_j / total->energy_j;
    if (total->uses_counter) {
        if (fabs(total->sampled_j - total->energy_j) > largest_disagreement * total->energy_j)
            notes_add(notes,
                      "the counter gives %s but the readings of power give %s; the counter is "
                      "used, but check both, and their units, over a longer window. In a table, "
                      "--power-column leaves the counter out",
                      SHOW(total->energy_j, UNIT_JOULES), SHOW(total->sampled_j, UNIT_JOULES));
    } else if (total->interval_s > longest_interval_s) {
        notes_add(notes,
                  "the sampling is too coarse to trust: readings %s apart miss peaks, and a "
                  "periodic load can bias them; poll at least once a second, or log an energy "
                  "counter",
                  SHOW(total->interval_s, UNIT_SECONDS));
    } else if (error > largest_sampling_error) {
        notes_add(notes,
                  "the sampling is too coarse for so unsteady a load: the energy's standard error "
                  "is about %s; poll faster or for longer, or log an energy counter",
                  SHOW(error, UNIT_FRACTION));
    }
}

void power_doubts(const PowerLog *log, const PowerMeasure *total, Notes *notes) {
    doubt_window(log, total, notes);
    doubt_sampling(total, notes);
    if (total->gaps)
        notes_add(notes, "%s gap%s in the readings, of up to %s for one device; %s",
                  number_count((double)total->gaps).chars, total->gaps == 1 ? "" : "s",
                  SHOW(total->gap_s, UNIT_SECONDS),
                  total->uses_counter
                      ? "the energy counter covers those that lie between two of its readings"
                      : "those that lie between two readings are filled with a straight line");
    if (total->resets)
        notes_add(notes,
                  "the energy counter is reset %s time%s; the readings of power, or else the mean "
                  "power, fill each gap",
                  number_count((double)total->resets).chars, total->resets == 1 ? "" : "s");
}
