// KV capacity worked by hand, on a card of 40 GB and a model whose weights take 220.042 MB. A token
// of its cache takes 20,000 bytes.
#include "tests/support/runs.h"

static const char model[] = "[model]\nmax_context = 10000\nlayers = 10\nhidden = 1000\n"
                            "vocab = 10000\nheads = 8\nkv_heads = 4\nffn = 2000\n%s\n";
static const char engine[] = "[engine]\nmax_num_seqs = 64\nmax_num_batched_tokens = 1000\n"
                             "large_max_num_seqs = 1\nlarge_max_num_batched_tokens = 1\n"
                             "enable_chunked_prefill = true\nblock_size = 1\n%s\n";

#define WEIGHTS 220.042e6
#define ACTIVATIONS (1000 * 2 * (4 * 1000 + 3 * 2000.0))

typedef struct {
    const char *engine, *pool, *model;
} Changes;

static const Recording *run(Changes changes) {
    return record(
        "0,10,1", "[pool]\ngpu=%s\nmodel=%s\nengine=%s\n%s",
        scratch_file("gpu.ini", "[gpu]\nextends = h100-sxm\nmemory = 40GB\n"),
        scratch_file("model.ini", keep(text_format(model, changes.model ? changes.model : ""))),
        scratch_file("engine.ini", keep(text_format(engine, changes.engine))),
        changes.pool ? changes.pool : "");
}

static double tokens(Changes changes) {
    return metric(run(changes), "kv.capacity_tokens");
}

// Rounded down to a block, with one set aside.
static void assert_holds(Changes changes, double bytes, double token_bytes) {
    const double gap = bytes / token_bytes - tokens(changes);
    cr_assert(gap > 0.99 && gap < 2.01, "%g tokens too few with %s", gap, changes.engine);
}

Test(engine_memory, utilization_covers_all_or_weights_and_kv_or_what_is_free) {
#define OWN "driver_memory = 1GB\nreserved_memory = 2GB\n"
    const char *half = "gpu_memory_utilization=0.5";
    assert_holds((Changes){OWN, half, NULL}, 19.5e9 - WEIGHTS - ACTIVATIONS - 2e9, 20000);
    assert_holds((Changes){OWN "memory_share = static", half, NULL}, 18.5e9 - WEIGHTS, 20000);
    assert_holds((Changes){OWN "memory_share = free", half, NULL},
                 (37e9 - WEIGHTS - ACTIVATIONS) / 2, 20000);
    assert_holds((Changes){OWN "memory_share = static", "gpu_memory_utilization=1", NULL},
                 37e9 - WEIGHTS - ACTIVATIONS, 20000);
}

Test(engine_memory, the_peak_is_the_larger_of_activations_and_the_sampler) {
    assert_holds((Changes){"logit_memory = 20", NULL, NULL}, 36e9 - WEIGHTS - ACTIVATIONS, 20000);
    assert_holds((Changes){"logit_memory = 20", "max_num_seqs=500", NULL}, 36e9 - WEIGHTS - 100e6,
                 20000);
}

Test(engine_memory, graphs_grow_with_the_batch_and_eager_has_none) {
    const double rest = 36e9 - WEIGHTS - ACTIVATIONS;
    assert_holds((Changes){"graph_memory = 1GB", NULL, NULL}, rest - 0.5e9, 20000);
    assert_holds((Changes){"graph_memory = 1GB", "max_num_seqs=900", NULL}, rest - 1e9, 20000);
    assert_holds((Changes){"graph_memory = 1GB", "enforce_eager=true", NULL}, rest, 20000);
}

Test(engine_memory, only_cards_that_share_a_layer_pay_to_communicate) {
    const char *two = "tensor_parallel_size=2", *apart = "data_parallel_size=2";
    assert_near(tokens((Changes){"", two, NULL}) -
                    tokens((Changes){"parallel_memory = 1GB", two, NULL}),
                1e5, 2e-5);
    cr_assert_eq(tokens((Changes){"parallel_memory = 1GB", apart, NULL}),
                 2 * tokens((Changes){"", NULL, NULL}));
}

// Four experts in place of each block add 180M weights and 40,000 in routers. Each token visits
// two, and has a row of 4,000 values and one of 2,000 for each.
Test(engine_memory, experts_have_a_workspace_in_place_of_a_dense_blocks_activations) {
    assert_holds((Changes){"", NULL, "experts = 4\nexperts_per_token = 2"},
                 36e9 - WEIGHTS - 360.08e6 - 1000 * 2 * (4000 + 2 * 6000.0), 20000);
}

// The ten layers fall 4, 3 and 3. The fullest stage also holds a table.
Test(engine_memory, a_pipeline_has_the_room_of_its_fullest_stage) {
    assert_holds((Changes){"", "pipeline_parallel_size=3", NULL},
                 36e9 - 0.4 * 180.042e6 - 20e6 - ACTIVATIONS, 8000);
}

// Each state takes 1.036 MB, as much as 103.6 tokens of the five attention layers. With its 60
// tokens a request needs 163.6, so 600 hold three at a time, and not the ten that tokens alone
// would.
Test(engine_memory, recurrent_states_share_the_pool_and_limit_the_batch) {
    const char *hybrid = scratch_file(
        "hybrid.ini", keep(text_format(model, "mamba_layers = 5\nstate_heads = 10\nstate_head_dim "
                                              "= 100\nstate_size = 100\nstate_groups = 1")));
    const Recording *recording =
        record("0,51,10\n0,51,10\n0,51,10\n0,51,10\n0,51,10\n0,51,10",
               "[pool]\nmodel=%s\nblock_size=1\nkv_cache_tokens=601", hybrid);
    assert_near(metric(recording, "batch.mean"), 3, 1e-9);
    assert_near(metric(recording, "kv.peak_fraction"), 3 * 163.6 / 600, 1e-4);
}
