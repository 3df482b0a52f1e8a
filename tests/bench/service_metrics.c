// Usage: service_metrics REPLICAS DAY
// Writes Prometheus' answer for one day, at 15 s, of vLLM servers that each finish about a request
// a second, more by day than by night, and of a GPU for each.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEP_S = 15, STEPS_A_DAY = 86400 / STEP_S, START_S = 1772323200 };

static double requests[STEPS_A_DAY + 1]; // that one server has finished, by step

static char *put_digits(char *end, int64_t number) {
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

// Its value is so much for each request, and so much for each step.
static void put_series(const char *name, const char *labels, int pod, int day, double per_request,
                       double per_step, double constant) {
    static const char *comma = "";
    printf("%s{\"metric\":{\"__name__\":\"%s\",%s,\"pod\":\"chat-%d\"},\"values\":[", comma, name,
           labels, pod);
    comma = ",";
    for (int step = 0; step <= STEPS_A_DAY; step++) {
        const int64_t since = (int64_t)day * STEPS_A_DAY + step;
        char sample[64], *const end = sample + sizeof sample, *at = end;
        *--at = ']';
        *--at = '"';
        at = put_digits(
            at, (int64_t)(per_request * requests[step] + per_step * (double)since + constant));
        *--at = '"';
        *--at = ',';
        at = put_digits(at, START_S + since * STEP_S);
        *--at = '[';
        at[-1] = ',';
        at -= step > 0;
        fwrite(at, 1, (size_t)(end - at), stdout);
    }
    fputs("]}", stdout);
}

static void put_histogram(const char *name, int pod, int day, double mean, int buckets) {
    static const double edges[] = {1,    2,    5,    10,  20,  50,  100, 200,     500,
                                   1000, 2000, 5000, 1e4, 2e4, 5e4, 1e5, INFINITY};
    char series[100], labels[100];
    for (int i = 0; buckets && i < (int)(sizeof edges / sizeof *edges); i++) {
        snprintf(series, sizeof series, "vllm:%s_bucket", name);
        snprintf(labels, sizeof labels, "\"model_name\":\"llama-3.1-8b\",\"le\":\"%g\"", edges[i]);
        put_series(series, labels, pod, day, 1 - exp(-edges[i] / mean), 0, 0.5);
    }
    for (int is_sum = 0; is_sum < 2; is_sum++) {
        snprintf(series, sizeof series, "vllm:%s_%s", name, is_sum ? "sum" : "count");
        put_series(series, "\"model_name\":\"llama-3.1-8b\"", pod, day, is_sum ? mean : 1, 0, 0);
    }
}

static void put_server(int pod, int day) {
    for (int step = 0; step <= STEPS_A_DAY; step++) {
        const double days = day + (double)step / STEPS_A_DAY;
        requests[step] = floor(86400 * (days - 0.08 * sin(2 * M_PI * days)) + 1e6 + 0.37 * pod);
    }
    put_histogram("request_prompt_tokens", pod, day, 1000, 1);
    put_histogram("request_generation_tokens", pod, day, 200, 1);
    put_histogram("time_to_first_token_seconds", pod, day, 0.04, 0);
    put_histogram("request_time_per_output_token_seconds", pod, day, 0.007, 0);
    put_histogram("e2e_request_latency_seconds", pod, day, 1.5, 0);
    char labels[100] = "\"model_name\":\"llama-3.1-8b\"";
    put_series("vllm:prefix_cache_queries_total", labels, pod, day, 1000, 0, 0);
    put_series("vllm:prefix_cache_hits_total", labels, pod, day, 300, 0, 0);
    snprintf(labels, sizeof labels, "\"UUID\":\"GPU-%d\",\"modelName\":\"NVIDIA H100 80GB HBM3\"",
             pod);
    put_series("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", labels, pod, day, 250e3, 120e3 * STEP_S, 0);
    put_series("DCGM_FI_DEV_POWER_USAGE", labels, pod, day, 0, 0, 370);
}

int main(int count, char **words) {
    if (count != 3)
        return 2;
    fputs("{\"status\":\"success\",\"data\":{\"resultType\":\"matrix\",\"result\":[", stdout);
    for (int pod = 0; pod < (int)strtol(words[1], NULL, 10); pod++)
        put_server(pod, (int)strtol(words[2], NULL, 10));
    puts("]}}");
    return fclose(stdout) != 0;
}
