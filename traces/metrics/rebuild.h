// Makes up requests that agree with a model's metrics. Each step keeps its count of requests, its
// sums of tokens, its histograms of lengths and its cache hits. What a step cannot hold, such as
// half a request, is carried to the next. All else is drawn: when in its step a request arrives,
// where in its bucket a length lies, and which reply goes with which prompt.
#pragma once

#include "base/random.h"
#include "traces/metrics/server_metrics.h"

enum { MOST_REQUESTS_IN_A_STEP = 5000000 };

typedef struct {
    double share; // of the step, at which it arrives
    int32_t input_tokens, output_tokens, cached_tokens;
} RebuiltRequest;

typedef struct {
    int32_t length, least, most;
} Draw;

// Prompts, or replies.
typedef struct {
    const LengthHistogram *histogram;
    const Column *tokens;
    double *owed_requests, *usual_share; // by bucket
    double owed_tokens;
    int64_t cut_tokens; // in this step, from requests that came out too long
    Draw *draws;
} Lengths;

typedef struct {
    const ModelTraffic *traffic;
    int32_t longest; // input plus output
    RandomStream random;
    Lengths prompts, replies;
    const Column *hits; // NULL if only a share of the prompts is known
    double cached_per_hit, owed_cached, owed_requests;
    RebuiltRequest *requests; // of the last step, in order
    size_t count, capacity;
} Rebuilder;

// Fails if a step has more requests than the limit.
bool rebuilder_start(Rebuilder *rebuilder, const ServerMetrics *metrics, size_t model,
                     int32_t longest, uint64_t seed, Error *error);
void rebuilder_step(Rebuilder *rebuilder, int64_t step);
void rebuilder_free(Rebuilder *rebuilder);

// The share of prompt tokens that the prefix cache held; NaN if the metrics do not say.
double traffic_cached_share(const ModelTraffic *traffic, int64_t steps);
// The coefficient of variation of lengths with that mean; NaN without a histogram.
double lengths_variation(const LengthHistogram *histogram, int64_t steps, double mean);
