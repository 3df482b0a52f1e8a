#include "studies/calibration/bench/bench_result.h"

#include "base/input/json_scanner.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double *number_named(BenchResult *result, const char *key) {
    double *metrics = result->metrics.of;
    const struct {
        const char *key;
        double *number;
    } numbers[] = {
        {"request_rate", &result->request_rate},
        {"burstiness", &result->burstiness},
        {"max_concurrency", &result->max_concurrency},
        {"duration", &result->duration_s},
        {"total_output_tokens", &result->output_tokens},
        {"num_prompts", &result->offered},
        {"completed", &result->completed},
        {"output_throughput", &metrics[METRIC_TOKEN_RATE]},
        {"mean_ttft_ms", &metrics[METRIC_TTFT_MEAN]},
        {"mean_tpot_ms", &metrics[METRIC_TPOT_MEAN]},
        {"median_itl_ms", &metrics[METRIC_ITL_P50]},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (text_equal(numbers[i].key, key))
            return numbers[i].number;
    return NULL;
}

// From 20260810-145254.
static void take_date(const char *text, BenchResult *result) {
    if (strlen(text) == 15 && strspn(text, "0123456789-") == 15)
        snprintf(result->date, sizeof result->date, "%.4s-%.2s-%.2s %.2s:%.2s:%.2s", text, text + 4,
                 text + 6, text + 9, text + 11, text + 13);
}

static void take_number(JsonScanner *scanner, const char *text, double *number) {
    char *end = NULL;
    const double value = strtod(text, &end); // which reads "inf" and Infinity too
    if (!text[0] || text_equal(text, "null"))
        return;
    *number = value;
    if (*end) {
        error_set(&scanner->error, "%s is '%.40s'; it should be a number",
                  text_chars(&scanner->key), text);
        json_scan_fail(scanner);
    }
}

static void read_member(JsonScanner *scanner, BenchResult *result) {
    const char *key = text_chars(&scanner->key);
    double *number = number_named(result, key);
    const bool is_date = text_equal(key, "date"), is_model = text_equal(key, "model_id");
    result->has_lengths |= text_equal(key, "input_lens");
    result->has_start_times |= text_equal(key, "start_times");
    Text value = {0};
    if (json_scan_value(scanner, number || is_date || is_model ? &value : NULL)) {
        if (number)
            take_number(scanner, text_chars(&value), number);
        else if (is_date)
            take_date(text_chars(&value), result);
        else if (is_model)
            snprintf(result->model, sizeof result->model, "%s", text_chars(&value));
    }
    text_free(&value);
}

static bool read_object(JsonScanner *scanner, BenchResult *result, Error *error) {
    json_scan_enter(scanner, '{');
    while (json_scan_member(scanner))
        read_member(scanner, result);
    if (!scanner->failed && json_scan_peek(scanner)) {
        error_set(&scanner->error,
                  "a second result follows the first; save each benchmark in its own file");
        json_scan_fail(scanner);
    }
    if (scanner->failed)
        *error = scanner->error;
    return !scanner->failed;
}

static bool check_result(const BenchResult *result, Error *error) {
    if (!(isfinite(result->duration_s) && result->duration_s > 0) ||
        !isfinite(result->output_tokens))
        return FAIL(error, "it lacks duration or total_output_tokens; give the result of `vllm "
                           "bench serve --save-result --save-detailed`");
    if (!result->has_lengths)
        return FAIL(error,
                    "it lacks the requests' lengths; run the benchmark with --save-detailed");
    return result->output_tokens > 0 ||
           FAIL(error, "no request gave a token; run the benchmark again");
}

bool bench_result_read(const char *path, BenchResult *result, Error *error) {
    *result = (BenchResult){.request_rate = NAN,
                            .burstiness = NAN,
                            .max_concurrency = NAN,
                            .duration_s = NAN,
                            .output_tokens = NAN,
                            .offered = NAN,
                            .completed = NAN};
    metrics_clear(&result->metrics);
    Input *input = input_open(path, NO_SPOOL, error);
    if (!input)
        return false;
    JsonScanner scanner = {0};
    json_scan_start(&scanner, input);
    const bool ok = read_object(&scanner, result, error) &&
                    (check_result(result, error) || FAIL_AT(error, "%s", path));
    json_scan_free(&scanner);
    input_close(input);
    if (result->metrics.of[METRIC_TPOT_MEAN] == 0) // its way of saying that no reply had two tokens
        result->metrics.of[METRIC_TPOT_MEAN] = result->metrics.of[METRIC_ITL_P50] = NAN;
    return ok;
}
