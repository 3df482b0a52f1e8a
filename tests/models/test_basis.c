#include "models/basis.h"
#include "models/catalog.h"
#include "tests/support/support.h"

static const char measured_card[] =
    "[gpu]\nextends = priors/h100-sxm\nname = lab\ntiming_basis = measured\npower_basis = "
    "measured\n"
    "fit_rows = 20\nfit_cards = lab\nfit_engines = vllm\nfit_formats = none fp8\nfit_dense = true\n"
    "fit_least_parameters = 8e9\nfit_most_parameters = 7e10\nfit_most_tensor_parallel_size = 4\n"
    "fit_most_batch = 64\nfit_most_context_tokens = 2000\nfit_most_prompt_tokens = "
    "1000\nfit_least_clock = 1200\n"
    "fit_cross_validated = true\nfit_time_error_median = 0.04\nfit_time_error_p90 = 0.12\n";

static Deployment on_card(const char *content, const char *llm) {
    Deployment deployment = {.tensor_parallel_size = 1};
    Error error;
    scratch_file("measured.ini", measured_card);
    cr_assert(catalog_load_gpu(scratch_file("card.ini", content), &deployment.gpu, &error) &&
                  catalog_load_llm(llm, &deployment.llm, &error) &&
                  catalog_load_engine("vllm", &deployment.engine, &error),
              "%s", error.message);
    return deployment;
}

static void assert_described(const Deployment *deployment, const char *part) {
    Text text = {0};
    basis_describe(deployment, &text);
    assert_contains(text_chars(&text), part);
    text_free(&text);
}

Test(basis, a_report_gets_the_basis_the_version_and_the_error) {
    const Deployment deployment = on_card(measured_card, "llama-3.1-8b");
    assert_described(&deployment, "lab, vllm 0.32: speed and power measured; caps estimated");
    assert_described(&deployment,
                     "real runs not in the fit: time 4% (p90 12%), energy not measured");
}

Test(basis, an_altered_card_loses_the_claims_of_the_one_that_it_extends) {
    const Deployment faster =
        on_card("[gpu]\nextends = measured.ini\nbandwidth = 4TB/s\n", "llama-3.1-8b");
    assert_described(&faster, "speed and power taken from similar cards");
    assert_described(&faster, "the error is unknown");
    const Deployment rehoused =
        on_card("[gpu]\nextends = measured.ini\nnode_fixed_power = 900W\n", "llama-3.1-8b");
    assert_described(&rehoused, "speed and power measured");
    assert_described(&rehoused, "time 4%");
}

Test(basis, only_a_run_outside_the_measurements_gets_a_note) {
    Deployment deployment = on_card(measured_card, "llama-3.1-8b");
    Notes notes = {0};
    basis_note_outside(&deployment, &(Extent){100, NAN, 1500, 1150}, &notes);
    cr_assert_eq(notes.count, 0);

    deployment = on_card(measured_card, "deepseek-v3");
    deployment.weight_format = FORMAT_INT4;
    deployment.tensor_parallel_size = 8;
    basis_note_outside(&deployment, &(Extent){200, 9000, 8000, 600}, &notes);
    cr_assert_eq(notes.count, 1);
    static const char *const reasons[] = {"int4 weights",
                                          "mixture of experts",
                                          "671 billion",
                                          "tensor_parallel_size 8",
                                          "batch of 200",
                                          "context of 9,000",
                                          "prompt of 8,000",
                                          "600 MHz",
                                          NULL};
    for (const char *const *reason = reasons; *reason; reason++)
        assert_contains(notes.items[0], *reason);
    notes_free(&notes);
}
