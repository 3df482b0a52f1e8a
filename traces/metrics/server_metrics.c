#include "base/memory.h"
#include "base/quantity.h"
#include "traces/metrics/gathering.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

bool metrics_begin_with(const char *start) {
    return range_query_begins(start) || scrapes_begin(start);
}

static bool read_files(Gathering *gathering, const MetricsFile *files, size_t count) {
    bool ok = true;
    for (size_t i = 0; ok && i < count && !survey_is_done(gathering); i++) {
        Input *input = input_open(files[i].path, files[i].spool, gathering->error);
        Slice start;
        ok = input && input_peek(input, 4096, &start, gathering->error) &&
             (range_query_begins(start.chars) ? range_query_read : scrapes_read)(gathering, input);
        input_close(input);
    }
    return ok;
}

static void gathering_free(Gathering *gathering) {
    for (size_t i = 0; i < gathering->series_count; i++) {
        free(gathering->series[i].runs);
        free(gathering->series[i].kept);
        labels_free(&gathering->series[i].labels);
    }
    for (size_t i = 0; i < gathering->target_count; i++)
        free(gathering->targets[i].pod);
    free(gathering->series);
    free(gathering->targets);
    free(gathering->steps_seen);
    id_map_free(&gathering->series_by_id);
    id_map_free(&gathering->targets_by_id);
    id_map_free(&gathering->jobs_by_pod);
    id_map_free(&gathering->series_by_line);
    id_map_free(&gathering->scrapes_by_source);
    notes_free(&gathering->unknown_names);
}

// The steps are those of the first counters in the files. Without two samples of any, all there is
// is a snapshot.
static bool find_steps(Gathering *gathering, const MetricsFile *files, size_t count) {
    ServerMetrics unused = {0}, *metrics = gathering->metrics;
    Gathering survey = {&unused, gathering->options, true, .origin_s = NAN,
                        .error = gathering->error};
    const bool ok = read_files(&survey, files, count);
    const size_t seen = survey.steps_seen_count;
    const double step_s = seen ? gsl_stats_select(survey.steps_seen, 1, seen, (seen - 1) / 2) : 1;
    metrics->is_snapshot = !seen;
    metrics->step_s =
        fabs(step_s - round(step_s)) < 0.02 * step_s ? round(step_s) : fmax(step_s, 0.01);
    gathering->origin_s = seen ? survey.origin_s : 0;
    gathering_free(&survey);
    server_metrics_free(&unused);
    return ok;
}

typedef struct {
    double from_s, to_s;
} Span;

// When a model has samples of something; of any model, if `traffic` is NULL.
static Span span_of(const Gathering *gathering, const ModelTraffic *traffic, Counted counted) {
    Span span = {INFINITY, -INFINITY};
    for (size_t i = 0; i < gathering->series_count; i++) {
        const MetricSeries *series = &gathering->series[i];
        if (series->kind == SERIES_COUNTER && series->run_count && series->counted == counted &&
            isnan(series->edge) &&
            (!traffic || gathering->targets[series->target].traffic == traffic))
            span = (Span){fmin(span.from_s, series->runs->first.time_s),
                          fmax(span.to_s, series->runs[series->run_count - 1].last.time_s)};
    }
    return span;
}

// The first of a list, ending with COUNTED_KINDS, that the model has.
static Counted best_of(const Gathering *gathering, const ModelTraffic *traffic,
                       const Counted *list) {
    while (*list != COUNTED_KINDS && isinf(span_of(gathering, traffic, *list).from_s))
        list++;
    return *list;
}

static bool choose_counters(const Gathering *gathering, ModelTraffic *traffic) {
    traffic->requests = best_of(gathering, traffic,
                                (const Counted[]){PROMPT_COUNT, REPLY_COUNT, FINISHED, E2E_COUNT,
                                                  TTFT_COUNT, COUNTED_KINDS});
    traffic->prompts =
        best_of(gathering, traffic, (const Counted[]){PROMPT_SUM, PROMPT_TOKENS, COUNTED_KINDS});
    traffic->replies =
        best_of(gathering, traffic, (const Counted[]){REPLY_SUM, REPLY_TOKENS, COUNTED_KINDS});
    const char *missing = traffic->requests == COUNTED_KINDS  ? "requests"
                          : traffic->prompts == COUNTED_KINDS ? "prompt tokens"
                          : traffic->replies == COUNTED_KINDS ? "output tokens"
                                                              : NULL;
    return !missing ||
           FAIL(gathering->error,
                "the metrics of '%.100s' have no count of %s; save them all, with the query "
                "{__name__=~\"%s:.*\"}",
                traffic->model, missing, traffic->engine);
}

static bool has_counters(const Gathering *gathering, const ModelTraffic *traffic) {
    for (size_t i = 0; i < gathering->series_count; i++)
        if (gathering->series[i].run_count &&
            gathering->targets[gathering->series[i].target].traffic == traffic)
            return true;
    return false;
}

// A fact that names no model is of the model on the same server, or of the only one.
static ModelTraffic *owner_of_fact(const Gathering *gathering, const MetricSeries *fact) {
    const Target *own = &gathering->targets[fact->target];
    const ServerMetrics *metrics = gathering->metrics;
    if (own->traffic->model[0])
        return own->traffic;
    for (size_t i = 0; i < gathering->target_count; i++)
        if (gathering->targets[i].server_id == own->server_id &&
            gathering->targets[i].traffic->model[0])
            return gathering->targets[i].traffic;
    return metrics->model_count == 2 ? metrics->models[metrics->models[0] == own->traffic]
                                     : own->traffic;
}

static void take_facts(const Gathering *gathering) {
    for (size_t i = 0; i < gathering->series_count; i++) {
        const MetricSeries *series = &gathering->series[i];
        ModelTraffic *owner = series->kind == SERIES_FACT ? owner_of_fact(gathering, series) : NULL;
        if (!owner || *label_value(&owner->facts, series->name))
            continue;
        labels_add(&owner->facts, series->name, number_exact(series->latest.value).chars);
        for (size_t label = 0; label < series->labels.count; label++)
            labels_add(&owner->facts, series->labels.items[label].name,
                       series->labels.items[label].value);
    }
}

static void traffic_free(ModelTraffic *traffic) {
    for (Counted counted = 0; counted < COUNTED_KINDS; counted++)
        free(traffic->of[counted].values);
    LengthHistogram *histograms[] = {&traffic->prompt_lengths, &traffic->reply_lengths};
    for (size_t i = 0; i < COUNT_OF(histograms); i++) {
        for (size_t bucket = 0; bucket < histograms[i]->count; bucket++)
            free(histograms[i]->buckets[bucket].at_most.values);
        free(histograms[i]->buckets);
    }
    labels_free(&traffic->facts);
    power_log_free(&traffic->power);
    free(traffic->model);
    free(traffic);
}

static bool keep_counted_models(Gathering *gathering) {
    ServerMetrics *metrics = gathering->metrics;
    size_t kept = 0;
    for (size_t i = 0; i < metrics->model_count; i++) {
        ModelTraffic *traffic = metrics->models[i];
        if (has_counters(gathering, traffic)) {
            metrics->models[kept++] = traffic;
            continue;
        }
        for (size_t target = 0; target < gathering->target_count; target++)
            if (gathering->targets[target].traffic == traffic)
                gathering->targets[target].traffic = NULL;
        traffic_free(traffic);
    }
    metrics->model_count = kept;
    for (size_t i = 0; i < kept; i++)
        if (!choose_counters(gathering, metrics->models[i]))
            return false;
    return true;
}

typedef void ColumnVisit(Column *column, int64_t amount);

static void visit_columns(ModelTraffic *traffic, Counted end, ColumnVisit *visit, int64_t amount) {
    for (Counted counted = 0; counted < end; counted++)
        visit(&traffic->of[counted], amount);
    for (size_t i = 0; i < traffic->prompt_lengths.count; i++)
        visit(&traffic->prompt_lengths.buckets[i].at_most, amount);
    for (size_t i = 0; i < traffic->reply_lengths.count; i++)
        visit(&traffic->reply_lengths.buckets[i].at_most, amount);
}

static void start_at(Column *column, int64_t first_step) {
    column->first -= first_step;
}

// Keeps the time in which a model's requests and both its kinds of token were all counted.
static bool settle_span(Gathering *gathering) {
    ServerMetrics *metrics = gathering->metrics;
    Span whole = {INFINITY, -INFINITY};
    for (size_t i = 0; i < metrics->model_count; i++) {
        const ModelTraffic *traffic = metrics->models[i];
        const Span requests = span_of(gathering, traffic, traffic->requests);
        const Span prompts = span_of(gathering, traffic, traffic->prompts);
        const Span replies = span_of(gathering, traffic, traffic->replies);
        const Span shared = {fmax(requests.from_s, fmax(prompts.from_s, replies.from_s)),
                             fmin(requests.to_s, fmin(prompts.to_s, replies.to_s))};
        const double widest_s = fmax(requests.to_s, fmax(prompts.to_s, replies.to_s)) -
                                fmin(requests.from_s, fmin(prompts.from_s, replies.from_s));
        if (widest_s > shared.to_s - shared.from_s + 4 * metrics->step_s)
            notes_add(&metrics->notes, "Requests and tokens were saved over different times, and "
                                       "only the time that they share is used.");
        whole = (Span){fmin(whole.from_s, shared.from_s), fmax(whole.to_s, shared.to_s)};
    }
    const double first = metrics->is_snapshot ? -1 : floor(step_position(gathering, whole.from_s));
    const double steps = ceil(step_position(gathering, whole.to_s)) - first;
    if (!(steps >= 1 && steps <= MOST_STEPS && fabs(first) <= MOST_STEPS))
        return FAIL(gathering->error,
                    "requests and tokens are counted together for no time, or for over %s steps; "
                    "save them over one shorter range",
                    number_count(MOST_STEPS).chars);
    metrics->steps = (int64_t)steps;
    metrics->start_s = gathering->origin_s + first * metrics->step_s;
    for (size_t i = 0; i < metrics->model_count; i++)
        visit_columns(metrics->models[i], COUNTED_KINDS, start_at, (int64_t)first);
    return true;
}

// A query whose step is shorter than the time between scrapes repeats each sample, so that all
// traffic seems to come in every second or fourth step. Gives that period, or 1.
static int64_t period_of_repeats(const ServerMetrics *metrics, const ModelTraffic *traffic) {
    enum { LONGEST_PERIOD = 300, FEWEST_STEPS = 8, FEWEST_REQUESTS = 5 };
    int64_t distances[LONGEST_PERIOD + 1] = {0}, last = -LONGEST_PERIOD, busy = 0, usual = 1;
    for (int64_t step = 0; step < metrics->steps; step++) {
        if (column_at(&traffic->of[traffic->requests], step) <= 0)
            continue;
        const int64_t distance = LESSER(step - last, LONGEST_PERIOD);
        usual = ++distances[distance] > distances[usual] ? distance : usual;
        last = step;
        busy++;
    }
    const double requests = column_sum(&traffic->of[traffic->requests], 0, metrics->steps);
    const bool repeats = busy >= FEWEST_STEPS && distances[usual] >= busy * 4 / 5 &&
                         requests >= (double)(FEWEST_REQUESTS * busy) &&
                         (double)usual * metrics->step_s <= 120;
    return repeats ? usual : 1;
}

static void spread_back(Column *column, int64_t period) {
    for (int64_t i = 0; i < column->count; i++) {
        const int64_t reach = LESSER(period, LESSER(i, i + column->first) + 1);
        const double share = column->values[i] / (double)GREATER(reach, 1);
        for (int64_t back = 1; back < reach; back++)
            column->values[i - back] += share;
        column->values[i] = share;
    }
}

static void spread_repeats(const Gathering *gathering, ModelTraffic *traffic) {
    ServerMetrics *metrics = gathering->metrics;
    const int64_t period = gathering->has_range_query ? period_of_repeats(metrics, traffic) : 1;
    if (period == 1)
        return;
    visit_columns(traffic, SERVER_SECONDS, spread_back, period);
    notes_add(&metrics->notes,
              "The counters move only every %s, which is taken as the time between scrapes; each "
              "increase is spread over it.",
              SHOW((double)period * metrics->step_s, UNIT_SECONDS));
}

static bool fail_without_series(const Gathering *gathering) {
    const Notes *names = &gathering->unknown_names;
    if (gathering->metrics->notes.count)
        return FAIL(gathering->error, "no counters remain. %s", gathering->metrics->notes.items[0]);
    if (!names->count)
        return FAIL(gathering->error, "the metrics hold no series; check the query's names and "
                                      "times, and that Prometheus scrapes the servers");
    return FAIL(gathering->error,
                "the metrics hold none of the counters of vLLM, SGLang or DCGM, only the likes of "
                "%s; query the counters as they are, without rate() or a recording rule",
                names->items[names->count - 1]);
}

static bool finish(Gathering *gathering) {
    ServerMetrics *metrics = gathering->metrics;
    take_facts(gathering);
    if (!keep_counted_models(gathering) || !counters_finish(gathering) ||
        (metrics->model_count && !settle_span(gathering)) || !gpu_series_finish(gathering))
        return false;
    for (size_t i = 0; i < metrics->model_count; i++)
        spread_repeats(gathering, metrics->models[i]);
    return metrics->model_count || metrics->gpus || fail_without_series(gathering);
}

bool server_metrics_read(const MetricsFile *files, size_t count, const MetricsOptions *options,
                         ServerMetrics *metrics, Error *error) {
    *metrics = (ServerMetrics){.power_limit_w = NAN};
    Gathering gathering = {.metrics = metrics, .options = options, .error = error};
    const bool ok = find_steps(&gathering, files, count) && read_files(&gathering, files, count) &&
                    (finish(&gathering) ||
                     FAIL_AT(error, "%s%s", files->path, count > 1 ? " and the others" : ""));
    gathering_free(&gathering);
    return ok;
}

void server_metrics_free(ServerMetrics *metrics) {
    for (size_t i = 0; i < metrics->model_count; i++)
        traffic_free(metrics->models[i]);
    free(metrics->models);
    notes_free(&metrics->cards);
    notes_free(&metrics->notes);
    *metrics = (ServerMetrics){0};
}
