#include "base/embedded.h"
#include "base/memory.h"
#include "models/catalog.h"
#include "tests/support/support.h"

#include <stdio.h>

Test(catalog, every_built_in_file_loads_under_its_own_name) {
    Error error;
    Gpu gpu;
    Llm llm;
    Engine engine;
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_GPUS, file));) {
        cr_assert(catalog_load_gpu(file->name, &gpu, &error), "%s", error.message);
        cr_assert_str_eq(gpu.name, file->name);
        cr_assert_geq(gpu.node_nameplate_w, gpu.node_fixed_w + gpu.node_gpu_factor * gpu.rated_w *
                                                                   (double)gpu.gpus_per_node);
    }
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_LLMS, file));)
        cr_assert(catalog_load_llm(file->name, &llm, &error), "%s", error.message);
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_ENGINES, file));)
        cr_assert(catalog_load_engine(file->name, &engine, &error), "%s", error.message);
}

// The driver shows that these keep a sixteenth of their memory for check bits.
Test(catalog, a_card_with_check_bits_among_its_data_spends_bandwidth_on_them) {
    static const char *const cards[] = {"l40s", "l4", "a10g"};
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        Gpu gpu;
        cr_assert(catalog_load_gpu(cards[i], &gpu, &(Error){0}));
        cr_expect_leq(gpu.weight_efficiency, 15.0 / 16, "%s", cards[i]);
        cr_expect_leq(gpu.kv_efficiency, 15.0 / 16, "%s", cards[i]);
    }
}

Test(catalog, a_pair_is_the_same_whatever_was_loaded_before_it) {
    const char *path = scratch_path("mine.ini");
    const struct {
        PairNames names;
        const char *file;
        double rated_w, memory_share;
        size_t notes;
    } loads[] = {
        {{"h100-sxm", "vllm", NULL}, NULL, 700, 0.92, 0},
        {{"h100-sxm", "vllm", "0.15"}, NULL, 700, 0.9, 0},
        {{"l4", "vllm", "0.15"}, NULL, 72, 0.9, 0},
        {{"l4", "vllm", "0.2"}, NULL, 72, 0.9, 1}, // it takes the nearest, and says so
        {{"l4", "eager", NULL}, NULL, 72, 1, 0},
        {{path, "vllm", NULL}, "[gpu]\nextends = h100-sxm\nrated_power = 500W\n", 500, 0.92, 0},
        {{path, "vllm", NULL}, "[gpu]\nextends = h100-sxm\nrated_power = 600W\n", 600, 0.92, 0},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(loads); i++) {
        if (loads[i / 2].file)
            scratch_file("mine.ini", loads[i / 2].file);
        Gpu gpu;
        Engine engine;
        Notes notes = {0};
        Error error;
        cr_assert(catalog_load_pair(&loads[i / 2].names, &gpu, &engine, &notes, &error));
        cr_assert_eq(gpu.rated_w, loads[i / 2].rated_w, "load %zu", i);
        cr_assert_eq(engine.gpu_memory_utilization, loads[i / 2].memory_share, "load %zu", i);
        cr_assert_eq(notes.count, loads[i / 2].notes, "load %zu", i);
        notes_free(&notes);
    }
}

Test(catalog, a_file_extends_another_beside_it_and_then_a_built_in_card) {
    scratch_file("base.ini", "[gpu]\nextends = h100-sxm\nmemory = 40GiB\n");
    const char *path =
        scratch_file("mine.ini", "[gpu]\nschema = 1\nextends = base.ini\nrated_power = 0.5kW\n");
    Gpu gpu;
    Error error;
    cr_assert(catalog_load_gpu(path, &gpu, &error), "%s", error.message);
    cr_assert_str_eq(gpu.name, "mine");
    cr_assert_eq(gpu.rated_w, 500);
    cr_assert_eq(gpu.memory_bytes, 40.0 * (1 << 30));
    cr_assert_eq(gpu.max_clock_mhz, 1980);
}

Test(catalog, a_bad_file_gets_its_place_and_its_cure) {
    static const char *const cases[][2] = {
        {"[gpu]\nextends = h100-smx\n", "c.ini:2: extends: unknown gpu 'h100-smx'; did you mean"},
        {"[gpu]\nextends = c.ini\n", "circle"},
        {"[gpu]\nschema = 3\n", "from a later release"},
        {"[gpu]\nextends = l4\n[doubts]\nbyte_pj = 1 2\n", "c.ini:4: byte_pj: needs the 32"},
        {"[model]\nlayers = 2\n", "under [gpu]"},
        {"[gpu]\n", "lacks memory"},
        {"[gpu]\nextends = l4\nbandwith = 1TB/s\n", "did you mean 'bandwidth'"},
        {"[gpu]\nextends = l4\nclock_step = 1\n", "raise clock_step"},
        {"[gpu]\nextends = l4\nmin_power_cap = 90\n", "above rated_power"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Gpu gpu;
        Error error;
        cr_assert_not(catalog_load_gpu(scratch_file("c.ini", cases[i][0]), &gpu, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

Test(catalog, an_idle_h100_pays_the_context_tax_at_its_top_clock_only) {
    Gpu gpu;
    Error error;
    cr_assert(catalog_load_gpu("h100-sxm", &gpu, &error));
    assert_near(gpu_idle_w(&gpu, 1980), 121.7, 1e-9);
    assert_near(gpu_idle_w(&gpu, 345), 71.8, 1e-9);
    cr_assert_eq(gpu_clock_mhz(&gpu, gpu_nearest_clock(&gpu, 1204)), 1200);
}

typedef struct {
    Gpu gpu;
    Engine engine;
    size_t notes;
} Pair;

static Pair pair_of(const char *gpu, const char *engine, const char *version) {
    Pair pair;
    Notes notes = {0};
    Error error;
    cr_assert(catalog_load_pair(&(PairNames){gpu, engine, version}, &pair.gpu, &pair.engine, &notes,
                                &error),
              "%s", error.message);
    pair.notes = notes.count;
    notes_free(&notes);
    return pair;
}

Test(catalog, a_version_takes_its_release_or_else_the_nearest_with_a_note) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s",
             scratch_file("e.ini", "[engine]\nextends = eager\nmax_num_seqs = 30\n[release 1.10]\n"
                                   "[release 1.4]\nmax_num_seqs = 20\n[release 1.2]\n"
                                   "[release 0.9.3]\nmax_num_seqs = 10\n"));
    static const struct {
        const char *asked, *taken;
        int64_t max_num_seqs;
        size_t notes;
    } cases[] = {{"", "1.10", 30, 0},
                 {"1.10.2", "1.10.2", 30, 0},
                 {"v1.4.0rc1", "1.4.0rc1", 20, 0},
                 {"1.2", "1.2", 20, 0},
                 {"1.1", "1.2", 20, 1},
                 {"1.8", "1.10", 30, 1},
                 {"0.9.3.post1", "0.9.3.post1", 10, 0},
                 {"0.9.9", "0.9.3", 10, 1},
                 {"7.0", "1.10", 30, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Pair pair = pair_of("l4", path, cases[i].asked);
        cr_assert_str_eq(pair.engine.version, cases[i].taken);
        cr_assert_eq(pair.engine.max_num_seqs, cases[i].max_num_seqs, "%s", cases[i].asked);
        cr_assert_eq(pair.notes, cases[i].notes, "%s", cases[i].asked);
    }
    cr_assert_eq(pair_of("l4", "eager", "1.0").notes, 1, "it has no releases to choose from");
}

Test(catalog, a_file_keeps_the_coefficients_of_the_partner_that_it_names) {
    const char *card = scratch_file(
        "c.ini", "[gpu]\nextends = l4\n[engine vllm]\nversion = 0.15.1\nsync_time = 7ms\n");
    Pair pair = pair_of(card, "vllm", NULL);
    cr_assert_eq(pair.engine.sync_s, 0.007);
    cr_assert_eq(pair.engine.step_s, 0, "a cost that it doesn't list has no effect");
    cr_assert_str_eq(pair.engine.version, "0.15.1");
    cr_assert_eq(pair.engine.gpu_memory_utilization, 0.9);
    pair = pair_of(card, "vllm", "0.22");
    cr_assert_eq(pair.engine.sync_s, 0.007);
    cr_assert_str_eq(pair.engine.version, "0.22");
    cr_assert_neq(pair_of(card, "sglang", NULL).engine.sync_s, 0.007);

    const char *engine = scratch_file(
        "e.ini",
        "[engine]\nextends = vllm\n[gpu l4]\nknee_clock = 777\nwork_power = 9\nwait_power = 8\n");
    cr_assert_eq(pair_of("l4", engine, NULL).gpu.knee_mhz, 777);
    cr_assert_neq(pair_of("l40s", engine, NULL).gpu.knee_mhz, 777);
}

// The figures are those of the catalog that was released with schema 1.
Test(catalog, only_a_schema_1_file_that_sets_coefficients_keeps_the_catalog_of_its_day) {
    Pair pair =
        pair_of(scratch_file("c.ini", "[gpu]\nschema = 1\nextends = h200-sxm\nbyte_pj = 99\n"),
                "vllm", NULL);
    cr_assert(pair.gpu.byte_pj == 99 && pair.gpu.sequence_tokens == 612.4);
    assert_near(pair.engine.step_s, 3831e-6, 1e-12);
    cr_assert_str_eq(pair.engine.version, "0.11.1");
    const MemoryRules *rules = &pair.engine.memory;
    cr_assert_eq(rules->reserved_bytes, 1 << 30);
    cr_assert_eq(
        rules->driver_bytes + rules->parallel_bytes + rules->graph_bytes + rules->logit_bytes, 0);
    const Pair today = pair_of("h200-sxm", "vllm", NULL);
    static const char *const followers[] = {"schema = 1\nbare_idle_power = 80", "byte_pj = 99"};
    for (size_t i = 0; i < COUNT_OF(followers); i++) {
        char content[99];
        snprintf(content, sizeof content, "[gpu]\nextends = h200-sxm\n%s\n", followers[i]);
        pair = pair_of(scratch_file("c.ini", content), "vllm", NULL);
        cr_assert_eq(pair.gpu.sequence_tokens, today.gpu.sequence_tokens);
        cr_assert_str_eq(pair.engine.version, today.engine.version);
    }
}

// Otherwise each fit would start from the last one's answer, and no two would agree.
Test(catalog, no_prior_rests_on_a_fitted_card) {
    static const Doubts none;
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_GPUS, file));) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, CATALOG_PRIORS "/%s", file->name);
        const Pair prior = pair_of(name, "vllm", NULL);
        cr_assert_arr_eq(&prior.gpu.doubts, &none, sizeof none, "%s", name);
    }
}

// A small card shares its family's fitted factors, so its priors must be in proportion to its size.
Test(catalog, what_a_card_draws_at_any_clock_leaves_most_of_its_rating_for_work) {
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_GPUS, file));) {
        const Gpu gpu = pair_of(file->name, "vllm", NULL).gpu;
        cr_expect_lt(gpu.bare_idle_w + gpu.busy_w, gpu.rated_w / 2, "%s", file->name);
    }
}
