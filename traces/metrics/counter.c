// Turns counters into increases. Samples may come in pieces, in any order and more than once, so
// each series keeps only the ends of its runs:
//
//     value |      ,--'      ,-'            a run's increases are counted as it grows;
//           |  ,--'   ,--'  '        ,--    what lies between runs (a gap, a restart or a
//           | '                  . ,'       misreading) is decided after the last file
//           +-------------------------- time
#include "base/memory.h"
#include "base/quantity.h"
#include "traces/metrics/gathering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Both assumed. A run outlives one missed sample, and no step brings more than four times the
// busiest that was seen.
static const double longest_wait_steps = 2.5, most_over_peak = 4;

static bool counts_seconds(const MetricSeries *series) {
    return series->counted >= TTFT_SUM_S && series->counted <= QUEUE_SUM_S &&
           (series->counted - TTFT_SUM_S) % 2 == 0;
}

// The last run that begins at or before the time; run_count if none does.
static size_t run_before(const MetricSeries *series, double time_s) {
    size_t low = 0, high = series->run_count;
    const size_t open = series->open_run;
    if (high && time_s >= series->runs[open].first.time_s &&
        (open + 1 == high || time_s < series->runs[open + 1].first.time_s))
        return open;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (series->runs[middle].first.time_s <= time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : series->run_count;
}

static bool start_run(Gathering *gathering, MetricSeries *series, size_t place, SampleRun run) {
    (void)APPEND(series->runs, series->run_count);
    memmove(series->runs + place + 1, series->runs + place,
            (series->run_count - 1 - place) * sizeof run);
    series->runs[place] = run;
    series->open_run = place;
    series->falls += run.has_fallen;
    return (++gathering->runs <= MOST_RUNS && series->run_count <= MOST_RUNS / 100) ||
           FAIL(gathering->error,
                "the series break off too often; give the files in order of time, or query with a "
                "longer step");
}

static bool add_sample(Gathering *gathering, MetricSeries *series, Column *column, Sample sample) {
    const size_t index = run_before(series, sample.time_s);
    if (index == series->run_count)
        return start_run(gathering, series, 0, (SampleRun){sample, sample, false});
    SampleRun *run = &series->runs[index];
    const Sample last = run->last;
    const double seconds = sample.time_s - last.time_s, increase = sample.value - last.value;
    if (seconds <= 0)
        return seconds < 0 || increase == 0 || series->may_repeat ||
               FAIL(gathering->error,
                    "%s has two values at one time; save each server's scrapes to a file of its "
                    "own, and give each scrape its time",
                    series->name);
    if (seconds > longest_wait_steps * gathering->metrics->step_s || increase < 0 ||
        (run->has_fallen && increase > 0))
        return start_run(gathering, series, index + 1, (SampleRun){sample, sample, increase < 0});
    run->last = sample;
    series->open_run = index;
    if (increase > series->peak_per_s * seconds)
        series->peak_per_s = increase / seconds;
    return (increase == 0 && column->values) ||
           column_add(gathering, column, last.time_s, sample.time_s, increase);
}

bool counter_add(Gathering *gathering, MetricSeries *series, const Sample *samples, size_t count) {
    const double largest = 1e18;
    Column *column = series_column(gathering, series);
    const bool is_whole = !counts_seconds(series);
    for (const Sample *each = samples; each < samples + count; each++) {
        Sample sample = *each;
        if (!isfinite(sample.value) || (isnan(sample.time_s) && !gathering->metrics->is_snapshot))
            continue;
        if (sample.value < 0 || sample.value > largest)
            return FAIL(gathering->error, "%s is %g, which is no count; query the counter as it is",
                        series->name, sample.value);
        series->has_fractions |= is_whole && sample.value != (double)(int64_t)sample.value;
        sample.time_s = gathering->metrics->is_snapshot ? 0 : sample.time_s;
        series->samples++;
        if (!add_sample(gathering, series, column, sample))
            return false;
    }
    return true;
}

typedef struct {
    double first_s[COUNTED_KINDS]; // of any series
    int64_t misreadings, partial_restarts, late_servers;
} Oddities;

static bool is_plausible(const Gathering *gathering, const MetricSeries *series, double increase,
                         double seconds) {
    return increase <=
           most_over_peak * series->peak_per_s * fmax(seconds, gathering->metrics->step_s);
}

// The counter reads low and then goes on from where it was.
static bool is_misreading(const Gathering *gathering, const MetricSeries *series, Sample before,
                          const SampleRun *run) {
    const SampleRun *next = run + 1;
    return run->has_fallen && next < series->runs + series->run_count &&
           next->first.value >= before.value && run->first.value < before.value &&
           !(is_plausible(gathering, series, run->first.value, run->first.time_s - before.time_s) &&
             is_plausible(gathering, series, next->first.value - run->last.value,
                          next->first.time_s - run->last.time_s));
}

// Adds the server's share of a time to one of its model's columns.
static bool add_time(Gathering *gathering, const MetricSeries *series, Counted counted,
                     double from_s, double to_s) {
    ModelTraffic *traffic = gathering->targets[series->target].traffic;
    return to_s <= from_s || column_add(gathering, &traffic->of[counted], from_s, to_s,
                                        (to_s - from_s) / (double)traffic->ranks);
}

// A counter that falls has restarted, and its new value is the increase. In a sum over servers,
// only some may have, and what the others did meanwhile is unknown.
static bool bridge(Gathering *gathering, MetricSeries *series, Sample from, Sample to, bool leads,
                   Oddities *findings) {
    const double step_s = gathering->metrics->step_s, seconds = to.time_s - from.time_s;
    const bool is_gap = seconds > longest_wait_steps * step_s, has_fallen = to.value < from.value;
    double increase = has_fallen ? to.value : to.value - from.value, from_s = from.time_s;
    if (has_fallen && gathering->targets[series->target].traffic->is_summed &&
        !is_plausible(gathering, series, increase, seconds)) {
        increase = 0;
        findings->partial_restarts += leads;
    }
    if (has_fallen && is_gap && is_plausible(gathering, series, increase, step_s))
        from_s = to.time_s - step_s; // it was down, and not just unseen
    gathering->metrics->restarts += leads && has_fallen;
    return column_add(gathering, series_column(gathering, series), from_s, to.time_s, increase) &&
           (!leads || (add_time(gathering, series, SERVER_SECONDS, from_s, to.time_s) &&
                       (!is_gap || from_s > from.time_s ||
                        add_time(gathering, series, GAP_SECONDS, from_s, to.time_s))));
}

static bool is_late(const Gathering *gathering, const MetricSeries *series, double than_s) {
    return series->runs->first.time_s > than_s + gathering->metrics->step_s / 2;
}

static bool starts_small(const Gathering *gathering, const MetricSeries *series) {
    const double slack = 10; // for a counter that hardly moves
    return is_plausible(gathering, series, series->runs->first.value - slack, 0);
}

// A new server counts from zero, and so does a label that appears with its first request.
static bool add_first_value(Gathering *gathering, MetricSeries *series, const Oddities *findings) {
    const Target *target = &gathering->targets[series->target];
    const Sample first = series->runs->first;
    const bool counts =
        gathering->metrics->is_snapshot ||
        (target->lead && is_late(gathering, series, findings->first_s[series->counted]) &&
         (target->is_new ||
          (is_late(gathering, series, gathering->series[target->lead - 1].runs->first.time_s) &&
           starts_small(gathering, series))));
    const double from_s = first.time_s - gathering->metrics->step_s;
    const bool leads = target->lead == (size_t)(series - gathering->series) + 1;
    return !counts ||
           (column_add(gathering, series_column(gathering, series), from_s, first.time_s,
                       first.value) &&
            (!leads || add_time(gathering, series, SERVER_SECONDS, from_s, first.time_s)));
}

// A rate wavers, or stays level at a fraction. An average of counters rises in fractions.
static bool check_is_counter(const Gathering *gathering, const MetricSeries *series) {
    enum { MOST_CHANCE_FALLS = 5 };
    const bool wavers = series->falls > series->samples / 5 &&
                        (series->falls > MOST_CHANCE_FALLS || series->has_fractions);
    if (wavers || (series->has_fractions && series->peak_per_s == 0))
        return FAIL(gathering->error,
                    "%s does not rise as a counter does: has it been through rate(), or scraped "
                    "through a load balancer? Query each server's counter as it is",
                    series->name);
    if (series->has_fractions)
        notes_add(&gathering->metrics->notes,
                  "Some counts are not whole numbers. If they went through avg(), the traffic is "
                  "that of one server; query the counters as they are.");
    return true;
}

static bool finish_series(Gathering *gathering, MetricSeries *series, Oddities *findings) {
    const bool leads =
        gathering->targets[series->target].lead == (size_t)(series - gathering->series) + 1;
    if (!check_is_counter(gathering, series))
        return false;
    bool ok = add_first_value(gathering, series, findings);
    Sample last = series->runs->first;
    for (const SampleRun *run = series->runs; ok && run < series->runs + series->run_count; run++) {
        if (is_misreading(gathering, series, last, run)) {
            findings->misreadings += leads;
            continue;
        }
        ok =
            (run == series->runs || bridge(gathering, series, last, run->first, leads, findings)) &&
            (!leads ||
             add_time(gathering, series, SERVER_SECONDS, run->first.time_s, run->last.time_s));
        last = run->last;
    }
    return ok;
}

static bool has_samples(const MetricSeries *series) {
    return series->kind == SERIES_COUNTER && series->run_count;
}

static void choose_leads(Gathering *gathering, Oddities *findings) {
    for (size_t i = 0; i < gathering->series_count; i++) {
        const MetricSeries *series = &gathering->series[i];
        if (!has_samples(series))
            continue;
        Target *target = &gathering->targets[series->target];
        double *first_s = &findings->first_s[series->counted];
        *first_s = fmin(*first_s, series->runs->first.time_s);
        if (isnan(series->edge) && series->counted == target->traffic->requests &&
            (!target->lead || series->peak_per_s > gathering->series[target->lead - 1].peak_per_s))
            target->lead = i + 1;
    }
}

static void judge_targets(Gathering *gathering, Oddities *findings) {
    IdMap ranks = {0};
    for (size_t i = 0; i < gathering->target_count; i++) {
        Target *target = &gathering->targets[i];
        if (!target->lead)
            continue;
        const MetricSeries *lead = &gathering->series[target->lead - 1];
        const bool comes_late = is_late(gathering, lead, findings->first_s[lead->counted]);
        target->is_new = comes_late && starts_small(gathering, lead);
        findings->late_servers +=
            !target->is_new &&
            is_late(gathering, lead, findings->first_s[lead->counted] + gathering->metrics->step_s);
        const char *model = target->traffic->model;
        const int64_t rank =
            ++*id_map_at(&ranks, hash_bytes(target->server_id, model, strlen(model)) | 1);
        target->traffic->ranks = GREATER(target->traffic->ranks, rank);
    }
    id_map_free(&ranks);
}

static void note_findings(const Oddities *findings, Notes *notes) {
    if (findings->misreadings)
        notes_add(notes, "Readings left out because a counter dipped and then recovered: %s.",
                  number_count((double)findings->misreadings).chars);
    if (findings->partial_restarts)
        notes_add(notes,
                  "Steps in which a sum over servers fell, whose traffic is lost: %s. Query each "
                  "server's series, without sum().",
                  number_count((double)findings->partial_restarts).chars);
    if (findings->late_servers)
        notes_add(
            notes,
            "Servers that first appear partway through, whose earlier counts are left out: %s.",
            number_count((double)findings->late_servers).chars);
}

bool counters_finish(Gathering *gathering) {
    Oddities findings = {0};
    for (Counted counted = 0; counted < COUNTED_KINDS; counted++)
        findings.first_s[counted] = INFINITY;
    choose_leads(gathering, &findings);
    judge_targets(gathering, &findings);
    for (size_t i = 0; i < gathering->series_count; i++)
        if (has_samples(&gathering->series[i]) &&
            !finish_series(gathering, &gathering->series[i], &findings))
            return false;
    note_findings(&findings, &gathering->metrics->notes);
    return true;
}
