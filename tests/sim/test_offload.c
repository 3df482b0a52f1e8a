// The prefix cache's second tier, in host memory.
#include "tests/support/runs.h"

// Llama 3.1 8B keeps 128 KiB for a token, so 1 GiB holds 8,192 tokens.
#define TOKEN_BYTES 131072.0

// Prompts of 2,048 tokens, ten seconds apart, in which the same letter is the same prompt. The
// GPU's cache has room for one.
static const Recording *ask(const char *letters, const char *settings) {
    Text trace = {0};
    for (int i = 0; letters[i]; i++) {
        const int id = 4 * letters[i];
        text_add(&trace,
                 "{\"timestamp\": %d, \"input_length\": 2048, \"output_length\": 1, "
                 "\"hash_ids\": [%d, %d, %d, %d]}\n",
                 10000 * i, id, id + 1, id + 2, id + 3);
    }
    return record(NULL, "[workload]\ntrace=%s\n[pool]\nclock=1200\nkv_cache_tokens=2080\n%s",
                  scratch_file("prompts.jsonl", keep(text_take(&trace))), settings);
}

static double ttft_s(const Recording *run, int index) {
    return ticks_to_s(run->records[index].first_token - run->records[index].arrival);
}

Test(offload, a_prefix_that_the_gpu_has_evicted_is_loaded_at_the_links_speed) {
    const Recording *on_gpu = ask("AA", "kv_offloading_size=1\nkv_offloading_bandwidth=10GB/s");
    const Recording *on_host = ask("ABCA", "kv_offloading_size=1\nkv_offloading_bandwidth=10GB/s");
    cr_assert(ask("ABCA", "")->records[3].cached == 0 && on_host->records[3].cached == 2032);
    cr_assert(metric(on_gpu, "tokens.loaded") == 0 && metric(on_host, "tokens.loaded") == 2032);
    assert_near(ttft_s(on_host, 3) - ttft_s(on_gpu, 1), 2032 * TOKEN_BYTES / 10e9, 1e-6);
}

Test(offload, copies_out_cost_energy_but_no_time_and_copies_back_cost_the_same_energy) {
    const Recording *with = ask("AA", "kv_offloading_size=1"), *without = ask("AA", "");
    cr_assert_eq(ttft_s(with, 0), ttft_s(without, 0));
    const double token_j = (with->records[0].active_j - without->records[0].active_j) / 2048;
    assert_near(token_j, TOKEN_BYTES * 150e-12, 1e-6);
    assert_near(ask("ABCA", "kv_offloading_size=1")->records[3].active_j -
                    with->records[1].active_j,
                2032 * token_j, 1e-6);
    cr_assert(isnan(metric(without, "tokens.loaded")));
}

// 1 GiB holds four of the prompts.
Test(offload, the_least_recently_used_prefix_goes_first_and_from_its_end) {
    cr_assert_eq(ask("ABCDA", "kv_offloading_size=1")->records[4].cached, 2032);
    cr_assert_eq(ask("ABCDEA", "kv_offloading_size=1")->records[5].cached, 0);
    cr_assert_eq(ask("ABCDAEFA", "kv_offloading_size=1GiB")->records[7].cached, 2032);
    cr_assert_eq(ask("ABCDEA", "kv_offloading_size=1152MiB")->records[5].cached, 1024);
}

Test(offload, the_size_is_for_all_the_gpus_of_a_replica) {
    for (const char *const *split =
             (const char *const[]){"tensor_parallel_size=2\nkv_offloading_size=1.125",
                                   "pipeline_parallel_size=2\nkv_offloading_size=1.125",
                                   "data_parallel_size=2\nkv_offloading_size=2.25", NULL};
         *split; split++)
        cr_assert_eq(ask("ABCDEA", *split)->records[5].cached, 1024, "%s", *split);
}

Test(offload, an_unloaded_replica_loses_it) {
    const char *unloads =
        "kv_offloading_size=1\nidle_policy=unload\nidle_timeout=1s\ncold_start=1s";
    cr_assert_eq(ask("ABA", unloads)->records[2].cached, 0);
}

Test(offload, warns_where_it_can_do_nothing) {
    cr_assert(strstr(remarks(ask("A", "kv_offloading_size=1\nenable_prefix_caching=false")),
                     "kv_offloading_size has no effect without enable_prefix_caching"));
    cr_assert(strstr(remarks(ask("A", "kv_offloading_bandwidth=1GB/s")), "has no effect without"));
    cr_assert(strstr(remarks(ask("AB", "kv_offloading_size=0.1")), "no more than"));
    cr_assert(strstr(remarks(ask("AB", "kv_offloading_size=1")), "never loaded"));
}
