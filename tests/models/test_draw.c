#include "base/memory.h"
#include "models/basis.h"
#include "models/catalog.h"
#include "models/draw.h"
#include "tests/support/support.h"

#include <gsl/gsl_statistics_double.h>

enum { DRAWS = 200 };

#define CARD "[gpu]\nextends = priors/h100-sxm\nfit_rows = 9\nfit_engines = vllm sglang\n"
#define CASE(kind, engine, rows, scatter)                                                          \
    "[errors " kind " " engine "]\nkind = " kind "\nengine = " engine "\nrows = " rows             \
    "\nlabs = 2\nleft_out = lab\ntime_error_median = " scatter "\ntime_error_p90 = 0.5\n"          \
    "time_scatter = " scatter "\n"

static Deployment deployed(const char *card, const char *llm, const char *engine) {
    Deployment deployment = {.tensor_parallel_size = 1};
    Error error;
    cr_assert(catalog_load_gpu(scratch_file("card.ini", card), &deployment.gpu, &error) &&
                  catalog_load_llm(llm, &deployment.llm, &error) &&
                  catalog_load_engine(engine, &deployment.engine, &error),
              "%s", error.message);
    return deployment;
}

#define TEN_ZEROS " 0 0 0 0 0 0 0 0 0 0"
#define DOUBT(key, first_two) key " = " first_two TEN_ZEROS TEN_ZEROS TEN_ZEROS "\n"

// A deviation is the root mean square of the 32 directions: 800 in two of them gives 0.2.
Test(draw, coefficients_move_together_and_times_scatter_as_the_file_says) {
    const Deployment fitted = deployed(CARD CASE("dense", "vllm", "9", "0.1")      //
                                       "[doubts]\n" DOUBT("layer_time", "800 800") //
                                       DOUBT("kv_knee", "-400 -400")               //
                                       DOUBT("weight_knee", "400 -400"),
                                       "llama-3.1-8b", "vllm");
    double layer[DRAWS], kv[DRAWS], weight[DRAWS], time[DRAWS];
    for (int32_t i = 0; i < DRAWS; i++) {
        Deployment drawn = fitted;
        deployment_draw(&drawn, i, DRAWS);
        layer[i] = log(drawn.gpu.layer_s / fitted.gpu.layer_s);
        kv[i] = log(drawn.gpu.kv_knee / fitted.gpu.kv_knee);
        weight[i] = log(drawn.gpu.weight_knee / fitted.gpu.weight_knee);
        time[i] = log1p(drawn.decode_stretch);
        cr_assert_eq(drawn.gpu.kv_efficiency, fitted.gpu.kv_efficiency);
    }
    assert_near(gsl_stats_sd(layer, 1, DRAWS), 0.2, 0.05);
    assert_near(gsl_stats_sd(time, 1, DRAWS), 0.1, 0.01);
    cr_assert_lt(fabs(gsl_stats_mean(time, 1, DRAWS)), 1e-9);
    assert_near(gsl_stats_correlation(layer, 1, kv, 1, DRAWS), -1, 1e-6);
    cr_assert_lt(fabs(gsl_stats_correlation(layer, 1, weight, 1, DRAWS)), 0.2);
}

Test(draw, a_run_takes_the_errors_of_its_own_case_and_the_scatter_of_its_kind_without_one) {
    static const char card[] = CARD CASE("dense", "vllm", "30", "0.05")
        CASE("dense", "sglang", "10", "0.1") CASE("mixture", "sglang", "40", "0.12");
    const double dense = sqrt((30 * 0.05 * 0.05 + 10 * 0.1 * 0.1) / 40);
    const struct {
        const char *llm, *engine, *said;
        double scatter;
    } runs[] = {
        {"llama-3.1-8b", "vllm", "an outside lab's GPUs: time 5%", 0.05},
        {"llama-3.1-8b", "sglang", "time 10%", 0.1},
        {"qwen3-30b-a3b", "sglang", "time 12%", 0.12},
        {"qwen3-30b-a3b", "vllm", "No measurement covers mixtures", 1.75 * 0.12},
        {"llama-3.1-8b", "trtllm", "No measurement covers dense models", dense},
        {"nemotron-nano-9b-v2", "vllm", "No measurement covers hybrid models", 0.22},
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        const Deployment deployment = deployed(card, runs[i].llm, runs[i].engine);
        Text text = {0};
        basis_describe(&deployment, &text);
        assert_contains(text_chars(&text), runs[i].said);
        assert_near(basis_scatter(&deployment).time_scatter, runs[i].scatter, 1e-9);
        text_free(&text);
    }
}
