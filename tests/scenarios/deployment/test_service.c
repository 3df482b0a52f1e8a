#include "base/memory.h"
#include "scenarios/deployment/server_flags.h"
#include "scenarios/deployment/service.h"
#include "tests/support/support.h"

#include <stdlib.h>

static Notes notes;

// "[name] setting=value ..." for each server, or the error.
static const char *read_service(const char *content) {
    DeployedService service = {0};
    Error error;
    Text found = {0};
    if (service_read(&service, scratch_file("f", content), &error))
        service_pair_phases(&service);
    else
        text_add(&found, "error: %s", error.message);
    for (size_t i = 0; i < service.count; i++) {
        text_add(&found, "[%s] ", service.servers[i].name);
        FOR_ENTRIES(each, &service.servers[i].settings)
            text_add(&found, "%s=%s ", each->name, each->value);
    }
    notes_free(&notes);
    notes_add_all(&notes, &service.notes);
    service_free(&service);
    return keep(text_take(&found));
}

// Each case is a file, then what must be found in the reading; "!" marks what must not.
static void expect_all(const char *const (*cases)[2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *found = read_service(cases[i][0]);
        char *rest = keep(memory_copy_text(cases[i][1]));
        cr_expect_eq(text_starts_with(found, "error"), text_starts_with(rest, "error"), "%s\n%s",
                     cases[i][0], found);
        for (const char *part = NULL; (part = strsep(&rest, "|"));)
            cr_expect_eq(!strstr(found, part + (*part == '!')), *part == '!', "%s\ngave %s\nfor %s",
                         cases[i][0], found, part);
    }
}
#define EXPECT_ALL(...)                                                                            \
    do {                                                                                           \
        static const char *const cases[][2] = {__VA_ARGS__};                                       \
        expect_all(cases, COUNT_OF(cases));                                                        \
    } while (0)

Test(service, vllms_yaml_follows_vllms_rules) {
    EXPECT_ALL(
        {"\ufeffmodel: \"org/m\" # ours\r\ntensor-parallel-size: 2\r\nmax_num_seqs: 64\r\n",
         "model=org/m tensor_parallel_size=2 max_num_seqs=64 |!engine|!server_flags"},
        {"max-model-len: 32K\nmax-num-batched-tokens: 2.5k", "len=32768 |tokens=2500 "},
        {"max-model-len: -1\nquantization: null\nenforce-eager: false\nport: 1",
         "[server] server_flags=--port 1 "},
        {"enable-prefix-caching: false\nport: 1", "!caching"},
        {"no-enable-prefix-caching: yes", "enable_prefix_caching=false"},
        {"no-enable-prefix-caching: false\nport: 1", "!caching"},
        {"tp: 2\ntensor-parallel-size: 4", "tensor_parallel_size=4"},
        {"quantization: awq_marlin", "quantization=int4 server_flags=--quantization awq_marlin"},
        {"quantization: compressed-tensors", "!quantization=|--quantization compressed-tensors"},
        {"block-size: 32\nnum-gpu-blocks-override: 100", "kv_cache_tokens=3200"},
        {"lora-modules: [a=x, b=y]", "--lora-modules a=x b=y"},
        {"speculative-config:\n  model: small\n  num_speculative_tokens: 4",
         "speculative_model=small num_speculative_tokens=4"},
        {"speculative-config: '{\"model\":\"o/Eagle3\",\"num_speculative_tokens\":7}'",
         "!speculative_model=|tokens=7|--speculative-config.model o/Eagle3"},
        {"speculative-config: {method: medusa, model: heads, num_speculative_tokens: 2}",
         "!speculative_model=|!num_speculative_tokens=|.method medusa"});
    read_service("enable-prefix-caching: false");
    assert_contains(notes.items[0], "f:1: enable-prefix-caching: false has no effect");
}

Test(service, launch_lines_are_split_as_a_shell_would) {
    EXPECT_ALL(
        {"vllm serve o/m -tp 2 --max-num-seqs=8 >log 2>&1 &",
         "[m] engine=vllm model=o/m tensor_parallel_size=2 max_num_seqs=8 |!server_flags"},
        {"vllm serve --trust-remote-code --port 1 o/m", "model=o/m "},
        {"#!/bin/sh\r\nexec vllm serve 'o/m' \\ \r\n  --tp 2 # --tp 4\r\n", "size=2 "},
        {"TP=4; export M=o/m\nvllm serve \"$M\" -tp $TP --max-num-seqs ${N:-7}",
         "model=o/m tensor_parallel_size=4 max_num_seqs=7"},
        {"A=(--tp 2\n # why\n --max-num-seqs '3')\nA+=(--port 1)\nvllm serve m \"${A[@]}\"",
         "size=2 max_num_seqs=3 server_flags=--port 1 "},
        {"X='--tp 2'\nvllm serve m $X $MORE", "size=2 server_flags=\"${MORE}\""},
        {"vllm serve m --tp $(nproc)", "size=${COMMAND_OUTPUT}"},
        {"echo vllm serve no\npkill -f 'vllm serve'\nvllm serve m", "[m]|![no]"},
        {"docker run -e VLLM_X=1 --gpus all vllm/vllm-openai:v0.9.2 --model m",
         "model=m|server_flags=VLLM_X=1 "},
        {"docker run img bash -lc \"vllm serve m -tp 2\"", "size=2"},
        {"VLLM_USE_V1=0 python -m vllm.entrypoints.openai.api_server --model m", "engine=vllm-v0"},
        {"cat >c.yaml <<EOF\nmax-num-seqs: 5\ntp: 2\nEOF\nvllm serve m -tp 4 --config c.yaml",
         "max_num_seqs=5|size=4"},
        {"vllm serve m &\nvllm serve m --headless &\nvllm serve m", "[m] |[m-2] |![m-3]"});
}

Test(service, flags_may_be_cut_short_as_the_engine_allows) {
    EXPECT_ALL(
        {"vllm serve m --tensor-parallel 2 --gpu-memory-util=0.8 --no-enable-prefix",
         "tensor_parallel_size=2 gpu_memory_utilization=0.8 enable_prefix_caching=false"},
        {"sglang serve --model m --mem-frac 0.7 --disable-radix", "tion=0.7|caching=false"},
        {"vllm serve m --max-num 4", "!max_num|--max-num 4"},
        {"trtllm-serve m --max_batch 4", "!max_num_seqs"},
        {"vllm serve m -n 2 -r 0 &\nvllm serve m -n 2 -r 1\nvllm serve m -dpr 8", "[m] |![m-2]"});
}

Test(service, a_mirrors_tag_is_the_version_and_other_formats_are_named) {
    EXPECT_ALL(
        {"docker run ours.example/ml/vllm-openai:v0.11.0-cu129 --model m", "version=0.11.0 "},
        {"[Unit]\n[Service]\nExecStart=/bin/vllm serve m\n", "error|a systemd unit"},
        {"FROM vllm\nCMD [\"vllm\", \"serve\", \"m\"]\n", "error|a Dockerfile"});
}

Test(service, our_own_environment_is_never_used) {
    setenv("FLEETWATT_TEST_TP", "8", 1);
    EXPECT_ALL({"vllm serve m -tp $FLEETWATT_TEST_TP", "size=${FLEETWATT_TEST_TP}"});
    scratch_file("run.sh", "vllm serve llama-3.1-8b -tp $FLEETWATT_TEST_TP --port $PORT");
    const char *run = "fleetwatt run --num-prompts 1 --vllm-config run.sh";
    assert_contains(shell("%s", run).err, "run.sh:1: tensor_parallel_size: the file gives the "
                                          "variable FLEETWATT_TEST_TP no value");
    const Outcome settled = shell("%s --tensor-parallel-size 2", run);
    cr_assert(settled.status == 0 && !strstr(settled.err, "PORT"), "%s", settled.err);
}

Test(service, other_engines_count_in_their_own_ways) {
    EXPECT_ALL(
        {"python3 -m sglang.launch_server --model-path m --tp 2 --dp 3 --disable-radix-cache "
         "--context-length 99 --chunked-prefill-size -1",
         "engine=sglang|tensor_parallel_size=2|replicas=3|!data_par|caching=false|max_model_len=99|"
         "enable_chunked_prefill=false|!batched"},
        {"python -m sglang.launch_server --model m --tp-size 8 --dp-size 8 --enable-dp-attention "
         "--max-running-requests 256",
         "tensor_parallel_size=1|max_num_seqs=32|!replicas"},
        {"python -m sglang.launch_server --model m --tp 2 --dp 8 --enable-dp-attention",
         "error|f:1: with DP attention"},
        {"python -m sglang_router.launch_server --model-path m --dp 2", "engine=sglang|replicas=2"},
        {"model-path: m\ntp-size: 2\nmem-fraction-static: 0.8", "engine=sglang|utilization=0.8"},
        {"cat >o.yml <<EOF\nmax_batch_size: 9\nkv_cache_config:\n  enable_block_reuse: false\nEOF\n"
         "trtllm-serve m --tp_size 4 --max_batch_size 1 --extra_llm_api_options o.yml",
         "engine=trtllm|size=4|max_num_seqs=9|enable_prefix_caching=false"});
}

#define POD(replicas, container)                                                                   \
    "kind: Deployment\nmetadata: {name: chat}\nspec:\n" replicas "  template:\n    spec:\n"        \
    "      nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-PCIe}\n      containers:\n"          \
    "      - {name: proxy, image: envoy, args: [--model, other]}\n      - " container "\n"

Test(service, manifests_give_replicas_cards_and_variables) {
    EXPECT_ALL(
        {POD("  replicas: 3\n",
             "{image: 'vllm/vllm-openai:latest', args: ['--model=$(M)', -tp, '2'],"
             " env: [{name: O, value: o}, {name: M, value: '$(O)/m'}]}") "---\nkind: "
                                                                         "Service\n---\n",
         "[chat] gpu=h100-pcie replicas=3 engine=vllm model=o/m tensor_parallel_size=2 |!other"},
        {"kind: ConfigMap\nmetadata: {name: c}\ndata:\n  TP: '4'\n  s.yaml: |\n    max-num-seqs: "
         "6\n"
         "---\n" POD("", "{command: [sh, -c], args: ['vllm serve m -tp $TP --config /etc/s.yaml'], "
                         "envFrom: [{configMapRef: {name: c}}]}"),
         "size=4|max_num_seqs=6"},
        {POD("",
             "{command: [vllm, serve, m]}") "---\nkind: HorizontalPodAutoscaler\n"
                                            "spec: {scaleTargetRef: {name: chat}, minReplicas: 5}",
         "replicas=5"},
        {"kind: ConfigMap\ndata: {go.sh: vllm serve m -tp 4}\n---\n" POD(
             "", "{command: [bash, /etc/go.sh]}"),
         "size=4"},
        {"```yaml\nkind:\u00a0Pod\nspec: {containers: [{args: [vllm, serve, m]}]}\n```", "model=m"},
        {POD("  replicas: 0\n", "{command: [vllm, serve, m]}"), "error|chat has no replicas"},
        {POD("", "{command: [vllm, serve, m, --config, /etc/gone.yaml]}"),
         "error|gone.yaml, which"},
        {"{\"kind\": \"List\", \"items\": [{\"kind\": \"Deployment\", \"metadata\": {\"name\": "
         "\"a\"},"
         "\"spec\": {\"replicas\": 2, \"containers\": [{\"command\": [\"vllm\", \"serve\", "
         "\"m\"]}]}},"
         "{\"kind\": \"Pod\", \"metadata\": {\"name\": \"b\", \"ownerReferences\": [{\"name\": "
         "\"a\"}]},"
         "\"spec\": {\"containers\": [{\"command\": [\"vllm\", \"serve\", \"m\"]}]}}]}",
         "[a] replicas=2|![b]"},
        {"kind: LeaderWorkerSet\nmetadata: {name: big}\nspec:\n  replicas: 3\n  "
         "leaderWorkerTemplate:\n"
         "    size: 2\n    leaderTemplate: &pod\n      spec: {containers: [{command: [vllm, serve, "
         "m]}]}\n"
         "    workerTemplate: *pod\n",
         "[big] replicas=3|![big-2]"});
}

Test(service, helm_values_follow_the_charts_templates) {
    EXPECT_ALL(
        {"servingEngineSpec:\n  modelSpec:\n  - &a\n    name: a\n    modelURL: o/m\n    "
         "replicaCount: 3\n"
         "    vllmConfig: {maxNumSeqs: 8, extraArgs: [--max-num-seqs, '9']}\n"
         "  - {<<: *a, name: b, replicaCount: 2}\n  - {<<: *a, name: c, enabled: false}\n"
         "routerSpec: {routingLogic: roundrobin}",
         "[a] engine=vllm replicas=3 router=round-robin enable_prefix_caching=false model=o/m "
         "max_num_seqs=9 [b] engine=vllm replicas=2|![c]"},
        {"servingEngineSpec: {modelSpec: [{name: a, modelURL: m}]}", "!caching"},
        {"servingEngineSpec:\n  modelSpec:\n"
         "  - {name: d, modelURL: m, lmcacheConfig: {enabled: true, kvRole: kv_consumer}}\n"
         "  - {name: p, modelURL: m, lmcacheConfig: {enabled: true, kvRole: kv_producer}}",
         "decode_pool=d |!decode_pool=p"},
        {"replicaCount: 2\nmodel: {name: x}", "error|helm template"},
        {"servingEngineSpec: {modelSpec: [{modelURL: m, vllmConfig: {maxNumBatchedTokens: 9}}]}",
         "!batched"},
        {"kind: Deployment\nspec:\n  {{- if .Values.x }}\n  replicas: 1", "error|a template"});
}

Test(service, compose_files_interpolate_and_leave_out_cpus) {
    EXPECT_ALL({"services:\n  db: {image: postgres, command: postgres -c x}\n"
                "  dev: {image: vllm-cpu-env, command: small}\n"
                "  chat:\n    image: vllm/vllm-openai\n    deploy: {replicas: '${N:-2}'}\n"
                "    command: |\n      o/m\n      --max-num-seqs ${SEQS:-5}\n",
                "[chat] replicas=2 engine=vllm model=o/m max_num_seqs=5 |![db]|![dev]"},
               {"services:\n  a:\n    environment: [TP=2]\n    entrypoint: [bash, -c]\n"
                "    command: ['vllm serve m -tp $$TP']",
                "size=2"});
    read_service("services:\n  a: &a {image: vllm, command: m, gpus: all}\n  b: *a");
    assert_contains(notes.items[0], "a and b share a GPU");
}

Test(service, no_secret_is_kept) {
    EXPECT_ALL(
        {"vllm serve m --api-key HUSH HUSH --hf-token=HUSH", "!HUSH|--api-key \"${API_KEY}\""},
        {"api-key: [HUSH, HUSH]\nssl-keyfile-password: HUSH", "!HUSH"},
        {"MY_TOKEN=HUSH VLLM_API_KEY=HUSH; vllm serve m --anything $MY_TOKEN ${A_KEY:-HUSH}",
         "!HUSH"},
        {"vllm serve s3://me:HUSH@bucket/m --x hf_HUSHabcdefghijklmnopqrstuv", "!HUSH|!hush"},
        {"vllm serve m --extra '{\"a\": {\"password\": \"HUSH\"}}' --url 'h/?token=HUSH'", "!HUSH"},
        {"LMCACHE_REMOTE_URL=redis://:HUSH@h vllm serve m", "!HUSH"},
        {"servingEngineSpec: {vllmApiKey: HUSH, modelSpec: [{modelURL: m, hf_token: HUSH}]}",
         "!HUSH"},
        {"vllm serve m --long-prefill-token-threshold 5", "threshold 5"});
}

Test(service, faults_name_their_place) {
    EXPECT_ALL({"port: 1\nprefill-context-parallel-size: 2", "error|f:2: prefill-context"},
               {"max-num-seqs: [1]", "error|give one value"},
               {"a: 1\nb: c: d", "error|f:2: mapping values"},
               {"a: 1\n---\nb: 2", "error|several YAML documents"},
               {"a: &a [*a]", "error|undefined alias"}, {"", "error|no options"},
               {"\nvllm serve 'm", "error|f:2: a quote"},
               {"vllm serve m --tp", "error|tp has no value"});
}

Test(service, what_grows_without_bound_is_refused) {
    Text aliases = {0}, variables = {0}, merges = {0};
    text_add(&aliases, "a0: &a0 x\n");
    text_add(&merges, "a0: &a0 {x: 1}\n");
    text_add(&variables, "A=x\n");
    for (int i = 1; i < 60; i++) {
        text_add(&aliases, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
        text_add(&merges, "a%d: &a%d {<<: [*a%d, *a%d]}\n", i, i, i - 1, i - 1);
        text_add(&variables, "A=$A$A\n");
    }
    assert_contains(read_service(keep(text_take(&aliases))), "aliases expand");
    assert_contains(read_service(keep(text_take(&merges))), "aliases expand");
    assert_contains(read_service(keep(text_take(&variables))), "variables expand");
    char deep[1000] = {0};
    assert_contains(read_service(memset(deep, '[', sizeof deep - 1)), "deeper than 64");
}

Test(service, only_flags_that_can_affect_serving_are_listed) {
    Notes listed = {0};
    server_flags_unmodelled("VLLM_LOGGING_LEVEL=DEBUG VLLM_X=1 --port 1 --max-loras 4 --dtype half "
                            "--quantization awq --enable-lora --api-key \"${API_KEY}\" "
                            "--compilation-config '{ \"level\": 3 }'",
                            &listed);
    const char *const wanted[] = {"--compilation-config '{\"level\":3}'", "--enable-lora",
                                  "--max-loras 4", "VLLM_X=1"};
    cr_assert_eq(listed.count, COUNT_OF(wanted));
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        cr_expect_str_eq(listed.items[i], wanted[i]);
    notes_free(&listed);
}

Test(service, several_models_become_pools_that_each_get_the_workload) {
    scratch_file("two.sh", "vllm serve llama-3.1-8b &\nvllm serve qwen3-8b --max-num-seqs 4");
    const char *run = "fleetwatt run --num-prompts 5 --format json";
    cr_expect_eq(number_at(shell_json("%s --vllm-config two.sh", run), "requests.completed"), 10);
    cr_expect_eq(
        number_at(shell_json("%s --vllm-config two.sh --pool qwen3-8b", run), "requests.completed"),
        5);
    scratch_file("one.ini", "[pool qwen3-8b]\nvllm_config = two.sh\n");
    cr_expect_eq(number_at(shell_json("%s one.ini", run), "settings.max_num_seqs"), 4);
}

Test(service, scripts_are_read_as_people_write_and_paste_them) {
    EXPECT_ALL({"vllm serve m -sc '{\"method\":\"ngram\"}' -sc.num_speculative_tokens 4",
                "speculative_method=ngram num_speculative_tokens=4"},
               {": \"${TP:=4}\"\n"
                "declare -r N=3\n"
                "vllm serve m -tp $TP --max-model-len $((1 + N * 100 - $TP / 3))",
                "tensor_parallel_size=4 max_model_len=300 "},
               {"vllm serve m -tp $((N * 2)) --max-num-seqs $((1 / 0))",
                "size=${COMMAND_OUTPUT} max_num_seqs=${COMMAND_OUTPUT}"},
               {"docker run -d --name vllm-openai -v /a:/b our/vllm:1 m -tp 2",
                "model=m tensor_parallel_size=2 |!server_flags"},
               {"$DOCKER run -P vllm/vllm-openai:v0.9.2 m -tp 2", "model=m |size=2 "},
               {"apptainer run --nv docker://vllm/vllm-openai --model m", "model=m "},
               {"docker run --rm lmcache/vllm-openai:v0.3.9 m", "engine=vllm |!engine_version"},
               {"$ vllm serve m \\\n"
                "> -tp 2 \u2014max-num-seqs 8",
                "tensor_parallel_size=2 max_num_seqs=8 "},
               {"vllm serve m -dp 2 --data-parallel-rank 0 &\n"
                "vllm serve m -dp 2 --data-parallel-rank 1",
                "[m]|![m-2]"},
               {"vllm serve m &\n"
                "vllm serve e --task embed",
                "[m]|![e]"});
}

Test(service, resources_that_wrap_a_server_are_followed) {
    EXPECT_ALL(
        {"kind: LeaderWorkerSet\n"
         "spec:\n"
         "  size: 2\n"
         "  workerTemplate: {containers: [{image: 'vllm/vllm-openai:v0.11.0', args: [m, -pp, "
         "$(LWS_GROUP_SIZE)]}]}",
         "pipeline_parallel_size=2"},
        {"kind: Service\n"
         "spec:\n"
         "  metadata: {annotations: {autoscaling.knative.dev/min-scale: '3'}}\n"
         "  spec: {containers: [{image: 'vllm/vllm-openai:v0.11.0', args: [m]}]}",
         "replicas=3"},
        {"kind: Pod\n"
         "spec: {containers: [{image: 'vllm-exporter', args: [--port=1]}]}",
         "error"},
        {"kind: ServingRuntime\n"
         "metadata: {name: r}\n"
         "spec: {containers: [{image: 'vllm/vllm-openai:v0.11.0', args: [--model=/mnt, "
         "--max-num-seqs=8]}]}\n"
         "---\n"
         "kind: InferenceService\n"
         "metadata: {name: q}\n"
         "spec:\n"
         "  predictor:\n"
         "    minReplicas: 3\n"
         "    model: {modelFormat: {name: vLLM}, runtime: r, storageUri: 'hf://o/m', args: "
         "[-tp=2]}",
         "[q]|![r]|model=o/m |replicas=3|max_num_seqs=8|tensor_parallel_size=2"},
        {"kind: DynamoGraphDeployment\n"
         "metadata: {name: d}\n"
         "spec:\n"
         "  DecodeWorker: {replicas: 2, mainContainer: {args: [dynamo.vllm, --model, m]}}\n"
         "  PrefillWorker: {mainContainer: {args: [dynamo.vllm, --model, m, --is-prefill-worker]}}",
         "[d-decode] replicas=2|decode_pool=d-decode"},
        {"kind: Pod\n"
         "metadata: {name: p, labels: {role: prefill}}\n"
         "spec: {containers: [{image: 'vllm/vllm-openai:v0.11.0', args: [m]}]}",
         "[p-prefill]"},
        {"kind: HelmRelease\n"
         "spec: {values: {servingEngineSpec: {modelSpec: [{modelURL: m, replicaCount: 3}]}}}",
         "model=m |replicas=3"},
        {"family: x\n"
         "containerDefinitions: [{image: vllm}]",
         "error"});
}

Test(service, what_is_passed_over_is_told) {
    static const char *const cases[][2] = {
        {"vllm serve m \\\n"
         "# --x \\\n"
         "--max-num-seqs 2",
         "f:3: a line begins with a flag"},
        {"kind: Pod\n"
         "spec: {nodeSelector: {accelerator: tesla-t4}, containers: [{args: [vllm, serve, m]}]}",
         "'tesla-t4' names no card"},
        {"services: {a: {command: vllm serve m}, b: {extends: a}}",
         "what b extends is not followed"},
        {"services: {a: {command: vllm serve m, profiles: [x]}}", "only under a profile"},
        {"services:\n"
         "  a: {command: vllm serve m}\n"
         "  b: {deploy: {resources: {reservations: {devices: [{count: 1}]}}}}",
         "b has GPUs"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        read_service(cases[i][0]);
        cr_assert_eq(notes.count, 1, "%s", cases[i][0]);
        assert_contains(notes.items[0], cases[i][1]);
    }
}
