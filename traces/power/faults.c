// Readings that cannot be true: power that no such device draws, and a counter that leaves its
// course and then returns to it. Each is judged against the rest of its own device's readings.
#include "base/memory.h"
#include "base/quantity.h"
#include "traces/power/collector.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

// All assumed. A server at full load draws under ten times what it does idle, but one that is
// switched off may draw a few watts, so only a brief excess counts unless it is absurd.
enum {
    GPU_RATIO = 3,
    SPIKE_RATIO = 15,
    ABSURD_RATIO = 1000,
    BRIEF_READINGS = 3,
    LONGEST_DIP = 1000
};

// NaN if there are none. Reorders them.
static double median(double *values, size_t count) {
    return count ? gsl_stats_select(values, 1, count, (count - 1) / 2) : NAN;
}

static double usual_power_w(const PowerDevice *device) {
    double *values = NEW(double, device->count);
    size_t count = 0;
    for (size_t i = 0; i < device->count; i++)
        if (device->readings[i].watts > 0)
            values[count++] = device->readings[i].watts;
    const double usual_w = median(values, count);
    free(values);
    return usual_w;
}

static bool exceeds(double watts, double usual_w, double ratio) {
    return watts > MOST_GPU_W && watts > ratio * usual_w;
}

static bool are_cards(const Collector *collector) {
    return collector->log->is_of_gpus || collector->has_cards;
}

// Assumed: no card passes 1,700 W, and even a low cap is overshot by less than three times.
static bool overshoots(const Collector *collector, double watts, double usual_w) {
    const double most_w = 1700, limit_w = collector->limit_w > 0 ? collector->limit_w : most_w;
    return watts > fmin(GPU_RATIO * limit_w, most_w) && watts > 2 * usual_w;
}

static int64_t drop_spikes(const Collector *collector, PowerDevice *device, double *highest_w) {
    const double usual_w = usual_power_w(device);
    const bool is_card = are_cards(collector) && usual_w < MOST_GPU_W;
    PowerReading *const end = device->readings + device->count;
    int64_t count = 0;
    for (PowerReading *each = device->readings, *after = NULL; each < end;) {
        for (after = each;
             after < end && (exceeds(after->peak_w, usual_w, is_card ? GPU_RATIO : SPIKE_RATIO) ||
                             (is_card && overshoots(collector, after->peak_w, usual_w)));)
            after++;
        const bool is_brief = after - each <= BRIEF_READINGS;
        for (; each < after; each++) {
            if (is_brief || exceeds(each->peak_w, usual_w, is_card ? GPU_RATIO : ABSURD_RATIO)) {
                *highest_w = fmax(*highest_w, each->peak_w);
                each->watts = each->peak_w = NAN;
                count++;
            }
        }
        each += each < end;
    }
    return count;
}

// A peak that cannot be ruled out, but is far above the device's other readings or a card's limit.
static void doubt_peak(Collector *collector, const PowerDevice *device) {
    const double least_w = 1000; // assumed
    double peak_w = 0, next_w = 0;
    for (size_t i = 0; i < device->count; i++) {
        const double watts = fmax(device->readings[i].peak_w, 0);
        next_w = fmax(next_w, fmin(peak_w, watts));
        peak_w = fmax(peak_w, watts);
    }
    const bool has_limit = are_cards(collector) && collector->limit_w > 0;
    const double most_w =
        has_limit ? 1.5 * fmax(collector->limit_w, next_w) : fmax(least_w, 2 * next_w);
    if (peak_w > most_w && next_w > 0)
        notes_add(&collector->log->notes,
                  "%s: one reading of '%.60s', %s, is far above %s, and is kept; if it is a fault, "
                  "write N/A for it, or leave it out with --from or --to",
                  collector->path, device->name, SHOW(peak_w, UNIT_WATTS),
                  has_limit ? "its power limit" : "all others");
}

// A card that is running never draws nothing, so a brief 0 is a failed reading.
static int64_t drop_zeros(PowerDevice *device) {
    PowerReading *readings = device->readings;
    int64_t count = 0;
    for (size_t first = 0, end = 0; first < device->count; first = end + 1) {
        for (end = first; end < device->count && readings[end].watts == 0;)
            end++;
        const bool is_amid_readings = first && readings[first - 1].watts > 0 &&
                                      end < device->count && readings[end].watts > 0;
        for (size_t i = first; is_amid_readings && end - first <= BRIEF_READINGS && i < end;
             i++, count++)
            readings[i].watts = readings[i].peak_w = NAN;
    }
    return count;
}

// The readings that have a counter.
typedef struct {
    PowerReading **at;
    size_t count;
    double usual_w; // the median rise; NaN if there is none to go by
} Counter;

static double rate_w(const Counter *counter, size_t from, size_t to) {
    return (counter->at[to]->counter_j - counter->at[from]->counter_j) /
           (counter->at[to]->time_s - counter->at[from]->time_s);
}

static Counter counter_of(PowerDevice *device) {
    Counter counter = {.at = NEW(PowerReading *, device->count)};
    for (size_t i = 0; i < device->count; i++)
        if (!isnan(device->readings[i].counter_j))
            counter.at[counter.count++] = &device->readings[i];
    double *rates_w = NEW(double, counter.count);
    size_t rises = 0;
    for (size_t i = 1; i < counter.count; i++)
        if (rate_w(&counter, i - 1, i) > 0 && counter.at[i - 1]->counter_j > 0 &&
            (i < 2 || rate_w(&counter, i - 2, i - 1) >= 0))
            rates_w[rises++] = rate_w(&counter, i - 1, i);
    counter.usual_w = median(rates_w, rises);
    free(rates_w);
    return counter;
}

// After a reset a counter climbs back step by step; after a misreading it jumps back. Gives the
// reading at which it is back, or `low` for a reset.
static size_t end_of_dip(const Counter *counter, size_t good, size_t low) {
    const double good_j = counter->at[good]->counter_j, low_j = counter->at[low]->counter_j;
    size_t back = low + 1;
    while (back < counter->count && back - low <= LONGEST_DIP &&
           counter->at[back]->counter_j < good_j)
        back++;
    if (back == counter->count || back - low > LONGEST_DIP)
        return low;
    if (low_j > good_j / 2 && back - low <= BRIEF_READINGS)
        return back;
    const double jump_j = counter->at[back]->counter_j - counter->at[back - 1]->counter_j;
    const bool jump_is_usual = fabs(rate_w(counter, back - 1, back) - counter->usual_w) <=
                               fabs(rate_w(counter, good, back) - counter->usual_w);
    return jump_j >= (good_j - low_j) / 2 && !jump_is_usual ? back : low;
}

// Gives the reading at which a counter that leapt ahead is back on its course, or else `high`.
static size_t end_of_leap(const Counter *counter, size_t good, size_t high) {
    const double leap_w = rate_w(counter, good, high), good_j = counter->at[good]->counter_j;
    if (!(leap_w > GPU_RATIO * counter->usual_w))
        return high;
    size_t back = high + 1;
    while (back < counter->count && back - high < BRIEF_READINGS &&
           rate_w(counter, high, back) >= 0)
        back++;
    if (back == counter->count)
        return exceeds(leap_w, counter->usual_w, ABSURD_RATIO) ? back : high;
    return rate_w(counter, high, back) < 0 && good_j > 0 && rate_w(counter, good, back) >= 0 ? back
                                                                                             : high;
}

// The first good reading, past any that read nothing before the counter shows its true total.
static size_t first_good(const Counter *counter) {
    size_t first = 1;
    while (first < counter->count && counter->at[first]->counter_j == counter->at[0]->counter_j)
        first++;
    const bool leaps = first < counter->count &&
                       counter->at[0]->counter_j < counter->at[first]->counter_j / 2 &&
                       exceeds(rate_w(counter, 0, first), counter->usual_w, SPIKE_RATIO);
    return leaps && end_of_leap(counter, first - 1, first) == first &&
                   (first + 1 == counter->count || rate_w(counter, first, first + 1) >= 0)
               ? first
               : 0;
}

// A column that keeps falling is no counter, and is not made to look like one.
static int64_t drop_misreadings(PowerDevice *device) {
    const Counter counter = counter_of(device);
    bool *is_wrong = NEW(bool, counter.count);
    size_t good = first_good(&counter), count = 0, slips = 0;
    for (; count < good; count++)
        is_wrong[count] = true;
    for (size_t next = good + 1; next < counter.count; good = next++) {
        const size_t back = rate_w(&counter, good, next) < 0 ? end_of_dip(&counter, good, next)
                                                             : end_of_leap(&counter, good, next);
        for (; next < back; next++, count++) {
            is_wrong[next] = true;
            slips += counter.at[next]->counter_j > 0;
        }
    }
    count = 3 * slips <= counter.count ? count : 0;
    for (size_t i = 0; count && i < counter.count; i++)
        counter.at[i]->counter_j = is_wrong[i] ? NAN : counter.at[i]->counter_j;
    free(is_wrong);
    free(counter.at);
    return (int64_t)count;
}

static void note_left_out(Collector *collector, int64_t count, const char *why) {
    if (count)
        notes_add(&collector->log->notes, "%s: %s reading%s left out: %s", collector->path,
                  number_count((double)count).chars, count == 1 ? " is" : "s are", why);
}

void collector_drop_faults(Collector *collector) {
    int64_t spikes = 0, misreadings = 0;
    double highest_w = 0;
    for (size_t i = 0; i < collector->count; i++) {
        PowerDevice *device = &collector->channels[i].device;
        collector->blanks += collector->log->is_of_gpus ? drop_zeros(device) : 0;
        spikes += drop_spikes(collector, device, &highest_w);
        doubt_peak(collector, device);
        misreadings += drop_misreadings(device);
    }
    char *impossible =
        text_format("power of up to %s is impossible beside the device's other readings",
                    SHOW(highest_w, UNIT_WATTS));
    note_left_out(collector, collector->blanks, "the log has a blank, or a mark for no reading");
    note_left_out(collector, spikes, impossible);
    note_left_out(collector, misreadings,
                  "the energy counter misreads, and then goes on from where it was");
    free(impossible);
}
