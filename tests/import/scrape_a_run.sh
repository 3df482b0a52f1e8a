#!/bin/sh
# Usage: scrape_a_run.sh REQUESTS.csv TIMELINE.csv [NAME=VALUE...]
# Reduces a simulated run to the scrapes that vLLM and dcgm-exporter would have given, with the time
# on each line. The names are model, replicas, gpus (of each replica), card, step and start, and
# restart: the time at which the first replica's counters start again from zero.
set -eu
requests=$1 timeline=$2
shift 2
awk -F, '
    function observe(name, value,    i) {
        add[at, pod, name "_sum"] += value
        add[at, pod, name "_count"]++
        for (i = 1; name ~ /tokens$/ && i <= edges; i++)
            add[at, pod, name "_bucket", i] += edge[i] == "+Inf" || value <= edge[i] + 0
    }
    function put(name, labels, value) {
        printf "%s{%s} %.15g %.0f\n", name, labels, value, (start + at * step) * 1000
    }
    function count(name, labels, bucket,    key) {
        key = pod SUBSEP name (bucket ? SUBSEP bucket : "")
        total[key] = add[at, key] + (pod == 0 && at == restart_at ? 0 : total[key])
        put("vllm:" name, labels (bucket ? ",le=\"" edge[bucket] "\"" : ""), total[key])
    }
    function scrape_pod(    labels, i, bucket) {
        labels = "model_name=\"" model "\",pod=\"chat-" pod "\""
        for (i = 1; i <= 5; i++) {
            for (bucket = 1; i <= 2 && bucket <= edges; bucket++)
                count(histogram[i] "_bucket", labels, bucket)
            count(histogram[i] "_sum", labels)
            count(histogram[i] "_count", labels)
        }
        count("prefix_cache_queries_total", labels)
        count("prefix_cache_hits_total", labels)
        for (i = pod * gpus; i < (pod + 1) * gpus; i++)
            put("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "gpu=\"" i "\",UUID=\"GPU-" i \
                "\",modelName=\"" card "\",pod=\"chat-" pod "\"", int(1e9 + 1000 * each_gpu_j))
    }
    BEGIN {
        model = "llama-3.1-8b"; card = "NVIDIA H100 80GB HBM3"
        replicas = gpus = 1; step = 15; start = 1772366400; restart = -100
        edges = split("10.0 20.0 50.0 100.0 200.0 500.0 1000.0 2000.0 5000.0 10000.0 +Inf", edge, " ")
        split("request_prompt_tokens request_generation_tokens time_to_first_token_seconds " \
            "request_time_per_output_token_seconds e2e_request_latency_seconds", histogram, " ")
    }
    FNR == 1 {
        file++
        restart_at = int(restart / step) + 1
        for (i = 1; i <= NF; i++) column[$i] = i
        next
    }
    file == 1 && $column["outcome"] == "completed" {
        at = int($column["finish_s"] / step) + 1
        pod = $column["replica"]
        if (at > last) last = at
        if (pod == 0 && at == restart_at && $column["finish_s"] < restart) next
        observe(histogram[1], $column["input_tokens"])
        observe(histogram[2], $column["output_tokens"])
        observe(histogram[3], $column["ttft_ms"] / 1000)
        if ($column["output_tokens"] > 1) observe(histogram[4], $column["tpot_ms"] / 1000)
        observe(histogram[5], $column["e2e_ms"] / 1000)
        add[at, pod, "prefix_cache_queries_total"] += $column["input_tokens"]
        add[at, pod, "prefix_cache_hits_total"] += $column["cached_tokens"]
    }
    file == 2 { joules[int($column["time_s"] / step) + 1] += $column["gpu_w"] * $column["duration_s"] }
    END {
        for (at = 0; at <= last; at++) {
            each_gpu_j += joules[at] / (replicas * gpus)
            for (pod = 0; pod < replicas; pod++) scrape_pod()
        }
    }' "$@" "$requests" "$timeline"
