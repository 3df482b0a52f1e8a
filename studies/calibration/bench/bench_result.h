// The summary in what `vllm bench serve --save-detailed` writes. Its requests are a trace.
#pragma once

#include "base/field.h"
#include "base/input/timestamp.h"
#include "sim/results/metrics.h"

// A number that the file lacks is NaN.
typedef struct {
    char model[PATH_SIZE];
    char date[NAME_SIZE]; // of its end, in local time: "2026-08-10 14:52:54"; or empty
    double request_rate, burstiness, max_concurrency;
    double duration_s, output_tokens, offered, completed;
    bool has_lengths, has_start_times;
    Metrics metrics; // its throughput and latencies
} BenchResult;

bool bench_result_read(const char *path, BenchResult *result, Error *error);
